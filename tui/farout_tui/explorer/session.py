"""What the explorer shows, with no widgets in it: a state, and the data that was worked out for it."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from farout.arrays import Ints, no_rows
from farout.findings import Event, Finding
from farout.methods import find_method
from farout.recipes.storage import save_recipe
from farout.result import Result
from farout.scoring.method import Method
from farout.spec import Decision, Spec
from farout.table import Table
from farout.views.cache import AnalysisCache, Request, ViewData
from farout.views.chart.plot import Plot
from farout.views.chart.plotter import first_view
from farout.views.chart.view import View
from farout.views.deciding import Ruling
from farout.views.impacts import Impacts, Stages
from farout.views.problem_list import CELL, COLUMN, DONE, PROBLEM, SEARCH, Entry, Lines
from farout.views.queue import Cursor, Queue, lowered
from farout.views.selection import Selection
from farout.wording import count
from farout_tui.explorer.picture import Picture
from farout_tui.explorer.state import Backup, Settings, State, Step

KEPT_FITS = 3  # older ones have left the cache
_NO_ROWS = no_rows()


class Session:
    data: ViewData  # once `is_ready`

    def __init__(self, files: list[str], table: Table, spec: Spec) -> None:
        self.files, self.table, self.cache = files, table, AnalysisCache(table)
        self.state = self._shown = State(Settings.of(spec), spec.verdicts, decisions=spec.decisions)
        self.is_ready = False
        self.picture: Picture | None = None
        self.lingering: View | None = None  # charted in place of the cursor's, to show what a decision did
        self.preview: tuple[tuple[Entry, ...], tuple[Decision, ...]] = (), ()  # shown, and in no recipe
        self.effect: tuple[str, Impacts | Stages] | None = None  # with what it is about
        self.message, self.is_problem = "", False
        self.recipe_path, self.freeze = "", False
        self.saves_on_quit = self.has_quit = False
        self.saved: Spec | None = None  # what was last saved as a recipe
        self.saved_paths: set[Path] = set()
        self.exported: tuple[str, str] | None = None  # the last action of `clean`, and its path
        self._saved_review = _review(self.state.spec)
        self._complete: dict[Spec, None] = {}  # the fits whose slow checks have run
        self._untouched: State | None = None  # as it was when the cursor was put on the first problem
        self._last_line, self._was_open = 0, True
        self._lines = lru_cache(1)(Lines)
        self._line_at, self._rows_at = lru_cache(1)(Lines.line_at), lru_cache(1)(Lines.rows)
        self._item_at = lru_cache(1)(_item_at)
        self.backup = Backup(table, self.state)
        if restored := self.backup.restored():
            self._restore(restored)

    def _restore(self, restored: State) -> None:
        self.message = "Restored your last visit, which was cut off."
        if restored.done:
            self.message = f"Restored your last visit, with {count(len(restored.done), 'decision')}."
        self.state, self._shown = restored, restored.review_under(self.state.settings)

    def change(self, **changes: Any) -> None:
        self.state = replace(self.state, **changes)

    def tell(self, message: str, *, is_problem: bool = False) -> None:
        self.message, self.is_problem = message, is_problem

    # What is computed

    @property
    def settings(self) -> Settings:
        return self.state.settings

    @property
    def method(self) -> Method:
        return find_method(self.settings.method)

    @property
    def threshold(self) -> float:
        return self.settings.spec.threshold or 0

    @property
    def score_threshold(self) -> float:
        return self.method.threshold.as_score(self.threshold)

    @property
    def queue(self) -> Queue:
        return self.data.queue

    @property
    def result(self) -> Result:
        return self.queue.result.at(self.threshold)

    @property
    def plot(self) -> Plot | None:
        return self.picture.marks.plot if self.picture else None

    @property
    def fit(self) -> Spec:
        """What the scores depend on. Frozen fences are tied to their threshold, and a keep mends nothing."""
        spec = self.state.spec
        decisions = spec.decisions
        while decisions and decisions[-1].action == "keep" and len(decisions) > self._recipe_decisions:
            decisions = decisions[:-1]
        return replace(
            spec, verdicts=(), decisions=decisions, threshold=spec.threshold if spec.is_frozen else None
        )

    @property
    def _recipe_decisions(self) -> int:
        return len(self.state.decisions) - sum(len(step.decisions) for step in self.state.done)

    @property
    def is_complete(self) -> bool:
        return self.data.request.fit == self.fit

    def completed(self, fit: Spec) -> None:
        self._complete = dict.fromkeys([*(own for own in self._complete if own != fit), fit][-KEPT_FITS:])

    def incomplete(self) -> None:
        """Forget a fit that was waited for, and never came."""
        if self.is_ready and not self.is_complete:
            self._complete.pop(self.fit, None)

    @property
    def _fit_at_hand(self) -> Spec:
        """The fit, or until it is ready, one from before the last decisions, or the quick checks."""
        fit = self.fit
        if fit in self._complete:
            return fit
        for known in [*([self.data.request.fit] if self.is_ready else []), *reversed(self._complete)]:
            is_earlier = known.decisions == fit.decisions[: len(known.decisions)]
            if is_earlier and replace(known, decisions=fit.decisions) in (fit, self.cache.quick(fit)):
                return known
        return self.cache.quick(fit)

    @property
    def request(self) -> Request:
        state, scale, fit = self.state, self.method.threshold, self._fit_at_hand
        floor, threshold = self.ranking(fit)
        earlier = self.data.request if self.is_ready and not fit.is_frozen else None
        lowest = scale.as_score(lowered(scale, self.threshold, 1))
        if earlier and earlier.fit == fit and scale.as_score(earlier.floor) <= lowest:
            floor, threshold = earlier.floor, earlier.threshold or 0  # it serves for the next step too
        done = (*(step.entry for step in state.done if step.entry), *self.preview[0])
        pending = (*state.decisions[len(fit.decisions) :], *self.preview[1])
        return Request(fit, floor, threshold, pending, state.verdicts, done, state.search, state.sorting)

    def ranking(self, fit: Spec) -> tuple[float, float]:
        """The floor and the threshold for a new queue."""
        return self.threshold if fit.is_frozen else self.cache.floor(
            self.method.threshold, self.threshold
        ), self.threshold

    def take(self, data: ViewData) -> None:
        """Show new data. When a fit arrives, the cursor stays on its problem, which is charted anew."""
        is_refitted = self.is_ready and data.request.fit != self.data.request.fit
        self.data, self.is_ready, cursor = data, True, self.state.cursor
        if self.is_complete:
            self.completed(self.fit)
        if not is_refitted or not cursor or cursor.row >= self.table.rows:
            return
        if self.state is self._untouched or (cursor.scope == COLUMN and self.line is None):
            self.change(cursor=None)
        elif cursor.scope in (PROBLEM, CELL):
            self.change(opened=self.state.opened and cursor)
            self.go_to(self.lines.next_open(self._last_line) if self.line is None else self.line)
        elif cursor.scope.startswith(DONE) and self.lines.open and not self._was_open:
            self.go_to(self.lines.first_open)
            self.tell(f"Checking again brought up {count(len(self.lines.open), 'more problem')}.")

    def settle(self) -> None:
        """The data now matches the state: put the cursor somewhere, and note the state as a good one."""
        cursor, view, listing = self.state.cursor, self.state.view, self.data.listing
        # A restored cursor may lie past the end of a file that has shrunk since.
        if cursor is None or max(cursor.row, view.centre, view.last or 0) >= self.table.rows:
            self.change(opened=None)
            self.go_to_top()
            self._untouched = self.state
        elif cursor.scope in (PROBLEM, CELL) and self.line is not None:
            if self.lines[self.line].cursor.scope != cursor.scope:  # it has crossed the threshold
                self.go_to(self.line)
        elif len(listing) and listing.place(cursor.row) is None and self.line is None:
            later = 0 if self.state.sorting else np.searchsorted(listing.rows, cursor.row)
            self.select(int(listing.rows[min(later, len(listing) - 1)]))
        if self.line is not None:
            self._last_line = self.line
        self._shown, self._was_open = self.state, bool(self.lines.open)

    def go_back(self) -> bool:
        """Return to the last state that could be shown, and tell whether that changed anything."""
        is_other, self.state = self.state is not self._shown, self._shown
        return is_other

    # Where the user is

    @property
    def cursor(self) -> Cursor:
        assert self.state.cursor
        return self.state.cursor

    @property
    def lines(self) -> Lines:
        return self._lines(self.data.problems, self.threshold, self.state.opened)

    @property
    def line(self) -> int | None:
        """The line of the list that the cursor is on, or that holds its cell."""
        return self._line_at(self.lines, self.cursor)

    @property
    def nearest_line(self) -> int:
        """The cursor's line, or where it last was."""
        return max(min(self._last_line, len(self.lines) - 1), 0) if self.line is None else self.line

    @property
    def entry(self) -> Entry | None:
        """The line that a key would decide; None if it would decide the cursor's row."""
        return self.lines[self.line] if self.cursor.scope and self.line is not None else None

    @property
    def item(self) -> Finding | Event | None:
        """What was found at the cursor, flagged or nearly so."""
        return self._item_at(self.queue, self.cursor, self.threshold)

    @property
    def selected_rows(self) -> Ints:
        is_many = self.cursor.scope in (PROBLEM, SEARCH) and self.line is not None
        return self._rows_at(self.lines, self.cursor) if is_many else _NO_ROWS

    @property
    def selection(self) -> Selection:
        return self.lines.selection(self.entry or Entry(self.cursor._replace(scope=""), "", (), 1, ""))

    def go_to_top(self) -> None:
        lines = self.lines
        if len(lines):
            self.go_to(0 if self.state.search else lines.next_open(0) or 0)
        else:
            column = first_view(self.queue, self.result).column
            self.change(cursor=Cursor(0, column), view=self.state.view.of(column, 0))
        if self.cursor.scope == COLUMN:  # with nothing wrong, the column that comes nearest is worth a look
            self.go_to(len(lines.open) + self.table.place(first_view(self.queue, self.result).column))

    def go_to(self, line: int | None) -> None:
        """With no line, to the last one that was decided."""
        line = max(self.lines.first_open - 1, 0) if line is None else line
        if line >= len(self.lines):
            return
        self._last_line, cursor = line, self.lines[line].cursor
        self.change(cursor=cursor)
        step = self._step_at(cursor) if cursor.scope.startswith(DONE) else None
        if step:
            self.change(view=step.view)
        elif (item := self.item) and cursor.scope != COLUMN:
            self.change(view=self.state.view.about(self.queue.stretch_of(item)))
        else:
            self.change(view=self.state.view.of(cursor.column, cursor.row))

    def _step_at(self, cursor: Cursor) -> Step | None:
        return next((own for own in self.state.done if own.cursor and own.cursor[:3] == cursor[:3]), None)

    def select(self, row: int, column: str | None = None, scope: str = "") -> None:
        """Go to a cell. The chart changes only for another column, a finding, or a row that it lacks."""
        view, plot = self.state.view, self.plot
        self.change(cursor=Cursor(row, column or self.cursor.column, scope=scope))
        if (item := self.item) and item.column == self.cursor.column:
            self.change(view=view.about(item))
        elif self.cursor.column != view.column:
            self.change(view=view.of(self.cursor.column, row))
        elif plot and plot.is_centred and plot.locate(row) is None:
            self.change(view=replace(view, centre=row, last=None, pan=0))

    def change_view(self, **changes: Any) -> None:
        self.change(view=replace(self.state.view, **changes))

    # The review

    @property
    def is_unsaved(self) -> bool:
        return bool(self.state.done or self.state.undone) and _review(self.state.spec) != self._saved_review

    def record(self, entry: Entry | None, ruling: Ruling | None = None, **more: Any) -> None:
        """A new verdict takes the place of the row's old one, and a correction that of the cell's."""
        state, known, ruling = self.state, self.queue.result.verdicts, ruling or Ruling([], [])
        olds = (
            known.corrections.get((row, new.column)) if new.action == "correct" else known.get(row)
            for row, new in ruling.verdicts
        )
        added, decisions = tuple(new for _, new in ruling.verdicts), tuple(own for own, _ in ruling.outcomes)
        step = Step(
            added,
            tuple(filter(None, olds)),
            state.cursor,
            state.view,
            decisions,
            entry=entry,
            opened=state.opened,
            **more,
        )
        if not added or step.replaced != added or decisions:
            self.cache.remember(ruling)
            self.state = state.after(step)

    def back_up(self) -> None:
        if self.is_ready:
            self.backup.write(self._shown)

    def save(self, path: str | Path, *, freeze: bool, force: bool) -> None:
        spec = self.state.spec
        if freeze:
            spec = replace(
                self.cache.fit(replace(self.fit, decisions=spec.decisions)).at(self.threshold).frozen(),
                verdicts=spec.verdicts,
            )
        save_recipe(spec, path, force=force, inputs=self.table.inputs)

    def was_saved(self, spec: Spec, path: str) -> None:
        self.saved, self.recipe_path, self._saved_review = spec, path, _review(spec)
        self.saved_paths.add(Path(path))
        self.backup.also_for(spec)


def _review(spec: Spec) -> object:
    return set(spec.verdicts), spec.decisions, spec.rules, spec.skip


def _item_at(queue: Queue, cursor: Cursor, threshold: float) -> Finding | Event | None:
    place = queue.find(cursor)
    return None if place is None else queue.item(place, queue.result.at(threshold))
