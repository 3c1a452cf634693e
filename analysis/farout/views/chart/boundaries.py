"""The lines between the classes of a plane, and how each fares by the plain sum and by the squashed one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from farout.arrays import Ints
from farout.labels.margins import as_signs, margin_sum, squashed_sum
from farout.samples import sample_path
from farout.scoring.displays import Plane
from farout.table.columns import fold_label
from farout.views.chart.axis import Axis
from farout.views.chart.dimensions import corrected
from farout.views.chart.plot import Cell, Layer
from farout.views.queue import Queue

# The two lines that sample:two-lines was made for. Each is where a column is 0; red is on the plus side.
EXAMPLE = {"line 1": "x", "line 2": "y"}
MOST_REFITTED = 50_000  # rows
NAMED_AT = (0.75, 0.4)  # of the way along each line, so that names don't meet where lines do


class MarginSums(NamedTuple):
    line: str
    errors: int
    plain: float
    squashed: float


def plane_of(queue: Queue, across: str | None) -> Plane | None:
    """The method's plane, with the corrections made and its lines fitted to the rows that are left."""
    if not (plane := queue.result.plane(across)):
        return None
    is_cleaned = len(queue.cleaning.dropped) or len(queue.cleaning.edits.rows)
    plane = _cleaned(plane, queue) if is_cleaned else plane
    if queue.result.table.path != sample_path("two-lines") or set(plane.titles) != {*EXAMPLE.values()}:
        return _refitted(plane, _remaining(plane, queue)) if is_cleaned and len(plane.lines) == 2 else plane
    side = 1.0 if plane.class_names[1] == "red" else -1.0
    x, y = plane.titles
    lines = {name: (0.0, side * (x == column), side * (y == column)) for name, column in EXAMPLE.items()}
    return plane._replace(lines=lines)


def _cleaned(plane: Plane, queue: Queue) -> Plane:
    cleaning, classes, label = queue.cleaning, plane.classes.copy(), queue.result.spec.label
    if label and len(rows := cleaning.changed(label)):
        labels = corrected(queue, label).labels(label)
        known = {fold_label(name): place for place, name in enumerate(plane.class_names)}
        news = np.array([known.get(fold_label(name), -1) for name in labels.names])[labels.codes[rows]]
        classes[rows] = np.where(news < 0, classes[rows], news)
    x, y = map(cleaning.numbers, plane.titles) if plane.columns else plane.values
    return plane._replace(values=(x, y), classes=classes)


def _remaining(plane: Plane, queue: Queue) -> Ints:
    is_left = np.isfinite(plane.values[0]) & np.isfinite(plane.values[1]) & ~np.isnan(queue.result.scores)
    is_left[queue.cleaning.dropped] = False
    return np.flatnonzero(is_left)


def _refitted(plane: Plane, rows: Ints) -> Plane:
    from farout.labels.binomial import fit_ordinary
    from farout.labels.scaling import Scaling
    from farout.labels.squashed import fit_squashed

    rows = rows[:: len(rows) // MOST_REFITTED + 1]
    points, classes = np.column_stack([own[rows] for own in plane.values]), plane.classes[rows]
    if len(np.unique(classes)) != 2:
        return plane
    scaling, (constant, *slopes) = Scaling.of(points), plane.lines["squashed"]
    design, to_own = scaling.design(points), scaling.to_own_units()
    start = np.linalg.solve(to_own, [*slopes, constant]).astype(float)
    squashed = fit_squashed(design, classes, np.ones(len(rows)), start)
    fits = {"ordinary": fit_ordinary(design, as_signs(classes), squashed).line, "squashed": squashed}
    return plane._replace(
        lines={name: tuple(np.roll(to_own @ line, 1).tolist()) for name, line in fits.items()}
    )


def sums(plane: Plane, queue: Queue) -> list[MarginSums]:
    """Each line's errors and sums of margins. Margins exist only between two classes."""
    if len(plane.class_names) != 2:
        return []
    drawn = _remaining(plane, queue)
    (across, up), signs = (values[drawn] for values in plane.values), as_signs(plane.classes[drawn])
    with np.errstate(all="ignore"):  # values near the largest float
        margins = {name: signs * (a + b * across + c * up) for name, (a, b, c) in plane.lines.items()}
        return [
            MarginSums(name, int(np.sum(own <= 0)), margin_sum(own), squashed_sum(own))
            for name, own in margins.items()
        ]


def winner(sums: Sequence[MarginSums]) -> str:
    """The line with the fewest errors, unless they tie."""
    return min(sums, key=lambda own: own.errors).line if len({own.errors for own in sums}) > 1 else ""


def boundaries(plane: Plane, best: str, x: Axis, y: Axis) -> tuple[list[Layer], list[tuple[Cell, str, str]]]:
    """Each line from edge to edge, and its name. plotext can't take a line that runs far beyond them."""
    layers, captions, sides = [], [], (np.array([x.low, x.high]), np.array([y.low, y.high]))
    for place, (name, (a, b, c)) in enumerate(plane.lines.items()):
        with np.errstate(all="ignore"):  # a line may be parallel to an edge
            xs = np.append(sides[0], -(a + c * sides[1]) / b)
            ys = np.append(-(a + b * sides[0]) / c, sides[1])
        inside = np.flatnonzero((xs >= x.low) & (xs <= x.high) & (ys >= y.low) & (ys <= y.high))
        if len(inside):
            ends = inside[np.lexsort((-ys[inside], xs[inside]))[[0, -1]]]
            cells, share = np.array([x.position(xs[ends]), y.position(ys[ends])]), NAMED_AT[place % 2]
            look = f"line {int(name == best) if best else place}"
            layers.append(Layer("line", cells[0], cells[1], look, name))
            across, up = (cells @ [1 - share, share]).astype(int).tolist()
            captions.append(((across, up), f"{name} wins" if name == best else name, look))
    return layers, captions
