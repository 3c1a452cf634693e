"""The isolation forest: unusual rows are cut off from the rest by few random splits.

The trees are grown a level at a time for a whole stack. scikit-learn's are as fast on one large table, but
cost a millisecond each however few the rows, which hundreds of groups can't afford.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from farout.arrays import Floats, Ints, blocks
from farout.methods.rowwise.fit import Learned, Remarks, Stack, tie_remarks
from farout.methods.rowwise.method import SEED, RowMethod
from farout.methods.rowwise.scaling import canonical_order, sample
from farout.methods.rowwise.tail import TAIL_THRESHOLD, limit
from farout.scoring.method import Param, Settings
from farout.work import in_parallel

POOL = 16  # times `sample`: the rows that the trees draw theirs from


def usual_path(rows: Ints) -> Floats:
    """The mean depth of a row in a tree that is grown to the end on this many."""
    many = np.maximum(rows, 2)
    depths: Floats = np.where(
        rows > 2, 2 * (np.log(many - 1) + np.euler_gamma - (many - 1) / many), rows == 2
    )
    return depths


class IsolationTree:
    """Nodes are numbered through all the tables of a level, so node i has the children 2i and 2i + 1."""

    def __init__(self, stack: Floats, random: np.random.Generator) -> None:
        tables, rows, columns = stack.shape
        values, starts = stack.ravel(), np.arange(tables * rows) * columns
        nodes, depths, counts = np.arange(tables).repeat(rows), np.zeros(tables), np.full(tables, rows)
        self.levels: list[tuple[Ints, Floats]] = []  # each node's column and cut
        unsettled = counts > 1
        for level in range(math.ceil(math.log2(rows))):
            order = random.permutation(columns)
            first = np.tile(random.integers(columns, size=1 << level), tables)
            column, low, high = order[first], np.zeros(len(first)), np.zeros(len(first))
            # A node takes the first column, in a random order, in which its rows differ.
            for attempt in range(columns):
                own = np.flatnonzero(unsettled[nodes])
                if not len(own):
                    break
                column = np.where(unsettled, order[(first + attempt) % columns], column)
                low, high = np.where(unsettled, np.inf, low), np.where(unsettled, -np.inf, high)
                owners = nodes[own]
                cells = values[starts[own] + column[owners]]
                np.minimum.at(low, owners, cells)
                np.maximum.at(high, owners, cells)
                unsettled &= low == high
            splits = low < high
            cut = np.where(splits, low + np.tile(random.random(1 << level), tables) * (high - low), np.inf)
            self.levels.append((column, cut))
            nodes = 2 * nodes + (values[starts + column[nodes]] > cut[nodes])
            depths, counts = (depths + splits).repeat(2), np.bincount(nodes, minlength=2 * len(cut))
            unsettled = splits.repeat(2) & (counts > 1)
        self.leaves = depths + usual_path(counts)

    def path_lengths(self, stack: Floats) -> Floats:
        tables, rows, columns = stack.shape
        values, lengths = stack.ravel(), np.empty(tables * rows)
        for block in blocks(len(lengths), 1 << 14):
            places = np.arange(block.start, block.stop)
            nodes, starts = places // rows, places * columns
            for column, cut in self.levels:
                nodes += nodes + (values.take(starts + column.take(nodes)) > cut.take(nodes))
            lengths[block] = self.leaves.take(nodes)
        return lengths.reshape(tables, rows)


@dataclass(frozen=True)
class Model:
    """It keeps the rows and the seed, and grows the trees when asked: they are far larger than their rows."""

    pool: Floats
    trees: int
    size: int
    seed: int
    limit: Floats | float = 1

    def scores(self, scaled: Floats) -> Floats:
        order, signs = canonical_order(self.pool)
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
    remarks: Remarks = {sampled: measures.shape[1] > size, **tie_remarks(stack, measures)}
    return Learned(model, measures / model.limit, remarks)


METHOD = RowMethod(
    name="iforest",
    purpose="rows that random splits isolate quickly",
    source="Liu, Ting and Zhou (2008)",
    statement=(
        "rows whose inverse path length in an isolation forest ({trees} trees, seed {seed}) broke away "
        "from the tail of the other rows', at threshold {threshold}"
    ),
    threshold=TAIL_THRESHOLD,
    params=(
        Param("trees", "the number of trees", int, 100, least=1),
        # With the published 256, even a wild value goes unflagged in a table of a few thousand rows.
        Param("sample", "the rows that each tree is grown on", int, 8192, least=2),
        SEED,
    ),
    fit=fit,
)
