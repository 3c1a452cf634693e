"""The noise model: each label's chance of being wrong, given the rest of its row.

Classifiers predict each row's class without seeing its label. Their logits are stacked, under a likelihood in
which a row of one class may be given the label of another, and the same fit estimates how often that happens.
Bayes' rule then gives each label's chance of being wrong.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.sparse import csr_array
from scipy.special import expit, softmax

from farout.arrays import Bools, Floats, Ints, in_blocks
from farout.labels.binomial import ROWS_AT_ONCE, SIGNIFICANT
from farout.labels.classifiers import fit_linear, fit_trees
from farout.labels.far_rows import FarRows
from farout.labels.multinomial import label_margins, one_hot

SUSPECT = 0.35  # the chance of being wrong from which a label is flagged
PRIOR_ROWS = 20  # the prior on the rate of wrong labels is worth one wrong label in so many rows
PRIOR_WEIGHT = 2 / 3  # of each classifier; three sum to over 1, as wrong labels have made them too unsure
LEAST_SKILL = 0.05  # below it, a class is reported as unchecked
PAIR_SCALE = 0.3  # of the Cauchy prior on the log of one pair's rate over the common rate
MOST_TREE_CLASSES = 50  # the time and memory that trees take grow with the classes
MOST_CHANCES = 1_000_000  # classes × rows in the likelihood
OPTIONS = {"maxiter": 100, "ftol": 1e-6}


class LabelOdds(NamedTuple):
    """Each field has an entry for each row."""

    margin: Floats  # the log-odds of its label, from the other columns alone
    trust: Floats  # what the label itself adds to those log-odds
    rival: Ints  # the likeliest other class
    rival_chance: Floats  # from the other columns alone
    rival_posterior: Floats  # given the label too

    @classmethod
    def of(cls, logits: Floats, labels: Ints, label_given_class: Floats) -> "LabelOdds":
        after, margin = logits + np.log(label_given_class), label_margins(logits, labels)
        rival = np.where(one_hot(labels, len(logits)), -np.inf, logits).argmax(axis=0)
        chance, posterior = (softmax(each, axis=0)[rival, np.arange(len(labels))] for each in (logits, after))
        return cls(margin, label_margins(after, labels) - margin, rival, chance, posterior)

    def scores(self) -> Floats:
        """Minus the log of each label's chance, scaled to be 1 at a SUSPECT chance of being wrong."""
        at_limit = np.logaddexp(0, self.trust + np.log(SUSPECT / (1 - SUSPECT)))
        scores: Floats = np.logaddexp(0, -self.margin) / at_limit
        return scores

    def wrong_share(self) -> float:
        """The expected share of wrong labels, flagged or not."""
        return float(expit(-self.margin - self.trust).mean())


@dataclass(frozen=True)
class NoiseModel:
    weights: Floats  # of the classifiers, the linear one first
    offsets: Floats  # of the classes
    transitions: Floats  # the chance that a row of class i is labelled j
    recognised: Bools  # the classes that the columns tell from the rest

    @property
    def is_curved(self) -> bool:
        return bool(self.weights[1:].sum() > 2 * self.weights[0])  # a tree's logits are half as wide

    def logits(self, by_classifier: Floats) -> Floats:
        logits: Floats = np.tensordot(self.weights, by_classifier, 1) + self.offsets[:, None]
        return logits


def judge_labels(
    terms: Floats, labels: Ints, sample: Ints, far: FarRows, *, with_trees: bool
) -> tuple[NoiseModel, LabelOdds]:
    """Fit to the `sample`, and judge every row.

    Contradicted rows stay out of the fit, where they would vouch for each other. Other remote rows teach only
    the trees, which can learn a far mode of a class without tilting the rest.
    """
    classes, contradicted = int(labels.max()) + 1, far.contradicted
    train = sample[~contradicted[sample]]
    own, in_place = labels[train], ~far.remote[train]
    classifiers = [fit_linear(terms[:, train], own, classes, in_place)]
    if with_trees and classes <= MOST_TREE_CLASSES:
        classifiers += fit_trees(terms[:, train], own, classes)
    held_out = np.array([classifier.held_out for classifier in classifiers])
    # The sample has more than its share of the rare classes, which these weights undo.
    weights = np.bincount(labels[~contradicted])[own] / np.bincount(own)[own]
    model = fit_noise(held_out[:, :, in_place], own[in_place], weights[in_place])

    logits = np.empty((classes, len(labels)))
    logits[:, train] = model.logits(held_out)
    rest = np.delete(np.arange(len(labels)), train)

    def predict(some: slice) -> None:
        rows = rest[some]
        logits[:, rows] = model.logits(np.array([each.predict(terms[:, rows]) for each in classifiers]))

    list(in_blocks(predict, len(rest), ROWS_AT_ONCE, "Judging labels"))
    own_rate = _transitions_among(logits[:, contradicted], labels[contradicted], model.transitions)

    def judge(rows: slice) -> LabelOdds:
        given = labels[rows]
        label_given_class = np.where(contradicted[rows], own_rate[:, given], model.transitions[:, given])
        return LabelOdds.of(logits[:, rows], given, label_given_class)

    parts = in_blocks(judge, len(labels), ROWS_AT_ONCE, "Judging labels")
    return model, LabelOdds._make(np.concatenate(field) for field in zip(*parts, strict=True))


