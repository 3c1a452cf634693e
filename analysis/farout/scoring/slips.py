"""Guesses at the slip behind an outlier. A wrong guess is worse than none, so each must be the only fit."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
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


def decimals_of(values: Floats, most: int = MOST_DECIMALS, dtype: str = "float64") -> int | None:
    """How many decimals nearly all of a column's values are written with, unless that is very many."""
    some = values[:: len(values) // 500 + 1]
    some = some[np.abs(some) < 1e15]
    for decimals in range(most + 1):
        if np.count_nonzero(some.round(decimals).astype(dtype) != some) <= len(some) / 20:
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


def swap_partners(
    rows: Ints, groups: Ints, usual: Mapping[str, tuple[Floats, tuple[Floats, Floats]]]
) -> Iterator[tuple[int, str, str]]:
    """Each row with just two cells out of their ranges, which an exchange would mend; and their columns."""

    def fits(row: int, source: str, target: str) -> bool:
        low, high = usual[target][1]
        return bool(low[groups[row]] <= usual[source][0][row] <= high[groups[row]])

    astray, own = defaultdict(list), groups[rows]
    for name, (values, (low, high)) in usual.items():
        for row in rows[(values[rows] < low[own]) | (values[rows] > high[own])].tolist():
            astray[row].append(name)
    for row, pair in astray.items():
        if len(pair) == 2 and fits(row, *pair) and fits(row, *reversed(pair)):
            yield from ((row, pair[0], pair[1]), (row, pair[1], pair[0]))
