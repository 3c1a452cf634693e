"""A cleaned table for a format other than its own: as Arrow batches, or as rows of Python values."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pyarrow as pa

from farout.arrays import Floats, blocks
from farout.errors import InputError
from farout.io.cleaned import Cleaned, Edits
from farout.io.lossless import Typing, lossless_types
from farout.table import buffers
from farout.table.buffers import as_text
from farout.table.source import Batch, Want, plain

_ADDED_TYPES = (pa.bool_(), pa.float64(), pa.string())


class Conversion:
    def __init__(self, cleaned: Cleaned) -> None:
        self.cleaned, self.table, self.source = cleaned, cleaned.table, cleaned.table.source
        self.names = [*self.table.names, *cleaned.added]
        self._typing = Typing()

    @property
    def notes(self) -> list[str]:
        return self._typing.notes

    def __len__(self) -> int:
        kept = self.cleaned.kept(slice(None))
        return self.table.rows if kept is None else int(kept.sum())

    def typed(self) -> tuple[pa.Schema, Iterator[pa.RecordBatch]]:
        """With the source's own schema, or else with the types that lose nothing."""
        edits, types = self.cleaned.edits, self._find_types()
        stored = self.source.schema and [
            field.with_type(pa.float64()) if column in self._widened else field
            for column, field in enumerate(self.source.schema)
        ]
        fields = stored or [
            pa.field(name, types.get(column, pa.string()), metadata=self._typing.metadata(column))
            for column, name in enumerate(self.table.names)
        ]
        blanked = set(edits.columns[np.isnan(edits.values)].tolist())
        fields = [field.with_nullable(field.nullable or c in blanked) for c, field in enumerate(fields)]
        fields += map(pa.field, self.cleaned.added, _ADDED_TYPES)
        schema = pa.schema(fields, self.source.schema.metadata if self.source.schema else None)
        return schema, (_with_schema(batch, schema) for batch in self._batches("stored", schema.names))

    @cached_property
    def _widened(self) -> set[int]:
        """The integer columns that get a number which their type can't hold, as 72500 / 1000 is."""
        edits, schema, found = self.cleaned.edits, self.source.schema, set()
        edits = edits.where(np.isfinite(edits.values) & (edits.texts == ""))
        for column in np.unique(edits.columns).tolist() if schema else ():
            if schema and pa.types.is_integer(kind := schema.field(column).type):
                try:
                    buffers.to_arrow(edits.values[edits.columns == column]).cast(kind)
                except pa.ArrowInvalid:
                    found.add(column)
        return found

    def untyped(self) -> Iterator[pa.RecordBatch]:
        """With text left as it is."""
        return self._batches("raw", self.names)

    def rows(self) -> Iterator[tuple[Any, ...]]:
        """For formats in which each cell has a type of its own."""
        for rows, columns in self._own_values() if self.source.typed_cells(slice(1)) else self._values():
            cells = zip(*columns, *self.cleaned.added_values(rows), strict=True)
            kept = self.cleaned.kept(rows)
            yield from cells if kept is None else compress(cells, kept.tolist())

    def _find_types(self) -> dict[int, pa.DataType]:
        if self.source.schema is None:
            self._typing, edits = lossless_types(self.table), self.cleaned.edits
            for column in np.unique(edits.columns[edits.values % 1 > 0]).tolist():
                if self._typing.types.get(column) == pa.int64():
                    self._typing.types[column] = pa.float64()
            for column in np.unique(edits.columns[edits.are_words]).tolist():
                self._typing.forget(column)
        else:
            doubles = self.table.stored_doubles()
            self._typing = Typing(dict.fromkeys(doubles, pa.float64()), doubles)
        return self._typing.types

    def _batches(self, want: Want, names: Sequence[str]) -> Iterator[pa.RecordBatch]:
        for rows, columns in self._columns(want):
            if self.cleaned.explain:
                columns += map(pa.array, self.cleaned.added_values(rows), _ADDED_TYPES)
            elif self.cleaned.added:
                columns.append(buffers.to_arrow(self.cleaned.flagged[rows]))
            batch, kept = pa.RecordBatch.from_arrays(columns, names), self.cleaned.kept(rows)
            yield batch if kept is None else buffers.compute("filter", batch, buffers.to_arrow(kept))

    def _columns(self, want: Want) -> Iterator[tuple[slice, list[pa.Array]]]:
        """Every column of each batch, typed and edited. Those that are loaded are not parsed again."""
        table, typing = self.table, self._typing
        loaded = typing.numbers.keys() & typing.types.keys()
        wanted = {column: want for column in range(len(table.names)) if column not in loaded}
        for rows, batch in table.batches(wanted, Batch._make):
            columns = [self._column(column, rows, batch) for column in range(len(table.names))]
            edits = self.cleaned.edits_in(rows)
            for column in np.unique(edits.columns).tolist():
                own = edits.where(edits.columns == column)
                columns[column] = self._edited(columns[column], own._replace(rows=own.rows - rows.start))
            yield rows, columns

    def _column(self, column: int, rows: slice, batch: Batch) -> pa.Array:
        kind = self._typing.types.get(column, pa.string())
        if column in self._typing.numbers and column in self._typing.types:
            return _numbers(self._typing.numbers[column][rows], kind)
        cells = batch.columns[column]
        if column in self._widened:
            return cells.cast(pa.float64(), safe=False)
        if self.source.schema or (self.source.has_nulls and cells.type == kind):
            return cells
        return buffers.without_empties(as_text(cells)).cast(kind)

    def _edited(self, cells: pa.Array, edits: Edits) -> pa.Array:
        kind = cells.type
        if pa.types.is_dictionary(kind):
            return self._edited(cells.dictionary_decode(), edits).dictionary_encode().cast(kind)
        order = np.arange(len(cells))
        order[edits.rows] = len(cells) + np.arange(len(edits.rows))
        return buffers.take(pa.concat_arrays([cells, self._new_cells(cells, edits)]), order)

    def _new_cells(self, cells: pa.Array, edits: Edits) -> pa.Array:
        kind = cells.type
        if edits.texts.all() and kind in (pa.string(), pa.large_string()):
            return buffers.strings(edits.texts.tolist()).cast(kind)
        if edits.texts.any() and len(edits.rows) > 1:  # a correction is checked against the type by itself
            each = (edits.where(slice(place, place + 1)) for place in range(len(edits.rows)))
            return pa.concat_arrays([self._new_cells(cells, edit) for edit in each])
        if edits.texts.any() and (edits.are_words[0] or not pa.types.is_duration(kind)):
            return _correction(edits.texts[0], edits.values[0], kind, self.names[edits.columns[0]])
        if not edits.are_words.any():
            if np.isnan(edits.values).all():
                return pa.nulls(len(edits.rows), kind)
            if pa.types.is_primitive(kind):
                return _numbers(edits.values, kind)
        olds = as_text(buffers.take(cells, edits.rows)).to_pylist()
        texts = list(map(self.cleaned.text, edits.columns.tolist(), edits.news(), olds))
        return buffers.without_empties(buffers.strings(texts)).cast(kind)

    def _values(self) -> Iterator[tuple[slice, list[list[Any]]]]:
        types = self._find_types()
        for rows, arrays in self._columns("raw"):
            columns, edits = list(map(_python_values, arrays)), self.cleaned.edits_in(rows)
            for column in self._typing.numbers.keys() - types.keys():  # numbers, and a few cells such as <0.5
                numbers = self._typing.numbers[column][rows].copy()
                own = edits.where(edits.columns == column)
                numbers[own.rows - rows.start] = own.values
                for row in np.flatnonzero(np.isfinite(numbers)).tolist():
                    columns[column][row] = plain(float(numbers[row]))
            yield rows, columns

    def _own_values(self) -> Iterator[tuple[slice, list[list[Any]]]]:
        for rows in blocks(self.table.rows):
            columns = list(map(list, zip(*self.source.typed_cells(rows), strict=True)))
            edits = self.cleaned.edits_in(rows)
            edits = edits._replace(texts=np.where(edits.are_words, edits.texts, ""))
            for row, column, new in edits.each(rows.start):
                if isinstance(old := columns[column][row], str) or isinstance(new, str):
                    columns[column][row] = self.cleaned.text(column, new, str(old)) or None
                else:
                    columns[column][row] = (
                        timedelta(seconds=new) if isinstance(old, timedelta) else plain(new)
                    )
            yield rows, columns


