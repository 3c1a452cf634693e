"""A cleaned table in memory, as the kind of frame that the caller gave."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from farout.io.cleaned import Cleaned, Edits
from farout.io.conversion import Conversion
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

    edited = []
    for place in np.unique(cleaned.edits.columns).tolist():
        cells, kind = pl.Series(frame.columns[place], whole.column(place)), frame.dtypes[place]
        edited.append(cells if kind.is_integer() and cells.dtype.is_float() else cells.cast(kind))
    return frame.with_columns(*edited, *(pl.Series(name, cells) for name, cells in added.items()))


def _pandas(frame: Any, cleaned: Cleaned, whole: pa.Table, added: dict[str, pa.ChunkedArray]) -> Any:
    frame, edits = frame.copy(), cleaned.edits
    # Later columns of the table are levels of the index, which stays as it is.
    for place in np.unique(edits.columns[edits.columns < frame.shape[1]]).tolist():
        own = edits.where(edits.columns == place)
        frame.isetitem(
            place, _edited(frame.iloc[:, place], own, whole.column(place).take(own.rows).to_pylist())
        )
    levels = frame.columns.nlevels
    for name, cells in added.items():
        frame[(name, *[""] * (levels - 1)) if levels > 1 else name] = cells.to_numpy()
    return frame


def _edited(column: Any, edits: Edits, news: list[Any]) -> Any:
    import pandas as pd

    kind = column.dtype
    if isinstance(kind, pd.SparseDtype):
        dense = _edited(column.sparse.to_dense(), edits, news)
        return dense.astype(pd.SparseDtype(float, kind.fill_value) if None in news else kind)
    if isinstance(kind, pd.CategoricalDtype):
        column = column.cat.add_categories(sorted({*news} - {None, *kind.categories}))
    elif pd.api.types.is_integer_dtype(kind) and any(isinstance(new, float) for new in news):
        column = column.astype(float if isinstance(kind, np.dtype) else "Float64")
    elif isinstance(kind, np.dtype) and kind.kind in "iub" and None in news:
        column = column.convert_dtypes()  # NumPy's integers have no gap, and floats would round them
    elif pd.api.types.is_object_dtype(kind):  # one of mixed types was read as text
        cells = zip(column.iloc[edits.rows], edits.values.tolist(), news, strict=True)
        news = [
            plain(n) if isinstance(new, str) and not isinstance(old, str) else new for old, n, new in cells
        ]
    column = column.copy()
    column.iloc[edits.rows] = pd.array(news, column.dtype)
    return column
