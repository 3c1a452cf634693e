"""What a person needs to review a row: its cells, scores and marks, and second opinions."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from farout.analyzing import analyze
from farout.errors import InputError
from farout.methods import NAMES, find_method
from farout.result import Result
from farout.spec import Spec
from farout.views.cleaning import ReviewStatus
from farout.views.queue import Queue

MOST_ROWS_FOR_ROW_METHODS = 50_000  # a second opinion should come within seconds


class ShownRow(NamedTuple):
    row: int  # from 0
    cells: list[str]
    score: float
    findings: Mapping[str, tuple[float, str]]  # by column: the score and kind of what a threshold may flag
    statuses: Mapping[str, ReviewStatus]  # by column, of the cells that are decided
    was: Mapping[str, str]  # by column, a corrected cell as it is in the file

    def kind(self, column: str, threshold: float) -> str | None:
        """Of the cell's finding, if it is flagged."""
        score, kind = self.findings.get(column, (threshold, ""))
        return kind if score > threshold else None

    def worst_kind(self, threshold: float) -> str | None:
        """Of the row's top finding, if it is flagged."""
        score, kind = max(self.findings.values(), default=(threshold, ""))
        return kind if score > threshold else None


def shown_rows(queue: Queue, rows: Sequence[int]) -> list[ShownRow]:
    result, cleaning, names = queue.result, queue.cleaning, queue.result.table.names
    tops = result.scores_in(np.array(rows, np.intp))
    findings: dict[int, dict[str, tuple[float, str]]] = {row: {} for row in rows}
    places = np.flatnonzero(np.isin(queue.hits.rows, rows, kind="sort"))
    for why in result.explain(queue.hits[places[queue.are_open[places]]]):
        findings[why.row - 1].setdefault(why.column, (why.score, why.kind))
    shown = []
    for row, olds, news in zip(rows, cleaning.table.cells(rows), cleaning.cells(rows), strict=True):
        was = {name: old.strip() for name, old, new in zip(names, olds, news, strict=True) if old != new}
        cells = [cell.strip() for cell in news]
        shown.append(
            ShownRow(row, cells, tops.get(row, math.nan), findings[row], cleaning.statuses(row), was)
        )
    return shown


def flags_by_other_methods(result: Result, column: str, row: int) -> Iterator[tuple[str, bool]]:
    """Whether each other method that can judge the row flags it, at its default threshold."""
    table, spec = result.table, result.spec
    for method in map(find_method, NAMES):
        whole_rows = not method.by_column
        if method.name == spec.method or "label" in method.uses:
            continue
        if whole_rows and table.rows > MOST_ROWS_FOR_ROW_METHODS:
            continue
        try:
            other = analyze(
                table, Spec(method.name, () if whole_rows else (column,), spec.by, order=spec.order)
            )
        except InputError:
            continue
        if other.scores[row] >= 0:
            yield method.name, bool(other.flagged[row])
