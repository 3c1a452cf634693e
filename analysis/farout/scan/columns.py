"""Which columns a scan reads, and as what."""

from typing import NamedTuple

import numpy as np

from farout.scan.keys import is_key
from farout.scoring.method import require_numbers, require_rows
from farout.spec import Spec
from farout.table import Role, Table
from farout.table.columns import fold_label
from farout.table.names import Hint, suggests
from farout.table.periods import date_parts, is_time_of_day
from farout.table.shapes import Kind

RECURRING = 0.1  # the share of a sample of identifiers that must be repeats


class ScanColumns(NamedTuple):
    measures: list[str]
    periods: list[str]  # those of the measures that are parts of a date or time, and so follow from no other
    numbered: list[str]  # keys that look like measurements
    categories: list[str]
    keys: list[str]  # identifiers and texts that recur, such as a product's, and so name groups
    dates: list[str]
    judged: list[str]  # as measures, categories or dates. The others still serve as evidence
    named: list[str]  # all that a finding may name


def read_columns(table: Table, spec: Spec) -> ScanColumns:
    """Reads them all in one pass."""
    order = [spec.order] if spec.order else []
    keys = [
        name
        for role in (Role.IDENTIFIER, Role.TEXT, Role.CONSTANT)
        for name in _likely(table, role)
        if _recurs(table, name)
    ]
    labels = [name for name in _likely(table, Role.CATEGORY) if _may_be_labels(table, name)]
    table.measurements(
        also_labels=[*spec.by, *keys, *labels], also_times=[*order, *_likely(table, Role.DATE)]
    )
    require_rows(table)
    roles = {name: table.role(name) for name in table.names}
    # A column that the user names is judged as numbers if it has them, whatever its role.
    chosen = [name for name in spec.columns if roles[name] is not Role.DATE]
    table.load(numbers=chosen)
    roles |= {name: Role.MEASUREMENT for name in chosen if _has_numbers(table, name)}
    require_numbers(table, spec, [name for name in chosen if roles[name] is Role.CONSTANT])

    measures = [
        name
        for name, role in roles.items()
        if role is Role.MEASUREMENT and (name in spec.columns or name not in (*spec.by, *order))
    ]
    unnamed = {name: table.numbers(name).values for name in measures if name not in spec.columns}
    periods = [*date_parts(unnamed), *(name for name, values in unnamed.items() if is_time_of_day(values))]
    exempt = {*spec.columns, *periods, *(name for name in measures if suggests(name, Hint.TIME_STEP))}
    numbered = [name for name in measures if name not in exempt and is_key(table.numbers(name).values)]
    # A table with no other numbers has these judged, as skipping a measurement costs more than judging a key.
    numbered = numbered if len(numbered) < len(measures) else []
    measures = [name for name in measures if name not in numbered]
    categories = [
        name
        for name, role in roles.items()
        if role is Role.CATEGORY or name in spec.by or (role is Role.TEXT and name in spec.columns)
    ]
    dates = [name for name in roles if roles[name] is Role.DATE]
    known = {*measures, *categories, *dates} or table.names
    judged = list(spec.columns or (name for name in table.names if name in known))
    keys += [name for name in labels if roles[name] is Role.CONSTANT]  # a remark that only some rows have
    keys = [name for name in keys if name not in (*measures, *numbered, *categories)]
    return ScanColumns(
        measures, periods, numbered, categories, keys, dates, judged, list(spec.columns or table.names)
    )


def _likely(table: Table, role: Role) -> list[str]:
    return [name for name in table.names if table.sampled_role(name) is role]


def _may_be_labels(table: Table, name: str) -> bool:
    """A column in doubt that has mostly numbers other than 0 and 1, or nothing, is seldom a category."""
    cells = table.survey.cells(table.place(name))
    numbers, texts = cells[Kind.NUMBER], cells[Kind.WORD] + cells[Kind.OTHER]
    return 3 * len(texts) > len(numbers) or (bool(numbers) and {*map(fold_label, numbers)} <= {"0", "1"})


def _recurs(table: Table, name: str) -> bool:
    cells = [cell for row in table.source.sample if (cell := row[table.place(name)].strip())]
    return len(set(cells)) < (1 - RECURRING) * len(cells)


def _has_numbers(table: Table, name: str) -> bool:
    numbers = table.numbers(name)
    present = int(np.count_nonzero(~np.isnan(numbers.values)))
    return table.role(name) is Role.MEASUREMENT or present > len(numbers.unreadable)
