"""Distance from the mean, in population standard deviations."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from farout.arrays import Bools, Floats
from farout.methods.band import Band, normal_tails
from farout.methods.base import ColumnMethod, Settings
from farout.methods.threshold import Threshold
from farout.moments import mean_and_sd


@dataclass(frozen=True, kw_only=True)
class ZBand(Band):
    size: int

    def remarks(self, cut: float) -> Mapping[str, Bools]:
        out_of_reach = np.full(len(self.low), self.size - 1 <= cut**2)  # no z exceeds √(n − 1)
        warning = f"too few values for any z-score to pass {cut:g}, so zscore cannot fire; try auto or mad"
        return {**super().remarks(cut), warning: out_of_reach}


def fit(ordered: Floats, _: Settings) -> Band:
    mean, sd = mean_and_sd(ordered)
    return ZBand(mean, mean, sd, sd, size=ordered.shape[1])


METHOD = ColumnMethod(
    name="zscore",
    purpose="the textbook rule: far from the mean",
    source="the three-sigma rule",
    statement="values more than {threshold} population standard deviations from the mean",
    threshold=Threshold(3, "standard deviations"),
    chance=normal_tails,
    fit=fit,
    fewest=2,
)
