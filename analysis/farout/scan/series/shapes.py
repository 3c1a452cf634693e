"""Names the peaks of one series by their shape: a spike, a burst or a shift."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from farout.arrays import Floats, Ints
from farout.findings import Event
from farout.scan.series.decomposition import Decomposition, with_trend
from farout.scan.series.peaks import Peak, find_peaks
from farout.scan.series.reporting import WEAKEST, rounded, score_of
from farout.scan.series.timeline import Timeline
from farout.scan.series.transform import Transform
from farout.stats.windows import TINY, centre, change_point, median, run_length
from farout.table.times import WEEK, at_weekend
from farout.wording import number

LONGEST_SPIKE = 3  # values
HELD_SHARE = 1 / 8  # of a series; a level that holds for longer is a shift, and the trend follows it
LONG_PAUSE = 3  # steps, across which a series may move unseen
NEAR = 16  # values on each side, which show the level and the steps around a place
ABRUPT = 3  # times the steps around it, by which a spike leaps and a restless stretch swings
GROSS = 3  # times as abrupt as that, at which a lone value is a spike whatever goes on around it
MOST_SCANS = 4  # for shifts, as a large one can hide the next
PLAIN_FACTORS, NEAR_FACTOR = (2, 3, 4, 5, 10, 12, 24, 60, 100, 1000), 0.03


class Spike(NamedTuple):
    row: int
    strength: float  # of its peak
    abruptness: float  # its leap from its neighbours, as a multiple of the least that counts
    miss: float


class Shapes:
    """Takes the strongest peak first and levels it, so that the other windows that saw it fall away."""

    def __init__(
        self,
        timeline: Timeline,
        column: str,
        rows: Ints,
        parts: Decomposition,
        shifted: Floats,
        transform: Transform,
    ) -> None:
        """`shifted` is what the shifts that are already known add to each value. `parts` lack it."""
        self.timeline, self.column, self.rows = timeline, column, rows
        self.parts, self.shifted, self.transform = parts, shifted, transform
        self.times, self.values, self.scale = timeline.clock.times[rows], parts.values[0], parts.scale[0]
        self.residuals = parts.residuals[0].copy()
        # Steps are measured without the trend, which would absorb them, but for its usual slope.
        self.levels = self.values - parts.season[0]
        self.levels -= _slope(self.levels, parts.trend[0]) * np.arange(len(rows))
        self.in_burst = np.zeros(len(rows), bool)
        self.offsets = np.zeros(len(rows))  # what the shifts that are found here add to each value
        self.spikes: list[Spike] = []
        self.events: list[Event] = []

    def take_lone_values(self, peaks: list[Peak]) -> "Shapes":
        """A gross value between two that agree comes first, so that no event swallows it."""
        steps = {peak.start: peak for peak in peaks if peak.statistic == "step" and peak.width == 1}
        for at, into in steps.items():
            if (back := steps.get(at + 1)) and into.height * back.height < 0:
                span, sides = slice(at, at + 1), self.levels[[at - 1, at + 1]]
                miss, strength = self.levels[span] - sides.mean(), min(into.strength, back.strength)
                if (
                    strength > 1
                    and np.ptp(sides) < abs(miss[0]) / 2
                    and self._abruptness(span, np.sign(miss[0])) > GROSS
                ):
                    self._excursion(span, miss, strength)
        return self

    def take_shifts(self, peaks: list[Peak]) -> "Shapes":
        for peak in peaks:
            if peak.statistic == "step" and peak.strength > 1:
                self._step(peak, only_shifts=True)
        return self

    def take(self, peaks: list[Peak]) -> "Shapes":
        # A restless stretch comes first, or each of its values would be a spike.
        for peak in sorted(peaks, key=lambda peak: peak.statistic != "swing" or peak.strength <= 1):
            {"level": self._level, "step": self._step, "swing": self._swing}[peak.statistic](peak)
        return self

    def _level(self, peak: Peak) -> None:
        sign, limit = np.sign(peak.height), abs(peak.height) / peak.strength
        window = sign * self.residuals[peak.start : peak.start + peak.width]
        height = min(window.sum() / peak.width, abs(peak.height))
        if height > max(WEAKEST * limit, abs(peak.height) / 2):  # else it was mostly a stronger peak
            span = _stretch(self.residuals, peak.start + int(window.argmax()), sign * height / 2)
            # Near its ends the trend is a guess, and compound growth soon parts from it.
            is_at_end = span.start == 0 or span.stop == len(self.levels)
            is_unsure = bool(self.transform.knee) and is_at_end and span.stop - span.start > LONGEST_SPIKE
            self._excursion(span, self.residuals[span] * self.scale[span], height / limit / (1 + is_unsure))

    def _step(self, peak: Peak, *, only_shifts: bool = False) -> None:
        sign, limit, width = np.sign(peak.height), abs(peak.height) / peak.strength, peak.width
        around = slice(peak.start - width, peak.start + width)
        height = sign * (self.levels[around][width:].sum() - self.levels[around][:width].sum()) / width
        strength = min(peak.strength, height / self.scale[peak.start] / limit)
        if strength <= max(1 if only_shifts else WEAKEST, peak.strength / 2):
            return
        at, middle = around.start + change_point(self.levels[around]), self.levels[around].mean()
        before, after = self._sides(at)
        old, new = run_length(before, middle, -sign, height / 2), run_length(after, middle, sign, height / 2)
        has_held, holds = self._holds(old, len(before)), self._holds(new, len(after))

        if has_held and holds:
            near = max(width, min(old, new, NEAR))
            self._shift(at, float(median(after[:near]) - median(before[:near])), strength)
        elif (
            self._is_seen(at) and not only_shifts
        ):  # the side that comes back sooner is the one that is wrong
            is_later = has_held or (new <= old and not holds)
            span = slice(at, at + max(new, 1)) if is_later else slice(at - max(old, 1), at)
            is_at_end = span.start == 0 or span.stop == len(self.levels)  # where no second step confirms it
            usual = median((before if is_later else after)[: max(width, LONGEST_SPIKE)])
            self._excursion(span, self.levels[span] - usual, strength / (1 + is_at_end))

    def _sides(self, at: int) -> tuple[Floats, Floats]:
        """The levels going back from a place, and going on, as far as tells whether they hold."""
        reach = int(2 * HELD_SHARE * len(self.levels)) + NEAR
        return self.levels[:at][::-1][:reach], self.levels[at:][:reach]

    def _is_seen(self, at: int) -> bool:
        return bool(self.times[at] - self.times[at - 1] <= LONG_PAUSE * self.timeline.step)

    def _holds(self, length: int, room: int) -> bool:
        """Whether a level lasts, given the room that is left before that end of the series."""
        fewest, most = sorted((LONGEST_SPIKE, HELD_SHARE * len(self.levels)))
        return length > (fewest if length > 0.8 * room else most)

    def _swing(self, peak: Peak) -> None:
        middle = peak.start + peak.width // 2
        if peak.height < 0 or self.in_burst[middle]:
            return
        changes = np.abs(np.diff(self.levels, prepend=self.levels[0]))
        usual = float(median(changes))
        span = _stretch(changes, middle, float(usual * median(changes[peak.start :][: peak.width])) ** 0.5)
        if span.stop - span.start < peak.width:
            return
        seen, misses = float(median(changes[span])), self.residuals[span] * self.scale[span]
        # Noise that grows with the level belongs to the burst that raised it.
        if seen > max(ABRUPT * usual, 2 * abs(float(median(misses)))):
            level = float(median(self.values[span] + self.shifted[span]))
            seen, usual = (
                self.transform.plain(level + own) - self.transform.plain(level) for own in (seen, usual)
            )
            what = f"swings by about {rounded(seen, usual)} a step, when {rounded(usual, seen)} is usual"
            self._tell("burst", span, peak.strength, what)
            self._level_out(span, misses, is_burst=True)

    def _excursion(self, span: slice, misses: Floats, strength: float) -> None:
        """A spike or a burst runs from its first to its last value of half its height."""
        if strength <= WEAKEST or not misses.any():
            return
        top = int(np.abs(misses).argmax())
        plain = np.flatnonzero(misses / misses[top] >= 0.5)
        is_fringe = bool(self.in_burst[max(span.start - 2, 0) : span.stop + 2].any())
        if not is_fringe and len(misses) <= LONGEST_SPIKE:
            abruptness = self._abruptness(span, np.sign(misses[top]))
            self.spikes += [
                Spike(self.rows[span][at], strength, abruptness, self._plain(span.start + at, misses[at])[1])
                for at in plain
            ]
        elif not is_fringe:
            what = burst_reason(*self._plain(span.start + top, misses[top]))
            self._tell("burst", slice(span.start + plain[0], span.start + plain[-1] + 1), strength, what)
        self._level_out(span, misses, is_burst=is_fringe or len(misses) > LONGEST_SPIKE)

    def _plain(self, place: int, miss: float) -> tuple[float, float]:
        """A value and its miss, in the column's own units."""
        value = self.values[place] + self.shifted[place]
        return self.transform.plain(value), self.transform.plain(value) - self.transform.plain(value - miss)

    def _abruptness(self, span: slice, sign: float) -> float:
        """The top of a smooth hill is no spike, however high, nor is one of many swings."""
        sides = [
            own[:NEAR] for own in (self.levels[: span.start][::-1], self.levels[span.stop :]) if len(own)
        ]
        leap = min((sign * (self.levels[span] - own[0])).max() for own in sides)
        steps = np.abs(np.concatenate([np.diff(own) for own in sides]))
        usual = float(median(steps))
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

    def _shift(self, at: int, rise: float, strength: float) -> None:
        before = slice(max(at - NEAR, 0), at)
        old = float(median(self.values[before] - self.parts.season[0, before] + self.shifted[before]))
        if self._is_seen(at):
            way = "rises" if rise > 0 else "falls"
            old, new = self.transform.plain(old), self.transform.plain(old + rise)
            what = f"{way} from about {rounded(old, new)} to {rounded(new, old)}{_plain_factor(old, new)}"
            self._tell("shift", slice(at, None), strength, f"{what} and stays there")
        self.levels[at:] -= rise
        self.offsets[at:] += rise * (strength > 1)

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


