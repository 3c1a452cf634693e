"""A column of dates on the calendar, however it is written."""

import re

import numpy as np

from farout.arrays import Floats, blocks, scratch
from farout.stats.windows import sorted_sample
from farout.table import Table
from farout.table.columns import Numbers
from farout.table.date_forms import midnights
from farout.table.shapes import Kind
from farout.table.times import DAY

SAMPLE = 2000  # values
CENTURY = 36_525 * DAY
SERIAL_1970 = 25_569  # as spreadsheets count days
# The usual value of a column of dates, in each way of writing them as numbers.
SECONDS = (3e8, 4e9)  # 1979 to 2096
PACKED = (1.8e7, 2.1e7)  # 1800 to 2100, as in 20240131
SERIAL = (3e4, 6e4)  # 1982 to 2064
_CLOCK = re.compile(r"\d\d?:")
_SHORT_YEAR = re.compile(r"(\d\d?[-/. ])?(\d\d?|[A-Za-z]+)[-/. ]\d\d(?![\d,/.-])")


def on_calendar(table: Table, name: str) -> Numbers | None:
    """Seconds since 1970, and the cells that are no dates. None for times of day, and unknown counts."""
    if (dates := table.dates(name)) is None:
        return None if table.survey.has_clocks(table.place(name)) else _from_numbers(table.numbers(name))
    sample = table.survey.cells(table.place(name))[Kind.DATE]
    if 2 * sum(bool(_CLOCK.match(cell)) for cell in sample) > len(sample):
        return None
    if 2 * sum(bool(_SHORT_YEAR.match(cell)) for cell in sample) > len(sample):
        return Numbers(_in_one_century(dates.values), dates.unreadable)
    return dates


def _in_one_century(seconds: Floats) -> Floats:
    """Two-digit years go round a circle, which is cut where it is emptiest: 65 comes before 70."""
    sample = sorted_sample(seconds, SAMPLE)
    gaps = np.diff(sample, append=sample[:1] + CENTURY)
    if not len(gaps) or (widest := int(gaps.argmax())) == len(gaps) - 1:
        return seconds
    moved, cut = scratch(len(seconds)), sample[widest] + gaps[widest] / 2
    for block in blocks(len(seconds)):
        moved[block] = np.where(seconds[block] > cut, seconds[block] - CENTURY, seconds[block])
    return moved


def _from_numbers(numbers: Numbers) -> Numbers | None:
    """The size of the numbers tells 20240131 from a spreadsheet's days and from ticks since 1970."""
    sample = sorted_sample(numbers.values, SAMPLE)
    sample = sample[sample > 0]
    usual = sample[len(sample) // 2] if len(sample) else 0
    ticks = next((10.0**power for power in (0, 3, 6, 9) if SECONDS[0] < usual / 10**power < SECONDS[1]), None)
    is_packed, is_serial = PACKED[0] < usual < PACKED[1], SERIAL[0] < usual < SERIAL[1]
    if not (ticks or is_packed or is_serial):
        return None
    seconds, unreadable = scratch(len(numbers.values)), dict(numbers.unreadable.items())
    for block in blocks(len(seconds)):
        values = np.where(np.isinf(numbers.values[block]), np.nan, numbers.values[block])
        if is_packed:
            digits = np.nan_to_num(values).clip(0, 1e9).astype(np.int64)
            seconds[block] = midnights(digits // 10_000, digits // 100 % 100, digits % 100)
            wrong = np.flatnonzero(np.isnan(seconds[block]) & ~np.isnan(values))
            unreadable |= {block.start + row: f"{values[row]:.0f}" for row in wrong.tolist()}
        else:
            seconds[block] = values / ticks if ticks else (values - SERIAL_1970) * DAY
    return Numbers(seconds, unreadable)
