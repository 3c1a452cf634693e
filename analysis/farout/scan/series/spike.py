"""Values that are wrong for their moment, and the shifts and bursts of a series.

It also has the last word on a series' far values: a regular peak, or a part of an event, is no finding.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from farout.arrays import Floats, Ints
from farout.scan.check import Check, needs_no_fit
from farout.scan.scan import Scan
from farout.scan.series.dependence import is_rhythmic
from farout.scan.series.episodes import Episodes, known_wrong, varying_columns
from farout.scan.series.timeline import Timeline
from farout.scoring.displays import ExpectedBand
from farout.scoring.scores import Scorer
from farout.work import in_parallel


def _course(
    timeline: Timeline, values: Floats, without: Ints, row: int, threshold: float
) -> ExpectedBand | None:
    from farout.scan.series.incidents import course

    return course(timeline, values, without, row, threshold)


def find(scan: Scan) -> Iterable[Scorer]:
    if not (timeline := scan.timeline):
        return []
    names = [name for name in scan.judged if name in timeline.measured]
    found = {name: Episodes.of(scan.measures[name], timeline) for name in names}
    varying = varying_columns(scan)
    if serial := [name for name in names if name in varying or _has_rhythm(scan, timeline, name)]:
        from farout.scan.series.incidents import judge  # noise need not wait for the mathematics

        series = len(serial) * len(timeline.pieces[0])
        judged = in_parallel(
            lambda name: judge(scan, timeline, name, series), serial, "Checking", len(serial)
        )
        for name, (spans, stretches, excused) in zip(serial, judged, strict=True):
            found[name] = replace(
                Episodes.of(scan.measures[name], timeline, spans, stretches), explained=excused
            )
    clock = timeline.clock
    against = clock.columns[0] if clock.times is scan.table.times(clock.columns[0]) else None
    return [
        replace(
            own,
            against=against,
            find_course=partial(_course, timeline, scan.measures[name].values, known_wrong(scan, name)),
        )
        for name, own in found.items()
    ]


def _has_rhythm(scan: Scan, timeline: Timeline, name: str) -> bool:
    """Whether the far values of what seems noise come at a steady interval."""
    far = scan.flagged(name, ["extreme"])
    return is_rhythmic(np.sort(timeline.clock.times[far]))


CHECK = Check(kinds=("spike", "shift", "burst"), seeks="spikes or shifts", fit=needs_no_fit(find))
