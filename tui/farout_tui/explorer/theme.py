"""How text and keys are shown. Each colour has one meaning, and the background is the terminal's own."""

from collections.abc import Iterable
from functools import cache, lru_cache
from typing import ClassVar, Literal

from rich.color import ColorSystem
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

from farout.views.cleaning import ReviewStatus
from farout_tui.text import COLOURS, FLAGGED, Line, to_ascii

# Each is one of xterm's 256 colours, and a middle tone, which can be read on a dark and on a light screen.
PALETTE = {
    "red": "#ff005f",  # a value that is too far out, and whatever else is wrong
    "yellow": "#af8700",  # a value that was written wrongly
    "magenta": "#d75fd7",  # a value that the rest of the table contradicts
    "violet": "#875fff",  # a stretch of time
    "green": "#00af00",  # what is expected, or settled
    "blue": "#0087ff",  # ordinary data
    "slate": "#5f87af",  # the same, where it is thin
    "cyan": "#008787",  # keys and the focus
    "grey": "#808080",  # what is set aside
}
_FAMILY_COLOURS = {"far": "red", "miswritten": "yellow", "contradicted": "magenta", "event": "violet"}
_CURSOR, _ON_CURSOR = "#005f5f", "#ffffff"

THEME = Theme(
    name="terminal",
    ansi=True,
    primary=PALETTE["cyan"],
    secondary=PALETTE["blue"],
    accent=PALETTE["cyan"],
    warning=PALETTE["yellow"],
    error=PALETTE["red"],
    success=PALETTE["green"],
    **dict.fromkeys(("foreground", "background", "surface", "panel", "boost"), "ansi_default"),  # type: ignore[arg-type]
    variables={
        "ansi-background": "ansi_default",
        "ansi-foreground": "ansi_default",
        "border": PALETTE["cyan"],
        "border-blurred": PALETTE["grey"],
        "block-cursor-foreground": _ON_CURSOR,
        "block-cursor-background": _CURSOR,
        "footer-key-foreground": PALETTE["cyan"],
        "input-selection-background": _CURSOR,
        "input-selection-foreground": _ON_CURSOR,
        "scrollbar": PALETTE["grey"],
        **dict.fromkeys(
            ("scrollbar-background", "scrollbar-background-hover", "scrollbar-background-active"),
            "ansi_default",
        ),
    },
)

# Red comes last, since it means flagged.
_CLASSES = ("blue", "yellow", "violet", "magenta", "green", "cyan", "grey", "red")
STYLES = {
    "": "",
    "strong": "bold",
    "faint": "dim",
    "reverse": "reverse",
    "underline": "underline",
    "struck": f"strike {PALETTE['grey']}",
    "cursor": f"{_ON_CURSOR} on {_CURSOR}",
    "key": f"bold {PALETTE['cyan']}",
    "flagged": f"bold {PALETTE['red']}",
    **{family: f"bold {PALETTE[colour]}" for family, colour in _FAMILY_COLOURS.items()},
    "evidence": f"bold {PALETTE['blue']}",
    "good": PALETTE["green"],
    "expected": f"bold {PALETTE['green']}",
    "fixed": PALETTE["green"],
    "kept": PALETTE["green"],
    "effect": f"bold {PALETTE['green']}",
    "rule": PALETTE["green"],
    "dropped": PALETTE["grey"],
    "data": PALETTE["blue"],
    "thin": PALETTE["slate"],
    "selected": "bold",
    "axis": "dim",
    "fence": PALETTE["green"],
    "band": f"dim {PALETTE['green']}",
    "others": PALETTE["grey"],
    "line 0": PALETTE["grey"],
    "line 1": PALETTE["green"],
    **{f"class {place}": PALETTE[colour] for place, colour in enumerate(_CLASSES)},
    **{colour: PALETTE[colour] for colour in COLOURS},
}
_KEY_NAMES = {"pageup": "PgUp", "pagedown": "PgDn", "escape": "Esc"}
_KEY_NAMES |= {key: key.capitalize() for key in ("enter", "tab", "home", "end", "space")}
STATUS_MARKS = {
    ReviewStatus.OPEN: (FLAGGED, "flagged"),
    ReviewStatus.KEPT: ("✓", "kept"),
    ReviewStatus.DROPPED: ("⊘", "dropped"),
    ReviewStatus.CORRECTED: ("=", "fixed"),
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
    """Saves bytes: the terminal's own colours go unnamed, and the others are named by their numbers."""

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
    colours = (
        None if not colour or colour.is_default else colour.downgrade(ColorSystem.EIGHT_BIT)
        for colour in (look.color, look.bgcolor)
    )
    return look.without_color + Style.from_color(*colours) + Style.from_meta(look.meta)


class AsciiFilter(LineFilter):
    """Textual's borders and scrollbars have no ASCII form, so every line passes through this."""

    def apply(self, segments: Iterable[Segment], background: Color) -> list[Segment]:
        return [Segment(to_ascii(text), *rest) for text, *rest in segments]  # type: ignore[arg-type]
