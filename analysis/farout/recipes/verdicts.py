"""Ties a person's decisions to the content of rows, so that they follow a row that moves."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Literal

import numpy as np

from farout.arrays import Bools, Ints, blocks
from farout.spec import Verdict
from farout.table import Role, Table
from farout.table.buffers import as_text, strings
from farout.table.columns import fold_label
from farout.table.source import Batch
from farout.work import advance

Action = Literal["keep", "drop", "correct"]


class Verdicts(dict[int, Verdict]):
    """Keeps and drops, by row from 0. A kept row is never flagged, and a dropped one always is."""

    def __init__(self) -> None:
        self.corrections: dict[tuple[int, str], Verdict] = {}  # by row and column

    @property
    def every(self) -> list[Verdict]:
        return [*self.values(), *self.corrections.values()]

    @property
    def reviewed(self) -> int:
        """How many rows have a verdict of any kind."""
        return len(self.keys() | {row for row, _ in self.corrections})

    def record(self, row: int, column: str, verdict: Verdict) -> None:
        if verdict.action == "correct":
            self.corrections[row, column] = verdict
        else:
            self[row] = verdict

    def rows(self, action: str) -> Ints:
        return np.array(sorted(row for row, verdict in self.items() if verdict.action == action), np.intp)

    def flags(self, rows: Ints, above: Bools) -> Bools:
        """Which of these rows are flagged, given which score above the cut."""
        return (above & ~np.isin(rows, self.rows("keep"))) | np.isin(rows, self.rows("drop"))


def verdicts_on(
    table: Table, rows: Sequence[int], column: str, action: Action, text: str | None = None
) -> list[Verdict]:
    """One verdict on each of these rows (from 0). `column` is the one that was being looked at."""
    values, found = _values(table, rows, column), {}
    copies, wanted = Counter[str](), set(rows)
    for row, digest in _digests(table, column, values):
        copies[digest] += 1
        if row in wanted:
            found[row] = digest, copies[digest]
    return [
        Verdict(action, column, value, *found[row], copies[found[row][0]], text)
        for row, value in zip(rows, values, strict=True)
    ]


def corrected_number(table: Table, column: str, text: str) -> float:
    """What a correction means in a column of numbers, read as its cells are; else NaN."""
    if table.role(column) is not Role.MEASUREMENT:
        return np.nan
    value = float(table.style(column).read(strings([text])).values[0])
    return value if np.isfinite(value) else np.nan


def locate(table: Table, verdicts: Sequence[Verdict]) -> Verdicts:
    """The rows (from 0) that the verdicts are about. One whose row was edited or removed finds none."""
    located = Verdicts()
    present = set(map(fold_label, table.names))
    for column in dict.fromkeys(v.column for v in verdicts if fold_label(v.column) in present):
        these = [verdict for verdict in verdicts if verdict.column == column]
        rows: dict[str, list[int]] = {verdict.digest: [] for verdict in these}
        for row, digest in _digests(table, table.find(column), [verdict.value for verdict in these]):
            rows.get(digest, []).append(row)
        for verdict in these:
            # If identical rows have come or gone, there is no telling which of them was meant.
            if len(rows[verdict.digest]) == verdict.copies:
                located.record(rows[verdict.digest][verdict.copy - 1], table.find(column), verdict)
    return located


def _values(table: Table, rows: Sequence[int], column: str) -> Sequence[float | str]:
    """The cells' numbers, or their texts in a column of dates, labels or text."""
    if table.role(column) is Role.MEASUREMENT:
        return list(table.numbers(column).values[list(rows)].tolist())
    place, wanted, found = table.place(column), np.unique(rows), {}
    for span, cells in table.batches({place: "raw"}, lambda batch: as_text(batch.columns[place])):
        for row in wanted[slice(*wanted.searchsorted([span.start, span.stop]))].tolist():
            found[row] = str(cells[row - span.start]).strip()
        if len(found) == len(wanted):
            break
    return [found[row] for row in rows]


def _digests(table: Table, column: str, wanted: Sequence[float | str]) -> Iterator[tuple[int, str]]:
    """The digests of the rows that have one of the wanted values."""
    numbers = [value for value in wanted if not isinstance(value, str)]
    texts = {value for value in wanted if isinstance(value, str)}
    seen: set[int] = set()
    for rows in chain(_with_numbers(table, column, numbers), _with_texts(table, column, texts)):
        if new := [row for row in rows.tolist() if row not in seen]:
            seen.update(new if numbers and texts else ())
            yield from zip(new, map(_digest, table.source.digest_cells(new)), strict=True)


def _with_numbers(table: Table, column: str, wanted: Sequence[float]) -> Iterator[Ints]:
    if not wanted:
        return
    values = table.numbers(column).values
    for block in blocks(len(values)):
        advance("Finding rows", block.start / len(values))
        matches = np.isin(values[block], wanted)
        if np.isnan(wanted).any():
            matches |= np.isnan(values[block])
        yield block.start + np.flatnonzero(matches)


def _with_texts(table: Table, column: str, wanted: set[str]) -> list[Ints]:
    place = table.place(column)

    def matches(batch: Batch) -> Ints:
        return np.flatnonzero([cell.strip() in wanted for cell in as_text(batch.columns[place]).to_pylist()])

    if not wanted:
        return []
    table.load()
    return [rows.start + found for rows, found in table.batches({place: "raw"}, matches)]


def _digest(cells: Iterable[str]) -> str:
    import hashlib
    import json

    return hashlib.sha256(json.dumps([cell.strip() for cell in cells]).encode()).hexdigest()[:24]
