"""Boundaries between the classes, each row scored as if the fit had never seen it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from farout.arrays import Bools
from farout.stats.logistic.noise import Calibration, Labelled, calibrate, recognised
from farout.stats.logistic.shapes import Curved, NormalScores, Shape, Standard, Straight
from farout.stats.logistic.softmax import Singles, covariance, fit_softmax, likelihood, softmax
from farout.work import advance

ALLOWED = 0.08  # the share of wrong labels that every fit allows for, so that they can't hide each other
SIZES = (1.0, 3.0, 9.0)  # of the straight boundaries' priors
ROUNDS = 3  # of curved ones, each stretched by the effects in the last
PROBIT = math.pi / 8  # a normal doubt of variance v about a log-odds shrinks it by √(1 + πv/8)
DOUBT = 0.7  # of Laplace's variance counts, as it overstates the doubt where classes lie far apart
MOST_LEVERAGE = 0.98
BLEND = 0.01  # a boundary that loses this much log-likelihood a row has 1/e of the best one's say
CLEARLY = 1.0  # the log-likelihood that curves must gain, out of fold, where they pay for their freedom


@dataclass(frozen=True)
class Training:
    columns: Singles
    gaps: Bools | None  # the cells that were filled in
    sample: Labelled


@dataclass(frozen=True)
class Boundary:
    shape: Shape
    coefficients: Singles
    covariances: Singles  # for each class; two classes share one
    effects: Singles
    fitted: Singles  # the scores of the training rows
    held_out: Singles  # and what each would be without its own row
    calibration: Calibration

    def scores(self, columns: Singles, gaps: Bools | None) -> Singles:
        """For rows that it was not fitted to."""
        features = self.shape.features(columns)
        variances = _variances(self.covariances, features)
        return self.calibration(_hedged(self.coefficients @ features, variances, self.effects, gaps))


def fit_boundary(shape: Shape, training: Training, near: Singles) -> Boundary:
    """One Newton step from the fit to all rows gives the fit without each: approximate leave-one-out."""
    sample, features = training.sample, shape.features(training.columns)
    classes, transitions = sample.classes, sample.transitions(ALLOWED)
    gain = likelihood(sample.labels, transitions)
    coefficients = fit_softmax(gain, features, sample.weights, near).place
    fitted = coefficients @ features
    chances = softmax(fitted)
    slopes = gain(chances)[1]
    posterior, unsure = chances + slopes, chances * (1 - chances)

    distinct = slice(1 if classes == 2 else None)
    # Each class is taken alone. The factor makes up for that, exactly so with two classes.
    bends = np.maximum(unsure - posterior * (1 - posterior), 0)[distinct] * (classes / (classes - 1))
    bends *= sample.weights
    covariances = np.array([covariance(features, bend) for bend in bends])
    variances = _variances(covariances, features)
    variances /= 1 - np.minimum(bends * variances, MOST_LEVERAGE)
    effects = shape.effects(training.columns, coefficients[distinct], unsure[distinct] + 1e-9)
    held_out = _hedged(fitted - variances * slopes * sample.weights, variances, effects, training.gaps)
    calibration = calibrate(held_out, sample, transitions)
    return Boundary(shape, coefficients, covariances, effects, fitted, calibration(held_out), calibration)


def _variances(covariances: Singles, features: Singles) -> Singles:
    return np.abs([np.einsum("ij,ij->j", own @ features, features) for own in covariances])


def _hedged(scores: Singles, variances: Singles, effects: Singles, gaps: Bools | None) -> Singles:
    """Scores drawn together by the doubt about the fit, and about the cells that were filled in."""
    doubt = DOUBT * (variances[0] if len(variances) == 1 else (softmax(scores) * variances).sum(axis=0))
    if gaps is not None:
        doubt += 4 * effects @ gaps  # the gap between two rivals moves twice as far as either
    hedged: Singles = scores / np.sqrt(1 + PROBIT * doubt)
    return hedged


@dataclass(frozen=True)
class Blend:
    """Boundaries averaged, with more say for those that predict held-out labels better."""

    members: Sequence[tuple[float, Boundary]]
    curved: bool

    @classmethod
    def of(cls, boundaries: Sequence[Boundary], curved: bool) -> "Blend":
        merits = np.array([_merit(boundary) for boundary in boundaries])
        says = np.exp((merits - merits.max()) / (BLEND * boundaries[0].fitted.shape[1]))
        return cls(list(zip((says / says.sum()).tolist(), boundaries, strict=True)), curved)

    @property
    def held_out(self) -> Singles:
        return reduce(np.add, (say * boundary.held_out for say, boundary in self.members))

    def scores(self, columns: Singles, gaps: Bools | None) -> Singles:
        return reduce(np.add, (say * boundary.scores(columns, gaps) for say, boundary in self.members))

    def refitted(self, training: Training) -> "Blend":
        """The best boundary alone, on more rows: with so many, blending adds little."""
        best = max((boundary for _, boundary in self.members), key=_merit)
        near = best.coefficients @ best.shape.features(training.columns)
        return replace(self, members=[(1.0, fit_boundary(best.shape, training, near))])


def choose_boundary(training: Training, start: Singles, may_curve: bool) -> Blend:
    """The likelihood has several peaks, so each fit begins where the last ended, and the first at `start`."""
    standard, steps = Standard.of(training.columns), len(SIZES) + ROUNDS
    straight: list[Boundary] = []
    for size in SIZES:
        advance("Judging labels", len(straight) / steps)
        straight.append(fit_boundary(Straight(standard, size), training, start))
        start = straight[-1].fitted
    if not may_curve:
        return Blend.of(straight, curved=False)
    normal, relevance = NormalScores.of(training.columns), np.ones(len(training.columns), np.float32)
    curves: list[Boundary] = []
    for _ in range(ROUNDS):
        advance("Judging labels", (len(SIZES) + len(curves)) / steps)
        shape = Curved.of(normal, training.columns, relevance)
        curves.append(fit_boundary(shape, training, (curves or straight[:2])[-1].fitted))
        relevance = np.sqrt(curves[-1].effects)
    best = max(curves, key=_merit)
    better = _merit(best) > max(map(_merit, straight)) + CLEARLY
    curved = better and bool(recognised(best.held_out, training.sample).any())  # or it won by luck
    return Blend.of(straight + curves if curved else straight, curved)


def _merit(boundary: Boundary) -> float:
    return boundary.calibration.log_likelihood
