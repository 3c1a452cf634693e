"""Numbers as people write them: working out a column's style, reading it, and writing in it."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from farout.arrays import Floats, Ints
from farout.messages import overrulable
from farout.table import buffers, shapes
from farout.table.buffers import as_text
from farout.table.missing import is_missing
from farout.table.shapes import Numeral

NO_ROWS = np.empty(0, np.int64)
OTHER_MARK = {".": ",", ",": "."}
_NINES = str.maketrans("012345678", "9" * 9)
_NO_SIGNS = str.maketrans("", "", shapes.MINUS + "+()")
MAGNITUDES = re.compile(r".*?(?<![A-Za-z])([kKMB]|[mb]n)")  # 1.2k beside 950 is no unit

# What each way of writing a number is called in the notes.
DECIMAL_COMMA = "decimal commas"
THOUSANDS = "thousands separators"
UNIT = "a unit or currency beside each number"
SIGNS = "negative numbers written as (12), 12- or −12"
WIDE = "full-width digits"
DURATION = "durations"
AMBIGUOUS = "ambiguous"
OTHER_DECIMAL = "other decimal mark"

NEARLY_ALL = 0.9


class Unit(NamedTuple):
    name: str = ""
    is_glued: bool = False


class Reading(NamedTuple):
    values: Floats
    unreadable: Ints = NO_ROWS
    forms: frozenset[str] = frozenset()
    units: Mapping[Unit, int] = {}  # how many of the numerals have each
    coded: Ints = NO_ROWS  # the rows with a declared code for a missing value


def decimal_votes(counts: Mapping[str, int]) -> Counter[str]:
    """How many of the cells with these shapes can be read only with each decimal mark."""
    votes: Counter[str] = Counter()
    for shape, amount in counts.items():
        if (found := shapes.numeral(shape)) and found.fits(".") != found.fits(","):
            votes["." if found.fits(".") else ","] += amount
    return votes


def usual_unit(counts: Mapping[Unit, int]) -> str:
    """The unit that nearly all numerals share, if there is one.

    A bare number goes along with a currency sign, and with a unit that most have unless its letters touch
    the digits: beside 5 and 6, the A of 5A is no unit.
    """
    units: Counter[str] = Counter()
    for found, amount in counts.items():
        units[found.name] += amount
    bare = units.pop("", 0)
    unit, amount = max(units.items(), key=lambda item: item[1], default=("", 0))
    others = units.total() - amount
    if MAGNITUDES.fullmatch(unit):
        return "" if bare or others else unit
    if 2 * counts.get(Unit(unit, is_glued=True), 0) > amount:
        others += bare
    elif amount >= bare or shapes.CURRENCY.fullmatch(unit):
        amount += bare
    else:
        return ""
    is_one_slip = others == 1 and amount >= 3
    return unit if is_one_slip or amount >= NEARLY_ALL * (amount + others) else ""


def notes(forms: set[str], style: "NumberStyle", *, is_guess: bool, is_given: bool) -> list[str]:
    """What to say of a column that has these forms, with {} for its name."""
    other_mark = OTHER_MARK[style.decimal]
    lines: list[str] = [
        overrulable(f"Read {form} in {{}}", "plain_numbers", True)
        for form in (THOUSANDS, UNIT, SIGNS, WIDE)
        if form in forms
    ]
    if DURATION in forms:
        lines.append("Read the durations in {} as seconds")
    if is_guess and AMBIGUOUS in forms:
        typed = "1.234" if style.decimal == "," and DECIMAL_COMMA not in forms else "1,234"
        meant = "1234" if style.decimal not in typed else "1.234"
        guess = f"Numbers such as {typed} in {{}} are ambiguous: read as {meant}"
        return [overrulable(guess, "decimal", other_mark), *lines[THOUSANDS in forms :]]
    if DECIMAL_COMMA in forms and not is_given:
        lines.insert(0, overrulable("Read decimal commas in {}", "decimal", other_mark))
    return lines


def _bare(numbers: pa.Array) -> Reading:
    return Reading(buffers.floats(numbers), units={Unit(): len(numbers) - numbers.null_count})


@dataclass(frozen=True)
class NumberStyle:
    decimal: str = "."
    unit: str = ""
    plain: bool = False  # no other form is allowed
    missing: tuple[str, ...] = ()

    def read(self, cells: pa.Array) -> Reading:
        reading = self._read(cells)
        if not self.missing:
            return reading
        codes = buffers.strings(self.missing)
        coded = np.concatenate([self._from_text(codes).values, NumberStyle()._from_text(codes).values])
        is_coded, rows = np.isin(reading.values, coded), reading.unreadable
        if len(rows):
            folded = {code.strip().casefold() for code in self.missing}
            texts = buffers.take(as_text(cells), rows).to_pylist()
            is_coded[rows] = [text.strip().casefold() in folded for text in texts]
        units = Counter(reading.units) - Counter({Unit(): int(np.count_nonzero(is_coded))})
        values = np.where(is_coded, np.nan, reading.values)
        return Reading(values, rows[~is_coded[rows]], reading.forms, units, np.flatnonzero(is_coded))

    def _read(self, cells: pa.Array) -> Reading:
        kind = cells.type
        if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
            return _bare(cells if kind == pa.float64() else buffers.cast(cells, pa.float64(), safe=False))
        cells = as_text(cells)
        if self.decimal == ".":
            with suppress(pa.ArrowInvalid):
                buffers.cast(cells[:50], pa.float64())  # each cell that fails is slow, so try a few first
                return _bare(buffers.cast(cells, pa.float64()))
        return self._from_text(cells)

    def _from_text(self, typed: pa.Array) -> Reading:
        cells = typed if self.plain else shapes.narrowed(typed)
        forms, units = set() if cells is typed else {WIDE}, Counter[Unit]()
        offsets, data = buffers.parts(cells)
        values, unreadable = np.full(len(cells), np.nan), np.zeros(len(cells), bool)
        for shape, rows in shapes.rows_by_shape(cells):
            if found := shapes.numeral(shape):
                units[Unit(found.unit, found.is_glued)] += len(rows)
            if found and self.accepts(found):
                values[rows] = self._convert(found, len(shape[: found.start].encode()), offsets[rows], data)
                forms |= self.forms(found)
            elif found and not found.fits(self.decimal):
                unreadable[rows] = True
                forms.add(OTHER_DECIMAL)
            elif infinite := shapes.infinity(shape):
                values[rows] = infinite
            else:
                unreadable[rows] = not is_missing(shape)
        return Reading(values, np.flatnonzero(unreadable), frozenset(forms), units)

    def accepts(self, found: Numeral) -> bool:
        if not found.fits(self.decimal) or found.unit not in ("", self.unit):
            return False
        return not (self.plain and self.forms(found) - {DECIMAL_COMMA, AMBIGUOUS})

    def forms(self, found: Numeral) -> set[str]:
        used = {
            DECIMAL_COMMA: self.decimal == "," and "," in found.digits,
            THOUSANDS: found.thousands(self.decimal),
            UNIT: found.unit,
            SIGNS: found.minus not in ("", "-"),
            AMBIGUOUS: found.ambiguous and (self.decimal == "," or "," in found.digits),
        }
        return {form for form, is_used in used.items() if is_used}

    def _convert(self, found: Numeral, skip: int, starts: Ints, data: buffers.Bytes) -> Floats:
        """Cells of one shape have their digits in the same places: gather those into plain numbers."""
        template, places = bytearray(), []
        for character in found.digits + found.exponent:
            if character in "09eE+-−" or character == self.decimal:
                template += {",": ".", "−": "-"}.get(character, character).encode()
                places.append(skip)
            skip += len(character.encode())
        text = data[starts[:, None] + np.array(places, np.int32)]
        for place, byte in enumerate(template):
            if byte in b".-":
                text[:, place] = byte
        plain = buffers.from_parts(np.arange(len(starts) + 1) * len(places), text.ravel())
        try:
            values = buffers.floats(buffers.cast(plain, pa.float64()))
        except pa.ArrowInvalid:  # pyarrow 23 refuses a number as large as 1e999
            values = np.array([float(cell) for cell in plain.to_pylist()])
        return -values if found.minus else values

    def write(self, value: float, like: str, thousands: str = "", minus: str = "-") -> str:
        """A number in the manner of the cell `like`; `thousands` and `minus` serve where that shows none."""
        like = like.translate(shapes.FULL_WIDTH)
        found = shapes.numeral(like.translate(_NINES))
        if not found or not self.accepts(found) or not math.isfinite(value):  # 170 cm among inches
            return f"{value:.15g}".replace(".", self.decimal)
        before, after = like[: found.start], like[found.start + len(found.digits + found.exponent) :]
        before, after = before.translate(_NO_SIGNS), after.translate(_NO_SIGNS)
        figures = Decimal(f"{abs(value):.15g}")
        if found.exponent or not -20 < figures.adjusted() < 20:
            digits = f"{figures.normalize():e}".replace(".", self.decimal)
        else:
            whole, _, fraction = f"{figures:,f}".partition(".")
            fraction = fraction.ljust(len(found.digits.partition(self.decimal)[2]), "0")
            whole = whole.replace(",", found.thousands(self.decimal) or thousands)
            digits = whole + (self.decimal + fraction if fraction else "")
        minus = (found.minus or minus) if value < 0 else ""
        if minus == "(":
            return f"({before}{digits}{after})"
        return f"{before}{digits}-{after}" if minus == "trailing" else f"{minus}{before}{digits}{after}"
