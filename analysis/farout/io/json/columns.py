"""The columns of JSON records. A nested object gives a column for each of its values, such as `m.t`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from farout.io.json.syntax import KeyPath

_DEEPEST = 8  # objects below this depth stay whole
# An object with more keys than this, which on average fewer than one record in as many has, is a lookup table
# (by user, say). It stays one column.
_MANY_KEYS = 100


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
