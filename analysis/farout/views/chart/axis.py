"""One direction of a chart: what goes along it, and where on the screen a value falls."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from farout.arrays import Floats, Ints
from farout.views.chart.ticks import Tick, date_ticks, log_ticks, moment, number_ticks
from farout.wording import number

Rows = Ints | slice
Span = tuple[float, float]
LARGEST = 1e300  # so that no span overflows
INSET = 0.4  # cells from the edge to the outermost value


@dataclass(frozen=True)
class Dimension:
    title: str
    of: Callable[[Rows], Floats]  # some rows' values; on a log scale, their logarithms
    scale: Literal["linear", "log", "whole", "date", "names"] = "linear"
    names: Sequence[str] = ()  # each takes the values from its place to the next
    column: str = ""  # whose own values these are, if any

    def placed(self, values: Floats) -> Floats:
        """Values such as fences, which come from no row."""
        return logarithm(values) if self.scale == "log" else values


def logarithm(values: Floats) -> Floats:
    """Zero and less go beyond the low end."""
    with np.errstate(divide="ignore"):
        return np.log10(np.maximum(values, 0))


@dataclass(frozen=True)
class Axis:
    """Values from `low` to `high` are spread over the cells. Others are pinned in a cell at the end."""

    dimension: Dimension
    cells: int
    low: float
    high: float
    least: float  # of the values drawn
    most: float

    @classmethod
    def over(cls, dimension: Dimension, cells: int, span: Span, whole: Span | None = None) -> "Axis":
        low, high = np.nan_to_num(span).clip(-LARGEST, LARGEST).tolist()
        if high - low <= max(abs(low) * 1e-13, 1e-305):
            room = abs(low) / 10 if abs(low) > 1e-300 and dimension.scale in ("linear", "log") else 1
            low, high = low - room, high + room
        return cls(dimension, cells, low, high, *(whole or (low, high)))

    @property
    def pins(self) -> tuple[bool, bool]:
        return self.least < self.low, self.most > self.high

    @property
    def pinned(self) -> list[float]:
        """The farthest value at each end that has pinned ones."""
        return list(compress((self.least, self.most), self.pins))

    @property
    def _ends(self) -> Span:
        """Where `low` and `high` fall, in cells."""
        if self.dimension.names:
            return 0, self.cells
        gap = 1.7 if self.cells >= 10 else 0.8 if self.cells > 3 else 0  # beside a pinned cell
        return INSET + gap * self.pins[0], self.cells - INSET - gap * self.pins[1]

    def position(self, values: Floats) -> Floats:
        """How far along each value is, in cells."""
        first, last = self._ends
        shares = (values.clip(self.low, self.high) - self.low) / (self.high - self.low)
        at: Floats = first + shares * (last - first)
        if any(self.pins):
            at[values < self.low], at[values > self.high] = INSET, self.cells - INSET
        return at

    def value(self, positions: ArrayLike) -> Floats:
        first, last = self._ends
        shares = (np.asarray(positions, np.float64) - first) / (last - first)
        return self.low + shares * (self.high - self.low)

    @property
    def limits(self) -> Span:
        """The values at the outer edges of the end cells."""
        low, high = self.value(np.array([0.0, self.cells])).tolist()
        return low, high

    def cell(self, value: float) -> int | None:
        """None for a value that is out of view."""
        is_in_view = self.low <= value <= self.high
        return min(int(self.position(np.array([value]))[0]), self.cells - 1) if is_in_view else None

    def ticks(self, most: int) -> list[Tick]:
        """At most about so many, each in the middle of a cell of its own."""
        rounds = ((self.cell(value), label) for value, label in self.round_ticks(most))
        labels = {cell: label for cell, label in rounds if cell is not None}
        labels |= {0 if value < self.low else self.cells - 1: label for value, label in self.pinned_ticks()}
        cells = sorted(labels)
        return list(
            zip(self.value(np.array(cells) + 0.5).tolist(), map(labels.__getitem__, cells), strict=True)
        )

    def pinned_ticks(self) -> list[Tick]:
        """The farthest value at each end that has any beyond it."""
        return [(value, self._label(value)) for value in self.pinned]

    def round_ticks(self, most: int) -> list[Tick]:
        scale, names = self.dimension.scale, self.dimension.names
        if names:
            places = range(max(int(self.low), 0), min(int(self.high) + 1, len(names)))
            every = -(-len(places) // most) or 1
            return [(place + 0.5, names[place]) for place in places[::every] if names[place]]
        if scale in ("date", "log"):
            return (date_ticks if scale == "date" else log_ticks)(self.low, self.high, most)
        return number_ticks(self.low, self.high, most, least_step=1 if scale == "whole" else 0)

    def _label(self, value: float) -> str:
        if self.dimension.scale == "date":
            return moment(value).date().isoformat()
        if self.dimension.scale == "log":
            return "≤0" if value == -np.inf else number(10 ** min(value, 308.25))
        return number(value)
