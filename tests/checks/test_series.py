"""What the series checks find, and what they leave alone."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest

from farout import detect
from tests.benchmarks import series_quality
from tests.benchmarks.simulated_series import FAMILIES, bursty, simulate
from tests.checks.series_tables import cycle, events, found


def test_the_sample_shows_each_kind():
    result = detect("sample:sensor")
    assert found(result) == {
        "duplicate": [60],
        "spike": [140, 438, 555],
        "stuck": [*range(201, 225)],
        "rule": [262],
        "code": [301, 302, 303],
        "unit": [*range(649, 673)],
    }
    assert events(result) == [
        ("stuck", 201, 224),
        ("burst", 361, 370),
        ("gap", 480, 481),
        ("shift", 601, 672),
    ]
    again = pickle.loads(pickle.dumps(result))
    assert list(again.top()) == list(result.top()) and again.events == result.events


@pytest.mark.parametrize(
    ("name", "findings", "stretches"),
    [
        ("daily-cycle", {"spike": [245, 497]}, []),
        ("stuck-sensor", {"stuck": [*range(151, 211)]}, [("stuck", 151, 210)]),
        ("running-total", {"rule": [36, 81]}, []),
        ("unit-change", {"unit": [*range(92, 123)]}, []),
        ("minute-stamps", {}, []),
        ("four-bursts", {}, [("burst", first, first + 5) for first in (231, 618, 1104, 1491)]),
    ],
)
def test_the_reported_cases(shared, name, findings, stretches):
    result = detect(shared / "cases" / f"{name}.csv")
    assert (found(result), events(result)) == (findings, stretches)


def test_the_reported_twins_and_holidays(shared):
    (event,) = detect(shared / "cases" / "twin-sensors.csv").events
    assert event.column == "pm25_a" and "pm25_b" in event.reason and 490 < event.first_row < 530
    rides = shared / "cases" / "outage-among-holidays.csv"
    flagged, days = detect(rides).flagged, pd.to_datetime(pd.read_csv(rides).t)
    assert flagged[[894, 1168]].all() and not days[flagged].dt.month.isin([5, 7, 9, 11, 12]).any()


def test_the_beach_has_a_stuck_sensor_and_outages(shared):
    told = detect(shared / "real" / "beach.csv.gz").events
    (stuck,) = [event for event in told if (event.kind, event.column) == ("stuck", "Wave Height")]
    assert stuck.group == ("Ohio Street Beach",) and "0.187 for 2,714 readings" in stuck.reason
    assert len({event.group for event in told if event.kind == "gap"}) == 6


def test_a_fair_share_of_real_incidents_is_found(shared):
    for name in series_quality.SETS:
        hits, incidents, false = series_quality.real_series(shared / name)
        assert hits > incidents / 2 and false < hits


@pytest.mark.parametrize("family", FAMILIES)
def test_most_clean_series_are_quiet(family):
    results = (series_quality.detect(*simulate(family, seed)) for seed in range(500, 524))
    noisy = sum(len(series_quality.alarms(result)) > 0 for result in results)
    assert noisy < (12 if family is bursty else 4)


def test_a_spike_gives_its_time_and_what_was_expected():
    frame = cycle()
    frame.loc[306, "value"] = 60  # ordinary at 06:00, but this is 18:00
    (finding,) = detect(frame).top()
    assert (finding.row, finding.kind) == (307, "spike") and finding.expected == pytest.approx(40, abs=2)
    assert "2024-01-13 18:00" in finding.reason


@pytest.mark.parametrize("seed", range(3))
def test_many_errors_do_not_hide_each_other(seed):
    frame, rows = cycle(2000, seed=seed), np.random.default_rng(seed).choice(400, 20, replace=False) * 5 + 2
    frame.loc[rows, "value"] += 14
    assert found(detect(frame)) == {"spike": sorted(rows + 1)}


PEAKS = {
    "nightly": ("h", 700, lambda time: time.hour == 2),
    "nightly, each minute": ("min", 9000, lambda time: (time.hour == 2) & (time.minute < 3)),
    "weekly": ("D", 200, lambda time: time.day_of_week == 4),
    "month end": ("D", 500, lambda time: time.is_month_end),
    "first of the month": ("D", 500, lambda time: time.day == 1),
    "december": ("MS", 96, lambda time: time.month == 12),
}


@pytest.mark.parametrize("name", PEAKS)
def test_a_regular_peak_is_no_finding_but_a_missing_one_is(name):
    step, rows, is_peak = PEAKS[name]
    frame = cycle(rows, step, swing=0)
    peaks = np.flatnonzero(is_peak(frame.time.dt))
    frame.loc[peaks, "value"] += 100
    result = detect(frame)
    assert (found(result), events(result)) == ({}, [])
    frame.loc[missing := peaks[len(peaks) // 2], "value"] -= 100
    assert found(detect(frame)) == {"spike": [missing + 1]}


@pytest.mark.parametrize(("step", "rows"), [("D", 100), ("h", 24 * 100)])
def test_three_month_ends_are_a_habit(step, rows):
    frame = cycle(rows, step, swing=0)
    frame.loc[frame.time.dt.is_month_end & (frame.time.dt.hour == 0), "value"] += 100
    assert not detect(frame).flagged_rows


@pytest.mark.parametrize("rise", [5, -20, 450])
@pytest.mark.parametrize("start", [300, 940])
def test_a_shift_is_one_event_and_costs_no_rows(rise, start):
    frame = cycle()
    frame.loc[start:, "value"] += rise
    result = detect(frame)
    assert (found(result), events(result)) == ({}, [("shift", start + 1, 1000)])


@pytest.mark.parametrize("length", [6, 12, 60])
def test_a_burst_is_one_event_and_a_lone_value_stays_a_finding(length):
    frame = cycle()
    frame.loc[400 : 399 + length, "value"] += 200
    frame.loc[700, "value"] = 5000
    result = detect(frame)
    assert (found(result), events(result)) == ({"spike": [701]}, [("burst", 401, 400 + length)])


def test_a_burst_that_an_event_tells_gets_no_note():
    frame = cycle(swing=3)
    frame.loc[400:459, "value"] *= 7
    assert any("cluster" in note for note in detect(frame, method="auto").notes)
    result = detect(frame)
    assert result.events and not result.notes


def test_the_onsets_of_habitual_bursts_are_no_spikes():
    rng, frame = np.random.default_rng(0), cycle(400, "D")
    onsets = np.zeros(400)
    onsets[[23, 70, 95, 160, 201, 260, 330, 371]] = rng.uniform(80, 140, 8)
    frame["value"] = rng.poisson(5 + np.convolve(onsets, 0.7 ** np.arange(20))[:400])
    assert not detect(frame).flagged_rows


def test_a_lone_weekend_may_lack_the_rush_but_not_fail():
    frame = cycle(9 * 288, "5min", swing=0)
    time = frame.time.dt
    rush = 60 * np.exp(-((time.hour + time.minute / 60 - 8) ** 2) / 3)
    frame["value"] += rush * (time.day_of_week < 5)
    assert not detect(frame).events
    frame.loc[outage := frame.index[(time.day_of_week == 5) & (time.hour == 20)], "value"] -= 300
    assert events(detect(frame)) == [("burst", outage[0] + 1, outage[-1] + 1)]


def test_the_hour_that_repeats_may_read_the_same():
    frame = cycle(2000)
    frame["time"] = pd.date_range("2024-10-01", periods=2000, freq="h", tz="Europe/Paris").tz_localize(None)
    (again,) = np.flatnonzero(frame.time.duplicated())
    frame.loc[again] = frame.loc[again - 1]
    assert not detect(frame).flagged_rows
    frame.loc[again, "value"] += 0.5
    frame.loc[100] = frame.loc[99]
    assert found(detect(frame)) == {"duplicate": [101]}


def test_a_stuck_stretch_reads_once(farout):
    out = farout("analyze", "sample:sensor", "--only", "stuck").out
    assert out.count("stuck at") == 1 and "201-224" in out


def test_kinds_of_event_can_be_chosen_and_follow_the_threshold():
    assert {event.kind for event in detect("sample:sensor", only="burst").events} == {"burst"}
    assert {event.kind for event in detect("sample:sensor", skip=["gap", "burst"]).events} == {
        "stuck",
        "shift",
    }
    assert not detect("sample:sensor").at(50).events


def test_a_list_price_and_a_first_rank_may_hold_for_long():
    rng, frame = np.random.default_rng(0), cycle(1000)
    holds = [*rng.choice([3, 5, 10, 30], 30), 1000]
    frame["price"] = np.repeat(200 + 5 * np.cumsum(rng.choice([-1, 1, 2], 31)), holds)[:1000]
    frame["rank"] = np.concatenate([rng.integers(2, 20, 400), [1, 1, 3, 2], np.ones(596, int)])
    assert not detect(frame, only="stuck").flagged_rows


def test_a_shift_ends_where_the_series_has_drifted_off_its_level():
    frame, steps = cycle(6000, swing=0), np.arange(6000)
    frame["value"] += 20 * (steps >= 2000) + 100 * (1 - np.cos((steps - 3500).clip(0) / 800))
    (shift,) = [event for event in detect(frame).events if event.kind == "shift"]
    assert abs(shift.first_row - 2001) < 3 and 3500 < shift.last_row < 5000


def test_resting_is_not_stuck():
    rng, frame = np.random.default_rng(0), cycle(2000)
    wet = np.convolve(rng.random(2000) < 0.02, np.ones(6))[:2000] > 0
    wet[800:1500] = False
    frame["rain"] = wet * rng.exponential(2, 2000).round(1)
    frame["humidity"] = (frame.value + 45).clip(upper=100)
    frame["set_point"] = np.repeat(rng.integers(18, 24, 20), 100)
    frame["coarse"] = (np.cumsum(rng.normal(0, 0.15, 2000)) + 20).round()
    assert not detect(frame, only="stuck").flagged_rows


@pytest.mark.parametrize("seed", range(4))
def test_a_series_at_its_ceiling_is_judged_as_its_mirror_image_at_the_floor(seed):
    rng, frame = np.random.default_rng(seed), cycle(2000)
    fog = ((rng.random(2000) < 0.01) * rng.exponential(3, 2000)).round()
    floor, ceiling = (detect(frame.assign(sight=own), only="spike").flagged for own in (fog, 50 - fog))
    assert np.array_equal(floor, ceiling)


def test_a_freeze_is_found_in_plain_noise():
    frame = cycle(swing=0)
    frame.loc[500:511, "value"] = 50.25
    assert events(detect(frame)) == [("stuck", 502, 512)]


def test_a_total_may_restart_but_not_fall():
    frame = cycle()
    frame["value"] = pd.Series(np.random.default_rng(0).poisson(2, 1000)).groupby(frame.index // 168).cumsum()
    assert not detect(frame).flagged_rows
    frame.loc[100, "value"] -= 30
    frame.loc[600, "value"] += 30
    assert found(detect(frame)) == {"rule": [101, 601]}


@pytest.mark.parametrize(
    ("column", "factor", "offset", "rows"),
    [
        ("value", 1000, 0, range(800, 1000)),
        ("value", 0.01, 0, range(150)),
        ("value", 10, 0, range(400, 520)),
        ("temp", 1.8, 32, range(700, 1000)),
        ("weight", 2.20462, 0, range(700, 1000)),
    ],
)
def test_a_change_of_unit_is_flagged_with_its_correction(column, factor, offset, rows):
    frame = cycle(swing=3).rename(columns={"value": column})
    true = frame[column].copy()
    frame.loc[rows, column] = true[rows] * factor + offset
    result = detect(frame)
    assert (found(result), events(result)) == ({"unit": [row + 1 for row in rows]}, [])
    assert all(each.suggested == pytest.approx(true[each.row - 1], rel=1e-4) for each in result.top())


def test_an_outage_is_one_event():
    frame = cycle().drop(range(300, 340))
    frame.loc[600:649, "value"] = np.nan
    result = detect(frame)
    assert (found(result), events(result)) == ({}, [("gap", 300, 301), ("gap", 561, 610)])
    assert "no rows for 41 h" in min(result.events, key=lambda event: event.first_row).reason


@pytest.mark.parametrize("missed", [150, 360, 1000])
def test_a_trend_that_runs_on_through_an_outage_leaves_no_burst(missed):
    frame = cycle(6000, "min", swing=0, seed=4)
    frame["value"] -= frame.index / 60
    frame = frame.drop(range(2000, 2000 + missed))
    assert events(detect(frame)) == [("gap", 2000, 2001)]
    frame.loc[2000 + missed + 20 : 2000 + missed + 30, "value"] += 40
    assert [event.kind for event in detect(frame).events].count("burst") == 1


@pytest.mark.parametrize(("step", "rows"), [("min", 20_000), ("h", 1000), ("D", 300)])
def test_nights_and_weekends_are_no_gaps(step, rows):
    frame = cycle(rows, step, swing=0)
    is_open = (frame.time.dt.day_of_week < 5) & (frame.time.dt.hour.between(9, 16) | (step == "D"))
    assert not detect(frame[is_open]).events


def test_nights_that_follow_the_sun_are_no_gaps():
    frame = cycle(144 * 400, "10min")
    time = frame.time.dt
    is_light = (time.hour + time.minute / 60 - 12).abs() < 6 - 2.5 * np.cos(time.day_of_year / 58.1)
    assert not detect(frame[is_light], only="gap").events


def test_a_pause_in_each_month_is_no_gap():
    frame = cycle(24 * 365)
    assert not detect(frame[frame.time.dt.day < 20], only="gap").events


def test_the_chart_shows_the_band_and_the_events(farout):
    frame = cycle()
    frame.loc[600:, "value"] += 30
    frame.to_csv("x.csv", index=False)
    out = farout("analyze", "x.csv", "--chart").out
    assert "No outliers" not in out and "expected range" in out
    axis = out.splitlines()[-2].partition("└")[2]
    assert "━shift━" in axis and axis.index("━") / len(axis) == pytest.approx(0.6, abs=0.03)


def test_the_band_holds_the_ordinary_values():
    result = detect("sample:sensor")
    course = result.course("temperature")
    values = result.table.numbers("temperature").values[course.rows]
    outside = course.rows[(values < course.low) | (values > course.high)] + 1
    assert {140, 438} <= set(outside) and len(outside[outside < 649]) <= 4


def test_the_band_is_smoother_than_its_readings_but_keeps_a_nightly_peak():
    frame = cycle(7 * 144, "10min", swing=3)
    is_night = ((frame.time.dt.hour == 2) & (frame.time.dt.minute == 0)).to_numpy()
    frame["value"] += 30 * is_night
    high = detect(frame).course("value").high
    assert (high[is_night] > 80).all()
    assert np.median(np.abs(np.diff(high, 2))) < 0.1 * np.median(np.abs(np.diff(frame.value, 2)))


def test_a_weekend_is_an_outage_where_others_have_rows():
    frame = cycle()
    is_out = frame.time.between("2024-01-12 18:00", "2024-01-15 07:00")
    assert [event.kind for event in detect(frame[~is_out]).events] == ["gap"]


def test_a_clock_that_resets_leaves_no_gap():
    frame = cycle(2000)
    frame.loc[900:929, "time"] -= pd.Timedelta(days=8800)
    frame.loc[900:929, "value"] += 30
    result = detect(frame)
    assert (found(result), events(result)) == ({"date": [*range(901, 931)]}, [])


def test_a_lone_shower_is_no_spike_but_a_flood_is():
    rng, frame = np.random.default_rng(0), cycle(2000)
    wet = np.convolve(rng.random(2000) < 0.02, np.ones(10))[:2000] > 0
    frame["value"] = np.convolve(wet, np.ones(5), "same") * 2.0
    frame.loc[dry := 5 + np.convolve(wet, np.ones(15), "valid").argmin(), "value"] = 14
    assert not detect(frame, only="spike").flagged_rows
    frame.loc[dry, "value"] = 90
    assert found(detect(frame)) == {"spike": [dry + 1]}


@pytest.mark.parametrize(("column", "rows"), [("tax", []), ("total", [41, 81, 121])])
def test_a_price_may_slip_but_a_total_may_not(column, rows):
    steps = np.tile([0, 4, 0, 6, 5], 40)
    steps[[40, 80, 120]] = -1
    frame = pd.DataFrame({"step": np.arange(200), column: 50 + steps.cumsum()})
    blamed = found(detect(frame, only="rule")).get("rule", [])
    assert blamed == pytest.approx(rows, abs=1)


def test_a_reason_names_a_plain_clock_and_rounds_its_guess():
    frame = cycle(step="10min").assign(time=np.arange(1000), value=lambda f: f.value * 24_690 + 8e6)
    frame.loc[300, "value"] = 2e7
    (finding,) = detect(frame).top()
    assert re.fullmatch(r"20,000,000 at time 300, when about 9,\d\d0,000 is expected", finding.reason)
