"""The formats of dates, times and zones. To add a date format, add a pattern to `_DAYS`.

A pattern is matched once for each shape of cell, such as 99/99/9999, and gives the places of the day, the
month and the other parts. All the cells of that shape are then read from those places at once. Arrow's
`strptime` can't do that job: it reads no fraction of a second and no 24:00, and ignores a zone's name.
"""

import re
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from farout.arrays import Floats, Ints
from farout.table import buffers
from farout.table.buffers import Bytes
from farout.table.times import DAY, HOUR, MINUTE

CENTURY_TURN = 70  # a two-digit year from here on is in the 1900s
MONTH = (
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
)
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH_YEAR = "my"  # as an order, beside dmy and mdy: Jan 24 is a month of 2024
YEAR_FIRST = "ymd"  # as an order: 24-01-31 is a day of 2024
_LEAP_YEAR = 1972  # for days that have no year, as in a system log
_FRACTION_DIGITS = 9

# `re` compiles each of these when it is first tried, so a file of ISO dates pays for few of them.
_YEAR, _NAME, _ORDINAL = r"(?P<year>\d{4}|\d\d)", rf"(?P<month>{MONTH})\.?,?", r"(?:st|nd|rd|th)?"
# The first pattern that fits is used. The order of day and month decides what `left` and `right` are.
_DAYS = (
    # 2024-01-31, or a week as pandas writes it: 2024-01-29/2024-02-04
    r"(?P<year>\d{4})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)(?:/\d{4}-\d\d-\d\d)?",
    rf"(?P<left>\d\d?)([-/.])(?P<right>\d\d?)\2{_YEAR}",  # 31/01/2024, 1-31-24
    r"(?P<left>\d\d?)/(?P<right>\d\d?)-(?P<year>\d{4})",  # 31/1-2024
    r"(?P<year>\d{4})(?:-(?P<month>\d\d)|-?q(?P<quarter>\d))",  # 2024-01, 2024Q1
    rf"{_NAME} +(?P<day>\d\d?){_ORDINAL}(?:,? {_YEAR})?",  # January 31st, 2024; Jan 31
    rf"{_NAME}[-/]?(?P<day>\d\d?){_ORDINAL},?[-/ ]{_YEAR}",  # Jan-31-2024
    rf"(?:(?P<day>\d\d?){_ORDINAL}\.?[-/ ]?)?{_NAME}[-/ ]?{_YEAR}",  # 31 Jan 2024, Jan-24
    rf"(?P<year>\d{{4}})[-/ ]{_NAME}[-/ ](?P<day>\d\d?)",  # 2024-Jan-31
)
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +|[a-z]{2,10}\.?, "  # with a comma, in any language
_CLOCK = (
    r"(?:^|t|:|,? +(?:at )?)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r" *(?:(?P<half>[ap])\.?m\b\.?)?"
)
_AFTER_CLOCK = (
    r" *[\[(]?(?P<zone>[a-z][a-z_/-]*?)?[\])]? *"
    r"(?:(?P<sign>[+-])(?P<zone_hours>\d\d?):?(?P<zone_minutes>\d\d)?(?: *[\[(]?(?P<also>[a-z_/-]+)[\])]?)?)?"
    r"(?: (?P<year>\d{4}))?"  # as the `date` command puts it
)

# A name that zones share stands for the commonest: CST for Chicago, IST for India and BST for Britain.
_ZONES_BY_HOURS = {
    -10: "HST", -9: "AKST", -8: "PST AKDT", -7: "MST PDT", -6: "CST MDT", -5: "EST CDT", -4: "AST EDT",
    -3.5: "NST", -3: "ADT BRT ART", -2.5: "NDT", 0: "Z UTC GMT WET", 1: "CET MET MEZ BST WEST WAT",
    2: "CEST MEST MESZ EET SAST CAT", 3: "EEST MSK EAT", 5: "PKT", 5.5: "IST", 7: "ICT WIB",
    8: "SGT HKT AWST PHT", 9: "JST KST", 9.5: "ACST", 10: "AEST", 10.5: "ACDT", 11: "AEDT", 12: "NZST",
    13: "NZDT",
}  # fmt: skip
_ZONE_HOURS = {name: hours for hours, names in _ZONES_BY_HOURS.items() for name in names.split()}
_REGIONS = ("africa", "america", "asia", "atlantic", "australia", "europe", "indian", "pacific", "us")


