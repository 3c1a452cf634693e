"""Keeps a stream of batches in a temporary file, where any row is quick to reach and none takes memory."""

from collections.abc import Iterable, Iterator

import pyarrow as pa

from farout.arrays import temporary_file
from farout.io.storage import mapped

_LEAST_BYTES = 2 << 20  # smaller batches are put together, since each costs the same overhead in every pass


def spooled(schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> pa.Table:
    with temporary_file() as file:
        with pa.ipc.new_stream(file, schema) as writer:
            for table in gathered(batches, _LEAST_BYTES, schema):
                writer.write_table(table.combine_chunks())
        file.flush()
        return pa.ipc.open_stream(mapped(file)).read_all()


def spooled_column(kind: pa.DataType, chunks: Iterable[pa.Array]) -> pa.ChunkedArray:
    schema = pa.schema([("", kind)])
    return spooled(schema, (pa.record_batch([chunk], schema) for chunk in chunks))[0]


def gathered(
    batches: Iterable[pa.RecordBatch], least_bytes: int, schema: pa.Schema | None = None
) -> Iterator[pa.Table]:
    """The batches, put together into tables of at least this size."""
    waiting, size = [], 0
    for batch in batches:
        waiting.append(batch)
        if (size := size + batch.get_total_buffer_size()) >= least_bytes:  # nbytes may fail on views
            yield pa.Table.from_batches(waiting, schema)
            waiting, size = [], 0
    if waiting:
        yield pa.Table.from_batches(waiting, schema)
