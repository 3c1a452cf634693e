"""A scan's measures as matrices, for the checks that relate columns to each other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from farout.arrays import BLOCK, Bools, Floats, Ints, blocks, places_among
from farout.scan.measure import Measure
from farout.scan.scan import Scan

WIDEST = 100  # columns; in a wider table, relations are sought within each stretch of so many
CELLS_AT_ONCE, FEWEST_AT_ONCE = 4 * BLOCK, 1024  # cells, and rows
LARGEST = 1e100  # a larger value is a gap here, as its square would overflow


@dataclass(frozen=True)
class Panel:
    """Measures that vary, and the rows from which relations between them are learned."""

    measures: Sequence[Measure]
    rows: int
    surveyed: Ints

    def values(self, rows: Ints | slice) -> Floats:
        """A line for each measure, with a gap for each code."""
        return _matrix(self.measures, rows)

    def flagged(self, rows: Ints | slice) -> Bools:
        """Which cells an earlier check has flagged."""
        flagged = np.zeros((len(self.measures), len(self.measures[0].values[rows])), bool)
        for line, measure in zip(flagged, self.measures, strict=True):
            line[places_among(rows, measure.aside)] = True
        return flagged

    def on(self, scan: Scan) -> "Panel":
        """The same measures in other rows, from which nothing is learned."""
        return Panel([scan.measures[own.name] for own in self.measures], scan.table.rows, self.surveyed[:0])

    def blocks(self) -> list[slice]:
        return list(blocks(self.rows, max(CELLS_AT_ONCE // len(self.measures), FEWEST_AT_ONCE)))


def panels(scan: Scan) -> Iterator[Panel]:
    rows, measures = (
        scan.table.rows,
        [own for name, own in scan.measures.items() if name not in scan.columns.periods],
    )
    surveyed = scan.sample
    for part in blocks(len(measures), WIDEST):
        values = _matrix(measures[part], surveyed)
        varies = np.fmin.reduce(values, axis=1) < np.fmax.reduce(values, axis=1)
        if varying := [measure for measure, does in zip(measures[part], varies, strict=True) if does]:
            yield Panel(varying, rows, surveyed)


def _matrix(measures: Sequence[Measure], rows: Ints | slice) -> Floats:
    values = np.array([measure.measured(rows) for measure in measures])
    values[np.abs(values) > LARGEST] = np.nan
    return values
