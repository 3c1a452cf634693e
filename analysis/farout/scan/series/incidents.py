"""One column's spikes, shifts and bursts, as rows and in words."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from farout.arrays import Bools, Floats, Ints
from farout.findings import Finding
from farout.scan.scan import THRESHOLD, Scan
from farout.scan.series.dependence import is_rhythmic
from farout.scan.series.episodes import (
    LEAST,
    NO_ROWS,
    OPEN_TO_DOUBT,
    Span,
    Stretch,
    batches,
    points,
)
from farout.scan.series.expectation import FEWEST, Expectation, expect
from farout.scan.series.incident import LONGEST_SPIKE, Incident
from farout.scan.series.lone_errors import errors_among
from farout.scan.series.recurrence import recurs
from farout.scan.series.search import find_incidents
from farout.scan.series.spikes import usual_miss
from farout.scan.series.timeline import Batch, Timeline
from farout.scoring.displays import ExpectedBand
from farout.wording import number

LARGEST = 1e60  # so that no square overflows


class Placed(NamedTuple):
    """An incident, with its rows in the table."""

    incident: Incident
    rows: Ints
    values: Floats
    expected: Floats

    @property
    def kind(self) -> str:
        return {"restless": "burst", "habit": "shift"}.get(self.incident.kind, self.incident.kind)

    @property
    def score(self) -> float:
        return float(points(self.incident.strength))


def judge(scan: Scan, timeline: Timeline, name: str, series: int) -> tuple[list[Span], list[Stretch], Ints]:
    """The spikes, the events, and the rows to excuse, in a table of so many series."""
    far, contradicted = (scan.flagged(name, [kind]) for kind in OPEN_TO_DOUBT)
    by_series, excused, errors = defaultdict(list), [NO_ROWS], [NO_ROWS]
    if len(timeline.measured) == 1:  # a lone series has no context but its own course
        excused.append(contradicted)
    else:  # what its row contradicts as well is excused only by an event
        far = np.setdiff1d(far, contradicted)
    for batch in batches(scan, name, FEWEST):
        fit = expect(batch.values.clip(-LARGEST, LARGEST), batch.times, timeline.seconds)
        for found in _search(timeline, batch, fit, series):
            by_series[timeline.groups.codes[found.rows[0]]].append(found)
        is_far = np.isin(batch.rows, far)
        excused.append(batch.rows[is_far])
        for one in np.flatnonzero(is_far.any(axis=1)).tolist():
            errors.append(batch.rows[one, _errors(timeline, fit.of(one), batch.times[one], is_far[one])])
    every = (each for own in by_series.values() for each in _irregular(timeline, own))
    kept = sorted((each for each in every if scan.spec.seeks(each.kind)), key=lambda each: -each.score)
    spans = [span for each in kept if each.kind == "spike" for span in _spans(name, each)]
    events = [each for each in kept if each.kind != "spike"]
    inside = (each.rows[np.isin(each.rows, contradicted)] for each in events if each.score > THRESHOLD)
    excused += [rows for rows in inside if len(rows) > LONGEST_SPIKE]
    errors += [span.rows for span in spans if span.score > THRESHOLD]
    return spans, list(map(_stretch, events)), np.setdiff1d(np.concatenate(excused), np.concatenate(errors))


def _search(timeline: Timeline, batch: Batch, fit: Expectation, series: int) -> Iterator[Placed]:
    found = find_incidents(fit, batch.times, timeline.step, timeline.clock.in_seconds, series, LEAST)
    for one, incidents in found.items():
        own = fit.of(one)
        for incident in incidents:
            span = slice(incident.start, incident.stop)
            expected = own.season[span] + own.local[span]
            yield Placed(incident, batch.rows[one, span].copy(), own.values[span].copy(), expected)


def _errors(timeline: Timeline, fit: Expectation, times: Floats, is_far: Bools) -> Ints:
    """The places of those lone far values that don't come by the clock."""
    places = errors_among(fit, np.flatnonzero(is_far))
    if timeline.seconds:
        places = places[~recurs(times[places], fit.misses[places], times[0], times[-1], timeline.step)]
    return places


