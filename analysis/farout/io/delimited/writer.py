"""Standard CSV and TSV, from a table of another format. pyarrow's own writer would quote every string."""

from functools import partial, reduce
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from farout.io.cleaned import GAP
from farout.io.conversion import Conversion
from farout.io.delimited.records import quoted
from farout.io.spreadsheet_text import inert
from farout.table import buffers


def _write(conversion: Conversion, file: BinaryIO, sep: str) -> None:
    file.write(sep.join(quoted(name, sep) for name in conversion.names).encode() + b"\n")
    separator, quote, feed, nothing, gap = buffers.strings([sep, '"', "\n", "", GAP])
    is_alone = len(conversion.names) == 1
    special = f'[{sep}"\r\n]' + ("|^$" if is_alone else "")  # an empty line would be no row
    for batch in conversion.untyped():
        columns = [buffers.as_text(cells) for cells in batch.columns]
        if conversion.cleaned.explain:
            columns[-1] = buffers.strings([inert(reason) for reason in columns[-1].to_pylist()])
        for place, cells in enumerate(columns):
            if is_alone or not pa.types.is_primitive(batch.schema.types[place]):
                doubled = pc.replace_substring(cells, '"', '""')
                escaped = pc.binary_join_element_wise(quote, doubled, quote, nothing)
                columns[place] = pc.if_else(pc.match_substring_regex(cells, special), escaped, cells)
        if (gaps := conversion.cleaned.gap_column) is not None and not is_alone:
            is_empty = reduce(pc.and_, (pc.equal(cells, nothing) for cells in columns))
            columns[gaps] = pc.if_else(is_empty, gap, columns[gaps])
        lines = pc.binary_join_element_wise(pc.binary_join_element_wise(*columns, separator), feed, nothing)
        file.write(buffers.parts(lines)[1].data)


write_csv = partial(_write, sep=",")
write_tsv = partial(_write, sep="\t")
