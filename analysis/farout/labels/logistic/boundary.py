"""Boundaries between the classes, each row scored as if the fit had never seen it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from farout.arrays import Bools
from farout.labels.logistic.features import (
    Features,
    KernelFeatures,
    LinearFeatures,
    NormalScores,
    Standardiser,
)
from farout.labels.logistic.label_noise import Calibration, LabelSample, calibrate, recognised
from farout.labels.logistic.softmax import AnyFloats, covariance, fit_softmax, likelihood, softmax
from farout.work import advance

ALLOWED_RATE = 0.08  # the share of wrong labels that every fit allows for, so that they can't hide each other
PRIOR_SIZES = (1.0, 3.0, 9.0)  # of the straight boundaries' priors
KERNEL_ROUNDS = 3  # of curved ones, each stretched by the effects in the last
PROBIT = math.pi / 8  # a normal doubt of variance v about a log-odds shrinks it by √(1 + πv/8)
DOUBT = 0.7  # of Laplace's variance counts, as it overstates the doubt where classes lie far apart
MOST_LEVERAGE = 0.98
TEMPERATURE = 0.01  # a boundary that loses this much log-likelihood a row has 1/e of the best one's weight
CURVE_GAIN = 1.0  # the log-likelihood that curves must gain, out of fold, where they pay for their freedom


@dataclass(frozen=True)
class Training:
    columns: AnyFloats
    gaps: Bools | None  # the cells that were filled in
    sample: LabelSample


@dataclass(frozen=True)
class Boundary:
    feature_map: Features
    coefficients: AnyFloats
    covariances: AnyFloats  # for each class; two classes share one
    effects: AnyFloats
    fitted: AnyFloats  # the scores of the training rows
    held_out: AnyFloats  # and what each would be without its own row
    calibration: Calibration

    def scores(self, columns: AnyFloats, gaps: Bools | None) -> AnyFloats:
        """For rows that it was not fitted to."""
        features = self.feature_map(columns)
        variances = _variances(self.covariances, features)
        return self.calibration(_moderated(self.coefficients @ features, variances, self.effects, gaps))


def fit_boundary(feature_map: Features, training: Training, near: AnyFloats) -> Boundary:
    """One Newton step from the fit to all rows gives the fit without each: approximate leave-one-out."""
    sample, features = training.sample, feature_map(training.columns)
    classes, transitions = sample.classes, sample.transitions(ALLOWED_RATE)
    gain = likelihood(sample.labels, transitions)
    coefficients = fit_softmax(gain, features, sample.weights, near)
    fitted = coefficients @ features
    chances = softmax(fitted)
    slopes = gain(chances)[1]
    posterior, unsure = chances + slopes, chances * (1 - chances)

    distinct = slice(1 if classes == 2 else None)
    # Each class is taken alone. The factor makes up for that, exactly so with two classes.
    curvatures = np.maximum(unsure - posterior * (1 - posterior), 0)[distinct] * (classes / (classes - 1))
    curvatures *= sample.weights
    covariances = np.array([covariance(features, curvature) for curvature in curvatures])
    variances = _variances(covariances, features)
    variances /= 1 - np.minimum(curvatures * variances, MOST_LEVERAGE)
    effects = feature_map.effects(training.columns, coefficients[distinct], unsure[distinct] + 1e-9)
    held_out = _moderated(fitted - variances * slopes * sample.weights, variances, effects, training.gaps)
    calibration = calibrate(held_out, sample, transitions)
    return Boundary(
        feature_map, coefficients, covariances, effects, fitted, calibration(held_out), calibration
    )


def _variances(covariances: AnyFloats, features: AnyFloats) -> AnyFloats:
    return np.abs([np.einsum("ij,ij->j", own @ features, features) for own in covariances])


def _moderated(scores: AnyFloats, variances: AnyFloats, effects: AnyFloats, gaps: Bools | None) -> AnyFloats:
    """Scores drawn together by the doubt about the fit, and about the cells that were filled in."""
    doubt = DOUBT * (variances[0] if len(variances) == 1 else (softmax(scores) * variances).sum(axis=0))
    if gaps is not None:
        doubt += 4 * effects @ gaps  # the gap between two rivals moves twice as far as either
    moderated: AnyFloats = scores / np.sqrt(1 + PROBIT * doubt)
    return moderated


@dataclass(frozen=True)
class AveragedBoundary:
    """Boundaries averaged, with more weight on those that predict held-out labels better."""

    members: Sequence[tuple[float, Boundary]]
    curved: bool

    @classmethod
    def of(cls, boundaries: Sequence[Boundary], curved: bool) -> "AveragedBoundary":
        likelihoods = np.array([_held_out_likelihood(boundary) for boundary in boundaries])
        weights = np.exp((likelihoods - likelihoods.max()) / (TEMPERATURE * boundaries[0].fitted.shape[1]))
        return cls(list(zip((weights / weights.sum()).tolist(), boundaries, strict=True)), curved)

    @property
    def held_out(self) -> AnyFloats:
        return reduce(np.add, (weight * boundary.held_out for weight, boundary in self.members))

    def scores(self, columns: AnyFloats, gaps: Bools | None) -> AnyFloats:
        return reduce(np.add, (weight * boundary.scores(columns, gaps) for weight, boundary in self.members))

    def refitted(self, training: Training) -> "AveragedBoundary":
        """The best boundary alone, on more rows: with so many, averaging adds little."""
        best = max((boundary for _, boundary in self.members), key=_held_out_likelihood)
        near = best.coefficients @ best.feature_map(training.columns)
        return replace(self, members=[(1.0, fit_boundary(best.feature_map, training, near))])


def choose_boundary(training: Training, start: AnyFloats, may_curve: bool) -> AveragedBoundary:
    """The likelihood has several peaks, so each fit begins where the last ended, and the first at `start`."""
    standard, steps = Standardiser.of(training.columns), len(PRIOR_SIZES) + KERNEL_ROUNDS
    straight: list[Boundary] = []
    for size in PRIOR_SIZES:
        advance("Judging labels", len(straight) / steps)
        straight.append(fit_boundary(LinearFeatures(standard, size), training, start))
        start = straight[-1].fitted
    if not may_curve:
        return AveragedBoundary.of(straight, curved=False)
    normal, relevance = NormalScores.of(training.columns), np.ones(len(training.columns), np.float32)
    curves: list[Boundary] = []
    for _ in range(KERNEL_ROUNDS):
        advance("Judging labels", (len(PRIOR_SIZES) + len(curves)) / steps)
        kernel = KernelFeatures.of(normal, training.columns, relevance)
        curves.append(fit_boundary(kernel, training, (curves or straight[:2])[-1].fitted))
        relevance = np.sqrt(curves[-1].effects)
    best = max(curves, key=_held_out_likelihood)
    better = _held_out_likelihood(best) > max(map(_held_out_likelihood, straight)) + CURVE_GAIN
    curved = better and bool(recognised(best.held_out, training.sample).any())  # or it won by luck
    return AveragedBoundary.of(straight + curves if curved else straight, curved)


def _held_out_likelihood(boundary: Boundary) -> float:
    return boundary.calibration.log_likelihood
