"""The modified z-score: distance from the median, in robust standard deviations."""

import numpy as np

from farout.arrays import Floats
from farout.scoring.band import Band, normal_tails, tied
from farout.scoring.column_method import ColumnMethod
from farout.scoring.method import Settings
from farout.scoring.threshold import Threshold
from farout.stats.spread import MAD_TO_SD, distances, quantile, spread_despite_ties


def fit(ordered: Floats, _: Settings) -> Band:
    median = quantile(ordered, 0.5)
    apart = distances(ordered, median)
    spread = MAD_TO_SD * quantile(apart, 0.5)
    flat = (spread == 0) & (apart[:, -1] > 0)
    if flat.any():
        spread = np.where(flat, spread_despite_ties(apart), spread)
    return Band(median, median, spread, spread, {tied("MAD"): flat})


METHOD = ColumnMethod(
    name="mad",
    purpose="the robust z-score: far from the median",
    source="Iglewicz and Hoaglin (1993)",
    statement="values more than {threshold} scaled median absolute deviations (1.4826 MAD) from the median",
    threshold=Threshold(3.5, "robust standard deviations"),
    chance=lambda z, _: normal_tails(z),
    fit=fit,
)
