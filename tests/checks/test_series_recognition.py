"""Which tables are series, by which columns, and in what order."""

import numpy as np
import pandas as pd
import pytest

from farout import detect
from farout.scan.series import timeline
from tests.checks.series_tables import cycle, events, found


def spoiled(frame, row=306):
    frame.loc[row, "value"] += 14
    return frame


def is_series(result):
    return any("spikes" in sought for sought in result.facts["checked"])


def devices(names, rows=400):
    parts = (cycle(rows, seed=n).assign(device=name) for n, name in enumerate(names))
    frame = pd.concat([part.assign(value=part.value + 7 * (n % 9)) for n, part in enumerate(parts)])
    return frame.reset_index(drop=True)


@pytest.mark.parametrize("order", ["device", "time", "shuffled", "reversed"])
@pytest.mark.parametrize(
    ("column", "names"), [("site", "abc"), ("sensor_id", [101, 102, 103]), ("unit", [3, 5, 8, 9, 12, 14])]
)
def test_devices_are_told_apart_in_any_order(order, column, names):
    frame = spoiled(devices(names), 706).rename(columns={"device": column})
    arranged = {"time": frame.sort_values("time"), "shuffled": frame.sample(frac=1, random_state=0)}
    frame = (arranged | {"reversed": frame[::-1]}).get(order, frame)
    frame.to_csv("x.csv", index=False)
    (finding,) = detect("x.csv").top()
    assert (frame.index[finding.row - 1], finding.kind) == (706, "spike")
    assert finding.reason.endswith(f"for {names[1]}")


def test_devices_that_report_at_their_own_moments():
    frame = spoiled(devices("abc"), 706)
    frame["time"] += pd.to_timedelta(frame.index // 400 * 20, "min")
    frame = frame.sort_values("time")
    assert [frame.index[row - 1] for row in found(detect(frame))["spike"]] == [706]


def test_two_columns_may_name_a_device():
    frame = spoiled(devices(range(6)), 706)
    frame = frame.assign(
        site=frame.device.map(lambda n: "ab"[n % 2]), probe=frame.pop("device").map(lambda n: "xyz"[n // 2])
    )
    assert found(detect(frame)) == {"spike": [707]}


@pytest.mark.parametrize("by_time", [False, True])
def test_thousands_of_short_series(by_time):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"meter_id": np.repeat(np.arange(2000) + 5000, 24)})
    frame["day"] = np.tile(pd.date_range("2024-01-01", periods=24), 2000)
    frame["value"] = (np.repeat(rng.uniform(100, 500, 2000), 24) + rng.normal(size=len(frame))).round(2)
    frame.loc[wrong := [1010, 20_000, 40_005], "value"] += 15
    frame = frame.sort_values(["day", "meter_id"]) if by_time else frame
    frame.to_csv("x.csv", index=False)
    result = detect("x.csv")
    assert sorted(frame.index[result.flagged]) == wrong and not result.events


FORMS = {
    "epoch": lambda time: {"timestamp": time.astype("datetime64[s]").astype(int)},
    "milliseconds": lambda time: {"ts": time.astype("datetime64[ms]").astype(int)},
    "date and time": lambda time: {"Date": time.dt.date, "Time": time.dt.time},
    "count": lambda time: {"step": np.arange(len(time))},
}


@pytest.mark.parametrize("form", FORMS)
def test_the_ways_to_write_a_time(form):
    frame = spoiled(cycle(step="10min"))
    frame.assign(**FORMS[form](frame.pop("time"))).drop(columns="time", errors="ignore").to_csv(
        "x.csv", index=False
    )
    assert found(detect("x.csv")) == {"spike": [307]}


def test_an_index_of_times_is_the_order():
    frame = spoiled(cycle()).set_index("time").sample(frac=1, random_state=0)
    for data in (frame, frame.value, frame.rename_axis(None), frame.to_period("h"), frame.tz_localize("UTC")):
        assert frame.index[detect(data).flagged].tolist() == [pd.Timestamp("2024-01-13 18:00")]
    panel = spoiled(devices("abc"), 706).set_index(["device", "time"])
    assert found(detect(panel)) == {"spike": [707]}


def test_order_and_by_overrule():
    frame = spoiled(cycle(step="10min")).assign(time=np.arange(1000) * 0.5).rename(columns={"time": "depth"})
    assert not is_series(detect(frame))
    assert found(detect(frame[::-1], order="depth")) == {"spike": [1000 - 306]}
    frame = spoiled(devices("abc"), 706).assign(half=lambda frame: np.where(frame.index % 2, "x", "y"))
    (finding,) = detect(frame, by=["device", "half"]).top()
    assert finding.reason.endswith("for b / y")


def test_irregular_times():
    frame = spoiled(cycle(30_000, "min").sample(1500, random_state=0).sort_index().reset_index(drop=True))
    result = detect(frame)
    assert (found(result), events(result)) == ({"spike": [307]}, [])


@pytest.mark.parametrize("start", ["2024-03-18", "2024-10-14"])
@pytest.mark.parametrize("step", ["h", "5min"])
@pytest.mark.parametrize("written", ["local", "offset", "utc"])
def test_clock_changes(start, step, written):
    frame = cycle(24 * 28 * (1 if step == "h" else 12), step, start=start, zone="Europe/Berlin")
    frame.loc[frame.time.dt.hour == 9, "value"] += 25
    times = {
        "local": frame.time.dt.tz_localize(None),
        "offset": frame.time,
        "utc": frame.time.dt.tz_convert("UTC"),
    }
    frame.assign(time=times[written]).to_csv("x.csv", index=False)
    result = detect("x.csv")
    assert is_series(result) and (found(result), events(result)) == ({}, [])


def test_a_repeated_time_is_one_finding():
    frame = cycle()
    frame.loc[500, "time"] = frame.time[499]
    frame.loc[700] = frame.loc[699]
    assert [(each.row, each.kind) for each in sorted(detect(frame).top())] == [
        (501, "duplicate"),
        (701, "duplicate"),
    ]


def test_a_long_series_is_judged_in_pieces(monkeypatch):
    monkeypatch.setattr(timeline, "LONGEST_PIECE", 1000)
    frame = spoiled(cycle(3030), 2500).drop(range(750, 780))
    result = detect(frame)
    assert (found(result), events(result)) == ({"spike": [2471]}, [("gap", 750, 751)])
    assert 2470 in result.course("value", 2470).rows


@pytest.mark.parametrize("name", ["taxis.csv", "flights.csv.gz"])
def test_public_records_are_no_series(shared, name):
    assert not is_series(detect(shared / "real" / name))


@pytest.mark.parametrize("resolution", ["s", "D"])
@pytest.mark.parametrize("rows", [60, 600, 6000])
def test_orders_with_a_date_are_no_series(resolution, rows):
    rng = np.random.default_rng(rows)
    product = rng.integers(12, size=rows)
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.sort(rng.uniform(0, 200, rows)), "D")
    frame = pd.DataFrame({"date": times.floor(resolution), "product": [f"p{n}" for n in product]})
    frame = frame.assign(price=(product + 1) * rng.lognormal(2, 0.1, rows), amount=rng.poisson(3, rows))
    assert not is_series(detect(frame))


