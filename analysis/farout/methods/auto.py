"""The default method: values beyond a gap that the column's own tail can't explain."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from farout.arrays import Bools, Floats, Ints
from farout.methods.base import ColumnFit, ColumnMethod, Param, Settings
from farout.methods.codes import ends_without_codes, is_nines
from farout.methods.tails import NARROWEST, OUTWARD, Tails
from farout.methods.threshold import Threshold

FENCE = 5.0  # the score at the fence: about where it lies in standard deviations, if the data are normal
EDGE = 3.5  # the most that the last ordinary value scores, unless it is a near miss
MOST = 0.18  # a larger share of far values is a second mode
HUGE = 1e300


@dataclass(frozen=True)
class AutoFit(ColumnFit):
    """Scores rise in a line from the median to the last ordinary value, and in another through the fence."""

    median: Floats
    edge: Floats  # this and the rest have a row for each tail
    edge_score: Floats
    allowance: Floats  # from the edge to the fence
    outside: Ints  # how many values lie beyond the fence
    code: Floats  # a pile at 0 or -1 beyond the fence; otherwise NaN
    skewed: Bools

    def score(self, values: Floats, group: Ints | int) -> Floats:
        median = self.median[group]
        tail = (values > median) * len(self.median) + group
        edge, edge_score = self.edge.take(tail), self.edge_score.take(tail)
        with np.errstate(all="ignore"):
            way = (values - median) / (edge - median)
            beyond = edge_score + (FENCE - edge_score) * (np.abs(values - edge) / self.allowance.take(tail))
            return np.fmin(np.where(np.abs(way) <= 1, edge_score * way, beyond), HUGE) + 0.0

    def bounds(self, cut: float) -> tuple[Floats, Floats]:
        with np.errstate(all="ignore"):
            within = self.median + (self.edge - self.median) * (cut / self.edge_score)
            beyond = self.edge + OUTWARD * self.allowance * (
                (cut - self.edge_score) / (FENCE - self.edge_score)
            )
        low, high = np.nan_to_num(np.where(cut < self.edge_score, within, beyond))
        return low, high

    def usual(self, cut: float) -> tuple[Floats, Floats]:
        low, high = self.bounds(cut)
        return np.maximum(low, self.edge[0]), np.minimum(high, self.edge[1])

    def is_code(self, values: Floats, group: Ints | int) -> Bools:
        low = (values < self.edge[0, group]) & (is_nines(-values) | (values == self.code[0, group]))
        return low | (values > self.edge[1, group]) & is_nines(values)

    def remarks(self, cut: float) -> Mapping[str, Bools]:
        return {"skewed, so its long tail is not taken for outliers": self.skewed}


def fit(matrix: Floats, settings: Settings) -> AutoFit:
    with np.errstate(all="ignore"):  # differences of values near the largest float overflow
        ends = ends_without_codes(matrix)
        tails = Tails.of(matrix, ends, settings["samples"])
        every = np.arange(len(tails.row))
        depth, allowed, closeness = _unexplained_gaps(tails)

        edge = tails.value(every, depth)
        index = tails.end - tails.outward * depth
        outside = np.where(tails.outward < 0, index, matrix.shape[1] - 1 - index)
        first = matrix[tails.row, np.clip(index + tails.outward, 0, matrix.shape[1] - 1)]
        allowance = np.fmin(tails.allowance(every, depth, 1), allowed)
        allowance = np.where(outside > 0, np.fmin(allowance, 0.99 * np.abs(first - edge)), allowance)

        reach = np.abs(edge - tails.median)
        typical = tails.distance(every, (tails.length + depth) // 2)
        edge_score = np.where(reach > 0, np.fmin(0.6745 * reach / typical, EDGE), 0)
        edge_score += (FENCE - edge_score) * closeness**2

        last = matrix[tails.row, np.clip(index + 2 * tails.outward, 0, matrix.shape[1] - 1)]
        low, high = reach.reshape(2, -1)
        return AutoFit(
            median=tails.median[: len(matrix)],
            edge=edge.reshape(2, -1),
            edge_score=edge_score.reshape(2, -1),
            allowance=allowance.reshape(2, -1),
            outside=outside.reshape(2, -1),
            code=np.where((outside > 1) & (first == last) & (first <= 0), first, np.nan).reshape(2, -1),
            skewed=(high > 10 * low) & (low > 0),
        )


def _unexplained_gaps(tails: Tails) -> tuple[Ints, Floats, Floats]:
    """For each tail: the values outside its innermost unexplained gap, that gap's allowance, the nearest miss."""
    every = np.arange(len(tails.row))
    other = tails.opposite(every)
    size = np.abs(tails.end - tails.end[other]) + 1
    most = np.maximum(MOST * np.minimum(size, 2 * (tails.length + tails.length[other])) + 0.5, 1)
    depths = tails.depths_to_try(int(most.max()))
    edges, firsts = tails.value(every, depths), tails.value(every, depths - 1)
    gaps = np.abs(firsts - edges)
    worth_trying = (gaps > NARROWEST * np.abs(edges - tails.median)) & (depths <= most)

    allowed = np.full(depths.shape, np.inf)
    depth = depths[worth_trying]
    allowed[worth_trying] = tails.allowance(worth_trying.nonzero()[1], depth, depth)
    closeness = gaps / allowed
    unexplained = closeness > 1.001  # so that rounding never decides
    innermost = (depths * unexplained).argmax(axis=0), every
    found = unexplained[innermost]
    depth = depths[innermost] * found
    misses = np.where(depths > depth, np.fmin(closeness, 0.99), 0)
    return depth, np.where(found, allowed[innermost], np.inf), misses.max(axis=0)


METHOD = ColumnMethod(
    name="auto",
    purpose="values that the column's own tail can't explain",
    source="farout: a test of gaps against a generalised Pareto tail, after Weissman (1978) and Pickands (1975)",
    statement=(
        "values separated from the rest of their column by a gap too wide for the tail fitted to the rest, "
        "allowing for the number of values examined (farout's auto method, threshold {threshold})"
    ),
    threshold=Threshold(FENCE, "5 is the widest gap that the tail explains"),
    params=(Param("among", "how many columns to allow for", int, least=1),),
    fit=fit,
    fewest=5,
)
