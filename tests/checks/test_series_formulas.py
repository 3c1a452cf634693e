"""The formulas behind the series checks, against independent answers."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from farout import detect
from farout.scan.dates.calendar import on_calendar
from farout.scan.dates.duration import durations
from farout.scan.series import bursts, dependence, gaps, shifts, spikes
from farout.scan.series.clocks import clocks
from farout.scan.series.expectation import expect, noise_scale
from farout.scan.series.incident import Incident
from farout.scan.series.peaks import margin_for_many
from farout.scan.series.recurrence import recurs
from farout.scan.series.seasons import season
from farout.scan.series.stuck import stuck_runs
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
    found = dependence.correlation(dependence.ranks(first), dependence.ranks(first + noise))
    assert found == pytest.approx(stats.spearmanr(first, first + noise).statistic)


@pytest.mark.parametrize("length", range(2, 24))
def test_a_run_of_just_the_length_holds(length):
    marked = np.pad(np.ones(length, bool), 3)
    assert dependence._holds(marked, length) and not dependence._holds(marked, length + 1)


def test_a_line_is_its_own_trend_and_its_own_neighbourhood():
    line = 3 + 0.5 * np.arange(200.0)[None]
    for found in (windows.trend(line, 24), *windows.either_side(line)):
        assert found == pytest.approx(line)


def test_a_sample_does_not_fall_in_with_a_cycle():
    assert len(set(windows.sorted_sample(np.arange(24_000.0) % 24, 1000))) == 24


@pytest.mark.parametrize("share", [0.5, 0.1, 0.03])
def test_the_normal_quantile(share):
    assert spikes._normal_size(share) == pytest.approx(stats.norm.isf(share / 2), rel=0.01)


def test_the_band_allows_for_the_number_of_series():
    fit = expect(np.random.default_rng(0).normal(size=(1, 5000)), np.arange(5000.0)[None], None)
    alone, among_many = (stats.norm.isf(spikes.CHANCE / 5000 / series / 2) for series in (1, 1000))
    assert (spikes.band(fit, 1000) / spikes.band(fit, 1)).mean() == pytest.approx(
        among_many / alone, rel=0.03
    )
    assert margin_for_many(1) == 1 < margin_for_many(10) < margin_for_many(1000)


def test_noise_grows_with_the_level():
    level = np.linspace(60, 140, 5000)[None]
    residuals = level * np.random.default_rng(0).normal(size=level.shape)
    assert noise_scale(residuals, level) == pytest.approx(level / 100, abs=0.07)


def test_a_season_grows_with_the_level():
    seconds = HOUR * np.arange(2400.0)[None]
    true = np.linspace(100, 300, 2400) * 0.2 * np.sin(2 * np.pi * seconds / DAY)
    values = np.linspace(100, 300, 2400) + true + np.random.default_rng(0).normal(size=true.shape)
    assert np.abs(season(values, seconds, HOUR) - true).mean() < 2


def test_a_step_across_a_gap_is_explained():
    steps = np.arange(100.0)
    assert shifts.is_explained(50, steps + 30 * (steps >= 50), 1, False)
    assert not shifts.is_explained(50, steps, 1, False)


def test_a_steep_climb_is_no_step():
    noise = np.random.default_rng(0).normal(size=600)
    step, climb = (noise + np.interp(np.arange(600), [300, 300 + rows], [0, 60]) for rows in (1, 40))
    strengths = [shifts._located(values, near, 4, 5, 1.2) for values, near in ((step, 301), (climb, 320))]
    assert strengths[0].strength > 3 and not (strengths[1] and strengths[1].strength > 1)


@pytest.mark.parametrize(("length", "is_stuck"), [(15, False), (45, True)])
def test_a_stuck_run_is_four_times_the_others(length, is_stuck):
    lengths = np.tile([1, 1, 1, 1, 1, 1, 1, 1, 1, 8], 20)
    lengths[104] = length
    values = np.repeat(np.random.default_rng(0).normal(50, 1, 200), lengths)
    assert any(strength > 1 for *_, strength in stuck_runs(values[None], 0.5)) == is_stuck


@pytest.mark.parametrize(("length", "is_stuck"), [(16, False), (40, True)])
def test_a_series_that_often_repeats_may_do_so_for_longer_by_chance(length, is_stuck):
    lengths = np.tile([2, 3], 10)
    lengths[10] = length
    values = np.repeat(np.random.default_rng(0).normal(50, 1, 20), lengths)
    assert any(strength > 1 for *_, strength in stuck_runs(values[None], 0.5)) == is_stuck


@pytest.mark.parametrize(("others", "places"), [(1, [500]), (30, [])])
def test_a_gap_is_four_times_the_other_pauses(others, places):
    steps = np.ones(1000)
    steps[7::50], steps[500] = others, 100
    assert gaps.pauses(np.cumsum([0, *steps]), 1, False, 1)[0].tolist() == places


def test_a_nightly_peak_is_no_precedent_for_a_far_larger_one():
    nights, sizes = DAY * np.arange(1.0, 9), np.array([5.0, 6, 5, 40, 6, 5, -5, 6])
    assert np.flatnonzero(~recurs(nights, sizes, 0, 9 * DAY, 600)).tolist() == [3, 6]


def test_a_conversion_and_its_inverse():
    to_fahrenheit = Conversion(1.8, 32)
    assert to_fahrenheit.undo(np.array([212.0, -40])) == pytest.approx([100, -40])
    assert to_fahrenheit.inverse().undo(np.array([100.0, 0])) == pytest.approx([212, 32])


def test_chance_in_the_noise_seldom_hides_a_change_to_fahrenheit():
    values = 20 + np.random.default_rng(0).normal(size=(100, 1500))
    values[:, 1000:] = 1.8 * values[:, 1000:] + 32
    assert len(other_units(values, [Conversion(1.8, 32)])) >= 99


def test_a_brief_rise_needs_more_where_high_peaks_are_usual():
    rng, rise = np.random.default_rng(0), Incident("burst", 10, 20, 1.2, 9, 1)
    assert bursts.with_margin(rise, rng.lognormal(size=2000)).strength < 1
    assert bursts.with_margin(rise, rng.normal(size=2000)).strength > 1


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
