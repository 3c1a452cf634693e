"""What every writer is handed: a table, the rows to keep, the cells to change and the columns to add."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from farout.arrays import Bools, Floats, Ints, no_rows
from farout.table import Table
from farout.table.source import MAX_COLUMNS

# A number, to be written in its column's style; or the cell's text, which is "" for a blank.
New = float | str
GAP = "NA"  # for a blank where an empty cell would not show, as in a row that has no other


class Edits(NamedTuple):
    """Changed cells, in the order of the file. A cell with neither a value nor a text is blanked.

    A correction has the text that was typed and, for formats that hold numbers, the value that it means.
    """

    rows: Ints
    columns: Ints  # places in the table
    values: Floats  # NaN where the new cell is no number
    texts: NDArray[np.object_]

    @classmethod
    def blanks(cls, rows: Ints, columns: Ints) -> "Edits":
        return cls(rows, columns, np.full(len(rows), np.nan), np.full(len(rows), "", object))

    @classmethod
    def merged(cls, parts: Sequence["Edits"]) -> tuple["Edits", Ints]:
        """The first edit of each cell, in the order of the file, and its place among all that were given."""
        edits = cls(*map(np.concatenate, zip(cls.blanks(no_rows(), no_rows()), *parts, strict=True)))
        _, places = np.unique(edits.rows.astype(np.int64) * MAX_COLUMNS + edits.columns, return_index=True)
        return edits.where(places), places

    def within(self, rows: slice) -> "Edits":
        return self.where(slice(*np.searchsorted(self.rows, [rows.start, rows.stop])))

    def where(self, which: slice | Ints | Bools) -> "Edits":
        return Edits(self.rows[which], self.columns[which], self.values[which], self.texts[which])

    @property
    def are_words(self) -> Bools:
        """Which new cells are text that is no number."""
        return np.asarray(np.isnan(self.values) & (self.texts != ""), bool)

    def news(self) -> list[New]:
        pairs = zip(self.values.tolist(), self.texts.tolist(), strict=True)
        return [text if text or math.isnan(value) else value for value, text in pairs]

    def each(self, first: int) -> Iterator[tuple[int, int, New]]:
        """Row (counted from `first`), column and new cell."""
        return zip((self.rows - first).tolist(), self.columns.tolist(), self.news(), strict=True)


@dataclass(frozen=True)
class Cleaned:
    table: Table
    action: str  # "drop" leaves the flagged rows out, and "extract" the others
    flagged: Bools
    edits: Edits
    added: Sequence[str] = ()  # the names of the columns to append: the flag, then the score and the reason
    explain: Callable[[slice], list[list[Any]]] | None = None  # the scores and the reasons of some rows
    blamed: Callable[[], tuple[Ints, Ints]] | None = None  # the rows and columns of the cells to mark
    decimal: str = "."  # of the scores, in a copy of text
    remaining: Bools | None = None  # the rows that the other actions write, if decisions drop some

    @property
    def is_changed(self) -> bool:
        """Whether the rows differ from the table's, in more than added columns."""
        is_dropped = (kept := self.kept(slice(None))) is not None and not kept.all()
        return bool(self.action == "extract" or is_dropped or len(self.edits.rows))

    def gap_column(self, written_row: int) -> int | None:
        """The first changed cell of a row, which gets a `GAP` if readers would skip the row as empty."""
        row = written_row if self._kept_rows is None else int(self._kept_rows[written_row])
        columns = self.edits_in(slice(row, row + 1)).columns
        return int(columns[0]) if len(columns) else None

    @cached_property
    def _kept_rows(self) -> Ints | None:
        kept = self.kept(slice(None))
        return None if kept is None else np.flatnonzero(kept)

    def kept(self, rows: slice) -> Bools | None:
        """Which of these rows are written; None for all."""
        if self.action in ("drop", "extract"):
            return self.flagged[rows] if self.action == "extract" else ~self.flagged[rows]
        return None if self.remaining is None else self.remaining[rows]

    def edits_in(self, rows: slice) -> Edits:
        return self.edits.within(rows)

    def text(self, column: int, new: New, old: str) -> str:
        """A changed cell, in the style of the old one and its column."""
        return new if isinstance(new, str) else self.table.writer(column)(new, old)

    def added_values(self, rows: slice) -> list[list[Any]]:
        """The appended columns for these rows."""
        flags = [self.flagged[rows].tolist()] if self.added else []
        return [*flags, *self.explain(rows)] if self.explain else flags
