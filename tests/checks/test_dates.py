"""Placeholder dates, impossible dates and durations."""

import pickle
import subprocess
import sys
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import farout
from farout.table.dates import DateStyle


def days(rows=200, span=1500, start="2019-01-01", seed=0):
    return pd.Timestamp(start) + pd.to_timedelta(np.random.default_rng(seed).integers(0, span, rows), "D")


def found(tmp_path, **columns):
    pd.DataFrame(columns).to_csv(path := tmp_path / "t.csv", index=False)
    return {f.row: f for f in farout.detect(path, only=["date", "code"]).top()}


def test_the_reported_placeholders(shared):
    result = farout.detect(shared / "cases/placeholder-dates.csv")
    assert sorted((f.row, f.kind) for f in result.top()) == [(row, "code") for row in (10, 40, 70, 100)]
    assert result.are_codes(result.hits).all()


def test_the_long_taxi_trips(shared):
    taxis = pd.read_csv(shared / "real/taxis.csv", parse_dates=[1, 2])
    hours = (taxis.tpep_dropoff_datetime - taxis.tpep_pickup_datetime).dt.total_seconds() / 3600
    flagged = farout.detect(shared / "real/taxis.csv", only=["date"]).flagged
    assert flagged[hours > 11].sum() == 21
    assert not flagged[hours < 3].any()


@pytest.mark.parametrize(
    ("form", "cell", "kind", "suggested"),
    [
        ("%Y-%m-%d", "2201-03-04", "date", "2021-03-04"),
        ("%Y-%m-%d", "0202-03-04", "date", None),
        ("%Y-%m-%d", "2021-02-31", "date", None),
        ("%Y-%m-%d", "0000-00-00", "code", None),
        ("%Y-%m-%d", "9999-12-31", "code", None),
        ("%Y-%m-%d %H:%M:%S", "1970-01-01 01:00:00", "code", None),
        ("%Y-%m-%dT%H:%M:%S+02:00", "0001-01-01T00:00:00+00:00", "code", None),
        ("%d/%m/%Y", "31/02/2021", "date", None),
        ("%d.%m.%Y", "30.12.1899", "code", None),
        ("%m/%d/%Y %I:%M %p", "03/14/2201 01:30 PM", "date", "03/14/2021 01:30 PM"),
        ("%d %b %Y", "31 Feb 2021", "date", None),
        ("%d %b %Y", "31 Dec 9999", "code", None),
        ("%Y%m%d", "20210231", "date", None),
        ("%Y%m%d", "99991231", "code", None),
        ("%s", "0", "code", None),
    ],
)
def test_one_wrong_cell_in_each_form(tmp_path, form, cell, kind, suggested):
    cells = [str(int(day.timestamp())) if form == "%s" else day.strftime(form) for day in days()]
    cells[50], cells[60] = cell, ""
    findings = found(tmp_path, date=cells, n=np.arange(200) % 7)
    assert [(f.row, f.value, f.kind, f.suggested) for f in findings.values()] == [(51, cell, kind, suggested)]


@pytest.mark.parametrize("code", ["1900-01-01", "2050-06-30"])
@pytest.mark.parametrize("copies", [2, 150])
@pytest.mark.usefixtures("common_codes_flag")
def test_a_repeated_far_date_is_a_code_however_large_the_pile(tmp_path, code, copies):
    findings = found(tmp_path, day=[code] * copies + list(days(200 - copies).strftime("%Y-%m-%d")))
    assert {(row, f.kind) for row, f in findings.items()} == {(row + 1, "code") for row in range(copies)}


@pytest.mark.parametrize(("copies", "flagged"), [(1, 0), (30, 30)])
def test_the_epoch_among_births_is_a_code_only_as_a_pile(tmp_path, copies, flagged):
    births = list(days(500, 25_000, "1935-01-01").strftime("%Y-%m-%d"))
    assert len(found(tmp_path, born=births + ["1970-01-01"] * copies)) == flagged


