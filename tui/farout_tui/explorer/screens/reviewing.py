"""The keys that go through the findings and decide them. The main screen and the row view share them."""

from collections.abc import Callable
from functools import partial

from farout.errors import InputError
from farout.findings import Finding
from farout.spec import Verdict
from farout.table.verdicts import Action
from farout.views.rows import proposal
from farout.wording import count, printable
from farout_tui.explorer.screens.base import SessionScreen
from farout_tui.explorer.screens.dialogs import Prompt
from farout_tui.text import Line, fit

MOST_AT_ONCE = 100_000  # verdicts; each is an entry in the recipe
_DONE = {"keep": "Kept", "drop": "Dropped", "correct": "Corrected"}


class Reviewing(SessionScreen):
    def action_next(self, step: int) -> None:
        session = self.session
        if size := session.queue.size(session.cut):
            session.go_to((session.nearest_place + (step if session.place is not None else 0)) % size)
            self.went_to_finding()
        else:
            session.tell("There are no findings to go through. - lowers the threshold.")
        self.controller.update()

    def went_to_finding(self) -> None:
        pass

    def _rows(self, all_alike: bool) -> list[int]:
        """The rows that a verdict would be on; none, with the reason told, if it can't be given."""
        session, place = self.session, self.session.place
        if session.spot.event and place is not None:
            session.tell("An event flags no row, so there is nothing to decide.")
            self._move_on()
            return []
        if not all_alike or place is None:
            return [session.spot.row]
        rows = session.queue.alike(place)
        if len(rows) > MOST_AT_ONCE:
            self.controller.complain(
                f"{len(rows):,} verdicts are too many for a recipe. Export with blank or drop instead."
            )
            self.controller.update()
            return []
        return list(rows.tolist())

    def action_decide(self, action: Action, all_alike: bool = False) -> None:
        if rows := self._rows(all_alike):
            self._give(rows, action, None)

    def action_correct(self, all_alike: bool = False) -> None:
        if not (rows := self._rows(all_alike)):
            return
        session, told, (row, column, _) = self.session, self.session.told, self.session.spot
        is_about_cell = isinstance(told, Finding) and told.column == column
        offered = proposal(session.table, told) if isinstance(told, Finding) and is_about_cell else None
        old = session.table.cells([row])[0][session.table.place(column)].strip()
        about: list[Line] = [[("Now ", ""), (fit(old, 50).rstrip() or "empty", "flagged")]]
        if told and is_about_cell:
            about[0].append((f"  {printable(told.reason)}", "faint"))
        if offered:
            about.append(
                [
                    ("Enter alone takes ", ""),
                    (printable(offered[0]), "expected"),
                    (f"{', ' if offered[0] else ''}{offered[1]}.", ""),
                ]
            )
        else:
            about.append([("Type the right value, or a space to empty the cell.", "")])

        def accept(typed: str) -> Callable[[], None]:
            if not typed and not offered:
                raise InputError("There is no suggestion for this cell.")
            return partial(self._give, rows, "correct", typed.strip())

        where = f"row {row + 1:,}" if len(rows) == 1 else count(len(rows), "row")
        self.prompt(Prompt(f"Correct {column} in {where}", about, accept, offered[0] if offered else ""))

    def _give(self, rows: list[int], action: Action, text: str | None) -> None:
        session, column = self.session, self.session.spot.column
        is_finding = session.place is not None

        def record(verdicts: list[Verdict]) -> None:
            session.record(rows, verdicts)
            where = f"row {rows[0] + 1:,}" if len(rows) == 1 else count(len(rows), "row")
            what = where if text is None else f"{column} in {where} to {text or 'a gap'}"
            session.tell(f"{_DONE[action]} {what}. u undoes that.")
            self.controller.update(self._move_on if is_finding else None)

        self.controller.run(partial(session.analyses.verdicts, rows, column, action, text), record)

    def _move_on(self) -> None:
        session = self.session
        if (place := session.queue.next_open(session.nearest_place, session.cut)) is not None:
            session.go_to(place)
        else:
            session.tell("Every finding is reviewed. e exports the cleaned file, and w saves the recipe.")
        self.controller.update()

    def action_undo(self) -> None:
        self.tell("Undone." if self.session.undo() else "There is no verdict to undo.")
