"""What is drawn on a chart, and moves with the threshold, the verdicts and the selected row."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from farout.arrays import Bools, Floats, Ints
from farout.findings import Event, Finding
from farout.result import Result
from farout.scoring.scores import Hits
from farout.views.chart.axis import Interval
from farout.views.chart.families import ELSEWHERE
from farout.views.chart.plot import Cell, Layer, Plot
from farout.views.queue import Queue

MOST_COLOURED = 20_000  # rows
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

    def __init__(self, plot: Plot, queue: Queue, kind: str = "", wanted: Bools | bool = True) -> None:
        """`kind` is that of the finding which the chart is about. `wanted` picks places in the queue."""
        self.plot, self._cleaning = plot, queue.cleaning
        hits, kinds = _charted_hits(plot, queue, kind, wanted)
        every = plot.cells(hits.rows)
        self._cells, firsts = np.unique(every, return_index=True)
        self._cells, firsts = self._cells[self._cells >= 0], firsts[self._cells >= 0]
        self._rows, self._scores, self._kinds = hits.rows[firsts], hits.scores[firsts], kinds[firsts]
        self._bar_scores = _bar_scores(plot, every, hits.scores)
        events = [
            event
            for event in queue.events
            if event.column == plot.y.dimension.column or event.column not in queue.result.measured
        ]
        self._events = [(event, span) for event in events if (span := self._span(event))]

    def flagged(self, threshold: float) -> dict[str, tuple[Ints, Ints]]:
        """By kind, the cells with a flagged row: how far up each is, and how far across."""
        cells, kinds = (own[self._scores > threshold] for own in (self._cells, self._kinds))
        return {kind: np.divmod(cells[kinds == kind], self.plot.x.cells) for kind in sorted(set(kinds))}

    def flagged_rows(self, threshold: float) -> Ints:
        """The most unusual row of each of those cells."""
        return self._rows[self._scores > threshold]

    def cells_of(self, rows: Ints) -> tuple[Ints, Ints]:
        """Of an even sample of them, so that a key takes no longer for many."""
        cells = self.plot.cells(rows[:: len(rows) // MOST_COLOURED + 1])
        return np.divmod(cells[cells >= 0], self.plot.x.cells)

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

    def fences(self, result: Result, row: int) -> list[tuple[float, Interval]]:
        """Each fence's place and extent, in cells: each strip's own, or else those of this row's group."""
        x, y, groups = self.plot.x, self.plot.y, result.groups
        axis, other = (y, x) if y.dimension.column else (x, y)
        fences = axis.dimension.column in self.plot.columns[:1] and result.rough_fences(axis.dimension.column)
        if not fences or not self.plot.has_fences:
            return []
        strips = {int(groups.codes[row]): [0.0, other.cells]}
        if x.dimension.names and x.dimension.title == " / ".join(groups.by) and x.high - x.low <= x.cells / 2:
            shown = range(int(x.low), min(int(x.high) + 1, groups.count))
            strips = {group: x.position(group + np.array([0.05, 0.95])).tolist() for group in shown}
        found = []
        for group, (first, last) in strips.items():
            values = axis.dimension.placed(np.array([fences[0][group], fences[1][group]]))
            places = axis.position(values[(values >= axis.low) & (values <= axis.high)])
            found += [(place, (first, last)) for place in places.tolist()]
        return found

    def selected(self, row: int, item: Finding | Event | None) -> Selected:
        plot, rows, cell = self.plot, np.array([row]), self.plot.locate(row)
        finding = item if isinstance(item, Finding) and item.column in plot.columns else None
        if bars := plot.bars:
            meant = self._expected_bar(bars, finding) if cell and finding else None
            return Selected(cell and Spot(cell, ""), None, meant if meant and meant.cell != cell else None)
        x, y = plot.x.dimension, plot.y.dimension
        across, value, old = (float(of(rows)[0]) for of in (x.of, y.of, y.before or y.of))
        if row in self._cleaning.dropped:
            return Selected(None, self._spot(across, old, "{} dropped" if plot.columns else "dropped"), None)
        if old != value and not np.isnan(old):
            return Selected(cell and Spot(cell, y.label(value)), self._spot(across, old, "was {}"), None)
        now = cell and Spot(cell, y.label(value) if finding else "")
        return Selected(now, None, self._expected(finding, across, value) if cell and finding else None)

    def _spot(self, across: float, up: float, text: str) -> Spot | None:
        x, y = self.plot.x, self.plot.y
        if math.isnan(across) or math.isnan(up):
            return None
        return Spot((x.cell(across), y.cell(up)), text.format(y.dimension.label(up)))

    def _expected(self, finding: Finding, across: float, value: float) -> Spot | None:
        x, y = self.plot.x, self.plot.y
        if not isinstance(finding.expected, float) or finding.column != y.dimension.column:
            return None
        if (
            finding.kind == "swap"
            and x.dimension.column in finding.evidence
            and x.dimension.scale == y.dimension.scale
        ):
            return self._spot(value, across, "swapped back")
        # As fine as the axis is worth, and with two figures at least.
        size = min(y.high - y.low, 10 * abs(finding.expected) or math.inf)
        decimals = 2 - math.floor(math.log10(size))
        rounded = round(finding.expected, decimals) if y.dimension.scale == "linear" else finding.expected
        meant = y.dimension.placed(np.array([rounded]))
        return self._spot(across, float(meant[0]), "expected {}") if y.reaches(meant)[0] else None

    def _expected_bar(self, bars: Layer, finding: Finding) -> Spot | None:
        names = self.plot.y.dimension.names
        tips = zip(bars.xs.astype(int).tolist(), bars.ys.astype(int).tolist(), strict=True)
        return next(
            (Spot(tip, "expected") for tip in tips if names and names[tip[1]] == finding.expected), None
        )

    def nearest(self, cell: Cell, threshold: float) -> int | None:
        """A row of the nearest cell that has any: the most unusual, if one there is flagged."""
        rows, is_flagged = self.plot.rows.copy(), self._scores > threshold
        rows[self._cells[is_flagged]] = self._rows[is_flagged]
        filled = np.flatnonzero(rows >= 0)
        ups, columns = np.divmod(filled, self.plot.x.cells)
        distances = (2 * (ups - cell[1])) ** 2 + (columns - cell[0]) ** 2  # cells are twice as tall as wide
        return int(rows[filled[distances.argmin()]]) if len(filled) else None


def _charted_hits(
    plot: Plot, queue: Queue, kind: str, wanted: Bools | bool
) -> tuple[Hits, NDArray[np.object_]]:
    """With their kinds. A flag that the chart does not explain would look like a mistake, and is left out."""
    hits = queue.hits[queue.are_open & wanted & queue.in_columns(plot.columns)]
    # One finding of each scorer is worded, and tells the kind of the others.
    _, firsts, owners = np.unique(hits.scorers, return_index=True, return_inverse=True)
    named = np.array([own.kind for own in queue.result.explain(hits[firsts])], object)
    is_difference = bool(plot.columns) and not (plot.y.dimension.column or plot.bars)
    is_wanted = ((named == kind) | ~((named == "duplicate") | is_difference))[owners]
    hits, kinds = hits[is_wanted], named[owners[is_wanted]]
    if plot.columns and len(places := np.flatnonzero((named == "row")[owners[is_wanted]])[:MOST_BLAMED]):
        blamed = [own.column for own in queue.result.explain(hits[places])]
        kinds[places[~np.isin(blamed, [*plot.columns, plot.x.dimension.column])]] = ELSEWHERE
    return hits, kinds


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
