"""The columns by which a table's rows might be a series."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from farout.arrays import Floats, blocks, scratch
from farout.scan.dates.calendar import SAMPLE, on_calendar
from farout.scan.series.timeline import Clock
from farout.stats.windows import sorted_sample
from farout.table import Table
from farout.table.date_forms import MONTHS, midnights
from farout.table.names import Hint, suggests
from farout.table.times import DAY, HOUR

MOST_DATES = 3  # columns that are tried


def clocks(
    table: Table,
    order: str | None,
    dates: Mapping[str, Floats],
    numbers: Mapping[str, Floats],
    periods: Mapping[str, Hint],
) -> Iterator[Clock]:
    """The likeliest first. `order` is the user's choice."""
    if order and order not in dates:
        yield Clock((order,), table.times(order), False, periods.get(order))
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
    named = {part: name for name, part in reversed(list(periods.items()))}
    if Hint.YEAR in named and Hint.MONTH in named:
        parts = tuple(named[part] for part in (Hint.YEAR, Hint.MONTH, Hint.DAY, Hint.HOUR) if part in named)
        parts = parts if Hint.DAY in named else parts[:2]
        yield Clock(parts, _from_parts([numbers[name] for name in parts]), True)
    if Hint.YEAR in named and Hint.QUARTER in named:
        year, quarter = named[Hint.YEAR], named[Hint.QUARTER]
        yield Clock(
            (year, quarter), _from_parts([numbers[year], 3 * numbers[quarter] - 2]), True, Hint.QUARTER
        )
    for name, values in numbers.items():
        if periods.get(name) is Hint.YEAR or suggests(name, Hint.TIME_STEP):
            yield Clock((name,), values, False, periods.get(name))


def named_months(table: Table, categories: Sequence[str]) -> Iterator[tuple[str, Floats]]:
    """The columns that hold months by name, each as numbers from 1."""
    for name in (name for name in categories if suggests(name, Hint.MONTH)):
        codes, labels = table.labels(name)
        starts = [label.strip()[:3].lower() for label in labels]
        if all(start in MONTHS for start in starts):
            yield name, np.array([MONTHS.index(start) + 1.0 for start in starts])[codes]


def _from_parts(parts: list[Floats]) -> Floats:
    seconds = scratch(len(parts[0]))
    for block in blocks(len(seconds)):
        year, month, *rest = (np.nan_to_num(part[block]).clip(0, 9999).astype(np.int64) for part in parts)
        seconds[block] = midnights(year, month, rest[0] if rest else np.ones_like(year))
        seconds[block] += HOUR * rest[1] if rest[1:] else 0
    return seconds
