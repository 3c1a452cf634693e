"""What each engine provides, and what the two that go through ADBC share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple

import pyarrow as pa

from farout.errors import InputError

ONE_SELECT = "--query takes one SELECT: farout only reads a database."


class Relation(NamedTuple):
    schema: str
    name: str
    is_table: bool  # and not a view or a partition
    is_visible: bool = True  # whether its name alone finds it

    def __str__(self) -> str:
        return self.name if self.is_visible else f"{self.schema}.{self.name}"

    @property
    def sql(self) -> str:
        return f"{quoted(self.schema)}.{quoted(self.name)}"


class Engine(ABC):
    """A read-only connection."""

    errors: tuple[type[Exception], ...] = ()  # that the driver raises
    closing: ExitStack

    @abstractmethod
    def connect(self, address: str) -> None: ...

    @abstractmethod
    def relations(self) -> list[Relation]: ...

    @abstractmethod
    def rows(self, origin: Relation | str) -> pa.Table:
        """All the rows of a table or a query, spooled."""

    @abstractmethod
    def cancel(self) -> None:
        """Called from another thread."""


class Adbc(Engine):
    """Through ADBC's own interface, since its DB-API layer takes half a second to import pandas."""

    def __init__(self, module: ModuleType) -> None:
        import adbc_driver_manager

        self._module, self._manager = module, adbc_driver_manager
        self.errors = adbc_driver_manager.Error, pa.ArrowException, OSError
        self.closing, self._statement = ExitStack(), None

    def _open(self, uri: str) -> None:
        database = self.closing.enter_context(self._module.connect(uri))
        connection = self.closing.enter_context(self._manager.AdbcConnection(database))
        self._statement = self.closing.enter_context(self._manager.AdbcStatement(connection))

    def _set(self, sql: str) -> Any:
        statement: Any = self._statement
        statement.set_sql_query(sql)
        return statement

    def _run(self, *commands: str) -> None:
        for sql in commands:
            self._set(sql).execute_update()

    def _batches(self, sql: str) -> Iterator[pa.RecordBatch]:
        with self._reader(sql) as reader:
            yield from reader

    def _reader(self, sql: str) -> pa.RecordBatchReader:
        stream, _ = self._set(sql).execute_query()
        return pa.RecordBatchReader.from_stream(stream)

    def _records(self, sql: str) -> list[tuple[Any, ...]]:
        return [row for batch in self._batches(sql) for row in zip(*batch.to_pydict().values(), strict=True)]

    def _schema(self, rows: str) -> pa.Schema:
        with self._reader(f"SELECT * FROM {rows} AS rows LIMIT 0") as reader:
            return reader.read_all().schema

    def cancel(self) -> None:
        with suppress(*self.errors, RuntimeError):  # SQLite's driver can't
            if self._statement:
                self._statement.cancel()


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
