from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
import sqlglot

from farout import InputError, detect
from farout.analyzing import analyze
from farout.io.opening import read_table
from farout.recipes.sql import where_condition
from farout.spec import Fence, Spec, Verdict

VALUE, GROUP = 'v"; DROP TABLE t; -- `x`', "the 'group'"
LABELS = ["O'Neil", "o'neil ", "a\\", "two  words", "two words", "caf\u00e9", "cafe\u0301", "${x}", "%", None]


def awkward_table(seed, labels=LABELS):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"n": range(900), GROUP: rng.choice(np.array(labels, object), 900)})
    frame["year"] = rng.choice([2025, 2026], 900)
    frame[VALUE], frame["whole"] = rng.standard_t(2, 900) / 3, rng.poisson(4, 900)
    frame.loc[:11, VALUE] = [np.nan, np.inf, -np.inf, -999] * 3
    return frame


CASES = [("iqr", [], {}), ("auto", [GROUP], {}), ("mad", [GROUP, "year"], {}), ("range", [], {"max": 2})]


def frozen_and_tomorrow(method, by, params):
    """A frozen spec, another day's table with an unseen group, and the rows of it that farout flags."""
    result = detect(awkward_table(0), method, [VALUE, "whole"], by, missing=["-999"], **params)
    tomorrow = awkward_table(1, [*LABELS, "unseen"])
    return (
        result.frozen(),
        tomorrow,
        np.flatnonzero(analyze(read_table(tomorrow, result.spec.reading), result.frozen()).flagged).tolist(),
    )


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_duckdb_selects_the_flagged_rows(case):
    spec, tomorrow, expected = frozen_and_tomorrow(*case)
    database = duckdb.connect()
    database.from_df(tomorrow).create("t")
    database.table("t").update(
        {VALUE: duckdb.ConstantExpression(np.nan)}, condition=duckdb.SQLExpression("n = 0")
    )
    for negation, rows in (("", expected), ("NOT", sorted(set(range(900)) - set(expected)))):
        found = database.sql(
            f"SELECT n FROM t WHERE {negation} {where_condition(spec)} ORDER BY n"
        ).fetchall()
        assert [n for (n,) in found] == rows != []


# Labels as a file has them, and the types that a database may give them besides text.
TYPED = [
    (["2024-01-01T10:00:00", "2024-01-01T11:00:00.250", "2024-01-02T00:00:00"], ["timestamp", "timestamptz"]),
    (["2024-03-31 01:30", "2024-03-31 02:30", "2024-03-31 03:30"], ["timestamp"]),
    (["2024-01-01T10:00:00Z", "2024-01-01T11:00:00Z"], ["timestamp", "timestamptz"]),
    (["2024-01-01 10:00:00+02:00", "2024-07-01 10:00:00-05:30"], ["timestamp", "timestamptz"]),
    (["2024-1-5", "2024-02-01"], ["date", "timestamp"]),
    (["09:30", "10:00:05"], ["time"]),
    (["yes", "no", ""], ["boolean"]),
    (["T", "F"], ["boolean"]),
    (["1", "0"], ["boolean", "int", "float8"]),
    (["0.50", "1e-5", "2", "0.1", "1e+20", ""], ["float8", "float4", "decimal(38, 6)"]),
    (["1.0", "2.0", "10000000.0"], ["float8", "decimal(12, 2)"]),
    (["007", "012"], ["int"]),
    (["9007199254740992", "9007199254740993"], ["bigint"]),
]


COMMON_TYPES = [  # labels, and a type that PostgreSQL and Spark both have for them
    (["2024-01-01 10:00:00", "2024-01-01T10:00:00.25"], "timestamp"),
    (["2024-01-01", "2024-02-01"], "date"),
    (["yes", "no"], "boolean"),
    (["0.50", "2"], "decimal(9, 3)"),
    (["1e-5", "0.1"], "float"),
    (["1.0", "20"], "decimal(9, 0)"),
]


def grouped(labels, today=None, **options):
    """A frozen spec whose groups lie far apart, a table of text, and the rows of it that farout flags."""

    def write(labels):
        near = (0, 1, 2, 3, 4, 5, 60)
        rows = [(label, 100.0 * place + v) for place, label in enumerate(labels) for v in near]
        pd.DataFrame(rows, columns=["g", "v"]).to_csv("x.csv", index=False)
        return [(n, label or None, v) for n, (label, v) in enumerate(rows)]

    write(today or labels)
    spec = detect("x.csv", "iqr", "v", "g", **options).frozen()
    rows = write(labels)
    return spec, rows, np.flatnonzero(analyze(read_table(Path("x.csv"), spec.reading), spec).flagged).tolist()


