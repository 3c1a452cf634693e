"""Two sets of quantiles: how far one has drifted from the other, and whether it is the other, rescaled."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from farout.arrays import Floats

# A rescaling multiplies every quantile by one factor. Drift can too, so the factor must be beyond drift.
STEADY_FACTOR = 1.4  # miles to kilometres, 1.61, is the smallest common change of unit
WANDERING_FACTOR = 20.0  # for a series, or a column of both signs, whose size is not tied to anything
LOOSE_FIT = 0.5  # the quantiles' disagreement about the factor, as a share of it
CLOSE_FIT = 0.15  # and as a share of their spread, where one column is plainly a copy of the other
NARROW = 100  # spreads. Air pressure wanders, but never by so many
NEAR_TEN = 0.25  # a factor that may be a power of ten by chance is called one, within this on a log scale
SURE_OF_TEN = 3  # standard errors, by which chance may move it
MANY = 100  # values, for such a likeness to be no accident
# Decimal places. Drift never changes how values are rounded, and a conversion nearly always does.
REROUNDED = 0.7
SURE_OF_LEVEL, SURE_IF_REROUNDED = 4.0, 2.0  # standard errors
LARGEST_SHIFT = 700  # on a log scale; a float holds no larger factor
KOLMOGOROV = 2.2  # the statistic that chance passes about once in 10,000


class Level(NamedTuple):
    quantiles: Floats  # of the values other than 0
    size: float  # how many values they rest on
    decimals: float | None = None
    wanders: bool = False


class Scaling(NamedTuple):
    factor: float
    is_even: bool  # whether all values have about this factor
    is_rescaling: bool  # whether it is beyond both chance and drift


def scaling(before: Level, now: Level) -> Scaling:
    old, new = (np.sort(np.log(np.abs(level.quantiles))) for level in (before, now))
    shift, misfit = float(np.mean(new - old)), float(np.std(new - old))
    spread = math.sqrt((old.var() + new.var()) / 2)
    error, size = spread * math.sqrt(1 / before.size + 1 / now.size), abs(shift)
    is_rerounded = (
        before.decimals is not None
        and now.decimals is not None
        and abs(before.decimals - now.decimals) >= REROUNDED
    )
    is_signed = any(level.quantiles[0] < 0 < level.quantiles[-1] for level in (before, now))
    is_copy = misfit <= CLOSE_FIT * spread and min(before.size, now.size) >= MANY and not is_signed
    is_steady = (
        is_rerounded
        or is_copy
        or size > NARROW * spread > 0
        or not (before.wanders or now.wanders or is_signed)
    )
    is_sure = size > error * (SURE_IF_REROUNDED if is_rerounded else SURE_OF_LEVEL)
    is_large = size > math.log(STEADY_FACTOR if is_steady else WANDERING_FACTOR)
    fits = misfit < LOOSE_FIT * size
    factor = math.exp(min(max(float(np.median(new - old)), -LARGEST_SHIFT), LARGEST_SHIFT))
    if (power := round(math.log10(factor))) and abs(shift - power * math.log(10)) <= min(
        SURE_OF_TEN * error, NEAR_TEN
    ):
        factor = 10.0**power
    return Scaling(factor, misfit < CLOSE_FIT * size, is_sure and is_large and fits)


def has_changed_sign(before: Level, now: Level) -> bool:
    """Whether values of one sign have all taken the other, and did not just wander past 0."""
    old, new = before.quantiles, now.quantiles
    if not (old[0] > 0 > new[-1] or old[-1] < 0 < new[0]):
        return False
    is_far = np.abs(old).min() > np.ptp(old) / 2 and np.abs(new).min() > np.ptp(new) / 2
    is_mirror = abs(np.mean(np.log(np.abs(old))) - np.mean(np.log(np.abs(new)))) < math.log(STEADY_FACTOR)
    return bool(not (before.wanders or now.wanders) or (is_mirror and (is_far or now.size >= MANY)))


def distance(old: Floats, new: Floats) -> float:
    """The Kolmogorov–Smirnov distance, as far as quantiles show it."""
    places = (np.arange(len(old)) + 0.5) / len(old)
    gaps = []
    for own, other in ((old, new), (new, old)):
        lowest = np.interp(own, other, places, left=0, right=1)
        highest = lowest.copy()
        # A value that several quantiles share stands for all their places.
        first, last = other.searchsorted(own, "left"), other.searchsorted(own, "right") - 1
        is_tie = first <= last
        lowest[is_tie], highest[is_tie] = places[first[is_tie]], places[last[is_tie]]
        gaps.append(np.maximum(lowest - places, places - highest).max())
    return float(max(*gaps, 0))


def label_distance(old: Mapping[str, float], new: Mapping[str, float]) -> float:
    """The share of rows that would have to change label; those that `old` lacks count as one."""
    gaps = [new.get(label, 0) - share for label, share in old.items()]
    return (sum(map(abs, gaps)) + abs(sum(gaps))) / 2


def chance_distance(size: float, other_size: float) -> float:
    """The distance that two samples of one population hardly ever pass."""
    return KOLMOGOROV * math.sqrt(1 / size + 1 / other_size)
