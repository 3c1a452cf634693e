"""A cleaned copy of JSON records, with every untouched byte as it was."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain, compress

from farout.clean.plan import Plan
from farout.formats.json.reader import JsonRecords, value_span
from farout.formats.splicing import Piece, in_original_encoding
from farout.work import advance


def json_copy(plan: Plan, source: JsonRecords) -> Iterable[Piece]:
    return in_original_encoding(_pieces(plan, source), source.text)


def _pieces(plan: Plan, source: JsonRecords) -> Iterator[Piece]:
    yield source.text.stored.read(0, source.text.start)
    for place, block in enumerate(source.blocks):
        advance("Writing", block.offset / source.size)
        content, rows = source.content(block), slice(*source.first_rows[place : place + 2])
        spans = source.spans(place, content)
        texts = _rewritten(plan, source, [content[start:stop] for start, stop in spans], rows)
        starts = [*(start for start, _ in spans), len(content)]
        gaps = [content[stop:start] for (_, stop), start in zip(spans, starts[1:], strict=True)]
        pairs = list(zip(texts, gaps, strict=True))
        if (kept := plan.kept(rows)) is not None:
            pairs = list(compress(pairs, kept.tolist()))
        if source.is_array:  # what follows the last record closes the array, and has no comma
            pairs[-1:] = [(pairs[-1][0] if pairs else "", gaps[-1])]
        copied = content[: starts[0]] + "".join(chain.from_iterable(pairs))
        yield copied.encode(source.text.encoding, "surrogateescape")


def _rewritten(plan: Plan, source: JsonRecords, texts: list[str], rows: slice) -> list[str]:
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
