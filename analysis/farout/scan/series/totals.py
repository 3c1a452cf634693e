"""Running totals, and where they fall."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from farout.arrays import Bools, Floats, Ints
from farout.stats.windows import TINY, median, spread

FEWEST_RISES = 20
IDLE = 0.05  # a column that stands still in this share of its steps, and otherwise rises, is a counter
FALL_SPREADS = 6  # spreads below the usual rise, which set a fall apart from the ups and downs of a trend
SURPLUS_FALLS = 100  # beyond half the rises, which rule out a total
LEAST_IF_SURE, STRONGEST = 1.2, 8  # strengths of a fall
NEAR_START = 1 / 4  # of the value before
RESTARTS = 3  # a counter that goes back to the start so often is meant to


class Falls(NamedTuple):
    series: Ints
    places: Ints  # of the value to blame
    is_high: Bools  # whether that is the value before the fall
    strengths: Floats


class Moves(NamedTuple):
    """Counts of steps. A fall to the start is none of them."""

    rises: int
    stills: int
    falls: int

    def only_rise(self, most_falls: float) -> bool:
        return self.rises >= FEWEST_RISES and self.falls <= max(most_falls * self.rises, 1)

    @property
    def are_a_counter(self) -> bool:
        return self.stills >= IDLE * sum(self)


def count_moves(batches: Iterable[Floats]) -> Moves:
    """It stops once the falls plainly rule out a total."""
    counts = np.zeros(3, np.intp)
    for values in batches:
        steps = np.diff(values)
        counts += [np.count_nonzero(each) for each in (steps > 0, steps == 0, _is_fall(values))]
        if counts[2] > counts[0] / 2 + SURPLUS_FALLS:
            break
    return Moves(*counts.tolist())


def _is_fall(values: Floats) -> Bools:
    """For each step. Falls to near nothing don't count, in the series that have them regularly."""
    to_start = (values[:, 1:] >= 0) & (values[:, 1:] < NEAR_START * values[:, :-1])
    to_start[:, :-1] &= values[:, 2:] < values[:, :-2]
    is_restart = to_start & (to_start.sum(axis=1, keepdims=True) >= RESTARTS)
    return np.asarray((np.diff(values) < 0) & ~is_restart)


def falls(values: Floats, is_sure: bool) -> Falls:
    """Unless the column is sure to be a total, only the falls that are unlike its other steps."""
    steps = np.diff(values)
    series, places = np.nonzero(_is_fall(values))
    usual, noise = median(steps)[series], spread(steps)[series]
    drops = -steps[series, places]
    strengths = (usual + drops) / (FALL_SPREADS * noise + TINY)
    if is_sure:
        strengths = np.maximum(strengths, LEAST_IF_SURE)
    else:  # a slow decline is a turn of the trend, and a slight one is a price's or a rate's own move
        after, before = (steps[series, (places + side).clip(0, steps.shape[1] - 1)] for side in (1, -1))
        rise = steps.clip(0).sum(axis=1) / np.maximum(np.count_nonzero(steps > 0, axis=1), 1)
        by_rises = drops / (rise[series] + noise + TINY)
        strengths = np.where((after >= 0) & (before >= 0), np.minimum(strengths, by_rises), 0)
    before, high, low, after = (
        values[series, (places + k).clip(0, values.shape[1] - 1)] for k in (-1, 0, 1, 2)
    )
    # The value before the fall is the wrong one if the series runs more evenly without it.
    is_high = (low >= before) & ((after < high) | (high - (before + low) / 2 > (high + after) / 2 - low))
    return Falls(series, places + ~is_high, is_high, np.minimum(strengths, STRONGEST))
