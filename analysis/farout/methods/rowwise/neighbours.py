"""The search for nearest neighbours that `lof` and `knn` share."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from farout.arrays import Floats, Ints, blocks
from farout.methods.rowwise.scaling import sample
from farout.stats.blas import one_blas_thread
from farout.stats.repeats import repeats, row_hashes
from farout.work import in_parallel

REFERENCE = 10_000  # rows among which neighbours are sought
SAMPLED = "Neighbours were sought among a random {:,} of the rows (seed {})."
AT_ONCE = 64  # rows: their rough distances then stay in the cache
TOLERANCE = 1e-3  # of a squared distance; where rounding may pass it, a tree decides instead
Nearest = tuple[Floats, Ints]  # for each row, the distances to its neighbours, rising, and their places


class NearestRows:
    """A search among a few thousand rows, over twice as fast as scikit-learn's.

    A matrix product gives every distance roughly. The rows are dealt into buckets, and the nearest k must
    lie in the k buckets with the lowest minima, so only a small part of the distances need be ordered.
    """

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
        depth = math.isqrt(size // k)  # rows in a bucket: then both selections are about as long
        buckets = -(-size // depth)
        # With a 1 after each row, the product is the squared distance less the row's own squared length.
        others = np.zeros((depth * buckets, columns + 1), precision)
        others[:size, :-1], others[size:, -1] = -2 * self._reference, np.finfo(precision).max
        others[:size, -1] = np.einsum("ij,ij->i", self._reference, self._reference)
        extended = np.column_stack([rows, np.ones(len(rows))]).astype(precision)
        places = np.empty((len(rows), k), np.intp)
        for block in blocks(len(rows), AT_ONCE):
            rough = (others @ extended[block].T).reshape(depth, buckets, -1)
            each = np.arange(rough.shape[2])[:, None]
            best = rough.min(axis=0).T.argpartition(k - 1)[:, :k]
            chosen = rough.T[each, best].reshape(len(each), -1).argpartition(k - 1)[:, :k]
            places[block] = best[each, chosen // depth] + buckets * (chosen % depth)
        return places

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(self._reference)


class Neighbours:
    """The k nearest rows, among those in `pool` or a sample of them."""

    def __init__(self, scaled: Floats, pool: Ints, k: int, seed: int) -> None:
        self.scaled, self.reference = scaled, pool[sample(len(pool), REFERENCE, seed)]
        rows, k = scaled[self.reference], min(k, len(self.reference) - 1)
        self.k, self._nearest = k, NearestRows(rows)
        distances, places = self._nearest.find(rows, k + 1)
        others = places != np.arange(len(rows))[:, None]
        others[others.all(axis=1), 0] = False  # among many equal rows, any may stand for the row itself
        self.own = distances[others].reshape(-1, k), places[others].reshape(-1, k)

    def measure(self, originals: Ints, function: Callable[[Floats, Ints], Floats]) -> Floats:
        """A function of each row's distances to its neighbours, and of their places in the reference.

        Rows with the same entry in `originals` are measured once.
        """
        measures = np.full(len(originals), np.nan)
        measures[originals[self.reference]] = function(*self.own)
        left = np.flatnonzero(np.isnan(measures) & (originals == np.arange(len(originals))))
        parts = [left[block] for block in blocks(len(left), 1 << 12)]

        def measure(part: Ints) -> Floats:
            return function(*self._nearest.find(self.scaled[part], self.k, np.float32))

        with one_blas_thread(self.scaled):
            found = in_parallel(measure, parts, "Finding neighbours", len(parts))
            for part, own in zip(parts, found, strict=True):
                measures[part] = own
        return measures[originals]


def distinct_rows(scaled: Floats) -> tuple[Ints, Ints]:
    """The first of each set of equal rows, and for every row the first that equals it: its original."""
    pairs = repeats(row_hashes(list(scaled.T), len(scaled)), most=len(scaled))
    assert pairs
    (later, firsts), originals = pairs, np.arange(len(scaled))
    is_equal = (scaled[later] == scaled[firsts]).all(axis=1)  # and not just alike in their hashes
    originals[later[is_equal]] = firsts[is_equal]
    return np.flatnonzero(originals == np.arange(len(originals))), originals
