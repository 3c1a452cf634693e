import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

import farout
from farout.methods.rowwise.ellipsoid import Ellipsoid
from farout.methods.rowwise.joint import subsample_distances
from tests.benchmarks.joint_quality import (
    CLEAN,
    PLANTED,
    Run,
    adbench,
    correlated,
    flags,
    forest_scores,
    off_a_line,
    ranking,
    scores,
)


def flagged(table):
    return np.flatnonzero(scores(table) > 1).tolist()


def test_ranks_adbench_anomalies_above_an_isolation_forest(shared):
    assert (ranking(adbench(), scores) > ranking(adbench(), forest_scores)).all()


@pytest.mark.parametrize(("name", "rows"), [("hbk", range(1, 15)), ("Davis", [12]), ("penguins", [])])
def test_classic_tables(shared, name, rows):
    assert sorted(farout.detect(shared / "real" / f"{name}.csv", "joint").findings.row) == list(rows)


@pytest.mark.parametrize(("name", "row"), [("abalone", 2052), ("weather", 1010), ("diamonds", 24068)])
def test_flags_a_row_that_is_gross_in_one_column(shared, name, row):
    assert row in farout.detect(shared / "real" / f"{name}.csv", "joint").findings.row.tolist()


def test_finds_a_wrong_total_among_long_tailed_columns():
    table = np.random.default_rng(0).lognormal(size=(2000, 5))
    table[:, 2] = table[:, 0] + table[:, 1]
    table[7, :3] = 1, 1, 2.5
    assert flagged(table.round(2)) == [7]


def test_one_long_tail_does_not_hide_a_wild_value_beside_it():
    rng = np.random.default_rng(0)
    table = np.column_stack([rng.lognormal(0, 2, 20_000), rng.normal(size=20_000)])
    table[5, 1] = 60
    assert 5 in flagged(table)


def test_names_both_swapped_columns(shared):
    assert farout.detect(shared / "real" / "Davis.csv", "joint").findings.reason[0] == (
        "height 57 is low for weight 166"
    )


@pytest.mark.parametrize("shape", CLEAN)
def test_quiet_on_clean_tables(shape):
    assert flags(CLEAN[shape], (10_000, 20), 1).mean() < 0.001
    assert flags(CLEAN[shape], (200, 4), 20).mean() < 0.005


@pytest.mark.parametrize("kind", PLANTED)
@pytest.mark.parametrize("size", [(200, 3), (20_000, 6)])
def test_finds_a_planted_row(kind, size):
    assert flags(PLANTED[kind], size, 2)[:, 0].all()


@pytest.mark.parametrize("gaps", [0, 0.3])
def test_blames_the_pair_that_disagrees(gaps):
    rng = np.random.default_rng(0)
    table = off_a_line(rng, (1000, 6))
    table[1:][rng.random((999, 6)) < gaps] = table[0, 4] = np.nan
    assert flagged(table) == [0]
    blame = Run("joint", table).explain(0)
    assert (blame.column, blame.reason) in [
        ("a", "a 0.5 is high for b -0.5"),
        ("b", "b -0.5 is low for a 0.5"),
    ]


def test_a_row_far_along_a_line_is_not_said_to_be_off_it():
    table = off_a_line(np.random.default_rng(0), (1000, 2))
    table[0] = 20
    assert "20 is high; most are" in Run("joint", table).explain(0).reason


def test_finds_the_centre_of_a_ring():
    rng = np.random.default_rng(0)
    angles = rng.uniform(0, 2 * np.pi, 500)
    table = np.column_stack([np.cos(angles), np.sin(angles)]) + rng.normal(0, 0.03, (500, 2))
    table[3] = 0
    assert flagged(table) == [3]


def test_scattered_outliers_do_not_hide_each_other():
    rng = np.random.default_rng(0)
    table = correlated(rng, (10_000, 3))
    table[:400] = rng.uniform(-12, 12, (400, 3)) * table.std(axis=0)
    found = scores(table) > 1
    assert found[:400].mean() > 0.8 and not found[400:].any()


