"""The plane on which two classes and the lines between them are drawn."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from farout.arrays import Bools, Floats, Ints
from farout.result import Result
from farout.scoring.labels import LabelScores
from farout.stats.logistic.model import INTERCEPT
from farout.views.axis import Axis
from farout.views.dimensions import Dimension, View, measured

DRAWN = ("ordinary", "squashed")
LogOdds = Callable[[Floats, Floats], Floats]  # at points across and up


@dataclass(frozen=True)
class Plane:
    dimensions: list[Dimension]
    classes: Ints
    class_names: list[str]
    models: Mapping[str, LogOdds]

    def boundaries(self, x: Axis, y: Axis) -> dict[str, Bools]:
        with np.errstate(all="ignore"):  # values near the largest float
            across, up = np.meshgrid(x.centres(), y.centres())
            return {name: _zero_line(log_odds(across, up)) for name, log_odds in self.models.items()}


def class_plane(result: Result, view: View) -> Plane:
    """The predictors themselves where there are two numeric ones, and else the two models' scores."""
    scored = result.scored
    assert isinstance(scored, LabelScores)
    names: Sequence[str] = sorted(result.columns, key=lambda name: name != view.x)
    models: dict[str, LogOdds]
    if len(names) == 2 and set(result.models["ordinary"].coefficients) == {*names, INTERCEPT}:
        dimensions = [measured(result, names[0], log=False), measured(result, names[1], view.log)]
        models = {name: _linear(result.models[name].coefficients, *names) for name in DRAWN}
    else:
        dimensions = [Dimension(f"{name} log-odds", scored.log_odds(name)) for name in reversed(DRAWN)]
        models = {"ordinary": lambda _, up: up, "squashed": lambda across, _: across}
    scored_only = np.where(np.isnan(result.scores), np.nan, dimensions[1].values)
    dimensions = [replace(dimensions[0], margin=0.08), replace(dimensions[1], values=scored_only)]
    return Plane(dimensions, (scored.positive == 1).astype(np.intp), list(scored.classes), models)


def _linear(coefficients: Mapping[str, float], first: str, second: str) -> LogOdds:
    return lambda across, up: (
        coefficients[INTERCEPT] + coefficients[first] * across + coefficients[second] * up
    )


def _zero_line(log_odds: Floats) -> Bools:
    """Of each two neighbouring cells on opposite sides, the one nearer to the boundary."""
    line = np.zeros(log_odds.shape, bool)
    for odds, marks in ((log_odds, line), (log_odds.T, line.T)):
        before, after = odds[:-1], odds[1:]
        crossed = ((before > 0) & (after <= 0)) | ((before <= 0) & (after > 0))
        marks[:-1] |= crossed & (abs(before) <= abs(after))
        marks[1:] |= crossed & (abs(before) > abs(after))
    return line
