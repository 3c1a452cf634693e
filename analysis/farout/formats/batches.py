"""The cleaned table as Arrow batches, and the formats that are written from those."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from farout.arrays import Floats, Ints, blocks
from farout.clean.plan import Plan
from farout.formats.arrow.reader import Columnar, Parquet
from farout.formats.delimited.records import quoted
from farout.formulas import inert
from farout.table import Role, Table, buffers
from farout.table.shapes import Kind
from farout.table.source import Batch, as_text

_ADDED_TYPES = (pa.bool_(), pa.float64(), pa.string())
_GROUP_BYTES = 64 << 20


def source_batches(table: Table) -> Iterator[tuple[slice, list[pa.Array]]]:
    """Every column as the source has it, without any totals."""
    first = 0
    for rows, columns in table.source.scan(dict.fromkeys(range(len(table.names)), "raw"), Batch._make):
        if amount := min(rows, table.rows - first):
            yield slice(first, first := first + amount), [cells[:amount] for cells in columns.values()]


def schema_of(plan: Plan, *, typed: bool) -> pa.Schema:
    """A typed source's own schema. Text stays text, except that measurements become numbers if `typed`."""
    table = plan.table
    if isinstance(table.source, Columnar):
        schema = table.source.schema
    else:
        numeric = numeric_columns(plan) if typed else {}
        schema = pa.schema(
            (name, _number_type(plan, column) if column in numeric else pa.string())
            for column, name in enumerate(table.names)
        )
    for name, kind in zip(plan.added, _ADDED_TYPES, strict=False):
        schema = schema.append(pa.field(name, kind))
    return schema


def numeric_columns(plan: Plan) -> dict[int, Floats]:
    """The columns of a text source that lose nothing by being written as numbers."""
    table = plan.table

    def is_numeric(column: int, name: str) -> bool:
        if (
            name in plan.result.columns
            or table.role(name) is Role.MEASUREMENT
            or table.source.is_typed(column)
        ):
            return True
        is_digits = (
            table.role(name) in (Role.CATEGORY, Role.CONSTANT) and table.survey.cells(column)[Kind.NUMBER]
        )
        return bool(is_digits) and not any(
            re.match(r"0\d", cell) for cell in table.survey.cells(column)[Kind.NUMBER]
        )

    names = [name for column, name in enumerate(table.names) if is_numeric(column, name)]
    table.load(names)
    return {table.place(name): table.numbers(name).values for name in names}


def _number_type(plan: Plan, column: int) -> pa.DataType:
    table = plan.table
    name = table.names[column]
    values = table.numbers(name).values
    if table.numbers(name).unreadable:
        return pa.string()
    parts = [
        plan.edits.values[plan.edits.columns == column],
        *(values[block] for block in blocks(len(values))),
    ]
    if any(
        table.style(name).decimal in found.digits or found.exponent for found in table.survey.numerals(column)
    ):
        return pa.float64()
    if any((part != np.rint(part))[~np.isnan(part)].any() or np.isinf(part).any() for part in parts):
        return pa.float64()
    return (
        pa.string() if any((abs(part) > 2**53).any() for part in parts) else pa.int64()
    )  # floats lose digits


