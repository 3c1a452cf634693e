"""Which charts a page has, and how close each looks."""

import math
from collections.abc import Iterator
from dataclasses import replace
from xml.etree.ElementTree import Element

import numpy as np

from farout.findings import Event, Finding
from farout.report.grouping import like_findings
from farout.report.svg import Chart
from farout.result import Result
from farout.views.chart.dimensions import charted, is_labels
from farout.views.chart.marks import Marks
from farout.views.chart.plot import Plot
from farout.views.chart.plotter import Plotter
from farout.views.chart.view import View
from farout.views.queue import Queue

ACROSS, UP = 104, 26  # cells
FEWEST_BARS, MOST_BARS = 6, 11  # that there is room for
APART = 2  # cells between a value and the one that was expected
DEEPEST = 4  # zoom


def figures(result: Result, most: int) -> Iterator[tuple[Finding | Event, tuple[Element, ...]]]:
    """The top finding or event of each kind in each column, with its chart."""
    findings: list[Finding | Event] = [like.first for like in like_findings(result, most)]
    leads: dict[tuple[str, str], Finding | Event] = {}
    for item in [*findings, *result.events[:most]]:
        if item.kind != "duplicate":  # no value of a repeated row is out of place
            leads.setdefault((item.kind, item.column), item)
    plotter = Plotter(queue := Queue(result, result.threshold))
    for item in leads.values():
        plot = _plot(plotter, result, item)
        yield item, Chart(plot).elements(Marks(plot, queue), result, item)


def _plot(plotter: Plotter, result: Result, item: Finding | Event) -> Plot:
    view = View(item.column).about(item)
    if is_labels(result, column := charted(result, view)) and not result.plane():
        labels = len(result.table.labels(column).names)
        return plotter.plot(view, (ACROSS, min(max(labels, FEWEST_BARS), MOST_BARS)))
    plot = plotter.plot(view, (ACROSS, UP))
    across = plot.x.dimension.of(np.array([view.centre]))[0]
    if across < plot.x.low or across > plot.x.high:  # pinned there, the row would show nothing
        plot = plotter.plot(view := replace(view, bulk=False), (ACROSS, UP))
    if not (isinstance(item, Finding) and isinstance(item.value, float) and isinstance(item.expected, float)):
        return plot
    miss = float(np.ptp(plot.y.position(np.array([item.value, item.expected]))))
    if not 0 < miss < APART or plot.x.dimension.names:
        return plot
    return plotter.plot(
        replace(view, zoom=min(math.ceil(math.log2(APART / miss)) + 1, DEEPEST)), (ACROSS, UP)
    )
