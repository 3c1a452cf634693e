"""Draws a plot. plotext draws it once; a new threshold or selection only marks cells on that drawing."""

import threading
from itertools import groupby

import numpy as np
import plotext

from farout.arrays import Floats
from farout.views.axis import Axis
from farout.views.plot import Cell, Plot
from farout.wording import number, printable
from farout_tui.text import Line, fit

MARGIN = 3  # lines above and below the canvas: the legend, the axis and its labels
FLAG = "x"
BAND = "░"
EVENT_LANES = 2  # lines under the chart
KIND_MARKERS = "o+*#%="
BOUNDARY_MARKERS = {"ordinary": "·", "squashed": "●"}
BARS = " ▁▂▃▄▅▆▇█"

_one_figure = threading.Lock()  # plotext has a single global figure


class Chart:
    def __init__(self, plot: Plot, height: int = 0) -> None:
        """`height` is that of a histogram's bars; a scatter chart has its own."""
        self.plot = plot
        if plot.y:
            markers, self._looks = _points(plot)
            ticks = plot.y.side_ticks()
        else:
            markers, ticks = _bars(plot.counts[0], height)
            self._looks = np.full(markers.shape, "point", object)
        *drawn, self._axis, self._labels = _draw(markers, plot.x, ticks)
        self.left = self._axis.index("└") + 1
        self._gutters = [line[: self.left] for line in reversed(drawn)]
        self._markers = np.array([list(line[self.left :].ljust(plot.x.cells)) for line in reversed(drawn)])
        self._mark_pinned_edges()

    def _mark_pinned_edges(self) -> None:
        for line, pinned, arrow in zip((0, -1), self.plot.y.pins if self.plot.y else (), "▼▲", strict=False):
            if pinned:
                self._gutters[line] = self._gutters[line][:-1] + arrow
        if self.plot.x.pins[0]:
            self._axis = f"{self._axis[: self.left]}◀{self._axis[self.left + 1 :]}"
        if self.plot.x.pins[1]:
            self._axis = f"{self._axis[:-1]}▶"

    def cell_at(self, column: int, line: int) -> Cell:
        """The plot's cell at a place in the chart's lines."""
        return len(self._markers) - line if self.plot.y else 0, column - self.left

    def lines(
        self, cut: float, fences: tuple[Floats, Floats] | None, row: int | None = None, group: int = 0
    ) -> list[Line]:
        """The chart at a threshold, with a row selected. `fences` has an entry for each group."""
        markers, looks = self._markers.copy(), self._looks.copy()
        fenced = fences is not None and self._draw_fences(markers, looks, fences, group)
        tops = np.maximum((self._markers != " ").sum(axis=0) - 1, 0)

        def place(
            ups: np.ndarray | int, columns: np.ndarray | int
        ) -> tuple[np.ndarray | int, np.ndarray | int]:
            return ups if self.plot.y else tops[columns], columns

        flagged = place(*np.nonzero(self.plot.highest > cut))
        markers[flagged], looks[flagged] = FLAG, "flagged"
        if row is not None and (cell := self.plot.locate(row)):
            looks[place(*cell)] = "chosen-flagged" if looks[place(*cell)] == "flagged" else "chosen"
            markers[place(*cell)] = "X" if markers[place(*cell)] == FLAG else "@"
        body = [
            [(gutter, "axis"), *_runs(*line)]
            for gutter, *line in zip(self._gutters, markers, looks, strict=True)
        ]
        return [self._legend(fenced), *reversed(body), [(self._axis, "axis")], [(self._labels, "axis")]]

    def event_lines(self) -> list[Line]:
        """Each event's kind, under its stretch of the chart. The most unusual get the room."""
        width = self.plot.x.cells
        lanes = [[" "] * width for _ in range(EVENT_LANES)]
        for kind, first, last in self.plot.events:
            mark = f"└{kind:─^{last - first - 1}}┘" if last - first > len(kind) else f"^{kind}"
            if first + len(mark) > width:
                mark, first = f"{kind}^", first - len(kind)
            span = slice(max(first - 1, 0), first + len(mark) + 1)
            if lane := next((lane for lane in lanes if first >= 0 and not "".join(lane[span]).strip()), None):
                lane[first : first + len(mark)] = mark
        return [[(" " * self.left + text, "flagged")] for lane in lanes if (text := "".join(lane).rstrip())]

    def _draw_fences(
        self, markers: np.ndarray, looks: np.ndarray, fences: tuple[Floats, Floats], group: int
    ) -> bool:
        x, y, drawn = self.plot.x, self.plot.y, np.zeros(markers.shape, bool)
        strips = {group: slice(None)}
        if self.plot.by_strips and len(x.names) <= x.cells // 2:
            owners = np.floor(x.centres())
            strips = {own: owners == own for own in range(len(x.names))}
        for own, columns in strips.items():
            for fence in (fences[0][own], fences[1][own]):
                if (cell := (y or x).within(fence)) is not None:
                    drawn[(cell, columns) if y else (slice(None), cell)] = True
        drawn &= markers == " "
        markers[drawn], looks[drawn] = "╌" if y else "╎", "fence"
        return bool(drawn.any())

    def _legend(self, fenced: bool) -> Line:
        plot = self.plot
        title = f"{plot.y.title} by {plot.x.title}" if plot.y else f"rows by {plot.x.title}"
        keys = [(FLAG, "flagged", "flagged"), *([("╌", "fence", "fence")] if fenced else [])]
        keys += [(BAND, "axis", "expected")] if plot.band is not None else []
        keys += [(KIND_MARKERS[n], f"kind{n}", name) for n, name in enumerate(plot.kind_names)]
        keys += [(BOUNDARY_MARKERS[name], name, name) for name in plot.boundaries]
        if len(title) + sum(len(name) + 4 for *_, name in keys) > self.left + plot.x.cells - 1:
            keys = keys[1:]  # the table explains that marker too
        line: Line = []
        for marker, look, name in keys:
            line += [(f"  {marker}", look), (f" {fit(name, 12).rstrip()}", "faint")]
        room = self.left + plot.x.cells - sum(len(text) for text, _ in line) - 1
        return [(f" {fit(title, max(room, 8))}", "title"), *line]


