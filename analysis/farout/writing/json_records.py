"""A cleaned copy of JSON records, with every untouched byte as it was."""

import json
from collections.abc import Iterable, Iterator

from farout.reading.json_records import JsonRecords, Record, value_span
from farout.work import advance
from farout.writing.plan import Plan
from farout.writing.splicing import Piece, in_original_encoding


def json_copy(plan: Plan, source: JsonRecords) -> Iterable[Piece]:
    return in_original_encoding(_pieces(plan, source), source.text)


def _pieces(plan: Plan, source: JsonRecords) -> Iterator[Piece]:
    yield source.text.stored.read(0, source.text.start)
    first = 0
    for block in source.blocks:
        advance("Writing", block.offset / source.size)
        content = source.content(block)
        records = list(source.records(block, content))
        rows = slice(first, first := first + len(records))
        texts = _rewritten(plan, source, content, records, rows)
        kept = plan.kept(rows)
        starts = [*(record.start for record in records), len(content)]
        pairs = [
            [text, content[record.stop : starts[row + 1]]]
            for row, (record, text) in enumerate(zip(records, texts, strict=True))
            if kept is None or kept[row]
        ]
        if source.is_array:  # what follows the last record closes the array, and has no comma
            pairs = pairs or [["", ""]]
            pairs[-1][1] = content[records[-1].stop :]
        copied = content[: starts[0]] + "".join(text + after for text, after in pairs)
        yield copied.encode(source.text.encoding, "surrogateescape")


def _rewritten(
    plan: Plan, source: JsonRecords, content: str, records: list[Record], rows: slice
) -> list[str]:
    texts = [content[start:stop] for start, stop, _ in records]
    for row, column, value in plan.edits_in(rows).each(rows.start):
        text = texts[row]
        start, stop = value_span(text, source.header[column])
        is_string = text[start] == '"'
        new = plan.text(
            column, value, json.loads(text[start:stop], strict=False) if is_string else text[start:stop]
        )
        texts[row] = text[:start] + (json.dumps(new) if is_string and new else new or "null") + text[stop:]
    if not plan.added:
        return texts
    extended = []
    for text, values in zip(texts, zip(*plan.added_values(rows), strict=True), strict=True):
        body = text[:-1].rstrip() if text[0] == "{" else f'{{"value": {text}'
        members = json.dumps(dict(zip(plan.added, values, strict=True)))[1:-1]
        extended.append(
            body + ", " * (body != "{") + members + (text[len(body) :] if text[0] == "{" else "}")
        )
    return extended
