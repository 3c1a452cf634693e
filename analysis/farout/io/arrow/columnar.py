"""An Arrow table as a source, and the reading and writing of Arrow files."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, BinaryIO

import pyarrow as pa

from farout.arrays import blocks
from farout.errors import InputError
from farout.io.arrow.frame_types import period_frequency, period_texts, range_index, without_views
from farout.io.storage import Stored, complaint, mapped
from farout.table.buffers import as_text
from farout.table.source import Batch, Outcome, Row, Source, Want, check_width, sampled_rows
from farout.work import in_parallel

if TYPE_CHECKING:
    from farout.io.conversion import Conversion

BATCH_ROWS = 1 << 17


class Columnar(Source):
    """An Arrow table, in memory or mapped from a file."""

    schema: pa.Schema

    def __init__(self, table: pa.Table, name: str, *, size: int = 0, rows: int | None = None) -> None:
        self.table, self.name, self.size, self.notes = table, name, size, []
        self.expected_rows, self._stored = len(table) if rows is None else rows, table.num_columns
        self._index = range_index(table.schema, self.expected_rows)
        schema = self._index.schema if self._index else table.schema
        self.schema, self.header = pa.schema(map(without_views, schema), schema.metadata), schema.names
        self._types, self._periods = self.schema.types, list(map(period_frequency, schema))
        self.in_memory = not size and all(column.num_chunks == 1 for column in table.columns)
        check_width(len(self.header), name)

    @cached_property
    def sample(self) -> Sequence[Row]:  # type: ignore[override]
        ends = sampled_rows(len(self.table), len(self.header))
        return [row for end in ends for row in self._rows(self.table[end.start : end.stop], end)]

    def is_typed(self, column: int) -> bool:
        kind = self._types[column]
        return not self._periods[column] and any(
            test(kind)
            for test in (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_duration)
        )

    def scan(self, wanted: Mapping[int, Want], convert: Callable[[Batch], Outcome]) -> Iterator[Outcome]:
        stored = [column for column in wanted if column < self._stored]

        def read(placed: tuple[range, pa.RecordBatch]) -> Outcome:
            rows, batch = placed
            found = dict(zip(stored, batch.columns, strict=False))
            return convert(Batch(len(rows), {c: self._column(c, found, rows, wanted[c]) for c in wanted}))

        def placed(first: int = 0) -> Iterator[tuple[range, pa.RecordBatch]]:
            for batch in self._batches(stored or [0]):
                yield range(first, first := first + len(batch)), batch

        if not wanted:
            return (
                convert(Batch(rows.stop - rows.start, {})) for rows in blocks(self.expected_rows, BATCH_ROWS)
            )
        total = 1 if self.in_memory else -(-self.expected_rows // BATCH_ROWS)
        return in_parallel(read, placed(), "Reading", total)

    def _column(
        self, column: int, found: Mapping[int, pa.Array], rows: Sequence[int], want: Want
    ) -> pa.Array:
        if self._index and column == self._stored:
            return self._index.at(rows)
        cells = found[column]
        if want != "stored" and (frequency := self._periods[column]):
            return period_texts(cells, frequency)
        return cells if cells.type == self._types[column] else cells.cast(self._types[column])

    def _batches(self, columns: list[int]) -> Iterator[pa.RecordBatch]:
        yield from self.table.select(columns).to_batches(None if self.in_memory else BATCH_ROWS)

    def cells(self, rows: Sequence[int]) -> list[Row]:
        return self._rows(pa.concat_tables(map(self._row, rows)), rows) if rows else []

    def digest_cells(self, rows: Sequence[int]) -> list[Row]:
        """Only the stored columns, with durations and Periods as their ticks."""
        found: list[Row] = []
        for block in blocks(len(rows), 4096):  # a slice of one row takes far more memory than its cells
            picked = self._digested(pa.concat_tables(map(self._row, rows[block])).combine_chunks())
            found += map(
                list, zip(*(_ticks(cells.combine_chunks()) for cells in picked.columns), strict=True)
            )
        return found

    def _digested(self, row: pa.Table) -> pa.Table:
        return row.cast(pa.schema(map(without_views, row.schema)))

    def _row(self, row: int) -> pa.Table:
        return self.table.slice(row, 1)

    def _rows(self, table: pa.Table, rows: Sequence[int]) -> list[Row]:
        found: list[Row] = []
        for batch in table.combine_chunks().to_batches():
            these, stored = rows[len(found) : len(found) + len(batch)], dict(enumerate(batch.columns))
            columns = [cell_texts(self._column(c, stored, these, "raw")) for c in range(len(self.header))]
            found += map(list, zip(*columns, strict=True))
        return found


def read_arrow(stored: Stored) -> Columnar:
    data = mapped(stored.file)
    with guarded(stored.name, "Arrow"):
        table = (pa.ipc.open_file if stored.read(0, 6) == b"ARROW1" else pa.ipc.open_stream)(data).read_all()
        table.validate(full=True)
        return Columnar(table, stored.name, size=stored.size)


def write_arrow(conversion: "Conversion", file: BinaryIO) -> None:
    schema, batches = conversion.typed()
    with pa.ipc.new_file(file, schema) as writer:
        if any(map(pa.types.is_dictionary, schema.types)):  # the format allows one dictionary a column
            batches = iter(pa.Table.from_batches(batches, schema).unify_dictionaries().to_batches())
        for batch in batches:
            writer.write_batch(batch)


@contextmanager
def guarded(name: str, kind: str) -> Iterator[None]:
    try:
        yield
    except (OSError, UnicodeError, pa.ArrowException) as error:
        reason = complaint(error)
        raise InputError(f"{name} is cut off or damaged: it can't be read as {kind} ({reason}).") from error


def _ticks(cells: pa.Array) -> list[str]:
    if not pa.types.is_duration(cells.type):
        return cell_texts(cells)
    return [ticks and f"{ticks} {cells.type.unit}" for ticks in cell_texts(cells.cast(pa.int64()))]


def cell_texts(cells: pa.Array) -> list[str]:
    kind = cells.type
    if pa.types.is_integer(kind) or kind in (pa.float64(), pa.string(), pa.large_string()):
        return ["" if cell is None or cell != cell else str(cell) for cell in cells.to_pylist()]
    texts: list[str] = as_text(cells).to_pylist()
    if pa.types.is_timestamp(kind) and kind.unit != "s":
        return [text.replace("." + "0" * {"ms": 3, "us": 6, "ns": 9}[kind.unit], "") for text in texts]
    return texts
