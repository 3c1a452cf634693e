"""What the decisions and verdicts so far do to a table: the cells changed or kept, and the rows dropped."""

from collections import defaultdict
from collections.abc import Sequence
from enum import IntEnum
from functools import cache, cached_property, lru_cache

import numpy as np

from farout.arrays import Floats, Ints, distinct, no_rows, scratch
from farout.clean.plan import corrections
from farout.io.cleaned import Edits
from farout.recipes.mending import mended
from farout.result import Result
from farout.table import Table


class ReviewStatus(IntEnum):
    OPEN = 0
    KEPT = 1
    DROPPED = 2
    CORRECTED = 3


class Cleaning:
    def __init__(self, result: Result) -> None:
        self.table, verdicts = result.original, result.verdicts
        self._standing, self._kept = result.decisions.overruled(verdicts), verdicts.rows("keep")
        self.confirmed = defaultdict[str, list[int]](list)
        for row, column in verdicts.confirmed:
            self.confirmed[column].append(row)
        self.edits = Edits.merged([corrections(result), *self._cells_of("blank", "set")[::-1]])[0]
        self.dropped = distinct(verdicts.rows("drop"), *(cells.rows for cells in self._cells_of("drop")))
        self.numbers = lru_cache(4)(self._numbers)
        self.kept = cache(self._kept_in)

    def _cells_of(self, *actions: str) -> list[Edits]:
        return [cells for decision, cells in self._standing.outcomes if decision.action in actions]

    def _kept_in(self, column: str) -> Ints:
        return distinct(self._kept, self._standing.kept(column), self.confirmed.get(column, ()))

    @cached_property
    def progress(self) -> dict[ReviewStatus, int]:
        """How many rows are dropped, how many others have a changed cell, and how many others are kept."""
        fixed = distinct(self.dropped, self.edits.rows)
        kept = distinct(
            fixed, self._kept, *self.confirmed.values(), *(own.rows for own in self._cells_of("keep"))
        )
        return {
            ReviewStatus.CORRECTED: len(fixed) - len(self.dropped),
            ReviewStatus.DROPPED: len(self.dropped),
            ReviewStatus.KEPT: len(kept) - len(fixed),
        }

    def statuses(self, row: int) -> dict[str, ReviewStatus]:
        """Of a row's cells that are decided, by column."""
        names = self.table.names
        if holds(self.dropped, row):
            return dict.fromkeys(names, ReviewStatus.DROPPED)
        kept = (
            names
            if holds(self._kept, row)
            else [name for name in self._keeping if holds(self.kept(name), row)]
        )
        changed = [names[place] for place in self.edits.within(slice(row, row + 1)).columns.tolist()]
        return dict.fromkeys(kept, ReviewStatus.KEPT) | dict.fromkeys(changed, ReviewStatus.CORRECTED)

    @cached_property
    def _keeping(self) -> set[str]:
        """The columns in which cells are kept, without their rows."""
        decisions = (decision for decision, _ in self._standing.outcomes if decision.action == "keep")
        return {*self.confirmed, *(self.table.find(decision.column) for decision in decisions)}

    def cells(self, rows: Sequence[int]) -> list[list[str]]:
        """The texts of a few rows, as they would be written."""
        found = list(map(list, self.table.cells(rows)))
        for row, cells in zip(rows, found, strict=True):
            for _, column, new in self.edits.within(slice(row, row + 1)).each(0):
                cells[column] = new if isinstance(new, str) else self.table.writer(column)(new, cells[column])
        return found

    @cached_property
    def shown(self) -> Table:
        """The table with its changes made. A dropped row is still in it."""
        return mended(self.table, self.edits, Edits.blanks(no_rows(), no_rows()))

    def settled(self, column: str) -> Ints:
        """The rows that a further decision on this column would leave alone."""
        return np.append(self.dropped, self.kept(column))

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


def holds(rows: Ints, row: int) -> bool:
    """The rows are in order."""
    return row in rows[rows.searchsorted(row) :][:1]
