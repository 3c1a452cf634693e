"""A PostgreSQL server."""

import numpy as np
import pyarrow as pa

from farout.io.arrow.spooling import spooled
from farout.io.database.engine import Adbc, Relation, driver
from farout.table import buffers

_NATIVE = (
    "smallint,integer,bigint,real,double precision,boolean,character,bytea,interval,time without time zone"
)
_MOMENTS = "date,timestamp without time zone,timestamp with time zone"
# By type, the SQL for a cell. Any other is fetched as text: the driver would give the server's own bytes.
_CELLS = {
    **dict.fromkeys(_NATIVE.split(","), "{0}"),
    **dict.fromkeys(_MOMENTS.split(","), "CASE WHEN isfinite({0}) THEN {0} END"),
    "numeric": "nullif({0}, 'NaN')::text",
    "money": "{0}::numeric::text",
}
_MOST_DIGITS = 38  # of an Arrow decimal


class Postgres(Adbc):
    def __init__(self) -> None:
        super().__init__(driver("adbc_driver_postgresql", "PostgreSQL", "postgres"))

    def connect(self, address: str) -> None:
        self._open(address)
        # It is never committed. The scan starts at a table's first row even if another scan is under way.
        self._run("BEGIN TRANSACTION READ ONLY", "SET LOCAL synchronize_seqscans = off")

    def relations(self) -> list[Relation]:
        found = self._records(
            "SELECT nspname::text, relname::text, relkind IN ('r', 'p') AND NOT relispartition AS is_table, "
            "pg_table_is_visible(c.oid) FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace "
            "WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname !~ '^(pg_|information_schema$)' "
            "ORDER BY 1, 2"
        )
        return [Relation(*row) for row in found]

    def rows(self, origin: Relation | str) -> pa.Table:
        if isinstance(origin, Relation):
            self._run("SET LOCAL max_parallel_workers_per_gather = 0")  # workers would shuffle the rows
        # As a subquery, nothing but a SELECT parses. OFFSET 0 has each of its cells worked out only once.
        rows = origin.sql if isinstance(origin, Relation) else f"(\n{origin}\n)"
        names = self._schema(rows).names
        columns = [f"c{place}" for place in range(len(names))]
        renamed = f"AS rows({', '.join(columns)})"
        # The join gives one row of nulls to ask about, and coalesce takes a domain for its base type.
        asked = ", ".join(f"pg_typeof(coalesce({column}, NULL))::text AS {column}" for column in columns)
        empty = f"(SELECT * FROM {rows} AS rows LIMIT 0) {renamed}"
        (types,) = self._records(f"SELECT {asked} FROM (SELECT) AS one LEFT JOIN {empty} ON true")
        cells = (_CELLS.get(kind, "{0}::text").format(c) for c, kind in zip(columns, types, strict=True))
        every = f"(SELECT * FROM {rows} AS rows OFFSET 0) {renamed}"
        with self._reader(f"SELECT {', '.join(cells)} FROM {every}") as reader:
            table = spooled(reader.schema, reader)
        for place, kind in enumerate(types):
            if kind in ("numeric", "money"):
                table = table.set_column(place, "", _as_decimals(table[place]))
        return table.rename_columns(names)


def _as_decimals(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    """Each NUMERIC has a scale of its own, and the column takes the largest. Text, if none holds all."""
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
    schema = pa.schema([("", pa.decimal128(_MOST_DIGITS, scale))])
    try:
        return spooled(schema, (pa.record_batch([c.cast(schema[0].type)], schema) for c in texts.chunks))[0]
    except pa.ArrowInvalid:  # Infinity
        return texts
