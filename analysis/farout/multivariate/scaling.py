"""Columns on a common scale, so that neither units nor offsets matter."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from farout.arrays import Floats, Ints
from farout.wording import listing

FARTHEST = 1e15  # scaled values are capped here, so that their squares fit even a float32
ROUNDING = 4 * np.finfo(np.float64).eps  # values that differ by a smaller part than this are equal


@dataclass(frozen=True)
class Scaling:
    """The centre and spread of each column that varies."""

    columns: Ints
    centre: Floats
    spread: Floats
    step: Floats  # the smallest difference between a column's values, in its own units
    remarks: Sequence[str] = ()

    def __call__(self, rows: Floats) -> Floats:
        scaled = rows[:, self.columns]
        with np.errstate(over="ignore"):
            scaled -= self.centre
            scaled /= self.spread
        return np.clip(scaled, -FARTHEST, FARTHEST, out=scaled)

    @property
    def grain(self) -> float:
        """The step of the coarsest column, once scaled."""
        return float((self.step / self.spread).max())


def by_quartiles(matrix: Floats, names: Sequence[str]) -> Scaling:
    """Scale by median and interquartile range. Gaps are passed over."""
    summaries = np.array([_summary(column) for column in matrix.T]).reshape(-1, 4)
    centre, between_quartiles, fallback, step = summaries.T
    varies = step > 0
    tied = varies & (between_quartiles == 0)
    remarks = []
    if not varies.all():
        remarks.append(f"Left out for having one value throughout: {named(names, np.flatnonzero(~varies))}.")
    if tied.any():
        remarks.append(
            "Scaled by the median distance of the values that differ from the median, as the quartiles "
            f"are equal: {named(names, np.flatnonzero(tied))}."
        )
    spread = np.where(tied, fallback, between_quartiles)
    return Scaling(np.flatnonzero(varies), centre[varies], spread[varies], step[varies], remarks)


def _summary(column: Floats) -> tuple[float, float, float, float]:
    """Median, interquartile range, the spread to use if that is zero, and step. All zero if constant."""
    halves = np.sort(column[~np.isnan(column)]) / 2  # differences of halves can't overflow
    steps = np.diff(halves)
    steps = steps[steps > ROUNDING * np.abs(halves[1:])]
    if not len(steps):
        return 0, 0, 0, 0
    low, median, high = (_quantile(halves, share) for share in (0.25, 0.5, 0.75))
    noise = ROUNDING * abs(median)
    if high - low > noise:
        return 2 * median, _doubled(high - low), 0, _doubled(steps.min())
    away = np.sort(np.abs(halves - median))
    return 2 * median, 0, _doubled(_quantile(away[away > noise], 0.5)), _doubled(steps.min())


def _quantile(ordered: Floats, share: float) -> float:
    # np.quantile would order the values again, and costs more a call than a small group's whole fit.
    whole, part = divmod(share * (len(ordered) - 1), 1)
    below, above = ordered[int(whole)], ordered[min(int(whole) + 1, len(ordered) - 1)]
    return float(below + part * (above - below))


def _doubled(half: float) -> float:
    return 2 * min(float(half), float(np.finfo(np.float64).max) / 2)


def named(names: Sequence[str], columns: Ints) -> str:
    return listing([names[column] for column in columns])


def sample(rows: int, most: int, seed: int) -> Ints:
    """All the row numbers, or `most` of them at random, in order."""
    if rows <= most:
        return np.arange(rows)
    return np.sort(np.random.default_rng(seed).choice(rows, most, replace=False))
