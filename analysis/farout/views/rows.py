"""A few rows as a screen shows them: their cells, with the corrections made, and each cell's score."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from farout.findings import Finding
from farout.table import Table
from farout.views.queue import Fate, Queue

SAMPLE = 2000
MOST_DECIMALS = 6


class ShownRow(NamedTuple):
    row: int  # from 0
    cells: list[str]
    score: float
    scores: Mapping[str, float]  # by column, of the cells that a threshold may flag
    corrected: Mapping[str, str]  # by column, the cell as it is in the file
    verdict: Fate

    def is_flagged(self, cut: float) -> bool:
        if self.verdict in (Fate.KEPT, Fate.DROPPED):
            return self.verdict is Fate.DROPPED
        return any(score > cut for score in self.scores.values())


def shown_rows(queue: Queue, rows: Sequence[int]) -> list[ShownRow]:
    result, table = queue.result, queue.result.table
    hits = result.hits_in(np.array(rows, np.intp), -math.inf)
    tops = dict(zip(hits.rows[::-1].tolist(), hits.scores[::-1].tolist(), strict=True))
    hits = hits[hits.scores > result.method.threshold.cut(queue.floor)]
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
        fate = Fate.CORRECTED if corrected else Fate.OPEN
        if verdict := result.verdicts.get(row):
            fate = Fate.KEPT if verdict.action == "keep" else Fate.DROPPED
        shown.append(ShownRow(row, cells, tops.get(row, math.nan), scores[row], corrected, fate))
    return shown


def proposal(table: Table, finding: Finding) -> tuple[str, str] | None:
    """A correction to offer, written as its column is, and what it rests on."""
    if finding.kind == "code" and finding.suggested is None:
        return "", "a gap, which is what the code stands for"
    value, why = finding.suggested, "the suggestion"
    if value is None:
        value, why = finding.expected, "the expected value"
    if isinstance(value, str):
        return value, why
    if value is None or not math.isfinite(value):
        return None
    values, place = table.numbers(finding.column).values, table.place(finding.column)
    sample = values[:: len(values) // SAMPLE + 1]
    sample = sample[np.abs(sample) < 1e15]
    decimals = next(
        (n for n in range(MOST_DECIMALS + 1) if np.allclose(sample.round(n), sample, 1e-12, 0)), None
    )
    if finding.suggested is None:
        value = float(f"{value:.{MOST_DECIMALS}g}") if decimals is None else round(value, decimals)
    return table.writer(place)(value, table.cells([finding.row - 1])[0][place].strip()), why
