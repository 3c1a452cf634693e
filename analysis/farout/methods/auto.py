"""Each column alone: values beyond a gap that the column's own tail can't explain."""

from collections.abc import Mapping
from dataclasses import dataclass, fields

import numpy as np

from farout.arrays import Bools, Floats, Ints, blocks
from farout.scoring.column_method import ColumnMethod
from farout.scoring.columns import ColumnFit
from farout.scoring.method import Param, Settings
from farout.scoring.threshold import Threshold
from farout.stats.tails.allowance import ENOUGH, NARROWEST, Allowance
from farout.stats.tails.codes import SMALL_CODES, ends_without_codes, is_nines
from farout.stats.tails.gaps import unexplained_gaps
from farout.stats.tails.tails import OUTWARD, Tails, count_below

FENCE = 5.0  # the score at the fence: about where it lies in standard deviations, if the data are normal
EDGE = 3.5  # the most that the last ordinary value scores, unless it is a near miss
WORTH_REMARKS = 25  # among more columns and groups, some are skewed by chance
MOST_SAMPLES = 500  # allowing for more would blind it, to spare a few rows in ten thousand
GROUPS_AT_ONCE = 8192  # keeps temporaries in the cache
TINY, HUGE = 5e-324, 1e300


@dataclass(frozen=True)
class AutoFit(ColumnFit):
    """Scores rise in a line from the median to the last ordinary value, and in another through the fence."""

    median: Floats
    edge: Floats  # the last ordinary value; this and the next three have a row for each tail
    usual_edge: Floats  # the one before it, if it is a straggler
    edge_score: Floats
    allowance: Floats  # from the edge to the fence
    small_code: Floats  # NaN where there is none
    skewed: Bools
    clustered: Bools
    rescaled: Bools  # the cluster looks like the rest in another unit
    mostly_equal: Bools

    def score(self, values: Floats, group: Ints | int) -> Floats:
        median = self.median[group]
        tail = (values > median) * len(self.median) + group
        edge, edge_score = self.edge.take(tail), self.edge_score.take(tail)
        with np.errstate(all="ignore"):
            way = np.abs((values - median) / (edge - median))
            beyond = edge_score + (FENCE - edge_score) * (np.abs(values - edge) / self.allowance.take(tail))
            return np.fmin(np.where(way <= 1, edge_score * way, beyond), HUGE)

    def bounds(self, cut: float) -> tuple[Floats, Floats]:
        with np.errstate(all="ignore"):
            within = self.median + (self.edge - self.median) * (cut / self.edge_score)
            allowances = (cut - self.edge_score) / (FENCE - self.edge_score)
            beyond = self.edge + OUTWARD * self.allowance * allowances
        low, high = np.nan_to_num(np.where(cut < self.edge_score, within, beyond))
        return low, high

    def usual(self, cut: float) -> tuple[Floats, Floats]:
        low, high = self.bounds(cut)
        return np.maximum(low, self.usual_edge[0]), np.minimum(high, self.usual_edge[1])

    def is_code(self, values: Floats, group: Ints | int) -> Bools:
        low = (values < self.edge[0, group]) & (is_nines(-values) | (values == self.small_code[group]))
        return np.where(values > self.edge[1, group], is_nines(values), low)

    def remarks(self, cut: float) -> Mapping[str, Bools]:
        return {
            "skewed, so a long tail is expected and only a break from it is flagged": self.skewed,
            "a cluster of values lies far from the rest": self.clustered & ~self.rescaled,
            "a cluster of values lies far from the rest; check its units": self.rescaled,
            "most values are equal, so the spread is taken from the others": self.mostly_equal,
        }


def fit(matrix: Floats, settings: Settings) -> AutoFit:
    with np.errstate(all="ignore"):  # differences of values near the largest float overflow
        parts = [
            _fit_groups(np.ascontiguousarray(matrix[groups]), min(settings["samples"], MOST_SAMPLES))
            for groups in blocks(len(matrix), GROUPS_AT_ONCE)
        ]
    return AutoFit(*(np.hstack([getattr(part, field.name) for part in parts]) for field in fields(AutoFit)))


