"""Moved to `columnar` and `parquet`."""

from farout.io.arrow.columnar import write_arrow
from farout.io.arrow.parquet import write_parquet

__all__ = ["write_arrow", "write_parquet"]
