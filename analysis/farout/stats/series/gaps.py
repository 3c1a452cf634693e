"""Pauses in a series, and the hours that daylight saving adds and removes."""

import numpy as np

from farout.arrays import Bools, Floats, Ints
from farout.stats.series.seasons import DAY, HOUR, WEEK

MATTERS = 0.02  # the share of a series that a gap must miss
FEWEST_MISSED, ALWAYS = 3, 20  # rows: fewer never matter, and more always do
RIVAL = 8  # the eighth longest pause shows how ragged a series' schedule is
BEYOND = 4  # times that pause
LONGEST_CLOSURE = 4.5 * DAY  # a night, or a weekend with its holidays


def pauses(times: Floats, step: float, in_seconds: bool, least: float) -> tuple[Ints, Floats]:
    """The places that one series' gaps follow, and each gap as a multiple of the longest that is usual."""
    steps = np.diff(times)
    missed = np.clip(MATTERS * len(times), FEWEST_MISSED, ALWAYS) + 1
    places = np.flatnonzero(steps > least * missed * step)
    if not len(places):
        return places, steps[places]
    ragged = np.sort(steps)[-min(RIVAL, len(steps) // 4 + 1)]
    if in_seconds:
        places = places[~_are_scheduled(times[places], times[places + 1], step)]
    strengths = steps[places] / max(missed * step, BEYOND * ragged)
    return places[strengths > least], strengths[strengths > least]


def _are_scheduled(starts: Floats, ends: Floats, step: float) -> Bools:
    """Nights, weekends and clock changes."""
    lengths, since_monday = ends - starts, (starts + 3 * DAY) % WEEK
    is_weekend = (since_monday >= 4.5 * DAY) & (since_monday <= 5 * DAY) & (np.abs(lengths - 2.5 * DAY) < DAY)
    is_weekend &= (ends + 3 * DAY) % WEEK < DAY / 2
    hours = np.round(ends % DAY / HOUR).astype(np.intp) % 24
    alike = np.bincount(hours, minlength=24)
    together = (alike + np.roll(alike, 1) + np.roll(alike, -1))[hours]
    is_nightly = (step < DAY / 4) & (together >= max(3, len(ends) / 2)) & (lengths < LONGEST_CLOSURE)
    is_change = (lengths <= HOUR + 1.5 * step) & in_clock_change(starts + HOUR / 2)
    return np.asarray(is_weekend | is_nightly | is_change)


def in_clock_change(times: Floats) -> Bools:
    """Whether local times lie in the small hours of a Sunday in a month when clocks change somewhere."""
    months = (times // DAY).astype("datetime64[D]").astype("datetime64[M]").astype(np.int64) % 12 + 1
    return np.asarray(np.isin(months, (3, 4, 9, 10, 11)) & ((times + 4 * DAY) % WEEK <= 4 * HOUR))
