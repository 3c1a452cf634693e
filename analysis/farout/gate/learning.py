"""What `scan` learns of good tables, as rules: those that hold, and that chance would hardly give."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, permutations

import numpy as np

from farout.arrays import Floats
from farout.errors import InputError
from farout.scan import dependency, pattern
from farout.scan.columns import read_columns
from farout.scan.relations.bounds import CROWDED, find_bounds
from farout.scan.relations.formulas import MARGIN, PRECISION, SLIGHT, Formula, find_formulas
from farout.scan.scan import Scan
from farout.scoring.block import Block
from farout.spec import Profile, Spec
from farout.table import Role, Table
from farout.table.groups import Groups
from farout.table.names import Hint, suggests

FEWEST = 100  # rows. What held in fewer may well fail in 3% of the next file's
FEWEST_FOR_ORDER = 500  # unrelated rows, since among many pairs of columns some are in order by chance
FEWEST_LEVELS = 10  # of a column that determines another
MOST_BROKEN = 0.002  # of the good rows, since a good table has its errors too
WIDEST = 100  # columns
SECOND_VALUES = 1.05  # one level in twenty may gain a second value, as when a place is renamed


def learned_rules(tables: Sequence[Table], profile: Profile) -> list[str]:
    if (rows := sum(table.rows for table in tables)) < FEWEST:
        return []
    scans = [Scan.of(Block(t, Groups.of(t, ())), Spec(), read_columns(t, Spec())) for t in tables]
    largest = max(scans, key=lambda scan: scan.table.rows)
    with np.errstate(all="ignore"):
        offered = [*_keys(profile), *_relations(scans, profile), *_date_orders(scans, profile)]
    offered += [*_patterns(largest.table, profile), *_dependencies(largest, profile)]
    return [rule for rule in offered if _broken_rows(tables, rule) <= MOST_BROKEN * rows]


def _broken_rows(tables: Sequence[Table], rule: str) -> float:
    """A rule is tried as it is written, so that the gate holds none that its own references fail."""
    from farout.recipes.rules import check_rules

    try:
        found = [check_rules(table, [rule], None, is_gate=False) for table in tables]
    except InputError:
        return np.inf
    if any(breaks.changes for breaks in found):
        return np.inf
    return sum(len(scorer.rows) for breaks in found for scorer in breaks.scorers)


def _name(column: str) -> str:
    """In quotes, unless it is read as a name without them."""
    from farout.recipes.conditions import names_in, parse

    quoted = '"' + column.replace('"', '""') + '"'
    try:
        is_plain = column.isidentifier() and list(names_in(parse(f"{column} >= {column}")))[:1] == [column]
    except InputError:
        return quoted
    return column if is_plain else quoted


def _keys(profile: Profile) -> Iterator[str]:
    clock = [name for name, column in profile.columns.items() if column.earliest]
    for name, column in profile.columns.items():
        if column.keys:
            yield f"unique({', '.join(map(_name, [name, *clock]))})"
        elif column.role == Role.IDENTIFIER.value and column.repeated == 0:
            yield f"unique({_name(name)})"


def _relations(scans: Sequence[Scan], profile: Profile) -> Iterator[str]:
    """Sums, products, signs and orders."""
    measured = [name for name, column in profile.columns.items() if column.quantiles and not column.keys]
    if not (names := measured[:WIDEST]):
        return
    values = np.hstack(
        [[scan.table.numbers(scan.table.find(name)).values[scan.sample] for name in names] for scan in scans]
    )
    values = np.random.default_rng(0).permutation(values, axis=1)
    values[np.abs(values) > 1e100] = np.nan  # its square would overflow
    is_known, written = ~np.isnan(values), list(map(_name, names))
    related = []
    for formula in find_formulas(values):
        if is_known[formula.columns].all(axis=0).sum() >= FEWEST:
            related.append(set(formula.columns.tolist()))
            yield _equation(formula, written, values)
    has_keys = any(column.keys for column in profile.columns.values())
    for bound in find_bounds(values):
        upper, *lower = columns = bound.columns.tolist()
        rows = is_known[columns].all(axis=0).sum()
        if not lower and rows >= FEWEST:
            yield f"{written[upper]} >= 0"
        # The rows of a series, or of the same keys again and again, are too much alike to show an order.
        is_series = has_keys or any(profile.columns[names[column]].wanders for column in columns)
        is_implied = any(own.issuperset(columns) for own in related)
        if lower and rows >= FEWEST_FOR_ORDER and not is_series and not is_implied:
            yield f"{written[lower[0]]} <= {written[upper]}"


def _equation(formula: Formula, names: Sequence[str], values: Floats) -> str:
    """The formula as a condition, with room for the rounding that the good rows show."""
    # The formula words itself with stand-ins, since a name may hold any of its signs.
    text = formula.worded([f"{{{place}}}" for place in range(len(names))])
    text = re.sub(r"(\{\d+\})²", r"power(\1, 2)", text.replace(",", ""))
    left, right = text.translate(str.maketrans("×÷−", "*/-")).format(*names).split(" = ", 1)
    own = values[formula.columns]
    if formula.is_product:
        slack = np.nanquantile(
            (formula.rounding[:, None] / np.where(own > 0, own, np.nan)).T @ np.abs(formula.weights), 0.999
        )
        return f"abs({left} - ({right})) <= {_rounded_up(MARGIN * (slack + SLIGHT))} * abs({left})"
    misses = np.abs(formula.weights @ own - formula.constant)
    if not (misses[formula.excess(values) <= 0] > 1e-6 * PRECISION * np.nanmax(np.abs(own))).any():
        return f"{left} = {right}"
    slack = formula.rounding.sum() + PRECISION * np.nanmax(np.abs(own))
    return f"abs({left} - ({right})) <= {_rounded_up(MARGIN * slack)}"


def _rounded_up(value: float) -> str:
    step = 10 ** np.floor(np.log10(value))
    return f"{np.ceil(value / step) * step:g}"


def _date_orders(scans: Sequence[Scan], profile: Profile) -> Iterator[str]:
    names = [name for name in profile.columns if all(name in scan.dates for scan in scans)]
    dates = {name: np.concatenate([scan.values(name, scan.sample) for scan in scans]) for name in names}
    for start, end in permutations(names, 2):
        spans = dates[end] - dates[start]
        rows = np.count_nonzero(~np.isnan(spans))
        # Dates that would be in this order in any pairing of their rows tell nothing by being so.
        is_telling = np.count_nonzero(dates[end] < np.roll(dates[start], 1)) > CROWDED * rows
        is_obeyed = np.count_nonzero(spans < 0) <= MOST_BROKEN * rows and (spans > 0).any()
        if rows >= FEWEST and is_telling and is_obeyed:
            yield f"{_name(start)} <= {_name(end)}"


def _patterns(table: Table, profile: Profile) -> Iterator[str]:
    for name, column in profile.columns.items():
        is_code = column.holds in ("text", "labels") and column.commonest and not column.labels
        if not is_code or suggests(name, Hint.PERSON | Hint.SECRET):
            continue
        if (found := pattern.pattern_of(table, table.find(name))) and found.shape.isascii():
            runs = [(sign, len(list(run))) for sign, run in groupby(found.shape)]
            last = max(place for place, (sign, _) in enumerate(runs) if sign == "9")
            parts = [
                {"9": r"\d", "a": "[A-Za-z]"}.get(sign, re.escape(sign) if sign not in " -" else sign)
                # A serial number gains a digit in time.
                + (f"{{{length},}}" if place == last else f"{{{length}}}" * (length > 1))
                for place, (sign, length) in enumerate(runs)
            ]
            expression = "".join(parts).replace("'", "''")
            yield f"regexp_full_match({_name(name)}, '{expression}')"


def _dependencies(scan: Scan, profile: Profile) -> Iterator[str]:
    """Where one column determines another, the two have hardly more distinct pairs than it has levels."""
    told = set()
    columns = {name: own for name, own in profile.columns.items() if own.commonest and own.holds != "dates"}
    for determinant, dependent in dependency.likely_pairs(scan) if scan.comparable else ():
        if dependent in told or not {determinant, dependent} <= columns.keys():
            continue
        if columns[dependent].holds == "numbers" or columns[determinant].quantiles:
            continue
        found = dependency.dependency_of(scan, determinant, dependent)
        if found and len(found.levels) >= FEWEST_LEVELS and found.strictness >= np.log(FEWEST_FOR_ORDER):
            told.add(dependent)
            first, second = _name(determinant), _name(dependent)
            yield f"count(distinct {first} || '|' || {second}) <= {SECOND_VALUES} * count(distinct {first})"
