"""The limit of a measure: the highest value that the tail of the other rows' values explains.

A score is a measure divided by its limit, so one threshold suits every table and no fixed share is flagged.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from farout.arrays import Floats, Ints
from farout.scoring.threshold import Threshold

TAIL_THRESHOLD = Threshold(1.0, "multiple of the most that the other rows' tail explains", step=0.05)
FEWEST = 8  # rows; with fewer there is no tail to fit
LEVEL = 0.0005  # the chance that the top gap of a Weibull tail is taken for a break
TAIL = 40  # the spacings below a gap that say how wide it may be
PRIOR = 4  # imagined spacings of an exponential tail, which keep small tables from overconfidence
LIGHTEST = 0.3  # the least θ; below it, distances in many columns make every gap look wide
FEWEST_THINNED = 100  # rows


def most_outliers(rows: int) -> int:
    """More rows than this, however far out, are a part of the population."""
    return max(min(rows // 5, 15), rows // 20)


def limit(measures: Floats, step: Floats | float = 0, most: int | None = None) -> Floats:
    """The highest measure along the last axis that the tail of the others explains, keeping that axis.

    At most about `most` rows exceed it. `step`, shaped like the limit, is the smallest change that the data
    can show: a gap of a step or two is never a break.
    """
    rows = measures.shape[-1]
    most = most_outliers(rows) if most is None else most
    ordered = np.sort(measures)[..., ::-1]
    found, _ = _at_gap(ordered, step, most)
    # Many scattered outliers leave no gap above the other rows, but do once the rows are thinned out.
    stride = 2
    while rows // stride >= FEWEST_THINNED:
        thinned, above_gap = _at_gap(ordered[..., stride // 2 :: stride], step, most // stride)
        # A single row above such a gap may be only the end of a long tail, so it takes two.
        found = np.where(above_gap > 1, np.minimum(found, thinned), found)
        stride *= 2
    return found


def _at_gap(ordered: Floats, step: Floats | float, most: int) -> tuple[Floats, Ints]:
    """A limit, and how many rows lie above the gap that holds it: none, if no gap is too wide.

    The lowest such gap counts, so that outliers can't hide each other.
    """
    logs = np.log(np.hypot(ordered[..., : most + TAIL + 1], np.maximum(step, 1e-100)))
    log_limits = logs[..., : most + 1] + _widest_gaps(logs, ordered.shape[-1], most)
    limits = np.hypot(np.exp(np.minimum(log_limits, 200)), 2 * step)
    too_wide = ordered[..., :most] > limits[..., 1:]
    above = (too_wide * np.arange(1, most + 1)).max(axis=-1, keepdims=True, initial=0)
    return np.take_along_axis(limits, above, axis=-1), above


def _widest_gaps(logs: Floats, rows: int, most: int) -> Floats:
    """For each of the top log measures, how far above it the next may lie.

    In a Weibull tail, the measure that a share s of the rows exceed grows as (-log s)^θ: θ is 1/2 for
    normal distances and 1 for exponential ones. The spacings below a measure give θ.
    """
    tail = min(TAIL, (rows - most) // 2)
    ranks = np.arange(1, tail + 1)
    spacings = sliding_window_view(-np.diff(logs[..., : most + tail + 1]), tail, axis=-1)
    theta = (spacings @ (ranks * np.log((rows + 1) / ranks)) + PRIOR) / (tail + PRIOR)
    theta = np.maximum(theta, LIGHTEST)

    # Several outliers at once take more evidence than one, and θ is only an estimate.
    levels = LEVEL / np.maximum(np.arange(most + 1), 1)
    allowance = tail * (levels ** (-1 / tail) - 1)
    widths: Floats = theta * np.log1p(allowance / (math.log(rows) + np.euler_gamma))
    return widths
