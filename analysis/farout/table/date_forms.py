"""Dates in the common forms, read by their shape: quickly, in any year, and with no heavy import."""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from farout.arrays import Bools, Floats, Ints
from farout.table import buffers, shapes
from farout.table.durations import DAY, HOUR
from farout.table.missing import is_missing

CENTURY_TURN = 70  # a two-digit year from here on is in the 1900s
_CLOCK = (
    r"(?:(?:T|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,9}))?)?"
    r"(?: ?(?P<half>[AaPp])[Mm]|Z| GMT| UTC)?)? *"
)
_YEAR_FIRST = re.compile(rf" *(?P<year>\d{{4}})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?){_CLOCK}", re.ASCII)
_YEAR_LAST = {
    order: re.compile(rf" *(?P<{a}>\d\d?)[-/.](?P<{b}>\d\d?)[-/.](?P<year>\d{{4}}|\d\d){_CLOCK}", re.ASCII)
    for order, (a, b) in {"dmy": ("day", "month"), "mdy": ("month", "day")}.items()
}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_NAMED = (
    rf"(?P<day>\d\d?)[-/ ]?(?P<month>{shapes.MONTH})[-/ ]?(?P<year>\d{{4}}|\d\d)",
    rf"(?P<month>{shapes.MONTH}) (?P<day>\d\d?),? (?P<year>\d{{4}})",
)


def read_common_forms(cells: pa.Array, order: str) -> tuple[Floats, Bools, Bools]:
    """Seconds since 1970, which cells are gaps, and which have some other shape and so were not read."""
    offsets, data = buffers.parts(cells)
    values, (is_gap, is_other) = np.full(len(cells), np.nan), np.zeros((2, len(cells)), bool)
    for shape, rows in _rows_by_shape(cells):
        if found := _form(shape, order):
            values[rows] = _read(found, data, offsets[rows])
        else:
            (is_gap if is_missing(shape) else is_other)[rows] = True
    return values, is_gap, is_other


def midnights(year: Ints, month: Ints, day: Ints) -> Floats:
    """Seconds since 1970; NaN for a day that the calendar lacks."""
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    first, following = (start.astype("datetime64[D]").astype(float) for start in (months, months + 1))
    exists = (month >= 1) & (month <= 12) & (day >= 1) & (day <= following - first)
    return np.where(exists, (first + day - 1) * DAY, np.nan)


def _form(shape: str, order: str) -> re.Match[str] | None:
    named = (re.fullmatch(f" *{_WEEKDAY}{form}{_CLOCK}", shape, re.ASCII | re.IGNORECASE) for form in _NAMED)
    in_digits = _YEAR_FIRST.fullmatch(shape) or _YEAR_LAST[order].fullmatch(shape)
    return in_digits or next(filter(None, named), None)


def _rows_by_shape(cells: pa.Array) -> Iterable[tuple[str, Ints]]:
    offsets, data = buffers.parts(cells)
    if len(cells) and (np.diff(offsets) == offsets[1]).all() and offsets[1]:
        shaped = np.where(data - ord("0") < 10, ord("9"), data).reshape(len(cells), -1)
        if (shaped == shaped[0]).all():  # the usual case, which needs no pyarrow.compute
            return [(shaped[0].tobytes().decode(errors="replace"), np.arange(len(cells)))]
    return shapes.rows_by_shape(cells)


def _read(found: re.Match[str], data: buffers.Bytes, starts: Ints) -> Floats:
    def field(name: str) -> Ints:
        if (found[name] or "").isalpha():
            return np.full(len(starts), _MONTHS.index(found[name][:3].lower()) + 1)
        value = np.zeros(len(starts), np.int64)
        for place in range(*found.span(name)):
            value = 10 * value + (data[starts + place] - ord("0"))
        return value

    year, hour, minute, second = map(field, ("year", "hour", "minute", "second"))
    if len(found["year"]) == 2:
        year = year + np.where(year >= CENTURY_TURN, 1900, 2000)
    if found["half"]:
        hour = np.where(hour > 12, hour, hour % 12 + 12 * (found["half"] in "Pp"))
    clock = hour * HOUR + minute * 60 + second + field("fraction") / 10 ** len(found["fraction"] or "")
    exists = (minute < 60) & (second <= 60) & (clock <= DAY)  # with leap seconds, and 24:00
    return np.where(exists, midnights(year, field("month"), field("day")) + clock, np.nan)
