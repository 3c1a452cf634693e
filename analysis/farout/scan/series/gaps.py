"""Pauses in a series that its schedule does not explain."""

import numpy as np

from farout.arrays import Bools, Floats, Ints
from farout.table.times import (
    DAY,
    FRIDAY_NOON,
    HOUR,
    SATURDAY,
    at_weekend,
    in_clock_change,
    since_monday,
)

MISSED_SHARE = 0.02  # the share of a series that a gap must miss
FEWEST_MISSED, ENOUGH_MISSED = 3, 20  # rows: fewer never matter, and more always do
PAUSE_RANK = 8  # the eighth longest pause shows how ragged a series' schedule is
BEYOND = 4  # times that pause
USUAL_WEEKEND = 2.5 * DAY  # give or take a day
OPEN_AT_WEEKENDS = 0.1  # a series with this share of its rows there has an outage if it misses one
FEWEST_NIGHTS = 3  # pauses that end at about the same hour
LONGEST_CLOSURE = 4.5 * DAY  # a night, or a weekend with its holidays


def pauses(times: Floats, step: float, in_seconds: bool, least: float) -> tuple[Ints, Floats]:
    """The places that one series' gaps follow, and each gap as a multiple of the longest that is usual."""
    steps = np.diff(times)
    missed = np.clip(MISSED_SHARE * len(times), FEWEST_MISSED, ENOUGH_MISSED) + 1
    places = np.flatnonzero(steps > least * missed * step)
    if not len(places):
        return places, steps[places]
    ragged = np.sort(steps)[-min(PAUSE_RANK, len(steps) // 4 + 1)]
    if in_seconds:
        places = places[~_are_scheduled(times, places, step)]
    strengths = steps[places] / max(missed * step, BEYOND * ragged)
    return places[strengths > least], strengths[strengths > least]


def _are_scheduled(times: Floats, places: Ints, step: float) -> Bools:
    """Nights, weekends and clock changes."""
    starts, ends = times[places], times[places + 1]
    lengths, into_week = ends - starts, since_monday(starts)
    is_weekend = (into_week >= FRIDAY_NOON) & (into_week <= SATURDAY) & (since_monday(ends) < DAY / 2)
    is_weekend &= np.abs(lengths - USUAL_WEEKEND) < DAY
    is_weekend &= at_weekend(times).mean() < OPEN_AT_WEEKENDS
    hours = np.round(ends % DAY / HOUR).astype(np.intp) % 24
    alike = np.bincount(hours, minlength=24)
    together = (alike + np.roll(alike, 1) + np.roll(alike, -1))[hours]
    is_common = together >= max(FEWEST_NIGHTS, len(ends) / 2)
    is_nightly = (step < DAY / 4) & is_common & (lengths < LONGEST_CLOSURE)
    is_change = (lengths <= HOUR + 1.5 * step) & in_clock_change(starts + HOUR / 2)
    return np.asarray(is_weekend | is_nightly | is_change)
