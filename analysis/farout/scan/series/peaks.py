"""The scan of a residual with windows of several widths, and the limit that a peak in it must pass."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from farout.arrays import Floats, Ints
from farout.scan.series.decomposition import Decomposition
from farout.scan.series.reporting import WEAKEST
from farout.scan.series.timeline import Timeline
from farout.stats.spread import MAD_TO_SD
from farout.stats.windows import WIDE_GAP, centre, median, noise, spread
from farout.table.times import DAY

WIDTHS = (1, 4, 16, 64)
SWING_WIDTH, SWING_NOISE = 16, 0.25  # the logarithm of a window's median change varies by this at least
FEWEST_WINDOWS = 8  # of one width, end to end, from which its noise can be told
ODDS = 30_000  # against normal noise passing its limit anywhere in a table
PEAK = 3.0  # standard deviations, beyond which a window is part of a peak
APART = 8  # widths between two peaks
BEYOND = 1.75  # times the series' usual peak
RETURN_DAYS = 10  # the usual peak is the one that comes about this often
RANKS = (3, 30)  # but at least so many peaks are above it, and at most so many
STRAYS = 2  # peaks that may lie in the gap between the noise and a crowd of faults
SHOULDER = 0.3  # the values in that gap, as a share of those beyond it

# A window's mean, that mean less the one before it, or how much its values change from one to the next.
Statistic = Literal["level", "step", "swing"]


class Peak(NamedTuple):
    strength: float  # its height as a multiple of the limit
    statistic: Statistic
    start: int
    width: int
    height: float


def find_peaks(parts: Decomposition, timeline: Timeline) -> dict[int, list[Peak]]:
    """Each series' peaks, the strongest first."""
    size, found = parts.values.shape[1], defaultdict(list)
    for statistic, width, hop, heights in _windows(parts):
        if statistic == "swing":  # there are too few of these windows for a high quantile
            sd = np.maximum(MAD_TO_SD * spread(heights), SWING_NOISE)
        else:
            sd = noise(heights, parts.least_noise / width**0.5)[:, 0]
        least = noise_limit(timeline.cells / width, size / width)
        # A peak that plain noise is sure to reach in a large table is worth nothing at any threshold.
        lowest = max(WEAKEST * least, np.sqrt(2 * np.log(timeline.cells / width)) - 0.5)
        highest = np.maximum(heights.max(axis=1), -heights.min(axis=1))
        for one in np.flatnonzero(highest > lowest * sd).tolist():
            places = np.flatnonzero(np.abs(heights[one]) > PEAK * sd[one])
            sizes = heights[one, places] / sd[one]
            # Every rise that ends has a step each way, but a series may well peak and never dip.
            for side in [sizes != 0] if statistic == "step" else [sizes > 0, sizes < 0]:
                own, tall = places[side], np.abs(sizes[side])
                limit = max(least, peak_limit(own * hop, tall, width, usual_rank(size, timeline)))
                for place in own[tall > max(WEAKEST * limit, lowest)].tolist():
                    height, start = heights[one, place], place * hop + width * (statistic == "step")
                    found[one].append(Peak(abs(height) / sd[one] / limit, statistic, start, width, height))
    return {one: sorted(own, reverse=True) for one, own in found.items()}


def _windows(parts: Decomposition) -> Iterator[tuple[Statistic, int, int, Floats]]:
    """Each statistic, with the width of its windows, the hop from one to the next, and their heights."""
    means, hop, size = parts.residuals, 1, parts.values.shape[1]
    for width in (width for width in WIDTHS if width == 1 or FEWEST_WINDOWS * width <= size):
        if width > 1:  # each window is the mean of four narrower ones
            quarters, hop = means[:, :: width // 4 // hop], width // 4
            pairs = quarters[:, 1:] + quarters[:, :-1]
            means = (pairs[:, 2:] + pairs[:, :-2]) / 4
        yield "level", width, hop, means
        lag = width // hop
        steps = means[:, lag:] - means[:, :-lag]
        if hop > 1:  # over so wide a window, the trend has taken up a part of any step
            level = parts.trend[:, width // 2 :: hop][:, : means.shape[1]]
            rises = level[:, lag:] - level[:, :-lag]
            steps += (rises - centre(rises)) / parts.scale[:, width::hop][:, : steps.shape[1]]
        yield "step", width, hop, steps
    if size >= FEWEST_WINDOWS * SWING_WIDTH:
        whole = parts.residuals[:, : size - size % SWING_WIDTH].reshape(len(means), -1, SWING_WIDTH)
        swings = np.log(median(np.abs(np.diff(whole))) + 2 * parts.least_noise)
        yield "swing", SWING_WIDTH, SWING_WIDTH, swings - centre(swings)


def noise_limit(tests: float, freedom: float) -> float:
    """The standard deviations that normal noise seldom passes in so many tests.

    It approximates a quantile of Student's t, as a short series tells its noise only roughly.
    """
    return float(np.sqrt(freedom * np.expm1(2 * np.log(tests * ODDS) / freedom)))


def usual_rank(size: int, timeline: Timeline) -> int:
    """How many of a series' peaks are above its usual one. The series of a table share that allowance."""
    days = size / max(DAY / (timeline.seconds or DAY), 24)  # a day counts as 24 rows at least
    return int(np.clip(days / RETURN_DAYS / (timeline.count * len(timeline.measured)), *RANKS))


def peak_limit(places: Ints, sizes: Floats, width: int, rank: int) -> float:
    """A multiple of the usual peak, from the places and sizes of the windows that are beyond `PEAK`.

    Values that stand clear of all below them are faults, however many, and the usual peak is sought below.
    """
    if not len(places):
        return 0
    firsts = np.flatnonzero(np.diff(places, prepend=-np.inf) > APART * width)
    peaks = np.append(np.sort(np.maximum.reduceat(sizes, firsts))[::-1], np.full(rank + STRAYS + 1, PEAK))
    gaps = np.flatnonzero(peaks[: -STRAYS - 1] > BEYOND * peaks[STRAYS + 1 :]) if width == 1 else firsts[:0]
    for below in (gaps[gaps >= rank - 1] + STRAYS + 1)[::-1]:
        limit = BEYOND * peaks[below]
        beyond = np.count_nonzero(sizes > limit)
        if np.count_nonzero(sizes > limit / WIDE_GAP) - beyond <= SHOULDER * beyond:
            return float(limit)
    return float(BEYOND * peaks[rank])
