"""JSON Lines, a JSON array of records, and an object that holds a table.

A nested object gives a column for each of its values, such as `m.t`.
"""

import json
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import json as arrow_json

from farout.errors import InputError
from farout.io.json.document import Document, fields_of, find_document
from farout.io.json.syntax import DECODER, KeyPath, Number, cell_text, members, skip, value_at
from farout.io.text import HEAD, MAX_RECORD, Text
from farout.table import buffers
from farout.table.source import Batch, Outcome, Row, Source, Want, check_width, sample_size
from farout.work import in_parallel

MAX_DOCUMENT = 1 << 30
BLOCK = 1 << 20
_FIRST_RECORDS = 200  # these show the types of the values
# A table has a cell for each record and key, filled or not.
FREE_CELLS, CELLS_PER_BYTE = 2_000_000, 10
_DEEPEST = 8  # objects below this depth stay whole
# An object with more keys than this, which on average fewer than one record in as many has, is a lookup table
# (by user, say). It stays one column.
_MANY_KEYS = 100


class Record(NamedTuple):
    start: int  # in its block's text
    stop: int
    fields: dict[str, object]


class ByteRange(NamedTuple):
    offset: int
    length: int


class JsonRecords(Source):
    has_nulls = True

    def __init__(self, text: Text, suffix: str, notes: list[str]) -> None:
        self.text, self.notes, self.size = text, notes, text.stored.size
        top = text.stored.read(text.start, HEAD).lstrip()
        self.is_array = top.startswith(b"[")
        self.document = None if suffix in (".jsonl", ".ndjson") else self._document(top)
        is_whole = self.is_array or self.document is not None
        self.is_lines = not is_whole and not re.match(rb"[^\n]*[^}\s][ \t\r]*\n", top)
        self.format = "json" if is_whole else "jsonl"
        self.blocks = list(self._cut())
        self._parsed = lru_cache(4)(self._parsed)  # type: ignore[method-assign]
        self._located = lru_cache(8)(self._located)  # type: ignore[method-assign]
        first = self._parsed(self.blocks[0])[:_FIRST_RECORDS]
        self._schema = _flat_schema(first) if self.is_lines else None
        counts, sizes = count_values(first), []
        keys = dict.fromkeys(key for record in first for key in record)
        for size, found in in_parallel(self._survey, self.blocks, "Reading", len(self.blocks)):
            counts.update(found)
            keys |= dict.fromkeys(str(path[0]) for path in found)
            sizes.append(size)
            self._check_size(sum(sizes), len(keys))
        self._keys, self.first_rows = list(keys), [0, *accumulate(sizes)]
        self.expected_rows = self.first_rows[-1]
        self.paths = column_paths(counts, self.expected_rows)
        self._check_size(self.expected_rows, len(self.paths))
        self.header = [".".join(map(str, path)) for path in self.paths]
        self._typed = {p for p in count_values(first) if any(type(value_at(r, p)) is Number for r in first)}
        self.sample = [self._row(record) for record in first[: sample_size(len(self.paths))]]

    def _document(self, top: bytes) -> Document | None:
        """The table in the file, if the file is one object that holds a table."""
        if not top.startswith(b"{") or re.match(rb"[^\n]*}[ \t\r]*\n\s*\{", top) or self.size > MAX_DOCUMENT:
            return None
        try:
            content = self.content(ByteRange(self.text.start, self.size - self.text.start))
            document = find_document(DECODER.decode(content))
        except (json.JSONDecodeError, RecursionError):
            return None  # several records; or a fault, which reading them will name
        if document and document.path:
            self.notes.append(f"Read the table under {'.'.join(map(str, document.path))!r}")
        if document and document.label_name:
            self.notes.append(f"The rows' keys are the column {document.label_name}")
        return document

    def _check_size(self, rows: int, columns: int) -> None:
        check_width(columns, self.text.name)
        if rows * columns > FREE_CELLS + CELLS_PER_BYTE * self.size:
            raise InputError(
                f"The records of {self.text.name} share few keys: {rows:,} have {columns:,} between them. "
                'Give them the same keys, as in {"name": ..., "value": ...}.'
            )

    def _cut(self) -> Iterator[ByteRange]:
        if not self.is_lines and self.size > MAX_DOCUMENT:
            limit = f"the limit of {MAX_DOCUMENT >> 30} GB for one JSON value"
            raise InputError(f"{self.text.name} is past {limit}. Save it as JSON Lines.")
        offset, length = self.text.start, BLOCK if self.is_lines else MAX_DOCUMENT
        while offset < self.size:
            data = self.text.stored.read(offset, min(length, self.size - offset))
            if end := len(data) if offset + len(data) == self.size else data.rfind(b"\n") + 1:
                self.text.notice(data[:end])
                yield ByteRange(offset, end)
                offset, length = offset + end, BLOCK
            elif (length := length * 2) > MAX_RECORD:
                raise self.text.too_long(offset)

    def content(self, block: ByteRange) -> str:
        return self.text.decode(self.text.stored.read(*block), "surrogateescape")

    def _records(self, block: ByteRange, content: str) -> Iterator[Record]:
        position = content.index("[") + 1 if self.is_array else 0
        try:
            while (position := skip(content, position)) < len(content) and content[position] != "]":
                value, stop = DECODER.raw_decode(content, position)
                if isinstance(value, list):
                    raise json.JSONDecodeError("Expecting an object", content, position)
                yield Record(position, stop, fields_of(value))
                position = stop
            if content[position:].strip() != ("]" if self.is_array else ""):
                raise json.JSONDecodeError("Expecting the end of the records", content, position)
        except (json.JSONDecodeError, RecursionError) as error:
            line = self.text.line_at(block.offset) + content.count("\n", 0, getattr(error, "pos", position))
            problem = getattr(error, "msg", "nested too deeply").removesuffix(" at")
            raise InputError(
                f"Line {line:,} of {self.text.name} is not a JSON record: {problem}. Mend that line."
            ) from error

    def spans(self, place: int, content: str) -> list[tuple[int, int]]:
        """Where each record of a block lies in its text."""
        if self.is_lines:
            lines = [found.span() for found in re.finditer(r"\S(?:.*\S)?", content)]
            if len(lines) == self.first_rows[place + 1] - self.first_rows[place]:
                return lines
        return [(start, stop) for start, stop, _ in self._records(self.blocks[place], content)]

    def _parsed(self, block: ByteRange) -> list[dict[str, object]]:
        if self.document:
            return self.document.records()
        return [record.fields for record in self._records(block, self.content(block))]

    def _quick(self, block: ByteRange) -> pa.Table | None:
        """The block by pyarrow's parser, if its records are like the first ones."""
        data = self.text.stored.read(*block)
        if self._schema and (self.text.encoding == "utf-8" or data.isascii()):
            reading = arrow_json.ReadOptions(use_threads=False, block_size=len(data) + 1)
            parsing = arrow_json.ParseOptions(self._schema, unexpected_field_behavior="error")
            with suppress(pa.ArrowException):
                table = arrow_json.read_json(pa.BufferReader(data), reading, parsing)
                table.validate(full=True)
                return table if len(table) else None
        return None

    def _survey(self, block: ByteRange) -> tuple[int, Counter[KeyPath]]:
        if (table := self._quick(block)) is not None:
            return len(table), Counter(
                {(key,): len(table) - table[key].null_count for key in table.column_names}
            )
        records = self._parsed(block)
        return len(records), count_values(records)

    def other_members(self) -> Iterator[tuple[KeyPath, str]]:
        """What a document holds beside its table, as it is written."""
        if self.document is None:
            return
        text, path = self.content(self.blocks[0]).strip(), self.document.path
        levels: list[Sequence[str | int]] = [[key] for key in path]
        levels += [["columns", "data", "index"]] if self.document.layout == "split" else []
        for depth, used in enumerate(levels):
            values = [(key, text[start:stop]) for key, _, start, stop in members(text)]
            yield from (((*path[:depth], key), value) for key, value in values if key not in used)
            text = dict(values)[used[0]]

    def is_typed(self, column: int) -> bool:
        return self.paths[column] in self._typed

    def scan(self, wanted: Mapping[int, Want], convert: Callable[[Batch], Outcome]) -> Iterator[Outcome]:
        paths = {column: self.paths[column] for column in wanted}

        def read(block: ByteRange) -> Outcome:
            table = self._quick(block)
            if table is not None and set(paths.values()) <= {(key,) for key in table.column_names}:
                return convert(Batch(len(table), {c: table[path[0]].chunk(0) for c, path in paths.items()}))
            records = self._parsed(block)
            return convert(Batch(len(records), {c: _column(records, path) for c, path in paths.items()}))

        return in_parallel(read, self.blocks, "Reading", len(self.blocks))

    def cells(self, rows: Sequence[int]) -> list[Row]:
        return list(map(self._row, self._picked(rows)))

    def typed_cells(self, rows: slice) -> list[list[Any]]:
        records = self._picked(range(self.expected_rows)[rows])
        return [[_python_value(value_at(record, path)) for path in self.paths] for record in records]

    def digest_cells(self, rows: Sequence[int]) -> list[Row]:
        """A nested object is one cell."""
        return [[cell_text(record.get(key)) for key in self._keys] for record in self._picked(rows)]

    def _picked(self, rows: Sequence[int]) -> list[dict[str, object]]:
        if self.document:
            records = self._parsed(self.blocks[0])
            return [records[row] for row in rows]
        found = {}
        for row in sorted(rows):
            place = bisect_right(self.first_rows, row) - 1
            content, spans = self._located(place)
            found[row] = fields_of(DECODER.raw_decode(content, spans[row - self.first_rows[place]][0])[0])
        return [found[row] for row in rows]

    def _located(self, place: int) -> tuple[str, list[tuple[int, int]]]:
        content = self.content(self.blocks[place])
        return content, self.spans(place, content)

    def _row(self, record: Mapping[str, object]) -> Row:
        return [cell_text(value_at(record, path)) for path in self.paths]


