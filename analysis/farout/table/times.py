"""Where times, in seconds since 1970, fall in the week and the year."""

import numpy as np

from farout.arrays import Bools, Floats, Ints

MINUTE, HOUR, DAY = 60, 3600, 86_400
WEEK, MONTH, YEAR = 7 * DAY, 30.44 * DAY, 365.25 * DAY
SATURDAY, SUNDAY = 5 * DAY, 6 * DAY  # since Monday began
CHANGE_MONTHS = (3, 4, 9, 10, 11)  # in which clocks change somewhere
CHANGED_BY = 4 * HOUR  # on the Sunday


def days(times: Floats) -> Ints:
    return np.asarray(times // DAY).astype(np.int64)


def months(times: Floats) -> Ints:
    return days(times).astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)


def first_day(months: Ints) -> Ints:
    return months.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)


def since_monday(times: Floats) -> Floats:
    return (times + 3 * DAY) % WEEK  # 1970 began on a Thursday


def at_weekend(times: Floats) -> Bools:
    return since_monday(times) >= SATURDAY


def in_clock_change(times: Floats) -> Bools:
    """Whether local times lie in the small hours of a Sunday on which daylight saving may start or end."""
    in_small_hours = (since_monday(times) - SUNDAY) % WEEK <= CHANGED_BY
    return np.asarray(np.isin(months(times) % 12 + 1, CHANGE_MONTHS) & in_small_hours)
