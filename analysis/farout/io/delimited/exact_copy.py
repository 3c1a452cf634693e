"""A cleaned copy of delimited text, with every untouched byte as it was."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby
from operator import itemgetter

import numpy as np

from farout.arrays import Ints
from farout.errors import InputError
from farout.io.cleaned import GAP, Cleaned, Edits, New
from farout.io.delimited.lines import NonRow
from farout.io.delimited.parser import Contents, split_records
from farout.io.delimited.records import ALIGNED, ONE_COLUMN, Records, inert, is_quoted, quoted, unquoted
from farout.io.delimited.text_table import Delimited
from farout.io.splicing import Piece, cut, splice
from farout.work import in_parallel

_PLAIN = re.compile(rb"[-\d.,]*").fullmatch
_NINES = bytes.maketrans(b"12345678", b"99999999")


def delimited_copy(cleaned: Cleaned, source: Delimited) -> Iterable[Piece]:
    return DelimitedCopy(cleaned, source).pieces()


def is_copied(kind: NonRow, cleaned: Cleaned) -> bool:
    """Whether a copy keeps such a line from below the header. Stale totals would be read back as outliers."""
    return cleaned.action != "extract" and not (kind is NonRow.TOTAL and cleaned.is_changed)


class DelimitedCopy:
    def __init__(self, cleaned: Cleaned, source: Delimited) -> None:
        self._cleaned, self._source, self._text = cleaned, source, source.text
        self._dialect, self._layout = source.dialect, source.layout
        self._sep = {ALIGNED: "  "}.get(source.dialect.sep, source.dialect.sep)
        if self._sep == ONE_COLUMN:
            self._sep = ";" if any("," in row[0] for row in [source.header, *source.sample]) else ","
        self._new_field = lru_cache(1 << 16)(self._new_field)  # type: ignore[method-assign]
        self._empty = GAP if source.dialect.sep == ALIGNED else ""
        self._skipping = replace(source.dialect, keep_empty=False)  # as the copy will be read by default
        self._flags = [self._encoded([word]) for word in ("false", "true")]

    def pieces(self) -> Iterable[Piece]:
        pieces: Iterable[Piece] = self._pieces()
        if self._source.list_sep and not self._cleaned.added:
            lines = b"".join(pieces)
            pieces = [lines.rstrip().replace(b"\n", self._source.list_sep).lstrip(b" ") + b"\n"]
        return self._text.in_original_encoding(pieces)

    def _pieces(self) -> Iterator[Piece]:
        chunks = range(len(self._source.chunks))
        yield self._top()
        yield from in_parallel(self._chunk, chunks, "Writing", len(chunks))
        yield self._footer()

    def _top(self) -> Piece:
        header, lines = self._layout.header, self._layout.header_lines
        data = self._text.stored.read(0, self._layout.start)
        texts = [
            self._non_row(record, NonRow.NAMES if place == header.main else NonRow.HEADER)
            for place, record in enumerate(lines.of(data), header.first)
        ]
        return splice(data, lines.starts, lines.stops, texts, np.arange(len(texts)))

    def _footer(self) -> Piece:
        data = self._text.stored.read(self._layout.stop, self._text.stored.size - self._layout.stop)
        records = self._dialect.rows(data)
        kinds = map(self._source.footer_kind, records.of(data))
        lost = records.where(np.array([not is_copied(kind, self._cleaned) for kind in kinds], bool))
        return b"" if self._cleaned.action == "extract" else cut(data, lost.starts, lost.ends)

    def _non_row(self, record: bytes, kind: NonRow) -> bytes:
        """Headers and totals are as wide as the rows."""
        added = self._cleaned.added
        if not added or kind in (NonRow.TITLE, NonRow.COMMENT):
            return record
        fields = self._encoded(added if kind is NonRow.NAMES else [""] * len(added))
        return self._extended(record, fields, self._layout.header.row_names and kind is not NonRow.TOTAL)

    def _chunk(self, number: int) -> Piece:
        cleaned, contents = self._cleaned, self._source.chunks[number]
        data = self._text.stored.read(contents.offset, contents.length)
        rows = slice(*self._source.first_rows[number : number + 2])
        flagged, edits = cleaned.flagged[rows], cleaned.edits_in(rows)
        if not (cleaned.added or flagged.any() or len(edits.columns) or contents.non_rows):
            return b"" if cleaned.action == "extract" else data
        records, others = split_records(self._dialect, data, contents.offset, contents.non_rows)
        if len(records.starts) != contents.rows:
            raise InputError(
                f"The rows of {self._text.name} are not where they were read, so nothing is written."
            )
        if contents.non_rows and cleaned.action != "extract":
            data, records = self._with_new_non_rows(data, records, others, contents)
        is_even = self._sep.encode() not in data if self._dialect.sep == ONE_COLUMN else contents.is_even
        is_edited = edits.texts.any() or (len(edits.rows) and cleaned.action in ("flag", "drop", "extract"))
        if is_edited or not (cleaned.remaining is None or cleaned.remaining[rows].all()):
            return self._rewritten(data, records, rows, is_even)  # decisions come with any action
        if cleaned.action == "flag" and is_even:  # a new field can simply go at the end of each record
            texts = self._added(rows) if cleaned.explain else self._flags
            choices = np.arange(contents.rows) if cleaned.explain else flagged.astype(np.int32)
            return splice(data, records.stops, records.stops, texts, choices)
        chosen = records.where(np.flatnonzero(flagged))
        if cleaned.action == "drop" and not cleaned.added:
            return cut(data, chosen.starts, chosen.ends)
        if cleaned.action == "extract" and not cleaned.added:
            return cut(data, np.append(0, chosen.ends), np.append(chosen.starts, len(data)))
        is_simple = not cleaned.added and self._dialect.sep != ALIGNED and not self._text.is_double_byte
        if is_simple and is_even and (piece := self._with_new_fields(data, records, edits, rows.start)):
            return piece
        return self._rewritten(data, records, rows, is_even)

    def _with_new_non_rows(
        self, data: bytes, records: Records, others: Records, contents: Contents
    ) -> tuple[bytes, Records]:
        """The chunk with its headers and totals as they are written, and where its rows then lie."""
        texts = []
        for start, stop, end in zip(*(part.tolist() for part in others), strict=True):
            kind = contents.non_rows[contents.offset + start]
            is_kept = is_copied(kind, self._cleaned)
            texts.append(self._non_row(data[start:stop], kind) + data[stop:end] if is_kept else b"")
        changed = splice(data, others.starts, others.ends, texts, np.arange(len(texts)))
        return bytes(changed), _moved(records, others.starts, others.ends, texts)

    def _with_new_fields(self, data: bytes, records: Records, edits: Edits, first: int) -> Piece | None:
        """The quick way to blank or cap, where every record has all its fields, and none is left empty."""
        edited = records.where(edits.rows - first)
        starts, stops = self._dialect.field_spans(data, edited, edits.columns)
        # A plain number's digits don't affect what replaces it, so all become nines, which the cache knows.
        olds = [
            old.translate(_NINES) if _PLAIN(old) else old for old in Records(starts, stops, stops).of(data)
        ]
        news = list(map(self._new_field, olds, edits.columns.tolist(), edits.news()))
        changed = bytes(splice(data, starts, stops, news, np.arange(len(news))))
        return changed if self._skipping.is_row(changed, _moved(edited, starts, stops, news)).all() else None

    def _new_field(self, old: bytes, column: int, value: New) -> bytes:
        text = self._text.decode(old, "surrogateescape")
        return self._bytes(self._field(text, column, value))

    def _rewritten(self, data: bytes, records: Records, rows: slice, is_even: bool) -> Piece:
        """The general way, a record at a time."""
        cleaned, lines = self._cleaned, {}
        edits = {
            row: list(cells) for row, cells in groupby(cleaned.edits_in(rows).each(rows.start), itemgetter(0))
        }
        touched = np.arange(len(records.starts)) if cleaned.added else np.array(list(edits), int)
        kept = cleaned.kept(rows)
        dropped = np.empty(0, int) if kept is None else np.flatnonzero(~kept)
        is_extract = cleaned.action == "extract"
        touched = np.flatnonzero(cleaned.flagged[rows]) if is_extract else np.union1d(touched, dropped)
        added = self._added(rows)
        for row, record in zip(touched.tolist(), records.where(touched).of(data), strict=True):
            line = self._edited(record, edits[row]) if row in edits else record
            if added:
                line = line + added[row] if is_even else self._extended(line, added[row])
            lines[row] = line + data[records.stops[row] : records.ends[row]]
        if is_extract:
            return b"".join(lines.values())
        lines |= dict.fromkeys(dropped.tolist(), b"")
        return splice(
            data, records.starts[touched], records.ends[touched], list(lines.values()), np.arange(len(lines))
        )

    def _added(self, rows: slice) -> list[bytes]:
        """The appended fields of each of these rows."""
        if not self._cleaned.explain:
            return [self._flags[flag] for flags in self._cleaned.added_values(rows) for flag in flags]
        added, usual = [], self._flags[False] + self._sep.encode()
        for flag, score, reason in zip(*self._cleaned.added_values(rows), strict=True):
            text = "" if score is None else str(score).replace(".", self._cleaned.decimal)
            if reason or self._sep in text:
                added.append(self._encoded(["true" if flag else "false", text, inert(reason)]))
            else:
                added.append(usual + f"{text}{self._sep}{self._empty}".encode())
        return added

    def _encoded(self, cells: Sequence[str]) -> bytes:
        fields = [self._sep + (quoted(cell, self._sep[0]) if cell else self._empty) for cell in cells]
        return "".join(fields).encode(self._text.encoding, "replace")

    def _extended(self, record: bytes, fields: bytes, short_by: int = 0) -> bytes:
        """The record with more fields, in the same columns however many empty ones it ends with."""
        text, width = self._text.decode(record, "surrogateescape"), self._layout.fields - short_by
        if self._dialect.sep == ALIGNED:
            return record + fields
        if self._dialect.sep == ONE_COLUMN and self._sep in text and not is_quoted(text):
            return b'"' + record.replace(b'"', b'""') + b'"' + fields
        spans = self._dialect.spans(text)
        end = len(self._bytes(text[: spans[width - 1][1]])) if len(spans) > width else len(record)
        return record[:end] + self._sep.encode() * (width - len(spans)) + fields + record[end:]

    def _edited(self, record: bytes, edits: Sequence[tuple[int, int, New]]) -> bytes:
        # The text only shows where the fields lie: some characters have two codes, and keep their own.
        text = self._text.decode(record, "surrogateescape")
        spans = self._dialect.spans(text)
        if (short := max(column + 1 if new else 0 for _, column, new in edits) - len(spans)) > 0:
            return self._edited(record + (self._sep + self._empty).encode() * short, edits)
        for _, column, value in reversed(edits):
            if column < len(spans):
                start, stop = (len(self._bytes(text[:place])) for place in spans[column])
                field = self._bytes(self._field(text[slice(*spans[column])], column, value))
                before, after = record[:start], record[stop:]
                record = before + field + after
                if not self._cleaned.added and self._skipping.is_blank(record):  # the row would vanish
                    record = before + GAP.encode() + after
        return record

    def _field(self, old: str, column: int, value: New) -> str:
        sep, core = self._dialect.sep, old.strip(" ")
        new = self._cleaned.text(column, value, unquoted(core))
        if not new.isascii():
            try:
                new.encode(encoding := self._text.original or self._text.encoding)
            except UnicodeEncodeError as error:
                raise InputError(f"{self._text.name} is in {encoding}, which can't hold {new!r}.") from error
        if not new and self._source.list_sep:
            new = GAP
        elif new and (is_quoted(core) or quoted(new, sep) != new):
            new = '"' + new.replace('"', '""') + '"'
        if sep == ALIGNED:  # keep the columns in line
            return old.replace(core, (new or self._empty).rjust(len(core)), 1)
        return old.replace(core, new, 1) if new else ""

    def _bytes(self, text: str) -> bytes:
        return text.encode(self._text.encoding, "surrogateescape")


def _moved(records: Records, starts: Ints, stops: Ints, texts: Sequence[bytes]) -> Records:
    """Where the records lie once the texts have replaced these stretches."""
    growth = np.concatenate([[0], np.cumsum(np.fromiter(map(len, texts), int) - (stops - starts))])
    return Records(*(places + growth[np.searchsorted(starts, places)] for places in records))
