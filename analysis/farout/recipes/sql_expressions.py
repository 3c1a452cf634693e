"""Literals, columns and their values in SQL, where the dialects differ more than sqlglot knows."""

import math
import re
from collections.abc import Sequence
from functools import reduce

from sqlglot import exp, parse_one

from farout.errors import InputError

# How each dialect gives the cell `c` as a double, where a bare cast would fail or mislead.
# An interval is in seconds, with 30 days to a month: the engines' own year is 5.25 days longer.
_SECONDS = "EXTRACT(EPOCH FROM c::text::interval) - 453600 * EXTRACT(YEAR FROM c::text::interval)"
_VALUES = {
    "duckdb": f"CASE WHEN TYPEOF(c) = 'INTERVAL' THEN {_SECONDS} ELSE c::double END",
    # Each branch must be valid for any type, which only a cast through text is.
    "postgres": "CASE PG_TYPEOF(COALESCE(c, NULL)) "
    "WHEN 'money'::regtype THEN c::text::money::numeric::float8 "
    f"WHEN 'interval'::regtype THEN {_SECONDS} WHEN 'real'::regtype THEN c::text::real "
    "ELSE c::text::float8 END",
    "spark": "CAST(c AS double)",
}


def column(name: str, dialect: str) -> exp.Column:
    if dialect == "spark" and "${" in name:
        raise InputError("Spark would read the ${ in a column's name as a variable. Rename the column.")
    if dialect == "sqlite":  # which takes a missing column's name in double quotes for a string
        return exp.Column(this=exp.Var(this="`" + name.replace("`", "``") + "`"))
    return exp.column(name, quoted=True)


def value_of(name: str, dialect: str) -> exp.Expr:
    cell = column(name, dialect)
    if dialect == "sqlite":  # where a bare cast makes 0 of a word
        is_number = exp.Cast(this=cell.copy(), to=exp.Var(this="NUMERIC")).eq(cell)
        return exp.case().when(is_number, exp.cast(cell, "double"))
    template = parse_one(_VALUES[dialect], dialect)
    return template.transform(lambda node: cell.copy() if isinstance(node, exp.Column) else node)


def type_of(name: str, dialect: str) -> exp.Expr:
    """The name of a column's type, in lower case. For a PostgreSQL domain, COALESCE gives the base type."""
    cell = column(name, dialect)
    if dialect == "postgres":
        return exp.cast(call("PG_TYPEOF", call("COALESCE", cell, exp.null())), "text")
    return exp.Lower(this=call("TYPEOF", cell))


def refusal(condition: exp.Expr, cell: exp.Expr, advice: str, dialect: str) -> exp.Expr:
    """An error with this advice where the condition holds, and otherwise NULL."""
    # With the cell in it, the message is no constant, which a planner would evaluate at once.
    message = exp.DPipe(this=cell.copy(), expression=text(f": {advice}"))
    if dialect == "postgres":  # which has no function for it, but quotes what it can't cast
        return exp.case().when(condition, exp.cast(message, "boolean"))
    return exp.case().when(condition, call("ERROR" if dialect == "duckdb" else "RAISE_ERROR", message))


def call(function: str, *arguments: exp.Expr) -> exp.Expr:
    return exp.Anonymous(this=function, expressions=[argument.copy() for argument in arguments])


def like(value: exp.Expr, pattern: str) -> exp.Condition:
    return exp.RegexpLike(this=value.copy(), expression=text(pattern))


def text(value: str) -> exp.Expression:
    # Spark fills in ${variables} even inside quotes, so the two characters are kept apart.
    parts: list[exp.Expression] = [exp.Literal.string(part) for part in re.split(r"(?<=\$)(?=\{)", value)]
    return reduce(lambda left, right: exp.DPipe(this=left, expression=right), parts)


def number(value: float) -> exp.Expression:
    if not math.isfinite(value):
        return exp.cast(text(str(value).replace("inf", "Infinity").replace("nan", "NaN")), "double")
    # With an exponent it is read as a double. As a decimal, its last digit could be lost on the way.
    return exp.Literal.number(repr(value) if isinstance(value, int) or "e" in repr(value) else f"{value!r}e0")


def numeric_codes(codes: Sequence[str]) -> list[float]:
    return [
        float(code) for code in codes if re.fullmatch(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*", code)
    ]
