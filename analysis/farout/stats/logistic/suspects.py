"""The labels that chance can't explain."""

import numpy as np

from farout.arrays import Floats
from farout.stats.logistic.margins import sigmoid

EXCESS = 20  # suspects are at least this many times as common as the model expects
EVIDENCE = 4.0  # as a log-likelihood ratio; a lone label meets it if expected in 1 table of 150
MARGINS = np.arange(3, 40, 0.05)  # the candidates for the limit: from 1 in 20 to beyond any table's size


def judging_ridge(design: Floats) -> float:
    """Light enough that well-split classes get wide margins, and heavier with more columns to overfit."""
    return min((len(design) - 1) / 50, 1)


def deviance(seen: Floats | int, expected: Floats | float) -> Floats:
    """The log-likelihood by which a count tells against its expected value."""
    gap: Floats = np.log(np.maximum(seen, 1) / expected) * seen - seen + expected
    return gap


def margin_limit(margins: Floats) -> float:
    """How far on the wrong side chance can put a row, in a table of this size and this overlap.

    For each candidate, the rows seen beyond it are set against the number that the model expects. So one
    row must be very unlikely to be named, while many unlikely rows bear each other out.
    """
    far = margins[np.abs(margins) >= MARGINS[0]]
    width = MARGINS[1] - MARGINS[0]
    bins = np.minimum((np.abs(far) - MARGINS[0]) / width, len(MARGINS) - 1).astype(np.intp)
    seen = _from_top(np.bincount(bins[far < 0], minlength=len(MARGINS)))
    expected = _from_top(np.bincount(bins, minlength=len(MARGINS)) * sigmoid(-MARGINS)) + 1e-30
    some = np.maximum(seen, 1)
    telling = (deviance(some, expected) > EVIDENCE) & (some > EXCESS * expected)
    excess = np.where(telling, seen - EXCESS * expected, -np.inf)
    return float(MARGINS[np.argmax(excess >= excess.max() - 0.05)])  # the nearest of the near-ties


def _from_top(counts: np.ndarray) -> Floats:
    return np.cumsum(counts[::-1], dtype=float)[::-1]
