"""Which rows the screen lists, and in what order. A search is text in any cell, or `column > value`."""

import operator
import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from farout.arrays import Bools, Floats, Ints, blocks, scratch
from farout.errors import InputError
from farout.result import Result
from farout.scan.dates.calendar import on_calendar
from farout.table import Role, Table, buffers
from farout.table.columns import fold_label
from farout.table.source import Batch
from farout.work import advance

_ORDERS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
_SIGN = re.compile(r"[<>!=]?=|[<>]")


class Sorting(NamedTuple):
    column: str | None  # None is the score
    falling: bool = True


class ListedRows:
    def __init__(self, result: Result, sorting: Sorting | None = None, wanted: Bools | None = None) -> None:
        """With no sorting, the file's order. Gaps come last, and ties keep the file's order."""
        rows = None if wanted is None else np.flatnonzero(wanted)
        if sorting:
            advance("Sorting", 0)
            keys = _keys(result, sorting.column)[slice(None) if rows is None else rows]
            order = np.argsort(-keys if sorting.falling else keys, kind="stable")
            rows = order if rows is None else rows[order]
        self.rows: Ints | range = range(result.table.rows) if rows is None else rows
        self._places: Ints | range = range(result.table.rows)
        if rows is not None:
            self._places = places = scratch(result.table.rows, np.intp)
            places[:] = -1
            for block in blocks(len(rows)):
                places[rows[block]] = np.arange(block.start, block.stop)

    def __len__(self) -> int:
        return len(self.rows)

    def place(self, row: int) -> int | None:
        return place if (place := int(self._places[row])) >= 0 else None


def _keys(result: Result, column: str | None) -> Floats:
    table = result.table
    if column is None:
        return result.scores
    if table.role(column) is Role.DATE and (dates := on_calendar(table, column)):
        return dates.values
    numbers = table.numbers(column)
    if np.count_nonzero(~np.isnan(numbers.values)) > len(numbers.unreadable):
        return numbers.values
    labels = table.labels(column)
    ranks = np.argsort(sorted(range(len(labels.names)), key=lambda code: labels.names[code].casefold()))
    return np.asarray(np.where([bool(name) for name in labels.names], ranks, np.nan)[labels.codes])


def equal_to(table: Table, row: int, column: str) -> str:
    """The search for the rows that share a cell's value."""
    return f"{column} = {table.cells([row])[0][table.place(column)].strip()}"


def matching(table: Table, search: str) -> Bools:
    names = set(map(fold_label, table.names))
    for sign in _SIGN.finditer(search):
        if fold_label(name := search[: sign.start()]) in names:
            return _compared(table, table.find(name), sign[0], search[sign.end() :].strip())
    return _with_text(table, range(len(table.names)), search.strip(), is_whole=False)


def _compared(table: Table, column: str, sign: str, text: str) -> Bools:
    role, value = table.role(column), float(table.style(column).read(buffers.strings([text])).values[0])
    if sign in _ORDERS:
        values = table.numbers(column).values
        if role is Role.DATE and np.isnan(value) and (dates := on_calendar(table, column)):
            values, value = dates.values, _seconds(text)
        if np.isnan(value):
            raise InputError(f"{column} {sign} needs a number or a date, not {text!r}.")
        return np.asarray(_ORDERS[sign](values, value))
    if role is Role.MEASUREMENT and not np.isnan(value):
        found = table.numbers(column).values == value
    elif role is Role.CATEGORY:
        labels = table.labels(column)
        found = np.array([fold_label(name) == fold_label(text) for name in labels.names])[labels.codes]
    else:
        found = _with_text(table, [table.place(column)], text, is_whole=True)
    return np.asarray(found ^ (sign == "!="))


def _seconds(text: str) -> float:
    with suppress(ValueError):
        moment = datetime.fromisoformat(text)
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    return np.nan


def _with_text(table: Table, places: range | list[int], text: str, *, is_whole: bool) -> Bools:
    import pyarrow.compute as pc

    wanted = text.lower()

    def matches(batch: Batch) -> Bools:
        found = np.zeros(batch.rows, bool)
        for cells in batch.columns.values():
            cells = pc.utf8_lower(pc.utf8_trim_whitespace(buffers.as_text(cells)))
            has = buffers.floats(pc.match_substring(cells, wanted).cast("float64")) > 0
            found |= has & (np.diff(buffers.parts(cells)[0]) == len(wanted.encode())) if is_whole else has
        return found

    found = np.zeros(table.rows, bool)
    for rows, some in table.batches(dict.fromkeys(places, "raw"), matches):
        advance("Searching", rows.stop / table.rows)
        found[rows] = some
    return found
