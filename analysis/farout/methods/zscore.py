"""Distance from the mean, in population standard deviations."""

import math

from farout.arrays import Floats
from farout.scoring.band import Band, normal_tails
from farout.scoring.column_method import ColumnMethod
from farout.scoring.method import Settings
from farout.scoring.threshold import Threshold
from farout.stats.moments import mean_and_sd


def fit(ordered: Floats, _: Settings) -> Band:
    mean, sd = mean_and_sd(ordered)
    return Band(mean, mean, sd, sd, ceiling=math.sqrt(ordered.shape[1] - 1))


METHOD = ColumnMethod(
    name="zscore",
    purpose="the textbook rule: far from the mean",
    source="the three-sigma rule",
    statement="values more than {threshold} population standard deviations from the mean",
    threshold=Threshold(3, "standard deviations"),
    chance=lambda z, _: normal_tails(z),
    fit=fit,
    fewest=2,
)