@pytest.mark.parametrize(
    "cells",
    [
        [f"{year}-01-01" for year in range(1900, 2020)],
        [f"{year}-01-01" for year in range(1800, 2020, 10)] * 5,
        list(days(300, 22_000, "1940-01-01").strftime("%m/%d/%y")),
        [*days(150, 60).strftime("%F"), *days(50, 60, "2023-01-01").strftime("%F")],
        [f"{hour % 24:02}:{hour % 60:02}" for hour in range(100)],
        [f"{a % 12 + 1}/{a * 5 % 11 + 1}/{2019 + a % 2}" for a in range(100)],
        ["1970-01-01"] * 30,
    ],
    ids=["years", "decades", "short years", "two waves", "clock", "in doubt", "constant"],
)
def test_ordinary_columns_are_quiet(tmp_path, cells):
    assert not found(tmp_path, when=cells, n=np.arange(len(cells)) % 7)


def test_each_error_between_two_dates_is_one_finding(tmp_path):
    start = days()
    end = start + pd.to_timedelta(np.random.default_rng(1).integers(0, 9, 200), "D")
    starts, ends = list(start.strftime("%F")), list(end.strftime("%F"))
    ends[10], ends[20] = (f"{start[row] + timedelta(shift):%F}" for row, shift in ((10, -3), (20, 200)))
    starts[30], ends[40], starts[50] = "1900-01-01", "2204-01-01", "2023-09-01"
    pd.DataFrame({"ordered": starts, "shipped": ends}).to_csv(path := tmp_path / "t.csv", index=False)
    result = pickle.loads(pickle.dumps(farout.detect(path)))
    assert sorted((f.row, f.column, f.kind) for f in result.top()) == [
        (11, "shipped", "date"),
        (21, "shipped", "date"),
        (31, "ordered", "code"),
        (41, "shipped", "date"),
        (51, "ordered", "date"),
    ]
    assert "shipped is 3 days before ordered" in result.findings_in([10])[10][0].reason


def test_months_of_different_lengths_and_days_without_hours_are_quiet(tmp_path):
    start = days() + pd.Timedelta(hours=15)
    soon = (start + pd.to_timedelta(np.arange(200) % 40, "D")).strftime("%F")
    assert not found(tmp_path, start=start, paid=soon, renewal=start + pd.DateOffset(years=1))


def test_clean_dates_and_durations_are_seldom_flagged():
    alarms = 0
    for seed in range(100):
        rng = np.random.default_rng(seed)
        rows = rng.choice([20, 100, 1000])
        ages = rng.exponential(400, rows) if seed % 2 else rng.uniform(0, 2000, rows)
        start = pd.Timestamp("2024-01-01") - pd.to_timedelta(ages, "D")
        frame = pd.DataFrame({"a": start, "b": start + pd.to_timedelta(rng.lognormal(3, 0.7, rows), "h")})
        alarms += farout.detect(frame, only=["date", "code"]).flagged_rows > 0
    assert alarms <= 4


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%d/%m/%Y %H:%M",
        "%Y/%m/%d %I:%M:%S %p",
        "%Y-%m-%dT%H:%M:%S.%fZ",
        "%b %d, %Y %I:%M %p",
        "%a, %d %B %Y %H:%M:%S GMT",
        "%d%b%Y",
    ],
)
def test_common_forms_read_as_python_reads_them(form):
    seconds = np.random.default_rng(0).uniform(0, 2.5e11, 300)
    cells = [(datetime(1000, 1, 1) + timedelta(seconds=s)).strftime(form) for s in seconds]
    expected = [(datetime.strptime(cell, form) - datetime(1970, 1, 1)).total_seconds() for cell in cells]
    assert DateStyle("dmy").read(pa.array(cells)).values == pytest.approx(expected, abs=1e-3, rel=0)


def test_dates_with_gaps_need_no_pandas(tmp_path):
    cells = ["", "31/02/2020", *days().strftime("%d/%m/%Y")]
    pd.DataFrame({"day": cells, "n": np.arange(202) % 7}).to_csv(path := tmp_path / "t.csv", index=False)
    code = f"import sys, farout; print(farout.detect({str(path)!r}).flagged_rows, 'pandas' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["1", "False"]


def test_codes_in_the_shape_of_a_month_are_no_dates():
    rng = np.random.default_rng(0)
    basins = [f"{basin}-{part:02}" for basin in (1100, *range(3100, 7000, 100)) for part in range(1, 6)]
    result = farout.detect(pd.DataFrame({"basin": basins[4:], "area": rng.normal(50, 5, len(basins) - 4)}))
    assert not result.flagged_rows and not result.events
