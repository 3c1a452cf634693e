"""Durations that are negative, or far from the rest."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from farout.arrays import Bools, Floats, Ints, blocks
from farout.findings import Explanation
from farout.scan.cells import CellSuspects, tempered
from farout.scan.dates.duration import SAMPLE, Duration, length_of_time
from farout.scan.scan import FLOOR, LIMIT, Scan
from farout.scoring.scores import Scorer
from farout.stats.windows import sorted_sample
from farout.table.names import Hint, suggests

FEW_NEGATIVE = 0.05  # of the rows; more, and the end may well come first
NEGATIVE = 2 * LIMIT  # the least score of an end before its start
MATTERS = 1.25  # times the longest ordinary duration, or the shortest: months differ, and nobody minds
RARE = 0.01  # the share of dates at each end of a column that are unusual for it


@dataclass(eq=False)
class WrongDurations(CellSuspects):
    column: str  # the start or the end
    duration: Duration
    ordinary: Floats  # the shortest and the longest ordinary duration, for each suspect

    def explain(self, rows: Ints, cut: float) -> list[Explanation]:
        start, end, show = self.duration.start, self.duration.column, length_of_time
        found = []
        lengths, usual = self.duration.values[rows].tolist(), self.ordinary[self.places(rows)].tolist()
        for text, length, (low, high) in zip(self.texts(rows, self.column), lengths, usual, strict=True):
            if length < 0 <= low:
                reason = f"{end} is {show(-length)} before {start}; nearly always it is after"
            else:
                bound = f"at most {show(high)}" if length > high else f"at least {show(low)}"
                reason = f"{show(length)} from {start} to {end}; nearly all take {bound}"
            other = start if self.column == end else end
            found.append(Explanation(self.column, text, reason, "date", evidence=(other,)))
        return found


def wrong_durations(
    scan: Scan, duration: Duration, tails: Scorer, dates: Mapping[str, Floats]
) -> Iterator[WrongDurations]:
    """`tails` has judged the durations as numbers. The flagged ones are set aside."""
    values = duration.values
    rows = np.concatenate([b.start + np.flatnonzero(values[b] < 0) for b in blocks(len(values))])
    may_be_early = suggests(duration.name, Hint.PLANNED)
    negative = rows[:0] if may_be_early or len(rows) > max(FEW_NEGATIVE * tails.judged, 1) else rows
    rows = np.union1d(tails.above(FLOOR)[0], negative)
    known = tails.usual(LIMIT)
    assert known
    low, high = (limit[scan.groups.codes[rows]] for limit in known[1])
    lengths, is_negative = values[rows], np.isin(rows, negative)
    matters = (lengths > MATTERS * high) | (lengths < np.minimum(low / MATTERS, low * MATTERS))
    points = tempered(np.where(matters, tails.scores(rows), 0))
    points = np.where(is_negative, np.fmax(points, NEGATIVE), points)
    usual = np.column_stack([np.where(is_negative, 0, low), high])
    duration.set_aside(rows[points > LIMIT])
    at_start = _is_unusual(dates[duration.start], rows) & ~_is_unusual(dates[duration.column], rows)
    whole = WrongDurations(duration.column, rows, points, 0, scan.table, scan.clear_score, duration, usual)
    for column, blamed in ((duration.column, ~at_start), (duration.start, at_start)):
        own = blamed & (points > FLOOR)
        yield replace(whole, column=column, rows=rows[own], points=points[own], ordinary=usual[own])


def _is_unusual(dates: Floats, rows: Ints) -> Bools:
    if not len(sample := sorted_sample(dates, SAMPLE)):
        return np.zeros(len(rows), bool)
    outer = min(int(RARE * len(sample)) + 1, len(sample) - 1)
    unusual: Bools = (dates[rows] < sample[outer]) | (dates[rows] > sample[-1 - outer])
    return unusual
