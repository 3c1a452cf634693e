"""The widget that every part of the screen is: it shows the lines that it is given, and reports the mouse."""

from functools import cache
from itertools import takewhile, zip_longest

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from farout_tui.text import Line, plain, to_ascii, width_of

# The terminal's own 16 colours: right on any background, and the fewest bytes.
LOOKS = {
    "": "none",
    "accent": "bold cyan",
    "axis": "dim",
    "bar": "reverse",
    "bar-strong": "reverse bold",
    "chosen": "reverse",
    "chosen-flagged": "reverse bold red",
    "faint": "dim",
    "fence": "yellow",
    "flagged": "bold red",
    "header": "bold underline",
    "key": "bold",
    "ordinary": "yellow",
    "point": "cyan",
    "squashed": "green",
    "title": "bold",
} | {f"kind{n}": colour for n, colour in enumerate(["cyan", "magenta", "green", "blue", "yellow", "none"])}


@cache
def _style(look: str) -> Style:
    return Style.parse(LOOKS[look])


class Panel(Widget):
    """Repaints only the cells that changed, since over SSH each one costs bytes."""

    ALLOW_SELECT = False

    class Pointed(Message):
        """A click, or a turn of the wheel by `wheel` lines."""

        def __init__(self, panel: "Panel", column: int, line: int, wheel: int = 0) -> None:
            super().__init__()
            self.panel, self.column, self.line, self.wheel = panel, column, line, wheel

    def __init__(self, name: str, ascii_only: bool) -> None:
        super().__init__(id=name)
        self.lines: list[Line] = []
        self._ascii_only = ascii_only

    def show(self, lines: list[Line]) -> None:
        before, self.lines = self.lines, lines
        blank: Line = []
        for y, (old, new) in enumerate(zip_longest(before, lines, fillvalue=blank)):
            if old != new:
                self.refresh(_changed(old, new, y))

    def render_line(self, y: int) -> Strip:
        line = self.lines[y] if y < len(self.lines) else []
        segments = [
            Segment(to_ascii(text) if self._ascii_only else text, _style(look)) for text, look in line if text
        ]
        return Strip(segments).adjust_cell_length(self.size.width, _style("")).simplify()

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self.post_message(self.Pointed(self, event.x, event.y))

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self.post_message(self.Pointed(self, event.x, event.y, 1))

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self.post_message(self.Pointed(self, event.x, event.y, -1))


def _changed(old: Line, new: Line, y: int) -> Region:
    """The stretch of a line outside which both are the same."""
    old_width, new_width = width_of(plain(old)), width_of(plain(new))
    start, end = _shared_width(old, new), _shared_width(old[::-1], new[::-1]) if old_width == new_width else 0
    return Region(start, y, max(old_width, new_width) - end - start, 1)


def _shared_width(old: Line, new: Line) -> int:
    same = takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False))
    return sum(width_of(text) for (text, _), _ in same)
