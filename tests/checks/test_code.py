import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import farout
from farout.analyzing import analyze
from farout.clean.plan import Plan
from farout.methods.auto.codes import SAMPLE, piles_in
from tests.benchmarks.auto_quality import SHAPES, WILD_SHAPES


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def codes(table, **options):
    """How many cells of each column hold each code."""
    findings = farout.detect(pd.DataFrame(table), only=["code"], **options).findings
    return findings.groupby(["column", "value"]).size().to_dict()


def with_pile(values, code, cells):
    return np.concatenate([np.full(cells, float(code)), values[cells:]])


@pytest.mark.parametrize("cells", [6, 100, 900])
@pytest.mark.parametrize("code", [-200, -1, -9999, 32767, 8888.8, 1e20])
@pytest.mark.usefixtures("common_codes_flag")
def test_any_far_pile_is_a_code_however_large(code, cells, rng):
    assert codes({"v": with_pile(rng.uniform(400, 2000, 1000).round(), code, cells)}) == {("v", code): cells}


def test_a_family_of_codes_among_few_levels(rng):
    answers = [*rng.integers(1, 6, 300), *[97] * 4, *[98] * 20, *[99] * 9]
    assert codes({"v": answers}, columns=["v"]) == {("v", 97): 4, ("v", 98): 20, ("v", 99): 9}


@pytest.mark.usefixtures("common_codes_flag")
def test_near_equal_values_are_one_code(rng):
    values = [*rng.gamma(3, 0.1, 500), *[-99999.992] * 300, -99999.984, -100_000]
    findings = farout.detect(pd.DataFrame({"v": values}), only=["code"]).findings
    assert findings.reason.tolist() == ["-99,999.992 fills 302 cells: a code for a missing value"] * 302


def test_a_stray_does_not_hide_a_code(rng):
    assert codes({"v": [*rng.normal(20, 2, 300), *[500] * 40, 7000]}) == {("v", 500): 40}


@pytest.mark.parametrize("cells", [5, 3 * SAMPLE])
def test_a_long_column_shows_its_rare_codes_and_its_common_ones(cells, rng):
    values = rng.permutation(with_pile(rng.normal(20, 2, 20 * SAMPLE), -200, cells))
    assert [pile.value for pile in piles_in(values) if pile.is_code] == [-200]


TRUE_PILES = {
    "dry days": lambda rng: (rng.gamma(0.7, 8, 1000) * (rng.random(1000) < 0.4)).round(1),
    "a few who spend nothing": lambda rng: with_pile(rng.lognormal(4, 1, 1000).round(2), 0, 100),
    "full time or not at all": lambda rng: with_pile(rng.normal(40, 3, 1000).round(), 0, 400),
    "top-coded": lambda rng: rng.lognormal(11, 0.6, 1000).round().clip(0, 150_000),
    "top-coded at 99": lambda rng: rng.normal(70, 15, 1000).round().clip(0, 99),
    "censored below": lambda rng: rng.lognormal(0, 1, 1000).round(2).clip(0.5),
    "price points": lambda rng: rng.choice([4.99, 9.99, 14.99, 19.99, 99.99], 1000),
    "whole price points": lambda rng: rng.choice([9, 19, 29, 99], 1000),
    "doses": lambda rng: rng.choice([0, 1, 2, 5, 10, 100], 1000),
    "a scale around 0": lambda rng: rng.choice([-1, 0, 1, 2, 3], 1000),
    "refunds": lambda rng: rng.integers(5, 60, 1000) * rng.choice([1] * 4 + [-1], 1000),
    "a second mode of piles": lambda rng: [*rng.normal(20, 2, 800), *rng.choice([300, 320, 350], 200)],
}


@pytest.mark.parametrize("name", TRUE_PILES)
def test_true_piles_are_no_codes(name, rng):
    assert codes({"v": TRUE_PILES[name](rng)}, columns=["v"]) == {}


