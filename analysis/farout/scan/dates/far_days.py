"""Which days of a column are placeholders, and how far each other one is from the rest."""

from collections.abc import Callable

import numpy as np

from farout.arrays import Bools, Floats, Ints

# The zeros and the limits of common systems, and what people type for "never".
PLACEHOLDERS = np.array(
    """0001-01-01 1111-11-11 1601-01-01 1753-01-01 1800-01-01 1899-12-30 1899-12-31 1900-01-01 1901-01-01
    1904-01-01 1969-12-31 1970-01-01 2038-01-19 2079-06-06 2099-12-31 2999-12-31 9999-01-01 9999-09-09
    9999-12-31""".split(),  # noqa: SIM905
    "datetime64[D]",
).astype(float)
YEAR = 365.25
CENTURY = 100 * YEAR
LEAST_GAP = 300  # days. Less can't be a wrong year, and records do have pauses
GAP_SHARE = 0.25  # of the span of the rest
NEIGHBOURS = 6  # days whose spacing, and whose counts, are usual near a placeholder
STANDS_OUT = 5  # times that spacing, or those counts
ENOUGH_DAYS = 10  # to fit a tail to
FEW = 0.05  # of the rows. More far dates are another period, unless they are absurdly far:
ABSURD_PILE, ABSURD = 10 * YEAR, 150 * YEAR  # for one repeated day, and for different ones


def placeholders(days: Floats, counts: Ints) -> Bools:
    """Among distinct days in order, the well-known ones that stand apart from the others or pile up."""
    known = np.isin(days, PLACEHOLDERS)
    others, their_counts = days[~known], counts[~known]
    found = np.zeros(len(days), bool)
    for place in np.flatnonzero(known).tolist():
        if not len(others):
            break
        distances = np.abs(others - days[place])
        nearest = np.sort(np.argsort(distances)[:NEIGHBOURS])
        spacing = np.median(np.diff(others[nearest])) if len(nearest) > 1 else ABSURD_PILE / STANDS_OUT
        is_apart = distances.min() > np.clip(STANDS_OUT * spacing, LEAST_GAP, ABSURD)
        # Where only the year is known, each 1 January is a pile, so whole years of days are compared.
        rivals = their_counts[distances <= max(NEIGHBOURS * YEAR, distances.min())]
        is_amid = others[0] < days[place] < others[-1]
        is_pile = counts[place] > STANDS_OUT * rivals.max() and (is_amid or distances.min() > LEAST_GAP)
        found[place] = is_pile or (is_apart and (not is_amid or counts[place] > rivals.max()))
    return found


def farness(days: Floats, counts: Ints, beyond: Callable[[Floats], Floats]) -> tuple[Floats, float, float]:
    """How far each distinct day is, where 1 is the threshold, and the first and last ordinary day.

    `beyond` judges values by their own tail, on the same scale. A pile counts once, so it can't hide.
    """
    if len(days) >= ENOUGH_DAYS:
        by_tail, share = beyond(days), GAP_SHARE
    else:
        is_rare = counts <= FEW * counts.sum()
        by_tail, share = np.where(is_rare | (np.abs(days - np.median(days)) > ABSURD), np.inf, 0), STANDS_OUT
    ordinary = days[by_tail <= 1]
    if not len(ordinary):
        return np.zeros(len(days)), days[0], days[-1]
    first, last = ordinary[0], ordinary[-1]
    needed = max(LEAST_GAP, share * (last - first))
    # A straggler that is near the rest belongs to it, and so does whatever is near that one.
    breaks = np.flatnonzero(np.diff(days) > needed)
    first = days[breaks + 1][days[breaks + 1] <= first].max(initial=days[0])
    last = days[breaks][days[breaks] >= last].min(initial=days[-1])
    gap = np.maximum(first - days, days - last).clip(0)
    far = np.minimum(by_tail, gap / needed)
    for side in (days < first, days > last):
        unlikely = side & (gap < ABSURD)
        is_pile = np.count_nonzero(unlikely) == 1 and gap[unlikely][0] > ABSURD_PILE
        if counts[unlikely].sum() > max(FEW * counts.sum(), 2) and not is_pile:
            far[unlikely] = 0
    if (late := _a_century_late(days, counts)) is not None:
        far[late:], first, last = np.maximum(far[late:], 2), min(first, days[late] - CENTURY), days[late - 1]
    return far, first, last


def _a_century_late(days: Floats, counts: Ints) -> int | None:
    """Where a crowd starts that belongs a hundred years earlier, as two-digit years may be misread."""
    if len(days) < ENOUGH_DAYS:
        return None
    late = int(np.diff(days).argmax()) + 1
    gap, earlier = days[late] - days[late - 1], days[late:] - CENTURY
    is_crowd = counts[late:].sum() < counts.sum() / 2 and gap > max(
        ABSURD_PILE, STANDS_OUT * np.sort(np.diff(days))[-2]
    )
    rejoins = days[0] - gap / STANDS_OUT < earlier[-1] <= days[late - 1]
    return late if is_crowd and rejoins else None
