"""Series that grow by ratios, totals with many errors, and panels of short series."""

import numpy as np
import pandas as pd
import pytest

from farout import detect
from tests.checks.series_tables import cycle, events, found

SEEDS = pytest.mark.parametrize("seed", range(3))


def growth(seed):
    """Two centuries that grow by about 5% a year, with setbacks."""
    rates = np.random.default_rng(seed).normal(0.05, 0.06, 200)
    return pd.DataFrame({"year": np.arange(1800, 2000), "trade": np.exp(rates.cumsum()).round(3)})


@SEEDS
def test_ordinary_growth_is_no_event(seed):
    result = detect(growth(seed))
    assert (found(result), events(result)) == ({}, [])


@SEEDS
@pytest.mark.parametrize("row", [30, 110, 190])
@pytest.mark.parametrize("factor", [0.1, 10])
def test_a_slip_is_found_at_any_level_and_told_in_the_columns_units(factor, row, seed):
    frame = growth(seed)
    right = frame.trade[row]
    frame.loc[row, "trade"] *= factor
    result = detect(frame)
    assert (found(result), events(result)) == ({"spike": [row + 1]}, [])
    expected = next(iter(result.top())).reason.split("about ")[1].split()[0]
    assert float(expected.replace(",", "")) == pytest.approx(right, rel=0.25)


@SEEDS
def test_a_gross_value_within_a_burst_is_a_spike(seed):
    frame = cycle(seed=seed)
    frame.loc[500:529, "value"] += 40
    frame.loc[515, "value"] -= 30
    result = detect(frame)
    assert (found(result), events(result)) == ({"spike": [516]}, [("burst", 501, 530)])


@SEEDS
@pytest.mark.parametrize("name", ["total_cases", "cases"])
@pytest.mark.parametrize("count", [4, 25, 100])
def test_every_slip_in_a_total_is_found_however_many(count, name, seed):
    rng = np.random.default_rng(seed)
    totals = 2000.0 + rng.poisson(30, 800).cumsum()
    rows = np.sort(rng.choice(np.arange(4, 796, 4), count, replace=False))
    totals[rows] *= rng.choice([0.1, 0.5, 2, 10], count)
    result = detect(pd.DataFrame({"date": pd.date_range("2020-01-01", periods=800), name: totals.round()}))
    assert np.flatnonzero(result.flagged).tolist() == rows.tolist()


def test_closed_days_at_a_tenth_are_in_no_other_unit():
    frame = cycle(700, "D", swing=0)
    frame.loc[frame.time.dt.day == 1, "value"] /= 10
    assert found(detect(frame)) == {}


def test_a_series_that_is_quieter_than_its_panel_may_move_as_the_others_do():
    rng = np.random.default_rng(0)
    moves = rng.normal(size=(30, 20)).cumsum(axis=1)
    moves[0] /= 50
    moves[0, 10] += 2
    rates = (rng.uniform(40, 90, (30, 1)) + moves).round(2)
    rates[7, 5] /= 10
    regions, years = np.repeat([f"R{n}" for n in range(30)], 20), np.tile(np.arange(2000, 2020), 30)
    result = detect(pd.DataFrame({"region": regions, "year": years, "rate": rates.ravel()}))
    assert np.flatnonzero(result.flagged).tolist() == [7 * 20 + 5]
