"""Several files may be the pieces of one delivery, or each a delivery of its own, as a week of exports is."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from farout.errors import NoRows
from farout.gate.merging import merged_profile
from farout.gate.profiling import CALENDAR_LABEL, moves_on, profile_of
from farout.io.opening import read_table
from farout.spec import Profile, Spec
from farout.table import Role, Table

MOST_FILES = 31  # the last ones are measured, so that a year of files takes no longer than a month
FEWEST_ROWS = 20  # in the average file, for one to have a profile worth keeping
# As Spark, Hive, BigQuery and DuckDB name the files of one export.
_PIECE = re.compile(r"(part|shard|chunk)[\W_]?\d|=|\b0\d{4}|^data_\d{1,4}\.parquet", re.IGNORECASE)


def deliveries_in(table: Table) -> list[Table]:
    """Each file as a table of its own, if each is a delivery."""
    names = table.source.file_names
    if not table.path or not _are_dated(names) or table.rows < FEWEST_ROWS * len(names):
        return []
    tables = []
    for name in names[-MOST_FILES:]:
        with suppress(NoRows):
            tables.append(read_table(table.path / name, table.options))
    # Read alone, a file that lacks the header of the others would name its columns otherwise.
    return [own for own in tables if own.rows and set(own.names) == set(table.names)]


def delivery_profile(table: Table, deliveries: Sequence[Table], spec: Spec) -> Profile:
    """What one delivery is like. The whole table counts too, so that several given together pass."""
    whole, each = profile_of(table, spec), [profile_of(own, spec) for own in deliveries]
    if not each:
        return whole
    # A counter that leaps between the files has a level in the whole, though in none of them.
    columns = {
        name: column if any(own.columns[name].quantiles for own in each) else replace(column, quantiles=())
        for name, column in whole.columns.items()
    }
    profile = merged_profile([replace(whole, columns=columns), *each], rows=[own.rows for own in each])
    return replace(profile, per_file=True)


def is_stamp(deliveries: Sequence[Table], name: str) -> bool:
    """Whether a column of numbers counts up in a delivery, or has one value in each, like a run's number."""
    return bool(deliveries) and (
        moves_on(deliveries[-1], name) or all(own.role(name) is Role.CONSTANT for own in deliveries)
    )


def _are_dated(names: Sequence[str]) -> bool:
    """Whether several names differ only in a date or a number."""

    def stem(name: str) -> tuple[str, ...]:
        words = re.findall(r"[^\W\d_]+", name.lower())
        return tuple(word for word in words if not CALENDAR_LABEL.fullmatch(word))

    return len(names) > 1 and len(set(map(stem, names))) == 1 and not any(map(_PIECE.search, names))
