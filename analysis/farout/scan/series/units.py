"""Stretches of a series that are in another unit: the level and the noise change by one known factor."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from farout.arrays import Bools, Floats
from farout.scan.series.shifts import HELD, find_shifts
from farout.stats.windows import median, resolution, spanned, spread

LEAST_SHIFT = 0.5  # the strength of a step that is worth a look; the factor is the real evidence
NOISE = 3  # spreads by which the two sides may still differ, once they are in one unit
MOST_MISMATCH = 0.3  # of the step, and of the level
APART = 0.8  # the share of the values that must show it
TAME = 5  # times its median, above which a series seldom goes
WILD_STEP = 6  # spreads, to which a step is held when the noise is measured
NOISE_MISFIT, LEAST_MISFIT = 0.45, 0.3  # of the change in noise, as a share of the log factor, and in logs
OUTER = 0.02  # the share of values at each end that may be wrong
NEAR = 256  # values on each side that show the noise; enough that chance seldom hides its change by 1.8


class Conversion(NamedTuple):
    """other = factor × usual + offset"""

    factor: float
    offset: float = 0
    units: tuple[str, str] = ("", "")  # the usual one, then the other

    def inverse(self) -> "Conversion":
        return Conversion(1 / self.factor, -self.offset / self.factor, (self.units[1], self.units[0]))

    def undo(self, values: Floats) -> Floats:
        return (values - self.offset) / self.factor


def other_units(values: Floats, known: Sequence[Conversion]) -> list[tuple[int, int, int, Conversion]]:
    """Series, start, stop and conversion. The unit that most values have is the usual one."""
    least = resolution(values)
    # Sizes on a log scale, which the values near 0 can't stretch.
    floor = np.maximum(np.sort(np.abs(values))[:, values.shape[1] // 10, None] / 2, least)
    logs = np.log(np.abs(values) + floor)
    both_ways = [each for conversion in known for each in (conversion, conversion.inverse())]
    found_in = {}
    for series, shifts in find_shifts(logs, resolution(logs), LEAST_SHIFT).items():
        own = values[series]
        ends = [0, *(shift.place for shift in shifts), len(own)]
        changes = [
            (place, found)
            for start, place, stop in zip(ends, ends[1:], ends[2:], strict=False)
            if (found := _conversion(own[start:place][-NEAR:], own[place:stop][:NEAR], both_ways))
        ]
        # There and back again, any number of times; anything else is no mere change of unit.
        if not changes or not all(
            math.isclose(a.factor * b.factor, 1) for (_, a), (_, b) in pairwise(changes)
        ):
            continue
        parts = list(pairwise([0, *(place for place, _ in changes), len(own)]))
        is_later = 2 * sum(stop - start for start, stop in parts[1::2]) <= len(own)
        odd, conversion = (parts[1::2], changes[0][1]) if is_later else (parts[::2], changes[0][1].inverse())
        places = spanned(*np.array(odd).T)
        if _fits_throughout(np.delete(own, places), own[places], conversion):
            found_in[series] = [(series, start, stop, conversion) for start, stop in odd]
    if not found_in:
        return []
    # Where most of the other series range over powers of ten, a leap by one of them needs no new unit.
    is_wild = ~_is_tame(np.delete(values, list(found_in), axis=0))
    is_telling = 2 * np.count_nonzero(is_wild) <= len(values)
    return [each for own in found_in.values() for each in own if is_telling or each[-1].offset]


def _range(values: Floats) -> tuple[Floats, Floats]:
    """Without the outer few, along the last axis."""
    ordered, outer = np.sort(values), int(OUTER * values.shape[-1])
    return ordered[..., outer], ordered[..., -1 - outer]


def _is_tame(values: Floats) -> Bools:
    return np.asarray(_range(values)[1] < TAME * np.abs(median(values)))


def _fits_throughout(usual: Floats, other: Floats, conversion: Conversion) -> bool:
    """Whether the values are unlike the usual ones as they stand, and like them once converted."""
    low, high = _range(usual)
    undone, reach = conversion.undo(other), (high - low) / 2
    # A series that ranges over powers of ten can leap by one of itself.
    is_tame = bool(conversion.offset) or _is_tame(usual)
    is_apart = np.mean((other < low) | (other > high)) > APART
    return bool(is_apart and np.mean((undone > low - reach) & (undone < high + reach)) > APART and is_tame)


def _conversion(old: Floats, new: Floats, known: Sequence[Conversion]) -> Conversion | None:
    if min(len(old), len(new)) < HELD:
        return None
    noises = _noise(old), _noise(new)
    fitting = []
    for conversion in known if min(noises) else ():
        undone, size = conversion.undo(new), abs(math.log(conversion.factor))
        # The sides may meet at the step itself, or only on average, as in a daily cycle.
        windows = [(old[-width:], undone[:width], new[:width]) for width in (HELD // 2, 3 * HELD)]
        misses = [(abs(median(b) - median(a)), abs(median(c) - median(a))) for a, b, c in windows]
        (miss, step), worst = min(misses), max(misses)[0]
        level = abs(median(old)) if not conversion.offset else np.inf
        allowed = min(
            NOISE * max(spread(old[-3 * HELD :]), spread(undone[: 3 * HELD])),
            MOST_MISMATCH * min(step, level),
        )
        is_level = miss <= allowed and worst <= 2 * MOST_MISMATCH * min(step, level)
        misfit = abs(math.log(noises[1] / noises[0] / conversion.factor))
        if is_level and misfit < max(NOISE_MISFIT * size, LEAST_MISFIT):
            fitting.append((miss, conversion))
    return min(fitting)[1] if fitting else None


def _noise(values: Floats) -> float:
    return float(np.abs(np.diff(values)).clip(0, WILD_STEP * spread(values) or np.inf).mean())
