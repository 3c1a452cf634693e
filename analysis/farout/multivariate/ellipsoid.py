"""Distances that allow for the correlations between columns."""

import math
from dataclasses import dataclass

import numpy as np

from farout.arrays import Bools, Floats

RIDGE = 1e-12  # keeps a flat cloud's covariance invertible, and is too small to matter to any other
FLAT = 1e-10  # a column with less of its variance left unexplained by the others is redundant


@dataclass(frozen=True)
class Ellipsoid:
    """The mean and covariance of scaled rows. Leading axes, if any, hold several at once."""

    centre: Floats
    root: Floats  # the covariance's Cholesky factor

    @classmethod
    def around(cls, rows: Floats, added_variance: Floats | float = 0) -> "Ellipsoid":
        centre = rows.mean(axis=-2, keepdims=True)
        deviations = rows - centre
        covariance = deviations.mT @ deviations / (rows.shape[-2] - 1)
        variances = np.einsum("...ii->...i", covariance)
        variances += RIDGE * (variances + 1) + added_variance
        return cls(centre, np.linalg.cholesky(covariance))

    @property
    def whitener(self) -> Floats:
        """Deviations times this matrix are uncorrelated, with unit variance."""
        return np.linalg.inv(self.root).mT

    @property
    def log_determinant(self) -> Floats:
        total: Floats = 2 * np.log(np.einsum("...ii->...i", self.root)).sum(axis=-1)
        return total

    @property
    def is_flat(self) -> bool:
        return bool(np.square(self.whitener).sum(axis=-1).max() > 1 / FLAT)

    def squared_distances(self, rows: Floats) -> Floats:
        white = (rows - self.centre) @ self.whitener
        squares: Floats = np.einsum("...i,...i->...", white, white)
        return squares


def independent_columns(scaled: Floats) -> Bools:
    """Which columns are no linear combination of earlier ones."""
    # Shrinking far rows keeps every exact relation, and stops one wild row from making one up.
    weights = 1 / np.sqrt(1 + np.einsum("ij,ij->i", scaled, scaled))
    weighted = np.column_stack([weights, scaled * weights[:, None]])
    products = weighted.T @ weighted
    totals = products.diagonal().copy()
    unexplained = np.linalg.cholesky(products + np.diag(RIDGE * totals)).diagonal() ** 2
    independent: Bools = (unexplained > FLAT * totals)[1:]
    return independent


def chi_square_surprise(squares: Floats, freedom: int) -> Floats:
    """-log10 of the chi-square tail probability, also where that is too small for a float."""
    from scipy.special import chdtrc, hyperu

    tail = chdtrc(freedom, squares)
    far = tail < 1e-300
    logs = np.log(np.where(far, 1, tail))
    shape, half = freedom / 2, squares[far] / 2
    # The incomplete gamma function in terms of Tricomi's U (DLMF 8.5.3).
    logs[far] = shape * np.log(half) - half + np.log(hyperu(1, 1 + shape, half)) - math.lgamma(shape)
    surprise: Floats = np.abs(logs) / math.log(10)
    return surprise
