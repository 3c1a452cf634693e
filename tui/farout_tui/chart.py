"""Draws a plot. plotext draws it once; a new threshold or selection only marks cells on that drawing."""

import re
import threading
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any

import numpy as np
import plotext
from numpy.typing import ArrayLike

from farout.arrays import Bools, Floats
from farout.findings import Event, Finding
from farout.result import Result
from farout.views.chart.marks import Marks
from farout.views.chart.plot import DOTS, Cell, Layer, Plot, side_ticks
from farout.wording import figure, printable
from farout_tui.text import CLASS_MARKERS, COLOURS, EXPECTED, FENCE, FLAGGED, SELECTED, Line, fit, width_of

AXIS_LINES = 2  # under the canvas
TICK_CELLS = {"date": 14, "names": 5, "linear": 10}  # between labels along x
_EIGHTHS = "▁▂▃▄▅▆▇█"
_FIRST_INK = 16  # each layer is drawn in a colour of its own, by which its cells are told apart
_RUN = re.compile(r"(?:\x1b\[38;5;(\d+)m)?([^\x1b]+)|\x1b\[0m")

_one_figure = threading.Lock()  # plotext has a single global figure


class _Grid:
    """Cells, from the bottom line up, each with a marker and a look."""

    def __init__(self, markers: ArrayLike, looks: ArrayLike) -> None:
        self.markers, self.looks = np.array(markers, object), np.array(looks, object)

    def put(self, where: Any, marker: str | list[str], look: str) -> None:
        self.markers[where], self.looks[where] = marker, look

    def caption(self, cell: Cell, text: str, look: str) -> None:
        """Beside, above or below a cell, wherever it hides least. It never hides a flagged row."""
        (across, up), size, (tall, wide) = cell, len(text), self.markers.shape
        middle = min(max(across - size // 2, 0), wide - size)
        starts = [(up, across + 2), (up, across - size - 1), (up + 1, middle), (up - 1, middle)]
        spans = [(y, slice(x, x + size)) for y, x in starts if 0 <= y < tall and 0 <= x <= wide - size]
        if spans := [span for span in spans if {FLAGGED, EXPECTED}.isdisjoint(self.markers[span])]:
            self.put(max(spans, key=lambda span: np.sum(self.markers[span] == " ")), list(text), look)

    def lines(self) -> list[Line]:
        return list(map(_runs, map(tuple, self.markers.tolist()), map(tuple, self.looks.tolist())))


class Chart:
    def __init__(self, plot: Plot, width: int) -> None:
        self.plot, self.left = plot, width - plot.x.cells
        *drawn, axis, labels = _draw(plot, self.left - 1)
        inks, cells = [_look(layer) for layer in plot.layers], plot.x.cells
        self._gutters, markers, looks = [], [], []
        for line in reversed(drawn):
            runs = [(text, inks[int(ink) - _FIRST_INK] if ink else "") for ink, text in _RUN.findall(line)]
            text = "".join(text for text, _ in runs)
            self._gutters.append(text[:-cells])
            markers.append(list(text[-cells:]))
            looks.append([look for text, look in runs for _ in text][-cells:])
        self._grid = _Grid(markers, looks)
        self._has_classes = any(layer.look.startswith("class") for layer in plot.layers)
        for caption in plot.captions:
            self._grid.caption(*caption)
        self._axis, self._labels = (plotext.uncolorize(line) for line in (axis, labels))
        self._mark_pinned_edges()

    def _mark_pinned_edges(self) -> None:
        for end, inner, is_pinned, arrow in zip((0, -1), (1, -2), self.plot.y.pins, "▼▲", strict=True):
            if is_pinned:
                self._gutters[end] = self._gutters[end][:-1] + arrow
                self._gutters[inner] = self._gutters[inner].replace("│", "┊")
        if self.plot.x.pins[0]:
            self._axis = f"{self._axis[: self.left]}◀{self._axis[self.left + 1 :]}"
        if self.plot.x.pins[1]:
            self._axis = f"{self._axis[:-1]}▶"

    def cell_at(self, column: int, line: int) -> Cell:
        return column - self.left, self.plot.y.cells - 1 - line

    def legend(self, *, has_fences: bool) -> Line:
        keys = [
            (FLAGGED, "strong" if self._has_classes else "flagged", "flagged"),
            *([(FENCE, "fence", "fence")] if has_fences else []),
        ]
        named = [layer for layer in self.plot.layers if layer.name and layer.form != "line"]
        keys += [(_marker(layer), _look(layer), layer.name) for layer in named]
        line: Line = []
        for sign, look, name in keys:
            line += [(f"  {sign}" if line else sign, look), (f" {fit(name, 16).rstrip()}", "faint")]
        return line

    def lines(
        self, marks: Marks, result: Result, row: int | None, item: Finding | Event | None
    ) -> list[Line]:
        """The chart at a result's threshold, with a row selected and its finding labelled."""
        plot, grid = self.plot, _Grid(self._grid.markers, self._grid.looks)
        fences = marks.fences(result, row or 0) & (grid.markers == " ")
        if plot.y.dimension.column:  # spaced dashes keep clear of the rows, and take fewer bytes to send
            fences[:, 1:-1] &= fences[:, :-2] & fences[:, 2:]
            fences[:, 1::2] = False
        grid.put(fences, FENCE if plot.y.dimension.column else "╎", "fence")
        flagged = marks.flagged(result.score_threshold)
        grid.put(flagged, FLAGGED, grid.looks[flagged] + "+strong" if self._has_classes else "flagged")
        if row is not None and (cell := plot.locate(row)):
            if isinstance(item, Finding):
                self._label(grid, cell, item, marks.expected(row, item.column, item.expected))
            if grid.markers[cell[::-1]] == FLAGGED:
                grid.looks[cell[::-1]] += "+reverse"
            else:
                grid.put(cell[::-1], SELECTED, "selected")
        body = [[(gutter, "axis"), *line] for gutter, line in zip(self._gutters, grid.lines(), strict=True)]
        return [
            *reversed(body),
            self._axis_line(marks.events(result.score_threshold)),
            [(self._labels, "axis")],
        ]

    def _label(self, grid: _Grid, cell: Cell, finding: Finding, expected: Cell | None) -> None:
        if expected and grid.markers[expected[::-1]] != FLAGGED:
            grid.put(expected[::-1], EXPECTED, "expected")
            grid.caption(expected, "expected", "expected")
        if isinstance(finding.value, float) and finding.column == self.plot.y.dimension.column:
            grid.caption(cell, figure(finding.value), "flagged")

    def _axis_line(self, events: Sequence[tuple[Event, range]]) -> Line:
        """Events lie along the axis, the most unusual first. Each is named where there is room."""
        grid = _Grid([list(self._axis)], [["axis"] * len(self._axis)])
        for event, span in events:
            start, kind, bar = self.left + span.start, event.kind, "━" * len(span)
            forms = [(start, bar + kind), (start - len(kind), kind + bar), (start, bar)]
            for at, text in [(start, kind.center(len(span), "━"))] if len(span) > len(kind) else forms:
                taken = grid.looks[0, at : at + len(text)].tolist()
                if at >= self.left and taken == ["axis"] * len(text):
                    grid.put((0, slice(at, at + len(text))), list(text), "event")
                    break
        return grid.lines()[0]


def _look(layer: Layer) -> str:
    name = layer.name.casefold()
    return name if layer.look.startswith("class") and name in COLOURS else layer.look


def _marker(layer: Layer) -> str:
    if layer.look.startswith("class"):
        return CLASS_MARKERS[int(layer.look.split()[1]) % len(CLASS_MARKERS)]
    return "•" if layer.form == "points" else "⠒"


def _draw(plot: Plot, gutter: int) -> list[str]:
    x, y = plot.x, plot.y
    most = max(x.cells // TICK_CELLS.get(x.dimension.scale, TICK_CELLS["linear"]), 2)
    x_ticks = x.ticks(most) or [(x.low, "")]
    room = max(x.cells // len(x_ticks) - 1, 1) if x.dimension.names else x.cells
    x_ticks = [
        (at, fit(label, min(room, width_of(printable(label)))).strip() or "-") for at, label in x_ticks
    ]
    y_ticks = [
        (at, fit(label.strip() or "-", gutter, right=True)) for at, label in side_ticks(y) or [(y.low, "")]
    ]
    with _one_figure:
        plotext.terminal.limit(False, False)
        canvas = plotext.figure
        canvas.clear()
        canvas.theme("colorless")
        canvas.plot_size(gutter + 1 + x.cells, y.cells + AXIS_LINES)
        canvas.axes(False, axis="x", side="upper").axes(False, axis="y", side="right")
        for name, axis, ticks in (("x", x, x_ticks), ("y", y, y_ticks)):
            ruler = canvas.ruler(name)
            ruler.lim(*axis.limits)
            ruler.alignment(lim="edge")
            ruler.ticks([at for at, _ in ticks], [label for _, label in ticks])
        for ink, layer in enumerate(plot.layers, _FIRST_INK):
            if len(layer.xs):
                canvas.draw(_signal(canvas, plot, layer, plotext.pixel(foreground=ink)))
        return list(canvas.build().string().splitlines())


def _signal(canvas: Any, plot: Plot, layer: Layer, ink: Any) -> Any:
    xs, ys = layer.xs, layer.ys
    if layer.form in ("bars", "columns"):
        xs, ys, blocks = _blocks(plot, layer)
        markers = {block: plotext.marker(block, pixel=ink) for block in set(blocks)}
        return canvas.signal(xs.tolist(), ys.tolist(), marker=[markers[block] for block in blocks])
    marker = plotext.marker(_marker(layer) if layer.form == "points" else "braille", pixel=ink)
    joined = np.asarray(layer.joined or [layer.form == "line"] * len(xs))
    if layer.form == "dots":
        xs, ys, joined = _upright_runs(plot, xs, ys)
    signal = canvas.signal(xs.tolist(), ys.tolist(), marker=marker)
    for place in np.flatnonzero(joined).tolist():
        signal.line(place, True)
    return signal


def _upright_runs(plot: Plot, xs: Floats, ys: Floats) -> tuple[Floats, Floats, Bools]:
    """Each upright run of dots as a line between its ends, since plotext takes its time over each point."""
    order, (bottom, top) = np.lexsort((ys, xs)), plot.y.limits
    xs, ys = xs[order], ys[order]
    dots_apart = np.diff(ys) / (top - bottom) * plot.y.cells * DOTS[1]
    joined = np.append(False, (xs[1:] == xs[:-1]) & (dots_apart.round() == 1))
    is_end = ~(joined & np.append(joined[1:], False))
    return xs[is_end], ys[is_end], joined[is_end]


def _blocks(plot: Plot, layer: Layer) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """A block for each cell of each bar. Even the shortest bar shows."""
    axis, ends = (plot.x, layer.xs) if layer.form == "bars" else (plot.y, layer.ys)
    eighths = np.ceil(8 * axis.position(ends) - 8 * axis.position(ends * 0)).clip(1)
    bars, cells = np.nonzero(eighths[:, None] > 8 * np.arange(axis.cells))
    along, filled = axis.value(cells + 0.5), (eighths[bars] - 8 * cells).clip(1, 8).astype(int)
    if layer.form == "bars":
        return along, layer.ys[bars], ["▆"] * len(bars)
    return layer.xs[bars], along, [_EIGHTHS[n - 1] for n in filled]


@lru_cache(256)  # most lines are as they were at the last key
def _runs(markers: tuple[str, ...], looks: tuple[str, ...]) -> Line:
    """A space takes the look before it, since each change of look is bytes to send."""
    line: Line = []
    for look, run in groupby(zip(markers, looks, strict=True), lambda cell: cell[1]):
        text = "".join(marker for marker, _ in run)
        if line and "reverse" not in line[-1][1] and (text.isspace() or look == line[-1][1]):
            line[-1] = line[-1][0] + text, line[-1][1]
        else:
            line.append((text, look))
    return line
