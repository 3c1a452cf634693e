"""Matching a recipe's labels, which are text, with a column that the database may have given a type."""

import math
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from typing import NamedTuple

from sqlglot import exp

from farout.messages import Message, Option
from farout.recipes.sql_expressions import call, column, like, number, refusal, text, type_of, value_of
from farout.recipes.translation import TRUTHS
from farout.spec import ReadOptions
from farout.table import buffers
from farout.table.columns import fold_label
from farout.table.dates import DateStyle, possible_orders
from farout.table.numerals import NumberStyle
from farout.table.shapes import Kind, kinds_of

_SPACES = "[\\s\N{NO-BREAK SPACE}]+"
# The spellings of a number that `fold_label` takes for one, which include those that the engines print.
# A long whole number is matched as text, since a double would lose its last digits.
_NUMBER = r"^-?(0|[1-9]\d{0,14}|(0|[1-9]\d{0,40})?\.\d+(e[-+]?[012]?\d?\d)?|[1-9]e[-+][012]?\d?\d)$"
_TRUTHS = {word: truth for truth, words in TRUTHS.items() for word in words}
_CLOCK = re.compile(r"\d\d?:\d\d(:[\d.]+)?( ?[AP]M)?", re.IGNORECASE)
_ZONE = re.compile(r"(:\d\d(?:\.\d+)?) ?(?:Z|[-+]\d\d:?\d*|[A-Z]{3,4})$")
# Types that an engine prints otherwise than farout does. PostgreSQL's arrays are read as its own text.
_EXOTIC = r"^(money|interval|bytea|blob|binary|(struct|map|union|array)[(<])"


class Lookup(NamedTuple):
    """One way to find a row's label: if `guard` holds, `key` is compared with each label's literal."""

    guard: exp.Expr | None
    key: exp.Expr  # must stay small, since DuckDB copies it for each literal
    labels: Sequence[tuple[exp.Expr, str]]


class GroupColumn:
    """A `by` column. It is always cast to text first, so that the SQL is valid whichever type it has."""

    def __init__(self, name: str, labels: Sequence[str], reading: ReadOptions, dialect: str) -> None:
        self._name, self._reading, self._dialect = name, reading, dialect
        self._text, self._type = exp.cast(column(name, dialect), "text"), type_of(name, dialect)
        self._is_sqlite, self._iso_forms = dialect == "sqlite", _iso_dates(labels, reading.date_order)
        self._is_typed = (
            self._type.isin("integer", "real")
            if self._is_sqlite
            else exp.not_(like(self._type, "char|text|string|enum"))
        )

    def lookups(self, labels: Sequence[str]) -> list[Lookup]:
        """The ways to find these labels, in the order in which to try them."""
        if self._is_sqlite:  # which has no types for truths and dates
            every = [*self._numbers(labels), self._spelled(labels), *self._sqlite_dates(labels)]
        else:
            every = [
                *self._numbers(labels),
                self._truths(labels),
                *self._dates(labels),
                self._spelled(labels),
            ]
        return [lookup for lookup in every if lookup.labels]

    def refusals(self) -> Iterator[exp.Expr]:
        """What stops the query if the column's type can't be matched with the labels. Otherwise NULL."""
        if self._is_sqlite:
            return
        exotic = like(self._type, _EXOTIC if self._dialect == "postgres" else rf"{_EXOTIC}|\]$")
        advice = f"farout can't match groups of this type in {self._name}. Group by text, numbers or dates."
        yield refusal(exotic, self._text, advice, self._dialect)
        if self._iso_forms is None:
            advice = Message(
                "the dates in the recipe may have the day or the month first. Save it with ",
                Option("date_order"),
                ".",
            )
            yield refusal(like(self._type, "^(date|timestamp)"), self._text, advice, self._dialect)

    def _spelled(self, labels: Sequence[str]) -> Lookup:
        cell = exp.func("coalesce", self._text, text(""))
        if self._reading.exact_labels:
            return Lookup(None, cell, [(text(label), label) for label in labels])
        spellings: dict[str, str] = {}
        for label in labels:
            if not re.fullmatch(_NUMBER, label, re.ASCII):  # those are matched as numbers
                cases = [plain := " ".join(label.split())]
                if self._is_sqlite and not plain.isascii():  # its LOWER knows only ASCII
                    cases += [plain.lower(), plain.upper(), plain.title(), plain.capitalize()]
                for case in cases:
                    forms = (unicodedata.normalize(form, case) for form in ("NFC", "NFD", "NFKC"))
                    spellings |= dict.fromkeys([case, *forms], label)
        key = exp.Lower(this=exp.Trim(this=single_spaced(cell, self._dialect)))
        return Lookup(None, key, [(exp.Lower(this=text(form)), label) for form, label in spellings.items()])

    def _numbers(self, labels: Sequence[str]) -> list[Lookup]:
        """`0.50` is 0.5 in any column; `007`, `0,5` and `yes` are numbers only in a typed one."""
        has_commas = any(re.fullmatch(r"-?\d+,(\d\d?|\d{4,})", label) for label in labels)
        style = NumberStyle(self._reading.decimal or ("," if has_commas else "."))
        plain, other = [], []
        for label, value in zip(labels, style.read(buffers.strings(labels)).values, strict=True):
            folded = fold_label(label)
            if not self._reading.exact_labels and re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?", folded):
                plain.append((number(float(folded)), label))
            elif math.isfinite(value := float(_TRUTHS.get(folded, value))):
                other.append((number(value), label))
        printed = exp.Lower(this=exp.Trim(this=self._text.copy()))
        is_number = like(printed, _NUMBER)
        double: exp.Expr = exp.cast(printed, "double")
        if self._is_sqlite:  # neither a code such as 007, nor too long for a double
            digits = call("LTRIM", printed, text("-"))
            codes = (call("GLOB", text(pattern), digits) for pattern in ("0[0-9]*", "[0-9]" * 16 + "*"))
            is_number, double = exp.not_(exp.or_(*codes)), value_of(self._name, self._dialect)
        return [Lookup(is_number, double, plain), Lookup(exp.and_(self._is_typed, is_number), double, other)]

    def _truths(self, labels: Sequence[str]) -> Lookup:
        """Booleans, and a NaN as the empty label."""
        printed = {word: str(truth).lower() for word, truth in _TRUTHS.items()} | {"": "nan"}
        found = [
            (text(printed[fold_label(label)]), label) for label in labels if fold_label(label) in printed
        ]
        return Lookup(self._is_typed, exp.Lower(this=self._text.copy()), found)

    def _dates(self, labels: Sequence[str]) -> Iterator[Lookup]:
        """The database casts each label, so that it treats a zone as it did in the column."""
        clocks = _iso({label: label for label in labels if _CLOCK.fullmatch(label)}, "dmy")
        on_a_day = exp.cast(exp.DPipe(this=text("1970-01-01 "), expression=self._text.copy()), "timestamp")
        times = [
            (exp.cast(text(f"1970-01-01 {iso[11:]}"), "timestamp"), label) for label, iso in clocks.items()
        ]
        yield Lookup(like(self._type, "^time( without|$)"), on_a_day, times)
        dates, is_spark = self._dated(labels), self._dialect == "spark"
        for types, kind in (
            ("^timestamp$" if is_spark else "^timestamp with time", "timestamptz"),
            ("^(date|timestamp)", "timestampntz" if is_spark else "timestamp"),
        ):
            literals = [(exp.cast(text(iso), kind), label) for iso, label in dates]
            yield Lookup(like(self._type, types), exp.cast(self._text, kind), literals)

    def _sqlite_dates(self, labels: Sequence[str]) -> Iterator[Lookup]:
        """Loading a file often respells its dates, as in 2024-01-05 00:00:00."""
        form = text("%Y-%m-%d %H:%M:%f")
        dates = [(call("STRFTIME", form, text(iso)), label) for iso, label in self._dated(labels)]
        is_iso = call("GLOB", text("[0-9][0-9][0-9][0-9]-*"), self._text)
        yield Lookup(is_iso, call("STRFTIME", form, self._text), dates)

    def _dated(self, labels: Sequence[str]) -> list[tuple[str, str]]:
        forms = self._iso_forms or {}
        return [(forms[label], label) for label in labels if label in forms]