def _points(plot: Plot) -> tuple[np.ndarray, np.ndarray]:
    occupied = plot.counts > 0
    if plot.kind_names:
        markers = np.array(list(KIND_MARKERS))[plot.kinds]
        looks = np.array([f"kind{n}" for n in range(len(KIND_MARKERS))], object)[plot.kinds]
    else:
        crowded = plot.counts > max(plot.counts.max() // 8, 1)
        markers = np.where(crowded | (plot.counts.sum() < 200), "•", "·")
        looks = np.full(occupied.shape, "point", object)
    markers[~occupied], looks[~occupied] = " ", "point"
    if plot.band is not None:
        markers[plot.band & ~occupied], looks[plot.band & ~occupied] = BAND, "axis"
    for name, line in plot.boundaries.items():
        free = (
            line if plot.counts.sum() > 200 else line & ~occupied
        )  # a line may cover points only in a crowd
        markers[free], looks[free] = BOUNDARY_MARKERS[name], name
    return markers, looks


def _bars(counts: np.ndarray, height: int) -> tuple[np.ndarray, list[tuple[int, str]]]:
    most = max(int(counts.max()), 1)
    eighths = np.ceil(counts / most * height * 8).astype(int)
    markers = np.array(list(BARS))[np.clip(eighths - 8 * np.arange(height)[:, None], 0, 8)]
    return markers, [(0, "0".rjust(7)), (height - 1, number(most) if most < 1e6 else f"{most / 1e6:.3g}M")]


def _draw(markers: np.ndarray, x: Axis, y_ticks: list[tuple[int, str]]) -> list[str]:
    """The canvas with its axes. The limits are the cells' own numbers, so each point lands in its cell."""
    height, width = markers.shape
    gutter = len(y_ticks[0][1])
    x_ticks = x.ticks(max(width // 11, 2))
    ups, columns = np.nonzero(markers != " ")
    with _one_figure:
        plotext.terminal.limit(False, False)
        figure = plotext.figure
        figure.clear()
        figure.plot_size(gutter + width + 2, height + 3)
        for name, cells, ticks in (
            ("x", width, [(cell, printable(label).strip() or "-") for cell, label in x_ticks or [(0, "")]]),
            ("y", height, [(cell, label.rjust(gutter)) for cell, label in y_ticks]),
        ):
            figure.ruler(name).lim(0, cells - 1)
            figure.ruler(name).ticks([cell for cell, _ in ticks], [label for _, label in ticks])
        if len(ups):
            figure.draw(figure.signal(columns.tolist(), ups.tolist(), marker=markers[ups, columns].tolist()))
        _, *framed, labels = figure.build().string(colorless=True).splitlines()
    return [*(line[: gutter + 1 + width] for line in framed), labels.rstrip()]  # open at the top and right


def _runs(markers: np.ndarray, looks: np.ndarray) -> Line:
    text, line, start = "".join(markers.tolist()), [], 0
    for look, run in groupby(looks.tolist()):
        stop = start + len(list(run))
        line.append((text[start:stop], look))
        start = stop
    return line
