"""The part of a series that repeats with the clock and the calendar."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from farout.arrays import Floats, Ints
from farout.stats.windows import TINY, centre, moving_mean, trend
from farout.table.times import DAY, HOUR, MONTH, WEEK, YEAR, at_weekend, days, first_day, months

FEWEST_CYCLES = 4  # so that a value has three like it, and one wrong among them does no harm
LAST_DAYS = 4  # of a month, which each have a level of their own
SLOT_BITS = 16  # no pattern has more slots than they can number
SMOOTHINGS = (3, 9, 27)  # values over which a pattern may be averaged
SMOOTH_PARTS = 8  # a cycle is at least this many times as long
LEAST_GAIN = 0.03  # the share of the error that a pattern must remove
GAIN_IN_ONE = 0.4  # and that share in a series of one cycle


def knows_weekends(times: Floats) -> bool:
    """Whether one series has enough Saturdays and Sundays to have taught their own pattern."""
    return len(np.unique(days(times[at_weekend(times)]))) >= FEWEST_CYCLES


def _within(period: float, times: Floats, width: float) -> Ints:
    return np.asarray((times - np.floor(times / period) * period) / width).astype(np.int64)  # % is slow


def _of_working_day(times: Floats, width: float) -> Ints:
    return 2 * _within(DAY, times, width) + at_weekend(times)


def _from_month_start(times: Floats, _: float) -> Ints:
    return days(times) - first_day(months(times))


def _to_month_end(times: Floats, _: float) -> Ints:
    return (first_day(months(times) + 1) - days(times)).clip(0, LAST_DAYS + 1)


def _of_year(times: Floats, width: float) -> Ints:
    return months(times) % 12 if width > 2 * WEEK else _within(YEAR, times, width)


class Pattern(NamedTuple):
    slots: Callable[[Floats, float], Ints]  # from times, and the width of a slot
    period: float
    finest: float  # width of a slot
    cycles: float = FEWEST_CYCLES - 0.5  # that a series must span


PATTERNS = (
    Pattern(partial(_within, HOUR), HOUR, 1),
    Pattern(partial(_within, DAY), DAY, 5),
    Pattern(_of_working_day, WEEK, 5, cycles=1.8),
    Pattern(partial(_within, WEEK), WEEK, 10),
    Pattern(_to_month_end, MONTH, DAY),
    Pattern(_from_month_start, MONTH, DAY),
    Pattern(_of_year, YEAR, DAY),
)


def season(values: Floats, times: Floats, step: float) -> Floats:
    """What each value owes to its time of day, week, month or year, as the other cycles tell it.

    Each round adds the pattern that best predicts values which it has not seen.
    """
    found, span = np.zeros(values.shape), float(np.max(times[:, -1] - times[:, 0])) + step
    # Times may be a little early or late, so slots are centred on those that most values have.
    due = times + (step / 2 - centre(times % step) if step < DAY else 0)
    slotted = [
        (round(each.period / step), each.slots(due, max(each.finest, step)))
        for each in PATTERNS
        if 2 * step < each.period <= span / each.cycles and each.finest <= 2 * step
    ]
    longest, jumps = 0, np.diff(times, prepend=times[:, :1]) / step
    while slotted:
        rest = values - found
        detrended = {cycle: rest - trend(rest, cycle) for cycle in {cycle for cycle, _ in slotted}}
        tried = [_profile(detrended[cycle], slots, jumps, cycle) for cycle, slots in slotted]
        gains = np.array([gain for _, gain in tried])
        best = int(gains.sum(axis=1).argmax())
        found += tried[best][0] * (gains[best] > 0)[:, None]
        longest = max(longest, slotted[best][0] if gains.any() else 0)
        slotted = [each for place, each in enumerate(slotted) if place != best and gains[place].any()]
    return _grown(values, found, longest) if longest else found


def _profile(detrended: Floats, slots: Ints, jumps: Floats, cycle: int) -> tuple[Floats, Floats]:
    """The pattern, as smooth as serves best, and the share of each series' error that it removes."""
    sharp = _others_median(detrended, slots)
    profiles = [
        sharp,
        *(_smoothed(sharp, jumps, width) for width in SMOOTHINGS if SMOOTH_PARTS * width <= cycle),
    ]
    errors = np.array([_error(detrended - profile) for profile in profiles])
    best = int(errors.sum(axis=1).argmin())
    gains = 1 - (errors[best] + TINY) / (_error(detrended) + TINY)
    # Over few values, or few cycles, chance alone gains something.
    least = max(LEAST_GAIN, detrended.shape[1] ** -0.5, GAIN_IN_ONE * cycle / detrended.shape[1])
    return profiles[best], np.where(gains > least, gains, 0)


