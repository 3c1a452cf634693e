"""JSON Lines and JSON arrays, from a table of another format."""

import json
from collections.abc import Iterator
from datetime import timedelta
from typing import BinaryIO

from farout.io.conversion import Conversion, strict
from farout.table.buffers import timedelta_text


def write_lines(conversion: Conversion, file: BinaryIO) -> None:
    file.writelines(record + b"\n" for record in _records(conversion))


def write_json(conversion: Conversion, file: BinaryIO) -> None:
    between = b"[\n"
    for record in _records(conversion):
        file.write(between + record)
        between = b",\n"
    file.write(b"[]\n" if between == b"[\n" else b"\n]\n")


def _records(conversion: Conversion) -> Iterator[bytes]:
    encoder = json.JSONEncoder(ensure_ascii=False, default=_text)
    for row in conversion.rows():
        record = dict(zip(conversion.names, map(strict, row), strict=True))
        yield encoder.encode(record).encode(errors="replace")


def _text(value: object) -> str:
    return timedelta_text(value) if isinstance(value, timedelta) else str(value)
