"""What each value of a series should be, from its season, its trend and its neighbours."""

from typing import NamedTuple

import numpy as np

from farout.arrays import Bools, Floats
from farout.scan.series.seasons import season
from farout.stats.windows import TINY, either_side, resolution, trend

FEWEST = 12  # values, to expect anything
TREND_PARTS = 4  # a series is this many windows of its slow trend long
LONE = 0.9  # the share of a lone value's distance that neither side's level explains
WILD_ONE_IN, FEWEST_WILD = 50, 3  # the largest residuals, which are held down when noise is measured
LEAST_SCALE = 0.5  # the noise at a low level is taken to be at least this share of the average


class Expectation(NamedTuple):
    values: Floats
    season: Floats
    local: Floats  # the level that the neighbours suggest, without the season
    misses: Floats  # from season + local; 0 for a value between the levels before and after it, as at a step
    noise_scale: Floats  # the noise at each value, as a multiple of the series' own
    resolution: Floats
    is_steady: Bools  # whether `local` is the slow trend, and owes nothing to the neighbours

    @property
    def expected(self) -> Floats:
        return self.season + self.local

    @property
    def residuals(self) -> Floats:
        return (self.values - self.season - self.local) / self.noise_scale

    @property
    def is_lone(self) -> Bools:
        """Whether each value misses the levels on both sides of it."""
        return np.abs(self.misses) > LONE * np.abs(self.values - self.expected)

    def of(self, series: int) -> "Expectation":
        return Expectation._make(part[series] for part in self)


def expect(values: Floats, times: Floats, step: float | None) -> Expectation:
    """`step` is the usual time between values, in seconds; None if the times are not those of a clock."""
    pattern = season(values, times, step) if step else np.zeros(values.shape)
    rest = values - pattern
    before, after, near = either_side(rest)
    slow = slow_trend(rest)
    is_steady = np.abs(rest - slow).mean(axis=1) < np.abs(rest - near).mean(axis=1)
    local = np.where(is_steady[:, None], slow, near)
    noise = noise_scale(rest - local, pattern + local)
    beyond = np.abs(rest - rest.clip(np.minimum(before, after), np.maximum(before, after)))
    beyond *= 1 + (beyond > np.abs(after - before))  # at a step, only the nearer side can judge
    misses = (rest - local).clip(-beyond, beyond)
    return Expectation(values, pattern, local, misses, noise, resolution(values), is_steady)


def slow_trend(values: Floats) -> Floats:
    return trend(values, max(values.shape[1] // TREND_PARTS, 2 * FEWEST))


def noise_scale(residuals: Floats, level: Floats) -> Floats:
    """How the noise grows with the level, as that of counts and prices does."""
    sizes, size = np.abs(residuals), residuals.shape[1]
    sizes = np.minimum(sizes, np.sort(sizes)[:, -max(size // WILD_ONE_IN, FEWEST_WILD), None])
    height = level - level.mean(axis=1, keepdims=True)
    slope = (height * sizes).sum(axis=1) / ((height**2).sum(axis=1) + TINY)
    return np.asarray(np.maximum(1 + height * (slope / (sizes.mean(axis=1) + TINY))[:, None], LEAST_SCALE))
