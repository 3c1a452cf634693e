"""A workbook's own parts, for what calamine doesn't tell."""

import io
import posixpath
import re
import zipfile
from datetime import timedelta
from typing import Any
from xml.etree.ElementTree import fromstring, iterparse

from farout.errors import InputError
from farout.wording import count

MAX_UNPACKED = 2 << 30
Span = tuple[tuple[int, int], tuple[int, int]]  # the first and last cell, as row and column from 0

_TRUSTED = 1 << 20  # bytes of a sheet from which its stated extent saves a search of its cells
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_DURATION = re.compile(rb'time-value="((-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?)"')
# The stream that holds an encrypted xlsx; and the FilePass record, which follows an xls file's first.
_ENCRYPTED = re.compile(
    "EncryptedPackage".encode("utf-16-le") + rb"|\x09\x08\x10\0.{16}(?:\x86\0\0\0)?\x2f\0", re.DOTALL
)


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
