"""The search for gaps that part outliers from the ordinary values."""

import numpy as np

from farout.arrays import BLOCK, Floats, Ints
from farout.stats.tails.allowance import ENOUGH, Allowance
from farout.stats.tails.codes import SMALL_CODES
from farout.stats.tails.tails import Tails

MOST = 0.18  # a larger share of far values is a second mode
SLIGHT = 1 / 3  # a gap below this share of its distance from the median, and from zero, is not worth a test
FIRST_FEW = 8  # so many gaps are tried one by one
DECISIVE = 13  # a gap so many times the spacing beside it is no accident


def unexplained_gaps(tails: Tails, samples: int) -> tuple[Ints, Floats, Floats]:
    """Find each tail's innermost gap that is too wide for the values inside it, so that none masks another.

    Returns how many values lie outside that gap, the width allowed there, and the nearest miss: the
    greatest share of its allowance that a gap further in takes.
    """
    most = MOST * (np.abs(tails.end - tails.far_end) + 1) + 0.5
    # Beside a pile at the median, a few values are not enough to condemn a greater number.
    untied = tails.length + tails.far_length
    most = np.minimum(most, np.maximum(untied // 2, untied - ENOUGH)).clip(1)
    depths = _depths_to_try(tails, most)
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


def _depths_to_try(tails: Tails, most: Floats) -> Ints:
    """A column for each tail: the first few depths, the greatest jump of each stretch, and the last."""
    deepest = int(most.max())
    start = min(deepest, FIRST_FEW)
    depths = [np.full(len(tails.row), depth) for depth in range(1, start + 1)]
    while start < deepest:
        stop = min(2 * start, start + BLOCK, deepest)
        stretch = np.arange(start, stop + 1)[:, None]
        distances = tails.distance(stretch)
        jumps = np.where((distances[1:] > 0) & (stretch[1:] <= most), distances[:-1] / distances[1:], 0)
        depths.append(start + 1 + jumps.argmax(axis=0))
        start = stop
    return np.array([*depths, tails.length.clip(1)])


def _allowed(rest: Tails, depth: Ints, samples: int) -> Floats:
    """The gap allowed between each tail and the `depth` values cut off it, in view of what those are."""
    allowance = Allowance.of(rest, samples)
    # A crowd is more often a true subpopulation than a few values are, above all piles in a column of piles.
    piles = (rest.value(-1) != rest.value(-depth)) & (rest.value(0) == rest.value(FIRST_FEW))
    for_crowd = np.where(piles, allowance.widest, rest.distance(0) * samples**0.15)
    allowed = np.maximum(allowance.expected, np.where(depth > FIRST_FEW, for_crowd, 0))
    for_slip = np.maximum(_allowed_before_slips(rest, depth, allowed), allowance.steps)
    return np.where(rest.length + rest.far_length >= ENOUGH, np.minimum(allowed, for_slip), allowed)


def _allowed_before_slips(rest: Tails, depth: Ints, allowed: Floats) -> Floats:
    """A narrower gap will do if the values beyond it look like a known kind of error. Else infinity."""
    edge, first, second = rest.value(np.array([[0], [-1], [-2]]))
    middle, last = rest.value(depth // 2 - depth), rest.value(-depth)
    reach, crowd = rest.distance(0), depth > FIRST_FEW

    # A copy of the column in a smaller unit may nearly touch it, though most of the copy is far away.
    enlarged = crowd & (np.abs(middle - edge) > 2 * np.maximum(allowed, 4 * reach))

    # A positive column leaves little room below it for zeros, lost signs and copies in a larger unit.
    below = (edge > 0) & (rest.outward < 0)
    coded = below & np.isin(first, SMALL_CODES)
    # A low tail may be short though the column is spread wide, and a pile must stand clear of that too.
    piled = coded & (depth > 1) & (first == second)
    clear = np.maximum(SLIGHT * reach, rest.opposite().distance(rest.far_length // 2))
    fallen = below & (first < edge / 4) & (edge > reach)
    negated = below & crowd & (middle < -rest.median / 2)
    negated &= depth * (edge - first) > DECISIVE * (first - middle)
    shrunk = below & (depth > 2) & (last >= 0) & (middle < np.minimum(edge / 10, rest.median / 50))
    shrunk &= first / middle < 2 * rest.opposite().value(0) / rest.median  # spread no wider than the column
    log_scale = np.log(rest.median / edge) / np.log1p(rest.length / depth)
    shrunk &= depth * np.log(edge / first) > DECISIVE * log_scale

    gap: Floats = np.select(
        [shrunk, enlarged | negated, piled, coded, fallen],
        [np.minimum(SLIGHT * reach, edge / 2), SLIGHT * reach, clear, 1.5 * reach, 3 * reach],
        np.inf,
    )
    return gap
