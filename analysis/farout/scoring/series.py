"""Runs a series method: puts each group's values in order, with the gaps closed up."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from farout.arrays import Floats, Ints, blocks, scratch
from farout.scoring.base import TOP_SCORE
from farout.scoring.cells import JudgedColumn, nothing_to_judge
from farout.scoring.groups import Groups, lay_out
from farout.scoring.method import SeriesMethod, Settings
from farout.wording import numbers_apart


def sequence(times: Floats) -> Ints:
    """The rows that have a time, earliest first."""
    return np.argsort(times, kind="stable")[: np.count_nonzero(~np.isnan(times))]


class FittedSeries(JudgedColumn):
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
        self.name, self.values, self.judged = name, values, 0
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

    def above(self, cut: float) -> tuple[Ints, Floats]:
        rows = np.flatnonzero(self._scores > cut)
        return rows, self._scores[rows]

    def reasons(self, rows: Ints, cut: float) -> list[str]:
        expected = np.where(self._scores[rows] < TOP_SCORE, self._expected[rows], np.nan)
        return list(map(_reason, self.values[rows].tolist(), expected.tolist()))

    def remarks(self, cut: float) -> Mapping[str, Sequence[int]]:
        return self._remarks


def _finite_rows(values: Floats, order: Ints | None) -> Ints:
    rows, count = scratch(len(values), np.intp), 0
    for block in blocks(len(values) if order is None else len(order)):
        some = np.arange(block.start, block.stop) if order is None else order[block]
        some = some[np.isfinite(values[some])]
        rows[count : count + len(some)] = some
        count += len(some)
    return rows[:count]


def _reason(value: float, expected: float) -> str:
    shown, level = numbers_apart(value, expected)
    if np.isnan(expected):
        return f"{shown} has no neighbours to compare with"
    return f"{shown} is {'above' if value > expected else 'below'} its neighbours, which lie around {level}"
