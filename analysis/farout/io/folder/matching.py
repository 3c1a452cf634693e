"""What the files of a folder must agree on: the columns' names, types, decimal marks and order of dates."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np
import pyarrow as pa

from farout.arrays import Ints
from farout.errors import InputError
from farout.io.folder.discovery import File
from farout.io.folder.joining import is_nameless_index
from farout.io.folder.parts import Part
from farout.messages import Option
from farout.spec import ReadOptions
from farout.table import buffers
from farout.table.columns import fold_label, usable_names
from farout.table.shapes import Kind, kinds_of
from farout.table.source import Row, Source
from farout.table.survey import Survey
from farout.wording import listing

_OTHER_MARKS = str.maketrans(".,", ",.")
_MONTH, _LATE_DAY, _YEAR = "(?:0?[1-9]|1[0-2])", "(?:1[3-9]|2[0-9]|3[01])", r"(?:\d{4}|\d\d)(?:\D|$)"
_WEEKDAY = r"^\s*(?:[A-Za-z]+\.?,? +)?"
_YEAR_LAST = re.compile(rf"{_WEEKDAY}\d\d?[-/.]\d\d?[-/.]{_YEAR}")
# Dates that can be read in one order only.
_ONE_ORDER = {
    "day": rf"{_WEEKDAY}{_LATE_DAY}[-/.]{_MONTH}[-/.]{_YEAR}",
    "month": rf"{_WEEKDAY}{_MONTH}[-/.]{_LATE_DAY}[-/.]{_YEAR}",
}


def _keys(source: Source) -> list[str]:
    return _keys_of(tuple(source.header))


@lru_cache(16)
def _keys_of(header: tuple[str, ...]) -> list[str]:
    """Names match whatever their case and spaces, unless that is all that tells two apart."""
    names = usable_names(header)
    folded = list(map(fold_label, names))
    return folded if len(set(folded)) == len(names) else list(names)


def match_columns(parts: Sequence[Part]) -> list[str]:
    """Note where each part has the table's columns, and return the first file's header."""
    first, keys = parts[0], [_keys(part.source) for part in parts]
    shared = set(keys[0]).intersection(*keys)
    # pandas saves the row numbers of some slices of a frame, and not of others.
    keys_used = [[key for key in own if key in shared or not is_nameless_index(key)] for own in keys]
    for part, own, used in zip(parts, keys, keys_used, strict=True):
        if set(used) != set(keys_used[0]):
            raise _mismatch(part, first, set(used) ^ set(keys_used[0]))
        places = {key: place for place, key in enumerate(own)}
        part.places = [places[key] for key in keys_used[0]]
    return [first.source.header[place] for place in first.places]


def _mismatch(part: Part, first: Part, odd: set[str]) -> InputError:
    def names(source: Source) -> list[str]:
        return [
            repr(name)
            for name, key in zip(usable_names(source.header), _keys(source), strict=True)
            if key in odd
        ]

    sides = ("lacks", names(first.source)), ("has", names(part.source))
    differences = ", and ".join(f"{verb} {listing(some)}" for verb, some in sides if some)
    return InputError(
        f"The columns of {part.files[0].name} are not those of {first.files[0].name}: it {differences}. "
        "Give only files with the same columns."
    )


def places_in(source: Source, header_of: Part) -> list[int]:
    """Where one of a part's files, read alone, has the table's columns."""
    own, keys = {key: place for place, key in enumerate(_keys(source))}, _keys(header_of.source)
    return [own.get(keys[place], -1) for place in header_of.places]


def partition_columns(files: Sequence[File], header: Sequence[str]) -> dict[str, list[str]]:
    """For each key of the folders' names that is no column already, each file's value."""
    taken = set(map(fold_label, header))
    found = [{k: v for k, v in file.partitions.items() if fold_label(k) not in taken} for file in files]
    for file, own in zip(files, found, strict=True):
        if odd := sorted(own.keys() ^ found[0].keys()):
            raise InputError(
                f"Only one of {files[0].name} and {file.name} lies in a folder {odd[0]}=…. "
                "Give only files with the same partitions."
            )
    return {key: [own[key] for own in found] for key in found[0]}


def typed_partition(values: Sequence[str]) -> pa.Array:
    """A partition's values as whole numbers or dates if all are spelled so, and otherwise as text."""
    texts = buffers.without_empties(buffers.strings(values))
    for kind in (pa.int64(), pa.date32()):
        with suppress(pa.ArrowInvalid):
            if (typed := texts.cast(kind)).cast(pa.string()).equals(texts):
                return typed
    return texts


