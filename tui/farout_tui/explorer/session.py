"""What the explorer shows, with no widgets in it: a state, and the data that was worked out for it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from farout.findings import Event, Finding
from farout.methods import find_method
from farout.recipes.storage import save_recipe
from farout.result import Result
from farout.scoring.method import Method
from farout.spec import Spec, Verdict
from farout.table import Table
from farout.views.cache import AnalysisCache, Request, ViewData
from farout.views.chart.plot import Plot
from farout.views.chart.plotter import first_view
from farout.views.queue import Cursor, Queue, lowered
from farout.wording import count
from farout_tui.explorer.picture import Picture
from farout_tui.explorer.state import Backup, Settings, State, Step


class Session:
    data: ViewData  # once `is_ready`

    def __init__(self, files: list[str], table: Table, spec: Spec) -> None:
        self.files, self.table, self.cache = files, table, AnalysisCache(table)
        self.state = self._shown = State(Settings.of(spec), spec.verdicts)
        self.is_ready = False
        self.picture: Picture | None = None
        self.message, self.is_problem = "", False
        self.recipe_path, self.freeze = "", False
        self.saves_on_quit = self.has_quit = False
        self.saved: Spec | None = None  # what was last saved as a recipe
        self.saved_paths: set[Path] = set()
        self._saved_verdicts = spec.verdicts
        self._complete: dict[Spec, None] = {}  # the fits whose slow checks have run
        self._found: tuple[Queue | None, Cursor | None, int | None] = None, None, None
        self._last_place = 0
        self._item_at = lru_cache(1)(lambda queue, place, at: queue.item(place, queue.result.at(at)))
        self.backup = Backup(table, self.state)
        if restored := self.backup.restored():
            self._restore(restored)

    def _restore(self, restored: State) -> None:
        self.message = "Restored your last visit, which was cut off."
        if restored.verdicts != self.state.verdicts:
            self.message = f"Restored your last visit, with {count(len(restored.verdicts), 'verdict')}."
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
        """What the scores depend on. Frozen fences are tied to their threshold."""
        spec = self.settings.spec
        return spec if spec.is_frozen else replace(spec, threshold=None)

    @property
    def is_complete(self) -> bool:
        return self.data.request.fit == self.fit

    def completed(self, fit: Spec) -> None:
        self._complete = dict.fromkeys([*self._complete, fit][-2:])  # older ones have left the cache

    def incomplete(self) -> None:
        """Forget a fit that was waited for, and never came."""
        if self.is_ready and not self.is_complete:
            self._complete.pop(self.fit, None)

    @property
    def request(self) -> Request:
        state, scale = self.state, self.method.threshold
        fit = self.fit if self.fit in self._complete else self.cache.quick(self.fit)
        floor = self.threshold if fit.is_frozen else self.cache.floor(scale, self.threshold)
        if self.is_ready and not fit.is_frozen and self.data.request.fit in (fit, self.cache.quick(fit)):
            earlier = self.data.request.floor  # it serves until the next step would go below it
            floor = (
                earlier
                if scale.as_score(earlier) <= scale.as_score(lowered(scale, self.threshold, 1))
                else floor
            )
        return Request(
            fit,
            floor,
            state.verdicts,
            state.search,
            state.sorting,
            self.score_threshold if state.flagged_only else None,
        )

    def take(self, data: ViewData) -> None:
        """Show new data. When the slower checks arrive, the cursor stays and its finding is charted anew."""
        is_filled_in = self.is_ready and data.request.fit != self.data.request.fit and self.state.cursor
        self.data, self.is_ready = data, True
        if is_filled_in and self.place is not None:
            self.go_to(self.place)

    def settle(self) -> None:
        """The data now matches the state: put the cursor somewhere, and note the state as a good one."""
        cursor, view, listing = self.state.cursor, self.state.view, self.data.listing
        # A restored cursor may lie past the end of a file that has shrunk since.
        if cursor is None or max(cursor.row, view.centre, view.last or 0) >= self.table.rows:
            self.go_to_top()
        elif len(listing) and listing.place(cursor.row) is None and self.place is None:
            self.select(int(listing.rows[0]))
        self._shown = self.state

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
    def place(self) -> int | None:
        """The place in the queue of the finding or event under the cursor."""
        if self._found[0] is not self.queue or self._found[1] != self.cursor:
            self._found = self.queue, self.cursor, self.queue.find(self.cursor)
        place = self._found[2]
        return place if place is not None and place < self.queue.size(self.score_threshold) else None

    @property
    def nearest_place(self) -> int:
        """The cursor's place in the queue, or where it last was there."""
        return (
            max(min(self._last_place, self.queue.size(self.score_threshold) - 1), 0)
            if self.place is None
            else self.place
        )

    @property
    def item(self) -> Finding | Event | None:
        return None if self.place is None else self._item_at(self.queue, self.place, self.threshold)

    def go_to_top(self) -> None:
        listing = self.data.listing
        if len(self.queue.hits) and (self.queue.size(self.score_threshold) or not self.state.search):
            self.go_to(0)
        else:
            column = (
                self.state.cursor.column if self.state.cursor else first_view(self.queue, self.result).column
            )
            row = int(listing.rows[0]) if len(listing) else 0
            self.change(cursor=Cursor(row, column), view=self.state.view.of(column, row))

    def go_to(self, place: int) -> None:
        item, self._last_place = self.queue.item(place, self.result), place
        cursor = Cursor(
            int(self.queue.hits.rows[place]), item.column, item.kind if isinstance(item, Event) else ""
        )
        self.change(cursor=cursor, view=self.state.view.about(item))
        self._found = self.queue, cursor, place

    def select(self, row: int, column: str | None = None) -> None:
        """Go to a cell. The chart changes only for another column, a finding, or a row that it lacks."""
        view, plot = self.state.view, self.plot
        self.change(cursor=Cursor(row, column or self.cursor.column))
        if self.place is not None and (item := self.item) and item.column == self.cursor.column:
            self.go_to(self.place)
        elif self.cursor.column != view.column:
            self.change(view=view.of(self.cursor.column, row))
        elif plot and plot.is_centred and plot.locate(row) is None:
            self.change(view=replace(view, centre=row, last=None, pan=0))

    def change_view(self, **changes: Any) -> None:
        self.change(view=replace(self.state.view, **changes))

    # Verdicts

    @property
    def is_unsaved(self) -> bool:
        return set(self.state.verdicts) != set(self._saved_verdicts)

    def record(self, rows: Sequence[int], verdicts: Sequence[Verdict]) -> None:
        """A new verdict takes the place of the row's old one, and a correction that of the cell's."""
        known = self.queue.result.verdicts
        olds = {
            known.corrections.get((row, new.column)) if new.action == "correct" else known.get(row): new
            for row, new in zip(rows, verdicts, strict=True)
        }
        if any(old is None or (old.action, old.text) != (new.action, new.text) for old, new in olds.items()):
            step = Step(tuple(verdicts), tuple(filter(None, olds)), self.state.cursor, self.state.view)
            self._exchange(step.replaced, step.added)
            self.change(done=(*self.state.done, step), undone=())

    def undo(self) -> bool:
        if not self.state.done:
            return False
        *done, step = self.state.done
        self._exchange(step.added, step.replaced)
        self.change(done=tuple(done), undone=(*self.state.undone, step), cursor=step.cursor, view=step.view)
        return True

    def redo(self) -> bool:
        if not self.state.undone:
            return False
        *undone, step = self.state.undone
        self._exchange(step.replaced, step.added)
        self.change(done=(*self.state.done, step), undone=tuple(undone), cursor=step.cursor, view=step.view)
        return True

    def _exchange(self, old: Sequence[Verdict], new: Sequence[Verdict]) -> None:
        gone = {*old, *new}
        self.change(verdicts=(*(verdict for verdict in self.state.verdicts if verdict not in gone), *new))

    def back_up(self) -> None:
        if self.is_ready:
            self.backup.write(self._shown)

    def save(self, path: str | Path, *, freeze: bool, force: bool) -> None:
        spec = self.state.spec
        if freeze:
            spec = replace(self.cache.fit(self.fit).at(self.threshold).frozen(), verdicts=spec.verdicts)
        save_recipe(spec, path, force=force, inputs=self.table.inputs)

    def was_saved(self, spec: Spec, path: str) -> None:
        self.saved, self.recipe_path, self._saved_verdicts = spec, path, spec.verdicts
        self.saved_paths.add(Path(path))
        self.backup.also_for(spec.verdicts)
