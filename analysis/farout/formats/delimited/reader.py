"""Delimited and aligned text. pyarrow parses it, a chunk of whole records at a time."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv

from farout.errors import InputError
from farout.formats.delimited.layout import find_layout, fitted
from farout.formats.delimited.records import ALIGNED, Chunk, Records
from farout.formats.text import Text
from farout.spec import ReadOptions
from farout.table import buffers
from farout.table.missing import MISSING
from farout.table.source import Batch, Outcome, Row, Source, Want
from farout.wording import count
from farout.work import in_parallel

CHUNK = 1 << 21
CHUNK_PER_COLUMN = (
    1 << 12
)  # in a wide table, so that the work on each column of a chunk is worth its overhead
_NULLS = sorted({spelling for text in MISSING for spelling in (text, text.upper(), text.title())} | {"NaN"})


class Place(NamedTuple):
    """Where a chunk lies, and which rows it holds."""

    first_row: int
    rows: int
    offset: int
    length: int


class Delimited(Source):
    format = "delimited"
    encodes_labels = True

    def __init__(self, text: Text, suffix: str, options: ReadOptions, notes: list[str]) -> None:
        self.text, self.notes, self.size = text, notes, text.stored.size
        self.layout = layout = find_layout(text, suffix, options, notes)
        self.dialect, self.header, self.sample, self.totals = (
            layout.dialect,
            layout.names,
            layout.sample,
            layout.totals,
        )
        self.decimal = "," if self.dialect.sep == ";" else "."
        self.expected_rows = int((layout.stop - layout.start) / layout.row_bytes) + 1
        self.places: list[Place] = []  # of every chunk, once there has been a pass
        self.list_sep = b""  # if the file is one line of numbers, which `text` has one to a line
        self.is_uneven = False  # whether rows differ in the empty fields at their ends
        self._chunk_size = min(max(CHUNK, layout.fields * CHUNK_PER_COLUMN), 32 << 20)
        self._rows_at = lru_cache(512)(self._rows_at)  # type: ignore[method-assign]

    def _chunks(self, size: int) -> Iterator[Chunk]:
        return self.dialect.chunks(self.text, self.layout.start, self.layout.stop, size)

    def scan(self, wanted: Mapping[int, Want], convert: Callable[[Batch], Outcome]) -> Iterator[Outcome]:
        parser = _Parser(self, wanted)

        def read(chunk: Chunk) -> tuple[int, int, int, int, Outcome]:
            batch, blanks = parser.parse(chunk)
            return batch.rows, chunk.offset, len(chunk.data), blanks, convert(batch)

        total = -(-(self.layout.stop - self.layout.start) // self._chunk_size)
        places, rows, blanks = [], 0, 0
        for amount, offset, length, blank, outcome in in_parallel(
            read, self._chunks(self._chunk_size), "Reading", total
        ):
            places.append(Place(rows, amount, offset, length))
            rows, blanks = rows + amount, blanks + blank
            yield outcome
        if blanks and not self.places:
            self.notes.append(
                f"Skipped {count(blanks, 'row')} of bare separators (--keep-empty-rows overrules)"
            )
        self.places, self.is_uneven = places, parser.met_uneven

    def cells(self, rows: Sequence[int]) -> list[Row]:
        places, found = self.places, []
        for row in rows:
            place = places[bisect_right(places, row, key=lambda place: place.first_row) - 1]
            starts, stops, _ = self._rows_at(place.offset, place.length)
            start, stop = int(starts[row - place.first_row]), int(stops[row - place.first_row])
            record = self.text.stored.read(place.offset + start, stop - start)
            found.append(fitted(self.dialect.cells(self.text.decode(record)), len(self.header)))
        return found

    def _rows_at(self, offset: int, length: int) -> Records:
        return Records(
            *(part.astype(np.int32) for part in self.dialect.rows(self.text.stored.read(offset, length)))
        )


class _Parser:
    """Parses chunks as fast as each allows: straight to floats, else to strings, else after tidying it."""

    def __init__(self, source: Delimited, wanted: Mapping[int, Want]) -> None:
        self._text, self._layout, self._dialect = source.text, source.layout, source.dialect
        self._columns = list(wanted) or [0]
        marks = Counter(want for want in wanted.values() if want in ".,")
        decimal = max(marks, key=marks.__getitem__, default=".")
        self._floats = [place for place, want in enumerate(wanted.values()) if want == decimal]
        labels = pa.dictionary(pa.int32(), pa.string())
        texts = {str(c): labels if wanted.get(c) == "labels" else pa.string() for c in self._columns}
        typed = {**texts, **{str(self._columns[place]): pa.float64() for place in self._floats}}
        self._conversions = [
            csv.ConvertOptions(
                column_types=types, include_columns=list(types), null_values=_NULLS, decimal_point=decimal
            )
            for types in ([typed, texts] if self._floats else [texts])
        ]
        self.met_uneven = False
        self._names = [str(column) for column in range(self._layout.fields)]

    def parse(self, chunk: Chunk) -> tuple[Batch, int]:
        """The chunk's rows, and how many records of bare separators it has."""
        self._check_end(chunk)
        table = self._parse_as_is(chunk)
        blanks = 0
        if table is None or self._may_hold_blanks(table):
            records = self._dialect.records(chunk.data, chunk.quotes)
            is_row = self._dialect.is_row(chunk.data, records)
            if table is None or len(table) != np.count_nonzero(is_row):
                blanks = sum(
                    bool(record.strip(b" \t\x1a")) for record in records.where(~is_row).of(chunk.data)
                )
                table = self._parse_tidied(chunk, records.where(is_row))
        columns = {c: _whole(cells) for c, cells in zip(self._columns, table.columns, strict=True)}
        return Batch(len(table), columns), blanks

    def _may_hold_blanks(self, table: pa.Table) -> bool:
        """A record of bare separators would be null in every column of floats."""
        floats = [_whole(table[place]) for place in self._floats if table[place].type == pa.float64()]
        if not all(cells.null_count for cells in floats):
            return False
        return not (floats and np.any([buffers.present(cells) for cells in floats], axis=0).all())

    def _parse_as_is(self, chunk: Chunk) -> pa.Table | None:
        data, sep = chunk.data, self._dialect.sep
        if not chunk.quotes.standard:
            return None
        if sep == ALIGNED:
            if len(chunk.quotes.bounds) or self._dialect.gap > 1:
                return None
            data = b"\n".join(b" ".join(line.split()) for line in data.splitlines())
        if self._text.encoding != "utf-8" and not data.isascii():
            data = self._text.decode(data).encode()
        with suppress(pa.ArrowInvalid):
            table = self._table(data, sep, self._conversions)
            # Fields past the names must be empty, so each line must end with that many separators.
            if extra := self._layout.fields - len(self._layout.names):
                ending = sep.encode() * extra
                return (
                    table
                    if data.count(ending + b"\n") + data.count(ending + b"\r") == len(table)
                    and not len(chunk.quotes.bounds)
                    else None
                )
            return table
        return None

    def _parse_tidied(self, chunk: Chunk, rows: Records) -> pa.Table:
        """Rewrite the rows as standard CSV, refusing any of the wrong width."""
        layout, lines = self._layout, []
        for start, record in zip(rows.starts.tolist(), rows.of(chunk.data), strict=True):
            cells = self._dialect.cells(self._text.decode(record))
            if len(cells) < layout.fewest_fields or "".join(cells[len(layout.names) :]).strip():
                raise self._ragged(chunk.offset + start, len(cells), chunk.offset + start + len(record))
            if len(cells) != layout.fields:
                cells, self.met_uneven = fitted(cells, layout.fields), True
            lines.append(
                '"'
                + '","'.join([cell.replace('"', '""') for cell in cells] if b'"' in record else cells)
                + '"'
            )
        table = self._table("\n".join(lines).encode(), ",", self._conversions)
        assert len(table) == len(lines)
        return table

    def _table(self, data: bytes, sep: str, conversions: Sequence[csv.ConvertOptions]) -> pa.Table:
        data = b"\n" + data if not data or data.startswith(b"\xef\xbb\xbf") else data
        reading = csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=self._names)
        parsing = csv.ParseOptions(delimiter=sep, newlines_in_values=True)
        for conversion in conversions[:-1]:
            with suppress(pa.ArrowInvalid):
                return csv.read_csv(pa.BufferReader(data), reading, parsing, conversion)
        return csv.read_csv(pa.BufferReader(data), reading, parsing, conversions[-1])

    def _check_end(self, chunk: Chunk) -> None:
        if chunk.quotes.standard or chunk.data.endswith((b"\n", b"\r")):
            return
        start = int(self._dialect.records(chunk.data, chunk.quotes).starts[-1])
        record = self._text.decode(chunk.data[start:])
        if any(re.fullmatch(r' *"([^"]|"")*+', record[a:b]) for a, b in self._dialect.spans(record)[-1:]):
            line = self._text.line_at(chunk.offset + start)
            raise InputError(f"Line {line:,} of {self._text.name} ends inside quotes. Is the file cut off?")

    def _ragged(self, start: int, fields: int, stop: int) -> InputError:
        expected = len(self._layout.names)
        advice = "Mend that line, or check --sep and --header-row."
        if stop + 2 >= self._layout.stop and fields < expected:
            advice = "Is the file cut off? --footer-rows 1 leaves that line out."
        found = f"has {count(fields, 'field')}, not {expected}"
        return InputError(f"Line {self._text.line_at(start):,} of {self._text.name} {found}. {advice}")


def _whole(cells: pa.ChunkedArray) -> pa.Array:
    return cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()
