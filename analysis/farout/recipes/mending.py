"""A table with some of its cells replaced. It has the same rows, and it reads them from the original."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import pyarrow as pa

from farout.io.cleaned import Edits, New
from farout.table import Table, buffers
from farout.table.source import Batch, Origin, Outcome, Row, Source, Want, sampled_rows


def mended(table: Table, edits: Edits, hidden: Edits) -> Table:
    """The `hidden` cells are blank to the checks, and are still shown as they were typed."""
    if not len(edits.rows) and not len(hidden.rows):
        return table
    return Table(partial(_Mended, table, edits, hidden), table.name, table.path, table.options)


class _Mended(Source):
    def __init__(self, table: Table, edits: Edits, hidden: Edits) -> None:
        self._table, self._shown, self._edits = table, edits, Edits.merged([hidden, edits])[0]
        source, self._columns = table.source, set(np.unique(self._edits.columns).tolist())
        self.header, self.notes, self.expected_rows = source.header, source.notes, table.rows
        self.size, self.inputs, self.file_names = source.size, source.inputs, source.file_names
        self.format, self.decimal, self.sheet = source.format, source.decimal, source.sheet
        self.encodes_labels, self.has_nulls = source.encodes_labels, source.has_nulls
        self.schema = source.schema
        for column in self._columns if self.schema else ():
            kind = pa.float64() if self.is_typed(column) else pa.string()
            self.schema = self.schema and self.schema.set(column, pa.field(self.header[column], kind))

    @cached_property
    def sample(self) -> Sequence[Row]:  # type: ignore[override]
        ends = sampled_rows(self._table.rows, len(self.header))
        return self._cells([row for end in ends for row in end], self._edits)

    def is_typed(self, column: int) -> bool:
        """A mended column is text, unless it has fractions as such. Text keeps every digit of an integer."""
        source = self._table.source
        if column not in self._columns or not source.is_typed(column):
            return source.is_typed(column)
        kind = source.schema.field(column).type if source.schema else pa.float64()
        has_words = self._edits.are_words[self._edits.columns == column].any()
        return bool((pa.types.is_floating(kind) or pa.types.is_decimal(kind)) and not has_words)

    def scan(self, wanted: Mapping[int, Want], convert: Callable[[Batch], Outcome]) -> Iterator[Outcome]:
        edited = self._columns & wanted.keys()
        if not edited:
            yield from self._table.source.scan(wanted, convert)
            return
        for rows, batch in self._table.batches({**wanted, **dict.fromkeys(edited, "raw")}, Batch._make):
            edits = self._edits.within(rows)
            news = {
                c: self._column(c, batch.columns[c], edits.where(edits.columns == c), rows) for c in edited
            }
            yield convert(Batch(batch.rows, {**batch.columns, **news}))

    def _column(self, column: int, cells: pa.Array, edits: Edits, rows: slice) -> pa.Array:
        places = edits.rows - rows.start
        if self.is_typed(column):
            values = self._table.style(self._table.names[column]).read(cells).values.copy()
            values[places] = edits.values
            return buffers.with_nulls(buffers.to_arrow(values), np.isnan(values))
        cells, order = buffers.as_text(cells), np.arange(len(cells))
        olds = cells.take(buffers.to_arrow(places)).to_pylist()
        news = buffers.strings(list(map(partial(self._text, column), edits.news(), olds)))
        order[places] = len(cells) + np.arange(len(places))
        return pa.concat_arrays([cells, news]).take(buffers.to_arrow(order))

    def _text(self, column: int, new: New, old: str) -> str:
        return new if isinstance(new, str) else self._table.writer(column)(new, old)

    def cells(self, rows: Sequence[int]) -> list[Row]:
        return self._cells(rows, self._shown)

    def _cells(self, rows: Sequence[int], edits: Edits) -> list[Row]:
        found = dict(zip(rows, map(list, self._table.cells(rows)), strict=True))
        for row, column, new in edits.where(np.isin(edits.rows, rows)).each(0):
            found[row][column] = self._text(column, new, found[row][column])
        return [found[row] for row in rows]

    def origin(self, row: int) -> Origin | None:
        return self._table.source.origin(row)

    def typed_cells(self, rows: slice) -> list[list[Any]]:
        """Those of the original, since a survey asks only for their types."""
        return self._table.source.typed_cells(rows)
