"""A row's margin is y(w·x + b) with y = ±1: positive on the right side of a line, negative on the wrong."""

import numpy as np
from numpy.typing import ArrayLike

from farout.arrays import Bools, Floats, Ints
from farout.labels.logistic.softmax import AnyFloats, of_labels, one_hot

LARGEST_EXPONENT = 700  # e to a larger power overflows


def as_signs(labels: Ints | Bools) -> Floats:
    return np.where(labels, 1.0, -1.0)


def sigmoid(values: Floats) -> Floats:
    odds_against: Floats = np.exp(-np.clip(values, -LARGEST_EXPONENT, LARGEST_EXPONENT))
    return 1 / (1 + odds_against)


def class_scores(by_line: Floats) -> Floats:
    """A row of scores for each class. One line alone sets a second class against a first that scores 0."""
    scores = np.atleast_2d(by_line)
    return np.vstack([np.zeros_like(scores), scores]) if len(scores) == 1 else scores


def label_margins(scores: AnyFloats, labels: Ints) -> AnyFloats:
    """The log-odds of each row's label, which is the margin for any number of classes."""
    others = np.where(one_hot(labels, len(scores)), -np.inf, scores)
    top = others.max(axis=0)
    margins: AnyFloats = of_labels(scores, labels) - top - np.log(np.exp(others - top).sum(axis=0))
    return margins


def margin_sum(margins: ArrayLike) -> float:
    """The plain sum, which one far row can decide."""
    return float(np.sum(np.asarray(margins, dtype=float)))


def squashed_sum(margins: ArrayLike) -> float:
    """The sum of σ(margin), in which no row counts for more than 1."""
    return float(np.sum(sigmoid(np.asarray(margins, dtype=float))))
