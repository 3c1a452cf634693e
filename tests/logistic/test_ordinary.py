"""The optimiser's derivatives, and the ordinary fit against R and scikit-learn."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from sklearn.linear_model import LogisticRegression

import farout
from farout.labels.binomial import Objective, log_likelihood
from farout.labels.squashed import squash
from tests.logistic.planting import simulated


def ordinary(X, y):
    result = farout.detect(pd.DataFrame(X).add_prefix("x").assign(y=y), method="squash", label="y")
    return result.models["ordinary"]


@pytest.mark.parametrize("gain", [log_likelihood, squash])
def test_the_gradient_and_curvature_match_finite_differences(gain):
    rng = np.random.default_rng(0)
    objective = Objective(gain, rng.normal(size=(4, 50)), rng.choice([-1.0, 1.0], 50), rng.random(50), 0.7)
    point = objective.at(line := rng.normal(size=4))
    assert point.gradient == pytest.approx(approx_fprime(line, lambda at: objective.at(at).value), abs=1e-5)
    hessian = approx_fprime(line, lambda at: objective.at(at).gradient)
    assert point.information == pytest.approx(-hessian, abs=1e-5)


def test_the_ordinary_fit_matches_glm(shared):
    cases = json.loads((shared / "reference/expected.json").read_text())
    cases = [case for case in cases if case["method"] == "logistic"]
    assert cases
    for case in cases:
        file, label = shared / "reference" / case["file"], case["params"]["response"]
        model = farout.detect(file, method="squash", label=label, columns=case["columns"]).models["ordinary"]
        assert model.coefficients == pytest.approx(case["coefficients"], rel=1e-5)
        assert model.std_errors == pytest.approx(case["std_errors"], rel=1e-5)


def test_a_two_by_two_table_gives_the_textbook_odds_ratio_and_error():
    model = ordinary(
        np.repeat([0.0, 0.0, 1.0, 1.0], [40, 10, 15, 35]), np.repeat([0, 1, 0, 1], [40, 10, 15, 35])
    )
    assert model.odds_ratios["x0"] == pytest.approx(35 * 40 / (15 * 10))
    assert model.std_errors["x0"] == pytest.approx(np.sqrt(1 / 40 + 1 / 10 + 1 / 15 + 1 / 35))
    assert (model.errors, model.precision, model.recall) == (25, 35 / 50, 35 / 45)


@pytest.mark.parametrize("rows", [200, 40_000])
def test_the_ordinary_fit_keeps_the_far_rows(rows):
    X, y = simulated(rows, 3, 2)
    X[:5], y[:5] = X[:5] + 40, 0
    peer = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12).fit(X, y)
    assert list(ordinary(X, y).coefficients.values()) == pytest.approx([*peer.coef_[0], *peer.intercept_])


@pytest.mark.parametrize("far", [1e3, 1e9, 1e100])
def test_a_huge_value_on_the_right_side_is_not_taken_for_separation(far):
    X, y = simulated(300, 2, 2)
    spoiled = ordinary(np.vstack([X, [far, 0]]), [*y, 1])
    assert spoiled.coefficients == pytest.approx(ordinary(X, y).coefficients, rel=1e-5)
    assert spoiled.std_errors == pytest.approx(ordinary(X, y).std_errors, rel=1e-4)
