"""Finds the values at one end of a column that a gap or a valley parts from its bulk."""

from collections.abc import Iterator

import numpy as np

from farout.arrays import Bools, Floats, Ints

LARGEST = 0.36  # of the values: a third, and what chance adds
FEWEST = 3
ZEROS = 0.01  # of the values: so few may be errors themselves
FEWEST_IN_BULK = 15
GAP = 1.0  # standard deviations of the bulk
FAR = 5.0  # of those, from its median to the crowd's
NEAR, REMOTE = 3.0, 10.0  # the former will do, if the crowd is at the latter on the plain scale
SURPRISE = 4  # times the gap that the bulk's own tail would leave after its last value
SPACINGS = 8  # that show how that tail thins out
IN_VALLEY, IN_PEAK = 2, 13  # values in a valley, and different values in as wide a part of the crowd
LEAP, CHANCE = 2, 0.01  # times as far from the median, and the chance of that
VARIED = 0.6  # different values, for each row
NORMAL_90 = 1.28  # standard deviations from the median to the outer tenth


def apart(ordered: Floats) -> Iterator[tuple[float, float]]:
    """The range of the crowd at each end of some finite values, if there is one. It starts amid the gap.

    Amounts are compared by their ratios, and so on the log scale. A 0 among them is left to the codes.
    """
    positive = ordered[ordered > 0]
    is_amount = len(positive) > FEWEST_IN_BULK and ordered[len(ordered) // 50] >= 0
    scaled, plain = (np.log(positive), positive) if is_amount else (ordered, ordered)
    if (edge := _edge_at_top(scaled, plain)) is not None:
        yield float(np.exp(edge)) if is_amount else edge, np.inf
    if is_amount and len(positive) < (1 - ZEROS) * len(ordered):
        return  # where many have none at all, a little is not far from them
    if (edge := _edge_at_top(-scaled[::-1], -plain[::-1])) is not None:
        yield (float(np.finfo(float).tiny), float(np.exp(-edge))) if is_amount else (-np.inf, -edge)


def _edge_at_top(ordered: Floats, plain: Floats) -> float | None:
    """The middle of the gap below the largest crowd. `plain` has the same values before any logarithm."""
    size = len(ordered)
    firsts = np.flatnonzero(np.diff(ordered, prepend=-np.inf))  # of each different value
    levels = ordered[firsts]
    tried = np.flatnonzero((firsts >= max((1 - LARGEST) * size, FEWEST_IN_BULK)) & (firsts <= size - FEWEST))
    tried = tried[tried > SPACINGS]
    bulk, gap = firsts[tried], levels[tried] - levels[tried - 1]
    spread, distance = _spread_and_distance(ordered, bulk)
    is_remote = (distance > NEAR) & (_spread_and_distance(plain, bulk)[1] > REMOTE)
    for level in tried[(gap > GAP * spread) & (is_remote | (distance > FAR))].tolist():
        # In an exponential tail, the k-th gap from the end, times k, has one mean for all k (Rényi).
        own, *inner = -np.diff(levels[level - SPACINGS - 1 : level + 1][::-1])
        if own > SURPRISE * np.mean(inner * np.arange(1, SPACINGS + 1)):
            return float(levels[level] - own / 2)
    # A remote crowd needs less of a gap.
    tried, bulk, gap = tried[is_remote], bulk[is_remote], gap[is_remote]
    is_apart = _has_valley(ordered, levels, bulk) | _has_leap(plain, bulk, len(levels) - tried)
    if not is_apart.any():
        return None
    level = tried[(gap * is_apart).argmax()]
    return float(levels[level - 1 : level + 1].mean())


def _spread_and_distance(ordered: Floats, bulk: Ints) -> tuple[Floats, Floats]:
    """For each size of the bulk: its standard deviation, and the distance in those to the crowd."""
    low, median, high = ordered[bulk // 10], ordered[bulk // 2], ordered[bulk * 9 // 10]
    spread = np.maximum(high - median, (high - low) / 2) / NORMAL_90
    return spread, (ordered[(bulk + len(ordered)) // 2] - median) / np.where(spread > 0, spread, np.inf)


def _has_valley(ordered: Floats, levels: Floats, bulk: Ints) -> Bools:
    """Whether the values lie far closer amid the crowd than before it, as a tail never thickens again."""
    width, middle = ordered[bulk] - ordered[bulk - 1 - IN_VALLEY], ordered[(bulk + len(ordered)) // 2]
    start = np.maximum(middle - width / 2, ordered[bulk])
    return levels.searchsorted(middle + width / 2) - levels.searchsorted(start) >= IN_PEAK


def _has_leap(ordered: Floats, bulk: Ints, different: Ints) -> Bools:
    """Whether the crowd starts too far out for any tail, and varies as errors do.

    Even in a power law with no mean, k values lie r times as far out as the next with a chance of 1 / r ** k.
    """
    first, last = ordered[[bulk, bulk - 1]] - ordered[bulk // 2]
    is_unlikely = (last < first / LEAP) & ((last / first) ** different < CHANCE)
    found: Bools = is_unlikely & (different > VARIED * (len(ordered) - bulk))
    return found
