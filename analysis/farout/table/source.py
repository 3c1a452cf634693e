"""What every format provides: a header, a sample, batches of columns, and rows by number."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

import pyarrow as pa

from farout.errors import InputError

Outcome = TypeVar("Outcome")
Row = list[str]

# How a column is best delivered: as it is, dictionary-encoded, or as floats with this decimal mark.
# Only "stored" keeps a type that means nothing without the source's schema.
Want = Literal["raw", "stored", "labels", ".", ","]

MAX_COLUMNS = 100_000
EXACT = 1e15  # whole numbers below this keep every digit in a double, and in a spreadsheet


class Batch(NamedTuple):
    rows: int
    columns: Mapping[int, pa.Array]


class Origin(NamedTuple):
    """Where a row of a table of several files comes from."""

    file: str
    file_row: int  # from 1

    def __str__(self) -> str:
        return f"{self.file}, row {self.file_row}"


class Source(ABC):
    format = ""  # of a copy of its bytes, if it offers one: csv, tsv, aligned, json or jsonl
    header: Sequence[str]  # as found: names may be empty or repeated
    notes: list[str]
    sample: Sequence[Row]  # from the top and, where it is cheap, the end
    expected_rows: int
    size: int = 0  # bytes on disk
    inputs: Sequence[Path] = ()  # the files and folders that it reads, if there are several
    file_names: Sequence[str] = ()  # of those files, under their common folder
    decimal: str = "."  # assumed when no number shows its decimal mark
    in_memory = False  # then there is one batch, and its arrays are used with no copy
    encodes_labels = False  # whether "labels" come dictionary-encoded, in order of first appearance
    respelled: Sequence[int] = ()  # columns with cells that 0.2.0 spelled otherwise, as in its verdicts
    # What a writer can carry over:
    schema: pa.Schema | None = None  # if each column has a type
    has_nulls = False  # whether an empty text is not the same as a gap
    sheet = compression = ""

    @abstractmethod
    def scan(self, wanted: Mapping[int, Want], convert: Callable[[Batch], Outcome]) -> Iterator[Outcome]:
        """Convert each batch of the wanted columns, in several threads, and yield the outcomes in order."""

    @abstractmethod
    def cells(self, rows: Sequence[int]) -> list[Row]: ...

    def origin(self, row: int) -> Origin | None:
        """For every row, or for none."""
        return None

    def digest_cells(self, rows: Sequence[int]) -> list[Row]:
        """The cells that a verdict's digest covers. Saved recipes rely on them, so they never change."""
        return self.cells(rows)

    def digest_header(self) -> Sequence[str]:
        """The header, spelled as those cells are."""
        return self.header

    def typed_cells(self, rows: slice) -> list[list[Any]]:
        """These rows as Python values, with None for a gap; nothing, unless each cell has its own type."""
        return []

    def left_out(self, *, is_copy: bool, is_changed: bool) -> list[str]:
        """Notes on what the input has beside its table, and an output lacks."""
        return []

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


def sampled_rows(rows: int, columns: int) -> tuple[range, range]:
    """The first rows of a table, and a quarter as many of its last."""
    size = sample_size(columns)
    return range(min(size, rows)), range(max(size, rows - size // 4), rows)


def plain(value: Any) -> Any:
    """A whole float as an int."""
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < EXACT else value
