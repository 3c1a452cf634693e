"""JSON Lines, and a JSON array of records."""

import json
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import pyarrow as pa
from pyarrow import json as arrow_json

from farout.errors import InputError
from farout.formats.delimited.records import MAX_RECORD
from farout.formats.text import HEAD, Text
from farout.table import buffers
from farout.table.source import Batch, Outcome, Row, Source, Want, check_width, sample_size
from farout.work import in_parallel

MAX_DOCUMENT = 1 << 30
BLOCK = 1 << 20
_BETWEEN = re.compile(r"\s*,?\s*")


class Number(str):
    """A number, as it was written."""


DECODER = json.JSONDecoder(parse_float=Number, parse_int=Number, parse_constant=Number, strict=False)


class Record(NamedTuple):
    start: int  # in its block's text
    stop: int
    fields: dict[str, object]


class Block(NamedTuple):
    offset: int
    length: int


class JsonRecords(Source):
    def __init__(self, text: Text, notes: list[str]) -> None:
        self.text, self.notes, self.size = text, notes, text.stored.size
        top = text.stored.read(text.start, HEAD).lstrip()
        self.is_array = top.startswith(b"[")
        self.is_lines = not self.is_array and not re.match(rb"[^\n]*[^}\s][ \t\r]*\n", top)
        self.format = "json" if self.is_array else "jsonl"
        self.blocks = list(self._cut())
        self._parsed = lru_cache(4)(self._parsed)  # type: ignore[method-assign]
        self._located = lru_cache(8)(self._located)  # type: ignore[method-assign]
        first = self._parsed(self.blocks[0])[:200]
        self._schema = _flat_schema(first) if self.is_lines else None
        keys, sizes = dict.fromkeys(key for record in first for key in record), []
        for size, found in in_parallel(self._survey, self.blocks, "Reading", len(self.blocks)):
            keys |= dict.fromkeys(found)
            sizes.append(size)
            check_width(len(keys), text.name)
        self.header, self.first_rows = list(keys), [0, *accumulate(sizes)]
        self.expected_rows = self.first_rows[-1]
        self._typed = {key for record in first for key, value in record.items() if isinstance(value, Number)}
        self.sample = [self._row(record) for record in first[: sample_size(len(keys))]]

    def _cut(self) -> Iterator[Block]:
        offset, length = self.text.start, BLOCK if self.is_lines else MAX_DOCUMENT
        while offset < self.size:
            if not self.is_lines and self.size > MAX_DOCUMENT:
                raise InputError(
                    f"{self.text.name} is past the limit of 1 GB for a JSON array. Save it as JSON Lines."
                )
            data = self.text.stored.read(offset, min(length, self.size - offset))
            if end := len(data) if offset + len(data) == self.size else data.rfind(b"\n") + 1:
                self.text.notice(data[:end])
                yield Block(offset, end)
                offset, length = offset + end, BLOCK
            elif (length := length * 2) > MAX_RECORD:
                limit = f"longer than the limit of {MAX_RECORD >> 20} MB"
                raise InputError(f"Line {self.text.line_at(offset):,} of {self.text.name} is {limit}.")

    def content(self, block: Block) -> str:
        return self.text.decode(self.text.stored.read(*block), "surrogateescape")

    def _records(self, block: Block, content: str) -> Iterator[Record]:
        position = content.index("[") + 1 if self.is_array else 0
        try:
            while (position := _skip(content, position)) < len(content) and content[position] != "]":
                value, stop = DECODER.raw_decode(content, position)
                if isinstance(value, list):
                    raise json.JSONDecodeError("Expecting an object", content, position)
                yield Record(position, stop, _fields(value))
                position = stop
            if content[position:].strip() != "]" * self.is_array:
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

    def _parsed(self, block: Block) -> list[dict[str, object]]:
        return [record.fields for record in self._records(block, self.content(block))]

    def _quick(self, block: Block) -> pa.Table | None:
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

    def _survey(self, block: Block) -> tuple[int, list[str]]:
        if (table := self._quick(block)) is not None:
            return len(table), table.column_names
        records = self._parsed(block)
        return len(records), list({key: None for record in records for key in record})

    def is_typed(self, column: int) -> bool:
        return self.header[column] in self._typed

    def scan(self, wanted: Mapping[int, Want], convert: Callable[[Batch], Outcome]) -> Iterator[Outcome]:
        keys = {column: self.header[column] for column in wanted}

        def read(block: Block) -> Outcome:
            table = self._quick(block)
            if table is not None and set(keys.values()) <= set(table.column_names):
                return convert(
                    Batch(len(table), {column: table[key].chunk(0) for column, key in keys.items()})
                )
            records = self._parsed(block)
            columns = {
                c: buffers.strings([_text(record.get(key)) for record in records]) for c, key in keys.items()
            }
            return convert(Batch(len(records), columns))

        return in_parallel(read, self.blocks, "Reading", len(self.blocks))

    def cells(self, rows: Sequence[int]) -> list[Row]:
        found = {}
        for row in sorted(rows):
            place = bisect_right(self.first_rows, row) - 1
            content, spans = self._located(place)
            found[row] = self._row(
                _fields(DECODER.raw_decode(content, spans[row - self.first_rows[place]][0])[0])
            )
        return [found[row] for row in rows]

    def _located(self, place: int) -> tuple[str, list[tuple[int, int]]]:
        content = self.content(self.blocks[place])
        return content, self.spans(place, content)

    def _row(self, record: Mapping[str, object]) -> Row:
        return [_text(record.get(key)) for key in self.header]


def value_span(record: str, key: str) -> tuple[int, int]:
    """Where a record's value for this key is written."""
    span, position = (0, len(record)), 1
    while record[0] == "{" and record[position := _skip(record, position)] != "}":
        found, position = DECODER.raw_decode(record, position)
        start = _skip(record, record.index(":", position) + 1)
        _, position = DECODER.raw_decode(record, start)
        span = (start, position) if found == key else span
    return span


def _fields(value: object) -> dict[str, object]:
    return value if isinstance(value, dict) else {"value": value}


def _skip(content: str, position: int) -> int:
    found = _BETWEEN.match(content, position)
    return found.end() if found else position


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


def _text(value: object) -> str:
    """A value as a cell. The numbers inside a nested one are as they were written."""
    if value is None or isinstance(value, str):
        return str(value or "")
    return _json(value, 20)


def _json(value: object, depth: int) -> str:
    if not depth:
        return "..."
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_json(k, 1)}: {_json(v, depth - 1)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(_json(item, depth - 1) for item in value) + "]"
    return value if isinstance(value, Number) else json.dumps(value, ensure_ascii=False)
