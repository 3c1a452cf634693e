"""Text and dates as numbers that are equal where the cells are, which takes little room."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from farout.arrays import Floats, Ints
from farout.stats.repeats import WORD, text_hashes
from farout.table import buffers, shapes
from farout.table.missing import MISSING
from farout.table.numerals import NO_ROWS, Reading
from farout.table.shapes import Kind


@dataclass(frozen=True)
class Fingerprints:
    """A style of reading. Gaps are NaN; with `dates`, so is any cell that is no date, which is unreadable."""

    missing: tuple[str, ...] = ()
    dates: bool = False

    def read(self, cells: pa.Array) -> Reading:
        if pa.types.is_timestamp(cells.type):
            return Reading(buffers.floats(cells.cast(pa.int64()).cast(pa.float64(), safe=False)))
        cells = buffers.as_text(cells)
        values = _fingerprints(cells)
        short = np.flatnonzero(np.diff(buffers.parts(cells)[0]) <= self._longest_gap)
        values[short[np.isin(values[short], self._gaps)]] = np.nan
        if not self.dates:
            return Reading(values)
        odd: list[Ints] = [NO_ROWS]
        for shape, rows in shapes.rows_by_shape(cells):
            if (kind := shapes.kind(shape)) is not Kind.DATE:
                odd.append(NO_ROWS if kind is Kind.MISSING else rows[~np.isnan(values[rows])])
                values[rows] = np.nan
        return Reading(values, np.sort(np.concatenate(odd)))

    @cached_property
    def _longest_gap(self) -> int:
        return max(WORD, *(len(text.encode(errors="replace")) for text in (*MISSING, *self.missing)))

    @cached_property
    def _gaps(self) -> Floats:
        texts = [*MISSING, *self.missing, "NaN", "NaT", *(" " * width for width in range(WORD))]
        cases = (str, str.lower, str.upper, str.title)
        return _fingerprints(buffers.strings([case(text) for text in texts for case in cases]))


def _fingerprints(cells: pa.Array) -> Floats:
    hashes = text_hashes(*buffers.parts(cells))
    return (hashes >> np.uint64(11)).astype(np.float64)  # as many bits as a float holds
