"""From what the user names to a Table: a file, several files, a database, or data in memory."""

import os
import re
from functools import partial
from pathlib import Path

from farout.errors import InputError
from farout.formats.recognition import engine_of, source_for, suffix_of
from farout.formats.storage import open_stored
from farout.formats.unpacking import unpacked
from farout.spec import FromRecipe, ReadOptions
from farout.table.table import Table

_DEFAULTS = ReadOptions()
_ADDRESS = re.compile(r"[a-z][\w+:.-]+://", re.IGNORECASE)


def read_table(data: object, options: ReadOptions = _DEFAULTS) -> Table:
    """Open a path, "-" for standard input, "sample:NAME", a database's address, or data in memory.

    Columns are read on demand.
    """
    _check(options)
    if not isinstance(data, str | os.PathLike):
        from farout.formats.arrow.memory import from_memory

        _refuse_queries("The data", options)
        return Table(from_memory(data), "data", None, options)
    if isinstance(data, str) and _ADDRESS.match(data):
        from farout.formats.database.reader import read_server

        return read_server(data, options)
    path = None if data == "-" else Path(os.fsdecode(data))
    if isinstance(data, str) and data.startswith("sample:"):
        from farout.samples import sample_path

        path = sample_path(data.removeprefix("sample:"))
    stored = open_stored(path)
    if path and path.is_file() and (engine := engine_of(stored.read(0, 16))):
        from farout.formats.database.reader import read_file

        stored.file.close()  # now, since closing it later would release the engine's locks on the file
        return read_file(engine, path, options)
    stored, inner_name = unpacked(stored)
    opener = partial(source_for, stored, suffix_of(Path(inner_name)), options)
    table = Table(opener, stored.name, path, options)
    _refuse_queries(stored.name, options)
    return table


def _refuse_queries(name: str, options: ReadOptions) -> None:
    """A recipe that was made on a database serves files too, so its own table or query is passed over."""
    for option, value in (("--table", options.table), ("--query", options.query)):
        if value is not None and not isinstance(value, FromRecipe):
            raise InputError(f"{name} is not a database. Leave out {option}.")


def _check(options: ReadOptions) -> None:
    for name, least in (("header_row", 0), ("header_lines", 1), ("footer_rows", 0)):
        if (value := getattr(options, name)) is not None and value < least:
            raise InputError(f"--{name.replace('_', '-')} must be {least} or more, not {value}.")
    if options.decimal not in (None, ".", ","):
        raise InputError(f"--decimal must be '.' or ',', not {options.decimal!r}.")
    if options.date_order not in (None, "dmy", "mdy"):
        raise InputError(f"--date-order must be dmy or mdy, not {options.date_order!r}.")
