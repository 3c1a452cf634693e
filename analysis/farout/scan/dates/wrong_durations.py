"""Durations that are negative, or far from the rest."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from farout.arrays import Bools, Floats, Ints, blocks, with_gaps
from farout.findings import Finding
from farout.methods.auto import method as auto
from farout.scan.cells import compressed, texts
from farout.scan.check import Check, needs_no_fit
from farout.scan.dates.calendar import on_calendar
from farout.scan.dates.duration import SAMPLE, Duration, durations, length_of_time
from farout.scan.scan import LOWEST_KEPT, THRESHOLD, Scan
from farout.scoring.columns import ScoredColumn
from farout.scoring.scores import Scorer
from farout.scoring.suspects import Suspects
from farout.stats.windows import sorted_sample
from farout.table.names import Hint, suggests

FEW_NEGATIVE, SOME = 0.02, 20  # a share of the rows, and a number; with more, the end may well come first
NEGATIVE = 2 * THRESHOLD  # the least score of an end before its start
MATTERS = 1.25  # times the longest ordinary duration, or the shortest: months differ, and nobody minds
RARE = 0.01  # the share of dates at each end of a column that are unusual for it


def derive(scan: Scan) -> Iterator[Duration]:
    return durations(scan.table, _trusted_dates(scan)) if len(scan.dates) > 1 else iter(())


def _trusted_dates(scan: Scan) -> dict[str, Floats]:
    found = {name: on_calendar(scan.table, name) for name in scan.dates}
    return {name: with_gaps(dates.values, scan.flagged(name)) for name, dates in found.items() if dates}


def find(scan: Scan) -> Iterator[Suspects]:
    lengths = {name: measure for name, measure in scan.measures.items() if isinstance(measure, Duration)}
    if not lengths:
        return
    spec = replace(scan.spec, method="auto", params={"among": len(scan.measures), **scan.spec.params})
    fits = auto.METHOD.fit_columns({name: own.values for name, own in lengths.items()}, scan.groups, spec)
    dates = _trusted_dates(scan)
    for name, duration in lengths.items():
        yield from _wrong_ones(
            scan, duration, ScoredColumn(name, duration.values, scan.groups, fits[name]), dates
        )


def _describe(duration: Duration, column: str, ordinary: Floats, rows: Ints, places: Ints) -> list[Finding]:
    """The column is the start or the end. `ordinary` has the shortest and longest ordinary durations."""
    start, end, show = duration.start, duration.column, length_of_time
    found = []
    lengths, usual = duration.values[rows].tolist(), ordinary[places].tolist()
    for text, length, (low, high) in zip(texts(duration.table, rows, column), lengths, usual, strict=True):
        if length < 0 <= low:
            reason = f"{end} is {show(-length)} before {start}; nearly always it is after"
        elif length < min(low, 0):
            reason = (
                f"{end} is {show(-length)} before {start}; nearly always it is at most {show(-low)} before"
            )
        else:
            bound = f"at most {show(high)}" if length > high else f"at least {show(low)}"
            reason = f"{show(length)} from {start} to {end}; nearly all take {bound}"
        found.append(Finding.of(column, text, reason, "date", evidence=(start if column == end else end,)))
    return found


def _wrong_ones(
    scan: Scan, duration: Duration, tails: Scorer, dates: Mapping[str, Floats]
) -> Iterator[Suspects]:
    """`tails` has judged the durations as numbers."""
    values = duration.values
    rows = np.concatenate([b.start + np.flatnonzero(values[b] < 0) for b in blocks(len(values))])
    may_be_early = suggests(duration.name, Hint.PLANNED)
    negative = (
        rows[:0]
        if may_be_early or len(rows) > max(FEW_NEGATIVE * tails.judged, min(SOME, tails.judged / 20), 1)
        else rows
    )
    rows = np.union1d(tails.above(LOWEST_KEPT)[0], negative)
    known = tails.usual(THRESHOLD)
    assert known
    low, high = (limit[scan.groups.codes[rows]] for limit in known[1])
    lengths, is_negative = values[rows], np.isin(rows, negative)
    matters = (lengths > MATTERS * high) | (lengths < np.minimum(low / MATTERS, low * MATTERS))
    points = compressed(np.where(matters, tails.scores(rows), 0))
    points = np.where(is_negative, np.fmax(points, NEGATIVE), points)
    usual = np.column_stack([np.where(is_negative, 0, low), high])
    at_start = _is_unusual(dates[duration.start], rows) & ~_is_unusual(dates[duration.column], rows)
    for column, blamed in ((duration.column, ~at_start), (duration.start, at_start)):
        own = blamed & (points > LOWEST_KEPT)
        describe = partial(_describe, duration, column, usual[own])
        yield Suspects(column, rows[own], points[own], describe, 0, scan.clear_score)


def _is_unusual(dates: Floats, rows: Ints) -> Bools:
    if not len(sample := sorted_sample(dates, SAMPLE)):
        return np.zeros(len(rows), bool)
    outer = min(int(RARE * len(sample)) + 1, len(sample) - 1)
    unusual: Bools = (dates[rows] < sample[outer]) | (dates[rows] > sample[-1 - outer])
    return unusual


CHECK = Check(
    kinds=("date",),
    seeks="impossible dates and durations",
    fit=needs_no_fit(find),
    is_needed=True,
    derives=derive,
)
