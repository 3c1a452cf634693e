"""One queue of findings and events, ranked once, so that a new threshold is only a binary search."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from farout.arrays import Bools, Floats, Ints
from farout.findings import TOP_SCORE, Event, Finding
from farout.recipes.verdicts import Verdicts
from farout.result import Result
from farout.scoring.scores import Hits
from farout.scoring.threshold import Threshold
from farout.table import Role
from farout.views.cleaning import Cleaning

FIRST_EVENT = -2  # a hit that stands for event N has FIRST_EVENT - N in place of a scorer
FEWEST_TIED_VALUES = 3  # two values may share a score by chance, one on each side of the centre


class ReviewStatus(IntEnum):
    OPEN = 0
    KEPT = 1
    DROPPED = 2
    CORRECTED = 3


class Cursor(NamedTuple):
    """A place in the table. Unlike a place in the queue, it outlives a change of method."""

    row: int  # from 0
    column: str
    event: str = ""  # the kind of the event that starts there, if that is meant


def lowered(scale: Threshold, threshold: float, steps: int) -> float:
    """The threshold so many steps toward more findings."""
    return min(scale.moved(threshold, steps), scale.moved(threshold, -steps), key=scale.as_score)


class Queue:
    """What scores above a floor, the most unusual first. Findings that are alike share one line."""

    def __init__(self, result: Result, floor: float) -> None:
        """`floor` is the lowest threshold that the queue will be asked about."""
        low = replace(result, spec=replace(result.spec, threshold=floor), verdicts=Verdicts())
        self.result, self.floor, self.events = result, floor, low.events
        hits = Hits.joined([low.hits, _as_hits(low)])
        values = _values(result, hits)
        order = np.lexsort((hits.rows, values, -hits.scorers, -hits.scores))
        hits, values = hits[order], values[order]
        # A check that gives several values just the same score has one cause in mind, such as a rule.
        is_new = _changes(hits.scores, hits.scorers)
        tie = np.cumsum(is_new) - 1
        distinct = np.bincount(tie, is_new | _changes(values))[tie]
        measured = set(result.measured)
        is_numeric = np.isin(hits.columns, [n for n, name in enumerate(result.columns) if name in measured])
        values[(distinct >= FEWEST_TIED_VALUES) & is_numeric] = 0
        order = np.lexsort((hits.rows, values, tie))
        self._take(hits[order], values[order])
        self._apply_verdicts()

    def _take(self, hits: Hits, values: Floats) -> None:
        self.hits, self._values, self._falling = hits, values, -hits.scores
        self._starts = np.append(np.flatnonzero(_changes(hits.scores, hits.scorers, values)), len(hits))

    def _apply_verdicts(self) -> None:
        hits, verdicts = self.hits, self.result.verdicts
        self.cleaning = Cleaning(self.result)
        self.statuses = np.zeros(len(hits), np.int8)
        cells, dropped = np.flatnonzero(self.are_findings), verdicts.rows("drop")
        self.statuses[cells[np.isin(hits.rows[cells], verdicts.rows("keep"))]] = ReviewStatus.KEPT
        self.statuses[cells[self.result.are_corrected(hits[cells])]] = ReviewStatus.CORRECTED
        self.statuses[cells[np.isin(hits.rows[cells], dropped)]] = ReviewStatus.DROPPED
        live = hits[self.are_open]
        tops = np.sort(np.unique(live.rows, return_index=True)[1])
        self.rows: Ints = np.concatenate([dropped, live.rows[tops]])  # in the order that they get flagged
        self._rows_falling = np.concatenate([np.full(len(dropped), -np.inf), -live.scores[tops]])

    def decided(self, result: Result) -> "Queue":
        """The same queue, under the verdicts of another result of the same fit."""
        queue = copy(self)
        queue.result = result
        queue._apply_verdicts()
        return queue

    def among(self, wanted: Bools) -> "Queue":
        """Some of the queue. It still counts every flagged row."""
        queue = copy(self)
        queue._take(self.hits[wanted], self._values[wanted])
        queue.statuses = self.statuses[wanted]
        return queue

    @property
    def are_findings(self) -> Bools:
        return self.hits.scorers > FIRST_EVENT

    @property
    def are_open(self) -> Bools:
        return self.are_findings & np.equal(self.statuses, ReviewStatus.OPEN)

    def in_columns(self, columns: Sequence[str]) -> Bools:
        """Which places hold a finding in these columns, or about a whole row. No columns means any."""
        places = [place for place, name in enumerate(self.result.columns) if name in columns or not columns]
        return self.are_findings & np.isin(self.hits.columns, [*places, -1])

    def flagged_rows(self, threshold: float) -> int:
        return int(np.searchsorted(self._rows_falling, -threshold))

    def size(self, threshold: float) -> int:
        return int(np.searchsorted(self._falling, -threshold))

    def lines(self, threshold: float) -> int:
        return int(np.searchsorted(self._starts, self.size(threshold)))

    def line_of(self, place: int) -> int:
        return int(np.searchsorted(self._starts, place, "right")) - 1

    def places(self, line: int) -> slice:
        return slice(*self._starts[line : line + 2].tolist())

    def first_open(self, line: int) -> int:
        """The place of a line's first finding with no verdict, or else of its first."""
        places = self.places(line)
        return int(places.start + np.argmax(self.statuses[places] == ReviewStatus.OPEN))

    def alike(self, place: int) -> Ints:
        """The rows of a line's undecided findings, or of all its findings once all are decided."""
        places = self.places(self.line_of(place))
        is_open = self.statuses[places] == ReviewStatus.OPEN
        return self.hits.rows[places][is_open if is_open.any() else slice(None)]

    def are_same(self, line: int) -> bool:
        """Whether the findings of a line all hold one value."""
        hits = self.hits[self.places(line)]
        if hits.columns[0] < 0 or (name := self.result.columns[hits.columns[0]]) not in self.result.measured:
            return True
        values = self.result.table.numbers(name).values[hits.rows]
        return not (values != values[0]).any()

    def event(self, place: int) -> Event | None:
        scorer = int(self.hits.scorers[place])
        return self.events[FIRST_EVENT - scorer] if scorer <= FIRST_EVENT else None

    def item(self, place: int, result: Result) -> Finding | Event:
        """What stands at a place, worded for the threshold of `result`."""
        if event := self.event(place):
            return event
        hit = self.hits[place : place + 1]
        # Of two checks that score a cell, the threshold decides which one explains it.
        now = result.hits_in(hit.rows)
        now = now[now.columns == hit.columns[0]]
        return result.explain(now if len(now) else hit)[0]

    def find(self, cursor: Cursor) -> int | None:
        """The place of the finding about the cursor's cell, or else about its whole row."""
        places = np.flatnonzero(self.hits.rows == cursor.row).tolist()
        for place in sorted(places, key=lambda place: self.hits.columns[place] < 0):
            event, column = self.event(place), self.hits.columns[place]
            is_there = column < 0 or self.result.columns[column] == cursor.column
            if is_there and (event.kind if event else "") == cursor.event:
                return place
        return None

    def next_open(self, place: int, threshold: float) -> int | None:
        """The next finding with no verdict. After the last comes the first."""
        places = np.flatnonzero(self.are_open[: self.size(threshold)])
        return int(places[np.searchsorted(places, place, "right") % len(places)]) if len(places) else None

    def next_threshold(self, threshold: float, *, fewer: bool) -> float | None:
        """The roundest threshold that gives the next count of rows; None if there is none above the floor."""
        scale, scores = self.result.method.threshold, -self._rows_falling
        place = self.flagged_rows(scale.as_score(threshold)) - fewer
        if not 0 <= place < len(scores) or not 0 < scores[place] < TOP_SCORE:
            return None
        score = scores[place]
        if fewer:
            low, high = score, scores[scores > score].min(initial=1.1 * score)
        else:
            low, high = scores[scores < score].max(initial=scale.as_score(self.floor)), score
        for digits in range(1, 18):
            rounded = float(f"{scale.from_score((low + high) / 2):.{digits}g}")
            if scale.allows(rounded) and low <= scale.as_score(rounded) < high:
                return rounded
        return None

    def about(self, topic: str) -> Bools:
        """Which places hold something of this kind, or in this column."""
        columns = [place for place, name in enumerate(self.result.columns) if name.casefold() == topic]
        scorers, firsts = np.unique(self.hits.scorers, return_index=True)
        kinds = [self.item(first, self.result).kind for first in firsts.tolist()]
        of_kind = scorers[np.array([kind == topic for kind in kinds], bool)]
        return np.isin(self.hits.columns, columns) | np.isin(self.hits.scorers, of_kind)


