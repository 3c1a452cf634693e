"""The keys that change what is in view: searching, sorting, and the chart."""

from collections.abc import Callable
from functools import partial

from farout.errors import InputError
from farout.table import Role
from farout.views.chart.view import ROW
from farout.views.listing import Sorting
from farout.views.search import equal_to
from farout.wording import count
from farout_tui.explorer.screens.base import SessionScreen
from farout_tui.explorer.screens.dialogs import Choice


class ViewActions(SessionScreen):
    def action_search(self) -> None:
        about = "Text in any cell; a comparison, such as price > 100; or a column or kind, for its findings."
        self.ask("Search", about, lambda typed: partial(self._search, typed.strip()))

    def _search(self, search: str) -> None:
        session, earlier = self.session, self.session.state

        def found() -> None:
            if not len(session.data.listing):
                session.state = earlier
                self.controller.show_problem(f"No row matches {search}.")
            elif search and session.queue.size(session.cut):
                session.go_to_top()
            elif search:
                session.select(int(session.data.listing.rows[0]))
                self.focus_pane("Rows")

        session.change(search=search)
        self.controller.update(found)

    def action_filter(self) -> None:
        search = equal_to(self.session.table, *self.session.cursor[:2])
        self.change(search="" if search == self.session.state.search else search)

    def action_flagged_only(self) -> None:
        self.change(flagged_only=not self.session.state.flagged_only)

    def action_sort(self) -> None:
        self.sort_by(self.session.cursor.column)

    def sort_by(self, column: str) -> None:
        turns = {Sorting(column, True): Sorting(column, False), Sorting(column, False): None}
        self._sort(turns.get(self.session.state.sorting or Sorting(None), Sorting(column)))

    def action_sort_by_score(self) -> None:
        self._sort(None if self.session.state.sorting == Sorting(None) else Sorting(None))

    def _sort(self, sorting: Sorting | None) -> None:
        def to_top() -> None:
            if sorting and len(listing := self.session.data.listing):
                self.session.select(int(listing.rows[0]))
                self.focus_pane("Rows")

        self.session.change(sorting=sorting)
        self.controller.update(to_top)

    def action_back(self) -> None:
        state = self.session.state
        if state.search or state.flagged_only:
            self.change(search="", flagged_only=False)
        elif state.view.zoom or state.view.pan:
            self._change_view(zoom=0, pan=0)
        else:
            self.change(sorting=None)

    def action_go_to_row(self) -> None:
        rows = self.session.table.rows

        def accept(typed: str) -> Callable[[], None]:
            digits = typed.strip().replace(",", "")
            if not (digits.isdecimal() and len(digits) < 20 and 1 <= int(digits) <= rows):
                raise InputError(f"Give a row from 1 to {rows:,}.")
            return partial(self._go_to_row, int(digits) - 1)

        self.ask("Go to row", f"The table has {count(rows, 'row')}.", accept)

    def _go_to_row(self, row: int) -> None:
        if self.session.data.listing.place(row) is None:
            self.session.change(search="", flagged_only=False)
        self.focus_pane("Rows")
        self.controller.update(lambda: self.session.select(row))

    def _change_view(self, **changes: object) -> None:
        self.session.change_view(**changes)
        self.controller.update()

    def action_zoom(self, steps: int) -> None:
        view, row = self.session.state.view, self.session.cursor.row
        if view.pan:  # stay on the stretch that was panned to
            self._change_view(zoom=view.zoom + steps, pan=round(view.pan * 2.0**steps), histogram=False)
        else:
            self._change_view(
                zoom=view.zoom + steps,
                centre=row,
                last=view.last if row == view.centre else None,
                histogram=False,
            )

    def action_pan(self, steps: int) -> None:
        self._change_view(pan=self.session.state.view.pan + steps)

    def action_histogram(self) -> None:
        self._change_view(histogram=not self.session.state.view.histogram)

    def action_log(self) -> None:
        log, plot = self.session.state.view.log, self.session.plot
        is_log = bool(plot and plot.y.dimension.scale == "log") if log is None else log
        self._change_view(log=not is_log)

    def action_bulk(self) -> None:
        bulk, plot = self.session.state.view.bulk, self.session.plot
        is_pinned = bool(plot and any([*plot.x.pins, *plot.y.pins])) if bulk is None else bulk
        self._change_view(bulk=not is_pinned)

    def action_across(self) -> None:
        def across(name: str | None) -> None:
            self._change_view(across=name, histogram=False, zoom=0, pan=0)

        choices = [
            Choice("(best)", "whatever shows the finding best", partial(across, None)),
            Choice("(row)", "the order of the file", partial(across, ROW)),
            *self.column_choices(across, [Role.DATE, Role.MEASUREMENT, Role.CATEGORY]),
        ]
        self.pick("Along the x axis", choices, current=self.session.state.view.across or "")
