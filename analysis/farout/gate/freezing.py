"""A run on a good table, made into a spec that judges other tables."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

import numpy as np

from farout.errors import InputError, NoRows
from farout.gate.checking import with_checks
from farout.gate.feeds import in_order, with_dates, with_growth
from farout.gate.keys import with_keys
from farout.gate.learning import learned_rules
from farout.gate.merging import merged_profile
from farout.gate.privacy import FEWEST_ROWS, holds_secret_numbers, storable_fences
from farout.gate.profile import CALENDAR_LABEL, moves_on, profile_of
from farout.io.opening import read_table
from farout.spec import Fence, Profile, Spec
from farout.table import Role, Table
from farout.table.times import DAY
from farout.wording import listing

MOST_DELIVERIES = 31  # the last ones are measured, so that a year of files takes no longer than a month
SMALLEST_DELIVERY = 20  # rows in the average file, for one to have a profile worth keeping
# Spark, Hive and others say in a file's name that it is a piece of one export.
_PIECE = re.compile(r"(?<![a-z])(part|shard|chunk)[\W_]?\d|=", re.IGNORECASE)
# BigQuery and DuckDB only number their pieces. No date has so many leading zeros.
_PIECE_NUMBER = re.compile(r"(?<!\d)00+\d{3}(?!\d)|^data_\d{1,4}(?=\.parquet)")


def frozen(table: Table, spec: Spec, fences: Sequence[Fence], measured: Sequence[str]) -> Spec:
    """What is frozen already stays as it is: fences alone only gain a profile."""
    if spec.profile:
        return spec
    deliveries = _deliveries(table)
    if spec.fences:
        return replace(spec, profile=_delivery_profile(table, deliveries, spec))
    wanted = {name for name in measured if spec.columns or _has_lasting_range(table, deliveries, name)}
    kept = tuple(storable_fences(table, spec, [fence for fence in fences if fence.column in wanted]))
    fenced = {fence.column for fence in kept}
    if unfenced := [name for name in measured if name in spec.columns and name not in fenced]:
        raise InputError(
            f"{listing(unfenced)} could not be judged on {FEWEST_ROWS} values or more, "
            "so there are no fences to freeze."
        )
    spec = replace(spec, fences=kept)
    profile = _delivery_profile(table, deliveries, spec)
    if spec.method != Spec().method:  # whoever names a method means its fences as they are
        return replace(spec, profile=profile)
    following = (replace(fence, follows=profile.columns[fence.column].wanders) for fence in spec.fences)
    spec = replace(spec, fences=tuple(following), profile=profile)
    return with_lessons(spec, [table], deliveries)


def with_lessons(spec: Spec, tables: Sequence[Table], deliveries: Sequence[Table]) -> Spec:
    """A frozen scan, with what its good tables show beyond their fences and profile."""
    assert spec.profile
    profile = with_checks(spec.profile, tables)
    if len(deliveries) > 1:
        deliveries, days, clock = in_order(deliveries, profile)
        profile = with_keys(with_dates(profile, deliveries, clock), deliveries)
        profile = with_growth(profile, deliveries, days)
    growing = {name for name, column in profile.columns.items() if column.growth}
    return replace(
        spec,
        fences=tuple(replace(f, follows=True) if f.column in growing else f for f in spec.fences),
        rules=tuple(dict.fromkeys([*spec.rules, *learned_rules(tables, profile)])),
        profile=profile,
    )


def _has_lasting_range(table: Table, deliveries: Sequence[Table], name: str) -> bool:
    """A counter has none, nor has a column with one value in each delivery, such as the number of a run."""
    if moves_on(table, name) or holds_secret_numbers(name, table.numbers(name).values):
        return False
    return not deliveries or not (
        moves_on(deliveries[-1], name) or all(own.role(name) is Role.CONSTANT for own in deliveries)
    )


def _deliveries(table: Table) -> list[Table]:
    """Each file as a table of its own if each is a delivery, and none if they are the pieces of one."""
    names = table.source.file_names
    if not table.path or len(names) < 2 or table.rows < SMALLEST_DELIVERY * len(names):
        return []
    if len(set(map(_stem, names))) > 1 or any(map(_PIECE.search, names)):
        return []
    tables = []
    for name in names[-MOST_DELIVERIES:]:
        with suppress(NoRows):
            tables.append(read_table(table.path / name, table.options))
    # Read alone, a file that lacks the header of the others would name its columns otherwise.
    tables = [own for own in tables if own.rows and set(own.names) == set(table.names)]
    are_numbered_as_pieces = len({_PIECE_NUMBER.sub("", name) for name in names}) == 1
    if are_numbered_as_pieces and not any(_has_own_days(tables, name) for name in table.names):
        return []
    return tables


def _stem(file_name: str) -> tuple[str, ...]:
    """The words of a name, without its dates and numbers."""
    words = re.findall(r"[^\W\d_]+", file_name.lower())
    return tuple(word for word in words if not CALENDAR_LABEL.fullmatch(word))


def _has_own_days(files: Sequence[Table], name: str) -> bool:
    """Whether this column shows many rows a day, and no day in two files. A cut into pieces ignores days."""
    spans = []
    for file in files:
        dates = file.dates(name) if file.likely_role(name) is Role.DATE else None
        days = dates.values[np.isfinite(dates.values)] // DAY if dates else np.empty(0)
        if len(days) < FEWEST_ROWS * max(len(np.unique(days)), 1):
            return False
        spans.append((days.min(), days.max()))
    return all(earlier[1] < later[0] for earlier, later in pairwise(sorted(spans)))


def _delivery_profile(table: Table, deliveries: Sequence[Table], spec: Spec) -> Profile:
    """What one delivery is like. The whole table counts too, so that several given together pass."""
    whole, each = profile_of(table, spec), [profile_of(own, spec) for own in deliveries]
    if not each:
        return whole
    # A counter that leaps between the files has quantiles in the whole, though in none of them.
    columns = {
        name: column if any(own.columns[name].quantiles for own in each) else replace(column, quantiles=())
        for name, column in whole.columns.items()
    }
    profile = merged_profile([replace(whole, columns=columns), *each], rows=[own.rows for own in each])
    return replace(profile, per_file=True)
