"""The parts of a text file, worked out from its first and last records."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from farout.errors import InputError, NoRows
from farout.io.delimited.header import Header, find_header
from farout.io.delimited.lines import count_footnotes
from farout.io.delimited.non_rows import NonRows
from farout.io.delimited.records import ALIGNED, ONE_COLUMN, Dialect, Records, fitted
from farout.io.delimited.separator import aligned_dialect, find_dialect, given_separator
from farout.io.delimited.totals import TotalSigns, sum_labels, total_signs
from farout.io.text import HEAD, MAX_RECORD, Text
from farout.messages import Option, overrulable
from farout.spec import ReadOptions
from farout.table.source import Row, check_width, sample_size
from farout.wording import count

_HEAD_ROWS, TAIL_ROWS = 300, 60  # only these first and last rows show the layout
_ENOUGH_LINES, _ENOUGH_LONG_LINES, _LONG_HEAD = 50, 3, 4 << 20  # a head of so many bytes needs fewer lines
_ENOUGH_TAIL_ROWS = 5
_SEP_LINE = re.compile(rb'"?sep=([^\r\n])"?[,;\t]*(\r\n|\r|\n)', re.IGNORECASE)


class TextLayout(NamedTuple):
    dialect: Dialect
    names: list[str]
    fields: int  # in a usual row; any past the names are empty
    named_fields: int  # a row with fewer is short
    fewest_fields: int  # in the rows of the sample; an unfinished last line with fewer is cut off
    header: Header
    header_lines: Records  # by their place in the file
    non_rows: NonRows
    start: int  # of the data
    stop: int
    sample: list[Row]
    total_signs: TotalSigns
    totals: list[Row]  # the last rows, if they look like totals
    last_totals: int  # where those start
    row_bytes: float


@dataclass(frozen=True)
class _Excerpt:
    """The records of a stretch of the file that are not blank."""

    records: Records  # by their place in the file
    rows: list[Row]
    lines: list[int]

    def __getitem__(self, which: slice) -> "_Excerpt":
        return _Excerpt(self.records.where(which), self.rows[which], self.lines[which])

    def without(self, non_rows: NonRows) -> "_Excerpt":
        kept = [place for place, row in enumerate(self.rows) if not non_rows.kind_of(row)]
        rows, lines = [self.rows[place] for place in kept], [self.lines[place] for place in kept]
        return _Excerpt(self.records.where(np.array(kept, int)), rows, lines)


def _first_part(
    text: Text, suffix: str, options: ReadOptions, notes: list[str]
) -> tuple[Dialect, _Excerpt, bool]:
    """The dialect, the first records, and whether those are all."""
    data, start, line = _head(text, options.header_row or 0), text.start, 1
    if declared := _SEP_LINE.match(data):
        if options.sep is None:
            notes.append(
                overrulable(f"The first line sets the separator to {declared[1].decode('latin-1')!r}", "sep")
            )
            options = replace(options, sep=declared[1].decode("latin-1"))
        data, start, line = data[declared.end() :], start + declared.end(), 2
    if options.header_row and options.header_row > line:
        starts = Dialect(given_separator(options.sep or "none")).records(data).starts
        if options.header_row - line >= len(starts):
            raise InputError(Option("header_row", options.header_row), f" is past the end of {text.name}.")
        skip = int(starts[options.header_row - line])
        data, start, line = data[skip:], start + skip, options.header_row
    dialect = replace(
        _dialect(text.as_utf8(data), suffix, options, notes), keep_empty=options.keep_empty_rows
    )
    top = _part(text, data, start, dialect, line, slice(_HEAD_ROWS))
    if not top.rows:
        raise NoRows(f"{text.name} is empty.")
    check_width(max(map(len, top.rows)), text.name)
    return dialect, top, start + len(data) == text.stored.size and len(top.rows) < _HEAD_ROWS


def find_layout(text: Text, suffix: str, options: ReadOptions, notes: list[str]) -> TextLayout:
    dialect, top, is_whole = _first_part(text, suffix, options, notes)
    end = top if is_whole else _tail(text, dialect, int(top.records.starts[0]), options.footer_rows or 0)
    header = find_header(top.rows, top.lines, options, text.name, notes)
    body = top[header.body :]
    first = int(top.records.ends[header.body - 1] if header.body else top.records.starts[0])
    end = end[int(np.searchsorted(end.records.starts, first)) :]
    kept = len(end.rows) - _footer_rows(end, len(header.names), options, notes)
    stop = int(end.records.starts[kept]) if kept < len(end.rows) else text.stored.size
    non_rows = NonRows(text, dialect, header, top.rows)
    end = end[:kept].without(non_rows)
    body = body[: int(np.searchsorted(body.records.starts, stop))].without(non_rows)
    if not body.rows:
        raise NoRows(
            f"{text.name} has no rows of data, only a header. If that line is data, use ",
            Option("header_row", 0),
            ".",
        )
    names, named_fields = _used_names(header, body.rows, is_whole)
    signs = total_signs(body.rows, end.rows, len(names))
    totals = end[len(end.rows) - signs.last_rows :] if options.footer_rows != 0 else end[:0]
    last_totals = int(totals.records.starts[0]) if totals.rows else stop
    rows = _sample(body, end[: len(end.rows) - len(totals.rows)], last_totals, sample_size(len(names)))
    is_padded = not "".join(body.rows[0][len(names) :]).strip()
    return TextLayout(
        dialect=dialect,
        names=names,
        fields=max(len(body.rows[0]), len(names)) if is_padded else len(names),
        named_fields=named_fields,
        fewest_fields=min(map(len, [*body.rows[:-1], *end.rows[:-1]]), default=named_fields),
        header=header,
        header_lines=top.records.where(slice(header.first, header.body)),
        non_rows=non_rows,
        start=first,
        stop=stop,
        sample=[fitted(row, len(names)) for row in rows],
        total_signs=signs,
        totals=[fitted(row, len(names)) for row in totals.rows],
        last_totals=last_totals,
        row_bytes=float(body.records.ends[-1] - first) / len(body.rows),
    )


def _sample(body: _Excerpt, end: _Excerpt, stop: int, size: int) -> list[Row]:
    """The first rows before `stop`, and the last, without any that may be subtotals."""
    body = body[: max(min(size, int(np.searchsorted(body.records.starts, stop))), 1)]
    seen = int(np.searchsorted(end.records.starts, body.records.ends[-1]))
    rows = body.rows + end.rows[max(len(end.rows) - size // 4, seen) :]
    return [row for row, label in zip(rows, sum_labels(rows), strict=True) if not label] or rows


def _head(text: Text, skipped: int) -> bytes:
    """Whole lines from the top: enough to see the data, however wide it is."""
    data, lines = bytearray(), 0
    for chunk in Dialect(ONE_COLUMN).chunks(text, text.start, text.stored.size, HEAD):
        data += chunk.data
        lines += max(chunk.data.count(b"\n"), chunk.data.count(b"\r")) if chunk.data.strip() else 0
        if lines > skipped + (_ENOUGH_LINES if len(data) < _LONG_HEAD else _ENOUGH_LONG_LINES):
            break
    return bytes(data)


def _dialect(head: bytes, suffix: str, options: ReadOptions, notes: list[str]) -> Dialect:
    if options.sep is None:
        return find_dialect(head, suffix, options.decimal, notes)
    sep = given_separator(options.sep)
    return aligned_dialect(head) if sep == ALIGNED else Dialect(sep)


def _part(text: Text, data: bytes, offset: int, dialect: Dialect, line: int, which: slice) -> _Excerpt:
    records = dialect.records(data)
    places = np.flatnonzero(dialect.is_row(data, records))[which]
    records = records.where(places)
    rows = [dialect.cells(text.decode(record)) for record in records.of(data)]
    return _Excerpt(Records(*(part + offset for part in records)), rows, (places + line).tolist())


def _tail(text: Text, dialect: Dialect, first: int, extra: int) -> _Excerpt:
    """The last rows. A start inside a quoted field can garble them, so they only ever serve as hints."""
    length = HEAD // 4
    while True:
        offset = max(text.stored.size - length, first)
        data = text.stored.read(offset, length)
        skip = 0 if offset == first else len(data.splitlines()[0])
        text.notice(data[skip:])
        part = _part(text, data[skip:], offset + skip, dialect, 0, slice(-TAIL_ROWS - extra, None))
        if len(part.rows) > extra + _ENOUGH_TAIL_ROWS or offset == first or length > MAX_RECORD:
            return part
        length *= 8


def _footer_rows(end: _Excerpt, width: int, options: ReadOptions, notes: list[str]) -> int:
    if options.footer_rows is not None:
        return min(options.footer_rows, len(end.rows))
    after_gap = [place > 0 and line > end.lines[place - 1] + 1 for place, line in enumerate(end.lines)]
    if found := count_footnotes(end.rows, after_gap, width):
        notes.append(
            overrulable(f"Skipped {count(found, 'line')} of remarks below the data", "footer_rows", 0)
        )
    return found


def _used_names(header: Header, rows: list[Row], is_whole: bool) -> tuple[list[str], int]:
    """The names without the empty columns that a separator at the end of each line makes, and how many
    fields a row needs to fill the rest."""
    names = list(header.names)
    used = len(names)
    while used > 1 and not names[used - 1] and not any(len(r) >= used and r[used - 1].strip() for r in rows):
        used -= 1
    if header.main is None:
        return names, len(names)
    return (names[:used] if is_whole else names), used
