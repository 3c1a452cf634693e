"""Values, encodings and queries that a database has, and Arrow or its driver has not."""

import json
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import duckdb
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from farout import InputError, detect
from farout.io.database.addresses import without_password
from farout.io.opening import read_table
from farout.spec import ReadOptions
from farout_tui.cli import commands
from tests.conftest import FAROUT
from tests.sources.conftest import Database
from tests.sources.test_databases import READINGS, exported, values

# A type, a usual value as farout spells it, and an odd one as the engine does.
BOTH = [
    ("date", "2024-01-05", "infinity"),
    ("timestamp", "2024-01-05 10:00:00", "-infinity"),
    ("time", "10:00:00.500000", "24:00:00"),
    ("timetz", "10:00:00+02", "10:00:00-05:30"),
    ("interval", "26:00:00", "2562047788:00:00"),
]
DUCKDB = [
    ("bignum", "123", "9" * 50),
    ("bit", "101", "0"),
    ("timestamp_ns", "2024-01-05 10:00:00", "infinity"),
    ("uhugeint", "7", str(2**128 - 1)),
    ("hugeint", "7", str(-(2**127))),
    ("struct(a bit)", "{'a': 101}", "{'a': 1}"),
    ("date[]", "[]", "[2024-01-05, infinity]"),
]
POSTGRES = [("timestamp", "2024-01-05 10:00:00", "294276-12-31 23:59:59"), ("varbit", "101", "0")]


def table_of(kind, *cells):
    quoted = ["'" + cell.replace("'", "''") + "'" for cell in cells]
    rows = ", ".join(f"({n}, CAST({cell} AS {kind}))" for n, cell in enumerate([*quoted, "NULL"]))
    return f"CREATE TABLE t AS SELECT * FROM (VALUES {rows}) AS t(v, x)"


def in_duckdb(*statements):
    with duckdb.connect("a.duckdb") as connection:
        for sql in statements:
            connection.execute(sql)
    return "a.duckdb"


@pytest.mark.parametrize(("kind", "usual", "odd"), BOTH + DUCKDB)
def test_duckdb_spells_what_arrow_can_not_carry(farout, kind, usual, odd):
    path = in_duckdb(table_of(kind, usual, odd))
    assert exported(farout, path, "-c", "v")["x"].to_pylist() == [usual, odd, None]


@pytest.mark.parametrize(("kind", "usual", "odd"), BOTH + POSTGRES)
def test_postgres_spells_what_arrow_can_not_carry(postgres, farout, kind, usual, odd):
    postgres.run(table_of(kind, usual, odd))
    assert exported(farout, postgres.address, "-c", "v")["x"].to_pylist() == [usual, odd, None]


def test_an_infinite_interval(postgres):
    if postgres.rows("SELECT current_setting('server_version_num')::int") < [(170000,)]:
        pytest.skip("needs PostgreSQL 17")
    postgres.run(table_of("interval", "1 day", "infinity", "-infinity"))
    assert [x for _, x in read_table(postgres.address).cells(range(3))] == [
        "24:00:00",
        "infinity",
        "-infinity",
    ]


def test_a_column_with_no_odd_value_keeps_its_type(farout):
    path = in_duckdb(
        "CREATE TABLE t AS SELECT 1 AS v, DATE '2024-01-05' AS d, [d] AS days, TIME '10:00' AS t"
    )
    date, days, time = exported(farout, path, "-c", "v").schema.types[1:]
    assert (date, days.value_type, time) == (pa.date32(), pa.date32(), pa.time64("us"))


@pytest.mark.parametrize(("encoding", "city"), [("LATIN1", "Köln"), ("WIN1252", "€ Köln"), ("KOI8R", "Омск")])
def test_a_database_in_another_encoding(socket_folder, encoding, city):
    name = encoding.lower()
    Database(socket_folder, "postgres").run(
        f"CREATE DATABASE {name} ENCODING '{encoding}' TEMPLATE template0"
    )
    database = Database(socket_folder, name)
    database.run(
        "SET client_encoding = 'UTF8'", f"""CREATE TABLE "{city}" AS SELECT '{city}'::text AS "{city}" """
    )
    table = read_table(database.address, ReadOptions(table=city))
    assert (table.names, table.cells([0])) == ((city,), [[city]])


