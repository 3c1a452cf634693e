"""The table inside one JSON object: `{"data": [...]}`, or any layout of pandas' `to_json`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

from farout.io.json.syntax import KeyPath, cell_text, value_at

ROW_LABELS = "row_id"  # a name that makes the labels an identifier
_DEEPEST = 4


@dataclass(frozen=True)
class Document:
    """A table held as `rows` (records), as named `columns`, or `split` into names and rows."""

    layout: Literal["rows", "columns", "split"]
    path: KeyPath
    value: Any  # what is at the path
    keys: list[Any]  # of the rows: labels in an object, and places in an array
    has_schema: bool = False  # as pandas' `table` layout has

    @property
    def cells(self) -> int:
        if self.layout == "rows":
            return sum(len(fields_of(self.value[key])) for key in self.keys)
        return len(self.keys) * len(self.value["columns"] if self.layout == "split" else self.value)

    def names(self) -> list[str]:
        """The columns of a `split` layout, which is the only one where a name may be repeated."""
        names = [
            ".".join(map(cell_text, name if type(name) is list else [name])) for name in self.value["columns"]
        ]
        return names if len(set(names)) == len(names) else [f"{name}_{n}" for n, name in enumerate(names, 1)]

    def records(self) -> list[dict[str, object]]:
        if not (name := self.label_name):
            return self._fields
        return [{name: label, **fields} for label, fields in zip(self._labels, self._fields, strict=True)]

    @cached_property
    def label_name(self) -> str:
        """The name of the first column, if it holds the rows' labels. A mere count gets no column."""
        name = "" if _is_counter(self._labels) else ROW_LABELS
        while name and any(name in fields for fields in self._fields):
            name = f"outer_{name}"
        return name

    @property
    def _labels(self) -> Any:
        return self.value.get("index", self.keys) if self.layout == "split" else self.keys

    @cached_property
    def _fields(self) -> list[dict[str, object]]:
        if self.layout == "rows":
            return [fields_of(self.value[key]) for key in self.keys]
        if self.layout == "columns":
            return [{name: cells[key] for name, cells in self.value.items()} for key in self.keys]
        names = self.names()
        return [dict(zip(names, row, strict=True)) for row in self.value["data"]]


def fields_of(value: object) -> dict[str, object]:
    return value if isinstance(value, dict) else {"value": value}


def find_document(top: dict[str, Any]) -> Document | None:
    """The largest table in the object; none if the object is more like a single record."""
    has_schema = type(value_at(top, ("schema", "fields"))) is list and "data" in top
    candidates = _candidates(top["data"], ("data",)) if has_schema else _candidates(top, ())
    found = max(candidates, key=lambda document: document.cells, default=None)
    if not found:
        return None
    has_records = found.layout == "rows" and type(found.value[found.keys[0]]) is dict
    if found.path and found.cells < len(top) and not has_records:  # such as a record's list of tags
        return None
    return replace(found, has_schema=has_schema)


def _candidates(value: Any, path: KeyPath) -> Iterator[Document]:
    if type(value) is list and value and list not in map(type, value):
        yield Document("rows", path, value, _keys(value))
    if type(value) is not dict or not value or len(path) > _DEEPEST:
        return
    if _is_split(value):
        yield Document("split", path, value, _keys(value["data"]))
        return
    first, kinds = next(iter(value.values())), set(map(type, value.values()))
    if kinds == {dict} and first and all(inner.keys() == first.keys() for inner in value.values()):
        across = [[inner[key] for inner in value.values()] for key in first]
        down = [list(inner.values()) for inner in value.values()]
        if _likeness_to_rows(_keys(first), down) >= _likeness_to_rows(_keys(value), across):
            yield Document("columns", path, value, _keys(first))
        else:
            yield Document("rows", path, value, _keys(value))
        if len(value) > 1:
            return
    elif kinds == {list} and all(len(cells) == len(first) for cells in value.values()):
        if first and not any(type(cells[0]) in (dict, list) for cells in value.values()):
            yield Document("columns", path, value, _keys(first))
    elif kinds == {dict} or all(key.isdigit() for key in value):
        yield Document("rows", path, value, _keys(value))
    for key, inner in value.items():
        yield from _candidates(inner, (*path, key))


def _keys(container: Any) -> list[Any]:
    return list(container if type(container) is dict else range(len(container)))


def _is_split(value: dict[str, Any]) -> bool:
    names, rows, labels = value.get("columns"), value.get("data"), value.get("index", value.get("data"))
    return (
        isinstance(names, list)
        and isinstance(rows, list)
        and isinstance(labels, list)
        and len(labels) == len(rows)
        and all(type(row) is list and len(row) == len(names) for row in rows)
    )


def _is_counter(labels: list[Any]) -> bool:
    return all(str(label) == str(place) for place, label in enumerate(labels))


def _likeness_to_rows(keys: list[Any], columns: list[list[Any]]) -> tuple[bool, bool, int]:
    """Rows are counted from 0; else each column has one type; else there are more rows than columns."""
    is_typed = all(len({type(cell) for cell in cells if cell is not None}) < 2 for cells in columns)
    return _is_counter(keys), is_typed, len(keys)
