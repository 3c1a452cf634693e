"""Lone values that their neighbours and their season contradict."""

import math

import numpy as np

from farout.arrays import Floats, Ints
from farout.scan.series.expectation import Expectation
from farout.scan.series.incident import Incident
from farout.scan.series.lone_errors import are_errors
from farout.scan.series.peaks import BLOCKS, FEWEST_FOR_PEAKS, excess_over_peaks, margin_for_many, usual_peak
from farout.stats.windows import TINY, either_side, median, spread

# So many of the values may be spikes without changing the noise that they are judged by.
WRONG_SHARE, FEWEST_WRONG = 0.03, 3
CHANCE = 0.0003  # of any spike in a table of normal noise
HEAVINESS = 10  # the power by which a tail that is heavier than the normal's widens the band
PLAINLY = 5.5  # standard deviations
EFFICIENCY = 0.4  # each value adds this many degrees of freedom to the estimate of the noise
FEWEST_POOLED = 10  # series
MOST_BORROWED = 0.9  # the share of its noise that a series may take from the others
MARGIN = 2  # by which a spike passes the usual peak, in a series whose noise is too wild for a band
GROSS = 5  # the same, for a spike among many
QUIET_RANK = BLOCKS // 3  # of the block that then sets the standard
MOST_PAIRED = 1 / 4  # of the far values have another next to them, unless the series is bursty
BARE = 1 / 3  # the most that the values beside a lone spike are raised, as a share of its height
NEARBY = 6  # steps on each side, which show how restless a series is at the moment
AT_END = 2  # times as wrong is a level that is carried on from one side
RESTLESS = 4  # a spike is at least this many times their spread


def find_spikes(fit: Expectation, times: Floats, series: int, least: float) -> dict[int, list[Incident]]:
    """Each series' spikes of more than this strength, in a table of so many series."""
    by_band = np.abs(fit.misses) / band(fit, series)
    by_peaks = np.maximum(_against_peaks(fit), _against_quiet_blocks(fit)) / margin_for_many(series)
    found = {}
    for one in np.flatnonzero(np.maximum(by_band, by_peaks).max(axis=1) > least).tolist():
        own = fit.of(one)
        strengths = np.maximum(by_band[one] * are_errors(own, by_band[one]), by_peaks[one])
        places = np.flatnonzero(strengths > least)
        doubts = [each(own, places) for each in (_against_nearby_steps, _against_onsets, _against_limit)]
        strengths = np.min([strengths[places], *doubts], axis=0)
        if not own.is_steady:
            strengths /= _remoteness(times[one], places)
        cells = (each.tolist() for each in (places, strengths, own.values[places], own.expected[places]))
        found[one] = [Incident("spike", at, at + 1, *rest) for at, *rest in zip(*cells, strict=True)]
    return found


