"""Places where a series steps to another level and stays there."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from farout.arrays import Floats
from farout.scan.series.expectation import Expectation
from farout.scan.series.incident import Incident
from farout.scan.series.peaks import excess_over_peaks
from farout.stats.windows import TINY, centre, median, moving_mean, runs
from farout.table.times import DAY, SATURDAY, WEEK, since_monday

WIDTHS = (4, 16, 64)  # values on each side: a narrow window finds a sharp step, a wide one a slight step
WINDOWS = 8  # a series must be this many windows long
PEAK_RANK = 8  # a step shows in up to two blocks
MARGIN = 2.2  # by which a step passes the usual largest one, in multiples of that
HELD = 8  # values for which a new level must hold
LONGEST_BURST = 0.1  # of a series; a level that holds for longer is a shift
MOST_STRAYS = 1 / 3  # the share of the values on each side that may be at the other level
SLIGHT = 1 / 8  # a step with this share of another's strength does not end it
LONG_GAP = 10  # steps, across which a series may well move


class Shift(NamedTuple):
    place: int  # the first at the new level
    before: float
    after: float
    strength: float  # 1 is the least that counts


def find_shifts(values: Floats, resolution: Floats, least: float) -> dict[int, list[Shift]]:
    """Each series' shifts of more than this strength, in order."""
    found: dict[int, list[Shift]] = {}
    size, noise = values.shape[1], np.abs(np.diff(values)).mean(axis=1)
    for width in (width for width in WIDTHS if size >= WINDOWS * width):
        means = moving_mean(values - centre(values), width)
        steps = means[:, width:] - means[:, :-width]
        sizes = np.abs(steps - centre(steps))
        strengths = excess_over_peaks(sizes, resolution, width, PEAK_RANK).clip(0) / MARGIN
        for series in np.flatnonzero(strengths.max(axis=1) > least).tolist():
            for start, stop in zip(*runs(strengths[series] > least), strict=True):
                peak = int(start + strengths[series, start:stop].argmax())
                strength = float(strengths[series, peak])
                if shift := _located(values[series], peak + width, width, strength, noise[series]):
                    found.setdefault(series, []).append(shift)
    return {series: _strongest(shifts) for series, shifts in found.items()}


def _located(values: Floats, near: int, width: int, strength: float, noise: float) -> Shift | None:
    """The step near a place, if medians bear it out: a spike or a brief burst moves a mean too."""
    held = max(width, 2 * HELD)
    start, stop = max(near - held, 0), min(near + held, len(values))
    before, after = float(median(values[start:near])), float(median(values[near:stop]))
    step = values[near : near + width].mean() - values[near - width : near].mean()
    if not (after - before) * step > step**2 / 2:
        return None
    is_new = ((values[start:stop] - before) / (after - before)).clip(0, 1)
    place = start + 1 + int(np.cumsum(is_new - 0.5).argmin())
    sides = is_new[: place - start], 1 - is_new[place - start :]
    if min(map(len, sides)) < HELD or max(side.mean() for side in sides) > MOST_STRAYS:
        return None
    old, new = values[start:place], values[place:stop]
    rise = float(median(new) - median(old))
    if not rise:
        return None
    # Where the series was climbing anyway, or is noisier than elsewhere, a step means less.
    climb = min(
        2 * float(median(side[len(side) // 2 :]) - median(side[: len(side) // 2])) / rise
        for side in (old, new)
    )
    louder = min(float(np.abs(np.diff(side)).mean()) for side in (old, new)) / (noise + TINY)
    strength *= np.clip(1 - 2 * climb, 0, 1) / max(louder, 1)
    return Shift(place, float(median(old)), float(median(new)), strength)


def _strongest(shifts: list[Shift]) -> list[Shift]:
    """One for each step, however many widths saw it."""
    kept: list[Shift] = []
    for shift in sorted(shifts, key=lambda shift: -shift.strength):
        alike = (other for other in kept if (other.after > other.before) == (shift.after > shift.before))
        if all(abs(shift.place - other.place) > 2 * HELD for other in alike):
            kept.append(shift)
    return sorted(kept)


def offsets(values: Floats, shifts: list[Shift]) -> Floats:
    """The level between each two shifts, less that of the whole."""
    parts = np.split(values, [shift.place for shift in shifts])
    levels = np.array([median(part) if len(part) else 0 for part in parts])
    return np.asarray(np.repeat(levels, list(map(len, parts))) - median(values))


def is_explained(place: int, times: Floats, step: float, in_seconds: bool) -> bool:
    """Whether a step comes with a gap, or with a weekend in a series too short to have taught its weeks."""
    if np.diff(times[max(place - 2, 0) : place + 2]).max() > LONG_GAP * step:
        return True
    into_week = float(since_monday(times[place]))
    at_weekend = min(into_week, (into_week - SATURDAY) % WEEK) < step
    return bool(in_seconds and step < DAY and at_weekend and times[-1] - times[0] < 2 * WEEK)


def as_incidents(shifts: list[Shift], fit: Expectation) -> Iterator[Incident]:
    """A shift lasts until the next. One that is soon undone, at once or by degrees, is a burst."""
    rest, waiting, since = fit.values - fit.season, shifts[::-1], 0
    brief = LONGEST_BURST * len(rest)
    while waiting:
        start, old, new, strength = waiting.pop()
        least = max(min(1, strength / 2), SLIGHT * strength)
        later = next((other for other in reversed(waiting) if other.strength > least), None)
        kind, stop = "shift", later.place if later else len(rest)
        if later and abs(later.after - later.before + new - old) < abs(new - old) / 2:
            waiting.remove(later)
            kind, strength = "burst" if stop - start < brief else kind, max(strength, later.strength)
        elif (held := _held(rest[start:stop], new, old)) < min((stop - start) / 2, brief):
            kind, stop = "burst", start + held
        elif (held := _held(rest[since:start][::-1], old, new)) < min((start - since) / 2, brief):
            kind, start, stop, old, new = "burst", start - held, start, new, old  # the step is its end
        since = (stop if kind == "burst" else start) if strength > 1 else since
        season = float(median(fit.season[start : max(stop, start + 1)]))
        yield Incident(kind, start, stop, strength, new + season, old + season)


def _held(values: Floats, level: float, other: float) -> int:
    """For how many values the series stays nearer to this level than to the other."""
    nearness = ((values - other) / (level - other)).clip(0, 1)
    return int(np.cumsum(nearness - 0.5).argmax()) + 1 if len(values) else 0
