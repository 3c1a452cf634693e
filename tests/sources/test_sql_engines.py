"""The condition of `farout sql`, run by SQLite and by PostgreSQL."""

import sqlite3
from contextlib import closing

import duckdb
import pandas as pd
import pyarrow as pa
import pytest

from farout.analyzing import analyze
from farout.io.opening import read_table
from farout.recipes.sql import where_condition
from farout.spec import Fence, Spec
from tests.sources.test_odd_values import in_duckdb, table_of
from tests.writing.test_sql import CASES, COMMON_TYPES, frozen_and_tomorrow, grouped


def selected(frame, spec, negation="", **types):
    with closing(sqlite3.connect(":memory:")) as connection:
        frame.to_sql("t", connection, index=False, dtype=types)
        found = connection.execute(f"SELECT n FROM t WHERE {negation} {where_condition(spec, 'sqlite')}")
        return [n for (n,) in found]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_sqlite_selects_the_flagged_rows(case):
    spec, tomorrow, expected = frozen_and_tomorrow(*case)
    assert selected(tomorrow, spec) == expected != []
    assert selected(tomorrow, spec, "NOT") == sorted(set(range(900)) - set(expected))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_postgres_selects_the_flagged_rows(postgres, case):
    spec, tomorrow, expected = frozen_and_tomorrow(*case)
    postgres.add("t", pa.table(tomorrow))
    found = postgres.rows(f"SELECT n FROM t WHERE {where_condition(spec, 'postgres')} ORDER BY n")
    assert [n for (n,) in found] == expected


@pytest.mark.parametrize(
    ("labels", "stored"),
    [
        (["0.50", "1e-5", "2", "007", ""], [0.5, 0.00001, 2, 7, None]),
        (["9007199254740992", "9007199254740993"], [2**53, 2**53 + 1]),
        (["yes", "no"], [1, 0]),
        (["Köln", "Århus  C", "x"], ["KÖLN ", "århus\tc", "X"]),
        (["2024-01-01T10:00:00", "2024-01-02"], ["2024-01-01 10:00:00", "2024-01-02 00:00:00"]),
        (["13/02/2024", "01/03/2024"], ["2024-02-13", "01/03/2024"]),
    ],
)
def test_labels_as_sqlite_holds_them(labels, stored):
    spec, rows, expected = grouped(labels)
    frame = pd.DataFrame(rows, columns=["n", "g", "v"])
    assert selected(frame, spec) == expected != []
    assert (
        selected(frame.assign(g=pd.Series(stored, dtype=object).repeat(7).array), spec, g="BLOB") == expected
    )


def test_numbers_in_text_are_one_label():
    spec, rows, expected = grouped(["1.0", " .50", "1E-5", "X", "07"], ["1", "0.5", "0.00001", "x", "7"])
    assert selected(pd.DataFrame(rows, columns=["n", "g", "v"]), spec) == expected != []


def test_words_are_no_zeros_and_a_missing_column_is_an_error():
    frame = pd.DataFrame({"n": range(7), "v": ["5", "", "n/a", "12abc", " 99.5", "0", None]})
    assert selected(frame, Spec("iqr", fences=(Fence("v", 1, 9),))) == [4, 5]
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        selected(frame, Spec("iqr", fences=(Fence("w", 1, 9),)))


@pytest.mark.parametrize(("labels", "kind"), COMMON_TYPES)
def test_groups_that_postgres_types(postgres, labels, kind):
    spec, rows, expected = grouped(labels)
    postgres.add("raw", pa.table(pd.DataFrame(rows, columns=["n", "g", "v"])))
    typed = f"SELECT n, CAST(g AS {kind}) AS g, v FROM raw"
    found = postgres.rows(f"SELECT n FROM ({typed}) t WHERE {where_condition(spec, 'postgres')} ORDER BY n")
    assert [n for (n,) in found] == expected != []


def run_by(engine, postgres, create):
    """The address of a database with this table, and what runs a query on it."""
    if engine == "postgres":
        postgres.run(create)
        return postgres.address, postgres.rows
    return in_duckdb(create), lambda sql: duckdb.connect("a.duckdb", read_only=True).execute(sql).fetchall()


@pytest.mark.parametrize(
    ("engine", "kind", "cells", "fences", "expected"),
    [
        ("postgres", "money", ["1200.50", "1200.51", "-3", "0"], (0, 1200.5), [1, 2]),
        ("postgres", "real", ["0.1", "0.09", "Infinity", "NaN"], (0, 0.1), [0, 2]),
        *(
            (
                engine,
                "interval",
                ["1 year", "1 year 1 second", "12 months", "-1 second"],
                (0, 31104000),
                [1, 3],
            )
            for engine in ("postgres", "duckdb")
        ),
    ],
)
def test_examined_columns_that_do_not_cast_to_doubles(postgres, engine, kind, cells, fences, expected):
    address, rows = run_by(engine, postgres, table_of(kind, *cells))
    spec = Spec("iqr", fences=(Fence("x", *fences),))
    assert analyze(read_table(address), spec).flagged.nonzero()[0].tolist() == expected
    assert [
        v for (v,) in rows(f"SELECT v FROM t WHERE {where_condition(spec, engine)} ORDER BY v")
    ] == expected


@pytest.mark.parametrize(
    ("engine", "kind", "cell"),
    [
        *(("postgres", *pair) for pair in [("money", "5"), ("interval", "1 day"), ("bytea", "a")]),
        *(
            ("duckdb", *pair)
            for pair in [("interval", "1 day"), ("int[]", "[1]"), ("struct(a int)", "{a: 1}")]
        ),
    ],
)
def test_groups_of_exotic_types_stop_the_query(postgres, engine, kind, cell):
    _, rows = run_by(engine, postgres, table_of(kind, cell))
    spec = Spec("iqr", by=("x",), fences=(Fence("v", 1, 2, ("5.00",)),))
    with pytest.raises(Exception, match="can't match groups of this type in x"):
        rows(f"SELECT v FROM t WHERE {where_condition(spec, engine)}")
