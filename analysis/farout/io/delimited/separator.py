"""Which separator a text file uses."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from farout.errors import InputError
from farout.io.delimited.records import ALIGNED, ONE_COLUMN, Dialect
from farout.messages import Message, Option, overrulable
from farout.table.shapes import VALUES, Kind, kinds_of

_NAMES = {"\t": "tabs", ";": "semicolons", "|": "pipes", ",": "commas"}  # a comma is the likeliest in a cell
_SPELLINGS = {"tab": "\t", "\\t": "\t", "space": ALIGNED, "none": ONE_COLUMN, "comma": ",", "semicolon": ";"}
_LINES = 300  # only the first lines show the separator
_LAST_ROWS = 20  # these last rows of a run show whether its cells are numbers
_WIDEST = 4096  # characters of aligned text
_USUAL_TITLE_LINES = 6
_MOST_TITLE_LINES = 10  # above a single column, with the same number of separators in each


class _Split(NamedTuple):
    """The head of the file under one dialect."""

    dialect: Dialect
    rows: dict[int, list[str]]  # by the offset of each
    run: list[int]  # the offsets of the longest stretch of rows with one width above 1

    @property
    def divided(self) -> int:
        return sum(len(cells) > 1 for cells in self.rows.values())

    @property
    def numeric_share(self) -> float:
        last = (self.rows[offset] for offset in self.run[-_LAST_ROWS:])
        kinds = kinds_of([cell for row in last for cell in row if cell.strip()])
        return kinds.count(Kind.NUMBER) / max(len(kinds), 1)

    def divides(self, offset: int) -> bool:
        return len(self.rows.get(offset, ())) > 1


def given_separator(text: str) -> str:
    sep = _SPELLINGS.get(text.lower(), text)
    if len(sep) != 1 or not sep.isascii() or sep.isalnum() or sep in '"\r\n\0':
        raise InputError(
            Option("sep"), f" {text!r} won't do. Give one punctuation mark, or tab, space or none."
        )
    return sep


def find_dialect(head: bytes, suffix: str, decimal: str | None, notes: list[str]) -> Dialect:
    splits = [_split(head, Dialect(sep)) for sep in _NAMES if sep.encode() in head]
    most = max((split.divided for split in splits), default=0)
    splits = [split for split in splits if split.run and 2 * split.divided >= most]
    best = next((split for split in splits if not any(_outdoes(other, split) for other in splits)), None)
    lines = _split(head, Dialect(ONE_COLUMN)).rows
    if best is None or best.dialect.sep in ",\t":
        aligned = (
            _aligned(head, len(lines)) if not best or len(best.run) < len(lines) or b"  " in head else None
        )
        if aligned and _is_better(aligned, best, len(lines)):
            best = aligned
    if best is None or _is_one_column(lines, best, suffix, decimal, notes):
        return Dialect(ONE_COLUMN)
    sep = best.dialect.sep
    if sep != "," and (sep, suffix) != ("\t", ".tsv"):
        notes.append(overrulable(f"Columns are separated by {_NAMES.get(sep, 'spaces')}", "sep"))
    return best.dialect


def aligned_dialect(head: bytes) -> Dialect:
    return _aligned(head, len(_split(head, Dialect(ONE_COLUMN)).rows)).dialect


def _split(head: bytes, dialect: Dialect) -> _Split:
    records = dialect.rows(head).where(slice(_LINES))
    cells = (dialect.cells(record.decode(errors="replace")) for record in records.of(head))
    rows = dict(zip(records.starts.tolist(), cells, strict=True))
    runs = [list(run) for width, run in groupby(rows, lambda offset: len(rows[offset])) if width > 1]
    return _Split(dialect, rows, max(reversed(runs), key=len, default=[]))


def _outdoes(other: _Split, split: _Split) -> bool:
    """Whether the other separator divides the same rows evenly, and a header above them too."""
    covers = other.run[0] < split.run[0] and other.run[-1] >= split.run[-1]
    return covers and not any(split.divides(offset) for offset in _header_of(other))


def _header_of(split: _Split) -> list[int]:
    """The last of the run's first rows to have no numbers in it."""
    header = split.run[:1]
    for offset in split.run[1:_MOST_TITLE_LINES]:
        if Kind.NUMBER in kinds_of(split.rows[offset]):
            break
        header = [offset]
    return header


def _aligned(head: bytes, lines: int) -> _Split:
    splits = [_split(head, Dialect(ALIGNED, gap)) for gap in (1, 2)]
    best = max(splits, key=lambda split: len(split.run) * (1 + split.numeric_share))
    table = [line for line in head.decode(errors="replace").splitlines()[:_LINES] if "  " in line.strip()]
    if len(best.run) < lines - 1 and len(table) > len(best.run) and (edges := _edges(table)):
        fixed = _split(head, Dialect(ALIGNED, 2, edges))
        return max(best, fixed, key=lambda split: len(split.run))
    return best


def _edges(lines: Sequence[str]) -> tuple[int, ...]:
    """The middle of each gap that runs down through all the lines."""
    width = min(max(map(len, lines)), _WIDEST)
    ink = "".join(
        "x" if "".join(place).strip() else " "
        for place in zip(*(line[:width].ljust(width) for line in lines), strict=True)
    )
    return tuple((gap.start() + gap.end()) // 2 for gap in re.finditer("(?<=x) +(?=x)", ink))


def _is_better(aligned: _Split, best: _Split | None, lines: int) -> bool:
    """Spaces must divide two thirds of the lines, a few of title aside, and give more numbers."""
    if not aligned.numeric_share or 3 * aligned.divided < 2 * (lines - _USUAL_TITLE_LINES):
        return False
    if best is None:
        return True
    ours, theirs = (len(aligned.run), aligned.numeric_share), (len(best.run), best.numeric_share)
    return ours > theirs and (ours[1] >= theirs[1] or 2 * best.divided < aligned.divided)


def _is_one_column(
    lines: dict[int, list[str]], best: _Split, suffix: str, decimal: str | None, notes: list[str]
) -> bool:
    """Whether the lines are single values, such as 1,5 or 12 kg, that the separator only seems to divide."""
    kinds = dict(zip(lines, kinds_of([cells[0] for cells in lines.values()]), strict=True))
    values = [offset for offset, kind in kinds.items() if kind in VALUES]
    if not values or 2 * len(values) <= sum(offset >= values[0] for offset in lines):
        return False
    if len(set(best.run) - set(values)) > min(len(values), _MOST_TITLE_LINES):
        return False
    sep, divided = best.dialect.sep, sum(map(best.divides, values))
    if 2 * divided < len(values) or (sep == ALIGNED and suffix == ".csv"):
        return True
    above = [offset for offset in lines if offset < values[0] and kinds[offset] is not Kind.MISSING]
    above = [offset for offset in above if not lines[offset][0].startswith("#")] or above
    if above:
        return not best.divides(above[-1])
    if divided < len(lines) or sep == decimal or len(best.run) < len(lines):
        return True
    if sep == ",":
        notes.append(
            Message(
                "Lines such as 1,5 are ambiguous: read as columns (",
                Option("sep", "none"),
                " makes each one number)",
            )
        )
    return False
