"""How many labels are wrong, judged from scores that never saw the label that they are about."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from farout.arrays import Bools, Floats, Ints
from farout.stats.logistic.model import SIGNIFICANT
from farout.stats.logistic.softmax import Singles, climb, likelihood, of_labels, softmax

RATES = (0.0001, 0.0005, 0.002, 0.005, 0.01, 0.02, 0.035, 0.05, 0.07, 0.1, 0.14, 0.2, 0.27)
EVIDENCE = 1.5  # the log-likelihood that wrong labels must gain before any are believed in
STRAY = 0.01  # the wrong labels expected in a whole table that shows none,
BLUNDER = 0.1  # and in one that shows a single one
MOST_INFLOW = 0.6  # of a class's labels may be put down to mistakes
RECOGNISED = 1.5  # the odds of a class on its own rows over those on the others, for it to be judged


@dataclass(frozen=True)
class Labelled:
    """The labels of a sample. Weights undo its excess of rare classes."""

    labels: Ints
    weights: Singles
    classes: int
    mixups: Floats | float = 0  # the least chance that a row of each class gets each other label

    def transitions(self, rate: float) -> Floats:
        """The chance that a row of each class gets each label, but never most of a rare class's labels."""
        shares = np.bincount(self.labels, self.weights, self.classes) / self.weights.sum() + 1e-12
        even = np.minimum(rate / (self.classes - 1), MOST_INFLOW * shares / (1 + 1e-9 - shares))
        return _completed(np.maximum(even, self.mixups))


def even_transitions(rate: float, classes: int) -> Floats:
    return _completed(np.full(classes, rate / (classes - 1)))


def _completed(strays: Floats) -> Floats:
    transitions: Floats = strays * (1 - np.eye(len(strays)))
    np.fill_diagonal(transitions, 1 - transitions.sum(axis=1))
    return transitions


class Calibration(NamedTuple):
    """A sharpness and then an offset for each class, which turn scores into true log-chances."""

    terms: Singles
    log_likelihood: float

    def __call__(self, scores: Singles) -> Singles:
        calibrated: Singles = self.terms[0] * scores + self.terms[1:, None]
        return calibrated


def calibrate(
    scores: Singles, sample: Labelled, transitions: Floats, start: Calibration | None = None
) -> Calibration:
    gain, weights = likelihood(sample.labels, transitions), sample.weights
    unchanged = np.eye(1, sample.classes + 1, dtype=np.float32)[0]

    def at(terms: Singles) -> tuple[float, Singles]:
        gains, slopes = gain(softmax(Calibration(terms, 0)(scores)))
        slopes *= weights
        change = terms - unchanged
        value = (weights * gains).sum(dtype=float) - change @ change / 2
        return float(value), np.append(np.vdot(slopes, scores), slopes.sum(axis=1)) - change

    first = start.terms if start else unchanged
    chances = softmax(Calibration(first, 0)(scores))
    spread = (chances * (scores - (chances * scores).sum(axis=0)) ** 2).sum(axis=0)
    bend = np.append(spread @ weights, 2 * (chances * (1 - chances)) @ weights) + 1
    return Calibration(*climb(at, first, lambda gradient: gradient / bend, 0.01))


class Noise(NamedTuple):
    transitions: Floats
    calibration: Calibration


def estimate_noise(scores: Singles, sample: Labelled, rows: int) -> Noise:
    """The transitions that fit these out-of-fold scores, in a table of so many rows."""
    fits: list[Calibration] = []
    for rate in reversed((0, *RATES)):
        fits.append(calibrate(scores, sample, sample.transitions(rate), fits[-1] if fits else None))
    rate, gain = weigh_rates(np.array([fit.log_likelihood for fit in reversed(fits)]))
    if gain < EVIDENCE:
        rate = STRAY / rows
    elif _rests_on_a_blunder(scores, sample, rate):
        rate = BLUNDER / len(sample.labels)
    transitions = sample.transitions(rate)
    return Noise(transitions, calibrate(scores, sample, transitions))


def _rests_on_a_blunder(scores: Singles, sample: Labelled, rate: float) -> bool:
    """Whether one impossible label is all the evidence. It should cast no doubt on the others."""
    weights = sample.weights.copy()
    weights[worst := of_labels(softmax(scores), sample.labels).argmin()] = 0
    rest = replace(sample, weights=weights)
    some, none = (calibrate(scores, rest, sample.transitions(share)) for share in (rate, 0))
    chance = softmax(none(scores[:, [worst]]))[sample.labels[worst], 0]
    return bool(chance * len(weights) < BLUNDER and some.log_likelihood < none.log_likelihood)


def weigh_rates(log_likelihoods: Floats) -> tuple[float, float]:
    """From the log-likelihoods at 0 and at each of RATES: the posterior mean, and the most gained."""
    gains = log_likelihoods[1:] - log_likelihoods[0]
    return float(np.average(RATES, weights=np.exp(gains - gains.max()))), float(gains.max())


def recognised(scores: Singles, sample: Labelled) -> Bools:
    """The classes that the scores tell from the rest. Any other would pass for nothing but mistakes."""
    chances = softmax(scores).astype(float)
    own = np.equal.outer(np.arange(sample.classes), sample.labels)

    def odds(rows: Bools) -> Floats:
        weights = rows * sample.weights
        ratio: Floats = (chances * weights).sum(axis=1) / (((1 - chances) * weights).sum(axis=1) + 1e-9)
        return ratio

    beyond_chance = [_rank_sum(*pair) > SIGNIFICANT for pair in zip(chances, own, strict=True)]
    return (odds(own) > RECOGNISED * odds(~own)) & beyond_chance


def _rank_sum(values: Floats, own: Bools) -> float:
    """Wilcoxon's statistic, in standard errors: how far these rows' values rank above the others'."""
    others = np.sort(values[~own])
    wins = (others.searchsorted(values[own]) + others.searchsorted(values[own], "right")).sum() / 2
    pairs = len(others) * int(own.sum())
    return float((wins - pairs / 2) / math.sqrt(pairs * (len(values) + 1) / 12 + 1e-9))
