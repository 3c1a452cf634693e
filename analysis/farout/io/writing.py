"""Which format an output gets, and who writes it. Each package is imported only when it is needed."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from typing import BinaryIO

import pyarrow as pa

from farout.errors import InputError
from farout.io.cleaned import Cleaned
from farout.io.recognition import suffix_of
from farout.io.storage import COMPRESSIONS, complaint
from farout.table import Table

GZIP_LEVEL = 4
COPY = "copy"  # text that is written as it came
# By a source's format: a function of the Cleaned table and the source, which yields bytes.
_COPIERS = {
    **dict.fromkeys(["csv", "tsv", "aligned"], "delimited.exact_copy:delimited_copy"),
    **dict.fromkeys(["json", "jsonl"], "json.json_output:json_copy"),
}
# By an output's format: a function of a Conversion and a file.
_WRITERS = {
    "csv": "delimited.csv_output:write_csv",
    "tsv": "delimited.csv_output:write_tsv",
    "json": "json.json_output:write_json",
    "jsonl": "json.json_output:write_lines",
    "parquet": "arrow.parquet:write_parquet",
    "arrow": "arrow.columnar:write_arrow",
    "xlsx": "workbook.xlsx_output:write_xlsx",
    "ods": "workbook.ods_output:write_ods",
}
_ALIASES = {"tab": "tsv", "ndjson": "jsonl", "pq": "parquet", "feather": "arrow", "ipc": "arrow"}
_OTHER_KINDS = re.compile(
    r"xls[mb]?|xlt[xm]?|numbers|pdf|docx?|odt|rtf|pptx?|odp|html?|xml|ya?ml|toml|png|jpe?g|gif|svg|webp|tiff?"
    r"|zip|xz|7z|rar|tar|tgz|lz4|db|sqlite3?|duckdb|mdb|accdb|dbf|sql|orc|avro|h5|hdf5?|nc|npy|npz|pkl|pickle"
    r"|mat|rds|rda|rdata|dta|sav|sas7bdat|xpt"
)


def format_for(table: Table, output: Path) -> str:
    """A format's name, or COPY."""
    if refusal := _refusal(output):
        raise InputError(f"{refusal}. Use .csv, .csv.gz, .parquet or .xlsx.")
    own, suffix = table.source.format, suffix_of(output)
    name = _ALIASES.get(suffix[1:], suffix[1:])
    is_alike = own in _COPIERS and table.path is not None and suffix == suffix_of(table.path)
    if name not in _WRITERS:
        return COPY if own in _COPIERS else "csv"
    # A .csv file with tabs in it stays one.
    return COPY if name == own or (is_alike and _COPIERS.get(name) == _COPIERS[own]) else name


def _refusal(output: Path) -> str | None:
    """Why no file of this name can be written, if that is so."""
    for last in (output.suffix.lower(), suffix_of(output)):
        if _OTHER_KINDS.fullmatch(last[1:]) and last not in COMPRESSIONS:
            return f"farout doesn't write {last} files"
    return None


def write(cleaned: Cleaned, kind: str, file: BinaryIO, output: Path) -> list[str]:
    """Write the table, compressed if the output's name says so. Returns notes on what it lacks."""
    source = cleaned.table.source
    notes = source.left_out(is_copy=kind == COPY, is_changed=cleaned.is_changed)
    with _compressed(file, COMPRESSIONS.get(output.suffix.lower())) as packed:
        if kind == COPY:
            packed.writelines(resolve_name(f"farout.io.{_COPIERS[source.format]}")(cleaned, source))
            return notes
        from farout.io.conversion import Conversion

        conversion = Conversion(cleaned)
        try:
            resolve_name(f"farout.io.{_WRITERS[kind]}")(conversion, packed)
        except (pa.ArrowNotImplementedError, pa.ArrowInvalid, pa.ArrowTypeError) as error:
            reason = complaint(error)
            raise InputError(f"Can't write this table as {kind} ({reason}). Try another format.") from error
        return notes + conversion.notes


def write_folder(cleaned: Cleaned, create: Callable[[str], BinaryIO]) -> list[str]:
    """Write each of a folder's files in its own format. Returns notes on what they lack."""
    from farout.io.folder.copy import cleaned_files

    notes = []
    for file, own in cleaned_files(cleaned):
        with create(file.name) as output:
            if own is None:
                output.writelines(file.stored().pieces())
            else:
                notes += write(own, _own_format(own.table), output, file.path)
    return list(dict.fromkeys(notes))


def _own_format(table: Table) -> str:
    from farout.io.arrow.columnar import Columnar
    from farout.io.arrow.parquet import Parquet

    if refusal := _refusal(Path(table.name)):
        raise InputError(f"{refusal}, so it can't copy {table.name}. Write one table instead.")
    by_name = format_for(table, Path(table.name))
    if isinstance(table.source, Columnar):
        return "parquet" if isinstance(table.source, Parquet) else "arrow"
    return by_name if table.source.sheet else COPY


@contextmanager
def _compressed(file: BinaryIO, compression: str | None) -> Iterator[BinaryIO]:
    if not compression:
        yield file
    elif compression == "gzip":  # Arrow would take level 9, which saves a tenth in six times the time
        import gzip

        with gzip.GzipFile("", "wb", GZIP_LEVEL, file, mtime=0) as packed:
            yield pa.PythonFile(packed, "w")  # which tells a workbook's writer that it can't go back
    else:  # The stream closes what it writes to, so it gets a descriptor of its own.
        with (
            os.fdopen(os.dup(file.fileno()), "wb") as raw,
            pa.CompressedOutputStream(raw, compression) as stream,
        ):
            yield stream
