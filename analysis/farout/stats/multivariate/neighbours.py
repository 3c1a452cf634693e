"""What `lof` and `knn` share: distinct rows, the reference sample, and scoring in blocks."""

from collections.abc import Callable

import numpy as np

from farout.arrays import Floats, Ints, blocks
from farout.stats.multivariate.blas import one_blas_thread
from farout.stats.multivariate.nearest import NearestRows
from farout.stats.multivariate.scaling import sample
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
    bits, twins = np.ascontiguousarray(scaled + 0.0).view(np.uint64), np.arange(len(scaled))
    # Whole rows sort slowly, so only those that share a hash are compared.
    hashes = bits @ np.random.default_rng(0).integers(1 << 63, size=bits.shape[1], dtype=np.uint64)
    order = hashes.argsort()
    repeats = np.flatnonzero(np.diff(hashes[order]) == 0)
    alike = np.union1d(order[repeats], order[repeats + 1])
    keys = bits[alike].view(f"V{bits.shape[1] * bits.itemsize}").ravel()
    _, firsts, kinds = np.unique(keys, return_index=True, return_inverse=True)
    twins[alike] = alike[firsts[kinds]]
    return np.flatnonzero(twins == np.arange(len(twins))), twins
