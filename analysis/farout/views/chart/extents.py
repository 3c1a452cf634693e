"""How much of each direction is in view."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from farout.arrays import Bools, Floats, Ints, blocks
from farout.views.chart.axis import LARGEST, Axis, Dimension, Interval, Rows
from farout.views.chart.dimensions import SAMPLE, numbered
from farout.views.chart.view import View
from farout.work import advance

FLATTENED = 2.5  # the bulk is shown alone when all the values span this many times as much
EVENT_WIDTHS = 3  # a chart opens on an event, and as much again on either side
NEARLY_ALL = 2 / 3  # a window wider than this share of the data is widened to all of it
FEWEST = 8  # rows in the deepest zoom


class Selection(NamedTuple):
    """The rows that are drawn."""

    total: int
    rows: Ints | None = None  # None is all

    @property
    def size(self) -> int:
        return self.total if self.rows is None else len(self.rows)

    def pieces(self) -> Iterator[Rows]:
        for block in blocks(self.size):
            advance("Plotting", block.start / self.size)
            yield block if self.rows is None else self.rows[block]

    def part(self, places: slice) -> Ints:
        return np.arange(*places.indices(self.total)) if self.rows is None else self.rows[places]

    def has(self, rows: Ints) -> Bools:
        return np.ones(len(rows), bool) if self.rows is None else np.isin(rows, self.rows)

    def within(self, dimension: Dimension, span: Interval) -> "Selection":
        parts = ((numbered(rows), dimension.of(rows)) for rows in self.pieces())
        found = [rows[(at >= span[0]) & (at <= span[1])] for rows, at in parts]
        return Selection(self.total, np.concatenate([np.empty(0, np.intp), *found]))


class Extents(NamedTuple):
    whole: Interval  # infinities too
    finite: Interval
    bulk: Interval

    @classmethod
    def of(cls, dimension: Dimension, selection: Selection, is_far: Bools) -> "Extents":
        if dimension.names:
            return cls(*[(0.0, float(len(dimension.names)))] * 3)
        lows, highs = np.full((2, 3), np.nan)
        for rows in selection.pieces():
            values = dimension.of(rows)
            ends = _ends(values)
            if not np.isfinite(finite := ends).all():
                finite = _ends(values := np.where(np.isinf(values), np.nan, values))
            bulk = _ends(values[~far]) if (far := is_far[rows]).any() else finite
            low, high = np.array([ends, finite, bulk]).T
            lows, highs = np.fmin(lows, low), np.fmax(highs, high)
        lows[1:], highs[1:] = lows[1:].clip(-LARGEST, LARGEST), highs[1:].clip(-LARGEST, LARGEST)
        return cls(*zip(lows.tolist(), highs.tolist(), strict=True))

    def widened(self, share: float) -> "Extents":
        low, high = self.finite
        return self._replace(finite=(low - share * (high - low), high + share * (high - low)))

    @property
    def spread(self) -> float:
        """How many times as wide as the bulk all the values are."""
        width = self.bulk[1] - self.bulk[0]
        return (self.finite[1] - self.finite[0]) / width if width > 0 else 1

    def span(self, bulk: bool | None, wanted: Sequence[float] = ()) -> Interval:
        """Far values are left out if they would flatten the rest. `wanted` values are taken in if near."""
        (least, most), (low, high) = self.finite, self.bulk
        width = high - low
        if width > 0 and (self.spread > FLATTENED if bulk is None else bulk):
            reach = 0 if bulk else width / 2
            low, high = least if low - least <= reach else low, most if most - high <= reach else high
        else:
            low, high = least, most
        below, above = ((high - low) * (0.5 if is_all else 1.1) for is_all in (low == least, high == most))
        near = [low, high, *(value for value in wanted if low - below <= value <= high + above)]
        return min(near), max(near)

    def axis(self, dimension: Dimension, cells: int, bulk: bool | None, wanted: Sequence[float] = ()) -> Axis:
        return Axis.over(dimension, cells, self.span(bulk, wanted), self.whole)


def _ends(values: Floats) -> Interval:
    return np.fmin.reduce(values, initial=np.nan), np.fmax.reduce(values, initial=np.nan)


class Window(NamedTuple):
    span: Interval | None  # None is everything
    zoom: int
    pan: int


def window(
    x: Dimension, whole: Interval, selection: Selection, view: View, rows_at_first: int | None
) -> Window:
    """The stretch along x. It opens on about `rows_at_first` rows, or on all, and never leaves the data."""
    low, high = whole
    if not high > low:
        return Window(None, 0, 0)
    ends = x.of(np.array([view.centre, view.centre if view.last is None else view.last]))
    start, end = np.nan_to_num(ends, nan=low).clip(low, high).tolist()
    # Most rows may lie close together between long gaps, so the usual step tells how much they need.
    sample = np.sort(x.of(selection.part(slice(SAMPLE))))
    steps = np.diff(sample[np.isfinite(sample)].clip(low, high))
    even = (high - low) / selection.size
    step = min(float(np.median(steps)) if len(steps) else 0, even) or even
    first = (
        min(max(step * rows_at_first, EVENT_WIDTHS * abs(end - start)), high - low)
        if rows_at_first
        else high - low
    )
    first = first if first < (high - low) * NEARLY_ALL else high - low
    if not first > 0 or not step > 0:
        return Window(None, 0, 0)
    widest = -math.ceil(math.log2(high - low) - math.log2(first))
    deepest = max(math.floor(math.log2(first) - math.log2(FEWEST * step)), 0)
    zoom = min(max(view.zoom, widest), deepest)
    if zoom == widest:
        return Window(None, zoom, 0)
    width = first / 2**zoom
    middle = (start + end) / 2 if width > abs(end - start) else start
    middle = min(max(middle, low + width / 2), high - width / 2)
    reach = [(edge - middle) / (width / 4) for edge in (low + width / 2, high - width / 2)]
    pan = min(max(view.pan, math.floor(reach[0])), math.ceil(reach[1]))
    left = min(max(middle + (pan - 2) * width / 4, low), high - width)
    return Window((left, left + width * (1 + 1e-9)), zoom, pan)
