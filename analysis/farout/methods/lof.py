"""The local outlier factor: how much sparser a row's surroundings are than its neighbours'."""

from collections.abc import Sequence

import numpy as np

from farout.arrays import Floats, Ints
from farout.scoring.method import Param, Settings
from farout.scoring.rowwise.method import RowFit, RowMethod
from farout.scoring.rowwise.tail_fit import REACH, SEED, Oddness, fit_tail
from farout.stats.multivariate.neighbours import Scorer, distinct_rows, measure, search_options
from farout.stats.multivariate.scaling import Scaling

SLIGHT = 0.5  # a difference between factors that means little


def fit(matrix: Floats, names: Sequence[str], settings: Settings) -> RowFit:
    from sklearn.neighbors import LocalOutlierFactor

    k, seed = settings["k"], settings["seed"]

    def oddness(scaled: Floats, scaling: Scaling) -> Oddness:
        firsts, twins = distinct_rows(scaled)
        remarks = []
        pool: Ints = np.arange(len(scaled))
        copies = np.bincount(twins)[twins]
        if copies.max() > min(k, len(pool) // 2):
            pool = firsts
            remarks.append(
                "Tied rows were counted once and scored alike, or their density would be infinite."
            )
        # With every other row as a neighbour, all rows have the same surroundings and none stands out.
        neighbours = k if k < len(pool) - 1 else max(len(pool) // 2, 1)
        if neighbours < k:
            remarks.append(f"Too few distinct rows for {k} neighbours, so half of the rows were used.")

        def learn(reference: Floats) -> tuple[Floats, Scorer]:
            model = LocalOutlierFactor(novelty=True, **search_options(reference, neighbours)).fit(reference)
            return -model.negative_outlier_factor_, lambda rows: -model.score_samples(rows)

        factors, sampled = measure(scaled, twins, pool, learn, seed)
        if pool is firsts:
            factors *= 1 + 1e-6 / copies  # of rows in like surroundings, the rarer ranks first
        # Ordinary factors lie about 1, so the tail is in the excess. Softplus keeps the order below 1.
        excess = np.logaddexp(0, 4 * (factors - 1)) / 4
        return Oddness(excess, [*remarks, *sampled], SLIGHT)

    return fit_tail(matrix, names, oddness)


METHOD = RowMethod(
    name="lof",
    purpose="rows in sparser places than their neighbours",
    source="Breunig, Kriegel, Ng and Sander (2000)",
    statement=(
        "rows whose local outlier factor (k = {k}, columns scaled by median and IQR) broke away "
        "from the tail of the other rows' factors, at threshold {threshold}"
    ),
    threshold=REACH,
    params=(Param("k", "the number of neighbours", int, 20, least=1), SEED),
    fit=fit,
)
