"""A parsed condition as SQL that means the same in every engine.

The SQL is put together from the templates here, so nothing that they lack can reach an engine.
A number is a double, and a date is a number of days since 1970.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlglot import exp

from farout.errors import InputError
from farout.recipes.conditions import by_blame, name_of
from farout.recipes.sql_expressions import number, text
from farout.recipes.trees import (
    CHOICES,
    LONGEST_TEXT,
    arguments,
    as_amount,
    as_days,
    as_interval,
    as_whole,
    as_word,
    folded,
    is_date_cast,
    leaves,
    longest_text,
    not_allowed,
    outcomes_of,
    plain,
    terms,
)
from farout.table.missing import is_missing
from farout.table.times import DAY

# What a cell is read as. A label is text with its case and spaces folded, and "filled" is null for a gap.
Form = Literal["quantity", "text", "label", "truth", "filled"]
# What a column or an expression holds. A code is digits that name something.
Content = Literal["number", "date", "code", "text", "truth"]

ROUNDING = 1e-14  # of the terms of a sum: a smaller difference comes from binary arithmetic
LONGEST_SQL = 400_000  # characters, since some templates repeat their arguments
TRUTHS = {True: ("true", "t", "yes", "y", "on", "1"), False: ("false", "f", "no", "n", "off", "0")}

_COMPARISONS: dict[type[exp.Expr], str] = {
    exp.EQ: "=",
    exp.NEQ: "<>",
    exp.LT: "<",
    exp.LTE: "<=",
    exp.GT: ">",
    exp.GTE: ">=",
}
_PLAIN_NUMBER = "^[-+]?([0-9]{1,30}([.][0-9]{0,30})?|[.][0-9]{1,30})([eE][-+]?[0-9]{1,2})?$"
_FLOOR = "CAST(FLOOR({0}) AS {double})"
_SIGN = "CASE WHEN {0} < 0 THEN -1 ELSE 1 END"
_ARITHMETIC: dict[type[exp.Expr], str] = {
    exp.Add: "{0} + {1}",
    exp.Sub: "{0} - {1}",
    exp.Mul: "{0} * {1}",
    exp.Div: "{0} / NULLIF({1}, 0)",
    exp.Mod: "{0} - " + _SIGN + " * ABS({1}) * FLOOR(ABS({0} / NULLIF({1}, 0)))",
    exp.Neg: "- {0}",
    exp.Abs: "ABS({0})",
    exp.Floor: _FLOOR,
    exp.Ceil: "CAST(CEIL({0}) AS {double})",
    exp.Sqrt: "SQRT(CASE WHEN {0} >= 0 THEN {0} END)",
    exp.Ln: "LN(CASE WHEN {0} > 0 THEN {0} END)",
    exp.Exp: "EXP({0})",
    exp.Pow: "CASE WHEN {0} > 0 OR {1} = FLOOR({1}) AND ({0} < 0 OR {1} >= 0) THEN POWER({0}, {1}) END",
}
_TEXT_FUNCTIONS: dict[type[exp.Expr], str] = {exp.Lower: "LOWER", exp.Upper: "UPPER", exp.Trim: "TRIM"}
_AGGREGATES: dict[type[exp.Expr], str] = {
    exp.Sum: "FSUM",
    exp.Avg: "FAVG",
    exp.Median: "MEDIAN",
    exp.Stddev: "STDDEV",
    exp.Min: "MIN",
    exp.Max: "MAX",
}
_DATE_PARTS: dict[type[exp.Expr], str] = {
    exp.Year: "year",
    exp.Month: "month",
    exp.Day: "day",
    exp.Hour: "hour",
}
_STRFTIME = {"year": "%Y", "month": "%m", "day": "%d", "hour": "%H", "minute": "%M"}
_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": DAY, "week": 7 * DAY}
_MONTHS = {"month": 1, "year": 12}
_NOW = (exp.CurrentDate, exp.CurrentTimestamp)
_TEXTS = (*_TEXT_FUNCTIONS, exp.DPipe, exp.Concat, exp.Substring, exp.Left, exp.Right, exp.Replace)
_TRUTHS = (exp.Predicate, exp.Connector, exp.Not, exp.Boolean, exp.RegexpLike, exp.RegexpFullMatch)

# By dialect: a timestamp from days, and days from a timestamp.
_SPARK_EPOCH = "TIMESTAMP_NTZ '1970-01-01 00:00:00'"
_MOMENT = {
    "duckdb": "TRY(MAKE_TIMESTAMP(CAST({0} * 864e2 AS BIGINT) * 1000000))",
    "postgres": "(TO_TIMESTAMP(ROUND({0} * 86400)) AT TIME ZONE 'UTC')",
    "spark": "TIMESTAMPADD(SECOND, CAST(ROUND({0} * 86400) AS BIGINT), " + _SPARK_EPOCH + ")",
    "sqlite": "DATETIME(ROUND({0} * 86400), 'unixepoch')",
}
DAYS = {
    "duckdb": "(EPOCH({0}) / 864e2)",
    "postgres": "(CAST(EXTRACT(EPOCH FROM {0}) AS FLOAT8) / 86400)",
    "spark": "(TIMESTAMPDIFF(MICROSECOND, " + _SPARK_EPOCH + ", CAST({0} AS TIMESTAMP_NTZ)) / 1e6 / 86400)",
    "sqlite": "(ROUND((JULIANDAY({0}) - 2440587.5) * 86400, 3) / 86400)",
}
MATCHES = {
    "duckdb": "REGEXP_MATCHES({0}, {1})",
    "postgres": "{0} ~ {1}",
    "spark": "{0} RLIKE {1}",
    "sqlite": "{0} REGEXP {1}",
}


@dataclass(frozen=True)
class Translator:
    dialect: str
    cell: Callable[[str, Form], str]  # the SQL for a column in one form
    holds: Callable[[str], Content | None]  # None where that is not known
    exact_labels: bool
    now: datetime | None = None  # in place of the engine's clock

    def sql(self, node: exp.Expr, form: Form) -> str:
        node = plain(node)
        if isinstance(node, exp.Column):
            return self.cell(name_of(node), "text" if form == "label" and self.exact_labels else form)
        if isinstance(node, exp.Null):
            return "NULL"
        if form == "filled":
            return self.sql(node, self.form_of([node]) or "quantity")
        if isinstance(node, (*CHOICES, exp.Case, exp.If)):
            found = self._choice(node, form)
        elif form == "truth":
            found = self._truth(node)
        else:
            found = self._quantity(node) if form == "quantity" else self._text(node, form)
        if len(found) > LONGEST_SQL:
            raise InputError("It is nested too deeply.")
        return f"({found})"

    def breaks(self, rule: exp.Expr) -> list[tuple[str, str]]:
        """Each column that a rule may blame, and what is true of the rows in which it does."""
        self.sql(rule, "truth")  # what is no condition at all is refused as such
        return [
            (blamed, f"(NOT ({' AND '.join(self.sql(part, 'truth') for part in parts)}))")
            for blamed, parts in by_blame(rule).items()
        ]

    # What an expression holds.

    def content(self, node: exp.Expr) -> Content | None:
        node = plain(node)
        if isinstance(node, exp.Column):
            return self.holds(name_of(node))
        if isinstance(node, (*CHOICES, exp.Case, exp.If, exp.Null)):
            return next(filter(None, map(self.content, outcomes_of(node))), None)
        if isinstance(node, exp.Add | exp.Sub):
            sides = [self.content(node.this), self.content(node.expression)]
            return None if None in sides else "date" if sides.count("date") == 1 else "number"
        if isinstance(node, _NOW) or is_date_cast(node):
            return "date"
        if node.is_string or isinstance(node, _TEXTS):
            return "text"
        return "truth" if isinstance(node, _TRUTHS) else "number"

    def form_of(self, nodes: Sequence[exp.Expr], *, ordered: bool = False) -> Form | None:
        """The form in which these are compared. None for columns of which nothing is known."""
        nodes = [leaf for node in nodes for leaf in leaves(node)]
        words = [node.name for node in nodes if node.is_string]
        held = {self.content(node) for node in nodes if not node.is_string}
        computed = {self.content(n) for n in nodes if not (n.is_string or isinstance(n, exp.Column))}
        are_dates = bool(words) and all(as_days(word) is not None for word in words)
        if "truth" in computed:
            return "truth"
        if {"date", "number"} <= held or (are_dates and "number" in held):
            raise InputError("It compares a date with a number. Write a date as '2024-01-31'.")
        if not ordered and any(re.fullmatch(r"\d{16,}", node.name) for node in nodes if node.is_number):
            return "label"  # a double would lose the last digits
        if "text" in computed:
            return "label"
        if computed or (are_dates and "text" not in held):
            return "quantity"
        if words:
            are_numbers = all(as_amount(word) is not None for word in words)
            is_quantity = held & {"number", "date"} if ordered else are_numbers and "number" in held
            return "quantity" if is_quantity else "label"
        if held & {"number", "date"} or (ordered and held != {"text"}):
            return "quantity"
        return "label" if held - {None} else None

    # Truths.

    def _truth(self, node: exp.Expr) -> str:
        if node.args.get("negate"):
            positive = node.copy()
            positive.set("negate", None)
            return f"NOT {self.sql(positive, 'truth')}"
        match node:
            case exp.Boolean():
                return "TRUE" if node.this else "FALSE"
            case exp.And() | exp.Or():
                return f" {node.key.upper()} ".join(self.sql(part, "truth") for part in node.flatten())
            case exp.Not():
                return f"NOT {self.sql(node.this, 'truth')}"
            case exp.Is(expression=exp.Null()):
                return f"{self.sql(node.this, 'filled')} IS NULL"
            case exp.Is(expression=exp.Boolean()):
                return f"COALESCE({self._compare(node.this, '=', node.expression)}, FALSE)"
            case exp.NullSafeEQ() | exp.NullSafeNEQ():
                gaps = " AND ".join(f"{self.sql(side, 'filled')} IS NULL" for side in arguments(node, 2))
                same = f"COALESCE({self._compare(node.this, '=', node.expression)}, {gaps})"
                return same if isinstance(node, exp.NullSafeEQ) else f"NOT {same}"
            case exp.Between():
                value, low, high = arguments(node, 3)
                return f"{self._compare(value, '>=', low)} AND {self._compare(value, '<=', high)}"
            case exp.In() if node.expressions:
                return self._among(node.this, node.expressions)
            case exp.Like() | exp.ILike():
                return self._like(node)
            case exp.RegexpLike() | exp.RegexpFullMatch():
                value, pattern = arguments(node, 2)
                regex = as_word(pattern) if isinstance(node, exp.RegexpLike) else f"^(?:{as_word(pattern)})$"
                return MATCHES[self.dialect].format(self.sql(value, "text"), self.string(regex))
        if type(node) not in _COMPARISONS:
            raise self._misfit(node, "true or false")
        return self._compare(node.this, _COMPARISONS[type(node)], node.expression)

    def _compare(self, left: exp.Expr, sign: str, right: exp.Expr) -> str:
        if isinstance(left, exp.Column) and right.is_string and is_missing(right.name):
            raise InputError(
                f"A cell that says {right.sql()} is read as a gap. Write `is null` or `is not null`."
            )
        form = self.form_of([left, right], ordered=sign not in ("=", "<>"))
        if form is None:
            tests = (f"{self.sql(left, own)} {sign} {self.sql(right, own)}" for own in ("quantity", "label"))
            return f"COALESCE({', '.join(tests)})"
        if form == "label" and any(side.find(exp.Upper, exp.Lower) for side in (left, right)):
            form = "text"  # whoever writes of case means it
        a, b = self.sql(left, form), self.sql(right, form)
        if form != "quantity" or not any(side.find(exp.Binary, exp.AggFunc) for side in (left, right)):
            return f"({a} {sign} {b})"
        # 0.1 + 0.2 must equal 0.3.
        size = " + ".join(f"ABS({self.sql(term, form)})" for side in (left, right) for term in terms(side))
        slack = f"{self._least}({size}, 1e300) * {ROUNDING}"
        return f"(CASE WHEN ABS({a} - {b}) <= {slack} THEN 0 {sign} 0 ELSE {a} {sign} {b} END)"

    def _among(self, value: exp.Expr, choices: Sequence[exp.Expr]) -> str:
        """Each choice has its own form, so that a list may hold -999 and 'unknown'."""
        lists: dict[Form, list[str]] = {}
        tests = []
        for choice in choices:
            form = self.form_of([value, choice])
            if form and isinstance(value, exp.Column) and not choice.find(exp.Column, exp.Binary):
                lists.setdefault(form, []).append(self.sql(choice, form))
            else:
                tests.append(self._compare(value, "=", choice))
        tests += [f"{self.sql(value, form)} IN ({', '.join(own)})" for form, own in lists.items()]
        return " OR ".join(tests)

    def _like(self, node: exp.Expr) -> str:
        value, pattern = arguments(node, 2)
        is_exact = self.exact_labels or value.find(exp.Upper, exp.Lower)
        cell, wanted = self.sql(value, "text" if is_exact else "label"), as_word(pattern)
        if isinstance(node, exp.ILike) and is_exact:
            cell = f"LOWER({cell})"
        wanted = wanted if is_exact and isinstance(node, exp.Like) else folded(wanted)
        if self.dialect == "duckdb" and "_" in wanted:  # its LIKE would backtrack, and its regexes never do
            regex = "".join({"%": ".*", "_": "."}.get(c) or f"\\x{{{ord(c):x}}}" for c in wanted)
            return f"REGEXP_FULL_MATCH({cell}, '(?s){regex}')"
        if self.dialect == "sqlite":  # whose LIKE ignores case
            glob = wanted.translate(str.maketrans({"%": "*", "_": "?", "*": "[*]", "?": "[?]", "[": "[[]"}))
            return f"{cell} GLOB {self.string(glob)}"
        if self.dialect == "duckdb":
            return f"{cell} LIKE ({self.string(re.sub('%+', '%', wanted))})"
        return f"{cell} LIKE ({self.string(wanted.replace('!', '!!'))}) ESCAPE '!'"

    # Numbers and dates.

    def _quantity(self, node: exp.Expr) -> str:
        if isinstance(node, exp.Literal):
            if (
                value := as_days(node.name) if as_amount(node.name) is None else as_amount(node.name)
            ) is None:
                raise InputError(f"{node.name!r} is neither a number nor a date such as '2024-01-31'.")
            return self.number(value)
        if isinstance(node, exp.Add | exp.Sub) and isinstance(span := plain(node.expression), exp.Interval):
            amount, unit = as_interval(span)
            if unit in _MONTHS and amount.is_integer():
                months = int(amount) * _MONTHS[unit] * (1 if isinstance(node, exp.Add) else -1)
                return self._months_later(self.sql(node.this, "quantity"), months)
        if template := _ARITHMETIC.get(type(node)):
            parts = arguments(node, 2 if "{1}" in template else 1)
            return template.format(*(self.sql(part, "quantity") for part in parts), double=self._double)
        if type(node) in _DATE_PARTS:
            return self._date_part(_DATE_PARTS[type(node)], *arguments(node, 1))
        if is_date_cast(node):
            days = self.sql(node.this, "quantity")
            is_day = not isinstance(node, exp.Cast) or node.to.is_type("date")
            return _FLOOR.format(days, double=self._double) if is_day else days
        match node:
            case exp.Extract() if node.name.lower() in _STRFTIME:
                return self._date_part(node.name.lower(), node.expression)
            case exp.DayOfWeek():  # from 0 for Sunday. 1970 began on a Thursday
                days = f"FLOOR({self.sql(node.this, 'quantity')} + 4)"
                return f"CAST({days} - 7 * FLOOR({days} / 7e0) AS {self._double})"
            case exp.Cast() if node.to.is_type("double", "float"):
                is_built = isinstance(plain(node.this), _TEXTS)
                return self._read_number(node.this) if is_built else self.sql(node.this, "quantity")
            case exp.Interval() if (span_of := as_interval(node))[1] in _SECONDS:
                return self.number(span_of[0] * _SECONDS[span_of[1]] / DAY)
            case exp.CurrentDate() | exp.CurrentTimestamp():
                return self._clock(is_day=isinstance(node, exp.CurrentDate))
            case exp.Round():
                exact, places = self.sql(node.this, "quantity"), node.args.get("decimals")
                scale = self.number(10.0 ** (as_whole(places, -15, 15) if places else 0))
                whole = f"FLOOR(ABS({exact}) * {scale} * {self.number(1 + ROUNDING / 10)} + 5e-1)"
                return f"{_SIGN.format(exact)} * {whole} / {scale}"
            case exp.Length():
                return f"CAST(LENGTH({self.sql(node.this, 'text')}) AS {self._double})"
            case exp.Count(this=exp.Star() | None):
                return "CAST(COUNT(*) AS DOUBLE)"
            case exp.Count(this=exp.Distinct(expressions=[value])):
                return f"CAST(COUNT(DISTINCT {self.sql(value, self.form_of([value]) or 'label')}) AS DOUBLE)"
            case exp.Count():
                return f"CAST(COUNT({self.sql(node.this, 'filled')}) AS DOUBLE)"
            case exp.CountIf():
                return f"CAST(COUNT(NULLIF({self.sql(node.this, 'truth')}, FALSE)) AS DOUBLE)"
            case exp.Sum() | exp.Avg() | exp.Stddev():
                return f"{_AGGREGATES[type(node)]}({self.sql(node.this, 'quantity')})"
        if isinstance(node, _TEXTS):
            raise InputError(
                f"{node.sql()} is not a number or a date. Use cast(… as double) to read one in it."
            )
        raise self._misfit(node, "a number or a date")

    def _read_number(self, node: exp.Expr) -> str:
        """Null for a text that is no plain number, where the engines would fail or give 0."""
        words = f"TRIM({self.sql(node, 'text')})"
        is_number = MATCHES[self.dialect].format(words, self.string(_PLAIN_NUMBER))
        if self.dialect == "sqlite":  # which may lack regular expressions
            is_number = f"CAST({words} AS NUMERIC) = {words}"
        return f"CASE WHEN {is_number} THEN CAST({words} AS {self._double}) END"

    def _clock(self, *, is_day: bool) -> str:
        if self.now is None:
            return DAYS[self.dialect].format("CURRENT_DATE" if is_day else "CURRENT_TIMESTAMP")
        today = as_days(self.now.date().isoformat())
        return self.number(today if is_day and today else self.now.timestamp() / DAY)

    def _date_part(self, part: str, date: exp.Expr) -> str:
        if self.content(date) not in ("date", None):
            raise InputError(f"{date.sql()} is not a date, so it has no {part}.")
        moment = _MOMENT[self.dialect].format(self.sql(date, "quantity"))
        if self.dialect == "sqlite":
            return f"CAST(STRFTIME('{_STRFTIME[part]}', {moment}) AS REAL)"
        return f"CAST(EXTRACT({part} FROM {moment}) AS {self._double})"

    def _months_later(self, days: str, months: int) -> str:
        moment, in_days = _MOMENT[self.dialect].format(days), DAYS[self.dialect].format
        if self.dialect != "sqlite":
            return in_days(f"{moment} + INTERVAL '{months}' MONTH")
        # SQLite runs over the end of a short month, where the others stop at it.
        last = in_days(f"{moment}, 'start of month', '{months + 1} months', '-1 day'")
        later = in_days(f"{moment}, '{months} months'")
        return f"MIN({later}, {last} + {days} - FLOOR({days}))"

    # Text.

    def _text(self, node: exp.Expr, form: Form) -> str:
        if longest_text(node) > LONGEST_TEXT:
            raise InputError(f"It could build a text of over {LONGEST_TEXT:,} characters.")
        if isinstance(node, exp.Literal):
            if form == "text" or self.exact_labels:
                return self.string(node.name)
            is_compared = isinstance(node.parent, exp.Predicate)
            return self.string(folded(node.name.strip() if is_compared else node.name))
        if type(node) in _TEXT_FUNCTIONS:
            function = "LOWER" if form == "label" and not self.exact_labels else _TEXT_FUNCTIONS[type(node)]
            inner = self.sql(arguments(node, 1)[0], form)
            return f"{'TRIM' if isinstance(node, exp.Trim) else function}({inner})"
        match node:
            case exp.DPipe():
                return f"{self.sql(node.this, form)} || {self.sql(node.expression, form)}"
            case exp.Concat():
                return " || ".join(f"COALESCE({self.sql(part, form)}, '')" for part in node.expressions)
            case exp.Replace():
                return f"REPLACE({', '.join(self.sql(part, form) for part in arguments(node, 3))})"
            case exp.Substring():
                places = [as_whole(node.args[key], 1) for key in ("start", "length") if node.args.get(key)]
                return f"SUBSTR({self.sql(node.this, form)}, {', '.join(map(str, places or [1]))})"
            case exp.Left():
                return f"SUBSTR({self.sql(node.this, form)}, 1, {as_whole(node.expression, 1)})"
            case exp.Right():
                value, length = self.sql(node.this, form), as_whole(node.expression, 1)
                return (
                    f"SUBSTR({value}, -{length})" if self.dialect == "sqlite" else f"RIGHT({value}, {length})"
                )
        raise self._misfit(node, "text")

    # What gives one of its arguments, in any form.

    def _choice(self, node: exp.Expr, form: Form) -> str:
        outcomes = [self.sql(outcome, form) for outcome in outcomes_of(node)]
        if isinstance(node, exp.Case | exp.If | exp.Nullif):
            if isinstance(node, exp.Nullif):
                tests, outcomes = [self._compare(node.this, "=", node.expression)], ["NULL", *outcomes]
            elif isinstance(node, exp.Case) and node.this:
                tests = [self._compare(node.this, "=", branch.this) for branch in node.args["ifs"]]
            else:
                tests = [self.sql(branch.this, "truth") for branch in node.args.get("ifs", [node])]
            branches = (f"WHEN {test} THEN {own}" for test, own in zip(tests, outcomes, strict=False))
            return f"CASE {' '.join(branches)} ELSE {[*outcomes, 'NULL'][len(tests)]} END"
        if isinstance(node, exp.AggFunc):
            arguments(node, 1)
            return f"{_AGGREGATES[type(node)]}({outcomes[0]})"
        if len(outcomes) == 1:
            return outcomes[0]
        if self.dialect == "sqlite" and not isinstance(node, exp.Coalesce):  # where a null would win
            filled = (f"COALESCE({own}, {', '.join(outcomes)})" for own in outcomes)
            return f"{'MIN' if isinstance(node, exp.Least) else 'MAX'}({', '.join(filled)})"
        return f"{node.key.upper()}({', '.join(outcomes)})"

    def string(self, value: str) -> str:
        return text(value).sql(self.dialect)

    def number(self, value: float) -> str:
        return f"CAST({number(value).sql(self.dialect)} AS {self._double})"

    @property
    def _double(self) -> str:
        return "FLOAT8" if self.dialect == "postgres" else "DOUBLE"

    @property
    def _least(self) -> str:
        return "MIN" if self.dialect == "sqlite" else "LEAST"

    def _misfit(self, node: exp.Expr, wanted: str) -> InputError:
        known = (*_TRUTHS, *_TEXTS, *_ARITHMETIC, *_AGGREGATES, *_DATE_PARTS, *_NOW, exp.Literal)
        if isinstance(node, (*known, exp.Count, exp.Length, exp.Round)):
            return InputError(f"{node.sql()} is not {wanted}.")
        return not_allowed(node)
