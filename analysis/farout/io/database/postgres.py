"""A PostgreSQL server."""

from contextlib import ExitStack

import numpy as np
import pyarrow as pa

from farout.io.arrow.spooling import spooled_column
from farout.io.database import carrying
from farout.io.database.engine import Adbc, Relation, driver
from farout.table import buffers

_FINITE_TIMESTAMP = "{0} > '-infinity' AND {0} < '290000-01-01'"  # Arrow's years end before PostgreSQL's
# The types that Arrow has, with the condition that a value must meet.
_CARRIED = {
    **dict.fromkeys(["smallint", "integer", "bigint", "real", "double precision"], carrying.ALWAYS),
    **dict.fromkeys(["boolean", "character", "bytea"], carrying.ALWAYS),
    **dict.fromkeys(["timestamp without time zone", "timestamp with time zone"], _FINITE_TIMESTAMP),
    "date": carrying.FINITE,
    "time without time zone": carrying.BEFORE_MIDNIGHT,
    "interval": carrying.SHORT_INTERVAL,
}
# These come as the text of this SQL, and are then made decimals.
_DECIMALS = {"numeric": "nullif({0}, 'NaN')", "money": "{0}::numeric"}
_MOST_DIGITS = 38  # of an Arrow decimal


class Postgres:
    def __init__(self) -> None:
        self._adbc = Adbc(driver("adbc_driver_postgresql", "PostgreSQL", "postgres"))
        self.errors, self.cancel = self._adbc.errors, self._adbc.cancel
        self.respelled: list[int] = []

    def connect(self, address: str, closing: ExitStack) -> None:
        self._adbc.open(address, closing)
        # The setting makes a scan start at a table's first row even if another scan is under way.
        self._adbc.run("BEGIN TRANSACTION READ ONLY", "SET LOCAL synchronize_seqscans = off")
        self._adbc.run("SET LOCAL client_encoding = 'UTF8'")  # which Arrow's text must be

    def relations(self) -> list[Relation]:
        found = self._adbc.records(
            "SELECT nspname::text, relname::text, relkind IN ('r', 'p') AND NOT relispartition AS is_table, "
            "pg_table_is_visible(c.oid) FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace "
            "WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname !~ '^(pg_|information_schema$)' "
            "ORDER BY 1, 2"
        )
        return [Relation(*row) for row in found]

    def rows(self, origin: Relation | str) -> pa.Table:
        if isinstance(origin, Relation):
            self._adbc.run("SET LOCAL max_parallel_workers_per_gather = 0")  # workers would shuffle the rows
        # As a subquery, nothing but a SELECT parses. OFFSET 0 has each of its cells worked out only once.
        rows = origin.sql if isinstance(origin, Relation) else f"(\n{origin}\n)"
        names = self._adbc.column_names(rows)
        columns = [f"c{place}" for place in range(len(names))]
        renamed = f"AS rows({', '.join(columns)})"
        # The join gives one row of nulls to ask about, and coalesce takes a domain for its base type.
        asked = ", ".join(f"pg_typeof(coalesce({column}, NULL))::text AS {column}" for column in columns)
        empty = f"(SELECT * FROM {rows} AS rows LIMIT 0) {renamed}"
        (types,) = self._adbc.records(f"SELECT {asked} FROM (SELECT) AS one LEFT JOIN {empty} ON true")
        every = f"(SELECT * FROM {rows} AS rows OFFSET 0) {renamed}"
        fetched = carrying.fetch_faithfully(
            [_DECIMALS.get(kind, "{0}").format(column) for column, kind in zip(columns, types, strict=True)],
            [_CARRIED.get(kind, carrying.NEVER) for kind in types],
            lambda cells: self._adbc.reader(f"SELECT {cells} FROM {every}"),
        )
        # Types that are not listed have come as text in every release.
        self.respelled = carrying.turned_to_text(fetched, [_CARRIED.get(k, carrying.ALWAYS) for k in types])
        pairs = zip(fetched, types, strict=True)
        return pa.table([_as_decimals(own) if kind in _DECIMALS else own for own, kind in pairs], names)


def _as_decimals(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    """Each NUMERIC has its own scale, and the column takes the largest. It stays text if that overflows."""
    import pyarrow.compute as pc

    whole = scale = 0
    for cells in texts.chunks:
        cells = cells.drop_null()
        lengths = buffers.view(pc.binary_length(cells), np.int32)
        points = buffers.view(pc.find_substring(cells, "."), np.int32)
        whole = max(whole, int(np.where(points < 0, lengths, points).max(initial=1)))
        scale = max(scale, int(np.where(points < 0, 0, lengths - points - 1).max(initial=0)))
    if whole + scale > _MOST_DIGITS:
        return texts
    kind = pa.decimal128(_MOST_DIGITS, scale)
    try:
        return spooled_column(kind, (chunk.cast(kind) for chunk in texts.chunks))
    except pa.ArrowInvalid:  # Infinity
        return texts
