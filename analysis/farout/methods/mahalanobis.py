"""The classical distance from the mean, allowing for correlations."""

from farout.scoring.method import Settings
from farout.scoring.rowwise.chi_square import QUANTILE, chance, classical, fit_distances, too_few
from farout.scoring.rowwise.fit import Learned, Stack
from farout.scoring.rowwise.method import RowMethod
from farout.stats.multivariate.scaling import by_median_deviation


def fit(stack: Stack, settings: Settings) -> Learned:
    return fit_distances(stack, classical)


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
    spread=by_median_deviation,
    too_few=too_few,
)
