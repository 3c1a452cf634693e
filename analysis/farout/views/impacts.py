"""What the cleaning and the flagged rows do to a column's mean and spread, or to a model's first effect."""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from farout.arrays import blocks
from farout.recipes.verdicts import Verdicts
from farout.stats.moments import Moments
from farout.views.queue import Queue

SPAN = 4096  # rows between stored moments


class Stages(NamedTuple):
    """One figure of a table."""

    name: str
    read: float
    decided: float  # with the corrections made, and without the dropped rows
    unflagged: float  # and without the rows that are still flagged


class Impacts:
    """A column's figures at any threshold, with no pass over the rows."""

    def __init__(self, queue: Queue, column: str) -> None:
        values = queue.cleaning.numbers(column)
        self._queue, self._queued = queue, values[queue.rows]
        is_queued = np.zeros(len(values), bool)
        is_queued[queue.rows] = True
        spans = [Moments.of(self._queued[block]) for block in blocks(len(self._queued), SPAN)]
        self._from_span = list(accumulate([Moments.of(values, without=is_queued), *reversed(spans)]))[::-1]
        read = queue.cleaning.table.numbers(column).values
        self._read = self._from_span[0] if read is values else Moments.of(read)

    def at(self, threshold: float) -> list[Stages]:
        queue = self._queue
        stages = self._read, *map(self._without, (len(queue.cleaning.dropped), queue.flagged_rows(threshold)))
        return [Stages(name, *(getattr(own, name) for own in stages)) for name in ("mean", "sd")]

    def _without(self, first: int) -> Moments:
        span = -(-first // SPAN)
        return self._from_span[span] + Moments.of(self._queued[first : span * SPAN])


def first_effect(queue: Queue, threshold: float) -> Stages:
    """Of the result's model. Each stage is a fit."""
    from farout.effects.regression import regression_of

    result, model = queue.result, queue.result.spec.model or ""
    read, decided = (
        regression_of(result.original, model, Verdicts()),
        regression_of(result.table, model, result.verdicts),
    )
    estimates = []
    for regression, rows in (
        (read, 0),
        (decided, len(queue.cleaning.dropped)),
        (decided, queue.flagged_rows(threshold)),
    ):
        left_out = np.zeros(result.table.rows, bool)
        left_out[queue.rows[:rows]] = True
        estimates.append(regression.first_effect(left_out))
    return Stages(f"effect of {read.design.terms[read.first].name}", *estimates)
