"""What the flagged rows do to a column's mean and spread, at any threshold, with no pass over the rows."""

from itertools import accumulate

import numpy as np

from farout.arrays import blocks
from farout.result import Impact
from farout.stats.moments import Moments
from farout.views.queue import Queue

SPAN = 4096  # rows between stored moments


class Impacts:
    def __init__(self, queue: Queue, column: str) -> None:
        values = queue.result.corrected(column)
        self._queue, self._column, self._queued = queue, column, values[queue.rows]
        is_queued = np.zeros(len(values), bool)
        is_queued[queue.rows] = True
        spans = [Moments.of(self._queued[block]) for block in blocks(len(self._queued), SPAN)]
        self._from_span = list(accumulate([Moments.of(values, without=is_queued), *reversed(spans)]))[::-1]

    def at(self, threshold: float) -> Impact:
        start = self._queue.flagged_rows(threshold)
        span = -(-start // SPAN)
        whole = self._from_span[0]
        rest = self._from_span[span] + Moments.of(self._queued[start : span * SPAN])
        return Impact(self._column, whole.count, whole.mean, whole.sd, rest.mean, rest.sd)
