"""Outages: stretches in which a series has no rows, or a column no values."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from farout.arrays import Floats, Ints, blocks, scratch
from farout.scan.check import Check, needs_no_fit
from farout.scan.dates.duration import length_of_time
from farout.scan.scan import Scan
from farout.scan.series.episodes import (
    LEAST,
    NO_ROWS,
    Episodes,
    Stretch,
    misdated,
    points,
    serial_columns,
)
from farout.scan.series.gaps import ENOUGH_MISSED, FEWEST_MISSED, pauses
from farout.scan.series.timeline import LONGEST_PIECE, Timeline
from farout.scoring.scores import Scorer
from farout.stats.windows import median
from farout.wording import count

FILLED = 0.5  # a column that has values in fewer of a series' rows is no steady reading
SAMPLE = 1000  # rows that show a device's schedule
LEEWAY = 0.1  # of its length, by which the times of one outage may differ between series
MOST_APART = 3  # series that stop together are reported one by one, up to so many


def find(scan: Scan) -> Iterable[Scorer]:
    timeline = scan.timeline
    # Pauses in a count of steps, or between loosely timed noise, are no outages: two of these must hold.
    if not timeline or sum([timeline.is_regular, timeline.clock.in_seconds, bool(timeline.serial)]) < 2:
        return
    wrong = set(misdated(scan).tolist())  # the pause up to one is no outage
    outages = [gap for gap in _missing_rows(timeline) if not {gap.first, gap.last} & wrong]
    yield Episodes.of(None, timeline, stretches=_folded(timeline, [*outages, *_silences(timeline)]))
    blanks: defaultdict[tuple[int, int], dict[str, Stretch]] = defaultdict(dict)
    for name in serial_columns(scan):
        for stretch in _folded(timeline, list(_blanks(scan, timeline, name))):
            blanks[stretch.first, stretch.last][name] = stretch
    by_column = defaultdict(list)
    for same in blanks.values():
        name, *others = same
        by_column[name].append(same[name].along_with(others))
    for name, stretches in by_column.items():
        yield Episodes.of(scan.measures[name], timeline, stretches=stretches)


def _missing_rows(timeline: Timeline) -> Iterator[Stretch]:
    times = timeline.clock.times
    for start, stop in zip(*(ends.tolist() for ends in timeline.pieces), strict=True):
        is_last = stop == timeline.bounds[timeline.bounds.searchsorted(stop)]
        own = timeline.along(times, slice(start, stop + (not is_last)))
        missed = (own[-1] - own[0]) / timeline.step - (len(own) - 1)
        if len(own) < 2 or (timeline.is_regular and missed < FEWEST_MISSED / 2):
            continue
        places, strengths = pauses(own, _step(timeline, own), timeline.clock.in_seconds, LEAST)
        for place, score in zip(places.tolist(), points(strengths).tolist(), strict=True):
            first, last = timeline.rows(np.array([start + place, start + place + 1])).tolist()
            length = f" for {length_of_time(times[last] - times[first])}" if timeline.seconds else ""
            yield Stretch("gap", first, last, score, f"no rows{length}")


def _silences(timeline: Timeline) -> Iterator[Stretch]:
    """Devices that stop for good, while half or more run on. Firms and patients may leave a panel."""
    if not timeline.is_log or timeline.count < 2:
        return
    times, (starts, stops) = timeline.clock.times, (timeline.bounds[:-1], timeline.bounds[1:])
    lasts = timeline.rows(stops - 1)
    begun, end = median(times[timeline.rows(starts)]), np.sort(times[lasts])[timeline.count // 2]
    leeway = ENOUGH_MISSED * timeline.step
    if 2 * np.count_nonzero(np.abs(times[lasts] - end) <= leeway) < timeline.count:
        return
    for series in np.flatnonzero((begun < times[lasts]) & (times[lasts] < end - leeway)):
        latest = slice(max(starts[series], stops[series] - LONGEST_PIECE), stops[series])
        own, last = np.append(timeline.along(times, latest), end), int(lasts[series])
        places, strengths = pauses(own, _step(timeline, own), True, LEAST)
        if len(places) and places[-1] == len(own) - 2:
            what = f"no rows for the last {length_of_time(end - times[last])}"
            yield Stretch("gap", last, last, float(points(strengths[-1])), what)


def _step(timeline: Timeline, times: Floats) -> float:
    """A device may keep a slower schedule than the rest."""
    return max(float(median(np.diff(times[:SAMPLE]))), timeline.step)


def _blanks(scan: Scan, timeline: Timeline, name: str) -> Iterator[Stretch]:
    values = scan.measures[name].values
    if not np.isnan(values.min()):
        return
    places, stops = _places(timeline), timeline.pieces[1]
    for batch in timeline.batches(values, NO_ROWS, 2):
        spots = places[batch.rows].astype(float)
        is_filled = spots.shape[1] >= FILLED * (spots[:, -1] - spots[:, 0] + 1)
        if timeline.is_log:  # blanks may run to the end
            spots = np.column_stack([spots, stops[stops.searchsorted(spots[:, -1], "right")]])
        for own in spots[is_filled & (spots[:, -1] - spots[:, 0] >= spots.shape[1] + FEWEST_MISSED)]:
            found, strengths = pauses(own, 1, False, LEAST)
            for place, score in zip(found.tolist(), points(strengths).tolist(), strict=True):
                before, after = own[place : place + 2].astype(np.intp).tolist()
                first, last = timeline.rows(np.array([before + 1, after - 1])).tolist()
                yield Stretch("gap", first, last, score, f"blank in {count(after - before - 1, 'row')}")


def _places(timeline: Timeline) -> Ints:
    """Where each row stands in the order."""
    places = scratch(timeline.table.rows, np.intp)
    for block in blocks(int(timeline.bounds[-1])):
        own = np.arange(block.start, block.stop)
        places[timeline.rows(own)] = own
    return places


def _folded(timeline: Timeline, stretches: list[Stretch]) -> list[Stretch]:
    """An outage of many series at once, or of all, is one event. Their times may differ by a few steps."""
    times = timeline.clock.times
    outages: list[list[Stretch]] = []
    for stretch in sorted(stretches, key=lambda each: times[each.first]):
        start, end = times[stretch.first], times[stretch.last]
        leeway = min(FEWEST_MISSED * timeline.step, LEEWAY * (end - start))
        recent = outages[bisect_left(outages, start - leeway, key=lambda same: times[same[0].first]) :]
        if same := next((same for same in recent if abs(end - times[same[0].last]) <= leeway), None):
            same.append(stretch)
        else:
            outages.append([stretch])
    folded = []
    for same in outages:
        is_many = len(same) > MOST_APART or len(same) == timeline.count > 1
        folded += [_as_one(timeline, same)] if is_many else same
    return folded


def _as_one(timeline: Timeline, same: list[Stretch]) -> Stretch:
    """The shortest stands for all. It names any label that they share, such as their device's."""
    times, groups = timeline.clock.times, timeline.groups
    shortest = min(same, key=lambda each: times[each.last] - times[each.first])
    labels = zip(*(groups.labels(int(groups.codes[each.first])) for each in same), strict=True)
    whose = "".join(f" of {own[0]}" for own in labels if len(set(own)) == 1)
    which = f"{'all ' if len(same) == timeline.count else ''}{len(same):,} series{whose}"
    return shortest._replace(what=f"{shortest.what} in {which}", is_shared=True)


CHECK = Check(kinds=("gap",), seeks="gaps in time", fit=needs_no_fit(find))
