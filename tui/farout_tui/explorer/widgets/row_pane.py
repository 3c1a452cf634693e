"""Every cell of the selected row, and where each number stands in its column."""

import numpy as np
from textual import events

from farout.table import Role, Table
from farout.views.column_summaries import BINS, Sparkline
from farout.views.review import shown_rows
from farout_tui.explorer.controller import Controller
from farout_tui.explorer.session import Session
from farout_tui.explorer.widgets.line_view import LineView
from farout_tui.explorer.widgets.row_table import cell_look, evidence_of
from farout_tui.text import Line, fit, shortened, width_of

USUAL_CELL = 24  # cells for the values, unless one is longer: so the histograms seldom move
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
        self._cursor_line, cells = current - first, {}
        for name, cell in zip(names[first : first + height], shown.cells[first:], strict=False):
            was = f"  was {shown.was[name] or 'empty'}" if name in shown.was else ""
            cells[name] = cell, was
        label = min(max(map(width_of, cells), default=0), width * 2 // 5)
        widest = max([USUAL_CELL, *(width_of(cell[:width] + was) for cell, was in cells.values())])
        lines = []
        for name, (cell, was) in cells.items():
            look = cell_look(shown, name, session.score_threshold, evidence)
            bars = self._sparklines.line(name, shown.row, look)
            room = max(width - label - 3, 0)
            room = max(min(room - BINS - 2, widest), 0) if bars else room
            text = fit(cell, room).rstrip()
            sign, name_look = ("▸", "key") if name == names[current] else (" ", "faint")
            after = fit(was, room - width_of(text))
            lines.append(
                [
                    (f"{sign}{fit(shortened(name, label), label)}  ", name_look),
                    (text, look),
                    (after, "faint"),
                    *bars,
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
