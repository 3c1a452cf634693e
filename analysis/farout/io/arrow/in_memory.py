"""Data that a Python caller already has."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from farout.errors import InputError
from farout.io.arrow.columnar import Columnar
from farout.table import buffers


def from_memory(data: object) -> Callable[[], Columnar]:
    """A function that opens a DataFrame, Series, array or list, or anything else that Arrow can take.

    Whatever can be changed in place is copied, so that a result keeps its values.
    """
    if hasattr(data, "iloc"):
        names, columns = _from_pandas(data)
    elif isinstance(data, Mapping):
        names, columns = [str(name) for name in data], [_column(values) for values in data.values()]
    elif hasattr(data, "__arrow_c_stream__") and hasattr(data, "to_frame"):  # a polars Series
        return from_memory(data.to_frame(getattr(data, "name", "") or "value"))
    elif hasattr(data, "__arrow_c_stream__") and hasattr(data, "columns"):
        return partial(Columnar, _copied(pa.table(data)), "data")
    elif isinstance(data, Sequence) and data and all(isinstance(row, Mapping) for row in data):
        return from_memory(
            {key: [row.get(key) for row in data] for key in {k: 0 for row in data for k in row}}
        )
    else:
        names, columns = _from_array(data)
    if len({len(column) for column in columns}) > 1:
        raise InputError("The columns differ in length. Give each the same number of rows.")
    return partial(Columnar, pa.Table.from_arrays(columns, names), "data")


def _copied(table: pa.Table) -> pa.Table:
    """Arrow's numbers may be a view of the caller's NumPy array."""
    columns = [
        pa.concat_arrays(column.chunks)
        if pa.types.is_primitive(column.type) and column.num_chunks
        else column
        for column in table.columns
    ]
    return pa.Table.from_arrays(columns, schema=table.schema)


def _from_pandas(data: Any) -> tuple[list[str], list[pa.Array]]:
    """An index with times in it orders the rows, so its levels follow as further columns."""
    names, columns = _pandas_columns(data)
    levels = [data.index.get_level_values(level) for level in range(data.index.nlevels)]
    levels = [level.to_timestamp() if str(level.dtype).startswith("period") else level for level in levels]
    for level in levels if any(level.dtype.kind == "M" for level in levels) else ():
        name = "index" if level.name is None else str(level.name)
        if level.name is None or name not in names:
            names, columns = [*names, name], [*columns, _column(level.to_series())]
    return names, columns


def _pandas_columns(data: Any) -> tuple[list[str], list[pa.Array]]:
    if data.ndim == 1:
        return ["value" if data.name is None else str(data.name)], [_column(data)]
    names = [
        " ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name) for name in data.columns
    ]
    return names, [_column(column) for _, column in data.items()]


def _from_array(data: Any) -> tuple[list[str], list[pa.Array]]:
    try:
        array = np.asanyarray(list(data) if isinstance(data, Iterator) else data)
    except ValueError as error:
        raise InputError("The rows differ in length. Give each the same number of values.") from error
    if array.dtype.names:
        return list(array.dtype.names), [_column(array[name]) for name in array.dtype.names]
    if array.ndim not in (1, 2):
        given = f"an array of {array.ndim} dimensions" if array.ndim else type(data).__name__
        raise InputError(
            f"Can't read {given}. Give a DataFrame, Series, list, path, or array of 1 or 2 dimensions."
        )
    columns = [_column(column) for column in (array.T if array.ndim == 2 else [array])]
    return ["value"] if len(columns) == 1 else [str(place) for place in range(len(columns))], columns


def _column(values: Any) -> pa.Array:
    if isinstance(values, str) or not hasattr(values, "__len__"):
        raise InputError(f"A column must be a list or an array, not {type(values).__name__}.")
    if hasattr(values, "dtype") and hasattr(values, "copy"):
        values = values.copy()
    if isinstance(values, np.ma.MaskedArray):
        return pa.array(values)
    if isinstance(getattr(values, "dtype", None), np.dtype) and values.dtype.kind in "iuf":
        array = np.asarray(values).ravel()
        return buffers.to_arrow(array.astype(float) if array.dtype.char in "eg" else array)
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):  # mixed types, as in [1, 2, "<0.5"]
        return buffers.strings(["" if cell is None else str(cell) for cell in values])
