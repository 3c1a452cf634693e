"""How text and keys are shown. The terminal's own sixteen colours suit a dark one and a light one alike."""

from collections.abc import Iterable
from functools import cache, lru_cache
from typing import ClassVar, Literal

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.color import Color
from textual.content import Content
from textual.filter import LineFilter
from textual.keys import format_key
from textual.scrollbar import ScrollBar, ScrollBarRender
from textual.strip import Strip
from textual.style import Style as TextualStyle
from textual.theme import Theme

from farout.views.queue import ReviewStatus
from farout_tui.text import COLOURS, FLAGGED, Line, to_ascii

THEME = Theme(
    name="terminal",
    ansi=True,
    primary="ansi_cyan",
    secondary="ansi_blue",
    accent="ansi_cyan",
    warning="ansi_yellow",
    error="ansi_red",
    success="ansi_green",
    **dict.fromkeys(("foreground", "background", "surface", "panel", "boost"), "ansi_default"),  # type: ignore[arg-type]
    variables={
        "ansi-background": "ansi_default",
        "ansi-foreground": "ansi_default",
        "border": "ansi_cyan",
        "border-blurred": "ansi_bright_black",
        "block-cursor-foreground": "ansi_bright_white",
        "block-cursor-background": "ansi_blue",
        "footer-key-foreground": "ansi_cyan",
        "input-selection-background": "ansi_blue",
        "input-selection-foreground": "ansi_bright_white",
        "scrollbar": "ansi_bright_black",
        **dict.fromkeys(
            ("scrollbar-background", "scrollbar-background-hover", "scrollbar-background-active"),
            "ansi_default",
        ),
    },
)

# Red comes last, since it means flagged.
_CLASSES = ("cyan", "yellow", "bright_blue", "magenta", "green", "default", "bright_black", "red")
STYLES = {
    "": "",
    "strong": "bold",
    "faint": "dim",
    "reverse": "reverse",
    "struck": "dim strike",
    "key": "bold ansi_cyan",
    "flagged": "bold ansi_red",
    "offending": "bold underline ansi_red",
    "evidence": "bold ansi_cyan",
    "good": "ansi_green",
    "expected": "bold ansi_green",
    "event": "bold ansi_magenta",
    "data": "ansi_cyan",
    "selected": "bold",
    "axis": "dim",
    "fence": "ansi_yellow",
    "band": "dim ansi_green",
    "others": "dim",
    "line 0": "ansi_green",
    "line 1": "ansi_magenta",
    **{f"class {place}": f"ansi_{colour}" for place, colour in enumerate(_CLASSES)},
    **{colour: f"bold ansi_{colour}" for colour in COLOURS},
    "blue": "bold ansi_bright_blue",
}
_KEY_NAMES = {"pageup": "PgUp", "pagedown": "PgDn", "escape": "Esc"}
_KEY_NAMES |= {key: key.capitalize() for key in ("enter", "tab", "home", "end", "space")}
STATUS_MARKS = {
    ReviewStatus.OPEN: (FLAGGED, "flagged"),
    ReviewStatus.KEPT: ("✓", "good"),
    ReviewStatus.DROPPED: ("⊘", "event"),
    ReviewStatus.CORRECTED: ("=", "good"),
}


@cache
def style(look: str) -> TextualStyle:
    """`look` is a key of STYLES, or several joined with +."""
    return TextualStyle.parse(" ".join(STYLES.get(part, "") for part in look.split("+")))


def content(*lines: Line) -> Content:
    """Text from the data never passes through markup."""
    return Content("\n").join(
        Content.assemble(*((text, style(look)) for text, look in line)) for line in lines
    )


def spelled(keys: str) -> str:
    """The first of a binding's keys, as the help names it."""
    *modifiers, key = keys.split(",")[0].split("+")
    name = _KEY_NAMES.get(key) or format_key(key)
    return "-".join([*map(str.capitalize, modifiers), name.upper() if "ctrl" in modifiers else name])


def key_link(key: str, label: str, after: str = "") -> str:
    """Markup for a label on which a click presses a key."""
    return f"[@click=app.simulate_key('{key}')][b $primary]{label}[/]{after}[/]"


def rich_text(line: Line, justify: Literal["left", "right"] = "left") -> Text:
    return Text.assemble(*((text, _rich_style(look)) for text, look in line), justify=justify, no_wrap=True)


def strip(line: Line, width: int, *, is_dim: bool) -> Strip:
    segments = [Segment(text, _rich_style(f"{look}+faint" if is_dim else look)) for text, look in line]
    return Strip(segments).adjust_cell_length(width, _rich_style(""))


@cache
def _rich_style(look: str) -> Style:
    return style(look).rich_style


class WholeCellScrollBar(ScrollBarRender):
    """Part of a cell needs a background colour to draw in, and the terminal's own is not known."""

    VERTICAL_BARS: ClassVar[list[str]] = [" "] * 8


ScrollBar.renderer = WholeCellScrollBar


class DefaultColourFilter(LineFilter):
    """Each run of text starts in the terminal's own colours, so naming those again only costs bytes."""

    def apply(self, segments: Iterable[Segment], background: Color) -> list[Segment]:
        return list(
            Segment.simplify(
                Segment(text, _without_default_colours(look), *rest) for text, look, *rest in segments
            )
        )


@lru_cache(1024)
def _without_default_colours(look: Style | None) -> Style | None:
    if not look:
        return look
    colours = (None if not colour or colour.is_default else colour for colour in (look.color, look.bgcolor))
    return look.without_color + Style.from_color(*colours) + Style.from_meta(look.meta)


class AsciiFilter(LineFilter):
    """Textual's borders and scrollbars have no ASCII form, so every line passes through this."""

    def apply(self, segments: Iterable[Segment], background: Color) -> list[Segment]:
        return [Segment(to_ascii(text), *rest) for text, *rest in segments]  # type: ignore[arg-type]
