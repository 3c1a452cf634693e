"""SquashedLogisticRegression: a scikit-learn classifier that mislabelled rows can't drag along."""

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from farout import InputError, SquashedLogisticRegression
from tests.logistic.planting import flip, plant, simulated


def fit(X, y):
    return SquashedLogisticRegression().fit(X, y)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_it_passes_scikit_learns_checks():
    check_estimator(SquashedLogisticRegression())


def test_it_cross_validates_in_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), SquashedLogisticRegression())
    assert cross_val_score(pipeline, *load_breast_cancer(return_X_y=True)).mean() > 0.97


@pytest.mark.parametrize(("rows", "C"), [(60, 1), (2000, np.inf), (120_000, np.inf)])
def test_on_clean_data_it_is_the_usual_fit_with_a_ridge_only_if_rows_are_few(rows, C):
    X, y = simulated(rows, 4, 3)
    X = X * [1, 1000, 0.001, 5] + [0, -1e5, 3, 40]
    model = fit(X, y)
    scaled = (X - X.mean(axis=0)) / X.std(axis=0)
    usual = LogisticRegression(C=C, solver="newton-cholesky", tol=1e-10)
    usual.fit(scaled[model.support_], y[model.support_])
    assert model.support_.mean() > 0.95
    assert model.predict_proba(X) == pytest.approx(usual.predict_proba(scaled), abs=0.002)


@pytest.mark.parametrize("shape", ["cluster", "both sides", "sideways", "one column", "scattered"])
@pytest.mark.parametrize(("share", "distance"), [(0.05, 35), (0.2, 35), (0.1, 5)])
def test_mislabelled_rows_cost_little(shape, share, distance):
    (X, y), (X_test, y_test) = simulated(1000, 4, 4), simulated(5000, 4, 4, seed=1)
    planted = np.arange(1000) < share * 1000
    clean = LogisticRegression().fit(X[~planted], y[~planted])
    model = fit(*plant(X, y, clean, planted, distance, shape, np.random.default_rng(0)))
    assert model.score(X_test, y_test) > clean.score(X_test, y_test) - 0.01
    assert (
        log_loss(y_test, model.predict_proba(X_test)) < log_loss(y_test, clean.predict_proba(X_test)) + 0.03
    )
    assert np.count_nonzero(~planted[model.suspects_]) <= 2
    if shape in ("cluster", "both sides"):
        assert planted[model.suspects_].sum() == planted.sum()
        assert np.mean((X_test @ model.squashed_coef_[0] + model.squashed_intercept_ > 0) == y_test) > 0.85


def test_planted_rows_may_outnumber_a_rare_class():
    X, y = simulated(4000, 3, 2.5, intercept=-5.5)
    clean = fit(X[400:], y[400:])
    X[:400], y[:400] = X[:400] / 3 - 3, 1
    model = fit(X, y)
    assert list(model.suspects_) == list(range(400))
    assert model.coef_ == pytest.approx(clean.coef_, rel=0.01)


def test_a_few_far_rows_are_found_in_a_table_too_large_to_search():
    X, y = simulated(200_000, 3, 3)
    clean = fit(X, y)
    X[[7, 99_999, 150_001]], y[[7, 99_999, 150_001]] = 1e5, 0
    model = fit(X, y)
    assert list(model.suspects_) == [7, 99_999, 150_001]
    assert model.coef_ == pytest.approx(clean.coef_, rel=1e-3)


@pytest.mark.parametrize("flipped", [0, 10])
def test_a_small_class_that_lies_far_out_is_a_class_and_not_a_fault(flipped):
    X, y = np.random.default_rng(0).normal(size=(1000, 3)), np.arange(1000) < 100
    X[y, 0] += 50
    model = fit(X, np.arange(1000) < 100 + flipped)
    assert list(model.predict(X)) == list(y)
    assert model.support_[:100].all()


