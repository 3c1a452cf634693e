"""Which columns say nothing that the earlier ones don't."""

import numpy as np

from farout.arrays import Bools, Floats


def redundant_terms(design: Floats, least_share: float) -> Bools:
    """The terms of which the intercept and earlier terms leave no more than this share unexplained.

    `design` is scaled terms × rows, with the intercept last. Leading axes, if any, hold several at once.
    """
    # Rows of equal length keep every exact relation, and stop one far row from making one up.
    even = design / np.linalg.norm(design, axis=-2, keepdims=True)
    products = even @ even.mT
    root = np.zeros_like(products)  # a Cholesky factor that passes over the redundant terms
    redundant = np.zeros(design.shape[:-1], bool)
    for term in range(-1, design.shape[-2] - 1):
        left = products[..., term] - (root @ root[..., term, :, None])[..., 0]
        redundant[..., term] = left[..., term] <= least_share * products[..., term, term]
        root[..., term] = left / np.sqrt(np.where(redundant[..., term], np.inf, left[..., term]))[..., None]
    return redundant
