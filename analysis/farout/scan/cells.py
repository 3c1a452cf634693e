"""What the checks of dates and labels share."""

import numpy as np

from farout.arrays import Floats, Ints
from farout.scan.scan import THRESHOLD
from farout.table import Table

HIGHEST = 25.0  # under a wild number's score


def texts(table: Table, rows: Ints, column: str) -> list[str]:
    place = table.place(column)
    return [cells[place].strip() for cells in table.cells(rows.tolist())]


def compressed(scores: Floats) -> Floats:
    """Past the threshold, each doubling adds the same: a year typed 2204 is no worse for a short column."""
    doublings = np.log2(np.maximum(scores, THRESHOLD) / THRESHOLD)
    return np.minimum(np.minimum(scores, THRESHOLD) + THRESHOLD / 2 * doublings, HIGHEST)
