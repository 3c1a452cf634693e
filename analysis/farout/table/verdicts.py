"""Ties a person's keep-or-drop decisions to the content of rows, so that they follow a row that moves."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Literal

import numpy as np

from farout.arrays import Bools, Ints, blocks
from farout.spec import Verdict
from farout.table import Role, Table
from farout.table.buffers import as_text
from farout.table.columns import fold_label
from farout.table.source import Batch
from farout.work import advance


class Verdicts(dict[int, Verdict]):
    """By row, from 0. A kept row is never flagged, and a dropped one always is."""

    def rows(self, action: str) -> Ints:
        return np.array(sorted(row for row, verdict in self.items() if verdict.action == action), np.intp)

    def flags(self, rows: Ints, above: Bools) -> Bools:
        """Which of these rows are flagged, given which score above the cut."""
        return (above & ~np.isin(rows, self.rows("keep"))) | np.isin(rows, self.rows("drop"))


def verdict_on(table: Table, row: int, column: str, action: Literal["keep", "drop"]) -> Verdict:
    """A verdict on a row (from 0). `column` is the one that was being looked at."""
    value = _value(table, row, column)
    digest = _digest(table.source.digest_cells([int(row)])[0])
    same = [other for other, found in _digests(table, column, [value]) if found == digest]
    return Verdict(action, column, value, digest, same.index(row) + 1, len(same))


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
                located[rows[verdict.digest][verdict.copy - 1]] = verdict
    return located


def _value(table: Table, row: int, column: str) -> float | str:
    """The cell's number, or its text in a column of dates, labels or text."""
    if table.role(column) is Role.MEASUREMENT:
        return float(table.numbers(column).values[row])
    place = table.place(column)
    batches = table.batches({place: "raw"}, lambda batch: as_text(batch.columns[place]))
    return next(str(cells[row - rows.start]).strip() for rows, cells in batches if row < rows.stop)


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
