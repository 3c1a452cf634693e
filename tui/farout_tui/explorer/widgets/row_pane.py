"""On a wide screen: every cell of the selected row, and where each number stands in its column."""

import numpy as np

from farout.table import Role, Table
from farout.views.overview import BINS, Sparkline
from farout.views.rows import shown_rows
from farout_tui.explorer.session import Session
from farout_tui.explorer.widgets.line_view import LineView
from farout_tui.explorer.widgets.rows import cell_look, evidence_of
from farout_tui.text import Line, fit, width_of

_BARS = " ▁▂▃▄▅"  # no taller, so that one line's bars stand clear of the next


def bars_of(sparkline: Sparkline) -> str:
    return "".join(_BARS[n] for n in np.ceil(sparkline.heights * (len(_BARS) - 1)).astype(int))


class Sparklines:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._known: dict[str, Sparkline | None] = {}

    def line(self, name: str, row: int, look: str) -> Line:
        """The column's histogram with this row's bar picked out, or with an arrow if it lies beyond."""
        table = self._table
        if not table.has_numbers(name) or table.likely_role(name) is not Role.MEASUREMENT:
            return []
        values = table.numbers(name).values
        if name not in self._known:
            self._known[name] = Sparkline.of(values)
        if not (sparkline := self._known[name]):
            return []
        bars = f" {bars_of(sparkline)} "
        if np.isnan(values[row]):
            return [(bars, "others")]
        at = int(sparkline.bins(values[row : row + 1])[0]) + 1
        own = "◀" if at == 0 else "▶" if at > BINS else bars[at].replace(" ", "▁")
        return [
            (bars[:at], "others"),
            (own, "flagged" if look == "offending" else "data"),
            (bars[at + 1 :], "others"),
        ]


class RowPane(LineView):
    def __init__(self, table: Table) -> None:
        super().__init__(classes="pane")
        self._sparklines = Sparklines(table)

    def show_for(self, session: Session) -> None:
        (shown,) = shown_rows(session.queue, [session.cursor.row])
        names, (width, height) = session.table.names, self.size
        if self.border_title != (title := f"Row {shown.row + 1:,}"):
            self.border_title = title
        current, evidence = session.table.place(session.cursor.column), evidence_of(session)
        first = max(min(current - height // 2, len(names) - height), 0)
        places = range(first, min(first + height, len(names)))
        label = min(max((width_of(names[place]) for place in places), default=0), width * 2 // 5)
        lines = []
        for place in places:
            look = cell_look(shown, names[place], session.cut, evidence)
            bars = self._sparklines.line(names[place], shown.row, look)
            room = max(width - label - 2 - (BINS + 2 if bars else 0), 0)
            cell = fit(shown.cells[place], room).rstrip()
            name = ("▸" if place == current else " ") + fit(names[place], label)
            lines.append(
                [
                    (f"{name} ", "strong" if place == current else "faint"),
                    (cell, look),
                    (" " * (room - width_of(cell)), ""),
                    *bars,
                ]
            )
        self.draw(lines)
