"""Write a table with its outliers flagged, dropped, extracted, blanked or capped."""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from farout.atomic import atomic
from farout.clean.plan import Changes, Plan
from farout.errors import InputError
from farout.formats.delimited.records import quoted
from farout.formats.writing import COPY, format_for, write
from farout.formulas import inert
from farout.result import Result


def preview(result: Result, action: str) -> Changes:
    """What `clean` would change."""
    return Plan(result, action).changes()


def clean(
    result: Result,
    output: str | Path,
    action: str = "flag",
    *,
    explain: bool = False,
    log: str | Path | None = None,
    force: bool = False,
) -> Changes:
    """Write to a path, whose extension picks the format, or to standard output for "-"."""
    inputs = [result.table.path or "-"]
    if log is not None and os.path.realpath(log) == os.path.realpath(output):
        raise InputError("The log and the output can't go to the same place. Give each its own name.")
    kind = format_for(result.table, Path(output))
    is_csv = (result.table.source.format if kind == COPY else kind) in ("csv", "tsv")
    plan = Plan(result, action, explain=explain, is_csv=is_csv)
    with ExitStack() as files:
        log_file = None if log is None else files.enter_context(atomic(log, force=force, inputs=inputs))
        file = files.enter_context(atomic(output, force=force, inputs=inputs))
        if log_file:
            log_file.writelines(_log(plan))
            log_file.flush()  # a failure here must stop the output too
        notes = write(plan.cleaned, kind, file, Path(output))
    return plan.changes(*notes)


def _log(plan: Plan) -> Iterator[bytes]:
    yield b"row,column,old,new,reason\n"
    for entry in plan.entries():
        yield (",".join(quoted(inert(cell), ",") for cell in entry) + "\n").encode(errors="replace")
