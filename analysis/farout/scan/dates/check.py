"""Placeholder dates, cells that are no date, dates far from their column, and impossible durations."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from farout.arrays import Bools, Floats, Ints, blocks, with_gaps
from farout.findings import Explanation
from farout.methods.auto import method as auto
from farout.scan.cells import CellSuspects, tempered
from farout.scan.check import Check
from farout.scan.dates import far_days
from farout.scan.dates.calendar import on_calendar
from farout.scan.dates.duration import durations, length_of_time
from farout.scan.dates.wrong_durations import wrong_durations
from farout.scan.edits import one_edit
from farout.scan.scan import FLOOR, LIMIT, Scan
from farout.scoring.scores import Scorer
from farout.table.columns import Numbers
from farout.table.times import DAY
from farout.wording import count

CERTAIN = 3 * LIMIT  # the score of a placeholder, and of a day that the calendar lacks
FEW_UNREADABLE = 0.1  # of the cells; more, and the column has a form that we don't know
SAMPLE = 4096
_FILLER = re.compile(r"(?:0+|9{2,})(?:[-/.](?:0+|9{2,})){0,2}(?:[ T][0:.]+)?")  # 0000-00-00, 99/99/9999
_IN_DIGITS = re.compile(r"\d{8}|\d+([-/.])\d+\1\d+(?:[ T][\d:.]+)?|\d\d?[- ][A-Za-z]{3,9}[- ]\d+")
_DAY_UNKNOWN = re.compile(r"\d{4}(-\d\d-|\d\d)00")


@dataclass(eq=False)
class Placeholders(CellSuspects):
    column: str
    copies: Ints  # how many cells hold each suspect's date

    def are_codes(self, rows: Ints) -> Bools:
        return np.ones(len(rows), bool)

    def explain(self, rows: Ints, cut: float) -> list[Explanation]:
        cells = zip(self.texts(rows, self.column), self.copies[self.places(rows)].tolist(), strict=True)
        return [
            Explanation(self.column, text, f"{text}, in {count(n, 'row')}: a code for a missing date", "code")
            for text, n in cells
        ]


@dataclass(eq=False)
class WrongDates(CellSuspects):
    column: str
    days: Floats  # of the suspects; NaN for one that is no date
    first: float  # ordinary day
    last: float

    def explain(self, rows: Ints, cut: float) -> list[Explanation]:
        return list(map(self._explain, self.texts(rows, self.column), self.days[self.places(rows)].tolist()))

    def _explain(self, text: str, day: float) -> Explanation:
        if np.isnan(day):
            return Explanation(self.column, text, f"{text} is not a date that exists", "date")
        side, gap = ("after", day - self.last) if day > self.last else ("before", self.first - day)
        span = " to ".join(dict.fromkeys(map(_spelled, (self.first, self.last))))
        reason = f"{text} is {length_of_time(gap * DAY)} {side} the usual {span}"
        if meant := self._with_year_mended(text, _spelled(day)):
            return Explanation(self.column, text, f"{reason}; perhaps {meant}", "date", suggested=meant)
        return Explanation(self.column, text, reason, "date")

    def _with_year_mended(self, text: str, spelled: str) -> str | None:
        """The cell, if just one year that is a slip away puts it among the rest."""
        year, first, last = spelled[:4], _spelled(self.first), _spelled(self.last)
        if text.count(year) != 1 or not len(spelled) == len(first) == len(last):
            return None
        years = (f"{other:04}" for other in range(int(first[:4]), int(last[:4]) + 1))
        fits = [other for other in years if first <= other + spelled[4:] <= last and one_edit(year, other)]
        return text.replace(year, fits[0]) if len(fits) == 1 else None


def _spelled(day: float) -> str:
    return str(np.datetime64(int(np.clip(day, -1e12, 1e12)), "D"))


def run(scan: Scan) -> Iterable[Scorer]:
    found: list[Scorer] = []
    trusted = {}
    for name in scan.date_columns:
        if dates := on_calendar(scan.table, name):
            codes, wrong = _judge(scan, name, dates)
            found += [scorer for kind, scorer in (("code", codes), ("date", wrong)) if scan.spec.seeks(kind)]
            if name in scan.dates:
                flagged = np.append(codes.rows, wrong.above(LIMIT)[0])
                is_own = scan.dates[name] is dates.values
                trusted[name] = with_gaps(dates.values, flagged)
                scan.dates[name] = trusted[name] if is_own else with_gaps(scan.dates[name], flagged)
    lengths = {duration.name: duration for duration in durations(scan.table, trusted)}
    if not lengths:
        return found
    scan.measures |= lengths
    spec = replace(scan.spec, method="auto", params={"among": len(scan.measures), **scan.spec.params})
    for tails in auto.METHOD.scorers({name: d.values for name, d in lengths.items()}, scan.groups, spec):
        scorers = list(wrong_durations(scan, lengths[tails.column], tails, trusted))
        found += scorers if scan.spec.seeks("date") else []
    return found


def _judge(scan: Scan, name: str, dates: Numbers) -> tuple[Placeholders, WrongDates]:
    seconds, table = dates.values, scan.table
    present = sum(int(np.count_nonzero(~np.isnan(seconds[block]))) for block in blocks(len(seconds)))
    rows, points, copies, first, last = _far(seconds) if present else _NOTHING
    if unreadable := list(_impossible(dates, present)):
        more_rows, more_copies = np.array(unreadable).T
        order = np.argsort(rows := np.append(rows, more_rows))
        points = np.append(points, np.full(len(more_rows), CERTAIN))
        rows, points, copies = rows[order], points[order], np.append(copies, more_copies)[order]
    code, wrong = copies > 0, copies == 0
    days = seconds[rows[wrong]] // DAY
    return (
        Placeholders(name, rows[code], points[code], 0, table, scan.clear_score, copies[code]),
        WrongDates(name, rows[wrong], points[wrong], present, table, scan.clear_score, days, first, last),
    )


def _impossible(dates: Numbers, present: int) -> Iterator[tuple[int, int]]:
    """Each row that looks like a date and is none, with its number of copies if it is a placeholder."""
    texts = Counter(text for _, text in dates.unreadable.items())
    copies = {text: amount for text, amount in texts.items() if _FILLER.fullmatch(text.strip())}
    wrong = [t for t in texts if _IN_DIGITS.fullmatch(t.strip()) and not _DAY_UNKNOWN.fullmatch(t.strip())]
    if sum(texts[text] for text in wrong if text not in copies) <= max(FEW_UNREADABLE * present, 1):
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
    scores[~known] = tempered(LIMIT * far)
    suspects = days[scores > FLOOR]
    found = (b.start + np.flatnonzero(np.isin(seconds[b] // DAY, suspects)) for b in blocks(len(seconds)))
    rows = np.concatenate(list(found))
    day = days.searchsorted(seconds[rows] // DAY)
    _, moment, repeats = np.unique(seconds[rows], return_inverse=True, return_counts=True)
    is_code = known[day] | ((repeats[moment] > 1) & (scores[day] > LIMIT))
    return FarDates(rows, scores[day], np.where(is_code, repeats[moment], 0), first, last)


def _days(seconds: Floats) -> tuple[Floats, Ints]:
    """The distinct days in order, and how many rows each has."""
    present = (seconds[block][~np.isnan(seconds[block])] for block in blocks(len(seconds), 1 << 20))
    parts = (np.unique(np.floor(part / DAY), return_counts=True) for part in present)
    days, counts = map(np.concatenate, zip(*parts, strict=True))
    days, place = np.unique(days, return_inverse=True)
    return days, np.bincount(place, counts).astype(np.intp)


def _beyond(days: Floats) -> Floats:
    return auto.fit(days[None], {"samples": 1}).score(days, 0) / LIMIT


CHECK = Check(kinds=("date", "code"), seeks="impossible dates and durations", run=run, is_needed=True)