@pytest.mark.parametrize("row", [2900, 290_000])
def test_a_query_that_fails_late_gives_the_engines_error(postgres, farout, row):
    cells = f"CASE WHEN n = {row} THEN 'oops' ELSE n::text END AS v"
    create = f"CREATE TABLE t AS SELECT {cells} FROM generate_series(1, 300000) AS s(n)"
    postgres.run(create)
    for address in (postgres.address, in_duckdb(create)):
        done = farout("analyze", address, "--query", "SELECT v::int FROM t")
        assert done.status == 2 and "oops" in done.err and "TMPDIR" not in done.err


@pytest.mark.parametrize(
    "args",
    [["--table", "t"], ["--query", "SELECT * FROM t"], ["--query", "SELECT v FROM t WHERE name = 'a'"]],
)
def test_sqlite_with_a_collation_of_its_own_program(farout, args):
    with closing(sqlite3.connect("phone.db")) as connection, connection:
        connection.create_collation("LOCALIZED", lambda a, b: (a > b) - (a < b))
        connection.executescript(
            "CREATE TABLE t (v COLLATE LOCALIZED, name TEXT COLLATE LOCALIZED DEFAULT 'a');"
            f"INSERT INTO t (v) VALUES {READINGS}; CREATE INDEX names ON t (name)"
        )
    assert values(farout, "phone.db", *args) == [(10, 900)]


@pytest.mark.parametrize(
    "query",
    ["PIVOT t ON g USING sum(v) ORDER BY n", "WITH p AS (PIVOT t ON g USING sum(v)) FROM p ORDER BY n;"],
)
def test_duckdb_pivots(farout, query):
    path = in_duckdb("CREATE TABLE t AS FROM (VALUES (1, 'a', 5), (1, 'b', 6), (2, 'a', 7)) AS t(n, g, v)")
    table = read_table(path, ReadOptions(query=query))
    assert (table.names, table.cells([0, 1])) == (("n", "a", "b"), [["1", "5", "6"], ["2", "7", ""]])
    writing = "WITH p AS (PIVOT t ON g USING sum(v)) INSERT INTO t SELECT n, 'c', a FROM p"
    assert farout("analyze", path, "--query", writing).status == 2


@pytest.mark.parametrize("group_rows", [3, 10])
def test_parquet_whose_footer_says_no_rows(farout, group_rows):
    parquet.write_table(pa.table({"v": [10, 12, 11, 13, 12, 11, 10, 14, 12, 900]}), "a.parquet", group_rows)
    # In Thrift's compact form: the total of 10 rows, and the start of the list of row groups.
    data, total = Path("a.parquet").read_bytes(), b"\x16\x14\x19"
    place = data.index(total, len(data) - 8 - int.from_bytes(data[-8:-4], "little"))
    Path("a.parquet").write_bytes(data[:place] + b"\x16\x00\x19" + data[place + 3 :])
    assert parquet.read_metadata("a.parquet").num_rows == 0
    assert values(farout, "a.parquet") == [(10, 900)]
    assert len(exported(farout, "a.parquet")) == 10
    Path("b.parquet").write_bytes(Path("a.parquet").read_bytes())
    assert read_table(["a.parquet", "b.parquet"]).rows == 20


SECRETS = [
    "host=db.invalid password=hunter2 dbname=shop",
    "host=db.invalid password = 'hunter2 hunter2'",
    "Host=db.invalid;Username=ada;Password=hunter2;Database=shop",
    "Driver={x};Server=db.invalid;PWD={hunter2/hunter2}",
    "ada:hunter2@db.invalid/shop",
    "ada:hunter2/hunter2@db.invalid:5432/shop",
    "ada:hunter2*@tcp(db.invalid:3306)/shop",
    "ada/hunter2@db.invalid:1521/shop",
    "jdbc:sqlserver://db.invalid/shop;password=hunter2",
    "mssql:///?odbc_connect=UID%3Dada%3BPWD%3Dhunter2",
    "md:shop?motherduck_token=hunter2",
]


