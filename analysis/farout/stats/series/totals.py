"""Running totals, and where they fall."""

from typing import NamedTuple

import numpy as np

from farout.arrays import Bools, Floats, Ints
from farout.stats.series.windows import median, spread

FEWEST_RISES = 20
MOST_FALLS, MOST_IN_DOUBT = 0.04, 0.01  # as shares of the rises
IDLE = 0.05  # a column that stands still in this share of its steps, and otherwise rises, is a counter
APART = 6  # spreads below the usual rise, which set a fall apart from the ups and downs of a trend
RESTARTS = 3  # a counter that goes back to the start so often is meant to


class Falls(NamedTuple):
    series: Ints
    places: Ints  # of the value to blame
    is_high: Bools  # whether that is the value before the fall
    strengths: Floats


def count_moves(values: Floats) -> Ints:
    """How many steps rise, stand still and fall. A fall to the start is none of them."""
    steps = np.diff(values)
    return np.array(
        [np.count_nonzero(each) for each in (steps > 0, steps == 0, (steps < 0) & ~_restarts(values))]
    )


def only_rises(moves: Ints, is_sure: bool) -> bool:
    rises, _, falls = moves.tolist()
    return bool(rises >= FEWEST_RISES and falls <= max((MOST_FALLS if is_sure else MOST_IN_DOUBT) * rises, 1))


def is_counter(moves: Ints) -> bool:
    return bool(moves[1] >= IDLE * moves.sum())


def _restarts(values: Floats) -> Bools:
    """Falls to near nothing, in the series that have them regularly."""
    to_start = (values[:, 1:] >= 0) & (values[:, 1:] < values[:, :-1] / 4)
    to_start[:, :-1] &= values[:, 2:] < values[:, :-2]
    return np.asarray(to_start & (to_start.sum(axis=1, keepdims=True) >= RESTARTS))


def falls(values: Floats, is_sure: bool) -> Falls:
    """Unless the column is sure to be a total, only the falls that are unlike its other steps."""
    steps = np.diff(values)
    series, places = np.nonzero((steps < 0) & ~_restarts(values))
    usual, noise = median(steps)[series], spread(steps)[series]
    drops = -steps[series, places]
    strengths = (usual + drops) / (APART * noise + 1e-9 * drops)
    if is_sure:
        strengths = np.maximum(strengths, 1.2)
    else:  # a slow decline is a turn of the trend
        after, before = (steps[series, (places + side).clip(0, steps.shape[1] - 1)] for side in (1, -1))
        strengths = np.where(
            (after > 0) & (before > 0), np.minimum(strengths, drops / (usual + noise + 1e-9 * drops)), 0
        )
    before, high, low, after = (
        values[series, (places + k).clip(0, values.shape[1] - 1)] for k in (-1, 0, 1, 2)
    )
    # The value before the fall is the wrong one if the series runs more evenly without it.
    is_high = (low >= before) & ((after < high) | (high - (before + low) / 2 > (high + after) / 2 - low))
    return Falls(series, places + ~is_high, is_high, np.minimum(strengths, 8))
