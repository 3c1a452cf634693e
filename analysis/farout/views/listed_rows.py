"""Which rows the screen lists, and in what order."""

from typing import NamedTuple

import numpy as np

from farout.arrays import Bools, Floats, Ints, blocks, scratch
from farout.result import Result
from farout.scan.dates.calendar import on_calendar
from farout.table import Role
from farout.work import advance


class Sorting(NamedTuple):
    column: str | None  # None is the score
    falling: bool = True


class ListedRows:
    def __init__(self, result: Result, sorting: Sorting | None = None, wanted: Bools | None = None) -> None:
        """With no sorting, the file's order. Gaps come last, and ties keep the file's order."""
        rows = None if wanted is None else np.flatnonzero(wanted)
        if sorting:
            advance("Sorting", 0)
            keys = _keys(result, sorting.column)[slice(None) if rows is None else rows]
            order = np.argsort(-keys if sorting.falling else keys, kind="stable")
            rows = order if rows is None else rows[order]
        self.rows: Ints | range = range(result.table.rows) if rows is None else rows
        self._places: Ints | range = range(result.table.rows)
        if rows is not None:
            self._places = places = scratch(result.table.rows, np.intp)
            places[:] = -1
            for block in blocks(len(rows)):
                places[rows[block]] = np.arange(block.start, block.stop)

    def __len__(self) -> int:
        return len(self.rows)

    def place(self, row: int) -> int | None:
        return place if (place := int(self._places[row])) >= 0 else None


def _keys(result: Result, column: str | None) -> Floats:
    table = result.table
    if column is None:
        return result.scores
    if table.role(column) is Role.DATE and (dates := on_calendar(table, column)):
        return dates.values
    numbers = table.numbers(column)
    if np.count_nonzero(~np.isnan(numbers.values)) > len(numbers.unreadable):
        return numbers.values
    labels = table.labels(column)
    ranks = np.argsort(sorted(range(len(labels.names)), key=lambda code: labels.names[code].casefold()))
    return np.asarray(np.where([bool(name) for name in labels.names], ranks, np.nan)[labels.codes])
