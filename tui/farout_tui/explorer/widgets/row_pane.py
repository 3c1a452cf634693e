"""Every cell of the selected row, and where each number stands in its column."""

import numpy as np
from textual import events

from farout.table import Role, Table
from farout.views.column_summaries import BINS, Sparkline
from farout.views.review import shown_rows
from farout_tui.explorer.controller import Controller
from farout_tui.explorer.session import Session
from farout_tui.explorer.widgets.line_view import LineView
from farout_tui.explorer.widgets.row_table import cell_look, evidence_of, unpadded
from farout_tui.text import Line, fit, shortened, width_of

_BARS = " ▁▂▃▄▅"  # no taller, so that one line's bars stand clear of the next


def bars_of(sparkline: Sparkline) -> str:
    return "".join(_BARS[n] for n in np.ceil(sparkline.heights * (len(_BARS) - 1)).astype(int))


class Sparklines:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._known: dict[str, Sparkline | None] = {}

    def _of(self, name: str) -> Sparkline | None:
        table = self._table
        if (
            name not in self._known
            and table.has_numbers(name)
            and table.likely_role(name) is Role.MEASUREMENT
        ):
            self._known[name] = Sparkline.of(table.numbers(name).values)
        return self._known.get(name)

    def shape(self, name: str) -> str:
        return bars_of(sparkline) if (sparkline := self._of(name)) else ""

    def line(self, name: str, row: int, look: str) -> Line:
        """The column's histogram with this row's bar picked out, or with an arrow if it lies beyond."""
        if not (sparkline := self._of(name)):
            return []
        values = self._table.numbers(name).values
        bars = f" {bars_of(sparkline)} "
        if np.isnan(values[row]):
            return [(bars, "others")]
        at = int(sparkline.bins(values[row : row + 1])[0]) + 1
        own = "◀" if at == 0 else "▶" if at > BINS else bars[at].replace(" ", "▁")
        return [
            (bars[:at], "others"),
            (own, look.removesuffix("+underline") if "underline" in look else "data"),
            (bars[at + 1 :], "others"),
        ]


class RowPane(LineView):
    """The row view's body, and a pane of a wide screen. Only the lines around the cursor exist."""

    def __init__(self, controller: Controller, classes: str = "") -> None:
        super().__init__(classes=classes)
        self._controller, self._cursor_line = controller, 0
        self._sparklines = Sparklines(controller.session.table)

    def show_for(self, session: Session) -> None:
        (shown,) = shown_rows(session.queue, [session.cursor.row])
        names, (width, height) = session.table.names, self.size
        if self.border_title != (title := f"Row {shown.row + 1:,}"):
            self.border_title = title
        current, evidence = session.table.place(session.cursor.column), evidence_of(session)
        first = max(min(current - height // 2, len(names) - height), 0)
        self._cursor_line, in_view = current - first, names[first : first + height]
        label = min(max(map(width_of, in_view), default=0), width // 3)
        gutter = BINS + 3 if any(map(self._sparklines.shape, in_view)) else 1
        room, lines = max(width - label - gutter - 2, 0), []
        for name, cell in zip(in_view, shown.cells[first:], strict=False):
            look = cell_look(shown, name, session.score_threshold, evidence)
            bars = self._sparklines.line(name, shown.row, look)
            text = fit(unpadded(cell) if bars else cell, room).rstrip()
            was = f"  was {shown.was[name] or 'empty'}" if name in shown.was else ""
            sign, name_look = ("▸", "key") if name == names[current] else (" ", "faint")
            lines.append(
                [
                    (f"{sign}{fit(shortened(name, label), label)} ", name_look),
                    *bars,
                    (" " if bars else " " * gutter, ""),
                    (text, look),
                    (fit(was, room - width_of(text)), "faint"),
                ]
            )
        self.draw(lines)

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) is not None:
            self._move(offset.y - self._cursor_line)

    def on_mouse_scroll_down(self) -> None:
        self._move(1)

    def on_mouse_scroll_up(self) -> None:
        self._move(-1)

    def _move(self, steps: int) -> None:
        if self._controller.takes_clicks:
            self._controller.move_column(steps)
