"""The list of problems, and across it the threshold's line, which holds the method and the threshold."""

from textual import events

from farout.report import phrases
from farout.views.chart.families import family
from farout.views.cleaning import ReviewStatus
from farout.views.column_summaries import BINS
from farout.views.problem_list import CELL, COLUMN, SEARCH, Entry
from farout.views.queue import WHOLE_ROW
from farout.wording import printable
from farout_tui.explorer.controller import Controller
from farout_tui.explorer.theme import STATUS_MARKS
from farout_tui.explorer.widgets.line_view import LineView
from farout_tui.explorer.widgets.row_pane import Sparklines
from farout_tui.text import FENCE, Line, fit, plain, shortened, width_of

ROOMY = 110  # cells, from which a line has its kind too
KIND = 10  # cells


class ProblemPane(LineView, can_focus=True):
    """The list may be millions long, so only the lines in view exist."""

    def __init__(self, controller: Controller, classes: str) -> None:
        super().__init__(classes=classes)
        self._controller, self._session = controller, controller.session
        self._sparklines = Sparklines(self._session.table)
        self._longest_name = max(map(width_of, self._session.table.names))
        self._top = 0
        self._listed: list[int | None] = []  # what is in view; None is the threshold's line
        self._buttons: dict[str, range] = {}  # on that line, by the key that a click presses

    def wanted_height(self, near_misses: int) -> int:
        lines = self._session.lines
        return 2 + lines.rule + min(len(lines) - lines.rule, near_misses)

    def show(self) -> None:
        lines, current, height = self._session.lines, self._session.nearest_line, max(self.size.height - 2, 0)
        margin = min(height // 4, 2)
        top = min(max(self._top, current + margin + 1 - height), current - margin, len(lines) - height)
        self._top = top = max(top, 0)
        end = min(top + height, len(lines))
        # The threshold's line stays at the edge when its place is out of view.
        rule = max(min(lines.rule, end), top)
        self._listed = [*range(top, rule), None, *range(rule, end)]
        more = lines.rule - end
        shown = (self._rule(more) if line is None else self._line(line) for line in self._listed)
        self.draw([self._header(), *shown])
        title = (
            "Findings" if lines.opened else "Columns" if self._session.data.problems.is_clear else "Problems"
        )
        if title != self.border_title:  # a new title sends the whole pane again
            self.border_title = title

    def _widths(self) -> tuple[int, int, int, int, int]:
        """Of the number of rows, the column, the kind, the reason and the fix."""
        width, is_roomy = self.size.width, self.size.width >= ROOMY
        rows = max(len(f"{self._session.table.rows:,}"), 4)
        name = max(min(self._longest_name + 3, width // 5), 6)
        kind, fix = (KIND + 2, 24) if is_roomy else (0, 10)
        return rows, name, kind, max(width - rows - name - kind - fix - 10, 0), fix

    def _header(self) -> Line:
        (rows, name, kind, reason, fix), lines = self._widths(), self._session.lines
        is_clear = self._session.data.problems.is_clear and not lines.open
        first = "" if is_clear else "Row" if lines.opened else "Rows"
        middle = (
            fit("Shape", BINS + 2) + "Values"
            if is_clear
            else "Finding (Esc goes back)"
            if lines.opened
            else "Problem"
        )
        last = fit("" if is_clear else "Fix", fix)
        middle = fit(middle if is_clear else fit("Kind", kind) + middle, kind + reason)
        return [(f"   {first:>{rows}}  {fit('Column', name)}  {middle}  {last}", "faint")]

    def _line(self, line: int) -> Line:
        session, entry = self._session, self._session.lines[line]
        (rows, name, kind, reason, fix), scope = self._widths(), entry.cursor.scope
        is_open, is_near = entry.status is ReviewStatus.OPEN, line >= session.lines.rule
        look = "faint" if is_near or not is_open else ""
        colour = look or (family(entry.kind) if entry.kind else "key")
        sign, sign_look = STATUS_MARKS[entry.status]
        if is_open:
            sign, sign_look = "/" if scope == SEARCH else sign if entry.flags else " ", colour
        amount = f"{entry.cursor.row + 1:,}" if session.lines.opened else f"{entry.rows:,}"
        amount = "" if scope == COLUMN or (is_near and not session.lines.opened) else amount
        spans: Line = [
            (f"{sign} ", sign_look),
            (f"{amount:>{rows}}  ", colour),
            (f"{_names(entry.names, name)}  ", look or "strong"),
            (fit(entry.kind, kind), colour),
        ]
        if scope == COLUMN:
            shape = fit(self._sparklines.shape(entry.cursor.column), BINS + 2)
            spans[-1:] = [(shape, "data"), (fit(entry.reason, max(kind + reason + fix - BINS, 0)), "")]
        else:
            spans.append(
                (fit(self._words(entry, is_near=is_near), reason if entry.fix else reason + fix + 2), look)
            )
            spans += [(f"  {fit(entry.fix, fix)}", "expected" if is_open else sign_look)] if entry.fix else []
        if line != session.line:
            return [(" ", ""), *spans]
        if not session.cursor.scope:  # the cursor is among the rows, on a cell of this problem
            return [("▸", "key"), *spans]
        return [(fit("▸" + plain(spans), self.size.width), "cursor")]

    def _words(self, entry: Entry, *, is_near: bool) -> str:
        text = entry.reason.removeprefix(f"{entry.cursor.column}: ")
        if not entry.is_example:
            return text
        if entry.rows > 1 and entry.cursor.scope != CELL:
            return f"{text}; and others" if entry.flags else text
        is_placed = self._session.lines.opened or entry.cursor.kind not in ("", WHOLE_ROW)
        about = [] if is_placed else [f"row {entry.cursor.row + 1:,}"]
        about += [f"score {phrases.score(entry.score)}"] if is_near else []
        return f"{', '.join(about)}: {text}" if about else text

    def _rule(self, more: int) -> Line:
        session = self._session
        setting = phrases.setting(session.settings.spec, session.threshold).split(" ", 2)
        method, threshold = " ".join([setting[0], *setting[2:]]), setting[1]
        after = f"↓ {more:,} more" if more > 0 else "near misses below" if more < 0 else ""
        parts = [
            (f"{FENCE * 2} threshold ", "rule", "t"),
            (" - ", "strong", "minus"),
            (threshold, "strong", ""),
            (" + ", "strong", "plus"),
            (f" {FENCE * 2} method ", "rule", ""),
            (f"{shortened(method, 30)} ▾", "strong", "m"),
            (f" {FENCE * 2}", "rule", ""),
            (f" {after} " if after else "", "strong" if more > 0 else "rule", ""),
        ]
        self._buttons, left = {}, 0
        for text, _, key in parts:
            self._buttons[key] = range(left, left := left + width_of(text))
        return [*((text, look) for text, look, _ in parts), (FENCE * (self.size.width - left), "rule")]

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is None or not 0 < offset.y <= len(self._listed) or not self._controller.takes_clicks:
            return
        if (line := self._listed[offset.y - 1]) is not None:
            self._controller.go_to_line(line)
        elif key := next((key for key, span in self._buttons.items() if offset.x in span), None):
            self.app.simulate_key(key)

    def on_mouse_scroll_down(self) -> None:
        self._scroll(1)

    def on_mouse_scroll_up(self) -> None:
        self._scroll(-1)

    def _scroll(self, lines: int) -> None:
        if self._controller.takes_clicks:
            self._controller.go_to_line(self._session.nearest_line + lines)


def _names(columns: tuple[str, ...], width: int) -> str:
    if width_of(whole := printable(", ".join(columns))) <= width or not columns[1:]:
        return fit(shortened(whole, width), width)
    more = f" +{len(columns) - 1}"
    return fit(shortened(columns[0], width - len(more)) + more, width)
