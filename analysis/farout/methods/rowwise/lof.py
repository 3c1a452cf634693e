"""The local outlier factor: how much sparser a row's surroundings are than its neighbours'."""

import numpy as np

from farout.arrays import Floats, Ints
from farout.methods.rowwise.fit import Learned, Remarks, Stack, tie_remarks
from farout.methods.rowwise.method import SEED, RowMethod
from farout.methods.rowwise.neighbours import REFERENCE, SAMPLED, Neighbours, distinct_rows
from farout.methods.rowwise.tail import TAIL_THRESHOLD, limit
from farout.scoring.method import Param, Settings

STEP = 0.5  # factors that differ by this much or less mean about the same


def fit(stack: Stack, settings: Settings) -> Learned:
    k, seed = settings["k"], settings["seed"]
    found = [_factors(scaled, k, seed) for scaled in stack.scaled()]
    factors, pooled, used = map(np.array, zip(*found, strict=True))
    tied = pooled < factors.shape[1]
    remarks: Remarks = {
        "Tied rows were counted once and scored alike, or their density would be infinite.": tied,
        f"Too few distinct rows for {k} neighbours, so half of the rows were used.": used < k,
        SAMPLED.format(REFERENCE, seed): pooled > REFERENCE,
    }
    # Ordinary factors lie about 1, so the tail is in the excess. Softplus keeps the order below 1.
    excess = np.logaddexp(0, 4 * (factors - 1)) / 4
    scores = excess / limit(excess, STEP)
    return Learned(None, scores, remarks | tie_remarks(stack, scores))


def _factors(scaled: Floats, k: int, seed: int) -> tuple[Floats, int, int]:
    """Each row's factor, how many rows could be its neighbours, and how many were."""
    firsts, originals = distinct_rows(scaled)
    copies = np.bincount(originals)[originals]
    tied = copies.max() > min(k, len(scaled) // 2)
    pool = firsts if tied else np.arange(len(scaled))
    # With every other row as a neighbour, all rows have the same surroundings and none stands out.
    k = k if k < len(pool) - 1 else max(len(pool) // 2, 1)
    neighbours = Neighbours(scaled, pool, k, seed)
    radii = neighbours.own[0][:, -1]

    def density(distances: Floats, places: Ints) -> Floats:
        densities: Floats = 1 / (np.maximum(distances, radii[places]).mean(axis=1) + 1e-10)
        return densities

    own = density(*neighbours.own)
    factors = neighbours.measure(originals, lambda *found: own[found[1]].mean(axis=1) / density(*found))
    # Of tied rows in like surroundings, the rarer ranks first.
    return factors * (1 + 1e-6 / copies) if tied else factors, len(pool), k


METHOD = RowMethod(
    name="lof",
    purpose="rows in sparser places than their neighbours",
    source="Breunig, Kriegel, Ng and Sander (2000)",
    statement=(
        "rows whose local outlier factor (k = {k}, columns scaled by median and IQR) broke away "
        "from the tail of the other rows' factors, at threshold {threshold}"
    ),
    threshold=TAIL_THRESHOLD,
    params=(Param("k", "the number of neighbours", int, 20, least=1), SEED),
    fit=fit,
)
