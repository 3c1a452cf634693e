"""One column's series, with the model that is chosen for them once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from farout.arrays import Floats, Ints
from farout.findings import Finding
from farout.scan.scan import THRESHOLD
from farout.scan.series.decomposition import Decomposition, decompose
from farout.scan.series.peaks import caution_for, find_peaks, narrowest_limit
from farout.scan.series.reporting import rounded
from farout.scan.series.seasons import PATTERNS, Pattern, recurring, season
from farout.scan.series.shapes import LONGEST_SPIKE, Shapes
from farout.scan.series.timeline import FEWEST, Batch, Timeline
from farout.scan.series.totals import rises
from farout.scan.series.transform import Transform, fit_transform
from farout.scoring.displays import ExpectedBand
from farout.stats.windows import noise, smoothed, trend
from farout.wording import number

NEIGHBOURS = 2 * LONGEST_SPIKE + 1  # values, whose median no spike moves
PATTERN_SAMPLE = 1 << 14  # values of a long series, which show what patterns it has
FEWEST_POOLED = 5  # series in a panel
BORROWED = 0.5  # the share of their usual noise that each has at least
RIPPLE = 0.2  # of the band's reach; the expected values are drawn without smaller ones


@dataclass(frozen=True)
class SeriesColumn:
    """It pickles, as it words the findings and draws the band when they are shown."""

    timeline: Timeline
    name: str
    values: Floats
    without: Ints  # the rows that are known to be wrong
    is_total: bool  # then it is judged by its steps

    def batches(self, piece: int | None = None) -> Iterator[Batch]:
        batches = self.timeline.batches(self.values, self.without, FEWEST, piece)
        return map(rises, batches) if self.is_total else batches

    def _sample(self) -> Iterator[Batch]:
        """A large table's first piece and its last."""
        pieces = [None] if self.timeline.is_small else [0, len(self.timeline.pieces[0]) - 1]
        return (batch for piece in pieces for batch in self.batches(piece))

    @cached_property
    def transform(self) -> Transform:
        return fit_transform(batch.values for batch in self._sample())

    @cached_property
    def patterns(self) -> Sequence[Pattern]:
        if not (step := self.timeline.seconds) or self.timeline.is_small:
            return PATTERNS
        helpful = set[Pattern]()
        for _, values, times in self._sample():
            hop = values.shape[1] // PATTERN_SAMPLE + 1
            helpful.update(
                season(self.transform.apply(values[:, ::hop]), times[:, ::hop], hop * step, PATTERNS)[1]
            )
        return [pattern for pattern in PATTERNS if pattern in helpful]

    def _decompose(self, batch: Batch) -> Decomposition:
        parts = decompose(
            self.transform.apply(batch.values), batch.times, self.timeline.seconds, self.patterns
        )
        if self.timeline.is_log or len(batch.rows) < FEWEST_POOLED:
            return parts
        # One of a panel's short series may be quiet by chance, so it borrows from the others' noise.
        pooled = BORROWED * np.median(noise(np.diff(parts.residuals), parts.least_noise))
        return parts._replace(least_noise=np.maximum(parts.least_noise, pooled))

    def shapes(self, batch: Batch) -> Iterator[Shapes]:
        """Of each series that has peaks."""
        caution = caution_for(parts := self._decompose(batch), self.timeline)
        for one, peaks in find_peaks(parts, self.timeline, caution).items():
            shapes = Shapes(self.timeline, self.name, batch.rows[one], self.transform, caution)
            yield shapes.name(parts.of(one), peaks)

    def come_at_set_times(self, rows: Ints) -> bool:
        """Whether the calendar predicts these rows, as it does month ends."""
        step = self.timeline.seconds
        if not step or len(rows) < 2 or not (batch := next(self.batches(), None)):
            return False
        marks = np.isin(batch.rows, rows).astype(float)
        return any(
            recurring(own, 0, times, step).any()
            for own, times in zip(marks, batch.times, strict=True)
            if own.any()
        )

    def finding(self, row: int, miss: float) -> Finding:
        value, whose = float(self.values[row]), self.timeline.groups.suffix(row)
        seen = f"{'leaps to ' * self.is_total}{number(value)} at {self.timeline.moment(row)}"
        reason = f"{seen}, when about {rounded(value - miss, value)} is expected{whose}"
        return Finding.of(self.name, value, reason, "spike", value - miss)

    def band(self, row: int, threshold: float) -> ExpectedBand | None:
        """The piece that holds a row, fitted afresh: a chart needs one, and a table may have thousands."""
        if self.is_total:
            return replace(self, is_total=False).band(row, threshold)
        timeline, piece = self.timeline, self.timeline.piece_of(row)
        if not (batch := next(self.batches(piece), None)):
            return None
        shapes = next(self.shapes(batch), None)
        parts = shapes.parts if shapes else self._decompose(batch)
        # A series that wanders is judged more closely by its neighbours than by its trend.
        limit = partial(narrowest_limit, parts.least_noise, timeline, caution_for(parts, timeline))
        around_trend, by_step = limit(parts.residuals), limit(np.diff(parts.residuals))
        level = trend(parts.values - parts.season, NEIGHBOURS) if by_step < around_trend else parts.trend
        reach = min(by_step, around_trend) * parts.scale[0] * threshold / THRESHOLD
        expected = smoothed((parts.season + level)[0], NEIGHBOURS, RIPPLE * reach)

        rows = timeline.rows(slice(*(ends[piece] for ends in timeline.pieces)))
        times = timeline.clock.times[rows]
        edges = (self.transform.undo(expected + side * reach) for side in (-1, 1))
        low, high = (np.interp(times, batch.times[0], edge) for edge in edges)
        # Nothing says where the series was during a stretch of unusable values.
        is_known = np.convolve(np.isin(rows, batch.rows), np.ones(NEIGHBOURS), "same") > 0
        low[~is_known] = high[~is_known] = np.nan
        group = timeline.groups.labels(int(timeline.groups.codes[rows[0]]))
        return ExpectedBand(timeline.column, timeline.clock.in_seconds, group, rows, times, low, high)
