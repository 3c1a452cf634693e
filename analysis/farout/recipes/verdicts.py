"""Ties a person's decisions to the content of rows, so that they follow a row that moves."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Literal, NamedTuple

import numpy as np

from farout.arrays import Bools, Ints, distinct
from farout.errors import InputError
from farout.recipes.digests import places_of, row_digests, rows_holding
from farout.spec import Verdict
from farout.table import Role, Table
from farout.table.buffers import strings

Action = Literal["keep", "drop", "correct"]


class Match(NamedTuple):
    """The rows (from 0) that have a verdict's digest, and the one that it is about, if that is certain."""

    copies: Sequence[int] = ()
    row: int | None = None


class Verdicts(dict[int, Verdict]):
    """Keeps and drops, by row from 0. A kept row is never flagged, and a dropped one always is."""

    def __init__(self) -> None:
        self.corrections: dict[tuple[int, str], Verdict] = {}  # by row and column
        self.confirmed: set[tuple[int, str]] = set()  # the corrections that leave their cell as it is
        self.lapsed: dict[Verdict, Sequence[int]] = {}  # those with no row, each with the copies of its row

    @classmethod
    def of(cls, table: Table, matches: Mapping[Verdict, Match]) -> "Verdicts":
        verdicts = cls()
        for verdict, (copies, row) in matches.items():
            if row is None:
                verdicts.lapsed[verdict] = copies
            elif verdict.action == "correct":
                verdicts.corrections[row, table.find(verdict.column)] = verdict
            else:
                verdicts[row] = verdict
        verdicts.confirmed = _confirmed(table, verdicts.corrections)
        return verdicts

    @property
    def reviewed(self) -> int:
        """How many rows have a verdict of any kind."""
        return len(self.keys() | {row for row, _ in self.corrections})

    def rows(self, action: str) -> Ints:
        return np.array(sorted(row for row, verdict in self.items() if verdict.action == action), np.intp)

    def flags(self, rows: Ints, above: Bools) -> Bools:
        """Which of these rows are flagged, given which score above the threshold."""
        return (above & ~np.isin(rows, self.rows("keep"))) | np.isin(rows, self.rows("drop"))


def _confirmed(table: Table, corrections: Mapping[tuple[int, str], Verdict]) -> set[tuple[int, str]]:
    """This is how one cell is kept, while the rest of its row is not. Only likely cells are read."""
    number = cache(partial(corrected_number, table))
    alike = [
        (row, column, own.text)
        for (row, column), own in corrections.items()
        if own.value in (own.text, number(column, own.text or ""))
    ]
    pairs = zip(alike, table.cells([row for row, _, _ in alike]), strict=True)
    return {(row, name) for (row, name, text), cells in pairs if cells[table.place(name)].strip() == text}


def verdicts_on(
    table: Table, rows: Sequence[int], column: str, action: Action, text: str | None = None
) -> list[Verdict]:
    """One verdict on each of these rows (from 0). `column` is the one that was being looked at."""
    values, names, copies, found = _values(table, rows, column), table.names, dict[str, int](), {}
    for row, digest in row_digests(table, distinct(rows_holding(table, column, values), rows), names):
        copies[digest] = copy = copies.get(digest, 0) + 1
        found[row] = digest, copy
    return [
        Verdict(action, column, value, digest, copy, copies[digest], text, names)
        for value, (digest, copy) in zip(values, map(found.__getitem__, rows), strict=True)
    ]


def corrected_number(table: Table, column: str, text: str) -> float:
    """What a correction means in a column of numbers, read as its cells are; else NaN."""
    if table.role(column) is not Role.MEASUREMENT:
        return np.nan
    value = float(table.style(column).read(strings([text])).values[0])
    return value if np.isfinite(value) else np.nan


def locate(table: Table, verdicts: Sequence[Verdict]) -> Verdicts:
    return Verdicts.of(table, match(table, verdicts))


