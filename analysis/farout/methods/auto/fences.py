"""The search for each tail's fence: suppose that its outermost values are errors, and ask the rest."""

from dataclasses import replace

import numpy as np

from farout.arrays import BLOCK, Bools, Floats, Ints
from farout.methods.auto.reach import reach, symmetric_reach
from farout.methods.auto.tails import ZERO, Tails
from farout.scoring.matrices import count_below

MOST = 0.18  # a larger share of far values is a second mode
FIRST_FEW = 8  # so many numbers of suspects are tried one by one
NARROWEST = 1.35  # a fence lies at least so many times as far out as the edge of the rest
STEPS = 3.5  # and, in counts and rounded values, so many steps beyond it
SCATTERED = 1 / 16  # as many errors as there are suspects may trail into the rest, up to this share of it
CROWD = 5  # many suspects are more often a true subpopulation, so must lie up to this much further out
APART = 2  # values so many times as far out as the next stand apart, if chance leaves no such gap
GAP_CHANCE = 0.001
SPACINGS = 16  # that show what gaps chance leaves
SUBPOPULATION = 0.1  # with this share of the values, they must stand twice as far apart
STRIDES = 256  # distances that are read at each narrowing of a stretch
SLACK = 1.001  # so that rounding never decides


def fences(tails: Tails, samples: int) -> Floats:
    """The value beyond which each tail holds errors."""
    found = _search(tails, samples)
    # Below a positive column there is little room, and only ratios show how far a small value is.
    positive = np.flatnonzero((tails.outward < 0) & (tails.value(tails.length // 2) > 0))
    if len(positive):
        logged = _search(replace(tails.trimmed(positive, 0), logged=True), samples)
        # A normal tail that happens to pass near 0 is far on the log scale too. So a few suspects are
        # spared if the column's symmetric spread explains them.
        limits = np.full(len(tails.matrix), -np.inf)
        limits[tails.row[positive]] = logged
        suspects = count_below(tails.matrix, limits)[tails.row[positive]] - tails.end[positive]
        low = tails.trimmed(positive, suspects.clip(0, tails.length[positive]))
        honest = np.where(suspects > FIRST_FEW, np.inf, low.median - symmetric_reach(low, samples))
        logged = np.minimum(logged, honest)
        found[positive] = np.maximum(
            found[positive], np.where(logged > ZERO * tails.median[positive], logged, -np.inf)
        )
    return found


def _search(tails: Tails, samples: int) -> Floats:
    """The fence of the greatest number of suspects that lie beyond the reach of the rest."""
    size, untied = np.abs(tails.end - tails.far_end) + 1, tails.length + tails.far_length
    # Where most values equal the median, at most half of the others may be suspects.
    most = np.minimum(MOST * size + 0.5, untied / 2).astype(np.intp).clip(1)
    counts = _counts_to_try(tails, most)
    trailing = np.minimum(counts - 1, SCATTERED * (tails.length - counts)).astype(np.intp).clip(0)
    if tails.logged:
        trailing[counts > FIRST_FEW] = 0
    nearest, edge = tails.distance(counts - 1), tails.distance(counts + trailing)
    tried = (nearest > NARROWEST * edge) & (counts <= most)
    if tails.logged:
        # Values in a larger unit form a cluster that is narrower than its gap from the rest.
        # A cluster that runs all the way down to 0, as clock times after midnight do, is no error.
        tried &= (counts <= FIRST_FEW) | (tails.distance(counts // 4) - nearest < nearest - edge)
    tried[0] = True  # its fence serves if nothing lies beyond it

    fence, needed = np.full((2, *counts.shape), np.inf)
    which = tried.nonzero()[1]
    count = np.minimum(counts[tried], tails.length[which])
    fence[tried], needed[tried] = _judge(tails.trimmed(which, count), count, trailing[tried], samples)
    typical = np.where(counts > FIRST_FEW, tails.distance(counts // 2), nearest)
    stands = (nearest > SLACK * fence) & (typical > SLACK * needed) & (tails.distance(most) <= fence)
    is_apart = (nearest > APART * tails.distance(counts)) & (counts <= most) & (counts < tails.length)
    if not tails.logged and is_apart.any():
        count, gap = counts[is_apart], np.full(counts.shape, np.inf)
        gap[is_apart] = _past_gap(tails.trimmed(is_apart.nonzero()[1], count), count, samples)
        is_apart = nearest > SLACK * gap
        fence, stands = np.where(is_apart & ~stands, gap, fence), stands | is_apart
    greatest = (counts * stands).argmax(axis=0), np.arange(len(tails.row))
    return tails.value_at(np.where(stands[greatest], fence[greatest], np.fmax(fence[0], SLACK * nearest[0])))


def _judge(rest: Tails, count: Ints, trailing: Ints, samples: int) -> tuple[Floats, Floats]:
    """The distance of each tail's fence, and that which the `count` values cut off it must mostly pass."""
    edge = rest.distance(trailing)
    fitted, widest = reach(rest, np.where(count > FIRST_FEW, edge, rest.distance(0)), trailing, samples)
    fitted = np.fmax(fitted, NARROWEST * edge)
    rounded = rest.distance_to(rest.value(trailing) + rest.outward * STEPS * _step(rest, samples))
    crowd = np.sqrt(count).clip(1, CROWD**0.5 if rest.logged else CROWD)
    for_crowd = np.where(_is_pile(rest, count), np.inf, fitted * crowd)
    needed = np.fmin(for_crowd, widest * np.sqrt(count / FIRST_FEW).clip(1, CROWD))
    return np.fmax(np.fmin(fitted, widest), rounded), needed


def _past_gap(rest: Tails, count: Ints, samples: int) -> Floats:
    """The distance beyond which `count` values are too far from the rest, whatever its curve.

    In any tail up to a power law, the log of the ratio of the k-th distance to the next, times k, is
    exponential with one mean for all k (Rényi). The next few such spacings give that mean.
    """
    spacings = np.minimum(SPACINGS, rest.length // 2).clip(1)
    depths = np.arange(SPACINGS + 1)[:, None]
    distances = rest.distance(np.minimum(depths, spacings))
    mean = ((count + depths[1:]) * np.log(distances[:-1] / distances[1:])).sum(axis=0) / spacings
    by_chance = np.exp(mean * spacings * ((samples / GAP_CHANCE) ** (1 / spacings) - 1) / count)
    share = count / (np.abs(rest.end - rest.far_end) + count)
    ratio = np.maximum(by_chance, APART * (1 + share / SUBPOPULATION))
    step = _step(rest, samples)
    is_judged = (rest.length >= SPACINGS) & ~_is_pile(rest, count) & (rest.value(0) != rest.value(FIRST_FEW))
    return np.where(is_judged, np.fmax(ratio * (distances[0] + step), distances[0] + STEPS * step), np.inf)


def _is_pile(rest: Tails, count: Ints) -> Bools:
    """Whether many of the suspects are equal. Errors vary, so such a pile is more likely a true level."""
    many = np.maximum(FIRST_FEW, count // 4)
    is_pile = (rest.value(-1) == rest.value(-many)) | (rest.value(-count) == rest.value(many - count))
    found: Bools = is_pile & (count > FIRST_FEW)
    return found


def _step(tails: Tails, samples: int) -> Floats:
    """The step to which the values are rounded, which is tiny if they are not rounded."""
    opposite = tails.opposite()
    nearest, across = (side.value((side.length - 1).clip(0)) for side in (tails, opposite))
    outermost = tails.value(np.arange(FIRST_FEW)[:, None])
    rises = np.abs(np.diff([*outermost, nearest, tails.median, across], axis=0))
    step = np.where(rises > 0, rises, np.inf).min(axis=0)
    # Equal values have no spread to go by. They are taken for counts or, if small, for rounded.
    size = np.abs(tails.median)
    found: Floats = np.where(
        step < np.inf, step, samples**0.5 * np.where(size > 0, np.minimum(size / 10, 1), 1)
    )
    return found


def _counts_to_try(tails: Tails, most: Ints) -> Ints:
    """A column for each tail: the first few numbers, that at the greatest jump of each doubling, and all."""
    deepest = int(most.max())
    start = min(deepest, FIRST_FEW)
    counts = [np.full(len(tails.row), count) for count in range(1, start + 1)]
    while start < deepest:
        stop = min(2 * start, start + BLOCK, deepest)
        counts.append(1 + _greatest_jump(tails, start, stop, most))
        start = stop
    return np.array([*counts, tails.length.clip(1)])


def _greatest_jump(tails: Tails, start: int, stop: int, most: Ints) -> Ints:
    """The depth after which the distance falls most. A long stretch is narrowed down in strides."""
    depth, span = np.full(len(tails.row), start), stop - start
    last = np.minimum(most, tails.length - 1).clip(max=stop)
    while span > 1:
        stride = -(-span // STRIDES)
        distances = tails.distance(np.minimum(depth + np.arange(0, span + stride, stride)[:, None], last))
        depth, span = depth + stride * (distances[:-1] / distances[1:]).argmax(axis=0), stride
    return depth
