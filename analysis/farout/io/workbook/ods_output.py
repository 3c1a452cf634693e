"""OpenDocument spreadsheets, with the cells that an Excel workbook would have."""

import re
import zipfile
from datetime import date, time, timedelta
from html import escape
from typing import Any, BinaryIO

from farout.io.conversion import Conversion
from farout.io.workbook.xlsx_output import FILL, INK, cell_looks, sheet_name, sheet_rows
from farout.table.buffers import timedelta_text

_TYPE = "application/vnd.oasis.opendocument.spreadsheet"
_URN = "urn:oasis:names:tc:opendocument:xmlns"
_MANIFEST = f"""<manifest:manifest xmlns:manifest="{_URN}:manifest:1.0" manifest:version="1.2">
<manifest:file-entry manifest:full-path="/" manifest:media-type="{_TYPE}"/>
<manifest:file-entry manifest:full-path="content.xml" manifest:media-type="text/xml"/>
{{}}</manifest:manifest>"""
_SETTINGS_ENTRY = '<manifest:file-entry manifest:full-path="settings.xml" manifest:media-type="text/xml"/>'
_WRONG = (
    f'<style:table-cell-properties fo:background-color="{FILL}"/><style:text-properties fo:color="{INK}"/>'
)
# Without the style, a spreadsheet may show 26 hours as 02:00:00.
_START = f"""<office:document-content xmlns:office="{_URN}:office:1.0" office:version="1.2"
    xmlns:table="{_URN}:table:1.0" xmlns:text="{_URN}:text:1.0"
    xmlns:style="{_URN}:style:1.0" xmlns:number="{_URN}:datastyle:1.0"
    xmlns:fo="{_URN}:xsl-fo-compatible:1.0"
><office:automatic-styles><number:time-style style:name="hours" number:truncate-on-overflow="false"
><number:hours/><number:text>:</number:text><number:minutes number:style="long"
/><number:text>:</number:text><number:seconds number:style="long"/></number:time-style
><style:style style:name="clock" style:family="table-cell" style:data-style-name="hours"
/><style:style style:name="header" style:family="table-cell"><style:text-properties fo:font-weight="bold"
/></style:style><style:style style:name="wrong" style:family="table-cell">{_WRONG}</style:style
><style:style style:name="wrongclock" style:family="table-cell" style:data-style-name="hours"
>{_WRONG}</style:style></office:automatic-styles
><office:body><office:spreadsheet><table:table table:name="{{}}">"""
_END = "</office:spreadsheet></office:body></office:document-content>"
_FILTER = """<table:database-ranges><table:database-range table:name="__Anonymous_Sheet_DB__0"
    table:display-filter-buttons="true" table:target-range-address="'{0}'.A1:'{0}'.{1}"
/></table:database-ranges>"""
_FROZEN_HEADER = f"""<office:document-settings xmlns:office="{_URN}:office:1.0" office:version="1.2"
    xmlns:config="{_URN}:config:1.0" xmlns:ooo="http://openoffice.org/2004/office"
><office:settings><config:config-item-set config:name="ooo:view-settings"
><config:config-item-map-indexed config:name="Views"><config:config-item-map-entry
><config:config-item-map-named config:name="Tables"><config:config-item-map-entry config:name="{{}}"
><config:config-item config:name="VerticalSplitMode" config:type="short">2</config:config-item
><config:config-item config:name="VerticalSplitPosition" config:type="int">1</config:config-item
><config:config-item config:name="PositionBottom" config:type="int">1</config:config-item
></config:config-item-map-entry></config:config-item-map-named></config:config-item-map-entry
></config:config-item-map-indexed></config:config-item-set></office:settings></office:document-settings>"""


def write_ods(conversion: Conversion, file: BinaryIO) -> None:
    from xlsxwriter.utility import xl_rowcol_to_cell

    name, looks = escape(sheet_name(conversion)), cell_looks(conversion)
    content = zipfile.ZipInfo("content.xml")
    content.compress_type = zipfile.ZIP_DEFLATED
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo("mimetype"), _TYPE)
        manifest = _MANIFEST.format(_SETTINGS_ENTRY if looks else "")
        archive.writestr(zipfile.ZipInfo("META-INF/manifest.xml"), manifest)
        if looks:
            archive.writestr(zipfile.ZipInfo("settings.xml"), _FROZEN_HEADER.format(name))
        with archive.open(content, "w") as xml:
            xml.write(_START.format(name).encode())
            for number, row in enumerate(sheet_rows(conversion)):
                cells = "".join(_cell(value, looks.get((number, n), "")) for n, value in enumerate(row))
                xml.write(f"<table:table-row>{cells}</table:table-row>".encode(errors="replace"))
            corner = xl_rowcol_to_cell(len(conversion), len(conversion.names) - 1)
            xml.write(f"</table:table>{_FILTER.format(name, corner) if looks else ''}{_END}".encode())


def _cell(value: Any, look: str) -> str:
    look += "clock" if isinstance(value, time | timedelta) else ""
    start = f'<table:table-cell table:style-name="{look}"' if look else "<table:table-cell"
    if value is None:
        return f"{start}/>"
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
        typed = f'"time" office:time-value="{period}"'
    lines = escape(re.sub("[\0-\x08\x0b-\x1f]", "", text)).split("\n")
    paragraphs = "".join(f"<text:p>{line}</text:p>" for line in lines)
    return f"{start} office:value-type={typed}>{paragraphs}</table:table-cell>"
