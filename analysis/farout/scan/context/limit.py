"""How strong the case against a cell must be."""

import numpy as np

from farout.arrays import Floats

# These were fitted together. After changing one, run `python -m tests.benchmarks scan_quality`.
UNDERSTATED = 4.2  # log odds: the models' tails are heavier than those of light-tailed data
LEAST = 2.7  # log odds, however many errors the table has
LONE = 0.985  # of the first suspect, that is not counted as an error
NEAR = 3.0  # log odds short of the threshold, within which a suspect is a near miss
CAUTION = 2.0  # log odds that the threshold rises by, for each unit of log(1 + near misses per error)


def least_odds(odds: Floats, cells: int) -> float:
    """The log odds that a suspect must pass: the fewer errors a table evidently has, the more each needs.

    The k-th best suspect must outweigh the prior odds that k errors among the cells give, as in the
    procedure of Benjamini and Hochberg. The first counts for little, so that a clean table stays quiet.
    Heavy-tailed noise gives many near misses for each suspect that passes, so those raise the threshold.
    """
    rising, ranks = np.sort(odds), np.arange(1, max(len(odds), 1) + 1)
    needed = np.log(cells / (ranks - LONE)) - UNDERSTATED
    weaker = np.minimum(rising.searchsorted(needed), len(odds) - ranks)
    near_misses = (weaker - rising.searchsorted(needed - NEAR)).clip(0)
    needed = np.maximum(needed + CAUTION * np.log1p(near_misses / ranks), LEAST)
    passing = np.flatnonzero(rising[::-1] > needed[: len(odds)])
    return float(needed[passing[-1] if len(passing) else 0])
