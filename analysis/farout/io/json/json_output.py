"""Writing JSON: a copy with every untouched byte as it was, or records made from another format."""

import json
import re
from collections.abc import Iterable, Iterator
from datetime import timedelta
from functools import partial
from itertools import chain, compress
from typing import Any, BinaryIO

from farout.errors import InputError
from farout.io.cleaned import Cleaned, New
from farout.io.conversion import Conversion, strict
from farout.io.json.document import Document
from farout.io.json.json_table import JsonRecords
from farout.io.json.syntax import KeyPath, changed_at, changed_members, extended, members
from farout.io.splicing import Piece
from farout.table.buffers import timedelta_text
from farout.work import advance

_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_SCHEMA_TYPES = ("boolean", "number", "string")  # of the added columns


def json_copy(cleaned: Cleaned, source: JsonRecords) -> Iterable[Piece]:
    texts = [_document(cleaned, source, source.document)] if source.document else _blocks(cleaned, source)
    pieces = (text.encode(source.text.encoding, "surrogateescape") for text in texts)
    return source.text.in_original_encoding(chain([source.text.stored.read(0, source.text.start)], pieces))


def _blocks(cleaned: Cleaned, source: JsonRecords) -> Iterator[str]:
    for place, block in enumerate(source.blocks):
        advance("Writing", block.offset / source.size)
        content, rows = source.content(block), slice(*source.first_rows[place : place + 2])
        spans = source.spans(place, content)
        texts = _rewritten(cleaned, source.paths, [content[start:stop] for start, stop in spans], rows)
        starts = [*(start for start, _ in spans), len(content)]
        gaps = [content[stop:start] for (_, stop), start in zip(spans, starts[1:], strict=True)]
        pairs = list(zip(texts, gaps, strict=True))
        if (kept := cleaned.kept(rows)) is not None:
            pairs = list(compress(pairs, kept.tolist()))
        if source.is_array:  # what follows the last record closes the array, and has no comma
            pairs[-1:] = [(pairs[-1][0] if pairs else "", gaps[-1])]
        yield content[: starts[0]] + "".join(chain.from_iterable(pairs))


def _rewritten(cleaned: Cleaned, paths: list[KeyPath], texts: list[str], rows: slice) -> list[str]:
    for row, column, value in cleaned.edits_in(rows).each(rows.start):
        path = paths[column] if texts[row][0] in "{[" else ()
        texts[row] = changed_at(texts[row], path, partial(_cell, cleaned, column, value))
    if not cleaned.added:
        return texts
    return [
        extended(text if text[0] in "{[" else f'{{"value": {text}}}', cleaned.added, values)
        for text, values in zip(texts, zip(*cleaned.added_values(rows), strict=True), strict=True)
    ]


def _cell(cleaned: Cleaned, column: int, value: New, old: str) -> str:
    is_string = old[0] == '"'
    new = cleaned.text(column, value, json.loads(old, strict=False) if is_string else old)
    is_words = isinstance(value, str) and not _NUMBER.fullmatch(value)
    return json.dumps(new) if new and (is_string or is_words) else new or "null"


def _document(cleaned: Cleaned, source: JsonRecords, document: Document) -> str:
    if document.label_name and 0 in cleaned.edits.columns:
        raise InputError(f"{document.label_name} holds the rows' keys, which can't be changed. Write CSV.")
    content = source.content(source.blocks[0])
    new = changed_at(content.strip(), document.path, _Rewriter(cleaned, source.paths, document).table)
    if document.has_schema:  # pandas reads only the columns that it lists
        fields = [
            {"name": name, "type": kind} for name, kind in zip(cleaned.added, _SCHEMA_TYPES, strict=False)
        ]
        new = changed_at(new, ("schema", "fields"), lambda old: extended(old, (), fields))
    return content[: content.index("{")] + new + content[content.rindex("}") + 1 :]


class _Rewriter:
    """Turns the text of a document's table into the cleaned one."""

    def __init__(self, cleaned: Cleaned, paths: list[KeyPath], document: Document) -> None:
        self._cleaned, self._paths, self._document = cleaned, paths, document
        self._all = slice(0, len(document.keys))
        kept = cleaned.kept(self._all)
        rows = {key: row for row, key in enumerate(document.keys)}
        self._kept = rows if kept is None else dict(compress(rows.items(), kept.tolist()))

    def table(self, text: str) -> str:
        if self._document.layout == "rows":
            return self._rows(text, self._paths)
        return self._split(text) if self._document.layout == "split" else self._columns(text)

    def _rows(self, text: str, paths: list[KeyPath]) -> str:
        records = {key: text[start:stop] for key, _, start, stop in members(text)}
        texts = _rewritten(self._cleaned, paths, list(records.values()), self._all)
        return changed_members(text, lambda key, _: texts[self._kept[key]] if key in self._kept else None)

    def _split(self, text: str) -> str:
        places = {name: place for place, name in enumerate(self._document.names())}
        paths = [(places.get(str(name), -1), *inner) for name, *inner in self._paths]
        text = changed_at(text, ("data",), lambda old: self._rows(old, paths))
        text = changed_at(text, ("index",), lambda old: self._column(old, {}))
        return changed_at(text, ("columns",), lambda old: extended(old, (), self._cleaned.added))

    def _columns(self, text: str) -> str:
        cleaned, edits = self._cleaned, {name: dict[int, list[Any]]() for name in self._document.value}
        for row, column, value in cleaned.edits.each(0):
            edits[self._paths[column][0]].setdefault(row, []).append((column, value))
        added: list[Any] = [
            {key: cells[row] for key, row in self._kept.items()} for cells in cleaned.added_values(self._all)
        ]
        if self._document.keys[0] == 0:  # arrays, and not objects
            added = [list(cells.values()) for cells in added]
        return extended(
            changed_members(text, lambda name, old: self._column(old, edits[name])), cleaned.added, added
        )

    def _column(self, text: str, edits: dict[int, list[Any]]) -> str:
        def change(key: object, cell: str) -> str | None:
            if key not in self._kept:
                return None
            for column, value in edits.get(self._kept[key], ()):
                cell = changed_at(cell, self._paths[column][1:], partial(_cell, self._cleaned, column, value))
            return cell

        return changed_members(text, change)


def write_lines(conversion: Conversion, file: BinaryIO) -> None:
    file.writelines(record + b"\n" for record in _records(conversion))


def write_json(conversion: Conversion, file: BinaryIO) -> None:
    between = b"[\n"
    for record in _records(conversion):
        file.write(between + record)
        between = b",\n"
    file.write(b"[]\n" if between == b"[\n" else b"\n]\n")


def _records(conversion: Conversion) -> Iterator[bytes]:
    encoder = json.JSONEncoder(ensure_ascii=False, default=_text)
    for row in conversion.rows():
        record = dict(zip(conversion.names, map(strict, row), strict=True))
        yield encoder.encode(record).encode(errors="replace")


def _text(value: object) -> str:
    return timedelta_text(value) if isinstance(value, timedelta) else str(value)
