"""Guesses at the slip behind an outlier. A wrong guess is worse than none, so each must be the only fit."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from farout.arrays import Floats, Ints
from farout.wording import number

FACTORS = (10, 100, 1000)
NARROW = 2.5  # the top of a usual range over its bottom. In a wider one, other slips' tenths land by chance
NARROW_FOR_SIGN = 5  # a wider range comes so near 0 that a value may truly cross it
MOST_DECIMALS = 6
CROWD = 8  # so many findings in a column likely share a cause
LOOKED_AT = 200  # of them


class Slip(NamedTuple):
    meant: float
    hint: str


def explain_most(corrections: Iterable[object]) -> bool:
    """Where slips would mend only a few cells of a crowd, those few fit by chance."""
    found = [correction is not None for correction in corrections]
    return 2 * sum(found) >= len(found)


def decimals_of(values: Floats) -> int | None:
    """How many decimals nearly all of a column's values are written with, unless that is very many."""
    some = values[:: len(values) // 500 + 1]
    some = some[np.abs(some) < 1e15]
    for decimals in range(MOST_DECIMALS + 1):
        if np.count_nonzero(some.round(decimals) != some) <= len(some) / 20:
            return decimals
    return None


def likely_slip(value: float, low: float, high: float, decimals: int | None) -> Slip | None:
    """A misplaced decimal point or lost sign that would put the value in its usual range."""
    near, far = sorted((abs(low), abs(high)))
    if low <= value <= high or low < 0 < high:
        return None
    if low <= -value <= high and far < NARROW_FOR_SIGN * near:
        return Slip(-value, f"perhaps {number(-value, 6)}, with the sign changed")
    if not far < NARROW * near:
        return None
    for factor in FACTORS:
        # Digits may have gone with the point: 17 among whole numbers may be any of 165 to 179, or 71 swapped.
        kept_digits = not _is_written(value, decimals) or (factor > FACTORS[0] and decimals != 0)
        for exact in (value / factor, value * factor) if kept_digits else (value / factor,):
            meant = float(f"{exact:.15g}")
            if low <= meant <= high and _is_written(meant, decimals):
                return Slip(meant, f"perhaps {number(meant, 6)}, a factor of {factor:,}")
    return None


def _is_written(value: float, decimals: int | None) -> bool:
    return decimals is None or round(value, decimals) == value


def swap_hints(
    rows: Ints, blamed: Sequence[str], groups: Ints, usual: Mapping[str, tuple[Floats, tuple[Floats, Floats]]]
) -> dict[int, str]:
    """Hints, by place, for the cells whose row has one other cell out of its range."""
    astray = np.zeros(len(rows), int)
    for values, (low, high) in usual.values():
        astray += (values[rows] < low[groups]) | (values[rows] > high[groups])
    hints = {}
    for place in np.flatnonzero(astray == 2).tolist():
        row, own = rows[place], groups[place]
        cells = {name: float(values[row]) for name, (values, _) in usual.items()}
        ranges = {name: (float(low[own]), float(high[own])) for name, (_, (low, high)) in usual.items()}
        if swap := likely_swap(blamed[place], cells, ranges):
            hints[place] = swap
    return hints


def likely_swap(column: str, row: Mapping[str, float], usual: Mapping[str, tuple[float, float]]) -> str:
    """The one other column that is out of its range too, and with which an exchange mends both, or ""."""

    def fits(source: str, target: str) -> bool:
        low, high = usual[target]
        return low <= row[source] <= high

    if column not in row or column not in usual or fits(column, column):
        return ""
    partners = [
        other
        for other in usual
        if other in row and not fits(other, other) and fits(other, column) and fits(column, other)
    ]
    return f"perhaps swapped with {partners[0]}" if len(partners) == 1 else ""
