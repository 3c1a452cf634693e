"""What is drawn on a chart, and moves with the threshold, the verdicts and the selected row."""

import math
from typing import NamedTuple

import numpy as np

from farout.arrays import Bools, Floats, Ints
from farout.findings import Event, Finding
from farout.result import Result
from farout.scoring.scores import Hits
from farout.views.chart.plot import Cell, Layer, Plot
from farout.views.queue import Queue

MOST_BLAMED = 1000  # findings about whole rows that are worded, to learn which column each blames


class Spot(NamedTuple):
    """A place of the selected row, and what to write there."""

    cell: Cell
    text: str


class Selected(NamedTuple):
    now: Spot | None  # None for a row that is dropped, blanked or out of view
    before: Spot | None  # where it was, if it is dropped or corrected; at the edge if that is out of view
    expected: Spot | None


class Marks:
    """Each cell keeps its highest score, so no flagged row is hidden and a threshold needs no new binning."""

    def __init__(self, plot: Plot, queue: Queue, kind: str = "") -> None:
        """`kind` is that of the finding which the chart is about."""
        self.plot, self._cleaning, hits = plot, queue.cleaning, _charted_hits(plot, queue, kind)
        every = plot.cells(hits.rows)
        hits, every = hits[every >= 0], every[every >= 0]
        self._cells, firsts = np.unique(every, return_index=True)
        self._rows, self._scores = hits.rows[firsts], hits.scores[firsts]
        self._kinds = _kinds(queue.result, hits[firsts])
        self._bar_scores = _bar_scores(plot, every, hits.scores)
        events = [
            event
            for event in queue.events
            if event.column in plot.columns[:1] or event.column not in queue.result.measured
        ]
        self._events = [(event, span) for event in events if (span := self._span(event))]

    def flagged(self, threshold: float) -> dict[str, tuple[Ints, Ints]]:
        """By kind, the cells with a flagged row: how far up each is, and how far across."""
        cells, kinds = (own[self._scores > threshold] for own in (self._cells, self._kinds))
        return {
            kind: np.divmod(cells[kinds == kind], self.plot.x.cells) for kind in np.unique(kinds).tolist()
        }

    def flagged_rows(self, threshold: float) -> Ints:
        """The most unusual row of each of those cells."""
        return self._rows[self._scores > threshold]

    def flagged_bars(self, threshold: float) -> Bools:
        """The cells that stand for the flagged share of each bar."""
        return self._bar_scores > threshold

    def events(self, threshold: float) -> list[tuple[Event, range]]:
        """Each event in view, and the cells across that it covers."""
        return [(event, span) for event, span in self._events if event.score > threshold]

    def _span(self, event: Event) -> range | None:
        x = self.plot.x
        if x.dimension.scale not in ("date", "row") and not self.plot.is_series:
            return None
        rows = np.array([event.first_row, event.last_row]) - 1
        ends = np.sort(x.dimension.of(rows))  # NaN in another series
        if not (ends[1] >= x.low and ends[0] <= x.high):
            return None
        first, last = x.position(ends.clip(x.low, x.high)).astype(int).tolist()
        return range(first, last + 1)

    def fences(self, result: Result, row: int) -> Bools:
        """The cells that fences pass through: each strip's own, or else those of this row's group."""
        x, y, groups = self.plot.x, self.plot.y, result.groups
        cells = np.zeros((y.cells, x.cells), bool)
        axis = y if y.dimension.column else x
        fences = axis.dimension.column in self.plot.columns[:1] and result.rough_fences(axis.dimension.column)
        if not fences or not self.plot.has_fences:
            return cells
        strips = {int(groups.codes[row]): slice(None)}
        if x.dimension.names and x.dimension.title == " / ".join(groups.by) and x.high - x.low <= x.cells / 2:
            shown = range(int(x.low), min(int(x.high) + 1, groups.count))
            strips = {group: slice(x.cell(group), x.cell(group + 1) + 1) for group in shown}
        for group, across in strips.items():
            for fence in axis.dimension.placed(np.array([fences[0][group], fences[1][group]])).tolist():
                if axis.low <= fence <= axis.high:
                    cells[(axis.cell(fence), across) if axis is y else (slice(None), axis.cell(fence))] = True
        return cells

    def selected(self, row: int, item: Finding | Event | None) -> Selected:
        plot, rows, cell = self.plot, np.array([row]), self.plot.locate(row)
        x, y = plot.x, plot.y
        if plot.bars:
            return Selected(
                cell and Spot(cell, ""), None, self._expected_bar(plot.bars, item) if cell else None
            )
        across, value = (float(axis.dimension.of(rows)[0]) for axis in (x, y))
        old = float((y.dimension.before or y.dimension.of)(rows)[0])

        def spot(value: float, form: str = "{}") -> Spot | None:
            if np.isnan(value + across):
                return None
            return Spot((x.cell(across), y.cell(value)), form.format(y.dimension.label(value)))

        is_own = isinstance(item, Finding) and item.column in plot.columns
        now = cell and Spot(cell, y.dimension.label(value) if is_own else "")
        if row in self._cleaning.dropped:
            return Selected(None, spot(old, "{} dropped" if plot.columns else "dropped"), None)
        if old != value and not np.isnan(old):
            return Selected(cell and spot(value), spot(old, "was {}"), None)
        if (
            isinstance(item, Finding)
            and isinstance(item.expected, float)
            and item.column == y.dimension.column
        ):
            decimals = 2 - math.floor(math.log10(y.high - y.low))  # no finer than the axis is worth
            rounded = round(item.expected, decimals) if y.dimension.scale == "linear" else item.expected
            meant = y.dimension.placed(np.array([rounded]))
            return Selected(
                now, None, spot(float(meant[0]), "expected {}") if cell and y.reaches(meant)[0] else None
            )
        return Selected(now, None, None)

    def _expected_bar(self, bars: Layer, item: Finding | Event | None) -> Spot | None:
        if bars.form != "bars" or not (isinstance(item, Finding) and isinstance(item.expected, str)):
            return None
        tips, names = (
            zip(bars.xs.astype(int).tolist(), bars.ys.astype(int).tolist(), strict=True),
            self.plot.y.dimension.names,
        )
        return next((Spot(tip, "expected") for tip in tips if names[tip[1]] == item.expected), None)

    def nearest(self, cell: Cell, threshold: float) -> int | None:
        """A row of the nearest cell that has any: the most unusual, if one there is flagged."""
        rows, is_flagged = self.plot.rows.copy(), self._scores > threshold
        rows[self._cells[is_flagged]] = self._rows[is_flagged]
        filled = np.flatnonzero(rows >= 0)
        ups, columns = np.divmod(filled, self.plot.x.cells)
        distances = (2 * (ups - cell[1])) ** 2 + (columns - cell[0]) ** 2  # cells are twice as tall as wide
        return int(rows[filled[distances.argmin()]]) if len(filled) else None


