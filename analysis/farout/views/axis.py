"""One direction of a chart: which cell a value falls in, and what to write beside the cells."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

import numpy as np

from farout.arrays import Floats, Ints
from farout.wording import number, numbers_apart

Scale = Literal["linear", "log", "whole", "date", "names"]
Tick = tuple[int, str]

_DAY = 86_400
_CLOCK_STEPS = [
    1,
    5,
    15,
    60,
    300,
    900,
    3600,
    3 * 3600,
    6 * 3600,
    12 * 3600,
    _DAY,
    2 * _DAY,
    4 * _DAY,
    7 * _DAY,
    14 * _DAY,
]
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Axis:
    """Values from `low` to `high` are spread over the cells. Others are pinned in the end cells."""

    title: str
    scale: Scale
    cells: int
    low: float
    high: float
    least: float  # of all the values
    most: float
    names: Sequence[str] = ()

    @property
    def pins(self) -> tuple[bool, bool]:
        return self.least < self.low, self.most > self.high

    @property
    def _span(self) -> tuple[int, int]:
        margin = 2 if self.cells > 14 else 1
        return margin * self.pins[0], self.cells - 1 - margin * self.pins[1]

    def _forward(self, values: Floats) -> Floats:
        return np.log10(np.maximum(values, 1e-320)) if self.scale == "log" else values

    def cell(self, values: Floats) -> Ints:
        """Each value's cell, from the low end. Values must not be NaN."""
        first, last = self._span
        low, high = self._forward(np.array([self.low, self.high]))
        within = self._forward(np.clip(values, self.low, self.high))
        share = (within / 2 - low / 2) / (high / 2 - low / 2 or 1)
        cells: Ints = (first + share * (last - first) + 0.5).astype(np.intp)
        if any(self.pins):
            cells[values < self.low], cells[values > self.high] = 0, self.cells - 1
        return cells

    def within(self, value: float) -> int | None:
        return int(self.cell(np.array([value]))[0]) if self.low <= value <= self.high else None

    def centres(self) -> Floats:
        """The value at the middle of each cell; NaN in those kept for pinned values."""
        first, last = self._span
        spacing = np.geomspace if self.scale == "log" else np.linspace
        centres = np.full(self.cells, np.nan)
        centres[first : last + 1] = spacing(self.low, self.high, last + 1 - first)
        return centres

    def ticks(self, most: int) -> list[Tick]:
        if self.scale == "names":
            every = math.ceil(len(self.names) / max(2 * most, 1))
            room = max(self.cells * every // len(self.names) - 1, 1)
            labelled = [(place + 0.5, name[:room]) for place, name in enumerate(self.names)][::every]
        elif self.scale == "date":
            labelled = _date_ticks(self.low, self.high, most)
        else:
            values = self._round_values(most)
            labelled = list(zip(values, numbers_apart(*values), strict=True))
        ticks = {cell: label for value, label in labelled if (cell := self.within(value)) is not None}
        for cell, pinned, value in zip((0, self.cells - 1), self.pins, (self.least, self.most), strict=True):
            if pinned and self.scale in ("linear", "log"):
                ticks[cell] = number(value)
        return sorted(ticks.items())

    def side_ticks(self) -> list[Tick]:
        """The ticks of a vertical axis, with labels of one width."""
        ticks = self.ticks(max(self.cells // 3, 3)) or [(0, number(self.low))]
        width = max(5, *(len(label) for _, label in ticks))
        return [(cell, label.rjust(width)) for cell, label in ticks]

    def _round_values(self, most: int) -> list[float]:
        if self.scale == "log" and self.high / 20 > self.low:
            first, last = math.floor(math.log10(self.low)), math.floor(math.log10(self.high))
            digits = (1, 3) if 2 * (last - first) <= most else (1,)
            powers = range(first, last + 1, math.ceil((last - first) / (most + 1)))
            return [float(f"{digit}e{power}") for power in powers for digit in digits]
        step = max(_round_step(self.high / most - self.low / most), 1 if self.scale == "whole" else 0)
        places = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return [float(f"{place * step:.15g}") for place in places]


def _round_step(least: float) -> float:
    power = math.pow(10, math.floor(math.log10(max(least, 1e-300))))
    return next(digit * power for digit in (1, 2, 5, 10) if digit * power >= least * 0.8)


def _date_ticks(low: float, high: float, most: int) -> list[tuple[float, str]]:
    least = 0.8 * (high - low) / most
    start, end = (_EPOCH + timedelta(seconds=min(max(time, -6e10), 2.5e11)) for time in (low, high))
    if least <= _CLOCK_STEPS[-1]:
        step = next(step for step in _CLOCK_STEPS if step >= least)
        places = range(math.ceil(start.timestamp() / step), math.floor(end.timestamp() / step) + 1)
        moments = [_EPOCH + timedelta(seconds=place * step) for place in places]
        form = "%Y-%m-%d" if step >= _DAY else "%b %d %H:%M" if step >= 60 else "%H:%M:%S"
    else:
        months = next((n for n in (1, 2, 3, 6) if n * 30.5 * _DAY >= least), 0)
        months = months or 12 * math.ceil(_round_step(least / 365 / _DAY))
        places = range(math.ceil(start.year * 12 / months) * months, end.year * 12 + 12, months)
        moments = [datetime(place // 12, place % 12 + 1, 1, tzinfo=UTC) for place in places]
        form = "%Y" if months >= 12 else "%b %Y"
    return [(moment.timestamp(), moment.strftime(form)) for moment in moments]
