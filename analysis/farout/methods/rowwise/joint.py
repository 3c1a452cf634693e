"""The row-wise default, which finds odd combinations of ordinary values.

A robust Mahalanobis distance finds rows that are far out or that break a correlation. The distance to the
nearest row of a small subsample finds rows between clusters or off a curve. These two rank the rows. A long
tail can hide a row from both, so two more measures may flag it.
"""

import math

import numpy as np

from farout.arrays import Floats, Ints, blocks
from farout.messages import Message, Option
from farout.methods.auto import method as auto
from farout.methods.rowwise.ellipsoid import CORE, MOST_COLUMNS, Ellipsoid, robust_ellipsoid
from farout.methods.rowwise.fit import Learned, Remarks, Stack
from farout.methods.rowwise.method import SEED, RowMethod
from farout.methods.rowwise.scaling import by_ninth_decile, canonical_order, sample
from farout.methods.rowwise.tail import TAIL_THRESHOLD, limit, most_outliers
from farout.scoring.method import Settings

SAMPLE = 16_384  # rows that the model is fitted to; the seed matters only in a larger table
REFERENCE = 256  # rows that subsamples come from, so that the cost of a row doesn't grow with the table
SUBSAMPLE = 16  # rows: so few seldom include an outlier, so outliers can't hide each other
ROUNDING = 0.01  # subsample distances are float32, and smaller ones are mostly rounding error
AT_ONCE = 256  # rows, whose distances then stay in the cache


