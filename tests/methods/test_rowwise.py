"""The row-wise methods, beyond the reference cases and the contract that every method keeps."""

import itertools
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn.ensemble import IsolationForest
from sklearn.neighbors import LocalOutlierFactor

import farout
from farout.methods import find_method
from farout.methods.rowwise.fast_mcd import half_size, tightest_half
from farout.methods.rowwise.mahalanobis import chi_square_surprise
from farout.methods.rowwise.tail import limit
from tests.benchmarks.joint_quality import Run

TAIL_FITTED = ["joint", "iforest", "lof", "knn"]
EVERY = [*TAIL_FITTED, "mahalanobis", "mcd"]


def normal(*size, seed=0):
    return np.random.default_rng(seed).normal(size=size)


@pytest.mark.parametrize("name", EVERY)
@pytest.mark.parametrize("start", [10, 41])
def test_evenly_spaced_values_have_no_outliers(name, start):
    assert Run(name, range(start, start + 20)).flagged == []


@pytest.mark.parametrize("name", ["mahalanobis", "mcd"])
def test_a_redundant_column_is_named_and_costs_no_freedom(name):
    a, b = np.arange(1, 13), np.array([3, 1, 4, 2, 6, 5, 9, 7, 8, 12, 10, 60])
    run = Run(name, np.column_stack([a, b, a + b]))
    assert run.flagged == [11]
    assert "other columns: c. That leaves 2 degrees" in run.remarks
    assert run.scores == pytest.approx(Run(name, np.column_stack([a, b])).scores)


def test_one_wild_row_does_not_make_columns_redundant():
    table = normal(100, 3)
    table[0] = 1e12
    run = Run("mcd", table)
    assert 0 in run.flagged and not run.remarks


def test_mcd_warns_of_few_rows_a_column():
    columns = ["598334178822", "519886183254", "723435855394"]
    table = np.transpose([list(map(int, column)) for column in columns])
    assert "Too few rows per column" in Run("mcd", table).remarks
    assert Run("joint", table).flagged == []


def test_mahalanobis_says_when_it_cannot_fire():
    run = Run("mahalanobis", [12, 13, 11, 12, 14, 5000])
    assert run.flagged == [] and "Too few rows for any distance" in run.remarks


@pytest.mark.parametrize("name", ["iforest", "lof", "knn"])
def test_tied_rows_are_treated_alike_and_rank_first(name):
    run = Run(name, [1] * 17 + [9] * 3)
    assert len(set(run.scores[17:])) == 1 and run.scores[17] > run.scores[:17].max()
    assert "tied" in run.remarks


def test_mcd_falls_back_where_half_the_rows_are_flat():
    table = normal(100, 2)
    table[:70, 1] = 0
    run = Run("mcd", table)
    assert "classical" in run.remarks
    assert run.scores == pytest.approx(Run("mahalanobis", table).scores)


def test_mcd_reaches_the_minimum_of_r(shared):
    cases = json.loads((shared / "reference" / "expected.json").read_text())
    cases = [case for case in cases if case["method"] == "mcd" and "minimum" in case]
    assert cases
    for case in cases:
        table = pd.read_csv(shared / "reference" / case["file"])[case["columns"]].dropna().to_numpy(float)
        assert tightest_half(table[None], seed=0).log_determinant[0] <= case["minimum"] + 1e-6


@pytest.mark.parametrize("seed", range(3))
def test_mcd_finds_what_an_exhaustive_search_finds(seed):
    table = normal(13, 2, seed=seed)
    halves = itertools.combinations(table, half_size(*table.shape))
    least = min(np.linalg.slogdet(np.cov(np.transpose(half)))[1] for half in halves)
    assert tightest_half(table[None], seed=0).log_determinant[0] == pytest.approx(least)


