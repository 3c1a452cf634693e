"""What holds for any series: more faults never hide each other, and the order of the file does not matter."""

import numpy as np
import pandas as pd
import pytest

from farout import detect
from tests.checks.series_tables import cycle, events, found

SEEDS = pytest.mark.parametrize("seed", range(3))


def places(rng, count, rows, apart):
    return np.sort(rng.choice(np.arange(1, rows // apart - 1), count, replace=False)) * apart


def walk(rows, seed):
    steps = np.random.default_rng([seed, 1]).normal(size=rows)
    return cycle(rows).assign(value=(500 + steps.cumsum()).round(2))


@SEEDS
@pytest.mark.parametrize("series", [lambda seed: cycle(2000, seed=seed), lambda seed: walk(2000, seed)])
@pytest.mark.parametrize("count", [1, 4, 20, 150])
def test_every_spike_is_found_however_many(series, count, seed):
    rng, frame = np.random.default_rng(seed), series(seed)
    rows = places(rng, count, 2000, 5)
    frame.loc[rows, "value"] += rng.choice([-1, 1], count) * np.exp(rng.uniform(3, 6, count))
    assert np.flatnonzero(detect(frame).flagged).tolist() == rows.tolist()


@SEEDS
@pytest.mark.parametrize(("step", "size"), [("h", 2000), ("D", 600)])
@pytest.mark.parametrize("count", [6, 30])
@pytest.mark.parametrize(("freedom", "plain"), [(5, 40), (3, 90)])
def test_huge_spikes_hide_no_plain_ones_where_the_noise_has_a_heavy_tail(
    freedom, plain, count, step, size, seed
):
    rng, frame = np.random.default_rng(seed), cycle(size, step, seed=seed)
    frame["value"] += 10 * (frame.time.dt.day_of_week < 5) + rng.standard_t(freedom, size).round(2)
    rows = places(rng, count, size, 10)
    frame.loc[rows, "value"] += np.resize([plain, 900], count)
    assert detect(frame).flagged[rows].all()


@SEEDS
@pytest.mark.parametrize("count", [1, 4, 12, 30])
@pytest.mark.parametrize("size", [15, 500])
def test_every_burst_is_found_however_many(size, count, seed):
    rng, frame = np.random.default_rng(seed), cycle(2000, seed=seed)
    starts = places(rng, count, 2000, 31)
    frame.loc[np.add.outer(starts, np.arange(6)).ravel(), "value"] += size
    result = detect(frame)
    assert (found(result), events(result)) == ({}, [("burst", start + 1, start + 6) for start in starts])


@SEEDS
@pytest.mark.parametrize("count", [1, 5, 15])
def test_every_freeze_is_found_however_many(count, seed):
    frame, starts = cycle(2000, seed=seed), places(np.random.default_rng(seed), count, 2000, 53)
    for start in starts:
        frame.loc[start : start + 19, "value"] = frame.value[start]
    assert events(detect(frame, only="stuck")) == [("stuck", start + 2, start + 20) for start in starts]


@pytest.mark.parametrize("is_blank", [False, True])
@pytest.mark.parametrize("count", [1, 5, 20])
def test_every_outage_is_found_however_many(count, is_blank):
    frame, starts = cycle(3000), places(np.random.default_rng(0), count, 3000, 53)
    frame.loc[np.add.outer(starts, np.arange(30)).ravel(), "value"] = np.nan
    assert [event.kind for event in detect(frame if is_blank else frame.dropna()).events] == ["gap"] * count


@pytest.mark.parametrize("is_blank", [False, True])
def test_closed_nights_hide_no_outage_by_day(is_blank):
    frame = cycle(6 * 24 * 30, "10min")
    is_out = frame.time.between("2024-01-17 09:00", "2024-01-17 15:00")
    frame.loc[(frame.time.dt.hour < 8) | is_out, "value"] = np.nan
    (event,) = detect(frame if is_blank else frame.dropna()).events
    assert event.kind == "gap" and "2024-01-17" in event.reason


@SEEDS
@pytest.mark.parametrize("count", [1, 3, 6])
def test_every_shift_is_found_however_many(count, seed):
    rng, frame = np.random.default_rng(seed), cycle(3000, seed=seed)
    starts = places(rng, count, 3600, 401)
    for start in starts:
        frame.loc[start:, "value"] += rng.uniform(30, 60)
    assert [(kind, first) for kind, first, _ in events(detect(frame))] == [("shift", at + 1) for at in starts]


@SEEDS
def test_the_order_of_the_rows_changes_nothing(seed):
    rng = np.random.default_rng(seed)
    frame = pd.concat([cycle(600, seed=n).assign(device=f"d{n}") for n in range(3)], ignore_index=True)
    frame["total"] = pd.Series(rng.poisson(2, 1800)).groupby(frame.device).cumsum()
    frame.loc[100, "value"] += 20
    frame.loc[700:708, "value"] += 30
    frame.loc[1600:, "value"] -= 25
    frame.loc[300:320, "value"] = frame.value[300]
    frame.loc[900, "total"] -= 50
    frame = frame.drop(range(1300, 1350))

    def told(table):
        result, rows = detect(table.reset_index(drop=True)), table.index
        cells = {(rows[each.row - 1], each.column, each.kind) for each in result.top()}
        return cells, {(e.kind, rows[e.first_row - 1], rows[e.last_row - 1]) for e in result.events}

    cells, stretches = told(frame)
    assert {each[-1] for each in cells} | {each[0] for each in stretches} == {
        *("spike", "burst", "shift", "stuck", "rule", "gap")
    }
    for other in (frame.sample(frac=1, random_state=seed), frame.sort_values("time"), frame[::-1]):
        assert told(other) == (cells, stretches)


@SEEDS
def test_a_shift_of_three_standard_deviations(seed):
    frame = cycle(seed=seed)
    frame.loc[450:, "value"] += 3
    (event,) = detect(frame).events
    assert event.kind == "shift" and event.first_row == pytest.approx(451, abs=3)


def test_a_quiet_sunday_is_expected_and_as_quiet_a_friday_is_not():
    frame = cycle(400, "D", swing=0)
    frame.loc[(frame.time.dt.day_of_week == 6) | (frame.index == 200), "value"] -= 45
    assert found(detect(frame, only="spike")) == {"spike": [201]}


def test_a_week_that_rises_to_a_closed_day_is_no_counter():
    frame = cycle(700, "D", swing=0)
    frame["value"] *= np.array([1, 1, 1.02, 1.05, 1.2, 1.4, 0])[frame.time.dt.day_of_week]
    frame.loc[401, "value"] = 0
    assert found(detect(frame)) == {"spike": [402]}


def test_a_month_may_end_on_its_last_working_day():
    frame = cycle(700, "B", swing=0)
    frame.loc[frame.time == frame.time + pd.offsets.BMonthEnd(0), "value"] += 100
    result = detect(frame)
    assert (found(result), events(result)) == ({}, [])


@SEEDS
def test_a_shift_that_scales_the_cycle_too_is_one_event(seed):
    frame = cycle(1500, seed=seed)
    frame.loc[900:, "value"] *= 3
    result = detect(frame)
    assert (found(result), events(result)) == ({}, [("shift", 901, 1500)])


def test_an_odd_start_is_no_level_from_which_a_long_series_shifts():
    frame = cycle(5000)
    frame.loc[:9, "value"] += 100
    assert events(detect(frame)) == [("burst", 1, 10)]


@SEEDS
def test_a_counter_with_a_daily_cycle_may_restart_at_any_hour(seed):
    frame, boots = cycle(1500, seed=seed), np.random.default_rng(seed).random(1500) < 0.005
    assert not detect(frame.assign(value=frame.value.groupby(boots.cumsum()).cumsum())).flagged_rows


@pytest.mark.parametrize("years", [2, 3, 6])
def test_holidays_are_learnt_and_hide_no_outage(years):
    frame = cycle(365 * years, "D", swing=0)
    day = frame.time.dt
    by_date = day.strftime("%m-%d").isin(["01-01", "07-04", "12-25"])
    fourth_thursday = (day.month == 11) & (day.day_of_week == 3) & day.day.between(22, 28)
    last_monday = (day.month == 5) & (day.day_of_week == 0) & (day.day > 24)
    frame.loc[by_date | fourth_thursday | last_monday, "value"] -= 30
    result = detect(frame)
    assert (found(result), events(result)) == ({}, [])
    frame.loc[440, "value"] -= 15
    assert found(detect(frame)) == {"spike": [441]}


@pytest.mark.parametrize("at", [3, 5, 8])
def test_a_gross_step_in_ten_rows(at):
    frame = cycle(10, "D", swing=0)
    frame.loc[at:, "value"] += 200
    result = detect(frame)
    assert (found(result), events(result)) == ({}, [("shift", at + 1, 10)])


def test_a_restless_stretch_is_one_event():
    frame = cycle()
    frame.loc[400:459, "value"] += np.random.default_rng(1).normal(0, 12, 60).round(2)
    result = detect(frame)
    (event,) = result.events
    assert "swings by" in event.reason and event.first_row == pytest.approx(401, abs=4) and not found(result)


def test_a_total_that_leaps_or_restarts_once():
    frame = cycle().assign(value=np.random.default_rng(0).uniform(1, 3, 1000).cumsum().round(1))
    frame.loc[700:, "value"] -= frame.value[700]
    assert not detect(frame).flagged_rows
    frame.loc[300:699, "value"] += 40
    (finding,) = detect(frame).top()
    assert finding.row == 301 and finding.expected == pytest.approx(frame.value[299] + 2, abs=1)


def test_columns_that_shift_together_are_one_event_with_their_factor():
    frame = cycle(swing=0).assign(other=cycle(swing=0, seed=1).value * 7)
    frame.loc[600:, ["value", "other"]] *= 2
    result = detect(frame)
    (event,) = result.events
    assert (event.kind, event.first_row) == ("shift", 601) and not result.flagged_rows
    assert "by a factor of 2" in event.reason and {"value", "other"} <= {
        event.column,
        *event.reason.replace(",", "").split(),
    }


def test_a_jump_that_several_columns_share_is_an_event_in_daily_figures():
    frame = cycle(300, "D", swing=0).assign(value=lambda f: f.value + f.index % 7 * 9)
    frame["other"] = cycle(300, swing=0, seed=1).value + frame.index % 7 * 20
    frame.loc[140, ["value", "other"]] += 30
    result = detect(frame, only=["spike", "burst"])
    assert (found(result), events(result)) == ({}, [("burst", 141, 141)])


def sensors(seed, names, rows=900):
    """Readings of one wandering level, with a column for each sensor."""
    rng, frame = np.random.default_rng(seed), walk(rows, seed)
    level = frame.pop("value")
    return frame.assign(**{name: (level + rng.normal(0, 0.3, rows)).round(2) for name in names})


@SEEDS
@pytest.mark.parametrize("names", ["ab", "abc"])
@pytest.mark.parametrize("as_devices", [False, True])
def test_a_sensor_that_slowly_leaves_its_sisters(as_devices, names, seed):
    frame = sensors(seed, names)

    def told():
        return detect(frame.melt("time", var_name="sensor") if as_devices else frame).events

    assert not told()
    frame.loc[600:, "a"] += np.linspace(0, 12, 300).round(2)
    (event,) = told()
    assert "a" in (event.column, *event.group) and 600 < event.first_row < 650 and event.kind == "shift"


@SEEDS
def test_a_frozen_sensor_is_not_told_again_as_leaving_its_sisters(seed):
    frame = sensors(seed, "abc")
    frame.loc[600:660, "b"] = frame.b[600]
    assert events(detect(frame)) == [("stuck", 602, 661)]


def test_a_short_freeze_counts_if_a_sister_moves():
    frame = sensors(0, "ab")
    frame.loc[500:, ["a", "b"]] += np.minimum(np.arange(400), 12)[:, None]
    frame[["a", "b"]] = (frame[["a", "b"]] / 2).round() * 2
    frame["b"] += np.random.default_rng(0).normal(0, 0.3, 900).round(2)
    frame.loc[497:530, "a"] = frame.a[497]
    assert not detect(frame.drop(columns="b"), only="stuck").events
    assert [event.kind for event in detect(frame, only="stuck").events] == ["stuck"]
