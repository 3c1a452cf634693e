"""What `lof` and `knn` share: distinct rows, the reference sample, and scoring in blocks."""

from collections.abc import Callable
from typing import Any

import numpy as np

from farout.arrays import Floats, Ints, blocks
from farout.stats.multivariate.scaling import sample
from farout.work import THREADS, advance

REFERENCE = 10_000  # rows among which neighbours are sought

Scorer = Callable[[Floats], Floats]
Learner = Callable[[Floats], tuple[Floats, Scorer]]  # reference → its own measures, and a scorer of others


def search_options(reference: Floats, k: int) -> dict[str, Any]:
    """Arguments for scikit-learn's neighbour searches. Beyond a few columns a tree loses to brute force."""
    rows, columns = reference.shape
    tree = columns <= 5 or rows <= 500
    return {
        "n_neighbors": min(k, rows - 1),
        "algorithm": "kd_tree" if tree else "brute",
        "n_jobs": THREADS if rows == REFERENCE else None,
    }


def distinct_rows(scaled: Floats) -> tuple[Ints, Ints]:
    """The first row of each kind, in the table's order, and for every row the first that equals it."""
    keys = np.ascontiguousarray(scaled + 0.0).view(f"V{scaled.shape[1] * scaled.itemsize}").ravel()
    _, firsts, kinds = np.unique(keys, return_index=True, return_inverse=True)
    return np.sort(firsts), firsts[kinds]


def measure(scaled: Floats, twins: Ints, pool: Ints, learn: Learner, seed: int) -> tuple[Floats, list[str]]:
    """Measure every row against the rows in `pool`. Rows with the same entry in `twins` are measured once."""
    reference = pool[sample(len(pool), REFERENCE, seed)]
    measures = np.full(len(scaled), np.nan)
    measures[twins[reference]], score = learn(scaled[reference])
    others = np.flatnonzero(np.isnan(measures) & (twins == np.arange(len(twins))))
    for block in blocks(len(others), 1 << 14):
        advance("Finding neighbours", block.start / len(others))
        measures[others[block]] = score(scaled[others[block]])
    sampled = f"Neighbours were sought among a random {REFERENCE:,} of the rows (seed {seed})."
    return measures[twins], [sampled] if len(reference) < len(pool) else []
