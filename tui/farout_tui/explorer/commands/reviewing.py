"""The keys that go through the findings and decide them. The main screen and the row view share them."""

from collections.abc import Callable, Sequence
from functools import partial

from farout.errors import InputError
from farout.recipes.verdicts import Action
from farout.spec import Verdict
from farout.views.review import Proposal, check_correction, proposal
from farout.wording import count, printable
from farout_tui.explorer.controller import Controller
from farout_tui.explorer.screens.dialogs import ask
from farout_tui.text import Line, fit

MOST_AT_ONCE = 100_000  # verdicts; each is an entry in the recipe
_DONE = {"keep": "Kept", "drop": "Dropped", "correct": "Corrected"}


def next_finding(controller: Controller, step: int) -> None:
    session = controller.session
    if size := session.queue.size(session.score_threshold):
        session.go_to((session.nearest_place + (step if session.place is not None else 0)) % size)
        controller.focus_pane("FindingList")
    else:
        session.tell("There are no findings to go through. Press - to lower the threshold.")
    controller.update()


def _rows(controller: Controller, all_alike: bool) -> list[int]:
    """The rows that a verdict would be on; none, with a message, if it can't be given."""
    session, place = controller.session, controller.session.place
    if session.cursor.event and place is not None:
        session.tell("An event flags no row, so there is nothing to decide.")
        _move_on(controller)
        return []
    if not all_alike or place is None:
        return [session.cursor.row]
    rows = session.queue.alike(place)
    if len(rows) > MOST_AT_ONCE:
        controller.show_problem(
            f"{len(rows):,} verdicts are too many for a recipe. Export with blank or drop instead."
        )
        controller.update()
        return []
    return list(rows.tolist())


def decide(controller: Controller, action: Action, all_alike: bool = False) -> None:
    if rows := _rows(controller, all_alike):
        _record(controller, rows, action)


def correct(controller: Controller, all_alike: bool = False) -> None:
    if rows := _rows(controller, all_alike):
        offering = partial(proposal, controller.session.result, rows, controller.session.cursor.column)
        controller.run(offering, partial(_ask_correction, controller, rows))


def _ask_correction(controller: Controller, rows: list[int], offered: Proposal | None) -> None:
    session, item, (row, column, _) = controller.session, controller.session.item, controller.session.cursor
    old = session.table.cells([row])[0][session.table.place(column)].strip()
    is_about_cell = item is not None and item.column == column
    now = item.reason if item and is_about_cell else f"It is {fit(old, 50).rstrip() or 'empty'} in the file."
    about: list[Line] = [[(printable(now), "faint")], _offer(offered)]

    def accept(typed: str) -> Callable[[], None]:
        if typed:
            check_correction(session.table, column, typed.strip())
            return partial(_record, controller, rows, "correct", [typed.strip()] * len(rows))
        if offered:
            return partial(_record, controller, rows, "correct", offered.texts)
        raise InputError("There is no suggestion for this cell.")

    default = offered.texts[0] if offered and len(set(offered.texts)) == 1 else ""
    ask(controller.app, f"Correct {column} in {_where(rows)}", about, accept, default)


def _record(controller: Controller, rows: list[int], action: Action, texts: Sequence[str] = ()) -> None:
    session, column = controller.session, controller.session.cursor.column
    is_finding = session.place is not None

    def record(verdicts: list[Verdict]) -> None:
        session.record(rows, verdicts)
        what = f"{column} in {_where(rows)}" if texts else _where(rows)
        to = f" to {texts[0] or 'a gap'}" if len(set(texts)) == 1 else ""
        session.tell(f"{_DONE[action]} {what}{to}. u undoes that.")
        controller.update(partial(_move_on, controller) if is_finding else None)

    controller.run(partial(session.cache.verdicts, rows, column, action, texts), record)


def _move_on(controller: Controller) -> None:
    session = controller.session
    if (place := session.queue.next_open(session.nearest_place, session.score_threshold)) is not None:
        session.go_to(place)
    else:
        session.tell("Every finding is reviewed. e exports the cleaned file, and w saves the recipe.")
    controller.update()


def undo(controller: Controller) -> None:
    controller.tell("Undone. U redoes it." if controller.session.undo() else "There is no verdict to undo.")


def redo(controller: Controller) -> None:
    controller.tell("Redone." if controller.session.redo() else "There is nothing to redo.")


def _where(rows: Sequence[int]) -> str:
    return f"row {rows[0] + 1:,}" if len(rows) == 1 else count(len(rows), "row")


def _offer(offered: Proposal | None) -> Line:
    if not offered:
        return [("Type the right value, or a space to empty the cell.", "")]
    first = printable(offered.texts[0]) or "a gap"
    if len(set(offered.texts)) > 1:
        return [(f"Enter alone gives each cell {offered.why} for it, such as ", ""), (first, "expected")]
    return [("Type a value. Enter alone takes ", ""), (first, "expected"), (f", {offered.why}.", "")]