def _column(values: Sequence[Any], path: KeyPath) -> pa.Array:
    for key in path:
        values = [value.get(key) if type(value) is dict else None for value in values]
    cells = buffers.strings(list(map(cell_text, values)))
    return buffers.with_nulls(cells, np.array([value is None for value in values], bool))


def _python_value(value: object) -> object:
    if isinstance(value, dict):
        return {key: _python_value(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(_python_value, value))
    return json.loads(value) if isinstance(value, Number) else value


def _flat_schema(records: Sequence[Mapping[str, object]]) -> pa.Schema | None:
    types: dict[str, pa.DataType] = {}
    for key, value in (item for record in records for item in record.items()):
        if isinstance(value, dict | list) or not key.isprintable():
            return None
        if isinstance(value, Number):
            is_whole = value.lstrip("-").isdigit() and types.get(key) != pa.float64()
            types[key] = pa.int64() if is_whole else pa.float64()
        elif value is not None:
            types[key] = pa.bool_() if isinstance(value, bool) else pa.string()
    return pa.schema({key: pa.float64() for record in records for key in record} | types)


def count_values(records: Iterable[Mapping[Any, object]]) -> Counter[KeyPath]:
    """Each path to a value, in order of first appearance, with the number of records where it is not null."""
    counts: dict[KeyPath, int] = {}

    def visit(record: Mapping[Any, object], above: KeyPath) -> None:
        for key, value in record.items():
            path = (*above, key)
            if type(value) is dict and value and len(path) < _DEEPEST:
                visit(value, path)
            else:
                counts[path] = counts.get(path, 0) + (value is not None and value != {})

    for record in records:
        visit(record, ())
    return Counter(counts)


def column_paths(counts: Counter[KeyPath], rows: int) -> list[KeyPath]:
    parents = {path[:depth] for path in counts for depth in range(1, len(path))}
    families: dict[KeyPath, list[KeyPath]] = defaultdict(list)
    for path, amount in counts.items():
        families[path[:1]] += [path] if amount or path not in parents else []
    paths = []
    for top, family in families.items():
        filled = sum(counts[path] for path in family) / len(family)
        paths += [top] if len(family) > _MANY_KEYS and filled < rows / _MANY_KEYS else family
    return paths
