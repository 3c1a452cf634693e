"""A cleaned copy of delimited text, with every untouched byte as it was."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from operator import itemgetter

import numpy as np

from farout.clean.plan import Edits, Plan
from farout.errors import InputError
from farout.formats.delimited.reader import Delimited, Place
from farout.formats.delimited.records import ALIGNED, ONE_COLUMN, Records, is_quoted, quoted, unquoted
from farout.formats.splicing import Piece, cut, in_original_encoding, splice
from farout.formulas import inert
from farout.work import in_parallel

_PLAIN = re.compile(rb"[-\d.,]*").fullmatch
_NINES = bytes.maketrans(b"12345678", b"99999999")


class DelimitedCopy:
    def __init__(self, plan: Plan, source: Delimited) -> None:
        self._plan, self._source, self._text = plan, source, source.text
        self._dialect, self._layout = source.dialect, source.layout
        self._sep = {ALIGNED: "  "}.get(source.dialect.sep, source.dialect.sep)
        if self._sep == ONE_COLUMN:
            self._sep = ";" if any("," in row[0] for row in [source.header, *source.sample]) else ","
        self._new_field = lru_cache(1 << 16)(self._new_field)  # type: ignore[method-assign]
        self._empty = "NA" if source.dialect.sep == ALIGNED else ""
        self._flags = [self._encoded([word]) for word in ("false", "true")]
        self._decimal = plan.table.style(plan.result.columns[0]).decimal if plan.explain else "."

    def pieces(self) -> Iterable[Piece]:
        pieces: Iterable[Piece] = self._pieces()
        if self._source.list_sep and not self._plan.added:
            lines = b"".join(pieces)
            pieces = [lines.rstrip().replace(b"\n", self._source.list_sep).lstrip(b" ") + b"\n"]
        return in_original_encoding(pieces, self._text)

    def _pieces(self) -> Iterator[Piece]:
        places, stored = self._source.places, self._text.stored
        yield self._top()
        yield from in_parallel(self._chunk, places, "Writing", len(places))
        if self._plan.action != "extract":
            yield stored.read(self._layout.stop, stored.size - self._layout.stop)

    def _top(self) -> bytes:
        layout, added = self._layout, self._plan.added
        data = self._text.stored.read(0, layout.start)
        if not added:
            return data
        lines = [
            self._extended(
                record,
                self._encoded(added if line == layout.names_line else [""] * len(added)),
                layout.row_names,
            )
            for line, record in enumerate(layout.header.of(data))
        ]
        return bytes(splice(data, layout.header.starts, layout.header.stops, lines, np.arange(len(lines))))

    def _chunk(self, place: Place) -> Piece:
        plan, data = self._plan, self._text.stored.read(place.offset, place.length)
        rows = slice(
            place.first_row, max(min(place.first_row + place.rows, plan.table.rows), place.first_row)
        )
        flagged = plan.flagged[rows]
        if not plan.added and not flagged.any():
            return b"" if plan.action == "extract" else data
        records = self._dialect.rows(data)
        if len(records.starts) != place.rows:
            raise InputError(
                f"The rows of {self._text.name} are not where they were read, so nothing is written."
            )
        if plan.action == "flag" and len(flagged) == place.rows and self._is_even(data):
            texts = self._added(rows) if plan.explain else self._flags
            choices = np.arange(place.rows) if plan.explain else flagged.astype(np.int32)
            return splice(data, records.stops, records.stops, texts, choices)
        chosen = records.where(np.flatnonzero(flagged))
        if plan.action == "drop" and not plan.added:
            return cut(data, chosen.starts, chosen.ends)
        if plan.action == "extract" and not plan.added:
            return cut(data, np.append(0, chosen.ends), np.append(chosen.starts, len(data)))
        if not plan.added and self._is_even(data) and self._dialect.sep != ALIGNED:
            return self._with_new_fields(data, records, plan.edits_in(rows), rows.start)
        return self._rewritten(data, records, rows)

    def _with_new_fields(self, data: bytes, records: Records, edits: Edits, first: int) -> Piece:
        """The quick way to blank or cap, where every record has all its fields."""
        starts, stops = self._dialect.field_spans(data, records.where(edits.hits.rows - first), edits.columns)
        values = [None if math.isnan(value) else value for value in edits.values.tolist()]
        # The digits of a plain number have no bearing on what replaces it, so most are worded only once.
        olds = [
            old.translate(_NINES) if _PLAIN(old) else old for old in Records(starts, stops, stops).of(data)
        ]
        news = list(map(self._new_field, olds, edits.columns.tolist(), values))
        return splice(data, starts, stops, news, np.arange(len(news)))

    def _new_field(self, old: bytes, column: int, value: float | None) -> bytes:
        text = self._text.decode(old, "surrogateescape")
        return self._bytes(self._field(text, column, math.nan if value is None else value))

    def _is_even(self, data: bytes) -> bool:
        """Whether a new field can simply go at the end of each record."""
        return (
            self._sep.encode() not in data if self._dialect.sep == ONE_COLUMN else not self._source.is_uneven
        )

    def _rewritten(self, data: bytes, records: Records, rows: slice) -> Piece:
        """The general way, a record at a time."""
        plan, lines = self._plan, {}
        edits = {
            row: list(cells) for row, cells in groupby(plan.edits_in(rows).each(rows.start), itemgetter(0))
        }
        touched = np.arange(len(records.starts)) if plan.added else np.array(list(edits), int)
        if plan.action == "extract":
            touched = np.flatnonzero(plan.flagged[rows])
        added, is_even = self._added(rows), self._is_even(data)
        for row, record in zip(touched.tolist(), records.where(touched).of(data), strict=True):
            line = self._edited(record, edits[row]) if row in edits else record
            if row < len(added):
                line = line + added[row] if is_even else self._extended(line, added[row])
            elif plan.added:  # totals
                line = self._extended(line, self._encoded([""] * len(plan.added)))
            lines[row] = line + data[records.stops[row] : records.ends[row]]
        if plan.action == "extract":
            return b"".join(lines.values())
        if plan.action == "drop":
            lines |= dict.fromkeys(np.flatnonzero(plan.flagged[rows]).tolist(), b"")
        return splice(
            data, records.starts[touched], records.ends[touched], list(lines.values()), np.arange(len(lines))
        )

    def _added(self, rows: slice) -> list[bytes]:
        """The appended fields of each of these rows."""
        if not self._plan.explain:
            return [self._flags[flag] for flags in self._plan.added_values(rows) for flag in flags]
        added, usual = [], self._flags[False] + self._sep.encode()
        for flag, score, reason in zip(*self._plan.added_values(rows), strict=True):
            text = "" if score is None else str(score).replace(".", self._decimal)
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
        spans = self._dialect.spans(text)
        if self._dialect.sep == ONE_COLUMN:
            text = quoted(text, self._sep) if self._sep in text and not is_quoted(text) else text
        end = len(text) if len(spans) <= width or self._dialect.sep == ALIGNED else spans[width - 1][1]
        padded = text[:end] + self._sep * (width - len(spans)) * (self._dialect.sep != ALIGNED)
        return self._bytes(padded) + fields + self._bytes(text[end:])

    def _edited(self, record: bytes, edits: Sequence[tuple[int, int, float]]) -> bytes:
        text = self._text.decode(record, "surrogateescape")
        spans = self._dialect.spans(text)
        for _, column, value in reversed(edits):
            start, stop = spans[min(column, len(spans) - 1)]
            if column < len(spans):
                text = text[:start] + self._field(text[start:stop], column, value) + text[stop:]
        return self._bytes(text)

    def _field(self, old: str, column: int, value: float) -> str:
        sep, core = self._dialect.sep, old.strip(" ")
        new = self._plan.text(column, value, unquoted(core))
        # A blank that is a row's only field needs quotes, or the row would vanish.
        if (is_quoted(core) or sep in new) if new else self._layout.fields == 1:
            new = f'"{new}"'
        if sep == ALIGNED:  # keep the columns in line
            return old.replace(core, (new or self._empty).rjust(len(core)), 1)
        return old.replace(core, new, 1) if new else ""

    def _bytes(self, text: str) -> bytes:
        return text.encode(self._text.encoding, "surrogateescape")
