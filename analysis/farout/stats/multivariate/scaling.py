"""Columns on a common scale, so that neither units nor offsets matter."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from farout.arrays import Floats, Ints
from farout.stats.spread import quantile, standardise
from farout.wording import listing

ROUNDING = 4 * np.finfo(np.float64).eps  # values that differ by a smaller part than this are equal
ALL = slice(None)


@dataclass(frozen=True)
class Scaling:
    """The centre and spread of each column that varies."""

    columns: Ints
    centre: Floats
    spread: Floats
    step: Floats  # the smallest change that a column can show, once scaled
    remarks: Sequence[str] = ()

    def __call__(self, rows: Floats) -> Floats:
        scaled = rows[:, self.columns]
        return standardise(scaled, self.centre, self.spread, out=scaled)

    def part(self, which: slice) -> "Scaling":
        return Scaling(self.columns[which], self.centre[which], self.spread[which], self.step[which])


Spread = Callable[[Floats, Floats], Floats]  # ordered values and their median → their spread


def between_quartiles(ordered: Floats, median: Floats) -> Floats:
    return quantile(ordered, 0.75) - quantile(ordered, 0.25)


def by_median_deviation(ordered: Floats, median: Floats) -> Floats:
    """Unmoved by anything short of half the values, however far out they are."""
    return quantile(np.sort(np.abs(ordered - median)), 0.5)


def by_ninth_decile(ordered: Floats, median: Floats) -> Floats:
    """A normal column's standard deviation. It sees skew and small clusters, which quartiles miss."""
    return quantile(np.sort(np.abs(ordered - median)), 0.9) / 1.645


def fit_scaling(
    matrix: Floats, names: Sequence[str], spread: Spread = between_quartiles, rows: Ints | slice = ALL
) -> Scaling:
    """Scale by the median and the spread in the given rows. Gaps are passed over."""
    summaries = [_summary(column[rows], spread) or _summary(column, spread) for column in matrix.T]
    varies = np.array([summary is not None for summary in summaries], bool)
    halves = np.array([summary for summary in summaries if summary]).reshape(-1, 4).T
    centre, spreads, step, tied = 2 * np.minimum(halves, np.finfo(np.float64).max / 2)
    columns = np.flatnonzero(varies)
    remarks = []
    if not varies.all():
        remarks.append(f"Left out for not varying: {named(names, np.flatnonzero(~varies))}.")
    if tied.any() and spread is between_quartiles:
        remarks.append(
            "As their quartiles are equal, these were scaled by the median distance of the values that "
            f"differ from the median: {named(names, columns[tied > 0])}."
        )
    return Scaling(columns, centre, spreads, step / spreads, remarks)


def _summary(column: Floats, spread: Spread) -> tuple[float, float, float, bool] | None:
    """Halves of the median, spread and step, and whether the quartiles are equal. None if constant."""
    halves = np.sort(column[~np.isnan(column)]) / 2  # their differences can't overflow
    steps = np.diff(halves)
    steps = steps[steps > ROUNDING * np.abs(halves[1:])]
    if not len(steps):
        return None
    median = quantile(halves, 0.5)
    noise = ROUNDING * abs(float(median))
    low, high = quantile(halves, 0.25), quantile(halves, 0.75)
    if np.minimum(median - low, high - median) > noise:
        return float(median), float(spread(halves, median)), steps.min(), False
    # Beside a pile of equal values, such as zeros, to differ from it by a usual amount is but one step.
    away = np.sort(np.abs(halves - median))
    away = away[away > min(noise, away[-1] / 2)]
    step = float(away[(len(away) - 1) * 3 // 4])
    usual = float(spread(halves, median))
    tied = bool(np.minimum(high - low, usual) <= noise)
    return float(median), max(usual, float(quantile(away, 0.5)) if tied else 0), step, tied


def in_own_order(scaled: Floats) -> tuple[Ints, Floats]:
    """An order and a sign for the columns that their values decide, for steps that depend on either."""
    keys = np.random.default_rng(0).standard_normal(len(scaled)) @ np.nan_to_num(scaled)
    return np.argsort(np.abs(keys)), np.where(keys < 0, -1.0, 1.0)


def named(names: Sequence[str], columns: Ints) -> str:
    return listing([names[column] for column in columns])


def sample(rows: int, most: int, seed: int) -> Ints:
    """All the row numbers, or `most` of them at random, in order."""
    if rows <= most:
        return np.arange(rows)
    return np.sort(np.random.default_rng(seed).choice(rows, most, replace=False))
