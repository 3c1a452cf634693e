"""The scan of a residual with windows of several widths, and the limit that a peak in it must pass."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from farout.arrays import Floats
from farout.scan.series.decomposition import Decomposition
from farout.scan.series.reporting import WEAKEST
from farout.scan.series.timeline import Timeline
from farout.stats.spread import MAD_TO_SD
from farout.stats.windows import TINY, WIDE_GAP, centre, highest, median, noise, sampled, spread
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
STRAYS = 2  # peaks that may lie in the gap below a crowd of faults
CLEAN, RAGGED = 0.05, 0.3  # the values in a gap, as a share of those beyond it
MOST_CAUTION, SHORT = 9, 500  # it fades in a series of more values than this

# A window's mean, that mean less the one before it, or how much its values change from one to the next.
Statistic = Literal["level", "step", "swing"]


class Peak(NamedTuple):
    strength: float  # its height as a multiple of the limit
    statistic: Statistic
    start: int
    width: int
    height: float


def caution_for(parts: Decomposition, timeline: Timeline) -> float:
    """The factor by which the noise's limit widens, where the steps have a heavier tail than normal.

    Daily or slower figures jump for real, and a short series has too few peaks to show how far.
    """
    if timeline.is_log:
        return 1
    steps = np.abs(np.diff(sampled(parts.residuals)))
    steps = (steps / (steps.mean(axis=1, keepdims=True) + TINY)).reshape(1, -1)
    tail = noise(steps, np.zeros((1, 1))) / (MAD_TO_SD * centre(steps) + TINY)
    power = min(SHORT / parts.values.shape[1], 1)
    return float(np.clip(tail[0, 0] ** 2, 1, MOST_CAUTION) ** power)


def find_peaks(parts: Decomposition, timeline: Timeline, caution: float) -> dict[int, list[Peak]]:
    """Each series' peaks, the strongest first."""
    size, found = parts.values.shape[1], defaultdict(list)
    rank = usual_rank(size, timeline)
    for statistic, width, hop, heights, sd in _windows(parts):
        least = noise_limit(timeline.cells / width, size / width)
        # A peak that plain noise may well reach in a large table is worth nothing at any threshold.
        lowest = max(WEAKEST * least, np.sqrt(2 * np.log(timeline.cells / width)))
        for one in np.flatnonzero(highest(heights) > lowest * sd).tolist():
            sizes = (heights[one] if statistic == "swing" else np.abs(heights[one])) / sd[one]
            limit = peak_limit(sizes, width, hop, rank, least, caution)
            for place in np.flatnonzero(sizes > max(WEAKEST * limit, lowest)).tolist():
                start = place * hop + width * (statistic == "step")
                found[one].append(Peak(sizes[place] / limit, statistic, start, width, heights[one, place]))
    return {one: sorted(own, reverse=True) for one, own in found.items()}


def _windows(parts: Decomposition) -> Iterator[tuple[Statistic, int, int, Floats, Floats]]:
    """Each statistic, its windows' width and the hop between them, their heights, and the noise of those."""
    means, hop, size = parts.residuals, 1, parts.values.shape[1]
    for width in (width for width in WIDTHS if width == 1 or FEWEST_WINDOWS * width <= size):
        if width > 1:  # each window is the mean of four narrower ones
            quarters, hop = means[:, :: width // 4 // hop], width // 4
            pairs = quarters[:, 1:] + quarters[:, :-1]
            means = pairs[:, 2:] + pairs[:, :-2]
            means /= 4
        least, steps = parts.least_noise / width**0.5, means[:, width // hop :] - means[:, : -width // hop]
        yield "level", width, hop, means, noise(means, least)[:, 0]
        if hop > 1:  # over so wide a window, the trend has taken up a part of any step
            level = parts.trend[:, width // 2 :: hop][:, : means.shape[1]]
            rises = level[:, 4:] - level[:, :-4]
            steps += (rises - centre(rises)) / parts.scale[:, width::hop][:, : steps.shape[1]]
        yield "step", width, hop, steps, noise(steps, least)[:, 0]
    if size >= FEWEST_WINDOWS * SWING_WIDTH:
        whole = parts.residuals[:, : size - size % SWING_WIDTH].reshape(len(means), -1, SWING_WIDTH)
        swings = np.log(median(np.abs(np.diff(whole))) + 2 * parts.least_noise)
        # There are too few of these windows for a high quantile.
        sd = np.maximum(MAD_TO_SD * spread(sampled(swings)), SWING_NOISE)
        yield "swing", SWING_WIDTH, SWING_WIDTH, swings - centre(swings), sd


def noise_limit(tests: float, freedom: float) -> float:
    """The standard deviations that normal noise seldom passes in so many tests.

    It approximates a quantile of Student's t, as a short series tells its noise only roughly.
    """
    return float(np.sqrt(freedom * np.expm1(2 * np.log(tests * ODDS) / freedom)))


def usual_rank(size: int, timeline: Timeline) -> int:
    """How many of a series' peaks are above its usual one. The series of a table share that allowance."""
    days = size / max(DAY / (timeline.seconds or DAY), 24)  # a day counts as 24 rows at least
    return int(np.clip(days / RETURN_DAYS / (timeline.count * len(timeline.measured)), *RANKS))


def peak_limit(sizes: Floats, width: int, hop: int, rank: int, least: float, caution: float) -> float:
    """A multiple of the usual peak, but no less than `least`. `sizes` are heights in standard deviations.

    Single values that a gap parts from those below are faults, however many, and so are not usual.
    """
    places = np.flatnonzero(sizes > PEAK)
    firsts, sizes = np.flatnonzero(np.diff(places, prepend=-np.inf) * hop > APART * width), sizes[places]
    peaks = np.append(np.sort(np.maximum.reduceat(sizes, firsts))[::-1], np.full(rank + STRAYS + 1, PEAK))
    above, limits = peaks[rank - 1 : -STRAYS - 1], BEYOND * peaks[rank + STRAYS :]
    gaps = {limit: _filling(sizes, limit) for limit in limits[above > limits]} if width == 1 else {}
    if clean := [limit for limit, filling in gaps.items() if filling <= CLEAN]:
        return float(max(min(clean), least))
    # A long tail has ragged gaps by chance, so only the highest counts.
    ragged = [limit for limit, filling in gaps.items() if filling <= RAGGED]
    return float(max(max(ragged, default=BEYOND * peaks[rank]), caution * least))


def _filling(sizes: Floats, limit: float) -> float:
    """The values just under a limit, as a share of those beyond it."""
    return float(np.count_nonzero(sizes > limit / WIDE_GAP) / np.count_nonzero(sizes > limit) - 1)


def narrowest_limit(least_noise: Floats, timeline: Timeline, caution: float, heights: Floats) -> float:
    """The height that one value of a series must pass."""
    sd, size = float(noise(heights, least_noise)[0, 0]), heights.shape[1]
    least, rank = noise_limit(timeline.cells, size), usual_rank(size, timeline)
    return sd * peak_limit(np.abs(heights[0]) / sd, 1, 1, rank, least, caution)