def _smoothed(profile: Floats, jumps: Floats, width: int) -> Floats:
    """A moving mean, except beside a gap, where the neighbours belong to another time of day."""
    ends, is_gap = ((0, 0), (width // 2, width // 2)), jumps > 1 + width / 3
    means = moving_mean(np.pad(profile, ends, "edge"), width)
    if not is_gap.any():
        return means
    return np.where(moving_mean(np.pad(is_gap.astype(float), ends), width) > 0, profile, means)


def _grown(values: Floats, pattern: Floats, cycle: int) -> Floats:
    """The pattern, swelling with the series' level as far as the values bear that out."""
    level = trend(values - pattern, 2 * cycle)
    growth, rest = pattern * (level - centre(level)), values - pattern - level
    most = np.sort(np.abs(rest))[:, -rest.shape[1] // 5, None]  # a shift leaves wild values at its edges
    rate = (growth * rest.clip(-most, most)).sum(axis=1) / ((growth**2).sum(axis=1) + TINY)
    rate /= np.mean(np.abs(rest) <= most, axis=1)
    return np.asarray(pattern + rate[:, None] * growth)


def _error(residuals: Floats) -> Floats:
    """The mean size, with the few largest held down so that a wild value can't hide a pattern."""
    sizes = np.abs(residuals - centre(residuals))
    most = np.partition(sizes, -FEWEST_CYCLES + 1)[:, -FEWEST_CYCLES + 1, None]
    return np.asarray(np.minimum(sizes, most).mean(axis=1))


def _others_median(values: Floats, slots: Ints) -> Floats:
    """For each value, the median of the others in its series and slot; 0 where they are too few."""
    order = (_by_slot_and_value(values, slots) + values.shape[1] * np.arange(len(values))[:, None]).ravel()
    ordered, is_first = values.take(order), np.diff(slots.take(order), prepend=-1) != 0
    is_first[:: values.shape[1]] = True
    starts = np.flatnonzero(is_first)
    sizes = np.diff(starts, append=len(ordered))
    # Leaving a value out moves the median up if it is in the lower half, and down if it is in the upper.
    below, middle, above = (ordered.take(starts + sizes // 2 + step, mode="clip") for step in (-1, 0, 1))
    is_odd = sizes % 2
    for_lower = np.where(is_odd, (middle + above) / 2, middle)
    for_upper = np.where(is_odd, (below + middle) / 2, below)
    medians = np.array([for_lower, (below + above) / 2, for_upper])
    medians[:, sizes < FEWEST_CYCLES] = 0
    profile = np.empty(len(order))
    profile[order] = medians.T.repeat(np.column_stack([sizes // 2, is_odd, sizes // 2]).ravel())
    return profile.reshape(values.shape)


def _by_slot_and_value(values: Floats, slots: Ints) -> Ints:
    """Like `np.lexsort`, but several times quicker: slot, leading bits and place are sorted as one number."""
    bits, place_bits = values.view(np.int64), values.shape[1].bit_length()
    rising = bits ^ ((bits >> 63) & np.iinfo(np.int64).max)
    keys = (rising >> (SLOT_BITS + place_bits) << place_bits) + np.arange(values.shape[1])
    keys += (slots + 1 - 2 ** (SLOT_BITS - 1)) << (64 - SLOT_BITS)
    keys.sort()
    return np.asarray(keys & (2**place_bits - 1))
