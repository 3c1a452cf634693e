"""The chart for a view."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from farout.arrays import Bools, no_rows
from farout.result import Result
from farout.scoring.displays import ExpectedBand
from farout.views.chart.axis import Dimension
from farout.views.chart.bars import histogram, label_bars, shapes
from farout.views.chart.boundaries import MarginSums, plane_of, sums, winner
from farout.views.chart.dimensions import (
    LABEL_KINDS,
    SINGLE_COLUMN_KINDS,
    charted,
    corrected,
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
        self._plane = cache(lambda across: plane_of(queue, across))

    def sums(self, across: str | None) -> list[MarginSums]:
        return sums(plane, self._queue) if (plane := self._plane(across)) else []

    def plot(self, view: View, size: tuple[int, int]) -> Plot:
        """`size` is that of the canvas with the labels on its left."""
        keys = {True: (view, size, True), False: (replace(view, centre=0, labels=()), size, False)}
        plot = self._plots.get(keys[True]) or self._plots.get(keys[False]) or self._made(view, size)
        self._plots = dict([*self._plots.items(), (keys[plot.is_centred], plot)][-MOST_KEPT:])
        return plot

    def _made(self, view: View, size: tuple[int, int]) -> Plot:
        queue, result, shown = self._queue, self._result, self._shown()
        if not view.histogram and (plane := self._plane(view.across)):
            shown = shown.only(np.flatnonzero(~np.isnan(result.scores)))
            points = plane_data(plane, winner(self.sums(view.across)))
            return scatter(points, view, size, shown, self._far_rows(()), (), no_rows())
        view = replace(view, column=charted(result, view))
        if view.kind in LABEL_KINDS or is_labels(result, view.column):
            return self._bars(view, size, shown)
        values = dimension(queue, view.column, log=bool(view.log))
        fences = values.placed(np.ravel(result.rough_fences(view.column) or ())[:MOST_FENCES]).tolist()
        if view.histogram:
            return histogram(values, view, size, shown, self._far_rows([view.column]), fences)
        points = scatter_data(queue, view, self._far_rows([view.column]), self._course_of)
        shown = shown if points.rows is None else shown.only(points.rows)
        view = self._with_event(view, points.x) if points.is_around_centre else view
        is_far = self._far_rows([view.column, points.x.column, *view.evidence])
        is_about_fences = points.y.column and not points.band and view.kind in SINGLE_COLUMN_KINDS
        changed = queue.cleaning.changed(view.column)
        return scatter(points, view, size, shown, is_far, fences if is_about_fences else (), changed)

    def _shown(self) -> Selection:
        rows, dropped, is_dropped = self._result.table.rows, self._queue.cleaning.dropped, None
        if len(dropped):
            is_dropped = np.zeros(rows, bool)
            is_dropped[dropped] = True
        return Selection(rows, None if self._among is None else np.flatnonzero(self._among), is_dropped)

    def _bars(self, view: View, size: tuple[int, int], shown: Selection) -> Plot:
        labels, title = corrected(self._queue, view.column).labels(view.column), f"rows by {view.column}"
        if view.kind == "pattern":
            labels, title = shapes(labels), f"rows by the shape of {view.column}"
        elif view.kind == "dependency" and view.evidence:
            others = self._result.table.labels(view.evidence[0])
            code = others.codes[view.centre]
            shown = shown.only(np.flatnonzero(others.codes == code))
            title = f"{view.column} where {view.evidence[0]} is {others.names[code]}"
        return label_bars(labels, view, size, shown, title)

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
        queue, scale = self._queue, self._result.method.threshold
        is_high = queue.in_columns(columns) & (queue.hits.scores > scale.as_score(scale.default))
        is_far = np.zeros(self._result.table.rows, bool)
        is_far[queue.hits.rows[is_high]] = True
        for name in filter(None, columns):
            is_far[queue.cleaning.changed(name)] = False
        return is_far


def first_view(queue: Queue, result: Result) -> View:
    """The view of what is most unusual, flagged or not; with no such thing, of a column that has changed."""
    if not len(queue.hits):
        changed = [change.column for change in result.changes if change.breaking]
        names = [*changed, *result.measured, *result.columns, *result.table.names]
        return View(next(name for name in names if name and name in result.table.names))
    return View("").about(queue.item(0, result))
