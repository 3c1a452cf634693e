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

from farout.arrays import Bools, Floats, Ints
from farout.findings import Event, Finding
from farout.result import Result
from farout.views.chart.axis import ROOMY, Axis, Interval
from farout.views.chart.density import shaded
from farout.views.chart.families import family
from farout.views.chart.marks import Marks, Selected
from farout.views.chart.plot import DOTS, Cell, Layer, Plot
from farout.wording import printable
from farout_tui.text import (
    CLASS_MARKERS,
    COLOURS,
    EXPECTED,
    FENCE,
    FLAGGED,
    SELECTED,
    Line,
    fit,
    shortened,
    width_of,
)

AXIS_LINES = 2  # under the canvas
DROPPED, JOIN, CUT = "⊘", "┈┊", "≈"
MOST_DASHES = 20  # of a fence
CROWD, FEW_DOTS = 12, 4  # more flags than this in a line are a crowd; so many cells of dots are strays
REACH = (8, 2)  # how far a caption may lie from its cell, across and up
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

    def caption(self, cell: Cell, text: str, look: str, rise: int = REACH[1]) -> None:
        """At the nearest place where it hides nothing, or else nowhere."""
        (across, up), size, (tall, wide) = cell, len(text), self.markers.shape
        is_taken = np.pad((self.markers != " ") & (self.markers != FENCE), ((0, 0), (1, 1)))
        places = [
            (max(x - across, across - (x + size - 1), 0) + 4 * abs(y - up) + (x < across) / 4, y, x)
            for y in range(max(up - rise, 0), min(up + rise + 1, tall))
            for x in range(max(across - size - REACH[0], 0), min(across + REACH[0], wide - size) + 1)
        ]
        for _, y, x in sorted(places) if text else ():
            if not is_taken[y, x : x + size + 2].any():
                self.put((y, slice(x, x + size)), list(text), look)
                return

    def join(self, start: Cell, end: Cell, look: str) -> None:
        """A dotted line, upright and then level, which hides no flagged row."""
        acrosses, ups = (np.arange(min(ends) + 1, max(ends)) for ends in zip(start, end, strict=True))
        self.put((ups[self.markers[ups, start[0]] != FLAGGED], start[0]), JOIN[1], look)
        self.put((end[1], acrosses[self.markers[end[1], acrosses] == " "]), JOIN[0], look)

    def lines(self) -> list[Line]:
        return list(map(_runs, map(tuple, self.markers.tolist()), map(tuple, self.looks.tolist())))


