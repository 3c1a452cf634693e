"""Parquet and Arrow files."""

from typing import BinaryIO

import pyarrow as pa

from farout.io.arrow.spooling import gathered
from farout.io.conversion import Conversion

_GROUP_BYTES = 64 << 20


def write_parquet(conversion: Conversion, file: BinaryIO) -> None:
    from pyarrow import parquet

    (schema, batches), compression = conversion.typed(), conversion.source.compression or "snappy"
    # Trying a dictionary on numbers and times takes most of the time, and seldom pays.
    repetitive = [field.name for field in schema if not pa.types.is_primitive(field.type)]
    with parquet.ParquetWriter(file, schema, compression=compression, use_dictionary=repetitive) as writer:
        for group in gathered(batches, _GROUP_BYTES, schema):
            writer.write_table(group)


def write_arrow(conversion: Conversion, file: BinaryIO) -> None:
    schema, batches = conversion.typed()
    with pa.ipc.new_file(file, schema) as writer:
        if any(map(pa.types.is_dictionary, schema.types)):  # the format allows one dictionary a column
            batches = iter(pa.Table.from_batches(batches, schema).unify_dictionaries().to_batches())
        for batch in batches:
            writer.write_batch(batch)
