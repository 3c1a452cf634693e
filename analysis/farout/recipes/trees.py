"""Reads the parts of a parsed expression, and refuses those of a form that a condition may not have."""

import math
import re
from contextlib import suppress
from datetime import UTC, datetime

from sqlglot import exp

from farout.errors import InputError
from farout.table.times import DAY

LONGEST_TEXT = 2000  # characters that an expression may build
USUAL_TEXT = 50  # characters that a cell is taken to have
CHOICES = (exp.Coalesce, exp.Nullif, exp.Least, exp.Greatest, exp.Min, exp.Max, exp.Median, exp.Paren)
_SYNONYMS = {"now": exp.CurrentTimestamp, "today": exp.CurrentDate, "hour": exp.Hour}


def not_allowed(node: exp.Expr) -> InputError:
    if isinstance(node, exp.Anonymous) and node.name.lower() == "unique":
        return InputError("unique() must be a rule of its own, and name a column.")
    return InputError(f"{node.sql('duckdb')[:60]} is not among what a condition may hold: see docs/rules.md.")


def plain(node: exp.Expr) -> exp.Expr:
    """Without brackets, and with one class for the functions that have two names."""
    while isinstance(node, exp.Paren):
        node = node.this
    if isinstance(node, exp.Anonymous) and (same := _SYNONYMS.get(node.name.lower())):
        return same(this=node.expressions[0].copy()) if node.expressions else same()
    return node


def arguments(node: exp.Expr, amount: int) -> list[exp.Expr]:
    values = [node.args.get(key) for key in node.arg_types]
    found = [own for value in values for own in (value if isinstance(value, list) else [value])]
    parts = [own for own in found if isinstance(own, exp.Expr)]
    if len(parts) != amount or node.args.get("symmetric"):
        raise not_allowed(node)
    return parts


def outcomes_of(node: exp.Expr) -> list[exp.Expr]:
    """The arguments of which a choice gives one."""
    if isinstance(node, exp.Case):
        found = [*(branch.args["true"] for branch in node.args["ifs"]), node.args.get("default")]
    elif isinstance(node, exp.If):
        found = [node.args["true"], node.args.get("false")]
    else:
        found = [node.this, *node.expressions]
    return [own for own in found if own]


def leaves(node: exp.Expr) -> list[exp.Expr]:
    node = plain(node)
    if isinstance(node, (*CHOICES, exp.Case, exp.If, exp.Null)):
        return [leaf for outcome in outcomes_of(node) for leaf in leaves(outcome)]
    return [node]


def terms(node: exp.Expr) -> list[exp.Expr]:
    """What a sum adds up."""
    node = plain(node)
    if isinstance(node, exp.Add | exp.Sub | exp.Abs | exp.Neg):
        return [term for part in node.iter_expressions() for term in terms(part)]
    return [] if isinstance(node, exp.Interval) else [node]


def is_date_cast(node: exp.Expr) -> bool:
    if isinstance(node, exp.Cast):
        return node.to.is_type("date", "timestamp", "timestampntz")
    return isinstance(node, exp.Date) and len(list(node.iter_expressions())) == 1


def longest_text(node: exp.Expr) -> float:
    """How long a text can get."""
    if isinstance(node, exp.Literal | exp.Column):
        return len(node.name) if isinstance(node, exp.Literal) else USUAL_TEXT
    if isinstance(node, exp.Replace):
        value, old, new = arguments(node, 3)
        return longest_text(value) * max(len(as_word(new)) / max(len(as_word(old)), 1), 1)
    lengths = map(longest_text, node.iter_expressions())
    return sum(lengths) if isinstance(node, exp.DPipe | exp.Concat) else max(lengths, default=0)


def as_word(node: exp.Expr) -> str:
    if not node.is_string or len(node.name) > LONGEST_TEXT:
        raise InputError(f"{node.sql()[:60]} must be a short text in single quotes.")
    return node.name


def as_whole(node: exp.Expr, least: int, most: int = LONGEST_TEXT) -> int:
    if not re.fullmatch(r"-?\d{1,9}", node.sql()) or not least <= int(node.sql()) <= most:
        raise InputError(f"{node.sql()} must be a whole number from {least} to {most}.")
    return int(node.sql())


def as_interval(node: exp.Interval) -> tuple[float, str]:
    amount = as_amount(node.name) if isinstance(node.this, exp.Literal) else None
    if amount is None or abs(amount) > 1e9:
        raise not_allowed(node)
    return amount, node.text("unit").lower().removesuffix("s")


def folded(label: str) -> str:
    return re.sub(r"\s+", " ", label).lower()


def as_amount(word: str) -> float | None:
    """A number, or the seconds in H:MM:SS."""
    if found := re.fullmatch(r"(\d{1,9}):(\d\d)(?::(\d\d))?", word):
        return 3600.0 * int(found[1]) + 60 * int(found[2]) + int(found[3] or 0)
    with suppress(ValueError):
        return None if math.isnan(value := float(word)) else value
    return None


def as_days(word: str) -> float | None:
    with suppress(ValueError):
        if re.match(r"\d{4}-\d\d-\d\d", word):
            moment = datetime.fromisoformat(word)
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() / DAY
    return None