class Chart:
    def __init__(self, plot: Plot, width: int) -> None:
        self.plot, self.left = plot, width - plot.x.cells
        layers = [part for layer in plot.layers for part in shaded(layer)]
        *drawn, axis, labels = _draw(plot, layers, self.left - 1)
        inks, cells = [_look(layer) for layer in layers], plot.x.cells
        self._gutters, markers, looks = [], [], []
        for line in reversed(drawn):
            runs = [(text, inks[int(ink) - _FIRST_INK] if ink else "") for ink, text in _RUN.findall(line)]
            text = "".join(text for text, _ in runs)
            self._gutters.append(text[:-cells])
            markers.append(list(text[-cells:]))
            looks.append([look for text, look in runs for _ in text][-cells:])
        self._grid = _Grid(markers, looks)
        self._has_classes = any(layer.look.startswith("class") for layer in plot.layers)
        self._axis, self._labels = (plotext.uncolorize(line) for line in (axis, labels))
        self._mark_pinned_edges()

    def _mark_pinned_edges(self) -> None:
        x, y = self.plot.x, self.plot.y
        for up, sign in _edge_signs(y, "▼▲").items():
            self._gutters[up] = self._gutters[up][:-1] + sign
        for across, sign in _edge_signs(x, "◀▶").items():
            self._axis = self._axis[: self.left + across] + sign + self._axis[self.left + across + 1 :]

    def cell_at(self, column: int, line: int) -> Cell:
        return column - self.left, self.plot.y.cells - 1 - line

    def legend(self, marks: Marks, result: Result) -> Line:
        kinds = {self._flag_look(kind): kind for kind in marks.flagged(result.score_threshold)}
        keys = [(FLAGGED, look, kind if len(kinds) > 1 else "flagged") for look, kind in kinds.items()]
        named = [layer for layer in self.plot.layers if layer.name and layer.form != "line"]
        keys += [(_marker(layer), _look(layer), layer.name) for layer in named]
        line: Line = []
        for sign, look, name in keys:
            line += [(f"  {sign}" if line else sign, look), (f" {fit(name, 16).rstrip()}", "faint")]
        return line

    def lines(
        self,
        marks: Marks,
        result: Result,
        row: int | None,
        item: Finding | Event | None,
        unflagged: tuple[str, Ints] | None = None,
    ) -> list[Line]:
        """The chart at a result's threshold, with a row selected and its finding labelled.

        `unflagged` is the kind and the rows of a problem that flags none. They take its colour.
        """
        plot, grid = self.plot, _Grid(self._grid.markers, self._grid.looks)
        dashes = self._fence(grid, marks.fences(result, row or 0))
        if unflagged:
            grid.looks[marks.cells_of(unflagged[1])] = family(unflagged[0])
        self._flag(grid, marks, result.score_threshold)
        for caption in plot.captions:
            grid.caption(*caption)
        if row is not None:
            self._select(grid, marks.selected(row, item), item)
        if dashes:  # a legend could not tell whether the rows hide the fence
            grid.caption(max(dashes, key=lambda cell: cell[::-1]), "fence", "fence", rise=0)
        body = [[(gutter, "axis"), *line] for gutter, line in zip(self._gutters, grid.lines(), strict=True)]
        return [
            *reversed(body),
            self._axis_line(marks.events(result.score_threshold)),
            [(self._labels, "axis")],
        ]

    def _fence(self, grid: _Grid, fences: Sequence[tuple[float, Interval]]) -> list[Cell]:
        """Gives the cells in which it shows."""
        cells, is_level = np.zeros(grid.looks.shape, bool), bool(self.plot.y.dimension.column)
        for place, (first, last) in fences:
            (cells if is_level else cells.T)[int(place), int(first) : int(last) + 1] = True
        cells &= grid.markers == " "
        if is_level:  # spaced dashes keep clear of the rows, and take fewer bytes to send
            cells[:, 1:-1] &= cells[:, :-2] & cells[:, 2:]
            cells[:, np.arange(self.plot.x.cells) % max(self.plot.x.cells // MOST_DASHES, 2) > 0] = False
        grid.put(cells, FENCE if is_level else "╎", "fence")
        return [(across, up) for up, across in np.argwhere(cells).tolist()]

    def _flag(self, grid: _Grid, marks: Marks, threshold: float) -> None:
        bars = self.plot.bars
        for kind, cells in marks.flagged(threshold).items():
            look = grid.looks[cells] + "+strong" if self._has_classes else family(kind)
            if bars:
                of_kind = np.zeros(grid.looks.shape, bool)
                of_kind[np.s_[cells[0], :] if bars.form == "bars" else np.s_[:, cells[1]]] = True
                grid.looks[of_kind & marks.flagged_bars(threshold)] = look
            grid.put(cells, FLAGGED, look)

    def _flag_look(self, kind: str) -> str:
        return "strong" if self._has_classes else family(kind)

    def _select(self, grid: _Grid, selected: Selected, item: Finding | Event | None) -> None:
        """The selected row, joined to where it was or to where it was expected."""
        now, before, expected = selected
        captions = []
        if self.plot.bars and expected:
            grid.looks[expected.cell[1], : expected.cell[0] + 1] = "good"
            grid.caption(*expected, "good", rise=0)
        elif (other := before or expected) and not (now and now.cell == other.cell):
            sign, look = (DROPPED, "dropped") if before else (EXPECTED, "good")
            if now:
                grid.join(now.cell, other.cell, look)
            if grid.markers[other.cell[::-1]] != FLAGGED:
                grid.put(other.cell[::-1], sign, f"{look}+strong")
            captions.append((*other, look, REACH[1] + (abs(now.cell[1] - other.cell[1]) // 2 if now else 0)))
        if now:
            place = now.cell[::-1]
            if grid.markers[place] == FLAGGED:
                look = family(item.kind) if item and not self._has_classes else grid.looks[place]
                grid.looks[place] = f"{look}+reverse"
            else:
                grid.put(place, SELECTED, look := "expected" if before else "selected")
            captions.insert(0, (*now, look, REACH[1]))
        for caption in captions:
            grid.caption(*caption)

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


def _edge_signs(axis: Axis, arrows: str) -> dict[int, str]:
    """An arrow at each end that has pinned values, and a sign where the scale leaps to them."""
    ends = {
        end: arrow
        for end, arrow, is_pinned in zip((0, axis.cells - 1), arrows, axis.pins, strict=True)
        if is_pinned
    }
    return {int(cut): CUT for cut in axis.cuts if axis.cells >= ROOMY} | ends


def _look(layer: Layer) -> str:
    name = layer.name.casefold()
    return name if layer.look.startswith("class") and name in COLOURS else layer.look


def _marker(layer: Layer) -> str:
    if layer.look.startswith("class"):
        return CLASS_MARKERS[int(layer.look.split()[1]) % len(CLASS_MARKERS)]
    return "⠒" if layer.form != "points" else DROPPED if layer.look == "dropped" else "•"


def _ticks(axis: Axis) -> dict[int, str]:
    """The label of each cell that has one."""
    return {min(int(at), axis.cells - 1): label.strip() or "-" for at, label in axis.ticks()}


def _spaced(x: Axis) -> dict[int, str]:
    """The labels across that have room, those of pinned values first."""
    ticks, kept, is_taken = _ticks(x), {}, np.zeros(x.cells, bool)
    room = max(x.cells // max(len(ticks), 1) - 1, 1) if x.dimension.names else x.cells
    for cell, label in reversed(ticks.items()):
        size = min(room, width_of(printable(label)))
        start = min(max(cell - size // 2, 0), x.cells - size)
        if x.dimension.names or not is_taken[max(start - 1, 0) : start + size + 1].any():
            kept[cell], is_taken[start : start + size] = fit(label, size), True
    return kept


def _draw(plot: Plot, layers: Sequence[Layer], gutter: int) -> list[str]:
    x, y = plot.x, plot.y
    x_ticks = _spaced(x) or {0: "-"}
    y_ticks = {
        cell: fit(shortened(label, gutter), gutter, right=True)
        for cell, label in (_ticks(y) or {0: "-"}).items()
    }
    with _one_figure:
        plotext.terminal.limit(False, False)
        canvas = plotext.figure
        canvas.clear()
        canvas.theme("colorless")
        canvas.plot_size(gutter + 1 + x.cells, y.cells + AXIS_LINES)
        canvas.axes(False, axis="x", side="upper").axes(False, axis="y", side="right")
        for name, axis, ticks in (("x", x, x_ticks), ("y", y, y_ticks)):
            ruler = canvas.ruler(name)
            ruler.lim(0, axis.cells)
            ruler.alignment(lim="edge")
            ruler.ticks([cell + 0.5 for cell in sorted(ticks)], [ticks[cell] for cell in sorted(ticks)])
        for ink, layer in enumerate(layers, _FIRST_INK):
            if len(layer.xs):
                canvas.draw(_signal(canvas, layer, plotext.pixel(foreground=ink)))
        return list(canvas.build().string().splitlines())


def _signal(canvas: Any, layer: Layer, ink: Any) -> Any:
    xs, ys = layer.xs, layer.ys
    if layer.form in ("bars", "columns"):
        xs, ys, blocks = _blocks(layer)
        markers = {block: plotext.marker(block, pixel=ink) for block in set(blocks)}
        return canvas.signal(xs.tolist(), ys.tolist(), marker=[markers[block] for block in blocks])
    marker = plotext.marker(_marker(layer) if layer.form == "points" else "braille", pixel=ink)
    joined = np.asarray(layer.joined or [layer.form == "line"] * len(xs))
    if layer.form == "dots":
        xs, ys, joined = _upright_runs(xs, ys)
    signal = canvas.signal(xs.tolist(), ys.tolist(), marker=marker)
    for place in np.flatnonzero(joined).tolist():
        signal.line(place, True)
    return signal


def _upright_runs(xs: Floats, ys: Floats) -> tuple[Floats, Floats, Bools]:
    """Each upright run of dots as a line between its ends, since plotext takes its time over each point."""
    order = np.lexsort((ys, xs))
    xs, ys = xs[order], ys[order]
    dots_apart = np.diff(ys) * DOTS[1]
    joined = np.append(False, (xs[1:] == xs[:-1]) & (dots_apart.round() == 1))
    is_end = ~(joined & np.append(joined[1:], False))
    return xs[is_end], ys[is_end], joined[is_end]


def _blocks(layer: Layer) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """A block for each cell of each bar. Even the shortest bar shows."""
    eighths = np.floor(8 * (layer.xs if layer.form == "bars" else layer.ys)) + 1
    bars, cells = np.nonzero(eighths[:, None] > np.arange(0, eighths.max(), 8))
    along, filled = cells + 0.5, (eighths[bars] - 8 * cells).clip(1, 8).astype(int)
    if layer.form == "bars":
        return along, layer.ys[bars], ["▆"] * len(bars)
    return layer.xs[bars], along, [_EIGHTHS[n - 1] for n in filled]


@lru_cache(256)  # most lines are as they were at the last key
def _runs(markers: tuple[str, ...], looks: tuple[str, ...]) -> Line:
    """Each change of look is bytes to send, so spaces and stray dots among flags take the one before."""
    line: Line = []
    is_crowded = markers.count(FLAGGED) > CROWD
    for look, run in groupby(zip(markers, looks, strict=True), lambda cell: cell[1]):
        text = "".join(marker for marker, _ in run)
        is_filler = text.isspace() or (is_crowded and look == "thin" and len(text) <= FEW_DOTS)
        if line and "reverse" not in line[-1][1] and (is_filler or look == line[-1][1]):
            line[-1] = line[-1][0] + text, line[-1][1]
        else:
            line.append((text, look))
    return line
