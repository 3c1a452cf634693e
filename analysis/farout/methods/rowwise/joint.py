"""The row-wise default: odd combinations of ordinary values. docs/row-methods.md has the reasoning."""

import math

import numpy as np

from farout.arrays import Floats
from farout.methods.rowwise.calibration import FEWEST, limit, most_outliers
from farout.methods.rowwise.fit import Learned, Remarks, Stack
from farout.methods.rowwise.method import SEED, RowMethod
from farout.methods.rowwise.robust_covariance import CORE, PANEL, RobustCovariance, core_of
from farout.methods.rowwise.scaling import by_ninth_decile, sample
from farout.methods.rowwise.subsamples import Subsamples
from farout.methods.rowwise.tail_fit import REACH
from farout.scoring.method import Settings

SAMPLE = 4096  # rows that the model is fitted to
GROSS = 2  # times its own column's limit: the least at which one value flags its row
FINEST = 0.01  # subsample distances are float32, and below this mostly rounding


class Measures:
    """What ordinary rows look like, as they are and with their tails compressed by asinh."""

    def __init__(self, stack: Stack, seed: int) -> None:
        scaled = stack.scaling(stack.values[:, sample(stack.values.shape[1], SAMPLE, seed)])
        rows, step, random = scaled.shape[1], stack.scaling.step, np.random.default_rng(seed)
        core = RobustCovariance.around_core(scaled, step, np.nanmean(np.abs(scaled), axis=2))
        distances = core.distances_left_out(scaled)
        apart = distances > limit(distances, core.grain, most=rows // 4)
        self.has_crowd_apart = apart.sum(axis=1) > most_outliers(rows)
        self.covariance = core.widened(scaled)
        self.usual_length = np.maximum(np.quantile(_lengths(scaled), CORE, axis=1, keepdims=True), 1)
        self.column_limits = np.stack(list(map(_column_limit, np.moveaxis(scaled, 2, 0), step.T)), axis=2)

        filled = np.arcsinh(self.covariance.filled(scaled))
        self.everyone = Subsamples(filled, random)
        # Having neighbours isn't enough to be ordinary, or a tight far bunch would be the most ordinary.
        isolation = np.where(apart, np.inf, self.everyone.distances(filled)[0])
        ordinary = np.argsort(~core_of(isolation), kind="stable")[:, : math.ceil(CORE * rows), None]
        self.ordinary = Subsamples(np.take_along_axis(filled, ordinary, axis=1), random)
        # A rare value of a coarse column is too little to flag a row, but should raise its rank.
        self.compressed = RobustCovariance.around_core(
            np.arcsinh(scaled), np.minimum(step, filled.std(axis=1)), isolation
        )

        grain = self.covariance.grain
        # One for each measure that can flag a row. A limit is at least two grains.
        self.grains = np.stack(
            [
                np.full_like(grain, GROSS / 2),
                grain,
                grain,
                np.maximum(step.max(axis=1, keepdims=True), FINEST),
            ]
        )

    def __call__(self, scaled: Floats) -> Floats:
        """Five measures of each row: one that ranks it, and four that can flag it."""
        compressed = np.arcsinh(scaled)
        to_ordinary, _ = self.ordinary.distances(compressed)
        _, to_nearest = self.everyone.distances(compressed)
        distance = self.covariance.distances(scaled)
        rank = np.cbrt(to_ordinary**2 * self.compressed.distances(compressed))
        # In long-tailed columns, rows that are merely large would hide a small one that breaks a relation.
        relative = distance / np.maximum(_lengths(scaled) / self.usual_length, 1)
        # One column's long tail would hide a gross value in another.
        gross = np.fmax.reduce(np.abs(scaled) / self.column_limits, axis=2)
        return np.stack([rank, gross, distance, relative, to_nearest])


def _column_limit(column: Floats, step: Floats) -> Floats:
    known = ~np.isnan(column)
    counts, limits = known.sum(axis=1), np.full((len(column), 1), np.inf)
    for count in set(counts[counts >= FEWEST].tolist()):
        these = counts == count
        limits[these] = limit(np.abs(column[known & these[:, None]]).reshape(-1, count), step[these, None])
    return limits


def _lengths(scaled: Floats) -> Floats:
    lengths: Floats = np.sqrt(np.fmax(np.square(scaled), 0).sum(axis=2))
    return lengths


class Model:
    """The measures, and the limits that the table's own rows give them."""

    def __init__(self, measures: Measures, measured: Floats) -> None:
        self.measures, self.limits = measures, limit(measured[1:], measures.grains)
        over_limits = self._over_limits(measured)
        self.top_rank, self.top_unflagged = (
            each.max(axis=1, keepdims=True, where=over_limits <= 1, initial=1e-100)
            for each in (measured[0], over_limits)
        )

    def _over_limits(self, measured: Floats) -> Floats:
        over_limits: Floats = (measured[1:] / self.limits).max(axis=0)
        return over_limits

    def combined(self, measured: Floats) -> Floats:
        """Rows past a limit score how far past it they are. The rest follow, in order of rank."""
        over_limits = self._over_limits(measured)
        return np.where(
            over_limits > 1, over_limits, np.minimum(measured[0] / self.top_rank, 1) * self.top_unflagged
        )

    def scores(self, scaled: Floats) -> Floats:
        return self.combined(self.measures(scaled))


def fit(stack: Stack, settings: Settings) -> Learned:
    measures = Measures(stack, settings["seed"])
    measured = stack.measured(measures)
    model, crowd = Model(measures, measured), measures.has_crowd_apart
    is_wide = len(stack.scaling.columns) > PANEL
    remarks: Remarks = {
        "Some rows lie apart from the rest, but are too many to be outliers. Try --by.": crowd,
        f"Correlations were sought only within sets of up to {PANEL} columns.": is_wide,
    }
    return Learned(model, model.combined(measured), remarks)


METHOD = RowMethod(
    name="joint",
    purpose="odd combinations of ordinary values",
    source="farout, after Rousseeuw and Van Driessen (1999) and Sugiyama and Borgwardt (2013)",
    statement=(
        "rows whose robust Mahalanobis or nearest-neighbour distance (seed {seed}) broke away from the tail "
        "of the other rows' distances, at threshold {threshold}"
    ),
    threshold=REACH,
    params=(SEED,),
    fit=fit,
    spread=by_ninth_decile,
    scaling_rows=4 * SAMPLE,
    takes_gaps=True,
)
