"""Matching a recipe's labels, which are text, with a column that the database may have given a type."""

import math
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from functools import reduce
from typing import Any

from sqlglot import exp

from farout.spec import ReadOptions
from farout.table import buffers
from farout.table.columns import fold_label
from farout.table.dates import DateStyle, possible_orders
from farout.table.numerals import NumberStyle
from farout.table.shapes import Kind, kinds_of

_SPACES = "[\\s\N{NO-BREAK SPACE}]+"
# The spellings that `fold_label` makes one, which include those that the engines print. A long whole number
# is matched as text, since a double would lose its last digits.
_NUMBER = r"^-?(0|[1-9]\d{0,14}|(0|[1-9]\d{0,40})?\.\d+(e[-+]?[012]?\d?\d)?|[1-9]e[-+][012]?\d?\d)$"
_TRUTHS = {
    **dict.fromkeys(["true", "t", "yes", "y", "on", "1"], True),
    **dict.fromkeys(["false", "f", "no", "n", "off", "0"], False),
}
_CLOCK = re.compile(r"\d\d?:\d\d(:[\d.]+)?( ?[AP]M)?", re.IGNORECASE)
_ZONE = re.compile(r"(:\d\d(?:\.\d+)?) ?(?:Z|[-+]\d\d:?\d*|[A-Z]{3,4})$")


class GroupColumn:
    """A `by` column, with the labels that it has fences for and the condition that each leads to."""

    def __init__(
        self,
        name: str,
        labels: Sequence[str],
        outcome: Callable[[str], exp.Expr],
        reading: ReadOptions,
        dialect: str,
    ) -> None:
        self._outcome = outcome
        self._labels, self._reading, self._dialect = labels, reading, dialect
        self._describe(name)
        self._text: exp.Expr = exp.func("coalesce", self._raw, text(""))
        if not reading.exact_labels:
            self._text = self._folded(self._text)

    def _describe(self, name: str) -> None:
        column = exp.column(name, quoted=True)
        function = "pg_typeof" if self._dialect == "postgres" else "typeof"
        self._type = exp.Lower(this=exp.cast(exp.Anonymous(this=function, expressions=[column]), "text"))
        self._is_typed: exp.Expr = exp.not_(_like(self._type, "char|text|string|enum"))
        # Every type casts to text, so the condition is valid whichever the column has.
        self._raw = exp.cast(column, "text")

    def _folded(self, cell: exp.Expr) -> exp.Expr:
        spaced = exp.RegexpReplace(
            this=cell, expression=text(_SPACES), replacement=text(" "), modifiers=text("g")
        )
        return exp.Lower(this=exp.Trim(this=spaced))

    def _spellings(self, label: str) -> list[str]:
        return [label, *(unicodedata.normalize(form, label) for form in ("NFC", "NFD", "NFKC"))]

    def _as_number(self) -> tuple[exp.Expr, exp.Expr]:
        """Whether a cell is to be matched as a number, and that number."""
        printed = exp.Lower(this=exp.Trim(this=self._raw.copy()))
        return _like(printed, _NUMBER), exp.cast(printed, "double")

    def lookups(self) -> list[exp.Expr]:
        """The ways to find a row's label. Each gives the label's outcome, or NULL if it finds none."""
        return list(filter(None, [*self._numbers(), self._words(), *self._moments(), self._as_text()]))

    def _lookup(
        self,
        guard: exp.Expr | None,
        value: exp.Expr,
        labels: Mapping[Any, str],
        literal: Callable[[Any], exp.Expr],
    ) -> exp.Expr | None:
        # `value` must stay small, since DuckDB copies it for each WHEN.
        ifs = [exp.If(this=literal(key), true=self._outcome(label)) for key, label in labels.items()]
        if not ifs:
            return None
        case = exp.Case(this=value.copy(), ifs=ifs)
        return exp.case().when(guard.copy(), case, copy=False) if guard else case

    def _as_text(self) -> exp.Expr | None:
        if self._reading.exact_labels:
            return self._lookup(None, self._text, {label: label for label in self._labels}, text)
        spellings: dict[str, str] = {}
        for label in self._labels:
            if not re.fullmatch(_NUMBER, label, re.ASCII):  # those are matched as numbers
                spellings |= dict.fromkeys(self._spellings(" ".join(label.split())), label)
        return self._lookup(None, self._text, spellings, lambda form: exp.Lower(this=text(form)))

    def _numbers(self) -> list[exp.Expr | None]:
        """`0.50` is 0.5 in any column; `007`, `0,5` and `yes` are numbers only in a typed one."""
        has_commas = any(re.fullmatch(r"-?\d+,(\d\d?|\d{4,})", label) for label in self._labels)
        style = NumberStyle(self._reading.decimal or ("," if has_commas else "."))
        plain, other = {}, {}
        for label, value in zip(self._labels, style.read(buffers.strings(self._labels)).values, strict=True):
            folded = fold_label(label)
            if not self._reading.exact_labels and re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?", folded):
                plain[float(folded)] = label
            elif math.isfinite(value := float(_TRUTHS.get(folded, value))):
                other[value] = label
        is_number, double = self._as_number()
        return [
            self._lookup(is_number, double, plain, number),
            self._lookup(exp.and_(self._is_typed, is_number), double, other, number),
        ]

    def _words(self) -> exp.Expr | None:
        words = {
            str(_TRUTHS[key]).lower(): label
            for label in self._labels
            if (key := fold_label(label)) in _TRUTHS
        }
        if "" in self._labels:
            words["nan"] = ""
        return self._lookup(self._is_typed, exp.Lower(this=self._raw.copy()), words, text)

    def _date_readings(self) -> list[dict[str, str]]:
        """The labels that are dates, by their ISO forms, in each possible order of day and month."""
        spelled = [re.sub(r"^([12]\d{3})([01]\d)([0-3]\d)$", r"\1-\2-\3", label) for label in self._labels]
        dates = {
            label: cell
            for label, cell, kind in zip(self._labels, spelled, kinds_of(spelled), strict=True)
            if kind is Kind.DATE and not _CLOCK.fullmatch(cell)
        }
        given = self._reading.date_order
        orders = [given] if given else possible_orders(list(dates.values()))
        return [_iso(dates, order) for order in orders] if dates else []

    def _moments(self) -> list[exp.Expr | None]:
        clocks = {label: label for label in self._labels if _CLOCK.fullmatch(label)}
        times = {moment[11:]: label for moment, label in _iso(clocks, "dmy").items()}
        is_time = _like(self._type, "^time( without|$)")
        return [
            self._lookup(is_time, self._on_a_day(self._raw), times, lambda time: self._on_a_day(text(time))),
            *(self._dates(*readings) if (readings := self._date_readings()) else ()),
        ]

    def _on_a_day(self, time: exp.Expr) -> exp.Expr:
        return exp.cast(exp.DPipe(this=text("1970-01-01 "), expression=time.copy()), "timestamp")

    def _dates(self, labels: Mapping[str, str], *others: Mapping[str, str]) -> list[exp.Expr | None]:
        is_date = _like(self._type, "^(date|timestamp)")
        if others and others[0] != labels:  # which matters only if the database has read them as dates
            return [exp.case().when(is_date, self._date_order_error())]

        # The database casts each label, so that it treats a zone as it did in the column.
        def lookup(guard: exp.Expr, kind: str) -> exp.Expr | None:
            return self._lookup(
                guard, exp.cast(self._raw, kind), labels, lambda iso: exp.cast(text(iso), kind)
            )

        is_spark = self._dialect == "spark"
        has_zone = _like(self._type, "^timestamp$" if is_spark else "^timestamp with time")
        plain = "timestampntz" if is_spark else "timestamp"
        return [lookup(has_zone, "timestamptz"), lookup(is_date, plain)]

    def _date_order_error(self) -> exp.Expr:
        """What stops the query, when a row comes to it."""
        advice = text(
            ": the dates in the recipe may have the day or the month first. Save it with --date-order."
        )
        message = exp.DPipe(this=self._raw.copy(), expression=advice)
        if self._dialect == "postgres":  # which has no function for it, but quotes what it can't cast
            return exp.cast(message, "boolean")
        return exp.Anonymous(
            this="error" if self._dialect == "duckdb" else "raise_error", expressions=[message]
        )


