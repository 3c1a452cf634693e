"""The isolation forest: unusual rows are cut off from the rest by few random splits."""

from dataclasses import dataclass, replace

import numpy as np

from farout.arrays import Floats
from farout.methods.rowwise.calibration import limit
from farout.methods.rowwise.fit import Learned, Stack
from farout.methods.rowwise.isolation import IsolationTree
from farout.methods.rowwise.method import SEED, RowMethod
from farout.methods.rowwise.scaling import in_own_order, sample
from farout.methods.rowwise.tail_fit import REACH, tail_remarks
from farout.scoring.method import Param, Settings
from farout.work import in_parallel

POOL = 16  # times `sample`: the rows that the trees draw theirs from


@dataclass(frozen=True)
class Model:
    """It keeps the rows and the seed, and grows the trees when asked: they are far larger than their rows."""

    pool: Floats
    trees: int
    size: int
    seed: int
    limit: Floats | float = 1

    def scores(self, scaled: Floats) -> Floats:
        order, signs = in_own_order(self.pool)
        pool, rows = (
            np.ascontiguousarray(np.take_along_axis(each * signs[:, None], order[:, None], axis=2))
            for each in (self.pool, scaled)
        )

        def path_lengths(tree: int) -> Floats:
            random = np.random.default_rng([self.seed, tree])
            drawn = random.choice(pool.shape[1], min(self.size, pool.shape[1]), replace=False)
            return IsolationTree(pool.take(drawn, axis=1), random).path_lengths(rows)

        trees = range(self.trees)
        is_large = rows.shape[1] > self.size
        found = (
            in_parallel(path_lengths, trees, "Scoring rows", len(trees))
            if is_large
            else map(path_lengths, trees)
        )
        # The published score, 2^(-path length / its usual value), levels off below 1 and so has no tail.
        scores: Floats = self.trees / sum(found, np.zeros(rows.shape[:2])) / self.limit
        return scores


def fit(stack: Stack, settings: Settings) -> Learned:
    scaled, size, seed = stack.scaled(), settings["sample"], settings["seed"]
    model = Model(scaled[:, sample(scaled.shape[1], POOL * size, seed)], settings["trees"], size, seed)
    measures = model.scores(scaled)
    model = replace(model, limit=limit(measures))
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
