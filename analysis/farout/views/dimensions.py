"""What goes along a chart's two directions, and how much of each is in view."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np

from farout.arrays import Bools, Floats, blocks, scratch
from farout.result import Result
from farout.table.columns import Role
from farout.table.groups import Groups
from farout.views.axis import Axis, Scale

FLATTENED = 4  # the bulk is shown alone when all the values span this many times as much


class Along(Enum):
    ROW = "row"
    GROUP = "group"


@dataclass(frozen=True)
class View:
    """How to look at a result."""

    column: str
    x: Along | str | None = None  # None is whatever suits the method
    histogram: bool = False
    log: bool = False
    bulk: bool | None = None  # pin far values at the edge; None does so if they would flatten the rest
    zoom: int = 0  # each step halves both directions
    centre: int = 0  # the row that the zoom is on


@dataclass(frozen=True)
class Dimension:
    title: str
    values: Floats
    scale: Scale = "linear"
    names: Sequence[str] = ()
    margin: float = 0  # left free at each end, as a share of the span

    def axis(self, cells: int, view: View, scores: Floats, cut: float, fences: Sequence[float] = ()) -> Axis:
        """Rows that score up to `cut` are the bulk. Fences near the values are taken into view."""
        with np.errstate(all="ignore"):
            whole = (
                np.array([0.0, len(self.names)])
                if self.names
                else self._extent(lambda _, at: np.isfinite(at))
            )
            span = whole = np.nan_to_num(whole)
            if self.scale in ("linear", "log"):
                span = self._bulk(whole, view.bulk, scores, cut)
                # A fence with values beyond it is worth more room.
                at, reach = (
                    self._place(np.array(fences)),
                    np.where(span == whole, 0.6, 2) * (span[1] - span[0]),
                )
                near = [*span, *at[(span[0] - reach[0] <= at) & (at <= span[1] + reach[1])]]
                span = np.array([min(near), max(near)]) + np.array([-1, 1]) * self.margin * (
                    span[1] - span[0]
                )
            if view.zoom:
                centre = np.clip(np.nan_to_num(self._place(self.values[view.centre]), nan=span[0]), *whole)
                half = (span[1] - span[0]) / 2 ** (view.zoom + 1)
                ends = span if span[0] <= centre <= span[1] else whole
                centre = np.clip(centre, ends[0] + half, ends[1] - half)
                span = centre + np.array([-half, half])
            if span[0] == span[1]:
                span = span + np.array([-1, 1]) * (abs(span[0]) / 10 or 1)
            ends = 10 ** span.clip(-300, 307) if self.scale == "log" else span.clip(-1e307, 1e307)
        low, high = (ends + abs(ends) * (-1e-14, 1e-14)).tolist()  # a logarithm's round trip is inexact
        least, most = float(np.fmin.reduce(self.values)), float(np.fmax.reduce(self.values))
        return Axis(self.title, self.scale, cells, low, high, least, most, self.names)

    def _place(self, values: Floats) -> Floats:
        return np.log10(values) if self.scale == "log" else values

    def _extent(self, wanted: Callable[[slice, Floats], Bools]) -> Floats:
        """The lowest and highest place among the wanted rows."""
        low = high = np.nan
        for block in blocks(len(self.values)):
            at = self._place(self.values[block])
            at = at[wanted(block, at)]
            low, high = np.fmin.reduce(at, initial=low), np.fmax.reduce(at, initial=high)
        return np.array([low, high]).clip(-1e306, 1e306)  # so that no span overflows

    def _bulk(self, whole: Floats, asked: bool | None, scores: Floats, cut: float) -> Floats:
        low, high = self._extent(lambda block, at: np.isfinite(at) & (scores[block] <= cut))
        width = high - low
        if not width > 0 or not (whole[1] - whole[0] > FLATTENED * width if asked is None else asked):
            return whole
        reach = width / 4 if asked else width  # left to itself, it pins only what is plainly far
        return self._extent(lambda _, at: (low - reach <= at) & (at <= high + reach))


def measured(name: str, values: Floats, log: bool) -> Dimension:
    log = log and bool(np.fmax.reduce(values) > 0)
    return Dimension(f"{name} (log)", values, "log") if log else Dimension(name, values)


def across(result: Result, view: View) -> Dimension:
    """The horizontal direction of a scatter chart."""
    table, groups = result.table, result.groups
    x = view.x or result.partner(view.column) or (Along.GROUP if groups.by else Along.ROW)
    if x is Along.GROUP and groups.by:
        return _strips(groups)
    if isinstance(x, Along):
        rows = scratch(table.rows)
        for block in blocks(table.rows):
            rows[block] = np.arange(block.start, block.stop) + 1
        return Dimension("row", rows, "whole")
    if table.role(x) is Role.DATE:
        return Dimension(x, table.times(x), "date")
    if table.role(x) is not Role.MEASUREMENT and (
        table.role(x) is Role.CATEGORY or np.isnan(table.numbers(x).values).all()
    ):
        return _strips(Groups.of(table, [x]))
    return Dimension(x, table.numbers(x).values)


def _strips(groups: Groups) -> Dimension:
    """A strip for each group, with its rows spread across it."""
    places = scratch(len(groups.codes))
    for block in blocks(len(places)):
        # Steps of the golden ratio fill a strip evenly, whichever rows fall in it.
        places[block] = (
            groups.codes[block] + 0.15 + 0.7 * (np.arange(block.start, block.stop) * 0.6180339887 % 1)
        )
    return Dimension(" / ".join(groups.by), places, "names", [groups.title(g) for g in range(groups.count)])
