"""One rule for DuckDB's and PostgreSQL's types: what Arrow can't carry faithfully comes as the engine's text.

Some types fit but for a few values, such as an infinite date. Their cells are fetched in two columns, one
for the values that fit and one for the text of the others, so that the query still runs only once.
"""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa

from farout.io.arrow.columnar import cell_texts
from farout.io.arrow.spooling import spooled, spooled_column
from farout.table import buffers

# Conditions in SQL, which say whether Arrow can carry the cell {0}.
ALWAYS, NEVER = "true", "false"
FINITE = "isfinite({0})"
BEFORE_MIDNIGHT = "{0} < '24:00:00'"
SHORT_INTERVAL = "{0} BETWEEN INTERVAL '-290 years' AND INTERVAL '290 years'"  # Arrow counts nanoseconds

_INTERVAL = np.dtype([("months", "i4"), ("days", "i4"), ("nanoseconds", "i8")])


def fetch_faithfully(
    cells: Sequence[str], conditions: Sequence[str], select: Callable[[str], pa.RecordBatchReader]
) -> list[pa.ChunkedArray]:
    """A column for each of the SQL expressions `cells`. `select` runs the query, given its select list."""
    values, texts = [], {}
    for place, (cell, condition) in enumerate(zip(cells, conditions, strict=True)):
        if condition in (ALWAYS, NEVER):
            values.append(cell if condition == ALWAYS else f"CAST({cell} AS text)")
        else:
            values.append(f"CASE WHEN {condition.format(cell)} THEN {cell} END")
            texts[place] = f"CASE WHEN NOT ({condition.format(cell)}) THEN CAST({cell} AS text) END"
    with select(", ".join([*values, *texts.values()])) as reader:
        fetched = spooled(reader.schema, reader).columns
    columns = [
        spooled_column(pa.duration("us"), map(_as_durations, own.chunks))
        if pa.types.is_interval(own.type)
        else own
        for own in fetched[: len(values)]
    ]
    for place, own in zip(texts, fetched[len(values) :], strict=True):
        if own.null_count < len(own):
            pairs = pa.table([columns[place], own], ["value", "text"]).to_batches()
            columns[place] = spooled_column(pa.string(), (_as_text(*pair.columns) for pair in pairs))
    return columns


def turned_to_text(columns: Sequence[pa.ChunkedArray], conditions: Sequence[str]) -> list[int]:
    """The places of the columns that are text because some of their cells failed the condition."""
    return [
        place
        for place, column in enumerate(columns)
        if conditions[place] != ALWAYS and pa.types.is_string(column.type)
    ]


def _as_text(values: pa.Array, engine_texts: pa.Array) -> pa.Array:
    """The values that fit are spelled as usual, so that one odd cell changes no other row."""
    pairs = zip(cell_texts(values), engine_texts.to_pylist(), strict=True)
    return buffers.without_empties(buffers.strings([odd or usual for usual, odd in pairs]))


def _as_durations(intervals: pa.Array) -> pa.Array:
    """A month is 30 days, as it is when the engines compare intervals."""
    parts = buffers.view(intervals, _INTERVAL)
    days = parts["months"].astype(np.int64) * 30 + parts["days"]
    ticks = np.zeros(intervals.offset + len(intervals), np.int64)
    ticks[intervals.offset :] = days * 86_400_000_000 + parts["nanoseconds"] // 1000
    held = [intervals.buffers()[0], pa.py_buffer(ticks)]
    return pa.Array.from_buffers(pa.duration("us"), len(intervals), held, -1, intervals.offset)
