"""Reading and writing Parquet files."""

import threading
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import TYPE_CHECKING, BinaryIO

import numpy as np
import pyarrow as pa

from farout.io.arrow.columnar import BATCH_ROWS, Columnar, guarded
from farout.io.arrow.spooling import gathered, spooled
from farout.io.storage import Stored, mapped
from farout.table.buffers import view

if TYPE_CHECKING:
    from farout.io.conversion import Conversion

TOP_ROWS = 10_000  # of a Parquet file, kept at hand
_GROUP_BYTES = 64 << 20  # of a row group that is written
_NANOSECONDS_REACH = 9.2e12  # milliseconds either side of 1970: the years 1678 to 2261
# The compression to write, for each that a file may name. pyarrow reads a few more than it writes.
_COMPRESSIONS = {"uncompressed": "none", "lz4_raw": "lz4"} | {
    name: name for name in ("snappy", "gzip", "brotli", "zstd", "lz4")
}


class Parquet(Columnar):
    """The file is read a batch at a time, and `table` holds only its first rows."""

    def __init__(self, stored: Stored) -> None:
        self._data, self.name = mapped(stored.file), stored.name
        self._int96_unit = "ns"
        with guarded(stored.name, "Parquet"):
            if self._outruns_nanoseconds():
                self._int96_unit = "us"
            file = self._open()
            top = next(file.iter_batches(TOP_ROWS), None)
        table = pa.Table.from_batches([top] if top else [], file.schema_arrow)
        # Some writers leave the footer's total at 0, so the row groups are counted.
        sizes = [file.metadata.row_group(group).num_rows for group in range(file.num_row_groups)]
        self._first_rows = [0, *accumulate(sizes)]
        super().__init__(table, stored.name, size=stored.size, rows=sum(sizes))
        if file.num_row_groups and table.num_columns:
            self.compression = _COMPRESSIONS.get(file.metadata.row_group(0).column(0).compression.lower(), "")
        self._groups: dict[int, pa.Table] = {}
        self._lock = threading.Lock()

    def _open(self, int96_unit: str = "") -> "pa.parquet.ParquetFile":
        from pyarrow import parquet  # which is slow to import, and most folders never need

        unit = int96_unit or self._int96_unit
        return parquet.ParquetFile(
            pa.BufferReader(self._data), pre_buffer=False, coerce_int96_timestamp_unit=unit
        )

    def _outruns_nanoseconds(self) -> bool:
        """Whether one of Spark's INT96 timestamps, such as 9999-12-31, would wrap round as nanoseconds."""
        file = self._open("ms")
        self._int96 = [leaf.path for leaf in file.schema if leaf.physical_type == "INT96"]
        if not set(self._int96) <= set(file.schema_arrow.names):
            return True  # they are nested, and Spark itself keeps no more than microseconds
        batches = file.iter_batches(BATCH_ROWS, columns=self._int96) if self._int96 else ()
        moments = (view(cells.drop_null(), np.int64) for batch in batches for cells in batch.columns)
        return any((abs(milliseconds) > _NANOSECONDS_REACH).any() for milliseconds in moments)

    def _digested(self, row: pa.Table) -> pa.Table:
        """INT96 timestamps as nanoseconds, even where those wrap round."""
        wraps = self._int96 if self._int96_unit != "ns" else ()
        fields = [f.with_type(pa.timestamp("ns")) if f.name in wraps else f for f in row.schema]
        return super()._digested(row.cast(pa.schema(fields), safe=False))

    def _batches(self, columns: list[int]) -> Iterator[pa.RecordBatch]:
        # Parquet picks columns by name, which won't do when a name is repeated.
        is_unique = len(set(self.header)) == len(self.header)
        names = [self.header[column] for column in columns] if is_unique else None
        with guarded(self.name, "Parquet"):
            for batch in self._open().iter_batches(BATCH_ROWS, columns=names):
                yield batch.select(names or columns)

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
        with guarded(self.name, "Parquet"):
            return spooled(self.table.schema, self._open().iter_batches(BATCH_ROWS, [group]))


def write_parquet(conversion: "Conversion", file: BinaryIO) -> None:
    from pyarrow import parquet

    (schema, batches), compression = conversion.typed(), conversion.source.compression or "snappy"
    # Trying a dictionary on numbers and times takes most of the time, and seldom pays.
    repetitive = [field.name for field in schema if not pa.types.is_primitive(field.type)]
    with parquet.ParquetWriter(file, schema, compression=compression, use_dictionary=repetitive) as writer:
        for group in gathered(batches, _GROUP_BYTES, schema):
            writer.write_table(group)
