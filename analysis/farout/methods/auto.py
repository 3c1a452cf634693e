"""The default method: values beyond a gap that the column's own tail can't explain."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from farout.arrays import Bools, Floats, Ints
from farout.methods.allowance import STEPS, TailFit, allowance
from farout.methods.base import ColumnFit, ColumnMethod, Param, Settings
from farout.methods.codes import SMALL_CODES, ends_without_codes, is_nines
from farout.methods.tails import OUTWARD, Tails
from farout.methods.threshold import Threshold

FENCE = 5.0  # the score at the fence: about where it lies in standard deviations, if the data are normal
EDGE = 3.5  # the most that the last ordinary value scores, unless it is a near miss
MOST = 0.18  # a larger share of far values is a second mode
SLIGHT = 1 / 3  # gaps below this share of the distance from the median are not worth a test
ENOUGH = 20  # values that show what a tail is like
TINY, HUGE = 5e-324, 1e300


@dataclass(frozen=True)
class AutoFit(ColumnFit):
    """Scores rise in a line from the median to the last ordinary value, and in another through the fence."""

    median: Floats
    edge: Floats  # the last ordinary value; this and the next two have a row for each tail
    edge_score: Floats
    allowance: Floats  # from the edge to the fence
    small_code: Floats  # NaN where there is none
    clustered: Bools
    mostly_equal: Bools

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
        low = (values < self.edge[0, group]) & (is_nines(-values) | (values == self.small_code[group]))
        return low | (values > self.edge[1, group]) & is_nines(values)

    def remarks(self, cut: float) -> Mapping[str, Bools]:
        with np.errstate(over="ignore"):
            short, long = np.sort(np.abs(self.edge - self.median), axis=0)
        return {
            "skewed, so a long tail is expected and only a break from it is flagged": (short > 0)
            & (short < long / 15),
            "a cluster of values lies far from the rest; check its units": self.clustered,
            "most values are equal, so the spread is taken from the others": self.mostly_equal,
        }


def fit(matrix: Floats, settings: Settings) -> AutoFit:
    samples = settings["samples"]
    with np.errstate(all="ignore"):  # differences of values near the largest float overflow
        tails = Tails.of(matrix, ends_without_codes(matrix))
        depth, allowed, nearest_miss = _unexplained_gaps(tails, samples)
        if depth.any():
            tails = Tails.of(matrix, (tails.end - tails.outward * depth).reshape(2, -1))

        edge = matrix[tails.row, tails.end]
        outside = np.where(tails.outward < 0, tails.end, matrix.shape[1] - 1 - tails.end)
        first, second = tails.value(np.array([[-1], [-2]]))
        allowed = np.fmin(allowed, np.where(outside > 0, 0.99 * np.abs(first - edge), np.inf))

        # Edges score about as they would in standard deviations, so lower thresholds reach long tails first.
        reach, typical = tails.distance(0), tails.distance(tails.length // 2)
        edge_score = np.where(reach > 0, np.fmin(0.6745 * reach / typical, EDGE), 0)
        edge_score += (FENCE - edge_score) * nearest_miss**2

        piled = (outside > 1) & (first == second) & np.isin(first, SMALL_CODES)
        clustered = (depth >= max(5, matrix.shape[1] / 100)) & ~piled
        mostly_equal = 2 * (tails.length + tails.far_length) < np.abs(tails.end - tails.far_end)
        return AutoFit(
            median=tails.median[: len(matrix)],
            edge=edge.reshape(2, -1),
            edge_score=edge_score.reshape(2, -1),
            allowance=np.fmin(allowance(tails, samples), allowed).clip(TINY, HUGE).reshape(2, -1),
            small_code=np.where(piled, first, np.nan)[: len(matrix)],
            clustered=clustered.reshape(2, -1).any(axis=0),
            mostly_equal=(mostly_equal & (outside > 0)).reshape(2, -1).any(axis=0),
        )


def _unexplained_gaps(tails: Tails, samples: int) -> tuple[Ints, Floats, Floats]:
    """Find each tail's innermost gap that is too wide for the values inside it, so that none masks another.

    Returns how many values lie outside it, the width allowed there, and the greatest share of its allowance
    that a gap further in takes.
    """
    most = MOST * (np.abs(tails.end - tails.far_end) + 1) + 0.5
    # Beside a pile at the median, a few values are not enough to condemn many.
    untied = tails.length + tails.far_length
    most = np.minimum(most, np.maximum(2 * MOST * untied + 0.5, untied - ENOUGH)).clip(1)
    depths = tails.depths_to_try(int(most.max()))
    edges = tails.value(depths)
    gaps = np.abs(tails.value(depths - 1) - edges)
    tried = (gaps > SLIGHT * np.abs(edges - tails.median)) & (depths <= most)

    allowed = np.full(depths.shape, np.inf)
    if tried.any():
        depth = depths[tried]
        allowed[tried] = _allowed(tails.trimmed(tried.nonzero()[1], depth), depth, samples)
    share = np.fmin(gaps, HUGE) / allowed
    unexplained = share > 1.001  # so that rounding never decides
    innermost = (depths * unexplained).argmax(axis=0), np.arange(len(tails.row))
    found = unexplained[innermost]
    depth = depths[innermost] * found
    nearest_miss = np.where(depths > depth, np.fmin(share, 0.99), 0).max(axis=0)
    return depth, np.where(found, allowed[innermost], np.inf), nearest_miss


def _allowed(rest: Tails, depth: Ints, samples: int) -> Floats:
    """The gap allowed between each tail and the `depth` values cut off it, in view of what those are."""
    edge, first, second = rest.value(np.array([[0], [-1], [-2]]))
    compact = np.abs(rest.value(depth // 4 - depth) - first) < np.abs(first - edge) / 2
    allowed = allowance(rest, samples, together=np.where(compact, np.maximum(depth - 1, 1), 1))

    # Zeros, and values in too large a unit, can't get far from a positive column on its own scale.
    vanishing = np.maximum(np.abs(first), np.abs(second)) <= edge / 10
    piled = (first == second) & np.isin(first, SMALL_CODES) & (edge > 0)
    near_zero = (vanishing | piled) & (depth > 1) & (rest.length >= ENOUGH)
    if near_zero.any():
        slight = np.maximum(SLIGHT * rest.distance(0), STEPS * TailFit.of(rest).step)
        return np.where(near_zero, np.minimum(allowed, slight), allowed)
    return allowed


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
