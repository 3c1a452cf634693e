"""A user's rules. A row that breaks one is a finding, and a table that does is a breaking change."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import numpy as np
from sqlglot import exp

from farout.arrays import Bools, Ints, no_rows, scratch
from farout.errors import InputError
from farout.findings import TOP_SCORE, Change, Finding, Value
from farout.recipes.conditions import (
    NoColumn,
    is_about_table,
    names_in,
    naming,
    parse,
    required_names,
    unique_key,
)
from farout.recipes.decisions import shown_values
from farout.recipes.evaluation import Contents, Query
from farout.scoring.suspects import Suspects
from farout.table import Table, buffers
from farout.table.times import DAY
from farout.wording import listing, number

LONGEST_CELL = 40  # characters, in a reason


class Breaks(NamedTuple):
    scorers: list[Suspects]
    changes: list[Change]


@contextmanager
def needing_columns(what: str, text: str, changes: list[Change] | None) -> Iterator[None]:
    """To a gate, which gives its `changes`, a column that is gone is a broken table and not bad input."""
    with naming(what, text):
        try:
            yield
        except NoColumn as error:
            if changes is None:
                raise
            why = str(error).split(". ")[0].removesuffix(".")
            reason = f"The {what} {text} can't be applied: {why.replace('No column', 'no column', 1)}"
            changes.append(Change("missing", error.column, True, reason))


def prepare_rules(table: Table, rules: Sequence[str], *, is_gate: bool) -> None:
    """Refuse a mistyped rule before the method's work, and let that work read the rules' numbers too."""
    query = Query(table)
    for rule in rules:
        with needing_columns("rule", rule, [] if is_gate else None):
            query.expect(names_in(parse(rule)))


def check_rules(
    table: Table,
    rules: Sequence[str],
    among: Bools | None,
    *,
    is_gate: bool,
    contents: Contents | None = None,
) -> Breaks:
    """`among` leaves out the rows that decisions drop. The rules on single rows share one pass."""
    query, changes = Query(table, among, contents), list[Change]()
    tests: list[tuple[str, list[str], str]] = []  # a rule, its columns with the blamed one first, and its SQL
    keys: list[tuple[str, list[str], list[exp.Expr], str]] = []
    for rule in dict.fromkeys(rules):
        with needing_columns("rule", rule, changes if is_gate else None):
            tree = parse(rule)
            names = list(dict.fromkeys(map(query.find, names_in(tree))))
            if is_about_table(tree):
                changes += _table_breaks(Query(table, among), rule, tree, names)
            elif key := unique_key(tree):
                required_names(tree)
                keys.append((rule, names, key, _key_hash(query, key)))
            else:
                for blamed, sql in query.translator.breaks(tree):
                    tests.append((rule, list(dict.fromkeys([query.find(blamed), *names])), sql))
    broken, hashes = _evaluate(query, [(t[0], t[-1]) for t in tests], [k[-1] for k in keys])
    scorers = [
        _scorer(table, rule, names, rows) for (rule, names, _), rows in zip(tests, broken, strict=True)
    ]
    for (rule, names, key, _), own in zip(keys, hashes, strict=True):
        scorers.append(_scorer(table, rule, names, *_repeats(table, key, own)))
    return Breaks(scorers, changes)


def _evaluate(
    query: Query, tests: Sequence[tuple[str, str]], hashed: Sequence[str]
) -> tuple[list[Ints], list[Ints]]:
    """The rows that fail each test, and each row's hash for each key."""
    found, hashes = [[no_rows()] for _ in tests], [scratch(query.table.rows, np.uint64) for _ in hashed]
    for own in hashes:
        own[:] = 0
    expressions = [*(f"COALESCE({sql}, FALSE)::TINYINT" for _, sql in tests), *hashed]
    try:
        for rows, columns in query.select(expressions) if expressions else ():
            for broken, truths in zip(found, columns, strict=False):
                broken.append(rows[buffers.view(truths, bool)])
            for own, values in zip(hashes, columns[len(tests) :], strict=True):
                own[rows] = buffers.view(values, np.uint64)
    except InputError:
        for rule, sql in tests:  # to name the rule that the engine refuses, as for a bad pattern
            with naming("rule", rule):
                query.rows([sql])
        raise
    return list(map(np.concatenate, found)), list(hashes)


