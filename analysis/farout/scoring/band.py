"""The fit that the textbook rules share: a central band, and a unit in which distance from it is scored."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from farout.arrays import Bools, Floats, Ints
from farout.scoring.columns import ColumnFit


@dataclass(frozen=True)
class Band(ColumnFit):
    low: Floats
    high: Floats
    low_unit: Floats
    high_unit: Floats
    caveats: Mapping[str, Bools] = field(default_factory=dict)
    ceiling: float = math.inf  # the highest score that so few values can give

    def score(self, values: Floats, group: Ints | int) -> Floats:
        # The allowance for rounding keeps a value that is exactly on a fence from being flagged.
        noise = self._noise[group]
        below = (self.low[group] - noise - values) / (self.low_unit[group] + noise)
        above = (values - noise - self.high[group]) / (self.high_unit[group] + noise)
        return np.maximum(np.maximum(below, above), 0)

    def bounds(self, threshold: float) -> tuple[Floats, Floats]:
        noise = self._noise * (1 + threshold) / 2
        return tidy(self.low - threshold * self.low_unit, noise), tidy(
            self.high + threshold * self.high_unit, noise
        )

    def remarks(self, threshold: float) -> Mapping[str, Bools]:
        warning = f"too few values for any score to pass {threshold:g}, so this method cannot fire"
        return {**self.caveats, warning: np.full(len(self.low), self.ceiling <= threshold)}

    @cached_property
    def _noise(self) -> Floats:
        size: Floats = np.maximum(abs(self.low), abs(self.high)) + self.high_unit + self.low_unit
        return 4 * np.spacing(size)


def tidy(values: Floats, noise: Floats) -> Floats:
    """18.5 for 18.499999999999996: the values to ten decimals, where rounding error is all that differs."""
    rounded = np.round(values, 10)
    return np.where(abs(rounded - values) <= noise, rounded, values)


def tied(measure: str) -> str:
    return f"ties make the {measure} zero, so the spread falls back on the mean absolute deviation"


def normal_tails(z: float) -> float:
    """The share of normal values that lie more than z standard deviations from the mean."""
    return math.erfc(z / math.sqrt(2))
