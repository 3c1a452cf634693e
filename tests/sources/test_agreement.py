"""One table gives the same findings wherever it lives."""

import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb
import pyarrow as pa
import pytest


def folder(frame, request):
    Path("days").mkdir()
    for name, rows in frame.groupby("batch"):
        rows[frame.columns[::-1] if name == "b9" else frame.columns].to_csv(f"days/{name}.csv", index=False)
    return "days"


def partitions(frame, request):
    frame.to_parquet("lake", partition_cols=["batch"])
    return "lake"


def sqlite(frame, request):
    with closing(sqlite3.connect("shop.db")) as connection:
        frame.to_sql("orders", connection, index=False)
    return "shop.db"


def duck(frame, request):
    with duckdb.connect("shop.duckdb") as connection:
        connection.from_df(frame).create("orders")
    return "shop.duckdb"


def server(frame, request):
    database = request.getfixturevalue("postgres")
    database.add("orders", pa.table(frame.astype({"placed": "datetime64[us]"})))
    database.run("ALTER TABLE orders ALTER net TYPE numeric(8, 2), ALTER gross TYPE numeric")
    return database.address


@pytest.mark.parametrize("stored", [folder, partitions, sqlite, duck, server])
def test_the_same_findings(orders, farout, request, stored):
    def found(given, *args):
        report = farout("analyze", given, "--format", "json", *args).json
        findings = [{k: v for k, v in f.items() if not k.startswith("file")} for f in report["findings"]]
        return findings, [report[key] for key in ("rows", "columns", "events", "fences", "skipped", "impact")]

    orders.to_csv("orders.csv", index=False)
    given, expected = stored(orders, request), found("orders.csv")
    assert {1034, 216, 641, 809} <= {finding["row"] for finding in expected[0]}
    assert found(given) == expected
    grouped = ("-m", "iqr", "--by", "batch")
    assert found(given, *grouped) == found("orders.csv", *grouped)
