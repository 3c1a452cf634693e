"""A code of another shape than the rest of its column, as `AB-12` is among `AB-123`."""

import math
import string
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from farout.arrays import Bools, Ints, no_rows
from farout.findings import Finding
from farout.scan.cells import texts
from farout.scan.check import Check, Finder
from farout.scan.dates.calendar import on_calendar
from farout.scan.edits import one_edit
from farout.scan.scan import THRESHOLD, Scan
from farout.scoring.suspects import Suspects
from farout.table import Table, buffers
from farout.table.missing import is_missing
from farout.table.source import Batch, Want

FEWEST = 20  # cells
SHORTEST = 4  # characters
MOST_ODD = 0.1  # of the cells. With more, the column has several shapes
SHAPES = bytes.maketrans(f"{string.digits}{string.ascii_letters}".encode(), b"9" * 10 + b"a" * 52)
LOOKALIKES = str.maketrans("OoIl", "0011")

# The rows that are not empty and lack a pattern's shape, their cells, and how many rows have it.
OddCells = tuple[Ints, list[str], int]


class Pattern(NamedTuple):
    column: str
    shape: str  # with 9 for a digit, and a for a letter
    example: str
    natural: tuple[float, float]  # whole numbers in this range are only counting on, whatever their length


def fit(scan: Scan) -> Finder:
    names = [name for name in scan.columns.named if _unreadable(scan, name) != {}]
    return partial(_find, [pattern for name in names if (pattern := pattern_of(scan.table, name))])


def _unreadable(scan: Scan, column: str) -> dict[int, str] | None:
    """In numbers and dates, which have checks of their own, only these cells are judged. None for text."""
    if column in scan.columns.dates:
        return dict(dates.unreadable.items()) if (dates := on_calendar(scan.table, column)) else {}
    return dict(scan.table.numbers(column).unreadable.items()) if column in scan.measures else None


def pattern_of(table: Table, column: str) -> Pattern | None:
    """The shape that nearly all of a column's first and last cells have."""
    place = table.place(column)
    cells = [cell for row in table.source.sample if not is_missing(cell := row[place].strip())]
    if len(cells) < FEWEST:
        return None
    ((shape, amount),) = Counter(map(_shape, cells)).most_common(1)
    if len(shape) < SHORTEST or "9" not in shape or amount < (1 - 2 * MOST_ODD) * len(cells):
        return None
    usual = [cell for cell in cells if _shape(cell) == shape]
    natural = (math.nan, math.nan)
    if shape.isdigit() and not any(cell.startswith("0") for cell in usual):
        low, high = min(map(float, usual)), max(map(float, usual))
        natural = (2 * low - high, 2 * high - low)
    return Pattern(column, shape, usual[0], natural)


def _shape(text: str) -> str:
    return text.encode(errors="replace").translate(SHAPES).decode()


def _find(patterns: Sequence[Pattern], scan: Scan) -> Iterator[Suspects]:
    table = scan.table
    loaded = {pattern: _odd_among_loaded(scan, pattern) for pattern in patterns}
    unread = [pattern for pattern in patterns if loaded[pattern] is None]
    read = dict(zip(unread, _odd_cells(scan, unread), strict=True))
    for pattern in patterns:
        rows, cells, fitting = loaded[pattern] or read[pattern]
        is_slip = np.array([_is_slip(pattern, cell) for cell in cells], bool)
        others = sum(not is_missing(cell) and _shape(cell) != pattern.shape for cell in cells)
        # A slip happens once. A code that recurs, or shares its shape with many, is of another kind.
        if not scan.by_row:
            copies, alike = Counter(cells), Counter(map(_shape, cells))
            is_slip &= np.array(
                [copies[cell] <= 2 and alike[_shape(cell)] <= max(others / 2, 3) for cell in cells],
                bool,
            )
            is_slip &= others <= MOST_ODD * fitting
        scores = np.full(np.count_nonzero(is_slip), 1.5 * THRESHOLD)
        describe = partial(_describe, table, pattern)
        yield Suspects(pattern.column, rows[is_slip], scores, describe, table.rows, scan.clear_score)


def _is_slip(pattern: Pattern, cell: str) -> bool:
    if is_missing(cell) or not one_edit(pattern.shape, _shape(cell)):
        return False
    return not (cell.isdecimal() and pattern.natural[0] <= float(cell) <= pattern.natural[1])


def _odd_among_loaded(scan: Scan, pattern: Pattern) -> OddCells | None:
    """None if the column is not in memory, and has to be read again."""
    if (cells := _unreadable(scan, pattern.column)) is not None:
        return (
            np.array(sorted(cells), np.intp),
            [cells[row].strip() for row in sorted(cells)],
            scan.table.rows,
        )
    if (labels := scan.labels.get(pattern.column)) is None:
        return None
    fits, is_empty = (own[labels.codes] for own in _fitting(buffers.strings(labels.names), pattern.shape))
    rows = np.flatnonzero(~fits & ~is_empty)
    return rows, [labels.names[code] for code in labels.codes[rows].tolist()], int(fits.sum())


def _odd_cells(scan: Scan, patterns: Sequence[Pattern]) -> list[OddCells]:
    table = scan.table
    wanted: dict[int, Want] = {table.place(pattern.column): "raw" for pattern in patterns}

    def convert(batch: Batch) -> list[OddCells]:
        found: list[OddCells] = []
        for place, pattern in zip(wanted, patterns, strict=True):
            cells = buffers.as_text(batch.columns[place])
            fits, is_empty = _fitting(cells, pattern.shape)
            rows = np.flatnonzero(~fits & ~is_empty)
            odd = [cell.strip() for cell in buffers.take(cells, rows).to_pylist()]
            found.append((rows, odd, int(fits.sum())))
        return found

    parts = list(table.batches(wanted, convert)) if wanted else []
    return [
        (
            np.concatenate([no_rows(), *(span.start + found[n][0] for span, found in parts)]),
            [cell for _, found in parts for cell in found[n][1]],
            sum(found[n][2] for _, found in parts),
        )
        for n in range(len(patterns))
    ]


def _fitting(cells: pa.Array, shape: str) -> tuple[Bools, Bools]:
    offsets, data = buffers.parts(cells)
    shapes, lengths = np.frombuffer(data.tobytes().translate(SHAPES), np.uint8), np.diff(offsets)
    fits = lengths == len(shape.encode())
    starts = offsets[:-1][fits]
    fits[fits] = np.all([shapes[starts + place] == byte for place, byte in enumerate(shape.encode())], axis=0)
    return fits, lengths == 0


def _describe(table: Table, pattern: Pattern, rows: Ints, places: Ints) -> list[Finding]:
    found = []
    for text in texts(table, rows, pattern.column):
        reason = f"{text!r} is not shaped like the others, such as {pattern.example!r}"
        mended = "".join(
            own.translate(LOOKALIKES) if wanted == "9" else own
            for own, wanted in zip(text, pattern.shape, strict=False)
        )
        meant = mended if len(text) == len(mended) and _shape(mended) == pattern.shape else None
        reason += f"; perhaps {meant!r}" if meant else ""
        found.append(Finding.of(pattern.column, text, reason, "pattern", suggested=meant))
    return found


CHECK = Check(kinds=("pattern",), seeks="codes of another shape", fit=fit, by_row=True)
