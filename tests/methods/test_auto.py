import tracemalloc

import numpy as np
import pandas as pd
import pytest

import farout
from farout.methods.auto.method import FENCE, METHOD
from tests.benchmarks.auto_quality import SHAPES, false_alarms, flags, found, seven_sd_found


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def fit_one(values, samples=1):
    return METHOD.fit(np.sort(np.array(values, float))[None], {"samples": samples})


def findings(values):
    return farout.detect(pd.DataFrame({"v": np.array(values, float)}), "auto", ["v"]).findings


def flagged(values):
    return sorted(findings(values).value)


def codes(values):
    return set(findings(values).query("kind == 'code'").value)


def remarks(values):
    return " ".join(remark for remark, applies in fit_one(values).remarks(FENCE).items() if applies[0])


SKEWED = [1, 2, 3, 4, 6, 8, 11, 15, 20, 28, 40, 60, 95, 170, 400]
MOSTLY_EQUAL = [7, 7, 7, 7, 7, 7, 7, 8, 6, 90]
WITH_CODES = [21, 22, -999, 20, 23, -999, 21, -999, 22, 60, -999, 20]


@pytest.mark.parametrize(
    ("values", "outliers"),
    [
        (MOSTLY_EQUAL, [90]),
        ([20, 21, 19, 22, 20, 21, 19, 20, 22, 21, 20, 95], [95]),
        ([12, 13, 11, 12, 14, 5000], [5000]),
        (WITH_CODES, [-999, -999, -999, -999, 60]),
        (SKEWED, []),
        (list(range(41, 61)), []),
        ([4, 5, 6, 5, 4, 6, 5, 5, 80], [80]),
        ([51, 49, 50, 52, 48, 50, 51, 49], []),
        ([10, 11, 12, 13, 14, 15, 16, 17, 18, 25, 29, 80], [80]),
        ([10, 11, 12, 13, 14, 15, 16, 17, 18, 25, 29], []),
        ([1, 2, 3, 4, 5, 6, 7, 8, 9, 500], [500]),
        ([1.2, 1.4, 1.1, 1.3, 48], [48]),
        ([90, 10, 11, 12, 10, 11, 12, 10, 11, 85], [85, 90]),
        ([0.1] * 12, []),
        ([0.3] * 30 + [0.1 + 0.2], []),
        ([0] * 30 + [1], []),
        ([5] * 9 + [500], [500]),
        ([1, 2, 3, 4, 5, 1e308, -1e308], [-1e308, 1e308]),
    ],
)
def test_small_cases(values, outliers):
    assert flagged(values) == outliers


