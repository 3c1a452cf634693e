"""What the series checks share: the values that they judge, and how they report cells and events."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from farout.arrays import Ints, no_rows
from farout.findings import Event, Finding
from farout.scan.scan import LOWEST_KEPT, THRESHOLD, Scan
from farout.scan.series.timeline import Timeline
from farout.scoring.suspects import Suspects
from farout.wording import listing, number

WEAKEST = LOWEST_KEPT / THRESHOLD  # the least strength worth keeping, where 1 is the threshold
STRONGEST = 1024  # a greater strength scores no more
OPEN_TO_DOUBT = ("extreme", "context")  # what these flag may be right for its moment
LEEWAY = 3  # steps, by which the times of one event may differ between series
MOST_APART = 3  # series that share an event are reported one by one, up to so many
PLAIN_FACTORS, NEAR_FACTOR = (2, 3, 4, 5, 10, 12, 24, 60, 100, 1000), 0.05


def score_of(strength: float) -> float:
    """Past the threshold, each doubling of the strength adds the same."""
    return float(THRESHOLD * (strength if strength <= 1 else 1 + np.log2(min(strength, STRONGEST)) / 2))


def misdated(scan: Scan, timeline: Timeline) -> Ints:
    """The rows whose time an earlier check has flagged."""
    return np.concatenate(
        [no_rows(), *(scan.flagged(name, but=["duplicate"]) for name in timeline.clock.columns)]
    )


def known_wrong(scan: Scan, timeline: Timeline, name: str) -> Ints:
    return np.append(misdated(scan, timeline), scan.flagged(name, but=OPEN_TO_DOUBT))


def serial_columns(scan: Scan) -> list[str]:
    return [name for name in scan.timeline.serial if name in scan.judged] if scan.timeline else []


def rounded(level: float, beside: float) -> str:
    """A level to three figures, or as many more as set it apart from the value beside it."""
    digits = next((n for n in range(3, 15) if abs(level - beside) > 20 * abs(level) / 10**n), 15)
    return number(float(f"{level:.{digits}g}"), digits)


def burst_reason(value: float, miss: float) -> str:
    way = "up" if miss > 0 else "down"
    return f"{way} to {number(value)}, when about {rounded(value - miss, value)} is usual"


def shift_reason(old: float, new: float) -> str:
    way, ratio = "rises" if new > old else "falls", max(new / old, old / new) if old * new > 0 else 0
    factor = "".join(f", by a factor of {n:,}," for n in PLAIN_FACTORS if abs(ratio / n - 1) < NEAR_FACTOR)
    return f"{way} from about {rounded(old, new)} to {rounded(new, old)}{factor} and stays there"


def flag_cells(column: str, cells: Sequence[tuple[Any, ...]], word: Callable[..., Finding]) -> Suspects:
    """Each of `cells` has a row or rows, a score, and details: one for all those rows, or one for each.

    `word` is given a row and its details, once that finding is shown. A row keeps its highest score.
    """
    if not cells:
        return Suspects(column, no_rows(), np.empty(0))
    spread = (np.broadcast_arrays(*np.atleast_1d(*own)) for own in sorted(cells, key=lambda own: -own[1]))
    rows, scores, *details = map(np.concatenate, zip(*spread, strict=True))
    rows, firsts = np.unique(rows, return_index=True)
    return Suspects(column, rows, scores[firsts], partial(_describe, word, [own[firsts] for own in details]))


def _describe(word: Callable[..., Finding], details: list[Any], rows: Ints, places: Ints) -> list[Finding]:
    return list(map(word, rows.tolist(), *(own[places].tolist() for own in details)))


def report_events(timeline: Timeline, events: Iterable[Event]) -> Iterator[Suspects]:
    """Those that coincide in several columns or series are one event. Their reasons lack the times as yet."""
    by_column = defaultdict(list)
    for same in _coinciding(timeline, events):
        for event in _across_series(timeline, list(_across_columns(same))):
            by_column[event.column].append(event)
    for column, own in by_column.items():
        name = None if column == timeline.column else column
        find = partial(_with_times, timeline, own)
        yield Suspects(name, no_rows(), np.empty(0), find_events=find, series=timeline.groups)


def _coinciding(timeline: Timeline, events: Iterable[Event]) -> list[list[Event]]:
    """Events of one kind that start and end together. Those under the threshold stay apart."""
    times, leeway = timeline.clock.times, LEEWAY * timeline.step
    weak, found = [], defaultdict[str, list[list[Event]]](list)
    for event in sorted(events, key=lambda event: times[event.first_row - 1]):
        if event.score <= THRESHOLD:
            weak.append([event])
            continue
        start, end, known = times[event.first_row - 1], times[event.last_row - 1], found[event.kind]
        recent = known[bisect_left(known, start - leeway, key=lambda same: times[same[0].first_row - 1]) :]
        if same := next((own for own in recent if abs(end - times[own[0].last_row - 1]) <= leeway), None):
            same.append(event)
        else:
            known.append([event])
    return [*weak, *(same for known in found.values() for same in known)]


def _across_columns(same: list[Event]) -> Iterator[Event]:
    """The strongest in each series, which names the other columns."""
    by_group = defaultdict(list)
    for event in sorted(same, key=lambda event: -event.score):
        by_group[event.group].append(event)
    for first, *rest in by_group.values():
        others = list(dict.fromkeys(event.column for event in rest if event.column != first.column))
        yield first._replace(reason=f"{first.reason}, with {listing(others, 3)}") if others else first


def _across_series(timeline: Timeline, same: list[Event]) -> list[Event]:
    """The strongest stands for many series, and names any label that they share, such as their device's."""
    if len(same) <= MOST_APART and not len(same) == timeline.count > 1:
        return same
    labels = zip(*(event.group for event in same), strict=True)
    whose = "".join(f" of {own[0]}" for own in labels if len(set(own)) == 1)
    which = f"{'all ' if len(same) == timeline.count else ''}{len(same):,} series{whose}"
    return [same[0]._replace(group=(), reason=f"{same[0].reason} in {which}")]


def _with_times(timeline: Timeline, events: list[Event], threshold: float) -> list[Event]:
    """Times are quoted from the file, which is read only for the events that are shown."""
    found = []
    for event in (event for event in events if event.score > threshold):
        first, last = event.first_row - 1, event.last_row - 1
        at_one_row = f"{'after' if event.kind == 'gap' else 'at'} {timeline.moment(last)}"
        when = at_one_row if first == last else timeline.between(first, last)
        whose = timeline.groups.suffix(first) if event.group else ""
        found.append(event._replace(reason=f"{event.reason}, {when}{whose}"))
    return found
