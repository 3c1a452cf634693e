"""Widgets that send only what has changed, since over SSH every byte is time."""

from collections.abc import Sequence
from itertools import zip_longest

from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget
from textual.widgets import Static

from farout_tui.explorer.theme import content, strip
from farout_tui.text import Line, plain, width_of


class Lines(Static):
    """Text of a size that the stylesheet fixes."""

    class Resized(Message):
        """Some part of the screen has another size, and should be drawn for it."""

    _lines: Sequence[Line] = ()

    def show(self, *lines: Line) -> None:
        if lines != self._lines:
            self._lines = lines
            self.update(content(*lines), layout=False)

    def on_resize(self) -> None:
        self.post_message(self.Resized())


class LineView(Widget):
    """Lines for Textual's line API."""

    _lines: Sequence[Line] = ()

    def draw(self, lines: Sequence[Line]) -> None:
        olds, self._lines = self._lines, lines
        for y, (old, new) in enumerate(zip_longest(olds, lines, fillvalue=Line())):
            if old != new:
                self.refresh(Region(0, y, max(width_of(plain(line)) for line in (old, new)), 1))

    def render_line(self, y: int) -> Strip:
        return strip(
            self._lines[y] if y < len(self._lines) else [], self.size.width, is_dim=bool(self.rich_style.dim)
        )

    def on_resize(self) -> None:
        self.post_message(Lines.Resized())
