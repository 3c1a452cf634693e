"""The parts of the label model, each against an answer worked out another way."""

from dataclasses import fields

import numpy as np
import pytest
from scipy.optimize import approx_fprime, minimize
from scipy.special import log_softmax, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_score, recall_score
from sklearn.preprocessing import StandardScaler

from farout.labels import noise
from farout.labels.classifiers import fit_linear
from farout.labels.far_rows import FarRows
from farout.labels.models import Model, _change
from farout.labels.multinomial import fit_multinomial, label_margins
from farout.labels.noise import LabelOdds, fit_noise, judge_labels
from tests.logistic.planting import simulated_classes


def test_a_label_scores_1_at_a_35_percent_chance_of_being_wrong():
    # By Bayes, with one label in ten wrong: the odds of error are (1 - p) 0.1 / (p 0.9) = 35 / 65.
    p = 1 / (1 + 9 * 35 / 65)
    odds = LabelOdds.of(np.log([[p], [1 - p]]), np.array([0]), np.array([[0.9], [0.1]]))
    assert odds.scores() == pytest.approx([1])
    assert odds.wrong_share() == pytest.approx(0.35)


def noisy(rows, transitions):
    """True logits of three classes, and labels drawn from them and then passed through the transitions."""
    rng = np.random.default_rng(0)
    logits = 6 * rng.normal(size=(3, rows))
    classes = (logits + rng.gumbel(size=logits.shape)).argmax(axis=0)
    return logits, (np.log(transitions)[classes] + rng.gumbel(size=(rows, 3))).argmax(axis=1)


def test_the_noise_model_recovers_the_weights_and_the_transitions():
    transitions = np.array([[0.83, 0.15, 0.02], [0.02, 0.96, 0.02], [0.02, 0.02, 0.96]])
    logits, labels = noisy(20_000, transitions)
    useless = np.random.default_rng(1).normal(size=logits.shape)
    model = fit_noise(np.array([logits / 2, useless]), labels, np.ones(len(labels)))
    assert model.weights == pytest.approx([2, 0], abs=0.2)
    assert model.transitions == pytest.approx(transitions, abs=0.012)


def test_the_noise_models_gradient_matches_finite_differences(monkeypatch):
    errors = []

    def checked(loss, start, **options):
        point = start + np.random.default_rng(0).normal(0, 0.1, len(start))
        errors.append(np.abs(loss(point)[1] - approx_fprime(point, lambda at: loss(at)[0])).max())
        return minimize(loss, start, **options)

    monkeypatch.setattr(noise, "minimize", checked)
    logits, labels = noisy(300, 0.05 + 0.85 * np.eye(3))
    fit_noise(np.array([logits, logits**3 / 100]), labels, np.linspace(1, 3, 300))
    assert max(errors) < 1e-3


def test_a_sample_with_an_excess_of_a_rare_class_does_not_raise_its_chance():
    terms, labels = np.random.default_rng(0).normal(size=(1, 4000)), (np.arange(4000) < 200).astype(int)
    far = FarRows(np.zeros(2), *np.zeros((2, 4000), bool))
    _, odds = judge_labels(terms, labels, np.arange(400), far, with_trees=False)
    assert odds.rival_chance[200:].mean() == pytest.approx(0.05, abs=0.02)


def test_approximate_leave_one_out_is_nearer_to_the_exact_one_than_the_fit_is():
    X, y = simulated_classes(90, 6, 3)
    whole = fit_linear(X.T, y, 3, np.ones(90, bool))
    exact = np.hstack([fit_linear(X.T, y, 3, np.arange(90) != row).predict(X[[row]].T) for row in range(90)])
    held_out, fitted = (
        np.abs(label_margins(z, y) - label_margins(exact, y)) for z in (whole.held_out, whole.predict(X.T))
    )
    assert held_out.mean() < fitted.mean() / 2


def test_a_margin_is_the_log_odds_of_the_label():
    logits, labels = noisy(50, np.full((3, 3), 1 / 3))
    own = np.exp(log_softmax(logits / 3, axis=0))[labels, np.arange(50)]
    assert label_margins(logits / 3, labels) == pytest.approx(np.log(own / (1 - own)))


def test_precision_and_recall_are_means_over_the_classes():
    labels = np.repeat([0, 1, 2], [200, 30, 10])
    scores = np.random.default_rng(0).normal(size=(3, 240)) + np.eye(3)[labels].T * [[3], [1], [0.5]]
    model, predicted = Model.of(["x"], np.zeros(1), None, scores, labels), scores.argmax(axis=0)
    expected = [score(labels, predicted, average="macro") for score in (precision_score, recall_score)]
    assert [model.precision, model.recall] == pytest.approx(expected)


@pytest.mark.parametrize("rows", [200, 60_000])
def test_the_multinomial_fit_is_scikit_learns(rows):
    X, y = simulated_classes(rows, 2, 5)
    X = StandardScaler().fit_transform(X)
    design = np.vstack([X.T, np.ones(rows)])
    lines = fit_multinomial(design, y, np.zeros((5, 3)))
    peer = LogisticRegression(tol=1e-8, max_iter=1000).fit(X, y)
    assert pytest.approx(peer.predict_proba(X), abs=0.005) == softmax(lines @ design, axis=0).T


@pytest.mark.parametrize(
    ("after", "change"),
    [
        (1.4, ""),
        (0.7, ""),
        (1.6, "has 1.6 times the effect"),
        (0.6, "has 0.6 times the effect"),
        (0.1, "is no longer significant"),
        (-1.0, "changes sign"),
    ],
)
def test_an_effect_changes_the_conclusion_by_its_size_sign_or_significance(after, change):
    def model(effect):
        return Model({"x": effect}, {}, {"x": 0.1}, *[0] * (len(fields(Model)) - 3))

    assert _change("x", model(1.0), model(after)) == change
