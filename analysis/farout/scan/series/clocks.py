"""The columns by which a table's rows might be a series."""

import re
from collections.abc import Iterator, Mapping

import numpy as np

from farout.arrays import Floats, blocks, scratch
from farout.scan.dates.calendar import SAMPLE, on_calendar
from farout.scan.series.timeline import Clock
from farout.stats.windows import sorted_sample
from farout.table import Table
from farout.table.date_forms import midnights
from farout.table.times import DAY

MOST_DATES = 3  # columns that are tried
_COUNT = re.compile(
    r"year|yr|time|t|period|day|week|step|tick|epoch|seconds?|(time|t|elapsed)[ _(]+(s|ms|sec|min)\)?"
)
CALENDAR_PART = re.compile(
    r"(.*[ _.])?(year|yr|quarter|month|week|day|weekday|dow|doy|hour|minute)", re.IGNORECASE
)


def clocks(
    table: Table, order: str | None, dates: Mapping[str, Floats], numbers: Mapping[str, Floats]
) -> Iterator[Clock]:
    """The likeliest first. `order` is the user's choice."""
    if order and order not in dates:
        yield Clock((order,), table.times(order), False)
        return
    of_day = [name for name in dates if table.survey.has_clocks(table.place(name))]
    calendars = [name for name in dates if name not in of_day][:MOST_DATES]
    for name in [order] if order else calendars or of_day[:1]:
        known = on_calendar(table, name)
        if known and of_day and not (sorted_sample(known.values, SAMPLE) % DAY > 0).any():
            seconds = scratch(table.rows)
            yield Clock((name, of_day[0]), np.add(known.values, dates[of_day[0]], out=seconds), True)
        else:
            yield Clock((name,), known.values if known else dates[name], bool(known) or name in of_day)
    if order:
        return
    named = {name.casefold(): name for name in numbers}
    if "year" in named and "month" in named:
        parts = tuple(named[part] for part in ("year", "month", "day") if part in named)
        yield Clock(parts, _from_parts([numbers[name] for name in parts]), True)
    if "year" in named and "quarter" in named:
        year, quarter = named["year"], named["quarter"]
        yield Clock((year, quarter), _from_parts([numbers[year], 3 * numbers[quarter] - 2]), True)
    for folded, name in named.items():
        if _COUNT.fullmatch(folded):
            yield Clock((name,), numbers[name], False)


def _from_parts(parts: list[Floats]) -> Floats:
    seconds = scratch(len(parts[0]))
    for block in blocks(len(seconds)):
        year, month, *day = (np.nan_to_num(part[block]).clip(0, 9999).astype(np.int64) for part in parts)
        seconds[block] = midnights(year, month, day[0] if day else np.ones_like(year))
    return seconds
