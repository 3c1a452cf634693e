"""The log of a cleaning: each change to a row, and then each other line that the output lacks."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from heapq import merge
from typing import NamedTuple

from farout.arrays import blocks
from farout.clean.plan import DONE, Plan
from farout.io.cleaned import GAP, Cleaned
from farout.io.delimited.exact_copy import is_copied
from farout.io.delimited.lines import NonRow
from farout.io.delimited.records import ALIGNED, inert, quoted
from farout.io.delimited.text_table import Delimited
from farout.io.folder.concatenation import Folder
from farout.io.folder.parts import opened
from farout.io.json.json_table import JsonRecords
from farout.io.writing import COPY
from farout.table.source import Row, Source

_BLOCK = 4096  # rows that are fetched at a time
_LEFT_OUT = "(left out)"


class Entry(NamedTuple):
    row: int  # from 1
    column: str
    old: str
    new: str
    reason: str


class Log:
    def __init__(self, plan: Plan, kind: str) -> None:
        """`kind` is the output's format, or COPY if each file keeps its own."""
        self._plan, self._cleaned, self._table, self._kind = plan, plan.cleaned, plan.table, kind
        source = plan.table.source
        self._folder = source if isinstance(source, Folder) else None
        self._sources = [p.source for p in self._folder.parts for _ in p.files] if self._folder else [source]

    def lines(self) -> Iterator[bytes]:
        yield _line([*Entry._fields, *(["file", "file_row"] if self._folder else [])])
        for entry in merge(self._edits(), self._whole_rows(), key=lambda entry: entry.row):
            yield _line([*map(str, (*entry, *(self._table.source.origin(entry.row - 1) or ())))])
        for file, text, reason in self._omissions():
            yield _line(["", "", text, _LEFT_OUT, reason, *([file, ""] if self._folder else [])])

    def _edits(self) -> Iterator[Entry]:
        for block in blocks(len(self._cleaned.edits.rows), _BLOCK):
            edits = self._cleaned.edits.where(block)
            olds, reasons = self._table.cells(edits.rows.tolist()), self._plan.edit_reasons(block)
            for (row, column, new), cells, reason in zip(edits.each(0), olds, reasons, strict=True):
                text = self._cleaned.text(column, new, cells[column]) or self._blank(row, column, cells)
                yield Entry(row + 1, self._table.names[column], cells[column], text, reason)

    def _blank(self, row: int, column: int, cells: Row) -> str:
        """A blanked cell, as the output has it."""
        source = self._sources[bisect_right(self._folder.first_rows, row) - 1 if self._folder else 0]
        if self._kind == COPY and isinstance(source, Delimited):
            if source.dialect.sep == ALIGNED or source.list_sep:
                return GAP
            cells = cells[: len(source.header)]  # without a folder's partitions
        elif self._kind not in ("csv", "tsv", "xlsx", "ods"):
            return ""
        news = {place: new for _, place, new in self._cleaned.edits_in(slice(row, row + 1)).each(0)}
        is_emptied = all(news.get(place, cell.strip()) == "" for place, cell in enumerate(cells))
        return GAP if is_emptied and column == min(news) and not self._cleaned.added else ""

    def _whole_rows(self) -> Iterator[Entry]:
        plan, table = self._plan, self._table
        hits = plan.hits[plan.are_dropped] if plan.changes_cells else plan.hits
        for block in blocks(len(hits), _BLOCK):
            findings = plan.result.explain(hits[block])
            for found, cells in zip(findings, table.cells([f.row - 1 for f in findings]), strict=True):
                old = cells[table.place(found.column)]
                done = DONE["drop" if found.row - 1 in plan.dropped else plan.action]
                yield Entry(found.row, found.column, old, f"({done})", found.reason)

    def _omissions(self) -> Iterator[tuple[str, str, str]]:
        """The file, the text and the reason of all that is no row and is not written."""
        for number, (name, source, cleaned) in enumerate(self._files()):
            kept = cleaned.kept(slice(None))
            is_whole = not (cleaned.added or len(cleaned.edits.rows)) and (kept is None or kept.all())
            if is_whole and self._folder and self._kind == COPY and not source.sheet:
                continue  # the file is copied as it is
            # A folder's workbooks are written as new workbooks.
            is_copy = self._kind == COPY and not (self._folder and source.sheet)
            has_header = number == 0 or self._kind == COPY
            yield from ((name, *omitted) for omitted in _omitted(source, cleaned, is_copy, has_header))

    def _files(self) -> Iterator[tuple[str, Source, Cleaned]]:
        """Each file's name, its own source, and its share of the changes."""
        cleaned, options = self._cleaned, self._table.options
        if self._folder is None:
            yield "", self._table.source, cleaned
            return
        files = ((part, file) for part in self._folder.parts for file in part.files)
        for number, (part, file) in enumerate(files):
            rows = slice(*self._folder.first_rows[number : number + 2])
            source: Source | None = part.source
            if part.files[1:] and isinstance(source, Delimited):
                source = part.like_first(file, rows.stop - rows.start, options) or opened(file, options)
            if source:
                share = replace(
                    cleaned,
                    flagged=cleaned.flagged[rows],
                    edits=cleaned.edits_in(rows),
                    remaining=cleaned.kept(rows),
                )
                yield file.name, source, share


def _omitted(source: Source, cleaned: Cleaned, is_copy: bool, has_header: bool) -> Iterator[tuple[str, str]]:
    if isinstance(source, JsonRecords) and not is_copy:
        for path, text in source.other_members():
            yield text, f"{'.'.join(map(str, path))} is not part of the table"
    if isinstance(source, Delimited):
        for line in source.other_lines():
            if is_copy:
                is_written = line.is_above_data or is_copied(line.kind, cleaned)
            else:
                is_written = line.is_above_data and line.kind is NonRow.NAMES and has_header
            if not is_written:
                yield line.text, f"{line.where} is {line.kind.value}"
        yield from ((name, "another sheet of the workbook") for name in source.other_sheets)


def _line(cells: list[str]) -> bytes:
    return (",".join(quoted(inert(cell), ",") for cell in cells) + "\n").encode(errors="replace")
