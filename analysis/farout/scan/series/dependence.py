"""Whether values depend on their order at all. These tests are cheap, so that noise costs nothing more."""

import math

import numpy as np

from farout.arrays import Bools, Floats
from farout.scan.series.stuck import SHORTEST_RUN

SIGNIFICANT = 3.5  # standard errors
ON_TIME = 0.1  # of the usual interval, by which one of a rhythm may differ
RUN_ODDS = 7  # a run on one side of the median counts when its chance is one in two to this power


def ranks(values: Floats) -> Floats:
    """From -0.5 to 0.5, with ties alike and 0 for a gap."""
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    ordered, found = values[order], np.zeros(len(values))
    # Keys that are in order are found several times sooner.
    found[order] = (ordered.searchsorted(ordered) + ordered.searchsorted(ordered, "right")) / 2
    found[order] = found[order] / len(order) - 0.5
    return found


def correlation(first: Floats, second: Floats) -> float:
    """Of two sets of ranks."""
    return float((first * second).sum() / (math.sqrt((first**2).sum() * (second**2).sum()) or 1))


def are_related(first: Floats, second: Floats) -> bool:
    return abs(correlation(ranks(first), ranks(second))) * math.sqrt(len(first)) > SIGNIFICANT


def has_run(values: Floats, middle: float, total: int) -> bool:
    """Whether some of `total` values stay equal, or on one side of the median, longer than noise would."""
    above = values > middle
    length = math.ceil(math.log2(total)) + RUN_ODDS
    return _holds(above[1:] == above[:-1], length) or _holds(values[1:] == values[:-1], SHORTEST_RUN - 1)


def _holds(marked: Bools, length: int) -> bool:
    """Whether so many in a row are True. Each round doubles the run that a True stands for."""
    covered = 1
    while covered < length and marked.any():
        more = min(covered, length - covered)
        marked, covered = marked[more:] & marked[:-more], covered + more
    return bool(marked.any())


def is_rhythmic(times: Floats) -> bool:
    """Whether these moments, in order, mostly follow each other at one interval."""
    steps = np.diff(times)
    usual = np.sort(steps)[len(steps) // 2] if len(steps) else 0
    return bool(np.count_nonzero(np.abs(steps - usual) <= ON_TIME * usual) >= max(len(steps) / 2, 2))