def selected(spec, rows, label):
    database = duckdb.connect()
    database.sql("SET TimeZone = 'Europe/Berlin'")
    database.from_df(pd.DataFrame(rows, columns=["n", "g", "v"])).create("raw")
    database.sql(f"CREATE TABLE t AS SELECT n, {label} AS g, v FROM raw")
    return [
        n for (n,) in database.sql(f"SELECT n FROM t WHERE {where_condition(spec)} ORDER BY n").fetchall()
    ]


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize(("labels", "types"), TYPED, ids=[labels[0] for labels, _ in TYPED])
def test_groups_that_the_database_types(labels, types, exact):
    spec, rows, expected = grouped(labels, exact_labels=exact)
    assert len(expected) == len(labels)
    for kind in ("text", *types):
        assert selected(spec, rows, f"CAST(g AS {kind})") == expected, kind


RESPELLED = [
    (["1", "0.5", "0.00001", "x"], ["1.0", " .50", "1E-5", "X"]),
    (["007", "1", "yes", "2024-01-05", "z"], ["7", "01", "true", "2024-1-5", "z"]),
]


@pytest.mark.parametrize(("today", "tomorrow"), RESPELLED)
def test_text_is_one_label_only_where_analyze_says_so(today, tomorrow):
    spec, rows, expected = grouped(tomorrow, today)
    assert selected(spec, rows, "g") == expected != []


def test_dates_with_the_day_or_month_first():
    spec, rows, expected = grouped(["13/02/2024", "01/03/2024"])
    assert selected(spec, rows, "strptime(g, '%d/%m/%Y')::date") == expected
    spec, rows, expected = grouped(["01/02/2024", "02/01/2024"], date_order="mdy")
    assert selected(spec, rows, "strptime(g, '%m/%d/%Y')::date") == expected
    spec, rows, expected = grouped(["01/02/2024", "02/01/2024"])
    assert selected(spec, rows, "g") == expected
    with pytest.raises(duckdb.Error, match="--date-order"):
        selected(spec, rows, "strptime(g, '%m/%d/%Y')::date")


def test_many_groups_cost_no_more_than_their_number():
    """DuckDB copies the operand of a CASE for each WHEN, so no operand may grow with the groups."""
    fences = tuple(Fence("v", 0, 1, (f"{n}",)) for n in [*range(30), *pd.date_range("2024", periods=30)])
    cases = sqlglot.parse_one(where_condition(Spec("iqr", by=("g",), fences=fences)), "duckdb")
    assert max(len(case.this.sql()) for case in cases.find_all(sqlglot.exp.Case) if case.this) < 200


def test_groups_of_a_typed_file():
    frame = pd.DataFrame({"v": np.tile([0, 1, 2, 3, 4, 60], 2) + np.repeat([0, 100], 6)})
    days = pd.to_datetime(["2024-01-01 00:00", "2024-07-01 12:30"])
    groups = {"at": days, "zoned": days.tz_localize("Asia/Tokyo"), "on": days.date, "ok": [True, False]}
    groups |= {"size": [1e-7, np.nan], "small": np.float32([0.1, 3])}
    frame.assign(**{name: pd.Series(pair).repeat(6).array for name, pair in groups.items()}).to_parquet(
        "x.parquet"
    )
    condition = where_condition(detect("x.parquet", "iqr", "v", list(groups)).frozen())
    assert duckdb.sql(f"SELECT v FROM 'x.parquet' WHERE {condition}").fetchall() == [(60,), (160,)]


@pytest.mark.parametrize("dialect", ["postgres", "spark"])
def test_names_stay_names_in_other_dialects(dialect):
    condition = where_condition(frozen_and_tomorrow(*CASES[2])[0], dialect)
    (parsed,) = sqlglot.parse(condition, dialect)
    assert {column.name for column in parsed.find_all(sqlglot.exp.Column)} == {VALUE, GROUP, "year", "whole"}
    assert "${" not in condition


def test_the_command(farout):
    farout("analyze", "sample:readings", "-m", "iqr", "--freeze", "--save-recipe", "r.toml")
    condition = farout("sql", "r.toml").out
    assert duckdb.sql(f"FROM (VALUES (6), (6.5), (18.5), (19)) t(value) WHERE {condition}").fetchall() == [
        (6,),
        (19,),
    ]


def test_refusals():
    frozen = Spec("iqr", fences=(Fence("v", 0, 1),), verdicts=(Verdict("keep", "v", 2, "ab"),))
    for spec, dialect, message in (
        (Spec(), "duckdb", "--freeze"),
        (frozen, "duckdb", "verdicts"),
        (frozen, "x", "dialect"),
    ):
        with pytest.raises(InputError, match=message):
            where_condition(spec, dialect)
