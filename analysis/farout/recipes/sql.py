"""A recipe's fences, rules and decisions as a SQL condition: true of the flagged rows, false of others."""

import math
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence

from sqlglot import exp

from farout.errors import InputError, unknown
from farout.messages import Option
from farout.methods import find_method
from farout.recipes.conditions import row_rules
from farout.recipes.skipping import silenced
from farout.recipes.sql_conditions import Cells
from farout.recipes.sql_expressions import number, numeric_codes, value_of
from farout.recipes.sql_labels import GroupColumn, Lookup
from farout.spec import Fence, Spec
from farout.table.columns import fold_label, label_folding
from farout.table.missing import MISSING, codes_for

LONGEST_CHAIN = 50  # of ORs, since parsers recurse on each
LARGEST = sys.float_info.max  # stands for no fence, since an infinite value is flagged even then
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
    if not (spec.fences or row_rules(spec.rules) or any(own.action == "drop" for own in spec.decisions)):
        raise InputError(
            "This recipe has no fences, and no rule on single rows. Save one with ",
            Option("freeze"),
            " ",
            Option("save_recipe", "FILE"),
            ".",
        )
    if spec.verdicts and not without_verdicts:
        raise InputError(
            "This recipe has verdicts on single rows, which SQL can't find. Add ",
            Option("without_verdicts"),
            " for the fences alone.",
        )
    cells = Cells(spec, dialect, spec.decisions)
    if mended := [name for name in spec.by if spec.fences and cells.is_mended(name)]:
        raise InputError(
            f"A decision changes {mended[0]}, and SQL finds the fences' groups by the stored cells."
        )
    names = dict.fromkeys(spec.columns or [f.column for f in spec.fences]) if spec.fences else {}
    labels = [list(dict.fromkeys(own)) for own in zip(*(fence.group for fence in spec.fences), strict=True)]
    groups = [
        GroupColumn(name, own, spec.reading, dialect) for name, own in zip(spec.by, labels, strict=False)
    ]
    found = [("extreme", name, _column_test(name, groups, spec, cells, dialect)) for name in names]
    found += [("rule", name, exp.Var(this=test)) for name, test in cells.breaks()]
    tests: list[exp.Expr] = [exp.Var(this=test) for test in cells.matched("drop")]
    for kind, name, test in found:
        if (kind, fold_label(name)) not in silenced(spec.skip):
            kept = [exp.Var(this=f"NOT {own}") for own in cells.matched("keep", name)]
            tests.append(exp.paren(exp.and_(test, *kept, copy=False)) if kept else test)
    tests = tests or [exp.false()]
    while len(tests) > LONGEST_CHAIN:
        tests = [
            exp.paren(exp.or_(*tests[start : start + LONGEST_CHAIN]))
            for start in range(0, len(tests), LONGEST_CHAIN)
        ]
    refusals = [refusal for group in groups for refusal in group.refusals()]
    return _coalesce(*refusals, exp.or_(*tests, copy=False), exp.false()).sql(
        dialect, pretty=True, copy=False
    )


def left_out(spec: Spec) -> list[str]:
    """Notes on what the condition lacks."""
    alone = row_rules(spec.rules)
    notes = [
        f"The rule {rule} compares rows, so the condition leaves it out"
        for rule in spec.rules
        if rule not in alone
    ]
    unfrozen = f"The recipe has no frozen fences, so the condition leaves out what {spec.method} finds"
    frozen = f"Of what {spec.method} finds, the condition has only the fences and rules"
    if not spec.fences:
        return [*notes, unfrozen]
    return [*notes, frozen] if find_method(spec.method).on_freezing else notes


def _coalesce(first: exp.Expr, *others: exp.Expr) -> exp.Expr:
    return exp.Coalesce(this=first, expressions=list(others)) if others else first


def _column_test(
    name: str, groups: Sequence[GroupColumn], spec: Spec, cells: Cells, dialect: str
) -> exp.Expr:
    value = exp.Var(this=cells.cell(name, "quantity")) if cells.is_mended(name) else value_of(name, dialect)
    fences = [fence for fence in spec.fences if fence.column == name]
    fold = label_folding(spec.reading)

    def bound(own: Sequence[Fence], depth: int, side: Callable[[Fence], float], default: float) -> exp.Expr:
        """One side's fence for a row: a CASE on each `by` column in turn, from the one at `depth`."""
        if not own or depth == len(groups):
            return number(min(max(float(side(own[-1])), -LARGEST), LARGEST) if own else default)
        by_label, group = _by_label(own, depth, fold), groups[depth]
        cases = [
            _case(lookup, lambda label: bound(by_label[label], depth + 1, side, default))
            for lookup in group.lookups(list(by_label))
        ]
        return _coalesce(*cases, number(default))

    lower, upper = bound(fences, 0, lambda f: f.lower, -LARGEST), bound(fences, 0, lambda f: f.upper, LARGEST)
    outside = exp.not_(value.between(lower, upper))
    # SQLite has no NaN, and the others sort it above every number.
    if gaps := [*([] if dialect == "sqlite" else [math.nan]), *numeric_codes(codes_for(spec.reading, name))]:
        return exp.paren(exp.and_(outside, value.isin(*map(number, gaps)).not_(), copy=False), copy=False)
    return exp.paren(outside, copy=False)


def _by_label(fences: Sequence[Fence], depth: int, fold: Callable[[str], str]) -> dict[str, list[Fence]]:
    by_fold = defaultdict(list)
    for fence in fences:
        by_fold[fold(fence.group[depth])].append(fence)
    by_label = {members[0].group[depth]: members for members in by_fold.values()}
    # A warehouse holds a label such as NA as NULL.
    if "" not in by_label and (gap := next((name for name in by_label if name.casefold() in MISSING), None)):
        by_label[""] = by_label[gap]
    return by_label


def _case(lookup: Lookup, outcome: Callable[[str], exp.Expr]) -> exp.Expr:
    """The outcome of the label that the lookup finds, or NULL."""
    ifs = [exp.If(this=literal, true=outcome(label)) for literal, label in lookup.labels]
    case = exp.Case(this=lookup.key.copy(), ifs=ifs)
    return exp.case().when(lookup.guard.copy(), case, copy=False) if lookup.guard else case
