"""What the clock and the calendar predict of a series: its seasonal pattern, and its holidays."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from farout.arrays import Bools, Floats, Ints
from farout.stats.windows import ROUNDING, sampled, trend
from farout.table.times import DAY, HOUR, MINUTE, MONTH, WEEK, YEAR, at_weekend, days, first_day, months

FEWEST_CYCLES = 3  # so that one wrong value does not move the median of its slot
SPARSEST = 8  # slots for each value, in a pattern that is worth trying
PHASE_ROWS = 256  # that show when readings are due
KNOWN = 0.8  # the share of values whose slots must have that many; the rest are interpolated
LEAST_GAIN = 0.03  # the share of the error that a pattern must remove, beyond what chance would
LAST_DAYS = 5  # of a month, which may each have a level of their own
FAR = 3.5  # standard deviations of a peak
COINCIDENCE = 0.03  # peaks recur by the calendar if chance would line them up less often than this

# From times and the width of a slot, to each time's cycle and its slot in that cycle.
Calendar = Callable[[Floats, float], tuple[Ints, Ints]]


def _every(period: float, times: Floats, width: float) -> tuple[Ints, Ints]:
    turns = times / period
    cycles = np.floor(turns)
    turns -= cycles
    turns *= period / width
    return cycles.astype(np.intp), (turns + ROUNDING).astype(np.intp)


def _working_day(times: Floats, width: float) -> tuple[Ints, Ints]:
    cycles, slots = _every(DAY, times, width)
    is_off = at_weekend(DAY * np.arange(7.0))
    return cycles, 2 * slots + is_off[cycles % 7]


def _day_of_month(times: Floats, _: float) -> tuple[Ints, Ints]:
    month = months(times)
    return month, days(times) - first_day(month)


def _days_to_month_end(times: Floats, _: float) -> tuple[Ints, Ints]:
    month = months(times)
    return month, first_day(month + 1) - days(times)


def _last_days(times: Floats, width: float) -> tuple[Ints, Ints]:
    """The earlier days of a month share one slot. A series with no weekends counts only working days."""
    month, left = _days_to_month_end(times, width)
    if not at_weekend(times).any():
        dates = days(times).astype("datetime64[D]")
        left = np.busday_count(dates, dates + left.astype("timedelta64[D]"))
    return month, np.minimum(left, LAST_DAYS)


def _date(times: Floats, _: float) -> tuple[Ints, Ints]:
    month, day = _day_of_month(times, DAY)
    return month // 12, month % 12 * 31 + day


def _time_of_year(times: Floats, width: float) -> tuple[Ints, Ints]:
    return np.divmod(months(times), 12) if width > 2 * WEEK else _every(YEAR, times, width)


def _nth_weekday(times: Floats, _: float, *, from_end: bool) -> tuple[Ints, Ints]:
    """Such as the fourth Thursday of November, or the last Monday of May."""
    month, day = months(times), days(times)
    week = (first_day(month + 1) - 1 - day if from_end else day - first_day(month)) // 7
    return month // 12, (month % 12 * 5 + week) * 7 + day % 7


class Pattern(NamedTuple):
    calendar: Calendar
    period: float
    finest: float = 0  # the least width of a slot

    def suits(self, step: float, span: float) -> bool:
        return 2 * step < self.period < span


PATTERNS = (
    Pattern(partial(_every, HOUR), HOUR),
    Pattern(partial(_every, DAY), DAY),
    Pattern(_working_day, WEEK),
    Pattern(partial(_every, WEEK), WEEK),
    Pattern(_last_days, MONTH, DAY),
    Pattern(_day_of_month, MONTH, DAY),
    Pattern(_time_of_year, YEAR, WEEK),
)
# Peaks may keep to these more loosely than to a pattern, as a nightly job or a holiday does.
RECURRENCES = (
    Pattern(partial(_every, HOUR), HOUR, 5 * MINUTE),
    Pattern(partial(_every, DAY), DAY, HOUR),
    Pattern(partial(_every, WEEK), WEEK, HOUR),
    Pattern(_days_to_month_end, MONTH, DAY),
    Pattern(_day_of_month, MONTH, DAY),
    Pattern(_date, YEAR, DAY),
    Pattern(partial(_nth_weekday, from_end=False), YEAR, DAY),
    Pattern(partial(_nth_weekday, from_end=True), YEAR, DAY),
)


def season(
    values: Floats, times: Floats, step: float, patterns: Sequence[Pattern]
) -> tuple[Floats, list[Pattern]]:
    """What each value owes to its time of day, week, month or year, and the patterns that helped."""
    found, helpful = np.zeros(values.shape), list[Pattern]()
    span = float(np.max(times[:, -1] - times[:, 0]))
    # Readings may come a little early or late, so each slot is centred on the time at which one is due.
    turns = np.exp(2j * np.pi * (times[:, :PHASE_ROWS] / step % 1)).mean(axis=1, keepdims=True)
    due = times + step * (0.5 - np.angle(turns) / (2 * np.pi)) * (step < DAY)
    for pattern in patterns:
        if pattern.suits(step, span) and pattern.finest <= 2 * step:
            rest = values - found if helpful else values
            rest = rest - trend(rest, round(pattern.period / step))
            profile = _slot_medians(rest, *pattern.calendar(due, max(pattern.finest, step)))
            if profile is not None:
                found += profile
                helpful.append(pattern)
    return found, helpful


def _slot_medians(values: Floats, cycles: Ints, slots: Ints) -> Floats | None:
    """The median of each value's slot over all cycles, in the series where that helps. None if in none."""
    cycles -= cycles[:, :1].copy()
    shape = len(values), int(slots.max()) + 1, int(cycles[:, -1].max()) + 1
    if shape[2] < FEWEST_CYCLES or shape[1] * shape[2] > SPARSEST * values.shape[1]:
        return None
    slots += shape[1] * np.arange(len(values))[:, None]
    grid = np.full((shape[0] * shape[1], shape[2]), np.inf)  # sorting is slower with NaN
    cycles += slots * shape[2]
    grid.ravel()[cycles] = values
    grid.sort()
    counts, lines = np.count_nonzero(grid < np.inf, axis=1), np.arange(len(grid))
    is_known = counts >= FEWEST_CYCLES
    medians = np.where(is_known, (grid[lines, (counts - 1) // 2] + grid[lines, counts // 2]) / 2, np.nan)
    profile = medians.take(slots)
    for own in profile if (is_known < (counts > 0)).any() else ():
        known = np.flatnonzero(~np.isnan(own))
        own[:] = np.interp(np.arange(len(own)), known, own[known]) if len(known) > KNOWN * len(own) else 0

    # Each median that is fitted lowers the error a little, even in noise.
    by_chance = 1.5 * is_known.reshape(shape[:2]).sum(axis=1) / values.shape[1]
    before, after = np.abs(sampled(values)), np.abs(sampled(values) - sampled(profile))
    error = np.minimum(after, np.sort(before)[:, int(0.9 * before.shape[1]), None]).mean(axis=1)
    helps = (before - after).mean(axis=1) > (LEAST_GAIN + by_chance) * error
    profile[~helps] = 0
    return profile if helps.any() else None


def recurring(residuals: Floats, sd: float, times: Floats, step: float) -> Bools:
    """Where one series has peaks that the calendar predicts, such as holidays.

    A peak that is over twice its like is not predicted.
    """
    found = np.zeros(len(times), bool)
    patterns = [pattern for pattern in RECURRENCES if pattern.suits(step, times[-1] - times[0])]
    for sizes in (residuals, -residuals):
        peaks = np.flatnonzero(sizes > FAR * sd)
        for pattern in patterns if len(peaks) > 1 else ():
            for is_due, size in _recurrences(pattern, times, peaks, sizes[peaks], step):
                found |= is_due & (np.abs(sizes - size) < size)
    return found


def _recurrences(
    pattern: Pattern, times: Floats, peaks: Ints, sizes: Floats, step: float
) -> Iterator[tuple[Bools, float]]:
    """For each slot that has a peak in many cycles, the times in and beside it, and the peaks' usual size."""
    width, span = max(pattern.finest, step), times[-1] - times[0] + step
    rounds = span / pattern.period
    cycles, slots = pattern.calendar(times[peaks], width)
    hit_slots = slots[(np.diff(slots, prepend=-1) != 0) | (np.diff(cycles, prepend=0) != 0)]  # once a cycle
    known, counts = np.unique(hit_slots, return_counts=True)
    # This bounds the logarithm of the chance that so many other cycles have a peak in a peak's slot.
    others, share = np.maximum(counts - 1, 1), len(hit_slots) * width / span
    ways = np.minimum((rounds - 2) * np.log(2), others * np.log(np.e * rounds / others))
    chance = ways + others * np.log(share)
    is_regular = (counts > max(rounds / 2, 1)) & (chance < np.log(COINCIDENCE))
    # A peak may keep to its slot for part of the time only, as when clocks change.
    is_regular |= (counts > max(rounds / 4, 1)) & (chance < 3 * np.log(COINCIDENCE))
    if is_regular.any():
        # A job may run a little late, and a holiday that falls on a weekend is kept on the day beside it.
        near = np.array([pattern.calendar(times + side * width, width)[1] for side in (-1, 0, 1)])
        for slot in known[is_regular]:
            # Of two peaks the lesser is the usual one, or a fault would vouch for itself.
            yield (near == slot).any(axis=0), float(np.quantile(sizes[slots == slot], 0.5, method="lower"))
