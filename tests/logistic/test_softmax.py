"""The fit for any number of classes, and its out-of-fold scores, against slower ways to the same answers."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from farout import SquashedLogisticRegression, squashed_sum
from farout.labels.logistic.boundary import Training, fit_boundary
from farout.labels.logistic.features import KernelFeatures, NormalScores
from farout.labels.logistic.label_noise import LabelSample, even_transitions
from farout.labels.logistic.margins import label_margins
from farout.labels.logistic.softmax import likelihood, softmax, squashed
from tests.logistic.planting import plant, simulated_classes

LABELS = np.array([0, 2, 1, 2])


@pytest.mark.parametrize("gain", [likelihood(LABELS, even_transitions(0.1, 3)), squashed(LABELS, 3)])
def test_the_slopes_match_finite_differences(gain):
    scores = np.random.default_rng(0).normal(size=(3, 4))
    slopes = approx_fprime(scores.ravel(), lambda at: gain(softmax(at.reshape(3, 4)))[0].sum())
    assert gain(softmax(scores))[1].ravel() == pytest.approx(slopes, abs=1e-5)


def test_the_squashed_sum_is_the_summed_chance_of_the_labels():
    scores = np.random.default_rng(0).normal(size=(3, 4))
    chances = np.exp(scores[LABELS, range(4)]) / np.exp(scores).sum(axis=0)
    assert squashed_sum(label_margins(scores, LABELS)) == pytest.approx(chances.sum())


@pytest.mark.parametrize("classes", [3, 5])
def test_on_clean_data_it_is_the_usual_multinomial_fit(classes):
    X, y = simulated_classes(1500, 4, classes)
    X = X * [1, 1000, 0.001, 5] + [0, -1e5, 3, 40]
    usual = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-8)).fit(X, y)
    model = SquashedLogisticRegression().fit(X, y)
    assert len(model.suspects_) == 0
    assert model.coef_.shape == model.squashed_coef_.shape == (classes, 4)
    assert model.predict_proba(X) == pytest.approx(usual.predict_proba(X), abs=0.005)


@pytest.mark.parametrize("classes", [3, 5])
@pytest.mark.parametrize("shape", ["cluster", "both sides", "scattered"])
@pytest.mark.parametrize(("share", "distance"), [(0.2, 35), (0.1, 12)])
def test_far_mislabelled_rows_cost_little(classes, shape, share, distance):
    (X, y), test = simulated_classes(1000, 4, classes), simulated_classes(5000, 4, classes, seed=1)
    planted = np.arange(1000) < share * 1000
    clean = LogisticRegression().fit(X[~planted], y[~planted])
    spoiled = plant(X, y, clean, planted, distance, shape, np.random.default_rng(0))
    model = SquashedLogisticRegression().fit(*spoiled)
    assert model.score(*test) > clean.score(*test) - 0.01
    assert planted[model.suspects_].mean() > 0.9
    assert planted[model.suspects_].sum() > 0.9 * planted.sum()


@pytest.mark.parametrize("classes", [2, 4])
def test_held_out_scores_are_near_those_of_a_refit_without_the_row(classes):
    X, y = simulated_classes(80, 3, classes)
    columns = X.T.astype(np.float32)
    kernel = KernelFeatures.of(NormalScores.of(columns), columns, np.ones(3, np.float32))

    def fit(rows):
        sample = LabelSample(y[rows], np.ones(rows.sum(), np.float32), classes)
        flat = np.zeros((classes, rows.sum()), np.float32)
        return fit_boundary(kernel, Training(columns[:, rows], None, sample), flat)

    whole = fit(np.ones(80, bool))
    refits = [replace(fit(np.arange(80) != row), calibration=whole.calibration) for row in range(30)]
    exact = np.hstack([refit.scores(columns[:, [row]], None) for row, refit in enumerate(refits)])
    seen = whole.scores(columns[:, :30], None)
    held_out, in_sample = (np.abs(softmax(s) - softmax(exact)).mean() for s in (whole.held_out[:, :30], seen))
    assert held_out < in_sample / 2
