"""A quick search of a chunk for lines between the rows: comments, and the headers of joined exports."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from farout.io.delimited.header import Header, another_table, split_anyhow
from farout.io.delimited.lines import Line, NonRow, is_footnote
from farout.io.delimited.records import Chunk, Dialect
from farout.io.text import Text
from farout.table.shapes import VALUES, Kind, kinds_of
from farout.table.source import Row

# A comment starts with a hash, but #12, a colour and #N/A are cells.
# The hash comes first in the pattern, since `re` is quick only with a literal start.
_HASH = re.compile(rb"#(?<![^\r\n]#)(?![0-9A-Fa-f]+\b|N/A|[A-Z/0]+[!?])")
_HASH_AND_SPACE = re.compile(rb"#(?<![^\r\n]#)#* ")
_HASHTAG = re.compile(r"#\w+")
_MOST_WORDY = 5  # lines of words alone in a chunk; more are the table's own way of marking gaps


class NonRows:
    def __init__(self, text: Text, dialect: Dialect, header: Header, first_rows: Sequence[Row]) -> None:
        rows_above, body = first_rows[: header.body], first_rows[header.body :]
        self._has_hashtags = any(_HASHTAG.fullmatch(row[0]) and Kind.NUMBER in kinds_of(row) for row in body)
        self._text, self._dialect, self._header = text, dialect, header
        self._value_columns = header.pattern.value_columns
        self._title = [_folded(row) for row in rows_above[: header.first]]
        self._lines: dict[tuple[str, ...], NonRow] = {}
        self._names: set[str] = set()
        self._words: list[str] = []  # a record with none of these is no header
        for place, row in enumerate(rows_above[header.first :], header.first):
            words = [(c, row[c].strip()) for c, kind in enumerate(kinds_of(row)) if kind is Kind.WORD]
            words.sort(key=lambda word: (word[0] in self._value_columns, len(word[1])))
            if words:
                self._lines[_folded(row)] = NonRow.NAMES if place == header.main else NonRow.HEADER
                self._words += [word for _, word in words[-2:]]
            if place == header.main:
                self._names = set(_folded(row)) - {""}
        self._first_cells = {line[0] for line in self._lines}
        # A header of words alone can't be among rows that were parsed as numbers.
        self._has_only_words = set(kinds_of([name for name in header.names if name])) <= {Kind.WORD}

    def find(self, chunk: Chunk, *, is_even: bool, is_numeric: bool) -> dict[int, NonRow]:
        """The non-rows by their offsets. Less is searched if the records are of one width, or numeric."""
        data, places = chunk.data, []
        if b"#" in data:
            pattern = _HASH_AND_SPACE if is_even and 0 not in self._value_columns else _HASH
            places += [found.start() for found in pattern.finditer(data)]
        if not (is_numeric and self._has_only_words):
            places += self._places_of_words(data)
        wordy = [] if is_numeric else self._places_of_wordy_lines(data)
        if not places and not wordy:
            return {}
        rows, found = self._dialect.rows(data, chunk.quotes), {}

        def cells(row: int) -> Row:
            record = self._text.decode(data[rows.starts[row] : rows.stops[row]])
            return self._dialect.cells(record.removeprefix("\ufeff"))

        def has_new_names(row: int) -> bool:
            if not 1 < row < len(rows.starts) - 1:
                return False
            own, is_apart = _folded(cells(row)), bool(rows.starts[row] > rows.ends[row - 1])
            if len(own) != len(self._header.names) or VALUES.isdisjoint(kinds_of(cells(row + 1))):
                return False
            return Line(self._header.pattern, list(own)).has_new_names(is_apart=is_apart)

        for row in sorted(set((np.searchsorted(rows.starts, places + wordy, "right") - 1).tolist()) - {-1}):
            if kind := self.kind_of(own := cells(row)):
                found[row] = kind
            elif self.is_other_header(own) if self._names.intersection(_folded(own)) else has_new_names(row):
                raise another_table(self._text.line_at(chunk.offset + int(rows.starts[row])), self._text.name)
            if kind in (NonRow.NAMES, NonRow.HEADER):
                above = row - 1
                while above >= 0 and above not in found and self._is_title(cells(above), row - above):
                    found[above], above = NonRow.TITLE, above - 1
        return {chunk.offset + int(rows.starts[row]): kind for row, kind in found.items()}

    def _places_of_words(self, data: bytes) -> Iterable[int]:
        lowered, edge = data.lower(), re.escape(self._dialect.sep.encode()) + rb'\s"'
        for word in (word.encode(self._text.encoding, "replace").lower() for word in self._words):
            if word in lowered:
                word = re.escape(word)  # as a whole cell, perhaps after a byte order mark, which ends in BF
                whole = re.compile(rb"%s(?<![^%s\xbf]%s)(?![^%s])" % (word, edge, word, edge))
                yield from (found.start() for found in whole.finditer(lowered))

    def _places_of_wordy_lines(self, data: bytes) -> list[int]:
        """The offsets of the lines in which every cell starts with a letter, if they are few."""
        if not self._names or not self._value_columns:
            return []
        sep = re.escape(self._dialect.sep.encode())
        cell = rb' *+"?[A-Za-z_\x80-\xff][^%s\n]*+' % sep
        lines = re.finditer(rb"\n(?:%s%s){%d}%s" % (cell, sep, len(self._header.names) - 1, cell), data)
        places = [found.start() + 1 for found in islice(lines, _MOST_WORDY + 1)]
        return places if len(places) <= _MOST_WORDY else []

    def kind_of(self, row: Row) -> NonRow | None:
        if not row:
            return None
        if row[0].strip().casefold() in self._first_cells and (kind := self._lines.get(_folded(row))):
            return kind
        return NonRow.COMMENT if row[0].startswith("#") and self._is_comment(row) else None

    def _is_comment(self, row: Row) -> bool:
        if not _HASH.match(start := row[0][:20].encode(errors="replace")):
            return False
        width = len(self._header.names)
        is_even = len(row) >= width and not "".join(row[width:]).strip()
        if _HASH_AND_SPACE.match(start) and (not is_even or 0 in self._value_columns):
            return True
        if self._has_hashtags and _HASHTAG.fullmatch(row[0]):
            return False
        kinds = kinds_of(row)
        return VALUES.isdisjoint(kinds) and (not is_even or self._has_word_for_value(kinds))

    def is_other_header(self, row: Row) -> bool:
        """Whether the record names columns, though not those of the header in their order."""
        row = split_anyhow(row) if len(self._header.names) > 1 else row
        cells = set(_folded(row)) - {""}
        if len(cells) < 2:
            return len(row) == 1 and cells < self._names and bool(self._value_columns)
        if cells == self._names:
            return True
        others = kinds_of(list(cells - self._names))
        return set(others) <= {Kind.WORD} and (
            self._has_word_for_value(kinds_of(row)) or (bool(self._value_columns) and not others)
        )

    def _has_word_for_value(self, kinds: Sequence[Kind]) -> bool:
        return any(kind is Kind.WORD and c in self._value_columns for c, kind in enumerate(kinds))

    def _is_title(self, row: Row, distance: int) -> bool:
        """Whether a record above a repeated header is that export's title, or the footnote of the last."""
        cells, is_short = _folded(row), len(row) < len(self._header.names)
        title = self._title[-distance] if distance <= len(self._title) else ()
        # The rows may start with the title's word too, as they do under the name of their region.
        if cells[:1] == title[:1] and len(cells) == len(title):
            return True
        if len(cells) == 1 and (is_footnote(cells[0]) or cells[0].startswith("sep=")):
            return True
        is_text, is_lone = VALUES.isdisjoint(kinds_of(row)), len(cells) == 1
        return is_text and (is_short or is_lone if distance <= len(self._title) else is_short and is_lone)


def _folded(row: Row) -> tuple[str, ...]:
    cells = [cell.strip().casefold() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return tuple(cells)
