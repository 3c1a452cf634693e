"""The line with the largest squashed sum, or with more than two classes a line for each."""

import numpy as np

from farout.arrays import Bools, Floats, Ints
from farout.labels.logistic.margins import sigmoid
from farout.labels.logistic.multinomial import FARTHEST, INTERCEPT_SD
from farout.labels.logistic.newton import Objective
from farout.labels.logistic.ordinary import fit_penalised
from farout.labels.logistic.softmax import fit_softmax, likelihood, squashed

RIDGE_PER_ROW = 0.002  # without a ridge the sum has no maximum: a longer w always scores more


def squash(margins: Floats) -> tuple[Floats, Floats, Floats]:
    chance = sigmoid(np.clip(margins, -200, 200))
    slope = chance * (1 - chance)
    return chance, slope, slope * (2 * chance - 1)


def squashed_objective(design: Floats, signs: Floats, weights: Floats) -> Objective:
    return Objective(squash, design, signs, balanced(weights, signs), RIDGE_PER_ROW * len(signs))


def fit_squashed(design: Floats, signs: Floats, nearness: Floats) -> Floats:
    """The sum has several peaks, so climb from the likelihood fit to the near rows."""
    objective = squashed_objective(design, signs, nearness)
    return objective.climb(fit_penalised(design, signs, objective.weights, ridge=objective.ridge).line).line


def balanced(weights: Floats, labels: Floats | Ints) -> Floats:
    """Weights that average 1 and give every class an equal say, so that a rare class is not given up."""
    codes = np.unique(labels, return_inverse=True)[1]
    totals = np.bincount(codes, weights)
    even: Floats = weights / totals[codes] * len(codes) / len(totals)
    return even


def fit_squashed_lines(design: Floats, labels: Ints, nearness: Floats | Bools, classes: int) -> Floats:
    """The largest summed chance of the given labels, climbed from the likelihood fit to the near rows."""
    # Two lines that differ by one have half its squared length, and more classes share out the rows.
    unit = (4 * RIDGE_PER_ROW * len(labels) / classes) ** -0.5
    units = np.append(np.full(len(design) - 1, unit), INTERCEPT_SD)
    features = (design.clip(-FARTHEST, FARTHEST) * units[:, None]).astype(np.float32)
    weights = balanced(np.add(nearness, 1e-12), labels).astype(np.float32)
    flat = np.zeros((classes, len(labels)), np.float32)
    start = fit_softmax(likelihood(labels, np.eye(classes)), features, weights, flat)
    lines: Floats = fit_softmax(squashed(labels, classes), features, weights, start @ features) * units
    return lines
