"""Filling a row's gaps from its other cells."""

import numpy as np

from farout.arrays import Bools, Floats, Ints

SHRINKAGE = 0.05  # of the correlations, which keeps the guesses tame
SWEEPS = 4


def fill_gaps(design: Floats, gaps: Bools, sample: Ints) -> None:
    """Put in each gap its expected value if the columns were jointly normal."""
    columns = design[:-1]
    holed = [(term, np.flatnonzero(gaps[term])) for term in np.flatnonzero(gaps.any(axis=1))]
    for _ in range(SWEEPS):
        some = columns[:, sample]
        centre = some.mean(axis=1)
        products = np.atleast_2d(np.cov(some, bias=True))
        precision = np.linalg.inv(products + np.diag(SHRINKAGE * products.diagonal() + 1e-9))
        for term, rows in holed:
            pull = precision[term] / precision[term, term]
            guess = columns[term, rows] - (pull @ columns[:, rows] - pull @ centre)
            columns[term, rows] = guess.clip(some[term].min(), some[term].max())