def match(table: Table, verdicts: Sequence[Verdict]) -> dict[Verdict, Match]:
    """Find each verdict's row by its values in the columns that the verdict knows."""
    matches, groups = dict.fromkeys(verdicts, Match()), defaultdict(list)
    for verdict in matches:
        groups[verdict.column, verdict.columns].append(verdict)
    for (column, columns), group in groups.items():
        if not columns or places_of(table, [column]) == [None]:
            continue
        copies: dict[str, list[int]] = {verdict.digest: [] for verdict in group}
        candidates = rows_holding(table, column, [verdict.value for verdict in group])
        for row, digest in row_digests(table, candidates, columns):
            if digest in copies:
                copies[digest].append(row)
        unclear = _unclear_digests(table, group, copies)
        for verdict in group:
            rows = copies[verdict.digest]
            # If identical rows have come or gone, there is no telling which of them was meant.
            is_certain = len(rows) == verdict.copies and verdict.digest not in unclear
            matches[verdict] = Match(rows, rows[verdict.copy - 1] if is_certain else None)
    return matches


def _unclear_digests(table: Table, verdicts: Sequence[Verdict], copies: Mapping[str, list[int]]) -> set[str]:
    """Of rows that were identical and now differ in a new column, unless all have the same verdict."""
    if set(table.names) <= set(verdicts[0].columns):
        return set()
    alike = Counter((verdict.digest, verdict.action, verdict.text) for verdict in verdicts)
    partly = {digest for (digest, _, _), decided in alike.items() if decided < len(copies[digest])}
    rows = np.array(sorted(row for digest in partly for row in copies[digest]), np.intp)
    whole = dict(row_digests(table, rows, table.names))
    return {digest for digest in partly if len({whole[row] for row in copies[digest]}) > 1}


def require_verdicts_applied(table: Table, verdicts: Verdicts, flagged: Bools) -> None:
    """Refuse to remove or change rows if that may go against a verdict that has lost its row."""
    is_open = np.ones(len(flagged), bool)
    is_open[list(verdicts)] = False
    for rows, action in _possible_rows(table, verdicts.lapsed):
        against = rows[is_open[rows] & (flagged[rows] != (action == "drop"))]
        if len(against):
            raise InputError(
                f"Row {against[0] + 1:,} may be one that you chose to {action}, but it has changed or has "
                "identical copies, so the verdict was not applied. Decide on that row in the explorer and "
                "save the recipe, or take the old verdict out of the recipe."
            )


def _possible_rows(table: Table, lapsed: Mapping[Verdict, Sequence[int]]) -> Iterator[tuple[Ints, str]]:
    """The rows that lapsed verdicts may be about, with their action."""
    changed, repeated = defaultdict(list), {}
    for verdict, copies in lapsed.items():
        if not copies:
            changed[verdict.action, verdict.column, verdict.columns].append(verdict.value)
        elif verdict.action != "drop" or len(copies) >= verdict.copies:  # else the dropped copy may be gone
            repeated[verdict.digest, verdict.action] = copies
    for (_, action), copies in repeated.items():
        yield np.array(copies, np.intp), action
    # Of a changed row, only one value is known. That is enough to protect a row that was kept, and a
    # corrected one if the table lacks a column that the digest needs.
    for (action, column, columns), values in changed.items():
        if action == "keep" or (action == "correct" and (not columns or None in places_of(table, columns))):
            [place] = places_of(table, [column])
            if not columns and place in table.source.respelled:  # even that value is no guide to the row
                yield np.arange(table.rows), action
            for name in [name for name in table.names if name not in columns] if place is None else [column]:
                yield rows_holding(table, name, values), action


def _values(table: Table, rows: Sequence[int], column: str) -> Sequence[float | str]:
    """The cells' numbers, or their texts in a column of dates, labels or text."""
    if table.role(column) is Role.MEASUREMENT:
        return list(table.numbers(column).values[list(rows)].tolist())
    return [cells[table.place(column)].strip() for cells in table.cells(rows)]
