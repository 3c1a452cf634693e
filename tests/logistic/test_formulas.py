"""The parts of the label model, each against an answer worked out another way."""

from dataclasses import fields

import numpy as np
import pytest
from scipy import special, stats
from sklearn.gaussian_process.kernels import Matern
from sklearn.metrics import precision_score, recall_score

from farout.labels.logistic.boundary import _moderated
from farout.labels.logistic.features import _kernel
from farout.labels.logistic.label_chances import LabelChances, estimate_chances
from farout.labels.logistic.label_noise import RATES, LabelSample, estimate_noise, even_transitions
from farout.labels.logistic.multinomial import fit_multinomial
from farout.labels.logistic.scaling import fill_gaps
from farout.labels.models import Model, _change
from tests.logistic.planting import simulated_classes


def test_a_label_scores_1_at_a_35_percent_chance_of_being_wrong():
    # By Bayes, with one label in ten wrong: the odds of error are (1 - p) 0.1 / (p 0.9) = 35 / 65.
    p = 1 / (1 + 9 * 35 / 65)
    transitions = np.array([even_transitions(0.1, 2)] * 2)
    logs, labels = np.log([[p], [1 - p]]), np.array([0])
    chances = LabelChances(labels, logs, np.array([False]), transitions, np.ones(2, bool), False, None)
    assert chances.scores() == pytest.approx([1])
    assert chances.wrong_share() == pytest.approx(0.35)


@pytest.mark.parametrize("rows", [120, 300, 1500])
def test_the_rate_ruled_out_is_the_likelihood_ratio_limit_for_no_errors(rows):
    labels = np.arange(rows) % 2
    scores = 20 * np.array([1 - labels, labels], np.float32)
    noise = estimate_noise(scores, LabelSample(labels, np.ones(rows, np.float32), 2), rows)
    limit = 1 - np.exp(-stats.chi2.ppf(0.95, 1) / 2 / rows)
    assert noise.ruled_out == min(rate for rate in RATES if rate > limit)


def test_a_sample_with_an_excess_of_a_rare_class_does_not_raise_its_chance():
    design = np.vstack([np.random.default_rng(0).normal(size=4000), np.ones(4000)])
    labels, sample = (np.arange(4000) < 200).astype(int), np.arange(400)
    found = estimate_chances(design, None, labels, np.zeros(4000, bool), np.zeros(2), (sample, sample), False)
    assert found.chances(slice(None))[1].mean() == pytest.approx(0.05, abs=0.02)


def test_a_filled_gap_gives_the_mean_chance_over_what_it_might_have_held():
    scores, variance = np.array([[-1.5], [1.5]]), 1.0  # of each score, by the missing column
    (first,), (second,) = _moderated(scores, np.zeros((1, 1)), np.array([variance]), np.array([[True]]))
    mean = stats.norm.expect(lambda z: special.expit((1.5 + z) - (-1.5 - z)))
    assert special.expit(second - first) == pytest.approx(mean, abs=0.01)


def test_precision_and_recall_are_means_over_the_classes():
    labels = np.repeat([0, 1, 2], [200, 30, 10])
    scores = np.random.default_rng(0).normal(size=(3, 240)) + np.eye(3)[labels].T * [[3], [1], [0.5]]
    model, predicted = Model.of(["x"], np.zeros(1), None, scores, labels), scores.argmax(axis=0)
    expected = [score(labels, predicted, average="macro") for score in (precision_score, recall_score)]
    assert [model.precision, model.recall] == pytest.approx(expected)


def test_the_kernel_is_matern_three_halves():
    first, second = np.random.default_rng(0).normal(size=(2, 3, 5))
    assert _kernel(first, second)[0] == pytest.approx(Matern(nu=1.5)(first.T, second.T))


def test_a_gap_is_filled_from_a_related_column():
    x = np.random.default_rng(0).normal(size=500)
    design, gaps = np.array([x, 2 * x + 1, np.ones(500)]), np.zeros((2, 500), bool)
    design[1, :20], gaps[1, :20] = 1, True
    fill_gaps(design, gaps, np.arange(500))
    assert design[1, :20] == pytest.approx(2 * x[:20] + 1, abs=0.3)


def test_the_multinomial_fit_of_many_blocks_is_the_same_from_any_start():
    X, y = simulated_classes(60_000, 2, 5)
    design = np.vstack([X.T, np.ones(len(y))])
    lines = fit_multinomial(design, y, 5)
    true = np.random.default_rng(5).normal(size=(2, 5)) * 4 / np.sqrt(2)
    assert lines[:, :2] == pytest.approx(true.T - true.mean(axis=1), abs=0.15)
    assert fit_multinomial(design, y, 5, 0.9 * lines) == pytest.approx(lines, abs=0.01)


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
