"""Fetches a table or a query from a database. The connection is closed before the Table is returned."""

import os
import re
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from pkgutil import resolve_name

import pyarrow as pa

from farout.errors import InputError, unknown
from farout.io.arrow.columnar import Columnar
from farout.io.database.addresses import for_driver, without_password
from farout.io.database.engine import ONE_SELECT, Engine, Relation
from farout.messages import Option
from farout.spec import FromRecipe, ReadOptions
from farout.table.table import Table
from farout.wording import count, listing
from farout.work import advance

_ENGINES = {"sqlite": "sqlite:Sqlite", "duckdb": "duck:Duck", "postgres": "postgres:Postgres"}
_CONNECT_SECONDS = "10"
_CLOSING = re.compile(r";(?:[;\s]|--[^\n]*+|/\*.*?\*/)*+\Z")
_SELECT = re.compile(r"(?is)(?:[\s(]|--[^\n]*+|/\*.*?\*/)*+(?:select|with|values|table|from|pivot|unpivot)\b")


def read_file(engine: str, path: Path, options: ReadOptions) -> Table:
    return _read(engine, str(path.absolute()), path.name, path, options)


def read_server(address: str, options: ReadOptions) -> Table:
    scheme = address.partition("://")[0]
    if not re.fullmatch(r"postgres(ql)?(\+\w+)?", scheme):  # SQLAlchemy's addresses name a driver too
        advice = "Give a file by its path, or a postgresql:// address."
        raise InputError(f"farout doesn't read {scheme}:// addresses. {advice}")
    patience = os.environ.get("PGCONNECT_TIMEOUT", _CONNECT_SECONDS)
    if not (uri := for_driver(address, connect_timeout=patience)):
        raise InputError("That address is not of the form postgresql://USER@HOST:PORT/DATABASE.")
    return _read("postgres", uri, without_password(address).partition("?")[0], None, options)


def _read(kind: str, address: str, name: str, path: Path | None, options: ReadOptions) -> Table:
    query = _query(options, name)
    engine: Engine = resolve_name(f"farout.io.database.{_ENGINES[kind]}")()

    def fetch() -> tuple[str, pa.Table]:
        try:
            with ExitStack() as closing:
                engine.connect(address, closing)
                origin = query or _relation(engine.relations(), options.table, name)
                return "query" if query else str(origin), engine.rows(origin)
        except (*engine.errors, pa.ArrowException, OSError) as error:
            reason = _reason(error)
        # Outside the handler, so that the driver's error, and the address in its frames, are not attached.
        raise InputError(f"Can't read {name}: {reason}.")

    label, rows = _interruptible(fetch, engine.cancel)
    name = f"{name} ({label})"
    if not len(rows):
        raise InputError(f"{name} has no rows.")
    return Table(partial(_source, rows, name, engine.respelled), name, path, options)


def _source(rows: pa.Table, name: str, respelled: Sequence[int]) -> Columnar:
    source = Columnar(rows, name, size=max(rows.get_total_buffer_size(), 1))
    source.respelled = respelled
    return source


def _query(options: ReadOptions, name: str) -> str | None:
    if options.sheet:
        raise InputError(
            f"{name} is a database, so it has no sheets. Name a table with ", Option("table"), "."
        )
    if options.query is None:
        return None
    if isinstance(options.query, FromRecipe):
        # Even a SELECT can call functions with the user's rights, and recipes are passed around.
        raise InputError(
            "The recipe holds a query, and farout runs only one that you give. Read it, then pass it with ",
            Option("query"),
            f": {options.query}",
        )
    if options.table is not None:
        raise InputError("Give ", Option("table"), " or ", Option("query"), ", not both.")
    if not _SELECT.match(options.query):  # for a clear message; each engine has its own guard
        raise InputError(ONE_SELECT)
    return _CLOSING.sub("", options.query)


def _relation(relations: Sequence[Relation], wanted: str | None, name: str) -> Relation:
    """Only a name that the database itself lists ever goes into SQL."""
    if not relations:
        raise InputError(f"{name} has no tables.")
    names = list(map(str, relations))
    if wanted is None:
        tables = [relation for relation in relations if relation.is_table] or relations
        if len(tables) > 1:
            choices = f"{count(len(names), 'table')}: {listing(names, 20)}"
            raise InputError(
                f"{name} has {choices}. Choose one with ",
                Option("table"),
                ", or give a ",
                Option("query"),
                ".",
            )
        return tables[0]
    for fold in (str, str.casefold):
        for spelled in (str, "{0.schema}.{0.name}".format, "{0.name}".format):
            found = [relation for relation in relations if fold(spelled(relation)) == fold(wanted)]
            if len(found) > 1:
                raise InputError(f"{wanted!r} may be {listing(list(map(str, found)))}. Name one of them.")
            if found:
                return found[0]
    raise unknown("table", wanted, names)


def _reason(error: Exception) -> str:
    """The engine's own words, without the driver's, or the SQL that farout put around the query."""
    text = str(error).strip().partition("\n")[0]
    text = re.sub(r"^(?:[A-Z_]+: |\[\w+\] |Failed to [\w ]+: |could not [\w ]+ COPY: |ERROR: +)+", "", text)
    return " ".join(text.split())[:300].rstrip(".!")


def _interruptible(
    fetch: Callable[[], tuple[str, pa.Table]], cancel: Callable[[], None]
) -> tuple[str, pa.Table]:
    """Fetch in a thread: Python handles Ctrl-C only between calls into a driver, and one may take an hour."""
    outcome: Future[tuple[str, pa.Table]] = Future()

    def work() -> None:
        try:
            outcome.set_result(fetch())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    try:
        while not wait([outcome], 0.1).done:
            advance("Querying", 0)
    except BaseException:
        cancel()
        wait([outcome], 1)
        raise
    return outcome.result()
