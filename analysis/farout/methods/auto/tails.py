"""The two tails of many sorted samples, read a few values at a time."""

from dataclasses import dataclass

import numpy as np

from farout.arrays import Floats, Ints
from farout.scoring.matrices import count_below

OUTWARD = np.array([[-1], [1]])  # for arrays with a row of low tails and a row of high ones
ZERO = 0.02  # of the median: what 0 or less counts as among ratios, where it is far but not infinitely far


@dataclass(frozen=True)
class Tails:
    """Tails of the rows of a sorted matrix. The arrays have an entry for each tail.

    Values tied with the median belong to neither tail, so a mostly-zero column is judged by its other values.
    """

    matrix: Floats
    row: Ints
    outward: Ints  # -1 for a low tail, 1 for a high one
    median: Floats
    end: Ints  # where in the row the outermost value is
    length: Ints
    far_end: Ints  # the same two for the row's other tail
    far_length: Ints
    logged: bool = False  # whether distances are ratios, as suits a positive column

    @classmethod
    def of(cls, matrix: Floats, ends: Ints) -> "Tails":
        """The low tails and then the high ones, of the values from `ends[0]` to `ends[1]` in each row."""
        rows = np.arange(len(matrix))
        middle = ends[0] + ends[1]
        lower, upper = matrix[rows, middle // 2], matrix[rows, (middle + 1) // 2]
        median = np.clip(lower / 2 + upper / 2, lower, upper)
        # 0.1 + 0.2 ties with 0.3, and 0.1 + 0.2 - 0.3 with 0.
        size = np.abs(matrix[rows, ends]).max(axis=0)
        rounding = np.maximum(16 * np.spacing(np.abs(median)), 1e-13 * np.minimum(size, 1))
        below = count_below(matrix, median - rounding) - ends[0]
        above = ends[1] + 1 - count_below(matrix, median + rounding)
        return cls(
            matrix,
            row=np.concatenate([rows, rows]),
            outward=OUTWARD.repeat(len(rows)),
            median=np.concatenate([median, median]),
            end=ends.ravel(),
            length=np.concatenate([below, above]).clip(0),
            far_end=ends[::-1].ravel(),
            far_length=np.concatenate([above, below]).clip(0),
        )

    def trimmed(self, chosen: Ints, depth: Ints | int) -> "Tails":
        """The chosen tails, each without its outermost `depth` values."""
        outward = self.outward[chosen]
        return Tails(
            self.matrix,
            row=self.row[chosen],
            outward=outward,
            median=self.median[chosen],
            end=self.end[chosen] - outward * depth,
            length=self.length[chosen] - depth,
            far_end=self.far_end[chosen],
            far_length=self.far_length[chosen],
            logged=self.logged,
        )

    def opposite(self) -> "Tails":
        near, far = (self.end, self.length), (self.far_end, self.far_length)
        return Tails(self.matrix, self.row, -self.outward, self.median, *far, *near, self.logged)

    def value(self, depth: Ints | int) -> Floats:
        """The value with `depth` others outside it, else the median. -1 is past the end."""
        index = self.row * self.matrix.shape[1] + self.end - self.outward * depth
        return np.where(depth < self.length, self.matrix.take(index, mode="clip"), self.median)

    def distance(self, depth: Ints | int) -> Floats:
        return self.distance_to(self.value(depth))

    def distance_to(self, values: Floats) -> Floats:
        if self.logged:
            ratios: Floats = np.where(values > 0, values / self.median, ZERO)
            return np.abs(np.log(ratios))
        return np.abs(values - self.median)

    def value_at(self, distance: Floats) -> Floats:
        if self.logged:
            return self.median * np.exp(self.outward * distance)
        return self.median + self.outward * distance
