"""SQLite, where each cell has a type of its own.

The driver types a column by its first batch, then fails or loses digits on cells of another type. So SQLite
is first asked which types each column holds, and gives every cell the one that loses nothing.
"""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import adbc_driver_sqlite
import pyarrow as pa

from farout.errors import InputError
from farout.io.arrow.spooling import spooled
from farout.io.database.engine import ONE_SELECT, Adbc, Relation, quoted
from farout.io.storage import changed
from farout.table import buffers

_BATCH_ROWS = 1 << 14
_EXACT = 1 << 53  # whole numbers up to here are exact in a double
_NOT_CODE = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|\[[^]]*]|--[^\n]*|/\*.*?\*/""", re.DOTALL)
_WITH_COLLATIONS = "SELECT name FROM sqlite_schema WHERE type = 'table' AND sql LIKE '%COLLATE%'"
_EXAMPLES = {pa.int64(): "0", pa.float64(): "0.0", pa.string(): "''", pa.binary(): "x'00'"}
# quote() spells a double with all the digits that it needs.
_AS_TEXT = "CASE typeof({0}) WHEN 'real' THEN quote({0}) WHEN 'blob' THEN hex({0}) ELSE CAST({0} AS TEXT) END"


class Sqlite:
    def __init__(self) -> None:
        self._adbc = Adbc(adbc_driver_sqlite)
        self.errors, self.cancel = self._adbc.errors, self._adbc.cancel
        self.respelled: list[int] = []

    def connect(self, address: str, closing: ExitStack) -> None:
        path = Path(address).resolve()
        with path.open("rb") as file:
            is_idle_wal = file.read(20)[18:] == b"\2\2" and not Path(f"{path}-wal").exists()
        # Even a reader would leave -wal and -shm files beside such a database, or fail where it may not.
        if is_idle_wal:
            closing.enter_context(_unchanged(path))
        self._adbc.open(f"{path.as_uri()}?mode=ro&immutable={is_idle_wal:d}", closing)
        self._adbc.records("PRAGMA busy_timeout = 5000")
        self._adbc.run("PRAGMA trusted_schema = OFF", "BEGIN")  # so that the survey and the rows agree

    def relations(self) -> list[Relation]:
        found = self._adbc.records(
            "SELECT name, type FROM pragma_table_list WHERE schema = 'main' AND type <> 'shadow' "
            "AND substr(name, 1, 7) <> 'sqlite_' ORDER BY name"
        )
        return [Relation("main", name, kind != "view") for name, kind in found]

    def rows(self, origin: Relation | str) -> pa.Table:
        if isinstance(origin, str) and ";" in _NOT_CODE.sub("", origin):  # the driver would skip the rest
            raise InputError(ONE_SELECT)
        try:
            return self._fetch(origin)
        except self.errors as error:
            if "no such collation" not in str(error):
                raise
        self._hide_collations()
        return self._fetch(origin)

    def _hide_collations(self) -> None:
        """A column may name a collation, such as Android's LOCALIZED, that only its own program has.

        A temporary view of each such table is found before it, and compares by bytes instead.
        """
        for (name,) in self._adbc.records(_WITH_COLLATIONS):
            table = f"main.{quoted(name)}"
            columns = map(quoted, self._adbc.column_names(table))
            cells = ", ".join(f"{column} COLLATE BINARY AS {column}" for column in columns)
            self._adbc.run(f"CREATE TEMP VIEW {quoted(name)} AS SELECT {cells} FROM {table}")

    def _fetch(self, origin: Relation | str) -> pa.Table:
        # As a subquery, nothing but a SELECT parses: no ATTACH, VACUUM INTO or PRAGMA.
        rows = quoted(origin.name) if isinstance(origin, Relation) else f"(\n{origin}\n)"
        names = self._adbc.column_names(rows)
        columns = list(map(quoted, names))
        if not (isinstance(origin, Relation) and origin.is_table):
            # A query is copied, so that it runs only once. The + keeps the copy from converting any cell.
            copies = ", ".join(f"+{column} AS {column}" for column in columns)
            self._adbc.run(f"CREATE TEMP TABLE farout_rows AS SELECT {copies} FROM {rows}")
            rows = "temp.farout_rows"
        survey = (f"group_concat(DISTINCT typeof(nullif({c}, ''))) AS {c}" for c in columns)
        (held,) = self._adbc.records(f"SELECT {', '.join(survey)} FROM {rows}")
        typed = [self._typed(column, kinds or "", rows) for column, kinds in zip(columns, held, strict=True)]
        schema = pa.schema(zip(names, (kind for kind, _ in typed), strict=True))
        # A first row of examples tells the driver the types, however many nulls follow.
        examples, cells = ", ".join(_EXAMPLES[kind] for kind, _ in typed), ", ".join(sql for _, sql in typed)
        return spooled(
            schema, self._after_first(f"SELECT {examples} UNION ALL SELECT {cells} FROM {rows}", schema)
        )

    def _typed(self, column: str, held: str, rows: str) -> tuple[pa.DataType, str]:
        """The type for a column whose cells have the `held` types, and the SQL that converts them."""
        kinds = set(held.split(",")) - {"null", ""}
        filled = f"nullif({column}, '')"  # an imported CSV file has empty text for its gaps
        if kinds == {"integer"}:
            return pa.int64(), filled
        if kinds == {"blob"}:
            return pa.binary(), filled
        if kinds == {"real"} or (kinds == {"integer", "real"} and self._fits_doubles(column, rows)):
            return pa.float64(), f"CAST({filled} AS REAL)"
        return pa.string(), column if kinds <= {"text"} else _AS_TEXT.format(column)

    def _fits_doubles(self, column: str, rows: str) -> bool:
        is_long = f"{column} NOT BETWEEN -{_EXACT} AND {_EXACT} AND typeof({column}) = 'integer'"
        return not self._adbc.records(f"SELECT 1 FROM {rows} WHERE {is_long} LIMIT 1")

    def _after_first(self, sql: str, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        option = adbc_driver_sqlite.StatementOptions.BATCH_ROWS.value
        self._adbc.statement.set_options(**{option: str(_BATCH_ROWS)})
        with self._adbc.reader(sql) as reader:
            for place, batch in enumerate(reader):
                columns = batch.slice(0 if place else 1).columns
                yield pa.RecordBatch.from_arrays(list(map(_in_utf8, columns)), schema=schema)


@contextmanager
def _unchanged(path: Path) -> Iterator[None]:
    before = path.stat().st_mtime_ns
    yield
    if path.stat().st_mtime_ns != before:
        raise changed(path.name)


def _in_utf8(cells: pa.Array) -> pa.Array:
    """SQLite stores any bytes as text. A stray one spoils only its own cell."""
    try:
        cells.validate(full=True)
    except pa.ArrowInvalid:
        texts = [(cell or b"").decode(errors="replace") for cell in cells.view(pa.binary()).to_pylist()]
        return buffers.without_empties(buffers.strings(texts))
    return cells
