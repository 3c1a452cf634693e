"""A frozen recipe as a SQL condition that is true of the flagged rows, and false of all others."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence

from sqlglot import exp

from farout.errors import InputError, unknown
from farout.recipes.sql_labels import GroupColumn, number
from farout.recipes.sql_sqlite import SqliteGroupColumn, sqlite_number, value_of
from farout.spec import Fence, Spec
from farout.table.columns import label_folding
from farout.table.missing import MISSING, codes_for

LONGEST_CHAIN = 50  # of ORs, since parsers recurse on each
DIALECTS = {
    "duckdb": "duckdb",
    "postgres": "postgres",
    "postgresql": "postgres",
    "spark": "spark",
    "sqlite": "sqlite",
}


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
    tests = [_column_test(name, spec, dialect) for name in names]
    while len(tests) > LONGEST_CHAIN:
        tests = [
            exp.paren(exp.or_(*tests[start : start + LONGEST_CHAIN]))
            for start in range(0, len(tests), LONGEST_CHAIN)
        ]
    condition = exp.Coalesce(this=exp.or_(*tests, copy=False), expressions=[exp.false()])
    return condition.sql(dialect, pretty=True, copy=False)


def _column_test(name: str, spec: Spec, dialect: str) -> exp.Condition:
    is_sqlite = dialect == "sqlite"
    value = value_of(name) if is_sqlite else exp.cast(exp.column(name, quoted=True), "double")
    fences = [fence for fence in spec.fences if fence.column == name]
    outside = _by_group(value, fences, spec, dialect, 0)
    # SQLite has no NaN, and the others sort it above every number.
    if gaps := [*([] if is_sqlite else [math.nan]), *_numeric(codes_for(spec.reading, name))]:
        outside = exp.and_(outside, value.isin(*(_number(gap, dialect) for gap in gaps)).not_(), copy=False)
    return exp.paren(outside, copy=False)


def _number(value: float, dialect: str) -> exp.Expression:
    return sqlite_number(value) if dialect == "sqlite" else number(value)


def _outside(value: exp.Expr, fence: Fence, dialect: str) -> exp.Condition:
    lower, upper = _number(fence.lower, dialect), _number(fence.upper, dialect)
    # An infinite value is flagged even beyond an infinite fence.
    below = value < lower if math.isfinite(fence.lower) else value <= lower
    above = value > upper if math.isfinite(fence.upper) else value >= upper
    return exp.or_(below, above, copy=False)


def _by_group(
    value: exp.Expr, fences: Sequence[Fence], spec: Spec, dialect: str, depth: int
) -> exp.Condition:
    """A CASE on each `by` column in turn, down to one group's fences."""
    infinite = exp.Abs(this=value.copy()).eq(_number(math.inf, dialect))
    if not fences:
        return infinite
    if depth == len(spec.by):
        return _outside(value, fences[-1], dialect)
    fold = label_folding(spec.reading)
    by_fold = defaultdict(list)
    for fence in fences:
        by_fold[fold(fence.group[depth])].append(fence)
    by_label = {members[0].group[depth]: members for members in by_fold.values()}
    # A warehouse holds a label such as NA as NULL.
    if "" not in by_label and (gap := next((name for name in by_label if name.casefold() in MISSING), None)):
        by_label[""] = by_label[gap]

    def outcome(label: str) -> exp.Expr:
        return _by_group(value, by_label[label], spec, dialect, depth + 1)

    group = SqliteGroupColumn if dialect == "sqlite" else GroupColumn
    first, *others = group(spec.by[depth], list(by_label), outcome, spec.reading, dialect).lookups()
    return exp.Coalesce(this=first, expressions=[*others, infinite])


def _numeric(codes: Sequence[str]) -> list[float]:
    return [
        float(code) for code in codes if re.fullmatch(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*", code)
    ]
