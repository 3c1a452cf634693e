"""The box plot adjusted for skew: each fence is stretched or shrunk by the medcouple."""

from dataclasses import replace

import numpy as np

from farout.arrays import Floats
from farout.methods import iqr
from farout.methods.medcouple import medcouple
from farout.scoring.band import Band
from farout.scoring.column_method import ColumnMethod
from farout.scoring.method import Settings


def fit(ordered: Floats, settings: Settings) -> Band:
    box, skew = iqr.fit(ordered, settings), medcouple(ordered)
    return replace(
        box,
        low_unit=box.low_unit * np.exp(np.where(skew >= 0, -4, -3) * skew),
        high_unit=box.high_unit * np.exp(np.where(skew >= 0, 3, 4) * skew),
    )


METHOD = ColumnMethod(
    name="adjbox",
    purpose="the box plot's rule, for skewed data",
    source="Hubert and Vandervieren (2008)",
    statement="values beyond the fences of the skew-adjusted box plot with coefficient {threshold}",
    threshold=iqr.METHOD.threshold,
    chance=iqr.chance,
    fit=fit,
)
