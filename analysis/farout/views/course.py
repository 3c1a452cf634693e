"""The chart of one series: its values in time, the band in which they are expected, and its events."""

from dataclasses import replace

import numpy as np

from farout.arrays import Bools, scratch
from farout.result import Result
from farout.scoring.exhibits import Course
from farout.views.axis import Axis
from farout.views.dimensions import Dimension, View
from farout.views.plot import Plot, binned, first_column
from farout.views.ranking import decided_scores


def most_eventful(result: Result) -> tuple[str, int]:
    """The column and row (from 0) of the top finding or event."""
    found = [(each.score, each.column, each.row) for each in result.top(1)]
    found += [(each.score, each.column, each.first_row) for each in result.events[:1]]
    _, column, row = max(found, default=(0, "", 1))
    return column if column in result.measured else first_column(result), row - 1


def course_plot(result: Result, column: str, row: int, width: int, height: int) -> Plot | None:
    """Of the series that holds this row; None if the table is not a set of series.

    Where the row is a spike that would be lost among the cycles, only the stretch around it is shown.
    """
    if not (course := result.course(column, row)):
        return None
    plot = _plot(result, column, course, width, height)
    cell = plot.locate(row)
    if not cell or plot.band is None or not plot.band[cell] or len(course.rows) <= width:
        return plot
    if not any(found.kind == "spike" for found in result.findings_in([row])[row]):
        return plot
    start = np.clip(np.flatnonzero(course.rows == row)[0] - width // 2, 0, len(course.rows) - width)
    near = slice(start, start + width)
    close = Course(*course[:3], course.rows[near], course.times[near], course.low[near], course.high[near])
    return _plot(result, column, close, width, height, f" around row {row + 1:,}")


def _plot(result: Result, column: str, course: Course, width: int, height: int, where: str = "") -> Plot:
    times, values = scratch(2 * result.table.rows).reshape(2, -1)
    times[:] = values[:] = np.nan
    times[course.rows], values[course.rows] = course.times, result.table.numbers(column).values[course.rows]
    title = f"{column} for {' / '.join(course.group)}" if course.group else column
    across = Dimension(course.across + where, times, "date" if course.in_seconds else "linear")
    dimensions, scores = [across, Dimension(title, values)], decided_scores(result.only(column))
    # The bulk is what is not flagged, and a series' quiet rows have no score at all.
    bulk, view = np.nan_to_num(scores), View(column)
    y = dimensions[1].axis(height, view, bulk, result.cut)
    x = across.axis(
        max(width - len(y.side_ticks()[0][1]) - 1, 8), replace(view, bulk=False), bulk, result.cut
    )
    events = []
    for event in result.events:
        ends = times[[event.first_row - 1, event.last_row - 1]]
        if (event.column == column or event.column not in result.measured) and not np.isnan(ends).all():
            first, last = x.cell(np.where(np.isnan(ends), [x.low, x.high], ends)).tolist()
            events.append((event.kind, first, last))
    return replace(binned(x, y, dimensions, scores), column=column, band=_band(course, x, y), events=events)


def _band(course: Course, x: Axis, y: Axis) -> Bools:
    lowest, highest = np.full(x.cells, y.cells), np.full(x.cells, -1)
    known = ~np.isnan(course.low + course.high)
    columns = x.cell(course.times[known])
    np.minimum.at(lowest, columns, y.cell(course.low[known].clip(y.low, y.high)))
    np.maximum.at(highest, columns, y.cell(course.high[known].clip(y.low, y.high)))
    ups = np.arange(y.cells)[:, None]
    return (lowest <= ups) & (ups <= highest)
