"""Joins small files that are alike, since finding each one's layout takes longer than reading it.

A file is joined only if that gives the same rows as reading it alone. In doubt it is read alone.
"""

import codecs
import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any, Protocol

import numpy as np
import pyarrow as pa

from farout.io.arrow.columnar import Columnar
from farout.io.arrow.frame_types import range_index
from farout.io.arrow.parquet import Parquet
from farout.io.arrow.spooling import spooled
from farout.io.delimited.lines import count_footnotes
from farout.io.delimited.records import ALIGNED
from farout.io.delimited.text_table import Delimited
from farout.io.delimited.totals import label_of, total_signs
from farout.io.json.json_table import JsonRecords
from farout.io.recognition import source_for
from farout.io.storage import spool
from farout.spec import ReadOptions
from farout.table.shapes import Kind, kinds_of
from farout.table.source import Source

_END = 1 << 13  # bytes, in which the last rows are looked at
_LAST_ROWS = 20


class Joiner(Protocol):
    def piece(self, data: bytes) -> Any | None:
        """What a file adds to the source, or None if it is unlike the first."""

    def joined(self, pieces: Iterable[Any]) -> tuple[Source, list[int]] | None:
        """The source, and the rows of each piece. None if they turn out not to belong together."""


def joiner_for(first: Source, options: ReadOptions) -> Joiner | None:
    if isinstance(first, Parquet):
        return _ParquetJoiner(first)
    if isinstance(first, JsonRecords) and first.is_lines and not first.text.original:
        return _LinesJoiner(first, options)
    if type(first) is Delimited and first.layout.stop == first.size and not first.text.original:
        return None if first.list_sep or first.dialect.sep == ALIGNED else _DelimitedJoiner(first, options)
    return None


class _ParquetJoiner:
    def __init__(self, first: Parquet) -> None:
        self._first = first
        self._schema: pa.Schema | None = None

    def piece(self, data: bytes) -> pa.Table | None:
        from pyarrow import parquet

        try:  # Spark's INT96 timestamps have microseconds, and may lie too far off for nanoseconds.
            file = parquet.ParquetFile(
                pa.BufferReader(data), pre_buffer=False, coerce_int96_timestamp_unit="us"
            )
            table = file.read(use_threads=False)
        except (OSError, UnicodeError, pa.ArrowException):
            return None
        index = range_index(table.schema, len(table))
        if index and not is_nameless_index(index.schema.names[-1]):
            return None
        self._schema = self._schema or table.schema
        return table if table.schema == self._schema else None

    def joined(self, pieces: Iterable[pa.Table]) -> tuple[Source, list[int]]:
        counts = []

        def batches() -> Iterator[pa.RecordBatch]:
            for table in pieces:
                counts.append(len(table))
                yield from table.to_batches()

        table = spooled(pa.schema(self._schema).remove_metadata(), batches())
        source = Columnar(table, self._first.name, size=max(table.get_total_buffer_size(), 1))
        source.compression = self._first.compression
        return source, counts


def is_nameless_index(name: str) -> bool:
    return bool(re.fullmatch(r"__index_level_\d+__", name))


class _JoinedText:
    """The bodies of text files that share their first `top` bytes, under one copy of those."""

    def __init__(self, first: Delimited | JsonRecords, top: int, fits: Callable[[bytes], bool]) -> None:
        self._name, self._top, self._fits = first.text.name, first.text.stored.read(0, top), fits
        self._is_utf8: bool | None = None  # None while all is ASCII

    def piece(self, data: bytes) -> bytes | None:
        if not data.startswith(self._top) or b"\0" in data:
            return None
        if not data.isascii():
            is_utf8 = len(data.decode(errors="ignore").encode()) == len(data)
            if self._is_utf8 not in (None, is_utf8):
                return None
            self._is_utf8 = is_utf8
        body = data[len(self._top) :]
        if body.startswith(codecs.BOM_UTF8) or (body.strip() and not self._fits(body)):
            return None
        return body if body.endswith(b"\n") or not body else body + b"\n"

    def source(self, pieces: Iterable[bytes], suffix: str, options: ReadOptions) -> Source:
        stored = spool(chain([self._top], pieces), self._name)
        stored.let_go()
        return source_for(stored, suffix, options)


class _LinesJoiner:
    def __init__(self, first: JsonRecords, options: ReadOptions) -> None:
        self._text, self._options = _JoinedText(first, first.text.start, self._fits), options
        self.piece = self._text.piece
        self._keys = {str(path[0]) for path in first.paths}

    def _fits(self, body: bytes) -> bool:
        try:
            record = json.loads(body.partition(b"\n")[0])
        except (ValueError, RecursionError):
            return False
        return isinstance(record, dict) and record.keys() == self._keys

    def joined(self, pieces: Iterable[bytes]) -> tuple[Source, list[int]] | None:
        counts = []

        def counted(piece: bytes) -> bytes:
            counts.append(sum(bool(line.strip()) for line in piece.split(b"\n")))
            return piece

        source = self._text.source(map(counted, pieces), ".jsonl", self._options)
        is_alike = isinstance(source, JsonRecords) and {str(path[0]) for path in source.paths} == self._keys
        return (source, counts) if is_alike and source.expected_rows == sum(counts) else None


class _DelimitedJoiner:
    def __init__(self, first: Delimited, options: ReadOptions) -> None:
        self._text, self._options = _JoinedText(first, first.layout.start, self._fits), options
        self._first, self.piece = first, self._text.piece

    def _fits(self, body: bytes) -> bool:
        """A file with totals or footnotes does not fit, since those are recognised by their place in it."""
        first, layout = self._first, self._first.layout
        if body.count(b'"') % 2 or b"total" in body.lower():
            return False
        if layout.header.main is None:  # the first file has no header, but this one may have
            pairs = zip(
                kinds_of(self._cells(body[:_END].splitlines()[0])), kinds_of(first.sample[0]), strict=False
            )
            if any(own is Kind.WORD and usual is not Kind.WORD for own, usual in pairs):
                return False
        lines = body[-_END:].rstrip(b"\r\n").splitlines()[-_LAST_ROWS:] or [b""]
        last = self._cells(lines[-1])
        if len(last) != layout.fields or label_of(last):
            return False
        if len(last) > 1 and all(last):
            return True
        rows = [self._cells(line) for line in lines if line]
        after_gap = [not above for above, line in zip([b" ", *lines], lines, strict=False) if line]
        return not total_signs([], rows).last_rows and not count_footnotes(rows, after_gap, len(layout.names))

    def _cells(self, line: bytes) -> list[str]:
        return self._first.dialect.cells(self._first.text.decode(line))

    def joined(self, pieces: Iterable[bytes]) -> tuple[Source, list[int]] | None:
        first, edges = self._first, [self._first.layout.start]

        def measured(piece: bytes) -> bytes:
            edges.append(edges[-1] + len(piece))
            return piece

        source = self._text.source(map(measured, pieces), f".{first.format}", self._options)
        if not isinstance(source, Delimited):
            return None
        found = source.dialect, source.header, source.layout.fields, source.layout.start, source.layout.stop
        if found != (first.dialect, first.header, first.layout.fields, edges[0], edges[-1]):
            return None
        counts = np.diff(source.row_offsets().searchsorted(edges)).tolist()
        return None if source.totals else (source, counts)