def _changes(*keys: np.ndarray) -> Bools:
    """Where any of these differs from the place before."""
    is_new = np.ones(len(keys[0]), bool)
    is_new[1:] = np.any([key[1:] != key[:-1] for key in keys], axis=0)
    return is_new


def _as_hits(result: Result) -> Hits:
    events, places = result.events, {name: place for place, name in enumerate(result.columns)}
    return Hits(
        np.array([event.first_row - 1 for event in events], np.intp),
        np.array([places.get(event.column, -1) for event in events], np.intp),
        np.array([event.score for event in events], float),
        FIRST_EVENT - np.arange(len(events)),
    )


def _values(result: Result, hits: Hits) -> Floats:
    """A number for each hit's cell, which is the same for cells that are alike."""
    table, values = result.table, hits.rows.astype(float)
    values[hits.columns < 0] = 0  # whole rows with one score from one check
    order = np.argsort(hits.columns, kind="stable")
    columns, starts = np.unique(hits.columns[order], return_index=True)
    for column, these in zip(columns.tolist(), np.split(order, starts[1:]), strict=False):
        if column < 0:
            continue
        name, rows = result.columns[column], hits.rows[these]
        if name in result.measured:
            values[these] = table.numbers(name).values[rows]
        elif table.role(name) is Role.DATE:
            values[these] = (table.dates(name) or table.numbers(name)).values[rows]
        else:
            values[these] = table.labels(name).codes[rows]
    return values
