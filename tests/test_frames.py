"""What Python callers get back: their own kind of frame, with its index and its types."""

import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import farout
from farout.clean.plan import ACTIONS
from farout.report.summary import Summary
from farout_tui.cli import run


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "units": rng.integers(20, 30, 60).astype("int16"),
            "price": rng.normal(50, 2, 60).round(2).astype("float32"),
            "stock": pd.array(rng.integers(100, 130, 60), "Int64"),
            "wait": pd.to_timedelta(rng.integers(60, 90, 60), "s"),
            "shop": pd.Categorical(["north", "south"] * 30, ["south", "north", "east"], ordered=True),
            "note": [{"n": n} for n in range(60)],
        },
        index=pd.Index([f"r{n // 2}" for n in range(60)], name="key"),  # labels may repeat
    )
    for row, column, value in [(3, 0, 900), (10, 1, 5000), (21, 2, 9000), (40, 3, pd.Timedelta(hours=9))]:
        frame.iloc[row, column] = value
    return frame


def test_findings_carry_the_index(frame):
    result = farout.detect(frame, "mad")
    assert dict(zip(result.findings.row, result.findings["index"], strict=True)) == {
        4: "r1",
        11: "r5",
        22: "r10",
        41: "r20",
    }
    assert result.at(1e9).findings["index"].tolist() == []
    by_two = frame.set_index("shop", append=True)
    assert farout.detect(by_two, "mad", "units").findings["index"].tolist() == [("r1", "south")]


def test_drop_extract_and_flag_keep_index_and_types(frame):
    result, wrong = farout.detect(frame, "mad"), np.isin(np.arange(60), [3, 10, 21, 40])
    pd.testing.assert_frame_equal(result.clean("drop"), frame[~wrong])
    pd.testing.assert_frame_equal(result.clean("extract"), frame[wrong])
    pd.testing.assert_frame_equal(result.clean(), frame.assign(outlier=wrong))
    assert result.clean(explain=True).outlier_reason.iloc[3].startswith("units: 900 is far above")


def test_blank_and_cap_change_only_the_flagged_cells(frame):
    before, result = frame.copy(), farout.detect(frame, "mad")
    expected = frame.astype({"units": "Int16"})
    for column, row in enumerate([3, 10, 21, 40]):
        expected.iloc[row, column] = None
    pd.testing.assert_frame_equal(result.clean("blank"), expected)
    capped = result.clean("cap")
    assert capped.dtypes.equals(frame.dtypes) and (capped != frame).sum().tolist() == [1, 1, 1, 1, 0, 0]
    assert capped.units.iloc[3] == int(result.fences[0].upper)
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize("action", ACTIONS)
def test_a_frame_is_cleaned_as_its_file_is(action):
    assert run(["clean", "sample:sales", "-o", "in.parquet", "-t", "1e9", "--action", "drop"]) == 0
    assert run(["clean", "in.parquet", "-o", "out.parquet", "--explain", "--action", action]) == 0
    expected = pl.read_parquet("out.parquet")
    is_unchanged = expected.drop("^outlier.*$").equals(pl.read_parquet("in.parquet"))
    assert is_unchanged == (action in ("flag", "decided"))
    assert_frame_equal(farout.detect(pl.read_parquet("in.parquet")).clean(action, explain=True), expected)
    assert_frame_equal(
        farout.detect(pl.scan_parquet("in.parquet")).clean(action, explain=True), expected.lazy()
    )
    for data in (pd.read_parquet("in.parquet"), "in.parquet"):
        cleaned = farout.detect(data).clean(action, explain=True)
        assert_frame_equal(pl.from_pandas(cleaned), expected, check_dtypes=False)


def test_later_changes_to_the_frame_do_not_reach_the_result(frame):
    result, expected = farout.detect(frame, "mad"), frame.iloc[[3, 10, 21, 40]].copy()
    frame.iloc[3, 0], frame.index = 1, range(60)
    pd.testing.assert_frame_equal(result.clean("extract"), expected)


def test_a_series_comes_back_as_one():
    values = [20, 21, 19, 22, 20, 21, 19, 20, 22, 21, 20, 95]
    series = pd.Series(values, pd.date_range("2024-01-01", periods=12))
    pd.testing.assert_series_equal(farout.detect(series, "mad").clean("drop"), series[:-1])
    assert farout.detect(series, "mad").clean().columns.tolist() == ["value", "outlier"]
    assert farout.detect(pl.Series("v", values), "mad").clean("blank").to_list() == [*values[:-1], None]
    assert farout.detect(values, "mad").clean("drop").value.tolist() == values[:-1]


def test_text_and_mixed_columns_keep_their_kind_of_cell():
    frame = pd.DataFrame({"money": [f"${n}.50" for n in (20, 21, 19, 22, 20, 21, 19, 900)]})
    frame["mixed"] = pd.Series([20, 21, "<5", 22, 20, 21, 900, 19], dtype=object)
    capped = farout.detect(frame, "range", ["money", "mixed"], max=30).clean("cap")
    assert capped.money.iloc[-1] == "$30.00" and capped.mixed.tolist() == [20, 21, "<5", 22, 20, 21, 30, 19]


@pytest.mark.parametrize("dtype", ["int64[pyarrow]", "Sparse[float]", "Float32", "category", "object"])
def test_other_pandas_types_survive_under_two_headers(dtype):
    frame = pd.DataFrame({("a", "v"): pd.Series([20, 21, 19, 22, 20, 21, 19, 900]).astype(dtype)})
    blanked = farout.detect(frame, "mad", "a v").clean("blank", explain=True)
    assert blanked["a", "v"].dtype == frame["a", "v"].dtype
    assert blanked["a", "v"].isna().tolist() == blanked["outlier"].tolist() == [False] * 7 + [True]


def test_polars_types_survive():
    status = ["delivered"] * 60 + ["returned"] * 39 + ["delivred"]
    frame = pl.DataFrame({"status": status, "v": [*(n * 37 % 50 for n in range(99)), 90_000]}).cast(
        {"status": pl.Enum(["returned", "delivred", "delivered"]), "v": pl.Decimal(9, 2)}
    )
    blanked = farout.detect(frame).clean("blank")
    assert blanked.schema == frame.schema and blanked.row(-1) == (None, None)
    assert_frame_equal(blanked[:-1], frame[:-1])


def test_a_wrong_action_is_named(frame):
    with pytest.raises(farout.InputError, match="Did you mean 'drop'"):
        farout.detect(frame).clean("dorp")


def test_a_notebook_shows_the_summary_and_keeps_its_own_style():
    result = farout.detect("sample:sales")
    style, text = re.fullmatch(
        r'<div class="farout"><style>(.*)</style>(.*)', result._repr_html_(), re.S
    ).groups()
    selectors = [each.strip() for rule in re.findall(r"([^{}]+)\{", style) for each in rule.split(",")]
    assert selectors and all(selector.startswith(".farout ") for selector in selectors)
    assert all(row[2] in text for row in Summary(result).problems(12).rows if row[2].isascii())
    assert "--top" not in result.at(3)._repr_html_()
