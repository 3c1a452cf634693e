"""Dates and times, as seconds since 1970."""

import re
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pyarrow as pa

from farout.arrays import Floats
from farout.errors import InputError
from farout.table import buffers, shapes
from farout.table.buffers import as_text
from farout.table.date_forms import read_common_forms
from farout.table.loading import Loaded
from farout.table.missing import MISSING
from farout.table.numerals import Reading
from farout.table.zones import in_utc, split_zones
from farout.wording import count

WORTH_ARROW = 5000  # cells; its parser is quicker, once pyarrow.compute is imported
ORDERS = ("dmy", "mdy")
_YEAR_LAST = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)\b"


def possible_orders(cells: Sequence[str]) -> tuple[str, ...]:
    """The orders of day and month that these dates allow; just one where it makes no difference."""
    found = [match for cell in cells if (match := re.match(_YEAR_LAST, cell.strip()))]
    day_first = sum(int(match[1]) > 12 for match in found)
    month_first = sum(int(match[2]) > 12 for match in found)
    is_open = found and day_first == month_first and "." not in found[0][0]  # points go with the day first
    if is_open or not cells:
        return ORDERS
    return ("mdy",) if month_first > day_first else ("dmy",)


def choose_order(name: str, readings: Mapping[str, Loaded], example: str) -> tuple[Floats, list[str]]:
    """The times by the order of day and month that reads the most cells, and what to note about them."""
    (order, best), *others = sorted(readings.items(), key=lambda item: len(item[1].unreadable))
    tied = [other.values for _, other in others if len(other.unreadable) == len(best.unreadable)]
    if tied and not np.array_equal(best.values.argsort(kind="stable"), tied[0].argsort(kind="stable")):
        doubt = f"Dates in {name} may have the day or the month first, and their order depends on it"
        raise InputError(f"{doubt}. Give --date-order dmy or mdy.")
    notes = []
    if re.match(_YEAR_LAST, example):
        reading = "are ambiguous but sort alike either way: read" if tied else "are read"
        first = "day" if order == "dmy" else "month"
        notes.append(f"Dates in {name} {reading} with the {first} first (--date-order overrules)")
    for row, text in islice(best.unreadable.items(), 1):
        cells = count(len(best.unreadable), "cell")
        notes.append(f"Can't read {cells} of {name} as dates, such as {text!r} in row {row + 1:,}")
    return best.values, notes


@dataclass(frozen=True)
class DateStyle:
    order: str
    missing: tuple[str, ...] = ()

    def read(self, cells: pa.Array) -> Reading:
        if pa.types.is_date(cells.type):
            cells = cells.cast(pa.timestamp("ms"))
        if pa.types.is_timestamp(cells.type):
            return Reading(_seconds(cells))
        cells = as_text(cells)
        if self.missing:
            return self._read_any(cells)
        if len(cells) > WORTH_ARROW and (values := _from_iso(cells)) is not None:
            return Reading(values)
        values, is_gap, is_other = read_common_forms(cells, self.order)
        if is_other.any():
            rest = cells.filter(buffers.to_arrow(is_other))
            reading = Reading(iso) if (iso := _from_iso(rest)) is not None else self._read_any(rest)
            values[is_other], is_gap[is_other] = reading.values, True
            is_gap[np.flatnonzero(is_other)[reading.unreadable]] = False
        return Reading(values, np.flatnonzero(np.isnan(values) & ~is_gap))

    def _read_any(self, cells: pa.Array) -> Reading:
        import pyarrow.compute as pc

        text = pc.utf8_trim_whitespace(shapes.narrowed(cells))
        gaps = [*MISSING, *(code.strip().lower() for code in self.missing)]
        missing = pc.is_in(pc.utf8_lower(text), buffers.strings(gaps))
        is_missing = buffers.view(missing.cast(pa.int8()), bool)
        text, zones = split_zones(text)
        has_quarters = b"q" in buffers.parts(text)[1].tobytes().lower()
        for pattern, replacement in (
            (_YEAR_LAST, r"\3-\2-\1" if self.order == "dmy" else r"\3-\1-\2"),
            (r"^([7-9]\d-\d\d?-)", r"19\1"),
            (r"^(\d\d-\d\d?-)", r"20\1"),
            (r"^(\d{4})[-/.](\d\d?)[-/.](\d\d?),?", r"\1-\2-\3"),
            (r"^(\d\d?:)", r"1970-01-01 \1"),
            (r"^(\d{4}-\d\d-\d\d)/\d{4}-\d\d-\d\d$", r"\1"),  # a week, as pandas writes it
            *((rf"^(\d{{4}})-?[Qq]{n + 1}$", rf"\1-{3 * n + 1:02}-01") for n in range(4) if has_quarters),
        ):
            text = pc.replace_substring_regex(text, pattern, replacement)
        values = _from_iso(text)
        if values is None:
            values = _from_any(text)
        values = in_utc(np.where(is_missing, np.nan, values), zones)
        return Reading(values, np.flatnonzero(np.isnan(values) & ~is_missing))


def _seconds(moments: pa.Array) -> Floats:
    ticks = buffers.floats(moments.cast(pa.int64()).cast(pa.float64(), safe=False))
    return ticks / buffers.PER_SECOND[moments.type.unit]


def _from_iso(text: pa.Array) -> Floats | None:
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):
            text[:1].cast(pa.timestamp("us", zone))  # a failing cast is slow, so try one cell first
            return _seconds(text.cast(pa.timestamp("us", zone)))
    return None


def _from_any(text: pa.Array) -> Floats:
    import pandas as pd

    encoded = text.dictionary_encode()  # dates repeat, and the lenient parser is slow
    cells, values = encoded.dictionary.to_pandas(), np.full(len(encoded.dictionary), np.nan)
    # Only dates with a month's name go to the lenient parser, which swaps day and month as it sees fit.
    named = cells.str.contains(shapes.MONTH, case=False).to_numpy() & cells.str.contains(r"\d").to_numpy()
    numeric = cells.str.match(r"\d{4}-").to_numpy()
    formats = ["ISO8601", "%Y-%m-%d %I:%M %p", "%Y-%m-%d %I:%M:%S %p", "%Y-%m-%d %I:%M%p"]
    formats += ["%Y-%m-%d %H:%M:%S,%f"]
    attempts = [(numeric, form) for form in formats]
    attempts += [
        (named, form) for form in ("%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%b-%y", "%b %d, %Y", "mixed")
    ]
    for which, form in attempts:
        if (left := which & np.isnan(values)).any():
            with warnings.catch_warnings(action="ignore"), suppress(ValueError, OverflowError):
                moments = pd.to_datetime(cells[left], format=form, errors="coerce", utc=True)
                values[left] = (moments - pd.Timestamp(0, unit="s", tz="UTC")).dt.total_seconds()
    return values.take(buffers.view(encoded.indices, np.int32))
