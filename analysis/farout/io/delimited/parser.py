"""Chunks of delimited text into columns. pyarrow parses each as fast as it allows."""

import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv

from farout.arrays import Ints
from farout.errors import InputError
from farout.io.delimited.header import another_table
from farout.io.delimited.layout import TextLayout
from farout.io.delimited.lines import NonRow
from farout.io.delimited.records import ALIGNED, Chunk, Dialect, Records, fitted
from farout.io.splicing import splice
from farout.io.text import Text
from farout.messages import Message, Option
from farout.table import buffers
from farout.table.missing import MISSING
from farout.table.source import Batch, Want
from farout.wording import count

_NULLS = sorted({spelling for text in MISSING for spelling in (text, text.upper(), text.title())} | {"NaN"})


class Contents(NamedTuple):
    """What a chunk was found to hold."""

    offset: int
    length: int
    rows: int
    non_rows: Mapping[int, NonRow]  # by their offsets in the file
    bare_rows: int = 0  # of separators alone
    short_rows: int = 0
    is_even: bool = True  # whether every row has the usual number of fields


def split_records(
    dialect: Dialect, data: bytes, offset: int, non_rows: Mapping[int, NonRow]
) -> tuple[Records, Records]:
    """The rows of a chunk, and its other records that are not blank."""
    records = dialect.rows(data)
    if not non_rows:
        return records, records.where(slice(0))
    is_row = np.ones(len(records.starts), bool)
    is_row[np.searchsorted(records.starts, np.array(list(non_rows)) - offset)] = False
    return records.where(is_row), records.where(~is_row)


