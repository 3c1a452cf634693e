"""A series as the sum of a season, a slow trend and a residual."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from farout.arrays import Floats
from farout.scan.series.seasons import FAR, Pattern, recurring, season
from farout.stats.windows import centre, highest, noise, resolution, runs, sampled, trend
from farout.table.times import WEEK

TREND_PARTS = 4  # a series is this many windows of its trend long
LONGEST_TREND = 13 * WEEK  # so that the trend follows the seasons of the year
SHORTEST_TREND, SHORTEST_SCALE = 24, 64  # values in a window of the trend, and of the noise
NOISIER = 1.25  # times the series' noise, above which a stretch is judged by its own
WORTH_EXCUSING = 5  # standard deviations of a peak that the calendar may explain
FEWEST_SHOWERS = 6  # departures from one value that make a series intermittent, as rain is


class Decomposition(NamedTuple):
    """Series of one length, each in a row of every matrix."""

    values: Floats
    season: Floats
    trend: Floats
    scale: Floats  # how much noisier than the rest of its series each value's surroundings are
    residuals: Floats  # divided by the scale
    least_noise: Floats  # one for each series

    def of(self, series: int) -> "Decomposition":
        return Decomposition._make(part[series : series + 1] for part in self)


def decompose(
    values: Floats, times: Floats, step: float | None, patterns: Sequence[Pattern]
) -> Decomposition:
    """`step` is the usual time between values in seconds, or None if the times are not those of a clock."""
    if not step:
        return with_trend(values, np.zeros(values.shape), step)
    parts = with_trend(values, season(values, times, step, patterns)[0], step)
    sd = noise(parts.residuals, parts.least_noise)[:, 0]
    for one in np.flatnonzero(highest(parts.residuals) > WORTH_EXCUSING * sd).tolist():
        residuals, seasonal = parts.residuals[one], parts.season[one]
        is_due = recurring(residuals, sd[one], times[one], step)
        # A rare peak of the pattern, such as a month's end, is predicted only roughly.
        usual = noise(seasonal[None], sd[one])[0]
        is_due |= np.abs(seasonal) > np.maximum(FAR * usual, 1.5 * np.abs(residuals))
        seasonal[is_due], residuals[is_due] = (values[one] - parts.trend[one])[is_due], 0
    return parts


def with_trend(values: Floats, seasonal: Floats, step: float | None) -> Decomposition:
    width = int(min(values.shape[1] / TREND_PARTS, LONGEST_TREND / step if step else np.inf))
    residuals, least = values - seasonal, _least_noise(values)
    level = trend(residuals, max(width, SHORTEST_TREND))
    residuals -= level
    sizes = np.abs(residuals)
    usual = NOISIER * (centre(sizes) + least)
    scale = trend(sizes, max(width, SHORTEST_SCALE)) / usual
    residuals /= np.maximum(scale, 1, out=scale)
    return Decomposition(values, seasonal, level, scale, residuals, least)


def _least_noise(values: Floats) -> Floats:
    """The error of rounding. A series that mostly rests at one value has the noise of its departures.

    That holds where they are many and of all sizes, as showers are. Otherwise they are faults.
    """
    least, rest = resolution(values) / 2, centre(values)
    if not len(resting := np.flatnonzero((sampled(values) == rest).mean(axis=1) > 0.5)):
        return least
    departures = np.abs(values[resting] - rest[resting])
    sizes = departures[departures > 0]
    if len(runs(departures.ravel() > 0)[0]) >= FEWEST_SHOWERS and sizes.min() < sizes.mean() / 2:
        for one, own in zip(resting, departures, strict=True):
            least[one] = noise(own[own > 0][None], least[one]) if own.any() else least[one]
    return least
