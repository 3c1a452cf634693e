"""The row-wise default: odd combinations of ordinary values. docs/row-methods.md has the reasoning."""

import numpy as np

from farout.arrays import Floats
from farout.scoring.method import Settings
from farout.scoring.rowwise.fit import Learned, Remarks, Stack
from farout.scoring.rowwise.method import SEED, RowMethod
from farout.scoring.rowwise.tail_fit import REACH
from farout.stats.multivariate.calibration import FEWEST, limit, most_outliers
from farout.stats.multivariate.robust_covariance import PANEL, RobustCovariance, core_of
from farout.stats.multivariate.scaling import by_ninth_decile, sample
from farout.stats.multivariate.subsamples import Subsamples

SAMPLE = 4096  # rows that the model is fitted to
WILD = 4  # times its own column's limit: one value that far out flags its row
FINEST = 0.01  # subsample distances are float32, and below this mostly rounding


class Measures:
    """What ordinary rows look like, as they are and with their tails drawn in by asinh."""

    def __init__(self, scaled: Floats, step: Floats, seed: int) -> None:
        random = np.random.default_rng(seed)
        from_median = np.nanmean(np.abs(scaled), axis=1)
        core = RobustCovariance.around_core(scaled, step, from_median)
        distances = core.distances_left_out(scaled)
        apart = distances > limit(distances, core.grain, most=len(scaled) // 4)
        self.has_crowd_apart = apart.sum() > most_outliers(len(scaled))
        self.covariance = core.widened(scaled)
        self.usual_size = max(float(np.quantile(_sizes(scaled), 0.75)), 1)
        self.column_limits = np.array([_column_limit(*both) for both in zip(scaled.T, step, strict=True)])

        drawn_in, whole = np.arcsinh(scaled), np.arcsinh(self.covariance.filled(scaled))
        self.everyone = Subsamples(whole, random)
        # Having neighbours isn't enough to be ordinary, or a tight far bunch would be the most ordinary.
        doubt = np.where(apart, np.inf, self.everyone.distances(whole)[0] ** 2 * from_median)
        self.ordinary = Subsamples(whole[core_of(doubt)], random)
        # A rare value of a coarse column is too little to flag a row, but should raise its rank.
        self.drawn_in_covariance = RobustCovariance.around_core(
            drawn_in, np.minimum(step, whole.std(axis=0)), doubt
        )

        # One for each measure that can flag a row. A limit is at least two grains.
        self.grains = self.covariance.grain, self.covariance.grain, max(step.max(), FINEST), WILD / 2

    def measure(self, scaled: Floats) -> Floats:
        """Five measures of each row: one that ranks it, and four that can flag it."""
        drawn_in = np.arcsinh(scaled)
        remoteness, _ = self.ordinary.distances(drawn_in)
        rank = np.cbrt(remoteness**2 * self.drawn_in_covariance.distances(drawn_in))
        far = self.covariance.distances(scaled)
        # In long-tailed columns, rows that are merely large would hide a small one that breaks a relation.
        askew = far / np.maximum(_sizes(scaled) / self.usual_size, 1)
        _, alone = self.everyone.distances(drawn_in)
        # One column's long tail would hide a wild value in another.
        wild = np.fmax.reduce(np.abs(scaled) / self.column_limits, axis=1)
        return np.stack([rank, far, askew, alone, wild])


def _column_limit(column: Floats, step: float) -> float:
    sizes = np.abs(column[~np.isnan(column)])
    return limit(sizes, step).item() if len(sizes) >= FEWEST else np.inf


def _sizes(scaled: Floats) -> Floats:
    sizes: Floats = np.sqrt(np.fmax(np.square(scaled), 0).sum(axis=1))
    return sizes


class Model:
    def __init__(self, stack: Stack, seed: int) -> None:
        drawn = stack.scaling(stack.values[:, sample(stack.values.shape[1], SAMPLE, seed)])
        self.tables = [Measures(*both, seed) for both in zip(drawn, stack.scaling.step, strict=True)]

    def measure(self, scaled: Floats) -> Floats:
        return np.stack([own.measure(rows) for own, rows in zip(self.tables, scaled, strict=True)], axis=1)

    def calibrate(self, measures: Floats) -> None:
        self.limits = limit(measures[1:], np.array([table.grains for table in self.tables]).T[..., None])
        reach = (measures[1:] / self.limits).max(axis=0)
        self.top_rank, self.closest_call = (
            each.max(axis=1, keepdims=True, where=reach <= 1, initial=1e-100) for each in (measures[0], reach)
        )

    def combined(self, measures: Floats) -> Floats:
        """Rows past a limit score how far past it they are. The rest follow, in order of rank."""
        reach = (measures[1:] / self.limits).max(axis=0)
        ranked = np.minimum(measures[0] / self.top_rank, 1) * self.closest_call
        scores: Floats = np.where(reach > 1, reach, ranked)
        return scores

    def scores(self, scaled: Floats) -> Floats:
        return self.combined(self.measure(scaled))


def fit(stack: Stack, settings: Settings) -> Learned:
    model = Model(stack, settings["seed"])
    measures = stack.measured(model.measure)
    model.calibrate(measures)
    crowd = np.array([table.has_crowd_apart for table in model.tables])
    remarks: Remarks = {
        "Some rows lie apart from the rest, but are too many to be outliers. Try --by.": crowd,
        f"Correlations were sought only within sets of up to {PANEL} columns.": len(stack.scaling.columns)
        > PANEL,
    }
    return Learned(model, model.combined(measures), remarks)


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
