"""The line with the largest squashed sum, or with more than two classes a line for each."""

import numpy as np
from scipy.special import expit

from farout.arrays import Bools, Floats, Ints
from farout.labels.binomial import Objective, fit_penalised
from farout.labels.margins import as_signs
from farout.labels.multinomial import fit_softmax, log_likelihood

RIDGE_PER_ROW = 0.002  # without a ridge the sum has no maximum: a longer w always scores more


def squash(margins: Floats) -> tuple[Floats, Floats, Floats]:
    chance = expit(np.clip(margins, -200, 200))
    slope = chance * (1 - chance)
    return chance, slope, slope * (2 * chance - 1)


def fit_squashed(
    design: Floats, labels: Ints, weights: Floats | Bools, start: Floats | None = None
) -> Floats:
    """The sum has several peaks. With no `start`, the search begins at the likelihood fit."""
    # Every class gets an equal say, so that a rare one is not given up.
    totals = np.bincount(labels, weights + 1e-12)
    classes, ridge = len(totals), RIDGE_PER_ROW * len(labels)
    weights = (weights + 1e-12) / totals[labels] * len(labels) / classes
    if classes == 2:
        signs = as_signs(labels)
        start = fit_penalised(design, signs, weights, ridge=ridge).line if start is None else start
        return Objective(squash, design, signs, weights, ridge).climb(start).line
    prior_sd = (4 * ridge / classes) ** -0.5  # with two classes, this would be the same penalty
    if start is None:
        start = fit_softmax(
            log_likelihood, design, labels, weights, prior_sd, np.zeros((classes, len(design)))
        )
    return fit_softmax(lambda chances: (chances, chances), design, labels, weights, prior_sd, start)
