"""What every format provides: a header, a sample, batches of columns, and rows by number."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, TypeVar

import pyarrow as pa

from farout.errors import InputError
from farout.table import buffers

Outcome = TypeVar("Outcome")
Row = list[str]

# How a column is best delivered: as it is, dictionary-encoded, or as floats with this decimal mark.
Want = Literal["raw", "labels", ".", ","]

MAX_COLUMNS = 100_000


class Batch(NamedTuple):
    rows: int
    columns: Mapping[int, pa.Array]


class Source(ABC):
    format: str  # delimited, workbook, json, jsonl or columnar
    header: Sequence[str]  # as found: names may be empty or repeated
    notes: list[str]
    sample: Sequence[Row]  # from the top and, where it is cheap, the end
    expected_rows: int
    size: int = 0  # bytes on disk
    decimal: str = "."  # assumed when no number shows its decimal mark
    in_memory = False  # then there is one batch, and its arrays are used with no copy
    encodes_labels = False  # whether "labels" come dictionary-encoded, in order of first appearance

    @abstractmethod
    def scan(self, wanted: Mapping[int, Want], convert: Callable[[Batch], Outcome]) -> Iterator[Outcome]:
        """Convert each batch of the wanted columns, in several threads, and yield the outcomes in order."""

    @abstractmethod
    def cells(self, rows: Sequence[int]) -> list[Row]: ...

    def digest_cells(self, rows: Sequence[int]) -> list[Row]:
        """The cells that a verdict's digest covers. Saved recipes rely on them, so they never change."""
        return self.cells(rows)

    def is_typed(self, column: int) -> bool:
        """Whether the column holds numbers as such, so that they have no style."""
        return False


def check_width(columns: int, name: str) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"{name} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. Put observations in rows."
        )


def sample_size(columns: int) -> int:
    return max(30, min(200, 20_000 // max(columns, 1)))


def as_text(cells: pa.Array) -> pa.Array:
    """Cells of any type as strings, with "" for a null."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.dictionary_decode()
    if pa.types.is_floating(cells.type):
        import pyarrow.compute as pc

        cells = pc.if_else(pc.is_nan(cells), pa.nulls(len(cells), cells.type), cells)
    if cells.type != pa.string():
        try:
            cells = cells.cast(pa.string())
        except pa.ArrowException:
            return buffers.strings(["" if cell is None else str(cell) for cell in cells.to_pylist()])
    return cells.fill_null(buffers.strings([""])[0]) if cells.null_count else cells
