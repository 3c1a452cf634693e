"""What the decisions and verdicts so far do to a table: the cells changed or kept, and the rows dropped."""

from functools import lru_cache

import numpy as np

from farout.arrays import Floats, Ints, no_rows, scratch
from farout.clean.plan import corrections
from farout.io.cleaned import Edits
from farout.result import Result


class Cleaning:
    def __init__(self, result: Result) -> None:
        self.table, verdicts = result.original, result.verdicts
        standing = result.decisions.overruled(verdicts)
        self.edits = Edits.merged([corrections(result), standing.cells("blank", "set")[0]])[0]
        drops = (cells.rows for decision, cells in standing.outcomes if decision.action == "drop")
        self.dropped: Ints = np.unique(np.concatenate([no_rows(), verdicts.rows("drop"), *drops]))
        self.numbers = lru_cache(4)(self._numbers)

    def changed(self, column: str) -> Ints:
        """The rows in which this column is corrected or blanked."""
        return self.edits.where(self.edits.columns == self.table.place(column)).rows

    def _numbers(self, column: str) -> Floats:
        """The column's numbers, with its changes made. A dropped row keeps its number."""
        values = self.table.numbers(column).values
        own = self.edits.where(self.edits.columns == self.table.place(column))
        if not len(own.rows):
            return values
        changed = scratch(len(values))
        changed[:] = values
        changed[own.rows] = own.values
        return changed
