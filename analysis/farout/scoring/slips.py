"""Guesses at the slip behind an outlier. A wrong guess is worse than none, so each must be the only fit."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from farout.arrays import Floats, Ints
from farout.wording import number

FACTORS = (10, 100, 1000)


class Slip(NamedTuple):
    meant: float
    hint: str


def likely_slip(value: float, low: float, high: float) -> Slip | None:
    """A misplaced decimal point or lost sign that would put the value in its usual range."""
    if low <= value <= high or value == 0:
        return None
    if low <= -value <= high and not low < 0 < high:
        return Slip(-value, f"perhaps {number(-value, 6)}, with the sign changed")
    if not _is_narrow(low, high):
        return None
    for factor in FACTORS:
        for meant in (value / factor, value * factor):
            if low <= meant <= high:
                return Slip(float(f"{meant:.15g}"), f"perhaps {number(meant, 6)}, a factor of {factor:,}")
    return None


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


def _is_narrow(low: float, high: float) -> bool:
    """Whether the range is so narrow that a value which lands in it is unlikely to do so by chance."""
    near, far = sorted((abs(low), abs(high)))
    return not low < 0 < high and far < 5 * near
