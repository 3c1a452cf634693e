"""Rosner's generalized extreme Studentized deviate test: Grubbs' test, repeated to see through masking."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from farout.arrays import Bools, Floats, Ints
from farout.scoring.column_method import ColumnMethod
from farout.scoring.columns import ColumnFit
from farout.scoring.method import Param, Settings
from farout.scoring.threshold import Level
from farout.stats.moments import mean_and_sd

TINY = np.finfo(float).tiny


@dataclass(frozen=True)
class Removals(ColumnFit):
    """For each group, the values at each end from the outermost inward, and their scores."""

    lows: Floats
    highs: Floats
    low_scores: Floats
    high_scores: Floats
    last_score: Floats

    def score(self, values: Floats, group: Ints | int) -> Floats:
        scores = np.zeros(len(values))
        outer = np.flatnonzero((values <= self.lows[group, -1]) | (values >= self.highs[group, -1]))
        values, group = values[outer], np.broadcast_to(group, len(scores))[outer]
        # Going by value, not by place, gives equal values equal scores.
        low = self.low_scores[group, _first_reaching(self.lows, group, values)]
        high = self.high_scores[group, _first_reaching(-self.highs, group, -values)]
        scores[outer] = np.maximum(low, high)
        return scores

    def bounds(self, threshold: float) -> tuple[Floats, Floats]:
        each = np.arange(len(self.lows))
        low, high = (self.low_scores > threshold).sum(axis=1), (self.high_scores > threshold).sum(axis=1)
        lower = np.where(low, np.nextafter(self.lows[each, low - 1], np.inf), -np.inf)
        upper = np.where(high, np.nextafter(self.highs[each, high - 1], -np.inf), np.inf)
        return np.maximum(lower, self.lows[each, low]), np.minimum(upper, self.highs[each, high])

    def remarks(self, threshold: float) -> Mapping[str, Bools]:
        steps = self.lows.shape[1] - 1
        more = "only the farthest value was tested" if steps == 1 else "every value tested is an outlier"
        return {f"{more}, so there may be more; esd with a higher k tests more": self.last_score > threshold}


def _first_reaching(rising: Floats, group: Ints, values: Floats) -> Ints:
    """Binary search of each value in its own group's row; the last place if it is beyond them all."""
    low, high = np.zeros(len(values), int), np.full(len(values), rising.shape[1] - 1)
    while (low < high).any():
        middle = (low + high) // 2
        reached = rising[group, middle] >= values
        low, high = np.where(reached, low, np.minimum(middle + 1, high)), np.where(reached, middle, high)
    return low


def fit(ordered: Floats, settings: Settings) -> Removals:
    groups, size = ordered.shape
    steps = min(settings["k"], (size - 1) // 2)
    lows, highs = ordered[:, : steps + 1].copy(), ordered[:, : -steps - 2 : -1].copy()
    # Sums grow outward from the core, so that removing a huge value leaves no rounding error behind.
    centre, core_sd = mean_and_sd(ordered[:, steps : size - steps])
    unit = np.maximum(highs[:, -1] - lows[:, -1], (highs[:, 0] - lows[:, 0]) * 1e-140) + TINY
    ends = (np.stack([lows, highs]) - centre[:, None]) / unit[:, None]
    outer = ends * (np.arange(steps + 1) < steps)
    sums, squares = (np.cumsum(power[..., ::-1], axis=2)[..., ::-1] for power in (outer, outer**2))
    core_squares = (core_sd / unit) ** 2 * (size - 2 * steps)

    each, removed = np.arange(groups), np.zeros((2, groups), int)
    sides, places = np.zeros((2, steps, groups), int)
    deviates = np.zeros((steps, groups))
    for step in range(steps):
        left, remaining = size - step, ([[0], [1]], each, removed)
        mean = sums[remaining].sum(axis=0) / left
        variance = (core_squares + squares[remaining].sum(axis=0) - left * mean**2) / (left - 1)
        apart = abs(ends[remaining] - mean)
        side = sides[step] = apart.argmax(axis=0)
        varies = lows[each, removed[0]] < highs[each, removed[1]]
        deviates[step, varies] = apart.max(axis=0)[varies] / np.sqrt(variance[varies].clip(TINY))
        places[step] = removed[side, each]
        removed[side, each] += 1

    # A value counts as an outlier if its own step or any later one is significant.
    surprise = _surprise(deviates, size - np.arange(steps)[:, None])
    scores = np.zeros((2, groups, steps + 1))
    scores[sides, each, places] = np.maximum.accumulate(surprise[::-1])[::-1]
    return Removals(lows, highs, scores[0], scores[1], surprise[-1])


def _surprise(deviate: Floats, size: Ints) -> Floats:
    """-log10 of the two-sided p-value of Grubbs' statistic."""
    from scipy.special import stdtr

    room = np.maximum((size - 1.0) ** 2 - size * deviate**2, 1e-12 * size)
    p = 2 * size * stdtr(size - 2, -deviate * np.sqrt(size * (size - 2.0) / room))
    return np.where(p > 1e-300, -np.log10(np.clip(p, 1e-300, 1)), 300 + deviate) + 0.0


METHOD = ColumnMethod(
    name="esd",
    purpose="a formal test for up to k outliers in normal data",
    source="Rosner (1983)",
    statement="values rejected by the generalized ESD test for up to {k} outliers at level {threshold}",
    threshold=Level(0.05, "significance level"),
    params=(Param("k", "the most outliers", int, 10, least=1),),
    fit=fit,
    fenced=False,
)
