"""Standard CSV and TSV, from a table of another format. pyarrow's own writer would quote every string."""

from functools import partial, reduce
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from farout.io.cleaned import GAP, Cleaned
from farout.io.conversion import Conversion
from farout.io.delimited.records import inert, quoted
from farout.table import buffers


def _write(conversion: Conversion, file: BinaryIO, sep: str) -> None:
    file.write(sep.join(quoted(name, sep) for name in conversion.names).encode() + b"\n")
    separator, quote, feed, nothing = buffers.strings([sep, '"', "\n", ""])
    is_alone = len(conversion.names) == 1
    special = f'[{sep}"\r\n]' + ("|^$" if is_alone else "")  # an empty line would be no row
    written = 0
    for batch in conversion.untyped():
        columns = [buffers.as_text(cells) for cells in batch.columns]
        if conversion.cleaned.explain:
            columns[-1] = buffers.strings([inert(reason) for reason in columns[-1].to_pylist()])
        if len(conversion.cleaned.edits.rows):
            _fill_emptied_rows(columns, conversion.cleaned, written)
        written += len(batch)
        for place, cells in enumerate(columns):
            if is_alone or not pa.types.is_primitive(batch.schema.types[place]):
                doubled = pc.replace_substring(cells, '"', '""')
                escaped = pc.binary_join_element_wise(quote, doubled, quote, nothing)
                columns[place] = pc.if_else(pc.match_substring_regex(cells, special), escaped, cells)
        lines = pc.binary_join_element_wise(pc.binary_join_element_wise(*columns, separator), feed, nothing)
        file.write(buffers.parts(lines)[1].data)


def _fill_emptied_rows(columns: list[pa.Array], cleaned: Cleaned, first_row: int) -> None:
    nothing, gap = buffers.strings(["", GAP])
    is_empty = reduce(pc.and_, (pc.equal(cells, nothing) for cells in columns))
    gaps = {row: cleaned.gap_column(first_row + row) for row in pc.indices_nonzero(is_empty).to_pylist()}
    for column in {column for column in gaps.values() if column is not None}:
        is_gap = np.isin(np.arange(len(is_empty)), [row for row in gaps if gaps[row] == column])
        columns[column] = pc.if_else(buffers.to_arrow(is_gap), gap, columns[column])


write_csv = partial(_write, sep=",")
write_tsv = partial(_write, sep="\t")
