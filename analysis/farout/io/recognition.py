"""Which reader a file needs. Its first bytes decide, so a wrong or missing file extension does no harm."""

import re
from dataclasses import replace
from pathlib import Path

from farout.errors import InputError
from farout.io.storage import COMPRESSIONS, Stored, spool
from farout.io.text import MAX_RECORD, Text
from farout.messages import Option, overrulable
from farout.spec import ReadOptions
from farout.table.source import Source

WILD = re.compile(r"[*?[]")  # in a pattern of paths
TABLE_SUFFIXES = (
    "[cpt]sv|tab|txt|dat|log|jsonl?|ndjson|parq(?:uet)?|pq|arrow|feather|ipc|xls[xmb]?|ods|gz|bz2|zst|xz|zip"
)
_NUMBER = rb"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?"
_ITEM = rb"(?:%s|NA|nan|NaN|-?inf)" % _NUMBER
_LIST = rb"\s*+%s([,;\t ]) *+(?:%s(?:\1 *+|(?=\s*+\Z))){2,}+\s*+\Z" % (_ITEM, _ITEM)
_OTHER_FILES = {
    b"%pdf": "a PDF",
    b"<!doctyp": "a web page",
    b"<html": "a web page",
    b"<?xml": "XML",
}


def suffix_of(path: Path) -> str:
    """The extension that names the format: .csv for data.CSV.gz."""
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path).suffix.lower()


def engine_of(start: bytes) -> str | None:
    """The database engine whose files start with these 16 bytes."""
    if start == b"SQLite format 3\0":
        return "sqlite"
    return "duckdb" if start[8:12] == b"DUCK" and b"\0" in start[12:] else None


def source_for(stored: Stored, suffix: str, options: ReadOptions) -> Source:
    start = stored.read(0, 16)
    if engine_of(start):
        raise InputError(f"{stored.name} is a database. Give it alone and unpacked, by its path.")
    if start.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        from farout.io.workbook.sheet_table import Workbook

        return Workbook(stored, options)
    if options.sheet:
        raise InputError(
            f"{stored.name} is not a workbook, so it has no sheets. Leave out ", Option("sheet"), "."
        )
    if re.match(rb"PAR1[\0-\x1f]|ARROW1\0\0|\xff{4}", start):
        from farout.io.arrow.columnar import read_arrow
        from farout.io.arrow.parquet import Parquet

        return Parquet(stored) if start.startswith(b"PAR1") else read_arrow(stored)
    for magic, kind in _OTHER_FILES.items():
        if start.lower().startswith(magic):
            raise InputError(
                f"{stored.name} is {kind}, which farout doesn't read. Give it as CSV, Parquet or xlsx."
            )
    return _text_source(stored, suffix, options)


def _text_source(stored: Stored, suffix: str, options: ReadOptions) -> Source:
    from farout.io.delimited.text_table import Delimited

    notes: list[str] = []
    text = Text(stored, options.encoding, notes)
    head = text.stored.read(text.start, 4096)
    if _is_json(head, suffix) and options.sep is None:
        from farout.io.json.json_table import JsonRecords

        return JsonRecords(text, suffix, notes)
    if options.header_row is None and options.sep is None and (sep := _split_list(text, head)):
        notes.append(overrulable("Read the one line of numbers as a column", "header_row", 0))
        source = Delimited(text, suffix, replace(options, sep="none", header_row=0), notes)
        source.list_sep = sep
        return source
    return Delimited(text, suffix, options, notes)


def _is_json(head: bytes, suffix: str) -> bool:
    if suffix in (".json", ".jsonl", ".ndjson"):
        return bool(re.search(rb"^[ \t]*[{[]", head, re.MULTILINE))
    return bool(re.match(rb'\s*(\[\s*)?\{\s*"|\s*\[\s*[-\d.eE]+\s*,', head))


def _split_list(text: Text, head: bytes) -> bytes:
    """If the text is one line of numbers, put each on a line of its own, and return their separator."""
    if not re.fullmatch(rb"\s*+[-+.\dNni][^\r\n]*+\s*+", head) or text.stored.size > MAX_RECORD:
        return b""
    data = text.stored.read(0, text.stored.size)
    found = re.compile(_LIST).match(data.replace(b",", b".") if b";" in head else data, text.start)
    if found:
        text.stored = spool([data.replace(found[1], b"\n")], text.name)
    return found[1] if found else b""
