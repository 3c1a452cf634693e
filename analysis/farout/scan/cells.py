"""Scores of cells that hold no number, whose findings quote the cell."""

from dataclasses import dataclass

import numpy as np

from farout.arrays import Floats, Ints
from farout.scan.check import Suspects
from farout.scan.scan import LIMIT
from farout.table import Table

HIGHEST = 25.0  # under a wild number's score


@dataclass(eq=False)
class CellSuspects(Suspects):
    table: Table
    clear_score: float  # of every other row

    def scores(self, rows: Ints | slice) -> Floats:
        return np.fmax(super().scores(rows), self.clear_score)

    def texts(self, rows: Ints, column: str) -> list[str]:
        place = self.table.place(column)
        return [cells[place].strip() for cells in self.table.cells(rows.tolist())]


def tempered(scores: Floats) -> Floats:
    """Past the limit, each doubling adds the same: a year typed 2204 is no worse for a short column."""
    doublings = np.log2(np.maximum(scores, LIMIT) / LIMIT)
    return np.minimum(np.minimum(scores, LIMIT) + LIMIT / 2 * doublings, HIGHEST)
