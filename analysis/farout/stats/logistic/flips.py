"""From the squashed line to log-odds, through the likelihood of labels that are flipped at random.

An ordinary fit flattens until flipped labels look like overlap between the classes. With a rate of flips
in the model, the line stays sharp, and a label's log-odds of being a flip are logit(rate) - margin.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from farout.arrays import Floats
from farout.stats.logistic.newton import Objective, Point
from farout.stats.logistic.squashed import squash
from farout.stats.logistic.suspects import deviance, judging_ridge, margin_limit

RATES = (0.1, 0.07, 0.05, 0.03, 0.02, 0.01, 0.005, 0.002, 0.0003)  # the last stands for none
SLIPS = 0.01  # the rate allowed for in any table, so that a few wrong labels can't hide each other
TIE = 1.0  # rates within this much log-likelihood of the best fit equally well
PROOF = 3.0  # flips that gain this much log-likelihood are proven
CLEAR = 0.4  # the least share of rows that lie clear of the boundary
ROWS_PER_TERM = 12  # with fewer, any table can be made to look clear
SHORTFALL = 2.0  # the most deviance by which a side may lack its share of flips
FEWEST = 3  # labels make a pattern
ODDS = 2.0  # that a label is a flip, from which it is named


@dataclass(frozen=True)
class Judge:
    line: Floats
    flip_rate: float = 0  # above 0 only where the labels show flips

    def limit(self, margins: Floats) -> float:
        """How far on the wrong side a label must be to count as a suspect."""
        return min(margin_limit(margins), _depth(self.flip_rate, ODDS) if self.flip_rate else math.inf)


def flipped_likelihood(margins: Floats, rate: float) -> tuple[Floats, Floats, Floats]:
    """The log-likelihood if labels are flipped at random at this rate.

    Near a rate of ½ it has the shape of the squashed sum, and at 0 it is the ordinary log-likelihood.
    """
    squashed, slope, _ = squash(margins)
    chance = rate + (1 - 2 * rate) * squashed
    slope = (1 - 2 * rate) * slope / chance
    return np.log(chance), slope, slope * (slope + 2 * squashed - 1)


def unsquash(design: Floats, signs: Floats, squashed: Floats) -> Judge:
    """Relax the squashed line, rate by rate, into one that gives log-odds."""
    tops: dict[float, Point] = {}
    line = squashed
    for rate in RATES:
        gain = partial(flipped_likelihood, rate=rate)
        tops[rate] = Objective(gain, design, signs, np.ones(len(signs)), judging_ridge(design)).climb(
            line, 0.01
        )
        line = tops[rate].line
    best = max(top.value for top in tops.values())
    # Between two distinct clusters, a flat line fits as well as a sharp one with flips: prefer the flips.
    rate = max(rate for rate in RATES if tops[rate].value > best - TIE)
    log_odds = tops[rate].line @ design
    clear = np.abs(log_odds) > _depth(rate, 1)
    proven = best - tops[RATES[-1]].value > PROOF and clear.mean() > CLEAR
    distinct = len(signs) >= ROWS_PER_TERM * len(design) and all(
        clear[side].sum() > CLEAR * side.sum() for side in (log_odds > 0, log_odds < 0)
    )
    if (proven or distinct) and _look_random(log_odds[clear], signs[clear], rate):
        return Judge(tops[rate].line, rate)
    # At a rate near its own share, a rare class would pass for nothing but flips.
    most = min(SLIPS, 0.3 * np.mean(signs > 0), 0.3 * np.mean(signs < 0))
    return Judge(tops[next((rate for rate in RATES if rate <= most), RATES[-1])].line)


def _look_random(log_odds: Floats, signs: Floats, rate: float) -> bool:
    """Whether these clear rows have a pattern of wrong labels, with each side bearing its share.

    The likelihood alone is not enough: it also gains where the truth bends, but mostly on one side.
    """
    margins = signs * log_odds
    for side in (log_odds > 0, log_odds < 0):
        seen, expected = int(np.count_nonzero(margins[side] < 0)), rate * side.sum()
        if seen < expected and deviance(seen, expected) > SHORTFALL:
            return False
    return bool(np.count_nonzero(margins < -_depth(rate, ODDS)) >= FEWEST)


def _depth(rate: float, odds: float) -> float:
    """How far on the wrong side a label has these odds of being a flip."""
    return math.log(odds * (1 - rate) / rate)
