"""Fits for more than two classes. Each gives a line for each class, and the lines sum to 0."""

import numpy as np

from farout.arrays import Bools, Floats, Ints
from farout.stats.logistic.softmax import fit_softmax, likelihood, squashed
from farout.stats.logistic.squashed import RIDGE_PER_ROW, balanced

FREE = 30.0  # the prior's standard deviation for an intercept, which spares it
FARTHEST = 1e6  # spreads


def fit_plain(design: Floats, labels: Ints, classes: int) -> Floats:
    """Multinomial regression, with scikit-learn's default ridge on standardised columns."""
    design = design.clip(-FARTHEST, FARTHEST)
    spread = design.std(axis=1)
    units = np.append(1 / np.where(spread > 1e-6, np.minimum(spread, 1), 1)[:-1], FREE)
    gain, flat = likelihood(labels, np.eye(classes)), np.zeros((classes, len(labels)))
    top = fit_softmax(gain, design * units[:, None], np.ones(len(labels)), flat, tolerance=1e-4)
    lines: Floats = top.place * units
    return lines


def fit_squashed_lines(design: Floats, labels: Ints, nearness: Floats | Bools, classes: int) -> Floats:
    """The largest summed chance of the given labels, climbed from the likelihood fit to the near rows."""
    # Two lines that differ by one have half its squared length, and more classes share out the rows.
    unit = (4 * RIDGE_PER_ROW * len(labels) / classes) ** -0.5
    units = np.append(np.full(len(design) - 1, unit), FREE)
    features = (design.clip(-FARTHEST, FARTHEST) * units[:, None]).astype(np.float32)
    weights = balanced(np.add(nearness, 1e-12), labels).astype(np.float32)
    flat = np.zeros((classes, len(labels)), np.float32)
    start = fit_softmax(likelihood(labels, np.eye(classes)), features, weights, flat).place
    lines: Floats = fit_softmax(squashed(labels, classes), features, weights, start @ features).place * units
    return lines
