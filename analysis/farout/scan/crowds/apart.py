"""Finds the values at one end of a column that a gap parts from its bulk."""

from collections.abc import Iterator

import numpy as np

from farout.arrays import Floats

LARGEST = 0.36  # of the values: a third, and what chance adds
FEWEST = 3
FEWEST_IN_BULK = 15
GAP = 1.0  # standard deviations of the bulk
FAR = 5.0  # of those, from its median to the crowd's
SURPRISE = 4  # times the gap that the bulk's own tail would leave after its last value
SPACINGS = 8  # that show how that tail thins out
RECURRING = 6  # gaps in the middle half of a column
NORMAL_90 = 1.28  # standard deviations from the median to the outer tenth


def apart(ordered: Floats) -> Iterator[tuple[float, float]]:
    """The range of the crowd at each end of some finite values, if there is one. It starts amid the gap.

    Amounts are compared by their ratios, and so on the log scale. A 0 among them is left to the codes.
    """
    positive = ordered[ordered > 0]
    is_amount = len(positive) > FEWEST_IN_BULK and ordered[len(ordered) // 50] >= 0
    scaled = np.log(positive) if is_amount else ordered
    if (edge := _gap_at_top(scaled)) is not None:
        yield float(np.exp(edge)) if is_amount else edge, np.inf
    if is_amount and len(positive) < len(ordered):
        return  # where some have none at all, a little is not far from them
    edge = _gap_at_top(-scaled[::-1])
    if edge is not None and not (is_amount and _recurs(positive, np.exp(-edge))):
        yield (float(np.finfo(float).tiny), float(np.exp(-edge))) if is_amount else (-np.inf, -edge)


def _recurs(ordered: Floats, value: float) -> bool:
    """Whether the gap at a value comes again and again, as that from 59 to 100 does in times such as 1359."""
    gaps, middle = np.diff(ordered), slice(len(ordered) // 4, -len(ordered) // 4)
    is_alike = gaps[middle] > gaps[ordered.searchsorted(value) - 1] / 2
    return bool(RECURRING <= np.count_nonzero(is_alike) < np.count_nonzero(gaps[middle]) / SPACINGS)


def _gap_at_top(ordered: Floats) -> float | None:
    """The middle of the gap below the largest crowd."""
    size = len(ordered)
    firsts = np.flatnonzero(np.diff(ordered, prepend=-np.inf))  # of each different value
    levels = ordered[firsts]
    tried = np.flatnonzero((firsts >= max((1 - LARGEST) * size, FEWEST_IN_BULK)) & (firsts <= size - FEWEST))
    tried = tried[tried > SPACINGS]
    bulk, gap = firsts[tried], levels[tried] - levels[tried - 1]
    low, median, high = ordered[bulk // 10], ordered[bulk // 2], ordered[bulk * 9 // 10]
    spread = np.maximum(high - median, (high - low) / 2) / NORMAL_90
    is_clear = (gap > GAP * spread) & (ordered[(bulk + size) // 2] - median > FAR * spread) & (spread > 0)
    for level in tried[is_clear].tolist():
        # In an exponential tail, the k-th gap from the end, times k, has one mean for all k (Rényi).
        own, *inner = -np.diff(levels[level - SPACINGS - 1 : level + 1][::-1])
        if own > SURPRISE * np.mean(inner * np.arange(1, SPACINGS + 1)):
            return float(levels[level] - own / 2)
    return None
