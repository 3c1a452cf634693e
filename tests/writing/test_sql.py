import duckdb
import numpy as np
import pandas as pd
import pytest
import sqlglot

from farout import InputError, detect
from farout.formats.opening import read_table
from farout.recipes.sql import where_condition
from farout.result import analyze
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
