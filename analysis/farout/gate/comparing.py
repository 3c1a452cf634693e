"""How a table differs from the one that a recipe was frozen on, and what of it can still be judged."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from farout.findings import Change
from farout.gate.column_changes import Comparison
from farout.gate.coverage import unfenced_groups
from farout.gate.measuring import Measured, measure
from farout.gate.shares import MARKED, Share, judge_rise, percent
from farout.spec import ColumnProfile, Fence, Profile, Spec, TableLimit
from farout.table import Table
from farout.table.columns import fold_label
from farout.wording import count


def compare(table: Table, spec: Spec) -> tuple[list[Change], Spec, list[Fence]]:
    """The changes, breaking ones first; the spec of what can be judged; and the other fences."""
    profile = spec.profile
    assert profile
    chosen = set(map(fold_label, (*spec.columns, *spec.by))) if spec.columns else None
    expected = {n: was for n, was in profile.columns.items() if chosen is None or fold_label(n) in chosen}
    fences = [fence for fence in spec.fences if chosen is None or fold_label(fence.column) in chosen]
    found = _found(table, expected)
    lost = {fold_label(name) for name in expected if name not in found}
    by = () if lost & set(map(fold_label, spec.by)) else tuple(map(table.find, spec.by))
    fenced = [name for name in dict.fromkeys(f.column for f in fences) if fold_label(name) not in lost]
    measured = measure(table, {found[name]: expected[name].holds for name in found}, fenced, by)

    changes = list(_row_count(profile, table))
    for name, was in expected.items():
        own = [] if name in found else [Change("missing", name, True, f"{name}: the column is gone")]
        if name in found and table.rows:
            own += Comparison(was, profile.rows, measured.columns[found[name]]).changes()
        changes += _best([_allowed(change, (*profile.allow, *was.allow)) for change in own])
    if table.rows:
        # Rows that have lost a column are alike for that reason alone.
        is_whole = len(found) == len(profile.columns) and not any(c.breaking and c.column for c in changes)
        whole = measured if is_whole else None
        changes += _shares_of_rows(table, profile, whole, replace(spec, by=by))
    new = [] if spec.columns else [name for name in table.names if name not in measured.columns]
    changes += [Change("new", name, False, f"{name}: a new column") for name in new]
    changes = sorted((_allowed(c, profile.allow) for c in changes), key=lambda change: not change.breaking)

    can_judge = table.rows and len(by) == len(spec.by)
    kept = {name for name in fenced if can_judge and not (name in found and _has_only_text(table, name))}
    usable = replace(
        spec,
        columns=tuple(name for name in fenced if name in kept and spec.columns),
        by=by if kept else (),
        fences=tuple(fence for fence in fences if fence.column in kept),
        label=None,
        order=None,
    )
    return changes, usable, [fence for fence in fences if fence.column not in kept]


def _found(table: Table, expected: Mapping[str, ColumnProfile]) -> dict[str, str]:
    """The table's name for each of the columns that it has."""
    names = set(map(fold_label, table.names))
    return {name: table.find(name) for name in expected if fold_label(name) in names}


def _has_only_text(table: Table, name: str) -> bool:
    numbers = table.numbers(name)
    return bool(numbers.unreadable) and bool(np.isnan(numbers.values).all())


def _allowed(change: Change, allowed: tuple[str, ...]) -> Change:
    return change._replace(breaking=False) if change.kind in allowed else change


def _best(changes: list[Change]) -> list[Change]:
    """Of a column's changes, the first that is breaking, or else the first."""
    return [change for change in changes if change.breaking][:1] or changes[:1]


def _row_count(profile: Profile, table: Table) -> Iterator[Change]:
    files = max(len(table.source.file_names), 1) if profile.per_file else 1
    rows = table.rows // files
    says = f"{count(rows, 'row')}{' a file' if files > 1 else ''}, where there were {profile.rows:,}"
    if profile.min_rows is not None and rows < profile.min_rows:
        yield Change("rows", None, True, f"{says}; the fewest allowed is {profile.min_rows:,}")
    elif profile.max_rows is not None and rows > profile.max_rows:
        yield Change("rows", None, True, f"{says}; the most allowed is {profile.max_rows:,}")


def _shares_of_rows(table: Table, profile: Profile, whole: Measured | None, spec: Spec) -> Iterator[Change]:
    def risen(kind: TableLimit, column: str | None, was: float, now: float, says: str) -> Iterator[Change]:
        shares = Share(was, profile.rows), Share(now, table.rows)
        if judged := judge_rise(*shares, profile.limits.get(kind), MARKED, says):
            yield Change(kind, column, *judged)

    if whole and whole.columns and (profile.repeated is not None or "repeated" in profile.limits):
        was, now = profile.repeated or 0, whole.repeated
        # Where rows repeat by chance, more rows repeat more often.
        expected = 1 - (1 - was) ** max(table.rows / profile.rows, 1)
        says = f"{percent(now)} of rows repeat another, where {percent(was)} did"
        yield from risen("repeated", None, expected, now, says)
    if spec.by and spec.fences and (profile.groups is not None or "groups" in profile.limits):
        yield from risen("groups", spec.by[0], profile.groups or 0, *unfenced_groups(table, spec))
