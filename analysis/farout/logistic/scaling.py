"""Where the bulk of the rows lies, so that columns can be compared and far rows known."""

import math
from dataclasses import dataclass

import numpy as np

from farout.arrays import Bools, Floats, blocks
from farout.logistic.newton import ROWS_AT_ONCE
from farout.work import in_parallel

CENTRAL_SHARE = 0.7  # of the rows are taken to be in their proper place
REACH = 10.0  # spreads beyond the usual distance from the centre, past which a row is remote
FARTHEST = 1e15  # spreads; keeps every square and product finite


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
        centre = np.median(values, axis=0)
        typical = [np.median(off[off > 0]) if off.any() else 1.0 for off in np.abs(values - centre).T]
        scaling = first = cls(centre, np.array(typical))
        design = first.design(values)
        distance = distances(design)
        bulk = distance <= np.quantile(distance, CENTRAL_SHARE)
        for _ in range(30):
            squares = design[:-1, bulk] ** 2
            varied = np.count_nonzero(squares, axis=1)
            wider = np.where(varied, np.sqrt(squares.sum(axis=1) / np.maximum(varied, 1)), 1)
            scaling = cls(centre, first.spread * wider)
            grown = bulk | ~is_remote(distances(scaling.design(values)), len(centre))
            if np.array_equal(grown, bulk):
                break
            bulk = grown
        return scaling

    def design(self, values: Floats) -> Floats:
        design = np.empty((len(self.centre) + 1, len(values)))
        design[-1] = 1

        def fill(rows: slice) -> None:
            part = design[:-1, rows]
            with np.errstate(over="ignore"):
                np.subtract(values[rows].T, self.centre[:, None], out=part)
                part /= self.spread[:, None]
            np.clip(part, -FARTHEST, FARTHEST, out=part)

        parts = list(blocks(len(values), ROWS_AT_ONCE))
        list(in_parallel(fill, parts, "Scaling", len(parts)))
        return design

    def to_own_units(self) -> Floats:
        """The matrix that turns a line on the scaled columns into one on the columns as given."""
        matrix = np.diag(np.append(1 / self.spread, 1))
        matrix[-1, :-1] = -self.centre / self.spread
        return matrix


def distances(design: Floats) -> Floats:
    distance: Floats = np.sqrt(np.einsum("ij,ij->j", design[:-1], design[:-1]))
    return distance


def is_remote(distance: Floats, columns: int) -> Bools:
    return distance > math.sqrt(columns) + REACH


def nearness(distance: Floats) -> Floats:
    """A weight for each row: 1 for the central ones, and falling fast beyond them."""
    edge = max(float(np.quantile(distance, CENTRAL_SHARE)), 1.0)
    return np.maximum(edge / np.maximum(distance, edge), 1e-6) ** 4