def _iso(cells: Mapping[str, str], order: str) -> dict[str, str]:
    """Each label that is a date, by its ISO form, with its zone if it has one."""
    if not cells:
        return {}
    zoneless = [_ZONE.sub(r"\1", cell) for cell in cells.values()]
    utc, local = (DateStyle(order).read(buffers.strings(t)).values for t in (list(cells.values()), zoneless))
    labels = {}
    for (label, cell), instant, shown in zip(cells.items(), utc.tolist(), local.tolist(), strict=True):
        with suppress(ValueError, OverflowError):  # no date after all
            zone = timezone(timedelta(seconds=round(shown - instant))) if _ZONE.search(cell) else None
            labels[str(datetime(1970, 1, 1, tzinfo=zone) + timedelta(seconds=shown))] = label
    return labels


def _like(value: exp.Expr, pattern: str) -> exp.Condition:
    return exp.RegexpLike(this=value.copy(), expression=text(pattern))


def text(value: str) -> exp.Expression:
    # Spark fills in ${variables} even inside quotes, so the two characters are kept apart.
    parts: list[exp.Expression] = [exp.Literal.string(part) for part in re.split(r"(?<=\$)(?=\{)", value)]
    return reduce(lambda left, right: exp.DPipe(this=left, expression=right), parts)


def number(value: float) -> exp.Expression:
    if not math.isfinite(value):
        return exp.cast(text(str(value).replace("inf", "Infinity").replace("nan", "NaN")), "double")
    # With an exponent it is read as a double; as a decimal, its last digit could be lost on the way.
    return exp.Literal.number(repr(value) if len(repr(value)) < 15 or "e" in repr(value) else f"{value!r}e0")
