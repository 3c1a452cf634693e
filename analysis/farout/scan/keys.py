"""Whole numbers that name things, such as accounts or census tracts, and so measure nothing."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from farout.arrays import Floats

LOOKED_AT = 1 << 14  # rows
FEWEST = 30  # different values
LONG = 1e9  # no measurement is always exact to so many digits
NEARBY = 8  # gaps on each side, which show how closely the values lie there
STRAYS, FAR = 3, 2  # values, and times the range of the others
CLUMPED = 0.25  # the share of gaps under an eighth of those nearby. Chance gives about a tenth


@np.errstate(over="ignore", invalid="ignore")
def is_key(values: Floats) -> bool:
    first = values[:LOOKED_AT]
    if np.mean(first[:100] > np.floor(first[:100])) > 0.1:
        return False
    first = first[np.isfinite(first) & (first > 0)]
    distinct, counts = np.unique(first, return_counts=True)
    if len(distinct) < FEWEST:
        return False
    inner = distinct[len(distinct) // 8 : -len(distinct) // 8]  # so that errors have no say
    # A few strays far from all the rest are worth seeing, whatever the numbers are.
    if distinct[-1] - distinct[-1 - STRAYS] > FAR * (distinct[-1 - STRAYS] - distinct[0]):
        return False
    is_long = inner[0] >= LONG and inner[-1] < 1.01 * inner[0]
    # A running total never repeats either, and may rise in bursts.
    steps = np.diff(first)
    may_be_total = np.mean(steps >= 0) > 0.9 and np.mean(steps == 1) < 0.9
    return bool(is_long or (not may_be_total and (_are_handed_out(distinct, counts) or _are_clumped(inner))))


def _are_handed_out(distinct: Floats, counts: np.ndarray) -> bool:
    """Measurements are equal half as often as they differ by 1. Serial numbers adjoin, and are not equal."""
    adjoining = (counts[:-1] * counts[1:])[np.diff(distinct) == 1].sum()
    equal = (counts * (counts - 1) // 2).sum()
    return bool(adjoining >= FEWEST and equal < adjoining / 10)


def _are_clumped(distinct: Floats) -> bool:
    """Codes are built of parts, such as a county and a tract, so they come in runs with leaps between."""
    gaps = np.diff(distinct)
    nearby = sliding_window_view(np.pad(gaps, NEARBY, "reflect"), 2 * NEARBY + 1).mean(axis=1)
    return bool(distinct[0] >= 1000 and np.mean(gaps < nearby / 8) > CLUMPED + 1 / np.sqrt(len(gaps)))
