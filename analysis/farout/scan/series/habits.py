"""The moment at which a series takes to peaks that it never had. Many such peaks would hide each other."""

import math

import numpy as np

from farout.arrays import Floats
from farout.scan.series.incident import Incident
from farout.scan.series.peaks import BLOCKS, PEAK_RANK
from farout.stats.windows import median, runs

WIDTH = 8  # values, of which only the farthest counts
NEW = 2  # a new peak is this many times the farthest before it
CHANCE = 0.007  # that so many peaks all come so late, in a table that always had them


def find_habits(
    away: Floats, level: Floats, resolution: Floats, series: int, least: float
) -> dict[int, Incident]:
    """For distances from a level: each series' plainest new habit, in a table of so many series."""
    size = away.shape[1] // WIDTH
    found: dict[int, Incident] = {}
    if size < BLOCKS:
        return found
    windows = away[:, : size * WIDTH].reshape(len(away), size, WIDTH)
    sides = np.stack([windows.max(axis=2), -windows.min(axis=2)], axis=1)
    records = np.maximum.accumulate(sides.max(axis=1), axis=1)
    bars = NEW * (records + resolution)
    # The window just before a peak may hold its rise, and so sets no bar.
    for one, side, before in np.argwhere(sides[:, :, 2:] > bars[:, None, :-2]).tolist():
        sign, peaks, bar = 1 - 2 * side, sides[one, side], bars[one, before]
        starts = runs(peaks > bar)[0]
        strength = len(starts) * math.log(size / (size - starts[0])) / math.log(series / CHANCE)
        if len(starts) >= PEAK_RANK and strength > (found[one].strength if one in found else least):
            start, last = np.flatnonzero(sign * away[one] > bar)[[0, -1]].tolist()
            sizes = sign * np.array([median(peaks[peaks > bar]), records[one, before]])
            found[one] = Incident("habit", start, last + 1, strength, *(level[one, start] + sizes).tolist())
    return found
