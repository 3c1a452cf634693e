"""Medians and means that move along each series."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from farout.arrays import Bools, Floats, Ints

TINY = 1e-100  # keeps a ratio of two zeros finite
ROUNDING = 1e-7  # of single-precision numbers
SLOPE_WIDTH = 32  # steps, from which the slope at a value is taken
ENOUGH = 4096  # values, whose median is within about a fiftieth of a standard deviation
GOLDEN = (5**0.5 - 1) / 2
NEIGHBOURS = 3  # on each side: enough that two wrong values in a row don't vouch for each other


def median(values: Floats) -> Floats:
    """Along the last axis. Sorting is several times quicker than NumPy's own median."""
    ordered, size = np.sort(values), values.shape[-1]
    return np.asarray((ordered[..., (size - 1) // 2] + ordered[..., size // 2]) / 2)


def centre(values: Floats) -> Floats:
    """Each series' median, as a column; that of a sample, if they are long."""
    return median(values[:, uneven_places(values.shape[1], ENOUGH)])[:, None]


def moving_mean(values: Floats, width: int) -> Floats:
    """The mean of each full window, at the place of its first value."""
    sums = np.zeros((len(values), values.shape[1] + 1))
    np.cumsum(values, axis=1, out=sums[:, 1:])
    return np.asarray((sums[:, width:] - sums[:, :-width]) / width)


def trend(values: Floats, width: int) -> Floats:
    """Straight lines between the medians of overlapping windows, carried on to both ends."""
    size = values.shape[1]
    hop = max(width // 4, 1)
    if size < width + hop:
        return np.broadcast_to(centre(values), values.shape)
    levels = median(sliding_window_view(values, width, axis=1)[:, ::hop, uneven_places(width, ENOUGH)])
    rises, first = np.diff(levels), (width - 1) / 2
    lead, usual = math.ceil(first), centre(rises)
    between = levels[:, :-1, None] + rises[:, :, None] * ((np.arange(hop) + lead - first) / hop)
    at = (np.arange(lead) - first) / hop, (np.arange(lead, size - rises.shape[1] * hop) - first) / hop
    parts = levels[:, :1] + usual * at[0], between.reshape(len(values), -1), levels[:, -1:] + usual * at[1]
    return np.concatenate(parts, axis=1)


def either_side(values: Floats) -> tuple[Floats, Floats, Floats]:
    """What the values just before each one suggest, those just after it, and both together.

    At an end, the missing neighbours are the present ones, mirrored along the slope there.
    """
    size, reach = values.shape[1], np.arange(1, NEIGHBOURS + 1)
    steps = np.diff(values)
    first, last = centre(steps[:, : 3 * NEIGHBOURS]), centre(steps[:, -3 * NEIGHBOURS :])
    head = values[:, reach + NEIGHBOURS] - (2 * reach + NEIGHBOURS) * first
    tail = values[:, -1 - reach - NEIGHBOURS] + (2 * reach + NEIGHBOURS) * last
    padded, slope = np.concatenate([head[:, ::-1], values, tail], axis=1), trend(steps, SLOPE_WIDTH)
    slope = np.concatenate([slope, slope[:, -1:]], axis=1)
    near = [padded[:, NEIGHBOURS + k :][:, :size] - k * slope for k in (*-reach, *reach)]
    before, after = _ordered(*near[:NEIGHBOURS]), _ordered(*near[NEIGHBOURS:])
    # Paired in opposite orders, the lesser of each pair are the lower half of all six.
    lower, upper = np.minimum(before, after[::-1]), np.maximum(before, after[::-1])
    return before[1], after[1], (lower.max(axis=0) + upper.min(axis=0)) / 2


def _ordered(a: Floats, b: Floats, c: Floats) -> Floats:
    low, high = np.minimum(a, b), np.maximum(a, b)
    return np.array([np.minimum(low, c), c.clip(low, high), np.maximum(high, c)])


def runs(marked: Bools) -> tuple[Ints, Ints]:
    """Where each run of True starts and stops, in one dimension."""
    edges = np.flatnonzero(np.diff(marked, prepend=False, append=False))
    return edges[::2], edges[1::2]


def spanned(starts: Ints, stops: Ints) -> Ints:
    """Every place of these runs."""
    sizes = stops - starts
    return np.asarray(np.repeat(stops - np.cumsum(sizes), sizes) + np.arange(sizes.sum()))


def resolution(values: Floats) -> Floats:
    """The least difference between each series' values, as a column. No miss of this size means anything."""
    ordered = np.sort(values)
    steps = np.diff(ordered)
    least = np.where(steps > 0, steps, np.inf).min(axis=1)
    # A spike on a flat line does not show a coarse instrument.
    least = np.minimum(least, np.where(np.count_nonzero(steps, axis=1) > 2, np.inf, 1))
    return np.asarray(np.maximum(least, ROUNDING * np.abs(median(ordered))) + TINY)[:, None]


def spread(values: Floats) -> Floats:
    """The median distance from the median, along the last axis."""
    return median(np.abs(values - median(values)[..., None]))


def uneven_places(length: int, most: int) -> Ints | slice:
    """A place in each of so many stretches. The golden ratio sets them so that no cycle is in step."""
    if length <= most:
        return slice(None)
    parts = np.arange(most)
    return np.asarray((parts + parts * GOLDEN % 1) * (length / most)).astype(np.intp)


def sorted_sample(values: Floats, size: int) -> Floats:
    """The finite ones among so many values."""
    sample = values[uneven_places(len(values), size)]
    return np.sort(sample[np.isfinite(sample)])


def argsort_present(values: Floats) -> Ints:
    """The places that have a value, the least first. Ties keep their order."""
    return np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
