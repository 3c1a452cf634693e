"""What `mahalanobis` and `mcd` share: all but the estimate of centre and covariance."""

from collections.abc import Callable, Sequence

import numpy as np

from farout.arrays import Floats
from farout.scoring.method import Settings
from farout.scoring.rowwise.blame import ALL_ALIKE, explainer, unjudged
from farout.scoring.rowwise.method import RowFit
from farout.scoring.threshold import Quantile
from farout.stats.collinearity import redundant_terms
from farout.stats.multivariate.blas import one_blas_thread
from farout.stats.multivariate.ellipsoid import FLAT, chi_square_surprise
from farout.stats.multivariate.scaling import by_median_deviation, fit_scaling, named
from farout.wording import count

QUANTILE = Quantile(0.975, "quantile of the chi-square distribution")

Distances = Callable[[Floats], tuple[Floats, list[str]]]  # scaled rows → squared distances, remarks


def chance(quantile: float, _: Settings) -> float:
    return 1 - quantile


def fit_distances(matrix: Floats, names: Sequence[str], distances: Distances) -> RowFit:
    scaling = fit_scaling(matrix, names, by_median_deviation)
    if len(matrix) < len(scaling.columns) + 2:
        return unjudged(matrix, "Too few rows to judge: a covariance needs two more rows than columns.")
    if not len(scaling.columns):
        return unjudged(matrix, ALL_ALIKE)
    scaled = scaling(matrix)
    with one_blas_thread(scaled):
        independent = ~redundant_terms(np.vstack([scaled.T, np.ones(len(scaled))]), FLAT)[:-1]
        squares, remarks = distances(scaled if independent.all() else scaled[:, independent])
    freedom = int(independent.sum())
    if not independent.all():
        remarks.append(
            f"Left out as redundant, being a linear combination of other columns: "
            f"{named(names, scaling.columns[~independent])}. "
            f"That leaves {count(freedom, 'degree')} of freedom."
        )
    scores = chi_square_surprise(squares, freedom)
    if np.mean(scores > QUANTILE.cut(0.999)) > 0.25:
        remarks.append("These rows are far from one normal cloud, as this method assumes; try joint.")
    return RowFit(scores, explainer(matrix, names, scaling, scores), [*scaling.remarks, *remarks])
