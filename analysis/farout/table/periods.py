"""Which columns of numbers are parts of a date, such as the year. The values decide where they can."""

from collections.abc import Mapping

import numpy as np

from farout.arrays import Floats
from farout.table.names import Hint, hints

LOOKED_AT = 1 << 14  # rows
YEARS = (1500, 2100)
CYCLES = {Hint.QUARTER: (1, 4), Hint.MONTH: (1, 12), Hint.DAY: (1, 31), Hint.HOUR: (0, 23)}
MOSTLY = 0.9  # of the values, or of the steps between rows
TIMES, NEARLY_ALL = 500, 0.95  # values that are tried as times of day, and the share that must be one


def date_parts(numbers: Mapping[str, Floats]) -> dict[str, Hint]:
    """Each column that is a part of a date, and which part it is."""
    found = {name: part for name, values in numbers.items() if (part := _part(name, values))}
    # A count from 1 to 12 may number anything, so with no name to say otherwise it needs a year beside it.
    has_year = Hint.YEAR in found.values()
    return {name: part for name, part in found.items() if has_year or hints(name) & Hint.CALENDAR}


def is_time_of_day(values: Floats) -> bool:
    """Whether the numbers are hours and minutes, such as 1359, which wrap around at midnight."""
    some = values[:: len(values) // TIMES + 1]
    some = np.unique(some[np.isfinite(some)])
    minutes = some % 100
    is_valid = (some >= 0) & (some <= 2400) & (minutes < 60) & (some % 1 == 0)
    # Amounts in whole hundreds or fifties would pass too, as would those within one hundred.
    is_varied = len(np.unique(minutes)) >= 10 and len(np.unique(some // 100)) >= 10
    return bool(is_varied and len(some) >= 30 and is_valid.mean() >= NEARLY_ALL)


def _part(name: str, values: Floats) -> Hint | None:
    first, spread = (
        own[np.isfinite(own)] for own in (values[:LOOKED_AT], values[:: len(values) // LOOKED_AT + 1])
    )
    if len(first) < 3 or not len(spread) or np.mean(first.round() == first) < MOSTLY:
        return None
    if named := hints(name) & Hint.CALENDAR:
        return next(iter(named))
    steps = np.diff(first)
    if np.mean((spread >= YEARS[0]) & (spread <= YEARS[1])) >= MOSTLY:
        return Hint.YEAR if _advances_evenly(steps) or _is_balanced(spread) else None
    for part, (low, high) in CYCLES.items():
        if (spread.min(), spread.max()) == (low, high):
            return part if _advances_evenly(steps % (high - low + 1)) or _is_balanced(spread) else None
    return None


def _advances_evenly(steps: Floats) -> bool:
    """Whether each row stays in its period or moves to the next, but for a new start now and then."""
    _, counts = np.unique(steps[steps != 0], return_counts=True)
    moves = int(counts.sum())
    return not moves or bool(counts.max() > 2 * moves / 3 and moves - counts.max() <= len(steps) / 4)


def _is_balanced(values: Floats) -> bool:
    """Whether the periods are evenly spaced and have equally many rows, as in a panel in any order."""
    periods, counts = np.unique(values, return_counts=True)
    is_regular = len(periods) > 2 and np.mean(np.diff(periods) == np.diff(periods).min()) >= MOSTLY
    return bool(is_regular and np.mean(counts == np.median(counts)) >= MOSTLY)
