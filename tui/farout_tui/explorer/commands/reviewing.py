"""The keys that go through the problems and decide them. The main screen and the row view share them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from farout.errors import InputError
from farout.recipes.verdicts import Action
from farout.views.cleaning import ReviewStatus, holds
from farout.views.conditions import within_fences
from farout.views.correcting import Offer, are_numbers, examples, offer_for, typed_mends
from farout.views.deciding import Plan, Ruling
from farout.views.problem_list import CELL, COLUMN, DONE, PROBLEM, SEARCH, Entry
from farout.views.selection import Mend, Selection
from farout.wording import count, listing, printable
from farout_tui.explorer.controller import Controller
from farout_tui.explorer.screens.dialogs import ask
from farout_tui.explorer.session import Session
from farout_tui.text import Line, shortened

_STATUSES = {"keep": ReviewStatus.KEPT, "drop": ReviewStatus.DROPPED, "correct": ReviewStatus.CORRECTED}
EXAMPLES = 3  # cells, that the offer of a fix shows
ALL_DONE = "Every problem is reviewed."


def next_problem(controller: Controller, step: int) -> None:
    session = controller.session
    start = session.nearest_line + (step if session.line is not None else 0)
    if (line := session.lines.next_open(start, step)) is not None:
        controller.go_to_line(line)
    else:
        controller.tell(
            ALL_DONE if session.state.done else "Nothing is flagged. Press - to lower the threshold."
        )


def _chosen(controller: Controller, *, may_be_beside: bool = False) -> Entry | None:
    """What a key is to decide; None, with a message, if the cursor is on nothing."""
    session, cursor = controller.session, controller.session.cursor
    if cursor.scope.startswith(DONE):
        controller.tell("That is decided: u undoes it, and n goes on." if session.lines.open else ALL_DONE)
    elif cursor.scope == COLUMN:
        controller.tell("This is a column. To decide one of its rows, press Tab.")
    elif session.entry and not session.entry.rows:
        controller.tell("Nothing that matches is undecided. Esc ends the search.")
    elif cursor.scope in (PROBLEM, SEARCH) and session.line is None and not may_be_beside:
        controller.tell("The cursor is off the problem's column. n goes back to it, and Tab to this row.")
    else:
        item = session.item
        kind, reason = (item.kind, item.reason) if item else ("", "chosen among the rows")
        return session.entry or Entry(
            cursor._replace(scope=""), kind, (cursor.column,), 1, reason, is_example=True
        )
    return None


def decide(controller: Controller, action: Action) -> None:
    if entry := _chosen(controller):
        _record(controller, entry, controller.session.selection, action)


def correct(controller: Controller) -> None:
    session = controller.session
    if not (entry := _chosen(controller, may_be_beside=True)):
        return
    if entry.kind == "duplicate" and entry.cursor.scope:
        controller.tell("A repeated row has no wrong cell: d drops it, and v keeps it.")
    elif entry.cursor.scope in ("", CELL) and holds(session.queue.cleaning.dropped, entry.cursor.row):
        controller.tell("This row is dropped: v takes it back, and then it can be corrected.")
    else:
        selection = session.selection
        controller.run(partial(offer_for, selection), partial(_ask_correction, controller, entry, selection))


def _ask_correction(controller: Controller, entry: Entry, selection: Selection, offer: Offer | None) -> None:
    factor = "a factor such as /1000, " * are_numbers(selection)
    hint = (
        f"a value for them all, {factor}or a space for gaps"
        if entry.rows > 1
        else "a value, or a space for a gap"
    )
    about: list[Line] = [[(printable(entry.reason), "faint")]]
    if offer:
        pairs = examples(selection, offer.mends, EXAMPLES)
        changes = (f"  {shortened(old, 24)} → {shortened(new, 24) or 'blank'}" for old, new in pairs)
        about.append([("Enter alone: ", ""), (_worded(offer.mends), "expected"), (f", {offer.why}.", "")])
        about.append([(" ".join(changes), "good")])
    about.append([(f"Type {hint}.", "")])
    texts = {mend.text for mend in offer.mends} if offer else set()
    default = texts.pop() if len(texts) == 1 else ""

    def accept(typed: str) -> Callable[[], None]:
        if not typed and not offer:
            raise InputError("There is no suggestion here.")
        mends = offer.mends if offer and typed == default else typed_mends(selection, typed.strip())
        return partial(_record, controller, entry, selection, "correct", mends)

    ask(controller.app, f"Correct {listing(entry.columns, 3)} in {_where(entry)}", about, accept, default)


def _worded(mends: Sequence[Mend]) -> str:
    texts = [shortened(text, 40) for text in dict.fromkeys(map(str, mends))]
    return "a value for each" if texts[2:] else listing(texts)


def _where(entry: Entry) -> str:
    is_one = entry.rows == 1 and entry.cursor.scope != SEARCH
    return f"row {entry.cursor.row + 1:,}" if is_one else count(entry.rows, "row")


def _record(
    controller: Controller, entry: Entry, selection: Selection, action: Action, mends: Sequence[Mend] = ()
) -> None:
    session, status = controller.session, _STATUSES[action]
    fix = _worded(mends) if mends else status.name.lower()
    done, move_on = replace(entry, status=status, fix=fix), _moving_on(controller)

    def carry_out(plan: Plan) -> None:
        if outcomes := plan.preview():
            controller.run_previewed(done, outcomes, plan.ruling, record)
        else:
            controller.run(plan.ruling, record)

    def record(ruling: Ruling) -> None:
        counted = replace(done, rows=ruling.rows or entry.rows)
        session.record(counted, ruling)
        did = f"Corrected {_where(counted)} ({fix})" if mends else f"{fix.capitalize()} {_where(counted)}"
        wheres = [decision.where for decision, _ in ruling.outcomes]
        wherever = f", and any other where {shortened(wheres[0], 60)}" if len(wheres) == 1 else ""
        session.tell(f"{did}{wherever}.")
        if action != "keep":
            session.lingering = session.state.view
        controller.update(move_on)

    controller.run(partial(Plan, selection, action, mends), carry_out)


def _moving_on(controller: Controller) -> Callable[[], None] | None:
    """What takes the cursor on, once the list has changed. Among the rows, it stays."""
    session, scope = controller.session, controller.session.cursor.scope
    if session.line is None or not (scope or controller.app.screen.is_modal):
        return None
    line, before = session.nearest_line - session.lines.first_open, session.lines
    place = before.open.index(before.opened) if before.opened in before.open else line

    def in_problems() -> None:
        session.go_to(session.lines.next_open(session.lines.first_open + max(place, 0)))
        if not session.lines.open:
            session.tell(f"{session.message} {ALL_DONE}")

    def move_on() -> None:
        lines = session.lines
        if lines.opened and (found := lines.next_open(line)) is not None:
            session.go_to(found)
        elif (not lines.open and session.state.search) or scope == SEARCH:
            session.change(search="", opened=None)
            controller.update(in_problems)
        else:
            session.change(opened=None)
            in_problems()

    return move_on


def silence(controller: Controller) -> None:
    session = controller.session
    if not (entry := _chosen(controller)):
        return
    if entry.kind in ("", "unreadable"):
        controller.tell("No check found these, so none can be skipped. v keeps these.")
        return
    pairs, move_on = tuple(f"{entry.kind}:{name}" for name in entry.columns), _moving_on(controller)
    session.record(replace(entry, status=ReviewStatus.KEPT, fix="check skipped"), skip=pairs)
    session.tell(f"Skipping {listing(pairs, 3)}, in later files too.")
    controller.update(move_on)


def ask_rule(controller: Controller) -> None:
    session = controller.session
    about = "What must hold in every row, such as age between 13 and 20, or unique(id)."
    ask(
        controller.app,
        "Add a rule",
        about,
        lambda typed: partial(_add_rule, controller, typed.strip()),
        _likely_rule(session),
    )


def _likely_rule(session: Session) -> str:
    found = session.data.problems.found
    if found and found.condition:
        return f"not ({found.condition})"
    return within_fences(session.result, session.cursor.column, session.cursor.row) or ""


def _add_rule(controller: Controller, rule: str) -> None:
    session = controller.session
    if rule and rule not in session.state.spec.rules:
        session.record(None, rule=rule)
        session.change(search="", cursor=None)
        controller.update(lambda: session.tell(f"Added the rule {rule}."))


def undo(controller: Controller) -> None:
    session = controller.session
    if session.state.done:
        session.state = session.state.undoing()
        controller.tell("Undone. U redoes it.")
    else:
        controller.tell("There is no decision to undo.")


def redo(controller: Controller) -> None:
    session = controller.session
    if not session.state.undone:
        controller.tell("There is nothing to redo.")
        return
    *undone, step = session.state.undone
    move_on = _moving_on(controller) if step.cursor == session.cursor else None
    session.state = session.state.after(step, tuple(undone))
    session.tell("Redone.")
    controller.update(move_on)
