"""Numbers that people write in place of a missing value."""

import numpy as np

from farout.arrays import Bools, Floats, Ints
from farout.stats.tails.tails import OUTWARD, count_below

SMALL_CODES = (0, -1, -9)  # too common as real values to count unless they are piled up and far from the rest
_NINES = np.array([float("9" * whole + part) for whole in range(2, 11) for part in ("", ".9", ".99")])


def is_nines(values: Floats) -> Bools:
    """99, 999, 999.9 and the like, in single precision too. Negative codes are tested by their opposites."""
    nearest: Floats = _NINES[_NINES[:-1].searchsorted(values * (1 - 5e-8))]
    return np.less_equal(np.abs(values - nearest), np.minimum(5e-8 * nearest, 0.004))


def ends_without_codes(matrix: Floats, size: Ints) -> Ints:
    """The first and last index of each sorted row, less the nines that stand apart at its ends.

    Unlike other outliers, these may be most of a column.
    """
    ends = np.array([np.zeros_like(size), size - 1])
    rows = np.arange(len(matrix))
    while (suspect := is_nines(OUTWARD * matrix[rows, ends])).any():
        before = ends.copy()
        for side in np.flatnonzero(suspect.any(axis=1)):
            code, far_end = matrix[rows, ends[side]], ends[1 - side]
            edge = count_below(matrix, code) - 1 if side else count_below(matrix, np.nextafter(code, np.inf))
            edge = np.where(suspect[side] & (OUTWARD[side] * (edge - far_end) >= 2), edge, ends[side])
            nearest = matrix[rows, edge]
            spread = np.abs(nearest - matrix[rows, (edge + 3 * far_end + 3 * side) // 4])
            far_pile = (np.abs(edge - ends[side]) > 1) & (spread > 0) & (np.abs(code - nearest) > 2 * spread)
            only_negative = (code < 0) & (nearest >= 0)
            ends[side] = np.where(far_pile | only_negative, edge, ends[side])
        if np.array_equal(ends, before):
            break
    return ends
