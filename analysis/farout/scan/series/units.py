"""Stretches of a series that are in another unit: the level and the noise change by one known factor."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from farout.arrays import Bools, Floats
from farout.findings import Finding
from farout.scan.check import Check, needs_no_fit
from farout.scan.scan import THRESHOLD, Scan
from farout.scan.series.reporting import flag_cells, known_wrong, serial_columns
from farout.scoring.scores import Scorer
from farout.stats.windows import TINY, centre, change_point, median, runs, sampled, spanned, spread
from farout.table.names import Hint, suggests
from farout.wording import number
from farout.work import in_parallel

SCORE = 2 * THRESHOLD
HELD = 8  # values that a stretch has at least
LEAST_LEAP = 1.3  # a smaller factor between two levels is no change of unit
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


ANYWHERE = [Conversion(factor) for factor in (10, 100, 1000, 1e6)]
# A level can double for many reasons, so a small factor needs the column's name beside it.
BY_NAME = {
    Hint.TEMPERATURE: [
        Conversion(1.8, 32, ("°C", "°F")),
        Conversion(1, 273.15, ("°C", "kelvin")),
    ],
    Hint.MASS: [Conversion(2.20462, 0, ("kg", "pounds"))],
    Hint.LENGTH: [
        Conversion(2.54, 0, ("inches", "cm")),
        Conversion(25.4, 0, ("inches", "mm")),
        Conversion(3.28084, 0, ("metres", "feet")),
    ],
    Hint.TRAVEL: [
        Conversion(1.60934, 0, ("miles", "km")),
        Conversion(3.6, 0, ("m/s", "km/h")),
    ],
    Hint.TIME_SPAN: [Conversion(60, 0, ("minutes", "seconds"))],
    Hint.BYTES: [Conversion(1024)],
}


def find(scan: Scan) -> Iterable[Scorer]:
    names = serial_columns(scan)
    return in_parallel(partial(_judge, scan), names, "Checking", len(names))


def _judge(scan: Scan, name: str) -> Scorer:
    timeline = scan.timeline
    assert timeline
    named = (own for hint, own in BY_NAME.items() if suggests(name, hint))
    known = [*ANYWHERE, *(conversion for own in named for conversion in own)]
    values, cells = scan.measures[name].values, []
    for batch in timeline.batches(values, known_wrong(scan, timeline, name), 4 * HELD):
        for one, start, stop, conversion in other_units(batch.values, known):
            rows = batch.rows[one, start:stop]
            when = f"{timeline.between(int(rows[0]), int(rows[-1]))}{timeline.groups.suffix(int(rows[0]))}"
            reason = np.array(f"{_described(conversion)} {when}: likely another unit", object)
            cells.append((rows, SCORE, reason, conversion.undo(values[rows])))
    return flag_cells(name, cells, partial(_finding, name, values))


def _finding(name: str, values: Floats, row: int, reason: str, converted: float) -> Finding:
    meant = float(f"{converted:.6g}")
    return Finding.of(name, float(values[row]), reason, "unit", meant, meant)


def _described(conversion: Conversion) -> str:
    factor, _, (usual, other) = conversion
    if usual:
        return f"values fit {other}, not {usual},"
    return f"values are {number(max(factor, 1 / factor))} times {'larger' if factor > 1 else 'smaller'}"


def _leaps(values: Floats, least: float) -> Iterator[tuple[int, list[int]]]:
    """The series whose size changes abruptly by this factor or more, and the places at which it does."""
    # Sizes are compared on a log scale, with a floor so that the values near 0 can't stretch it.
    some = np.abs(sampled(values))
    floor = np.sort(some)[:, some.shape[1] // 10, None] / 4 + some.mean(axis=1, keepdims=True) / 1e9 + TINY
    a, b, c = (values[:, first : values.shape[1] // HELD * HELD : HELD] for first in (1, 4, 6))
    levels = np.log(np.abs(c.clip(np.minimum(a, b), np.maximum(a, b))) + floor)  # a median for each block
    moves = np.abs(levels[:, 2:] - levels[:, :-2])
    is_leap = moves > np.maximum(math.log(least), NOISE * centre(np.abs(np.diff(levels))))
    for one in np.flatnonzero(is_leap.any(axis=1)).tolist():
        places = []
        for first, last in zip(*runs(is_leap[one]), strict=True):
            block = first + int(moves[one, first:last].argmax())
            logs = np.log(np.abs(values[one, block * HELD : (block + 3) * HELD]) + floor[one])
            at = change_point(logs)
            if abs(logs[at] - logs[at - 1]) > moves[one, block] / 2:
                places.append(block * HELD + at)
        yield one, sorted(places)


def other_units(values: Floats, known: Sequence[Conversion]) -> list[tuple[int, int, int, Conversion]]:
    """Series, start, stop and conversion. The unit that most values have is the usual one."""
    both_ways = [each for conversion in known for each in (conversion, conversion.inverse())]
    found_in = {}
    for series, leaps in _leaps(values, max(min(each.factor for each in known) / 3, LEAST_LEAP)):
        own = values[series]
        ends = [0, *leaps, len(own)]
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


CHECK = Check(kinds=("unit",), seeks="changes of unit", fit=needs_no_fit(find))
