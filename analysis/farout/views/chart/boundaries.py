"""The lines between the classes of a plane, and how each fares by the plain sum and by the squashed one."""

from typing import NamedTuple

import numpy as np

from farout.labels.margins import as_signs, margin_sum, squashed_sum
from farout.result import Result
from farout.samples import sample_path
from farout.scoring.displays import Plane
from farout.views.chart.axis import Axis
from farout.views.chart.plot import Cell, Layer

# The two lines that sample:two-lines was made for. Each is where a column is 0; red is on the plus side.
EXAMPLE = {"line 1": "x", "line 2": "y"}
NAMED_AT = (0.75, 0.4)  # of the way along each line, so that names don't meet where lines do


class MarginSums(NamedTuple):
    line: str
    errors: int
    plain: float
    squashed: float


def plane_of(result: Result, across: str | None) -> Plane | None:
    plane = result.plane(across)
    if not plane or result.table.path != sample_path("two-lines") or set(plane.titles) != {*EXAMPLE.values()}:
        return plane
    side = 1.0 if plane.class_names[1] == "red" else -1.0
    x, y = plane.titles
    lines = {name: (0.0, side * (x == column), side * (y == column)) for name, column in EXAMPLE.items()}
    return plane._replace(lines=lines)


def sums(plane: Plane) -> list[MarginSums]:
    """Each line's errors and sums of margins. Margins exist only between two classes."""
    if len(plane.class_names) != 2:
        return []
    drawn = np.isfinite(plane.values[0]) & np.isfinite(plane.values[1])
    (across, up), signs = (values[drawn] for values in plane.values), as_signs(plane.classes[drawn])
    with np.errstate(all="ignore"):  # values near the largest float
        margins = {name: signs * (a + b * across + c * up) for name, (a, b, c) in plane.lines.items()}
        return [
            MarginSums(name, int(np.sum(own <= 0)), margin_sum(own), squashed_sum(own))
            for name, own in margins.items()
        ]


def boundaries(plane: Plane, x: Axis, y: Axis) -> tuple[list[Layer], list[tuple[Cell, str, str]]]:
    """Each line from edge to edge, and its name. plotext can't take a line that runs far beyond them."""
    layers, captions, sides = [], [], (np.array([x.low, x.high]), np.array([y.low, y.high]))
    for place, (name, (a, b, c)) in enumerate(plane.lines.items()):
        with np.errstate(all="ignore"):  # a line may be parallel to an edge
            xs = np.append(sides[0], -(a + c * sides[1]) / b)
            ys = np.append(-(a + b * sides[0]) / c, sides[1])
        inside = np.flatnonzero((xs >= x.low) & (xs <= x.high) & (ys >= y.low) & (ys <= y.high))
        if len(inside):
            ends = inside[np.lexsort((-ys[inside], xs[inside]))[[0, -1]]]
            layers.append(Layer("line", xs[ends], ys[ends], f"line {place}", name))
            cells, share = np.array([x.position(xs[ends]), y.position(ys[ends])]), NAMED_AT[place % 2]
            across, up = (cells @ [1 - share, share]).astype(int).tolist()
            captions.append(((across, up), name, f"line {place}"))
    return layers, captions
