"""Piles of one value that stand apart from the rest of a column, as codes for a missing value do."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from farout.arrays import Bools, Floats, Ints

OUTER = 24  # distinct values at each end among which piles are sought
NEIGHBOURS = 8  # distinct values that show what spacing and what repeats are usual beside a pile
VARIED = 10  # a column with fewer distinct values is one of levels, and those are all piles
FEWEST = 3  # two equal values may be one error, copied
STRAYS = 3  # values that may share a code's side of the gap
FAMILY = 4  # codes in one column, as surveys have for refused, unknown, skipped and not asked
TOWERS = 2.5  # a pile is so many times as high as its neighbours
ALIKE = 1e-5  # values that differ by less than this share of their gap are one pile
CLEAR = 4  # spacings: a narrower gap adjoins the rest, as that of a floor or a top code does
FAR = 3  # spreads: a wider gap makes a code of any pile
REMOTE = 20  # ranges: so far out, a repeated value is a code even among levels
ZEROS_APART = 2  # times the range of the central 80% of the other values, from their median
MOST_ZEROS = 0.34  # a larger share of zeros is more often "none" than "unknown"
_NINES = np.array([float("9" * whole + part) for whole in range(2, 11) for part in ("", ".9", ".99")])


def is_nines(values: Floats) -> Bools:
    """99, 999, 999.9 and the like, in single precision too. Negative codes are tested by their opposites."""
    nearest: Floats = _NINES[_NINES[:-1].searchsorted(values * (1 - 5e-8))]
    return np.less_equal(np.abs(values - nearest), np.minimum(5e-8 * nearest, 0.004))


@dataclass(frozen=True)
class Pile:
    """One value, or several near-equal ones, clear of the rest of a column."""

    low: float
    high: float
    value: float  # the commonest
    remoteness: float  # its gap from the rest, in spreads of the rest
    is_conventional: bool  # it is written as codes are
    is_code: bool  # on this column's evidence alone


def piles(values: Floats) -> list[Pile]:
    """The values at either end of some finite ones that a gap parts from the rest."""
    levels, counts = np.unique(values, return_counts=True)
    with np.errstate(over="ignore", invalid="ignore"):  # values near the largest float
        found = [*_at_top(levels, counts, 1), *_at_top(-levels[::-1], counts[::-1], -1)]
        found += _zeros(levels, counts)
    return list({pile.value: pile for pile in sorted(found, key=lambda pile: pile.is_code)}.values())


def _zeros(levels: Floats, counts: Ints) -> Iterator[Pile]:
    """Zeros far below the bulk, though a few strays lie between and leave no gap."""
    if len(levels) < VARIED or levels[0] != 0 or not FEWEST <= counts[0] < MOST_ZEROS * counts.sum():
        return
    ranks = counts[1:].cumsum()
    low, median, high = levels[1:][ranks.searchsorted(ranks[-1] * np.array([0.1, 0.5, 0.9]))]
    remoteness = median / max(high - low, levels[2] - levels[1])
    if remoteness > ZEROS_APART and counts[0] > 2 * counts[1:][levels[1:] < median / 2].sum():
        yield Pile(0, 0, 0, float(remoteness), False, True)


def _at_top(levels: Floats, counts: Ints, sign: int) -> Iterator[Pile]:
    """Each pile beyond each clear gap. `sign` turns the levels back into the column's values."""
    size = len(levels)
    edges = np.arange(max(size - 1 - OUTER, (size - 1) // 3, 1), size - 1)
    gaps, inner = levels[edges + 1] - levels[edges], np.maximum(edges - NEIGHBOURS, edges // 2)
    clear = gaps * (edges - inner) > CLEAR * (levels[edges] - levels[inner])
    for edge, gap in zip(edges[clear].tolist(), gaps[clear].tolist(), strict=True):
        rest = _Rest(levels[: edge + 1], counts[: edge + 1], sign)
        starts = edge + 1 + np.flatnonzero(np.diff(levels[edge:]) > ALIKE * gap)
        stops, heights = np.append(starts[1:], size), np.add.reduceat(counts, starts)
        is_conventional = rest.are_conventional(levels[starts])
        # A code may lie beyond another, or beyond a stray, but not amid the values of a second mode.
        company = heights[~is_conventional].sum() - heights * ~is_conventional
        is_alone = company <= np.minimum(heights / FEWEST, STRAYS)
        for place in np.flatnonzero((heights > 1) | is_conventional | (stops == size)).tolist():
            own, height = slice(starts[place], stops[place]), heights[place]
            value = sign * float(levels[own][counts[own].argmax()]) + 0.0
            if is_conventional[place]:
                is_code = rest.bears_out(value, height, gap, is_alone=is_alone[place])
            else:
                is_code = is_alone[place] and rest.shows_up(value, height, levels[own][0] - levels[edge])
            low, high = sorted(sign * levels[own][[0, -1]])
            verdicts = bool(is_conventional[place]), bool(is_code)
            yield Pile(float(low), float(high), value, float(gap / rest.spread), *verdicts)


@dataclass(frozen=True)
class _Rest:
    """What lies inside a gap."""

    levels: Floats
    counts: Ints
    sign: int

    @cached_property
    def spread(self) -> Any:
        """The interquartile range, with the highest piles cut down so that none can shrink it."""
        ranks = np.minimum(self.counts, np.sort(self.counts)[(len(self.counts) - 1) * 3 // 4]).cumsum()
        low, high = ranks.searchsorted([ranks[-1] / 4, ranks[-1] * 3 / 4])
        return self.levels[high] - self.levels[min(low, high - 1)]

    @property
    def reach(self) -> Any:
        return self.levels[-1] - self.levels[len(self.levels) // 2]

    def are_conventional(self, beyond: Floats) -> Bools:
        """Which are written as codes are: nines, 97 and 98 beside 99, or negative where nothing else is."""
        may_be_negative = self.sign < 0 and self.levels[-1] <= 0 and len(beyond) <= FAMILY
        is_only_negative: Bools = (beyond > 0) & (beyond % 1 == 0) & may_be_negative
        nines = beyond[is_nines(beyond)]
        if not len(nines) or _are_prices(self.levels):
            return is_only_negative
        return is_only_negative | np.isin(beyond, nines - np.arange(FAMILY)[:, None])

    def bears_out(self, value: float, height: int, gap: float, *, is_alone: bool) -> bool:
        """Whether a value that is written as a code is one."""
        is_only_negative = value < 0 <= self.sign * self.levels[-1]
        if is_only_negative and is_nines(np.array(-value)):
            return True
        if gap > max(FAR * self.spread, self.reach):
            return height >= (FEWEST if is_only_negative else 2)
        return is_only_negative and is_alone and self._is_towered_over(height)

    def shows_up(self, value: float, height: int, gap: float) -> bool:
        """Whether any other value is a code."""
        if value == 0:
            is_rare = height < MOST_ZEROS * (height + self.counts.sum())
            return bool(is_rare and gap > self.spread and self._is_towered_over(height))
        is_far = gap > max(FAR * self.spread, 2 * self.reach) and self._is_towered_over(height)
        is_remote = len(self.levels) > 2 and gap > REMOTE * (self.levels[-1] - self.levels[0])
        return bool(height > FEWEST and (is_far or is_remote))

    def _is_towered_over(self, height: int) -> bool:
        if len(self.levels) < VARIED or height < FEWEST:
            return False
        return bool(height >= TOWERS * np.sort(self.counts[-NEIGHBOURS:])[NEIGHBOURS // 2])


def _are_prices(values: Floats) -> bool:
    """Beside 19, 29 and 49, or 4.99 and 9.99, there is nothing odd about 99 or 99.99."""
    some = values[-NEIGHBOURS:].tolist()
    return sum(f"{value:g}".endswith("9") for value in some) > 0.6 * len(some)
