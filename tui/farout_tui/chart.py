"""Draws a plot. plotext draws it once; a new threshold or selection only marks cells on that drawing."""

import re
import threading
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
import plotext

from farout.findings import Event, Finding
from farout.result import Result
from farout.views.chart.marks import Marks
from farout.views.chart.plot import Cell, Layer, Plot, side_ticks
from farout.wording import figure, printable
from farout_tui.text import CLASS_MARKERS, COLOURS, EXPECTED, FENCE, FLAGGED, SELECTED, Line, fit, width_of

AXIS_LINES = 2  # under the canvas
_EIGHTHS = "▁▂▃▄▅▆▇█"
_FIRST_INK = 16  # each layer is drawn in a colour of its own, by which its cells are told apart
_RUN = re.compile(r"(?:\x1b\[38;5;(\d+)m)?([^\x1b]+)|\x1b\[0m")

_one_figure = threading.Lock()  # plotext has a single global figure


class Chart:
    def __init__(self, plot: Plot, width: int) -> None:
        self.plot, self.left = plot, width - plot.x.cells
        *drawn, axis, labels = _draw(plot, self.left - 1)
        looks, cells = [_look(layer) for layer in plot.layers], plot.x.cells
        self._gutters, self._markers, self._looks = [], [], []  # from the bottom up
        for line in reversed(drawn):
            runs = [(text, looks[int(ink) - _FIRST_INK] if ink else "") for ink, text in _RUN.findall(line)]
            text = "".join(text for text, _ in runs)
            self._gutters.append(text[:-cells])
            self._markers.append(list(text[-cells:]))
            self._looks.append([look for text, look in runs for _ in text][-cells:])
        self._axis, self._labels = (plotext.uncolorize(line) for line in (axis, labels))
        for end, is_pinned, arrow in zip((0, -1), plot.y.pins, "▼▲", strict=True):
            if is_pinned:
                self._gutters[end] = self._gutters[end][:-1] + arrow
        if plot.x.pins[0]:
            self._axis = f"{self._axis[: self.left]}◀{self._axis[self.left + 1 :]}"
        if plot.x.pins[1]:
            self._axis = f"{self._axis[:-1]}▶"

    def cell_at(self, column: int, line: int) -> Cell:
        return column - self.left, len(self._markers) - 1 - line

    def legend(self, *, has_fences: bool) -> Line:
        keys = [(_marker(layer), _look(layer), layer.name) for layer in self.plot.layers if layer.name]
        keys += [(FLAGGED, "flagged", "flagged"), *([(FENCE, "fence", "fence")] if has_fences else [])]
        return [
            span
            for sign, look, name in keys
            for span in ((f" {sign}", look), (f" {fit(name, 16).rstrip()} ", "faint"))
        ]

    def lines(
        self, marks: Marks, result: Result, row: int | None, told: Finding | Event | None
    ) -> list[Line]:
        """The chart at a result's threshold, with a row selected and its finding labelled."""
        markers, looks = np.array(self._markers, object), np.array(self._looks, object)
        fences = marks.fences(result, row or 0) & (markers == " ")
        markers[fences], looks[fences] = FENCE if self.plot.y.dimension.column else "╎", "fence"
        flagged = marks.flagged(result.cut)
        markers[flagged] = FLAGGED
        if not any(layer.look.startswith("class") for layer in self.plot.layers):  # else it keeps its class
            looks[flagged] = "flagged"

        def write(across: int, up: int, text: str, look: str) -> None:
            span = slice(across, across + len(text))
            if across >= 0 and span.stop <= markers.shape[1] and FLAGGED not in markers[up, span]:
                markers[up, span], looks[up, span] = list(text), look

        def caption(cell: Cell, text: str, look: str) -> None:
            """Beside a cell, on the side where it hides less."""
            sides = [(cell[0] + 1, f" {text}"), (cell[0] - len(text) - 1, f"{text} ")]
            sides = [(at, text) for at, text in sides if 0 <= at <= markers.shape[1] - len(text)]
            for at, padded in sorted(
                sides, key=lambda side: np.sum(markers[cell[1], side[0] :][: len(text) + 1] != " ")
            )[:1]:
                write(at, cell[1], padded, look)

        for (across, up), text in self.plot.captions:
            write(across, up, text, "faint")
        if row is not None and (cell := self.plot.locate(row)):
            if isinstance(told, Finding) and (expected := marks.expected(row, told.column, told.expected)):
                markers[expected[::-1]], looks[expected[::-1]] = EXPECTED, "expected"
                caption(expected, "expected", "expected")
            if (
                isinstance(told, Finding)
                and isinstance(told.value, float)
                and told.column == self.plot.y.dimension.column
            ):
                caption(cell, figure(told.value), "flagged")
            is_flagged = markers[cell[::-1]] == FLAGGED
            looks[cell[::-1]] = f"{looks[cell[::-1]]}+reverse" if is_flagged else "selected"
            markers[cell[::-1]] = FLAGGED if is_flagged else SELECTED
        body = [
            [(gutter, "axis"), *_runs(*line)]
            for gutter, *line in zip(self._gutters, markers.tolist(), looks.tolist(), strict=True)
        ]
        return [*reversed(body), self._axis_line(marks.events(result.cut)), [(self._labels, "axis")]]

    def _axis_line(self, events: Sequence[tuple[Event, range]]) -> Line:
        """Events lie along the axis, named where there is room. The most unusual are drawn last."""
        markers, looks = list(self._axis), ["axis"] * len(self._axis)
        for event, span in reversed(events):
            text = (
                event.kind.center(len(span), "━")
                if len(span) > len(event.kind)
                else f"{'━' * len(span)}{event.kind}"
            )
            start = self.left + span.start
            if start + len(text) > len(markers):
                text, start = f"{event.kind}{'━' * len(span)}", start - len(event.kind)
            if start >= 0:
                markers[start : start + len(text)], looks[start : start + len(text)] = (
                    text,
                    ["event"] * len(text),
                )
        return _runs(markers, looks)