@pytest.mark.parametrize("shift", [10, 1e9])
def test_mcd_withstands_a_third_of_a_large_table(shift):
    table = normal(6000, 4)
    table[:2000] += shift
    found = np.isin(np.arange(6000), Run("mcd", table).flagged)
    assert found[:2000].all() and found[2000:].mean() < 0.035


@pytest.mark.parametrize("name", ["mahalanobis", "mcd"])
def test_chance_is_what_clean_data_gives(name):
    share = len(Run(name, normal(20_000, 5)).flagged) / 20_000
    assert share == pytest.approx(find_method(name).chance(0.975, {}), abs=0.004)


def test_chi_square_scores_go_on_where_the_probability_underflows():
    squares = np.geomspace(0.1, 1e30, 5000)
    assert chi_square_surprise(squares, 2) == pytest.approx(squares / 2 / np.log(10))
    one_column = -(np.log(2) + stats.norm.logsf(np.sqrt(squares))) / np.log(10)
    assert chi_square_surprise(squares, 1) == pytest.approx(one_column)
    for freedom in (7, 300, 2001):
        assert (np.diff(chi_square_surprise(squares + freedom, freedom)) > 0).all()


@pytest.mark.parametrize("size", [(100, 3), (700, 8)], ids=["tree", "brute force"])
def test_knn_is_in_proportion_to_the_kth_distance(size):
    table = normal(*size)
    scaled = table / stats.iqr(table, axis=0)
    distances = np.sort(cdist(scaled, scaled), axis=1)[:, 3]
    scores = Run("knn", table, k=3).scores
    assert scores / scores[0] == pytest.approx(distances / distances[0])


@pytest.mark.parametrize("name", ["lof", "knn"])
def test_a_reference_sample_is_owned_up_to_and_scores_twins_alike(name, monkeypatch):
    for module in ("methods.rowwise.neighbours", f"methods.rowwise.{name}"):
        monkeypatch.setattr(f"farout.{module}.REFERENCE", 300)
    table = np.tile(normal(500, 3), (2, 1))
    table[[0, 500]] = 20
    run = Run(name, table)
    assert run.flagged == [0, 500] and "random 300" in run.remarks
    assert np.array_equal(run.scores[:500], run.scores[500:])


@pytest.mark.parametrize("name", TAIL_FITTED)
def test_no_fixed_share_is_flagged(name):
    assert len(Run(name, normal(1000, 4)).flagged) <= 1


@pytest.mark.parametrize("name", EVERY)
def test_blames_the_wild_column_past_a_constant_one(name):
    table = normal(200, 4)
    table[:, 0], table[17, 2] = 0.1, -1e300
    run = Run(name, table)
    blame = run.explain(17)
    assert run.scores.argmax() == 17 and 17 in run.flagged and np.isfinite(run.scores).all()
    assert blame.column == "c" and blame.reason.startswith("c -1e+300 is low")
    assert "not varying: a." in run.remarks


@pytest.mark.parametrize("name", EVERY)
def test_each_column_may_have_its_own_units_and_direction(name):
    table = normal(150, 3)
    changed = (table * [1e-200, -7, 1e200] + [0, 1e6, 0])[:, [2, 0, 1]]
    assert Run(name, changed).scores == pytest.approx(Run(name, table).scores, rel=1e-3, abs=1e-6)


@pytest.mark.parametrize("name", EVERY)
@pytest.mark.parametrize("rows", range(1, 11))
def test_small_groups_are_scored_or_said_to_be_too_small(name, rows):
    run = Run(name, normal(rows, 2), **{"trees": 5} if name == "iforest" else {})
    assert np.isfinite(run.scores).all() or (np.isnan(run.scores).all() and "Too few rows" in run.remarks)


