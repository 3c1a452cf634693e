"""How far a stretch stands out from the other stretches of its series.

Judging peaks against other peaks, and not against the median, is what keeps a bursty series quiet.
"""

import math

import numpy as np

from farout.arrays import Floats
from farout.stats.windows import centre

BLOCKS = 30
FEWEST_FOR_PEAKS = 2 * BLOCKS  # values
PEAK_RANK = 4  # the fourth highest block sets the standard, so that three incidents can't hide each other
FEW_WINDOWS = 60  # a series with this many windows needs twice the margin of a long one


def usual_peak(signal: Floats, rank: int = PEAK_RANK) -> Floats:
    """The peak of the block that sets the standard, as a column."""
    edges = np.unique(np.linspace(0, signal.shape[1], BLOCKS, endpoint=False).astype(np.intp))
    return np.sort(np.maximum.reduceat(signal, edges, axis=1))[:, -rank, None]


def excess_over_peaks(signal: Floats, resolution: Floats, width: int = 1, rank: int = PEAK_RANK) -> Floats:
    """By how many times the usual peak each value passes it: positive above, negative below, else 0.

    `signal` has been averaged over `width` values.
    """
    signal, size = signal - centre(signal), signal.shape[1]
    high, low = usual_peak(signal, rank), -usual_peak(-signal, rank)
    # The short side of a skewed series is judged by the whole range, or any lull would be a dip.
    half, least = (high - low) / 2, resolution / math.sqrt(width)
    doubt = 1 + math.sqrt(FEW_WINDOWS * math.sqrt(width) / size)
    excess = signal - signal.clip(low, high)
    usual = np.where(excess > 0, np.maximum(high, half), np.maximum(-low, half))
    return np.asarray(excess / (doubt * (usual + least)))


def margin_for_many(series: int) -> float:
    """How much further a stretch must stand out when so many series had the chance to show one."""
    return 1 + math.log10(series) / 2
