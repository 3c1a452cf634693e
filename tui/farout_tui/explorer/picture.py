"""A chart with all that goes with it, made away from the screen's thread."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from farout.views.cache import ViewData
from farout.views.chart.boundaries import MarginSums
from farout.views.chart.marks import Marks
from farout.views.chart.view import View

if TYPE_CHECKING:
    from farout_tui.chart import Chart


@dataclass(frozen=True)
class Picture:
    data: ViewData
    view: View
    chart: "Chart"
    marks: Marks
    sums: list[MarginSums]


def make_picture(data: ViewData, view: View, size: tuple[int, int], earlier: Picture | None) -> Picture:
    from farout_tui.chart import AXIS_LINES, Chart

    plot = data.plotter.plot(view, (size[0], size[1] - AXIS_LINES))
    chart = earlier.chart if earlier and earlier.chart.plot is plot else Chart(plot, size[0])
    if earlier and earlier.data is data and chart is earlier.chart and earlier.view.kind == view.kind:
        return replace(earlier, view=view)
    marks = Marks(plot, data.queue, view.kind, data.problems.are_listed)
    return Picture(data, view, chart, marks, data.plotter.sums(view.across))
