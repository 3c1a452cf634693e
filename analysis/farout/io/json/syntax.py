"""JSON as it is written: numbers keep their digits, and a change touches only its own characters."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

KeyPath = tuple[str | int, ...]  # keys of objects and places in arrays, from the outside in
_BETWEEN = re.compile(r"\s*,?\s*")
_DEEPEST = 20


class Number(str):
    """A number, as it was written."""


DECODER = json.JSONDecoder(parse_float=Number, parse_int=Number, parse_constant=Number, strict=False)


class Member(NamedTuple):
    key: str | int
    start: int  # of its key, if it has one
    value: int
    stop: int


def skip(text: str, position: int) -> int:
    found = _BETWEEN.match(text, position)
    return found.end() if found else position


def members(text: str) -> Iterator[Member]:
    """The members of a valid object or array."""
    stop, place = 1, 0
    while text[start := skip(text, stop)] not in "]}":
        key, stop = DECODER.raw_decode(text, start) if text[0] == "{" else (place, start)
        value = skip(text, text.index(":", stop) + 1) if text[0] == "{" else start
        stop, place = DECODER.raw_decode(text, value)[1], place + 1
        yield Member(key, start, value, stop)


def changed_at(text: str, path: KeyPath, change: Callable[[str], str]) -> str:
    """The text with the value at this path changed. Of a repeated key, the last counts."""
    if not path:
        return change(text)
    for _, _, start, stop in [member for member in members(text) if member.key == path[0]][-1:]:
        return text[:start] + changed_at(text[start:stop], path[1:], change) + text[stop:]
    return text


def changed_members(text: str, change: Callable[[Any, str], str | None]) -> str:
    """An object or array with each value changed, by its key or place; None leaves the member out."""
    found, pieces = list(members(text)), []
    for member, following in zip(found, [*found[1:], *found[-1:]], strict=True):
        if (value := change(member.key, text[member.value : member.stop])) is not None:
            pieces += [text[member.start : member.value] + value, text[member.stop : following.start]]
    return text[: found[0].start] + "".join(pieces[:-1]) + text[found[-1].stop :] if found else text


def extended(text: str, names: Sequence[str], values: Iterable[object]) -> str:
    """An object with these members at its end, or an array with the values alone."""
    added = json.dumps(dict(zip(names, values, strict=True)) if text[0] == "{" else list(values))[1:-1]
    body = text[:-1].rstrip()
    return body + (", " if added and len(body) > 1 else "") + added + text[len(body) :]


def value_at(value: Any, path: KeyPath) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def cell_text(value: object) -> str:
    """A value as a cell. The numbers inside a nested one are as they were written."""
    if value is None or isinstance(value, str):
        return str(value or "")
    return _json(value, _DEEPEST)


def _json(value: object, depth: int) -> str:
    if not depth:
        return "..."
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_json(k, 1)}: {_json(v, depth - 1)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(_json(item, depth - 1) for item in value) + "]"
    return value if isinstance(value, Number) else json.dumps(value, ensure_ascii=False)
