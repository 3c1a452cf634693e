"""A row that is the total of the others, though no label says so."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from farout.arrays import Floats, Ints, no_rows
from farout.findings import Finding
from farout.scan.check import Check, needs_no_fit
from farout.scan.scan import THRESHOLD, Scan
from farout.scoring.suspects import Suspects
from farout.wording import count, listing, number

LONGEST = 1 << 17  # rows; in a longer table, a total is far enough to be flagged for that
FEWEST_PARTS = 4
ROUNDING = 1e-3  # of the total
EXACT = 1e-6  # as it must be where only one column adds up, and to many parts


def find(scan: Scan) -> Iterator[Suspects]:
    names = (
        [name for name in scan.columns.measures if name in scan.judged] if scan.table.rows <= LONGEST else []
    )
    totals: dict[int, dict[str, bool]] = {}
    for name in names:
        if total := _total(scan.measures[name].trusted()):
            totals.setdefault(total[0], {})[name] = total[1]
    for row, columns in totals.items():
        if len(columns) > 1 or any(columns.values()):
            first, rows = min(columns), np.array([row])
            describe = partial(_describe, first, scan.measures[first].values, [*columns])
            yield Suspects(first, rows, np.array([3 * THRESHOLD]), describe)
            # That the row's other cells are large too is no further finding.
            yield from (
                Suspects(name, no_rows(), np.empty(0), explained=rows) for name in names if name != first
            )


@np.errstate(all="ignore")
def _total(values: Floats) -> tuple[int, bool] | None:
    """The row that is the sum of the others, and whether chance could hardly have made it so."""
    values = np.nan_to_num(values, posinf=0, neginf=0)
    row, parts = int(np.abs(values).argmax()), np.count_nonzero(values) - 1
    miss = abs(values.sum() / values[row] - 2)
    if parts < FEWEST_PARTS or not miss < ROUNDING:
        return None
    return row, miss < EXACT and (abs(values[row]) >= 1000 or values[row] % 1 > 0)


def _describe(column: str, values: Floats, columns: list[str], rows: Ints, places: Ints) -> list[Finding]:
    value, others = float(values[rows[0]]), tuple(name for name in columns if name != column)
    reason = f"{number(value, 8)} is the total of the other {count(len(values) - 1, 'row')}"
    reason += f", and so is its {listing(others, 3)}" if others else ""
    return [Finding.of(column, value, reason, "total", evidence=others)]


CHECK = Check(kinds=("total",), seeks="totals among the rows", fit=needs_no_fit(find))
