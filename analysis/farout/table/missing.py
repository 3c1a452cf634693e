"""What stands for a missing value: the usual spellings, and the codes that a user declares."""

import re

from farout.spec import ReadOptions
from farout.table.columns import fold_label

MISSING = frozenset(
    ["", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "-nan", "nat", "null", "\\n", "none", *"-–—.?", "--"]
)
_FOR_ONE_COLUMN = re.compile(r"(.*\w.*)=(.+)", re.DOTALL)  # a name has a letter or digit, so <=0 is a code


def is_missing(text: str) -> bool:
    return text.strip().casefold() in MISSING


def column_of(declared: str) -> str | None:
    """The column that a declaration such as `depth=0` names."""
    found = _FOR_ONE_COLUMN.fullmatch(declared)
    return found[1] if found else None


def codes_for(reading: ReadOptions, column: str) -> tuple[str, ...]:
    """The declared codes that hold in this column: those for all columns, and its own."""
    return tuple(
        declared[len(name) + 1 :] if name and fold_label(name) == fold_label(column) else declared
        for declared, name in zip(reading.missing, map(column_of, reading.missing), strict=True)
    )
