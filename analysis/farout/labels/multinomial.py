"""Logistic regression of any number of classes, with a line for each. The lines sum to 0."""

from collections.abc import Callable
from itertools import count

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from farout.arrays import Bools, Floats, Ints, in_blocks
from farout.labels.binomial import standard_ridge
from farout.work import advance, watched

# From the chance of each row's label: the row's gain, and the slope of that gain in the log of the chance.
Gain = Callable[[Floats], tuple[Floats, Floats]]
Singles = NDArray[np.float32]

INTERCEPT_SD = 30.0  # of an intercept's prior, wide enough to leave it free
FARTHEST = 1e6  # spreads; farther values are clipped, as they would swamp the optimiser
CHANCES_AT_ONCE = 1 << 17  # classes × rows, which then stay in the processor's cache
LEAST_LOGIT = -40.0  # lower ones give denormal numbers, on which arithmetic is slow
OPTIONS = {"maxiter": 100, "ftol": 1e-7}


def log_likelihood(chances: Floats) -> tuple[Floats, Floats]:
    return np.log(chances + 1e-300), np.ones_like(chances)


def fit_softmax(
    gain: Gain, design: Floats, labels: Ints, weights: Floats, prior_sd: Floats | float, start: Floats
) -> Floats:
    """The lines with the largest weighted sum of gains, under a normal prior on each slope."""
    classes, design = len(start), design.clip(-FARTHEST, FARTHEST)
    ridge = np.append(np.broadcast_to(prior_sd, len(design) - 1), INTERCEPT_SD) ** -2.0
    # L-BFGS needs far fewer steps in coordinates where the terms are uncorrelated.
    root = np.linalg.cholesky(information(design, weights / classes, ridge))
    whitening = np.linalg.inv(root)

    narrow, passes = design.astype(np.float32), count()

    def loss(point: Floats) -> tuple[float, Floats]:
        advance("Fitting", next(passes) / OPTIONS["maxiter"])
        lines = point.reshape(classes, -1) @ whitening
        narrow_lines = lines.astype(np.float32)

        def of_block(rows: slice) -> tuple[float, Floats]:
            return _loss(gain, narrow_lines, narrow[:, rows], labels[rows], weights[rows])

        with watched(None):  # progress is counted in passes, not in the blocks of each
            parts = in_blocks(of_block, len(labels), CHANCES_AT_ONCE // classes, "Fitting")
            value, gradient = 0.0, ridge * lines
            for more in parts:
                value, gradient = value + more[0], gradient + more[1]
        return value + np.sum(ridge * lines**2) / 2, np.ravel(gradient @ whitening.T)

    best = minimize(loss, np.ravel(start @ root), jac=True, method="L-BFGS-B", options=OPTIONS)
    lines: Floats = best.x.reshape(classes, -1) @ whitening
    return lines


def _loss(gain: Gain, lines: Singles, design: Singles, labels: Ints, weights: Floats) -> tuple[float, Floats]:
    """Minus the summed gain of some rows, and its gradient. Single precision makes it three times as fast."""
    logits, own = lines @ design, (labels, np.arange(len(labels)))
    logits -= logits.max(axis=0)
    given = np.exp(logits[own], dtype=np.float64)
    odds = np.exp(logits.clip(LEAST_LOGIT, out=logits), out=logits)
    totals = odds.sum(axis=0)
    gains, slopes = gain(given / totals)
    odds[own] -= totals
    return -float(weights @ gains), odds @ (design * (weights * slopes / totals)).astype(np.float32).T


def information(design: Floats, curvatures: Floats, ridge: Floats | float) -> Floats:
    matrix: Floats = (design * curvatures) @ design.T
    # The second term keeps the matrix positive definite, despite rounding, where columns are collinear.
    return matrix + np.diag(ridge + 1e-12 * matrix.diagonal())


def fit_multinomial(design: Floats, labels: Ints, start: Floats) -> Floats:
    """The likelihood fit, with scikit-learn's default ridge on standardised columns."""
    prior_sd = standard_ridge(design.clip(-FARTHEST, FARTHEST))[:-1] ** -0.5
    return fit_softmax(log_likelihood, design, labels, np.ones(len(labels)), prior_sd, start)


def one_hot(labels: Ints, classes: int) -> Bools:
    """Classes × rows: whether each row has each label."""
    return np.equal.outer(np.arange(classes), labels)


def class_logits(by_line: Floats) -> Floats:
    """A row for each class. A single line sets the second class against a first whose logit is 0."""
    logits = np.atleast_2d(by_line)
    return np.vstack([np.zeros_like(logits), logits]) if len(logits) == 1 else logits


def label_margins(logits: Floats, labels: Ints) -> Floats:
    """The log-odds of each row's label, which is its margin for any number of classes."""
    own, others = (labels, np.arange(len(labels))), logits.copy()
    others[own] = -np.inf
    top = others.max(axis=0)
    others -= top
    margins: Floats = logits[own] - top - np.log(np.exp(others, out=others).sum(axis=0))
    return margins
