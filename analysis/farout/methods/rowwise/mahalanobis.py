"""The classical distance from the mean, allowing for correlations."""

from farout.methods.rowwise.chi_square import QUANTILE, chance, classical, fit_distances, too_few
from farout.methods.rowwise.method import RowMethod
from farout.methods.rowwise.scaling import by_median_deviation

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
    fit=lambda stack, _: fit_distances(stack, classical),
    spread=by_median_deviation,
    too_few=too_few,
)
