"""The line with the largest squashed sum."""

import numpy as np

from farout.arrays import Floats, Ints
from farout.stats.logistic.margins import sigmoid
from farout.stats.logistic.newton import Objective
from farout.stats.logistic.ordinary import fit_penalised

RIDGE_PER_ROW = 0.002  # without a ridge the sum has no maximum: a longer w always scores more


def squash(margins: Floats) -> tuple[Floats, Floats, Floats]:
    squashed = sigmoid(np.clip(margins, -200, 200))
    slope = squashed * (1 - squashed)
    return squashed, slope, slope * (2 * squashed - 1)


def squashed_objective(design: Floats, signs: Floats, weights: Floats) -> Objective:
    return Objective(squash, design, signs, balanced(weights, signs), RIDGE_PER_ROW * len(signs))


def fit_squashed(design: Floats, signs: Floats, nearness: Floats) -> Floats:
    """The sum has several peaks, so climb from several starts and keep the highest."""
    objective = squashed_objective(design, signs, nearness)
    starts = [
        fit_penalised(design, signs, balanced(nearness**power, signs), ridge=objective.ridge).line
        for power in (1, 4)
    ]
    medians = [np.median(design[:, signs == sign], axis=1) for sign in (1, -1)]
    between = medians[0] - medians[1]
    between[-1] = -between @ (medians[0] + medians[1]) / 2
    starts.append(between / max(1, float(np.linalg.norm(between[:-1]))))
    return max((objective.climb(start) for start in starts), key=lambda top: top.value).line


def balanced(weights: Floats, labels: Floats | Ints) -> Floats:
    """Weights that average 1 and give every class an equal say, so that a rare class is not given up."""
    codes = np.unique(labels, return_inverse=True)[1]
    totals = np.bincount(codes, weights)
    even: Floats = weights / totals[codes] * len(codes) / len(totals)
    return even
