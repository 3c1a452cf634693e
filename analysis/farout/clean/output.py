"""Write a table with its outliers flagged, dropped, extracted, blanked or capped."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, cast

import numpy as np
import pyarrow as pa

from farout.arrays import blocks
from farout.atomic import atomic
from farout.clean.plan import Changes, Plan
from farout.errors import InputError
from farout.formats.delimited.reader import Delimited
from farout.formats.delimited.records import ALIGNED, quoted
from farout.formats.opening import suffix_of
from farout.formats.storage import COMPRESSIONS
from farout.formulas import inert
from farout.table import Table

if TYPE_CHECKING:
    from farout.formats.json.reader import JsonRecords
    from farout.result import Result

_FORMATS = {
    **{
        suffix: suffix[1:]
        for suffix in (".csv", ".tsv", ".json", ".jsonl", ".parquet", ".arrow", ".xlsx", ".ods")
    },
    ".tab": "tsv",
    ".ndjson": "jsonl",
    ".pq": "parquet",
    ".feather": "arrow",
    ".ipc": "arrow",
}
_READ_ONLY = (".xls", ".xlsm", ".xlsb", ".zip", ".xz")


def preview(result: "Result", action: str) -> Changes:
    """What `clean` would change."""
    return Plan(result, action).changes()


def clean(
    result: "Result",
    output: str | Path,
    action: str = "flag",
    *,
    explain: bool = False,
    log: str | Path | None = None,
    force: bool = False,
) -> Changes:
    """Write to a path, whose extension picks the format, or to standard output for "-"."""
    table = result.table
    inputs = [table.path or "-"]
    if log is not None and os.path.realpath(log) == os.path.realpath(output):
        raise InputError("The log and the output can't go to the same place. Give each its own name.")
    kind = _format(table, Path(output))
    plan = Plan(result, action, explain=explain)
    with ExitStack() as files:
        log_file = None if log is None else files.enter_context(atomic(log, force=force, inputs=inputs))
        file = files.enter_context(atomic(output, force=force, inputs=inputs))
        if log_file:
            log_file.writelines(_log(plan))
            log_file.flush()  # a failure here must stop the output too
        with _compressed(file, COMPRESSIONS.get(Path(output).suffix.lower())) as packed:
            _write(plan, kind, packed)
    return plan.changes(*_notes(plan, kind))


def _format(table: Table, output: Path) -> str:
    """A format's name, or "copy" for text that is written as it came."""
    source, suffix = table.source, suffix_of(output)
    if suffix in _READ_ONLY:
        raise InputError(f"farout doesn't write {suffix} files. Use .xlsx, .csv, .csv.gz or .parquet.")
    asked = _FORMATS.get(suffix)
    is_alike = table.path is not None and suffix == suffix_of(table.path)
    if source.format == "workbook":
        return asked if asked and asked != "csv" else "copy"  # its source is CSV
    if isinstance(source, Delimited):
        own = "tsv" if source.dialect.sep == "\t" else None if source.dialect.sep == ALIGNED else "csv"
        return asked if asked and asked != own and not (is_alike and asked in ("csv", "tsv")) else "copy"
    if source.format in ("json", "jsonl"):
        return asked if asked and asked != source.format and not is_alike else "copy"
    return asked or "csv"


def _write(plan: Plan, kind: str, file: BinaryIO) -> None:
    source = plan.table.source
    if kind == "copy" and isinstance(source, Delimited):
        from farout.formats.delimited.copy import DelimitedCopy

        file.writelines(DelimitedCopy(plan, source).pieces())
    elif kind == "copy":
        from farout.formats.json.copy import json_copy

        file.writelines(json_copy(plan, cast("JsonRecords", source)))
    else:
        from farout.formats import batches as columnar
        from farout.formats import rows as rowwise
        from farout.formats.workbook import writer as sheets

        writers: dict[str, Callable[[Plan, BinaryIO], None]] = {
            "csv": partial(columnar.write_separated, sep=","),
            "tsv": partial(columnar.write_separated, sep="\t"),
            "parquet": columnar.write_parquet,
            "arrow": columnar.write_arrow,
            "json": partial(rowwise.write_json, lines=False),
            "jsonl": partial(rowwise.write_json, lines=True),
            "xlsx": sheets.write_xlsx,
            "ods": sheets.write_ods,
        }
        try:
            writers[kind](plan, file)
        except (pa.ArrowNotImplementedError, pa.ArrowInvalid, pa.ArrowTypeError) as error:
            reason = str(error).partition("\n")[0][:120]
            raise InputError(f"Can't write this table as {kind} ({reason}). Try another format.") from error


@contextmanager
def _compressed(file: BinaryIO, compression: str | None) -> Iterator[BinaryIO]:
    if not compression:
        yield file
        return
    # The stream closes what it writes to, so it gets a descriptor of its own.
    with os.fdopen(os.dup(file.fileno()), "wb") as raw, pa.CompressedOutputStream(raw, compression) as stream:
        yield stream


def _notes(plan: Plan, kind: str) -> list[str]:
    source, notes = plan.table.source, []
    if source.format == "workbook":
        notes.append("The output is a new table of values only: no formulas, formatting or other sheets")
    if isinstance(source, Delimited) and source.totals:
        from farout.formats.delimited.copy import keeps_totals

        if kind != "copy":
            notes.append("The totals are left out")
        elif not keeps_totals(plan):
            notes.append("The totals are left out, since they would no longer add up")
    return notes


def _log(plan: Plan) -> Iterator[bytes]:
    yield b"row,column,old,new,reason\n"
    table, is_cells = plan.table, plan.action in ("blank", "cap")
    hits = plan.edits.hits if is_cells else plan.hits
    fate = {"flag": "(flagged)", "drop": "(dropped)", "extract": "(extracted)"}.get(plan.action, "")
    for block in blocks(len(hits), 4096):
        rows, lines = hits.rows[block].tolist(), []
        values = plan.edits.values[block].tolist() if is_cells else [np.nan] * len(rows)
        for row, cells, value, why in zip(
            rows, table.cells(rows), values, plan.result.explain(hits[block]), strict=True
        ):
            old = cells[column := table.place(why.column)]
            entry = (str(row + 1), why.column, old, fate or plan.text(column, value, old), why.reason)
            lines.append(",".join(quoted(inert(cell), ",") for cell in entry) + "\n")
        yield "".join(lines).encode(errors="replace")
