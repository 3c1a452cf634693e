"""A row's margin is y(w·x + b) with y = ±1: positive on the right side of a line, negative on the wrong."""

import numpy as np
from numpy.typing import ArrayLike

from farout.arrays import Bools, Floats, Ints


def as_signs(labels: Ints | Bools) -> Floats:
    return np.where(labels, 1.0, -1.0)


def margin_sum(margins: ArrayLike) -> float:
    """The plain sum, which one far row can decide."""
    return float(np.sum(np.asarray(margins, dtype=float)))


def squashed_sum(margins: ArrayLike) -> float:
    """The sum of σ(margin), in which no row counts for more than 1."""
    return float(np.sum(1 + np.tanh(np.asarray(margins, dtype=float) / 2)) / 2)
