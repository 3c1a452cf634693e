"""The keys that change what is in view: searching, sorting, and the chart."""

from collections.abc import Callable
from functools import partial

from farout.errors import InputError
from farout.table import Role
from farout.views.chart.view import ROW
from farout.views.listed_rows import Sorting, equal_to
from farout.wording import count
from farout_tui.explorer.controller import Controller
from farout_tui.explorer.screens.dialogs import Choice, ask, column_choices, pick


def ask_search(controller: Controller) -> None:
    about = "Text in any cell; a comparison, such as price > 100; or a column or kind, for its findings."
    ask(controller.app, "Search", about, lambda typed: partial(_search, controller, typed.strip()))


def _search(controller: Controller, search: str) -> None:
    session, earlier = controller.session, controller.session.state

    def found() -> None:
        if not len(session.data.listing):
            session.state = earlier
            controller.show_problem(f"No row matches {search}.")
        elif search and session.queue.size(session.score_threshold):
            session.go_to_top()
        elif search:
            session.select(int(session.data.listing.rows[0]))
            controller.focus_pane("RowTable")

    session.change(search=search)
    controller.update(found)


def filter_by_cell(controller: Controller) -> None:
    search = equal_to(controller.session.table, *controller.session.cursor[:2])
    controller.change(search="" if search == controller.session.state.search else search)


def toggle_flagged_only(controller: Controller) -> None:
    controller.change(flagged_only=not controller.session.state.flagged_only)


def sort_by_column(controller: Controller) -> None:
    column = controller.session.cursor.column
    turns = {Sorting(column, True): Sorting(column, False), Sorting(column, False): None}
    _sort(controller, turns.get(controller.session.state.sorting or Sorting(None), Sorting(column)))


def sort_by_score(controller: Controller) -> None:
    _sort(controller, None if controller.session.state.sorting == Sorting(None) else Sorting(None))


def _sort(controller: Controller, sorting: Sorting | None) -> None:
    def to_top() -> None:
        if sorting and len(listing := controller.session.data.listing):
            controller.session.select(int(listing.rows[0]))
            controller.focus_pane("RowTable")

    controller.session.change(sorting=sorting)
    controller.update(to_top)


def back(controller: Controller) -> None:
    state = controller.session.state
    if state.search or state.flagged_only:
        controller.change(search="", flagged_only=False)
    elif state.view.zoom or state.view.pan:
        _change_view(controller, zoom=0, pan=0)
    else:
        controller.change(sorting=None)


def ask_row(controller: Controller) -> None:
    rows = controller.session.table.rows

    def accept(typed: str) -> Callable[[], None]:
        digits = typed.strip().replace(",", "")
        if not (digits.isdecimal() and len(digits) < 20 and 1 <= int(digits) <= rows):
            raise InputError(f"Give a row from 1 to {rows:,}.")
        return partial(_go_to_row, controller, int(digits) - 1)

    ask(controller.app, "Go to row", f"The table has {count(rows, 'row')}.", accept)


def _go_to_row(controller: Controller, row: int) -> None:
    if controller.session.data.listing.place(row) is None:
        controller.session.change(search="", flagged_only=False)
    controller.focus_pane("RowTable")
    controller.update(lambda: controller.session.select(row))


def _change_view(controller: Controller, **changes: object) -> None:
    controller.session.change_view(**changes)
    controller.update()


def zoom(controller: Controller, steps: int) -> None:
    view, row = controller.session.state.view, controller.session.cursor.row
    if view.pan:  # stay on the stretch that was panned to
        _change_view(controller, zoom=view.zoom + steps, pan=round(view.pan * 2.0**steps), histogram=False)
    else:
        last = view.last if row == view.centre else None
        _change_view(controller, zoom=view.zoom + steps, centre=row, last=last, histogram=False)


def pan(controller: Controller, steps: int) -> None:
    _change_view(controller, pan=controller.session.state.view.pan + steps)


def toggle_histogram(controller: Controller) -> None:
    _change_view(controller, histogram=not controller.session.state.view.histogram)


def toggle_log(controller: Controller) -> None:
    log, plot = controller.session.state.view.log, controller.session.plot
    is_log = bool(plot and plot.y.dimension.scale == "log") if log is None else log
    _change_view(controller, log=not is_log)


def toggle_pins(controller: Controller) -> None:
    bulk, plot = controller.session.state.view.bulk, controller.session.plot
    is_pinned = bool(plot and any([*plot.x.pins, *plot.y.pins])) if bulk is None else bulk
    _change_view(controller, bulk=not is_pinned)


def pick_x_axis(controller: Controller) -> None:
    def across(name: str | None) -> None:
        _change_view(controller, across=name, histogram=False, zoom=0, pan=0)

    choices = [
        Choice("(best)", "whatever shows the finding best", partial(across, None)),
        Choice("(row)", "the order of the file", partial(across, ROW)),
        *column_choices(controller.session.table, across, [Role.DATE, Role.MEASUREMENT, Role.CATEGORY]),
    ]
    pick(controller.app, "Along the x axis", choices, current=controller.session.state.view.across or "")