@pytest.mark.parametrize("secret", SECRETS)
def test_no_connection_string_shows_its_password(farout, secret):
    options = ["--recipe", "--against", "--table", "-c", "--by", "-m", "-t", "--set", "--encoding", "--only"]
    runs = [farout("analyze", "sample:readings", option, secret) for option in options]
    runs += [farout("analyze", "sample:readings", f"--against={secret}"), farout("sql", secret)]
    runs += [farout("analyze", secret), farout("analyze", secret, secret), farout("methods", secret)]
    runs += [farout("clean", "sample:readings", "-o", f"{secret}/out.csv")]
    assert [run.err for run in runs if run.status != 2 or "hunter2" in run.err] == []
    for arguments in ({"data": secret}, {"against": [secret]}, {"recipe": Path(secret)}, {"columns": secret}):
        with pytest.raises(InputError) as caught:
            detect(**{"data": pd.Series([1, 2, 3]), **arguments})
        error = caught.value
        assert "hunter2" not in f"{error} {error.__cause__} {error.__context__}"


def test_a_file_that_looks_like_a_connection_string_keeps_its_name():
    Path("10:30@site.csv").touch()
    for word in ("10:30@site.csv", r"C:\me@work\x.csv", "postgresql://me@h:5/d"):
        assert without_password(word) == word


@pytest.mark.parametrize("error", [ZeroDivisionError("ada:hunter2@h/d"), BaseException(), SystemExit(1)])
def test_no_crash_has_the_gates_status(farout, monkeypatch, error):
    def crash(*args, **options):
        raise error

    monkeypatch.setattr(commands, "_run", crash)
    done = farout("analyze", "ada:hunter2@h/d", "--fail-above", "0")
    assert done.status == 3 and "hunter2" not in done.err and "Traceback" not in done.err


@pytest.mark.parametrize(
    "nested",
    ["{'until': DATE '12000-01-02'}", "[TIMESTAMP '12000-01-02']", "MAP {'a': [DATE '12000-01-02']}"],
)
@pytest.mark.parametrize("output", ["out.csv", "out.json", "out.xlsx"])
def test_a_nested_date_past_9999(farout, nested, output):
    duckdb.sql(f"SELECT v, {nested} AS x FROM (VALUES {READINGS}) AS t(v)").to_parquet("a.parquet")
    assert values(farout, "a.parquet") == [(10, 900)]
    assert farout("clean", "a.parquet", "-o", output).status == 0
    assert "12000-01-02" in str(read_table(output).cells([0]))


@pytest.mark.parametrize("zone", ["America/New_York", "Asia/Kolkata", "UTC"])
@pytest.mark.parametrize("exact", [[], ["--exact-labels"]])
def test_a_gate_by_instants_replays_in_another_zone(monkeypatch, zone, exact):
    def run(zone, *args):
        monkeypatch.setenv("TZ", zone)  # which DuckDB reads once in a process
        return subprocess.run([FAROUT, "analyze", "a.duckdb", *args], capture_output=True, text=True)

    cells = "to_timestamp(1.7e9 + 1.5e7 * (n // 20)) AS day, 100 * (n // 20) + n % 5 AS v"
    in_duckdb(f"CREATE TABLE t AS SELECT {cells} FROM range(60) t(n)")
    run("Europe/Berlin", "-m", "iqr", "--by", "day", "--freeze", "--save-recipe", "g.toml", *exact)
    in_duckdb("UPDATE t SET v = 100 WHERE rowid = 3")
    report = json.loads(run(zone, "--recipe", "g.toml", "--format", "json").stdout)
    assert [finding["row"] for finding in report["findings"]] == [4] and not report["changes"]
