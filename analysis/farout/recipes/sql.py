"""A frozen recipe as a SQL condition that is true of the flagged rows, and false of all others."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import reduce

from sqlglot import exp

from farout.errors import InputError, unknown
from farout.spec import Fence, Spec
from farout.table.missing import MISSING, codes_for

DIALECTS = {"duckdb": "duckdb", "postgres": "postgres", "postgresql": "postgres", "spark": "spark"}
SPACES = "[\\s\N{NO-BREAK SPACE}]+"


def where_condition(spec: Spec, dialect: str = "duckdb", *, without_verdicts: bool = False) -> str:
    if dialect.casefold() not in DIALECTS:
        raise unknown("dialect", dialect, list(DIALECTS))
    dialect = DIALECTS[dialect.casefold()]
    if not spec.fences:
        raise InputError("This recipe has no fences. Save one with --freeze --save-recipe FILE.")
    if spec.verdicts and not without_verdicts:
        raise InputError(
            "This recipe has verdicts on single rows, which SQL can't find. "
            "Add --without-verdicts for the fences alone."
        )
    names = spec.columns or tuple(dict.fromkeys(fence.column for fence in spec.fences))
    if dialect == "spark" and any("${" in name for name in (*names, *spec.by)):
        raise InputError("Spark would read the ${ in a column's name as a variable. Rename the column.")
    tests = [_column_test(name, spec) for name in names]
    # Balanced, because parsers recurse on a long chain of ORs.
    while len(tests) > 50:
        tests = [exp.paren(exp.or_(*tests[start : start + 50])) for start in range(0, len(tests), 50)]
    condition = exp.Coalesce(this=exp.or_(*tests, copy=False), expressions=[exp.false()])
    return condition.sql(dialect, pretty=True, copy=False)


def _column_test(name: str, spec: Spec) -> exp.Condition:
    value = exp.cast(exp.column(name, quoted=True), "double")
    fences = [fence for fence in spec.fences if fence.column == name]
    outside = _by_group(value, fences, spec, 0)
    # All three engines sort NaN above every number.
    gaps = [math.nan, *_numeric(codes_for(spec.reading, name))]
    return exp.paren(exp.and_(outside, value.isin(*map(_number, gaps)).not_(), copy=False), copy=False)


def _outside(value: exp.Expression, fence: Fence) -> exp.Condition:
    # An infinite value is flagged even beyond an infinite fence.
    below = value < _number(fence.lower) if math.isfinite(fence.lower) else value <= _number(fence.lower)
    above = value > _number(fence.upper) if math.isfinite(fence.upper) else value >= _number(fence.upper)
    return exp.or_(below, above, copy=False)


def _by_group(value: exp.Expression, fences: Sequence[Fence], spec: Spec, depth: int) -> exp.Condition:
    """A CASE on each `by` column in turn, down to one group's fences."""
    infinite = exp.Abs(this=value.copy()).eq(_number(math.inf))
    if not fences:
        return infinite
    if depth == len(spec.by):
        return _outside(value, fences[0])
    by_label = defaultdict(list)
    for fence in fences:
        by_label[fence.group[depth]].append(fence)
    # A warehouse holds a label such as NA as NULL.
    if "" not in by_label and (gap := next((name for name in by_label if name.casefold() in MISSING), None)):
        by_label[""] = by_label[gap]
    exact = spec.reading.exact_labels
    cases = [
        exp.If(this=spelling, true=_by_group(value, members, spec, depth + 1))
        for label, members in by_label.items()
        for spelling in ([_text(label)] if exact else [exp.Lower(this=_text(s)) for s in _spellings(label)])
    ]
    key: exp.Expr = exp.func("coalesce", exp.cast(exp.column(spec.by[depth], quoted=True), "text"), _text(""))
    if not exact:
        key = exp.RegexpReplace(
            this=key, expression=_text(SPACES), replacement=_text(" "), modifiers=_text("g")
        )
        key = exp.Lower(this=exp.Trim(this=key))
    return exp.Case(this=key, ifs=cases, default=infinite)


def _spellings(label: str) -> list[str]:
    """The ways in which a warehouse may hold the label, but for case and spaces."""
    label = " ".join(label.split())
    forms = [unicodedata.normalize(form, label) for form in ("NFC", "NFD", "NFKC")]
    if whole := re.fullmatch(r"(-?\d+)(\.0)?", label):
        forms += [whole[1], f"{whole[1]}.0"]
    return list(dict.fromkeys([label, *forms]))


def _text(text: str) -> exp.Expression:
    # Spark fills in ${variables} even inside quotes, so the two characters are kept apart.
    parts: list[exp.Expression] = [exp.Literal.string(part) for part in re.split(r"(?<=\$)(?=\{)", text)]
    return reduce(lambda left, right: exp.DPipe(this=left, expression=right), parts)


def _number(value: float) -> exp.Expression:
    if not math.isfinite(value):
        return exp.cast(_text(str(value).replace("inf", "Infinity").replace("nan", "NaN")), "double")
    # With an exponent it is read as a double; as a decimal, its last digit could be lost on the way.
    return exp.Literal.number(repr(value) if len(repr(value)) < 15 or "e" in repr(value) else f"{value!r}e0")


def _numeric(codes: Sequence[str]) -> list[float]:
    return [
        float(code) for code in codes if re.fullmatch(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*", code)
    ]