class Parser:
    """Parses straight to floats if it can, else to strings, else after tidying the chunk."""

    def __init__(self, text: Text, layout: TextLayout, wanted: Mapping[int, Want]) -> None:
        self._text, self._layout, self._dialect = text, layout, layout.dialect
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
        self._names = [str(column) for column in range(self._layout.fields)]

    def parse(self, chunk: Chunk, non_rows: Mapping[int, NonRow], *, search: bool) -> tuple[Batch, Contents]:
        """The chunk's rows, less the known non-rows. With `search`, comments and headers are sought too."""
        table = None if non_rows else self._parse_as_is(chunk)
        floats = [] if table is None else [p for p in self._floats if table[p].type == pa.float64()]
        if search:
            is_numeric = any(self._layout.names[self._columns[place]] for place in floats)
            found = self._layout.non_rows.find(chunk, is_even=table is not None, is_numeric=is_numeric)
            non_rows = {**non_rows, **found}
        self._check_end(chunk)
        contents = Contents(chunk.offset, len(chunk.data), 0, non_rows)
        if table is None or non_rows or self._has_bare_rows(chunk, table, floats):
            table, contents = self._parse_tidied(chunk, contents)
        columns = {c: _whole(cells) for c, cells in zip(self._columns, table.columns, strict=True)}
        return Batch(len(table), columns), contents._replace(rows=len(table))

    def _has_bare_rows(self, chunk: Chunk, table: pa.Table, places: list[int]) -> bool:
        # A record of bare separators would be null in every column of floats.
        floats = [_whole(table[place]) for place in places]
        if not all(cells.null_count for cells in floats):
            return False
        if floats and np.any([buffers.present(cells) for cells in floats], axis=0).all():
            return False
        return len(table) != len(self._dialect.rows(chunk.data, chunk.quotes).starts)

    def _parse_as_is(self, chunk: Chunk) -> pa.Table | None:
        data, sep = chunk.data, self._dialect.sep
        if not chunk.quotes.standard:
            return None
        if sep == ALIGNED:
            if len(chunk.quotes.bounds) or self._dialect.gap > 1:
                return None
            data = b"\n".join(b" ".join(line.split()) for line in data.splitlines())
        try:
            table = self._table(self._text.as_utf8(data), sep)
        except pa.ArrowInvalid:
            return None
        # Fields past the names must be empty, so each line must end with that many separators.
        if ending := sep.encode() * (self._layout.fields - len(self._layout.names)):
            endings = data.count(ending + b"\n") + data.count(ending + b"\r")
            return table if endings == len(table) and not len(chunk.quotes.bounds) else None
        return table

    def _parse_tidied(self, chunk: Chunk, contents: Contents) -> tuple[pa.Table, Contents]:
        """Parse the rows alone, each with the usual number of fields."""
        data, dialect, layout = chunk.data, self._dialect, self._layout
        rows, _ = split_records(dialect, data, chunk.offset, contents.non_rows)
        records = dialect.records(data, chunk.quotes)
        blanks = records.where(~dialect.is_row(data, records)).of(data)
        if is_simple := dialect.sep != ALIGNED and not self._text.is_double_byte:
            fields = dialect.field_counts(data, rows)
        else:
            fields = np.array([len(dialect.spans(self._text.decode(row))) for row in rows.of(data)], int)
        self._check_widths(chunk, rows, fields)
        table = self._parse_padded(data, rows, fields) if is_simple else None
        if table is None or len(table) != len(fields):
            table = self._parse_requoted(data, rows)
        return table, contents._replace(
            bare_rows=sum(bool(record.strip(b" \t\x1a")) for record in blanks),
            short_rows=int(np.count_nonzero(fields < layout.named_fields)),
            is_even=bool((fields == layout.fields).all()),
        )

    def _parse_padded(self, data: bytes, rows: Records, fields: Ints) -> pa.Table | None:
        lacking = self._layout.fields - fields
        if not len(fields) or lacking.min() < 0:
            return None
        # The bytes between two rows are replaced by the separators that the first lacks.
        amounts, choices = np.unique(lacking, return_inverse=True)
        endings = [self._dialect.sep.encode() * amount + b"\n" for amount in amounts.tolist()]
        nexts = np.append(rows.starts[1:], len(data))
        padded = bytes(splice(data, rows.stops, nexts, endings, choices)[rows.starts[0] :])
        return self._parse_as_is(Chunk(0, padded, self._dialect.quotes(padded)))

    def _parse_requoted(self, data: bytes, rows: Records) -> pa.Table:
        """The slow way, for any quotes, spacing or bytes: rewrite each row as standard CSV."""
        lines = []
        for record in rows.of(data):
            cells = fitted(self._dialect.cells(self._text.decode(record)), self._layout.fields)
            cells = [cell.replace('"', '""') for cell in cells] if b'"' in record else cells
            lines.append('"' + '","'.join(cells) + '"')
        table = self._table("\n".join(lines).encode(), ",")
        assert len(table) == len(lines)
        return table

    def _table(self, data: bytes, sep: str) -> pa.Table:
        data = b"\n" + data if not data or data.startswith(b"\xef\xbb\xbf") else data
        reading = csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=self._names)
        parsing = csv.ParseOptions(delimiter=sep, newlines_in_values=True)
        for conversion in self._conversions[:-1]:
            with suppress(pa.ArrowInvalid):
                return csv.read_csv(pa.BufferReader(data), reading, parsing, conversion)
        return csv.read_csv(pa.BufferReader(data), reading, parsing, self._conversions[-1])

    def _check_widths(self, chunk: Chunk, rows: Records, fields: Ints) -> None:
        """Refuse a row with too many cells, a short one that may have lost some, and another table."""
        layout, text, width = self._layout, self._text, len(self._layout.names)
        is_short = fields < layout.named_fields
        # In aligned text, nothing shows which cell a short row lacks.
        is_broken = is_short & ((self._dialect.sep == ALIGNED) | (rows.stops == rows.ends))
        is_broken &= (fields < layout.fewest_fields) | (self._dialect.sep == ALIGNED)
        starts_run = (np.diff(fields, prepend=0) != 0) & (np.diff(fields, append=0) == 0)
        for row in np.flatnonzero((fields > width) | is_broken | (is_short & starts_run)).tolist():
            cells = self._dialect.cells(text.decode(chunk.data[rows.starts[row] : rows.stops[row]]))
            is_ragged = is_broken[row] or bool("".join(cells[width:]).strip())
            if not (is_ragged or is_short[row]):
                continue
            is_header = starts_run[row] and layout.non_rows.is_other_header(cells)
            if is_header or is_ragged:
                line = text.line_at(chunk.offset + int(rows.starts[row]))
                is_cut = is_broken[row] and chunk.offset + rows.stops[row] + 2 >= layout.stop
                raise another_table(line, text.name) if is_header else self._ragged(line, len(cells), is_cut)

    def _ragged(self, line: int, fields: int, is_cut: bool) -> InputError:
        advice = Message("Mend that line, or check ", Option("sep"), " and ", Option("header_row"), ".")
        if is_cut:
            advice = Message("Is the file cut off? ", Option("footer_rows", 1), " leaves that line out.")
        found = f"has {count(fields, 'field')}, not {len(self._layout.names)}"
        return InputError(f"Line {line:,} of {self._text.name} {found}. ", advice)

    def _check_end(self, chunk: Chunk) -> None:
        if chunk.quotes.standard or chunk.data.endswith((b"\n", b"\r")):
            return
        start = int(self._dialect.records(chunk.data, chunk.quotes).starts[-1])
        record = self._text.decode(chunk.data[start:])
        if any(re.fullmatch(r' *"([^"]|"")*+', record[a:b]) for a, b in self._dialect.spans(record)[-1:]):
            line = self._text.line_at(chunk.offset + start)
            raise InputError(f"Line {line:,} of {self._text.name} ends inside quotes. Is the file cut off?")


def _whole(cells: pa.ChunkedArray) -> pa.Array:
    return cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()
