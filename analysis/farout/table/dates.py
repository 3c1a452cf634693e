"""A column of dates as seconds since 1970, and its order of day and month. date_forms has the formats."""

import re
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np
import pyarrow as pa

from farout.arrays import Bools, Floats
from farout.errors import InputError
from farout.messages import Option, overrulable
from farout.table import buffers, shapes
from farout.table.buffers import as_text
from farout.table.date_forms import MONTH, MONTH_YEAR, YEAR_FIRST, date_form
from farout.table.loading import Loaded
from farout.table.missing import is_missing
from farout.table.numerals import Reading
from farout.wording import count

ORDERS = ("dmy", "mdy")
# pandas reads the rare forms. It swaps day and month as it sees fit, so it gets none in which it could.
_UNMISTAKABLE = rf"(?i) *\d{{4}}(-\d$|[-/.]\d\d?[-/.])|(?=.*\d).*{MONTH}"
_YEAR_LAST = r"^(?:[A-Za-z]+\.?,? +)?(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)(?!\d)"


def possible_orders(cells: Sequence[str]) -> tuple[str, ...]:
    """The orders of day and month that these dates allow; just one where it makes no difference."""
    if _are_months(cells):
        return (MONTH_YEAR,)
    found = [match for cell in cells if (match := re.match(_YEAR_LAST, cell.strip()))]
    if _have_year_first(found):
        return (YEAR_FIRST,)
    day_first = sum(int(match[1]) > 12 for match in found)
    month_first = sum(int(match[2]) > 12 for match in found)
    has_points = found and found[0].string[found[0].end(1)] == "."  # 31.01.2024 has the day first
    if not cells or (found and day_first == month_first and not has_points):
        return ORDERS
    return ("mdy",) if month_first > day_first else ("dmy",)


def _have_year_first(found: Sequence[re.Match[str]]) -> bool:
    """Whether dates such as 24-01-31 start with the year.

    They do if only that reading puts them in order, and it gives more different days than years.
    """
    dates = [tuple(map(int, match.groups())) for match in found]
    if not dates or not all(year > 12 >= month and day <= 31 for year, month, day in dates):
        return False
    years, _, days = map(set, zip(*dates, strict=True))
    return len(days) > len(years) and _in_order(dates) and not _in_order([date[::-1] for date in dates])


def _in_order(dates: list[tuple[int, ...]]) -> bool:
    return sorted(dates) in (dates, dates[::-1])


def _are_months(cells: Sequence[str]) -> bool:
    """Whether cells such as Jan 24 name months: then the name changes more often than the number."""
    pairs = [cell.split() for cell in cells if re.fullmatch(r"[A-Za-z]+\.? \d\d", cell)]
    changes = sum((a[0] != b[0]) - (a[1] != b[1]) for a, b in pairwise(pairs))
    return changes > 0 or any(int(number) > 31 for _, number in pairs)


def choose_order(name: str, readings: Mapping[str, Loaded], example: str) -> tuple[Floats, list[str]]:
    """The times by the order of day and month that reads the most cells, and what to note about them."""
    (order, best), *others = sorted(readings.items(), key=lambda item: len(item[1].unreadable))
    tied = [other.values for _, other in others if len(other.unreadable) == len(best.unreadable)]
    if tied and not np.array_equal(best.values.argsort(kind="stable"), tied[0].argsort(kind="stable")):
        doubt = f"Dates in {name} may have the day or the month first, and their order depends on it"
        raise InputError(f"{doubt}. Give ", Option("date_order", "dmy"), " or mdy.")
    notes: list[str] = []
    if re.match(_YEAR_LAST, example):
        reading = "are ambiguous but sort alike either way: read" if tied else "are read"
        first = {"dmy": "day", "mdy": "month", YEAR_FIRST: "year"}[order]
        notes.append(overrulable(f"Dates in {name} {reading} with the {first} first", "date_order"))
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
            cells = buffers.cast(cells, pa.timestamp("ms"))
        if pa.types.is_timestamp(cells.type):
            return Reading(buffers.seconds(cells))
        cells = shapes.narrowed(as_text(cells))
        if not self.missing and (values := _from_iso(cells)) is not None:
            return Reading(values)
        offsets, data = buffers.parts(cells)
        values, is_gap, rare = np.full(len(cells), np.nan), self._is_coded(cells), []
        for shape, rows in shapes.rows_by_shape(cells):
            if form := date_form(shape):
                values[rows] = form.read(data, offsets[rows], self.order)
            elif is_missing(shape):
                is_gap[rows] = True
            elif re.match(_UNMISTAKABLE, shape):
                rare.append(rows)
        if rare:
            rows = np.concatenate(rare)
            values[rows] = _from_any(buffers.take(cells, rows))
        values[is_gap] = np.nan
        return Reading(values, np.flatnonzero(np.isnan(values) & ~is_gap))

    def _is_coded(self, cells: pa.Array) -> Bools:
        if not self.missing:
            return np.zeros(len(cells), bool)
        import pyarrow.compute as pc

        codes = buffers.strings([code.strip().lower() for code in self.missing])
        found = pc.is_in(pc.utf8_lower(pc.utf8_trim_whitespace(cells)), codes)
        return buffers.view(found.cast(pa.int8()), bool).copy()


def _from_iso(text: pa.Array) -> Floats | None:
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):
            buffers.cast(text[:1], pa.timestamp("us", zone))  # a failing cast is slow, so try one cell first
            return buffers.seconds(buffers.cast(text, pa.timestamp("us", zone)))
    return None


def _from_any(text: pa.Array) -> Floats:
    import pandas as pd

    with warnings.catch_warnings(action="ignore"):
        moments = pd.to_datetime(text.to_pandas(), format="mixed", errors="coerce", utc=True)
    return np.asarray((moments - pd.Timestamp(0, unit="s", tz="UTC")).dt.total_seconds(), float)
