"""How closely two columns move together."""

import numpy as np

from farout.arrays import Floats

ENOUGH = 2000  # rows


def association(first: Floats, second: Floats) -> float:
    """The size of the rank correlation, in evenly spaced rows."""
    pair = np.array([values[:: len(first) // ENOUGH + 1] for values in (first, second)])
    pair = pair[:, np.isfinite(pair).all(axis=0)]
    if pair.shape[1] < 3:
        return 0
    ranks = [np.searchsorted(np.sort(values), values) for values in pair]
    with np.errstate(all="ignore"):
        return float(np.nan_to_num(abs(np.corrcoef(ranks)[0, 1])))
