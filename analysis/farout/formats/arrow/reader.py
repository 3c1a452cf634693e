"""Sources whose columns have types: Parquet, Arrow files, and data in memory."""

import mmap
import threading
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import accumulate

import pyarrow as pa

from farout.arrays import temporary_file
from farout.errors import InputError
from farout.formats.storage import Stored
from farout.table.source import (
    Batch,
    Outcome,
    Row,
    Source,
    Want,
    as_text,
    check_width,
    sample_size,
)
from farout.work import in_parallel

TOP_ROWS = 10_000  # of a Parquet file, kept at hand
_BATCH = 1 << 17


class Columnar(Source):
    """An Arrow table, in memory or mapped from a file."""

    format = "columnar"

    def __init__(self, table: pa.Table, name: str, *, size: int = 0) -> None:
        self.table, self.name, self.size, self.notes = table, name, size, []
        self.schema, self.header, self.expected_rows = table.schema, table.schema.names, len(table)
        self.in_memory = not size and all(column.num_chunks == 1 for column in table.columns)
        check_width(len(self.header), name)
        top = sample_size(len(self.header))
        self.sample = _rows(table[:top]) + _rows(table[max(top, len(table) - top // 4) :])

    def is_typed(self, column: int) -> bool:
        kind = self.schema.field(column).type
        return any(
            test(kind)
            for test in (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_duration)
        )

    def scan(self, wanted: Mapping[int, Want], convert: Callable[[Batch], Outcome]) -> Iterator[Outcome]:
        def read(batch: pa.RecordBatch) -> Outcome:
            return convert(Batch(len(batch), dict(zip(wanted, batch.columns, strict=True))))

        if not wanted:
            return iter([convert(Batch(self.expected_rows, {}))])
        total = 1 if self.in_memory else -(-self.expected_rows // _BATCH)
        return in_parallel(read, self._batches(list(wanted)), "Reading", total)

    def _batches(self, columns: list[int]) -> Iterator[pa.RecordBatch]:
        yield from self.table.select(columns).to_batches(None if self.in_memory else _BATCH)

    def cells(self, rows: Sequence[int]) -> list[Row]:
        return _picked([self.table.slice(row, 1) for row in rows])


class Parquet(Columnar):
    """Read a batch at a time; `table` is only its first rows."""

    def __init__(self, stored: Stored) -> None:
        self._data, self.name = mapped(stored), stored.name
        with _guarded(stored.name, "Parquet"):
            file = self._open()
            top = next(file.iter_batches(TOP_ROWS), None)
        super().__init__(
            pa.Table.from_batches([top] if top else [], file.schema_arrow), stored.name, size=stored.size
        )
        self.metadata, self.expected_rows = file.metadata, file.metadata.num_rows
        sizes = [file.metadata.row_group(group).num_rows for group in range(file.num_row_groups)]
        self._first_rows = [0, *accumulate(sizes)]
        self._groups: dict[int, pa.Table] = {}
        self._lock = threading.Lock()

    def _open(self) -> "pa.parquet.ParquetFile":
        from pyarrow import parquet

        return parquet.ParquetFile(pa.BufferReader(self._data), pre_buffer=False)

    def _batches(self, columns: list[int]) -> Iterator[pa.RecordBatch]:
        # Parquet picks columns by name, which won't do when a name is repeated.
        names = (
            [self.header[column] for column in columns] if len(set(self.header)) == len(self.header) else None
        )
        with _guarded(self.name, "Parquet"):
            for batch in self._open().iter_batches(_BATCH, columns=names):
                yield batch.select(names or columns)

    def cells(self, rows: Sequence[int]) -> list[Row]:
        return _picked([self._row(row) for row in rows])

    def _row(self, row: int) -> pa.Table:
        if row < len(self.table):
            return self.table.slice(row, 1)
        group = bisect_right(self._first_rows, row) - 1
        with self._lock:
            if group not in self._groups:
                self._groups[group] = self._unpack(group)
        return self._groups[group].slice(row - self._first_rows[group], 1)

    def _unpack(self, group: int) -> pa.Table:
        """A row group in a temporary file, where any row is quick to reach and none takes memory."""
        with temporary_file() as file:
            with pa.ipc.new_stream(file, self.schema) as writer, _guarded(self.name, "Parquet"):
                for batch in self._open().iter_batches(_BATCH, [group]):
                    writer.write_batch(batch)
            file.flush()
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        return pa.ipc.open_stream(pa.py_buffer(data)).read_all()


def read_arrow(stored: Stored) -> Columnar:
    data = mapped(stored)
    with _guarded(stored.name, "Arrow"):
        table = (pa.ipc.open_file if stored.read(0, 6) == b"ARROW1" else pa.ipc.open_stream)(data).read_all()
        table.validate(full=True)
        return Columnar(table, stored.name, size=stored.size)


def mapped(stored: Stored) -> pa.Buffer:
    return pa.py_buffer(mmap.mmap(stored.file.fileno(), 0, access=mmap.ACCESS_READ))


@contextmanager
def _guarded(name: str, kind: str) -> Iterator[None]:
    try:
        yield
    except (OSError, UnicodeError, pa.ArrowException) as error:
        reason = str(error).partition("\n")[0][:120]
        raise InputError(f"{name} is cut off or damaged: it can't be read as {kind} ({reason}).") from error


def _picked(rows: list[pa.Table]) -> list[Row]:
    return _rows(pa.concat_tables(rows)) if rows else []


def _rows(table: pa.Table) -> list[Row]:
    return [list(row) for row in zip(*map(_texts, table.columns), strict=True)]


def _texts(column: pa.ChunkedArray) -> list[str]:
    kind = column.type
    if pa.types.is_integer(kind) or kind in (pa.float64(), pa.string(), pa.large_string()):
        return ["" if cell is None or cell != cell else str(cell) for cell in column.to_pylist()]
    if pa.types.is_duration(kind):
        return [
            f"{cell} {kind.unit}" if cell is not None else "" for cell in column.cast(pa.int64()).to_pylist()
        ]
    texts = [text for chunk in column.chunks for text in as_text(chunk).to_pylist()]
    if pa.types.is_timestamp(kind) and kind.unit != "s":
        return [text.replace("." + "0" * {"ms": 3, "us": 6, "ns": 9}[kind.unit], "") for text in texts]
    return texts
