"""Runs of one value that are far longer than their series' other runs."""

import math
from collections.abc import Iterator

import numpy as np

from farout.arrays import Floats, Ints
from farout.stats.windows import median, runs, spread

SHORTEST_RUN = 6  # values
BEYOND = 4  # times the longest run that chance, or the series' habits, would give
STUCK_SHARE, FEWEST_STUCK = 0.002, 3  # so many of the longest runs may be stuck too
FEWEST_CHANGES = 10  # in a series that otherwise varies
NEAR_ZERO = 4  # spreads between 0 and the median
HABIT = 3  # a series that comes to its floor or ceiling so often rests there, as a rain gauge does at 0


def stuck_runs(values: Floats, least: float) -> Iterator[tuple[int, int, int, float]]:
    """Series, start, stop and strength, where 1 is the least that counts."""
    same = values[:, 1:] == values[:, :-1]
    starts, stops = runs(np.pad(same, ((0, 0), (0, 1))).ravel())
    lingering = starts[stops - starts + 1 >= SHORTEST_RUN]
    owners = lingering // values.shape[1]
    # A scale's floor or ceiling shows in all the series that rest there.
    ends = (values.min(), values.max()) if len(lingering) else ()
    rests = [end for end in ends if len(np.unique(owners[values.ravel()[lingering] == end])) >= HABIT]
    for series in np.unique(owners).tolist():
        own = values[series]
        firsts = np.flatnonzero(np.concatenate([[True], ~same[series]]))
        lengths, levels = np.diff(firsts, append=len(own)), own[firsts]
        if len(firsts) <= FEWEST_CHANGES:
            continue
        usual = _longest_usual(lengths, values.size)
        for run in np.flatnonzero(lengths > max(least * BEYOND * usual, SHORTEST_RUN - 1)).tolist():
            others = np.delete(lengths, run)[np.delete(levels, run) == levels[run]]
            if levels[run] in rests or _is_resting(levels, levels[run], len(others)):
                continue
            # A value at which the series often lingers, such as a set point, is judged by its own runs.
            limit = max(usual, _longest_usual(others, values.size) if len(others) > HABIT else 0)
            beside = np.delete(lengths[max(run - HABIT, 0) : run + HABIT + 1], min(run, HABIT))
            limit = max(limit, min(beside.max(), 2 * usual))  # a smooth series lingers where it turns
            strength = lengths[run] / max(BEYOND * limit, SHORTEST_RUN + 1)
            yield series, int(firsts[run]), int(firsts[run] + lengths[run]), float(strength)


def _longest_usual(lengths: Ints, total: int) -> float:
    """The longest run but for a few, or half the longest that chance repeats give among `total` values."""
    stuck = max(int(STUCK_SHARE * len(lengths)), FEWEST_STUCK)
    longest = float(np.sort(lengths)[-min(stuck + 1, len(lengths))])
    repeats = 1 - 1 / np.minimum(lengths, longest).mean()
    return max(longest, 1 + math.log(total) / -math.log(repeats) / 2 if repeats else 1)


def _is_resting(levels: Floats, level: float, returns: int) -> bool:
    if level == 0 == levels.min() and (median(levels) < NEAR_ZERO * spread(levels) or not (levels % 1).any()):
        return True  # a count of nothing, or a size that is often near nothing
    return returns >= HABIT - 1 and (level == 0 or level in (levels.min(), levels.max()))
