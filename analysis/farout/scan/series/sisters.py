"""Series that move as one, such as twin sensors, and the stretches in which one leaves the others."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from farout.arrays import Floats, Ints
from farout.findings import Event
from farout.scan.scan import THRESHOLD, Scan
from farout.scan.series.reporting import WEAKEST, known_wrong, rounded, score_of, serial_columns
from farout.scan.series.timeline import Timeline
from farout.scan.series.totals import is_rising
from farout.stats.spread import MAD_TO_SD
from farout.stats.windows import TINY, median, run_length, runs
from farout.table.times import DAY

PERIODS = 1024  # into which time is cut at most. Series are compared by their means in these
MOST_SERIES = 512  # devices times columns
MOST_TRIED = 16  # devices, and columns, as the sisters of one series
FEWEST, ENOUGH = 24, 128  # periods in the first third of the time, which shows what series are sisters
ALIKE = 0.25  # sisters differ by less than this share of their own spread
APART = 8  # standard deviations of their difference
HELD = 8  # periods

Series = tuple[int, str]  # a device and a column


class Sisters:
    """The same column of other devices, and the other columns of a device, that follow a series closely."""

    def __init__(self, scan: Scan, timeline: Timeline) -> None:
        self.scan, self.timeline = scan, timeline
        times, bounds = timeline.clock.times, timeline.bounds
        self.columns = [name for name in timeline.serial if not is_rising(scan, name)]
        self.devices = range(timeline.groups.count)
        # The members of a panel of daily or slower figures are free to part.
        self.are_sensors = timeline.is_log or (timeline.seconds == DAY and timeline.count == 1)
        self.are_sensors &= 1 < len(self.devices) * len(self.columns) <= MOST_SERIES
        start, end = (median(times[timeline.rows(own)]) for own in (bounds[:-1], bounds[1:] - 1))
        steps = (end - start) / timeline.step + 1
        length = max(float(np.ceil(steps / PERIODS)), 1)
        self.count = int(np.ceil(steps / length))
        self.edges = start + timeline.step * (length * np.arange(self.count + 1) - 0.5)  # of the periods
        self.are_sensors &= self.count >= 3 * FEWEST

    def period(self, times: Floats) -> Ints:
        return self.edges.searchsorted(times, "right") - 1

    @cached_property
    def means(self) -> dict[str, Floats]:
        return {name: self._means(name) for name in self.columns}

    def _means(self, name: str) -> Floats:
        """A row for each device. Values that are known to be wrong are left out."""
        scan, timeline = self.scan, self.timeline
        sums, counts = np.zeros((2, len(self.devices), self.count))
        for batch in timeline.batches(scan.measures[name].values, known_wrong(scan, timeline, name), FEWEST):
            for rows, values, times in zip(*batch, strict=True):
                device, firsts = timeline.groups.codes[rows[0]], times.searchsorted(self.edges)
                filled = np.flatnonzero(sizes := np.diff(firsts))
                sums[device, filled] += np.add.reduceat(values[: firsts[-1]], firsts[filled])
                counts[device] += sizes
        return np.asarray(sums / np.where(counts, counts, np.nan))

    def differences(self, device: int, column: str) -> dict[Series, tuple[Floats, float]]:
        """For each sister, how far this series is from it in each period, and how far it usually is."""
        if not self.are_sensors or column not in self.columns:
            return {}
        tried = [(other, column) for other in self.devices[:MOST_TRIED] if other != device]
        tried += [(device, name) for name in self.columns[:MOST_TRIED] if name != column]
        own = self.means[column][device]
        apart = own - np.array([self.means[name][other] for other, name in tried])
        first_third = slice(0, self.count // 3, self.count // (3 * ENOUGH) + 1)
        early, mine = apart[:, first_third], own[None, first_third]
        offsets, swing = _middles(early), _middles(np.abs(mine - _middles(mine)))
        usual = _middles(np.abs(early - offsets))
        # Devices may differ by any constant, but columns must measure the same thing.
        is_near = np.array([[name == column] for _, name in tried]) | (np.abs(offsets) < swing)
        found = np.flatnonzero((usual > 0) & (usual < ALIKE * swing) & is_near)
        return {tried[place]: (apart[place] - offsets[place], MAD_TO_SD * usual[place, 0]) for place in found}

    def have_moved(self, column: str, rows: Ints) -> bool:
        """Whether a sister moved further during these rows than the two of them ever differ."""
        first, last = self.period(self.timeline.clock.times[rows[[0, -1]]])
        device = int(self.timeline.groups.codes[rows[0]])
        sisters = self.differences(device, column).values() if last - first > 1 else ()
        moves = ((apart[max(first, 0) : last + 1], usual) for apart, usual in sisters)
        return any(
            np.ptp(own[np.isfinite(own)]) > APART * usual for own, usual in moves if np.isfinite(own).any()
        )


def _middles(values: Floats) -> Floats:
    """Each row's median without its gaps, as a column; NaN where too few values are left."""
    counts = np.count_nonzero(~np.isnan(values), axis=1, keepdims=True)
    return np.where(counts >= FEWEST, np.sort(values)[np.arange(len(values))[:, None], counts // 2], np.nan)


def departures(scan: Scan, timeline: Timeline, known: Sequence[Event]) -> list[Event]:
    """The stretches in which a series is far from most of its sisters, and that no known event tells of."""
    sisters, times, found = Sisters(scan, timeline), timeline.clock.times, list[Event]()
    told = [event for event in known if event.score > THRESHOLD]
    for column in serial_columns(scan) if sisters.are_sensors else ():
        for device in sisters.devices:
            others = sisters.differences(device, column)
            # Of two twins, nothing says which is wrong, so one event stands for both.
            both = {(device, column), *(others if len(others) == 1 else ())}
            for event in _departures(sisters, device, column, others) if others else ():
                if not any(
                    (timeline.groups.codes[other.first_row - 1], other.column) in both
                    and times[other.first_row - 1] <= times[event.last_row - 1]
                    and times[event.first_row - 1] <= times[other.last_row - 1]
                    for other in (*told, *found)
                ):
                    found.append(event)
    return found


def _departures(
    sisters: Sisters, device: int, column: str, others: dict[Series, tuple[Floats, float]]
) -> Iterator[Event]:
    timeline, (sister, (apart, _)) = sisters.timeline, min(others.items(), key=lambda each: each[1][1])
    periods = np.flatnonzero(np.isfinite(apart))
    if not (np.abs(apart[periods]) > WEAKEST * APART * min(usual for _, usual in others.values())).any():
        return
    sizes = np.sort([np.abs(own[periods]) / usual for own, usual in others.values()], axis=0)
    sizes = sizes[(np.count_nonzero(~np.isnan(sizes), axis=0) - 1) // 2, np.arange(len(periods))]
    whom = sister[1] if sister[0] == device else timeline.groups.title(sister[0])
    done = 0
    for first, last in zip(*runs(sizes > WEAKEST * APART), strict=True):
        if last - first < HELD or first < done:
            continue
        # A slow drift began long before it was plain.
        start = first - run_length(sizes[done:first][::-1], 2, 1, 1)
        done = last + run_length(sizes[last:], 2, 1, 1)
        strength = np.sort(sizes[start:done])[-HELD] / APART
        gap = np.sort(np.abs(apart[periods[start:done]]))[-HELD // 2]
        rows = timeline.rows_of(device)
        rows = rows[np.isin(sisters.period(timeline.clock.times[rows]), periods[start:done])]
        what = f"parts from {whom}, which it had followed, by up to {rounded(gap, TINY)}"
        kind = "shift" if done == len(sizes) else "burst"
        yield timeline.event(kind, column, rows[0], rows[-1], score_of(strength), what)
