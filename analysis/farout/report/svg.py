"""The charts of a page: which it has, how close each looks, and their SVG."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from unicodedata import east_asian_width
from xml.etree.ElementTree import Element

import numpy as np

from farout.arrays import Floats, Ints
from farout.findings import Event, Finding
from farout.report.markup import clipped, tag
from farout.result import Result
from farout.views.chart.axis import Axis
from farout.views.chart.density import toned
from farout.views.chart.dimensions import LABEL_KINDS, charted, is_labels
from farout.views.chart.marks import Marks
from farout.views.chart.plot import DOTS, Layer, Plot
from farout.views.chart.plotter import Plotter
from farout.views.chart.view import View
from farout.views.queue import Queue
from farout.wording import number

ACROSS, UP = 104, 26  # a chart's size, in the terminal's character cells
FEWEST_BARS, MOST_BARS = 6, 11  # a chart of labels has room for this many
APART = 2  # a chart zooms in until a value is this many cells from the expected one
DEEPEST_ZOOM = 4
# In pixels:
WIDTH, TOP, HEIGHT, FOOT, RIGHT = 470, 10, 208, 24, 12
LETTER, CAPITAL, IDEOGRAPH = 7.6, 10, 13  # widths on a phone, where the type is largest
STROKES = {"dots": 3, "points": 5.5, "line": 1.3, "bars": 13}
FLAG, RING = 6.5, 6
LONGEST_LABEL, LONGEST_TITLE = 18, 120  # characters
UNCHARTED = ("duplicate", "decision", "verdict")  # no value is out of place, or the row is dropped


def figures(result: Result, most: int) -> Iterator[tuple[Finding | Event, tuple[Element, ...]]]:
    """The top finding of each problem, and the top events, one of a kind in each column, with its chart."""
    findings: list[Finding | Event] = [*result.examples(most)]
    leads: dict[tuple[str, str], Finding | Event] = {}
    for item in [*findings, *result.events[:most]]:
        if item.kind not in UNCHARTED:
            leads.setdefault((item.kind, item.column), item)
    plotter = Plotter(queue := Queue(result, result.threshold))
    for item in leads.values():
        plot = _plot(plotter, result, item)
        yield item, SvgChart(plot).elements(Marks(plot, queue, item.kind), result, item)


def _plot(plotter: Plotter, result: Result, item: Finding | Event) -> Plot:
    view = View(item.column).about(item)
    column = charted(result, view)
    if (item.kind in LABEL_KINDS or is_labels(result, column)) and not result.plane():
        labels = len(result.table.labels(column).names)
        return plotter.plot(view, (ACROSS, min(max(labels, FEWEST_BARS), MOST_BARS)))
    plot = plotter.plot(view, (ACROSS, UP))
    across = plot.x.dimension.of(np.array([view.centre]))[0]
    if across < plot.x.low or across > plot.x.high:  # at the edge, the row's place would say nothing
        plot = plotter.plot(view := replace(view, bulk=False), (ACROSS, UP))
    if not (isinstance(item, Finding) and isinstance(item.value, float) and isinstance(item.expected, float)):
        return plot
    miss = float(np.ptp(plot.y.position(np.array([item.value, item.expected]))))
    if not 0 < miss < APART or plot.x.dimension.names:
        return plot
    return plotter.plot(
        replace(view, zoom=min(math.ceil(math.log2(APART / miss)) + 1, DEEPEST_ZOOM)), (ACROSS, UP)
    )


@dataclass(frozen=True)
class Mark:
    """Something drawn, and its entry in the legend if it has a name."""

    path: str
    look: str
    stroke: float
    name: str = ""
    sample: str = "M8 7h0"

    def drawn(self, path: str = "") -> Element:
        return tag("path", d=path or self.path, look=self.look, stroke_width=self.stroke)


class SvgChart:
    def __init__(self, plot: Plot) -> None:
        self.plot, self._has_bars = plot, any(layer.form == "bars" for layer in plot.layers)
        self._ups = _ticks(plot.y, plot.y.cells if self._has_bars else 5)
        self._left = 8 + max((_width(label) for _, label in self._ups), default=2 * LETTER)

    def _x(self, cells: Floats) -> Floats:
        return (self._left + cells / self.plot.x.cells * (WIDTH - RIGHT - self._left)).round(1)

    def _y(self, cells: Floats) -> Floats:
        return (TOP + HEIGHT - cells / self.plot.y.cells * HEIGHT).round(1)

    def _places(self, xs: Floats, ys: Floats) -> list[tuple[float, float]]:
        return self._at(self.plot.x.position(np.fmax(xs, -np.inf)), self.plot.y.position(ys))

    def _at(self, across: Floats, up: Floats) -> list[tuple[float, float]]:
        return list(zip(self._x(across).tolist(), self._y(up).tolist(), strict=True))

    def _cuts(self) -> Mark:
        """Where an axis leaps to the values that are pinned at its end."""
        right, xs, ys = (
            WIDTH - RIGHT,
            self._x(np.array(self.plot.x.cuts)),
            self._y(np.array(self.plot.y.cuts)),
        )
        across = (f"M{self._left:g} {y:g}" + "l3 -3l3 3" * int((right - self._left) / 6) for y in ys)
        down = (f"M{x:g} {TOP}" + "l3 3l-3 3" * (HEIGHT // 6) for x in xs)
        return Mark("".join([*across, *down]), "cut", 1, "axis cut", "M0 9l4 -4l4 4l4 -4l4 4")

    def _rows(self, rows: Ints) -> list[tuple[float, float]]:
        return self._places(self.plot.x.dimension.of(rows), self.plot.y.dimension.of(rows))

    def elements(self, marks: Marks, result: Result, item: Finding | Event) -> tuple[Element, ...]:
        """The title, the picture and its legend."""
        layers = [self._layer(part) for layer in self.plot.layers for part in toned(layer)]
        over = (
            self._bar_marks(marks, result.score_threshold)
            if self._has_bars
            else self._marks(marks, result, item)
        )
        drawn = [
            mark
            for mark in (*self._events(marks, result.score_threshold), self._cuts(), *layers, *over)
            if mark.path
        ]
        title = tag("p", clipped(self.plot.title, LONGEST_TITLE), look="title")
        parts = *self._axes(), *(mark.drawn() for mark in drawn), *self._counts()
        box = f"0 0 {WIDTH} {TOP + HEIGHT + FOOT}"
        named = {mark.name: mark for mark in drawn if mark.name}
        keys = (tag("span", _sample(mark), clipped(name, 2 * LONGEST_LABEL)) for name, mark in named.items())
        picture = tag("svg", *parts, viewBox=box, role="img", aria_label=self.plot.title)
        return title, picture, tag("p", *keys, look="legend")

    def _axes(self) -> Iterator[Element]:
        grid, bottom, free = [], TOP + HEIGHT, -np.inf
        for cell, label in self._ups:
            y = float(self._y(np.array(cell)))
            grid += [] if self._has_bars else [f"M{self._left:g} {y:g}H{WIDTH - RIGHT}"]
            yield tag("text", label, x=self._left - 6, y=y + 4, text_anchor="end")
        for cell, label in sorted(_ticks(self.plot.x, 8 if self.plot.x.dimension.names else 5)):
            x, half = float(self._x(np.array(cell))), _width(label) / 2
            if (middle := min(x, WIDTH - half)) - half >= free:
                free = middle + half + LETTER
                grid.append(f"M{x:g} {bottom + 4}V{bottom if self.plot.x.dimension.names else TOP}")
                yield tag("text", label, x=middle, y=bottom + 17, text_anchor="middle")
        yield tag("path", d="".join(grid), look="grid")

    def _layer(self, layer: Layer) -> Mark:
        look, stroke, places = layer.look.replace(" ", ""), STROKES[layer.form], self._at(layer.xs, layer.ys)
        if layer.form == "bars":
            return Mark("".join(map(self._bar, places)), f"{look} bar", stroke)
        if layer.form == "line" or layer.look == "band":
            joined = [False, *(layer.joined[1:] or [True] * len(places))]
            path = "".join(
                f"L{x:g} {y:g}" if on else f"M{x:g} {y:g}h0"
                for (x, y), on in zip(places, joined, strict=False)
            )
            return Mark(path, look, STROKES["line"], layer.name, "M0 7h16")
        step = (WIDTH - RIGHT - self._left) / self.plot.x.cells / DOTS[0]
        return Mark(_dots(places, 1.5 * step if layer.form == "dots" else 0), look, stroke, layer.name)

    def _bar(self, end: tuple[float, float]) -> str:
        start = float(self._x(self.plot.x.position(np.zeros(1)))[0])
        return f"M{start:g} {end[1]:g}H{max(end[0], start + 2):g}"

    def _bar_marks(self, marks: Marks, threshold: float) -> Iterator[Mark]:
        (bars,) = self.plot.layers
        flagged = marks.flagged_bars(threshold)[bars.ys.astype(int), bars.xs.astype(int)]
        path = "".join(map(self._bar, self._at(bars.xs[flagged], bars.ys[flagged])))
        yield Mark(path, "flagged bar", STROKES["bars"], "flagged", "M2 7h12")

    def _counts(self) -> Iterator[Element]:
        if (bars := self.plot.bars) and bars.counts is not None:
            for (x, y), rows in zip(self._at(bars.xs, bars.ys), bars.counts.tolist(), strict=True):
                yield tag("text", f"{rows:,.0f}", x=x + 6, y=y + 4)

    def _events(self, marks: Marks, threshold: float) -> Iterator[Mark]:
        for kind, first, last in sorted(
            {(e.kind, span.start, span.stop) for e, span in marks.events(threshold)}
        ):
            left, right = self._x(np.array([first, last])).tolist()
            yield Mark(f"M{left:g} {TOP + HEIGHT / 2:g}H{right:g}", "event bar", HEIGHT, kind, "M1 7h14")

    def _marks(self, marks: Marks, result: Result, item: Finding | Event) -> Iterator[Mark]:
        fences = marks.fences(result, item.row - 1) if isinstance(item, Finding) else []
        ends = (self._at(np.array(span), np.full(2, height)) for height, span in fences)
        yield Mark(
            "".join(f"M{x:g} {y:g}H{end:g}" for (x, y), (end, _) in ends), "fence", 1, "fences", "M0 7h16"
        )
        yield Mark(
            _dots(self._rows(marks.flagged_rows(result.score_threshold)), 0), "flagged", FLAG, "flagged"
        )
        if isinstance(item, Event) or self.plot.locate(item.row - 1) is None:
            return
        row, up = np.array([item.row - 1]), self.plot.y.dimension
        ((x, y),) = self._rows(row)
        if isinstance(item.expected, float) and np.isfinite(item.expected) and up.column == item.column:
            ((_, meant),) = self._places(self.plot.x.dimension.of(row), up.placed(np.array([item.expected])))
            yield Mark(f"M{x:g} {y:g}V{meant:g}", "miss", 1.2)
            yield Mark(_diamond(x, meant), "expected", 2, f"expected {number(item.expected)}", _diamond(8, 7))
        yield Mark(_ring(x, y), "flagged", 1.4, f"row {item.row}", _ring(8, 7))


def _width(label: str) -> float:
    return sum(
        IDEOGRAPH if east_asian_width(c) in "WF" else CAPITAL if c.isupper() else LETTER for c in label
    )


def _ticks(axis: Axis, most: int) -> list[tuple[float, str]]:
    return [(cell, clipped(label, LONGEST_LABEL)) for cell, label in axis.ticks(most)]


def _dots(places: list[tuple[float, float]], touching: float) -> str:
    """Dots that touch along a line become one stroke."""
    runs: list[list[float]] = []
    for x, y in places:
        if runs and runs[-1][1] == y and 0 <= x - runs[-1][2] <= touching:
            runs[-1][2] = x
        else:
            runs.append([x, y, x])
    return "".join(f"M{x:g} {y:g}h{end - x:.4g}" for x, y, end in runs)


def _ring(x: float, y: float) -> str:
    return f"M{x - RING:g} {y:g}a{RING} {RING} 0 1 0 {2 * RING} 0a{RING} {RING} 0 1 0 {-2 * RING} 0"


def _diamond(x: float, y: float) -> str:
    return f"M{x - RING:g} {y:g}l{RING} {RING}l{RING} {-RING}l{-RING} {-RING}z"


def _sample(mark: Mark) -> Element:
    return tag("svg", mark.drawn(mark.sample), viewBox="0 0 16 14", aria_hidden="true")
