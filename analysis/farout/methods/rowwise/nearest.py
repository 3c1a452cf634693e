"""The nearest of a few thousand rows, to each of very many.

A matrix product gives every distance roughly. The nearest k rows then lie in the k bunches of rows whose
own nearest is least, so only a small part of the distances need be ordered.
"""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from farout.arrays import Floats, Ints, blocks

AT_ONCE = 64  # rows: their rough distances then stay in the cache
TOLERANCE = 1e-3  # of a squared distance; where rounding may pass it, a tree decides instead
Nearest = tuple[Floats, Ints]  # for each row, the distances to its neighbours, rising, and their places


class NearestRows:
    def __init__(self, reference: Floats) -> None:
        self._reference = reference

    def find(self, rows: Floats, k: int, precision: DTypeLike = np.float64) -> Nearest:
        places = self._roughly(rows, k, np.dtype(precision))
        squares = np.zeros(places.shape)
        for own, others in zip(rows.T, self._reference.T, strict=True):
            squares += (others[places] - own[:, None]) ** 2
        order = squares.argsort(axis=1, kind="stable")
        squares, places = np.take_along_axis(squares, order, 1), np.take_along_axis(places, order, 1)
        distances, farthest = np.sqrt(squares), squares[:, -1]
        # The product subtracts squared lengths, so it blurs rows that are far out and close together.
        blur = 4 * np.finfo(precision).eps * np.einsum("ij,ij->i", rows, rows)
        if (blurred := (blur > TOLERANCE * farthest) & (farthest > 0)).any():
            distances[blurred], places[blurred] = self._tree.query(rows[blurred], range(1, k + 1))
        return distances, places

    def _roughly(self, rows: Floats, k: int, precision: np.dtype[Any]) -> Ints:
        size, columns = self._reference.shape
        depth = math.isqrt(size // k)  # rows in a bunch: then both selections are about as long
        bunches = -(-size // depth)
        # With a 1 after each row, the product is the squared distance less the row's own squared length.
        others = np.zeros((depth * bunches, columns + 1), precision)
        others[:size, :-1], others[size:, -1] = -2 * self._reference, np.finfo(precision).max
        others[:size, -1] = np.einsum("ij,ij->i", self._reference, self._reference)
        extended = np.column_stack([rows, np.ones(len(rows))]).astype(precision)
        places = np.empty((len(rows), k), np.intp)
        for block in blocks(len(rows), AT_ONCE):
            rough = (others @ extended[block].T).reshape(depth, bunches, -1)
            each = np.arange(rough.shape[2])[:, None]
            best = rough.min(axis=0).T.argpartition(k - 1)[:, :k]
            chosen = rough.T[each, best].reshape(len(each), -1).argpartition(k - 1)[:, :k]
            places[block] = best[each, chosen // depth] + bunches * (chosen % depth)
        return places

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(self._reference)