class Measures:
    """The four measures, fitted to a sample of each table's rows."""

    def __init__(self, stack: Stack, seed: int) -> None:
        scaled = stack.scaling(stack.values[:, sample(stack.values.shape[1], SAMPLE, seed)])
        _, rows, columns = scaled.shape
        # Until there is a better guess, a gap holds the median.
        from_median, filled = np.nanmean(np.abs(scaled), axis=2), np.nan_to_num(scaled)
        isolation = subsample_distances(scaled, _thinned(filled, from_median))
        # The ellipsoid starts from rows that have near neighbours and are central. Neighbours alone would
        # admit a tight cluster of outliers, which would then rank as the most ordinary rows.
        remoteness = isolation**2 * from_median

        # Correlations are estimated within sets of columns, so that cost is linear in the columns.
        order = canonical_order(scaled[0])[0] if columns > MOST_COLUMNS else np.arange(columns)
        step = stack.scaling.step
        self.ellipsoids: list[tuple[Ints, Ellipsoid]] = []
        for own in np.array_split(order, math.ceil(columns / MOST_COLUMNS)):
            ellipsoid = robust_ellipsoid(scaled[..., own], step[:, own], remoteness)
            self.ellipsoids.append((own, ellipsoid))
            filled[..., own] = ellipsoid.filled(scaled[..., own])
        self.reference = _thinned(filled, from_median)
        self.fences = _fences(scaled)
        self.usual_length = np.maximum(np.quantile(_lengths(scaled), CORE, axis=1, keepdims=True), 1)
        # A limit is at least two steps: of the coarsest column, or else the whole way to a fence.
        coarsest = np.maximum(step, ROUNDING).max(axis=1, keepdims=True)
        self.steps = np.stack([coarsest, coarsest, coarsest, np.full_like(coarsest, 0.5)])
        distances = self._mahalanobis(scaled)
        apart = distances > limit(distances, self.steps[0], most=rows // 4)
        self.many_apart = apart.sum(axis=1) > most_outliers(rows)

    def _mahalanobis(self, scaled: Floats) -> Floats:
        """Over the values that a row has. Each gap adds 1 to the square, as a value does on average."""
        squares = np.isnan(scaled).sum(axis=2, dtype=float)
        for own, ellipsoid in self.ellipsoids:
            squares += ellipsoid.squared_distances(ellipsoid.filled(scaled[..., own]))
        distances: Floats = np.sqrt(squares)
        return distances

    def __call__(self, scaled: Floats) -> Floats:
        distance = self._mahalanobis(scaled)
        # Among long-tailed columns, rows that are merely large would hide a small one that breaks a relation.
        for_its_size = distance / np.maximum(_lengths(scaled) / self.usual_length, 1)
        # One column's long tail would hide a gross value in another.
        low, high = self.fences
        gross = np.fmax.reduce(np.fmax(scaled / low, scaled / high), axis=2)
        return np.stack([distance, subsample_distances(scaled, self.reference), for_its_size, gross])


def _fences(scaled: Floats) -> Floats:
    """The low and the high fence that `auto` gives each column, shaped to divide the rows by."""
    tables, rows, columns = scaled.shape
    ordered = np.sort(np.where(np.isnan(scaled), np.inf, scaled).mT).reshape(-1, rows)
    low, high = auto.fit(ordered, {"samples": columns}).bounds(auto.FENCE)
    return np.stack([np.minimum(low, -1), np.maximum(high, 1)]).reshape(2, tables, 1, columns)


def _lengths(scaled: Floats) -> Floats:
    lengths: Floats = np.sqrt(np.fmax(np.square(scaled), 0).sum(axis=2))
    return lengths


class Model:
    """The measures, and the limits that all the table's rows give them."""

    def __init__(self, measures: Measures, measured: Floats) -> None:
        self.measures, self.limits = measures, limit(measured, measures.steps)
        over_limit = (measured / self.limits).max(axis=0)
        self.top_unflagged, self.top_rank = (
            each.max(axis=1, keepdims=True, where=over_limit <= 1, initial=1e-100)
            for each in (over_limit, _rank(measured))
        )

    def combined(self, measured: Floats) -> Floats:
        """A row past a limit scores its multiple of that limit. The rest follow, in order of rank."""
        over_limit: Floats = (measured / self.limits).max(axis=0)
        ranked = np.minimum(_rank(measured) / self.top_rank, 1) * self.top_unflagged
        return np.where(over_limit > 1, over_limit, ranked)

    def scores(self, scaled: Floats) -> Floats:
        return self.combined(self.measures(scaled))


def _rank(measured: Floats) -> Floats:
    """The geometric mean of the two distances, which ranks better than either."""
    mean: Floats = np.sqrt(measured[0] * measured[1])
    return mean


def _thinned(stack: Floats, keys: Floats) -> Floats:
    """At most REFERENCE of each table's rows, evenly spaced in the order of their keys."""
    rows = keys.shape[1]
    size = min(rows, REFERENCE)
    places = (2 * np.arange(size) + 1) * rows // (2 * size)
    return np.take_along_axis(stack, np.argsort(keys, kind="stable")[:, places, None], axis=1)


def subsample_distances(rows: Floats, reference: Floats) -> Floats:
    """Each row's mean distance to the nearest of about SUBSAMPLE random reference rows.

    The measure is Sugiyama and Borgwardt's (2013), but nothing is drawn: its mean over all subsamples is a
    weighted mean of the row's sorted distances. Values are compressed by asinh, so that no long tail rules
    the distance, and gaps are passed over.
    """
    # A reference row is the nearest if it joins the subsample and no nearer one does.
    chance = min(SUBSAMPLE / reference.shape[1], 0.5)
    weights = (1 - chance) ** np.arange(min(int(5 / chance), reference.shape[1] - 1), dtype=np.float32)
    rows, reference = np.arcsinh(rows, dtype=np.float32), np.arcsinh(reference, dtype=np.float32)

    # |x - r|² is |x|² plus the product of [x, 1] and [-2r, r²], where a gap has 0 for both x and 1.
    known, squared = ~np.isnan(rows), np.square(reference)
    rows[~known] = 0
    if known.all():  # the product is then half as long
        known, squared = known[..., :1], squared.sum(axis=2, keepdims=True)
    left = np.concatenate([rows, known], axis=2)
    right = np.concatenate([-2 * reference.mT, squared.mT], axis=1)
    lengths, totals = np.einsum("tij,tij->ti", rows, rows), np.empty(rows.shape[:2])
    for block in blocks(rows.shape[1], AT_ONCE):
        products = left[:, block] @ right
        products.sort()
        # The very nearest is skipped, as it may be the row itself.
        squares = products[..., 1 : len(weights) + 1] + lengths[:, block, None]
        totals[:, block] = np.einsum("tij,j->ti", np.sqrt(np.abs(squares)), weights)
    return totals / float(weights.sum())


def fit(stack: Stack, settings: Settings) -> Learned:
    measures = Measures(stack, settings["seed"])
    measured = stack.measured(measures)
    model, is_wide = Model(measures, measured), len(stack.scaling.columns) > MOST_COLUMNS
    too_many = Message(
        "Some rows lie apart from the rest, but are too many to be outliers. Try ", Option("by"), "."
    )
    remarks: Remarks = {
        too_many: measures.many_apart,
        f"Correlations were sought only within sets of up to {MOST_COLUMNS} columns.": is_wide,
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
    threshold=TAIL_THRESHOLD,
    params=(SEED,),
    fit=fit,
    spread=by_ninth_decile,
    scaling_rows=SAMPLE,
    takes_gaps=True,
)
