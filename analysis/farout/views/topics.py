"""A queue's places, gathered into problems once, so that a new threshold only counts them again."""

from bisect import bisect_left
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from farout.arrays import Bools, Ints, no_rows
from farout.findings import Problem
from farout.problems import Draft
from farout.scoring.scores import Hits
from farout.views.queue import Queue


@dataclass(eq=False)
class Topic:
    """A problem with its near misses; or near misses that a lower threshold would make a problem."""

    problem: Problem | None  # at the threshold of the queue's result
    places: Ints = field(default_factory=no_rows)  # of its findings and events, the most unusual first
    unflagged: list[Draft] = field(default_factory=list)


def topics_of(queue: Queue) -> list[Topic]:
    """The result's problems come first, in its order."""
    result, hits = queue.result, queue.hits
    topics = [Topic(problem) for problem in result.problems]
    owners = _owners(hits, result.hits, result.gathered.of_hits, len(result.columns))
    owners[~queue.are_findings] = -1
    # A near miss goes with what the same check found, and an event with those of its kind in its column.
    known: dict[Hashable, int] = {}
    for owner, problem in reversed(list(enumerate(result.problems))):
        known |= {(problem.kind, column): owner for column in problem.columns}
    owned, parts = np.flatnonzero(owners >= 0), result.parts(hits)
    for first in owned[np.unique(parts[owned], return_index=True)[1]].tolist():
        known[int(parts[first])] = int(owners[first])
    distinct, firsts, inverse = np.unique(parts, return_index=True, return_inverse=True)
    of_parts = np.zeros(len(distinct), np.intp)
    for at in np.argsort(firsts).tolist():
        event = queue.event(firsts[at])
        of_parts[at] = known.setdefault((event.kind, event.column) if event else distinct[at], len(topics))
        topics += [Topic(None)] * bool(of_parts[at] == len(topics))
    owners = np.where(owners >= 0, owners, of_parts[inverse])
    order = np.argsort(owners, kind="stable")
    are_findings = queue.are_findings
    for topic, own in zip(
        topics, np.split(order, owners[order].searchsorted(range(1, len(topics)))), strict=False
    ):
        # Stuck readings are both findings and an event, and are listed once.
        topic.places = own[are_findings[own]] if are_findings[own].any() else own
    for draft in result.unflagged:
        next((own for own in topics if _holds(own.problem, draft)), Topic(None)).unflagged.append(draft)
    return topics


def _owners(hits: Hits, gathered: Hits, problems: Ints, columns: int) -> Ints:
    """For each hit, the problem of the gathered hit on the same cell; or -1."""
    cells, known = (own.rows.astype(np.int64) * (columns + 1) + own.columns for own in (hits, gathered))
    if not len(known):
        return np.full(len(cells), -1)
    order = np.argsort(known)
    nearest = order[known[order].searchsorted(cells).clip(max=len(known) - 1)]
    return np.where(known[nearest] == cells, problems[nearest], -1)


def _holds(problem: Problem | None, draft: Draft) -> bool:
    if not problem or problem.kind != draft.kind or draft.columns[0] not in problem.columns:
        return False
    at = bisect_left(problem.rows, first := int(draft.rows[0]) + 1)
    return problem.rows[at : at + 1] == [first]


class Undecided:
    """What is left of a topic, after the review so far and a search."""

    def __init__(self, queue: Queue, topic: Topic, are_open: Bools, unflagged: list[Draft]) -> None:
        self._queue, self.topic, self.places = queue, topic, topic.places[are_open[topic.places]]
        self.unflagged = []
        for draft in unflagged:
            cleaning, column = queue.cleaning, draft.columns[0]
            settled = np.append(cleaning.settled(column), cleaning.changed(column))
            if len(rows := draft.rows[~np.isin(draft.rows, settled)] if len(settled) else draft.rows):
                self.unflagged.append(replace(draft, rows=rows))

    def above(self, size: int) -> Ints:
        """Its places among the first `size` of the queue."""
        return self.places[: self.places.searchsorted(size)]

    def rows(self, size: int) -> Ints:
        """Each once, in the order that they get flagged."""
        rows, since = self._rows
        return rows[: since.searchsorted(size)]

    @cached_property
    def lead(self) -> int:
        """Its first place in the problem's main column, or else past the queue's end."""
        assert self.topic.problem
        places = self.places[self._queue.in_columns([self.topic.problem.column])[self.places]]
        return int(places[0]) if len(places) else len(self._queue.hits)

    @cached_property
    def _rows(self) -> tuple[Ints, Ints]:
        """Its rows, and for each the first place that it is in."""
        queue, places = self._queue, self.places
        parts = [(draft.rows, np.full(len(draft.rows), -1)) for draft in self.unflagged]
        if len(places) and queue.event(places[0]):
            stretches = [queue.result.rows_of(event) for event in map(queue.event, places.tolist()) if event]
            parts.append((np.concatenate(stretches), np.repeat(places, list(map(len, stretches)))))
        else:
            parts.append((queue.hits.rows[places], places))
        rows, since = map(np.concatenate, zip(*parts, strict=True))
        firsts = np.sort(np.unique(rows, return_index=True)[1])
        return rows[firsts], since[firsts]
