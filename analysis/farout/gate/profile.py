"""A table's profile: those of its measures that should hold for the next table too."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from farout.gate import limits, privacy
from farout.gate.measuring import Column, measure, sampled_kinds, unfenced_groups, usual_kind
from farout.spec import ColumnProfile, Holds, Profile, Spec
from farout.table import Role, Table
from farout.table.date_forms import MONTH
from farout.table.missing import is_missing
from farout.table.names import Hint, suggests

QUANTILES = 10  # the middles of the tenths: 5%, 15% and so on
COMMON_SHARE = 0.02  # of the rows, for a label to be worth keeping
LARGEST_CODE = 10  # a column of whole numbers up to this may be categories
NEARLY_UNIQUE = 0.05  # the share of repeats in a column of keys
MOMENTARY = 0.1  # the chance that two rows have one time stamp, under which stamps are moments and not days
MANY_EPISODES, UNEVEN = 8, 0.3  # labels, and the coefficient of variation of their counts
DAYS_IN_YEAR = 366
YEARS = (1000, 2200)  # alone, or with a month or week after them, as in 202401
FEWEST_COUNTED = 5  # values, to tell a counter
IN_STEP = 0.99  # a counter's correlation with the row number. A column that is merely sorted has less
CALENDAR_LABEL = re.compile(
    rf"{MONTH}|(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?|week(day|end)|(19|20)\d\d\W?[a-z]?\d*|q[1-4]"
)


def profile_of(table: Table, spec: Spec) -> Profile:
    """Of the columns that the spec chooses, or else of all. The spec has its fences."""
    names = list(dict.fromkeys([*spec.columns, *spec.by])) if spec.columns else table.names
    fenced = {fence.column for fence in spec.fences}
    measured = measure(table, {n: "numbers" if n in fenced else _holds(table, n, spec.by) for n in names})
    fewest, most = row_limits(table.rows, table.rows, limits.ROWS_FACTOR)
    return Profile(
        rows=table.rows,
        min_rows=fewest,
        max_rows=most,
        repeated=None if spec.columns else rounded(measured.repeated),
        groups=rounded(unfenced_groups(table, spec)[0]) if spec.by and spec.fences else None,
        columns={name: _column_profile(column) for name, column in measured.columns.items()},
        needs_masking=True,
    )


def row_limits(fewest: int, most: int, factor: float) -> tuple[int, int]:
    """A factor beyond the counts seen, or more where they are so small that chance gives that."""
    errors = limits.SHARE_ERRORS
    below, above = fewest - errors * math.sqrt(fewest), (math.sqrt(most) + errors / 2) ** 2
    return max(math.ceil(min(fewest / factor, below)), 1), int(max(most * factor, above))


def rounded(share: float) -> float:
    return float(f"{share:.3g}")


def _holds(table: Table, name: str, by: Sequence[str]) -> Holds:
    role, kinds = table.role(name), sampled_kinds(table, name)
    usual = usual_kind(kinds)
    if role is Role.MEASUREMENT:
        return "numbers"
    if usual == "text" and kinds and (role in (Role.CATEGORY, Role.CONSTANT) or name in by):
        return "labels"
    return "labels" if usual == "numbers" and role is Role.CATEGORY and kinds[usual] < 1 else usual


def _column_profile(column: Column) -> ColumnProfile:
    role, rows = column.table.role(column.name), column.table.rows
    if not column.filled:
        return ColumnProfile()
    unreadable = len(column.unreadable) / (rows - column.blank)
    profile = ColumnProfile(
        role=role.value if role is Role.IDENTIFIER else None,
        holds=column.holds,
        unit=column.unit or None,
        blank=rounded(column.blank / rows),
        unreadable=rounded(unreadable) if column.holds in ("numbers", "dates") else None,
    )
    if len(column.distinct[0]) < 2 or _is_calendar(column):
        return profile  # another file may well have another single value, such as its day
    profile = replace(profile, commonest=rounded(column.commonest), wanders=column.wanders)
    if role is Role.DATE or column.holds == "dates" or (role is Role.MEASUREMENT and _counts_up(column)):
        # A file may cover two days and the next only one, but stamps of many moments never become one.
        are_moments = (column.distinct[1] ** 2).sum() < MOMENTARY
        return replace(profile, commonest=profile.commonest if are_moments else None, wanders=False)
    is_person = suggests(column.name, Hint.PERSON)
    if role is Role.IDENTIFIER or (column.holds == "labels" and (is_person or _are_episodes(column))):
        is_key = (repeated := column.repeated) <= NEARLY_UNIQUE
        return replace(profile, repeated=rounded(repeated) if is_key else None, wanders=False)
    if column.holds == "labels" or (column.holds == "numbers" and _are_codes(column)):
        profile = replace(profile, labels=_common_labels(column))
    if role is not Role.MEASUREMENT or privacy.holds_secret_numbers(column.name, column.sample):
        return profile
    if not (quantiles := privacy.storable_quantiles(column.nonzero, QUANTILES)):
        return profile
    decimals = None if column.decimals is None else round(column.decimals, 1)
    return replace(profile, zero=rounded(column.zero), quantiles=quantiles, decimals=decimals)


def moves_on(table: Table, name: str) -> bool:
    """Whether a column of numbers has no range to keep to, as a counter or a part of a date has none."""
    column = measure(table, {name: "numbers"}).columns[name]
    return len(column.distinct[0]) > 1 and (_is_calendar(column) or _counts_up(column))


def _is_calendar(column: Column) -> bool:
    # Every day has the same hours, so they can be compared.
    is_named = suggests(column.name, Hint.CALENDAR & ~Hint.HOUR | Hint.MINUTE)
    if column.holds == "labels":
        return is_named or all(CALENDAR_LABEL.fullmatch(label.lower()) for label in column.labels)
    values = column.distinct[0]
    is_small = values[0] >= 0 and values[-1] <= DAYS_IN_YEAR
    is_year = any(YEARS[0] * scale <= values[0] and values[-1] < YEARS[1] * scale for scale in (1, 100))
    return is_named and _are_whole(column) and bool(is_small or is_year)


def _are_episodes(column: Column) -> bool:
    """Whether the labels come and go, as those of storms and sessions do, and so are no categories."""
    codes, shares = column.distinct
    is_in_runs = len(codes) >= MANY_EPISODES and np.count_nonzero(np.diff(column.sample)) < len(codes)
    if not is_in_runs or shares.std() < UNEVEN * shares.mean():  # even runs are a panel
        return False
    names = [name.casefold() for name in column.table.labels(column.name).names if not is_missing(name)]
    return sorted(names) not in (names, names[::-1])  # else the file is only sorted by them


def _counts_up(column: Column) -> bool:
    """Whether it numbers the rows or the time, or is a running total, under a name that doesn't say so."""
    values, distinct = column.sample, column.distinct[0]
    if len(values) < FEWEST_COUNTED:
        return False
    span, steps = float(distinct[-1]) - float(distinct[0]), np.diff(values / 2)
    if _are_whole(column) and len(distinct) == len(values) and span < 2 * column.filled:
        return True
    if not ((steps >= 0).all() or (steps <= 0).all()) or not math.isfinite(span):
        return False
    return bool(abs(np.corrcoef(np.arange(len(values)), (values - distinct[0]) / span)[0, 1]) > IN_STEP)


def _are_whole(column: Column) -> bool:
    return bool((column.distinct[0] == column.distinct[0].round()).all())


def _are_codes(column: Column) -> bool:
    values = column.distinct[0]
    return _are_whole(column) and bool(values[0] >= 0 and values[-1] <= LARGEST_CODE)


def _common_labels(column: Column) -> dict[str, float]:
    if privacy.is_private(column.name, column.labels):
        return {}
    least = max(COMMON_SHARE, (privacy.FEWEST_ROWS - 0.5) / column.filled)
    return {label: rounded(share) for label, share in column.labels.items() if share >= least}
