import pickle
import sqlite3
import subprocess
import sys
import traceback
from contextlib import closing
from datetime import timedelta
from decimal import Decimal
from pathlib import Path
from urllib.parse import quote

import duckdb
import pyarrow as pa
import pytest
from pyarrow import parquet

from farout import InputError, detect
from farout.io.database.addresses import without_password
from farout.io.opening import read_table
from farout.spec import ReadOptions, Spec
from farout.work import watched
from farout_tui.cli.options import command_line
from tests.conftest import FAROUT
from tests.sources.server import PASSWORD

READINGS = "(10), (12), (11), (13), (12), (11), (10), (14), (12), (900)"
AWKWARD = 'my "t"; DROP TABLE t; --'


class File:
    def __init__(self, address, connect):
        self.address, self._connect = address, connect

    def run(self, *statements):
        with closing(self._connect(self.address)) as connection:
            for sql in statements:
                connection.execute(sql)
            connection.commit()

    def rows(self, sql):
        with closing(self._connect(self.address)) as connection:
            return connection.execute(sql).fetchall()


@pytest.fixture
def sqlite():
    return File("a shop?#%.db", sqlite3.connect)


@pytest.fixture
def duck():
    return File("main.duckdb", duckdb.connect)


@pytest.fixture(params=["sqlite", "duck", "postgres"])
def database(request):
    found = request.getfixturevalue(request.param)
    found.run("CREATE TABLE t (v integer)", f"INSERT INTO t VALUES {READINGS}")
    return found


def values(farout, *args):
    return [(f["row"], f["value"]) for f in farout("analyze", *args, "--format", "json").json["findings"]]


def exported(farout, address, *args):
    done = farout("clean", address, "-m", "range", "--set", "max=1e300", "-o", "x.parquet", "--force", *args)
    assert done.status == 0, done.err
    return parquet.read_table("x.parquet").drop_columns("outlier")


def test_choosing_the_rows(database, farout):
    database.run("CREATE VIEW doubled AS SELECT 2 * v AS v FROM t")
    assert values(farout, database.address) == [(10, 900)]
    assert values(farout, database.address, "--table", "DOUBLED") == [(10, 1800)]
    assert values(farout, database.address, "--query", "SELECT v FROM t ORDER BY v DESC; -- top") == [
        (1, 900)
    ]
    database.run('CREATE TABLE "my ""t""; DROP TABLE t; --" AS SELECT v + 1 AS "a ""b" FROM t')
    assert values(farout, database.address, "--table", AWKWARD) == [(10, 901)]
    assert detect(database.address, table="t").findings.value.tolist() == [900]
    for args, message in (
        ([], f"has 3 tables: doubled, {AWKWARD} and t. Choose one with --table"),
        (["--table", "dubled"], "Did you mean 'doubled'?"),
        (["--table", "t; DELETE FROM t"], "No table named"),
        (["--query", "SELECT nope FROM t"], "nope"),
        (["--query", "SELECT v FROM t WHERE v < 0"], "has no rows"),
        (["--query", "SELECT 1", "--table", "t"], "not both"),
    ):
        done = farout("analyze", database.address, *args)
        assert done.status == 2 and message in done.err and done.err.count("\n") == 1, done.err


WRITES = [
    "DELETE FROM t",
    "DELETE FROM t RETURNING v",
    "WITH gone AS (DELETE FROM t RETURNING v) SELECT * FROM gone",
    "WITH one AS (SELECT 1) DELETE FROM t",
    "SELECT v FROM t; DELETE FROM t",
    "SELECT v FROM t) AS a; COMMIT; DELETE FROM t; SELECT * FROM (SELECT 1",
    "SELECT v INTO other FROM t",
    "ATTACH 'other.db' AS other",
    "SELECT 1; ATTACH 'other.db' AS other",
    "VACUUM INTO 'other.db'",
    "SELECT 1; COPY t TO 'other.csv'",
]


def test_a_query_changes_nothing(database, farout):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for query in WRITES:
        assert farout("analyze", database.address, "--query", query).status == 2, query
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
    assert database.rows("SELECT count(*) FROM t") == [(10,)]


def test_a_function_can_not_write_either(postgres, farout):
    postgres.run(
        "CREATE TABLE t AS SELECT 1 AS v",
        "CREATE FUNCTION wipe() RETURNS int AS 'DELETE FROM t RETURNING v' LANGUAGE sql",
    )
    assert "read-only transaction" in farout("analyze", postgres.address, "--query", "SELECT wipe()").err
    assert postgres.rows("SELECT v FROM t") == [(1,)]


def test_duckdb_reaches_no_other_file(duck, farout):
    Path("private.csv").write_text("v\n1\n2\n3\n")
    duck.run("CREATE VIEW t AS FROM 'private.csv'")
    assert "disabled" in farout("analyze", duck.address).err


