"""From the squashed line to probabilities, and from those to the labels that chance can't explain."""

import math
from functools import partial

import numpy as np

from farout.arrays import Floats
from farout.logistic.margins import sigmoid
from farout.logistic.newton import Objective
from farout.logistic.squashed import squash

FLIP_RATES = np.array([0.1, 0.03, 0.01, 0.002, 0.0003])
EXCESS = 20  # suspects are at least this many times as common as the model expects
EVIDENCE = 4.0  # as a log-likelihood ratio; a lone label meets it if expected in 1 table of 150
MARGINS = np.arange(3, 40, 0.05)  # the candidates for the limit: from 1 in 20 to beyond any table's size


def flipped_likelihood(margins: Floats, rate: float) -> tuple[Floats, Floats, Floats]:
    """The log-likelihood if labels are flipped at random at this rate.

    Near a rate of ½ it has the shape of the squashed sum, and at 0 it is the ordinary log-likelihood.
    """
    squashed, slope, _ = squash(margins)
    chance = rate + (1 - 2 * rate) * squashed
    slope = (1 - 2 * rate) * slope / chance
    return np.log(chance), slope, slope * (slope + 2 * squashed - 1)


def judging_ridge(design: Floats) -> float:
    """Light enough that well-split classes get wide margins, and heavier with more columns to overfit."""
    return min((len(design) - 1) / 50, 1)


def unsquash(design: Floats, signs: Floats, weights: Floats, squashed: Floats) -> Floats:
    """Relax the squashed line, rate by rate, into one that gives log-odds."""
    line, best, most = squashed, squashed, -math.inf
    # At a rate near its own share, a rare class would pass for nothing but flips.
    rarity = min(3 * min(weights[signs == sign].sum() for sign in (1, -1)) / weights.sum(), 1)
    for rate in rarity * FLIP_RATES:
        gain = partial(flipped_likelihood, rate=rate)
        top = Objective(gain, design, signs, weights, judging_ridge(design)).climb(line)
        line, merit = top.line, top.value - math.log(rate)  # a higher rate must earn its place
        if merit > most:
            best, most = line, merit
    return best


def margin_limit(margins: Floats) -> float:
    """How far on the wrong side chance can put a row, in a table of this size and this overlap.

    For each candidate, the rows seen beyond it are set against the number that the model expects. So one
    row must be very unlikely to be named, while many unlikely rows bear each other out.
    """
    far = margins[np.abs(margins) >= MARGINS[0]]
    width = MARGINS[1] - MARGINS[0]
    bins = np.minimum((np.abs(far) - MARGINS[0]) / width, len(MARGINS) - 1).astype(np.intp)
    seen = _from_top(np.bincount(bins[far < 0], minlength=len(MARGINS)))
    expected = _from_top(np.bincount(bins, minlength=len(MARGINS)) * sigmoid(-MARGINS)) + 1e-30
    some = np.maximum(seen, 1)
    telling = (some * np.log(some / expected) - some + expected > EVIDENCE) & (some > EXCESS * expected)
    excess = np.where(telling, seen - EXCESS * expected, -np.inf)
    return float(MARGINS[np.argmax(excess >= excess.max() - 0.05)])  # the nearest of the near-ties


def _from_top(counts: np.ndarray) -> Floats:
    return np.cumsum(counts[::-1], dtype=float)[::-1]
