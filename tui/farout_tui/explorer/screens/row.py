"""One whole row, with its findings and what other methods make of it. The reviewing keys work here too."""

from collections.abc import Iterable
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widget import Widget
from textual.widgets import DataTable, Static

from farout.views.other_methods import flags_by_other_methods
from farout.views.overview import MOST_COLUMNS
from farout.views.queue import Cursor
from farout.views.rows import shown_rows
from farout.wording import listing, printable
from farout_tui.explorer import keys
from farout_tui.explorer.controller import DIALOG, Controller
from farout_tui.explorer.screens.dialogs import Dialog, KeyedTable
from farout_tui.explorer.screens.review_actions import ReviewActions
from farout_tui.explorer.theme import content, rich_text
from farout_tui.explorer.widgets import status_lines
from farout_tui.explorer.widgets.row_pane import Sparklines
from farout_tui.explorer.widgets.rows import cell_look, evidence_of
from farout_tui.text import Line, fit


class RowScreen(Dialog[None], ReviewActions):
    BINDINGS: ClassVar[list[BindingType]] = [
        *Dialog.BINDINGS,
        *keys.REVIEWING,
        Binding("q,enter", "close", show=False, priority=True),
        Binding("left,right", "stay", show=False, priority=True),
    ]
    HINTS: ClassVar = {"n": "next", "d": "drop", "v": "keep", "equals_sign": "correct", "u": "undo"}

    def __init__(self, controller: Controller) -> None:
        super().__init__("Row")
        self.controller, self._sparklines = controller, Sparklines(controller.session.table)
        self._drawn: object = None
        self._compared: Cursor | None = None

    def parts(self) -> Iterable[Widget]:
        yield Static(id="reason")
        yield KeyedTable(show_header=False, cursor_type="cell")
        yield Static(id="other-methods")

    def on_mount(self) -> None:
        self.query_one(DataTable).add_columns("", "", "", "")
        self.controller.watchers.append(self._show)
        self.controller.update()

    def _show(self) -> None:
        if self not in self.app.screen_stack:  # it is closing, and its parts may be gone
            return
        session, table = self.session, self.query_one(DataTable)
        (shown,), names = shown_rows(session.queue, [session.cursor.row]), session.table.names
        origin = session.table.source.origin(shown.row)
        title = f"Row {shown.row + 1:,} · {origin}" if origin else f"Row {shown.row + 1:,}"
        self.query_one(".dialog").border_title = Content(printable(title))
        note = [status_lines.message(session)] if session.message else []
        self.query_one("#reason", Static).update(content(status_lines.reason(session), *note))
        evidence = evidence_of(session)
        if self._drawn != (drawn := (shown._replace(score=0), evidence)):  # a score of NaN equals no other
            self._drawn = drawn
            with self.prevent(DataTable.CellHighlighted), table.prevent(DataTable.CellHighlighted):
                table.clear()
                for name, cell in zip(names[:MOST_COLUMNS], shown.cells, strict=False):
                    look = cell_look(shown, name, session.cut, evidence)
                    was = f"was {shown.corrected[name]}" if name in shown.corrected else ""
                    table.add_row(
                        rich_text([(fit(name, 24).rstrip(), "")]),
                        rich_text([(fit(cell, 200).rstrip(), look)]),
                        rich_text(self._sparklines.line(name, shown.row, look)),
                        rich_text([(fit(was, 30).rstrip(), "faint")]),
                    )
        with table.prevent(DataTable.CellHighlighted):
            table.move_cursor(row=session.table.place(session.cursor.column), column=0)
        self._run_other_methods()

    def _run_other_methods(self) -> None:
        session, cursor = self.session, self.session.cursor
        if cursor == self._compared:
            return
        self._compared, result = cursor, session.result
        if cursor.column not in result.measured or session.place is None:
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

    def on_data_table_cell_highlighted(self, event: DataTable.CellHighlighted) -> None:
        session = self.session
        if (name := session.table.names[event.data_table.cursor_row]) != session.cursor.column:
            session.select(session.cursor.row, name)
            self.controller.update()

    def action_stay(self) -> None:
        """The cursor stays on the names: a cell cursor is used only to spare the values their colours."""
