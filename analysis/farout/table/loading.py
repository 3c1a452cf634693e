"""One pass over a source, gathering whole columns of numbers and labels."""

from bisect import bisect_right
from collections import Counter
from collections.abc import ItemsView, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

from farout.arrays import Floats, Ints, blocks, memory, scratch
from farout.table import buffers
from farout.table.buffers import as_text
from farout.table.columns import Labels, fold_label
from farout.table.numerals import Reading, Unit
from farout.table.source import Batch, Source, Want

LARGE_FILE = 2 << 30
MOST_IN_MEMORY = 1536 << 20


class Style(Protocol):
    """A way of reading cells as floats: as numbers, as dates or as durations."""

    def read(self, cells: pa.Array) -> Reading: ...


class _UnreadableBatch(NamedTuple):
    """The unreadable cells of one batch, packed small, since a column of text has one in every row."""

    rows: Ints  # within the batch
    codes: Ints
    texts: pa.Array

    @classmethod
    def of(cls, cells: pa.Array, rows: Ints) -> "_UnreadableBatch":
        encoded = buffers.encoded(buffers.take(as_text(cells), rows))
        codes = buffers.view(encoded.indices, np.int32).astype(np.min_scalar_type(len(encoded.dictionary)))
        return cls(rows.astype(np.min_scalar_type(len(cells))), codes, encoded.dictionary)


class Unreadable(Mapping[int, str]):
    """The text of each cell that could not be read, by its row."""

    def __init__(self) -> None:
        self._firsts: list[int] = []
        self._batches: list[_UnreadableBatch] = []

    def add(self, first: int, packed: _UnreadableBatch) -> None:
        self._firsts.append(first)
        self._batches.append(packed)

    def texts(self, most: int) -> set[str]:
        """The different texts, up to about this many."""
        found: set[str] = set()
        for packed in self._batches:
            found.update(packed.texts[:most].to_pylist() if len(found) < most else ())
        return found

    def pairs(self) -> Iterator[tuple[int, str]]:
        """The items, far quicker than by looking each row up."""
        for first, (rows, codes, texts) in zip(self._firsts, self._batches, strict=True):
            spelled = texts.to_pylist()
            yield from ((first + r, spelled[c]) for r, c in zip(rows.tolist(), codes.tolist(), strict=True))

    def items(self) -> ItemsView[int, str]:
        return _Items(self)

    def __len__(self) -> int:
        return sum(len(packed.rows) for packed in self._batches)

    def __iter__(self) -> Iterator[int]:
        for first, packed in zip(self._firsts, self._batches, strict=True):
            yield from (first + row for row in packed.rows.tolist())

    def __getitem__(self, row: int) -> str:
        if (place := bisect_right(self._firsts, row) - 1) >= 0:
            (rows, codes, texts), within = self._batches[place], row - self._firsts[place]
            if (
                len(rows)
                and within <= rows[-1]
                and rows[found := rows.searchsorted(rows.dtype.type(within))] == within
            ):
                return str(texts[int(codes[found])].as_py())
        raise KeyError(row)

    def __repr__(self) -> str:
        return repr(dict(self))


class _Items(ItemsView[int, str]):
    _mapping: Unreadable

    def __iter__(self) -> Iterator[tuple[int, str]]:
        return self._mapping.pairs()


@dataclass
class Loaded:
    values: Floats = field(default_factory=lambda: np.empty(0))
    unreadable: Unreadable = field(default_factory=Unreadable)
    forms: set[str] = field(default_factory=set)
    units: Counter[Unit] = field(default_factory=Counter)
    coded: list[Ints] = field(default_factory=list)  # the rows with a declared code for a missing value


