"""The table of all rows. Only the lines in view exist, so it opens at once whatever their number."""

import re
from collections.abc import Sequence

from textual import events
from textual.content import Content
from textual.geometry import Size
from textual.scroll_view import ScrollView

from farout.findings import Finding
from farout.report import phrases
from farout.table import Role
from farout.views.chart.families import family
from farout.views.cleaning import ReviewStatus
from farout.views.queue import Queue
from farout.views.review import ShownRow, shown_rows
from farout.wording import count, printable
from farout_tui.explorer.commands import browsing
from farout_tui.explorer.controller import Controller
from farout_tui.explorer.session import Session
from farout_tui.explorer.theme import STATUS_MARKS
from farout_tui.explorer.widgets.line_view import LineView
from farout_tui.text import FLAGGED, Line, fit, plain, shortened, width_of

WIDEST = 24  # cells, of a column
NARROW = 50  # cells of a pane, under which a column gets at most half of it
GAP = 2  # cells between columns
SCORE = 7  # cells for a score
WIDE = 100  # cells, from which each row has its score
IDLE_ENDINGS = (" 00:00:00", ":00")  # of times; they are left off where a whole column has them
_LOOKS = {ReviewStatus.DROPPED: "struck", ReviewStatus.CORRECTED: "expected"}


def evidence_of(session: Session) -> tuple[str, ...]:
    return item.evidence if isinstance(item := session.item, Finding) else ()


def cell_look(shown: ShownRow, name: str, threshold: float, evidence: Sequence[str] = ()) -> str:
    if kind := shown.kind(name, threshold):
        return f"{family(kind)}+underline"
    if (status := shown.statuses.get(name)) in _LOOKS:
        return _LOOKS[status]
    return "evidence" if name in evidence else ""


def unpadded(number: str) -> str:
    """Without the zeros with which programs fill a number out to five decimals or more."""
    return number.rstrip("0").rstrip(".") if re.fullmatch(r"-?\d+\.\d{5,}", number) else number


def _heading(name: str, width: int, beside: Sequence[str]) -> str:
    """Cut in the middle, unless that is where it differs from a name beside it."""
    short = shortened(name, width)
    return fit(name, width).rstrip() if short in (shortened(other, width) for other in beside) else short


def _idle_ending(cells: Sequence[str]) -> str:
    times = [cell for cell in cells if cell]
    are_times = all(re.search(r"\d:\d\d:\d\d$", cell) for cell in times)
    return next((end for end in IDLE_ENDINGS if are_times and all(t.endswith(end) for t in times)), "")


def in_view(widths: Sequence[int], room: int, current: int, wanted: Sequence[int]) -> list[int]:
    """The columns of the current one's page. Wanted columns from other pages replace the farthest."""
    start, used, shown = 0, 0, []
    for place, width in enumerate(widths):
        if used + width > room and place > start:
            if place > current:
                break
            start, used = place, 0
        used, shown = used + width, list(range(start, place + 1))
    shown.sort(key=lambda place: abs(place - current))
    chosen: list[int] = []
    used = 0
    for place in dict.fromkeys([current, *wanted, *shown]):
        if used + widths[place] <= room or not chosen:
            chosen.append(place)
            used += widths[place]
    while start and used + widths[start - 1] <= room:  # the last page may have room to spare
        start -= 1
        used += 0 if start in chosen else widths[start]
        chosen.append(start)
    return sorted(set(chosen))


