"""Distances to the nearest row in each of many small subsamples (Sugiyama and Borgwardt, 2013).

A small subsample seldom holds an outlier, so a bunch of them can't vouch for each other, and the cost of
a row doesn't grow with the table.
"""

import numpy as np

from farout.arrays import Floats, blocks

SUBSAMPLES = 32
SIZE = 16
AT_ONCE = 512  # rows: their distances then stay in the cache


class Subsamples:
    def __init__(self, pool: Floats, random: np.random.Generator) -> None:
        """Deal the rows of `pool` into subsamples; a small pool is shuffled and dealt several times."""
        size = min(max(len(pool) // 4, 1), SIZE)
        hands = min(len(pool) // size, SUBSAMPLES)
        deals = [random.permutation(len(pool))[: size * hands] for _ in range(SUBSAMPLES // hands)]
        self.shape = len(deals), hands
        rows = pool[np.reshape(deals, (-1, size)).T].astype(np.float32)  # place in the hand, hand, column
        # |x - r|² is |x|² plus the product of [x, 1] and [-2r, |r|²].
        self.factors = np.concatenate([-2 * rows, np.square(rows).sum(axis=-1, keepdims=True)], axis=-1)
        self.factors_with_gaps = np.concatenate([-2 * rows, np.square(rows)], axis=-1)

    def distances(self, rows: Floats) -> tuple[Floats, Floats]:
        """Each row's mean distance to the subsamples, and its distance to the nearest of them.

        Both pass over the very nearest subsample of each deal, as that may hold the row itself.
        Distances cover only the values that a row has.
        """
        values = rows.T.astype(np.float32)
        gaps = np.isnan(values)
        if gaps.any():
            values[gaps] = 0
            factors, known = self.factors_with_gaps, ~gaps
        else:
            factors, known = self.factors, np.ones((1, len(rows)), bool)
        terms = np.concatenate([values, known])
        squares = np.empty((factors.shape[1], len(rows)), np.float32)
        for block in blocks(len(rows), AT_ONCE):
            np.min(factors @ np.ascontiguousarray(terms[:, block]), axis=0, out=squares[:, block])
        squares += np.einsum("ij,ij->j", values, values)
        nearest = np.sqrt(np.maximum(squares, 0, out=squares), out=squares).reshape(*self.shape, -1)

        first, second = nearest[:, 0], np.full_like(nearest[:, 0], np.inf)
        for hand in nearest.swapaxes(0, 1)[1:]:
            first, second = np.minimum(first, hand), np.minimum(second, np.maximum(first, hand))
        mean = (nearest.sum(axis=1) - first).mean(axis=0, dtype=np.float64) / (self.shape[1] - 1)
        return mean, second.mean(axis=0, dtype=np.float64)
