"""The test of two sets of quantiles: how far one has drifted, and whether it is the other, rescaled."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from farout.arrays import Floats
from farout.gate import limits

# A rescaling multiplies every quantile by one factor. These bound how much the quantiles may disagree on it.
LOOSE_FIT = 0.5  # as a share of the factor's logarithm, for any rescaling
CLOSE_FIT = 0.15  # as a share of the same, to say "every value"; or of their spread, to call one a copy
MANY = 100  # values, for the likeness of a copy to be no accident
REROUNDED = 0.7  # decimal places. Drift never changes the rounding, and a conversion nearly always does
NARROW = 100  # spreads. A series such as air pressure never drifts by so many
# A factor is reported as a power of ten if it is this close to one, in standard errors and on a log scale.
ERRORS_FROM_TEN, NEAR_TEN = 3, 0.25
LARGEST_SHIFT = 700  # on a log scale. A float holds no larger factor


class Distribution(NamedTuple):
    quantiles: Floats  # of the values other than 0
    size: float  # how many values they rest on
    decimals: float | None = None
    wanders: bool = False


class Scaling(NamedTuple):
    factor: float
    is_even: bool  # whether all values have about this factor
    is_rescaling: bool  # whether it is beyond both chance and drift


def middles(ordered: Floats, parts: int) -> Floats:
    """The middle value of each of so many equal parts."""
    return ordered[((np.arange(parts) + 0.5) / parts * len(ordered)).astype(np.intp)]


def scaling(before: Distribution, now: Distribution) -> Scaling:
    old, new = (np.sort(np.log(np.abs(side.quantiles))) for side in (before, now))
    shift, misfit = float(np.mean(new - old)), float(np.std(new - old))
    spread = math.sqrt((old.var() + new.var()) / 2)
    error, size = spread * math.sqrt(1 / before.size + 1 / now.size), abs(shift)
    is_rerounded = (
        before.decimals is not None
        and now.decimals is not None
        and abs(before.decimals - now.decimals) >= REROUNDED
    )
    is_signed = any(side.quantiles[0] < 0 < side.quantiles[-1] for side in (before, now))
    is_copy = misfit <= CLOSE_FIT * spread and min(before.size, now.size) >= MANY and not is_signed
    # Drift can multiply the values of a series too, so unless it is ruled out the factor must be larger.
    is_steady = (
        is_rerounded
        or is_copy
        or size > NARROW * spread > 0
        or not (before.wanders or now.wanders or is_signed)
    )
    is_sure = size > error * (limits.SCALE_ERRORS_IF_REROUNDED if is_rerounded else limits.SCALE_ERRORS)
    is_large = size > math.log(limits.SCALE_FACTOR if is_steady else limits.SERIES_SCALE_FACTOR)
    fits = misfit < LOOSE_FIT * size
    factor = math.exp(min(max(float(np.median(new - old)), -LARGEST_SHIFT), LARGEST_SHIFT))
    if (power := round(math.log10(factor))) and abs(shift - power * math.log(10)) <= min(
        ERRORS_FROM_TEN * error, NEAR_TEN
    ):
        factor = 10.0**power
    return Scaling(factor, misfit < CLOSE_FIT * size, is_sure and is_large and fits)


def has_changed_sign(before: Distribution, now: Distribution) -> bool:
    """Whether values of one sign have all taken the other, and did not just wander past 0."""
    old, new = before.quantiles, now.quantiles
    if not (old[0] > 0 > new[-1] or old[-1] < 0 < new[0]):
        return False
    size_moved = abs(np.mean(np.log(np.abs(old))) - np.mean(np.log(np.abs(new))))
    return bool(not (before.wanders or now.wanders) or size_moved < math.log(limits.SCALE_FACTOR))


def distance(old: Floats, new: Floats) -> float:
    """The Kolmogorov–Smirnov distance, as far as quantiles show it."""
    gaps = []
    for own, other in ((old, new), (new, old)):
        own_places, places = ((np.arange(len(side)) + 0.5) / len(side) for side in (own, other))
        lowest = np.interp(own, other, places, left=0, right=1)
        highest = lowest.copy()
        # A value that several quantiles share stands for all their places.
        first, last = other.searchsorted(own, "left"), other.searchsorted(own, "right") - 1
        is_tie = first <= last
        lowest[is_tie], highest[is_tie] = places[first[is_tie]], places[last[is_tie]]
        gaps.append(np.maximum(lowest - own_places, own_places - highest).max())
    return float(max(*gaps, 0))


def label_distance(old: Mapping[str, float], new: Mapping[str, float]) -> float:
    """The share of rows that would have to change label; those that `old` lacks count as one."""
    gaps = [new.get(label, 0) - share for label, share in old.items()]
    return (sum(map(abs, gaps)) + abs(sum(gaps))) / 2


def chance_distance(size: float, other_size: float) -> float:
    """The distance that two samples of one population hardly ever pass."""
    return limits.KOLMOGOROV * math.sqrt(1 / size + 1 / other_size)
