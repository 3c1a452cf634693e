"""Robust levels and spreads of series, each in a row of a matrix."""

import math
from functools import lru_cache

import numpy as np

from farout.arrays import Bools, Floats, Ints
from farout.stats.spread import MAD_TO_SD

TINY = 1e-100  # keeps a ratio of two zeros finite
ROUNDING = 1e-7  # of single-precision numbers
END_RISES = 3  # their median carries a trend to an end of its series, so that one step does not bend it
ENOUGH = 2048  # values, whose median is within about a fortieth of a standard deviation
FEWEST_SAMPLED = 64  # values in a window of a trend
GOLDEN = (5**0.5 - 1) / 2
WIDE_GAP = 1.5  # the ratio of one residual's size to the next smaller, at which noise ends and faults begin


def median(values: Floats) -> Floats:
    """Along the last axis. Sorting is several times quicker than NumPy's own median."""
    ordered, size = np.sort(values), values.shape[-1]
    return np.asarray((ordered[..., (size - 1) // 2] + ordered[..., size // 2]) / 2)


def sampled(values: Floats) -> Floats:
    """Enough of each series to fit a level or a spread."""
    places = uneven_places(values.shape[1], ENOUGH)
    return values if isinstance(places, slice) else values.take(places, axis=1)


def centre(values: Floats) -> Floats:
    """Each series' median, as a column; that of a sample, if they are long."""
    return median(sampled(values))[:, None]


def highest(values: Floats) -> Floats:
    """Each series' greatest distance from 0."""
    return np.asarray(np.maximum(values.max(axis=1), -values.min(axis=1)))


def trend(values: Floats, width: int) -> Floats:
    """Straight lines between the medians of overlapping windows, carried on to both ends."""
    size, hop = values.shape[1], max(width // 4, 1)
    if size < width + hop:
        return np.broadcast_to(centre(values), values.shape)
    some = np.arange(width)[uneven_places(width, max(ENOUGH * width // size, FEWEST_SAMPLED))]
    levels = median(values.take(np.arange(0, size - width + 1, hop)[:, None] + some, axis=1))
    rises, first = np.diff(levels), (width - 1) / 2
    start, found = math.ceil(first), np.empty(values.shape)
    stop = start + rises.shape[1] * hop
    between = found[:, start:stop].reshape(len(values), -1, hop, copy=False)
    np.multiply(rises[:, :, None], (np.arange(hop) + start - first) / hop, out=between)
    between += levels[:, :-1, None]
    found[:, :start] = levels[:, :1] + centre(rises[:, :END_RISES]) / hop * np.arange(-first, start - first)
    beyond = np.arange(size - stop) + start - first
    found[:, stop:] = levels[:, -1:] + centre(rises[:, -END_RISES:]) / hop * beyond
    return found


def smoothed(values: Floats, width: int, most: Floats) -> Floats:
    """One series without its ripples. No value moves by more than `most`, so peaks and steps stay."""
    kernel = np.hanning(width + 2)
    means = np.convolve(np.pad(values, len(kernel) // 2, "edge"), kernel / kernel.sum(), "valid")
    return np.asarray(np.where(np.abs(means - values) < most, means, values))


def runs(marked: Bools) -> tuple[Ints, Ints]:
    """Where each run of True starts and stops, in one dimension."""
    edges = np.flatnonzero(np.diff(marked, prepend=False, append=False))
    return edges[::2], edges[1::2]


def has_run(marked: Bools, length: int) -> Bools:
    """Whether each series has so many True in a row. Each round doubles the run that a True stands for."""
    covered = 1
    while covered < length:
        more = min(covered, length - covered)
        marked, covered = marked[..., more:] & marked[..., :-more], covered + more
    return np.asarray(marked.any(axis=-1))


def spanned(starts: Ints, stops: Ints) -> Ints:
    """Every place of these runs."""
    sizes = stops - starts
    return np.asarray(np.repeat(stops - np.cumsum(sizes), sizes) + np.arange(sizes.sum()))


def resolution(values: Floats) -> Floats:
    """The least difference between each series' values, as a column. No miss of this size means anything."""
    ordered = np.sort(sampled(values))
    steps = np.diff(ordered)
    least = np.where(steps > 0, steps, np.inf).min(axis=1)
    # A spike on a flat line does not show a coarse instrument.
    least = np.minimum(least, np.where(np.count_nonzero(steps, axis=1) > 2, np.inf, 1))
    return np.asarray(np.maximum(least, ROUNDING * np.abs(median(ordered))) + TINY)[:, None]


def spread(values: Floats) -> Floats:
    """The median distance from the median, along the last axis."""
    return median(np.abs(values - median(values)[..., None]))


def noise(residuals: Floats, least: Floats) -> Floats:
    """Each series' standard deviation about 0, as a column, from the size that 19 in 20 stay under.

    So high a quantile allows for a heavy tail. Up to a fifth of the values, if a wide gap sets them apart,
    are left out.
    """
    sizes = np.sort(np.abs(sampled(residuals)))
    first, middle = max(sizes.shape[1] * 4 // 5 - 1, 0), sizes[:, sizes.shape[1] // 2, None]
    floors = np.maximum(WIDE_GAP * sizes[:, first:], 4 * MAD_TO_SD * middle) + 3 * least
    is_last = np.ones(floors.shape, bool)
    is_last[:, :-1] = sizes[:, first + 1 :] > floors[:, :-1]
    places = (0.95 * (first + is_last.argmax(axis=1, keepdims=True))).astype(np.intp)
    return np.asarray(np.maximum(sizes[np.arange(len(sizes))[:, None], places] / 1.96, least))


def run_length(values: Floats, level: float, sign: float, most: float) -> int:
    """For how many values a series stays above a level (or, by `sign`, below), but for brief lapses.

    It is where their cumulative sum peaks, if no value counts for more than `most`.
    """
    horizon = 16
    while True:
        sums = np.cumsum((sign * (values[:horizon] - level)).clip(-most, most))
        length = int(sums.argmax()) + 1 if len(sums) and sums.max() > 0 else 0
        if 2 * length < horizon or horizon >= len(values):
            return length
        horizon *= 4


def standing_clear(falling: Floats | Ints, factor: float, least: float) -> int:
    """How many of these sizes, a tenth at most, are `least` or more and so many times all the others."""
    top = falling[: len(falling) // 10 + 1]
    return int(np.flatnonzero(top[:-1] >= np.maximum(factor * top[1:], least)).max(initial=-1)) + 1


def change_point(values: Floats) -> Ints:
    """The place at which a step best divides the values along the last axis, by their cumulative sum."""
    sums = np.cumsum(values - values.mean(axis=-1, keepdims=True), axis=-1)
    return np.asarray(np.abs(sums[..., :-1]).argmax(axis=-1) + 1)


@lru_cache(maxsize=32)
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


def ranks(values: Floats) -> Floats:
    """From -0.5 to 0.5, with ties alike and 0 for a gap."""
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    ordered, found = values[order], np.zeros(len(values))
    ends = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1], [True]]))  # of runs of ties
    found[order] = np.repeat((ends[:-1] + ends[1:]) / 2, np.diff(ends))[: len(order)] / len(order) - 0.5
    return found


def rank_correlation(first: Floats, second: Floats) -> float:
    """Of two sets of ranks."""
    return float((first * second).sum() / (math.sqrt((first**2).sum() * (second**2).sum()) or 1))