@pytest.mark.parametrize("name", ["joint", "iforest", "mahalanobis", "mcd"])
def test_a_pickled_fit_scores_and_explains_blocks_as_the_whole(name):
    table = normal(700, 3)
    table[5] = 9, -9, 0
    run = Run(name, table)
    fit = pickle.loads(pickle.dumps(run.scorer.fits[0][0]))
    parts = [fit.scores(block[None])[0] for block in np.split(table, [1, 300])]
    assert np.concatenate(parts) == pytest.approx(run.scores, rel=1e-3)
    assert fit.explain(table[5:6]) == [run.explain(5)]
    assert fit.scores(np.array([[[0, 0, 0], [30.0, 30, 30]]]))[0].argmax() == 1


@pytest.mark.parametrize("name", ["joint", "mahalanobis", "mcd"])
def test_a_fit_does_not_grow_with_the_table(name):
    small, large = (len(pickle.dumps(Run(name, normal(rows, 3)).scorer.fits)) for rows in (5000, 50_000))
    assert large < 1.1 * small < 200_000


@pytest.mark.parametrize("name", EVERY)
def test_a_blame_has_the_expected_value_and_its_evidence(name):
    table = normal(500, 2)
    table[:, 1] = 100 + 10 * table[:, 0] + table[:, 1]
    table[:2] = (0.5, 85), (40, 500)
    off_the_line, along_it = map(Run(name, table).explain, (0, 1))
    assert (off_the_line.column, off_the_line.evidence) == ("b", ("a",))
    assert off_the_line.expected == pytest.approx(105, abs=3)
    assert along_it.expected == np.median(table[:, "ab".index(along_it.column)]) and not along_it.evidence


@pytest.mark.parametrize("name", EVERY)
def test_groups_of_one_size_are_judged_as_if_alone(name):
    tables = normal(7, 30, 3)
    tables[1, :, 0], tables[2, :, 2] = 4, tables[2, :, 0] - tables[2, :, 1]
    tables[3, :20, 1], tables[4], tables[5, 0], tables[6, :4, 1] = 0, 1, 50, np.nan
    frame = pd.DataFrame(tables.reshape(-1, 3), columns=[*"abc"]).assign(g=np.arange(7).repeat(30))
    result = farout.detect(frame, name, [*"abc"], by="g")
    for table, scores in zip(tables, result.scores.reshape(7, 30), strict=True):
        assert scores == pytest.approx(Run(name, table).scores, rel=1e-4, nan_ok=True)
    assert "Rows in 1: Left out for not varying: a." in result.notes


@pytest.mark.parametrize("decimals", [0, 6])
def test_iforest_agrees_with_scikit_learns(decimals):
    table = (normal(200, 3) * [0.3, 1, 3]).round(decimals)
    theirs = -1 / np.log2(-IsolationForest(n_estimators=400, random_state=0).fit(table).score_samples(table))
    ours = Run("iforest", table, trees=400).scores
    assert ours / ours.mean() == pytest.approx(theirs / theirs.mean(), rel=0.12)


def test_mcd_owns_up_to_fewer_starts_in_many_groups():
    frame = pd.DataFrame(normal(12_000, 2), columns=[*"ab"]).assign(g=np.arange(12_000) % 1000)
    frame.loc[7, "a"] = 500
    result = farout.detect(frame, "mcd", [*"ab"], by="g")
    assert result.scores.argmax() == 7 and "250 random starts" in " ".join(result.notes)


def test_lof_is_scikit_learns():
    table = normal(300, 3)
    factors = -LocalOutlierFactor().fit(table / stats.iqr(table, axis=0)).negative_outlier_factor_
    assert np.array_equal(Run("lof", table).scores.argsort(), factors.argsort())


@pytest.mark.parametrize("rows", [50, 5000])
def test_the_limit_clears_clean_tails_and_not_a_far_bunch(rows):
    rng = np.random.default_rng(0)
    clean = np.abs(rng.normal(size=(200, rows)))
    assert np.mean([measures.max() > limit(measures) for measures in clean]) < 0.03
    clean[:, :5] = 40
    assert np.mean([limit(measures) < 40 for measures in clean]) > 0.95