class _GrowingColumns:
    """Columns of one type, side by side in one array, whose length is known only roughly beforehand."""

    def __init__(self, number: int, dtype: DTypeLike, source: Source) -> None:
        self._source = source
        self.array: NDArray[Any] = np.empty((number, 0), dtype)

    def reserve(self, rows: int) -> None:
        number, capacity = self.array.shape
        if rows <= capacity:
            return
        capacity = max(int(self._source.expected_rows * 1.1), rows + capacity // 2)
        size = number * capacity * self.array.itemsize
        if self._source.size > LARGE_FILE or size > min(MOST_IN_MEMORY, memory() // 4):
            grown = scratch(number * capacity, self.array.dtype, spill=True).reshape(number, capacity)
        else:
            grown = np.empty((number, capacity), self.array.dtype)
        grown[:, : self.array.shape[1]] = self.array
        self.array = grown


class _LabelEncoder:
    """Gives each label of a column one code, though each batch comes with its own dictionary."""

    def __init__(self, codes: _GrowingColumns, place: int) -> None:
        self._codes, self._place, self._done = codes, place, 0
        self._known = pa.DictionaryArray.from_arrays(
            buffers.to_arrow(np.empty(0, np.int32)), buffers.strings([])
        )
        self._waiting: list[pa.Array] = []
        self._waiting_rows = 0

    def add(self, encoded: pa.Array) -> None:
        self._waiting.append(encoded)
        self._waiting_rows += len(encoded)
        if self._waiting_rows > max(1 << 20, 2 * len(self._known.dictionary)):  # rare merges keep it linear
            self._merge()

    def _merge(self) -> None:
        merged = pa.chunked_array([self._known, *self._waiting]).unify_dictionaries()
        for chunk in merged.chunks:
            self._codes.array[self._place, self._done : self._done + len(chunk)] = buffers.view(
                chunk.indices, np.int32
            )
            self._done += len(chunk)
        self._known, self._waiting, self._waiting_rows = merged.chunk(0), [], 0

    def labels(self) -> Labels:
        self._merge()
        return Labels(self._codes.array[self._place, : self._done], self._known.dictionary.to_pylist())


def load(
    source: Source, styles: Sequence[tuple[int, Style]], labelled: Sequence[int], wanted: Mapping[int, Want]
) -> tuple[int, list[Loaded], list[Labels]]:
    """The number of rows, each column of `styles` as numbers, and each of `labelled` as labels."""

    def convert(batch: Batch) -> tuple[int, list[tuple[Reading, _UnreadableBatch | None]], list[pa.Array]]:
        readings = []
        for column, style in styles:
            reading = style.read(cells := batch.columns[column])
            readings.append(
                (reading, _UnreadableBatch.of(cells, reading.unreadable) if len(reading.unreadable) else None)
            )
        return batch.rows, readings, [_encoded(batch.columns[column], source) for column in labelled]

    numbers = [Loaded() for _ in styles]
    values = _GrowingColumns(0 if source.in_memory else len(styles), np.float64, source)
    codes = _GrowingColumns(len(labelled), np.int32, source)
    encoders = [_LabelEncoder(codes, place) for place in range(len(labelled))]
    rows = 0
    for amount, readings, encoded in source.scan(wanted, convert):
        values.reserve(rows + amount)
        codes.reserve(rows + amount)
        for place, (loaded, (reading, packed)) in enumerate(zip(numbers, readings, strict=True)):
            if source.in_memory:
                loaded.values = reading.values
            else:
                values.array[place, rows : rows + amount] = reading.values
            loaded.forms |= reading.forms
            loaded.units.update(reading.units)
            if len(reading.coded):
                loaded.coded.append(rows + reading.coded)
            if packed:
                loaded.unreadable.add(rows, packed)
        for encoder, cells in zip(encoders, encoded, strict=True):
            encoder.add(cells)
        rows += amount
    for loaded, column in zip(numbers, values.array, strict=False):
        loaded.values = column[:rows]
    return rows, numbers, [encoder.labels() for encoder in encoders]


def _encoded(cells: pa.Array, source: Source) -> pa.Array:
    """Labels in order of first appearance, which a typed source's own dictionary need not have."""
    if pa.types.is_dictionary(cells.type) and source.encodes_labels:
        return cells
    if pa.types.is_integer(cells.type) and not cells.null_count:
        encoded = buffers.encoded(cells)
        return pa.DictionaryArray.from_arrays(encoded.indices, as_text(encoded.dictionary))
    return buffers.encoded(as_text(cells))


def merge_spellings(labels: Labels) -> tuple[Labels, tuple[str, str] | None]:
    """Make one label of the spellings that `fold_label` takes for one. Also returns an example of two."""
    keys = list(map(fold_label, labels.names))
    if len(set(keys)) == len(keys):
        return Labels(labels.codes, list(map(str.strip, labels.names))), None
    firsts: dict[str, int] = {}
    first_codes = np.array([firsts.setdefault(key, code) for code, key in enumerate(keys)])
    repeat = int(np.argmax(first_codes != np.arange(len(keys))))
    recode = np.searchsorted(list(firsts.values()), first_codes)
    for block in blocks(len(labels.codes)):
        labels.codes[block] = recode[labels.codes[block]]
    names = [labels.names[code].strip() for code in firsts.values()]
    return Labels(labels.codes, names), (labels.names[first_codes[repeat]], labels.names[repeat])
