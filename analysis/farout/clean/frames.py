"""A cleaned table in memory, as the kind of frame that the caller gave."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from farout.formats.cleaned import Cleaned
from farout.formats.conversion import Conversion
from farout.table.source import plain


def cleaned_frame(cleaned: Cleaned, given: Any) -> Any:
    """`given` is the pandas or polars data that the table was read from; with None, a DataFrame is made."""
    schema, batches = Conversion(replace(cleaned, action="flag")).typed()
    whole, kept = pa.Table.from_batches(batches, schema), cleaned.kept(slice(None))
    if given is None:
        return (whole if kept is None else whole.filter(kept)).to_pandas()
    is_pandas, is_series = hasattr(given, "iloc"), hasattr(given, "to_frame")
    frame = given.to_frame() if is_series else given
    added = dict(zip(cleaned.added, whole.columns[len(cleaned.table.names) :], strict=True))
    frame = (_pandas if is_pandas else _polars)(frame, cleaned, whole, added)
    if kept is not None:
        frame = frame[kept] if is_pandas else frame.filter(kept)
    if not is_series:
        return frame
    if added:
        return frame.rename(columns={0: "value"}) if is_pandas and given.name is None else frame
    return frame.iloc[:, 0].rename(given.name) if is_pandas else frame.to_series()


def _polars(frame: Any, cleaned: Cleaned, whole: pa.Table, added: dict[str, pa.ChunkedArray]) -> Any:
    import polars as pl

    edited = [
        pl.Series(frame.columns[place], whole.column(place)).cast(frame.dtypes[place])
        for place in np.unique(cleaned.edits.columns).tolist()
    ]
    return frame.with_columns(*edited, *(pl.Series(name, cells) for name, cells in added.items()))


def _pandas(frame: Any, cleaned: Cleaned, whole: pa.Table, added: dict[str, pa.ChunkedArray]) -> Any:
    frame = frame.copy()
    # Later columns of the table are levels of the index, which stays as it is.
    for place in np.unique(cleaned.edits.columns[cleaned.edits.columns < frame.shape[1]]).tolist():
        edits = cleaned.edits.where(cleaned.edits.columns == place)
        column, news = frame.iloc[:, place].copy(), whole.column(place).take(edits.rows).to_pylist()
        if column.dtype == object:  # a column of mixed types was read as text
            cells = zip(column.iloc[edits.rows], edits.values.tolist(), news, strict=True)
            news = [
                plain(n) if isinstance(new, str) and not isinstance(old, str) else new
                for old, n, new in cells
            ]
        elif column.dtype.kind in "iub" and None in news:
            column = column.convert_dtypes()  # NumPy's integers have no gap, and floats would round them
        elif column.dtype == "category":
            column = column.cat.add_categories(sorted({*news} - {None, *column.cat.categories}))
        column.iloc[edits.rows] = np.array(news, object) if column.dtype == object else _like(column, news)
        frame.isetitem(place, column)
    for name, cells in added.items():
        frame[name] = cells.to_numpy()
    return frame


def _like(column: Any, cells: list[Any]) -> Any:
    import pandas as pd

    return pd.array(cells, column.dtype)
