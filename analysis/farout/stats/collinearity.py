"""Which columns say nothing that the earlier ones don't."""

import numpy as np

from farout.arrays import Bools, Floats


def redundant_terms(design: Floats, least_share: float) -> Bools:
    """The terms of which the intercept and earlier terms leave no more than this share unexplained.

    `design` is scaled terms × rows, with the intercept last.
    """
    # Rows of equal length keep every exact relation, and stop one far row from making one up.
    even = design / np.linalg.norm(design, axis=0)
    products = even @ even.T
    root = np.zeros_like(products)  # a Cholesky factor that passes over the redundant terms
    redundant = np.zeros(len(design), bool)
    for term in range(-1, len(design) - 1):
        left = products[term] - root @ root[term]
        redundant[term] = left[term] <= least_share * products[term, term]
        if not redundant[term]:
            root[:, term] = left / np.sqrt(left[term])
    return redundant
