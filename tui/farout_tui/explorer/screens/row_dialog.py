"""One whole row, with its findings and what other methods make of it. The reviewing keys work here too."""

from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Static

from farout.views.queue import Cursor
from farout.views.review import flags_by_other_methods
from farout.wording import listing, printable
from farout_tui.explorer import keys
from farout_tui.explorer.controller import DIALOG, Controller
from farout_tui.explorer.screens.dialogs import Dialog
from farout_tui.explorer.theme import content
from farout_tui.explorer.widgets.headline import headline, message
from farout_tui.explorer.widgets.row_pane import RowPane
from farout_tui.text import Line

AROUND_CELLS = 9  # lines for the frame, the reason and the other methods


class RowDialog(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        *keys.REVIEWING,
        Binding("q,enter", "close", show=False, priority=True),
        Binding("j,down", "column(1)", show=False),
        Binding("k,up", "column(-1)", show=False),
        Binding("pagedown", "page(1)", show=False),
        Binding("pageup", "page(-1)", show=False),
    ]
    HINTS: ClassVar = {"n": "next", "d": "drop", "v": "keep", "equals_sign": "correct", "u": "undo"}

    def __init__(self, controller: Controller) -> None:
        self._cells = RowPane(controller)
        super().__init__("Row", Static(id="reason"), self._cells, Static(id="other-methods"))
        self.controller, self.session = controller, controller.session
        self._compared: Cursor | None = None
        self._was_on_line = bool(self.session.cursor.scope)

    def on_mount(self) -> None:
        self.controller.watchers.append(self._show)
        self.controller.update()

    def on_resize(self, event: events.Resize) -> None:
        self._cells.styles.height = max(
            min(len(self.session.table.names), event.size.height - AROUND_CELLS), 1
        )

    def _show(self) -> None:
        if self not in self.app.screen_stack:  # it is closing, and its parts may be gone
            return
        session, table, (row, column, *_) = self.session, self.session.table, self.session.cursor
        session.change(cursor=session.cursor._replace(scope=""))  # here, a key decides the row that is shown
        title = f"Row {row + 1:,}"
        if origin := table.source.origin(row):
            title += f" · {origin}"
        if len(table.names) > self._cells.size.height > 0:
            title += f" · column {table.place(column) + 1:,} of {len(table.names):,}"
        self.query_one(".dialog").border_title = Content(printable(title))
        note = [message(session)] if session.message else []
        self.query_one("#reason", Static).update(content(headline(session), *note))
        self._cells.show_for(session)
        self._run_other_methods()

    def _run_other_methods(self) -> None:
        session, cursor = self.session, self.session.cursor
        if cursor == self._compared:
            return
        self._compared, result = cursor, session.result
        if cursor.column not in result.measured or session.item is None:
            self.controller.drop(DIALOG)
            self._tell()
            return
        self._tell([("Asking the other methods…", "faint")])

        def show(found: list[tuple[str, bool]]) -> None:
            sides = {
                "Also flagged by ": [name for name, flags in found if flags],
                "Not by ": [name for name, flags in found if not flags],
            }
            self._tell([(f"{says}{listing(names, 20)}. ", "faint") for says, names in sides.items() if names])

        self.controller.run(
            lambda: list(flags_by_other_methods(result, cursor.column, cursor.row)), show, None, DIALOG
        )

    def _tell(self, *lines: Line) -> None:
        for line in self.query("#other-methods").results(Static):
            line.update(content(*lines))

    def on_unmount(self) -> None:
        self.controller.watchers.remove(self._show)
        self.controller.drop(DIALOG)
        if self._was_on_line:
            self.controller.go_to_line(self.session.nearest_line)

    def on_line_view_resized(self) -> None:
        self.controller.update()

    def action_column(self, steps: int) -> None:
        self.controller.move_column(steps)

    def action_page(self, pages: int) -> None:
        self.action_column(pages * self._cells.size.height)
