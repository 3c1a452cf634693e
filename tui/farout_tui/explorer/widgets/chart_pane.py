"""The chart's pane and, for a chart of two classes, the table of how well each line parts them."""

from textual import events
from textual.content import Content

from farout.findings import Finding
from farout.views.chart.boundaries import EXAMPLE, MarginSums, winner
from farout.wording import number, printable
from farout_tui.explorer.controller import Controller
from farout_tui.explorer.session import Session
from farout_tui.explorer.theme import content
from farout_tui.explorer.widgets.line_view import LineView
from farout_tui.text import Line, wrapped

MARGINS = "A row's margin is its distance from a line, negative on the wrong side. "
OF_EXAMPLE = "Added up as they are, one far row makes line 2 win. Squashed to 0–1 first, each has one vote."
AGREED = "With no far row on the wrong side, the plain sum and the squashed one pick the same line."
OF_FITS = "Squashing each to 0–1 stops a far row from dragging the line, as it does the ordinary one."
AT_LENGTH = (
    "The squashed sum adds σ(margin), with σ(t) = 1/(1+e^-t): nearly 1 for a row well on its own side, "
    "and nearly 0 for one on the wrong side, however far. Press a for the fitted models."
)
TALL = 11  # lines


class ChartPane(LineView):
    def __init__(self, controller: Controller, classes: str) -> None:
        super().__init__(classes=classes)
        self._controller = controller
        self._titled: object = None  # the chart that the title is for

    def show(self, session: Session) -> None:
        """A chart of another fit or view stays as it is, until the new one is ready."""
        if not (picture := session.picture):
            self._titled = self.border_title = self.border_subtitle = None
            self.draw([])
            return
        if picture.data.request.fit != session.data.request.fit:
            return
        result, row, plot = session.result, session.cursor.row, picture.marks.plot
        if self._titled is not picture.chart:  # a new title sends the whole pane again
            self._titled = picture.chart
            legend = picture.chart.legend(picture.marks, result)
            zoom = f", zoomed {2**plot.zoom}×" if plot.zoom > 0 else ""
            self.border_title, self.border_subtitle = Content(printable(plot.title) + zoom), content(legend)
        entry, item = session.entry, session.item
        if session.lingering and session.lingering != session.state.view:  # the cursor has moved on
            entry, item, row = None, None, session.lingering.centre
        is_unflagged = (
            entry and not (entry.flags or isinstance(item, Finding)) and entry.columns[0] in plot.columns
        )
        unflagged = (entry.kind, session.selected_rows) if entry and is_unflagged else None
        self.draw(picture.chart.lines(picture.marks, result, row, item, unflagged))

    def on_click(self, event: events.Click) -> None:
        offset, session = event.get_content_offset(self), self._controller.session
        if offset is not None and self._controller.takes_clicks and (picture := session.picture):
            row = picture.marks.nearest(picture.chart.cell_at(*offset), session.score_threshold)
            if row is not None:
                self._controller.select_cell(row)


class MarginTable(LineView):
    BORDER_TITLE = "Which line is better?"

    def show_for(self, session: Session, *, has_room: bool) -> bool:
        """Whether it is shown. On a small screen only the example is worth the room."""
        if not (sums := session.picture.sums if session.picture else []):
            return False
        is_example = [line.line for line in sums] == list(EXAMPLE)  # only its lines share a scale
        if not (is_example or has_room):
            return False
        header: Line = [(f"{'':<12}{'errors':>6}{'sum':>8}  {'squashed':>9}", "faint")]
        rows = [_row(own, _look(place, sums), sums if is_example else []) for place, own in enumerate(sums)]
        is_agreed = max(sums, key=lambda own: own.plain).line == winner(sums)
        moral = OF_FITS if not is_example else AGREED if is_agreed else OF_EXAMPLE
        words = wrapped([(MARGINS + moral, "")], *self.size)
        if self.size.height >= TALL:
            words = [[], *words, [], *wrapped([(AT_LENGTH, "faint")], *self.size)]
        self.draw([header, *rows, *words])
        return True


def _look(place: int, sums: list[MarginSums]) -> str:
    return f"line {int(sums[place].line == best) if (best := winner(sums)) else place}"


def _row(own: MarginSums, look: str, rivals: list[MarginSums]) -> Line:
    line: Line = [(own.line.ljust(12), look), (f"{own.errors:>6,}", "")]
    for name, width in (("plain", 8), ("squashed", 9)):
        value = getattr(own, name)
        text = number(value, 3).replace("-", "−").rjust(width)
        wins = bool(rivals) and value == max(getattr(rival, name) for rival in rivals)
        line.append((f"{text} ◀", "strong") if wins else (f"{text}  ", ""))
    return line
