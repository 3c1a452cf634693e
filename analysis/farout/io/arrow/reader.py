"""Moved to `columnar` and `parquet`."""

from farout.io.arrow.columnar import Columnar, read_arrow
from farout.io.arrow.parquet import Parquet

__all__ = ["Columnar", "Parquet", "read_arrow"]
