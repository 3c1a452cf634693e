"""A widget that sends only what has changed, since over SSH every byte is time."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from farout_tui.explorer.theme import strip
from farout_tui.text import Line, Span, plain, width_of

_SPACE = " ", ""


class LineView(Widget):
    """Styled lines, drawn through Textual's line API."""

    class Resized(Message):
        """Some part of the screen has another size, and should be drawn for it."""

    _lines: Sequence[Line] = ()

    def draw(self, lines: Sequence[Line]) -> None:
        olds, self._lines = self._lines, lines
        for y, (old, new) in enumerate(zip_longest(olds, lines, fillvalue=Line())):
            if old != new and (width := _changed(old, new)):
                self.refresh(Region(0, y, width, 1))

    def render_line(self, y: int) -> Strip:
        return strip(
            self._lines[y] if y < len(self._lines) else [], self.size.width, is_dim=bool(self.rich_style.dim)
        )

    def on_resize(self) -> None:
        self.post_message(self.Resized())


def _changed(old: Line, new: Line) -> int:
    """How far into the line the last change is. Textual sends a line from the widget's edge in any case."""
    if any(width_of(text) != len(text) for text in (plain(old), plain(new))):  # some characters are wide
        return max(width_of(plain(old)), width_of(plain(new)))
    pairs = zip_longest(_cells(old), _cells(new), fillvalue=_SPACE)
    return max((x for x, (one, other) in enumerate(pairs, 1) if one != other), default=0)


def _cells(line: Line) -> Iterator[Span]:
    for text, look in line:
        colours_space = any(word in look for word in ("cursor", "reverse", "underline", "struck"))
        yield from ((sign, look) if sign != " " or colours_space else _SPACE for sign in text)