@pytest.mark.parametrize("size", [200, 2000])
@pytest.mark.parametrize("shape", SHAPES)
def test_quiet_on_clean_columns_and_keen_on_errors(shape, size, rng):
    clean = SHAPES[shape](rng, (400_000 // size, size))
    assert false_alarms(clean) <= 0.05
    assert found(clean, 1) >= 0.95
    assert found(-clean, 3) >= 0.95


def test_finds_seven_sd_among_a_thousand(rng):
    assert seven_sd_found(rng, 1000) >= 0.9


@pytest.mark.parametrize("size", [40, 120, 300])
def test_finds_several_gross_errors_in_normal_groups(size, rng):
    columns = rng.normal(size=(500, size))
    columns[:, :3] = 17, 20, -18
    assert flags(columns, samples=15)[:, :3].mean() > 0.9


def test_a_straggler_seldom_hides_an_error(rng):
    columns = rng.normal(size=(500, 120))
    columns[:, :2] = 20, 4.5
    assert flags(columns, samples=15)[:, 0].mean() > 0.7


@pytest.mark.parametrize("slip", [0, -1, -47, 4.7])
def test_a_fall_to_zero_or_below_is_flagged_among_many_groups(slip, rng):
    columns = rng.normal(48, 3.3, (300, 60))
    columns[:, 0] = slip
    assert flags(columns, samples=1000)[:, 0].mean() > 0.9


def test_six_times_the_largest_deviation_is_found_in_a_wide_table(rng):
    columns = SHAPES["log-normal, σ 1"](rng, (300, 500))
    columns[:, 0] = 6 * columns.max(axis=1)
    assert flags(columns, samples=80)[:, 0].mean() > 0.95


def test_a_small_column_that_is_even_on_a_log_scale_is_quiet():
    for step in 1.5, 3, 6:
        assert flagged(step ** np.arange(28.0)[: round(20 / np.log(step))]) == []


def test_float_noise_ties_with_zero(rng):
    assert flagged([*rng.normal(0, 2e-16, 50), *rng.normal(size=30)]) == []


def test_far_piles_in_a_column_of_piles_are_ordinary():
    routes = np.repeat([94, 184, 214, 529, 544, 2133, 2153], [600, 4000, 4500, 6000, 3000, 900, 1300])
    assert flagged(routes) == []
    assert flagged([*routes, 21330]) == [21330]


def test_many_columns_and_groups_widen_the_fences(rng):
    columns = rng.standard_t(8, (2000, 1000))
    alone, among_many = (METHOD.fit(np.sort(columns), {"samples": n}).bounds(FENCE)[1] for n in (1, 100))
    assert np.median(among_many / alone) > 1.1
    assert false_alarms(columns, samples=100) < false_alarms(columns) / 2


@pytest.mark.parametrize("size", [500, 5000, 100_000])
def test_scattered_errors_do_not_hide_each_other(size, rng):
    ages, errors = rng.integers(13, 20, size), rng.integers(3, 108, size // 100)
    wrong = set(flagged([*ages, *errors]))
    assert {age for age in errors if age > 26} <= wrong
    assert not wrong & set(ages)


def test_lesser_spikes_do_not_hide_a_great_one(rng):
    assert 99 in flagged([*rng.normal(45, 2, 4000), 99, 66.3, 65.7, 57.9, 56.5, 22.9, 25.4, 30.5])


@pytest.mark.parametrize(
    "draw",
    [lambda rng, n: rng.normal(50, 7, n), lambda rng, n: rng.lognormal(3, 0.25, n)],
    ids=["even", "skewed"],
)
def test_a_tenth_of_a_positive_value_is_found(draw, rng):
    columns = draw(rng, (200, 500))
    columns[:, 0] /= 10
    assert flags(columns, samples=8)[:, 0].mean() > 0.9


def test_wide_tables_stay_quiet(rng):
    columns = np.vstack([SHAPES[shape](rng, (400, 500)) for shape in ("normal", "log-normal, σ 1")])
    tables = flags(rng.permutation(columns), samples=80).reshape(10, -1)
    assert tables.any(axis=1).sum() <= 2


@pytest.mark.parametrize(
    ("shape", "factor"),
    [
        ("normal", 10),
        ("normal", 0.001),
        ("normal", 0.1),
        ("normal", -1),
        ("log-normal, σ 0.5", 0.001),
        ("log-normal, σ 1", 1000),
    ],
)
def test_a_cluster_in_wrong_units_is_flagged(shape, factor, rng):
    columns = SHAPES[shape](rng, (50, 1000))
    columns[:, :150] *= factor
    verdicts = flags(columns)
    assert verdicts[:, :150].mean() > 0.95
    assert verdicts[:, 150:].mean() < 0.001


def test_clock_times_past_midnight_are_ordinary(rng):
    minutes = np.append(rng.integers(6 * 60, 24 * 60, 20_000), rng.exponential(40, 300).astype(int) + 1)
    assert flagged(minutes // 60 * 100 + minutes % 60) == []


def test_errors_above_a_pile_at_the_top_of_a_scale(rng):
    ratings = SHAPES["ratings 1 to 5"](rng, 400).tolist()
    assert flagged(ratings + [55] * 20) == [55] * 20


def test_a_second_mode_is_ordinary_but_hides_nothing(rng):
    values = [*rng.normal(10, 1, 750), *rng.normal(1000, 100, 250)]
    assert flagged(values) == []
    assert flagged([*values, 9000]) == [9000]


@pytest.mark.parametrize("code", [-999, -99, 9999, 999.9, float(np.float32(-999.9))])
@pytest.mark.parametrize("count", [1, 40, 300])
@pytest.mark.usefixtures("common_codes_flag")
def test_nines_are_codes_however_many_and_mask_nothing(code, count, rng):
    values = [*rng.normal(20, 2, 200), 60, *[code] * count]
    assert flagged(values) == sorted([60, *[code] * count])
    assert codes(values) == {code}


@pytest.mark.usefixtures("common_codes_flag")
def test_codes_at_both_ends_and_close_to_a_wide_column(rng):
    assert codes([*rng.normal(20, 2, 50), *[-999, -99, 9999] * 30]) == {-999, -99, 9999}
    assert codes([*rng.lognormal(10, 1, 500), -99, -99]) == {-99}


def test_nines_among_their_neighbours_are_values(rng):
    assert flagged([*rng.integers(60, 99, 200), *[99] * 30]) == []


def test_zeros_are_codes_only_in_a_lone_pile(rng):
    pressures = rng.uniform(40, 110, 500).round()
    assert codes([*pressures, *[0] * 30]) == {0}
    assert flagged([*pressures, *[0] * 300]) == []
    assert flagged([*rng.exponential(50, 500), *[0] * 30]) == []


def test_remarks_are_made_only_where_they_apply(rng):
    normal = rng.normal(50, 5, 500)
    assert remarks(normal) == remarks([*normal, 500]) == ""
    assert remarks(SKEWED) == remarks(MOSTLY_EQUAL) == ""
    assert "check its units" in remarks([*normal, *normal[:40] * 1000])
    for not_a_unit in [*normal, *[888] * 40], [*rng.integers(1, 4, 500), *rng.integers(30, 60, 20)]:
        assert remarks(not_a_unit) == ""
    assert not farout.detect(pd.DataFrame({"v": [*normal, *[-999] * 40]}), "auto").notes


@pytest.fixture
def mixed(rng):
    """A column of each shape, every other one with errors in it."""
    columns = np.array([draw(rng, 300) for draw in SHAPES.values()], float)
    columns[::2, :3] = np.abs(columns[::2]).max(axis=1, keepdims=True) * [20, 45, -30]
    return columns


@pytest.mark.parametrize(("unit", "offset"), [(1e-9, 0), (1e12, 0), (1, 1e9), (-2.54, 32)])
def test_units_and_offset_change_nothing(mixed, unit, offset):
    expected = flags(mixed)
    assert expected[::2, :3].all()
    assert np.array_equal(flags(mixed * unit + offset), expected)


def test_scores_rise_outwards_and_agree_with_the_bounds(mixed):
    for column in mixed:
        fit = fit_one(column)
        (low,), (high,) = fit.bounds(2 * FENCE)
        for end in low, high:
            scores = fit.score(np.linspace(np.median(column), end, 200), 0)
            assert scores[0] == 0
            assert (np.diff(scores) >= 0).all()
        for threshold in 1, 3, FENCE, 40:
            assert fit.score(np.ravel(fit.bounds(threshold)), 0) == pytest.approx([threshold, threshold])


def test_groups_are_fitted_as_if_alone(mixed):
    matrix = np.sort(np.tile(mixed[:, :40], (100, 1)))[:, :-1]
    alone = np.array([np.ravel(fit_one(row).bounds(FENCE)) for row in matrix[: len(mixed)]])
    together = np.transpose(METHOD.fit(matrix, {"samples": 1}).bounds(FENCE))
    assert together == pytest.approx(np.tile(alone, (100, 1)))


def test_any_finite_values_get_finite_scores(rng):
    awkward = [0, 0, 1, -1, 5e-324, 1e-300, 1e308, -1e308, 1.7e308, 99, -999, 9999, 0.3, 0.1 + 0.2]
    for size in 5, 6, 11, 60:
        pools = rng.choice(awkward, (500, 4))
        matrix = np.sort(np.take_along_axis(pools, rng.poisson(0.7, (500, size)).clip(0, 3), axis=1))
        fit = METHOD.fit(matrix, {"samples": 1})
        scores = fit.score(matrix.ravel(), np.arange(500).repeat(size))
        assert (np.isfinite(scores) & (scores >= 0)).all()
        assert np.less_equal(*fit.bounds(FENCE)).all()


def test_fences_hold_for_tomorrows_values_yet_are_not_idle(rng):
    low, high = METHOD.fit(np.sort(rng.normal(size=(200, 1000))), {"samples": 1}).bounds(FENCE)
    assert 4 < high.min() < np.median(high) < 7
    assert -4 > low.max() > np.median(low) > -7


def test_lower_thresholds_bring_values_in_gradually(rng):
    values = rng.normal(size=5000)
    scores = fit_one(values).score(values, 0)
    counts = [np.count_nonzero(scores > threshold) for threshold in (5, 3, 2.5, 2)]
    assert counts[0] == 0 < counts[1] < counts[2] < counts[3] < 400


def test_a_long_column_is_not_copied():
    matrix = np.linspace(0, 1, 4_000_000)[None]
    tracemalloc.start()
    METHOD.fit(matrix, {"samples": 1})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < matrix.nbytes / 4


def test_weather(shared):
    result = farout.detect(shared / "real/weather.csv")
    assert round(result.findings.value[0]) == 1048
    assert result.flagged.sum() <= 30


def test_diamonds(shared):
    result = farout.detect(shared / "real/diamonds.csv", "auto")
    findings = result.findings
    assert {("y", 58.9), ("y", 31.8), ("z", 31.8)} <= set(zip(findings.column, findings.value, strict=True))
    assert findings.row[findings.value == 0].nunique() == 20
    assert result.flagged.sum() <= 100


def test_davis(shared):
    first = farout.detect(shared / "real/Davis.csv").findings.iloc[0]
    assert first.row == 12
    assert first.kind == "swap" and {first.column, *first.evidence} == {"height", "weight"}


@pytest.mark.parametrize(("name", "most"), [("flights.csv.gz", 100), ("penguins.csv", 0)])
def test_quiet_tables(shared, name, most):
    assert farout.detect(shared / "real" / name).flagged.sum() <= most


def test_zeros_beside_a_widely_spread_count_are_no_code():
    counts = np.repeat([0, 5, 6, 11, 12, 16, 23], [51, 16, 100, 30, 56, 20, 8]).astype(float)
    assert not flags(counts[None]).any()


def test_a_normal_tail_that_passes_near_zero_is_honest():
    rng = np.random.default_rng(0)
    tables = [rng.normal(100, 100 / rng.uniform(3, 5, 20), (500, 20)) for _ in range(30)]
    assert sum(farout.detect(table, "auto").flagged.any() for table in tables) <= 2


@pytest.mark.parametrize(("size", "errors"), [(1000, 10), (1000, 50), (10_000, 100), (100_000, 100)])
@pytest.mark.parametrize("shape", ["normal", "log-normal, σ 0.5"])
def test_many_errors_past_a_wide_gap_are_all_found(shape, size, errors):
    values = SHAPES[shape](np.random.default_rng(0), (3, size))
    values[:, :errors] += 5 * (values.max(axis=1) - np.median(values, axis=1))[:, None]
    assert np.array_equal(flags(values), np.broadcast_to(np.arange(size) < errors, values.shape))
