"""The classical distance from the mean. `mcd` shares all but the estimate of centre and covariance."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from farout.arrays import Bools, Floats, Ints
from farout.methods.rowwise.ellipsoid import FLAT, Ellipsoid
from farout.methods.rowwise.fit import Learned, Remarks, Stack
from farout.methods.rowwise.method import RowMethod
from farout.methods.rowwise.scaling import by_median_deviation, by_pattern
from farout.scoring.method import Settings
from farout.scoring.threshold import Quantile
from farout.stats.collinearity import redundant_terms
from farout.wording import count

QUANTILE = Quantile(0.975, "quantile of the chi-square distribution")
FAR, MOST_FAR = 0.999, 0.25  # a quantile, and the share of rows past it that shows the model to be wrong


def chance(quantile: float, _: Settings) -> float:
    return 1 - quantile


def too_few(rows: int, columns: int) -> str | None:
    return "a covariance needs two more rows than columns" if rows < columns + 2 else None


@dataclass(frozen=True)
class Model:
    parts: list[tuple[Ints, Bools, Ellipsoid]]  # tables, the columns that they need, and their estimates

    def scores(self, scaled: Floats) -> Floats:
        scores = np.empty(scaled.shape[:2])
        for tables, needed, estimate in self.parts:
            squares = estimate.squared_distances(_part(scaled, tables, needed))
            scores[tables] = chi_square_surprise(squares, int(needed.sum()))
        return scores


def classical(scaled: Floats) -> tuple[Ellipsoid, Remarks]:
    _, rows, columns = scaled.shape
    farthest_possible = chi_square_surprise(np.array([(rows - 1) ** 2 / rows]), columns)[0]
    remark = f"Too few rows for any distance to pass the {QUANTILE.default} quantile."
    return Ellipsoid.around(scaled), {remark: farthest_possible <= QUANTILE.as_score(QUANTILE.default)}


def fit_distances(stack: Stack, estimator: Callable[[Floats], tuple[Ellipsoid, Remarks]]) -> Learned:
    scaled, parts = stack.scaled(), []
    redundant = redundant_terms(np.concatenate([scaled.mT, np.ones_like(scaled.mT[:, :1])], axis=1), FLAT)
    remarks: dict[str, Bools] = {}
    for needed, tables in by_pattern(~redundant[:, :-1]):
        estimate, own = estimator(_part(scaled, tables, needed))
        parts.append((tables, needed, estimate))
        left_out = (
            f"Left out as redundant, being a linear combination of other columns: {stack.named(~needed)}. "
            f"That leaves {count(int(needed.sum()), 'degree')} of freedom."
        )
        for remark, holds in {**own, left_out: not needed.all()}.items():
            remarks.setdefault(remark, np.zeros(len(scaled), bool))[tables] = holds
    model = Model(parts)
    scores = stack.measured(model.scores)
    many = np.mean(scores > QUANTILE.as_score(FAR), axis=1) > MOST_FAR
    advice = "These rows are far from one normal cloud, as this method assumes; try joint."
    return Learned(model, scores, {**remarks, advice: many})


def _part(scaled: Floats, tables: Ints, columns: Bools) -> Floats:
    return scaled if len(tables) == len(scaled) and columns.all() else scaled[tables][..., columns]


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