def common_fields(parts: Sequence[Part]) -> list[pa.Field] | None:
    """For each column, a type that holds every file's values. None unless all files have types."""
    schemas = [part.source.schema for part in parts if part.source.schema is not None]
    if len(schemas) < len(parts):
        return None
    columns = zip(
        *([schema.field(p) for p in part.places] for part, schema in zip(parts, schemas, strict=True)),
        strict=True,
    )
    return list(map(_common_field, columns))


def _common_field(fields: Sequence[pa.Field]) -> pa.Field:
    first, kinds = fields[0], {field.type: None for field in fields}
    if len(kinds) == 1:
        return first.with_nullable(any(field.nullable for field in fields))
    plain = [kind.value_type if pa.types.is_dictionary(kind) else kind for kind in kinds]
    with suppress(pa.ArrowException):
        schemas = [pa.schema([(first.name, kind)]) for kind in plain]
        return pa.unify_schemas(schemas, promote_options="permissive").field(0)
    return pa.field(first.name, pa.string())


def settle_marks(parts: Sequence[Part], options: ReadOptions) -> set[int]:
    """Find the columns whose decimal mark differs between files, and note the parts that use commas."""
    if len(parts) == 1 or all(part.source.schema for part in parts):
        return set()
    marks: dict[int, list[tuple[Part, str, bool]]] = {}
    for part in parts:
        survey = Survey(part.source, usable_names(part.source.header), options)
        for column, place in enumerate(part.places):
            cells = survey.cells(place)
            if len(cells[Kind.NUMBER]) > len(cells[Kind.WORD]) + len(cells[Kind.DATE]):
                marks.setdefault(column, []).append(
                    (part, survey.style(place).decimal, survey.is_guess(place))
                )
    mixed = set()
    for column, found in marks.items():
        # If a file's numbers don't show their mark, it takes that of a file with the same kind of separator.
        shown = {part.source.decimal: mark for part, mark, is_guess in found if not is_guess}
        meant = [
            (part, shown.get(part.source.decimal, mark) if guess else mark) for part, mark, guess in found
        ]
        if len({mark for _, mark in meant}) > 1:
            mixed.add(column)
            for part in (part for part, mark in meant if mark == ","):
                part.commas.add(column)
    return mixed


def with_other_marks(cell: str) -> str:
    """1.234,5 for 1,234.5, and the reverse. A cell with no digit, such as n.a., stays."""
    return cell.translate(_OTHER_MARKS) if re.search("[0-9]", cell) else cell


def all_with_other_marks(cells: pa.Array) -> pa.Array:
    import pyarrow.compute as pc

    if not pa.types.is_string(cells.type):
        return cells
    texts = buffers.as_text(cells)
    offsets, data = buffers.parts(texts)
    swapped = buffers.from_parts(offsets, data.tobytes().translate(bytes.maketrans(b".,", b",.")))
    return pc.if_else(pc.match_substring_regex(texts, "[0-9]"), swapped, cells)


def day_or_month_first(sample: Sequence[Row]) -> set[int]:
    """The columns of dates in which some are written with the year last."""
    found = set()
    for column, cells in enumerate(zip(*sample, strict=True)):
        if any(map(_YEAR_LAST.match, cells)):
            kinds = list(kinds_of(cells))
            if kinds.count(Kind.DATE) > kinds.count(Kind.WORD) + kinds.count(Kind.NUMBER):
                found.add(column)
    return found


class DateOrders:
    """Counts, for each file, the dates of a column that must have the day first, and the month."""

    def __init__(self, column: str, files: Sequence[File]) -> None:
        self._column, self._files = column, files
        self._counts = {first: np.zeros(len(files), int) for first in _ONE_ORDER}

    def add(self, cells: pa.Array, files: Ints) -> None:
        """`files` has the number of each cell's file."""
        import pyarrow.compute as pc

        for first, pattern in _ONE_ORDER.items():
            found = pc.match_substring_regex(buffers.as_text(cells), pattern).cast(pa.int8())
            np.add.at(self._counts[first], files[buffers.view(found, bool)], 1)

    def require_one(self) -> None:
        """A file goes by most of its dates, since a stray one is an error of its own."""
        lead = self._counts["day"] - self._counts["month"]
        if lead.min() < 0 < lead.max():
            day, month = (self._files[int(file)].name for file in (lead.argmax(), lead.argmin()))
            raise InputError(
                f"Dates in {self._column} have the day first in {day}, and the month first in {month}. "
                "Give the files of one order at a time; ",
                Option("date_order"),
                " reads all in one order.",
            )
