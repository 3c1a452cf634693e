"""Excel and OpenDocument. A sheet becomes CSV, so that titles, units and totals are found in one way."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from functools import cached_property
from itertools import accumulate

from python_calamine import CellError

from farout.io.delimited.layout import TAIL_ROWS, find_layout
from farout.io.delimited.lines import count_footnotes
from farout.io.delimited.records import fitted, quoted
from farout.io.delimited.text_table import Delimited
from farout.io.storage import Stored, spool
from farout.io.text import Text
from farout.io.workbook.sheet import NUMBER_TYPES, TOP_ROWS, Grid, Sheet, read_sheet
from farout.spec import ReadOptions
from farout.table.buffers import timedelta_text
from farout.table.shapes import Kind, kinds_of
from farout.table.source import Row, plain
from farout.wording import listing


class Workbook(Delimited):
    def __init__(self, stored: Stored, options: ReadOptions) -> None:
        notes: list[str] = []
        self._sheet = sheet = read_sheet(stored, options.sheet, notes)
        self.sheet, options = sheet.name, replace(options, sep=",")
        self.other_sheets = sheet.others
        grid = _values(sheet)
        lines = list(map(_line, grid))
        if options.footer_rows is None:
            _shorten_remarks(grid, lines)

        def text() -> Text:
            return Text(spool([b"\n" * sheet.top + b"".join(lines)], stored.name), "utf-8", notes)

        if sheet.merges:  # a merged title or name stays in one cell, so the data is found first
            layout = find_layout(text(), ".csv", options, [])
            data = _data_rows(sheet, lines, layout.start, layout.stop)
            notes += _fill_merges(sheet, grid, data, layout.names, layout.totals)
            for row in data:
                lines[row] = _line(grid[row])
        super().__init__(text(), ".csv", options, notes)
        self._typed = {
            c for row in grid[:TOP_ROWS] for c, cell in enumerate(row) if type(cell) is float and cell % 1
        }
        self._grid, self._line_starts = grid, list(accumulate(map(len, lines), initial=sheet.top))

    @cached_property
    def _rows(self) -> list[int]:
        return [bisect_left(self._line_starts, offset) for offset in self.row_offsets().tolist()]

    def typed_cells(self, rows: slice) -> Grid:
        cells = (self._grid[row][: len(self.header)] for row in self._rows[rows])
        return [[None if cell == "" else plain(cell) for cell in row] for row in cells]

    def left_out(self, *, is_copy: bool, is_changed: bool) -> list[str]:
        only_values = "The output is a new table of values only: no formulas, formatting or other sheets"
        return [only_values, *super().left_out(is_copy=is_copy, is_changed=is_changed)]

    def _line_name(self, line: int, offset: int) -> str:
        return f"row {self._sheet.top + bisect_left(self._line_starts, offset) + 1} of the sheet"

    def is_typed(self, column: int) -> bool:
        return column in self._typed

    def digest_cells(self, rows: Sequence[int]) -> list[Row]:
        """A merged value only in its first cell, durations as Python prints them, and errors only in xlsx."""

        def cell(value: object) -> str:
            if isinstance(value, CellError) and not self._sheet.is_xlsx:
                return ""
            return str(value) if isinstance(value, timedelta) else _text(value)

        return [fitted(list(map(cell, self._sheet.grid[self._rows[row]])), len(self.header)) for row in rows]


def _values(sheet: Sheet) -> Grid:
    """A copy of the grid, with errors as their text and durations as such."""
    grid = [[cell.value if type(cell) is CellError else cell for cell in row] for row in sheet.grid]
    if sheet.durations:  # ods has one type for times and durations: only a long or negative one shows which
        for column in {c for row in grid for c, cell in enumerate(row) if cell in sheet.durations}:
            for row in grid:
                if isinstance(cell := row[column], time):
                    row[column] = datetime.combine(datetime.min, cell) - datetime.min
                else:
                    row[column] = sheet.durations.get(cell, cell)
    return grid


def _data_rows(sheet: Sheet, lines: list[bytes], start: int, stop: int) -> list[int]:
    """The rows of the grid that are not empty and lie within these bytes of the CSV."""
    offsets = accumulate(map(len, lines), initial=sheet.top)
    return [
        row
        for row, (line, offset) in enumerate(zip(lines, offsets, strict=False))
        if start <= offset < stop and line != b"\n"
    ]


def _fill_merges(
    sheet: Sheet, grid: Grid, data: list[int], names: Sequence[str], totals: Sequence[Row]
) -> list[str]:
    """Give each of the data's rows the value that is merged over it; and say so."""
    filled, counted = set[int](), set[int]()
    for column, rows in sheet.merges:
        value = grid[rows.start][column]
        if value == "" or rows.start < data[0] or column >= len(names):
            continue
        is_number = type(value) in NUMBER_TYPES
        if is_number and Kind.NUMBER in kinds_of([row[column] for row in totals]):
            continue  # a number with a total is an amount, and to repeat it would multiply it
        for place in range(bisect_left(data, rows.start + 1), bisect_left(data, rows.stop)):
            if sheet.grid[data[place]][column] != "":
                break  # pandas writes ods merges that run on over the next one
            grid[data[place]][column] = value
            (counted if is_number else filled).add(column)
    return [
        note.format(listing([names[column] or f"column_{column + 1}" for column in sorted(columns)]))
        for note, columns in (
            ("Merged cells in {} hold their value in each of their rows", filled - counted),
            ("Merged numbers in {} stand in each of their rows, and so count more than once", counted),
        )
        if columns
    ]


def _shorten_remarks(grid: Grid, lines: list[bytes]) -> None:
    """Take the padding off remarks under the table, which makes them the short lines that they are in CSV."""
    last = [row for row, line in enumerate(lines) if line != b"\n"][-TAIL_ROWS:]
    after_gap = [row > 0 and lines[row - 1] == b"\n" for row in last]
    rows = []
    for row, is_apart in zip(last, after_gap, strict=True):
        cells = list(map(_text, grid[row]))
        is_text = all(isinstance(cell, (str, date) if is_apart else str) for cell in grid[row])
        rows.append([cell for cell in cells if cell.strip()] if is_text else cells)
    for back in range(1, count_footnotes(rows, after_gap, len(grid[0])) + 1):
        lines[last[-back]] = _line(rows[-back])


def _line(row: Sequence[object]) -> bytes:
    cells = [quoted(value, ",") if type(value) is str else _text(value) for value in row]
    return (",".join(cells) if "".join(cells).strip(" \t\x1a") else "").encode(errors="replace") + b"\n"


def _text(value: object) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, bool):
        return str(value).upper()
    return timedelta_text(value) if isinstance(value, timedelta) else str(value)
