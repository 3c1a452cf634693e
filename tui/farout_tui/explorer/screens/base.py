"""What the screens that act on the session have in common."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from textual.screen import Screen

from farout.table import Role
from farout.wording import printable
from farout_tui.explorer.controller import Controller
from farout_tui.explorer.screens.dialogs import Choice, Picker, Prompt
from farout_tui.explorer.session import Session
from farout_tui.explorer.widgets.row_pane import RowPane


class SessionScreen(Screen[Any], inherit_bindings=False):
    controller: Controller

    @property
    def session(self) -> Session:
        return self.controller.session

    def change(self, **changes: Any) -> None:
        self.session.change(**changes)
        self.controller.update()

    def tell(self, message: str) -> None:
        self.session.tell(message)
        self.controller.update()

    def select_cell(self, row: int, column: str | None = None) -> None:
        self.session.select(row, column)
        self.controller.update()

    def action_column(self, steps: int) -> None:
        table, cursor = self.session.table, self.session.cursor
        place = max(min(table.place(cursor.column) + steps, len(table.names) - 1), 0)
        self.select_cell(cursor.row, table.names[place])

    @property
    def takes_clicks(self) -> bool:
        """While work is under way, what was clicked may be about to change."""
        return self.controller.is_free.is_set()

    def on_row_pane_moved(self, event: RowPane.Moved) -> None:
        if self.takes_clicks:
            self.action_column(event.steps)

    def focus_pane(self, selector: str) -> None:
        """If this screen has it. `Widget.focus` would wait, and the next key may depend on it."""
        for pane in self.query(selector):
            self.set_focus(pane)

    def pick(self, heading: str, choices: Sequence[Choice], about: str = "", current: str = "") -> None:
        self.app.push_screen(
            Picker(heading, choices, about, current), lambda choice: choice and choice.pick()
        )

    def ask(
        self, heading: str, about: str, accept: Callable[[str], Callable[[], object]], default: str = ""
    ) -> None:
        self.prompt(Prompt(heading, [[(printable(about), "")]], accept, default))

    def prompt(self, dialog: Prompt) -> None:
        self.app.push_screen(dialog, lambda then: then and then())

    def column_choices(self, pick: Callable[[str], object], first: Iterable[Role]) -> list[Choice]:
        """Every column, those of the likeliest roles first."""
        table, order = self.session.table, [*first, *Role]
        roles = {name: table.likely_role(name) for name in table.names}
        names = sorted(roles, key=lambda name: order.index(roles[name]))
        return [Choice(name, roles[name].value, partial(pick, name)) for name in names]
