"""The formulas behind the series checks, against independent answers."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from farout import detect
from farout.scan.dates.calendar import on_calendar
from farout.scan.dates.duration import durations
from farout.scan.series import gaps, seasons
from farout.scan.series.clocks import clocks
from farout.scan.series.peaks import ODDS, noise_limit
from farout.scan.series.units import Conversion, other_units
from farout.stats import windows
from farout.table import times
from farout.table.periods import date_parts
from farout.table.times import DAY, HOUR

SEEDS = pytest.mark.parametrize("seed", range(5))


def test_the_calendar_agrees_with_pandas():
    seconds = np.random.default_rng(0).uniform(-2e9, 4e9, 5000).round()
    known = pd.to_datetime(seconds, unit="s")
    assert (times.since_monday(seconds) // DAY == known.day_of_week).all()
    assert (times.months(seconds) % 12 + 1 == known.month).all()
    assert (times.days(seconds) - times.first_day(times.months(seconds)) + 1 == known.day).all()


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/New_York", "Australia/Sydney"])
def test_real_clock_changes_are_known(zone):
    local = pd.date_range("2015", "2025", freq="h", tz=zone).tz_localize(None)
    seconds = local.to_numpy().astype("datetime64[s]").astype(float)
    changes = seconds[1:][np.diff(seconds) != HOUR]
    assert len(changes) == 20 and times.in_clock_change(changes).all()
    assert not times.in_clock_change(changes + 12 * HOUR).any()


@SEEDS
def test_the_correlation_of_ranks_is_spearmans(seed):
    first, noise = np.random.default_rng(seed).poisson(3, (2, 200)).astype(float)
    found = windows.rank_correlation(windows.ranks(first), windows.ranks(first + noise))
    assert found == pytest.approx(stats.spearmanr(first, first + noise).statistic)


@pytest.mark.parametrize("length", range(2, 24))
def test_a_run_of_just_the_length_holds(length):
    marked = np.pad(np.ones(length, bool), 3)
    assert windows.has_run(marked, length) and not windows.has_run(marked, length + 1)


def test_a_line_is_its_own_trend():
    lines = np.outer([0.5, -2], np.arange(200.0)) + 3
    assert windows.trend(lines, 24) == pytest.approx(lines)


def test_a_sample_does_not_fall_in_with_a_cycle():
    assert len(set(windows.sorted_sample(np.arange(24_000.0) % 24, 1000))) == 24


@pytest.mark.parametrize("size", [50, 1000, 100_000])
def test_the_noise_limit_is_near_a_quantile_of_students_t_and_errs_high(size):
    assert 1 < noise_limit(size, size) / stats.t.isf(1 / (2 * size * ODDS), size) < 1.15


@pytest.mark.parametrize("share", [0, 0.05, 0.15])
def test_the_noise_is_the_standard_deviation_whatever_lies_far_beyond(share):
    rng = np.random.default_rng(0)
    residuals = rng.normal(0, 3, (5, 2000)) + 100 * (rng.random((5, 2000)) < share)
    assert windows.noise(residuals, np.zeros((5, 1))) == pytest.approx(3, rel=0.08)


def test_a_nightly_peak_is_no_precedent_for_a_far_larger_one_or_a_dip():
    sizes, nights = np.zeros((1, 24 * 9)), 24 * np.arange(1, 9)
    sizes[0, nights] = [5, 6, 5, 40, 6, 5, -5, 6]
    is_due = seasons.recurring(sizes[0], 1, HOUR * np.arange(24 * 9.0), HOUR)
    assert np.flatnonzero(~is_due[nights]).tolist() == [3, 6]


@pytest.mark.parametrize(("longest", "places"), [(2, [500]), (40, [])])
def test_a_gap_is_four_times_the_other_pauses(longest, places):
    steps = np.ones(1000)
    steps[7::25], steps[500] = np.linspace(1, longest, 40), 100
    pauses = gaps.pauses(steps, np.cumsum([0, *steps]), None)
    assert [place for place, strength in pauses if strength > 1] == places


def test_a_conversion_and_its_inverse():
    to_fahrenheit = Conversion(1.8, 32)
    assert to_fahrenheit.undo(np.array([212.0, -40])) == pytest.approx([100, -40])
    assert to_fahrenheit.inverse().undo(np.array([100.0, 0])) == pytest.approx([212, 32])


def test_chance_in_the_noise_seldom_hides_a_change_to_fahrenheit():
    values = 20 + np.random.default_rng(0).normal(size=(100, 1500))
    values[:, 1000:] = 1.8 * values[:, 1000:] + 32
    assert len(list(other_units(values, [Conversion(1.8, 32)]))) >= 99


def table_of(**columns):
    pd.DataFrame(columns).assign(value=lambda frame: frame.index % 7 + 0.5).to_csv("x.csv", index=False)
    return detect("x.csv").table


def in_seconds(dates):
    return dates.to_numpy().astype("datetime64[s]").astype(float).tolist()


WRITTEN = {
    "spreadsheet": ("2020", lambda dates: (dates - pd.Timestamp("1899-12-30")).days),
    "packed": ("2020", lambda dates: dates.strftime("%Y%m%d")),
    "short years": ("1965", lambda dates: dates.strftime("%d/%m/%y")),
}


@pytest.mark.parametrize("form", WRITTEN)
def test_dates_however_written(form):
    start, write = WRITTEN[form]
    dates = pd.date_range(start, periods=100, freq="29D")
    assert on_calendar(table_of(date=write(dates)), "date").values.tolist() == in_seconds(dates)


def test_a_quarter_begins_with_its_first_month():
    dates = pd.date_range("1990", periods=20, freq="QS")
    numbers = {"year": dates.year.to_numpy(float), "quarter": dates.quarter.to_numpy(float)}
    assert next(
        clocks(table_of(**numbers), None, {}, numbers, date_parts(numbers))
    ).times.tolist() == in_seconds(dates)


def test_a_bare_date_is_not_before_an_hour_of_its_day():
    ordered = DAY * np.arange(30.0) + 15 * HOUR
    dates = {"ordered": ordered, "sent": DAY * (np.arange(30.0) + np.arange(30) % 3)}
    (duration,) = durations(table_of(**dates), dates)
    assert (duration.values / DAY).tolist() == [0, 1, 2] * 10
