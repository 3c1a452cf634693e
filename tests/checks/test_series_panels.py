"""The series checks on fleets of devices and on panels of wandering series."""

import numpy as np
import pandas as pd
import pytest

from farout import detect
from tests.checks.series_tables import cycle, found


def fleet(count=5, rows=1000, jitter=20):
    """Devices that report every five minutes, a little early or late."""
    rng, parts = np.random.default_rng(0), []
    for n in range(count):
        part = cycle(rows, "5min", seed=n).assign(device=f"d{n}", value=lambda part, n=n: part.value + 30 * n)
        part["time"] += pd.to_timedelta(50 * n + rng.integers(-jitter, jitter + 1, rows), "s")
        parts.append(part)
    return pd.concat(parts).sort_values("time")


def panel(times, column="time", count=12, seed=0):
    """Smooth series that wander."""
    walks = np.random.default_rng(seed).normal(size=(count, len(times))).cumsum(axis=1)
    names = np.repeat([f"land {chr(65 + n)}" for n in range(count)], len(times))
    return pd.DataFrame({"land": names, column: np.tile(times, count), "value": 100 + walks.ravel().round(2)})


@pytest.mark.parametrize("count", [2, 5])
def test_an_outage_of_jittered_devices_is_one_event(count):
    frame = fleet(count)
    (event,) = detect(frame[~frame.time.between("2024-01-02 03:02", "2024-01-02 09:02")]).events
    assert event.kind == "gap" and f"in all {count} series" in event.reason


def test_a_long_table_names_the_device_that_was_out():
    frame = fleet().assign(a=lambda f: f.value + 500, b=lambda f: f.value * 3, c=lambda f: -f.value)
    frame = frame[(frame.device != "d2") | ~frame.index.isin(range(300, 400))]
    (event,) = detect(frame.melt(["time", "device"], var_name="metric", value_name="reading")).events
    assert "in 4 series of d2" in event.reason


def test_a_device_or_a_probe_that_stops_for_good():
    frame = fleet()
    frame.loc[(frame.device == "d3") & (frame.index >= 900), "value"] = np.nan
    frame = frame[(frame.device != "d1") | (frame.index < 712)]
    told = {event.group: event.reason for event in detect(frame).events}
    assert told.keys() == {("d1",), ("d3",)}
    assert told["d1",].startswith("no rows for the last 24") and "blank in 100 rows" in told["d3",]


def test_members_may_leave_a_panel():
    frame = panel(pd.date_range("2024-01-01", periods=200))
    assert not detect(frame.drop(range(100, 200)), only="gap").events


def test_a_reading_sent_twice_on_a_loose_schedule():
    frame = fleet(1, jitter=60)
    frame.loc[500] = frame.loc[499]
    frame.loc[700, "time"] = frame.time[699]
    assert found(detect(frame)) == {"duplicate": [501]}


@pytest.mark.parametrize(("first", "is_stuck"), [(1950, False), (0, True)])
def test_yearly_figures_are_never_stuck(first, is_stuck):
    frame = panel(first + np.arange(70), "step")
    frame.loc[100:125, "value"] = frame.value[100]
    assert bool(detect(frame, only="stuck").flagged_rows) == is_stuck


@pytest.mark.parametrize(("resting", "is_stuck"), [(1, True), (3, False)])
def test_a_ceiling_shows_across_a_panel(resting, is_stuck):
    frame = panel(np.arange(100), "step")
    frame.loc[(frame.index < 100 * resting) & (frame.step >= 70), "value"] = frame.value.max() + 0.37
    assert bool(detect(frame, only="stuck").flagged_rows) == is_stuck


def test_neighbours_across_gaps_contradict_nothing():
    frame = panel(np.arange(1950, 2020), "year")
    frame["value"] += 5 * (frame.year - 1950)
    assert not detect(frame.drop([*range(1, 15), *range(16, 30)]), only="spike").flagged_rows


@pytest.mark.parametrize(("row", "size", "is_spike"), [(500, 9, True), (999, 9, False), (999, 40, True)])
def test_the_last_value_of_a_walk_needs_more_to_be_a_spike(row, size, is_spike):
    frame = panel(np.arange(1000), "step", 1, seed=2)
    frame.loc[row, "value"] += size
    assert found(detect(frame, only="spike")) == ({"spike": [row + 1]} if is_spike else {})


def test_columns_of_remarks_do_not_crowd_out_the_device():
    rng, frame = np.random.default_rng(0), fleet(jitter=0).reset_index(drop=True)
    remarks = pd.DataFrame(rng.choice(["", "checked", "reset"], (len(frame), 8), p=[0.8, 0.1, 0.1]))
    frame = remarks.add_prefix("remark").join(frame)[(frame.device != "d1") | (frame.index < 3500)]
    assert [(event.kind, event.group) for event in detect(frame).events] == [("gap", ("d1",))]


def test_two_series_under_one_name_are_no_duplicates():
    frame = panel(np.arange(1990, 2020), "year", 24).replace({"land": {"land B": "land A"}})
    frame.loc[100, "year"] = frame.year[99]
    assert found(detect(frame, only="duplicate")) == {"duplicate": [101]}
