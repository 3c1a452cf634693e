"""Rules and decisions flag the same rows here, in each database, and in the parts that Spark judges."""

import pickle
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import date, datetime, timedelta

import duckdb
import numpy as np
import pyarrow as pa
import pytest

from farout.analyzing import analyze
from farout.io.opening import read_table
from farout.recipes.sql import left_out, where_condition
from farout.spark.fitting import Fit
from farout.spec import Decision, Fence, ReadOptions, Spec

RULES = [
    "age between 13 and 20",
    "age is not null",
    "end >= start",
    "end - start <= 30",
    "end <= start + interval 1 month",
    "year(seen) = 2024 and hour(seen) < 20",
    "date(seen) <> start",
    "seen >= '2024-02-01 12:00'",
    "start > current_date or age > 14",
    "status in ('paid', 'über due')",
    "status <> 'PAID' or net > 1",
    "status is not null",
    "status = other",
    "age = items",
    "status is distinct from other",
    "status not like '_a%'",
    "code = upper(code)",
    "length(code) = 4 and right(code, 1) <> '7'",
    "substr(code, 1, 2) || '-' = 'ab-'",
    "coalesce(cast(right(code, 1) as double), 9) < 5",
    "net + tax = total",
    "round(net / items, 1) < 1.3",
    "age % 3 <> 1",
    "age / items <> 7.5",
    "sqrt(net - 1) + ln(tax) + power(items, 2) < 10",
    "greatest(age, 10 * items) < 21",
    "coalesce(age, 0) not in (0, 15)",
    "case when paid then net else tax end > 0.5",
    "not paid",
    "dayofweek(seen) between 1 and 5",
    "concat(status, code) <> 'ab-1'",
]
DECISIONS = (
    Decision("age", "age = 21", "keep"),
    Decision("age", "age > 20", "set", "age - 6"),
    Decision("age", "age < 12", "blank"),
    Decision("status", "status = 'lost'", "set", "'Paid'"),
    Decision("end", "end < start", "set", "start + 40"),
    Decision("items", "items = 0 and age > 14", "drop"),
)
SPECS = [
    *(Spec("iqr", ("net",), threshold=99, rules=(rule,)) for rule in RULES),
    *(Spec("iqr", ("net",), threshold=99, rules=(RULES[n],), decisions=DECISIONS) for n in (0, 1, 3, 9)),
    Spec("iqr", fences=(Fence("age", 13, 17),), decisions=DECISIONS),
    Spec(
        "iqr", fences=(Fence("age", 13, 17),), rules=("net > 1", "tax > 1"), skip=("extreme:age", "rule:tax")
    ),
    Spec("iqr", ("net",), threshold=99, rules=(RULES[9], RULES[15]), reading=ReadOptions(exact_labels=True)),
    Spec(
        "iqr",
        ("net",),
        threshold=99,
        rules=("age is not null", "age < 21"),
        reading=ReadOptions(missing=("22",)),
    ),
]


def accounts(rows=300):
    rng = np.random.default_rng(0)

    def some(values):
        return [None if rng.random() < 0.1 else values[n] for n in rng.integers(0, len(values), rows)]

    days = [date(2024, 1, 25) + timedelta(n) for n in range(45)]
    labels = ["paid", " Paid", "PAID ", "Über  due", "über due", "lost", "NA", ""]
    net, tax = rng.integers(1, 40, (2, rows)) / 10
    columns = {
        "n": range(rows),
        "age": some(range(10, 24)),
        "items": some([0.0, 1.0, 2.0, 3.0, 15.0]),
        "start": some(days[:10]),
        "end": some(days),
        "seen": some([datetime(2024, 1, 25) + timedelta(hours=7 * n) for n in range(60)]),
        "status": some(labels),
        "other": some([label for label in labels if label.isascii()]),
        "code": some(["AB-1", "ab-2", "AB-7", "CD-33"]),
        "paid": some([True, False]),
        "net": net,
        "tax": tax,
        "total": np.round(net + tax + 0.01 * (rng.random(rows) < 0.1), 2),
    }
    return pa.table(columns)


ACCOUNTS = accounts()


def flagged(spec):
    rows = np.flatnonzero(analyze(read_table(ACCOUNTS, spec.reading), spec).flagged).tolist()
    assert 0 < len(rows) < len(ACCOUNTS)
    return rows


def query(spec, dialect):
    return f"SELECT n FROM t WHERE {where_condition(spec, dialect)} ORDER BY n"


every_spec = pytest.mark.parametrize("spec", SPECS, ids=lambda spec: " ".join(spec.rules))


@every_spec
def test_duckdb(spec):
    with duckdb.connect() as connection:
        connection.register("t", ACCOUNTS)
        assert [n for (n,) in connection.sql(query(spec, "duckdb")).fetchall()] == flagged(spec)


@every_spec
def test_sqlite(spec):
    with closing(sqlite3.connect(":memory:")) as connection:
        ACCOUNTS.to_pandas().to_sql("t", connection, index=False)
        assert [n for (n,) in connection.execute(query(spec, "sqlite"))] == flagged(spec)


def test_postgres(postgres):
    postgres.add("t", ACCOUNTS)
    for spec in SPECS:
        assert [n for (n,) in postgres.rows(query(spec, "postgres"))] == flagged(spec), spec.rules


@every_spec
def test_a_fit_judges_any_part_alike(spec):
    fit = pickle.loads(pickle.dumps(Fit(ACCOUNTS, spec, len(ACCOUNTS))))
    parts = [fit.judge(part) for part in (ACCOUNTS[:1], ACCOUNTS[1:3], ACCOUNTS[3:])]
    assert np.flatnonzero(pa.concat_tables(parts)["outlier"]).tolist() == flagged(spec)


def test_rules_that_compare_rows_are_named_as_left_out():
    spec = replace(SPECS[0], rules=("unique(n)", RULES[0], "count(*) > 5"))
    assert where_condition(spec) == where_condition(SPECS[0])
    for notes in (left_out(spec), Fit(ACCOUNTS, spec, len(ACCOUNTS)).left_out):
        assert "unique(n)" in notes[0] and "count(*) > 5" in notes[1]
