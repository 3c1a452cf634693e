"""The widest gap that a tail explains beyond its edge, which is its outermost value.

The weights are calibrated together: after changing one, run `python -m tests.benchmarks.auto_quality`.
"""

from dataclasses import dataclass

import numpy as np

from farout.arrays import Floats, Ints
from farout.stats.tails.tails import Tails

OUTER_DEPTHS = np.array([[0], [1], [3], [7]])  # where a tail's outer level is read
BODY_EIGHTHS = np.array([[1], [3], [5], [7]])  # and where its body is
NARROWEST = 0.5  # no gap is remarkable below this share of the edge's distance from the median
STEPS = 3.5  # nor, in counts and rounded values, below this many steps
WIDEST = 5.8  # a value so many times as far out as any other is remarkable, whatever the tail
FEW_SAMPLES = 100  # WIDEST holds for so many columns and groups, and grows with more
ENOUGH = 20  # values that show what a tail is like


@dataclass(frozen=True)
class Profile:
    """Each tail in a few numbers. Distances are measured from the median."""

    edge: Floats
    outer: Floats  # the mean of a few of the outermost distances
    body: Floats  # the mean distance
    nearest: Floats  # the smallest distance
    step: Floats  # what the values are rounded to; next to nothing if they are not
    heaviness: Floats  # the log of outer to body: 0 in a normal tail, 0.4 in Student's t with 3 df

    @classmethod
    def of(cls, tails: Tails) -> "Profile":
        length = tails.length
        outermost = tails.distance(np.minimum(OUTER_DEPTHS, length // 2))
        nearest = tails.distance((length - 1).clip(0))
        outer, body = outermost.mean(axis=0), tails.distance(length * BODY_EIGHTHS // 8).mean(axis=0)
        # A rounded tail starts half a step from the median.
        body -= nearest / 2
        if_normal = np.sqrt(1 + 2.7 * np.log1p(length / 16))
        heaviness = np.log(np.where(body > 0, (outer - nearest / 2) / body / if_normal, 1))
        rises = outermost[:-1] - outermost[1:]
        step = np.minimum(np.where(rises > 0, rises, np.inf).min(axis=0), nearest)
        return cls(outermost[0], outer, body, nearest, step, heaviness.clip(-0.2))


@dataclass(frozen=True)
class Allowance:
    """Gaps beyond each tail's edge."""

    expected: Floats  # the widest that the tail explains
    widest: Floats  # the widest that any tail would
    steps: Floats  # the widest that rounding does

    @classmethod
    def of(cls, tails: Tails, samples: int) -> "Allowance":
        opposite = tails.opposite()
        near, far = Profile.of(tails), Profile.of(opposite)
        comparable = opposite.length >= np.maximum(tails.length / 4, 2)
        evidence = (tails.length + opposite.length).clip(1)
        skew = np.where(comparable & (near.body > 0), near.body / far.body, np.e)
        typical = opposite.distance(opposite.length // 2) * comparable
        # A tail that looks tighter than the opposite one may only be short of values.
        outer, reach = np.maximum((near.outer, near.edge), 1.8 * typical)

        # The opposite tail is a guide, unless it reaches so far that it may hold errors itself.
        guide = far.edge < 4 * np.maximum(near.edge, typical)

        # Signs of a long tail, all near 0 in normal data: the heaviness of both tails, skew and rounding.
        signs = near.heaviness + np.where(comparable & guide, far.heaviness, near.heaviness)
        signs += np.log(skew).clip(0, 2) / 2 + np.nan_to_num(near.nearest / outer)
        excess = np.maximum(signs - 0.3, 0)
        doubt = 6 / np.sqrt(evidence) + 4.5 / evidence  # few values say little of a tail
        crowding = np.log(samples) * 2 / evidence + np.log(max(samples / 15, 1)) * (0.15 + excess / 4)
        fence = np.fmax(1.45 * outer * np.exp(1.8 * excess + doubt + crowding), (1 + NARROWEST) * reach)

        furthest = np.maximum(np.maximum(near.edge, typical), far.edge * guide)
        widest = furthest * _widest_ratio(evidence, skew, samples) - near.edge

        step = np.where(tails.length > 0, near.step, far.step)
        # Equal values have no spread to go by. They are taken for counts or, if small, for rounded.
        size = np.abs(tails.median)
        step = np.where(step > 0, step, samples**0.5 * np.where(size > 0, np.minimum(size / 10, 1), 1))
        steps = STEPS * step
        return cls(np.fmax(np.fmin(fence - near.edge, widest), steps), np.fmax(widest, steps), steps)


def _widest_ratio(evidence: Ints, skew: Floats, samples: int) -> Floats:
    """How many times as far out as any other a value must be to be remarkable in any tail."""
    # One or two values are no yardstick, while a dozen can't show that a tail is heavy.
    ratio: Floats = np.interp(evidence, (1, 3, 12, ENOUGH), (20, 4.5, 4.5, WIDEST))
    ratio *= np.maximum(2 * skew / np.maximum(evidence, ENOUGH), 1)  # few values over many powers of ten
    # The more samples there are, the wider the widest jump that chance gives, above all in small ones.
    ratio *= samples ** (4 / evidence - 4 / ENOUGH).clip(0, 1)
    ratio *= max(samples / FEW_SAMPLES, 1) ** 0.5
    return ratio
