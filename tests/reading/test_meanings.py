"""Units, durations, zones, groups and missing codes; and tables that own their values."""

import pickle
from datetime import datetime, time, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from farout import InputError, detect
from farout.io.opening import read_table
from farout.table import Role
from farout.table.columns import fold_label


def sheet(cells, name="v"):
    return f"k,{name}\n" + "".join(f'x,"{cell}"\n' for cell in cells)


@pytest.mark.parametrize(
    "cells",
    [
        ["5A", "5B", "6A"],
        ["24.65N", "15.48S", "3.1N", "7.77N", "9.1S", "12.5N"],
        ["1Story"] * 30 + ["2Story"] * 20 + ["1.5Fin"],
        ["1Fam"] * 30 + ["2fmCon"],
        [f"{n % 30}{'B' if 1000 < n < 5000 else 'A'}" for n in range(6000)],
    ],
    ids=lambda cells: cells[0],
)
def test_suffixes_that_differ_are_no_unit(read, cells):
    assert read(sheet(cells)).role("v") in (Role.CATEGORY, Role.TEXT)


def test_the_middle_of_a_column_counts(read):
    middle = [f"{n % 90}.5" for n in range(30_000)]
    table = read(sheet([""] * 9000 + [f"{cell} kg" for cell in middle] + [""] * 9000))
    assert (table.measurements(), table.numbers("v").values[9001]) == (["v"], 1.5)
    ends = ["pending", "not sent"] * 4000
    assert read(sheet(ends + middle + ends)).measurements() == ["v"]
    words = [f"item {n % 50}" for n in range(30_000)]
    assert read(sheet(middle[:400] + words + middle[:400])).measurements() == []


@pytest.mark.parametrize(
    ("name", "cells", "seconds"),
    [
        ("v", ["1:23:45", "0:59:59.5", "", "2:00:00"], [5025, 3599.5, np.nan, 7200]),
        ("v", ["36:10:00", "12:00:00", "-0:00:01", "136:00:00"], [130_200, 43_200, -1, 489_600]),
        ("v", ["1 days 00:00:01", "-1 days +23:00:00", "2 days, 1:00:00"], [86_401, -3600, 176_400]),
        ("duration", ["08:00:00", "09:30:00", "10:00:00"], [28_800, 34_200, 36_000]),
        ("time", ["00:05:12", "00:03:00", "00:04:00"], [312, 180, 240]),
    ],
)
def test_durations_are_seconds(read, name, cells, seconds):
    table = read(sheet(cells, name))
    assert table.measurements() == [name]
    np.testing.assert_array_equal(table.numbers(name).values, seconds)
    assert table.notes == [f"Read the durations in {name} as seconds"]


def test_times_of_day_stay_times(read):
    for name, cells in (
        ("time", ["9:30:00", "14:05:00", "8:15:00"]),
        ("time", ["00:00:01", "00:00:02", "00:00:03"]),
        ("start_time", ["1:30:00", "0:05:00", "2:15:00"]),
    ):
        table = read(sheet(cells, name))
        assert table.times(name).tolist() == [pd.Timedelta(cell).total_seconds() for cell in cells]
        assert (table.notes, table.role(name)) == ([], Role.DATE)
    typed = read_table(
        pa.table({"a": [time(3), time(1), time(2)], "b": [timedelta(hours=n) for n in (9, 8, 7)]})
    )
    assert (typed.role("a"), typed.role("b")) == (Role.DATE, Role.MEASUREMENT)


@pytest.mark.parametrize("zone", ["Europe/Berlin", "Europe/London", "America/New_York", "Australia/Sydney"])
@pytest.mark.parametrize(
    "form", ["%Y-%m-%d %H:%M %Z", "%d.%m.%Y %H:%M:%S %Z", "%Y-%m-%d %H:%M:%S %z %Z", "%Y-%m-%dT%H:%M:%S[{}]"]
)
def test_named_zones(read, zone, form):
    moments = pd.date_range("2024-01-15 12:00", periods=12, freq="30D", tz=zone)
    table = read(sheet(moments.strftime(form.format(zone))))
    assert table.role("v") is Role.DATE
    assert table.times("v").tolist() == [moment.timestamp() for moment in moments]


def test_periods_are_dates():
    for frequency in "MQWD":
        periods = pd.period_range("2020-01-06", periods=5, freq=frequency)
        table = read_table(pd.DataFrame({"p": periods}))
        assert table.role("p") is Role.DATE
        assert table.times("p").tolist() == [period.start_time.timestamp() for period in periods]


