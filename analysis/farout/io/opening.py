"""From what the user names to a Table: a file, several files, a database, or data in memory."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeGuard

from farout.errors import InputError
from farout.io.recognition import TABLE_SUFFIXES, WILD, engine_of, source_for, suffix_of
from farout.io.storage import open_stored, refuse_table_formats
from farout.io.unpacking import unpacked
from farout.messages import Option
from farout.spec import FromRecipe, ReadOptions
from farout.table.table import Table

_DEFAULTS = ReadOptions()
_TABLE_NAME = re.compile(rf"\.(?:{TABLE_SUFFIXES})$|/[^/]*\*", re.IGNORECASE)
_ADDRESS = re.compile(r"[a-z][\w+:.-]+://", re.IGNORECASE)


def read_table(data: object, options: ReadOptions = _DEFAULTS) -> Table:
    """Open a path, a pattern, a list of those, "-", "sample:NAME", a database's address, or data in memory.

    Columns are read on demand.
    """
    _check(options)
    if _are_paths(data):
        return read_given(list(map(os.fsdecode, data)), options)
    if not isinstance(data, str | os.PathLike):
        from farout.io.arrow.in_memory import from_memory

        _refuse_queries("The data", options)
        return Table(from_memory(data), "data", None, options)
    if data == "":  # as from a shell variable that is not set; it is not the current folder
        raise InputError("The input's name is empty. Give a file, a folder or a database.")
    if isinstance(data, str) and _ADDRESS.match(data):
        from farout.io.database.fetching import read_server

        return read_server(data, options)
    path = None if data == "-" else Path(os.fsdecode(data))
    if isinstance(data, str) and data.startswith("sample:"):
        from farout.samples import sample_path

        path = sample_path(data.removeprefix("sample:"))
    if path and is_several([str(path)]):
        return _read_folder([str(path)], options)
    stored = open_stored(path)
    refuse_table_formats([path] if path else [])
    if path and path.is_file() and (engine := engine_of(stored.read(0, 16))):
        from farout.io.database.fetching import read_file

        stored.file.close()  # now, since closing it later would release the engine's locks on the file
        return read_file(engine, path, options)
    stored, inner_name = unpacked(stored)
    opener = partial(source_for, stored, suffix_of(Path(inner_name)), options)
    table = Table(opener, stored.name, path, options)
    _refuse_queries(stored.name, options)
    return table


def read_reference(data: object, options: ReadOptions) -> Table:
    """A table to compare with, which may be a file though the options name a database's table or query."""
    is_database = isinstance(data, str) and bool(_ADDRESS.match(data))
    if isinstance(data, str | os.PathLike) and os.path.isfile(data):  # noqa: PTH113 (never raises)
        is_database = bool(engine_of(open_stored(Path(os.fsdecode(data))).read(0, 16)))
    return read_table(data, options if is_database else replace(options, table=None, query=None))


def read_given(words: Sequence[str], options: ReadOptions) -> Table:
    """Open the table that a command's arguments name."""
    _check(options)
    return _read_folder(words, options) if words[1:] else read_table(words[0], options)


def is_several(words: Sequence[str]) -> bool:
    """Whether these stand for any number of files."""
    word = words[0]
    is_pattern = WILD.search(word) and not os.path.lexists(word) and not _ADDRESS.match(word)
    return bool(words[1:] or is_pattern or os.path.isdir(word))  # noqa: PTH112 (never raises)


def inputs_of(words: Sequence[str]) -> Sequence[str | Path]:
    """What `Table.inputs` will be, with nothing read."""
    if not is_several(words):
        return words
    from farout.io.folder.discovery import list_files

    return list_files(words).paths


def _are_paths(data: object) -> TypeGuard[Sequence[str | os.PathLike[str]]]:
    """Whether a list names files. It may be a column of text instead, such as ["12", "<0.5"]."""

    def is_path(item: object) -> bool:
        if not isinstance(item, str):
            return isinstance(item, os.PathLike)
        return bool(_TABLE_NAME.search(item) or (re.search(r"[^\W\d]", item) and os.path.lexists(item)))

    return isinstance(data, list | tuple) and bool(data) and all(map(is_path, data))


def _read_folder(words: Sequence[str], options: ReadOptions) -> Table:
    from farout.io.folder.concatenation import Folder
    from farout.io.folder.discovery import list_files

    found = list_files(words)
    _refuse_queries(found.name, options)
    return Table(partial(Folder, found, options), found.name, found.root, options)


def _refuse_queries(name: str, options: ReadOptions) -> None:
    """A recipe that was made on a database serves files too, so its own table or query is passed over."""
    for option, value in (("table", options.table), ("query", options.query)):
        if value is not None and not isinstance(value, FromRecipe):
            raise InputError(f"{name} is not a database. Leave out ", Option(option), ".")


def _check(options: ReadOptions) -> None:
    for name, least in (("header_row", 0), ("header_lines", 1), ("footer_rows", 0)):
        if (value := getattr(options, name)) is not None and value < least:
            raise InputError(Option(name), f" must be {least} or more, not {value}.")
    if options.decimal not in (None, ".", ","):
        raise InputError(Option("decimal"), f" must be '.' or ',', not {options.decimal!r}.")
    if options.date_order not in (None, "dmy", "mdy", "ymd"):
        raise InputError(Option("date_order"), f" must be dmy, mdy or ymd, not {options.date_order!r}.")
