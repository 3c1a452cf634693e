"""The widest gap that a tail explains beyond its edge, which is its outermost value.

The constants are calibrated together: after changing one, run `python -m tests.benchmarks.auto_quality`.
"""

from dataclasses import dataclass

import numpy as np

from farout.arrays import Floats, Ints
from farout.methods.tails import Tails

LEVEL = 0.003  # the chance that a tail of known shape leaves a wider gap
RUNGS = 2 ** np.arange(6)  # the ranks at which a tail is read, from its edge inwards
NARROWEST = 0.5  # no gap is remarkable below this share of the edge's distance from the median
STEPS = 3.5  # nor, in counts and rounded values, below this many steps
WIDEST = (3, 5.8)  # a value so many times as far out as the edge is remarkable, in a light and a heavy tail
WILD = 1.0  # except in tails of a greater shape than this, where such jumps are common
FEW_SAMPLES = 25  # NARROWEST and WIDEST hold for so many columns and groups, and grow with more


@dataclass(frozen=True)
class TailFit:
    """A generalised Pareto fit to each tail, with distances measured from the median."""

    length: Ints
    edge: Floats
    scale: Floats  # of the outermost values
    shape: Floats  # 0 for an exponential tail, less for a lighter one, 1/a for a power law of index a
    cautious_shape: Floats
    evidence: Floats  # how many gaps the scale rests on
    step: Floats  # the smallest difference seen between values
    outer_step: Floats  # the same near the edge
    grain: Floats  # what the values are rounded to; next to nothing if they are not
    far_typical: Floats  # the opposite tail's median distance, if it is long enough to go by
    far_reach: Floats  # the same for its outer fifth

    @classmethod
    def of(cls, tails: Tails) -> "TailFit":
        length = tails.length
        top = np.minimum(np.clip(length // 3, 8, RUNGS[-1]), length + 1)
        ranks = np.minimum(RUNGS[: int(top.max(initial=2) - 1).bit_length() + 1, None], top)
        ladder = tails.distance(ranks - 1)
        edge, foot = ladder[0], ladder[-1]
        rises = ladder[:-1] - ladder[1:]
        far = tails.opposite()

        # The rungs may all stand on one pile at a bound, so steps are looked for further in as well.
        inner = tails.distance(length * np.array([[1], [2], [3]]) // 4)
        steps = np.concatenate([rises, [foot], inner[:-1] - inner[1:], inner[-1:]])
        steps = np.where(length > 0, np.where(steps > 0, steps, edge), far.distance((far.length - 1).clip(0)))
        step = steps.min(axis=0)
        grain = np.minimum(step, tails.distance((length - 1).clip(0)))

        # An exponential tail rises by its scale each time that the rank shrinks by a factor of e.
        # In a heavier one that scale grows outwards, and the rate of growth is the shape.
        logs = np.log(ranks - 0.5)
        weights = ranks[1:] ** 0.75
        scale = _ratio((weights * rises).sum(axis=0), (weights * (logs[1:] - logs[:-1])).sum(axis=0))
        body = np.log(length + 0.5) - logs[-1]
        outer_to_inner = _ratio(scale * body, foot - grain / 2)
        growth = np.log(outer_to_inner.clip(1e-3)) / (np.log(length + 2) / 2)

        # Too low a shape gives false alarms, while WIDEST limits the harm of too high a one.
        trust = length / (length + 10)
        upper = np.maximum(growth + 2.4 / np.sqrt(length + 1), 0)
        cautious = (upper + np.minimum(2 * upper, 0.2)) * trust
        scale *= top ** (cautious / 2)

        # A short tail says little, so it is taken to be no tighter than the opposite one.
        borrowed = np.minimum(far.length, 4) * np.minimum(far.length / (length + 1), 1)
        evidence = np.maximum(top - 1 + borrowed, 1)
        far_typical, far_reach = far.distance(far.length // np.array([[2], [5]])) * (borrowed >= 1)

        return cls(
            length,
            edge,
            scale=np.maximum(scale, ((top - 1) * scale + borrowed * far_typical) / evidence),
            shape=np.maximum(growth, 0) * trust,
            cautious_shape=np.maximum(cautious, 1e-6),
            evidence=evidence,
            step=step,
            grain=grain,
            outer_step=steps[: len(ladder)].min(axis=0),
            far_typical=far_typical,
            far_reach=far_reach,
        )


def allowance(tails: Tails, samples: int, together: Ints | int = 1) -> Floats:
    """The widest gap that each tail explains, with `together` values close to each other beyond it."""
    fit = TailFit.of(tails)
    narrowest: Floats = NARROWEST * crowding(samples) ** (1 / 3) * np.maximum(fit.edge, 2 * fit.far_typical)
    gap = np.fmin(np.maximum(_predicted(fit, samples, together), narrowest), _widest(fit, samples))
    step = np.where(together > 1, fit.outer_step, fit.step)  # one more pile is no surprise among piles
    gap = np.maximum(gap, STEPS * step)

    # Equal values have no spread to go by. They are taken for counts or, if small, for rounded to a figure.
    size = np.abs(tails.median)
    return np.where(gap > 0, gap, STEPS * samples**0.5 * np.where(size > 0, np.minimum(size / 10, 1), 1))


def crowding(samples: int) -> float:
    return max(samples / FEW_SAMPLES, 1)


def _predicted(fit: TailFit, samples: int, together: Ints | int) -> Floats:
    """The gap that the fitted tail leaves with a chance of LEVEL in all the samples."""
    # In units of a scale estimated from k exponential gaps, the next exceeds t with chance (1 + t/k) ** -k.
    scales: Floats = fit.evidence * np.expm1(np.log(samples / LEVEL) / fit.evidence)
    scales /= np.minimum(together**0.3, 2.5)  # a tail strays once far more readily than many times
    return fit.scale * np.expm1(fit.cautious_shape * scales) / fit.cautious_shape + fit.grain


def _widest(fit: TailFit, samples: int) -> Floats:
    """A limit on the prediction, which a doubtful shape can make absurdly wide."""
    normal_edge = (fit.far_typical - fit.grain / 2).clip(0) / 0.6745 * np.sqrt(2 * np.log(fit.length + 1))
    heaviness = np.fmin((fit.edge / normal_edge - 1) * 2, 1).clip(0)
    times: Floats = WIDEST[0] + (WIDEST[1] - WIDEST[0]) * heaviness
    shortness = ((15 - fit.length) / 10).clip(0, 1)
    times += (4.5 - times) * shortness * (fit.far_typical > 0)  # a short tail could be either
    times *= np.exp(8 * np.maximum(fit.shape - WILD, 0))
    times *= 1 + 2 * np.maximum(3 - fit.evidence, 0)  # one or two values are no yardstick
    # The more samples there are, the wider the widest jump that chance gives, above all in heavy tails.
    times *= samples ** (shortness / fit.evidence)
    times *= crowding(samples) ** np.maximum(1.5 * fit.shape, (1 + heaviness) / 6)
    return times * np.maximum(fit.edge, fit.far_reach) - fit.edge


def _ratio(above: Floats, below: Floats) -> Floats:
    return above / np.where(below > 0, below, np.inf)
