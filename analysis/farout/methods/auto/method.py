"""Each column alone: codes for a missing value, and values that the column's own tail can't explain."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace

import numpy as np

from farout.arrays import Bools, Floats, Ints, blocks
from farout.methods.auto.codes import find_codes
from farout.methods.auto.fences import NARROWEST, fences
from farout.methods.auto.piles import is_nines
from farout.methods.auto.reach import ENOUGH
from farout.methods.auto.tails import OUTWARD, Tails
from farout.scoring.column_method import ColumnMethod
from farout.scoring.columns import ColumnFit
from farout.scoring.matrices import count_below
from farout.scoring.method import Param, Settings
from farout.scoring.threshold import Threshold
from farout.stats.spread import MAD_TO_SD

FENCE = 5.0  # the score at the fence: about where it lies in standard deviations, if the data are normal
EDGE = 3.5  # the most that the last ordinary value scores
SHORT_OF = 0.99  # of the way to a code: the furthest that a fence may lie
CLUSTER, CLUSTER_SHARE = 5, 0.01  # flagged values that are worth a remark
ALIKE = 2.5  # a cluster whose relative spread is within this factor of the rest's may be in another unit
COUNT_STEPS = 5  # a median within so many steps of 0 is that of counts, which have no unit
MOST_SAMPLES = 300  # allowing for more would blind it, to spare a few rows in ten thousand
GROUPS_AT_ONCE = 8192  # keeps temporaries in the cache
TINY, HUGE = 5e-324, 1e300


@dataclass(frozen=True)
class AutoFit(ColumnFit):
    """Scores rise in a line from the median to the last ordinary value, and in another through the fence."""

    median: Floats
    edge: Floats  # the last ordinary value but for a straggler; this and the next two have a row a tail
    edge_score: Floats
    allowance: Floats  # from the edge to the fence
    rescaled: Bools  # the flagged values look like the rest in another unit

    def score(self, values: Floats, group: Ints | int) -> Floats:
        median = self.median[group]
        tail = (values > median) * len(self.median) + group
        edge, edge_score = self.edge.take(tail), self.edge_score.take(tail)
        with np.errstate(all="ignore"):
            way = np.abs((values - median) / (edge - median))
            beyond = edge_score + (FENCE - edge_score) * (np.abs(values - edge) / self.allowance.take(tail))
            return np.fmin(np.where(way <= 1, edge_score * way, beyond), HUGE)

    def bounds(self, threshold: float) -> tuple[Floats, Floats]:
        with np.errstate(all="ignore"):
            within = self.median + (self.edge - self.median) * (threshold / self.edge_score)
            allowances = (threshold - self.edge_score) / (FENCE - self.edge_score)
            beyond = self.edge + OUTWARD * self.allowance * allowances
        low, high = np.nan_to_num(np.where(threshold < self.edge_score, within, beyond))
        return low, high

    def usual(self, threshold: float) -> tuple[Floats, Floats]:
        low, high = self.bounds(threshold)
        return np.maximum(low, self.edge[0]), np.minimum(high, self.edge[1])

    def is_code(self, values: Floats, group: Ints | int) -> Bools:
        low = (values < self.edge[0, group]) & is_nines(-values)
        return np.where(values > self.edge[1, group], is_nines(values), low)

    def excluding(self, code: float) -> "AutoFit":
        with np.errstate(over="ignore"):
            gap = OUTWARD * (code - self.edge)
        return replace(self, allowance=np.fmin(self.allowance, np.where(gap > 0, SHORT_OF * gap, np.inf)))

    def remarks(self, threshold: float) -> Mapping[str, Bools]:
        return {"a cluster of values lies far from the rest; check its units": self.rescaled}


def fit(matrix: Floats, settings: Settings) -> AutoFit:
    with np.errstate(all="ignore"):  # differences of values near the largest float overflow
        parts = [
            _fit_groups(np.ascontiguousarray(matrix[groups]), min(settings["samples"], MOST_SAMPLES))
            for groups in blocks(len(matrix), GROUPS_AT_ONCE)
        ]
    return AutoFit(*(np.hstack([getattr(part, field.name) for part in parts]) for field in fields(AutoFit)))


def _fit_groups(matrix: Floats, samples: int) -> AutoFit:
    size = count_below(matrix, np.full(len(matrix), np.inf))  # without the padding
    tails = Tails.of(matrix, np.array([np.zeros_like(size), size - 1]))
    fence = fences(tails, samples)
    low, high = fence.reshape(2, -1)
    above = size - np.minimum(count_below(matrix, np.nextafter(high, np.inf)), size)
    outside = np.minimum(np.concatenate([count_below(matrix, low), above]), tails.length)
    rest = tails.trimmed(np.arange(len(fence)), outside)

    straggles = (rest.length >= ENOUGH) & (rest.distance(0) > NARROWEST * rest.distance(1))
    edge = rest.value(straggles.astype(np.intp))
    # Edges score about as they would in standard deviations, so lower thresholds reach long tails first.
    reach, typical = rest.distance_to(edge), rest.distance(rest.length // 2)
    clustered = outside >= np.maximum(CLUSTER, CLUSTER_SHARE * size[tails.row])
    rescaled = clustered & _is_rescaled(rest, outside) if clustered.any() else clustered
    return AutoFit(
        median=tails.median[: len(matrix)],
        edge=edge.reshape(2, -1),
        edge_score=np.where(reach > 0, np.fmin(reach / typical / MAD_TO_SD, EDGE), 0).reshape(2, -1),
        allowance=np.fmin(np.abs(fence - edge), HUGE).clip(TINY).reshape(2, -1),
        rescaled=rescaled.reshape(2, -1).any(axis=0),
    )


def _is_rescaled(rest: Tails, depth: Ints) -> Bools:
    """Whether the `depth` values cut off each tail vary, for their size, about as much as the rest do."""
    outer, middle, inner = rest.value(depth * np.array([[1], [2], [3]]) // 4 - depth)
    quartiles = rest.distance(rest.length // 2) + rest.opposite().distance(rest.far_length // 2)
    likeness: Floats = np.abs(outer - inner) / quartiles * (rest.median / middle)
    counts = np.abs(rest.median) <= COUNT_STEPS * rest.distance(rest.length - 1)
    return (likeness > 1 / ALIKE) & (likeness < ALIKE) & ~counts


METHOD = ColumnMethod(
    name="auto",
    purpose="values that the column's own tail can't explain",
    source="farout's own: each tail extrapolated as Tukey's h-distribution, calibrated by simulation",
    statement=(
        "codes for a missing value, and values beyond the reach of a tail fitted to the rest of "
        "their column, allowing for the number of values examined, at threshold {threshold}"
    ),
    threshold=Threshold(FENCE, "distance, where 5 is the farthest that the tail explains"),
    params=(Param("among", "how many columns to allow for", int, least=1),),
    fit=fit,
    find_codes=find_codes,
    fewest=5,
    padded=True,
)
