"""Workbooks of one sheet, with values only. Text is always written as text, never as a formula."""

import re
import tempfile
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from functools import cache
from itertools import chain, product
from typing import Any, BinaryIO

import numpy as np

from farout.errors import InputError
from farout.io.cleaned import GAP
from farout.io.conversion import Conversion, strict
from farout.table.source import EXACT

SHEET_ROWS, SHEET_COLUMNS, CELL_LENGTH = 1_048_576, 16_384, 32_767
_FORMATS = {datetime: "yyyy-mm-dd hh:mm:ss", date: "yyyy-mm-dd", time: "hh:mm:ss", timedelta: "[h]:mm:ss"}
# Spreadsheets disagree on days before March 1900, and round the last second of 9999 up into the next year.
_FIRST_DAY, _LAST_MOMENT = date(1900, 3, 1), datetime(9999, 12, 31, 23, 59, 59)
MEASURED = 100  # these first rows and the flagged ones set the columns' widths
WIDEST, FILTER_BUTTON = 80, 4  # characters
FILL, INK = "#FFC7CE", "#9C0006"
_LOOKS: dict[str, dict[str, Any]] = {"header": {"bold": True}, "wrong": {"bg_color": FILL, "font_color": INK}}


class _Exact(float):
    """XlsxWriter formats a number with 16 digits, and a double may need 17."""

    def __format__(self, _: str) -> str:
        return repr(self).upper()


def sheet_rows(conversion: Conversion) -> Iterator[list[Any]]:
    """The names and the rows, in types that a spreadsheet holds exactly."""
    names, rows = conversion.names, len(conversion)
    if rows >= SHEET_ROWS or len(names) > SHEET_COLUMNS:
        limit = f"{SHEET_ROWS - 1:,} rows and {SHEET_COLUMNS:,} columns"
        raise InputError(f"A sheet holds {limit}, not {rows:,} and {len(names):,}. Write CSV or Parquet.")
    for number, row in enumerate(chain([names], conversion.rows()), -1):
        values = [_sheet_value(strict(value)) for value in row]
        is_empty = all(value in (None, "") for value in values)
        if is_empty and (column := conversion.cleaned.gap_column(number)) is not None:
            values[column] = GAP
        yield values


def _sheet_value(value: Any) -> Any:
    is_exact = not isinstance(value, int) or abs(value) < EXACT
    if value is None or _is_sheet_time(value) or (isinstance(value, int | float) and is_exact):
        return value
    if len(text := str(value)) > CELL_LENGTH:
        raise InputError(
            f"A spreadsheet's cell holds {CELL_LENGTH:,} characters, not {len(text):,}. Write CSV or Parquet."
        )
    return text


def _is_sheet_time(value: Any) -> bool:
    """Whether it is a date, time or duration that a spreadsheet shows as it is."""
    if getattr(value, "tzinfo", None):
        return False
    if isinstance(value, datetime):
        return value.date() >= _FIRST_DAY and value <= _LAST_MOMENT
    if isinstance(value, time):
        return value <= _LAST_MOMENT.time()
    return value >= _FIRST_DAY if isinstance(value, date) else isinstance(value, timedelta)


def write_xlsx(conversion: Conversion, file: BinaryIO) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    with tempfile.TemporaryDirectory() as folder:
        book = Workbook(file, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        book.set_properties({"created": datetime(2000, 1, 1)})  # the same input gives the same bytes
        sheet = book.add_worksheet(sheet_name(conversion))
        looks, is_report = cell_looks(conversion), conversion.cleaned.blamed is not None

        @cache
        def style(kind: type | None, look: str) -> Any:
            return book.add_format(({"num_format": _FORMATS[kind]} if kind else {}) | _LOOKS.get(look, {}))

        widths = [0] * len(conversion.names)
        for number, row in enumerate(sheet_rows(conversion)):
            for column, value in enumerate(row):
                kind = next((kind for kind in _FORMATS if isinstance(value, kind)), None)
                look = looks.get((number, column))
                _write_cell(sheet, number, column, value, style(kind, look) if kind or look else None)
            if is_report and (number < MEASURED or row[-1]):
                widths = [max(width, len(str(value))) for width, value in zip(widths, row, strict=True)]
        if is_report:
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, len(conversion), len(widths) - 1)
            for column, width in enumerate(widths):
                sheet.set_column(column, column, min(width, WIDEST) + FILTER_BUTTON)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None


def _write_cell(sheet: Any, row: int, column: int, value: Any, style: Any) -> None:
    if not isinstance(value, str):
        sheet.write(row, column, _Exact(value) if isinstance(value, float) else value, style)
    elif value.startswith("<r>") and value.endswith("</r>"):  # these would go in as markup
        sheet.write_rich_string(row, column, value[:1], value[1:2], value[2:], *filter(None, [style]))
    else:  # `write` would make a formula or a link of some texts
        sheet.write_string(row, column, value, style)


def cell_looks(conversion: Conversion) -> dict[tuple[int, int], str]:
    """The header and the offending cells of an explained table, by their row and column in the sheet."""
    cleaned = conversion.cleaned
    if cleaned.blamed is None:
        return {}
    rows, columns = cleaned.blamed()
    if (kept := cleaned.kept(slice(None))) is not None:
        rows, columns = np.cumsum(kept)[rows[kept[rows]]] - 1, columns[kept[rows]]
    header = dict.fromkeys(product([0], range(len(conversion.names))), "header")
    return header | dict.fromkeys(zip((rows + 1).tolist(), columns.tolist(), strict=True), "wrong")


def sheet_name(conversion: Conversion) -> str:
    return re.sub(r"[][:*?/\\']", " ", conversion.source.sheet)[:31].strip() or "Sheet1"
