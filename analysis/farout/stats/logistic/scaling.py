"""Where the bulk of the rows lies, so that columns can be compared and far rows known."""

import math
from dataclasses import dataclass

import numpy as np

from farout.arrays import Bools, Floats, blocks
from farout.stats.logistic.newton import ROWS_AT_ONCE
from farout.stats.spread import FARTHEST, standardise
from farout.work import in_parallel

CENTRAL_SHARE = 0.7  # of the rows are taken to be in their proper place
REACH = 10.0  # spreads beyond the usual distance from the centre, past which a row is remote
GAP = 1.3  # a row this many times as far out as the last of the bulk is not part of its tail
LARGEST = 1e250  # a spread between this and its inverse leaves coefficients finite in any units


@dataclass(frozen=True)
class Scaling:
    centre: Floats
    spread: Floats
    stride: Floats  # the spreads that make one unit of distance

    @classmethod
    def of(cls, values: Floats) -> "Scaling":
        """The median and the spread of the bulk, which grows from the central rows until it meets a gap.

        A long tail is taken in step by step, while a far cluster never is. Values at the median are left
        out of the spread, or a mostly-zero column would make all its other values look remote.
        """
        values = np.clip(values, -LARGEST, LARGEST)
        centre = np.median(values, axis=0)
        typical = np.maximum([_typical(offsets) for offsets in np.abs(values - centre).T], 1 / LARGEST)
        squares = cls(centre, typical, np.ones(len(centre))).design(values)[:-1] ** 2
        distance = np.sqrt(squares.sum(axis=0))
        bulk = distance <= np.quantile(distance, CENTRAL_SHARE)
        for _ in range(30):
            varied = np.count_nonzero(squares[:, bulk], axis=1)
            variance = np.where(varied, squares @ bulk / np.maximum(varied, 1), 1).clip(FARTHEST**-2)
            distance = np.sqrt(1 / variance @ squares)
            grown = bulk | ~is_remote(distance, len(centre)) | (distance < GAP * distance[bulk].max())
            if np.array_equal(grown, bulk):
                break
            bulk = grown
        stride = [_stride(offsets) for offsets in np.sqrt(squares / variance[:, None])]
        return cls(centre, typical * np.sqrt(variance), np.array(stride, float))

    def distances(self, design: Floats) -> Floats:
        distance: Floats = np.sqrt(np.einsum("i,ij,ij->j", self.stride**-2, design[:-1], design[:-1]))
        return distance

    def design(self, values: Floats) -> Floats:
        design = np.empty((len(self.centre) + 1, len(values)))
        design[-1] = 1

        def fill(rows: slice) -> None:
            standardise(values[rows], self.centre, self.spread, out=design[:-1, rows].T)

        parts = list(blocks(len(values), ROWS_AT_ONCE))
        list(in_parallel(fill, parts, "Scaling", len(parts)))
        return design

    def to_own_units(self) -> Floats:
        """The matrix that turns a line on the scaled columns into one on the columns as given."""
        matrix = np.diag(np.append(1 / self.spread, 1))
        matrix[-1, :-1] = -self.centre / self.spread
        return matrix


def _typical(offsets: Floats) -> float:
    """A first, small guess at a column's spread. Where most offsets are 0, most of the rest may be faults."""
    moved = offsets[offsets > 0]
    return float(np.quantile(moved, 0.5 if 2 * len(moved) >= len(offsets) else 0.1)) if len(moved) else 1


def _stride(offsets: Floats) -> float:
    """In a mostly-zero column, a few entries of 0.003 must not make each 1 remote: use its whole spread.

    Flags and counts go in whole steps, so there the smallest is a sound unit and a 99 is truly far.
    """
    moved = offsets[offsets > 0]
    if not 0 < 2 * len(moved) < len(offsets):
        return 1
    steps = moved / moved.min()
    is_count = np.all(np.abs(steps - np.round(steps)) < 1e-4)
    return 1 if is_count else max(math.sqrt(np.mean(offsets**2)), 1)


def is_remote(distance: Floats, columns: int) -> Bools:
    return distance > math.sqrt(columns) + REACH


def nearness(distance: Floats) -> Floats:
    """A weight for each row: 1 for the central ones, and falling fast beyond them."""
    edge = max(float(np.quantile(distance, CENTRAL_SHARE)), 1.0)
    return np.maximum(edge / np.maximum(distance, edge), 1e-6) ** 4
