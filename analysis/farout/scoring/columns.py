"""Runs a column method: fits groups of equal size together, and scores on demand."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

import numpy as np

from farout.arrays import Bools, Floats, Ints, blocks
from farout.scoring.base import TOP_SCORE
from farout.scoring.cells import JudgedColumn, Limits, nothing_to_judge
from farout.scoring.groups import Groups
from farout.scoring.matrices import padded, sorted_groups
from farout.scoring.method import ColumnFit, ColumnMethod, Settings
from farout.scoring.slips import likely_slip
from farout.wording import number, numbers_apart

Batch = tuple[Ints, ColumnFit]  # some groups, and their fits


def fit_column(
    name: str, values: Floats, groups: Groups, method: ColumnMethod, settings: Settings
) -> "FittedColumn":
    judgeable = []
    unjudged: defaultdict[str, list[int]] = defaultdict(list)
    for members, matrix in sorted_groups(values, groups, method.reads):
        remark, applies = nothing_to_judge(matrix, method.fewest)
        unjudged[remark] += members[applies].tolist()
        if matrix.shape[1] >= method.fewest:
            judgeable.append((members, matrix))
    with np.errstate(over="ignore", invalid="ignore"):  # values near the largest float
        alike = padded(judgeable) if method.padded else judgeable
        batches = [(members, method.fit(matrix, settings)) for members, matrix in alike]
    judged = sum(matrix.size for _, matrix in judgeable)
    return FittedColumn(name, values, groups, batches, unjudged, judged, fenced=method.fenced)


class FittedColumn(JudgedColumn):
    def __init__(
        self,
        name: str,
        values: Floats,
        groups: Groups,
        batches: Sequence[Batch],
        unjudged: Mapping[str, Sequence[int]],
        judged: int,
        *,
        fenced: bool,
    ) -> None:
        self.name, self.values, self.judged = name, values, judged
        self._groups, self._batches, self._unjudged, self._fenced = groups, batches, unjudged, fenced
        self._batch = np.full(groups.count, len(batches), np.min_scalar_type(len(batches)))
        self._slot = np.zeros(groups.count, np.intp)
        for batch, (members, _) in enumerate(batches):
            self._batch[members], self._slot[members] = batch, np.arange(len(members))
        self._limits = lru_cache(4)(self._gather_limits)
        self._flags = lru_cache(1)(self._find_flags)

    def scores(self, rows: Ints | slice) -> Floats:
        values = self.values[rows]
        scores = np.full(len(values), np.nan)
        with np.errstate(over="ignore", invalid="ignore"):
            for fit, places, slots in self._route(rows):
                scores[places] = fit.score(values[places], slots)
        scores[np.isinf(values)] = TOP_SCORE
        np.minimum(scores, TOP_SCORE, out=scores)
        return scores

    def _route(self, rows: Ints | slice) -> Iterator[tuple[ColumnFit, Ints | slice, Ints | int]]:
        """Each fit, with the places among `rows` of the finite values that it judges, and their slots."""
        finite = np.isfinite(self.values[rows])
        if self._groups.count == 1:
            for _, fit in self._batches:
                yield fit, slice(None) if finite.all() else np.flatnonzero(finite), 0
            return
        group = self._groups.codes[rows]
        batch = self._batch[group]
        batch[~finite] = len(self._batches)
        order = np.argsort(batch, kind="stable")
        pieces = np.split(order, np.cumsum(np.bincount(batch, minlength=len(self._batches) + 1))[:-1])
        for (_, fit), places in zip(self._batches, pieces, strict=False):
            if len(places):
                yield fit, places, self._slot[group[places]]

    def _gather_limits(self, cut: float, *, usual: bool) -> Limits:
        lower, upper = np.full((2, self._groups.count), np.nan)
        with np.errstate(over="ignore", invalid="ignore"):
            for members, fit in self._batches:
                lower[members], upper[members] = fit.usual(cut) if usual else fit.bounds(cut)
        return lower, upper

    def _find_flags(self, cut: float) -> tuple[Ints, Floats, Limits]:
        # Two comparisons find the few values that are worth scoring.
        # No index is out of range; "wrap" is only take's quickest mode.
        lower, upper = (bound.copy() for bound in self._limits(cut, usual=False))
        largest = np.finfo(float).max
        low, high = np.fmax(lower, -largest), np.fmin(upper, largest)
        found = []
        for block in blocks(len(self.values)):
            values = self.values[block]
            group = self._groups.codes[block].astype(np.intp) if self._groups.count > 1 else 0
            outside = (values < low.take(group, mode="wrap")) | (values > high.take(group, mode="wrap"))
            found.append(block.start + np.flatnonzero(outside))
        rows = np.concatenate(found)
        scores = self.scores(rows)
        flagged = scores > cut
        # A value that is past a fence by rounding alone is kept, so the fence gives way to it.
        kept = rows[scores <= cut]
        np.minimum.at(lower, self._groups.codes[kept], self.values[kept])
        np.maximum.at(upper, self._groups.codes[kept], self.values[kept])
        return rows[flagged], scores[flagged], (lower, upper)

    def above(self, cut: float) -> tuple[Ints, Floats]:
        return self._flags(cut)[:2]

    def fences(self, cut: float) -> Limits | None:
        return self._flags(cut)[2] if self._fenced else None

    def bounds(self, cut: float) -> Limits | None:
        return self._limits(cut, usual=False) if self._fenced else None

    def usual(self, cut: float) -> Limits:
        return self._limits(cut, usual=True)

    def are_codes(self, rows: Ints) -> Bools:
        found = np.zeros(len(rows), bool)
        for fit, places, slots in self._route(rows):
            found[places] = fit.is_code(self.values[rows[places]], slots)
        return found

    def reasons(self, rows: Ints, cut: float) -> list[str]:
        values, group, is_code = self.values[rows], self._groups.codes[rows], self.are_codes(rows)
        lower, upper = self.usual(cut)
        cells = zip(
            values.tolist(), lower[group].tolist(), upper[group].tolist(), is_code.tolist(), strict=True
        )
        reason = lru_cache(None)(_reason)
        return [
            reason(*cell, self._groups.suffix(row)) for cell, row in zip(cells, rows.tolist(), strict=True)
        ]

    def remarks(self, cut: float) -> Mapping[str, Sequence[int]]:
        found: defaultdict[str, list[int]] = defaultdict(list)
        for members, fit in self._batches:
            for remark, applies in fit.remarks(cut).items():
                found[remark] += members[applies].tolist()
        return {**found, **self._unjudged}


def _reason(value: float, low: float, high: float, is_code: bool, group: str) -> str:
    if not (low <= high):
        return f"{number(value)} was not judged{group}"
    shown, lowest, highest = numbers_apart(value, low, high)
    side = "above" if value > high else "below" if value < low else "within"
    if high - low == np.inf and side != "within":
        return f"{shown} is {side} the limit of {highest if value > high else lowest}{group}"
    is_far = max(value - high, low - value) > (high - low) / 2
    span = lowest if low == high else f"{lowest} to {highest}"
    hint = (
        "likely a code for a missing value" if is_code else side != "within" and likely_slip(value, low, high)
    )
    return f"{shown} is {'far ' * is_far}{side} the usual {span}{group}" + (f"; {hint}" if hint else "")
