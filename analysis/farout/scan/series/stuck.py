"""Readings that freeze: runs of one value that are far longer than their series' other runs."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from farout.arrays import Floats, Ints
from farout.findings import Event, Finding
from farout.scan.check import Check, needs_no_fit
from farout.scan.scan import Scan
from farout.scan.series.reporting import (
    WEAKEST,
    flag_cells,
    known_wrong,
    report_events,
    score_of,
    serial_columns,
)
from farout.scan.series.sisters import Sisters
from farout.scan.series.timeline import Batch, Timeline
from farout.scan.series.totals import is_total
from farout.scoring.scores import Scorer
from farout.stats.windows import has_run, median, standing_clear
from farout.table.times import WEEK
from farout.wording import number
from farout.work import over_columns

SHORTEST_RUN = 7  # values
BEYOND = 4  # times the longest run that is usual
FEWEST_CHANGES = 10  # in a series that otherwise varies
FEW = 3  # so many of the longest runs may be stuck too
RESTS = 3  # a series that comes to its floor or ceiling so often rests there, as a rain gauge does at 0
JUMP = 8  # times the usual change
CORROBORATED = 3  # times the strength of a run that a jump or a moving sister shows to be false


def find(scan: Scan) -> Iterator[Scorer]:
    timeline = scan.timeline
    # Monthly or yearly figures come from no instrument: one that holds still is a policy or an estimate.
    if not timeline or timeline.clock.is_yearly or (timeline.seconds or 0) > WEEK:
        return
    names = [name for name in serial_columns(scan) if not is_total(scan, name)]
    judge = partial(_judge, scan, timeline, Sisters(scan, timeline))
    judged = list(over_columns(judge, names, "Checking", scan.table.rows))
    yield from (scorer for scorer, _ in judged)
    yield from report_events(timeline, (event for _, events in judged for event in events))


def _judge(scan: Scan, timeline: Timeline, sisters: Sisters, name: str) -> tuple[Scorer, list[Event]]:
    values, cells, events = scan.measures[name].values, [], []
    sister_moved = partial(sisters.have_moved, name)
    for batch in timeline.batches(values, known_wrong(scan, timeline, name), FEWEST_CHANGES):
        for rows, length, strength in _stuck_runs(batch, len(values), sister_moved):
            what, score = _reason(values[rows[0]], length), score_of(strength)
            cells.append((rows, score, length))
            events.append(timeline.event("stuck", name, rows[0], rows[-1], score, what))
    return flag_cells(name, cells, partial(_finding, timeline, name, values)), events


def _stuck_runs(
    batch: Batch, total: int, sister_moved: Callable[[Ints], bool]
) -> Iterator[tuple[Ints, int, float]]:
    """The rows to flag, the length of their run, and its strength. The whole column has `total` values."""
    rows, values, _ = batch
    same = values[:, 1:] == values[:, :-1]
    lingering = np.flatnonzero(has_run(same, SHORTEST_RUN - 1))
    # The floor or ceiling of a scale shows in all the series that rest there.
    ends = (values.min(), values.max()) if len(lingering) >= RESTS else ()
    shared = [end for end in ends if has_run(values[lingering] == end, SHORTEST_RUN).sum() >= RESTS]
    for one in lingering:
        firsts = np.flatnonzero(np.concatenate([[True], ~same[one]]))
        if len(firsts) <= FEWEST_CHANGES:
            continue
        lengths, levels = np.diff(firsts, append=values.shape[1]), values[one, firsts]
        limit, changes = _longest_natural(lengths, total), np.abs(np.diff(levels))
        is_jump = np.pad(changes > JUMP * median(changes), 1)
        least = max(WEAKEST * limit / CORROBORATED, SHORTEST_RUN - 1)
        for run in np.flatnonzero(lengths > least).tolist():
            level, length, is_apart = levels[run], int(lengths[run]), is_jump[run] and is_jump[run + 1]
            # One return shows a floor or ceiling, unless the series jumps there, as a failing sensor does.
            visits = np.count_nonzero(levels == level)
            rests = level in (levels.min(), levels.max()) and visits >= (RESTS if is_apart else 2)
            if rests or level in shared or (level == 0 and not is_apart):
                continue
            # The first of a run is the last true reading, unless the series jumped to it.
            own = rows[one, firsts[run] + (not is_apart) : firsts[run] + length]
            strength = length / limit
            if is_apart or (1 / CORROBORATED < strength <= 1 and sister_moved(own)):
                strength *= CORROBORATED
            if (strength := min(strength, length / SHORTEST_RUN)) > WEAKEST:
                yield own, length, strength


def _longest_natural(lengths: Ints, total: int) -> float:
    """A multiple of the longest run but for a few, or of what chance repeats give among `total` values.

    Where most readings repeat the last, as a list price does, runs are uneven, so the multiple grows.
    """
    longest = np.sort(lengths)[::-1]
    # Runs that stand clear of the others are not usual, however many they are.
    usual = float(longest[max(FEW, len(longest) // 500, standing_clear(longest, BEYOND, SHORTEST_RUN))])
    mean = float(np.minimum(lengths, usual).mean())
    by_chance = 1 + math.log(total) / -math.log(1 - 1 / mean) / 2 if mean > 1 else 1
    return BEYOND * max(mean / 2, 1) * max(usual, by_chance)


def _reason(value: float, length: int) -> str:
    return f"stuck at {number(value)} for {length:,} readings"


def _finding(timeline: Timeline, name: str, values: Floats, row: int, length: int) -> Finding:
    whose = timeline.groups.suffix(row).replace("for", "of", 1)
    return Finding.of(name, float(values[row]), _reason(values[row], length) + whose, "stuck")


CHECK = Check(kinds=("stuck",), seeks="stuck readings", fit=needs_no_fit(find))
