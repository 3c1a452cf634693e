"""Delimited and aligned text, read a chunk of whole records at a time."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from farout.arrays import Floats, Ints
from farout.io.delimited.layout import TextLayout, find_layout
from farout.io.delimited.lines import NonRow
from farout.io.delimited.parser import Contents, Parser, split_records
from farout.io.delimited.records import ALIGNED, Chunk, Records, fitted
from farout.io.delimited.totals import Ledger, Suspect, find_suspects, says_total
from farout.io.text import Text
from farout.messages import overrulable
from farout.spec import ReadOptions
from farout.table.columns import Role
from farout.table.roles import from_sample
from farout.table.shapes import Kind
from farout.table.source import Batch, Outcome, Row, Source, Want
from farout.table.survey import Survey
from farout.wording import count
from farout.work import in_parallel

CHUNK = 1 << 21
CHUNK_PER_COLUMN = 1 << 12  # so that in a wide table the work on each column is worth its overhead


class OtherLine(NamedTuple):
    where: str
    text: str
    kind: NonRow
    is_above_data: bool


class Delimited(Source):
    encodes_labels = True
    other_sheets: Sequence[str] = ()

    def __init__(
        self,
        text: Text,
        suffix: str,
        options: ReadOptions,
        notes: list[str],
        layout: TextLayout | None = None,
    ) -> None:
        self.text, self.notes, self.size, self._options = text, notes, text.stored.size, options
        self.layout = layout = layout or find_layout(text, suffix, options, notes)
        self.dialect, self.header, self.sample = layout.dialect, layout.names, layout.sample
        self.format = {"\t": "tsv", ALIGNED: "aligned"}.get(self.dialect.sep, "csv")
        self.decimal = "," if self.dialect.sep == ";" else "."
        self.expected_rows = int((layout.stop - layout.start) / layout.row_bytes) + 1
        self.list_sep = b""  # if the file is one line of numbers, which `text` has one to a line
        # These three are known once there has been a pass.
        self.chunks: list[Contents] = []
        self.first_rows: list[int] = []  # of each chunk
        self.totals: list[int] = []  # their offsets
        self._has_sought_totals = options.footer_rows == 0
        self._chunk_size = min(max(CHUNK, layout.fields * CHUNK_PER_COLUMN), 32 << 20)
        self._rows_in = lru_cache(512)(self._rows_in)  # type: ignore[method-assign]

    def scan(self, wanted: Mapping[int, Want], convert: Callable[[Batch], Outcome]) -> Iterator[Outcome]:
        parser = Parser(self.text, self.layout, wanted)
        known = {contents.offset: contents.non_rows for contents in self.chunks}

        def read(chunk: Chunk) -> tuple[Contents, Outcome]:
            non_rows = known[chunk.offset] if known else self._totals_in(chunk)
            batch, contents = parser.parse(chunk, non_rows, search=not known)
            return contents, convert(batch)

        chunks = []
        for contents, outcome in self._over(map(self._with_totals_known, self._read_chunks()), read):
            chunks.append(contents)
            yield outcome
        if not self.chunks:
            self.first_rows = list(accumulate((contents.rows for contents in chunks), initial=0))
            self.chunks = chunks
            self.notes += _notes(chunks)

    def cells(self, rows: Sequence[int]) -> list[Row]:
        return self._cells(rows, self.text.encoding)

    def digest_cells(self, rows: Sequence[int]) -> list[Row]:
        return self._cells(rows, self.text.digest_encoding)

    def digest_header(self) -> list[str]:
        encoding, old = self.text.encoding, self.text.digest_encoding
        return [name.encode(encoding, "replace").decode(old, "replace") for name in self.header]

    def _cells(self, rows: Sequence[int], encoding: str) -> list[Row]:
        found = []
        for row in rows:
            chunk = bisect_right(self.first_rows, row) - 1
            start, stop, _ = (int(part[row - self.first_rows[chunk]]) for part in self._rows_in(chunk))
            record = self.text.stored.read(self.chunks[chunk].offset + start, stop - start)
            found.append(fitted(self.dialect.cells(record.decode(encoding, "replace")), len(self.header)))
        return found

    def left_out(self, *, is_copy: bool, is_changed: bool) -> list[str]:
        if self.totals and not is_copy:
            return ["The totals are left out"]
        return (
            ["The totals are left out, since they would no longer add up"]
            if self.totals and is_changed
            else []
        )

    def other_lines(self) -> Iterator[OtherLine]:
        """Every line that is neither empty nor a row, in the order of the file."""
        layout, line = self.layout, 1
        header = dict.fromkeys(layout.header_lines.starts.tolist(), NonRow.HEADER)
        if layout.header.main is not None:
            header[int(layout.header_lines.starts[layout.header.main - layout.header.first])] = NonRow.NAMES
        top = Contents(self.text.start, layout.start - self.text.start, 0, header)
        footer = Contents(layout.stop, self.text.stored.size - layout.stop, 0, {})
        for part in (top, *self._scanned_chunks(), footer):
            data, counted = self.text.stored.read(part.offset, part.length), 0
            records = self.dialect.records(data)
            is_blank = ~self.dialect.is_row(data, records)
            is_other = (
                is_blank | (part.rows == 0) | np.isin(records.starts + part.offset, list(part.non_rows))
            )
            for place in np.flatnonzero(is_other & (records.stops > records.starts)).tolist():
                start = int(records.starts[place])
                if not (record := data[start : records.stops[place]]).strip(b" \t\x1a"):
                    continue
                usual = NonRow.TITLE if part is top else self.footer_kind(record)
                kind = NonRow.SEPARATORS if is_blank[place] else part.non_rows.get(part.offset + start, usual)
                line, counted = line + _line_ends(data[counted:start]), start
                where = self._line_name(line, part.offset + start)
                yield OtherLine(where, self.text.decode(record), kind, part is top)
            line += _line_ends(data[counted:])

    def _line_name(self, line: int, offset: int) -> str:
        return f"line {line}"

    def footer_kind(self, record: bytes) -> NonRow:
        return NonRow.TOTAL if says_total(self.dialect.cells(self.text.decode(record))) else NonRow.FOOTNOTE

    def _scanned_chunks(self) -> list[Contents]:
        for _ in () if self.chunks else self.scan({}, len):
            pass
        return self.chunks

    def row_offsets(self) -> Ints:
        """Where in the text each row starts. Any other record is no row."""
        starts = (
            self._rows_in(place).starts.astype(np.int64) for place in range(len(self._scanned_chunks()))
        )
        return np.concatenate([own + chunk.offset for own, chunk in zip(starts, self.chunks, strict=True)])

    def _rows_in(self, chunk: int) -> Records:
        contents = self.chunks[chunk]
        data = self.text.stored.read(contents.offset, contents.length)
        rows, _ = split_records(self.dialect, data, contents.offset, contents.non_rows)
        return Records(*(part.astype(np.int32) for part in rows))

    def _read_chunks(self) -> Iterator[Chunk]:
        return self.dialect.chunks(self.text, self.layout.start, self.layout.stop, self._chunk_size)

    def _over(self, chunks: Iterator[Chunk], read: Callable[[Chunk], Outcome]) -> Iterator[Outcome]:
        total = -(-(self.layout.stop - self.layout.start) // self._chunk_size)
        return in_parallel(read, chunks, "Reading", total)

    def _totals_in(self, chunk: Chunk) -> dict[int, NonRow]:
        first, last = (bisect_left(self.totals, chunk.offset + step) for step in (0, len(chunk.data)))
        return dict.fromkeys(self.totals[first:last], NonRow.TOTAL)

    def _with_totals_known(self, chunk: Chunk) -> Chunk:
        """Adding up takes a pass of its own, which waits for the first row that looks like a total."""
        if not self._has_sought_totals and any(
            find_suspects(chunk, self.text, self.dialect, self.layout.total_signs)
        ):
            self.totals, notes = self._find_totals()
            self.notes += notes
            self._has_sought_totals = True
        self._has_sought_totals |= chunk.offset + len(chunk.data) >= self.layout.stop
        return chunk

    def _find_totals(self) -> tuple[list[int], list[str]]:
        survey = Survey(self, self.header, replace(self._options, missing=()))  # a sheet sums codes too
        sampled = enumerate(map(survey.cells, range(len(self.header))))
        styles = {c: survey.style(c) for c, own in sampled if len(own[Kind.NUMBER]) > len(own[Kind.WORD])}
        roles = {c: from_sample(survey, c, self.header[c]) for c in styles}
        keys = {c for c, judged in roles.items() if judged and judged.role is not Role.MEASUREMENT}
        if len(keys) < len(styles):  # ids 1 and 2 add up to 3, and prove nothing
            styles = {c: style for c, style in styles.items() if c not in keys}
        parser = Parser(self.text, self.layout, {c: survey.want(c, style) for c, style in styles.items()})
        ledger = Ledger(list(styles), self.layout.header.pattern.value_columns, self.layout.last_totals)

        def read(chunk: Chunk) -> tuple[Floats, Iterator[Suspect]]:
            batch, contents = parser.parse(chunk, {}, search=True)
            values = np.array([style.read(batch.columns[c]).values for c, style in styles.items()])
            values = values.reshape(len(styles), batch.rows)
            rows, _ = split_records(self.dialect, chunk.data, chunk.offset, contents.non_rows)
            return values, find_suspects(
                chunk, self.text, self.dialect, self.layout.total_signs, rows, ledger.wants
            )

        for values, suspects in self._over(self._read_chunks(), read):
            ledger.add(values, suspects)
        return ledger.totals()


def _line_ends(data: bytes) -> int:
    return data.count(b"\n") + data.count(b"\r") - data.count(b"\r\n")


def _notes(chunks: Sequence[Contents]) -> list[str]:
    kinds = Counter(kind for contents in chunks for kind in contents.non_rows.values())
    bare, short = sum(c.bare_rows for c in chunks), sum(c.short_rows for c in chunks)
    repeated = kinds[NonRow.NAMES] + kinds[NonRow.HEADER] + kinds[NonRow.TITLE]
    notes = [
        (bare, overrulable(f"Skipped {count(bare, 'row')} of bare separators", "keep_empty_rows", True)),
        (repeated, f"Skipped {count(repeated, 'line')} where the header is repeated"),
        (kinds[NonRow.COMMENT], f"Skipped {count(kinds[NonRow.COMMENT], 'comment line')} between the rows"),
        (short, f"Read {count(short, 'short row')} as ending in empty cells"),
    ]
    return [note for amount, note in notes if amount]
