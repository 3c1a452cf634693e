"""Lines of styled text, measured in terminal cells. The report and the explorer both draw with these."""

import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

from farout.wording import printable

Span = tuple[str, str]  # text, and the name of its look
Line = list[Span]

_ASCII = str.maketrans(
    dict.fromkeys(map(chr, range(0x2500, 0x2580)), "+")
    | dict(zip("─│╌╎·•●▸▲▼◀▶→←…×σ−≤√∞“”’▁▂▃▄▅▆▇█░±", '-|-:.**>^v<>><~xs-<V8""\'_..::###:~', strict=True))
)


@lru_cache(4096)
def _char_width(char: str) -> int:
    if unicodedata.category(char) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(char) in "WF" else 1


def width_of(text: str) -> int:
    return len(text) if text.isascii() else sum(map(_char_width, text))


def to_ascii(text: str) -> str:
    """The same number of cells in ASCII."""
    text = text.translate(_ASCII)
    return text if text.isascii() else "".join(c if c.isascii() else "?" * _char_width(c) for c in text)


def fit(text: str, width: int, *, right: bool = False) -> str:
    """Printable text of exactly this width."""
    text = printable(text[: 4 * width + 8])
    if width_of(text) > width:
        text = text[:width]
        while text and width_of(text) > width - 1:
            text = text[:-1]
        text += "…" * (width > 0)
    padding = " " * (width - width_of(text))
    return padding + text if right else text + padding


def columns(rows: Sequence[Sequence[str]], right: Iterable[int] = (), widest: int = 44) -> list[str]:
    """Rows of cells as aligned lines. The last cell is never cut."""
    right = set(right)
    widths = [
        min(max(width_of(printable(cell)) for cell in cells), widest) for cells in zip(*rows, strict=True)
    ]
    lines = []
    for *cells, last in rows:
        aligned = [fit(cell, widths[n], right=n in right) for n, cell in enumerate(cells)]
        end = fit(last, widths[-1], right=True) if len(cells) in right else printable(last)
        lines.append("  ".join([*aligned, end]).rstrip())
    return lines


def wrap(text: str, width: int, indent: str = "") -> list[str]:
    import textwrap

    text = printable(text)
    room = max(width * len(text) // max(width_of(text), 1), len(indent) + 1)
    return textwrap.wrap(text, room, subsequent_indent=indent, break_on_hyphens=False) or [""]


def plain(line: Line) -> str:
    return "".join(text for text, _ in line)
