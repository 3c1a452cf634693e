"""A correction is a verdict that every action applies, in every format."""

import csv
import json
from dataclasses import replace
from functools import partial
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from farout import detect
from farout.clean.plan import ACTIONS
from farout.recipes.storage import load_recipe, save_recipe
from farout.recipes.verdicts import verdicts_on
from tests.verdicts import verdict_on

TABLE = pd.DataFrame({"town": "Oslo", "n": range(40), "v": [10.5, 11.5, 12.5, 13.5] * 10, "w": [3, 4] * 20})
TABLE.loc[[5, 20], "v"], TABLE.loc[20, "w"] = (115.5, 990.5), 400
SAVERS = {"csv": TABLE.to_csv, "parquet": TABLE.to_parquet, "xlsx": TABLE.to_excel}


def corrected(source, *cells, method="iqr"):
    result = detect(source, method, ["v", "w"])
    verdicts = [verdict_on(result.table, row, column, "correct", text) for row, column, text in cells]
    save_recipe(replace(result.spec, verdicts=tuple(verdicts)), "r.toml", force=True)
    return result.decided(load_recipe("r.toml").verdicts)


@pytest.mark.parametrize("action", ACTIONS)
def test_every_action_applies_and_logs_it(action, farout):
    TABLE.to_csv("x.csv", index=False)
    result = corrected("x.csv", (5, "v", "11.550"), (20, "v", "9"), (7, "town", 'a, "b"'), (8, "w", ""))
    assert [(finding.row, finding.column) for finding in result.top()] == [(21, "w")]
    run = farout("clean", "x.csv", "--recipe", "r.toml", "--action", action, "-o", "o.csv", "--log", "l.csv")
    assert "4 cells corrected" in run.err
    expected = TABLE.astype(str)
    expected.loc[[5, 20], "v"], expected.loc[7, "town"], expected.loc[8, "w"] = ("11.550", "9"), 'a, "b"', ""
    expected.loc[20, "w"] = {"blank": "", "cap": "5"}.get(action, "400")
    expected = {"drop": expected.drop(20), "extract": expected.loc[[20]]}.get(action, expected)
    written = pd.read_csv("o.csv", dtype=str, keep_default_na=False)
    assert written[TABLE.columns].to_numpy().tolist() == expected.to_numpy().tolist()
    log = list(csv.reader(Path("l.csv").read_text().splitlines()))
    assert log[1] == ["6", "v", "115.5", "11.550", "corrected on review"]
    assert [entry[0] for entry in log[1:]] == [
        "6",
        "8",
        "9",
        "21",
        *["21"] * (action not in ("fix", "decided")),
    ]


@pytest.mark.parametrize("source", [*SAVERS, "jsonl"])
@pytest.mark.parametrize("output", ["parquet", "xlsx", "jsonl", "csv"])
def test_a_number_stays_a_number_and_a_text_stays_text(source, output, farout):
    if source == "jsonl":
        TABLE.to_json("x.jsonl", orient="records", lines=True)
    else:
        SAVERS[source](f"x.{source}", index=False)
    corrected(f"x.{source}", (5, "v", "11.55"), (20, "w", "4"), (0, "town", "=1+1"))
    assert farout("clean", f"x.{source}", "--recipe", "r.toml", "-o", f"o.{output}").status == 0
    if output == "jsonl":
        rows = list(map(json.loads, Path("o.jsonl").read_text().splitlines()))
    else:
        read_excel = partial(pd.read_excel, engine="openpyxl")
        read = {"parquet": pd.read_parquet, "xlsx": read_excel, "csv": pd.read_csv}[output]
        rows = read(f"o.{output}").to_dict("records")
    assert (rows[5]["v"], rows[20]["w"]) == (11.55, 4)
    assert rows[0]["town"] == ("'=1+1" if output == "csv" else "=1+1")
    if output == "xlsx":
        assert openpyxl.load_workbook("o.xlsx").active["A2"].data_type == "s"


@pytest.mark.parametrize(("column", "text"), [("v", "unknown"), ("w", "3.5"), ("w", "1e30")])
def test_a_typed_column_refuses_what_it_cannot_hold(column, text, farout):
    TABLE.to_parquet("x.parquet")
    corrected("x.parquet", (5, column, text))
    run = farout("clean", "x.parquet", "--recipe", "r.toml", "-o", "o.parquet")
    assert run.status == 2 and f"can't take the correction {text!r}" in run.err
    assert not Path("o.parquet").exists()


def test_an_encoding_refuses_what_it_cannot_hold(farout):
    TABLE.assign(town="Malmö").to_csv("x.csv", index=False, encoding="cp1252")
    corrected("x.csv", (5, "town", "東京"))
    run = farout("clean", "x.csv", "--encoding", "cp1252", "--recipe", "r.toml", "-o", "o.csv")
    assert run.status == 2 and "can't hold '東京'" in run.err


def test_a_short_row_gets_the_cell_that_it_lacked(farout):
    Path("x.csv").write_text(TABLE.to_csv(index=False).replace("Oslo,2,12.5,3\n", "Oslo,2,12.5\n"))
    corrected("x.csv", (2, "w", "3"))
    farout("clean", "x.csv", "--recipe", "r.toml", "--action", "drop", "-o", "o.csv")
    assert "\nOslo,2,12.5,3\n" in Path("o.csv").read_text()


def test_it_settles_a_finding_about_a_whole_row_only_in_the_blamed_cell():
    TABLE.to_csv("x.csv", index=False)
    assert corrected("x.csv", (5, "w", "3"), method="joint").flagged[5]
    assert not corrected("x.csv", (5, "v", "11.5"), method="joint").flagged[5]


def test_the_impact_counts_the_corrected_value():
    TABLE.to_csv("x.csv", index=False)
    impact = corrected("x.csv", (5, "v", "11.5")).impact[0]
    assert impact.mean_without == pytest.approx(TABLE.v.replace(115.5, 11.5).drop(20).mean())


def test_verdicts_on_many_rows_tell_copies_apart():
    result = detect(pd.DataFrame({"v": [1.5, 2.5, 0.0, 0.0, 0.0, 2.5]}), "iqr", "v")
    verdicts = verdicts_on(result.table, [4, 2, 5], "v", "drop")
    assert [(verdict.copy, verdict.copies) for verdict in verdicts] == [(3, 3), (1, 3), (2, 2)]
    assert sorted(result.decided(verdicts).verdicts) == [2, 4, 5]
