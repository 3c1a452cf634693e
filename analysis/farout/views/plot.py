"""Rows binned to the cells of a chart.

Each cell keeps its highest score, so no flagged row is thinned away and a new threshold needs no new binning.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from farout.arrays import Bools, Floats, Ints, blocks
from farout.result import Result
from farout.views.axis import Axis
from farout.views.boundaries import boundaries, plane_dimensions
from farout.views.dimensions import Dimension, View, across, measured
from farout.views.ranking import decided_scores
from farout.work import advance

MOST_KINDS = 6  # more groups than this can't be told apart by their markers
Cell = tuple[int, int]  # up from the bottom, then across from the left


@dataclass(frozen=True)
class Plot:
    """A scatter chart, or with no `y` a histogram. The arrays are indexed by Cell."""

    x: Axis
    y: Axis | None
    dimensions: Sequence[Dimension]  # across, then up
    counts: Ints
    highest: Floats  # score
    rows: Ints  # the row with that score; -1 where the cell is empty
    kinds: Ints  # the commonest group or class
    kind_names: Sequence[str]
    column: str = ""  # whose values it shows
    by_strips: bool = False  # each group has a strip of its own, and so can have its own fences
    boundaries: Mapping[str, Bools] = field(default_factory=dict)  # by model
    band: Bools | None = None  # the cells in which a series is expected
    events: Sequence[tuple[str, int, int]] = ()  # each one's kind, and its first and last cell across

    def locate(self, row: int) -> Cell | None:
        across, *up = (dimension.values[row : row + 1] for dimension in self.dimensions)
        if np.isnan(self.dimensions[-1].values[row]):  # as in the binning, such a row is not drawn
            return None
        return int(self.y.cell(up[0])[0]) if self.y else 0, int(_columns(self.x, across)[0])

    def nearest(self, cell: Cell) -> int | None:
        """The most unusual row of the nearest cell that has any."""
        ups, columns = np.nonzero(self.rows >= 0)
        if not len(ups):
            return None
        # Cells are twice as tall as they are wide.
        best = np.argmin((2 * (ups - cell[0])) ** 2 + (columns - cell[1]) ** 2)
        return int(self.rows[ups[best], columns[best]])


def first_column(result: Result) -> str:
    """The column most worth a look: that of the top finding."""
    numeric = result.measured or result.columns
    blamed = [finding.column for finding in result.top(1) if finding.column in numeric]
    return (blamed or numeric)[0]


def make_plot(result: Result, view: View, width: int, height: int) -> Plot:
    """Bin the rows to a canvas of this size. The vertical axis' labels take their share of the width."""
    if len(result.columns) > 1:
        result = result.only(view.column)
    scores, cut = decided_scores(result), result.method.threshold.cut(result.method.threshold.default)
    fences = np.ravel(result.rough_fences(view.column) or ())[:200].tolist()
    value = measured(view.column, result.table.numbers(view.column).values, view.log)
    if view.histogram:
        x = value.axis(width - 8, view, result.scores, cut, fences)
        return replace(binned(x, None, [value], scores), column=view.column)
    groups = result.groups
    kinds = groups.codes
    names = [groups.title(group) for group in range(groups.count)] if 1 < groups.count <= MOST_KINDS else []
    if plane := result.plane(view.x if isinstance(view.x, str) else None):
        dimensions, kinds = plane_dimensions(plane, result.scores, view.log), plane.classes
        names = list(plane.class_names)
        view = replace(view, bulk=bool(view.bulk))  # the far rows are the point of this chart
    else:
        dimensions = [across(result, view), value]
    y = dimensions[1].axis(height, view, result.scores, cut, fences)
    labels = len(y.side_ticks()[0][1])
    x = dimensions[0].axis(max(width - labels - 1, 8), view, result.scores, cut)
    by_strips = bool(groups.by) and x.scale == "names" and x.title == " / ".join(groups.by)
    plot = binned(x, y, dimensions, scores, kinds, [] if by_strips else names)
    return replace(
        plot,
        column=view.column,
        by_strips=by_strips,
        boundaries=boundaries(plane, x, y) if plane else {},
    )


def _columns(x: Axis, values: Floats) -> Ints:
    return x.cell(np.where(np.isnan(values), x.low, values))  # a row with no x still shows, at the left edge


def binned(
    x: Axis,
    y: Axis | None,
    dimensions: Sequence[Dimension],
    scores: Floats,
    kinds: Ints | None = None,
    kind_names: Sequence[str] = (),
) -> Plot:
    shape = y.cells if y else 1, x.cells
    size, sorts = shape[0] * shape[1], max(len(kind_names), 1)
    counts, highest, rows = np.zeros(size * sorts, np.intp), np.full(size, -np.inf), np.full(size, -1)
    for block in blocks(len(scores)):
        advance("Plotting", block.start / len(scores))
        shown = block.start + np.flatnonzero(~np.isnan(dimensions[-1].values[block]))
        cells = _columns(x, dimensions[0].values[shown])
        if y:
            cells += y.cell(dimensions[1].values[shown]) * x.cells
        counts += np.bincount(
            cells * sorts + kinds[shown] if kinds is not None and kind_names else cells,
            minlength=size * sorts,
        )
        points = np.fmax(scores[shown], -np.inf)
        np.maximum.at(highest, cells, points)
        best = points == highest[cells]
        rows[cells[best]] = shown[best]
    by_kind = counts.reshape(*shape, sorts)
    totals, commonest = by_kind.sum(axis=2), by_kind.argmax(axis=2)
    return Plot(x, y, dimensions, totals, highest.reshape(shape), rows.reshape(shape), commonest, kind_names)
