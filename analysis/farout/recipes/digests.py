"""The digest by which a verdict knows its row. It depends on the cells' values, and not on their types.

Stored recipes hold these digests, so a row must get the same one in every release.
"""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from farout.arrays import Bools, Floats, Ints, blocks, distinct
from farout.table import Table, buffers
from farout.table.columns import fold_label
from farout.table.source import Batch, Want

DIGEST_BYTES = 12
_SCAN_SHARE = 0.01  # for more of the rows than this, one pass is quicker than fetching each
_FEW_ROWS = 1000
# Codes such as 007 and 12e3 stay text, and so do numbers too long for a double to tell apart.
_NUMBER = r"^-?((0|[1-9]\d{0,14})(\.\d+)?|\d(\.\d+)?[eE][-+]\d\d?|\d\.\d+[eE]\d\d?)$"
_NEEDLESS_ZEROS = r"^(\d{4}-\d\d-\d\d) 00:00:00(?:\.0+)?$|(:\d\d)\.0+(Z|[-+]\d{4})?$|^NaN$"


class _Values(NamedTuple):
    """A column's cells. Each is a number and an empty text, or NaN and a text."""

    numbers: Floats
    texts: pa.Array

    @classmethod
    def of(cls, cells: pa.Array) -> "_Values":
        import pyarrow.compute as pc

        if pa.types.is_integer(cells.type) or cells.type == pa.float64():
            numbers = buffers.floats(cells.cast(pa.float64(), safe=False))
            sizes = np.abs(numbers[~np.isnan(numbers)])
            if ((sizes == 0) | ((sizes > 1e-99) & (sizes < 1e15))).all():  # then no text is needed
                return cls(numbers, _empty_texts(len(cells)))
        if pa.types.is_timestamp(cells.type) and not cells.type.tz:
            with suppress(pa.ArrowInvalid):  # whole seconds are spelled with no fraction, which saves work
                cells = cells.cast(pa.timestamp("s"))
        encoded = buffers.as_text(cells).dictionary_encode()
        texts = pc.utf8_trim_whitespace(encoded.dictionary)
        texts = pc.replace_substring_regex(texts, _NEEDLESS_ZEROS, r"\1\2\3")
        is_number = pc.match_substring_regex(texts, _NUMBER)
        numbers = pc.if_else(is_number, texts, pa.nulls(len(texts), pa.string())).cast(pa.float64())
        texts = pc.if_else(is_number, _empty_texts(len(texts)), texts)
        return cls(buffers.floats(numbers.take(encoded.indices)), texts.take(encoded.indices))


def places_of(table: Table, columns: Sequence[str]) -> list[int | None]:
    """Where the table has these columns; None for each that it lacks."""
    present = set(map(fold_label, table.names))
    return [table.place(name) if fold_label(name) in present else None for name in columns]


def rows_holding(table: Table, column: str, values: Sequence[float | str]) -> Ints:
    """The rows (from 0) that have one of these numbers or texts in a column."""
    import pyarrow.compute as pc

    numbers = [value for value in values if not isinstance(value, str)]
    texts = _Values.of(buffers.strings([value for value in values if isinstance(value, str)]))
    place, found = table.place(column), list[Ints]()

    def has_text(batch: Batch) -> Ints:
        cells = _Values.of(batch.columns[place])
        is_listed = buffers.view(pc.is_in(cells.texts, texts.texts).cast(pa.uint8()), bool)
        return np.flatnonzero(is_listed & _is_among(cells.numbers, texts.numbers))

    if numbers:
        cells = table.numbers(column).values
        found += [rows.start + np.flatnonzero(_is_among(cells[rows], numbers)) for rows in blocks(len(cells))]
    if len(texts.texts):
        table.load()
        found += [rows.start + own for rows, own in table.batches({place: "raw"}, has_text)]
    return distinct(*found)


def row_digests(table: Table, rows: Ints, columns: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Each of these sorted rows, with its digest. A column that the table lacks counts as empty."""
    places = places_of(table, columns)
    for these, batch in _batches(table, rows, [place for place in places if place is not None]):
        cells = [_empty_texts(len(these)) if place is None else batch[place] for place in places]
        yield from zip(these.tolist(), _digests(list(map(_Values.of, cells))), strict=True)


def _batches(table: Table, rows: Ints, places: list[int]) -> Iterator[tuple[Ints, dict[int, pa.Array]]]:
    if len(rows) <= max(_FEW_ROWS, _SCAN_SHARE * table.rows):
        for block in blocks(len(rows), _FEW_ROWS):
            cells = table.cells(rows[block].tolist())
            yield rows[block], {place: buffers.strings([row[place] for row in cells]) for place in places}
        return
    wanted: dict[int, Want] = dict.fromkeys(places, "raw")
    for span, batch in table.batches(wanted, lambda batch: batch.columns):
        if len(these := rows[slice(*rows.searchsorted([span.start, span.stop]))]):
            picked = buffers.to_arrow(these - span.start)
            yield these, {place: batch[place].take(picked) for place in places}


def _digests(columns: Sequence[_Values]) -> list[str]:
    """Of each row's numbers, the lengths of its texts, and those texts."""
    import pyarrow.compute as pc

    lengths = [np.diff(buffers.parts(column.texts)[0]) for column in columns]
    # Adding 0 makes -0 a plain 0, and infinity stands for NaN, whose bits vary.
    numbers = [np.where(np.isnan(column.numbers), np.inf, column.numbers + 0) for column in columns]
    heads = np.ascontiguousarray(np.column_stack([*numbers, *lengths]), "<f8")
    packed = pa.Array.from_buffers(pa.binary(heads[0].nbytes), len(heads), [None, pa.py_buffer(heads)])
    parts = [part.cast(pa.large_binary()) for part in (packed, *(column.texts for column in columns))]
    rows = pc.binary_join_element_wise(*parts, _empty_texts(1).cast(pa.large_binary())[0])
    return [hashlib.blake2b(row, digest_size=DIGEST_BYTES).hexdigest() for row in rows.to_pylist()]


def _is_among(numbers: Floats, wanted: Sequence[float] | Floats) -> Bools:
    found: Bools = np.isin(numbers, wanted) | (np.isnan(numbers) & np.isnan(wanted).any())
    return found


def _empty_texts(rows: int) -> pa.Array:
    return buffers.from_parts(np.zeros(rows + 1, np.int32), b"")
