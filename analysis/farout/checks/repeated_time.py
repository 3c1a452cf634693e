"""A second row for one time, in a series that keeps to a schedule."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from farout.arrays import Ints
from farout.findings import Explanation
from farout.scoring.scanning.check import Check, Suspects
from farout.scoring.scanning.scan import LIMIT, Scan
from farout.scoring.scanning.timeline import Timeline
from farout.scoring.scores import Scorer
from farout.stats.series.gaps import in_clock_change
from farout.stats.series.seasons import DAY

SCORE = 1.2 * LIMIT
MOST = 0.05  # of the rows; more, and the times are just coarse


@dataclass(eq=False)
class RepeatedTimes(Suspects):
    timeline: Timeline
    originals: Ints

    def explain(self, rows: Ints, cut: float) -> list[Explanation]:
        timeline, found = self.timeline, []
        for row, original in zip(rows.tolist(), self.originals[self.places(rows)].tolist(), strict=True):
            when = timeline.when(row)
            reason = f"{when} is also the time of row {original + 1:,}{timeline.groups.suffix(row)}"
            found.append(Explanation(timeline.column, when, reason, "duplicate"))
        return found


def run(scan: Scan) -> Iterable[Scorer]:
    timeline = scan.timeline
    if not timeline or not timeline.is_regular or len(timeline.repeats) > max(MOST * scan.table.rows, 1):
        return
    pairs = timeline.repeats[np.argsort(timeline.repeats[:, 0])]
    if timeline.clock.in_seconds and timeline.step < DAY:
        pairs = pairs[~in_clock_change(timeline.clock.times[pairs[:, 0]])]
    pairs = pairs[~np.isin(pairs[:, 0], scan.flagged.get(("duplicate", None), []))]
    groups = timeline.groups  # rows with no device may be those of several
    pairs = pairs[np.array([all(groups.labels(int(code))) for code in groups.codes[pairs[:, 0]]], bool)]
    if len(pairs):
        yield RepeatedTimes(
            timeline.column, pairs[:, 0], np.full(len(pairs), SCORE), 0, timeline, pairs[:, 1]
        )


CHECK = Check(kinds=("duplicate",), seeks="repeated times", run=run)