def test_the_query_runs_once(database, farout):
    query = "SELECT a.v, random() AS r FROM t a, t b, t c ORDER BY random()"
    table = read_table(database.address, ReadOptions(query=query))
    assert [float(row[0]) for row in table.cells(range(1000))] == table.numbers("v").values.tolist()


def test_the_database_is_no_output(sqlite, farout):
    sqlite.run("CREATE TABLE t (v)", f"INSERT INTO t VALUES {READINGS}")
    Path(sqlite.address).chmod(0o600)
    assert "is the input" in farout("clean", sqlite.address, "-o", sqlite.address, "--force").err
    assert farout("clean", sqlite.address, "-o", "out.csv", "--action", "extract").status == 0
    assert Path("out.csv").read_text() == "v\n900\n"
    assert Path("out.csv").stat().st_mode & 0o77 == 0


@pytest.mark.parametrize("args", [[], ["--query", "SELECT * FROM t"]])
@pytest.mark.parametrize("late", [3, 40_000])
def test_sqlite_types_in_any_batch(sqlite, farout, late, args):
    usual = (1, None, None, 2, 0.1 + 0.2, 2**53 + 1, "007", b"\0")
    odd = (1.5, "word", 0.25, "", "<0.5", 0.5, 7, None)
    with closing(sqlite3.connect(sqlite.address)) as connection, connection:
        connection.execute("CREATE TABLE t (a INTEGER, b, c, d INTEGER, e REAL, f, g, h)")
        connection.executemany("INSERT INTO t VALUES (?, ?, ?, ?, ?, ?, ?, ?)", [usual] * late + [odd])
    rows = exported(farout, sqlite.address, "-c", "a", *args).to_pylist()
    assert len(rows) == late + 1
    assert [*rows[0].values()] == [1.0, None, None, 2, "0.30000000000000004", str(2**53 + 1), "007", b"\0"]
    assert [*rows[-1].values()] == [1.5, "word", 0.25, None, "<0.5", "0.5", "7", None]


def test_sqlite_with_a_write_ahead_log(sqlite, farout):
    sqlite.run("PRAGMA journal_mode = wal", "CREATE TABLE t (v)", f"INSERT INTO t VALUES {READINGS}")
    assert values(farout, sqlite.address) == [(10, 900)]
    assert [path.name for path in Path().iterdir()] == [sqlite.address]
    with closing(sqlite3.connect(sqlite.address, isolation_level=None)) as writer:
        writer.execute("INSERT INTO t VALUES (12)")  # which is only in the log
        assert "11 rows" in subprocess.check_output([FAROUT, "analyze", sqlite.address], text=True)


def test_an_interrupted_query_stops_on_the_server(postgres):
    def sleepers():
        return postgres.rows("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'")

    def watcher(doing, fraction):
        if sleepers():
            raise KeyboardInterrupt

    with watched(watcher), pytest.raises(KeyboardInterrupt):
        read_table(postgres.address, ReadOptions(query="SELECT 1 AS v FROM pg_sleep(60)"))
    assert not sleepers()


def test_sqlite_text_that_is_not_utf8(sqlite):
    sqlite.run("CREATE TABLE t (v, s)", "INSERT INTO t VALUES (1, CAST(x'61ff' AS TEXT)), (2, 'b')")
    assert read_table(sqlite.address).cells([0, 1]) == [["1", "a�"], ["2", "b"]]


def test_postgres_numeric_in_any_batch(postgres, farout):
    odd = ["0.00001234", "-12345678901234567890.5", "10000", "0.1000", "NaN"]
    postgres.run(
        "CREATE TABLE t AS SELECT n::numeric AS v, repeat('x', 200) FROM generate_series(1, 100000) n",
        f"INSERT INTO t (v) VALUES ({'), ('.join(map(repr, odd))}), (NULL)",
    )
    found = exported(farout, postgres.address)["v"]
    assert pa.types.is_decimal(found.type)
    assert found[99_999:].to_pylist() == [100_000, *map(Decimal, odd[:-1]), None, None]
    query = "SELECT v::numeric FROM (VALUES ('1.500'), ('1e60'), ('Infinity')) t(v)"
    table = read_table(postgres.address, ReadOptions(query=query))
    assert table.numbers("v").values.tolist() == [1.5, 1e60, float("inf")]


def test_postgres_types_that_arrow_lacks(postgres, farout):
    key = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
    postgres.run(
        "CREATE TYPE mood AS ENUM ('ok')",
        "CREATE DOMAIN price AS numeric(8, 2)",
        f"CREATE TABLE t AS SELECT 1 AS v, '{key}'::uuid, 12.5::money, '1 day 02:00'::interval, 'ok'::mood, "
        "'infinity'::timestamp, '[1]'::jsonb, ARRAY[1.5] AS list, 2.25::price, 'a'::char(2)",
    )
    (row,) = exported(farout, postgres.address, "-c", "v").to_pylist()
    assert [*row.values()] == [
        1,
        key,
        12.5,
        timedelta(hours=26),
        "ok",
        "infinity",
        "[1]",
        "{1.5}",
        2.25,
        "a ",
    ]


