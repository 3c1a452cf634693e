"""The chart for a view."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from farout.arrays import Bools
from farout.result import Result
from farout.scoring.displays import ExpectedBand
from farout.views.chart.axis import Dimension
from farout.views.chart.bars import histogram, label_bars
from farout.views.chart.boundaries import plane_of
from farout.views.chart.dimensions import (
    SINGLE_COLUMN_KINDS,
    charted,
    dimension,
    is_labels,
    plane_data,
    scatter_data,
)
from farout.views.chart.extents import Selection
from farout.views.chart.plot import Plot
from farout.views.chart.scatter import scatter
from farout.views.chart.view import View
from farout.views.queue import Queue

MOST_FENCES = 200
MOST_KEPT = 12  # plots


class Plotter:
    """Plots one fit, and remembers its work: most steps to another finding need no pass over the rows."""

    def __init__(self, queue: Queue, among: Bools | None = None) -> None:
        """`among` tells the rows to draw."""
        self._queue, self._result, self._among = queue, queue.result, among
        self._plots: dict[tuple[View, tuple[int, int], bool], Plot] = {}
        self._course: tuple[str, ExpectedBand] | None = None

    def plot(self, view: View, size: tuple[int, int]) -> Plot:
        """`size` is that of the canvas with the labels on its left."""
        keys = {True: (view, size, True), False: (replace(view, centre=0, labels=()), size, False)}
        plot = self._plots.get(keys[True]) or self._plots.get(keys[False]) or self._made(view, size)
        self._plots = dict([*self._plots.items(), (keys[plot.is_centred], plot)][-MOST_KEPT:])
        return plot

    def _made(self, view: View, size: tuple[int, int]) -> Plot:
        result, table, among = self._result, self._result.table, self._among
        if not view.histogram and (plane := plane_of(result, view.across)):
            scored = ~np.isnan(result.scores)
            shown = Selection(table.rows, np.flatnonzero(scored if among is None else scored & among))
            return scatter(plane_data(plane), view, size, shown, self._far_rows(()), ())
        view = replace(view, column=charted(result, view))
        shown = Selection(table.rows, None if among is None else np.flatnonzero(among))
        if is_labels(result, view.column):
            return label_bars(table.labels(view.column), view, size, shown)
        values = dimension(result, view.column, log=bool(view.log))
        fences = values.placed(np.ravel(result.rough_fences(view.column) or ())[:MOST_FENCES]).tolist()
        if view.histogram:
            return histogram(values, view, size, shown, self._far_rows([view.column]), fences)
        points = scatter_data(result, view, self._course_of)
        if points.rows is not None:
            shown = Selection(table.rows, points.rows if among is None else points.rows[among[points.rows]])
        view = self._with_event(view, points.x) if points.is_around_centre else view
        is_far = self._far_rows([view.column, points.x.column, *view.evidence])
        is_about_fences = points.y.column and not points.band and view.kind in SINGLE_COLUMN_KINDS
        return scatter(points, view, size, shown, is_far, fences if is_about_fences else ())

    def _with_event(self, view: View, times: Dimension) -> View:
        """A finding deep in a long event, such as a stuck reading, shows only beside the event's ends."""
        for event in self._queue.events if view.last is None and view.zoom <= 0 else ():
            if (event.kind, event.column) == (view.kind, view.column):
                first, last = event.first_row - 1, event.last_row - 1
                start, moment, end = times.of(np.array([first, view.centre, last]))
                if start <= moment <= end:
                    return replace(view, centre=first, last=last)
        return view

    def _course_of(self, column: str, row: int) -> ExpectedBand | None:
        if (known := self._course) and known[0] == column and row in known[1].rows:
            return known[1]
        if course := self._result.course(column, row):
            self._course = column, course
        return course

    def _far_rows(self, columns: Sequence[str]) -> Bools:
        """The rows flagged at the default threshold, so that the axes hold still when the user's moves."""
        hits, scale = self._queue.hits, self._result.method.threshold
        is_far = np.zeros(self._result.table.rows, bool)
        is_far[hits.rows[self._queue.in_columns(columns) & (hits.scores > scale.as_score(scale.default))]] = (
            True
        )
        return is_far


def first_view(queue: Queue, result: Result) -> View:
    """The view of what is most unusual, flagged or not; with no such thing, of a column that has changed."""
    if not len(queue.hits):
        changed = [change.column for change in result.changes if change.breaking]
        names = [*changed, *result.measured, *result.columns, *result.table.names]
        return View(next(name for name in names if name and name in result.table.names))
    return View("").about(queue.item(0, result))
