"""The scale on which a column's series are judged: the logarithm, if they move by ratios."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from farout.arrays import Floats
from farout.stats.windows import median, resolution, sampled

FEWEST_STEPS = 24
PARTS = 4  # the steps are split by their level, and the lowest part is compared with the highest
WIDER = 8  # times the steps at the lowest levels, from which those at the highest call for logarithms


class Transform(NamedTuple):
    """The inverse hyperbolic sine: like the logarithm beyond the knee, and straight through zero."""

    knee: float | None = None  # without one, values stay as they are

    def apply(self, values: Floats) -> Floats:
        return self.knee * np.arcsinh(values / self.knee) if self.knee else values

    def undo(self, values: Floats) -> Floats:
        return self.knee * np.sinh(np.clip(values / self.knee, -300, 300)) if self.knee else values

    def plain(self, value: float) -> float:
        """One value in the column's units, without the error of the round trip."""
        return float(f"{self.undo(np.asarray(value)):.12g}") if self.knee else float(value)

    def miss(self, value: float, miss: float) -> float:
        """A value's distance from what was expected, in the column's units."""
        return self.plain(value) - self.plain(value - miss)


def fit_transform(matrices: Iterable[Floats]) -> Transform:
    """The knee is the level at which steps that grow with the level overtake those of the lowest values."""
    pairs = [np.stack([sampled(own[:, :-1]).ravel(), sampled(own[:, 1:]).ravel()]) for own in matrices]
    ends = np.hstack([np.empty((2, 0)), *pairs])
    ends = ends[:, ends.all(axis=0)]  # no ratio leads to or from zero
    if ends.shape[1] < FEWEST_STEPS:
        return Transform()
    # A step's level is that of its lesser end, so that spikes do not pass for growth.
    levels, steps = np.abs(ends).min(axis=0), np.abs(ends[1] - ends[0])
    bottom, top = np.sort(levels)[[len(levels) // PARTS, -len(levels) // PARTS]]
    lowest, highest = levels <= bottom, levels >= top
    rounding = resolution(ends[:1])[0, 0]
    low, high = max(median(steps[lowest]), rounding), median(steps[highest])
    if high < WIDER * low or median(levels[highest]) <= WIDER * median(levels[lowest]):
        return Transform()
    rate = high / median(levels[highest])
    return Transform(float(max(low - rate * median(levels[lowest]), rounding) / rate))
