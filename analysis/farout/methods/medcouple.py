"""The medcouple, a robust measure of skew.

It is the median of (a − b) / (a + b) over all pairs of a value `a` above the median and one `b` below, each
taken as its distance from the median. Pairs that both equal the median count as −1, 0 and +1 in balance.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np

from farout.arrays import BLOCK, Floats, Ints, blocks, scratch
from farout.stats.spread import quantile

FEW = 64  # up to this many values, listing every pair is quickest


def medcouple(ordered: Floats) -> Floats:
    """The medcouple of each sorted row."""
    median, size = quantile(ordered, 0.5), ordered.shape[1]
    if size > FEW:
        return np.array(list(map(_by_search, ordered, median)))
    spans = blocks(len(ordered), 4 * BLOCK // size**2)
    return np.concatenate([_by_listing(ordered[span] - median[span, None]) for span in spans])


def _by_listing(centred: Floats) -> Floats:
    groups, size = centred.shape
    above, below = centred[:, :, None], -centred[:, None, :]
    under, over = (centred < 0).sum(axis=1), (centred > 0).sum(axis=1)
    places = np.arange(size)
    balance = np.sign(places[:, None] + places - (under + size - 1 - over)[:, None, None])
    kernel = np.divide(above - below, above + below, out=balance.astype(float), where=above + below > 0)
    kernel[(above < 0) | (below < 0)] = np.inf
    kernel = np.sort(kernel.reshape(groups, -1))
    pairs, each = (size - under) * (size - over), np.arange(groups)
    middle: Floats = (kernel[each, (pairs - 1) // 2] + kernel[each, pairs // 2]) / 2
    return middle


def _by_search(ordered: Floats, median: float) -> float:
    """Narrows in on the median pair by counting pairs, in O(n log n) for each count."""
    first, last = (int(np.searchsorted(ordered, median, side)) for side in ("left", "right"))
    above = np.subtract(ordered[last:], median, out=scratch(len(ordered) - last))
    below = np.subtract(median, ordered[:first][::-1], out=scratch(first))
    ties = last - first
    lowest = ties * len(below) + ties * (ties - 1) // 2  # the pairs that give −1
    inner = len(above) * len(below) + ties  # and those that give more, but less than +1

    def reaches(kernel: float) -> Iterator[tuple[Floats, Ints]]:
        """For each value below, how many above pair with it for at most this kernel."""
        ratio = (1 + kernel) / (1 - kernel) if kernel < 1 else np.inf
        for block in blocks(len(below)):
            keys = below[block] * ratio
            start, stop = np.searchsorted(above, keys[[0, -1]], "right")
            yield below[block], start + np.searchsorted(above[start:stop], keys, "right")

    @cache
    def at_most(kernel: float) -> int:
        return sum(int(counts.sum()) for _, counts in reaches(kernel)) + ties * (kernel >= 0)

    def select(rank: int) -> float:
        if not 0 <= rank < inner:
            return -1 if rank < 0 else 1
        low, high, under, upto = -1.0, 1.0, 0, inner
        interpolate = False
        while (between := upto - under) > BLOCK:
            if high - low < 1e-15:
                return high
            share = round((rank - under) / between * 256) / 256  # coarse, so both middle ranks probe alike
            probe = low + (high - low) * (share + (0.02 if share < 0.5 else -0.02) if interpolate else 0.5)
            if at_most(probe) > rank:
                high, upto = probe, at_most(probe)
            else:
                low, under = probe, at_most(probe)
            interpolate = not interpolate or upto - under < between * 0.6
        kernels = [np.zeros(ties if low < 0 <= high else 0)]
        for (some, starts), (_, stops) in zip(reaches(low), reaches(high), strict=True):
            counts = stops - starts
            a = above[np.repeat(stops - np.cumsum(counts), counts) + np.arange(counts.sum())]
            b = np.repeat(some, counts)
            kernels.append((a - b) / (a + b))
        return float(np.partition(np.concatenate(kernels), rank - under)[rank - under])

    pairs = (len(above) + ties) * (len(below) + ties)
    return float(np.mean([select(rank - lowest) for rank in {(pairs - 1) // 2, pairs // 2}]))
