"""One direction of a chart: what goes along it, where a value falls, and the round values beside it."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import compress
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from farout.arrays import Floats, Ints
from farout.table.times import DAY, HOUR, MINUTE
from farout.wording import number, numbers_apart

Rows = Ints | slice
Interval = tuple[float, float]
LARGEST = 1e300  # so that no span overflows
INSET = 0.4  # cells from the edge to the outermost value
Tick = tuple[float, str]

_CLOCK_STEPS = [1, 5, 15, 60, 300, 900]  # seconds between ticks
_CLOCK_STEPS += [n * HOUR for n in (1, 3, 6, 12)] + [n * DAY for n in (1, 2, 4, 7, 14)]
SLACK = 0.8  # a round step may be this share of the step asked for
_FIRST_SECOND, _LAST_SECOND = -62_135_596_800, 253_402_300_799  # of the years 1 and 9999
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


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
    def over(cls, dimension: Dimension, cells: int, span: Interval, whole: Interval | None = None) -> "Axis":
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
    def _ends(self) -> Interval:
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
    def limits(self) -> Interval:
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


def number_ticks(low: float, high: float, most: int, least_step: float = 0) -> list[Tick]:
    step = max(_round_step(high / most - low / most), least_step)
    places = range(math.ceil(low / step), math.floor(high / step) + 1)
    values = [float(f"{place * step:.15g}") for place in places]
    labels = numbers_apart(*values)
    if any("," in label for label in labels):  # then 2000 is no year
        labels = [re.sub(r"^(-?\d)(\d{3})\b", r"\1,\2", label) for label in labels]
    return list(zip(values, labels, strict=True))


def log_ticks(low: float, high: float, most: int) -> list[Tick]:
    """The ends and the ticks' places are powers of ten."""
    if high - low < 1.3:
        values = [value for value, _ in number_ticks(10**low, 10**high, most) if value > 0]
    else:
        first, last = math.floor(low), math.floor(high)
        digits = (1, 3) if 2 * (last - first) <= most else (1,)
        powers = range(max(first, -307), last + 1, max(math.ceil((last - first) / (most + 1)), 1))
        values = [float(f"{digit}e{power}") for power in powers for digit in digits]
    return list(zip(map(math.log10, values), numbers_apart(*values), strict=True))


def moment(seconds: float) -> datetime:
    return _EPOCH + timedelta(seconds=min(max(seconds, _FIRST_SECOND), _LAST_SECOND))


def date_ticks(low: float, high: float, most: int) -> list[Tick]:
    least, start, end = SLACK * (high - low) / most, moment(low), moment(high)
    if least <= _CLOCK_STEPS[-1]:
        step = next(step for step in _CLOCK_STEPS if step >= least)
        places = range(math.ceil(start.timestamp() / step), math.floor(end.timestamp() / step) + 1)
        moments = [moment(place * step) for place in places]
        form = "%b %d" if step >= DAY else "%b %d %H:%M" if step >= MINUTE else "%H:%M:%S"
    else:
        months = next((n for n in (1, 2, 3, 6) if n * 30.5 * DAY >= least), 0)
        months = months or 12 * math.ceil(_round_step(least / 365 / DAY))
        places = range(math.ceil(start.year * 12 / months) * months, end.year * 12 + 12, months)
        moments = [datetime(place // 12, place % 12 + 1, 1, tzinfo=UTC) for place in places]
        form = "%Y" if months >= 12 else "%b %Y"
    return [(each.timestamp(), each.strftime(form)) for each in moments]


def _round_step(least: float) -> float:
    power = math.pow(10, math.floor(math.log10(max(least, 1e-300))))
    return next(digit * power for digit in (1, 2, 5, 10) if digit * power >= least * SLACK)