class DateForm(NamedTuple):
    """Where the parts of a date lie in the cells of one shape."""

    shape: str
    spans: dict[str, tuple[int, int]]  # of the parts that it has, in bytes

    def text(self, part: str) -> str:
        return self.shape[slice(*self.spans.get(part, (0, 0)))]

    @property
    def lacks_year(self) -> bool:
        return "month" in self.spans and "year" not in self.spans

    def _year_and_day(self, order: str) -> tuple[str, str]:
        """Which parts hold the year and the day, given this order of day and month."""
        if order == MONTH_YEAR and self.lacks_year:
            return "day", ""
        if "left" not in self.spans:
            return "year", "day"
        if order == YEAR_FIRST and len(self.text("left")) == len(self.text("year")):
            return "left", "year"
        return "year", "right" if order == "mdy" else "left"

    def read(self, data: Bytes, starts: Ints, order: str) -> Floats:
        """Seconds since 1970 of the cells that start here; NaN for a day or time that doesn't exist."""

        def number(part: str, default: int = 0) -> Ints:
            values = np.full(len(starts), 0 if part in self.spans else default)
            for place in range(*self.spans.get(part, (0, 0)))[:_FRACTION_DIGITS]:
                values = 10 * values + (data[starts + place] - ord("0"))
            return values

        hour, minute, second = map(number, ("hour", "minute", "second"))
        if half := self.text("half").lower():
            hour = np.where(hour > 12, hour, hour % 12 + 12 * (half == "p"))
        fraction = number("fraction") / 10 ** len(self.text("fraction")[:_FRACTION_DIGITS])
        clock = hour * HOUR + minute * MINUTE + second + fraction
        exists = (minute < 60) & (second <= 60) & (clock <= DAY)  # with leap seconds, and 24:00

        year_part, day_part = self._year_and_day(order)
        year = number(year_part, _LEAP_YEAR if self.lacks_year else 1970)
        if len(self.text(year_part)) == 2:
            year += np.where(year >= CENTURY_TURN, 1900, 2000)
        if "left" in self.spans:
            day, month = number(day_part), number("left" if order == "mdy" else "right")
        elif (name := self.text("month")).isalpha():
            day, month = number(day_part, 1), np.full(len(starts), MONTHS.index(name[:3].lower()) + 1)
        else:
            day, month = number("day", 1), number("month", 1) + 3 * (number("quarter", 1) - 1)
        local = np.where(exists, midnights(year, month, day) + clock, np.nan)

        if sign := self.text("sign"):  # an offset overrules the name of a zone
            return local - int(f"{sign}1") * (number("zone_hours") * HOUR + number("zone_minutes") * MINUTE)
        return _in_utc(local, self.text("zone")) if "zone" in self.spans else local


def date_form(shape: str) -> DateForm | None:
    """None if the shape is no date or time."""
    shape = re.sub(r"\s", lambda space: " " * len(space[0].encode()), shape)
    if not shape.isascii() or not re.search(r"\d", shape):
        return None
    indent, text = len(shape) - len(shape.lstrip()), shape.strip().lower()
    stop, matches = len(text), []
    if clock := re.search(_CLOCK, text):
        stop = clock.start()
        matches.append(clock)
        if clock.end() < len(text):
            after = re.compile(_AFTER_CLOCK).fullmatch(text, clock.end())
            if not after or not all(map(_is_zone, filter(None, after.group("zone", "also")))):
                return None
            matches.append(after)
    if stop:
        weekday = re.match(_WEEKDAY, text)
        if not (day := _day(text, 0, stop) or (weekday and _day(text, weekday.end(), stop))):
            return None
        matches.append(day)
    spans = {
        part: (indent + found.start(part), indent + found.end(part))
        for found in matches
        for part in found.re.groupindex
        if found[part]
    }
    return DateForm(shape, spans)


def _day(text: str, start: int, stop: int) -> re.Match[str] | None:
    is_possible = text[start : start + 1].isdigit() or text.startswith(MONTHS, start)
    matches = (re.compile(form).fullmatch(text, start, stop) for form in _DAYS if is_possible)
    return next(filter(None, matches), None)


def _is_zone(name: str) -> bool:
    region, _, place = name.partition("/")
    return region.lower() in _REGIONS if place else name.upper() in _ZONE_HOURS


def _in_utc(local: Floats, zone: str) -> Floats:
    """Local times as seconds since 1970; NaN in a place that is not known."""
    if zone.upper() in _ZONE_HOURS:
        return local - _ZONE_HOURS[zone.upper()] * HOUR
    import pyarrow.compute as pc

    whole = np.floor(np.nan_to_num(local)).astype(np.int64)
    with suppress(pa.ArrowInvalid):
        moments = buffers.to_arrow(whole).cast(pa.timestamp("s"))
        utc = pc.assume_timezone(moments, zone, ambiguous="earliest", nonexistent="latest")
        return np.asarray(local - (whole - buffers.view(utc, np.int64)))
    return np.full(len(local), np.nan)


def midnights(year: Ints, month: Ints, day: Ints) -> Floats:
    """Seconds since 1970; NaN for a day that the calendar lacks."""
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    first, following = (start.astype("datetime64[D]").astype(float) for start in (months, months + 1))
    exists = (month >= 1) & (month <= 12) & (day >= 1) & (day <= following - first)
    return np.where(exists, (first + day - 1) * DAY, np.nan)
