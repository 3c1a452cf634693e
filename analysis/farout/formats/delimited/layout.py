"""The parts of a text file, worked out from its first and last records."""

import re
from dataclasses import dataclass, replace

import numpy as np

from farout.errors import InputError
from farout.formats.delimited.header import Header, find_header
from farout.formats.delimited.records import ALIGNED, ONE_COLUMN, Dialect, Records
from farout.formats.delimited.separator import aligned_dialect, find_dialect, given_separator
from farout.formats.text import HEAD, Text
from farout.spec import ReadOptions
from farout.table import footer
from farout.table.source import Row, check_width, sample_size
from farout.wording import count

_HEAD_ROWS = 300
_SEP_LINE = re.compile(rb'"?sep=([^\r\n])"?[,;\t]*(\r\n|\r|\n)', re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    names: list[str]
    fields: int  # in a usual row; any past the names are empty
    fewest_fields: int
    header: Records  # its lines, by their place in the file
    names_line: int | None  # which of those has the names
    row_names: bool  # that line has no field above the first column
    start: int  # of the data
    stop: int
    sample: list[Row]
    totals: list[Row]
    row_bytes: float


@dataclass(frozen=True)
class _Part:
    """The records of a stretch of the file that are not blank."""

    records: Records  # by their place in the file
    rows: list[Row]
    lines: list[int]

    def __getitem__(self, which: slice) -> "_Part":
        return _Part(self.records.where(which), self.rows[which], self.lines[which])


def find_layout(text: Text, suffix: str, options: ReadOptions, notes: list[str]) -> Layout:
    data, start, line = _head(text, options.header_row or 0), text.start, 1
    if declared := _SEP_LINE.match(data):
        if options.sep is None:
            notes.append(
                f"The first line sets the separator to {declared[1].decode('latin-1')!r} (--sep overrules)"
            )
            options = replace(options, sep=declared[1].decode("latin-1"))
        data, start, line = data[declared.end() :], start + declared.end(), 2
    if options.header_row and options.header_row > line:
        starts = Dialect(given_separator(options.sep or "none")).records(data).starts
        if options.header_row - line >= len(starts):
            raise InputError(f"--header-row {options.header_row} is past the end of {text.name}.")
        skip = int(starts[options.header_row - line])
        data, start, line = data[skip:], start + skip, options.header_row
    dialect = replace(_dialect(data, suffix, options, notes), keep_empty=options.keep_empty_rows)
    top = _part(text, data, start, dialect, line, slice(_HEAD_ROWS))
    if not top.rows:
        raise InputError(f"{text.name} is empty.")
    check_width(max(map(len, top.rows)), text.name)
    is_whole = start + len(data) == text.stored.size and len(top.rows) < _HEAD_ROWS
    end = top if is_whole else _tail(text, dialect, int(top.records.starts[0]), options.footer_rows or 0)
    header = find_header(top.rows, top.lines, options, notes)
    body = top[header.body :]
    first = int(top.records.ends[header.body - 1] if header.body else top.records.starts[0])
    end = end[int(np.searchsorted(end.records.starts, first)) :]
    kept = len(end.rows) - _footer_rows(end, len(header.names), options, notes)
    stop = int(end.records.starts[kept]) if kept < len(end.rows) else text.stored.size
    end, body = end[:kept], body[: int(np.searchsorted(body.records.starts, stop))]
    if not body.rows:
        raise InputError(
            f"{text.name} has no rows of data, only a header. If that line is data, use --header-row 0."
        )
    totals = footer.possible_totals(end.rows, body.rows) if options.footer_rows is None else 0
    fields = max(len(body.rows[0]), 1)
    names, fewest = _used_names(header, body.rows, is_whole)
    size = sample_size(len(names))
    rows = body.rows[: min(size, len(body.rows) - totals * is_whole)]
    rows += end.rows[max(len(end.rows) - size // 4, len(rows) * is_whole) : len(end.rows) - totals]
    return Layout(
        dialect=dialect,
        names=names,
        fields=fields
        if fields > len(names) and not any(c.strip() for c in body.rows[0][len(names) :])
        else len(names),
        fewest_fields=fewest,
        header=top.records.where(slice(header.first, header.body)),
        names_line=None if header.main is None else header.main - header.first,
        row_names=header.row_names,
        start=first,
        stop=stop,
        sample=[fitted(row, len(names)) for row in rows if fewest <= len(row)],
        totals=[fitted(row, len(names)) for row in end.rows[len(end.rows) - totals :]],
        row_bytes=float(body.records.ends[-1] - first) / len(body.rows),
    )


def fitted(row: Row, width: int) -> Row:
    return row if len(row) == width else (row + [""] * width)[:width]


def _head(text: Text, skipped: int) -> bytes:
    """Whole lines from the top: enough to see the data, however wide it is."""
    data, lines = bytearray(), 0
    for chunk in Dialect(ONE_COLUMN).chunks(text, text.start, text.stored.size, HEAD):
        data += chunk.data
        lines += max(chunk.data.count(b"\n"), chunk.data.count(b"\r")) * bool(chunk.data.strip())
        if lines > skipped + (50 if len(data) < 4 << 20 else 3):
            break
    return bytes(data)


def _dialect(head: bytes, suffix: str, options: ReadOptions, notes: list[str]) -> Dialect:
    if options.sep is None:
        return find_dialect(head, suffix, options.decimal, notes)
    sep = given_separator(options.sep)
    return aligned_dialect(head) if sep == ALIGNED else Dialect(sep)


def _part(text: Text, data: bytes, offset: int, dialect: Dialect, line: int, which: slice) -> _Part:
    records = dialect.records(data)
    places = np.flatnonzero(dialect.is_row(data, records))[which]
    records = records.where(places)
    rows = [dialect.cells(text.decode(record)) for record in records.of(data)]
    return _Part(Records(*(part + offset for part in records)), rows, (places + line).tolist())


def _tail(text: Text, dialect: Dialect, first: int, extra: int) -> _Part:
    """The last rows. A start inside a quoted field can garble them, so they only ever serve as hints."""
    length = HEAD // 4
    while True:
        offset = max(text.stored.size - length, first)
        data = text.stored.read(offset, length)
        skip = 0 if offset == first else len(data.splitlines()[0])
        part = _part(text, data[skip:], offset + skip, dialect, 0, slice(-60 - extra, None))
        if len(part.rows) > extra + 5 or offset == first or length > 64 << 20:
            return part
        length *= 8


def _footer_rows(end: _Part, width: int, options: ReadOptions, notes: list[str]) -> int:
    if options.footer_rows is not None:
        return min(options.footer_rows, len(end.rows))
    after_gap = [place > 0 and line > end.lines[place - 1] + 1 for place, line in enumerate(end.lines)]
    if found := footer.count_footnotes(end.rows, after_gap, width):
        notes.append(f"Skipped {count(found, 'line')} of remarks below the data (--footer-rows 0 overrules)")
    return found


def _used_names(header: Header, rows: list[Row], is_whole: bool) -> tuple[list[str], int]:
    """The names without the empty columns that a separator at the end of each line makes, and the fewest
    fields that a row may have."""
    names = list(header.names)
    used = len(names)
    while used > 1 and not names[used - 1] and not any(len(r) >= used and r[used - 1].strip() for r in rows):
        used -= 1
    if header.main is None:
        return names, len(names)
    return (names[:used] if is_whole else names), used
