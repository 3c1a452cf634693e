"""The search for gaps that part outliers from the ordinary values."""

import numpy as np

from farout.arrays import BLOCK, Floats, Ints
from farout.methods.allowance import LEVEL, STEPS, TailFit, allowance, crowding
from farout.methods.codes import SMALL_CODES
from farout.methods.tails import Tails

MOST = 0.18  # a larger share of far values is a second mode
SLIGHT = 1 / 3  # a gap below this share of its distance from the median, and from zero, is not worth a test
ENOUGH = 20  # values that show what a tail is like
FIRST_FEW = 8  # so many gaps are tried one by one


def unexplained_gaps(tails: Tails, samples: int) -> tuple[Ints, Floats, Floats]:
    """Find each tail's innermost gap that is too wide for the values inside it, so that none masks another.

    Returns how many values lie outside that gap, the width allowed there, and the nearest miss: the
    greatest share of its allowance that a gap further in takes.
    """
    most = MOST * (np.abs(tails.end - tails.far_end) + 1) + 0.5
    # Beside a pile at the median, a few values are not enough to condemn a greater number.
    untied = tails.length + tails.far_length
    most = np.minimum(most, np.maximum(untied // 2, untied - ENOUGH)).clip(1)
    depths = _depths_to_try(tails, int(most.max()))
    edges = tails.value(depths)
    gaps = np.abs(tails.value(depths - 1) - edges)
    tried = (gaps > SLIGHT * np.minimum(np.abs(edges - tails.median), np.abs(edges))) & (depths <= most)
    tried &= depths <= tails.length

    share, allowed = np.zeros(depths.shape), np.full(depths.shape, np.inf)
    if tried.any():
        depth = depths[tried]
        allowed[tried] = _allowed(tails.trimmed(tried.nonzero()[1], depth), depth, samples)
        share[tried] = np.nan_to_num(gaps[tried] / allowed[tried])
    unexplained = share > 1.001  # so that rounding never decides
    innermost = (depths * unexplained).argmax(axis=0), np.arange(len(tails.row))
    found = unexplained[innermost]
    depth = depths[innermost] * found
    nearest_miss = np.where(depths > depth, np.minimum(share, 0.99), 0).max(axis=0)
    return depth, np.where(found, allowed[innermost], np.inf), nearest_miss


def _depths_to_try(tails: Tails, deepest: int) -> Ints:
    """A column for each tail: the first few depths, the greatest jump of each stretch, and the last."""
    start = min(deepest, FIRST_FEW)
    depths = [np.full(len(tails.row), depth) for depth in range(1, start + 1)]
    while start < deepest:
        stop = min(2 * start, start + BLOCK, deepest)
        distances = tails.distance(np.arange(start, stop + 1)[:, None])
        jumps = np.where(distances[1:] > 0, distances[:-1] / distances[1:], 0)
        depths.append(start + 1 + jumps.argmax(axis=0))
        start = stop
    return np.array([*depths, tails.length.clip(1)])


def _allowed(rest: Tails, depth: Ints, samples: int) -> Floats:
    """The gap allowed between each tail and the `depth` values cut off it, in view of what those are."""
    edge, first, second = rest.value(np.array([[0], [-1], [-2]]))
    middle, outer = rest.value(depth // np.array([[2], [4]]) - depth)
    compact = np.abs(outer - first) < np.abs(first - edge) / 2
    allowed = allowance(rest, samples, together=np.where(compact, np.maximum(depth - 1, 1), 1))

    decisive = 2 * np.log(samples / LEVEL)  # in mean gaps of an exponential tail

    # A copy of the column in another unit or sign may nearly touch it, though most of the copy is far away.
    enlarged = np.abs(middle - edge) > 2 * np.maximum(allowed, 4 * rest.distance(0))
    negated = (edge > 0) & (middle < -rest.median / 2)
    negated &= depth * (edge - first) > decisive * (first - middle)
    # Zeros can't get far from a positive column on its own scale.
    zeros = (depth > 1) & (first == second) & np.isin(first, SMALL_CODES) & (edge > 0)
    telling = ((enlarged | negated) & (depth > FIRST_FEW) | zeros) & (rest.length >= ENOUGH)

    # Nor can a shrunken copy, so its gap is tested on a log scale, where the tail is taken as exponential.
    log_scale = np.log(rest.median / edge) / np.log1p(rest.length / depth)
    shrunk = (depth > 2) & (rest.length >= ENOUGH / 2) & (middle > 0) & (middle < edge / 10)
    shrunk &= depth * np.log(edge / first) / log_scale > decisive

    if not (telling | shrunk).any():
        return allowed
    slight = np.where(telling, SLIGHT * crowding(samples) ** (1 / 3) * rest.distance(0), np.inf)
    slight = np.where(shrunk, np.minimum(slight, edge / 2), slight)
    return np.minimum(allowed, np.maximum(slight, STEPS * TailFit.of(rest).outer_step))
