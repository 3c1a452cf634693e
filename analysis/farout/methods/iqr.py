"""Tukey's fences: distance beyond the quartiles, in interquartile ranges."""

import numpy as np

from farout.arrays import Floats
from farout.scoring.band import Band, normal_tails, tied
from farout.scoring.column_method import ColumnMethod
from farout.scoring.method import Settings
from farout.scoring.threshold import Threshold
from farout.stats.spread import distances, quantile, spread_despite_ties

NORMAL_IQR = 1.3489795
CEILINGS = {2: 0.5, 3: 1.0, 4: 3.0}  # in so few values, the farthest one drags its quartile along


def fit(ordered: Floats, _: Settings) -> Band:
    low, high = quantile(ordered, 0.25), quantile(ordered, 0.75)
    spread = high - low
    flat = (spread == 0) & (ordered[:, 0] < ordered[:, -1])
    if flat.any():
        spread = np.where(flat, NORMAL_IQR * spread_despite_ties(distances(ordered, low)), spread)
    return Band(low, high, spread, spread, {tied("IQR"): flat}, CEILINGS.get(ordered.shape[1], np.inf))


def chance(threshold: float, _: Settings) -> float:
    return normal_tails(NORMAL_IQR * (0.5 + threshold))


METHOD = ColumnMethod(
    name="iqr",
    purpose="the box plot's rule: far beyond the quartiles",
    source="Tukey (1977)",
    statement="values more than {threshold} interquartile ranges beyond the quartiles (linear, type 7)",
    threshold=Threshold(1.5, "interquartile ranges"),
    chance=chance,
    fit=fit,
    fewest=2,
    reads=(0.25, 0.75),
)