def test_a_number_is_one_group_however_it_is_written(read):
    for alike in (["1", "1.0", "1.00"], ["0.5", "0.50", ".5"], ["1e-05", "0.00001"], ["0", "-0.0"]):
        assert len(read(sheet(alike)).labels("v").names) == 1
    apart = ["1", "01", "10", "003.0", "3", "12e3", "12000", "12345678901234567890", "12345678901234567891.0"]
    assert len(set(map(fold_label, apart))) == len(apart)


def test_frozen_fences_find_a_group_written_as_a_float(farout, read):
    rows = "".join(f"{{0}},{value}\n" for value in (10, 11, 12, 13, 90))
    first, second = read("g,v\n" + rows.format(1), "a.csv"), read("g,v\n" + rows.format(1.0), "b.csv")
    assert not farout(
        "analyze", first.path, "-m", "iqr", "--by", "g", "--freeze", "--save-recipe", "r.toml"
    ).status
    assert detect(second.path, recipe="r.toml").flagged.tolist() == [False] * 4 + [True]


def test_a_code_for_one_column():
    frame = pd.DataFrame({"a": [0, 5, 6], "b": [0, 5, 6]})
    for missing in ("A=0", {"a": 0}, {"a": [0, -1]}):
        table = detect(frame, "iqr", missing=missing).table
        assert [np.isnan(table.numbers(name).values[0]) for name in "ab"] == [True, False]
    with pytest.raises(InputError, match="No column"):
        detect(frame, "iqr", missing="depth=0")
    assert (
        not detect({"a": ["1", "2", "n=0", "<=0"]}, "iqr", missing=["n=0", "<=0"])
        .table.numbers("a")
        .unreadable
    )


@pytest.mark.parametrize("gap", ["<NA>", "null", "-"])
def test_a_missing_label_is_no_class(gap):
    x = np.random.default_rng(0).normal(size=(2, 80))
    labels = [gap, *np.where(x[0] + x[1] > 0, "yes", "no")[1:]]
    assert np.flatnonzero(
        np.isnan(detect({"x": x[0], "y": labels}, "squash", label="y").scores)
    ).tolist() == [0]


@pytest.mark.parametrize("name", ["None", "none", "NONE"])
def test_none_is_a_class_unless_it_is_declared_missing(name):
    x = np.random.default_rng(0).normal(size=150)
    table = {"x": x, "y": np.array([name, "Mild", "Severe"])[np.digitize(x, [-0.5, 0.5])]}
    assert not np.isnan(detect(table, "squash", label="y").scores).any()
    assert (np.isnan(detect(table, "squash", label="y", missing=name).scores) == (table["y"] == name)).all()


@pytest.mark.parametrize("dtype", ["float64", "int64", "Int64", "Float64"])
def test_a_result_keeps_its_own_values(dtype):
    frame = pd.DataFrame({"v": pd.array([10, 11, 12, 13, 900], dtype), "at": [datetime(2024, 1, 1)] * 5})
    result = detect(frame, "iqr")
    frame.loc[4] = 12, datetime(1999, 1, 1)
    assert result.findings.value.tolist() == [900]
    assert result.table.cells([4])[0][1] == "2024-01-01 00:00:00"


@pytest.mark.parametrize("wrap", [dict, pa.table])
def test_a_result_is_no_view_of_an_array(wrap):
    values = np.array([10.0, 11, 12, 13, 900])
    result = detect(wrap({"v": values}), "iqr")
    values[4] = 12
    assert result.findings.value.tolist() == [900]


@pytest.mark.parametrize("suffix", ["", "csv", "csv.gz", "json", "parquet", "xlsx"])
def test_a_table_pickles_without_its_file(tmp_path, suffix):
    frame, path = pd.DataFrame({"g": ["a", "A", "b"], "v": ["$1.5", "$2", "$90"]}), tmp_path / f"in.{suffix}"
    savers = {"json": frame.to_json, "parquet": frame.to_parquet, "xlsx": frame.to_excel}
    savers.get(suffix, frame.to_csv)(path, index=False, **({"orient": "records"} if suffix == "json" else {}))
    table = read_table(path if suffix else frame)
    table.load(["v"], ["g"])
    saved = pickle.dumps(table)
    path.unlink()
    copy = pickle.loads(saved)
    assert (copy.notes, copy.cells([2])) == (table.notes, [["b", "$90"]])
    assert copy.numbers("v").values.tolist() == [1.5, 2, 90]


@pytest.mark.parametrize("open_ended", [3, 8, 10])
def test_dates_that_are_valid_until_infinity_flag_no_row(open_ended):
    ends = ["infinity" if row % 10 < open_ended else f"2020-01-{row % 28 + 1:02}" for row in range(200)]
    frame = pd.DataFrame({"v": np.random.default_rng(0).normal(size=200), "valid_to": ends})
    assert not detect(frame).flagged_rows
