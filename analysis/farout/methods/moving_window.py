"""Methods that judge each value against its neighbours: each group in order, with the gaps closed up."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from farout.arrays import Bools, Floats, Ints, blocks, scratch
from farout.findings import TOP_SCORE, Finding
from farout.scoring.matrices import nothing_to_judge
from farout.scoring.method import Method, Settings, examined
from farout.scoring.scores import Scorer, Scores
from farout.spec import Spec
from farout.stats.windows import argsort_present
from farout.table import Table
from farout.table.groups import Groups, lay_out
from farout.wording import count, numbers_apart


@dataclass(frozen=True)
class SeriesFit:
    """A score for each value of each series, and the level that its neighbours suggest."""

    scores: Floats
    expected: Floats
    remarks: Mapping[str, Bools]


@dataclass(frozen=True, kw_only=True)
class SeriesMethod(Method):
    """Judges each value against its neighbours. `fit` gets a matrix of finite series, one a row, in order."""

    looks_at = "a series"
    uses = ("by", "order")
    by_column = True

    fit: Callable[[Floats, Settings], SeriesFit]
    fewest: int = 3

    def run(self, table: Table, spec: Spec) -> Scores:
        names = examined(table, spec, [spec.order] if spec.order else [])
        groups, settings = Groups.of(table, spec.by), self.settings(spec.params)
        order = argsort_present(table.times(spec.order)) if spec.order else None
        # One array for all the columns, so that a wide table spills though each column is short.
        rooms = scratch(len(names) * 2 * table.rows).reshape(len(names), 2, -1)
        scorers = [
            FittedSeries(name, table.numbers(name).values, groups, order, self, settings, room)
            for name, room in zip(names, rooms, strict=True)
        ]
        timeless = 0 if order is None else table.rows - len(order)
        notes = [f"{count(timeless, 'row')} with no {spec.order} not scored"] if timeless else []
        return Scores(names, scorers, groups, names, notes)


class FittedSeries(Scorer):
    def __init__(
        self,
        name: str,
        values: Floats,
        groups: Groups,
        order: Ints | None,
        method: SeriesMethod,
        settings: Settings,
        room: Floats,
    ) -> None:
        """`room` has two rows as long as the values, for the scores and the expected levels."""
        self.column: str = name
        self.values, self.judged = values, 0
        self._scores: Floats = room[0]
        self._expected: Floats = room[1]
        self._scores[:] = np.nan
        self._scores[np.isinf(values)] = TOP_SCORE
        self._remarks: defaultdict[str, list[int]] = defaultdict(list)
        rows = _finite_rows(values, order)
        codes = groups.codes[rows] if groups.count > 1 else groups.codes[: len(rows)]
        layout = lay_out(codes, groups.count)
        for run in filter(lambda run: run.size, layout.runs):
            these = rows if layout.order is None else rows[layout.order[run.span]]
            series = np.take(values, these, out=scratch(len(these)), mode="clip").reshape(-1, run.size)
            remark, applies = nothing_to_judge(series, method.fewest)
            self._remarks[remark] += run.groups[applies].tolist()
            if run.size < method.fewest:
                continue
            with np.errstate(over="ignore", invalid="ignore"):  # values near the largest float
                fit = method.fit(series, settings)
            self._scores[these] = np.minimum(fit.scores, TOP_SCORE, out=fit.scores).ravel()
            self._expected[these] = fit.expected.ravel()
            self.judged += len(these)
            for remark, applies in fit.remarks.items():
                self._remarks[remark] += run.groups[applies].tolist()

    def scores(self, rows: Ints | slice) -> Floats:
        return self._scores[rows]

    def explain(self, rows: Ints, threshold: float) -> list[Finding]:
        expected = np.where(self._scores[rows] < TOP_SCORE, self._expected[rows], np.nan)
        return [
            Finding.of(self.column, value, _reason(value, level), "spike", level)
            for value, level in zip(self.values[rows].tolist(), expected.tolist(), strict=True)
        ]

    def remarks(self, threshold: float) -> Mapping[str, Sequence[int]]:
        return self._remarks


def _finite_rows(values: Floats, order: Ints | None) -> Ints:
    rows, filled = scratch(len(values), np.intp), 0
    for block in blocks(len(values) if order is None else len(order)):
        some = np.arange(block.start, block.stop) if order is None else order[block]
        some = some[np.isfinite(values[some])]
        rows[filled : filled + len(some)] = some
        filled += len(some)
    return rows[:filled]


def _reason(value: float, expected: float) -> str:
    shown, level = numbers_apart(value, expected)
    if np.isnan(expected):
        return f"{shown} has no neighbours to compare with"
    return f"{shown} is {'above' if value > expected else 'below'} its neighbours, which lie around {level}"
