"""The data table: only the rows on screen are ever fetched."""

import re
from collections.abc import Sequence

from farout.report import phrases
from farout.wording import printable
from farout_tui.explorer.session import Session
from farout_tui.text import Line, fit, width_of

WIDEST = 26
MOST_CACHED = 2000  # rows
MARKS = {"keep": "k", "drop": "d"}
_NUMERIC = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d+)?|NA|")


class TableLines:
    def __init__(self) -> None:
        self.rows: Sequence[int] = ()
        self._cells: dict[int, list[str]] = {}
        self._widths: dict[int, int] = {}  # they only grow, so that scrolling doesn't shake the columns

    def __call__(self, session: Session, width: int, height: int) -> list[Line]:
        detail, result, cursor = session.detail, session.result, session.cursor
        self.rows = cursor.window(detail.ranking, session.cut, height - 1) if detail and height > 1 else ()
        if not detail or not result:
            return []
        self._fetch(session)
        reasons, names = result.findings_in(self.rows), session.table.names
        digits = max(len(str(session.table.rows)), 4)
        layout = self._layout(session, detail.column, width - digits - 12)
        order = ("row", "score▼") if cursor.by_score else ("row▲", "score")
        header = f"{'only' if cursor.flagged_only else '':<4}{order[0]:>{digits}} {order[1]:>7}"
        header += "".join(f"  {fit(names[column], room, right=right)}" for column, room, right in layout)
        more = "▶" if layout[-1][0] != self._order(session, detail.column)[-1] else " "
        lines: list[Line] = [[(header + " " * (width - 1 - width_of(header)) + more, "header")]]
        for row in self.rows:
            flagged, chosen = detail.ranking.is_flagged(row, session.cut), row == cursor.row
            plain, alarm = ("chosen", "chosen-flagged") if chosen else ("", "flagged")
            mark = MARKS[result.verdicts[row].action] if row in result.verdicts else "x" if flagged else " "
            line = [(" ▸" if chosen else "  ", plain), (mark, alarm if flagged else plain)]
            line.append((f" {row + 1:>{digits}} {phrases.score(result.scores[row]):>7}", plain or "faint"))
            blamed = {why.column for why in reasons[row] if flagged}
            for column, room, right in layout:
                text = fit(self._cells[row][column], room, right=right)
                line += (
                    [(" ", plain), (f"!{text}", alarm)] if names[column] in blamed else [(f"  {text}", plain)]
                )
            lines.append(line)
        return lines if self.rows else [*lines, [("  No row is flagged. f shows them all.", "faint")]]

    def _fetch(self, session: Session) -> None:
        if len(self._cells) > MOST_CACHED:
            self._cells.clear()
        if missing := [row for row in self.rows if row not in self._cells]:
            self._cells.update(zip(missing, session.table.cells(missing), strict=True))

    @staticmethod
    def _order(session: Session, shown: str) -> list[int]:
        """The columns in the order shown: the charted one stays in view, then those that bear on it."""
        names, spec = session.table.names, session.spec
        leading = [names.index(name) for name in (shown, spec.label, *spec.by, spec.order) if name in names]
        first, *others = dict.fromkeys([*leading, *range(len(names))])
        return [first, *others[session.cursor.left :]]

    def _layout(self, session: Session, shown: str, room: int) -> list[tuple[int, int, bool]]:
        """Each column that fits, with its width and whether it is aligned right."""
        layout: list[tuple[int, int, bool]] = []
        for column in self._order(session, shown):
            texts = [self._cells[row][column] for row in self.rows]
            needed = max(
                width_of(printable(text[: 4 * WIDEST])) for text in (session.table.names[column], *texts)
            )
            wide = self._widths[column] = max(min(needed, WIDEST), self._widths.get(column, 1))
            if wide + 3 > room and len(layout) > 1:
                break
            layout.append((column, wide, all(_NUMERIC.fullmatch(text) for text in texts)))
            room -= wide + 2
        return layout
