"""Ordinary logistic regression of more than two classes: a line for each, and the lines sum to 0."""

import numpy as np

from farout.arrays import Floats, Ints, in_blocks
from farout.labels.logistic.softmax import AnyFloats, climb, covariance, of_labels, softmax

INTERCEPT_SD = 30.0  # of an intercept's prior, which spares it
FARTHEST = 1e6  # spreads
CHANCES_AT_ONCE = 1 << 17  # classes × rows, which then stay in the cache
TOLERANCE = 1e-4


def fit_multinomial(design: Floats, labels: Ints, classes: int, start: Floats | None = None) -> Floats:
    """With scikit-learn's default ridge on standardised columns."""
    features = design.clip(-FARTHEST, FARTHEST)
    spread = features.std(axis=1)
    units = np.append(1 / np.where(spread > 1e-6, np.minimum(spread, 1), 1)[:-1], INTERCEPT_SD)
    features *= units[:, None]

    def at(coefficients: AnyFloats) -> tuple[float, AnyFloats]:
        def of_block(rows: slice) -> tuple[float, AnyFloats]:
            own, scores = labels[rows], coefficients @ features[:, rows]
            scores -= scores.max(axis=0)
            chances = softmax(scores)
            value = np.sum(of_labels(scores, own) + np.log(chances.max(axis=0)))
            chances[own, np.arange(len(own))] -= 1
            return float(value), -chances @ features[:, rows].T

        parts = in_blocks(of_block, len(labels), CHANCES_AT_ONCE // classes, "Fitting")
        values, gradients = zip(*parts, strict=True)
        return sum(values) - float(np.square(coefficients).sum()) / 2, sum(gradients) - coefficients

    flat = np.zeros((classes, len(features)))
    first = flat if start is None else max(flat, start / units, key=lambda point: at(point)[0])
    inverse = covariance(features, np.full(len(labels), 1 / classes))
    lines: Floats = climb(at, first, lambda gradient: gradient @ inverse, TOLERANCE).point * units
    return lines