def test_a_race_time_is_no_clock_but_a_log_of_uneven_times_is():
    rng = np.random.default_rng(0)
    time = rng.lognormal(0, 0.7, 80)
    frame = pd.DataFrame({"time": time, "distance": 7 * time * rng.lognormal(0, 0.05, 80)})
    assert not is_series(detect(frame))
    assert is_series(detect(frame.sort_values("time")))


@pytest.mark.parametrize("label", ["weekday", "remark"])
def test_a_weekday_or_a_remark_names_no_device(label):
    frame = cycle(700, "D")
    is_high = frame.time.dt.day_of_week >= 5 if label == "weekday" else frame.index % 100 >= 80
    frame["kind"] = frame.time.dt.day_name() if label == "weekday" else np.where(is_high, "war", "")
    frame["value"] += 20 * is_high
    frame.loc[306, "value"] += 200
    assert next(detect(frame).top()).reason.endswith("is expected")


def test_a_year_and_its_quarter():
    frame = cycle(120, "QS", start="1990-01-01")
    frame = frame.assign(year=frame.time.dt.year, quarter=frame.pop("time").dt.quarter)
    frame["value"] += 30 * (frame.quarter == 4)
    frame.loc[43, "value"] -= 30
    assert ["at 2000 Q4" in each.reason for each in detect(frame, only="spike").top()] == [True]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(40))
def test_awkward_series_give_no_error(seed, farout):
    rng = np.random.default_rng(seed)
    frame = devices("abc"[: rng.integers(1, 4)], rng.choice([8, 12, 13, 33, 61, 130, 400]))
    frame["value"] = [frame.value, frame.value // 15, frame.index * 1.0, frame.value * 1e300][seed % 4]
    for column, odd in (("value", [np.nan, np.inf, 0, -1e308, 1e-300]), ("time", [pd.NaT, frame.time[3]])):
        start = rng.integers(len(frame))
        frame.loc[start : start + rng.choice([0, 5, 50]), column] = odd[rng.integers(len(odd))]
    frame.to_csv("x.csv", index=False)
    run = farout("analyze", "x.csv", "--chart", "-t", 3, *(["--order", "time"] if seed % 3 == 0 else []))
    assert run.status == 0 or "to check" in run.err, run.err


def test_year_month_day_and_hour_are_one_time():
    frame = spoiled(cycle())
    time = frame.pop("time").dt
    frame = frame.assign(year=time.year, month=time.month, day=time.day, hour=time.hour)
    assert ["at 2024-1-13 18:00" in each.reason for each in detect(frame).top()] == [True]


def test_times_a_nanosecond_apart_are_two_times():
    frame = cycle()
    frame["time"] = frame.time.dt.strftime("%Y-%m-%d %H:%M:%S.000000001")
    frame.loc[500, "time"], frame.loc[700, "time"] = frame.time[499][:-1] + "2", frame.time[699]
    frame.to_csv("x.csv", index=False)
    assert found(detect("x.csv", only="duplicate")) == {"duplicate": [701]}


def test_a_month_by_name_is_a_part_of_the_time():
    frame = cycle(240, "MS", start="2000-01-01")
    time = frame.pop("time").dt
    frame = frame.assign(year=time.year, month=time.strftime("%b"), value=frame.value + frame.index)
    frame.loc[100, "value"] += 20
    result = detect(frame)
    assert ["at 2008-May," in each.reason for each in result.top()] == [True] and not result.notes


def test_records_that_come_about_daily_may_share_a_day():
    frame = cycle(200, "D", swing=0)
    frame.loc[100, "time"] = frame.time[99]
    assert not detect(frame).flagged_rows
    frame["value"] += frame.index / 5
    assert found(detect(frame)) == {"duplicate": [101]}
