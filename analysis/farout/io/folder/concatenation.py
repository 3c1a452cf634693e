"""Several files, one after another, as one table."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, chain
from typing import Any

import numpy as np
import pyarrow as pa

from farout.errors import InputError
from farout.io.folder import matching
from farout.io.folder.discovery import Listing
from farout.io.folder.parts import SMALL, Part, open_parts
from farout.messages import Message
from farout.spec import ReadOptions
from farout.table import buffers
from farout.table.source import Batch, Origin, Outcome, Row, Source, Want, sample_size, sampled_rows
from farout.wording import count, listing
from farout.work import in_parallel, watched

# What like notes of two files may differ in: a count, and the word that shows an encoding.
_PARTICULARS = re.compile(r"(?<= )[\d,]+ (\w+?)s?\b|, which gives the word '.*'")


class Folder(Source):
    def __init__(self, found: Listing, options: ReadOptions) -> None:
        self.listing, self.inputs = found, found.paths
        self.file_names = [file.name for file in found.files]
        self.parts = parts = list(open_parts(found.files, options))
        if not parts:
            raise InputError(f"{found.name} has no rows of data.")
        sources, self.files = [part.source for part in parts], [file for part in parts for file in part.files]
        self._first_files = list(accumulate((len(part.files) for part in parts), initial=0))
        header = matching.match_columns(parts)
        self._partitions = matching.partition_columns(self.files, header)
        self.header, self.stored_columns = [*header, *self._partitions], len(header)
        self._values = [buffers.strings(values) for values in self._partitions.values()]
        if (fields := matching.common_fields(parts)) is not None:
            self._values = list(map(matching.typed_partition, self._partitions.values()))
            self.schema = pa.schema(
                [*fields, *map(pa.field, self._partitions, (v.type for v in self._values))]
            )
        self._mixed = matching.settle_marks(parts, options)
        self.size, self.expected_rows = sum(s.size for s in sources), sum(s.expected_rows for s in sources)
        first = sources[0]
        self.decimal, self.sheet, self.compression = first.decimal, first.sheet, first.compression
        self.encodes_labels = all(source.encodes_labels for source in sources)
        self.has_nulls = all(source.has_nulls for source in sources)
        self.sample, self.notes = self._sample(), self._notes()
        self._dated = matching.day_or_month_first(self.sample) if not options.date_order else set()

    def is_typed(self, column: int) -> bool:
        if column >= self.stored_columns:
            return bool(pa.types.is_integer(self._values[column - self.stored_columns].type))
        return column in self._mixed or all(part.source.is_typed(part.places[column]) for part in self.parts)

    def scan(self, wanted: Mapping[int, Want], convert: Callable[[Batch], Outcome]) -> Iterator[Outcome]:
        def read(placed: tuple[int, int, Batch]) -> Outcome:
            cells = {column: self._column(column, want, *placed) for column, want in wanted.items()}
            return convert(Batch(placed[2].rows, cells))

        self._require_one_date_order(self._dated.intersection(wanted))
        return in_parallel(read, self._batches(wanted), "Reading", self.size // SMALL + len(self.parts))

    def _require_one_date_order(self, columns: set[int]) -> None:
        """A column is read in one order of day and month, so files that differ in it would be misread."""
        if not columns or len(self.files) == 1:
            return
        orders = {column: matching.DateOrders(self.header[column], self.files) for column in sorted(columns)}
        for number, first, batch in self._batches(dict.fromkeys(orders, "raw")):
            files = self._files_of(number, np.arange(first, first + batch.rows))
            for column, seen in orders.items():
                seen.add(self._column(column, "raw", number, first, batch), files)
        for seen in orders.values():
            seen.require_one()
        self._dated = self._dated - columns

    def _batches(self, wanted: Mapping[int, Want]) -> Iterator[tuple[int, int, Batch]]:
        """Each part's number, a batch's first row in it, and the batch."""
        for number, part in enumerate(self.parts):
            own: dict[int, Want] = {
                part.places[column]: "raw" if column in part.commas else want
                for column, want in wanted.items()
                if column < self.stored_columns
            }
            batches, first = part.source.scan(own, Batch._make), 0
            while True:
                with watched(None):  # or the progress would start again with each file
                    if (batch := next(batches, None)) is None:
                        break
                if batch.rows:
                    yield number, first, batch
                first += batch.rows
            part.counts = part.counts or [first]
        self.notes = self._notes()

    def _column(self, column: int, want: Want, number: int, first: int, batch: Batch) -> pa.Array:
        part = self.parts[number]
        if column >= self.stored_columns:
            files = self._files_of(number, np.arange(first, first + batch.rows))
            return self._values[column - self.stored_columns].take(buffers.to_arrow(files))
        cells = batch.columns[part.places[column]]
        if column in part.commas:
            return matching.all_with_other_marks(cells)
        if self.schema is None or part.source.schema is None:
            return cells
        kind = self.schema.field(column).type
        if kind == part.source.schema.field(part.places[column]).type:
            return cells
        try:
            return (
                buffers.without_empties(buffers.as_text(cells))
                if kind == pa.string() != cells.type
                else cells.cast(kind)
            )
        except pa.ArrowException as error:
            raise InputError(
                f"{self.header[column]} is {cells.type} in {part.files[0].name}, with values that don't fit "
                f"the {kind} of other files. Give the column one type."
            ) from error

    def _files_of(self, number: int, rows: Any) -> Any:
        """Which of the table's files these rows of a part are in."""
        ends = np.cumsum(self.parts[number].counts[:-1])
        return self._first_files[number] + ends.searchsorted(rows, "right")

    @cached_property
    def first_rows(self) -> list[int]:
        """The first row of each file, followed by the number of rows."""
        if not all(part.counts for part in self.parts):
            list(self._batches({}))  # a pass counts them
        return list(accumulate(chain.from_iterable(part.counts for part in self.parts), initial=0))

    def origin(self, row: int) -> Origin:
        file = bisect_right(self.first_rows, row) - 1
        return Origin(self.files[file].name, row - self.first_rows[file] + 1)

    def _located(self, rows: Sequence[int]) -> dict[int, list[tuple[int, int, int]]]:
        """By part: each row's place among these, its number in the part, and its file."""
        found = defaultdict(list)
        for place, row in enumerate(rows):
            file = bisect_right(self.first_rows, row) - 1
            number = bisect_right(self._first_files, file) - 1
            found[number].append((place, row - self.first_rows[self._first_files[number]], file))
        return found

    def _gathered(self, rows: Sequence[int], fetch: Callable[[Part, list[int]], list[Row]]) -> list[Row]:
        found: list[Row] = [[]] * len(rows)
        for number, located in self._located(rows).items():
            fetched = fetch(self.parts[number], [row for _, row, _ in located])
            for (place, _, file), cells in zip(located, fetched, strict=True):
                found[place] = self._with_partitions(cells, file)
        return found

    def _with_partitions(self, cells: Row, file: int) -> Row:
        return [*cells, *(values[file] for values in self._partitions.values())]

    def cells(self, rows: Sequence[int]) -> list[Row]:
        return self._gathered(
            rows, lambda part, own: [_arranged(part, row) for row in part.source.cells(own)]
        )

    def digest_cells(self, rows: Sequence[int]) -> list[Row]:
        """The cells as each file has them, so that a verdict holds whichever other files come and go."""
        return self._gathered(rows, lambda part, own: part.source.digest_cells(own))

    def typed_cells(self, rows: slice) -> list[list[Any]]:
        def fetch(part: Part, own: list[int]) -> list[Row]:
            return [_arranged(part, row) for row in part.source.typed_cells(slice(own[0], own[-1] + 1))]

        return self._gathered(range(self.first_rows[-1])[rows], fetch) if self._has_typed_cells else []

    @cached_property
    def _has_typed_cells(self) -> bool:
        return all(part.source.typed_cells(slice(1)) for part in self.parts)

    def left_out(self, *, is_copy: bool, is_changed: bool) -> list[str]:
        notes = (part.source.left_out(is_copy=is_copy, is_changed=is_changed) for part in self.parts)
        return list(dict.fromkeys(chain.from_iterable(notes)))

    def _sample(self) -> list[Row]:
        """The first and the last rows, as one file would give them."""
        size, samples = sample_size(len(self.header)), dict[int, list[Row]]()
        for numbers, enough in (
            (range(len(self.parts)), size),
            (reversed(range(len(self.parts))), size // 4),
        ):
            for number in numbers:
                samples[number] = self._part_sample(number)
                if (enough := enough - len(samples[number])) <= 0:
                    break
        rows = [row for number in sorted(samples) for row in samples[number]]
        return [rows[place] for place in chain(*sampled_rows(len(rows), len(self.header)))]

    def _part_sample(self, number: int) -> list[Row]:
        part = self.parts[number]
        rows = list(chain(*sampled_rows(sum(part.counts), len(self.header))))
        sample = part.source.cells(rows) if part.counts else part.source.sample
        files = self._files_of(number, rows if part.counts else [0] * len(sample)).tolist()
        return [self._with_partitions(_arranged(part, row), f) for row, f in zip(sample, files, strict=True)]

    def _notes(self) -> list[str]:
        """A note that many files share is given once."""
        alike: dict[str, list[tuple[str, Part]]] = defaultdict(list)
        for part in self.parts:
            for note in part.source.notes:
                alike[_PARTICULARS.sub(r"\1", note)].append((note, part))
        notes = list(self.listing.notes)
        for found in alike.values():
            names, note = [file.name for _, part in found for file in part.files], found[0][0]
            is_general = len(names) == len(self.files) and len({note for note, _ in found}) == 1
            notes.append(note if is_general else Message(f"{listing(names, 2)}: ", note))
        filled = {
            file.name for p in self.parts for file, n in zip(p.files, p.counts or [1], strict=True) if n
        }
        if empty := [file.name for file in self.listing.files if file.name not in filled]:
            notes.append(f"No rows in {count(len(empty), 'file')}: {listing(empty, 3)}")
        if commas := [file.name for part in self.parts if part.commas for file in part.files]:
            notes.append(
                f"Read decimal commas in {listing(commas, 2)}, and decimal points in the other files"
            )
        return notes


def _arranged(part: Part, row: Sequence[Any]) -> list[Any]:
    cells = [row[place] for place in part.places]
    for column in part.commas:
        if isinstance(cells[column], str):
            cells[column] = matching.with_other_marks(cells[column])
    return cells
