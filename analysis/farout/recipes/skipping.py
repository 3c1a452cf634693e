"""`KIND:COLUMN` among the kinds to skip, which silences one kind of finding in one column, in any method."""

from collections.abc import Sequence

from farout.errors import unknown
from farout.scan.checks import all_checks
from farout.table import Table
from farout.table.columns import fold_label

_OTHER_KINDS = ("row", "label")  # of the methods on whole rows, and of squash


def whole_kinds(skip: Sequence[str]) -> tuple[str, ...]:
    """Those that are skipped in every column."""
    return tuple(entry for entry in skip if ":" not in entry)


def silenced(skip: Sequence[str]) -> set[tuple[str, str]]:
    """The pairs of a kind and a column's folded name."""
    parts = (entry.partition(":") for entry in skip)
    return {(kind.strip().casefold(), fold_label(column)) for kind, colon, column in parts if colon}


def checked_pairs(skip: Sequence[str], table: Table | None) -> tuple[str, ...]:
    """The entries that name a column, spelled as the table spells it, if there is one."""
    found = []
    for kind, _, column in (entry.partition(":") for entry in skip if ":" in entry):
        kinds = list(dict.fromkeys([*(own for check in all_checks() for own in check.kinds), *_OTHER_KINDS]))
        if kind.strip().casefold() not in kinds:
            raise unknown("kind of finding", kind, kinds)
        found.append(f"{kind.strip().casefold()}:{table.find(column) if table else column}")
    return tuple(found)
