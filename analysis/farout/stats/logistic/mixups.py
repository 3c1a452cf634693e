"""Pairs of classes, one of which is taken for the other far more often than the rest are."""

import math

import numpy as np

from farout.arrays import Floats
from farout.stats.logistic.noise import Labelled
from farout.stats.logistic.softmax import Singles, softmax

UNUSUAL = 3.0  # the log-likelihood by which a pair must stand out, beyond what choosing among pairs gives
STEADY = 0.4  # of a mix-up's rate must remain among the surest rows
MOST = 0.4  # of a class may bear other labels


def find_mixups(scores: Singles, sample: Labelled) -> Floats:
    """For each class and label, how often the one gets the other, or 0 where that is nothing special.

    Overlap fades with distance from the boundary and a mix-up does not, so it shows in a class's surest half.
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
    unusual = (seen > 2 * expected) & (deviance > UNUSUAL + math.log(others.sum()))
    steady = (rates > STEADY * overall) & (rates.sum(axis=1, keepdims=True) < MOST)
    return np.where(unusual & steady, rates, 0)
