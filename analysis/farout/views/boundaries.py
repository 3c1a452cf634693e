"""A method's own plane, as a chart's dimensions and the cells that its lines pass through."""

from dataclasses import replace

import numpy as np

from farout.arrays import Bools, Floats
from farout.scoring.exhibits import Plane
from farout.views.axis import Axis
from farout.views.dimensions import Dimension, measured

MARGIN = 0.08


def plane_dimensions(plane: Plane, scores: Floats, log: bool) -> list[Dimension]:
    up = measured(plane.titles[1], plane.values[1], log and bool(plane.columns))
    scored_only = np.where(np.isnan(scores), np.nan, up.values)
    return [Dimension(plane.titles[0], plane.values[0], margin=MARGIN), replace(up, values=scored_only)]


def boundaries(plane: Plane, x: Axis, y: Axis) -> dict[str, Bools]:
    with np.errstate(all="ignore"):  # values near the largest float
        across, up = np.meshgrid(x.centres(), y.centres())
        return {name: _zero_line(a + b * across + c * up) for name, (a, b, c) in plane.lines.items()}


def _zero_line(log_odds: Floats) -> Bools:
    """Of each two neighbouring cells on opposite sides, the one nearer to the boundary."""
    line = np.zeros(log_odds.shape, bool)
    for odds, marks in ((log_odds, line), (log_odds.T, line.T)):
        before, after = odds[:-1], odds[1:]
        crossed = ((before > 0) & (after <= 0)) | ((before <= 0) & (after > 0))
        marks[:-1] |= crossed & (abs(before) <= abs(after))
        marks[1:] |= crossed & (abs(before) > abs(after))
    return line
