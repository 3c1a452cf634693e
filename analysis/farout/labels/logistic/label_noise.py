"""How many labels are wrong, judged from scores that never saw the label that they are about."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from farout.arrays import Bools, Floats, Ints
from farout.labels.logistic.ordinary import SIGNIFICANT
from farout.labels.logistic.softmax import AnyFloats, climb, likelihood, of_labels, one_hot, softmax

RATES = (0.0001, 0.0005, 0.002, 0.005, 0.01, 0.02, 0.035, 0.05, 0.07, 0.1, 0.14, 0.2, 0.27)
EVIDENCE = 1.5  # the log-likelihood that wrong labels must gain before any are believed in
UNSEEN_ERRORS = 0.01  # the wrong labels expected in a whole table that shows none,
BLUNDER = 0.1  # and in one that shows a single one
MOST_INFLOW = 0.6  # of a class's labels may be put down to mistakes
RECOGNISED = 1.5  # the odds of a class on its own rows over those on the others, for it to be judged
SURE = 0.75  # the chance that some row must have of a class, for it to show how often its labels are wrong
PAIR_EVIDENCE = 3.0  # the log-likelihood by which a pair must stand out, beyond what choosing a pair gives
PAIR_STEADINESS = 0.4  # of a pair's rate must remain among the surest rows
MOST_OUTFLOW = 0.4  # of a class may bear other labels
TOLERANCE = 0.01  # of log-likelihood, in a calibration


@dataclass(frozen=True)
class LabelSample:
    """The labels of a sample. Weights undo its excess of rare classes."""

    labels: Ints
    weights: AnyFloats
    classes: int
    pair_rates: Floats | float = 0  # the least chance that a row of each class gets each other label

    def transitions(self, rate: float) -> Floats:
        """The chance that a row of each class gets each label, but never most of a rare class's labels."""
        shares = np.bincount(self.labels, self.weights, self.classes) / self.weights.sum() + 1e-12
        even = np.minimum(rate / (self.classes - 1), MOST_INFLOW * shares / (1 + 1e-9 - shares))
        return _completed(np.maximum(even, self.pair_rates))


def even_transitions(rate: float, classes: int) -> Floats:
    return _completed(np.full(classes, rate / (classes - 1)))


def _completed(wrong: Floats) -> Floats:
    transitions: Floats = wrong * (1 - np.eye(len(wrong)))
    np.fill_diagonal(transitions, 1 - transitions.sum(axis=1))
    return transitions


class Calibration(NamedTuple):
    """A sharpness and then an offset for each class, which turn scores into true log-chances."""

    terms: AnyFloats
    log_likelihood: float

    def __call__(self, scores: AnyFloats) -> AnyFloats:
        calibrated: AnyFloats = self.terms[0] * scores + self.terms[1:, None]
        return calibrated


def calibrate(
    scores: AnyFloats, sample: LabelSample, transitions: Floats, start: Calibration | None = None
) -> Calibration:
    gain, weights = likelihood(sample.labels, transitions), sample.weights
    unchanged = np.eye(1, sample.classes + 1, dtype=np.float32)[0]

    def at(terms: AnyFloats) -> tuple[float, AnyFloats]:
        gains, slopes = gain(softmax(Calibration(terms, 0)(scores)))
        slopes *= weights
        change = terms - unchanged
        value = (weights * gains).sum(dtype=float) - change @ change / 2
        return float(value), np.append(np.vdot(slopes, scores), slopes.sum(axis=1)) - change

    first = start.terms if start else unchanged
    chances = softmax(Calibration(first, 0)(scores))
    spread = (chances * (scores - (chances * scores).sum(axis=0)) ** 2).sum(axis=0)
    curvature = np.append(spread @ weights, 2 * (chances * (1 - chances)) @ weights) + 1
    return Calibration(*climb(at, first, lambda gradient: gradient / curvature, TOLERANCE))


class Noise(NamedTuple):
    transitions: Floats
    calibration: Calibration
    ruled_out: float | None  # the least of RATES that is too high for these labels


def estimate_noise(scores: AnyFloats, sample: LabelSample, rows: int) -> Noise:
    """The transitions that fit these out-of-fold scores, in a table of so many rows."""
    fits: list[Calibration] = []
    for rate in reversed((0, *RATES)):
        fits.append(calibrate(scores, sample, sample.transitions(rate), fits[-1] if fits else None))
    fits.reverse()
    likelihoods = np.array([fit.log_likelihood for fit in fits])
    rate, gain = weigh_rates(likelihoods)
    # Unless two classes each have a row that is surely theirs, wrong labels and chance look alike.
    sure = softmax(fits[likelihoods.argmax()](scores)).max(axis=1) > SURE
    if gain < EVIDENCE or sure.sum() < 2:
        rate = UNSEEN_ERRORS / rows
    elif _rests_on_a_blunder(scores, sample, rate):
        rate = BLUNDER / len(sample.labels)
    possible = np.flatnonzero(likelihoods > likelihoods.max() - SIGNIFICANT**2 / 2)[-1]
    ruled_out = RATES[possible] if possible < len(RATES) else None
    transitions = sample.transitions(rate)
    return Noise(transitions, calibrate(scores, sample, transitions), ruled_out)


def _rests_on_a_blunder(scores: AnyFloats, sample: LabelSample, rate: float) -> bool:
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


def recognised(scores: AnyFloats, sample: LabelSample) -> Bools:
    """The classes that the scores tell from the rest. Any other would pass for nothing but mistakes."""
    chances = softmax(scores).astype(float)
    own = one_hot(sample.labels, sample.classes)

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


def find_pair_rates(scores: AnyFloats, sample: LabelSample) -> Floats:
    """For each class and label, how often the one gets the other, or 0 where that is nothing special.

    Overlap fades with distance from the boundary and mistakes do not, so they show in a class's surest half.
    """
    classes, chances = sample.classes, softmax(scores)
    likely, sureness = chances.argmax(axis=0), chances.max(axis=0)
    among_all, among_sure = np.zeros((2, classes, classes))
    for own in np.unique(likely):
        rows = np.flatnonzero(likely == own)
        rows = rows[np.argsort(-sureness[rows], kind="stable")]
        for counts, some in ((among_all, rows), (among_sure, rows[: (len(rows) + 1) // 2])):
            counts[own] = np.bincount(sample.labels[some], sample.weights[some], classes)
    others = ~np.eye(classes, dtype=bool)
    sizes = among_sure.sum(axis=1, keepdims=True) + 1e-9
    seen, rates = among_sure * others, among_sure * others / sizes
    overall = among_all * others / (among_all.sum(axis=1, keepdims=True) + 1e-9)
    # Against the rate of all the other pairs, as a Poisson deviance.
    expected = sizes * (seen.sum() - seen + 1) / ((classes - 1) * sizes.sum() - sizes + 1)
    deviance = seen * np.log(np.maximum(seen, 1) / expected) - seen + expected
    unusual = (seen > 2 * expected) & (deviance > PAIR_EVIDENCE + math.log(others.sum()))
    steady = (rates > PAIR_STEADINESS * overall) & (rates.sum(axis=1, keepdims=True) < MOST_OUTFLOW)
    return np.where(unusual & steady, rates, 0)
