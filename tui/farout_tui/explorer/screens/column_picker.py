"""The overview: every column at a glance, and the choice of which to judge."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from rich.text import Text
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import DataTable, Static

from farout.result import Result
from farout.views.column_summaries import ColumnSummary
from farout.wording import number, printable
from farout_tui.explorer.screens.dialogs import Dialog
from farout_tui.explorer.theme import rich_text
from farout_tui.explorer.widgets.row_pane import bars_of
from farout_tui.text import fit, shortened

WIDE = 120  # cells of screen, from which the table has each column's top reason
BESIDE_REASON = 96  # cells that the rest of the dialog then takes
_ORDERS = {
    "Column": lambda summary: summary.name.casefold(),
    "Holds": lambda summary: summary.role,
    "Findings": lambda summary: -summary.findings,
    "Worst": lambda summary: -summary.top.score if summary.top else 0,
    "Gaps": lambda summary: -(summary.gaps or 0),
}


class ColumnChoice(NamedTuple):
    judged: tuple[str, ...] | None  # empty for all; None leaves them as they are
    shown: str | None = None


class KeyedTable(DataTable[Text]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("j", "cursor_down"), Binding("k", "cursor_up")]


class ColumnPicker(Dialog[ColumnChoice]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "toggle_column"),
        Binding("a", "all"),
        Binding("v", "view"),
        Binding("q,c", "close"),
    ]
    HINTS: ClassVar = {"enter": "judge only this", "space": "add/remove", "a": "all", "v": "view"}

    def __init__(self, summaries: Sequence[ColumnSummary], result: Result, is_apart: bool) -> None:
        """A method that is not `is_apart` needs its columns together, so Enter only goes to one."""
        super().__init__("Columns, the most troubled first", KeyedTable(cursor_type="row"), Static(id="why"))
        self._summaries, self._result, self._is_apart = list(summaries), result, is_apart
        self._judged = set(result.columns)

    def on_mount(self) -> None:
        table = self.query_one(DataTable)
        for heading in ("Column", "Holds", "Findings", "Worst", "Gaps", "Usual values"):
            table.add_column(
                Text(heading, justify="right" if heading in ("Findings", "Worst", "Gaps") else "left"),
                key=heading,
            )
        if self.app.size.width >= WIDE:
            table.add_column("Why", key="Why")
        self._fill()

    def _fill(self, cursor: int = 0) -> None:
        table, width = self.query_one(DataTable).clear(), self.app.size.width
        for summary in self._summaries:
            top, is_judged = summary.top, summary.name in self._judged
            value = top.value if top else None
            worst = number(value) if isinstance(value, float) else str(value or "")
            name = shortened(summary.name, 16 if width < WIDE else 28)
            reason = fit(top.reason if top else "", max(width - BESIDE_REASON, 1)).rstrip()
            findings = f"{summary.findings:,}" if summary.is_judged or top else ""
            cells = [
                rich_text([("✓ " if is_judged else "  ", "good"), (name, "" if is_judged else "faint")]),
                rich_text([("numbers" if summary.sparkline else summary.role.value, "faint")]),
                rich_text([(findings, "flagged" if top else "faint")], "right"),
                rich_text([(fit(worst, 10).rstrip(), "")], "right"),
                rich_text([(f"{summary.gaps:,}" if summary.gaps else "", "")], "right"),
                rich_text([(bars_of(summary.sparkline) if summary.sparkline else "", "data")]),
                rich_text([(reason, "faint")]),
            ]
            table.add_row(*cells[: len(table.columns)])
        table.move_cursor(row=cursor)

    @property
    def _current(self) -> ColumnSummary:
        return self._summaries[self.query_one(DataTable).cursor_row]

    def on_data_table_row_highlighted(self) -> None:
        summary = self._current
        why = (
            summary.top.reason if summary.top else "nothing is flagged" if summary.is_judged else "not judged"
        )
        why = why if summary.name in why else f"{summary.name}: {why}"
        self.query_one("#why", Static).update(Content(printable(why)))

    def on_data_table_header_selected(self, event: DataTable.HeaderSelected) -> None:
        self._summaries.sort(key=_ORDERS.get(event.column_key.value or "", _ORDERS["Worst"]))
        self._fill()

    def action_toggle_column(self) -> None:
        self._judged = self._judged ^ {self._current.name} or self._judged
        self._fill(self.query_one(DataTable).cursor_row)

    @property
    def _toggled(self) -> tuple[str, ...] | None:
        is_changed = self._judged != set(self._result.columns)
        return (
            tuple(name for name in self._result.table.names if name in self._judged) if is_changed else None
        )

    def on_data_table_row_selected(self) -> None:
        name = self._current.name
        self.dismiss(ColumnChoice(self._toggled or ((name,) if self._is_apart else None), name))

    def action_view(self) -> None:
        self.dismiss(ColumnChoice(self._toggled, self._current.name))

    def action_all(self) -> None:
        self.dismiss(ColumnChoice(()))

    def action_close(self) -> None:
        self.dismiss(ColumnChoice(self._toggled) if self._toggled else None)
