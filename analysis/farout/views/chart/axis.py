"""One direction of a chart: what goes along it, and where a value falls."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from farout.arrays import Bools, Floats, Ints
from farout.views.chart.ticks import Tick, brief, date_ticks, log_ticks, moment, number_ticks
from farout.wording import number

Rows = Ints | slice
Interval = tuple[float, float]
LARGEST = 1e300  # so that no span overflows
INSET = 0.4  # cells from the edge to the outermost value
LEEWAY = 0.09  # cells by which the values may be moved, to centre the ticks
ROOMY = 10  # an axis of this many cells can spare one for a cut


@dataclass(frozen=True)
class Dimension:
    title: str
    of: Callable[[Rows], Floats]  # some rows' values; on a log scale, their logarithms
    scale: Literal["linear", "log", "row", "date", "names"] = "linear"
    names: Sequence[str] = ()  # each takes the values from its place to the next
    column: str = ""  # whose own values these are, if any
    counts: Literal["", "whole", "years"] = ""  # then no tick falls between two whole numbers
    before: Callable[[Rows], Floats] | None = None  # the values as they were read, if any were corrected

    def placed(self, values: Floats) -> Floats:
        """Values such as fences, which come from no row."""
        return logarithm(values) if self.scale == "log" else values

    def label(self, value: float, spell: Callable[[float], str] = number) -> str:
        if self.scale == "date":
            return moment(value).date().isoformat()
        if self.scale == "log":
            return "≤0" if value == -np.inf else spell(10 ** min(value, 308.25))
        return number(value).replace(",", "") if self.counts == "years" else spell(value)


def logarithm(values: Floats) -> Floats:
    """Zero and less go beyond the low end."""
    with np.errstate(divide="ignore"):
        return np.log10(np.maximum(values, 0))


class Beyond(NamedTuple):
    """The values past one end of an axis. One cell holds them all, unless a crowd is given more."""

    nearest: float
    farthest: float
    cells: int = 1

    def depth(self, values: Floats, origin: float) -> Floats:
        """In cells from the edge. The scale is logarithmic, since far values differ by large factors."""
        if self.cells == 1:
            return np.full(len(values), INSET)
        ends = np.log(np.abs(np.clip(self[:2], -LARGEST, LARGEST) - origin))
        return np.asarray(np.interp(np.log(np.abs(values - origin)), ends, (self.cells - INSET, INSET)))


@dataclass(frozen=True)
class Axis:
    """Values from `low` to `high` are spread evenly between the `ends`. Others are pinned beyond a cut."""

    dimension: Dimension
    cells: int
    low: float
    high: float
    ends: Interval  # in cells
    below: Beyond | None = None
    above: Beyond | None = None
    most_ticks: int = 5

    @classmethod
    def over(
        cls,
        dimension: Dimension,
        cells: int,
        span: Interval,
        below: Beyond | None = None,
        above: Beyond | None = None,
    ) -> "Axis":
        low, high = np.nan_to_num(span).clip(-LARGEST, LARGEST).tolist()
        if high - low <= max(abs(low) * 1e-13, 1e-305):
            room = abs(low) / 10 if abs(low) > 1e-300 and dimension.scale in ("linear", "log") else 1
            low, high = low - room, high + room
        below = below if below and below.farthest < low else None
        above = above if above and above.farthest > high else None
        cut = 1.1 if cells >= ROOMY else 0.2
        first, last = (side.cells + cut if side and cells > 3 else INSET for side in (below, above))
        ends = (0, cells) if dimension.names else (first, cells - last)
        return cls(dimension, cells, low, high, ends, below, above, max(cells // 4, 2))

    @property
    def pins(self) -> tuple[bool, bool]:
        return self.below is not None, self.above is not None

    @property
    def cuts(self) -> list[float]:
        """Where the scale leaps, in cells."""
        below = [self.below.cells + 0.5] if self.below else []
        return below + ([self.cells - self.above.cells - 0.5] if self.above else [])

    def position(self, values: Floats) -> Floats:
        """How far along each value is, in cells."""
        first, last = self.ends
        shares = (values.clip(self.low, self.high) - self.low) / (self.high - self.low)
        at: Floats = first + shares * (last - first)
        if self.below and (out := values < self.low).any():
            at[out] = self.below.depth(values[out], self.high)
        if self.above and (out := values > self.high).any():
            at[out] = self.cells - self.above.depth(values[out], self.low)
        return at

    def reaches(self, values: Floats) -> Bools:
        """Which values have a place, on the even scale or beyond a cut."""
        least = self.below.farthest if self.below else self.low
        return (values >= least) & (values <= (self.above.farthest if self.above else self.high))

    def cell(self, value: float) -> int:
        return min(int(self.position(np.array([value]))[0]), self.cells - 1)

    def evened(self, apart: int, *, is_across: bool = False) -> "Axis":
        """Shrunk a little, so that a whole number of cells, about `apart`, lies between any two ticks."""
        if self.dimension.names:
            return replace(self, most_ticks=max(self.cells // apart, 2))
        best, best_merit = self, -math.inf
        for most in range(2, max(2 * self.cells // apart, 4) + 1):
            ticks = self.round_ticks(most)
            if len(ticks) < 2:
                continue
            step = float(np.ptp(self.position(np.array([ticks[0][0], ticks[-1][0]])))) / (len(ticks) - 1)
            if step < (max(len(label) for _, label in ticks) + 3 if is_across else 2):
                continue
            kept = 1 if len(ticks) == 2 else math.floor(step + 1e-9) / step
            merit = kept - 0.15 * abs(math.log(step / apart)) - 0.1 * (len(ticks) == 2)
            if merit > best_merit:
                best, best_merit = replace(self, most_ticks=most)._shrunk(kept, ticks[0][0]), merit
        return best

    def _shrunk(self, share: float, tick: float) -> "Axis":
        """To a share of its length, with a tick as near the middle of its cell as the room allows."""
        first, last = self.ends
        spare = (last - first) * (1 - share) / 2
        at = first + spare + share * (last - first) * (tick - self.low) / (self.high - self.low)
        shift = min(max(0.5 - at % 1, -spare - LEEWAY), spare + LEEWAY)
        return replace(self, ends=(first + spare + shift, last - spare + shift))

    def ticks(self, most: int = 0) -> list[tuple[float, str]]:
        """Places in cells, with their labels. Those of the pinned values come last."""
        pinned = [side[end] for end in (0, 1) for side in (self.below, self.above) if side]
        labelled = self.round_ticks(most or self.most_ticks)
        if len(labelled) < 2 and not self.dimension.names:  # one tick gives no scale
            finer = self.round_ticks(3 * self.most_ticks)
            labelled = finer[:: max(len(finer) - 1, 1)]
        beyond = {self.dimension.label(at, brief): at for at in pinned if not self.low <= at <= self.high}
        labelled += [(at, label) for label, at in beyond.items()]
        places = self.position(np.array([value for value, _ in labelled], float)).tolist()
        return list(dict(zip(places, (label for _, label in labelled), strict=True)).items())

    def round_ticks(self, most: int) -> list[Tick]:
        scale, names, counts = self.dimension.scale, self.dimension.names, self.dimension.counts
        if names:
            places = range(max(int(self.low), 0), min(int(self.high) + 1, len(names)))
            every = -(-len(places) // most) or 1
            ticks = [(place + 0.5, names[place]) for place in places[::every] if names[place]]
        elif scale in ("date", "log"):
            ticks = (date_ticks if scale == "date" else log_ticks)(self.low, self.high, most)
        else:
            ticks = number_ticks(self.low, self.high, most, least_step=bool(counts))
            ticks = [(at, self.dimension.label(at)) for at, _ in ticks] if counts == "years" else ticks
        return [tick for tick in ticks if self.low <= tick[0] <= self.high]