def _irregular(timeline: Timeline, found: list[Placed]) -> list[Placed]:
    """Those of a series' incidents that don't come round with the clock."""
    if len(found) < 2:
        return found
    times = timeline.clock.times
    found = sorted(found, key=lambda each: times[each.rows[0]])
    starts = np.array([times[each.rows[0]] for each in found])
    sizes = np.array([each.incident.seen - each.incident.expected for each in found])
    regular = np.zeros(len(found), bool)
    if timeline.seconds:
        regular |= recurs(starts, sizes, *timeline.extent(int(found[0].rows[0])), timeline.step)
    # Steps at any steady interval, as of a tank that is refilled, are a cycle too.
    for side in (1, -1):
        steps = np.array([each.kind != "spike" and each.score > THRESHOLD for each in found]) & (
            side * sizes > 0
        )
        regular |= steps & is_rhythmic(starts[steps])
    return [each for each, is_regular in zip(found, regular, strict=True) if not is_regular]


def _spans(name: str, found: Placed) -> Iterator[Span]:
    incident = found.incident
    for place, (value, level) in enumerate(zip(found.values.tolist(), found.expected.tolist(), strict=True)):
        is_bare = abs(value - level) >= abs(incident.seen - incident.expected) / 2
        usual = level if is_bare else incident.expected  # else its neighbours are raised too
        reason = f"{number(value)} at {{when}}, when about {_rough(usual, value)} is expected"
        yield Span(found.rows[place : place + 1], found.score, Finding.of(name, None, reason, "spike", usual))


def _rough(level: float, beside: float) -> str:
    """A level to three figures, or as many more as set it apart from the value beside it."""
    digits = next((n for n in range(3, 15) if abs(level - beside) > 20 * abs(level) / 10**n), 15)
    return number(float(f"{level:.{digits}g}"), digits)


def _stretch(found: Placed) -> Stretch:
    kind, *_, seen, expected = found.incident
    new, old, is_up = _rough(seen, expected), _rough(expected, seen), seen > expected
    if kind == "shift":
        what = f"{'rises' if is_up else 'falls'} from about {old} to {new} and stays there"
    elif kind == "burst":
        what = f"{'up' if is_up else 'down'} to {number(seen)}, when about {old} is usual"
    elif kind == "habit":
        what = f"starts to {'peak at' if is_up else 'dip to'} about {new}, having never passed {old}"
    else:
        what = f"swings by about {new} a step, when {old} is usual"
    return Stretch(found.kind, int(found.rows[0]), int(found.rows[-1]), found.score, what)


def course(
    timeline: Timeline, values: Floats, without: Ints, row: int, threshold: float
) -> ExpectedBand | None:
    """The piece that holds a row, fitted afresh: a chart needs one, and a table may have thousands."""
    piece = timeline.piece_of(row)
    if not (batch := next(timeline.batches(values, without, FEWEST, piece), None)):
        return None
    fit = expect(batch.values.clip(-LARGEST, LARGEST), batch.times, timeline.seconds)
    rows = timeline.rows(np.arange(*(ends[piece] for ends in timeline.pieces)))
    times, reach = timeline.clock.times[rows], usual_miss(fit) * threshold / THRESHOLD
    low, high = (np.interp(times, batch.times[0], (fit.expected + side * reach)[0]) for side in (-1, 1))
    # Nothing says where the series was during a stretch of unusable values.
    is_known = np.convolve(np.isin(rows, batch.rows), np.ones(2 * LONGEST_SPIKE + 1), "same") > 0
    low[~is_known] = high[~is_known] = np.nan
    group = timeline.groups.labels(int(timeline.groups.codes[rows[0]]))
    return ExpectedBand(timeline.column, timeline.clock.in_seconds, group, rows, times, low, high)
