"""Limits that the user knows."""

from dataclasses import dataclass

import numpy as np

from farout.arrays import Floats, Ints
from farout.errors import InputError
from farout.messages import Option
from farout.scoring.column_method import ColumnMethod
from farout.scoring.columns import ColumnFit
from farout.scoring.method import Param, Settings
from farout.scoring.threshold import Threshold


@dataclass(frozen=True)
class Limits(ColumnFit):
    """Scores the distance beyond a limit, in the column's own units."""

    is_given = True

    lower: Floats
    upper: Floats

    def score(self, values: Floats, group: Ints | int) -> Floats:
        return np.maximum(np.maximum(self.lower[group] - values, values - self.upper[group]), 0)

    def bounds(self, threshold: float) -> tuple[Floats, Floats]:
        return self.lower - threshold, self.upper + threshold


def fit(ordered: Floats, settings: Settings) -> Limits:
    lower, upper = settings["min"], settings["max"]
    if (lower, upper) == (-np.inf, np.inf):
        raise InputError(
            "range needs a limit: ",
            Option("params", "min=NUMBER", lead="add "),
            ", ",
            Option("params", "max=NUMBER"),
            " or both.",
        )
    if lower > upper:
        raise InputError(f"min ({lower:g}) is above max ({upper:g}). Swap them.")
    return Limits(np.full(len(ordered), lower), np.full(len(ordered), upper))


METHOD = ColumnMethod(
    name="range",
    purpose="limits that you know",
    source="your own limits",
    statement="values outside the range {min:.12g} to {max:.12g}, with a tolerance of {threshold}",
    threshold=Threshold(0, "tolerance beyond the limits", step=1),
    params=(
        Param("min", "the lowest valid value", float, -np.inf),
        Param("max", "the highest valid value", float, np.inf),
    ),
    fit=fit,
    fewest=1,
)
