"""Which sheet of a workbook is wanted, and its cells."""

import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, NamedTuple

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from farout.errors import InputError, unknown
from farout.io.storage import Stored, complaint
from farout.io.workbook.package import Package, formula_notes, rectangle
from farout.wording import listing

Grid = list[list[Any]]
NUMBER_TYPES = (int, float, timedelta)
TOP_ROWS = 300  # that show what a sheet holds
# calamine lays out the whole rectangle around the values, at 32 bytes a cell, empty or not.
FREE_CELLS, CELLS_PER_BYTE = 2_000_000, 4


class Merge(NamedTuple):
    """Cells that are merged down a column, by their places in the grid."""

    column: int
    rows: range


class Sheet(NamedTuple):
    name: str
    top: int  # empty rows above the grid
    grid: Grid  # as calamine gives it
    merges: list[Merge]
    durations: Mapping[Any, timedelta]  # for the cells that calamine leaves as text
    is_xlsx: bool
    others: list[str]  # the names of the workbook's other sheets


def read_sheet(stored: Stored, wanted: str | None, notes: list[str]) -> Sheet:
    with _guarded(stored.name):
        data = stored.read(0, stored.size)
        package = Package(data, stored.name)
        book = _open(data, package, stored.name)
        shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        chosen = None
        for name in [_find_sheet(wanted, book.sheet_names)] if wanted else shown or book.sheet_names:
            xml = package.sheet_xml(name)
            sheet = _load(book, name, package, xml)
            grid: Grid = sheet.to_python(preserve_errors=True)
            # A cover sheet has no numbers to speak of.
            has_data = sum(type(cell) in NUMBER_TYPES for row in grid[:TOP_ROWS] for cell in row) > 2
            if grid and (has_data or not chosen):
                chosen = name, sheet, grid, xml
            if has_data:
                break
        if not chosen:
            raise InputError(f"{f'Sheet {wanted!r} of ' if wanted else ''}{stored.name} is empty.")
        name, sheet, grid, xml = chosen
        spans, durations = package.ods_extras(name) if package.is_ods else (sheet.merged_cell_ranges, {})
    others = [other for other in book.sheet_names if other != name]
    if others and not wanted:
        notes.append(f"Read sheet {name!r}, not {listing(others)} (--sheet overrules)")
    notes += formula_notes(xml)
    top, left = sheet.start or (0, 0)
    merges = [
        Merge(column - left, rows)
        for (first, column), (last, _) in spans
        if len(rows := range(first - top, min(last + 1 - top, len(grid)))) > 1
        and first >= top
        and 0 <= column - left < len(grid[0])
    ]
    return Sheet(name, top, grid, merges, durations, bool(xml), others)


def _open(data: bytes, package: Package, name: str) -> CalamineWorkbook:
    try:
        return CalamineWorkbook.from_filelike(io.BytesIO(data))
    except CalamineError as error:
        if package.has_password():  # given bytes, calamine says only that it knows no such format
            raise InputError(f"{name} is protected by a password. Save a copy without one.") from error
        raise


def _load(book: CalamineWorkbook, name: str, package: Package, xml: bytes) -> CalamineSheet:
    most = FREE_CELLS + CELLS_PER_BYTE * package.size
    if (cells := rectangle(xml, most)) <= most:
        sheet = book.get_sheet_by_name(name, load_merged_cells=not package.is_ods)
        if (cells := sheet.height * sheet.width) <= most:
            return sheet
    raise InputError(
        f"Sheet {name!r} spreads its values over {cells:,} cells, nearly all empty. "
        "Delete the stray ones (Ctrl+End goes to the last), or copy the table to a new workbook."
    )


def _find_sheet(wanted: str, names: list[str]) -> str:
    known = {str(place): name for place, name in enumerate(names, 1)}
    known |= {name.strip().casefold(): name for name in names}
    if wanted.strip().casefold() not in known:
        raise unknown("sheet", wanted, names)
    return known[wanted.strip().casefold()]


@contextmanager
def _guarded(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except BaseException as error:
        # The libraries raise many kinds of error on a damaged file, and a Rust panic is no Exception.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        reason = complaint(error)
        raise InputError(f"{name} can't be read as a workbook ({reason}). Save the sheet as CSV.") from error