def _key_parts(query: Query, key: Sequence[exp.Expr]) -> list[str]:
    return [query.translator.sql(part, query.translator.form_of([part]) or "label") for part in key]


def _key_hash(query: Query, key: Sequence[exp.Expr]) -> str:
    """0 for a key with a gap, which repeats no other."""
    translator = query.translator
    gap = " OR ".join(f"{translator.sql(part, 'filled')} IS NULL" for part in key)
    # Equal codes are equal numbers, which are far quicker to read and to hash than text.
    parts = [
        translator.sql(part, "quantity")
        if translator.content(part) == "code"
        else _key_parts(query, [part])[0]
        for part in key
    ]
    return f"CASE WHEN {gap} THEN 0::UBIGINT ELSE HASH({', '.join(parts)}) | 1::UBIGINT END"


def _repeats(table: Table, key: Sequence[exp.Expr], hashes: Ints) -> tuple[Ints, Ints]:
    """The rows whose key an earlier row has, and that row. Only those that share a hash are compared."""
    ordered = scratch(len(hashes), np.uint64)
    ordered[:] = hashes
    ordered.sort()
    shared = ordered[1:][(ordered[1:] == ordered[:-1]) & (ordered[1:] != 0)]
    if not len(shared):
        return no_rows(), no_rows()
    query = Query(table, np.isin(hashes, shared))
    first = f"MIN(place) OVER (PARTITION BY {', '.join(_key_parts(query, key))})"
    rows, firsts = query.whole(f"SELECT place, {first} AS f FROM cells QUALIFY place > f ORDER BY place")
    return buffers.view(rows, np.int64), buffers.view(firsts, np.int64)


def _table_breaks(query: Query, rule: str, tree: exp.Expr, names: Sequence[str]) -> list[Change]:
    translator, parts = query.translator, list(dict.fromkeys(tree.find_all(exp.AggFunc, bfs=False)))
    if any(part.find_ancestor(exp.AggFunc) for part in parts):
        raise InputError("An aggregate can't hold another.")
    expressions = [translator.sql(tree, "truth"), *(translator.sql(part, "filled") for part in parts)]
    holds, *values = (own[0].as_py() for own in query.whole(f"SELECT {', '.join(expressions)} FROM cells"))
    if holds is not False:
        return []
    facts = [
        f"{part.sql(normalize_functions='lower').replace(chr(34), '')} is "
        + _shown(value, is_date=translator.content(part) == "date")
        for part, value in zip(parts, values, strict=True)
    ]
    return [Change("rule", next(iter(names), None), True, f"The rule {rule} is broken: {listing(facts)}")]


def _shown(value: object, *, is_date: bool) -> str:
    if not isinstance(value, float):
        return "empty" if value is None else repr(value)
    if not is_date or abs(value) > 1e9:
        return number(value, 6)
    return str(np.datetime64(round(value * DAY), "s")).replace("T", " ").removesuffix(" 00:00:00")


def _scorer(
    table: Table, rule: str, names: Sequence[str], rows: Ints, firsts: Ints | None = None
) -> Suspects:
    describe = partial(_describe, table, " ".join(rule.split()), names, firsts)
    return Suspects(names[0], rows, np.full(len(rows), TOP_SCORE), describe, kind="rule")


def _describe(
    table: Table, rule: str, names: Sequence[str], firsts: Ints | None, rows: Ints, places: Ints
) -> list[Finding]:
    blamed, *others = names
    if firsts is not None:
        details = [f"; row {first + 1:,} has the same" for first in firsts[places].tolist()]
    elif others:
        details = [
            "; " + listing([f"{name} is {cells[table.place(name)].strip() or 'empty'}" for name in others], 3)
            for cells in table.cells(rows.tolist())
        ]
    else:
        details = [""] * len(rows)
    return [
        Finding.of(
            blamed, value, f"{_cell(value)} breaks the rule {rule}{detail}", "rule", evidence=tuple(others)
        )
        for value, detail in zip(shown_values(table, rows, blamed), details, strict=True)
    ]


def _cell(value: Value) -> str:
    if isinstance(value, float):
        return number(value, 12)
    return repr(str(value)[:LONGEST_CELL]) if value else "an empty cell"
