"""The time from one date column to another, as a measurement."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from farout.arrays import Floats, blocks, scratch
from farout.findings import Finding
from farout.scan.measure import Measure
from farout.table import Table
from farout.table.times import DAY, HOUR, MINUTE, YEAR
from farout.wording import number

SAMPLE = 2000  # rows that decide which columns pair up
FEWEST = 12  # rows with both dates
IN_ORDER = 0.9  # the share of rows in which a start is not after its end
REACH = 6  # date columns on each side among which an end's start is sought
_UNITS = (("years", YEAR, 2), ("days", DAY, 2), ("h", HOUR, 1.5), ("min", MINUTE, 1.5))  # each from so many


@dataclass(frozen=True, eq=False, kw_only=True)
class Duration(Measure):
    """Seconds from `start` to `column`."""

    start: str
    table: Table

    @property
    def sources(self) -> tuple[str, ...]:
        return self.start, self.column

    def show(self, value: float, digits: int = 3) -> str:
        return length_of_time(value, min(digits, 3))

    def finding(
        self,
        row: int,
        reason: str,
        kind: str,
        expected: float | None = None,
        suggested: float | None = None,
        evidence: tuple[str, ...] = (),
    ) -> Finding:
        """An expected length of time is no date, so only the reason gives it."""
        text = self.table.cells([row])[0][self.table.place(self.column)].strip()
        return Finding.of(self.column, text, reason, "date", evidence=(self.start, *evidence))


def length_of_time(seconds: float, digits: int = 3) -> str:
    unit, size = next(((u, size) for u, size, least in _UNITS if abs(seconds) >= least * size), ("s", 1))
    if abs(seconds) == DAY:
        return f"{seconds / DAY:g} day"
    return f"{number(seconds / size, digits)} {unit}" if seconds else "0"


def durations(table: Table, dates: Mapping[str, Floats]) -> Iterator[Duration]:
    """For each column of dates, the time since the one that comes soonest before it in nearly all rows."""
    if len(names := list(dates)) < 2:
        return
    rows = np.linspace(0, table.rows - 1, min(table.rows, SAMPLE)).astype(np.intp)
    samples = {name: values[rows] for name, values in dates.items()}
    is_daily = {name: not (sample % DAY > 0).any() for name, sample in samples.items()}
    for place, end in enumerate(names):
        typical = {}
        for start in names[max(place - REACH, 0) : place + REACH + 1]:
            lengths = _between(samples[start], samples[end], is_daily[start] or is_daily[end])
            lengths = lengths[~np.isnan(lengths)]
            later, earlier = np.count_nonzero(lengths > 0), np.count_nonzero(lengths < 0)
            if len(lengths) >= FEWEST and later > IN_ORDER * (later + earlier) and 4 * later > len(lengths):
                typical[start] = np.sort(lengths)[len(lengths) // 2]
        if typical:
            start, values = min(typical, key=typical.__getitem__), scratch(table.rows)
            by_day = is_daily[start] or is_daily[end]
            for block in blocks(table.rows):
                values[block] = _between(dates[start][block], dates[end][block], by_day)
            yield Duration(f"{end} − {start}", end, values, start=start, table=table)


def _between(start: Floats, end: Floats, by_day: bool) -> Floats:
    """A date with no time of day is not before an hour of the same day."""
    return (end // DAY - start // DAY) * DAY if by_day else end - start
