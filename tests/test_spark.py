"""A fit to a sample judges further rows as it would its own, in any batches, here or on Spark."""

import os
import pickle
import shutil
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import farout
import farout.spark
from farout.analyzing import analyze
from farout.io.opening import read_table
from farout.recipes.sql import where_condition
from farout.spark.fitting import Fit
from farout.spec import Fence, Spec
from tests.sources import test_rule_engines as ruled
from tests.writing.test_sql import COMMON_TYPES, grouped

ROW_ALONE = ("code", "extreme", "context", "rule")
# Each planted row, and the kind that should find it.
PLANTED = {2500: "extreme", 2600: "code", 2700: "context", 2800: "rule", 2900: "context"}


def orders(rows=3000):
    """The first 2,000 rows have no errors but a code."""
    rng = np.random.default_rng(0)
    shop = rng.integers(0, 4, rows)
    frame = pd.DataFrame({"id": np.arange(rows), "shop": np.array(["a", "b", "c", "d"])[shop]})
    frame["net"] = rng.uniform(20, 200, rows).round(2)
    frame["tax"] = rng.uniform(1, 30, rows).round(2)
    frame["total"] = (frame.net + frame.tax).round(2)
    frame["length"] = rng.uniform(10, 100, rows).round(1)
    frame["weight"] = (3 * frame.length + rng.normal(0, 2, rows)).round(1)
    frame["price"] = (rng.normal(50, 1, rows) + 40 * shop).round(2)
    frame["depth"] = rng.normal(50, 5, rows).round(1)
    frame.loc[[*range(7, 2000, 40), 2600], "depth"] = -999
    frame.loc[2500, "depth"] = 4321
    frame.loc[2700, ["length", "weight"]] = 20, 280
    frame.loc[2800, "total"] = frame.total[2800] + 3
    frame.loc[2900, ["shop", "price"]] = "a", 165
    frame.loc[2950, "weight"] = np.nan
    return pa.Table.from_pandas(frame)


def test_errors_that_the_sample_lacks_are_found():
    table = orders()
    found = Fit(table[:2000], Spec(), len(table)).judge(table[2000:]).to_pandas()
    flagged = found[found.outlier].set_index("id")
    assert flagged.outlier_kind.to_dict() == PLANTED
    assert flagged.outlier_reason[2800].endswith("total = net + tax in 2,000 of 2,000 rows")
    assert found[~found.outlier].outlier_reason.isna().all()


@pytest.mark.parametrize(
    "spec",
    [
        Spec(only=ROW_ALONE),
        Spec(only=ROW_ALONE, by=("shop",), columns=("price", "depth"), threshold=4),
        *(Spec(method) for method in ("auto", "iqr", "zscore", "mad", "adjbox", "esd")),
        *(Spec(method) for method in ("joint", "mahalanobis")),
        Spec("iforest", ("depth", "length", "weight"), threshold=0.5),
        Spec("mcd", ("length", "weight"), ("shop",)),
        Spec("iqr", by=("shop",), fences=(Fence("price", 40, 60, ("a",)), Fence("price", 0, 130, ("c",)))),
    ],
    ids=lambda spec: spec.method,
)
def test_a_fit_judges_its_own_rows_as_detect_does_in_any_batches(spec):
    table = orders()
    fit, result = pickle.loads(pickle.dumps(Fit(table, spec, len(table)))), analyze(read_table(table), spec)
    whole = fit.judge(table).to_pandas()
    assert result.flagged.any() and whole.outlier.tolist() == result.flagged.tolist()
    assert whole.outlier_score.to_numpy() == pytest.approx(result.scores, nan_ok=True)
    assert all(f"{f.column}: {f.reason}" in whole.outlier_reason[f.row - 1] for f in result.top())
    order = np.random.default_rng(1).permutation(len(table))
    order = np.append(list(PLANTED), order[~np.isin(order, list(PLANTED))])
    parts = [fit.judge(table.take(rows)) for rows in np.split(order, [1, 2, 3, 4, 5, 40, 1000])]
    pd.testing.assert_frame_equal(pa.concat_tables(parts).sort_by("id").to_pandas(), whole)


def test_labels_match_by_name_and_a_new_group_is_not_scored():
    fit = Fit(orders(), Spec("mad", ("price",), ("shop",)), 3000)
    rows = orders()[:4].to_pandas().assign(shop=["new", " D", "a", None], price=[1.0, 170, 170, 50])
    found = fit.judge(pa.Table.from_pandas(rows)).to_pydict()
    assert found["outlier"] == [False, False, True, False]
    assert [score is None for score in found["outlier_score"]] == [True, False, False, True]
    assert found["outlier_reason"][2].endswith("for a")


