"""Where the records and fields of delimited text lie. The reader and the writer both go by this.

A quote opens a field only at the field's start, and only if its closing quote ends the field.
Any other quote is an ordinary character, so a stray one never swallows the rows below it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from farout.arrays import Bools, Ints
from farout.io.text import MAX_RECORD, Text

ONE_COLUMN = "\x1f"  # as a separator, it splits nothing
ALIGNED = " "
_QUOTE, _FEED, _RETURN = b'"\n\r'
_QUOTED = r'"(?:[^"]++|"")*+"'
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"\s*[+-]([\d.,]+([eE][+-]?\d+)?|inf)\s*")


class Quotes(NamedTuple):
    bounds: Ints  # opening and closing places, in turn
    standard: bool  # whether any CSV parser would see the same fields


class Records(NamedTuple):
    starts: Ints
    stops: Ints  # before the line end
    ends: Ints  # after it

    def where(self, which: Bools | Ints | slice) -> "Records":
        return Records(self.starts[which], self.stops[which], self.ends[which])

    def of(self, data: bytes) -> list[bytes]:
        return [
            data[start:stop] for start, stop in zip(self.starts.tolist(), self.stops.tolist(), strict=True)
        ]


class Chunk(NamedTuple):
    """Whole records."""

    offset: int
    data: bytes
    quotes: Quotes


@dataclass(frozen=True)
class Dialect:
    sep: str
    gap: int = 1  # for aligned text, the fewest spaces between fields
    edges: tuple[int, ...] = ()  # for aligned text with empty cells, the places that are always blank
    keep_empty: bool = False

    def quotes(self, data: bytes, final: bool = True) -> Quotes:
        """The quoted stretches. Unless the data is `final`, the last may run on past its end."""
        if b'"' not in data:
            return Quotes(np.empty(0, np.intp), True)
        array = np.frombuffer(data, np.uint8)
        places = np.flatnonzero(array == _QUOTE)
        # Clipping compares a quote at either end of the data with itself, which passes.
        neighbours = places.copy()
        neighbours[::2] -= 1
        neighbours[1::2] += 1
        paired = (
            not array.take(neighbours, mode="clip").tobytes().translate(None, f'{self.sep}\r\n"'.encode())
        )
        if paired and not (final and len(places) % 2):
            return Quotes(places, True)
        return self._scan_quotes(data, final)

    def _scan_quotes(self, data: bytes, final: bool) -> Quotes:
        sep = re.escape(self.sep)
        opening = re.compile(rf'"(?<![^{sep}\r\n ]")'.encode())
        runs_on = "" if final else r'|"(?:[^"]++|"")*+\Z'
        field = re.compile(rf"{_QUOTED}(?= *(?:[{sep}\r\n]|\Z)){runs_on}".encode())
        bounds: list[int] = []
        standard, position, delimiters = True, 0, f"{self.sep}\r\n".encode()
        while found := opening.search(data, position):
            start = before = found.start()
            position = start + 1
            while self.sep != ALIGNED and before and data[before - 1] == ord(" "):
                before -= 1
            if before and data[before - 1] not in delimiters:
                continue
            if whole := field.match(data, start):
                position = whole.end()
                bounds += [start, position - (data[position - 1] == _QUOTE)]
            standard &= bool(whole) and before == start
        return Quotes(np.array(bounds, np.intp), standard)

    def records(self, data: bytes, quotes: Quotes | None = None) -> Records:
        """All records, the blank ones too."""
        array = np.frombuffer(data, np.uint8)
        stops = ends = np.flatnonzero(array == _FEED)
        if b"\r" in data:
            returns = np.flatnonzero(array == _RETURN)
            if len(alone := returns[array.take(returns + 1, mode="clip") != _FEED]):
                ends = np.sort(np.concatenate([ends, alone]))
            stops = ends - ((array[ends] == _FEED) & (array.take(ends - 1, mode="clip") == _RETURN))
        bounds = (quotes or self.quotes(data)).bounds
        if len(bounds):
            outside = np.searchsorted(bounds, ends) % 2 == 0
            stops, ends = stops[outside], ends[outside]
        ends = ends + 1
        if len(data) > (ends[-1] if len(ends) else 0):
            stops, ends = np.append(stops, len(data)), np.append(ends, len(data))
        return Records(np.concatenate([[0], ends])[:-1], stops, ends)

    def is_row(self, data: bytes, records: Records) -> Bools:
        """Which records are rows, and not empty lines or bare separators."""
        starts, stops, _ = records
        rows = stops > starts
        array, suspects = np.frombuffer(data, np.uint8), np.flatnonzero(rows)
        for step in range(6):
            suspects = suspects[
                self._fillers[array[np.minimum(starts[suspects] + step, stops[suspects] - 1)]]
            ]
        rows[suspects] = [not self.is_blank(record) for record in records.where(suspects).of(data)]
        return rows

    def is_blank(self, record: bytes) -> bool:
        return bool(self._blank.fullmatch(record))

    def rows(self, data: bytes, quotes: Quotes | None = None) -> Records:
        records = self.records(data, quotes)
        return records.where(self.is_row(data, records))

    @cached_property
    def _fillers(self) -> Bools:
        return np.isin(np.arange(256), list(f'{self.sep} \t"\x1a'.encode()))

    @cached_property
    def _blank(self) -> re.Pattern[bytes]:
        sep, space = re.escape(self.sep), " " if self.sep == "\t" else r"[ \t\x1a]"  # 1A ends DOS files
        cell = f'{space}*+(?:"")?{space}*+'
        bare = "" if self.keep_empty or self.sep == ALIGNED else f"|{cell}(?:{sep}{cell})++"
        return re.compile(f"{space}*+{bare}".encode())

    def spans(self, record: str) -> list[tuple[int, int]]:
        """Where each field lies, with its quotes."""
        if self.edges and not "".join(record[edge : edge + 1] for edge in self.edges).strip():
            return list(
                pairwise([0, *(edge + 1 for edge in self.edges), max(len(record), self.edges[-1] + 1)])
            )
        if self.sep == ALIGNED:
            return [found.span() for found in self._field.finditer(record)]
        return [(found.start(), found.end() - 1) for found in self._field.finditer(self.sep + record)]

    def _separators(self, data: bytes) -> Ints:
        seps = np.flatnonzero(np.frombuffer(data, np.uint8) == ord(self.sep))
        if len(bounds := self.quotes(data).bounds):
            seps = seps[np.searchsorted(bounds, seps) % 2 == 0]
        return seps

    def field_counts(self, data: bytes, records: Records) -> Ints:
        """How many fields each of these records has. The text must not be aligned."""
        seps = self._separators(data)
        return np.searchsorted(seps, records.stops) - np.searchsorted(seps, records.starts) + 1

    def field_spans(self, data: bytes, records: Records, columns: Ints) -> tuple[Ints, Ints]:
        """Where one field of each of these records starts and stops. The text must not be aligned."""
        seps = np.concatenate([[-1], self._separators(data), [len(data)]])
        after = np.searchsorted(seps, records.starts) + columns
        return np.maximum(seps[after - 1] + 1, records.starts), np.minimum(seps[after], records.stops)

    def cells(self, record: str) -> list[str]:
        if self.sep != ALIGNED and '"' not in record:
            return record.split(self.sep)
        fields = [record[start:stop] for start, stop in self.spans(record)]
        return [unquoted(field.strip(" ") if self.edges else field) for field in fields]

    @cached_property
    def _field(self) -> re.Pattern[str]:
        if self.sep == ALIGNED:
            words = r"[^ \t]+" + (r"(?: [^ \t]+)*" if self.gap > 1 else "")
            return re.compile(rf"{_QUOTED}(?![^ \t])|{words}")
        sep = re.escape(self.sep)
        return re.compile(rf"{sep}(?: *+{_QUOTED} *+(?![^{sep}])|[^{sep}]*+)")

    def chunks(self, text: Text, start: int, stop: int, size: int) -> Iterator[Chunk]:
        """The text between two record boundaries, in chunks of about `size` bytes."""
        length = size
        while start < stop:
            data = text.stored.read(start, _to_line_end(text, start, length, stop))
            if start + len(data) >= stop:
                chunk = Chunk(start, data, self.quotes(data))
            else:
                chunk = self._whole_records(start, data, final=length >= MAX_RECORD)
            if chunk.data:
                text.notice(chunk.data)
                yield chunk
                start, length = start + len(chunk.data), size
            elif length >= MAX_RECORD:
                raise text.too_long(start)
            else:
                length = min(length * 4, MAX_RECORD)

    def _whole_records(self, offset: int, data: bytes, final: bool) -> Chunk:
        # A return in the last place may be half of a line end.
        data = data[: data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1]
        quotes = self.quotes(data, final)
        if len(quotes.bounds) % 2 or (len(quotes.bounds) and quotes.bounds[-1] == len(data)):
            data = data[: self.records(data, quotes).starts[-1]]
            quotes = Quotes(quotes.bounds[quotes.bounds < len(data)], quotes.standard)
        return Chunk(offset, data, quotes)


def _to_line_end(text: Text, start: int, length: int, stop: int) -> int:
    """About this length, ending with a line if one ends near, which saves cutting a copy of the chunk."""
    if start + length >= stop:
        return stop - start
    near = min(length, 4096)
    return length - near + (text.stored.read(start + length - near, near).rfind(b"\n") + 1 or near)


def fitted(cells: list[str], width: int) -> list[str]:
    return cells if len(cells) == width else (cells + [""] * width)[:width]


def is_quoted(field: str) -> bool:
    return '"' in field and bool(re.fullmatch(_QUOTED, field.strip(" ")))


def unquoted(field: str) -> str:
    return field.strip(" ")[1:-1].replace('""', '"') if is_quoted(field) else field


def quoted(cell: str, sep: str) -> str:
    """The cell as a field: in quotes if it needs them."""
    needs = sep in cell or '"' in cell or "\n" in cell or "\r" in cell
    return '"' + cell.replace('"', '""') + '"' if needs else cell


def inert(text: str) -> str:
    """The text, behind an apostrophe if a spreadsheet would take it for a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