def _with_schema(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    return pa.RecordBatch.from_arrays(list(map(buffers.cast, batch.columns, schema.types)), schema=schema)


def _correction(text: str, value: float, kind: pa.DataType, column: str) -> pa.Array:
    is_text = math.isnan(value) or pa.types.is_string(kind) or pa.types.is_large_string(kind)
    for spelling in [text] if is_text else [text, str(plain(float(value)))]:
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            cell = buffers.strings([spelling]).cast(kind)
            if is_text or math.isclose(float(cell[0].as_py()), value, rel_tol=1e-6):
                return cell
    raise InputError(f"{column} holds values of type {kind}, so it can't take the correction {text!r}.")


def _numbers(values: Floats, kind: pa.DataType) -> pa.Array:
    if pa.types.is_duration(kind):
        return _numbers(np.rint(values * buffers.PER_SECOND[kind.unit]), pa.int64()).cast(kind)
    cells = buffers.with_nulls(buffers.to_arrow(values), np.isnan(values))
    return cells if kind == cells.type else cells.cast(kind, safe=False)


def _python_values(cells: pa.Array) -> list[Any]:
    """Python's values, and text for those that it can't hold: a year past 9999, or nanoseconds."""
    kind = cells.type
    if kind == pa.float32():  # 0.1, not 0.10000000149011612
        cells = cells.cast(pa.string()).cast(pa.float64())
    try:
        if (pa.types.is_duration(kind) or pa.types.is_time64(kind)) and kind.unit == "ns":
            cells = cells.cast(pa.duration("us") if pa.types.is_duration(kind) else pa.time64("us"))
        return buffers.python_values(cells) if pa.types.is_nested(kind) else list(cells.to_pylist())
    except (OverflowError, ValueError):
        if len(cells) == 1:
            return list(as_text(cells).to_pylist())
        half = len(cells) // 2
        return _python_values(cells[:half]) + _python_values(cells[half:])


def strict(value: Any) -> Any:
    """JSON and spreadsheets have no NaN and no infinity."""
    if isinstance(value, Decimal) and Decimal(repr(float(value))) == value:
        return float(value)
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value
