"""From a raw measure of oddness to a score on which one threshold suits every table."""

import math

import numpy as np

from farout.arrays import Floats
from farout.methods.threshold import Threshold

REACH = Threshold(1.0, "multiple of the most that the other rows' tail explains", step=0.05)
FEWEST = 8  # rows; with fewer there is no tail to fit

LEVEL = 0.002  # the chance that the top gap of a Weibull tail is taken for a break
TAIL = 40  # the spacings below a gap that say how wide it may be
PRIOR = 4  # imagined spacings of an exponential tail, which keep small tables from overconfidence
LIGHTEST = 0.3  # no tail is taken for lighter, or ties would make every gap look wide


def most_outliers(rows: int) -> int:
    """More rows than this, however far out, are a part of the population."""
    return max(min(rows // 5, 15), rows // 20)


def limit(measures: Floats, grain: float = 0, most: int | None = None) -> float:
    """The highest measure that the tail of the others explains.

    In a Weibull tail, the measure that a share s of the rows exceed grows as (-log s)^θ: θ is 1/2 for
    normal distances and 1 for exponential ones. The spacings below each of the top measures give θ
    (after Girard, 2004), and so how far above it the next may lie. The limit stands in the lowest gap that
    is too wide, so that outliers can't hide each other, and above all the rows if there is none.
    `grain` is the smallest change that the data can show: no gap of a grain or two is too wide.
    """
    rows = len(measures)
    most = most_outliers(rows) if most is None else most
    tail = min(TAIL, (rows - most) // 2)
    depth = most + tail + 1
    top = np.sort(np.partition(measures, -depth)[-depth:])[::-1]
    logs = np.log(np.hypot(top, max(grain, 1e-100)))

    ranks = np.arange(1, tail + 1)
    spacings = np.correlate(-np.diff(logs), ranks * np.log((rows + 1) / ranks))
    theta = np.maximum((spacings + PRIOR) / (tail + PRIOR), LIGHTEST)
    theta *= np.maximum(2 * theta, 1)  # a tail heavier than the normal one may be heavier than any Weibull

    # Several outliers at once take more evidence than one, and θ is only an estimate.
    levels = LEVEL / np.maximum(np.arange(most + 1), 1)
    allowance = tail * (levels ** (-1 / tail) - 1)
    widths = theta * np.log1p(allowance / (math.log(rows) + np.euler_gamma))
    limits = np.hypot(np.exp(np.minimum(logs[: most + 1] + widths, 200)), 2 * grain)
    breaks = np.flatnonzero(top[:most] > limits[1:])
    return float(limits[breaks[-1] + 1 if len(breaks) else 0])