def cleaned_batches(plan: Plan, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    table = plan.table
    for rows, columns in source_batches(table):
        if not isinstance(table.source, Columnar):
            columns = [
                as_text(cells) if kind == pa.string() else _numbers(table.numbers(name).values[rows], kind)
                for name, cells, kind in zip(table.names, columns, schema.types, strict=False)
            ]
        edits = plan.edits_in(rows)
        for column in np.unique(edits.columns).tolist():
            own = edits.where(edits.columns == column)
            columns[column] = _edited(plan, column, columns[column], own.hits.rows - rows.start, own.values)
        if plan.explain:
            columns += [
                pa.array(values, kind)
                for values, kind in zip(plan.added_values(rows), _ADDED_TYPES, strict=True)
            ]
        elif plan.added:
            columns.append(buffers.to_arrow(plan.flagged[rows]))
        batch, kept = pa.RecordBatch.from_arrays(columns, schema=schema), plan.kept(rows)
        yield batch if kept is None else batch.filter(buffers.to_arrow(kept))


def _numbers(values: Floats, kind: pa.DataType) -> pa.Array:
    cells = buffers.to_arrow(values)
    return pc.if_else(pc.is_nan(cells), pa.nulls(len(cells), cells.type), cells).cast(kind, safe=False)


def _edited(plan: Plan, column: int, cells: pa.Array, rows: Ints, values: Floats) -> pa.Array:
    kind = cells.type
    if pa.types.is_dictionary(kind):
        return _edited(plan, column, cells.dictionary_decode(), rows, values).dictionary_encode().cast(kind)
    if plan.action == "blank":
        new = pa.nulls(len(rows), kind)
    elif pa.types.is_decimal(kind):
        new = pa.array([Decimal(f"{value:.{max(kind.scale, 0)}f}") for value in values.tolist()], kind)
    elif pa.types.is_duration(kind):
        new = buffers.to_arrow(np.rint(values * buffers.PER_SECOND[kind.unit]).astype(np.int64)).cast(kind)
    elif pa.types.is_primitive(kind):
        new = _numbers(values, kind)
    else:
        old = cells.take(buffers.to_arrow(rows)).to_pylist()
        new = buffers.strings(
            [plan.text(column, *pair) for pair in zip(values.tolist(), old, strict=True)]
        ).cast(kind)
    order = np.arange(len(cells))
    order[rows] = len(cells) + np.arange(len(rows))
    return pa.concat_arrays([cells, new]).take(buffers.to_arrow(order))


def write_parquet(plan: Plan, file: BinaryIO) -> None:
    from pyarrow import parquet

    source, schema, compression = plan.table.source, _nullable(plan), "snappy"
    if isinstance(source, Parquet) and source.metadata.num_row_groups:
        codec = source.metadata.row_group(0).column(0).compression.lower()
        compression = {"uncompressed": "none", "lz4_raw": "lz4"}.get(codec, codec)
    # Trying a dictionary on numbers and times takes most of the time, and seldom pays.
    repetitive = [field.name for field in schema if not pa.types.is_primitive(field.type)]
    with parquet.ParquetWriter(file, schema, compression=compression, use_dictionary=repetitive) as writer:
        for group in _gathered(cleaned_batches(plan, schema)):
            writer.write_table(group)


def _nullable(plan: Plan) -> pa.Schema:
    """The schema to write, in which a column that gets blanks must allow them."""
    schema = schema_of(plan, typed=True)
    for column in np.unique(plan.edits.columns).tolist() if plan.action == "blank" else ():
        schema = schema.set(column, schema.field(column).with_nullable(True))
    return schema


def _gathered(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    waiting, size = [], 0
    for batch in batches:
        waiting.append(batch)
        if (size := size + batch.nbytes) > _GROUP_BYTES:
            yield pa.Table.from_batches(waiting)
            waiting, size = [], 0
    if waiting:
        yield pa.Table.from_batches(waiting)


def write_arrow(plan: Plan, file: BinaryIO) -> None:
    schema = _nullable(plan)
    batches = cleaned_batches(plan, schema)
    with pa.ipc.new_file(file, schema) as writer:
        if any(map(pa.types.is_dictionary, schema.types)):  # the format allows one dictionary a column
            batches = iter(pa.Table.from_batches(batches, schema).unify_dictionaries().to_batches())
        for batch in batches:
            writer.write_batch(batch)


def write_separated(plan: Plan, file: BinaryIO, sep: str) -> None:
    """Standard CSV or TSV. pyarrow's own writer would quote every string."""
    schema = schema_of(plan, typed=False)
    file.write(sep.join(quoted(name, sep) for name in schema.names).encode() + b"\n")
    separator, quote, feed, nothing = buffers.strings([sep, '"', "\n", ""])
    for batch in cleaned_batches(plan, schema):
        columns = [as_text(cells) for cells in batch.columns]
        if plan.explain:
            columns[-1] = buffers.strings([inert(reason) for reason in columns[-1].to_pylist()])
        for place, cells in enumerate(columns):
            if not pa.types.is_primitive(schema.types[place]) or len(columns) == 1:
                needs = pc.match_substring_regex(cells, f'[{sep}"\r\n]' + "|^$" * (len(columns) == 1))
                escaped = pc.binary_join_element_wise(
                    quote, pc.replace_substring(cells, '"', '""'), quote, nothing
                )
                columns[place] = pc.if_else(needs, escaped, cells)
        lines = pc.binary_join_element_wise(pc.binary_join_element_wise(*columns, separator), feed, nothing)
        file.write(buffers.parts(lines)[1].data)
