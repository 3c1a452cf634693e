"""One queue of findings and events, ranked once, so that a new threshold is only a binary search."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from farout.arrays import Bools, Ints
from farout.findings import TOP_SCORE, Event, Finding
from farout.recipes.skipping import silenced
from farout.recipes.verdicts import Verdicts
from farout.result import Result
from farout.scoring.scores import Hits
from farout.scoring.threshold import Threshold
from farout.views.cleaning import Cleaning, ReviewStatus

FIRST_EVENT = -2  # a hit that stands for event N has FIRST_EVENT - N in place of a scorer
WHOLE_ROW = "*"  # as a cursor's kind: the finding about the row is meant, and not one about the cell


class Cursor(NamedTuple):
    """A place in the table. Unlike a place in the queue, it outlives a change of method."""

    row: int  # from 0
    column: str
    kind: str = ""  # if an event that starts there is meant, or a fault that flags no row
    scope: str = ""  # what a key decides: the row, or else what a line of the list stands for


def lowered(scale: Threshold, threshold: float, steps: int) -> float:
    """The threshold so many steps toward more findings."""
    return min(scale.moved(threshold, steps), scale.moved(threshold, -steps), key=scale.as_score)


class Queue:
    """What scores above a floor, the most unusual first."""

    def __init__(self, result: Result, floor: float) -> None:
        """`floor` is the lowest threshold that the queue will be asked about."""
        low = replace(result, spec=replace(result.spec, threshold=floor), verdicts=Verdicts())
        self.result, self.floor, self.events = result, floor, low.events
        self._fitted, hits = len(result.decisions.outcomes), low.hits
        if silenced(result.spec.skip):  # the threshold decides a cell's kind, and so whether it is skipped
            near = hits[hits.scores <= result.score_threshold]
            hits = Hits.joined([replace(result, verdicts=Verdicts()).hits, near])
        self.hits = Hits.joined([hits, _as_hits(low)]).ranked()
        self._falling = -self.hits.scores
        self._apply_cleaning()

    def _apply_cleaning(self) -> None:
        hits, result = self.hits, self.result
        self.cleaning = cleaning = Cleaning(result)
        self.statuses = statuses = np.zeros(len(hits), np.int8)
        statuses[np.isin(hits.rows, result.verdicts.rows("keep"))] = ReviewStatus.KEPT
        found = np.flatnonzero(self.are_findings)
        statuses[found[result.are_corrected(hits[found])]] = ReviewStatus.CORRECTED
        for column, rows in cleaning.confirmed.items():
            statuses[self._in(column, np.array(rows))] = ReviewStatus.KEPT
        # The scores already allow for the earlier decisions, and a cell that they mended may be flagged anew.
        for decision, cells in result.decisions.outcomes[self._fitted :]:
            if decision.action != "drop":
                status = ReviewStatus.KEPT if decision.action == "keep" else ReviewStatus.CORRECTED
                statuses[self._in(decision.column, cells.rows) & (statuses == ReviewStatus.OPEN)] = status
        statuses[np.isin(hits.rows, cleaning.dropped)] = ReviewStatus.DROPPED
        statuses[~self.are_findings] = ReviewStatus.OPEN
        live, dropped = hits[self.are_open], cleaning.dropped
        tops = np.sort(np.unique(live.rows, return_index=True)[1])
        self.rows: Ints = np.concatenate([dropped, live.rows[tops]])  # in the order that they get flagged
        self._rows_falling = np.concatenate([np.full(len(dropped), -np.inf), -live.scores[tops]])

    def _in(self, column: str, rows: Ints) -> Bools:
        """Which places blame these cells."""
        found: Bools = self.in_columns([column]) & np.isin(self.hits.rows, rows)
        whole_rows = np.flatnonzero(found & (self.hits.columns < 0))
        for scorer in np.unique(self.hits.scorers[whole_rows]):
            own = whole_rows[self.hits.scorers[whole_rows] == scorer]
            (first,) = self.result.explain(self.hits[own[:1]])
            # Only its wording tells the column that a whole row blames, but all repeats blame the same one.
            told = [first] if first.kind == "duplicate" else self.result.explain(self.hits[own])
            found[own] = [why.column == column for why in told]
        return found

    def decided(self, result: Result) -> "Queue":
        """The same queue, under the verdicts and decisions of another result of the same fit."""
        queue = copy(self)
        queue.result = result
        queue._apply_cleaning()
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
        if not len(now) and hit.scores[0] <= result.score_threshold:  # word it as if just flagged
            scale = result.method.threshold
            under = max(lowered(scale, scale.from_score(hit.scores[0]), 1), self.floor, key=scale.as_score)
            result = replace(result, spec=replace(result.spec, threshold=float(under)))
        return result.explain(now if len(now) else hit)[0]

    def stretch_of(self, item: Finding | Event) -> Finding | Event:
        """The event that a finding is a part of, as a stuck reading is; or else the finding."""
        if isinstance(item, Event):
            return item
        alike = (own for own in self.events if (own.kind, own.column) == (item.kind, item.column))
        return next((own for own in alike if own.first_row <= item.row <= own.last_row), item)

    def cursor(self, place: int, scope: str, item: Finding | Event) -> Cursor:
        """One that `find` gives this place for. `item` is what stands there."""
        kind = item.kind if isinstance(item, Event) else WHOLE_ROW if self.hits.columns[place] < 0 else ""
        return Cursor(int(self.hits.rows[place]), item.column, kind, scope)

    def find(self, cursor: Cursor) -> int | None:
        """The place of the finding about the cursor's cell, or else about its whole row."""
        places = np.flatnonzero(self.hits.rows == cursor.row).tolist()
        for place in sorted(places, key=lambda place: self.hits.columns[place] < 0):
            event, column = self.event(place), self.hits.columns[place]
            is_there = column < 0 or self.result.columns[column] == cursor.column
            kinds = [event.kind] if event else ["", WHOLE_ROW] if column < 0 else [""]
            if is_there and cursor.kind in kinds:
                return place
        return None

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


def _as_hits(result: Result) -> Hits:
    events, places = result.events, {name: place for place, name in enumerate(result.columns)}
    return Hits(
        np.array([event.first_row - 1 for event in events], np.intp),
        np.array([places.get(event.column, -1) for event in events], np.intp),
        np.array([event.score for event in events], float),
        FIRST_EVENT - np.arange(len(events)),
    )
