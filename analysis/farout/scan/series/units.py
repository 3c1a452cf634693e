"""Stretches of a series that are in another unit: the level and the noise change by one known factor."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from farout.arrays import Floats, Ints
from farout.findings import Finding
from farout.scan.check import Check, needs_no_fit
from farout.scan.scan import THRESHOLD, Scan
from farout.scan.series.reporting import flag_cells, known_wrong, serial_columns
from farout.scoring.scores import Scorer
from farout.stats.windows import TINY, centre, change_point, median, sampled, spread
from farout.table.names import Hint, suggests
from farout.wording import number
from farout.work import over_columns

SCORE = 2 * THRESHOLD
HELD = 8  # values that a stretch has at least
LEAST_LEAP = 1.3  # a smaller factor between two levels is no change of unit
NOISE = 3  # times the series' usual move, which a leap must pass
MOST_MISMATCH = 0.3  # between two sides in one unit, as a share of the leap and of the level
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
    Hint.TEMPERATURE: [Conversion(1.8, 32, ("°C", "°F")), Conversion(1, 273.15, ("°C", "kelvin"))],
    Hint.MASS: [Conversion(2.20462, 0, ("kg", "pounds"))],
    Hint.LENGTH: [
        Conversion(2.54, 0, ("inches", "cm")),
        Conversion(25.4, 0, ("inches", "mm")),
        Conversion(3.28084, 0, ("metres", "feet")),
    ],
    Hint.TRAVEL: [Conversion(1.60934, 0, ("miles", "km")), Conversion(3.6, 0, ("m/s", "km/h"))],
    Hint.TIME_SPAN: [Conversion(60, 0, ("minutes", "seconds"))],
    Hint.BYTES: [Conversion(1024)],
}


def find(scan: Scan) -> Iterable[Scorer]:
    names = serial_columns(scan)
    return over_columns(partial(_judge, scan), names, "Checking", scan.table.rows)


def _judge(scan: Scan, name: str) -> Scorer:
    timeline = scan.timeline
    assert timeline
    named = (own for hint, own in BY_NAME.items() if suggests(name, hint))
    known = [*ANYWHERE, *(conversion for own in named for conversion in own)]
    values, cells = scan.measures[name].values, []
    for batch in timeline.batches(values, known_wrong(scan, timeline, name), 4 * HELD):
        for one, places, conversion in other_units(batch.values, known):
            rows = batch.rows[one, places]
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


def _leaps(values: Floats, least: float) -> Iterator[tuple[int, Ints]]:
    """The series whose size changes abruptly by this factor or more, and the places at which it does."""
    # Sizes are compared on a log scale, with a floor so that the values near 0 can't stretch it.
    some = np.abs(sampled(values))
    floor = np.sort(some)[:, some.shape[1] // 10, None] / 4 + some.mean(axis=1, keepdims=True) / 1e9 + TINY
    a, b, c = (values[:, first : values.shape[1] // HELD * HELD : HELD] for first in (1, 4, 6))
    levels = np.log(np.abs(c.clip(np.minimum(a, b), np.maximum(a, b))) + floor)  # a median for each block
    moves = np.abs(levels[:, 2:] - levels[:, :-2])
    is_leap = moves > np.maximum(math.log(least), NOISE * centre(np.abs(np.diff(levels))))
    for one in np.flatnonzero(is_leap.any(axis=1)).tolist():
        starts = HELD * np.flatnonzero(is_leap[one])
        logs = np.log(np.abs(values[one, starts[:, None] + np.arange(3 * HELD)]) + floor[one])
        lines, places = np.arange(len(logs)), change_point(logs)
        is_abrupt = np.abs(logs[lines, places] - logs[lines, places - 1]) > moves[one, is_leap[one]] / 2
        yield one, np.unique((starts + places)[is_abrupt])


def other_units(values: Floats, known: Sequence[Conversion]) -> Iterator[tuple[int, Ints, Conversion]]:
    """The series, the places of each stretch, and its conversion. Most values are in the usual unit."""
    both_ways = [each for conversion in known for each in (conversion, conversion.inverse())]
    for series, leaps in _leaps(values, max(min(each.factor for each in known) / 3, LEAST_LEAP)):
        changes = dict(_changes(own := values[series], leaps, both_ways))
        # There and back again, any number of times; anything else is no mere change of unit.
        if changes and all(math.isclose(a.factor * b.factor, 1) for a, b in pairwise(changes.values())):
            parts, first = np.split(np.arange(len(own)), list(changes)), next(iter(changes.values()))
            is_later = 2 * sum(map(len, parts[1::2])) <= len(own)
            odd, conversion = (parts[1::2], first) if is_later else (parts[::2], first.inverse())
            if _fits_throughout(np.delete(own, places := np.concatenate(odd)), own[places], conversion):
                yield from ((series, stretch, conversion) for stretch in odd)


def _fits_throughout(usual: Floats, other: Floats, conversion: Conversion) -> bool:
    """Whether the values are unlike the usual ones as they stand, and like them once converted."""
    low, high = np.quantile(usual, [OUTER, 1 - OUTER])
    undone, reach = conversion.undo(other), (high - low) / 2
    # A series that ranges over powers of ten can leap by one of itself.
    is_tame = conversion.offset or high < TAME * abs(median(usual))
    is_apart = np.mean((other < low) | (other > high)) > APART
    return bool(is_tame and is_apart and np.mean((undone > low - reach) & (undone < high + reach)) > APART)


def _changes(values: Floats, leaps: Ints, known: Sequence[Conversion]) -> Iterator[tuple[int, Conversion]]:
    """The leaps whose two sides a conversion joins, in level and in noise, each with the best one."""
    # The sides may meet at the leap itself, or only on average, as in a daily cycle.
    close, wide = (_mismatches(values, leaps, reach, known) for reach in (HELD // 2, 3 * HELD))
    mismatches = np.maximum(np.minimum(close, wide), np.maximum(close, wide) / 2)
    logs, ends = np.log([conversion.factor for conversion in known]), [0, *leaps.tolist(), len(values)]
    allowed = np.maximum(NOISE_MISFIT * np.abs(logs), LEAST_MISFIT)
    for one in np.flatnonzero(mismatches.min(axis=0) <= MOST_MISMATCH).tolist():
        start, leap, stop = ends[one : one + 3]
        if min(leap - start, stop - leap) >= HELD:
            old, new = _noise(values[start:leap][-NEAR:]), _noise(values[leap:stop][:NEAR])
            own = np.where(np.abs(math.log(new / old) - logs) < allowed, mismatches[:, one], np.inf)
            if min(old, new) > TINY and own.min() <= MOST_MISMATCH:
                yield leap, known[int(own.argmin())]


def _mismatches(values: Floats, leaps: Ints, reach: int, known: Sequence[Conversion]) -> Floats:
    """A line for each conversion, and a column for each leap. Each side's level is that of so many values."""
    ends, away = np.concatenate([[0], leaps, [len(values)]])[:, None], np.arange(reach)
    before = median(values[ends[1:-1] - 1 - away % (ends[1:-1] - ends[:-2])])
    after = median(values[ends[1:-1] + away % (ends[2:] - ends[1:-1])])
    factors, offsets = np.array([conversion[:2] for conversion in known]).T[..., None]
    room = np.minimum(np.abs(after - before), np.where(offsets, np.inf, np.abs(before)))
    return np.asarray(np.abs((after - offsets) / factors - before) / (room + TINY))


def _noise(values: Floats) -> float:
    return float(np.abs(np.diff(values)).clip(0, WILD_STEP * spread(values) or np.inf).mean()) + TINY


CHECK = Check(kinds=("unit",), seeks="changes of unit", fit=needs_no_fit(find))