@pytest.mark.parametrize(("rows", "tables"), [(30, 60), (300, 60), (3000, 20), (100_000, 3)])
def test_clean_data_gives_next_to_no_suspects_at_any_size(rows, tables):
    counts = [len(fit(*simulated(rows, 3, 1 + seed % 5, seed)).suspects_) for seed in range(tables)]
    assert np.median(counts) == 0
    assert np.mean(counts) < 1 + rows / 100


def test_the_fit_is_repeatable_and_blind_to_units_and_column_order():
    X, y = simulated(8000, 3, 3)
    X[:50], y[:50] = X[:50] + 8, 0
    model = fit(X, y)
    assert np.array_equal(fit(X, y).coef_, model.coef_)
    changed = fit(X[:, ::-1] * [1e-6, -3, 1e6] + [1, 1e6, 0], y)
    assert list(changed.suspects_) == list(model.suspects_) == list(range(50))
    assert changed.coef_[0] * [1e-6, -3, 1e6] == pytest.approx(model.coef_[0, ::-1], rel=1e-4)


def test_awkward_little_tables_give_finite_fits():
    rng = np.random.default_rng(0)
    for _ in range(150):
        shape = rng.integers(2, 25), rng.integers(1, 6)
        X = rng.choice([0, 0, 0, 1, -1, 2.5, 1e-9, 1e7, -1e200], shape) * rng.integers(0, 2, shape[1])
        model = fit(X, [0, 1, *(rng.random(len(X) - 2) < rng.random())])
        for fitted in (model.coef_, model.intercept_, model.squashed_coef_, model.label_scores_):
            assert np.isfinite(fitted).all()


def test_too_many_columns_are_refused():
    with pytest.raises(InputError, match="1,001 predictors"):
        fit(np.zeros((2, 1001)), [0, 1])


@pytest.mark.parametrize(("rows", "intercept"), [(3000, -9), (150_000, -12)])
def test_a_very_rare_class_is_not_taken_for_mislabelling(rows, intercept):
    X, y = simulated(rows, 4, 3, intercept=intercept)
    model = fit(X, y)
    assert 0 < y.mean() < 0.01
    assert len(model.suspects_) == 0
    assert model.coef_.sum() == pytest.approx(6, rel=0.25)


def test_a_flag_with_a_missing_value_code_keeps_its_effect():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.random(1000) < 0.12, rng.normal(size=1000)])
    y = 4 * X[:, 0] + X[:, 1] - 1 + rng.logistic(size=1000) > 0
    clean = fit(X[150:], y[150:])
    X[:150, 0] = 99
    assert fit(X, y).coef_ == pytest.approx(clean.coef_, rel=0.2)


@pytest.mark.parametrize(
    ("rows", "strength", "intercept", "share"),
    [(3000, 10, 0, 0.01), (700, 10, 0, 0.05), (700, 10, 0, 0.1), (5000, 3, -6, 0.05), (80_000, 5, 0, 0.03)],
)
def test_labels_flipped_in_place_are_named_where_they_lie_clear(rows, strength, intercept, share):
    X, y = simulated(rows, 4, strength, intercept=intercept)
    labels, flipped = flip(y, share, seed=1)
    true_margins = (2 * labels - 1) * (intercept + strength * X.sum(axis=1) / 2)
    named = fit(X, labels).label_scores_ > 1
    assert named[flipped & (true_margins < np.log(share) - 1)].mean() > 0.8
    assert flipped[named].mean() > 0.6  # those near the limit are flips only a third of the time


@pytest.mark.parametrize("count", [1, 3, 10])
def test_flips_of_the_most_confident_rows_are_all_named(count):
    X, y = simulated(600, 3, 4)
    surest = np.argsort(-np.abs(X.sum(axis=1)))[:count]
    y[surest] ^= 1
    suspects = fit(X, y).suspects_
    assert set(surest) <= set(suspects)
    assert len(suspects) <= count + 12  # they show that labels are flipped, which casts doubt on 2% more


def test_no_label_is_called_impossible_once_suspects_were_seen():
    X, y = simulated(2000, 2, 3, seed=1)
    X[0], y[0] = 35, 0
    assert 1 / 2000 <= fit(X, y).predict_proba([[35, 35]])[0, 0] <= 0.001
