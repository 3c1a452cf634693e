"""The isolation forest: unusual rows are cut off from the rest by few random splits."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from farout.arrays import Floats, Ints
from farout.scoring.method import Param, Settings
from farout.scoring.rowwise.fit import Learned, Stack
from farout.scoring.rowwise.method import SEED, RowMethod
from farout.scoring.rowwise.tail_fit import REACH, tail_remarks
from farout.stats.multivariate.calibration import limit
from farout.stats.multivariate.scaling import in_own_order


@dataclass
class Model:
    forests: list[Any]
    order: Ints
    signs: Floats
    limit: Floats | float = 1

    def arranged(self, scaled: Floats) -> Floats:
        return np.take_along_axis(scaled * self.signs[:, None], self.order[:, None], axis=2)

    def scores(self, scaled: Floats) -> Floats:
        pairs = zip(self.forests, self.arranged(scaled), strict=True)
        # The published score, 2^(-path length / its usual value), levels off below 1 and so has no tail.
        scores: Floats = -1 / np.log2([-forest.score_samples(rows) for forest, rows in pairs]) / self.limit
        return scores


def fit(stack: Stack, settings: Settings) -> Learned:
    from sklearn.ensemble import IsolationForest

    scaled, size, seed = stack.scaled(), settings["sample"], settings["seed"] % 2**32
    model = Model([], *in_own_order(scaled))
    for rows in model.arranged(scaled):
        forest = IsolationForest(n_estimators=settings["trees"], max_samples=min(size, len(rows)))
        model.forests.append(forest.set_params(random_state=seed).fit(rows))
    measures = stack.measured(model.scores)
    model.limit = limit(measures)
    sampled = (
        f"Each tree was grown on {size:,} of the rows. A lone far row then scores "
        "little more than those at the edge, and may be missed; try joint."
    )
    remarks = tail_remarks(stack, measures, {sampled: measures.shape[1] > size})
    return Learned(model, measures / model.limit, remarks)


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
