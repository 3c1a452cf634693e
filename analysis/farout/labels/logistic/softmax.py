"""Linear scores for any number of classes, fitted to the largest sum of gains less a unit ridge.

Newton's method would need a matrix of (classes × terms)² entries, so this is L-BFGS, preconditioned by the
curvature that the classes share. It works in single precision, which halves the time.
"""

from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from farout.arrays import Bools, Ints

AnyFloats = NDArray[np.floating[Any]]  # single or double
# From chances: each row's gain, and its slope in the scores.
Gain = Callable[[AnyFloats], tuple[AnyFloats, AnyFloats]]

LEAST_LOG = -30.0  # smaller chances would multiply to subnormal numbers, which are slow
LEAST_CURVATURE = 0.003
TOLERANCE = 0.02  # of log-likelihood
MEMORY = 8  # steps
MOST_STEPS = 100


def softmax(scores: AnyFloats) -> AnyFloats:
    chances: AnyFloats = np.exp(np.maximum(scores - scores.max(axis=0), LEAST_LOG))
    chances /= chances.sum(axis=0)
    return chances


def one_hot(labels: Ints, classes: int) -> Bools:
    """Classes × rows: whether each row has each label."""
    return np.equal.outer(np.arange(classes), labels)


def of_labels(by_class: AnyFloats, labels: Ints) -> AnyFloats:
    """Each row's entry for its own label."""
    return by_class.take(labels * len(labels) + np.arange(len(labels)))


def likelihood(labels: Ints, transitions: AnyFloats) -> Gain:
    """The log-likelihood, if a row of class i is labelled j with the chance `transitions[i, j]`.

    As wrong labels grow common it takes the shape of the squashed sum, and with none it is the ordinary one.
    """
    label_given_class = transitions.astype(np.float32).take(labels, axis=1)

    def gain(chances: AnyFloats) -> tuple[AnyFloats, AnyFloats]:
        joint = chances * label_given_class
        total = joint.sum(axis=0)
        return np.log(total), joint / total - chances

    return gain


def squashed(labels: Ints, classes: int) -> Gain:
    """The chance of the given label, which with two classes is σ(margin)."""
    given = one_hot(labels, classes)

    def gain(chances: AnyFloats) -> tuple[AnyFloats, AnyFloats]:
        own = of_labels(chances, labels)
        return own, own * (given - chances)

    return gain


class Optimum(NamedTuple):
    point: AnyFloats
    value: float


def fit_softmax(gain: Gain, features: AnyFloats, weights: AnyFloats, near: AnyFloats) -> AnyFloats:
    """Coefficients, classes × features. The search starts from those that best copy the scores `near`."""

    def at(coefficients: AnyFloats) -> tuple[float, AnyFloats]:
        gains, slopes = gain(softmax(coefficients @ features))
        value = (weights * gains).sum(dtype=float) - np.square(coefficients).sum(dtype=float) / 2
        return float(value), (weights * slopes) @ features.T - coefficients

    chances = softmax(near)
    curvature = weights * ((chances * (1 - chances)).sum(axis=0) / (len(near) - 1) + LEAST_CURVATURE)
    inverse = covariance(features, curvature)
    start = ((near - near.mean(axis=0)) * curvature) @ features.T @ inverse
    return climb(at, start, lambda gradient: gradient @ inverse, TOLERANCE).point


def covariance(features: AnyFloats, curvature: AnyFloats) -> AnyFloats:
    """The inverse of the information that rows of this curvature, and the ridge, give."""
    scaled = features * np.sqrt(curvature)
    information = (scaled @ scaled.T).astype(float)
    # Rounding must not outweigh the ridge where columns are collinear.
    information[np.diag_indices_from(information)] *= 1 + 10 * np.finfo(features.dtype).eps
    return np.linalg.inv(information + np.eye(len(features))).astype(features.dtype)


def climb(
    at: Callable[[AnyFloats], tuple[float, AnyFloats]],
    point: AnyFloats,
    precondition: Callable[[AnyFloats], AnyFloats],
    tolerance: float,
) -> Optimum:
    """Go uphill until a step promises less than `tolerance`. `precondition` makes a gradient a step."""
    value, gradient = at(point)
    past: deque[tuple[AnyFloats, AnyFloats]] = deque(maxlen=MEMORY)
    for _ in range(MOST_STEPS):
        step = _step(gradient, past, precondition)
        while np.vdot(step, gradient) > tolerance and not (trial := at(point + step))[0] > value:
            step /= 3
        if not np.vdot(step, gradient) > tolerance:
            break
        if np.vdot(step, turn := gradient - trial[1]) > 0:
            past.append((step, turn))
        point, (value, gradient) = point + step, trial
    return Optimum(point, value)


def _step(
    gradient: AnyFloats,
    past: deque[tuple[AnyFloats, AnyFloats]],
    precondition: Callable[[AnyFloats], AnyFloats],
) -> AnyFloats:
    """The two-loop recursion, over past steps and the turns of the gradient that they caused."""
    step, shares = gradient, []
    for moved, turn in reversed(past):
        shares.append(np.vdot(moved, step) / np.vdot(moved, turn))
        step = step - shares[-1] * turn
    step = precondition(step)
    if past:
        moved, turn = past[-1]
        step *= np.vdot(moved, turn) / np.vdot(turn, precondition(turn))
    for (moved, turn), share in zip(past, reversed(shares), strict=True):
        step += moved * (share - np.vdot(turn, step) / np.vdot(moved, turn))
    return step
