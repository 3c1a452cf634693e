"""What a person needs to review a row: its cells and scores, corrections to offer, and second opinions."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from farout.errors import InputError
from farout.findings import Finding, Value
from farout.methods import NAMES, find_method
from farout.recipes.verdicts import corrected_number
from farout.result import Result, analyze
from farout.spec import Spec
from farout.table import Role, Table
from farout.table.missing import is_missing
from farout.views.queue import Queue, ReviewStatus

SAMPLE = 2000
MOST_DECIMALS = 6
MOST_ROWS_FOR_ROW_METHODS = 50_000  # a second opinion should come within seconds


class ShownRow(NamedTuple):
    row: int  # from 0
    cells: list[str]
    score: float
    scores: Mapping[str, float]  # by column, of the cells that a threshold may flag
    corrected: Mapping[str, str]  # by column, the cell as it is in the file
    verdict: ReviewStatus

    def is_flagged(self, threshold: float) -> bool:
        if self.verdict in (ReviewStatus.KEPT, ReviewStatus.DROPPED):
            return self.verdict is ReviewStatus.DROPPED
        return any(score > threshold for score in self.scores.values())


def shown_rows(queue: Queue, rows: Sequence[int]) -> list[ShownRow]:
    result, table = queue.result, queue.result.table
    hits = result.hits_in(np.array(rows, np.intp), -math.inf)
    tops = dict(zip(hits.rows[::-1].tolist(), hits.scores[::-1].tolist(), strict=True))
    hits = hits[hits.scores > result.method.threshold.as_score(queue.floor)]
    blamed = iter(result.explain(hits[hits.columns < 0]))
    scores: dict[int, dict[str, float]] = {row: {} for row in rows}
    for row, column, score in zip(
        hits.rows.tolist(), hits.columns.tolist(), hits.scores.tolist(), strict=True
    ):
        scores[row].setdefault(result.columns[column] if column >= 0 else next(blamed).column, score)
    shown = []
    for row, typed in zip(rows, table.cells(rows), strict=True):
        cells, corrected = [cell.strip() for cell in typed], {}
        for place, name in enumerate(table.names if result.verdicts.corrections else ()):
            if correction := result.verdicts.corrections.get((row, name)):
                corrected[name], cells[place] = cells[place], correction.text or ""
                scores[row].pop(name, None)
        status = ReviewStatus.CORRECTED if corrected else ReviewStatus.OPEN
        if verdict := result.verdicts.get(row):
            status = ReviewStatus.KEPT if verdict.action == "keep" else ReviewStatus.DROPPED
        shown.append(ShownRow(row, cells, tops.get(row, math.nan), scores[row], corrected, status))
    return shown


def check_correction(table: Table, column: str, text: str) -> None:
    """One stray word would make other programs read a column of numbers as text."""
    is_number_wanted = text and not is_missing(text) and table.role(column) is Role.MEASUREMENT
    if is_number_wanted and math.isnan(corrected_number(table, column, text)):
        raise InputError(f"{text!r} is not a number as {column} writes them. A space empties the cell.")


class Proposal(NamedTuple):
    """Corrections to offer, written as their column is."""

    texts: list[str]
    why: str


def proposal(result: Result, rows: Sequence[int], column: str) -> Proposal | None:
    """For the findings in these cells, if each has one."""
    hits = result.hits_in(np.array(rows, np.intp))
    places = [place for place, name in enumerate(result.columns) if name == column]
    hits = hits[(hits.columns < 0) | np.isin(hits.columns, places)]
    by_row = {finding.row - 1: finding for finding in result.explain(hits) if finding.column == column}
    findings = [by_row[row] for row in rows if row in by_row]
    if len(findings) < len(rows):
        return None
    if all(finding.suggested is not None for finding in findings):
        return _written(result.table, findings, [finding.suggested for finding in findings], "the suggestion")
    if all(finding.kind == "code" for finding in findings):
        return Proposal([""] * len(rows), "which the code stands for")
    expected = [_rounded(result.table, column, finding.expected) for finding in findings]
    return None if None in expected else _written(result.table, findings, expected, "the expected value")


def _written(table: Table, findings: Sequence[Finding], values: Sequence[Value], why: str) -> Proposal:
    place, olds = table.place(findings[0].column), table.cells([finding.row - 1 for finding in findings])
    pairs = zip(values, (cells[place].strip() for cells in olds), strict=True)
    return Proposal(
        [new if isinstance(new, str) else table.writer(place)(new or 0, old) for new, old in pairs], why
    )


def _rounded(table: Table, column: str, value: Value) -> Value:
    """To as many decimals as the column has."""
    if not isinstance(value, float):
        return value
    if not math.isfinite(value):
        return None
    decimals = _decimals(table, column)
    return float(f"{value:.{MOST_DECIMALS}g}") if decimals is None else round(value, decimals)


@lru_cache(1)
def _decimals(table: Table, column: str) -> int | None:
    values = table.numbers(column).values
    sample = values[:: len(values) // SAMPLE + 1]
    sample = sample[np.abs(sample) < 1e15]
    return next((n for n in range(MOST_DECIMALS + 1) if np.allclose(sample.round(n), sample, 1e-12, 0)), None)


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
