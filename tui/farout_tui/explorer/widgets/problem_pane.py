"""The list of problems, and across it the threshold's line, which holds the method and the threshold."""

from textual import events

from farout.report import phrases
from farout.views.chart.families import family
from farout.views.cleaning import ReviewStatus
from farout.views.column_summaries import BINS
from farout.views.problem_list import CELL, COLUMN, PROBLEM, SEARCH, Entry
from farout.views.queue import WHOLE_ROW
from farout.wording import count, printable
from farout_tui.explorer.controller import Controller
from farout_tui.explorer.theme import STATUS_MARKS
from farout_tui.explorer.widgets.line_view import LineView
from farout_tui.explorer.widgets.row_pane import Sparklines
from farout_tui.text import FENCE, Line, Span, fit, plain, shortened, width_of

ROOMY = 110  # cells, from which a line has its kind too
KIND = 10  # cells
LEAD = 20  # cells of the threshold's line for what is under it, so that its buttons stay in place
# The reasons of these kinds open with the evidence, so one that is cut short would not come to its point.
GISTS = {"spelling": "misspelt", "date": "odd date", "spike": "spike"}


class ProblemPane(LineView, can_focus=True):
    """The list may be millions long, so only the lines in view exist."""

    def __init__(self, controller: Controller, classes: str) -> None:
        super().__init__(classes=classes)
        self._controller, self._session = controller, controller.session
        self._sparklines = Sparklines(self._session.table)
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

    def _widths(self) -> tuple[int, int, int, int]:
        """Of the number of rows, the column, the kind, and the rest."""
        width = self.size.width
        rows = max(len(f"{self._session.table.rows:,}"), 4)
        name = max(min(self._session.data.problems.longest_name, width // 5), len("whole row"))
        kind = KIND + 2 if width >= ROOMY else 0
        return rows, name, kind, max(width - rows - name - kind - 8, 0)

    def _header(self) -> Line:
        (rows, name, kind, _), lines = self._widths(), self._session.lines
        if self._session.data.problems.is_clear and not lines.open:
            first, last = "", fit("Shape", BINS + 2) + "Values"
        elif lines.opened:
            first, last = "Row", fit("Kind", kind) + "Finding (Esc goes back)"
        else:
            first, last = "Rows", fit("Kind", kind) + "Problem"
        return [(f"   {first:>{rows}}  {fit('Column', name)}  {last}", "faint")]

    def _line(self, line: int) -> Line:
        session, entry = self._session, self._session.lines[line]
        (rows, name, kind, rest), scope = self._widths(), entry.cursor.scope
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
        ]
        if scope == COLUMN:
            shape = fit(self._sparklines.shape(entry.cursor.column), BINS + 2)
            spans += [(shape, "data"), (fit(entry.reason, max(kind + rest - BINS - 2, 0)), "")]
        else:
            outcome, outcome_look = _outcome(entry, rest // 3)
            room = max(rest - width_of(outcome), 0)
            words = self._words(entry, room, has_kind=bool(kind))
            spans += [(fit(entry.kind, kind), colour), (fit(words, room), look), (outcome, outcome_look)]
        if line != session.line:
            return [(" ", ""), *spans]
        if not session.cursor.scope:  # the cursor is among the rows, on a cell of this problem
            return [("▸", "key"), *spans]
        return [(fit("▸" + plain(spans), self.size.width), "cursor")]

    def _words(self, entry: Entry, room: int, *, has_kind: bool) -> str:
        """The reason, with the row that it speaks of if there is room."""
        whole = text = entry.reason.removeprefix(f"{entry.cursor.column}: ")
        if entry.is_example and entry.rows > 1 and entry.cursor.scope != CELL:
            whole = f"{text}; and others"
        elif entry.is_example and not self._session.lines.opened and entry.cursor.kind in ("", WHOLE_ROW):
            whole = f"row {entry.cursor.row + 1:,}: {text}"
        if width_of(whole) <= room:
            return whole
        if width_of(text) > room and not entry.columns[1:]:
            text = text.removeprefix(f"{entry.cursor.column} is ")
        is_cut = width_of(text) > room and not (has_kind or entry.fix)
        return f"{GISTS[entry.kind]}: {text}" if is_cut and entry.kind in GISTS else text

    def _rule(self, more: int) -> Line:
        session, spec = self._session, self._session.settings.spec
        name, threshold, *rest = phrases.setting(spec, session.threshold).split(" ", 2)
        is_whole_scan = name == "scan" and not (rest or spec.only or spec.skip)
        method = "scan (all checks)" if is_whole_scan else " ".join([name, *rest])
        is_of_problems = more <= len(session.lines.open) and not session.lines.opened
        is_of_problems &= not session.data.problems.is_clear
        above = count(more, "more problem") if is_of_problems else f"{more:,} more"
        under = f" ↓ {above} " if more > 0 else " ↓ near misses " if more < 0 else ""
        parts = [
            (FENCE, "rule", ""),
            (under, "strong" if more > 0 else "rule", ""),
            (f"{FENCE * max(LEAD - len(under), 2)} threshold ", "rule", "t"),
            (f"{threshold:<4} ", "strong", ""),
            (" - ", "cursor+strong", "minus"),
            (" ", "", ""),
            (" + ", "cursor+strong", "plus"),
            (f" {FENCE * 2} method ", "rule", ""),
            (f"{shortened(method, 30)} ", "strong", ""),
            (" m ", "cursor+strong", "m"),
            (" ", "", ""),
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


def _outcome(entry: Entry, width: int) -> Span:
    """What ends a line: what was done, the fix, or why it has no flag."""
    if entry.status is not ReviewStatus.OPEN:
        return f"  {shortened(entry.fix, width)}", STATUS_MARKS[entry.status][1]
    if entry.fix:
        return f"  fix: {fix}" if width_of(
            fix := printable(entry.fix)
        ) < width - 2 else "  has a fix", "expected"
    return "  not flagged" * (entry.cursor.scope == PROBLEM and not entry.flags), "faint"


def _names(columns: tuple[str, ...], width: int) -> str:
    if not columns[1:]:
        return fit(shortened(columns[0], width), width)
    whole, brief = ", ".join(columns), f"{columns[0]} and {len(columns) - 1} more"
    return fit(brief if width_of(brief) <= width < width_of(whole) else whole, width)
