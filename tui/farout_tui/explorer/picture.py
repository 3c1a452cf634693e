"""A chart with all that goes with it, made away from the screen's thread."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from farout.views.analyses import Outlook
from farout.views.chart.boundaries import Sums, plane_of, sums
from farout.views.chart.marks import Marks
from farout.views.chart.subject import View
from farout.views.impacts import Impacts

if TYPE_CHECKING:
    from farout_tui.chart import Chart


@dataclass(frozen=True)
class Picture:
    outlook: Outlook
    view: View
    chart: "Chart"
    marks: Marks
    impacts: Impacts | None
    sums: list[Sums]


def make_picture(outlook: Outlook, view: View, size: tuple[int, int], earlier: Picture | None) -> Picture:
    from farout_tui.chart import AXIS_LINES, Chart

    plot, result = outlook.plotter.plot(view, (size[0], size[1] - AXIS_LINES)), outlook.whole.result
    if earlier and earlier.chart.plot is plot:
        if earlier.outlook is outlook and earlier.view.column == view.column:
            return Picture(outlook, view, earlier.chart, earlier.marks, earlier.impacts, earlier.sums)
        chart = earlier.chart
    else:
        chart = Chart(plot, size[0])
    impacts = Impacts(outlook.whole, view.column) if view.column in result.measured else None
    plane = plane_of(result, view.across)
    return Picture(outlook, view, chart, Marks(plot, outlook.queue), impacts, sums(plane) if plane else [])
