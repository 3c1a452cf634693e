"""DuckDB files."""

import os
from contextlib import ExitStack
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa

from farout.errors import InputError
from farout.io.database import carrying
from farout.io.database.engine import ONE_SELECT, Relation, driver, quoted

_BATCH_ROWS = 1 << 16
_NO_EXTENSIONS = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}


# The types that Arrow has, by DuckDB's id, with the condition that a value must meet.
_CARRIED = {
    **dict.fromkeys(["tinyint", "smallint", "integer", "bigint", "float", "double"], carrying.ALWAYS),
    **dict.fromkeys(["utinyint", "usmallint", "uinteger", "ubigint", "decimal"], carrying.ALWAYS),
    **dict.fromkeys(["boolean", "varchar", "blob", "enum", "null"], carrying.ALWAYS),
    **dict.fromkeys(["date", "timestamp", "timestamp with time zone"], carrying.FINITE),
    **dict.fromkeys(["timestamp_s", "timestamp_ms", "timestamp_ns"], carrying.FINITE),
    **dict.fromkeys(["time", "time_ns"], carrying.BEFORE_MIDNIGHT),
    **dict.fromkeys(["hugeint", "uhugeint"], f"{{0}} BETWEEN -{'9' * 38} AND {'9' * 38}"),
    "interval": carrying.SHORT_INTERVAL,
    "uuid": carrying.ALWAYS,
}
_NESTED = {"list", "array", "struct", "tuple", "map", "union"}
_NO_ODD_PART = r"NOT regexp_matches(CAST({0} AS text), 'infinity|24:00:00|\d{{39}}')"


class Duck:
    def __init__(self) -> None:
        self._duckdb = driver("duckdb", "DuckDB", "duckdb")
        self.errors: tuple[type[Exception], ...] = (self._duckdb.Error,)
        self._connection: Any = None
        self.respelled: list[int] = []

    def connect(self, address: str, closing: ExitStack) -> None:
        spill = closing.enter_context(TemporaryDirectory(dir=os.environ.get("TMPDIR")))
        connection = self._duckdb.connect(address, read_only=True, config=_NO_EXTENSIONS)
        self._connection = closing.enter_context(connection)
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
        kinds = [statement.type.name for statement in self._connection.extract_statements(origin)]
        # A PIVOT is a MULTI statement, whose first step lists the new columns.
        if kinds not in (["SELECT"], ["MULTI"]) or (result := self._connection.sql(origin)) is None:
            raise InputError(ONE_SELECT)

        def select(cells: str) -> pa.RecordBatchReader:
            chosen = result.project(cells)
            return (getattr(chosen, "to_arrow_reader", None) or chosen.fetch_arrow_reader)(_BATCH_ROWS)

        places = [f"#{place + 1}" for place in range(len(result.columns))]
        conditions = list(map(_condition, result.types))
        columns = carrying.fetch_faithfully(places, conditions, select)
        self.respelled = carrying.turned_to_text(columns, conditions)
        return pa.table(columns, result.columns)

    def cancel(self) -> None:
        if self._connection:
            self._connection.interrupt()


def _condition(kind: Any) -> str:
    """What a value of this type must meet for Arrow to carry it."""
    if kind.id not in _NESTED:
        return _CARRIED.get(kind.id, carrying.NEVER)
    parts = {_condition(part) for _, part in kind.children if not isinstance(part, int)}  # an array's size
    if carrying.NEVER in parts:
        return carrying.NEVER
    return carrying.ALWAYS if parts <= {carrying.ALWAYS} else _NO_ODD_PART
