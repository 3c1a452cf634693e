"""What each engine provides, and the connection of the two that go through ADBC."""

from contextlib import ExitStack, suppress
from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple, Protocol

import pyarrow as pa

from farout.errors import InputError
from farout.messages import Message, Option

ONE_SELECT = Message(Option("query"), " takes one SELECT: farout only reads a database.")


class Relation(NamedTuple):
    schema: str
    name: str
    is_table: bool  # false for a view or a partition
    is_visible: bool = True  # whether its name finds it without the schema

    def __str__(self) -> str:
        return self.name if self.is_visible else f"{self.schema}.{self.name}"

    @property
    def sql(self) -> str:
        return f"{quoted(self.schema)}.{quoted(self.name)}"


class Engine(Protocol):
    """A read-only connection."""

    errors: tuple[type[Exception], ...]  # that the driver raises
    respelled: list[int]  # the columns of the last rows that came as text for want of an Arrow value

    def connect(self, address: str, closing: ExitStack) -> None: ...

    def relations(self) -> list[Relation]: ...

    def rows(self, origin: Relation | str) -> pa.Table:
        """All the rows of a table or a query, spooled."""

    def cancel(self) -> None:
        """Called from another thread."""


class Adbc:
    """Uses ADBC's own interface, since its DB-API layer takes half a second to import pandas."""

    def __init__(self, module: ModuleType) -> None:
        import adbc_driver_manager

        self._module, self._manager = module, adbc_driver_manager
        self.errors: tuple[type[Exception], ...] = (adbc_driver_manager.Error,)
        self.statement: Any = None

    def open(self, uri: str, closing: ExitStack) -> None:
        database = closing.enter_context(self._module.connect(uri))
        connection = closing.enter_context(self._manager.AdbcConnection(database))
        self.statement = closing.enter_context(self._manager.AdbcStatement(connection))

    def run(self, *commands: str) -> None:
        for sql in commands:
            self.statement.set_sql_query(sql)
            self.statement.execute_update()

    def reader(self, sql: str) -> pa.RecordBatchReader:
        self.statement.set_sql_query(sql)
        stream, _ = self.statement.execute_query()
        return pa.RecordBatchReader.from_stream(stream)

    def records(self, sql: str) -> list[tuple[Any, ...]]:
        with self.reader(sql) as reader:
            return [row for batch in reader for row in zip(*batch.to_pydict().values(), strict=True)]

    def column_names(self, rows: str) -> list[str]:
        with self.reader(f"SELECT * FROM {rows} AS rows LIMIT 0") as reader:
            return list(reader.read_all().column_names)

    def cancel(self) -> None:
        with suppress(*self.errors, RuntimeError):  # SQLite's driver can't cancel
            if self.statement:
                self.statement.cancel()


def driver(module: str, engine: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        install = (
            f"Install it with farout's extra: pip install 'farout[{extra}]', or '.[{extra}]' in a clone."
        )
        raise InputError(f"The driver for {engine} is missing. {install}") from error


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
