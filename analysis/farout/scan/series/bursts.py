"""Stretches that are higher, lower or more restless than any but a few others of their series."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from farout.arrays import Floats
from farout.scan.series.expectation import TREND_PARTS, Expectation, slow_trend
from farout.scan.series.incident import LONGEST_SPIKE, Incident
from farout.scan.series.peaks import BLOCKS, FEWEST_FOR_PEAKS, excess_over_peaks
from farout.stats.windows import TINY, centre, median, moving_mean, runs

WIDTHS = (1, 4, 16, 64)
RESTLESS_WIDTHS = (16, 64)
WINDOWS = 12  # a series must be this many windows long
MARGIN, RESTLESS_MARGIN = 0.5, 0.7  # by which a stretch passes the usual peak, in multiples of that
FIRST_MARGIN = 1.6  # times those, for a series' first burst
# More again, if its peaks are all high ones, unless it has a season and the burst is a record.
LOPSIDED_MARGIN = 2.5
RETURNING = 0.65  # a series has a level if it moves this share as far in a short time as in a long one
SAME_INCIDENT = 16  # bursts with no more values than this between them are one
ABRUPT = 2 / 3  # a peak that is this much of its height above its own neighbours is a spike
SUSTAINED = 1 / 3  # the least ratio of a restless stretch's median step to its mean one


class Burst(NamedTuple):
    start: int
    stop: int
    side: int  # 1 for high, -1 for low and 0 for restless
    strength: float  # 1 is the least that counts
    width: int  # of the window that found it


def find_bursts(rest: Floats, resolution: Floats, least: float) -> tuple[dict[int, list[Burst]], Floats]:
    """For series without their seasons: the bursts of more than this strength, and the level they leave."""
    size = rest.shape[1]
    found: dict[int, list[Burst]] = {}
    if size < FEWEST_FOR_PEAKS:
        return found, rest
    is_level = _returning(rest) > RETURNING
    level = np.where(is_level, centre(rest), slow_trend(rest))
    away = rest - level
    # A random walk has no level to leave, and a trend is not known at its ends.
    weight = np.minimum(_returning(away) / RETURNING, 1) ** 2 * np.ones(size)
    end = size // TREND_PARTS // 2
    weight[~is_level[:, 0], :end] = weight[~is_level[:, 0], -end:] = 0
    steps = np.abs(np.diff(away, prepend=away[:, :1]))
    for width, strengths in _by_width(away, WIDTHS, resolution):
        strengths *= weight[:, width // 2 :][:, : strengths.shape[1]] / MARGIN
        for series, burst in _strong(away, strengths, width, least):
            found.setdefault(series, []).append(burst)
    for width, strengths in _by_width(steps, RESTLESS_WIDTHS, resolution):
        for series, burst in _strong(steps, strengths.clip(0) / RESTLESS_MARGIN, width, least):
            if _is_sustained(steps[series], burst):
                found.setdefault(series, []).append(burst._replace(side=0))
    return found, level


def lone_strengths(rest: Floats, resolution: Floats) -> Floats:
    """The strength that each value of one series has as a burst by itself."""
    return np.asarray(np.abs(excess_over_peaks(rest[None], resolution))[0] / (MARGIN * FIRST_MARGIN))


def _returning(values: Floats) -> Floats:
    short, long = (
        np.abs(values[:, lag:] - values[:, :-lag]).mean(axis=1, keepdims=True)
        for lag in (values.shape[1] // (2 * BLOCKS), values.shape[1] // 4)
    )
    return np.asarray((short + TINY) / (long + TINY))


def _by_width(signal: Floats, widths: tuple[int, ...], resolution: Floats) -> Iterator[tuple[int, Floats]]:
    for width in widths:
        if signal.shape[1] >= WINDOWS * width:
            yield width, excess_over_peaks(moving_mean(signal, width), resolution, width)


def _strong(signal: Floats, strengths: Floats, width: int, least: float) -> Iterator[tuple[int, Burst]]:
    for series in np.flatnonzero(np.abs(strengths).max(axis=1) > least).tolist():
        for burst in _stretches(signal[series], strengths[series], width, least):
            yield series, burst


def _stretches(signal: Floats, strengths: Floats, width: int, least: float) -> Iterator[Burst]:
    """Around each run of strong windows, the stretch that stays at least half as far out as its peak."""
    usual = float(np.median(signal))
    for side in (1, -1):
        for start, stop in zip(*runs(side * strengths > least), strict=True):
            peak = int(start + (side * strengths[start:stop]).argmax())
            first, last = max(start - 2 * max(width, 4), 0), stop + 3 * max(width, 4)
            gains = side * (signal[first:last] - (usual + signal[peak : peak + width].mean()) / 2)
            sums = np.concatenate([[0], np.cumsum(gains)])
            end = int((sums - np.minimum.accumulate(sums)).argmax())
            if end:
                begin = int(sums[:end].argmin())
                yield Burst(int(first + begin), int(first + end), side, float(side * strengths[peak]), width)


def _is_sustained(steps: Floats, burst: Burst) -> bool:
    """Whether most of a stretch is restless, and not just the edges of a spike."""
    inside = steps[burst.start : burst.stop]
    return len(inside) >= RESTLESS_WIDTHS[0] // 2 and bool(np.median(inside) > SUSTAINED * inside.mean())


def as_incidents(bursts: list[Burst], fit: Expectation, level: Floats, allowed: float) -> list[Incident]:
    """One series' bursts, each once. A series with many peaks on one side needs more to show the first."""
    if not bursts:
        return []
    found = [_as_incident(burst, fit, level) for burst in _merged(bursts)]
    lopsided = _lopsidedness(fit.values - level)
    first = FIRST_MARGIN + LOPSIDED_MARGIN * max(lopsided, 0)
    records = [burst.strength for burst in bursts if burst.width <= WIDTHS[1] and fit.season.any()]
    # As in a step-down test: once one has cleared the margin for chance, the rest need not.
    has_first = (
        max(max(each.strength for each in found) / first, max(records, default=0) / FIRST_MARGIN) > allowed
    )
    margin = 1 + (FIRST_MARGIN - 1) * (1 - abs(lopsided)) if has_first else first
    return [each._replace(strength=each.strength / (margin * allowed)) for each in found]