def _charted_hits(plot: Plot, queue: Queue, kind: str) -> Hits:
    """A flag that another column earned would look like a mistake here, so it is left out."""
    hits = queue.hits[queue.are_open & queue.in_columns(plot.columns)]
    places = np.flatnonzero(hits.columns < 0)[:MOST_BLAMED]
    wanted = np.ones(len(hits), bool)
    if plot.columns and len(places):
        wanted[places] = [
            own.kind == kind if own.kind == "duplicate" else own.column in plot.columns
            for own in queue.result.explain(hits[places])
        ]
    return hits[wanted]


def _kinds(result: Result, hits: Hits) -> np.ndarray:
    """One finding of each scorer is worded, and tells the kind of the others."""
    _, firsts, owners = np.unique(hits.scorers, return_index=True, return_inverse=True)
    return np.array([own.kind for own in result.explain(hits[firsts])], str)[owners]


def _bar_scores(plot: Plot, tips: Ints, scores: Floats) -> Floats:
    """A bar's rows are laid along it with the most unusual at its tip, and each cell keeps its top score."""
    grid = np.full((plot.y.cells, plot.x.cells), -np.inf)
    if not (bars := plot.bars) or bars.counts is None:
        return grid
    for across, up, rows in zip(bars.xs.astype(int), bars.ys.astype(int), bars.counts, strict=True):
        own = scores[tips == up * plot.x.cells + across]
        bar = grid[up, across::-1] if bars.form == "bars" else grid[up::-1, across]
        ranks = np.arange(len(bar)) * rows // len(bar)
        bar[ranks < len(own)] = own[ranks[ranks < len(own)]]
    return grid
