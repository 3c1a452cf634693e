"""From a raw measure of oddness to a score on which one threshold suits every table."""

import math

import numpy as np

from farout.arrays import Floats
from farout.methods.threshold import Threshold

REACH = Threshold(1.0, "multiple of the most that the other rows' tail explains", step=0.05)
FEWEST = 8  # rows; with fewer there is no tail to fit

LEVEL = 0.01  # the chance, with a power-law tail, that a clean table's last gap is taken for a break
TAIL = 40  # the spacings below a gap that say how wide it may be
LEAST_SCALE = 0.04  # tied measures must not make every gap look wide


def most_outliers(rows: int) -> int:
    """More rows than this, however far out, are a part of the population."""
    return max(min(rows // 5, 20), rows // 20)


def limit(measures: Floats, grain: float = 0) -> float:
    """The highest measure that the tail of the others explains.

    Under a power law the i-th spacing of the ordered logs, times i, is exponential (Rényi), so the
    spacings below each of the top values say how far above it the next may lie. The limit stands in the
    lowest gap that is too wide, so that outliers can't hide each other. `grain` is the smallest change
    that the data can show, and no gap of a few grains is a break.
    """
    most = most_outliers(len(measures))
    tail = min(TAIL, (len(measures) - most) // 2)
    top = np.sort(np.partition(measures, -(most + tail + 1))[-(most + tail + 1) :])[::-1]
    logs = np.log(np.maximum(top + grain, np.finfo(np.float64).tiny))
    ranks = np.arange(1, tail + 1)
    scales = np.maximum(np.correlate(-np.diff(logs), ranks / tail), LEAST_SCALE)
    # Gap k is tested at LEVEL / k², so that all of them together cost little more than the first.
    levels = LEVEL / np.maximum(np.arange(most + 1), 1)
    widths = scales * tail * (levels ** (-1 / tail) - 1)
    limits = np.exp(np.minimum(logs[: most + 1] + widths, math.log(1e300))) + grain
    breaks = np.flatnonzero(top[:most] > limits[1:])
    return float(limits[breaks[-1] + 1 if len(breaks) else 0])
