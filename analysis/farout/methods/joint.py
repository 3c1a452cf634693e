"""The row-wise default: odd combinations of ordinary values. docs/row-methods.md has the reasoning."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from farout.arrays import Floats, blocks
from farout.scoring.method import Settings
from farout.scoring.rowwise.blame import ALL_ALIKE, explainer, unjudged
from farout.scoring.rowwise.method import RowFit, RowMethod
from farout.scoring.rowwise.tail_fit import REACH, SEED, TOO_FEW
from farout.stats.multivariate.blas import one_blas_thread
from farout.stats.multivariate.calibration import FEWEST, limit, most_outliers
from farout.stats.multivariate.cloud import PANEL, Cloud, core_of
from farout.stats.multivariate.scaling import Scaling, by_ninth_decile, fit_scaling, sample
from farout.stats.multivariate.subsamples import Subsamples
from farout.work import in_parallel

SAMPLE = 4096  # rows that the model is fitted to
WILD = 4  # times its own column's limit: one value that far out flags its row
FINEST = 0.01  # subsample distances are float32, and below this mostly rounding


class Model:
    """What ordinary rows look like, as they are and with their tails drawn in by asinh."""

    def __init__(self, scaled: Floats, step: Floats, seed: int) -> None:
        random = np.random.default_rng(seed)
        from_median = np.nanmean(np.abs(scaled), axis=1)
        core = Cloud.around_core(scaled, step, from_median)
        distances = core.distances_left_out(scaled)
        apart = distances > limit(distances, core.grain, most=len(scaled) // 4)
        self.has_crowd_apart = apart.sum() > most_outliers(len(scaled))
        self.cloud = core.widened(scaled)
        self.usual_size = max(float(np.quantile(_sizes(scaled), 0.75)), 1)
        self.column_limits = np.array([_column_limit(*both) for both in zip(scaled.T, step, strict=True)])

        drawn_in, whole = np.arcsinh(scaled), np.arcsinh(self.cloud.filled(scaled))
        self.everyone = Subsamples(whole, random)
        # Having neighbours isn't enough to be ordinary, or a tight far bunch would be the most ordinary.
        doubt = np.where(apart, np.inf, self.everyone.distances(whole)[0] ** 2 * from_median)
        self.ordinary = Subsamples(whole[core_of(doubt)], random)
        # A rare value of a coarse column is too little to flag a row, but should raise its rank.
        self.drawn_in_cloud = Cloud.around_core(drawn_in, np.minimum(step, whole.std(axis=0)), doubt)

        # One for each measure that can flag a row. A limit is at least two grains.
        self.grains = self.cloud.grain, self.cloud.grain, max(step.max(), FINEST), WILD / 2

    def measure(self, scaled: Floats) -> Floats:
        """Five measures of each row: its oddness, which ranks it, and four that can flag it."""
        drawn_in = np.arcsinh(scaled)
        remoteness, _ = self.ordinary.distances(drawn_in)
        oddness = np.cbrt(remoteness**2 * self.drawn_in_cloud.distances(drawn_in))
        far = self.cloud.distances(scaled)
        # In long-tailed columns, rows that are merely large would hide a small one that breaks a relation.
        askew = far / np.maximum(_sizes(scaled) / self.usual_size, 1)
        _, alone = self.everyone.distances(drawn_in)
        # One column's long tail would hide a wild value in another.
        wild = np.fmax.reduce(np.abs(scaled) / self.column_limits, axis=1)
        return np.stack([oddness, far, askew, alone, wild])


def _column_limit(column: Floats, step: float) -> float:
    sizes = np.abs(column[~np.isnan(column)])
    return limit(sizes, step) if len(sizes) >= FEWEST else np.inf


def _sizes(scaled: Floats) -> Floats:
    sizes: Floats = np.sqrt(np.fmax(np.square(scaled), 0).sum(axis=1))
    return sizes


def fit(matrix: Floats, names: Sequence[str], settings: Settings) -> RowFit:
    seed = settings["seed"]
    if len(matrix) < FEWEST:
        return unjudged(matrix, TOO_FEW)
    scaling = fit_scaling(matrix, names, by_ninth_decile, sample(len(matrix), 4 * SAMPLE, seed))
    if not len(scaling.columns):
        return unjudged(matrix, ALL_ALIKE)
    judged = np.flatnonzero(~np.isnan(matrix)[:, scaling.columns].all(axis=1))
    if len(judged) < FEWEST:
        return unjudged(matrix, TOO_FEW)

    with one_blas_thread(matrix):
        model = Model(scaling(matrix[judged[sample(len(judged), SAMPLE, seed)]]), scaling.step, seed)
        measures = _measure_in_blocks(matrix, scaling, model)
    scores = np.full(len(matrix), np.nan)
    scores[judged] = _scores(measures if len(judged) == len(matrix) else measures[:, judged], model.grains)

    remarks = list(scaling.remarks)
    if model.has_crowd_apart:
        remarks.append("Some rows lie apart from the rest, but are too many to be outliers. Try --by.")
    if len(scaling.columns) > PANEL:
        remarks.append(f"Correlations were sought only within sets of up to {PANEL} columns.")
    return RowFit(scores, explainer(matrix, names, scaling, scores), remarks)


def _measure_in_blocks(matrix: Floats, scaling: Scaling, model: Model) -> Floats:
    rows, columns = matrix.shape
    parts = list(blocks(rows, min(max((1 << 20) // columns, 64), 8192)))
    measured = in_parallel(
        lambda part: model.measure(scaling(matrix[part])), parts, "Scoring rows", len(parts)
    )
    measures = np.empty((1 + len(model.grains), rows))
    for part, block in zip(parts, measured, strict=True):
        measures[:, part] = block
    return measures


def _scores(measures: Floats, grains: Sequence[float]) -> Floats:
    """Rows past a limit score how far past it they are. The rest follow, in order of oddness."""
    oddness, *tests = measures
    reach = reduce(np.maximum, (test / limit(test, grain) for test, grain in zip(tests, grains, strict=True)))
    within = reach <= 1
    closest_call = reach[within].max()
    scores: Floats = np.where(within, oddness / max(oddness[within].max(), 1e-100) * closest_call, reach)
    return scores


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
    takes_gaps=True,
)
