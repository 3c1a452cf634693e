"""Lines of styled text, measured in terminal cells. The report and the explorer both draw with these."""

import re
import sys
from collections.abc import Iterable, Sequence

from farout.scoring.displays import Section
from farout.wording import printable

Span = tuple[str, str]  # text, and the name of its look
WIDEST = 44  # characters of a cell in a table
Line = list[Span]

FLAGGED, SELECTED, EXPECTED, FENCE = "×", "●", "○", "╌"
CLASS_MARKERS = "•+*#%=o^"
COLOURS = ("red", "blue", "green", "yellow", "magenta", "cyan")  # a class of such a name is drawn in it
_HIGH_DOTS, _LOW_DOTS = 0x1B, 0xE4  # the bits of a braille character's upper and lower halves


def _braille_in_ascii(dots: int) -> str:
    if dots.bit_count() > 3:
        return "#" if dots.bit_count() > 5 else "*"
    if dots & _HIGH_DOTS:
        return ":" if dots & _LOW_DOTS else "'"
    return "." if dots else " "


_ASCII = str.maketrans(
    dict.fromkeys(map(chr, range(0x2500, 0x2580)), "+")
    | dict(zip("─│╌╎·•●▸▲▼◀▶→←…×σ−≤÷√∞“”’▁▂▃▄▅▆▇█░±", '-|-:.**>^v<>><~xs-</V8""\'_..::###:~', strict=True))
    | dict(zip("┈≈━○✓⊘▾┊⏎↑↓≥–▌▐▏▎▍▋▊▉▔", "-~=ovdv:<^v>-||||||||-", strict=True))
    | {chr(0x2800 + dots): _braille_in_ascii(dots) for dots in range(256)}
)


def width_of(text: str) -> int:
    if text.translate(_ASCII).isascii():  # our own signs take one cell, so a plain report need not load rich
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def to_ascii(text: str) -> str:
    """The same number of cells in ASCII."""
    text = text.translate(_ASCII)
    return re.sub(r"[^\0-\x7f]+", lambda run: "?" * width_of(run[0]), text)


def fit(text: str, width: int, *, right: bool = False) -> str:
    """Printable text of exactly this width."""
    text = printable(text[: 4 * width + 8])
    if width_of(text) > width:
        from rich.cells import set_cell_size

        text = set_cell_size(text, width - 1) + "…" if width else ""
    padding = " " * (width - width_of(text))
    return padding + text if right else text + padding


def shortened(text: str, width: int) -> str:
    """Printable text of at most this width. It is cut in the middle, since names often differ at the end."""
    text = printable(text if len(text) <= 8 * width else text[: 4 * width] + text[-4 * width :])
    if width_of(text) <= width or width < 5:
        return fit(text, min(width_of(text), max(width, 0)))
    end = text[-(width // 2) :]
    while width_of(end) > (width - 1) // 2:
        end = end[1:]
    return fit(text, width - width_of(end)) + end


def columns(rows: Sequence[Sequence[str]], right: Iterable[int] = (), widest: int = WIDEST) -> list[str]:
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


def wrapped(line: Line, width: int, height: int) -> list[Line]:
    """Styled text in at most so many lines, the last of them cut short if need be."""
    lines: list[Line] = [[]]
    room = width
    for text, look in line:
        for word in re.findall(r"\S+ *| +", text):
            if width_of(word.rstrip()) > room and lines[-1] and len(lines) < height:
                lines.append([])
                room = width
            word = word if width_of(word.rstrip()) <= room else fit(word, max(room, 0))
            if lines[-1] and lines[-1][-1][1] == look:
                lines[-1][-1] = lines[-1][-1][0] + word, look
            else:
                lines[-1].append((word, look))
            room -= width_of(word)
    return lines


def section_lines(section: Section) -> list[str]:
    """Columns of figures are set to the right."""
    figures = [
        place for place, cells in enumerate(zip(*section.rows[1:], strict=True)) if _are_figures(cells)
    ]
    widest = sys.maxsize if section.rows and "Problem" in section.rows[0] else WIDEST  # a reason is never cut
    closing = section.advised_closing or section.closing
    lines = [printable(section.title), *columns(section.rows, figures, widest), printable(closing)]
    return [line for line in lines if line]


def _are_figures(cells: Sequence[str]) -> bool:
    return all(re.fullmatch(r"[-+\d.,e ±>]*", cell) for cell in cells)


def plain(line: Line) -> str:
    return "".join(text for text, _ in line)
