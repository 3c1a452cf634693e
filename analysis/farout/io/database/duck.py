"""DuckDB files."""

import os
from contextlib import ExitStack
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa

from farout.errors import InputError
from farout.io.arrow.spooling import spooled
from farout.io.database.engine import ONE_SELECT, Engine, Relation, driver, quoted

_BATCH_ROWS = 1 << 16
_NO_EXTENSIONS = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}


class Duck(Engine):
    def __init__(self) -> None:
        self._duckdb = driver("duckdb", "DuckDB", "duckdb")
        self.errors, self.closing = (self._duckdb.Error, pa.ArrowException, OSError), ExitStack()
        self._connection: Any = None

    def connect(self, address: str) -> None:
        spill = self.closing.enter_context(TemporaryDirectory(dir=os.environ.get("TMPDIR")))
        connection = self._duckdb.connect(address, read_only=True, config=_NO_EXTENSIONS)
        self._connection = self.closing.enter_context(connection)
        connection.execute("SET temp_directory = ?", [spill])  # or a large sort spills beside the database
        # Read-only alone would still let a query, or a view, read and write other files.
        connection.execute("SET enable_external_access = false")
        connection.execute("SET enable_progress_bar = false; SET python_enable_replacements = false")

    def relations(self) -> list[Relation]:
        found = self._connection.execute(
            "SELECT table_schema, table_name, table_type <> 'VIEW', table_schema = current_schema() "
            "FROM information_schema.tables WHERE table_catalog = current_database() ORDER BY 1, 2"
        )
        return [Relation(*row) for row in found.fetchall()]

    def rows(self, origin: Relation | str) -> pa.Table:
        if isinstance(origin, Relation):
            # With the database's name, since a schema may have the same one.
            [(database,)] = self._connection.execute("SELECT current_database()").fetchall()
            origin = f"SELECT * FROM {quoted(database)}.{origin.sql}"
        statements = self._connection.extract_statements(origin)
        if [statement.type for statement in statements] != [self._duckdb.StatementType.SELECT]:
            raise InputError(ONE_SELECT)
        result = self._connection.sql(statements[0])
        with (getattr(result, "to_arrow_reader", None) or result.fetch_arrow_reader)(_BATCH_ROWS) as reader:
            return spooled(reader.schema, reader)

    def cancel(self) -> None:
        if self._connection:
            self._connection.interrupt()
