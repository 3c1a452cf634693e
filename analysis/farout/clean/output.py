"""Write a table with its outliers flagged, dropped, extracted, blanked, capped or fixed."""

import os
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from farout.clean.plan import Changes, Plan
from farout.errors import InputError
from farout.io.atomic import Inputs, atomic, atomic_folder, check_destination, check_folder
from farout.io.recognition import suffix_of
from farout.io.writing import COPY, format_for, write, write_folder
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
    """Write to a path, whose extension picks the format, or to standard output for "-".

    A table of several files goes to a folder of copies, if the path names one.
    """
    table, inputs = result.original, result.original.inputs
    if log is not None and Path(os.path.realpath(log)).is_relative_to(os.path.realpath(output)):
        raise InputError("The log and the output can't go to the same place. Give each its own name.")
    is_folder = bool(table.source.file_names) and names_folder(output)
    # A shell's pattern may have matched only one file today.
    lone = Path(table.path.name) if table.path and not is_folder and _has_slash(output) else None
    kind = COPY if is_folder else format_for(table, lone or Path(output))
    suffixes = (suffix_of(Path(name))[1:] for name in table.source.file_names if is_folder)
    is_csv = not {"csv", "tsv"}.isdisjoint([table.source.format if kind == COPY else kind, *suffixes])
    plan = Plan(result, action, explain=explain, is_csv=is_csv)
    with ExitStack() as files:
        log_file = None if log is None else files.enter_context(atomic(log, force=force, inputs=inputs))
        if is_folder:
            folder = atomic_folder(output, table.source.file_names, force=force, inputs=inputs)
            writing = partial(write_folder, plan.cleaned, files.enter_context(folder))
        elif lone:
            create = files.enter_context(atomic_folder(output, [lone.name], force=force, inputs=inputs))
            writing = partial(write, plan.cleaned, kind, files.enter_context(create(lone.name)), lone)
        else:
            file = files.enter_context(atomic(output, force=force, inputs=inputs))
            writing = partial(write, plan.cleaned, kind, file, Path(output))
        if log_file:
            from farout.clean.log import Log

            log_file.writelines(Log(plan, kind).lines())
            log_file.flush()  # a failure here must stop the output too
        notes = writing()
    return plan.changes(*notes)


def names_folder(output: str | Path) -> bool:
    """Whether it is one, ends with a slash, or is a new name with no extension."""
    path = Path(output)
    is_new = str(output) != "-" and not path.suffix and not os.path.lexists(path)
    return is_new or path.is_dir() or _has_slash(output)


def _has_slash(output: str | Path) -> bool:
    return str(output).endswith(("/", os.sep))


def check_output(output: str | Path, *, is_several: bool, inputs: Inputs, force: bool) -> None:
    """Refuse before the work what could not be written after it."""
    check = check_folder if _has_slash(output) or (is_several and names_folder(output)) else check_destination
    check(output, inputs=inputs, force=force)
