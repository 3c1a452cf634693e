"""The values that a column can hold, to which a capped or fixed cell is rounded."""

import numpy as np
import pyarrow as pa

from farout.arrays import BLOCK, Floats
from farout.scoring.slips import decimals_of
from farout.table import buffers
from farout.table.source import EXACT
from farout.table.table import Table

MOST_PLACES = 15


def inward(table: Table, name: str, lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
    """The nearest values within the fences that are as precise as the column's own."""
    kind, dtype = _types(table, name)
    finest, places = _places_of_type(kind), decimals(table, name)
    with np.errstate(all="ignore"):
        low, high = _rounded(lower, upper, finest)
        if places is not None:
            round_low, round_high = _rounded(lower, upper, places)
            fits = ~(round_low > round_high)  # fences may be so close that no round value lies between
            low, high = np.where(fits, round_low, low), np.where(fits, round_high, high)
        low, high = low.astype(dtype), high.astype(dtype)
        low = np.where(low < lower, np.nextafter(low, low.dtype.type(np.inf)), low)
        high = np.where(high > upper, np.nextafter(high, high.dtype.type(-np.inf)), high)
    return low.astype(float), high.astype(float)


def decimals(table: Table, name: str) -> int | None:
    """How many the column's values have; None for full precision."""
    kind, dtype = _types(table, name)
    return _places_of_type(kind) if pa.types.is_decimal(kind) else _places_in_use(table, name, dtype)


def _types(table: Table, name: str) -> tuple[pa.DataType, str]:
    """The column's own type, and the float that holds its values."""
    kind = table.source.schema.field(table.place(name)).type if table.source.schema else pa.float64()
    return kind, f"float{kind.bit_width}" if pa.types.is_floating(kind) else "float64"


def _places_of_type(kind: pa.DataType) -> int | None:
    if pa.types.is_duration(kind):
        return int(np.log10(buffers.PER_SECOND[kind.unit]))
    return kind.scale if pa.types.is_decimal(kind) else 0 if pa.types.is_integer(kind) else None


def _places_in_use(table: Table, name: str, dtype: str) -> int | None:
    """The decimals that the values need, or that all cells show, as 125.00 does; None for full precision."""
    values = table.numbers(name).values
    values = values[:: len(values) // BLOCK + 1]
    values = np.unique(values[abs(values) < EXACT])
    decimal, numerals = table.style(name).decimal, table.survey.numerals(table.place(name))
    shown = {found.places(decimal) for found in numerals if not found.exponent} - {0}
    # One place may be no more than the way that a program prints a whole float: 125.0.
    least = min(shown) if len(shown) == 1 and min(shown) > 1 else 0
    places = decimals_of(values, MOST_PLACES, dtype) if len(values) else None
    return None if places is None else max(places, least)


def _rounded(lower: Floats, upper: Floats, places: int | None) -> tuple[Floats, Floats]:
    if places is None:
        return lower, upper
    return -_down(-lower, 10.0**places), _down(upper, 10.0**places)


def _down(fence: Floats, scale: float) -> Floats:
    steps = np.rint(fence * scale)
    steps -= steps / scale > fence
    return np.where(abs(steps) < EXACT, steps / scale, fence)