def band(fit: Expectation, series: int) -> Floats:
    """How far a value may be from what is expected, in a table of so many series."""
    sizes = np.sort(np.abs(fit.residuals))
    size = sizes.shape[1]
    plain = np.maximum(median(sizes) / _normal_size(0.5), fit.resolution[:, 0])
    # The tail is measured without the few values that are plainly beyond it.
    outer = _most_wrong(size)
    beyond = np.minimum(np.count_nonzero(sizes > PLAINLY * plain[:, None], axis=1), outer // 2)
    tail = sizes[np.arange(len(sizes)), -outer - beyond] / _normal_size((outer - 0.5) / size)
    sd = np.maximum(tail, fit.resolution[:, 0] / 2)
    heavy = sd / plain
    sd, freedom = _pooled(sd, np.abs(median(fit.values)), EFFICIENCY * size)
    if len(heavy) >= FEWEST_POOLED and size < FEWEST_FOR_PEAKS:  # too short to show tails of their own
        heavy = np.full(len(heavy), median(heavy))
    reach = math.sqrt(freedom * ((size * series / CHANCE) ** (2 / freedom) - 1))  # about Student's quantile
    widening = np.maximum(heavy - 2 / math.sqrt(size), 1) ** HEAVINESS  # less what chance gives
    return np.asarray((reach * sd * widening)[:, None] * fit.noise_scale)


def usual_miss(fit: Expectation) -> Floats:
    """How far from what is expected the values lie, all but those that stand out: the band to draw."""
    sizes = np.sort(np.abs(fit.residuals))
    widest = (1 + MARGIN) * sizes[:, -_most_wrong(sizes.shape[1]), None]
    return np.asarray(np.minimum(band(fit, 1), np.maximum(widest, fit.resolution) * fit.noise_scale))


def _most_wrong(size: int) -> int:
    return max(round(WRONG_SHARE * size), FEWEST_WRONG)


def _normal_size(share: float) -> float:
    """The size that this share of normal values pass, to within 1% (Tukey's lambda approximation)."""
    return float(4.91 * ((1 - share / 2) ** 0.14 - (share / 2) ** 0.14))


def _pooled(sd: Floats, level: Floats, freedom: float) -> tuple[Floats, float]:
    """Short series borrow each other's noise, as far as it is alike, in itself or as a share of the level."""
    if len(sd) < FEWEST_POOLED:
        return sd, freedom
    relative = level + TINY
    unit = relative if spread(np.log(sd / relative)) < spread(np.log(sd)) else np.ones(len(sd))
    logs = np.log(sd / unit)
    by_chance, seen = 1 / (2 * freedom), (float(spread(logs)) / _normal_size(0.5)) ** 2
    borrowed = min(by_chance / (seen + TINY), MOST_BORROWED)
    pooled = unit * np.exp(logs + borrowed * (median(logs) - logs))
    # A series that is plainly noisier than the rest keeps its own.
    return np.maximum(pooled, sd * math.exp(-2 * math.sqrt(by_chance))), freedom / (1 - borrowed)


def _against_peaks(fit: Expectation) -> Floats:
    """Each miss as a multiple of what it takes to stand out from the series' other misses."""
    if fit.values.shape[1] < FEWEST_FOR_PEAKS:
        return np.zeros(fit.values.shape)
    stands = np.minimum(
        *(
            np.abs(excess_over_peaks(each, fit.resolution))
            for each in (fit.residuals, fit.values - fit.expected)
        )
    )
    return np.where(fit.is_lone, stands / MARGIN, 0)


def _against_quiet_blocks(fit: Expectation) -> Floats:
    """The same for gross misses, which may be in as many as a third of the blocks."""
    if fit.values.shape[1] < 2 * FEWEST_FOR_PEAKS:
        return np.zeros(fit.values.shape)
    away = excess_over_peaks(fit.values - fit.season, fit.resolution, rank=QUIET_RANK)
    strengths = np.abs(excess_over_peaks(fit.values - fit.expected, fit.resolution, rank=QUIET_RANK))
    strengths = np.minimum(strengths, 2 * np.abs(away)) / GROSS
    is_out = np.abs(away) > GROSS / 4
    in_pairs = np.count_nonzero(is_out[:, 1:] & is_out[:, :-1], axis=1, keepdims=True)
    is_bursty = in_pairs > MOST_PAIRED * np.count_nonzero(is_out, axis=1, keepdims=True)
    return np.where(fit.is_lone & ~is_bursty, strengths, 0)


def _against_nearby_steps(fit: Expectation, places: Ints) -> Floats:
    """Some misses of one series, as multiples of what the steps around them could explain."""
    rest = fit.values - fit.season
    around = np.concatenate([np.arange(-NEARBY - 1, -1), np.arange(1, NEARBY + 1)])
    first = (places - NEARBY - 1).clip(0, max(len(rest) - 2 * NEARBY - 3, 0))
    steps = np.diff(rest).take(first[:, None] + NEARBY + 1 + around, mode="clip")
    return np.asarray(np.abs(fit.misses[places]) / (RESTLESS * spread(steps) + TINY))


def _against_onsets(fit: Expectation, places: Ints) -> Floats:
    """The same, of the series' usual leaps, for misses that begin a leap, as a burst's first value does."""
    if len(fit.values) < FEWEST_FOR_PEAKS or not len(places):
        return np.full(len(places), np.inf)
    before, after, _ = either_side((fit.values - fit.season)[None])
    leaps, sizes = np.abs(after - before), np.abs(fit.misses[places])
    return np.where(leaps[0, places] > BARE * sizes, sizes / (MARGIN * usual_peak(leaps)[0] + TINY), np.inf)


def _against_limit(fit: Expectation, places: Ints) -> Floats:
    """The same, of the usual peak, in a series that rests at its floor or ceiling: rain, or visibility."""
    rest = median(fit.values)
    if len(fit.values) < FEWEST_FOR_PEAKS or fit.values.min() < rest < fit.values.max():
        return np.full(len(places), np.inf)
    heights = np.abs(fit.values - rest)
    return np.asarray(heights[places] / (MARGIN * usual_peak(heights[None])[0] + TINY))


def _remoteness(times: Floats, places: Ints) -> Floats:
    """How many times less the neighbours say about these values: those at an end, or between gaps."""
    padded = np.pad(times, 2, constant_values=(-np.inf, np.inf))
    # Each side's level is the median of three, so the second neighbour is the one that counts.
    before, after = times[places] - padded[places], padded[places + 4] - times[places]
    usual = 2 * float(median(np.diff(times)))
    by_gaps = np.maximum(np.minimum(before, after) / usual, 1) if usual else 1
    return np.asarray(by_gaps * np.where(np.isinf(before + after), AT_END, 1))
