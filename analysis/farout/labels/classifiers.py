"""Classifiers that predict each training row's class without seeing its label.

They take `terms`: a design less its intercept, with NaN at the gaps.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

from farout.arrays import Bools, Floats, Ints
from farout.labels.multinomial import INTERCEPT_SD, fit_softmax, information, one_hot
from farout.work import advance

ALLOWED_RATE = 0.05  # of wrong labels, in the linear classifier's likelihood
LOGIT_SD = 5.0  # of its prior on a logit
MOST_LEVERAGE = 0.98
FARTHEST = 5.0  # spreads; a value beyond this says no more about the class
ROWS_PER_TREE = 3000
LEAST_CHANCE = 0.005  # added to the chances that trees give, which may be 0
FOLDS = 5


class Classifier(NamedTuple):
    held_out: Floats  # the logits of the training rows
    predict: Callable[[Floats], Floats]  # the logits of other rows, from their terms


def fit_linear(terms: Floats, labels: Ints, classes: int, used: Bools) -> Classifier:
    """Logistic regression that allows for wrong labels, which caps each row's say as squashing does."""
    holed = np.isnan(terms).any(axis=1)
    # The chance of each wrong label stays well under the rarest class's share, or it would explain it away.
    floor = min(ALLOWED_RATE / (classes - 1), max(np.bincount(labels).min(), 1) / len(labels) / 4)

    def design_of(terms: Floats) -> Floats:
        filled = np.nan_to_num(terms.clip(-FARTHEST, FARTHEST))
        return np.vstack([filled, np.isnan(terms[holed]), np.ones(terms.shape[1])])

    def gain(chances: Floats) -> tuple[Floats, Floats]:
        rightly = (1 - classes * floor) * chances
        return np.log(rightly + floor), rightly / (rightly + floor)

    design = design_of(terms)
    prior_sd = LOGIT_SD / np.sqrt(len(design) - 1) / design[:-1, used].std(axis=1).clip(0.01)
    start = np.zeros((classes, len(design)))
    lines = fit_softmax(gain, design, labels, used.astype(float), prior_sd, start)

    # One Newton step leads from the fit to all rows to the fit without each: approximate leave-one-out.
    logits, given = lines @ design, one_hot(labels, classes)
    chances = softmax(logits, axis=0)
    slopes = gain(np.sum(chances, axis=0, where=given))[1] * used * (given - chances)
    posterior = chances + slopes
    curvatures = (chances * (1 - chances) - posterior * (1 - posterior)).clip(0).sum(axis=0) / (classes - 1)
    precision = information(design, curvatures, np.append(prior_sd, INTERCEPT_SD) ** -2.0)
    variances = np.sum(design * np.linalg.solve(precision, design), axis=0)
    held_out = logits - slopes * variances / (1 - np.minimum(curvatures * variances, MOST_LEVERAGE))
    return Classifier(held_out, lambda terms: lines @ design_of(terms))


def fit_trees(terms: Floats, labels: Ints, classes: int) -> list[Classifier]:
    """Extremely randomised trees, held out by their bootstrap, and gradient boosting, held out by folds."""
    from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier

    # Trees draw columns at random, so the columns are first put in an order that only their values decide.
    draws = np.random.default_rng(0).random(len(labels))
    order = np.argsort(np.abs(np.nan_to_num(terms) @ draws))

    def rows_of(terms: Floats) -> Floats:
        return terms[order].clip(-FARTHEST, FARTHEST).T

    def logits(model: Any, chances: Floats) -> Floats:
        every = np.zeros((classes, len(chances)))  # a model lacks any class that its rows lack
        every[model.classes_] = chances.T[: len(model.classes_)]  # boosting always gives two or more
        return np.log(every + LEAST_CHANCE)

    rows = rows_of(terms)
    forest = ExtraTreesClassifier(
        n_estimators=60,
        max_features=0.8,
        min_samples_leaf=3,
        bootstrap=True,
        max_samples=min(len(rows), ROWS_PER_TREE),
        oob_score=True,
        random_state=0,
    ).fit(rows, labels)
    booster = HistGradientBoostingClassifier(
        max_iter=15,
        learning_rate=0.4,
        max_leaf_nodes=8,
        min_samples_leaf=5,
        l2_regularization=1 + len(rows) / 500,  # or such long steps overshoot on a rare class
        max_bins=64,
        early_stopping=False,
        random_state=0,
    )
    folds = np.lexsort([draws, labels]).argsort() % FOLDS  # stratified, however few rows a class has
    boosted = np.zeros((classes, len(rows)))
    for fold in np.unique(folds):
        advance("Judging labels", fold / FOLDS)
        booster.fit(rows[folds != fold], labels[folds != fold])
        boosted[:, folds == fold] = logits(booster, booster.predict_proba(rows[folds == fold]))

    def classifier(model: Any, held_out: Floats) -> Classifier:
        return Classifier(held_out, lambda terms: logits(model, model.predict_proba(rows_of(terms))))

    return [classifier(forest, logits(forest, forest.oob_decision_function_)), classifier(booster, boosted)]
