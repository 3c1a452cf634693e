"""Which columns of text can be written with a type and lose nothing, judged on all their cells."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta

import numpy as np
import pyarrow as pa

from farout.arrays import Floats, Ints, blocks, scratch
from farout.table import buffers, shapes
from farout.table.buffers import as_text
from farout.table.columns import Role
from farout.table.durations import DurationStyle
from farout.table.numerals import MAGNITUDES
from farout.table.shapes import Kind, Numeral
from farout.table.source import Batch
from farout.table.table import Table
from farout.wording import listing

EXACT_DIGITS = 15  # that a double always holds
PRINTED_DIGITS = 17  # that it takes to tell all doubles apart
PHONE_DIGITS = 7
_NO_PLACES = -1
_SCALES = 10.0 ** np.arange(-1, 127)  # by a cell's places, what makes it whole if its last digit is 0
_Shaped = tuple[pa.Array, pa.Array]  # cells, and their shapes as a dictionary
# For a format that types each cell: what to try, by the types of a column's first cells.
_TYPES: dict[type, list[pa.DataType]] = {
    bool: [pa.bool_()],
    int: [pa.int64()],
    date: [pa.date32(), pa.timestamp("us")],
    datetime: [pa.timestamp("us")],
}


@dataclass
class Typing:
    types: dict[int, pa.DataType] = field(default_factory=dict)  # of the columns whose every cell has one
    numbers: dict[int, Floats] = field(default_factory=dict)  # also where some cells, such as <0.5, are none
    units: dict[int, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def metadata(self, column: int) -> dict[str, str] | None:
        return {"unit": self.units[column]} if column in self.units and column in self.types else None

    def forget(self, column: int) -> None:
        self.types.pop(column, None)
        self.numbers.pop(column, None)


def lossless_types(table: Table) -> Typing:
    table.measurements()  # which settles the roles by whole columns
    first = zip(*table.source.typed_cells(slice(len(table.source.sample))), strict=True)
    own = {column: {type(cell) for cell in cells if cell is not None} for column, cells in enumerate(first)}
    possible = {
        column: _TYPES[kind]
        for column, kinds in own.items()
        for kind in _TYPES
        if kinds == {kind} or (kind is datetime and kinds == {date, datetime})
    }
    typed = {column for column, kinds in own.items() if kinds and kinds <= {int, float}}
    names = [
        name for c, name in enumerate(table.names) if c in typed or _may_be_numbers(table, name, c in own)
    ]
    table.load(names)
    spellings = {
        table.place(name): _Spellings(table, name, is_typed=table.place(name) in typed)
        for name in names
        if not isinstance(table.style(name), DurationStyle)
    }
    wanted = sorted({*possible, *spellings})

    def examine(batch: Batch) -> tuple[list[tuple[int, pa.DataType]], list[_Shaped | None]]:
        misfits = [
            (c, kind) for c, kinds in possible.items() for kind in kinds if not _casts(batch.columns[c], kind)
        ]
        return misfits, [_shaped(batch.columns[column]) for column in spellings]

    for rows, (misfits, shaped) in table.batches(dict.fromkeys(wanted, "raw"), examine) if wanted else ():
        for column, misfit in misfits:
            possible[column] = [kind for kind in possible[column] if kind != misfit]
        for spelled, cells in zip(spellings.values(), shaped, strict=True):
            spelled.add(rows, cells)
    typing = Typing({column: kinds[0] for column, kinds in possible.items() if kinds})
    for column in (column for column, kinds in own.items() if kinds == {timedelta}):
        name = table.names[column]
        if isinstance(table.style(name), DurationStyle) and not table.numbers(name).unreadable:
            typing.types[column], typing.numbers[column] = pa.duration("us"), table.numbers(name).values
    notes = defaultdict(list)
    for column, spelled in spellings.items():
        if column not in typing.types and (note := spelled.settle(column, typing)):
            notes[note].append(table.names[column])
    typing.notes = [note.replace("{}", listing(names)) for note, names in notes.items()]
    return typing


def _may_be_numbers(table: Table, name: str, has_types: bool) -> bool:
    if has_types or table.role(name) not in (Role.CATEGORY, Role.CONSTANT):
        return table.role(name) is Role.MEASUREMENT
    cells = table.survey.cells(table.place(name))
    return bool(cells[Kind.NUMBER]) and not cells[Kind.WORD] and not table.numbers(name).unreadable


def _casts(cells: pa.Array, kind: pa.DataType) -> bool:
    with suppress(pa.ArrowInvalid):
        if cells.type == kind:
            return True
        texts = buffers.without_empties(as_text(cells))
        typed = texts.cast(kind)
        return kind != pa.int64() or bool(typed.cast(pa.string()).equals(texts))  # 007 would cast too
    return False


def _shaped(cells: pa.Array) -> _Shaped | None:
    if pa.types.is_floating(cells.type):
        return None
    cells = shapes.narrowed(as_text(cells))
    return cells, shapes.shaped(cells).dictionary_encode()


class _Spellings:
    """How the numbers of a column are written, gathered a batch at a time."""

    def __init__(self, table: Table, name: str, *, is_typed: bool) -> None:
        self._style, self._numbers, self._is_typed = table.style(name), table.numbers(name), is_typed
        self._is_measured = table.role(name) is Role.MEASUREMENT
        self._places = scratch(table.rows, np.int8)  # each cell's digits after the decimal mark
        self._seen: set[int] = set()  # the different numbers of places
        self._loss = ""  # what numbers would lose

    def add(self, rows: slice, shaped: _Shaped | None) -> None:
        if self._loss or shaped is None:
            self._places[rows] = _NO_PLACES
            self._seen.add(_NO_PLACES)
            return
        (cells, encoded), values = shaped, self._numbers.values[rows]
        codes = buffers.view(encoded.indices, np.int32)
        places = np.full(len(encoded.dictionary), _NO_PLACES, np.int8)
        for code, shape in enumerate(encoded.dictionary.to_pylist()):
            if shapes.infinity(shape):
                self._seen.add(_NO_PLACES)
            elif found := shapes.numeral(shape):
                if not found.exponent:
                    places[code] = min(found.places(self._style.decimal), 127)
                self._seen.add(int(places[code]))
                self._loss = self._loss or self._shape_loss(shape, found)
                if found.unit != self._style.unit or len(found.digits) > EXACT_DIGITS + 1:
                    these = np.flatnonzero((codes == code) & np.isfinite(values) & (values != 0))
                    self._loss = self._loss or self._cell_loss(found, cells, these, values[these])
        self._places[rows] = places.take(codes)

    def _shape_loss(self, shape: str, found: Numeral) -> str:
        whole = re.sub(r"\D", "", found.digits.partition(self._style.decimal)[0])
        is_whole = self._style.decimal not in found.digits
        if len(whole) > 1 and whole[0] == "0":
            return "leading zeros"
        if is_whole and len(whole) > EXACT_DIGITS:
            return "digits"
        if is_whole and len(whole) >= PHONE_DIGITS and "+" in shape[: found.start]:
            return "plus signs"
        if is_whole and re.fullmatch(r"E\d+", found.exponent) and not self._is_typed:  # a code, such as 12E3
            return "letters"
        if found.unit and found.unit == self._style.unit:
            # 5A may be amperes or a seat, and 1.2k is not 1.2.
            is_doubtful = found.is_glued and (re.fullmatch("[A-Z]", found.unit) or self._numbers.unreadable)
            return "letters" if is_doubtful or MAGNITUDES.fullmatch(found.unit) else ""
        return "units that differ" if found.unit else ""

    def _cell_loss(self, found: Numeral, cells: pa.Array, rows: Ints, values: Floats) -> str:
        if len(rows) and found.unit != self._style.unit and not shapes.CURRENCY.fullmatch(self._style.unit):
            return "units that differ"
        if found.exponent:
            return ""
        places = found.places(self._style.decimal)
        is_long = (np.log10(abs(values)) + places > PRINTED_DIGITS) | (
            abs(values) >= 10.0**EXACT_DIGITS / 100
        )
        texts = cells.take(buffers.to_arrow(rows[is_long])).to_pylist()
        for text, value in zip(texts, values[is_long].tolist(), strict=True):
            if _figures(text) not in (_figures(f"{value:.{places}f}"), _figures(repr(value).split("e")[0])):
                return "digits"
        return ""

    def _has_twins(self) -> bool:
        """Whether one number is written in two ways, as the codes 250.0 and 250.00 are.

        2 and 2.0 don't count: programs print a measurement both ways.
        """
        if self._is_typed or len({max(places, 1) for places in self._seen - {_NO_PLACES}}) < 2:
            return False
        values, padded, most = self._numbers.values, [], 0
        for block in blocks(len(values)):  # of two such cells, one ends in a needless zero
            part, places = values[block], self._places[block]
            with np.errstate(all="ignore"):
                scale = _SCALES.take(places)
                rows = np.flatnonzero(np.rint(part * scale) / scale == part)
                digits = abs(part[rows]) * scale[rows]
            rows = rows[(places[rows] > 1) & (digits > 0) & (digits < 10.0 ** (EXACT_DIGITS - 1))]
            padded.append(np.unique(part[rows]))
            most = max(most, int(places[rows].max(initial=0)))
        suspects = np.unique(np.concatenate(padded))
        known = np.full(len(suspects), _NO_PLACES, np.int8)
        for block in blocks(len(values)) if len(suspects) else ():
            rows = np.flatnonzero((self._places[block] <= most) & (self._places[block] != _NO_PLACES))
            part, places = values[block][rows], np.maximum(self._places[block][rows], 1)
            at = np.minimum(suspects.searchsorted(part), len(suspects) - 1)
            at, places = at[suspects[at] == part], places[suspects[at] == part]
            known[at] = np.where(known[at] == _NO_PLACES, places, known[at])
            if (known[at] != places).any():
                return True
        return False

    def settle(self, column: int, typing: Typing) -> str:
        """Enter the column's type, if it has one. Returns what to say of it, with {} for its name."""
        if loss := self._loss or ("the zeros that tell 1.1 from 1.10" if self._has_twins() else ""):
            return f"Kept {{}} as text: numbers would lose {loss}" if self._is_measured else ""
        typing.numbers[column] = self._numbers.values
        if not self._numbers.unreadable:
            typing.types[column] = pa.int64() if self._seen == {0} else pa.float64()
        if self._style.unit:
            typing.units[column] = self._style.unit
            return f"The numbers of {{}} are in {self._style.unit}, and are written without it"
        return ""


def _figures(text: str) -> str:
    return re.sub(r"\D", "", text).strip("0")
