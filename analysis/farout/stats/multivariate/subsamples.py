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
        size = min(max(pool.shape[1] // 4, 1), SIZE)
        hands = min(pool.shape[1] // size, SUBSAMPLES)
        deals = [random.permutation(pool.shape[1])[: size * hands] for _ in range(SUBSAMPLES // hands)]
        self.shape = len(deals), hands
        used, self.dealt = np.unique(np.reshape(deals, (-1, size)).T, return_inverse=True)  # place, hand
        self.pool = pool[:, used].astype(np.float32)

    def distances(self, rows: Floats) -> tuple[Floats, Floats]:
        """Each row's mean distance to the subsamples, and its distance to the nearest of them.

        Both pass over the very nearest subsample of each deal, as that may hold the row itself.
        Distances cover only the values that a row has.
        """
        values, dealt = rows.mT.astype(np.float32), self.pool[:, self.dealt]
        known, lengths = ~np.isnan(values), np.square(dealt)
        if known.all():
            known, lengths = known[:, :1], lengths.sum(axis=-1, keepdims=True)
        else:
            values[~known] = 0
        # |x - r|² is |x|² plus the product of [x, 1] and [-2r, |r|²].
        factors, terms = (
            np.concatenate([-2 * dealt, lengths], axis=-1),
            np.concatenate([values, known], axis=1),
        )
        squares = np.empty((len(rows), self.dealt.shape[1], rows.shape[1]), np.float32)
        for block in blocks(rows.shape[1], AT_ONCE):
            np.min(factors @ np.ascontiguousarray(terms[:, None, :, block]), axis=1, out=squares[..., block])
        squares += np.einsum("tij,tij->tj", values, values)[:, None]
        nearest = np.sqrt(np.maximum(squares, 0, out=squares), out=squares).reshape(
            len(rows), *self.shape, -1
        )

        first, second = nearest[:, :, 0], np.full_like(nearest[:, :, 0], np.inf)
        for hand in np.moveaxis(nearest, 2, 0)[1:]:
            first, second = np.minimum(first, hand), np.minimum(second, np.maximum(first, hand))
        mean = (nearest.sum(axis=2) - first).mean(axis=1, dtype=np.float64) / (self.shape[1] - 1)
        return mean, second.mean(axis=1, dtype=np.float64)
