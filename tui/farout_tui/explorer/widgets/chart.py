"""The chart's pane."""

from dataclasses import dataclass

from textual import events
from textual.content import Content
from textual.geometry import Offset
from textual.message import Message

from farout.wording import printable
from farout_tui.explorer.session import Session
from farout_tui.explorer.theme import content
from farout_tui.explorer.widgets.line_view import LineView


class ChartView(LineView):
    @dataclass
    class Clicked(Message):
        offset: Offset

    _titled: object = None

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
            legend = picture.chart.legend(has_fences=bool(picture.marks.fences(result, row).any()))
            zoom = f", zoomed {2**plot.zoom}×" if plot.zoom > 0 else ""
            self.border_title, self.border_subtitle = Content(printable(plot.title) + zoom), content(legend)
        self.draw(picture.chart.lines(picture.marks, result, row, session.item))

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) is not None:
            self.post_message(self.Clicked(offset))