def with_margin(step: Incident, rest: Floats) -> Incident:
    """A rise that is soon undone is a burst, and needs a first burst's margin where high peaks are usual."""
    if step.kind != "burst" or step.seen < step.expected:
        return step
    return step._replace(strength=step.strength / (1 + (FIRST_MARGIN - 1) * max(_lopsidedness(rest), 0)))


def _lopsidedness(values: Floats) -> float:
    """From -1, where a series' peaks are all low ones, to 1."""
    ordered, outer = np.sort(values), len(values) // 100 + 1
    middle = median(ordered)
    low, high = middle - ordered[outer], ordered[-1 - outer] - middle
    return float(np.clip(2 * (high - low) / (high + low + TINY), -1, 1))


def _merged(bursts: list[Burst]) -> list[Burst]:
    """Each cluster of bursts as one. A lone value stays alone, unless it is a part of something longer."""
    clusters: list[list[Burst]] = []
    stop = -np.inf
    for burst in sorted(bursts):
        if burst.start > stop + SAME_INCIDENT:
            clusters.append([])
        clusters[-1].append(burst)
        stop = max(stop, burst.stop)
    merged = []
    for cluster in clusters:
        top = max(cluster, key=lambda burst: burst.strength)
        parts = [burst for burst in cluster if burst.strength >= min(top.strength / 2, 1)]
        long = [burst for burst in parts if burst.stop - burst.start > LONGEST_SPIKE]
        if long:
            side = max(long, key=lambda burst: (abs(burst.side), burst.strength)).side
            start, end = min(burst.start for burst in parts), max(burst.stop for burst in parts)
            merged.append(top._replace(start=start, stop=end, side=side))
        else:
            merged += cluster
    return merged


def _as_incident(burst: Burst, fit: Expectation, level: Floats) -> Incident:
    start, stop, side, strength, _ = burst
    if not side:
        steps = np.abs(np.diff(fit.values))
        seen = steps[max(start - 1, 0) : stop - 1].mean()
        return Incident("restless", start, stop, strength, float(seen), float(steps.mean()))
    away = side * (fit.values - level)[start:stop]
    peak = start + int(away.argmax())
    high = start + np.flatnonzero(away >= away.max() / 2)
    rest = np.delete(away, high - start)
    kind = "burst" if stop - start > LONGEST_SPIKE else "spike"
    # A window can stand out for one value in it, with little but noise around that.
    is_lone = rest.sum() < away.max() or side * fit.misses[peak] > ABRUPT * away.max()
    if high[-1] - high[0] < LONGEST_SPIKE and (kind == "spike" or is_lone):
        kind, start, stop = "spike", int(high[0]), int(high[-1]) + 1
    return Incident(kind, start, stop, strength, float(fit.values[peak]), float(level[peak]))
