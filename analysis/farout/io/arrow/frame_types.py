"""The types that pandas and polars add to Arrow data: string views, Periods and a RangeIndex."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from farout.table import buffers

_PERIOD = "pandas.period"


def without_views(field: pa.Field) -> pa.Field:
    """The field with ordinary strings for polars' views of them, which few of Arrow's functions take."""
    kind = field.type
    if pa.types.is_string_view(kind) or pa.types.is_binary_view(kind):
        kind = pa.large_string() if pa.types.is_string_view(kind) else pa.large_binary()
    elif pa.types.is_dictionary(kind):
        values = without_views(pa.field("", kind.value_type)).type
        kind = pa.dictionary(kind.index_type, values, kind.ordered)
    elif pa.types.is_struct(kind):
        kind = pa.struct(map(without_views, kind))
    elif pa.types.is_fixed_size_list(kind):
        kind = pa.list_(without_views(kind.value_field), kind.list_size)
    elif pa.types.is_list(kind) or pa.types.is_large_list(kind):
        kind = (pa.list_ if pa.types.is_list(kind) else pa.large_list)(without_views(kind.value_field))
    return field.with_type(kind)


def period_frequency(field: pa.Field) -> str | None:
    """The frequency of a column of Periods. Arrow knows their type only once pandas has registered it."""
    if isinstance(field.type, pa.ExtensionType) and field.type.extension_name == _PERIOD:
        return str(field.type.freq)
    metadata = field.metadata or {}
    if metadata.get(b"ARROW:extension:name") == _PERIOD.encode():
        return str(json.loads(metadata[b"ARROW:extension:metadata"])["freq"])
    return None


def period_texts(cells: pa.Array, frequency: str) -> pa.Array:
    """As pandas writes them: 2020-01, 2020Q1."""
    import pandas as pd

    ticks = cells.storage if isinstance(cells, pa.ExtensionArray) else cells
    periods = pd.PeriodIndex.from_ordinals(ticks.fill_null(pd.NaT.value).to_numpy(), freq=frequency)
    return pa.array(periods.astype(str).to_numpy(object), pa.string(), periods.isna())


class RangeIndex(NamedTuple):
    """An index that pandas saves as three numbers, which no longer fit once a row is dropped."""

    numbers: range
    schema: pa.Schema  # the table's, with the index as its last column, where pandas puts any other index

    def at(self, rows: Sequence[int]) -> pa.Array:
        places = np.arange(rows.start, rows.stop) if isinstance(rows, range) else np.array(rows, np.int64)
        return buffers.to_arrow(self.numbers.start + self.numbers.step * places)


def range_index(schema: pa.Schema, rows: int) -> RangeIndex | None:
    """The table's RangeIndex, unless it is the default one: 0, 1, 2 with no name."""
    with suppress(ValueError, LookupError, TypeError):  # no such index, or metadata that pandas didn't write
        pandas = json.loads(schema.metadata[b"pandas"])
        (index,) = pandas["index_columns"]
        name, numbers = index["name"], range(index["start"], index["stop"], index["step"])
        if len(numbers) == rows and (name is not None or numbers != range(rows)):
            stored = "__index_level_0__" if name is None or str(name) in schema.names else str(name)
            column = {"name": name, "field_name": stored, "pandas_type": "int64", "numpy_type": "int64"}
            pandas |= {
                "index_columns": [stored],
                "columns": [*pandas["columns"], column | {"metadata": None}],
            }
            metadata = schema.metadata | {b"pandas": json.dumps(pandas)}
            return RangeIndex(numbers, schema.append(pa.field(stored, pa.int64())).with_metadata(metadata))
    return None