class RowTable(LineView, ScrollView, can_focus=True, inherit_bindings=False):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller, self._session, self._titled = controller, controller.session, ""
        table = controller.session.table
        sample = list(zip(["" for _ in table.names], *table.source.sample[:60], strict=False))
        self._endings = [_idle_ending(cells) for cells in sample]
        self._usual = [
            max(width_of(printable(self._brief(place, cell.strip()[:99]))) for cell in cells)
            for place, cells in enumerate(sample)
        ]
        self._page: tuple[Queue | None, list[int], list[ShownRow]] = None, [], []
        self._followed: object = None
        self._sorting: object = None
        self._spans: dict[int, range] = {}  # of the columns in view, across the screen

    def show(self) -> None:
        session, listing, height = self._session, self._session.data.listing, max(self.size.height - 1, 0)
        self.virtual_size = Size(0, len(listing) + 1)
        top, place = round(self.scroll_y), listing.place(session.cursor.row)
        if session.state.sorting != self._sorting and session.state.sorting:  # its top is what was asked for
            self._followed, top = (session.cursor.row, listing, height), 0
        self._sorting = session.state.sorting
        if (following := (session.cursor.row, listing, height)) != self._followed and place is not None:
            self._followed = following
            is_near = top - 1 <= place <= top + height and self.has_focus
            top = max(min(top, place), place - height + 1) if is_near else place - (height - 1) // 2
        top = max(min(top, len(listing) - height), 0)
        self.set_scroll(None, top)
        self.scroll_target_y = self.vertical_scrollbar.position = top
        rows = [int(row) for row in listing.rows[top : top + height]]
        if self._page[0] is not session.queue or self._page[1] != rows:
            self._page = session.queue, rows, shown_rows(session.queue, rows)
        self.draw(self._table(self._page[2]))
        if (title := self._title()) != self._titled:
            self._titled, self.border_title = title, Content(title)

    def _title(self) -> str:
        found, rows = self._session.data.problems.found, len(self._session.data.listing)
        return (
            printable(f"{count(rows, 'row')}: {found.text}") if found and found.rows is not None else "Rows"
        )

    def _table(self, page: list[ShownRow]) -> list[Line]:
        session, table, threshold = self._session, self._session.table, self._session.score_threshold
        current, evidence = table.place(session.cursor.column), evidence_of(session)
        sorting = session.state.sorting
        arrow = "" if not sorting else "▼" if sorting.falling else "▲"
        is_by_score = sorting is not None and sorting.column is None
        has_scores, digits = is_by_score or self.size.width >= WIDE, max(len(f"{table.rows:,}") + 1, 4)
        header: Line = [("row".rjust(2 + digits), "faint")]
        if has_scores:
            header.append((f"score{arrow if is_by_score else ''}".rjust(SCORE + 1), "faint"))
        left = width_of(plain(header))
        room = self.size.width - self.styles.scrollbar_size_vertical - left - 1
        widths = [self._width(n, page, room, is_current=n == current) for n in range(len(table.names))]
        wanted = [table.place(name) for name in evidence if name in table.names]
        places, self._spans = in_view(widths, room, current, wanted), {}
        lines = [header, *(self._gutter(shown, digits, has_scores) for shown in page)]
        for before, place in zip([-1, *places], places, strict=False):
            name, width = table.names[place], widths[place] - GAP
            self._spans[place] = range(left, left := left + widths[place])
            is_right = table.likely_role(name) is Role.MEASUREMENT
            is_sorted = sorting and sorting.column == name
            beside = [table.names[other] for other in places if other != place]
            title = _heading(name, width - 1, beside) + arrow if is_sorted else _heading(name, width, beside)
            header += [
                (" ┊" if place > before + 1 else "  ", "faint"),
                (fit(title, width, right=is_right), "key" if place == current else "strong"),
            ]
            for line, shown in zip(lines[1:], page, strict=True):
                is_selected = shown.row == session.cursor.row
                look = cell_look(shown, name, threshold, evidence if is_selected else ())
                text = self._brief(place, shown.cells[place])
                if len(text) > width and table.likely_role(name) is Role.DATE:  # neighbours differ at the end
                    text = "…" + text[len(text) - width + 1 :]
                text = fit(text, width, right=is_right)
                if is_selected and place == current:
                    line += [("  ", ""), (text, f"{look.removesuffix('+underline')}+reverse")]
                elif look:  # no underline beneath the padding
                    core = text.strip()
                    start = text.index(core) if core else 0
                    line += [("  " + text[:start], ""), (core, look), (text[start + len(core) :], "")]
                else:
                    line.append((f"  {text}", "strong" if is_selected else ""))
        if places[-1] < len(table.names) - 1:
            header.append((" ┊"[left - self.size.width :], "faint"))
        return lines

    def _brief(self, place: int, cell: str) -> str:
        table = self._session.table
        if table.likely_role(table.names[place]) is Role.MEASUREMENT:
            return unpadded(cell)
        return cell.removesuffix(self._endings[place])

    def _width(self, place: int, page: list[ShownRow], room: int, *, is_current: bool) -> int:
        """In a narrow pane, long names and cells give way to more columns."""
        widest = WIDEST if self.size.width >= NARROW else max(room // 2 - GAP, 1)
        name = min(width_of(printable(self._session.table.names[place])) + is_current, widest)
        cells = max([self._usual[place], *(len(self._brief(place, shown.cells[place])) for shown in page)])
        return GAP + max(name, min(cells, WIDEST if is_current else widest))

    def _gutter(self, shown: ShownRow, digits: int, has_score: bool) -> Line:
        is_selected = shown.row == self._session.cursor.row
        if kind := shown.worst_kind(self._session.score_threshold):
            sign = FLAGGED, family(kind)
        else:
            sign = STATUS_MARKS[max(shown.statuses.values())] if shown.statuses else (" ", "")
        score = f" {phrases.score(shown.score):>{SCORE}}" if has_score else ""
        number = f"{shown.row + 1:>{digits},}{score}", "strong" if is_selected else "faint"
        return [("▸" if is_selected else " ", "key"), sign, number]

    def row_in_view(self) -> int:
        """The cursor's, unless the table has been sorted or scrolled away from it."""
        row, rows = self._session.cursor.row, self._page[1]
        return row if row in rows or not rows else rows[0]

    def columns_to_page(self, direction: int) -> int:
        """How many columns away the first one out of view is."""
        place = current = self._session.table.place(self._session.cursor.column)
        while place in self._spans:
            place += direction
        return place - current

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        self.call_later(self._show_scrolled)

    def _show_scrolled(self) -> None:
        if self._controller.takes_clicks:
            with self._controller.guarded():
                self.show()

    def on_click(self, event: events.Click) -> None:
        controller, session, offset = self._controller, self._session, event.get_content_offset(self)
        if offset is None or offset.y > len(self._page[1]) or not controller.takes_clicks:
            return
        column = next((session.table.names[at] for at, span in self._spans.items() if offset.x in span), None)
        if offset.y:
            controller.select_cell(self._page[1][offset.y - 1], column)
        elif column:
            session.select(session.cursor.row, column, session.cursor.scope)
            browsing.sort_by_column(controller)
        else:
            browsing.sort_by_score(controller)
