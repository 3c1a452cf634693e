"""How far from the median a tail's honest values may lie.

A tail is taken for one of Tukey's h-distribution, in which a value with normal score z lies σ·z·exp(h·z²/2)
from the median. The heaviness h is 0 in normal data, less in bounded data, and 1/index in a power law. Two
levels of the tail give σ and h, and the curve through them is followed out to the rarest value expected.

The margins on h were fitted together, to simulated shapes and to public tables with planted slips. After
changing one, run `python -m tests.benchmarks auto_quality`.
"""

from dataclasses import dataclass

import numpy as np

from farout.arrays import Floats, Ints
from farout.methods.auto.tails import Tails

CHANCE = 0.005  # that any sample has a value beyond the reach, if its tail follows its curve
LIKELY = 0.02  # the same for a whole table, with no margin for heavy tails
LOPSIDED = 1.4  # a tail so many times as long as the other shows skew
DOUBT = 0.7  # over the root of the number of values, is added to h, for its error
NORMAL = 0.055  # an h within this of 0 is as normal as real columns get, and is taken for 0 if below
HEAVY_DOUBT = 75  # times any h above that, adds to DOUBT: a sample seldom shows how heavy a heavy tail is
TELLING = 150  # values that tell a heavy tail from a normal one
SKEW = 0.095  # times the log of this tail's size over the other's, adds to h: the longer tail is the heavier
UNTRUSTED = 0.16  # times the root of a tail's length: stragglers left out of its curve, lest they hide errors
LEAST = 2.5  # the reach is at least so many times the other tail's mean distance: a tail may be short by luck

WIDEST = 5.9  # a value so many times as far out as any other is remarkable, however heavy the tail
WIDEST_LOGGED = 12  # in ratios, which stretch an honest low tail as it nears 0
WIDEST_OF_FEW = 4.5  # and among a dozen values, which can't show that a tail is heavy
ENOUGH = 20  # values that show what a tail is like
FEW_SAMPLES = 100  # WIDEST holds for so many columns and groups, and grows with more
SUSPECT = 4  # the other tail is no guide if it reaches so many times as far, for it may hold errors

OUTER_DEPTHS = np.array([[0], [1], [3], [7]])  # where a tail's outer level is read
BODY_EIGHTHS = np.array([[1], [3], [5], [7]])  # and where its body is


def normal_score(share: Floats) -> Floats:
    """The z beyond which this share of a normal tail lies, by Pólya's formula, which needs no SciPy."""
    return np.sqrt(-np.pi / 2 * np.log(share * (2 - share)))


BODY_Z = normal_score(BODY_EIGHTHS / 8).mean()


@dataclass(frozen=True)
class Curve:
    """The curve through two levels of each tail."""

    body: Floats  # the mean distance
    outer: Floats  # the mean of a few of the outermost distances
    z: Floats  # their normal score
    heaviness: Floats

    @classmethod
    def of(cls, tails: Tails, skip: Ints | int) -> "Curve":
        length = tails.length
        stragglers = (UNTRUSTED * np.sqrt(length)).astype(np.intp)
        depths = np.minimum(skip + stragglers + OUTER_DEPTHS, length // 2)
        z = normal_score((depths + 0.6) / (length + 1.2)).mean(axis=0)
        half_step = tails.distance((length - 1).clip(0)) / 2  # a rounded tail starts so far from the median
        outer = tails.distance(depths).mean(axis=0)
        body = tails.distance(length * BODY_EIGHTHS // 8).mean(axis=0) - half_step
        growth = np.log(np.where(body > 0, (outer - half_step) / z / (body / BODY_Z), 1))
        heaviness = growth / np.maximum((z**2 - BODY_Z**2) / 2, 1)
        return cls(body, outer + half_step, z, heaviness)


def reach(tails: Tails, edge: Floats, skip: Ints, samples: int) -> tuple[Floats, Floats]:
    """The distance that each tail explains, and the distance that any tail with this edge would.

    The outermost `skip` values have no say in the curve. `samples` is how many columns and groups there are.
    """
    opposite = tails.opposite()
    own, other = Curve.of(tails, skip), Curve.of(opposite, 0)
    evidence = (tails.length + opposite.length).clip(1)
    is_comparable = opposite.length >= np.maximum(tails.length / 4, 2)
    far_edge = opposite.distance(0)
    typical = np.minimum(other.body, SUSPECT * opposite.distance(opposite.length // 2)) * is_comparable
    is_guide = far_edge < SUSPECT * np.maximum(edge, typical)
    skew = np.where(is_comparable & (own.body > 0), own.body / other.body, np.e)

    # The other tail doubles the evidence, but if it is light that may only show a floor or a ceiling.
    pooled = (own.heaviness + other.heaviness.clip(-NORMAL)) / 2
    heaviness = np.where(is_comparable & is_guide, pooled, own.heaviness)
    heaviness += 0 if tails.logged else SKEW * np.log(skew).clip(0, 2)
    # In a short column, much that looks heavy is chance.
    excess = (heaviness * np.sqrt(evidence / TELLING).clip(0, 1) - NORMAL).clip(0)
    doubt = (DOUBT + HEAVY_DOUBT * excess) / np.sqrt(evidence)
    heaviness -= heaviness.clip(-NORMAL, 0)
    heaviness += np.where(evidence < ENOUGH, np.inf, doubt)
    z = normal_score(CHANCE / (samples * tails.length.clip(1)))
    fitted = own.outer * z / own.z * np.exp(heaviness * (z**2 - own.z**2) / 2)

    furthest = np.maximum(np.maximum(edge, typical), far_edge * is_guide)
    widest = furthest * (WIDEST_LOGGED if tails.logged else _widest_ratio(evidence, skew, samples))
    return np.fmax(fitted, LEAST * typical), widest


def symmetric_reach(tails: Tails, samples: int) -> Floats:
    """How far an honest value of any sample may lie in a normal or lighter tail; 0 in a skewed sample."""
    own, other = Curve.of(tails, 0), Curve.of(tails.opposite(), 0)
    length = tails.length.clip(1)
    z = normal_score(LIKELY / (samples * length))
    heaviness = ((own.heaviness + other.heaviness) / 2 + DOUBT / np.sqrt(length)).clip(None, 0)
    found = (own.outer + other.outer) / 2 * z / own.z * np.exp(heaviness * (z**2 - own.z**2) / 2)
    return np.where(other.outer > LOPSIDED * own.outer, 0, found)


def _widest_ratio(evidence: Ints, skew: Floats, samples: int) -> Floats:
    # One or two values are no yardstick.
    ratio: Floats = np.interp(evidence, (1, 3, 12, ENOUGH), (ENOUGH, WIDEST_OF_FEW, WIDEST_OF_FEW, WIDEST))
    ratio *= np.maximum(2 * skew / np.maximum(evidence, ENOUGH), 1)  # few values over many powers of ten
    # The more samples there are, the wider the widest jump that chance gives, above all in small ones.
    ratio *= samples ** (4 / evidence - 4 / ENOUGH).clip(0, 1) * max(samples / FEW_SAMPLES, 1) ** 0.5
    return ratio