def fit_noise(held_out: Floats, labels: Ints, weights: Floats) -> NoiseModel:
    """The most probable model, given logits of classifiers × classes × rows.

    Its parameters are the classifiers' weights, the classes' offsets, the common log-odds of a wrong label,
    and each pair of classes' departure from that.
    """
    members, classes, _ = held_out.shape
    given, wrong = one_hot(labels, classes), ~np.eye(classes, dtype=bool)
    mean_chances = softmax(held_out.mean(axis=0), axis=0)
    # A rare class that nothing predicts could be explained away as mistakes. So the share of a class's labels
    # that may be wrong is capped by how well the class is predicted.
    skill, shares = _skill(mean_chances, given), given @ weights / weights.sum()
    ceiling = np.log((skill * shares / (1 - shares + 1e-12)).clip(1e-100))
    step = math.ceil(given.size / MOST_CHANCES)
    seen = 1 / weights.mean() / step  # the share of the table in the likelihood
    strength = seen if members > 1 else seen / 4  # exceptions to a straight boundary are weaker evidence
    held_out, labels, weights = (
        held_out[:, :, ::step].copy(),
        labels[::step],
        weights[::step] / weights.mean(),
    )
    by_label = csr_array((np.ones(len(labels)), (np.arange(len(labels)), labels)), (len(labels), classes))
    cuts = np.cumsum([members, classes, 1])

    def unpack(point: Floats) -> tuple[NoiseModel, Bools]:
        mix, offsets, common, pairs = np.split(point, cuts)
        log_odds = common - np.log(classes - 1) + PAIR_SCALE * pairs.reshape(classes, classes)
        transitions = softmax(np.minimum(log_odds, ceiling) * wrong, axis=1)
        return NoiseModel(mix, offsets, transitions, skill > LEAST_SKILL), wrong & (log_odds < ceiling)

    def loss(point: Floats) -> tuple[float, Floats]:
        model, is_free = unpack(point)
        chances = softmax(model.logits(held_out), axis=0)
        joint = chances * model.transitions[:, labels]
        likelihoods = joint.sum(axis=0)
        posterior = joint * (weights / likelihoods)
        residuals, counts = posterior - chances * weights, posterior @ by_label
        excess = (counts - counts.sum(axis=1, keepdims=True) * model.transitions) * is_free
        by_logits = np.tensordot(held_out, residuals, 2), residuals.sum(axis=1)
        gradient = np.concatenate([*by_logits, [excess.sum()], PAIR_SCALE * excess.ravel()])
        log_prior, prior_gradient = _prior(strength, *np.split(point, cuts))
        return -weights @ np.log(likelihoods) - log_prior, -gradient - prior_gradient

    def start(odds: float, pairs: Floats) -> Floats:
        mix = np.full(members, 1 / members)
        return np.concatenate([mix, np.zeros(classes), [np.log(odds)], pairs.ravel() / PAIR_SCALE])

    # There are two peaks: a few wrong labels spread evenly, and each confusion taken for a run of mistakes.
    confusions = (one_hot(mean_chances[:, ::step].argmax(axis=0), classes) * weights) @ by_label
    departures = confusions / (confusions.diagonal()[:, None] + 1) * wrong * (classes - 1) * PRIOR_ROWS
    few = np.exp(ceiling[skill > LEAST_SKILL].min(initial=-3)) / 4  # at a ceiling the search would stall
    starts = start(few, np.zeros(classes**2)), start(1 / PRIOR_ROWS, np.log(departures.clip(1, PRIOR_ROWS)))
    bounds = Bounds(np.where(np.arange(len(starts[0])) < members, 0, -np.inf))
    fits = (
        minimize(loss, each, jac=True, method="L-BFGS-B", bounds=bounds, options=OPTIONS) for each in starts
    )
    return unpack(min(fits, key=lambda fit: fit.fun).x)[0]


def _prior(
    strength: float, mix: Floats, offsets: Floats, common: Floats, pairs: Floats
) -> tuple[float, Floats]:
    """The log of the prior density, and its gradient. The parts are normal, normal, beta and Cauchy.

    The `strength` of the beta is the number of wrong labels that it is worth.
    """
    normal = np.append(mix - PRIOR_WEIGHT, offsets)
    beta = strength * (common - PRIOR_ROWS * np.logaddexp(0, common))
    cauchy = -np.log1p(pairs**2)
    slopes = -normal, strength * (1 - PRIOR_ROWS * expit(common)), -2 * pairs / (1 + pairs**2)
    return float(-normal @ normal / 2 + beta.sum() + cauchy.sum()), np.concatenate(slopes)


def _skill(chances: Floats, given: Bools) -> Floats:
    """From 0 to 1 for each class: how well its chances correlate with its labels, and how high they reach."""
    first, second = (values - values.mean(axis=1, keepdims=True) for values in (chances, given))
    spreads = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
    correlation = np.sum(first * second, axis=1) / (spreads + 1e-100)
    beyond_luck = correlation - SIGNIFICANT * (1 - correlation**2) / np.sqrt(given.shape[1])
    skill: Floats = beyond_luck.clip(0) * np.max(chances * given, axis=1)
    return skill


def _transitions_among(logits: Floats, labels: Ints, usual: Floats) -> Floats:
    """With these rows' own rate of wrong labels, found by EM, as it may be far above the other rows'."""
    classes, margins, rate = len(usual), label_margins(logits, labels), 0.5
    for _ in range(20):
        wrong = expit(np.log(rate / (1 - rate) / (classes - 1)) - margins)
        rate = np.clip(wrong.sum() / (len(labels) + PRIOR_ROWS), 1e-12, 0.5)
    return np.where(np.eye(classes), 1 - rate, np.maximum(usual, rate / (classes - 1)))
