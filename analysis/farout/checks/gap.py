"""Outages: stretches in which a series has no rows, or a column no values."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from farout.arrays import Floats, Ints, blocks, scratch
from farout.scoring.scanning.check import Check
from farout.scoring.scanning.episodes import LEAST, NO_ROWS, Episodes, Stretch, points, serial_columns
from farout.scoring.scanning.scan import Scan
from farout.scoring.scanning.timeline import Timeline
from farout.scoring.scores import Scorer
from farout.stats.series.gaps import FEWEST_MISSED, pauses
from farout.wording import count

FILLED = 0.5  # a column that has values in fewer of a series' rows is no steady reading
MOST_APART = 3  # series that stop together are reported one by one, up to so many


def run(scan: Scan) -> Iterable[Scorer]:
    timeline = scan.timeline
    # Pauses in a count of steps, or between loosely timed noise, are no outages: two of these must hold.
    if (
        not timeline
        or [timeline.is_regular, timeline.clock.in_seconds, bool(timeline.serial)].count(True) < 2
    ):
        return
    yield Episodes.of(None, timeline, stretches=_folded(timeline, list(_missing_rows(timeline))))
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
            length = timeline.length(times[last] - times[first])
            yield Stretch("gap", first, last, score, f"no rows for {length}")


def _step(timeline: Timeline, times: Floats) -> float:
    """A device may keep a slower schedule than the rest."""
    steps = np.sort(np.diff(times[:1000]))
    return max(float(steps[len(steps) // 2]), timeline.step)


def _blanks(scan: Scan, timeline: Timeline, name: str) -> Iterator[Stretch]:
    values = scan.measures[name].values
    if not np.isnan(values.min()):
        return
    places = _places(timeline)
    for batch in timeline.batches(values, NO_ROWS, 2):
        spots = places[batch.rows].astype(float)
        lengths = spots[:, -1] - spots[:, 0] + 1
        for own in spots[(lengths > spots.shape[1] + FEWEST_MISSED) & (spots.shape[1] >= FILLED * lengths)]:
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
    """An outage of many series at once is one event."""
    times, together = timeline.clock.times, defaultdict(list)
    for stretch in stretches:
        together[times[stretch.first] // timeline.step, times[stretch.last] // timeline.step].append(stretch)
    folded = []
    for same in together.values():
        first = same[0]._replace(what=f"{same[0].what} in {len(same):,} series", is_shared=True)
        folded += same if len(same) <= MOST_APART else [first]
    return folded


CHECK = Check(kinds=("gap",), seeks="gaps in time", run=run)
