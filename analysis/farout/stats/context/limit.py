"""How strong the case against a cell must be."""

import numpy as np

from farout.arrays import Floats

# Log odds. The models' tails are heavier than those of most data, so their odds are understated.
UNDERSTATED = 3.3
LEAST = 2.6  # however many errors the table has
LONE = 0.95  # of the first suspect, that is not counted as an error


def least_odds(odds: Floats, cells: int) -> float:
    """The log odds that a suspect must pass: the fewer errors a table evidently has, the more each needs.

    The k-th best suspect must outweigh the prior odds that k errors among the cells give, as in the
    procedure of Benjamini and Hochberg. The first counts for little, so that a clean table stays quiet.
    """
    ranks = np.arange(1, max(len(odds), 1) + 1)
    needed = np.maximum(np.log(cells / (ranks - LONE)) - UNDERSTATED, LEAST)
    passing = np.flatnonzero(-np.sort(-odds) > needed[: len(odds)])
    return float(needed[passing[-1] if len(passing) else 0])
