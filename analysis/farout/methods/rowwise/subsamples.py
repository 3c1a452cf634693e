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
        """Split the rows of `pool` into subsamples; a small one is shuffled and split again."""
        size = min(max(pool.shape[1] // 4, 1), SIZE)
        per_shuffle = min(pool.shape[1] // size, SUBSAMPLES)
        shuffles = [
            random.permutation(pool.shape[1])[: size * per_shuffle] for _ in range(SUBSAMPLES // per_shuffle)
        ]
        self.shape = len(shuffles), per_shuffle
        used, self.members = np.unique(
            np.reshape(shuffles, (-1, size)).T, return_inverse=True
        )  # place, subsample
        self.pool = pool[:, used].astype(np.float32)

    def distances(self, rows: Floats) -> tuple[Floats, Floats]:
        """Each row's mean distance to the subsamples, and its distance to the nearest of them.

        Both pass over the very nearest subsample of each shuffle, as that may hold the row itself.
        Distances cover only the values that a row has.
        """
        values, members = rows.mT.astype(np.float32), self.pool[:, self.members]
        known, lengths = ~np.isnan(values), np.square(members)
        if known.all():
            known, lengths = known[:, :1], lengths.sum(axis=-1, keepdims=True)
        else:
            values[~known] = 0
        # |x - r|² is |x|² plus the product of [x, 1] and [-2r, |r|²].
        factors, terms = (
            np.concatenate([-2 * members, lengths], axis=-1),
            np.concatenate([values, known], axis=1),
        )
        squares = np.empty((len(rows), self.members.shape[1], rows.shape[1]), np.float32)
        for block in blocks(rows.shape[1], AT_ONCE):
            np.min(factors @ np.ascontiguousarray(terms[:, None, :, block]), axis=1, out=squares[..., block])
        squares += np.einsum("tij,tij->tj", values, values)[:, None]
        nearest = np.sqrt(np.maximum(squares, 0, out=squares), out=squares).reshape(
            len(rows), *self.shape, -1
        )

        first, second = nearest[:, :, 0], np.full_like(nearest[:, :, 0], np.inf)
        for subsample in np.moveaxis(nearest, 2, 0)[1:]:
            first, second = np.minimum(first, subsample), np.minimum(second, np.maximum(first, subsample))
        mean = (nearest.sum(axis=2) - first).mean(axis=1, dtype=np.float64) / (self.shape[1] - 1)
        return mean, second.mean(axis=1, dtype=np.float64)
