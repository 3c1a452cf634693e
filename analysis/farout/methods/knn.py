"""The distance to a row's k-th nearest neighbour."""

from collections.abc import Sequence

import numpy as np

from farout.arrays import Floats
from farout.scoring.method import Param, Settings
from farout.scoring.rowwise.method import RowFit, RowMethod
from farout.scoring.rowwise.tail_fit import REACH, SEED, Oddness, fit_tail
from farout.stats.multivariate.neighbours import Scorer, distinct_rows, measure, search_options
from farout.stats.multivariate.scaling import Scaling


def fit(matrix: Floats, names: Sequence[str], settings: Settings) -> RowFit:
    from sklearn.neighbors import NearestNeighbors

    k, seed = settings["k"], settings["seed"]

    def learn(reference: Floats) -> tuple[Floats, Scorer]:
        search = NearestNeighbors(**search_options(reference, k)).fit(reference)
        return search.kneighbors()[0][:, -1], lambda rows: search.kneighbors(rows)[0][:, -1]

    def oddness(scaled: Floats, scaling: Scaling) -> Oddness:
        _, twins = distinct_rows(scaled)
        distances, remarks = measure(scaled, twins, np.arange(len(scaled)), learn, seed)
        if len(scaled) <= k:
            remarks.append(f"Too few rows for {k} neighbours, so all the other rows were used.")
        return Oddness(distances, remarks, scaling.step.max())

    return fit_tail(matrix, names, oddness)


METHOD = RowMethod(
    name="knn",
    purpose="distance to the k-th nearest row",
    source="Ramaswamy, Rastogi and Shim (2000)",
    statement=(
        "rows whose distance to their k-th nearest neighbour (k = {k}, columns scaled by median and IQR) "
        "broke away from the tail of the other rows' distances, at threshold {threshold}"
    ),
    threshold=REACH,
    params=(Param("k", "the neighbour whose distance counts", int, 5, least=1), SEED),
    fit=fit,
)
