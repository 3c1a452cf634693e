"""The isolation forest: unusual rows are cut off from the rest by few random splits."""

from collections.abc import Sequence

import numpy as np

from farout.arrays import Floats, blocks
from farout.scoring.method import Param, Settings
from farout.scoring.rowwise.method import RowFit, RowMethod
from farout.scoring.rowwise.tail_fit import REACH, SEED, Oddness, fit_tail
from farout.stats.multivariate.scaling import Scaling, in_own_order
from farout.work import in_parallel


def fit(matrix: Floats, names: Sequence[str], settings: Settings) -> RowFit:
    from sklearn.ensemble import IsolationForest

    def oddness(scaled: Floats, scaling: Scaling) -> Oddness:
        order, signs = in_own_order(scaled)
        rows = (scaled * signs)[:, order]
        forest = IsolationForest(
            n_estimators=settings["trees"],
            max_samples=min(settings["sample"], len(rows)),
            random_state=settings["seed"] % 2**32,
        ).fit(rows)
        parts = [rows[block] for block in blocks(len(rows), 1 << 14)]
        scores = -np.concatenate(list(in_parallel(forest.score_samples, parts, "Scoring rows", len(parts))))
        remarks = []
        if len(rows) > settings["sample"]:
            remarks.append(
                f"Each tree was grown on {settings['sample']:,} of the rows. A lone far row then scores "
                "little more than those at the edge, and may be missed; try joint."
            )
        # The published score, 2^(-path length / its usual value), levels off below 1 and so has no tail.
        return Oddness(-1 / np.log2(scores), remarks)

    return fit_tail(matrix, names, oddness)


METHOD = RowMethod(
    name="iforest",
    purpose="rows that random splits isolate quickly",
    source="Liu, Ting and Zhou (2008)",
    statement=(
        "rows whose inverse path length in an isolation forest ({trees} trees, seed {seed}) broke away "
        "from the tail of the other rows', at threshold {threshold}"
    ),
    threshold=REACH,
    params=(
        Param("trees", "the number of trees", int, 100, least=1),
        # With the published 256, even a wild value goes unflagged in a table of a few thousand rows.
        Param("sample", "the rows that each tree is grown on", int, 8192, least=2),
        SEED,
    ),
    fit=fit,
)
