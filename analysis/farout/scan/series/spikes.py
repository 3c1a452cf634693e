"""Spikes, bursts and shifts: each series is decomposed, its residual is scanned, and the peaks are named.

This check also decides on a series' far values. One that is no spike is right for its moment, or is part of
an event, and so is no finding.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from farout.arrays import Floats, Ints, no_rows
from farout.findings import Event, Finding
from farout.scan.check import Check, needs_no_fit
from farout.scan.scan import THRESHOLD, Scan
from farout.scan.series.decomposition import Decomposition, decompose
from farout.scan.series.peaks import PEAK, find_peaks, noise_limit, peak_limit, usual_rank
from farout.scan.series.reporting import (
    MOST_APART,
    OPEN_TO_DOUBT,
    WEAKEST,
    flag_cells,
    known_wrong,
    report_events,
    rounded,
    score_of,
)
from farout.scan.series.seasons import PATTERNS, Pattern, recurring, season
from farout.scan.series.shapes import LONGEST_SPIKE, burst_reason, name_shapes
from farout.scan.series.sisters import departures
from farout.scan.series.timeline import FEWEST, Batch, Timeline
from farout.scan.series.totals import is_rising, rises
from farout.scan.series.transform import Transform, fit_transform
from farout.scoring.displays import ExpectedBand
from farout.scoring.scores import Scorer
from farout.stats.windows import TINY, noise, sampled, trend
from farout.wording import number
from farout.work import in_parallel

NORMAL_TAIL = 2.44  # the size that nine in ten normal steps stay under, as a multiple of their median size
FEWEST_POOLED, BORROWED = 5, 20  # series in a panel, and the values that its noise counts for in each
SLIP = 3  # times too large or too small, which in a panel is likelier an error than a real move
SAMPLED_PIECES = 2  # in a large table, the transform and the seasonal patterns are chosen on so many


@dataclass(frozen=True)
class SeriesColumn:
    """One column's series. It pickles, as it words the findings and draws the band when they are shown."""

    timeline: Timeline
    name: str
    values: Floats
    without: Ints  # the rows that are known to be wrong
    is_total: bool  # then it is judged by its steps

    def batches(self, piece: int | None = None) -> Iterator[Batch]:
        batches = self.timeline.batches(self.values, self.without, FEWEST, piece)
        return map(rises, batches) if self.is_total else batches

    def _sample(self) -> Iterator[Batch]:
        if self.timeline.is_small:
            return self.batches()
        chosen = {*np.linspace(0, len(self.timeline.pieces[0]) - 1, SAMPLED_PIECES).astype(int).tolist()}
        return (batch for piece in chosen for batch in self.batches(piece))

    @cached_property
    def transform(self) -> Transform:
        return fit_transform(batch.values for batch in self._sample())

    @cached_property
    def patterns(self) -> Sequence[Pattern]:
        step = self.timeline.seconds
        if not step or self.timeline.is_small:
            return PATTERNS
        helpful = [
            season(self.transform.apply(own.values), own.times, step, PATTERNS)[1] for own in self._sample()
        ]
        return [pattern for pattern in PATTERNS if any(pattern in own for own in helpful)]

    def finding(self, row: int, miss: float) -> Finding:
        value, whose = float(self.values[row]), self.timeline.groups.suffix(row)
        seen = f"{'leaps to ' * self.is_total}{number(value)} at {self.timeline.moment(row)}"
        reason = f"{seen}, when about {rounded(value - miss, value)} is expected{whose}"
        return Finding.of(self.name, value, reason, "spike", value - miss)

    def band(self, row: int, threshold: float) -> ExpectedBand | None:
        """The piece that holds a row, fitted afresh: a chart needs one, and a table may have thousands."""
        timeline, piece, step = self.timeline, self.timeline.piece_of(row), self.timeline.seconds
        if not (batch := next(timeline.batches(self.values, self.without, FEWEST, piece), None)):
            return None
        transform = Transform() if self.is_total else self.transform  # a total's suits its rises
        parts = decompose(transform.apply(batch.values), batch.times, step, self.patterns)
        peaks = find_peaks(parts, timeline).get(0, [])
        shapes = name_shapes(timeline, self.name, batch.rows[0], parts, peaks, transform)
        parts = shapes.parts
        # A series that wanders is judged more closely by its neighbours than by its trend.
        around_trend = _limit(parts.residuals, parts.least_noise, timeline)
        by_step = _limit(np.diff(parts.residuals), parts.least_noise, timeline)
        near = trend(parts.values - parts.season, 2 * LONGEST_SPIKE + 1)
        expected = shapes.shifted + parts.season + (near if by_step < around_trend else parts.trend)
        reach = min(by_step, around_trend) * parts.scale * threshold / THRESHOLD

        rows = timeline.rows(slice(*(ends[piece] for ends in timeline.pieces)))
        times = timeline.clock.times[rows]
        low, high = (
            np.interp(times, batch.times[0], transform.undo(expected + side * reach)[0]) for side in (-1, 1)
        )
        # Nothing says where the series was during a stretch of unusable values.
        is_known = np.convolve(np.isin(rows, batch.rows), np.ones(2 * LONGEST_SPIKE + 1), "same") > 0
        low[~is_known] = high[~is_known] = np.nan
        group = timeline.groups.labels(int(timeline.groups.codes[rows[0]]))
        return ExpectedBand(timeline.column, timeline.clock.in_seconds, group, rows, times, low, high)


