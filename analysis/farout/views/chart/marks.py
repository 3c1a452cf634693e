"""What is drawn on a chart, and moves with the threshold, the verdicts and the selected row."""

import numpy as np

from farout.arrays import Bools, Ints
from farout.findings import Event
from farout.result import Result
from farout.views.chart.plot import Cell, Plot
from farout.views.queue import Queue


class Marks:
    """Each cell keeps its highest score, so no flagged row is hidden and a threshold needs no new binning."""

    def __init__(self, plot: Plot, queue: Queue) -> None:
        self.plot, hits = plot, queue.hits[queue.are_open & queue.in_columns(plot.columns)]
        dropped = queue.result.verdicts.rows("drop")
        rows, scores = np.append(dropped, hits.rows), np.append(np.full(len(dropped), np.inf), hits.scores)
        cells, firsts = np.unique(plot.cells(rows), return_index=True)
        self._cells, firsts = cells[cells >= 0], firsts[cells >= 0]
        self._rows, self._scores = rows[firsts], scores[firsts]
        events = [
            event
            for event in queue.events
            if event.column in plot.columns[:1] or event.column not in queue.result.measured
        ]
        self._events = [(event, span) for event in events if (span := self._span(event))]

    def flagged(self, threshold: float) -> tuple[Ints, Ints]:
        """The cells with a flagged row: how far up each is, and how far across."""
        return np.divmod(self._cells[self._scores > threshold], self.plot.x.cells)

    def flagged_rows(self, threshold: float) -> Ints:
        """The most unusual row of each of those cells."""
        return self._rows[self._scores > threshold]

    def events(self, threshold: float) -> list[tuple[Event, range]]:
        """Each event in view, and the cells across that it covers."""
        return [(event, span) for event, span in self._events if event.score > threshold]

    def _span(self, event: Event) -> range | None:
        x = self.plot.x
        if x.dimension.scale not in ("date", "whole") and not self.plot.is_series:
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
        strips: dict[int, slice | Bools] = {int(groups.codes[row]): slice(None)}
        if x.dimension.names and x.dimension.title == " / ".join(groups.by) and x.high - x.low <= x.cells / 2:
            owners = np.floor(x.value(np.arange(x.cells) + 0.5)).astype(int)
            strips = {group: owners == group for group in np.unique(owners).tolist()}
        for group, across in strips.items():
            for fence in axis.dimension.placed(np.array([fences[0][group], fences[1][group]])).tolist():
                if (cell := axis.cell(fence)) is not None:
                    cells[(cell, across) if axis is y else (slice(None), cell)] = True
        return cells

    def expected(self, row: int, column: str, value: float | str | None) -> Cell | None:
        """Where a row would be drawn if this cell held the value that was expected."""
        y, cell = self.plot.y, self.plot.locate(row)
        if cell and isinstance(value, float) and y.dimension.column == column:
            up = y.cell(float(y.dimension.placed(np.array([value]))[0]))
            return None if up in (None, cell[1]) else (cell[0], up or 0)
        return None

    def nearest(self, cell: Cell, threshold: float) -> int | None:
        """A row of the nearest cell that has any: the most unusual, if one there is flagged."""
        rows, is_flagged = self.plot.rows.copy(), self._scores > threshold
        rows[self._cells[is_flagged]] = self._rows[is_flagged]
        filled = np.flatnonzero(rows >= 0)
        ups, columns = np.divmod(filled, self.plot.x.cells)
        distances = (2 * (ups - cell[1])) ** 2 + (columns - cell[0]) ** 2  # cells are twice as tall as wide
        return int(rows[filled[distances.argmin()]]) if len(filled) else None