def test_numbers_in_text_are_read_as_in_the_sample():
    fit = Fit(pa.table({"v": [f"1.{200 + n % 50},5" for n in range(100)]}), Spec("mad"), 100)
    assert fit.judge(pa.table({"v": ["1.225"]}))["outlier"].to_pylist() == [False]  # not 1 and a bit


def test_the_order_of_the_rows_is_no_evidence():
    table = pa.table({"v": np.sin(np.arange(2000) / 50) + np.random.default_rng(0).normal(0, 0.01, 2000)})
    fit = Fit(table, Spec(), len(table))
    assert not any(fit.judge(table.take(np.arange(2000) * 77 % 2000))["outlier"].to_pylist())
    assert {"spike", "duplicate", "spelling"} <= set(fit.left_out) and not set(ROW_ALONE) & set(fit.left_out)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        (Spec("hampel"), "hampel judges only the rows that it is fitted to"),
        (Spec("knn"), "knn judges only"),
        (Spec(only=("duplicate",)), "Nothing here judges a row alone"),
    ],
)
def test_what_needs_other_rows_is_refused_at_once(spec, message):
    with pytest.raises(farout.InputError, match=message):
        Fit(orders(), spec, 3000)


def test_only_spark_frames_are_taken():
    with pytest.raises(farout.InputError, match="`spark` extra"):
        farout.spark.detect(orders().to_pandas())


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    sql = pytest.importorskip("pyspark.sql", reason="needs the spark extra")
    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        pytest.skip("needs Java")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.chdir(tmp_path_factory.mktemp("spark"))
        options = {"spark.ui.enabled": "false", "spark.driver.host": "127.0.0.1"}
        session = sql.SparkSession.builder.master("local[2]").config(map=options).getOrCreate()
        yield session
        session.stop()


def test_rules_flag_the_same_rows_on_spark(spark):
    frame = spark.createDataFrame(ruled.ACCOUNTS).cache()
    frame.createOrReplaceTempView("t")
    for spec in ruled.SPECS:
        assert [row.n for row in spark.sql(ruled.query(spec, "spark")).collect()] == ruled.flagged(spec), spec
    with pytest.warns(farout.spark.LeftOut, match="unique"):
        judged = farout.spark.detect(frame, "iqr", "net", threshold=99, rules=[ruled.RULES[3], "unique(n)"])
    assert sorted(row.n for row in judged.where("outlier").select("n").collect()) == ruled.flagged(
        ruled.SPECS[3]
    )


def test_spark_agrees_with_one_machine(spark):
    table = orders().append_column("tags.all", pa.array([[n, 1] for n in range(3000)]))
    table = table.append_column("outlier", pa.array(["?"] * 3000))
    frame = spark.createDataFrame(table).repartition(3).cache()
    with pytest.warns(farout.spark.LeftOut, match="spelling, total, duplicate"):
        judged = farout.spark.detect(frame, sample=2000, seed=3)
    assert judged.schema[:-4] == frame.schema[:] and judged.columns[-4:-2] == ["outlier_2", "outlier_score_2"]
    found = judged.toArrow().sort_by("id").to_pandas()
    alone = farout.spark.fit(frame, sample=2000, seed=3).judge(table).to_pandas()
    pd.testing.assert_frame_equal(found, alone)
    assert found.outlier_kind_2[list(PLANTED)].to_dict() == PLANTED


@pytest.mark.parametrize(("labels", "kind"), COMMON_TYPES)
def test_the_sql_condition_matches_groups_that_spark_types(spark, labels, kind):
    spec, rows, expected = grouped(labels)
    values = ", ".join(f"({n}, CAST('{label}' AS {kind}), {v}D)" for n, label, v in rows)
    found = spark.sql(f"SELECT n FROM VALUES {values} t(n, g, v) WHERE {where_condition(spec, 'spark')}")
    assert sorted(row.n for row in found.collect()) == expected != []


@pytest.mark.parametrize("zone", ["Europe/Berlin", "Etc/UTC", "Asia/Kolkata"])
def test_timestamps_are_the_same_groups_in_any_session_zone(spark, zone):
    usual = spark.conf.get("spark.sql.session.timeZone")
    spark.conf.set("spark.sql.session.timeZone", zone)
    try:
        day = "timestamp_seconds(1700000000 + 15000000 * (id div 20)) AS day"
        frame = spark.range(60).selectExpr("id", day, "if(id = 3, 100, 100 * (id div 20) + id % 5) AS v")
        judged = farout.spark.detect(frame, "iqr", "v", by="day")
        assert [row.id for row in judged.where("outlier").select("id").collect()] == [3]
    finally:
        spark.conf.set("spark.sql.session.timeZone", usual)