def name_shapes(
    timeline: Timeline, column: str, rows: Ints, parts: Decomposition, peaks: list[Peak], transform: Transform
) -> Shapes:
    """A shift bends the trend and widens the noise, so a series that has one is scanned again without it."""
    shapes, events = Shapes(timeline, column, rows, parts, np.zeros(len(rows)), transform), []
    for _ in range(MOST_SCANS):
        if not shapes.take_lone_values(peaks).take_shifts(peaks).offsets.any():
            break
        events += shapes.events
        parts = with_trend(parts.values - shapes.offsets, parts.season, timeline.seconds)
        peaks = find_peaks(parts, timeline).get(0, [])
        shapes = Shapes(timeline, column, rows, parts, shapes.shifted + shapes.offsets, transform)
    shapes.take(peaks).events += events
    # Each shift lasts until the next.
    lasts = np.flatnonzero(np.diff(shapes.shifted + shapes.offsets))
    for place, event in enumerate(shapes.events):
        later = lasts[shapes.times[lasts] >= timeline.clock.times[event.first_row - 1]]
        if event.kind == "shift" and len(later):
            shapes.events[place] = event._replace(last_row=int(rows[later[0]]) + 1)
    return shapes


def burst_reason(value: float, miss: float) -> str:
    way = "up" if miss > 0 else "down"
    return f"{way} to {number(value)}, when about {rounded(value - miss, value)} is usual"


def _slope(levels: Floats, trend: Floats) -> float:
    """The lesser of two estimates: a staircase tilts the trend, and noise tilts the nearby differences."""
    lag = min(len(levels) // NEAR + 1, NEAR)
    estimates = np.diff(trend), (levels[lag:] - levels[:-lag]) / lag
    return min((float(centre(own[None])[0, 0]) for own in estimates), key=abs)


def _stretch(values: Floats, place: int, edge: float) -> slice:
    """The values around a place that stay beyond the edge, away from 0."""
    sides = values[:place][::-1], values[place:]
    before, after = (run_length(side, edge, np.sign(edge), abs(edge)) for side in sides)
    return slice(place - before, place + after)


def _plain_factor(old: float, new: float) -> str:
    ratio = max(new / old, old / new) if old * new > 0 else 0
    return "".join(f", by a factor of {n:,}," for n in PLAIN_FACTORS if abs(ratio / n - 1) < NEAR_FACTOR)