@pytest.mark.parametrize("spread", [0.1, 1])
@pytest.mark.parametrize("crowd", [200, 300])
def test_a_crowd_apart_ranks_first_and_is_reported_but_not_flagged(spread, crowd):
    table = np.random.default_rng(0).normal(size=(2000, 10))
    table[:crowd] = table[:crowd] * spread + 10
    result = Run("joint", table)
    assert result.scores[crowd:].max() < result.scores[:crowd].min() and result.scores.max() <= 1
    assert "too many to be outliers" in result.remarks


def test_wide_table_in_any_column_order():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(300, 1)) + 0.3 * rng.normal(size=(300, 200))
    table[9] = rng.normal(size=200)
    assert flagged(table) == [9]
    assert scores(table[:, ::-1]) == pytest.approx(scores(table), rel=1e-3)


def test_blames_the_right_column_of_a_wide_table_with_gaps():
    table = np.random.default_rng(0).normal(size=(100, 300))
    table[4, 200], table[4, :128], table[50:] = 90, np.nan, np.nan
    result = Run("joint", table)
    blame = result.explain(4)
    assert result.scores[4] > 1 and blame.column == "x200" and blame.reason.startswith("x200 90 is high")


def test_columns_that_never_meet_and_empty_rows():
    tables = np.random.default_rng(0).normal(size=(20, 100, 3))
    tables[:, :50, 0] = tables[:, 49:, 1] = tables[..., 2] = np.nan
    found = np.array([scores(table) for table in tables])
    assert (np.isnan(found) == (np.arange(100) == 49)).all()
    assert (found > 1).mean() < 0.005


def test_gaps_are_filled_with_conditional_means():
    rng = np.random.default_rng(0)
    table = correlated(rng, (200, 6))
    mean, covariance = table.mean(axis=0), np.cov(table.T)
    gapped = np.where(rng.random(table.shape) < 0.4, np.nan, table)
    for row, filled in zip(gapped, Ellipsoid.around(table).filled(gapped), strict=True):
        known = ~np.isnan(row)
        weights = np.linalg.solve(covariance[np.ix_(known, known)], (row - mean)[known])
        assert filled == pytest.approx(mean + covariance[:, known] @ weights, abs=0.01)


def test_subsample_distances_are_the_mean_over_drawn_subsamples():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(100, 3))
    distances = cdist(np.arcsinh(table), np.arcsinh(table))
    np.fill_diagonal(distances, np.inf)
    drawn = [distances[:, rng.random(100) < 0.16].min(axis=1) for _ in range(3000)]
    found = subsample_distances(table[None], table[None])[0]
    assert found == pytest.approx(np.mean(drawn, axis=0), rel=0.04)


@pytest.mark.parametrize("rows", [150, 5000])
def test_neither_the_seed_nor_the_order_of_rows_moves_the_scores(rows):
    rng = np.random.default_rng(0)
    table, order = CLEAN["three clusters"](rng, (rows, 5)), rng.permutation(rows)
    assert scores(table[order], seed=1) == pytest.approx(scores(table)[order], rel=1e-3)


def test_the_seed_barely_moves_the_ranking_of_a_large_table():
    table = CLEAN["three clusters"](np.random.default_rng(0), (40_000, 5))
    assert spearmanr(scores(table), scores(table, seed=1)).statistic > 0.95


def test_a_tight_cluster_at_the_edge_of_a_small_table_ranks_high():
    table = np.random.default_rng(0).normal(size=(130, 10))
    table[:10] = 0.5 * table[:10] + 2
    assert roc_auc_score(np.arange(130) < 10, scores(table)) > 0.9


def test_imports_neither_scipy_nor_sklearn():
    code = (
        "import sys; from farout_tui.cli import run;"
        "assert run(['analyze', 'sample:loans', '-m', 'joint']) == 0;"
        "assert not {'scipy', 'sklearn', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
