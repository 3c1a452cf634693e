"""The row-wise default: odd combinations of ordinary values."""

from collections.abc import Sequence

import numpy as np

from farout.arrays import Floats
from farout.methods.base import RowFit, RowMethod, Settings
from farout.multivariate.calibration import REACH
from farout.multivariate.ellipsoid import Ellipsoid
from farout.multivariate.scaling import Scaling
from farout.multivariate.tail_fit import SEED, Oddness, fit_tail


def fit(matrix: Floats, names: Sequence[str], settings: Settings) -> RowFit:
    def oddness(scaled: Floats, scaling: Scaling) -> Oddness:
        filled = np.nan_to_num(scaled)
        core = filled[np.argsort(np.abs(filled).sum(axis=1))[: len(filled) * 3 // 4]]
        cloud = Ellipsoid.around(core, filled.shape[1] / len(filled))
        return Oddness(np.sqrt(cloud.squared_distances(filled)), grain=scaling.grain)

    return fit_tail(matrix, names, oddness)


METHOD = RowMethod(
    name="joint",
    purpose="odd combinations of ordinary values",
    source="farout; see docs/row-methods.md",
    statement="rows farther from the others than {threshold} times the most that their tail explains",
    threshold=REACH,
    params=(SEED,),
    fit=fit,
    takes_gaps=True,
)
