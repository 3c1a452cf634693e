"""Which sheet of a workbook is wanted, and its cells: from calamine, and from the file's own parts."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, NamedTuple
from xml.etree.ElementTree import fromstring, iterparse

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from farout.errors import InputError, unknown
from farout.io.storage import Stored, complaint
from farout.messages import overrulable
from farout.wording import count, listing

Grid = list[list[Any]]
NUMBER_TYPES = (int, float, timedelta)
TOP_ROWS = 300  # these show what a sheet holds
# calamine lays out the whole rectangle around the values, at 32 bytes a cell, empty or not.
FREE_CELLS, CELLS_PER_BYTE = 2_000_000, 4
MAX_UNPACKED = 2 << 30
Span = tuple[tuple[int, int], tuple[int, int]]  # the first and last cell, as row and column from 0

_TRUSTED = 1 << 20  # past this many bytes, a sheet's stated extent is trusted, to save a search
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_DURATION = re.compile(rb'time-value="((-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?)"')
# The stream that holds an encrypted xlsx; and the FilePass record, which follows an xls file's first.
_ENCRYPTED = re.compile(
    "EncryptedPackage".encode("utf-16-le") + rb"|\x09\x08\x10\0.{16}(?:\x86\0\0\0)?\x2f\0", re.DOTALL
)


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


class Package:
    """The parts of an xlsx, xlsb or ods file. An xls file has none."""

    def __init__(self, data: bytes, name: str) -> None:
        self._data, self._parts, self.size = data, {}, len(data)
        if data.startswith(b"PK"):
            self._archive = zipfile.ZipFile(io.BytesIO(data))
            self._parts = {_plain_path(part.filename): part for part in self._archive.infolist()}
            self.size = sum(part.file_size for part in self._archive.infolist())
            if not any(re.search(r"^content\.xml$|(^|/)workbook\.(xml|bin)$", path) for path in self._parts):
                raise InputError(f"{name} is a zip archive, not a workbook. Unzip it first.")
        if self.size > MAX_UNPACKED:
            size = f"{self.size / (1 << 30):.1f} GB, past the limit of {MAX_UNPACKED >> 30} GB"
            raise InputError(f"{name} unpacks to {size}. Save the sheet as CSV.")
        self.is_ods = "content.xml" in self._parts

    def _read(self, path: str) -> bytes:
        part = self._parts.get(_plain_path(path))
        return self._archive.read(part) if part else b""

    def has_password(self) -> bool:
        if self._parts:
            return b"encryption-data" in self._read("META-INF/manifest.xml")
        return bool(_ENCRYPTED.search(self._data))

    def sheet_xml(self, name: str) -> bytes:
        """An xlsx sheet's source; nothing in other formats."""
        books = (path for path in self._parts if posixpath.basename(path) == "workbook.xml")
        folder = posixpath.dirname(next(books, ""))
        book, links = (self._read(f"{folder}/{part}") for part in ("workbook.xml", "_rels/workbook.xml.rels"))
        if not (book and links):
            return b""
        sheets = [sheet for sheet in fromstring(book).iterfind(".//{*}sheet") if sheet.get("name") == name]
        ids = [value for sheet in sheets for key, value in sheet.items() if key.endswith("}id")]
        targets = [link.attrib["Target"] for link in fromstring(links) if link.get("Id") in ids]
        return self._read(posixpath.join(folder, targets[0])) if targets else b""

    def ods_extras(self, name: str) -> tuple[list[Span], dict[Any, timedelta]]:
        """A sheet's merged cells; and the durations, by the text that calamine gives for the longer ones."""
        content = self._read("content.xml")
        durations = {}
        for text, minus, *parts in _DURATION.findall(content):
            seconds = sum(
                float(part or 0) * unit for part, unit in zip(parts, (86400, 3600, 60, 1), strict=True)
            )
            durations[text.decode()] = timedelta(seconds=-seconds if minus else seconds)
        return (_ods_merges(content, name) if b"rows-spanned" in content else []), durations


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
        notes.append(overrulable(f"Read sheet {name!r}, not {listing(others)}", "sheet"))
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


def _plain_path(path: str) -> str:
    return path.replace("\\", "/").lstrip("/").lower()


def _ods_merges(content: bytes, name: str) -> list[Span]:
    spans: list[Span] = []
    row = 0
    for _, element in iterparse(io.BytesIO(content)):
        if element.tag == f"{_TABLE}table":
            if element.get(f"{_TABLE}name") == name:
                break
            spans, row = [], 0
        elif element.tag == f"{_TABLE}table-row":
            column = 0
            for cell in element:
                if (rows := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
                    spans.append(((row, column), (row + rows - 1, column)))
                column += int(cell.get(f"{_TABLE}number-columns-repeated", 1))
            row += int(element.get(f"{_TABLE}number-rows-repeated", 1))
            element.clear()
    return spans


def rectangle(xml: bytes, most: int) -> int:
    """The cells in the rectangle around an xlsx sheet's values; or a bound on them within `most`."""
    stated = re.search(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]+)(\d+)"', xml[:4096])
    if stated and len(xml) > _TRUSTED and (area := _column_number(stated[1]) * int(stated[2])) <= most:
        return area
    cells = re.findall(rb' r="([A-Z]+)(\d+)"[^>/]*>(?!\s*</)', xml)
    columns = [_column_number(letters) for letters in {letters for letters, _ in cells}]
    rows = [int(row) for row in {row for _, row in cells}]
    return (max(columns) - min(columns) + 1) * (max(rows) - min(rows) + 1) if cells else 0


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def formula_notes(xml: bytes) -> list[str]:
    """calamine gives a formula with no saved result as an empty cell."""
    results = re.findall(rb"</f>\s*(?:<v>([^<]*))?", xml)
    unsaved = results.count(b"") - len(re.findall(rb't="str"[^>]*><f[^<]*</f><v(?:/>|></v>)', xml))
    if unsaved > 0 or (len(results) > 1 and set(results) == {b"0"}):  # some programs save 0 for every one
        formulas = count(unsaved if unsaved > 0 else len(results), "formula")
        advice = "open the workbook in a spreadsheet and save it again"
        return [f"Found {formulas} with no saved result: {advice}"]
    return []