def _limit(heights: Floats, least_noise: Floats, timeline: Timeline) -> float:
    sd, size = float(noise(heights, least_noise)[0, 0]), heights.shape[1]
    places = np.flatnonzero(np.abs(heights[0]) > PEAK * sd)
    by_peaks = peak_limit(places, np.abs(heights[0, places]) / sd, 1, usual_rank(size, timeline))
    return sd * max(by_peaks, noise_limit(timeline.cells, size))


class Judged(NamedTuple):
    column: SeriesColumn
    spikes: list[tuple[int, float, float]]  # row, score and miss
    events: list[Event]
    explained: Ints


def find(scan: Scan) -> Iterator[Scorer]:
    if not (timeline := scan.timeline):
        return
    names = [name for name in scan.judged if name in timeline.measured]
    judged = list(in_parallel(partial(_judge, scan, timeline), names, "Checking", len(names)))
    events, shared = [event for own in judged for event in own.events], _shared(timeline, judged)
    against = next(
        (name for name in timeline.clock.columns if timeline.clock.times is scan.table.times(name)), None
    )
    for column, spikes, _, explained in judged:
        for row, score, miss in (spike for spike in spikes if (column.name, spike[0]) in shared):
            events.append(
                timeline.event("burst", column.name, row, row, score, burst_reason(column.values[row], miss))
            )
        alone = [
            spike for spike in spikes if (column.name, spike[0]) not in shared and scan.spec.seeks("spike")
        ]
        found = flag_cells(column.name, alone, column.finding)
        yield replace(found, explained=explained, against=against, find_course=column.band)
    events += departures(scan, timeline, events)
    yield from report_events(timeline, (event for event in events if scan.spec.seeks(event.kind)))


