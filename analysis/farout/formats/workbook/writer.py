"""Workbooks of one sheet, with values only. Text is always written as text, never as a formula."""

import re
import tempfile
import zipfile
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from html import escape
from itertools import chain
from typing import Any, BinaryIO

from farout.errors import InputError
from farout.formats.cleaned import GAP
from farout.formats.conversion import Conversion, strict
from farout.table.buffers import timedelta_text

SHEET_ROWS, SHEET_COLUMNS, CELL_LENGTH = 1_048_576, 16_384, 32_767
_FORMATS = {datetime: "yyyy-mm-dd hh:mm:ss", date: "yyyy-mm-dd", time: "hh:mm:ss", timedelta: "[h]:mm:ss"}
_ODS_TYPE = "application/vnd.oasis.opendocument.spreadsheet"
_URN = "urn:oasis:names:tc:opendocument:xmlns"
_ODS_MANIFEST = f"""<manifest:manifest xmlns:manifest="{_URN}:manifest:1.0" manifest:version="1.2">
<manifest:file-entry manifest:full-path="/" manifest:media-type="{_ODS_TYPE}"/>
<manifest:file-entry manifest:full-path="content.xml" manifest:media-type="text/xml"/>
</manifest:manifest>"""
# Without the style, a spreadsheet may show 26 hours as 02:00:00.
_ODS_START = f"""<office:document-content xmlns:office="{_URN}:office:1.0" office:version="1.2"
    xmlns:table="{_URN}:table:1.0" xmlns:text="{_URN}:text:1.0"
    xmlns:style="{_URN}:style:1.0" xmlns:number="{_URN}:datastyle:1.0"
><office:automatic-styles><number:time-style style:name="hours" number:truncate-on-overflow="false"
><number:hours/><number:text>:</number:text><number:minutes number:style="long"
/><number:text>:</number:text><number:seconds number:style="long"/></number:time-style
><style:style style:name="clock" style:family="table-cell" style:data-style-name="hours"
/></office:automatic-styles><office:body><office:spreadsheet><table:table table:name="{{}}">"""


class _Exact(float):
    """XlsxWriter formats a number with 16 digits, and a double may need 17."""

    def __format__(self, _: str) -> str:
        return repr(self).upper()


def _sheet_rows(conversion: Conversion) -> Iterator[list[Any]]:
    """The names and the rows, in types that a spreadsheet holds exactly."""
    names, rows = conversion.names, len(conversion)
    if rows >= SHEET_ROWS or len(names) > SHEET_COLUMNS:
        limit = f"{SHEET_ROWS - 1:,} rows and {SHEET_COLUMNS:,} columns"
        raise InputError(f"A sheet holds {limit}, not {rows:,} and {len(names):,}. Write CSV or Parquet.")
    gap_column = conversion.cleaned.gap_column
    for row in chain([names], conversion.rows()):
        values = [_sheet_value(strict(value)) for value in row]
        if gap_column is not None and all(value in (None, "") for value in values):
            values[gap_column] = GAP
        yield values


def _sheet_value(value: Any) -> Any:
    is_exact = not isinstance(value, int) or abs(value) < 1e15
    is_moment = (
        isinstance(value, tuple(_FORMATS))
        and not getattr(value, "tzinfo", None)
        and getattr(value, "year", 1900) >= 1900
    )
    if value is None or is_moment or (isinstance(value, int | float) and is_exact):
        return value
    if len(text := str(value)) > CELL_LENGTH:
        raise InputError(
            f"A spreadsheet's cell holds {CELL_LENGTH:,} characters, not {len(text):,}. Write CSV or Parquet."
        )
    return text


def write_xlsx(conversion: Conversion, file: BinaryIO) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    with tempfile.TemporaryDirectory() as folder:
        book = Workbook(file, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        book.set_properties({"created": datetime(2000, 1, 1)})  # the same input gives the same bytes
        sheet = book.add_worksheet(_sheet_name(conversion))
        formats = {kind: book.add_format({"num_format": form}) for kind, form in _FORMATS.items()}
        for number, row in enumerate(_sheet_rows(conversion)):
            for column, value in enumerate(row):
                if isinstance(value, str):  # `write` would make a formula or a link of some texts
                    if value.startswith("<r>") and value.endswith("</r>"):  # and these would go in as markup
                        sheet.write_rich_string(number, column, value[:1], value[1:2], value[2:])
                    else:
                        sheet.write_string(number, column, value)
                elif isinstance(value, float):
                    sheet.write_number(number, column, _Exact(value))
                elif value is not None:
                    style = next((style for kind, style in formats.items() if isinstance(value, kind)), None)
                    sheet.write(number, column, value, style)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None


def _sheet_name(conversion: Conversion) -> str:
    return re.sub(r"[][:*?/\\']", " ", conversion.source.sheet)[:31].strip() or "Sheet1"


def write_ods(conversion: Conversion, file: BinaryIO) -> None:
    content = zipfile.ZipInfo("content.xml")
    content.compress_type = zipfile.ZIP_DEFLATED
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo("mimetype"), _ODS_TYPE)
        archive.writestr(zipfile.ZipInfo("META-INF/manifest.xml"), _ODS_MANIFEST)
        with archive.open(content, "w") as xml:
            xml.write(_ODS_START.format(escape(_sheet_name(conversion))).encode())
            for row in _sheet_rows(conversion):
                cells = "".join(map(_ods_cell, row))
                xml.write(f"<table:table-row>{cells}</table:table-row>".encode(errors="replace"))
            xml.write(b"</table:table></office:spreadsheet></office:body></office:document-content>")


def _ods_cell(value: Any) -> str:
    if value is None:
        return "<table:table-cell/>"
    text, typed = str(value), '"string"'
    if isinstance(value, bool):
        text, typed = text.upper(), f'"boolean" office:boolean-value="{text.lower()}"'
    elif isinstance(value, int | float):
        typed = f'"float" office:value="{text}"'
    elif isinstance(value, date):
        typed = f'"date" office:date-value="{value.isoformat()}"'
    elif isinstance(value, time | timedelta):
        text = timedelta_text(value) if isinstance(value, timedelta) else text
        hours, minutes, seconds = text.removeprefix("-").split(":")
        period = f"{'-' if text[0] == '-' else ''}PT{hours:0>2}H{minutes}M{seconds}S"
        typed = f'"time" office:time-value="{period}" table:style-name="clock"'
    lines = escape(re.sub("[\0-\x08\x0b-\x1f]", "", text)).split("\n")
    paragraphs = "".join(f"<text:p>{line}</text:p>" for line in lines)
    return f"<table:table-cell office:value-type={typed}>{paragraphs}</table:table-cell>"