def _look(layer: Layer) -> str:
    name = layer.name.casefold()
    return name if layer.look.startswith("class") and name in COLOURS else layer.look


def _marker(layer: Layer) -> str:
    if layer.look.startswith("class"):
        return CLASS_MARKERS[int(layer.look.split()[1]) % len(CLASS_MARKERS)]
    if layer.form == "line":
        return "⠒⠒" if layer.look == "line 0" else "⠂⠂"
    return "•" if layer.form == "points" else "⠒"


def _draw(plot: Plot, gutter: int) -> list[str]:
    x, y = plot.x, plot.y
    most = max(x.cells // (14 if x.dimension.scale == "date" else 5 if x.dimension.names else 10), 2)
    x_ticks = x.ticks(most) or [(x.low, "")]
    room = max(x.cells // len(x_ticks) - 1, 1) if x.dimension.names else x.cells
    rulers = {
        "x": (
            x,
            [(at, fit(label, min(room, width_of(printable(label)))).strip() or "-") for at, label in x_ticks],
        ),
        "y": (y, [(at, fit(label, gutter, right=True)) for at, label in side_ticks(y) or [(y.low, "")]]),
    }
    with _one_figure:
        plotext.terminal.limit(False, False)
        canvas = plotext.figure
        canvas.clear()
        canvas.theme("colorless")
        canvas.plot_size(gutter + 1 + x.cells, y.cells + AXIS_LINES)
        canvas.axes(False, axis="x", side="upper").axes(False, axis="y", side="right")
        for name, (axis, ticks) in rulers.items():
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
    signal = canvas.signal(xs.tolist(), ys.tolist(), marker=marker)
    if layer.form == "line":
        signal.lines()
        for place in (place for place, is_joined in enumerate(layer.joined) if not is_joined):
            signal.line(place, False)
    return signal


def _blocks(plot: Plot, layer: Layer) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """A block for each cell of each bar. Even the shortest bar shows."""
    axis, ends = (plot.x, layer.xs) if layer.form == "bars" else (plot.y, layer.ys)
    eighths = np.ceil(8 * axis.position(ends) - 8 * axis.position(ends * 0)).clip(1)
    bars, cells = np.nonzero(eighths[:, None] > 8 * np.arange(axis.cells))
    along, filled = axis.value(cells + 0.5), (eighths[bars] - 8 * cells).clip(1, 8).astype(int)
    if layer.form == "bars":
        return along, layer.ys[bars], ["▆"] * len(bars)
    return layer.xs[bars], along, [_EIGHTHS[n - 1] for n in filled]


def _runs(markers: list[str], looks: list[str]) -> Line:
    """A space takes the look before it, since each change of look is bytes to send."""
    line: Line = []
    for look, run in groupby(zip(markers, looks, strict=True), lambda cell: cell[1]):
        text = "".join(marker for marker, _ in run)
        if line and "reverse" not in line[-1][1] and (text.isspace() or look == line[-1][1]):
            line[-1] = line[-1][0] + text, line[-1][1]
        else:
            line.append((text, look))
    return line
