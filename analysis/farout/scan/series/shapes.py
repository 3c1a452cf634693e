"""Names the peaks of one series by their shape: a spike, a burst or a shift."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from farout.arrays import Floats, Ints
from farout.findings import Event
from farout.scan.series import seasons
from farout.scan.series.decomposition import Decomposition, with_trend
from farout.scan.series.peaks import Peak, find_peaks
from farout.scan.series.reporting import WEAKEST, burst_reason, rounded, score_of, shift_reason
from farout.scan.series.timeline import Timeline
from farout.scan.series.transform import Transform
from farout.stats.windows import TINY, centre, change_point, median, run_length, trend
from farout.table.times import WEEK, at_weekend

LONGEST_SPIKE = 3  # values
HELD_SHARE = 1 / 8  # of a series; a level that holds for longer is a shift, and the trend follows it
LONG_PAUSE = 3  # steps, across which a series may move unseen
NEAR = 16  # values on each side, which show the level and the steps around a place
ABRUPT = 3  # times the steps around it, by which a spike leaps and a restless stretch swings
GROSS = 3  # times as abrupt as that, at which a lone value is a spike whatever goes on around it
DRIFT = 2  # times its rise, by which a series must move on to have left a level
SHORT = 100  # values in a series
MOST_SCANS = 4  # for shifts, as a large one can hide the next


class Spike(NamedTuple):
    row: int
    strength: float
    miss: float


class Shapes:
    """Takes the strongest peak first and levels it, so that the other windows that saw it fall away."""

    def __init__(
        self, timeline: Timeline, column: str, rows: Ints, transform: Transform, caution: float
    ) -> None:
        self.timeline, self.column, self.rows = timeline, column, rows
        self.times, self.transform, self.caution = timeline.clock.times[rows], transform, caution
        self.shifts: list[tuple[int, float, float]] = []  # place, rise and strength
        self.events: list[Event] = []

    def name(self, parts: Decomposition, peaks: list[Peak]) -> "Shapes":
        """A shift bends the trend and widens the noise, so a series is scanned again without its shifts."""
        self.values, season = parts.values[0], parts.season
        self._start(parts, peaks)
        for _ in range(MOST_SCANS):
            known, shifted = len(self.shifts), np.zeros(len(self.rows))
            for peak in (peak for peak in peaks if peak.statistic == "step" and peak.strength > 1):
                self._step(peak, only_shifts=True)
            if len(self.shifts) == known:
                break
            for at, rise, _ in self.shifts:
                shifted[at:] += rise
            season = season + self._changes_of_season(self.values - season[0])
            parts = with_trend(parts.values, season + shifted, self.timeline.seconds)
            self._start(parts, peaks := find_peaks(parts, self.timeline, self.caution).get(0, []))
        # A restless stretch comes first, or each of its values would be a spike.
        for peak in sorted(peaks, key=lambda peak: peak.statistic != "swing" or peak.strength <= 1):
            {"level": self._level, "step": self._step, "swing": self._swing}[peak.statistic](peak)
        self._tell_shifts(self.values - season[0])
        return self

    def _changes_of_season(self, rest: Floats) -> Floats:
        """A cycle may grow or shrink with its level, so each level may add a pattern of its own."""
        if not (step := self.timeline.seconds):
            return np.zeros(len(rest))
        places = sorted({at for at, _, _ in self.shifts})
        stretches = zip(np.split(rest[None], places, 1), np.split(self.times[None], places, 1), strict=True)
        return np.hstack([seasons.season(*own, step, seasons.PATTERNS)[0] for own in stretches])

    def _start(self, parts: Decomposition, peaks: list[Peak]) -> None:
        self.parts, self.scale, self.residuals = parts, parts.scale[0], parts.residuals[0].copy()
        # Steps are measured without the trend, which would absorb them, but for its usual slope.
        self.levels = self.values - parts.season[0]
        self.levels -= _slope(self.levels, parts.trend[0]) * np.arange(len(self.rows))
        self.in_burst = np.zeros(len(self.rows), bool)
        self.spikes: list[Spike] = []
        # A gross value between two that agree comes first, so that no event swallows it.
        steps = {peak.start: peak.strength for peak in peaks if (peak.statistic, peak.width) == ("step", 1)}
        for at in (at for at in steps if min(steps[at], steps.get(at + 1, 0)) > 1):
            span, sides = slice(at, at + 1), self.levels[[at - 1, at + 1]]
            miss = self.levels[span] - sides.mean()
            if np.ptp(sides) < abs(miss[0]) / 2 and self._abruptness(span, np.sign(miss[0])) > GROSS:
                self._excursion(span, miss, min(steps[at], steps[at + 1]))

    def _level(self, peak: Peak) -> None:
        sign, limit = np.sign(peak.height), abs(peak.height) / peak.strength
        window = sign * self.residuals[peak.start : peak.start + peak.width]
        height = min(window.sum() / peak.width, abs(peak.height))
        if height > max(WEAKEST * limit, abs(peak.height) / 2):  # else it was mostly a stronger peak
            span = _stretch(self.residuals, peak.start + int(window.argmax()), sign * height / 2)
            self._excursion(span, self.residuals[span] * self.scale[span], height / limit)

    def _step(self, peak: Peak, *, only_shifts: bool = False) -> None:
        sign, limit, width = np.sign(peak.height), abs(peak.height) / peak.strength, peak.width
        around = self.levels[peak.start - width : peak.start + width]
        height = sign * (around[width:].sum() - around[:width].sum()) / width
        strength = min(peak.strength, height / self.scale[peak.start] / limit)
        if strength <= max(1 if only_shifts else WEAKEST, peak.strength / 2):
            return
        at, reach = (
            peak.start - width + int(change_point(around)),
            int(2 * HELD_SHARE * len(self.rows)) + NEAR,
        )
        before, after, middle = self.levels[:at][::-1][:reach], self.levels[at:][:reach], around.mean()
        old, new = run_length(before, middle, -sign, height / 2), run_length(after, middle, sign, height / 2)
        # The first few values of a long series are no level from which the rest could shift.
        has_held = self._holds(old, len(before)) and old > min(HELD_SHARE * len(self.rows), 4 * NEAR)
        holds = self._holds(new, len(after))
        if has_held and holds:
            near = max(width, min(old, new, NEAR))
            rise = float(median(after[:near]) - median(before[:near]))
            self.shifts.append((at, rise, strength))
            self.levels[at:] -= rise
        elif self._is_seen(at) and not only_shifts:
            is_later = has_held or (new <= old and not holds)  # the side that comes back sooner is wrong
            span = slice(at, at + max(new, 1)) if is_later else slice(at - max(old, 1), at)
            usual = median((before if is_later else after)[: max(width, LONGEST_SPIKE)])
            self._excursion(span, self.levels[span] - usual, strength)

    def _is_seen(self, at: int) -> bool:
        return bool(self.times[at] - self.times[at - 1] <= LONG_PAUSE * self.timeline.step)

    def _holds(self, length: int, room: int) -> bool:
        """Whether a level lasts, given the room that is left before that end of the series."""
        fewest, most = sorted((LONGEST_SPIKE, HELD_SHARE * len(self.rows)))
        return length > (fewest if length > 0.8 * room else most)

    def _swing(self, peak: Peak) -> None:
        middle = peak.start + peak.width // 2
        if self.in_burst[middle]:
            return
        changes = np.abs(np.diff(self.levels, prepend=self.levels[0]))
        usual = float(median(changes))
        span = _stretch(changes, middle, float(usual * median(changes[peak.start :][: peak.width])) ** 0.5)
        if span.stop - span.start < peak.width:
            return
        if (seen := float(median(changes[span]))) > ABRUPT * usual:
            level = float(median(self.values[span]))
            seen, usual = self.transform.miss(level, seen), self.transform.miss(level, usual)
            what = f"swings by about {rounded(seen, usual)} a step, when {rounded(usual, seen)} is usual"
            self._tell("burst", span, peak.strength, what)
            self._level_out(span, self.residuals[span] * self.scale[span], is_burst=True)

    def _excursion(self, span: slice, misses: Floats, strength: float) -> None:
        """A spike or a burst runs from its first to its last value of half its height."""
        if span.start == 0 or span.stop == len(self.rows):
            strength /= 2  # there the trend is a guess, and no step back confirms the peak
        if strength <= WEAKEST or not misses.any():
            return
        top, values = int(np.abs(misses).argmax()), self.values[span]
        plain = np.flatnonzero(misses / misses[top] >= 0.5)
        is_fringe = bool(self.in_burst[max(span.start - 2, 0) : span.stop + 2].any())
        if not is_fringe and len(misses) <= LONGEST_SPIKE:
            # In a longer series, a heavy tail may be that of a crowd of spikes.
            caution = self.caution if len(self.rows) < SHORT else 1
            strength = min(strength, self._abruptness(span, np.sign(misses[top])) / caution)
            for at in plain if strength > WEAKEST else ():
                miss = self.transform.miss(values[at], misses[at])
                self.spikes.append(Spike(int(self.rows[span][at]), strength, miss))
        elif not is_fringe:
            what = burst_reason(
                self.transform.plain(values[top]), self.transform.miss(values[top], misses[top])
            )
            self._tell("burst", slice(span.start + plain[0], span.start + plain[-1] + 1), strength, what)
        self._level_out(span, misses, is_burst=is_fringe or len(misses) > LONGEST_SPIKE)

    def _abruptness(self, span: slice, sign: float) -> float:
        """The top of a smooth hill is no spike, however high, nor is one of many swings."""
        before, after = self.levels[: span.start][::-1], self.levels[span.stop :]
        sides = [own[:NEAR] for own in (before, after) if len(own)]
        leap = min((sign * (self.levels[span] - own[0])).max() for own in sides)
        usual = float(median(np.abs(np.concatenate([np.diff(own) for own in sides]))))
        if usual < self.parts.least_noise[0, 0]:  # the series rests here, so its other moves are the measure
            usual = self._usual_move
        return float(leap / (ABRUPT * usual + TINY))

    @cached_property
    def _usual_move(self) -> float:
        moves = np.abs(np.diff(self.values))
        return float(median(moves[moves > 0])) if moves.any() else 0

    def _level_out(self, span: slice, misses: Floats, *, is_burst: bool) -> None:
        self.levels[span] -= misses
        self.residuals[span] -= misses / self.scale[span]
        self.in_burst[span] = is_burst

    def _tell_shifts(self, levels: Floats) -> None:
        """Steps close together are one. It lasts until the next, or until the series drifts off its level."""
        joined: list[tuple[int, float, float]] = []
        for at, rise, strength in sorted(self.shifts):
            if joined and at - joined[-1][0] < min(NEAR, HELD_SHARE * len(levels)):
                at, earlier, own = joined.pop()
                rise, strength = rise + earlier, max(strength, own)
            joined.append((at, rise, strength))
        for at, rise, strength in (shift for shift in joined if self._is_seen(shift[0])):
            stop = min((later for later, _, own in joined if later > at and own > 1), default=None)
            old = float(median(levels[:at][-NEAR:]))
            stop = at + _stay(levels[at:stop], rise)
            what = shift_reason(self.transform.plain(old), self.transform.plain(old + rise))
            self._tell("shift", slice(at, stop), strength, what)

    def _tell(self, kind: str, span: slice, strength: float, what: str) -> None:
        if not self._is_day_off(span):
            first, last = self.rows[span][[0, -1]]
            self.events.append(self.timeline.event(kind, self.column, first, last, score_of(strength), what))

    def _is_day_off(self, span: slice) -> bool:
        """A log's only weekend teaches no pattern, so there it may move by as much as weekdays do."""
        if not self.timeline.is_log or self.times[-1] - self.times[0] > 2 * WEEK:
            return False
        is_off = at_weekend(self.times)
        if is_off.all() or not is_off[span].all():
            return False
        weekdays = self.values[~is_off]
        return bool(abs(median(self.values[span]) - median(weekdays)) < np.ptp(weekdays))


def _slope(levels: Floats, course: Floats) -> float:
    """The lesser of two estimates: a staircase tilts the trend, and noise tilts the nearby differences."""
    lag = min(len(levels) // NEAR + 1, NEAR)
    estimates = np.diff(course), (levels[lag:] - levels[:-lag]) / lag
    return min((float(centre(own[None])[0, 0]) for own in estimates), key=abs)


def _stay(levels: Floats, rise: float) -> int:
    """For how many values a series keeps near the level at which it starts, compared with its rise to it."""
    course = trend(levels[None], 4 * NEAR)[0] if len(levels) > 4 * NEAR else levels[:1]
    strays = np.flatnonzero(np.abs(course - course[0]) > DRIFT * abs(rise))
    return max(int(strays[0]), NEAR) if len(strays) else len(levels)


def _stretch(values: Floats, place: int, edge: float) -> slice:
    """The values around a place that stay beyond the edge, away from 0."""
    sides = values[:place][::-1], values[place:]
    before, after = (run_length(side, edge, np.sign(edge), abs(edge)) for side in sides)
    return slice(place - before, place + after)
