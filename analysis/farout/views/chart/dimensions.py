"""Which chart shows why: the column against its evidence, its moment, its groups, or a method's own plane."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from farout.arrays import Bools, Floats, Ints, no_rows, scratch
from farout.io.cleaned import Edits
from farout.recipes.mending import mended
from farout.result import Result
from farout.scan.dates.calendar import on_calendar
from farout.scoring.displays import ExpectedBand, Plane
from farout.stats.windows import GOLDEN
from farout.table import Role, Table
from farout.table.names import Hint, suggests
from farout.views.chart.axis import Dimension, Rows, logarithm
from farout.views.chart.differences import duration, excess, remainder
from farout.views.chart.view import ROW, View
from farout.views.queue import Queue
from farout.wording import YEARS

TIME_KINDS = ("spike", "stuck")  # the kinds of finding that only their neighbours in time explain
LABEL_KINDS = ("spelling", "pattern", "dependency")  # these are explained by how many rows have each label
SINGLE_COLUMN_KINDS = ("", "extreme", "code")  # these need no other column; "" is no finding
LOG_KINDS = ("context", "extreme", "unit")  # these get a log scale where it shows more
POSITIVE = 0.8  # of the values, for a log scale
SQUEEZED = 0.2  # and a linear one would put half of them in this share of the axis
WIDE_RANGE = 30  # above this ratio of high values to low ones, a log scale shows more
FEW_VALUES = 20  # an x axis with no more different values than this is jittered
BOUND_KINDS = ("rule", "code", "date")  # these may lie just beside the usual values, and still be impossible
IN_ORDER = 0.95  # a date column is the table's time if this share of its steps go forward
SAMPLE = 2000


@dataclass(frozen=True)
class ScatterData:
    """What a chart of points shows."""

    x: Dimension
    y: Dimension
    rows: Ints | None = None  # None is all
    part: str = ""  # what those rows are
    is_around_centre: bool = False  # then it opens on the stretch around the centre
    band: tuple[Floats, Floats, Floats] | None = None  # times, and the lowest and highest expected at each
    plane: Plane | None = None
    winner: str = ""  # the better of the plane's lines
    own_group: Bools | None = None  # the rows that the centre was judged with


def charted(result: Result, view: View) -> str:
    """The column to chart. A measurement stands in for identifiers, free text and a gap in time."""
    table = result.table
    drawable = (Role.MEASUREMENT, Role.CATEGORY, Role.DATE, Role.CONSTANT)
    names = [*result.measured, *result.columns]
    if view.last is None or view.column in result.measured:
        names.insert(0, view.column)
    found = (name for name in names if name in result.measured or table.role(name) in drawable)
    return view.column if view.kind in LABEL_KINDS else next(found, view.column)


def is_labels(result: Result, column: str) -> bool:
    table = result.table
    if column in result.measured or table.role(column) in (Role.MEASUREMENT, Role.DATE):
        return False
    return table.role(column) is not Role.IDENTIFIER or bool(np.isnan(table.numbers(column).values).all())


def scatter_data(
    queue: Queue, view: View, is_far: Bools, course_of: Callable[[str, int], ExpectedBand | None]
) -> ScatterData:
    result, column = queue.result, view.column
    table, groups = result.table, result.groups
    y, x_name = dimension(queue, column, log=bool(view.log)), view.across
    if x_name is None and view.kind == "duplicate":
        return ScatterData(_ROW_NUMBERS, y, is_around_centre=y.scale == "date")
    if x_name is None:
        evidence = [name for name in view.evidence if name != column and name in table.names]
        if evidence and (difference := _difference(queue, view, y, evidence)):
            return ScatterData(_ROW_NUMBERS, difference)
        x_name = next(iter(evidence), None)
        is_dated = x_name is not None and table.role(x_name) is Role.DATE
        is_in_time = x_name is None or is_dated or view.kind in TIME_KINDS
        course = course_of(column, view.centre) if is_in_time and y.scale != "date" else None
        if course and (not view.kind or view.centre in course.rows):
            return _series(course, y, table.rows, is_around_centre=bool(view.kind))
    is_log = (
        view.log is None and view.kind in LOG_KINDS and _high_over_low(y, is_far, view.centre) > WIDE_RANGE
    )
    y = dimension(queue, column, log=True) if is_log else y
    is_around_centre = view.across is None and (view.kind in TIME_KINDS or view.last is not None)
    if x_name is None and not is_around_centre:
        x_name = result.partner(column) if view.kind in ("", "row") and column in result.columns else None
        if x_name is None and groups.by:
            return ScatterData(_strips(" / ".join(groups.by), groups.codes, _titles(result)), y)
    if x_name is None:
        x_name = result.spec.order or _time_column(table, column)
    x = _ROW_NUMBERS if x_name == ROW else dimension(queue, x_name)
    if is_log and x.column and _high_over_low(x, is_far, view.centre) > WIDE_RANGE**0.5:
        x = dimension(queue, x_name, log=True)
    x = _jittered(x, table.rows)
    if not groups.by or x.names:
        return ScatterData(x, y, is_around_centre=is_around_centre)
    group = int(groups.codes[view.centre])
    if is_around_centre:
        return ScatterData(x, y, np.flatnonzero(groups.codes == group), groups.title(group), is_around_centre)
    return ScatterData(x, y, part=groups.title(group), own_group=groups.codes == group)


def _difference(queue: Queue, view: View, y: Dimension, evidence: Sequence[str]) -> Dimension | None:
    table = queue.result.table
    sample = np.arange(0, table.rows, table.rows // SAMPLE + 1)
    if y.scale == "date" and table.role(evidence[0]) is Role.DATE:
        return duration(dimension(queue, evidence[0]), y, sample)
    others = [dimension(queue, name) for name in evidence if view.kind == "rule"]
    if not others or any(own.scale != "linear" for own in (y, *others)):
        return None
    is_order = len(others) == 1 and not view.has_expected  # else the two columns show it better
    return excess(y, others[0], sample, view.centre) if is_order else remainder(y, others, sample)


def _sample(values: Dimension, rows: int) -> Floats:
    sample = values.of(slice(0, rows, rows // SAMPLE + 1))
    return np.sort(sample[np.isfinite(sample)])


def _high_over_low(values: Dimension, is_far: Bools, row: int) -> float:
    """High values over low ones, this row's among the low; 0 where a log scale would hide it, or many."""
    rows = np.arange(0, len(is_far), len(is_far) // SAMPLE + 1)
    sample, own = values.of(rows[~is_far[rows]]), float(values.of(np.array([row]))[0])
    sample = sample[np.isfinite(sample)]
    if values.scale != "linear" or not own > 0 or np.sum(sample > 0) <= POSITIVE * len(sample):
        return 0
    low, middle, high = np.quantile(sample[sample > 0], [0.01, 0.5, 1]).tolist()
    return high / min(low, own) if middle - min(low, own) < SQUEEZED * high else 0


def _jittered(x: Dimension, rows: int) -> Dimension:
    """A column of a few numbers would put all its rows on a few thin lines."""
    if x.scale != "linear" or rows < 10 * FEW_VALUES:
        return x
    if not 1 < len(seen := np.unique(_sample(x, rows))) <= FEW_VALUES:
        return x
    step = float(np.diff(seen / 2).min())
    return replace(x, of=lambda rows: x.of(rows) + step * (_jitter(rows) - 0.5))


def _jitter(rows: Rows) -> Floats:
    """From 0 to 1. Steps of the golden ratio fill that evenly, whichever rows are taken."""
    return np.asarray(numbered(rows) * GOLDEN % 1, np.float64)


def _series(course: ExpectedBand, y: Dimension, rows: int, *, is_around_centre: bool) -> ScatterData:
    times = scratch(rows)
    times[:] = np.nan
    times[course.rows] = course.times
    x = Dimension(course.across, times.__getitem__, "date" if course.in_seconds else "linear")
    x = replace(x, counts=_counted(course.across, course.times[:SAMPLE]))
    band = course.times, course.low, course.high
    return ScatterData(x, y, course.rows, " / ".join(course.group), is_around_centre, band)


def plane_data(plane: Plane, winner: str) -> ScatterData:
    columns = plane.titles if plane.columns else ("", "")
    x, y = (
        Dimension(title, values.__getitem__, column=column)
        for title, values, column in zip(plane.titles, plane.values, columns, strict=True)
    )
    return ScatterData(x, y, plane=plane, winner=winner)


def corrected(queue: Queue, name: str) -> Table:
    """A table in which this column has its corrections. The column is read again if it has any."""
    cleaning = queue.cleaning
    own = cleaning.edits.where(cleaning.edits.columns == cleaning.table.place(name))
    return mended(cleaning.table, own, Edits.blanks(no_rows(), no_rows()))


def dimension(queue: Queue, name: str, *, log: bool = False) -> Dimension:
    table = queue.result.original
    if is_labels(queue.result, name):
        labels = corrected(queue, name).labels(name)
        return replace(
            _strips(name, labels.codes, [label or "(blank)" for label in labels.names]), column=name
        )
    if table.role(name) is Role.DATE and (olds := on_calendar(table, name)):
        dates = (on_calendar(corrected(queue, name), name) or olds).values
        return Dimension(name, dates.__getitem__, "date", column=name, before=olds.values.__getitem__)
    values, before = queue.cleaning.numbers(name), table.numbers(name).values
    own = Dimension(name, values.__getitem__, column=name, before=before.__getitem__)
    if log and np.fmax.reduce(values) > 0:
        now, then = (lambda rows, of=of: logarithm(of[rows]) for of in (values, before))
        return replace(own, title=f"{name} (log)", scale="log", of=now, before=then)
    return replace(own, counts=_counted(name, _sample(own, table.rows)))


def _counted(name: str, sample: Floats) -> Literal["", "whole", "years"]:
    if not len(sample) or (sample % 1 > 0).any():
        return ""
    return (
        "years"
        if suggests(name, Hint.YEAR) or YEARS[0] <= sample.min() <= sample.max() < YEARS[1]
        else "whole"
    )


def numbered(rows: Rows) -> Ints:
    return np.arange(rows.start, rows.stop, rows.step) if isinstance(rows, slice) else rows


_ROW_NUMBERS = Dimension("row", lambda rows: numbered(rows).astype(float) + 1, "row", counts="whole")


def _titles(result: Result) -> list[str]:
    return [result.groups.title(group) for group in range(result.groups.count)]


def _strips(title: str, codes: Ints, names: Sequence[str]) -> Dimension:
    """A strip for each label."""
    return Dimension(title, lambda rows: codes[rows] + 0.2 + 0.6 * _jitter(rows), "names", names)


def _time_column(table: Table, column: str) -> str:
    """The first column of dates, if the rows are in its order."""
    name = next((name for name in table.names if table.likely_role(name) is Role.DATE), column)
    if name != column and (dates := on_calendar(table, name)):
        steps = np.diff(dates.values[:: table.rows // SAMPLE + 1])
        if len(steps) and np.mean(steps >= 0) >= IN_ORDER:
            return name
    return ROW
