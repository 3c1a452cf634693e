"""Placeholder dates, cells that are no date, and dates far from their column."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from farout.arrays import Floats, Ints, blocks
from farout.findings import Finding
from farout.methods.auto import method as auto
from farout.scan.cells import compressed, texts
from farout.scan.check import Check, needs_no_fit
from farout.scan.crowds.subpopulations import is_labelled
from farout.scan.dates import far_days
from farout.scan.dates.calendar import on_calendar
from farout.scan.dates.duration import length_of_time
from farout.scan.edits import one_edit
from farout.scan.scan import LOWEST_KEPT, THRESHOLD, Scan
from farout.scoring.suspects import Suspects
from farout.table import Table
from farout.table.columns import Numbers
from farout.table.times import DAY
from farout.wording import count

CERTAIN = 3 * THRESHOLD  # the score of a placeholder, and of a day that the calendar lacks
FEW_UNREADABLE = 0.1  # of the cells; more, and the column has a form that we don't know
SAMPLE = 4096
FEW_CODES = 5
_FILLER = re.compile(r"(?:0+|9{2,})(?:[-/.](?:0+|9{2,})){0,2}(?:[ T][0:.]+)?")  # 0000-00-00, 99/99/9999
_IN_DIGITS = re.compile(r"\d{8}|\d+([-/.])\d+\1\d+(?:[ T][\d:.]+)?|\d\d?[- ][A-Za-z]{3,9}[- ]\d+")
_DAY_UNKNOWN = re.compile(r"\d{4}(-\d\d-|\d\d)00")


def _describe_placeholders(
    table: Table, column: str, copies: Ints, rows: Ints, places: Ints
) -> list[Finding]:
    return [
        Finding.of(column, text, f"{text}, in {count(amount, 'row')}: a code for a missing date", "code")
        for text, amount in zip(texts(table, rows, column), copies[places].tolist(), strict=True)
    ]


@dataclass(frozen=True)
class WrongDates:
    table: Table
    column: str
    days: Floats  # of the suspects; NaN for one that is no date
    first: float  # ordinary day
    last: float

    def describe(self, rows: Ints, places: Ints) -> list[Finding]:
        return list(map(self._explain, texts(self.table, rows, self.column), self.days[places].tolist()))

    def _explain(self, text: str, day: float) -> Finding:
        if np.isnan(day):
            return Finding.of(self.column, text, f"{text} is not a date that exists", "date")
        side, gap = ("after", day - self.last) if day > self.last else ("before", self.first - day)
        span = " to ".join(dict.fromkeys(map(_spelled, (self.first, self.last))))
        reason = f"{text} is {length_of_time(gap * DAY)} {side} the usual {span}"
        if meant := self._with_year_mended(text, _spelled(day)):
            return Finding.of(self.column, text, f"{reason}; perhaps {meant}", "date", suggested=meant)
        return Finding.of(self.column, text, reason, "date")

    def _with_year_mended(self, text: str, spelled: str) -> str | None:
        """The cell, if just one year that is a slip away puts it among the rest."""
        year, first, last = spelled[:4], _spelled(self.first), _spelled(self.last)
        if text.count(year) != 1 or not len(spelled) == len(first) == len(last):
            return None
        years = (f"{other:04}" for other in range(int(first[:4]), int(last[:4]) + 1))
        if int(first[:4]) - 5 <= int(year) - 100 <= int(last[:4]) < int(year) - 10:
            return text.replace(year, f"{int(year) - 100:04}")
        fits = [other for other in years if first <= other + spelled[4:] <= last and one_edit(year, other)]
        return text.replace(year, fits[0]) if len(fits) == 1 else None


def _spelled(day: float) -> str:
    return str(np.datetime64(int(np.clip(day, -1e12, 1e12)), "D"))


def find(scan: Scan) -> Iterator[Suspects]:
    for name in scan.columns.dates:
        if dates := on_calendar(scan.table, name):
            yield from _judge(scan, name, dates)


def _judge(scan: Scan, name: str, dates: Numbers) -> tuple[Suspects, Suspects]:
    """The placeholders, and the wrong dates."""
    seconds, table = dates.values, scan.table
    present = sum(int(np.count_nonzero(~np.isnan(seconds[block]))) for block in blocks(len(seconds)))
    rows, points, copies, first, last = _far(seconds) if present else _NOTHING
    if unreadable := list(_impossible(dates, present)):
        more_rows, more_copies = np.array(unreadable).T
        order = np.argsort(rows := np.append(rows, more_rows))
        points = np.append(points, np.full(len(more_rows), CERTAIN))
        rows, points, copies = rows[order], points[order], np.append(copies, more_copies)[order]
    code, wrong = copies > 0, copies == 0
    for value in np.unique(seconds[rows[code]]).tolist()[
        :FEW_CODES
    ]:  # an open end, beside a label such as `current`
        is_own = seconds[rows] == value
        code &= ~is_own | (value < last * DAY or not is_labelled(scan, rows[is_own], name))
    days = seconds[rows[wrong]] // DAY
    describe_codes = partial(_describe_placeholders, table, name, copies[code])
    describe_wrong = WrongDates(table, name, days, first, last).describe
    return (
        Suspects(name, rows[code], points[code], describe_codes, 0, scan.clear_score, kind="code"),
        Suspects(name, rows[wrong], points[wrong], describe_wrong, present, scan.clear_score, kind="date"),
    )


def _impossible(dates: Numbers, present: int) -> Iterator[tuple[int, int]]:
    """Each row that looks like a date and is none, with its number of copies if it is a placeholder."""
    cells = Counter(text for _, text in dates.unreadable.items())
    copies = {text: amount for text, amount in cells.items() if _FILLER.fullmatch(text.strip())}
    wrong = [t for t in cells if _IN_DIGITS.fullmatch(t.strip()) and not _DAY_UNKNOWN.fullmatch(t.strip())]
    if sum(cells[text] for text in wrong if text not in copies) <= max(FEW_UNREADABLE * present, 1):
        copies = dict.fromkeys(wrong, 0) | copies
    if copies:
        yield from ((row, copies[text]) for row, text in dates.unreadable.items() if text in copies)


class FarDates(NamedTuple):
    rows: Ints
    points: Floats
    copies: Ints  # of each row's date, if it is a placeholder; else 0
    first: float  # ordinary day
    last: float


_NOTHING = FarDates(np.empty(0, np.intp), np.empty(0), np.empty(0, np.intp), 0.0, 0.0)


def _far(seconds: Floats) -> FarDates:
    ends = np.fmin.reduce(seconds), np.fmax.reduce(seconds)
    sample = np.sort(np.append(seconds[:: len(seconds) // SAMPLE + 1], ends)) // DAY
    has_known = ((ends[0] // DAY <= far_days.PLACEHOLDERS) & (ends[1] // DAY >= far_days.PLACEHOLDERS)).any()
    if not has_known and not (np.diff(sample) > far_days.LEAST_GAP).any():
        return _NOTHING
    days, counts = _days(seconds)
    known = far_days.placeholders(days, counts)
    far, first, last = far_days.farness(days[~known], counts[~known], _beyond)
    scores = CERTAIN + np.log10(1 + np.abs(days - first) / far_days.YEAR)  # so each gets a line in reports
    scores[~known] = compressed(THRESHOLD * far)
    suspects = days[scores > LOWEST_KEPT]
    found = (b.start + np.flatnonzero(np.isin(seconds[b] // DAY, suspects)) for b in blocks(len(seconds)))
    rows = np.concatenate(list(found))
    day = days.searchsorted(seconds[rows] // DAY)
    _, moment, repeats = np.unique(seconds[rows], return_inverse=True, return_counts=True)
    is_code = known[day] | ((repeats[moment] > 1) & (scores[day] > THRESHOLD))
    return FarDates(rows, scores[day], np.where(is_code, repeats[moment], 0), first, last)


def _days(seconds: Floats) -> tuple[Floats, Ints]:
    """The distinct days in order, and how many rows each has."""
    present = (seconds[block][~np.isnan(seconds[block])] for block in blocks(len(seconds), 1 << 20))
    parts = (np.unique(np.floor(part / DAY), return_counts=True) for part in present)
    days, counts = map(np.concatenate, zip(*parts, strict=True))
    days, place = np.unique(days, return_inverse=True)
    return days, np.bincount(place, counts).astype(np.intp)


def _beyond(days: Floats) -> Floats:
    return auto.fit(days[None], {"samples": 1}).score(days, 0) / THRESHOLD


CHECK = Check(
    kinds=("date", "code"), seeks="impossible dates and durations", fit=needs_no_fit(find), is_needed=True
)