def _judge(scan: Scan, timeline: Timeline, name: str) -> Judged:
    without = known_wrong(scan, timeline, name)
    column = SeriesColumn(timeline, name, scan.measures[name].values, without, is_rising(scan, name))
    far, contradicted = (scan.flagged(name, [kind]) for kind in OPEN_TO_DOUBT)
    # Values that seem to be in another unit are right if they come at set times, as closed days do.
    if len(crowd := scan.flagged(name, ["unit"])):
        with_crowd = replace(column, without=np.setdiff1d(without, crowd))
        if _keeps_to_calendar(with_crowd, crowd):
            column, far = with_crowd, np.union1d(far, crowd)
    # What its row contradicts is explained only by an event, unless the row has nothing else but the time.
    doubted = np.setdiff1d(far, contradicted) if len(timeline.measured) > 1 else np.append(far, contradicted)
    spikes, events, explained, wrong = [], [], [no_rows()], []
    for batch in column.batches() if name in timeline.serial or _keeps_to_calendar(column, far) else ():
        parts = decompose(
            column.transform.apply(batch.values), batch.times, timeline.seconds, column.patterns
        )
        caution = 1 if timeline.is_log or timeline.count * len(timeline.measured) == 1 else _caution(parts)
        pooling, surer = _pooling(parts, timeline)
        explained.append(batch.rows[np.isin(batch.rows, doubted)] if len(doubted) else doubted)
        for one, peaks in find_peaks(parts, timeline).items():
            shapes = name_shapes(timeline, name, batch.rows[one], parts.of(one), peaks, column.transform)
            wrong += [spike.row for spike in shapes.spikes if spike.strength > 1]
            for row, strength, abruptness, miss in shapes.spikes:
                is_slip = not column.is_total and _is_slip(column.values[row], miss)
                strength = min(strength, abruptness / caution) / (
                    caution * pooling[one] * (surer if is_slip else 1)
                )
                if strength > WEAKEST and (miss > 0 or not column.is_total):
                    spikes.append((int(row), score_of(strength), float(miss)))
            if not column.is_total:
                events += shapes.events
                explained.append(np.intersect1d(batch.rows[one, shapes.in_burst], contradicted))
    return Judged(column, spikes, events, np.setdiff1d(np.concatenate(explained), wrong))


def _caution(parts: Decomposition) -> float:
    """From 1 to 3, by how much heavier than normal the tail of the steps is.

    In a table of daily or slower figures, some jump for real, and each has too few peaks to show how far.
    """
    steps = np.abs(np.diff(sampled(parts.residuals)))
    middle, high = np.quantile(steps / (steps.mean(axis=1, keepdims=True) + TINY), [0.5, 0.9])
    return float(np.clip(high / (NORMAL_TAIL * middle + TINY), 1, 3**0.5) ** 2)


def _pooling(parts: Decomposition, timeline: Timeline) -> tuple[Floats, float]:
    """Two factors of the limit, for the series of a panel, which borrow from each other's noise.

    The first raises the limit of each that is quieter than the rest, as a short one may be by chance.
    The second lowers all, as the noise is then known more surely. Only a likely slip gets that benefit.
    """
    count, size = parts.values.shape
    if timeline.is_log or count < FEWEST_POOLED:
        return np.ones(count), 1
    own = noise(np.diff(parts.residuals), parts.least_noise)[:, 0]
    share = BORROWED / (BORROWED + size)
    pooled = np.sqrt((1 - share) * own**2 + share * np.median(own) ** 2)
    surer = noise_limit(timeline.cells, size + BORROWED) / noise_limit(timeline.cells, size)
    return np.maximum(pooled / own, 1), surer


def _is_slip(value: float, miss: float) -> bool:
    least, most = sorted((value, value - miss))
    return 0 < SLIP * least < most


def _shared(timeline: Timeline, judged: Sequence[Judged]) -> set[tuple[str, int]]:
    """The spikes that other columns, or many series, have at the same time and in the same direction.

    In daily or slower figures, that is a real event and no error. In a log, a whole device may misread.
    """
    if timeline.is_log:
        return set()
    times = timeline.clock.times
    cells = [(own.column.name, row, miss > 0) for own in judged for row, _, miss in own.spikes]
    in_row = Counter((row, is_up) for _, row, is_up in cells)
    at_time = Counter((name, times[row], is_up) for name, row, is_up in cells)
    many = max(MOST_APART, timeline.count / 4)
    return {
        (name, row) for name, row, up in cells if in_row[row, up] > 1 or at_time[name, times[row], up] > many
    }


def _keeps_to_calendar(column: SeriesColumn, far: Ints) -> bool:
    """Whether the far values of what otherwise seems noise come at set times, as month ends do."""
    step = column.timeline.seconds
    if not step or len(far) < 2 or not (batch := next(column.batches(), None)):
        return False
    return any(recurring(np.where(np.isin(batch.rows, far), 2 * PEAK, 0.0), batch.times, step))


CHECK = Check(kinds=("spike", "shift", "burst"), seeks="spikes or shifts", fit=needs_no_fit(find))