def single_spaced(cell: exp.Expr, dialect: str) -> exp.Expr:
    space = text(" ")
    if dialect != "sqlite":
        return exp.RegexpReplace(this=cell, expression=text(_SPACES), replacement=space, modifiers=text("g"))
    # SQLite has no regular expressions. Each space gets a mark after it, and then each mark that a space
    # follows is removed with that space, which leaves one space of each run.
    mark = call("CHAR", number(1))
    for code in (9, 10, 13, 160):
        cell = call("REPLACE", cell, call("CHAR", number(code)), space)
    cell = call("REPLACE", cell, space, exp.DPipe(this=space.copy(), expression=mark.copy()))
    cell = call("REPLACE", cell, exp.DPipe(this=mark.copy(), expression=space.copy()), text(""))
    return call("REPLACE", cell, mark, text(""))


def _iso_dates(labels: Sequence[str], order: str | None) -> dict[str, str] | None:
    """The ISO form of each label that is a date. None if the order of day and month is in doubt."""
    spelled = [re.sub(r"^([12]\d{3})([01]\d)([0-3]\d)$", r"\1-\2-\3", label) for label in labels]
    dates = {
        label: cell
        for label, cell, kind in zip(labels, spelled, kinds_of(spelled), strict=True)
        if kind is Kind.DATE and not _CLOCK.fullmatch(cell)
    }
    readings = [_iso(dates, own) for own in ([order] if order else possible_orders([*dates.values()]))]
    return readings[0] if readings[0] == readings[-1] else None


def _iso(cells: Mapping[str, str], order: str) -> dict[str, str]:
    """For each label whose cell is a date, its ISO form, with its zone if it has one."""
    if not cells:
        return {}
    zoneless = [_ZONE.sub(r"\1", cell) for cell in cells.values()]
    utc, local = (DateStyle(order).read(buffers.strings(t)).values for t in (list(cells.values()), zoneless))
    found = {}
    for (label, cell), instant, shown in zip(cells.items(), utc.tolist(), local.tolist(), strict=True):
        with suppress(ValueError, OverflowError):  # no date after all
            zone = timezone(timedelta(seconds=round(shown - instant))) if _ZONE.search(cell) else None
            found[label] = str(datetime(1970, 1, 1, tzinfo=zone) + timedelta(seconds=shown))
    return found
