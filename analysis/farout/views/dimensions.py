"""What goes along a chart's two directions, and how much of each is in view."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np

from farout.arrays import Floats, blocks, scratch
from farout.methods.base import RowMethod
from farout.reading.columns import Role
from farout.result import Result
from farout.scoring.groups import Groups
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

    def axis(self, cells: int, view: View, scores: Floats, cut: float, fences: Sequence[float] = ()) -> Axis:
        """Rows that score up to `cut` are the bulk. Fences near the values are taken into view."""
        least, most, low, high, bulk_low, bulk_high = self._extent(scores, cut)
        if self.scale == "names":
            low, high = least, most = 0, len(self.names)
        forward, back = (
            (np.log10, lambda powers: 10.0**powers) if self.scale == "log" else (np.array, np.array)
        )
        with np.errstate(all="ignore"):
            span, bulk = forward([low, high]), forward([bulk_low, bulk_high])
            if self.scale in ("linear", "log"):
                width = bulk[1] - bulk[0]
                if width > 0 and (span[1] - span[0] > FLATTENED * width if view.bulk is None else view.bulk):
                    span = np.clip(span, bulk[0] - width / 4, bulk[1] + width / 4)
                reach = (span[1] - span[0]) * 0.6
                near = [
                    fence for fence in forward(list(fences)) if span[0] - reach <= fence <= span[1] + reach
                ]
                span = np.array([min([span[0], *near]), max([span[1], *near])])
            if view.zoom:
                centre = np.clip(
                    np.nan_to_num(forward(self.values[view.centre]), nan=span[0]), *forward([low, high])
                )
                half = (span[1] - span[0]) / 2 ** (view.zoom + 1)
                span = (
                    np.clip(centre, span[0] + half, span[1] - half)
                    if span[0] <= centre <= span[1]
                    else centre
                )
                span = span + np.array([-half, half])
            if span[0] == span[1]:
                span = span + np.array([-1, 1]) * max(abs(span[0]) / 10, 1e-300 if span[0] else 1)
            ends = np.clip(back(span), -1e307, 1e307)
        start, stop = ends + abs(ends) * (np.array([-1e-14, 1e-14]))  # a logarithm's round trip is inexact
        return Axis(self.title, self.scale, cells, float(start), float(stop), least, most, self.names)

    def _extent(self, scores: Floats, cut: float) -> list[float]:
        """The lowest and highest of all the values, of those that the scale can show, and of the bulk."""
        found = np.full((3, 2), np.nan)
        for block in blocks(len(self.values)):
            values = self.values[block]
            showable = np.isfinite(values) & (values > 0) if self.scale == "log" else np.isfinite(values)
            for ends, some in zip(
                found, (values, values[showable], values[showable & (scores[block] <= cut)]), strict=True
            ):
                ends[:] = np.fmin.reduce(some, initial=ends[0]), np.fmax.reduce(some, initial=ends[1])
        found[1] = np.nan_to_num(found[1], nan=1)
        return found.ravel().tolist()  # type: ignore[no-any-return]


def measured(result: Result, name: str, log: bool) -> Dimension:
    values = result.table.numbers(name).values
    return Dimension(f"{name} (log)", values, "log") if log else Dimension(name, values)


def across(result: Result, view: View) -> Dimension:
    """The horizontal direction of a scatter chart."""
    table, groups = result.table, result.scored.groups
    x = view.x or _default_x(result, view.column)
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
    return measured(result, x, log=False)


def _default_x(result: Result, column: str) -> Along | str:
    others = [name for name in result.columns if name != column]
    if isinstance(result.method, RowMethod) and others:
        return max(others, key=lambda other: _association(result, column, other))
    return result.spec.order or (Along.GROUP if result.spec.by else Along.ROW)


def _association(result: Result, *names: str) -> float:
    """How closely two columns move together, since an odd combination shows best against such a partner."""
    pair = np.array([result.table.numbers(name).values[:: result.table.rows // 2000 + 1] for name in names])
    pair = pair[:, np.isfinite(pair).all(axis=0)]
    if pair.shape[1] < 3:
        return 0
    ranks = [np.searchsorted(np.sort(values), values) for values in pair]
    with np.errstate(all="ignore"):
        return float(np.nan_to_num(abs(np.corrcoef(ranks)[0, 1])))


def _strips(groups: Groups) -> Dimension:
    """A strip for each group, with its rows spread across it."""
    places = scratch(len(groups.codes))
    for block in blocks(len(places)):
        # Steps of the golden ratio fill a strip evenly, whichever rows fall in it.
        places[block] = (
            groups.codes[block] + 0.15 + 0.7 * (np.arange(block.start, block.stop) * 0.6180339887 % 1)
        )
    return Dimension(" / ".join(groups.by), places, "names", [groups.title(g) for g in range(groups.count)])
