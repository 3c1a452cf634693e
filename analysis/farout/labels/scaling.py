"""The design: columns scaled by the bulk of the rows, so that far rows stand out."""

import math
from dataclasses import dataclass

import numpy as np

from farout.arrays import Bools, Floats, in_blocks
from farout.labels.binomial import ROWS_AT_ONCE
from farout.stats.spread import FARTHEST, standardise

CENTRAL_SHARE = 0.7  # of the rows are taken to be in their proper place
REACH = 10.0  # spreads beyond the usual distance from the centre, past which a row is remote
GAP = 1.3  # a row this many times as far out as the last of the bulk is not part of its tail
LARGEST = 1e250  # a spread between this and its inverse leaves coefficients finite in any units
MOST_GROWTHS = 30  # of the bulk


@dataclass(frozen=True)
class Scaling:
    centre: Floats
    spread: Floats

    @classmethod
    def of(cls, values: Floats) -> "Scaling":
        """The median and the spread of the bulk, which grows from the central rows until it meets a gap.

        A long tail is taken in step by step, while a far cluster never is. Values at the median are left
        out of the spread, or a mostly-zero column would make all its other values look remote.
        """
        values = np.clip(values, -LARGEST, LARGEST)
        centre = np.median(values, axis=0)
        typical = np.maximum([_typical(offsets) for offsets in np.abs(values - centre).T], 1 / LARGEST)
        squares = cls(centre, typical).design(values)[:-1] ** 2
        distance = np.sqrt(squares.sum(axis=0))
        bulk = distance <= np.quantile(distance, CENTRAL_SHARE)
        for _ in range(MOST_GROWTHS):
            varied = np.count_nonzero(squares[:, bulk], axis=1)
            variance = np.where(varied, squares @ bulk / np.maximum(varied, 1), 1).clip(FARTHEST**-2)
            distance = np.sqrt(1 / variance @ squares)
            grown = bulk | ~is_remote(distance, len(centre)) | (distance < GAP * distance[bulk].max())
            if np.array_equal(grown, bulk):
                break
            bulk = grown
        return cls(centre, typical * np.sqrt(variance))

    def design(self, values: Floats) -> Floats:
        design = np.empty((len(self.centre) + 1, len(values)))
        design[-1] = 1

        def fill(rows: slice) -> None:
            standardise(values[rows], self.centre, self.spread, out=design[:-1, rows].T)

        list(in_blocks(fill, len(values), ROWS_AT_ONCE, "Scaling"))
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


def distances(design: Floats) -> Floats:
    """Of each row from the centre."""
    distance: Floats = np.sqrt(np.einsum("ij,ij->j", design[:-1], design[:-1]))
    return distance


def is_remote(distance: Floats, columns: int) -> Bools:
    return distance > math.sqrt(columns) + REACH


def nearness(distance: Floats) -> Floats:
    """A weight for each row: 1 for the central ones, and falling fast beyond them."""
    edge = max(float(np.quantile(distance, CENTRAL_SHARE)), 1.0)
    return np.maximum(edge / np.maximum(distance, edge), 1e-6) ** 4
