"""Values that are wrong for their moment, and the shifts and bursts of a series.

It also has the last word on a series' far values: a regular peak, or a part of an event, is no finding.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from farout.arrays import Ints
from farout.scan.check import Check
from farout.scan.scan import Scan
from farout.scan.series.dependence import is_rhythmic
from farout.scan.series.episodes import NO_ROWS, Episodes, known_wrong
from farout.scan.series.timeline import Timeline
from farout.scoring.exhibits import Course
from farout.scoring.scores import Scorer
from farout.work import in_parallel


@dataclass(eq=False)
class Spikes(Episodes):
    without: Ints = field(default_factory=lambda: NO_ROWS)  # the rows that are known to be wrong

    def partner(self, column: str) -> str | None:
        clock, table = self.timeline.clock, self.timeline.table
        return clock.columns[0] if clock.times is table.times(clock.columns[0]) else None

    def course(self, row: int, cut: float) -> Course | None:
        from farout.scan.series.incidents import course

        return course(self.timeline, self.values, self.without, row, cut)


def run(scan: Scan) -> Iterable[Scorer]:
    if not (timeline := scan.timeline):
        return []
    names = [name for name in scan.judged if name in timeline.measured]
    found = {name: Spikes.of(scan.measures[name], timeline) for name in names}
    if serial := [name for name in names if name in timeline.serial or _has_rhythm(scan, timeline, name)]:
        from farout.scan.series.incidents import judge  # noise need not wait for the mathematics

        series = len(serial) * len(timeline.pieces[0])
        judged = in_parallel(
            lambda name: judge(scan, timeline, name, series), serial, "Checking", len(serial)
        )
        for name, (spans, stretches, excused) in zip(serial, judged, strict=True):
            found[name] = Spikes.of(scan.measures[name], timeline, spans, stretches)
            scan.excuse(name, excused)
    for name, scorer in found.items():
        scorer.without = known_wrong(scan, name)
    return found.values()


def _has_rhythm(scan: Scan, timeline: Timeline, name: str) -> bool:
    """Whether the far values of what seems noise come at a steady interval."""
    far = scan.flagged.get(("extreme", name), NO_ROWS)
    return is_rhythmic(np.sort(timeline.clock.times[far]))


CHECK = Check(kinds=("spike", "shift", "burst"), seeks="spikes or shifts", run=run)
