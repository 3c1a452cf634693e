"""The gate's statistics against SciPy and worked examples, and each allowance that it makes."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from farout import detect
from farout import gating as gate
from farout.gate.profile import row_limits
from farout.gate.quantiles import (
    Distribution,
    chance_distance,
    distance,
    has_changed_sign,
    label_distance,
    middles,
    scaling,
)
from farout.gate.shares import Share, rise
from farout.spec import Spec

SKEWED = np.exp(stats.norm.ppf(np.arange(0.05, 1, 0.1)))


def breaking(today, good):
    return [change.kind for change in detect(today, against=good).changes if change.breaking]


def noise(rows, seed=0):
    return pd.DataFrame({"x": np.random.default_rng(seed).normal(50, 5, rows).round(3)})


def profile(*tables):
    return gate.against(tables, Spec()).profile


@pytest.mark.parametrize(("of_before", "of_now"), [(100, 100), (2000, 40), (40, 500)])
def test_a_rise_is_cohens_h_where_the_g_test_passes_four_and_a_half_sigma(of_before, of_now):
    before = of_before // 10
    for now in range(of_now // 10 + 1, of_now):
        counts = [[before, of_before - before], [now, of_now - now]]
        g = stats.chi2_contingency(counts, correction=False, lambda_="log-likelihood").statistic
        h = math.acos(1 - 2 * now / of_now) - math.acos(1 - 2 * 0.1)
        size = rise(Share(0.1, of_before), Share(now / of_now, of_now))
        assert size == pytest.approx(h if g > 4.5**2 else 0)


def test_the_distance_of_labels_counts_the_rows_that_would_have_to_change():
    assert label_distance({"a": 0.5, "b": 0.5}, {"a": 0.7, "b": 0.3}) == pytest.approx(0.2)
    assert label_distance({"a": 0.5, "b": 0.5}, {"a": 0.4, "b": 0.3, "c": 0.3}) == pytest.approx(0.3)


def test_chance_distance_is_kolmogorovs_one_in_ten_thousand():
    expected = stats.kstwobign.isf(1e-4) / math.sqrt(300 * 900 / 1200)
    assert chance_distance(300, 900) == pytest.approx(expected, rel=0.02)


def test_tied_values_are_at_no_distance_from_themselves():
    quantiles = middles(np.repeat([1.0, 2, 3], [60, 30, 10]), 10)
    assert distance(quantiles, quantiles) == 0


@pytest.mark.parametrize(
    ("quantiles", "size", "decimals", "is_rescaling"),
    [
        (SKEWED * 3, 60, 2, False),  # a series may well treble
        (SKEWED * 3, 60, 0, True),  # but keeps its rounding
        (SKEWED * 3, 500, 2, True),  # and does not copy its shape
        (SKEWED * 30, 60, 2, True),
        (SKEWED**4 * 30, 500, 2, False),  # another shape is no change of unit
    ],
)
def test_what_shows_that_a_series_was_rescaled(quantiles, size, decimals, is_rescaling):
    before, now = (
        Distribution(SKEWED, size, 2, wanders=True),
        Distribution(quantiles, size, decimals, wanders=True),
    )
    assert scaling(before, now).is_rescaling == is_rescaling


@pytest.mark.parametrize(
    ("size_before", "size_now", "is_rescaling"), [(5000, 8, False), (8, 5000, False), (500, 500, True)]
)
def test_a_few_skewed_values_may_double_by_chance(size_before, size_now, is_rescaling):
    before, now = Distribution(SKEWED, size_before), Distribution(2 * SKEWED, size_now)
    assert scaling(before, now).is_rescaling == is_rescaling


def test_a_series_may_wander_past_zero():
    warm, cold = np.linspace(0.5, 9, 10), np.linspace(-3, -0.2, 10)
    assert has_changed_sign(Distribution(warm, 24), Distribution(cold, 24))
    assert not has_changed_sign(Distribution(warm, 24, wanders=True), Distribution(cold, 24))


def test_the_row_limits_are_inclusive_and_allow_for_chance():
    assert [breaking(noise(rows, 1), noise(300)) for rows in (99, 100, 900, 901)] == [
        ["rows"],
        [],
        [],
        ["rows"],
    ]
    fewest, most = row_limits(30, 30, 1.5)
    assert stats.poisson.cdf(fewest - 1, 30) + stats.poisson.sf(most, 30) < 1e-4


def test_a_larger_table_may_repeat_more_rows_by_chance():
    def counts(rows, seed):
        return pd.DataFrame({"x": np.random.default_rng(seed).integers(1000, 2000, rows)})

    assert not detect(counts(2900, 1), against=counts(1000, 0)).changes


def test_gaps_are_not_repeats():
    keys = pd.DataFrame({"order_id": np.random.default_rng(0).permutation(400) + 1000.0, **noise(400)})
    keys.loc[:9, "order_id"] = None
    keys.loc[20:22, "order_id"] = keys.order_id[19]
    assert profile(keys).columns["order_id"].repeated == pytest.approx(3 / 390, abs=1e-4)


def test_several_references_give_the_widest_fences_and_shares():
    low, high = noise(400) - 3, (noise(400, 1) + 3).assign(y=1.0)
    low = low.assign(y=np.where(low.index < 40, None, 1.0))
    both = gate.against([low, high], Spec())
    ends = [(f.lower, f.upper) for table in (low, high) for f in gate.against([table], Spec()).fences]
    assert [(fence.lower, fence.upper) for fence in both.fences] == [(np.min(ends), np.max(ends))]
    assert both.profile.columns["y"].blank == 0.1


def test_the_drift_limit_is_wider_for_few_references():
    def shops(share):
        return pd.DataFrame(
            {"shop": np.random.default_rng(0).permutation(["a"] * share + ["b"] * (100 - share))}
        )

    assert profile(shops(50), shops(60)).columns["shop"].limits == {"drift": 0.4}  # 0.1 × (1.5 + 5 / 2)


def test_a_fence_follows_a_series_only_so_far():
    def weather(level):
        return pd.DataFrame({"temp": (level + 3 * np.sin(np.arange(48) / 8)).round(1)})

    (fence,) = gate.against([weather(30)], Spec()).fences
    near_the_reach = [round(3 * fence.upper) + offset for offset in (-5, 5)]
    assert [detect(weather(level), against=weather(30)).flagged_rows for level in near_the_reach] == [0, 48]


def test_the_sample_is_not_in_step_with_a_cycle():
    table = pd.DataFrame({"x": np.tile([0, 7.5], 10_000)})
    assert profile(table).columns["x"].zero == pytest.approx(0.5, abs=0.02)


def test_only_a_series_wanders():
    table = noise(400).assign(walk=noise(400, 1).x.sub(50).cumsum())
    assert [column.wanders for column in profile(table).columns.values()] == [False, True]


def blanked(table, rows):
    return table.assign(x=table.x.mask(table.index < rows), filler=np.arange(len(table)))


def test_a_sparse_column_that_empties_is_stopped():
    assert breaking(blanked(noise(1000), 1000), blanked(noise(1000), 900)) == ["blank"]


def test_unreadable_cells_are_a_share_of_those_with_something_in_them():
    good = blanked(noise(1000), 500)
    today = good.assign(x=good.x.astype(object).mask(good.index >= 950, "broken"))
    (change,) = detect(today, against=good).changes
    assert "from 0% to 10% unreadable" in change.reason


def test_a_series_gets_more_room_for_gaps():
    def series(rows):
        return pd.DataFrame({"x": (20 + np.sin(np.arange(rows) / 5)).round(3)})

    assert breaking(blanked(noise(60), 24), blanked(noise(60), 0)) == ["blank"]
    assert breaking(blanked(series(60), 24), blanked(series(60), 0)) == []  # one outage, not 24
    assert breaking(blanked(noise(400), 280), blanked(noise(400), 40)) == ["blank"]
    assert breaking(blanked(series(400), 280), blanked(series(400), 40)) == []  # gaps were usual
