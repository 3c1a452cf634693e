"""How much of each direction is in view."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from farout.arrays import Bools, Floats, Ints, blocks
from farout.views.chart.axis import LARGEST, ROOMY, Axis, Beyond, Dimension, Interval, Rows
from farout.views.chart.dimensions import SAMPLE, numbered
from farout.views.chart.view import View
from farout.work import advance

FLATTENED = 2.5  # the bulk is shown alone when all the values span this many times as much
EVENT_WIDTHS = 3  # a chart opens on an event, and as much again on either side
NEARLY_ALL = 2 / 3  # a window wider than this share of the data is widened to all of it
GAP = 2  # times the width of the bulk. Values beyond such a gap are not of the bulk, flagged or not
NEAR = 2  # cells from the bulk, within which a value does not stand out
CROWD = 5  # so many different values beyond an end get a scale of their own
CROWD_SHARE = 0.3  # of the axis, for the crowds at both ends together
FEWEST = 8  # rows in the deepest zoom


class Selection(NamedTuple):
    """The rows that are drawn."""

    total: int
    rows: Ints | None = None  # None is all
    is_dropped: Bools | None = None  # these are left out, yet count in `size`

    @property
    def size(self) -> int:
        return self.total if self.rows is None else len(self.rows)

    def pieces(self) -> Iterator[Rows]:
        for block in blocks(self.size):
            advance("Plotting", block.start / self.size)
            rows = block if self.rows is None else self.rows[block]
            yield rows if self.is_dropped is None else self._without(rows, self.is_dropped[rows])

    @staticmethod
    def _without(rows: Rows, unwanted: Bools) -> Rows:
        return numbered(rows)[~unwanted] if unwanted.any() else rows

    def part(self, places: slice) -> Ints:
        rows = np.arange(*places.indices(self.total)) if self.rows is None else self.rows[places]
        return rows if self.is_dropped is None else rows[~self.is_dropped[rows]]

    def covers(self, rows: Ints) -> Bools:
        """Dropped or not."""
        return np.ones(len(rows), bool) if self.rows is None else np.isin(rows, self.rows)

    def has(self, rows: Ints) -> Bools:
        return self.covers(rows) if self.is_dropped is None else self.covers(rows) & ~self.is_dropped[rows]

    def only(self, rows: Ints) -> "Selection":
        return self._replace(rows=rows[self.covers(rows)])

    def within(self, dimension: Dimension, span: Interval) -> "Selection":
        parts = ((numbered(rows), dimension.of(rows)) for rows in self._replace(is_dropped=None).pieces())
        found = [rows[(at >= span[0]) & (at <= span[1])] for rows, at in parts]
        return self._replace(rows=np.concatenate([np.empty(0, np.intp), *found]))


class Extents(NamedTuple):
    whole: Interval  # infinities too
    finite: Interval
    bulk: Interval
    far: Floats  # the finite values that are not of the bulk

    @classmethod
    def of(cls, dimension: Dimension, selection: Selection, is_far: Bools, *, gaps: bool = True) -> "Extents":
        """With `gaps`, a wide gap ends the bulk."""
        if dimension.names:
            span = 0.0, float(len(dimension.names))
            return cls(span, span, span, np.empty(0))
        sample = selection.part(slice(None, None, selection.size // SAMPLE + 1))
        first, last = _before_gaps(dimension.of(sample[~is_far[sample]])) if gaps else (-np.inf, np.inf)
        (lows, highs), outside = np.full((2, 3), np.nan), [np.empty(0)]
        for rows in selection.pieces():
            values = dimension.of(rows)
            ends = _ends(values)
            if not np.isfinite(finite := ends).all():
                finite = _ends(values := np.where(np.isinf(values), np.nan, values))
            far = is_far[rows]
            if finite[0] < first or finite[1] > last:
                far = far | (values < first) | (values > last)
            outside.append(values[far])
            low, high = np.array([ends, finite, _ends(values[~far]) if far.any() else finite]).T
            lows, highs = np.fmin(lows, low), np.fmax(highs, high)
        lows[1:], highs[1:] = lows[1:].clip(-LARGEST, LARGEST), highs[1:].clip(-LARGEST, LARGEST)
        whole, finite, bulk = zip(lows.tolist(), highs.tolist(), strict=True)
        return cls(whole, finite, bulk, np.concatenate(outside))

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
        below, above = ((high - low) * (0.3 if is_all else 1.1) for is_all in (low == least, high == most))
        near = [low, high, *(value for value in wanted if low - below <= value <= high + above)]
        return min(near), max(near)

    def axis(
        self,
        dimension: Dimension,
        cells: int,
        bulk: bool | None,
        wanted: Sequence[float] = (),
        *,
        apart: bool = False,
    ) -> Axis:
        """With `apart`, far values that would touch the bulk are set beyond a cut."""
        (low, high), (least, most) = self.span(bulk, wanted), self.whole
        if apart and (near := NEAR * (high - low) / cells) < self.bulk[1] - self.bulk[0]:
            low = self.bulk[0] if 0 < self.bulk[0] - least < near else low
            high = self.bulk[1] if 0 < most - self.bulk[1] < near else high
        sides = [(self.far[self.far < low], least, np.max), (self.far[self.far > high], most, np.min)]
        are_crowds = [cells >= ROOMY - 3 and len(np.unique(far[:SAMPLE])) >= CROWD for far, _, _ in sides]
        room = max(round(CROWD_SHARE * cells / max(sum(are_crowds), 1)), 1)
        below, above = (
            Beyond(float(nearest(far)), end, room) if is_crowd and room > 1 else Beyond(end, end)
            for (far, end, nearest), is_crowd in zip(sides, are_crowds, strict=True)
        )
        return Axis.over(dimension, cells, (low, high), below, above)


def _before_gaps(sample: Floats) -> Interval:
    """Of the two sides of a wide gap, the bulk is the one with more rows, unless those all hold one value."""
    values, low, high = np.sort(sample[np.isfinite(sample)].clip(-LARGEST, LARGEST)), -np.inf, np.inf
    while len(np.unique(values)) > 2 * CROWD:
        lower, upper = np.split(values, [np.diff(values).argmax() + 1])
        start, end = float(lower[-1]), float(upper[0])
        values = max(lower, upper, key=lambda side: (side[-1] > side[0], len(side)))
        if end - start <= GAP * (values[-1] - values[0]):
            break
        low, high = (low, (start + end) / 2) if values is lower else ((start + end) / 2, high)
    return low, high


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
    even = (high - low) / max(selection.size, 1)
    step = min(float(np.median(steps)) if len(steps) and not x.names else 0, even) or even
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
