"""The classical distance from the mean, allowing for correlations."""

from collections.abc import Sequence

import numpy as np

from farout.arrays import Floats
from farout.scoring.method import Settings
from farout.scoring.rowwise.chi_square import QUANTILE, chance, fit_distances
from farout.scoring.rowwise.method import RowFit, RowMethod
from farout.stats.multivariate.ellipsoid import Ellipsoid, chi_square_surprise


def fit(matrix: Floats, names: Sequence[str], settings: Settings) -> RowFit:
    return fit_distances(matrix, names, classical_distances)


def classical_distances(scaled: Floats) -> tuple[Floats, list[str]]:
    rows, columns = scaled.shape
    farthest_possible = np.array([(rows - 1) ** 2 / rows])
    remarks = []
    if chi_square_surprise(farthest_possible, columns)[0] <= QUANTILE.cut(QUANTILE.default):
        remarks.append(f"Too few rows for any distance to pass the {QUANTILE.default} quantile.")
    return Ellipsoid.around(scaled).squared_distances(scaled), remarks


METHOD = RowMethod(
    name="mahalanobis",
    purpose="classical distance from the mean",
    source="Mahalanobis (1936)",
    statement=(
        "rows whose squared Mahalanobis distance from the mean exceeded the {threshold} quantile "
        "of the chi-square distribution"
    ),
    threshold=QUANTILE,
    chance=chance,
    fit=fit,
)