def test_duckdb_types(duck, farout):
    duck.run(
        "CREATE SCHEMA s",
        "CREATE TABLE s.t AS SELECT 1::HUGEINT, 1.25::DECIMAL(6, 2) AS v, "
        "INTERVAL 90 MINUTE, 'a'::ENUM('a'), [1]",
    )
    (row,) = exported(farout, duck.address, "-c", "v", "--table", "s.t").to_pylist()
    assert [*row.values()] == [1, 1.25, timedelta(minutes=90), "a", [1]]


def test_a_recipe_keeps_its_table_but_runs_no_query(database, farout):
    database.run("CREATE TABLE other (v integer)")
    query = "SELECT v + 1 AS v FROM t"
    farout("analyze", database.address, "--table", "t", "--save-recipe", "t.toml")
    farout("analyze", database.address, "--query", query, "--save-recipe", "q.toml")
    assert values(farout, database.address, "--recipe", "t.toml") == [(10, 900)]
    assert farout("analyze", database.address, "--recipe", "q.toml").err.endswith(f"--query: {query}\n")
    for recipe in ("t.toml", "q.toml"):
        assert values(farout, database.address, "--recipe", recipe, "--query", query) == [(10, 901)]
        assert values(farout, database.address, "--recipe", recipe, "--table", "t") == [(10, 900)]
        assert values(farout, "sample:readings", "--recipe", recipe) == [(13, 100)]
    assert "not a database" in farout("analyze", "sample:readings", "--query", query).err


def test_a_table_is_judged_against_a_file(database, farout):
    Path("good.csv").write_text("v\n" + "10\n11\n12\n13\n14\n" * 2)
    assert values(farout, database.address, "--table", "t", "--against", "good.csv") == [(10, 900)]


@pytest.mark.parametrize(("module", "extra"), [("duckdb", "duckdb"), ("adbc_driver_postgresql", "postgres")])
def test_a_missing_driver_names_its_extra(duck, farout, monkeypatch, module, extra):
    duck.run("CREATE TABLE t (v integer)")
    monkeypatch.setitem(sys.modules, module, None)
    address = duck.address if extra == "duckdb" else f"postgresql:///x?host={Path.cwd()}"
    assert f"farout[{extra}]" in farout("analyze", address).err


@pytest.mark.parametrize("form", ["ada:{0}@{1}", "ada@{1}?password={0}", "{1}?password={0}&user=ada"])
@pytest.mark.parametrize("typed", [PASSWORD, quote(PASSWORD, safe="")])
def test_a_password_stays_secret(postgres, farout, form, typed):
    postgres.run("CREATE TABLE t (v integer)", f"INSERT INTO t VALUES {READINGS}")
    right, wrong = (f"postgresql://{form.format(text, postgres.place)}" for text in (typed, typed + "0"))
    runs = [
        farout("analyze", right, "--save-recipe", "r.toml", "--statement"),
        farout("analyze", right, "--format", "json"),
        farout("clean", right, "-o", "out.csv", "--log", "log.csv", "--explain"),
        farout("analyze", wrong),
        farout("analyze", right, "--table", "nope"),
        farout("analyze", right, right),
        farout("analyze", right.replace("postgresql", "mysql")),
        farout("analyze", "sample:readings", "--recipe", right),
        farout("clean", "sample:readings", "-o", right),
        farout("methods", right),
        farout(right),
    ]
    assert [run.status for run in runs] == [0] * 3 + [2] * 8
    assert "password authentication failed" in runs[3].err
    with pytest.raises(InputError) as caught:
        detect(wrong)
    kept = pickle.dumps(result := detect(right))
    assert pickle.loads(kept).findings.equals(result.findings)
    shown = [*(run.out + run.err for run in runs), *(path.read_text() for path in Path().glob("*.*[lv]"))]
    shown += [command_line(right, Spec()), str(kept), *traceback.format_exception(caught.value)]
    assert not [text for text in shown if "s3cr" in text or "&pw" in text or "pw%3F" in text]


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("postgresql://u:p@h/d", "postgresql://u@h/d"),
        ("postgres://me@corp:12/a#b@h:5/d?sslmode=require", "postgres://me@corp@h:5/d?sslmode=require"),
        ("postgresql://h:5/d?user=a@b&password=x@y&z=1&sslpassword=k", "postgresql://h:5/d?user=a@b"),
        ("postgresql://u:p@[::1]:5,h/d", "postgresql://u@[::1]:5,h/d"),
        ("postgresql://u:p@h:port/d", "postgresql://…"),
        ("host=h password=p", "host=h password=…"),
        ("me@home/data.csv", "me@home/data.csv"),
    ],
)
def test_addresses_without_their_passwords(address, shown):
    assert without_password(address) == shown
