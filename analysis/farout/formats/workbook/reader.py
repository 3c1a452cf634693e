"""Excel and OpenDocument. A sheet becomes CSV, so that titles, units and totals are found in one way."""

import html
import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import accumulate
from typing import Any

from python_calamine import CalamineWorkbook, SheetVisibleEnum

from farout.errors import InputError, unknown
from farout.formats.delimited.reader import Delimited
from farout.formats.delimited.records import quoted
from farout.formats.storage import Stored, spool
from farout.formats.text import Text
from farout.spec import ReadOptions
from farout.wording import count, listing

MAX_UNPACKED = 2 << 30
Grid = list[list[Any]]
_ERROR_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*? t="e"[^>]*>(?:<f[^>]*>(?:[^<]*</f>)?)?<v>([^<]+)')


class Workbook(Delimited):
    format = "workbook"

    def __init__(self, stored: Stored, options: ReadOptions) -> None:
        notes: list[str] = []
        with _guarded(stored.name):
            self.sheet, blank_lines, grid = _read_sheet(stored, options.sheet, notes)
        lines = [b"\n"] * blank_lines + [_line(row) for row in grid]
        text = Text(spool([b"".join(lines)], stored.name), "utf-8", notes)
        super().__init__(text, ".csv", replace(options, sep=","), notes)
        self._typed = {
            c for row in grid[:300] for c, cell in enumerate(row) if type(cell) is float and cell % 1
        }
        starts = list(accumulate(map(len, lines), initial=0))[blank_lines:]
        self.values: Grid = [  # the data's rows, with the types that they have in the sheet
            row[: len(self.header)]
            for row, line, start in zip(grid, lines[blank_lines:], starts, strict=False)
            if self.layout.start <= start < self.layout.stop and line != b"\n"
        ]

    def is_typed(self, column: int) -> bool:
        return column in self._typed


def _line(row: list[Any]) -> bytes:
    cells = [_cell(value) for value in row]
    return (",".join(cells) if "".join(cells).strip(" \t\x1a") else "").encode(errors="replace") + b"\n"


def _cell(value: object) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, bool):
        return str(value).upper()
    return quoted(str(value), ",")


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
        reason = str(error).partition("\n")[0][:120]
        raise InputError(f"{name} can't be read as a workbook ({reason}). Save the sheet as CSV.") from error


def _read_sheet(stored: Stored, wanted: str | None, notes: list[str]) -> tuple[str, int, Grid]:
    """The sheet's name, the empty rows above its cells, and the cells."""
    data = io.BytesIO(stored.read(0, stored.size))
    archive = _archive(data, stored.name) if stored.read(0, 2) == b"PK" else None
    data.seek(0)
    book = CalamineWorkbook.from_filelike(data)
    shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    fallback = None
    for name in [_find_sheet(wanted, book.sheet_names)] if wanted else shown or book.sheet_names:
        xml = _sheet_xml(archive, name) if archive else b""
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        grid: Grid = sheet.to_python()
        # A cover sheet has no numbers to speak of.
        has_data = sum(type(cell) in (int, float) for row in grid[:300] for cell in row) > 2
        if grid and (has_data or not fallback):
            fallback = name, sheet.start or (0, 0), grid, xml
        if has_data:
            break
    if not fallback:
        raise InputError(f"{f'Sheet {wanted!r} of ' if wanted else ''}{stored.name} is empty.")
    name, (top, left), grid, xml = fallback
    if not wanted and (others := [other for other in book.sheet_names if other != name]):
        notes.append(f"Read sheet {name!r}, not {listing(others)} (--sheet overrules)")
    for letters, row, error in _ERROR_CELL.findall(xml) if b't="e"' in xml else ():
        grid[int(row) - 1 - top][_column_number(letters) - 1 - left] = error.decode()
    _note_formulas(xml, notes)
    return name, top, grid


def _archive(data: io.BytesIO, name: str) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(data)
    if not any(part.startswith("xl/") or part == "content.xml" for part in archive.namelist()):
        raise InputError(f"{name} is a zip archive, not a workbook. Unzip it first.")
    if (size := sum(part.file_size for part in archive.infolist())) > MAX_UNPACKED:
        raise InputError(
            f"{name} unpacks to {size / (1 << 30):.1f} GB, past the limit of 2 GB. Save the sheet as CSV."
        )
    return archive


def _find_sheet(wanted: str, names: list[str]) -> str:
    known = {str(place): name for place, name in enumerate(names, 1)}
    known |= {name.strip().casefold(): name for name in names}
    if wanted.strip().casefold() not in known:
        raise unknown("sheet", wanted, names)
    return known[wanted.strip().casefold()]


def _sheet_xml(archive: zipfile.ZipFile, name: str) -> bytes:
    """An xlsx sheet's source. calamine gives error cells, and formulas with no result, as empty."""
    if "xl/workbook.xml" not in archive.namelist():
        return b""
    sheets, links = (
        [
            dict(re.findall(r'(\w+)="([^"]*)"', tag))
            for tag in re.findall("<[^>]*>", archive.read(part).decode())
        ]
        for part in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
    )
    ids = [tag.get("id") for tag in sheets if "sheetId" in tag and html.unescape(tag.get("name", "")) == name]
    targets = [tag["Target"] for tag in links if tag.get("Id") in ids and "Target" in tag]
    return archive.read("xl/" + targets[0].removeprefix("/xl/")) if targets else b""


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _note_formulas(xml: bytes, notes: list[str]) -> None:
    results = re.findall(rb"</f>\s*(?:<v>([^<]*))?", xml)
    unsaved = results.count(b"") - len(re.findall(rb't="str"[^>]*><f[^<]*</f><v(?:/>|></v>)', xml))
    if unsaved > 0 or (len(results) > 1 and set(results) == {b"0"}):  # some programs save 0 for every one
        formulas = count(unsaved if unsaved > 0 else len(results), "formula")
        notes.append(
            f"Found {formulas} with no saved result: open the workbook in a spreadsheet and save it again"
        )
