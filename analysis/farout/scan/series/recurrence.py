"""Which odd moments come round with the clock, like a nightly job or a month's end, and so are not odd."""

import numpy as np

from farout.arrays import Bools, Floats
from farout.table.times import DAY, HOUR, MONTH, WEEK, YEAR

# Each period, and how early or late its peak may come: clocks change, and month ends avoid weekends.
LEEWAYS = {HOUR: 120, DAY: 1.1 * HOUR, WEEK: 1.1 * HOUR, MONTH: 3.5 * DAY, YEAR: 2 * DAY}
CYCLES = np.array([-2, -1, 1, 2])
FEWEST_STEPS = 4  # in a period
COINCIDENCE = 0.1  # the leeway shrinks until so many moments would meet by chance no more often than this
ALIKE = 1.5  # a peak is no precedent for one that is more than this many times its size


def recurs(times: Floats, sizes: Floats, first: float, last: float, step: float) -> Bools:
    """For odd moments in order, with their signed sizes, in a series that runs from `first` to `last`."""
    found = np.zeros(len(times), bool)
    if len(times) < 2:
        return found
    for period, leeway in LEEWAYS.items():
        if period < FEWEST_STEPS * step or period > last - first:
            continue
        # Where a peak comes in every cycle, its own returns are not chance.
        others = max(len(times) - 2 * (last - first) / period, 1)
        leeway = max(min(leeway, COINCIDENCE * (last - first) / others / 2), step / 2)
        if period == MONTH and step < DAY / 2:
            due = times[:, None] + DAY * np.round(CYCLES * MONTH / DAY)
        else:
            due = times[:, None] + CYCLES * period
        low, high = times.searchsorted(due - leeway), times.searchsorted(due + leeway, "right")
        # With a value past the end, reduceat takes the peak of each span from low to high.
        spans, padded = np.stack([low, high], axis=-1).ravel(), np.append(sizes, 0)
        peaks = [side * np.maximum.reduceat(side * padded, spans)[::2].reshape(due.shape) for side in (1, -1)]
        shares = np.where(sizes[:, None] > 0, *peaks) / sizes[:, None]
        met = ((high > low) & (ALIKE * shares > 1)).sum(axis=1)
        seen = ((first <= due) & (due <= last)).sum(axis=1)
        # One return is enough only where the series has room for no more, and the time is exact.
        found |= (met >= 2) | ((met >= 1) & (seen == 1) & (period == WEEK or step >= DAY / 2))
    return found
