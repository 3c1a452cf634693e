"""A widget that sends only what has changed, since over SSH every byte is time."""

from collections.abc import Sequence
from itertools import zip_longest

from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from farout_tui.explorer.theme import strip
from farout_tui.text import Line, plain, width_of


class LineView(Widget):
    """Styled lines, drawn through Textual's line API."""

    class Resized(Message):
        """Some part of the screen has another size, and should be drawn for it."""

    _lines: Sequence[Line] = ()

    def draw(self, lines: Sequence[Line]) -> None:
        olds, self._lines = self._lines, lines
        for y, (old, new) in enumerate(zip_longest(olds, lines, fillvalue=Line())):
            if old != new:
                start, end = _changed(old, new)
                self.refresh(Region(start, y, end - start, 1))

    def render_line(self, y: int) -> Strip:
        return strip(
            self._lines[y] if y < len(self._lines) else [], self.size.width, is_dim=bool(self.rich_style.dim)
        )

    def on_resize(self) -> None:
        self.post_message(self.Resized())


def _changed(old: Line, new: Line) -> tuple[int, int]:
    """The cells from the first that differs to the last."""
    if any(
        width_of(text) != len(text) for text in (plain(old), plain(new))
    ):  # half a character can't be sent
        return 0, max(width_of(plain(old)), width_of(plain(new)))
    olds, news = ([(sign, look) for text, look in line for sign in text] for line in (old, new))
    places = [
        x for x, (one, other) in enumerate(zip_longest(olds, news, fillvalue=(" ", ""))) if one != other
    ]
    return (places[0], places[-1] + 1) if places else (0, 1)
