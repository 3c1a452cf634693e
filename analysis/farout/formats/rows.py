"""The cleaned table as rows of Python values, and the formats that are written from those."""

import json
import math
from collections.abc import Iterator
from decimal import Decimal
from itertools import compress
from typing import Any, BinaryIO

from farout.clean.plan import Plan
from farout.formats.arrow.reader import Columnar
from farout.formats.batches import numeric_columns, source_batches


def cleaned_rows(plan: Plan) -> Iterator[tuple[Any, ...]]:
    for rows, columns in _values(plan):
        for row, column, value in plan.edits_in(rows).each(rows.start):
            columns[column][row] = None if math.isnan(value) else _plain(value)
        cleaned, kept = zip(*columns, *plan.added_values(rows), strict=True), plan.kept(rows)
        yield from cleaned if kept is None else compress(cleaned, kept.tolist())


def _values(plan: Plan) -> Iterator[tuple[slice, list[list[Any]]]]:
    table = plan.table
    if grid := getattr(table.source, "values", None):  # a workbook's cells have their own types
        columns = zip(*grid[: table.rows], strict=True)
        yield (
            slice(0, table.rows),
            [[None if cell == "" else _plain(cell) for cell in cells] for cells in columns],
        )
        return
    is_typed = isinstance(table.source, Columnar)
    numeric = {} if is_typed else numeric_columns(plan)
    for rows, batch in source_batches(table):
        if is_typed:
            yield rows, [cells.to_pylist() for cells in batch]
            continue
        lists = [[None if cell == "" else cell for cell in cells.to_pylist()] for cells in batch]
        for column, values in numeric.items():
            for row, value in enumerate(values[rows].tolist()):
                if math.isfinite(value) and abs(value) < 1e15:
                    lists[column][row] = _plain(value)
        yield rows, lists


def _plain(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 1e15 else value


def write_json(plan: Plan, file: BinaryIO, *, lines: bool) -> None:
    names, between = [*plan.table.names, *plan.added], b"[\n"
    for row in cleaned_rows(plan):
        record = json.dumps(dict(zip(names, map(strict, row), strict=True)), ensure_ascii=False, default=str)
        file.write(
            record.encode(errors="replace") + b"\n" if lines else between + record.encode(errors="replace")
        )
        between = b",\n"
    if not lines:
        file.write(b"[]\n" if between == b"[\n" else b"\n]\n")


def strict(value: Any) -> Any:
    """JSON and spreadsheets have no NaN and no infinity."""
    if isinstance(value, Decimal) and Decimal(repr(float(value))) == value:
        return float(value)
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value
