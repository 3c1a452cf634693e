"""What `lof` and `knn` share: distinct rows, the reference sample, and scoring in blocks."""

from collections.abc import Callable

import numpy as np

from farout.arrays import Floats, Ints, blocks
from farout.methods.rowwise.nearest import NearestRows
from farout.methods.rowwise.scaling import sample
from farout.stats.blas import one_blas_thread
from farout.stats.repeats import repeats, row_hashes
from farout.work import in_parallel

REFERENCE = 10_000  # rows among which neighbours are sought
SAMPLED = "Neighbours were sought among a random {:,} of the rows (seed {})."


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

    def measure(self, twins: Ints, function: Callable[[Floats, Ints], Floats]) -> Floats:
        """A function of each row's distances to its neighbours, and of their places in the reference.

        Rows with the same entry in `twins` are measured once.
        """
        measures = np.full(len(twins), np.nan)
        measures[twins[self.reference]] = function(*self.own)
        left = np.flatnonzero(np.isnan(measures) & (twins == np.arange(len(twins))))
        parts = [left[block] for block in blocks(len(left), 1 << 12)]

        def measure(part: Ints) -> Floats:
            return function(*self._nearest.find(self.scaled[part], self.k, np.float32))

        with one_blas_thread(self.scaled):
            found = in_parallel(measure, parts, "Finding neighbours", len(parts))
            for part, own in zip(parts, found, strict=True):
                measures[part] = own
        return measures[twins]


def distinct_rows(scaled: Floats) -> tuple[Ints, Ints]:
    """The first row of each kind, in the table's order, and for every row the first that equals it."""
    pairs = repeats(row_hashes(list(scaled.T), len(scaled)), most=len(scaled))
    assert pairs
    (later, firsts), twins = pairs, np.arange(len(scaled))
    is_equal = (scaled[later] == scaled[firsts]).all(axis=1)  # and not just alike in their hashes
    twins[later[is_equal]] = firsts[is_equal]
    return np.flatnonzero(twins == np.arange(len(twins))), twins
