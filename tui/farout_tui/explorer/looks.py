"""Colours, from the terminal's own sixteen, so that they suit a dark one and a light one alike."""

from collections.abc import Iterable
from functools import cache
from typing import Literal

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.color import Color
from textual.content import Content
from textual.filter import LineFilter
from textual.strip import Strip
from textual.style import Style as TextualStyle
from textual.theme import Theme

from farout.views.queue import Fate
from farout_tui.text import COLOURS, FLAGGED, Line, to_ascii

THEME = Theme(
    name="terminal",
    ansi=True,
    primary="ansi_bright_blue",
    secondary="ansi_cyan",
    accent="ansi_bright_blue",
    warning="ansi_yellow",
    error="ansi_red",
    success="ansi_green",
    **dict.fromkeys(("foreground", "background", "surface", "panel", "boost"), "ansi_default"),  # type: ignore[arg-type]
    variables={
        "ansi-background": "ansi_default",
        "ansi-foreground": "ansi_default",
        "border": "ansi_bright_blue",
        "border-blurred": "ansi_bright_black",
        "block-cursor-foreground": "ansi_bright_white",
        "block-cursor-background": "ansi_blue",
        "footer-key-foreground": "ansi_bright_blue",
        "input-cursor-background": "ansi_default",
        "input-cursor-foreground": "ansi_default",
        "input-cursor-text-style": "reverse",
        "input-selection-background": "ansi_blue",
        "input-selection-foreground": "ansi_bright_white",
        "scrollbar": "ansi_bright_black",
        **dict.fromkeys(
            ("scrollbar-background", "scrollbar-background-hover", "scrollbar-background-active"),
            "ansi_default",
        ),
    },
)

_CLASSES = ("bright_blue", "red", "green", "magenta", "cyan", "yellow", "default", "bright_black")
LOOKS = {
    "": "",
    "strong": "bold",
    "faint": "dim",
    "reverse": "reverse",
    "struck": "dim strike",
    "key": "bold ansi_bright_blue",
    "flagged": "bold ansi_red",
    "offending": "bold underline ansi_red",
    "evidence": "bold ansi_bright_blue",
    "good": "ansi_green",
    "expected": "bold ansi_green",
    "event": "bold ansi_magenta",
    "data": "ansi_bright_blue",
    "selected": "bold",
    "axis": "dim",
    "fence": "ansi_yellow",
    "band": "ansi_green",
    "others": "ansi_bright_black",
    "line 0": "ansi_green",
    "line 1": "ansi_magenta",
    **{f"class {place}": f"ansi_{colour}" for place, colour in enumerate(_CLASSES)},
    **{colour: f"bold ansi_{colour}" for colour in COLOURS},
    "blue": "bold ansi_bright_blue",
}
FATES = {
    Fate.OPEN: (FLAGGED, "flagged"),
    Fate.KEPT: ("✓", "good"),
    Fate.DROPPED: ("⊘", "event"),
    Fate.CORRECTED: ("=", "good"),
}


@cache
def style(look: str) -> TextualStyle:
    """Looks are joined with +."""
    return TextualStyle.parse(" ".join(LOOKS.get(part, "") for part in look.split("+")))


def content(*lines: Line) -> Content:
    """Text from the data never passes through markup."""
    return Content("\n").join(
        Content.assemble(*((text, style(look)) for text, look in line)) for line in lines
    )


def rich_text(line: Line, justify: Literal["left", "right"] = "left") -> Text:
    return Text.assemble(*((text, _rich_style(look)) for text, look in line), justify=justify, no_wrap=True)


def strip(line: Line, width: int, base: Style) -> Strip:
    segments = [Segment(text, base + _rich_style(look)) for text, look in line]
    return Strip(segments).adjust_cell_length(width, base)


@cache
def _rich_style(look: str) -> Style:
    return style(look).rich_style


class AsciiFilter(LineFilter):
    """Textual's borders and scrollbars have no ASCII form, so every line passes through this."""

    def apply(self, segments: Iterable[Segment], background: Color) -> list[Segment]:
        return [Segment(to_ascii(text), *rest) for text, *rest in segments]  # type: ignore[arg-type]
