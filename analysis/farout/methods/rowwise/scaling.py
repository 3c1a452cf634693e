"""Columns on a common scale, so that neither units nor offsets matter."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from farout.arrays import Bools, Floats, Ints, blocks
from farout.stats.spread import interpolated, standardise

ROUNDING = 4 * np.finfo(np.float64).eps  # values that differ by a smaller part than this are equal

Quantiles = Callable[[float], Floats]
Spread = Callable[[Quantiles, Quantiles], Floats]  # from those of the values and of their deviations


def between_quartiles(values: Quantiles, deviations: Quantiles) -> Floats:
    return values(0.75) - values(0.25)


def by_median_deviation(values: Quantiles, deviations: Quantiles) -> Floats:
    """Unmoved by anything short of half the values, however far out they are."""
    return deviations(0.5)


def by_ninth_decile(values: Quantiles, deviations: Quantiles) -> Floats:
    """A normal column's standard deviation. It sees skew and small clusters, which quartiles miss."""
    return deviations(0.9) / 1.645


@dataclass(frozen=True)
class Scaling:
    """The median and spread of some columns, as tables × columns."""

    columns: Ints
    centre: Floats
    spread: Floats
    step: Floats  # the smallest change that a column can show, once scaled; infinite if it is constant
    tied: Bools  # whether its quartiles are equal

    @classmethod
    def of(cls, stack: Floats, spread: Spread, rows: Ints | slice) -> "Scaling":
        """From the given rows, or from all where those don't vary. Gaps are passed over."""
        columns = stack.mT
        parts = blocks(stack.shape[2], max((1 << 18) // stack[..., 0].size, 1))
        halves = np.concatenate([_summary(columns[:, part][..., rows], spread) for part in parts], axis=-1)
        if (constant := np.isinf(halves[2])).any():
            halves[:, constant] = _summary(columns[constant], spread)
        centre, spreads, step, tied = 2 * np.minimum(halves, np.finfo(np.float64).max / 2)
        step = np.divide(step, spreads, out=np.full_like(step, np.inf), where=np.isfinite(halves[2]))
        return cls(np.arange(stack.shape[2]), centre, spreads, step, tied > 0)

    def __call__(self, stack: Floats) -> Floats:
        scaled = stack[..., self.columns]
        return standardise(scaled, self.centre[:, None], self.spread[:, None], out=scaled)

    def part(self, tables: Ints | slice, columns: Bools | slice) -> "Scaling":
        centre, spread, step = (each[tables][:, columns] for each in (self.centre, self.spread, self.step))
        return Scaling(self.columns[columns], centre, spread, step, self.tied[tables][:, columns])


def _summary(columns: Floats, spread: Spread) -> Floats:
    """Halves of the median, spread and step along the last axis, and whether the quartiles are equal."""
    halves = np.sort(columns) / 2  # their differences can't overflow
    last = np.maximum(np.count_nonzero(~np.isnan(halves), axis=-1) - 1, 0)
    steps = np.diff(halves)
    step = steps.min(axis=-1, where=steps > ROUNDING * np.abs(halves[..., 1:]), initial=np.inf)
    low, median, high = (interpolated(halves, share * last) for share in (0.25, 0.5, 0.75))
    away = np.sort(np.abs(halves - median[..., None]))
    usual = spread(
        lambda share: interpolated(halves, share * last), lambda share: interpolated(away, share * last)
    )

    # Where a quarter of the values equal the median, as in a column of mostly zeros, any other value is a
    # jump. The step is then a large usual jump, or every value but the median would look like an outlier.
    noise = ROUNDING * np.abs(median)
    piled = np.isfinite(step) & (np.minimum(median - low, high - median) <= noise)
    tied = piled & (np.minimum(high - low, usual) <= noise)
    pile = np.count_nonzero(away <= np.minimum(noise, interpolated(away, last) / 2)[..., None], axis=-1)
    first = np.minimum(pile, last)
    step = np.where(piled, interpolated(away, first + (last - first) * 3 // 4), step)
    usual = np.maximum(usual, np.where(tied, interpolated(away, (first + last) / 2), 0))
    return np.stack([median, usual, step, tied])


def by_pattern(patterns: Bools) -> Iterator[tuple[Bools, Ints]]:
    """Each distinct row of a matrix, with the numbers of the rows that equal it."""
    places: dict[bytes, list[int]] = {}
    for place, pattern in enumerate(patterns):
        places.setdefault(pattern.tobytes(), []).append(place)
    return ((patterns[found[0]], np.array(found)) for found in places.values())


def canonical_order(scaled: Floats) -> tuple[Ints, Floats]:
    """An order and signs for the columns that depend only on their values, not on the file's layout."""
    keys = np.random.default_rng(0).standard_normal(scaled.shape[-2]) @ np.nan_to_num(scaled)
    return np.argsort(np.abs(keys)), np.where(keys < 0, -1.0, 1.0)


def sample(rows: int, most: int, seed: int) -> Ints:
    """All the row numbers, or `most` of them at random, in order."""
    if rows <= most:
        return np.arange(rows)
    return np.sort(np.random.default_rng(seed).choice(rows, most, replace=False))