def _fit_groups(matrix: Floats, samples: int) -> AutoFit:
    size = count_below(matrix, np.full(len(matrix), np.inf))  # without the padding
    tails = Tails.of(matrix, ends_without_codes(matrix, size))
    depth, allowed, nearest_miss = unexplained_gaps(tails, samples)
    if depth.any():
        tails = Tails.of(matrix, (tails.end - tails.outward * depth).reshape(2, -1))

    edge = matrix[tails.row, tails.end]
    outside = np.where(tails.outward < 0, tails.end, size[tails.row] - 1 - tails.end)
    first, second = tails.value(np.array([[-1], [-2]]))
    allowed = np.fmin(allowed, np.where(outside > 0, 0.99 * np.abs(first - edge), np.inf))

    # Edges score about as they would in standard deviations, so lower thresholds reach long tails first.
    reach, typical = tails.distance(0), tails.distance(tails.length // 2)
    edge_score = np.where(reach > 0, np.fmin(0.6745 * reach / typical, EDGE), 0)
    edge_score += (FENCE - edge_score) * nearest_miss**2

    straggles = (tails.length >= ENOUGH) & (reach > (1 + NARROWEST) * tails.distance(1))
    piled = (outside > 1) & (first == second) & np.isin(first, SMALL_CODES)
    short, long = np.sort(reach.reshape(2, -1), axis=0)
    worth_saying = (size >= 12) & (samples <= WORTH_REMARKS)
    clustered = (depth >= np.maximum(5, size[tails.row] / 100)) & ~piled
    rescaled = clustered & _is_rescaled(tails, depth) if clustered.any() else clustered
    mostly_equal = 2 * (tails.length + tails.far_length) < np.abs(tails.end - tails.far_end)
    return AutoFit(
        median=tails.median[: len(matrix)],
        edge=edge.reshape(2, -1),
        usual_edge=np.where(straggles, tails.value(1), edge).reshape(2, -1),
        edge_score=edge_score.reshape(2, -1),
        allowance=np.fmin(Allowance.of(tails, samples).expected, allowed).clip(TINY, HUGE).reshape(2, -1),
        small_code=np.where(piled, first, np.nan)[: len(matrix)],
        skewed=(short > 0) & (long > 15 * short) & worth_saying,
        clustered=clustered.reshape(2, -1).any(axis=0),
        rescaled=rescaled.reshape(2, -1).any(axis=0),
        mostly_equal=(mostly_equal & (outside > 0)).reshape(2, -1).any(axis=0),
    )


def _is_rescaled(rest: Tails, depth: Ints) -> Bools:
    """Whether the `depth` values cut off each tail vary, for their size, about as much as the rest do."""
    outer, middle, inner = rest.value(depth * np.array([[1], [2], [3]]) // 4 - depth)
    quartiles = rest.distance(rest.length // 2) + rest.opposite().distance(rest.far_length // 2)
    likeness: Floats = np.abs(outer - inner) / quartiles * (rest.median / middle)
    counts = np.abs(rest.median) <= 5 * rest.distance(rest.length - 1)
    return (likeness > 0.4) & (likeness < 2.5) & ~counts


METHOD = ColumnMethod(
    name="auto",
    purpose="values that the column's own tail can't explain",
    source="farout's own: a test of the gaps in each tail, calibrated by simulation",
    statement=(
        "values separated from the rest of their column by a gap too wide for the tail fitted to the rest, "
        "allowing for the number of values examined, at threshold {threshold}"
    ),
    threshold=Threshold(FENCE, "distance, where 5 is the farthest that the tail explains"),
    params=(Param("among", "how many columns to allow for", int, least=1),),
    fit=fit,
    fewest=5,
    padded=True,
)
