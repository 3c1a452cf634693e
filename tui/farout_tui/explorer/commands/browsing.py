"""The keys that change what is in view: searching, sorting, and the chart."""

from collections.abc import Callable
from functools import partial

from farout.errors import InputError
from farout.table import Role
from farout.views.chart.view import ROW
from farout.views.conditions import equal_to
from farout.views.listed_rows import Sorting
from farout.views.problem_list import SEARCH
from farout.wording import count
from farout_tui.explorer.controller import Controller
from farout_tui.explorer.screens.dialogs import Choice, ask, column_choices, pick


def ask_search(controller: Controller) -> None:
    about = "Text, a column, a kind, or a condition such as price > 100 and shop = north."
    ask(controller.app, "Search", about, lambda typed: partial(_search, controller, typed.strip()))


def _search(controller: Controller, search: str) -> None:
    session, earlier = controller.session, controller.session.state

    def found() -> None:
        if len(session.data.listing):
            session.go_to_top()
            controller.focus_pane("ProblemPane")
        else:
            session.state = earlier
            controller.show_problem(f"No row matches {search}.")

    session.change(search=search, opened=None)
    controller.update(found)


def filter_by_cell(controller: Controller) -> None:
    session, (row, column, *_) = controller.session, controller.session.cursor
    table = session.result.table
    search = equal_to(table, column, [table.cells([row])[0][table.place(column)].strip()])
    controller.change(search="" if search == session.state.search else search)


def sort_by_column(controller: Controller) -> None:
    column, sorting = controller.session.cursor.column, controller.session.state.sorting
    turns = {Sorting(column, True): Sorting(column, False), Sorting(column, False): None}
    controller.change(sorting=turns.get(sorting or Sorting(None), Sorting(column)))


def sort_by_score(controller: Controller) -> None:
    controller.change(sorting=None if controller.session.state.sorting == Sorting(None) else Sorting(None))


def back(controller: Controller) -> None:
    session, state = controller.session, controller.session.state
    if state.opened:
        session.change(opened=None, cursor=state.opened)
        controller.go_to_line(session.nearest_line)
    elif state.search:
        controller.change(search="", cursor=None if session.cursor.scope == SEARCH else state.cursor)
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
        controller.session.change(search="")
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
