"""Robust distance: the reweighted minimum covariance determinant, as in R's robustbase::covMcd."""

import math
from typing import NamedTuple

import numpy as np

from farout.arrays import Floats
from farout.methods.rowwise.ellipsoid import Ellipsoid
from farout.methods.rowwise.fast_mcd import STARTS, half_size, tightest_half
from farout.methods.rowwise.fit import Learned, Remarks, Stack
from farout.methods.rowwise.mahalanobis import QUANTILE, chance, classical, fit_distances, too_few
from farout.methods.rowwise.method import SEED, RowMethod
from farout.methods.rowwise.scaling import by_median_deviation
from farout.scoring.method import Settings

KEPT = 0.975  # the share of normal rows that the reweighting keeps
ROWS_A_COLUMN = 5  # with fewer, some half of the rows has a small determinant by chance
ALL_STARTS = 250_000  # shared among the groups, so that thousands of them take seconds
FEWEST_STARTS = 25


class SmallSampleBias(NamedTuple):
    """How far an estimate falls short in small samples: the curves of Pison, Van Aelst and Willems (2002)."""

    one_column: tuple[float, float]  # a and b of exp(a) / rows^b
    two_columns: tuple[float, float]
    at_twice_square: tuple[float, float]  # a and b of a / columns^b, where rows = 2 columns²
    at_thrice_square: tuple[float, float]

    def factor(self, rows: int, columns: int) -> float:
        """The share of the true variance that is left; not above 0 where the curves no longer hold."""
        if columns <= 2:
            a, b = self.one_column if columns == 1 else self.two_columns
            return 1 - math.exp(a) / math.pow(rows, b)
        twice, thrice = (a / math.pow(columns, b) for a, b in (self.at_twice_square, self.at_thrice_square))
        return 1 - twice * math.pow(2 * columns**2 / rows, math.log(twice / thrice) / math.log(3 / 2))


RAW = SmallSampleBias(
    (0.262024211897096, 0.604756680630497),
    (0.673292623522027, 0.691365864961895),
    (1.42764571687802, 1.26263336932151),
    (1.06141115981725, 1.28907991440387),
)
REWEIGHTED = SmallSampleBias(
    (1.11098143415027, 1.5182890270453),
    (3.11101712909049, 1.91401056721863),
    (1.02842572724793, 1.67659883081926),
    (0.26800273450853, 1.35968562893582),
)


def fit(stack: Stack, settings: Settings) -> Learned:
    starts = min(max(ALL_STARTS // stack.all_groups, FEWEST_STARTS), STARTS)
    learned = fit_distances(stack, lambda scaled: reweighted(scaled, settings["seed"], starts))
    fewer = f"With so many groups, each search had {starts} random starts, not {STARTS}."
    return learned._replace(remarks={**learned.remarks, fewer: starts < STARTS})


def reweighted(scaled: Floats, seed: int, starts: int) -> tuple[Ellipsoid, Remarks]:
    from scipy.special import chdtr, chdtri

    _, rows, columns = scaled.shape

    def consistency(share: float) -> float:
        """The part of the variance of normal rows that their innermost `share` has."""
        return float(chdtr(columns + 2, chdtri(columns, 1 - share))) / share

    plain, plain_remarks = classical(scaled)
    fallback = "so the classical mean and covariance were used."
    raw_factor, final_factor = RAW.factor(rows, columns), REWEIGHTED.factor(rows, columns)
    if rows < 2 * columns or min(raw_factor, final_factor) <= 0:
        return plain, {f"Too few rows per column for a robust covariance, {fallback}": True, **plain_remarks}
    raw = tightest_half(scaled, seed, starts)
    squares = raw.squared_distances(scaled) * consistency(half_size(rows, columns) / rows) * raw_factor
    kept = (squares < chdtri(columns, 1 - KEPT)) | raw.is_flat[:, None]
    final = Ellipsoid.around(scaled, chosen=kept)
    correction = np.where(kept.all(axis=1), 1, consistency(KEPT) * final_factor)[:, None, None]
    flat = raw.is_flat | final.is_flat
    each = flat[:, None, None]
    centre = np.where(each, plain.centre, final.centre)
    return Ellipsoid(centre, np.where(each, plain.root, final.root / np.sqrt(correction))), {
        f"Half of the rows or more share a value or lie on one plane, {fallback}": flat,
        **{remark: flat & holds for remark, holds in plain_remarks.items()},
        f"Too few rows per column (under {ROWS_A_COLUMN}): mcd then flags many rows of clean data. "
        "Try joint.": ~flat & (rows < ROWS_A_COLUMN * columns),
    }


METHOD = RowMethod(
    name="mcd",
    purpose="robust distance from the centre",
    source="Rousseeuw and Van Driessen (1999)",
    statement=(
        "rows whose squared robust distance (reweighted minimum covariance determinant, seed {seed}) "
        "exceeded the {threshold} quantile of the chi-square distribution"
    ),
    threshold=QUANTILE,
    params=(SEED,),
    chance=chance,
    fit=fit,
    spread=by_median_deviation,
    too_few=too_few,
)
