"""Numbers that people write in place of a missing value."""

import numpy as np

from farout.arrays import Bools, Floats, Ints
from farout.methods.tails import OUTWARD, count_below

_NINES = np.array(
    sorted(float("9" * whole + part) for whole in range(2, 11) for part in ("", ".9", ".99")),
)


def is_nines(values: Floats) -> Bools:
    """99, 999, 999.9 and the like. Negative codes are tested by their opposites."""
    nearest = _NINES[np.minimum(_NINES.searchsorted(values * (1 - 1e-7)), len(_NINES) - 1)]
    return np.abs(values - nearest) <= 1e-7 * nearest  # single precision does not hold 999.9 exactly


def ends_without_codes(matrix: Floats) -> Ints:
    """The first and last index of each sorted row, less the piles of nines that stand apart at its ends.

    Unlike other outliers, these may be most of a column.
    """
    ends = np.repeat([[0], [matrix.shape[1] - 1]], len(matrix), axis=1)
    rows = np.arange(len(matrix))
    while (suspect := is_nines(OUTWARD * matrix[rows, ends])).any():
        before = ends.copy()
        for side in np.flatnonzero(suspect.any(axis=1)):
            code = matrix[rows, ends[side]]
            edge = count_below(matrix, code) - 1 if side else count_below(matrix, np.nextafter(code, np.inf))
            far_end = ends[1 - side]
            piled = suspect[side] & (np.abs(edge - ends[side]) >= 2) & (OUTWARD[side] * (edge - far_end) >= 2)
            edge = np.where(piled, edge, ends[side])
            nearest = matrix[rows, edge]
            spread = np.abs(nearest - matrix[rows, (edge + 3 * far_end + 2 * side) // 4])
            apart = (np.abs(code - nearest) > 2 * spread) & (spread > 0) | (code < 0) & (nearest >= 0)
            ends[side] = np.where(apart, edge, ends[side])
        if np.array_equal(ends, before):
            break
    return ends
