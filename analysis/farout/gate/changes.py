"""How a table differs from the profile of a gate."""

from collections.abc import Iterator, Mapping

from farout.findings import Change
from farout.gate import limits
from farout.gate.checking import Placeholders
from farout.gate.comparison import ColumnComparison
from farout.gate.feeds import dates_gone_back
from farout.gate.keys import key_changes
from farout.gate.measuring import (
    Measured,
    measure,
    unfenced_groups,
)
from farout.gate.shares import Share, judge_rise, percent
from farout.spec import ColumnProfile, Profile, Spec, TableLimit
from farout.table import Table
from farout.wording import count


def changes_from_profile(
    table: Table,
    spec: Spec,
    expected: Mapping[str, ColumnProfile],
    measured: Measured,
    placeholders: Mapping[str, Placeholders],
) -> list[Change]:
    """The changes, breaking ones first. `measured` has those of the expected columns that the table has."""
    profile = spec.profile
    assert profile
    changes = list(_row_count(profile, table))
    of_keys = list(key_changes(profile, measured))
    for name, was in expected.items():
        if name not in measured.columns:
            own = [Change("missing", name, True, f"{name}: the column is gone")]
        elif table.rows:
            now = measured.columns[name]
            own = list(ColumnComparison(was, profile.rows, now, placeholders.get(name)).changes())
            own += [*dates_gone_back(was, now), *(c for c in of_keys if c.column == now.name)]
        else:
            own = []
        own = [_allowed(change, (*profile.allow, *was.allow)) for change in own]
        changes += [change for change in own if change.breaking][:1] or own[:1]  # one line for each column
    if table.rows:
        # Rows that have lost a column are alike for that reason alone.
        is_whole = len(measured.columns) == len(profile.columns) and not any(
            c.breaking and c.column for c in changes
        )
        changes += _shares_of_rows(table, profile, measured if is_whole else None, spec)
    known = {column.name for column in measured.columns.values()}
    new = [] if spec.columns else [name for name in table.names if name not in known]
    changes += [Change("new", name, False, f"{name}: a new column") for name in new]
    return sorted((_allowed(c, profile.allow) for c in changes), key=lambda change: not change.breaking)


def changes_without_profile(table: Table, spec: Spec) -> Iterator[Change]:
    """What a recipe with fences and no profile can tell of the table as a whole."""
    fenced = measure(table, {fence.column: "numbers" for fence in spec.fences})
    for name, column in fenced.columns.items():
        if (unreadable := len(column.unreadable)) > limits.UNPROFILED_UNREADABLE * (
            unreadable + column.filled
        ):
            share = percent(unreadable / table.rows)
            yield Change(
                "unreadable", name, True, f"{name}: {share} of cells are not numbers, and go unjudged"
            )
        elif column.blank >= limits.UNPROFILED_BLANK * table.rows:
            share = percent(column.blank / table.rows)
            yield Change("blank", name, True, f"{name}: {share} of cells are blank, and go unjudged")
    if spec.by and (unseen := unfenced_groups(table, spec))[0] >= limits.UNPROFILED_UNFENCED:
        yield Change("groups", spec.by[0], True, unseen[1])


def _allowed(change: Change, allowed: tuple[str, ...]) -> Change:
    return change._replace(breaking=False) if change.kind in allowed else change


def _row_count(profile: Profile, table: Table) -> Iterator[Change]:
    files = max(len(table.source.file_names), 1) if profile.per_file else 1
    rows = table.rows // files
    says = f"{count(rows, 'row')}{' a file' if files > 1 else ''}, where there were {profile.rows:,}"
    if profile.min_rows is not None and rows < profile.min_rows:
        yield Change("rows", None, True, f"{says}; the fewest allowed is {profile.min_rows:,}")
    elif profile.max_rows is not None and rows > profile.max_rows:
        yield Change("rows", None, True, f"{says}; the most allowed is {profile.max_rows:,}")


def _shares_of_rows(table: Table, profile: Profile, whole: Measured | None, spec: Spec) -> Iterator[Change]:
    def risen(
        kind: TableLimit, column: str | None, breaks: float, was: float, now: float, says: str
    ) -> Iterator[Change]:
        shares = Share(was, profile.rows), Share(now, table.rows)
        if judged := judge_rise(*shares, profile.limits.get(kind), breaks, says):
            yield Change(kind, column, *judged)

    if whole and whole.columns and (profile.repeated is not None or "repeated" in profile.limits):
        was, now = profile.repeated or 0, whole.repeated
        # Where rows repeat by chance, more rows repeat more often.
        expected = 1 - (1 - was) ** max(table.rows / profile.rows, 1)
        says = f"{percent(now)} of rows repeat another, where {percent(was)} did"
        yield from risen("repeated", None, limits.REPEATED_ROW_RISE, expected, now, says)
    if spec.by and spec.fences and (profile.groups is not None or "groups" in profile.limits):
        yield from risen(
            "groups",
            spec.by[0],
            limits.UNFENCED_GROUP_RISE,
            profile.groups or 0,
            *unfenced_groups(table, spec),
        )
