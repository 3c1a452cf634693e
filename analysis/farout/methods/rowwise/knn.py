"""The distance to a row's k-th nearest neighbour."""

import numpy as np

from farout.arrays import Floats
from farout.methods.rowwise.fit import Learned, Remarks, Stack, tie_remarks
from farout.methods.rowwise.method import SEED, RowMethod
from farout.methods.rowwise.neighbours import REFERENCE, SAMPLED, Neighbours, distinct_rows
from farout.methods.rowwise.tail import TAIL_THRESHOLD, limit
from farout.scoring.method import Param, Settings


def fit(stack: Stack, settings: Settings) -> Learned:
    k, seed, rows = settings["k"], settings["seed"], stack.values.shape[1]
    distances = np.array([_distances(scaled, k, seed) for scaled in stack.scaled()])
    remarks: Remarks = {
        SAMPLED.format(REFERENCE, seed): rows > REFERENCE,
        f"Too few rows for {k} neighbours, so all the other rows were used.": rows <= k,
    }
    scores = distances / limit(distances, stack.scaling.step.max(axis=1, keepdims=True))
    return Learned(None, scores, remarks | tie_remarks(stack, scores))


def _distances(scaled: Floats, k: int, seed: int) -> Floats:
    neighbours = Neighbours(scaled, np.arange(len(scaled)), k, seed)
    return neighbours.measure(distinct_rows(scaled)[1], lambda distances, _: distances[:, -1])


METHOD = RowMethod(
    name="knn",
    purpose="distance to the k-th nearest row",
    source="Ramaswamy, Rastogi and Shim (2000)",
    statement=(
        "rows whose distance to their k-th nearest neighbour (k = {k}, columns scaled by median and IQR) "
        "broke away from the tail of the other rows' distances, at threshold {threshold}"
    ),
    threshold=TAIL_THRESHOLD,
    params=(Param("k", "the neighbour whose distance counts", int, 5, least=1), SEED),
    fit=fit,
)
