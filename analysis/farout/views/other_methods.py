"""Whether the other methods flag a cell too."""

from collections.abc import Iterator

from farout.errors import InputError
from farout.methods import NAMES, find_method
from farout.result import Result, analyze
from farout.spec import Spec

MOST_ROWS_FOR_ROW_METHODS = 50_000  # a second opinion should come within seconds


def flags_by_other_methods(result: Result, column: str, row: int) -> Iterator[tuple[str, bool]]:
    """Whether each other method that can judge the row flags it, at its default threshold."""
    table, spec = result.table, result.spec
    for method in map(find_method, NAMES):
        whole_rows = not method.by_column
        if method.name == spec.method or "label" in method.uses:
            continue
        if whole_rows and table.rows > MOST_ROWS_FOR_ROW_METHODS:
            continue
        try:
            other = analyze(
                table, Spec(method.name, () if whole_rows else (column,), spec.by, order=spec.order)
            )
        except InputError:
            continue
        if other.scores[row] >= 0:
            yield method.name, bool(other.flagged[row])