@pytest.mark.parametrize("size", [30, 1000])
def test_no_clean_shape_holds_a_code(size, rng):
    columns = [draw(rng, size) * 1.0 for draw in (SHAPES | WILD_SHAPES).values() for _ in range(20)]
    assert not [pile for column in columns for pile in piles_in(column) if pile.is_code]


def test_a_pile_that_a_label_explains_is_true(rng):
    prices = with_pile(rng.normal(20, 3, 400), 500, 40)
    assert codes({"price": prices, "plan": rng.choice(["a", "b"], 400)}) == {("price", 500): 40}
    assert codes({"price": prices, "plan": np.where(prices == 500, "firm", "home")}) == {}


def test_a_code_is_looked_for_in_the_other_columns(rng):
    columns = {
        "shown": with_pile(rng.normal(20, 2, 500), -200, 30),
        "once": with_pile(rng.uniform(0, 5000, 500), -200, 1),
        "amid": with_pile(rng.normal(0, 300, 500), -200, 25),
        "by_chance": with_pile(rng.normal(0, 300, 500), -200, 2)[::-1],
    }
    assert codes(columns) == {("shown", -200): 30, ("once", -200): 1, ("amid", -200): 25}
    reasons = farout.detect(pd.DataFrame(columns), only=["code"]).findings.reason
    assert set(reasons) == {"-200 fills 3 columns: a code for a missing value"}


def test_zero_as_a_code_spares_counts_and_amounts(rng):
    columns = {
        "pressure": with_pile(rng.normal(70, 10, 600).round(), 0, 30),
        "children": rng.poisson(1.5, 600),
        "spent": rng.lognormal(4, 1, 600).round() * (rng.random(600) < 0.5),
    }
    assert codes(columns) == {("pressure", 0): 30}


@pytest.mark.parametrize(
    "names", [("lat", "lng"), ("pickup_latitude", "pickup_longitude"), ("GpsLat", "GpsLon")]
)
def test_the_place_0_0_is_a_code_but_the_equator_is_not(names, rng):
    north, east = with_pile(rng.uniform(-60, 70, 300), 0, 9), with_pile(rng.uniform(-180, 180, 300), 0, 7)
    assert codes(dict(zip(names, (north, east), strict=True))) == {(name, 0): 7 for name in names}
    assert codes({"change": north, "percent": east}) == {}


@pytest.mark.parametrize("method", ["scan", "auto"])
@pytest.mark.parametrize("frozen", [False, True])
def test_cap_blanks_a_code_and_frozen_fences_exclude_it(method, frozen, rng):
    values = rng.permutation([*range(2, 250), *[-200] * 6])
    result = farout.detect(pd.DataFrame({"v": values}), method, ["v"])
    if frozen:
        result = analyze(result.table, replace(result.spec, fences=tuple(result.fences)))
    findings = pickle.loads(pickle.dumps(result)).findings
    assert findings[["value", "kind", "suggested"]].to_numpy().tolist() == [[-200, "code", None]] * 6
    edits = Plan(result, "cap").cleaned.edits
    assert len(edits.rows) == 6
    assert np.isnan(edits.values).all()


def test_fences_stop_short_of_a_code_that_the_tail_would_reach(rng):
    (fence,) = farout.detect(pd.DataFrame({"v": with_pile(rng.lognormal(9, 1, 500), -99, 4)})).fences
    assert fence.lower > -99


@pytest.mark.parametrize(
    ("name", "value", "columns", "cells"),
    [("air_quality.csv.gz", -200, 13, 16_701), ("pima.csv", 0, 5, 652), ("beach.csv.gz", 0, 1, 63)],
)
@pytest.mark.usefixtures("common_codes_flag")
def test_real_codes(shared, name, value, columns, cells):
    findings = farout.detect(shared / "real" / name, only=["code"]).findings
    assert (findings.column[findings.value == value].nunique(), sum(findings.value == value)) == (
        columns,
        cells,
    )
    assert (findings.value[findings.value != value] < -99_999).all()
