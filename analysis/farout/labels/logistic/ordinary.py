"""Ordinary logistic regression of two classes, by maximum likelihood."""

import math
from dataclasses import dataclass

import numpy as np

from farout.arrays import Bools, Floats
from farout.labels.logistic.newton import TOLERANCE, Objective, Point
from farout.labels.logistic.softmax import AnyFloats
from farout.stats.collinearity import redundant_terms

SIGNIFICANT = 1.96  # standard errors: the 5% level
RIDGE = 1.0  # a normal prior of one unit of log-odds for each spread of a column
REDUNDANT = 1e-11  # with less of a term unexplained by the others, its coefficient is mostly rounding


def log_likelihood(margins: Floats) -> tuple[Floats, Floats, Floats]:
    small = np.exp(-np.minimum(np.abs(margins), 200))
    likelier = 1 / (1 + small)
    rarer = small * likelier
    return np.minimum(margins, 0) + np.log(likelier), np.where(margins > 0, rarer, likelier), rarer * likelier


def surprise(margins: AnyFloats) -> AnyFloats:
    """Minus the log of each label's chance."""
    slight: AnyFloats = np.log1p(np.exp(-np.minimum(np.abs(margins), 80)))
    return slight - np.minimum(margins, 0)


def fit_penalised(
    design: Floats,
    signs: Floats,
    weights: Floats | Bools,
    start: Floats | None = None,
    ridge: Floats | float = RIDGE,
    tolerance: float = TOLERANCE,
) -> Point:
    start = np.zeros(len(design)) if start is None else start
    return Objective(log_likelihood, design, signs, weights, ridge).climb(start, tolerance)


def standard_ridge(design: Floats) -> Floats:
    """What RIDGE would be on standardised columns, except that far rows never make it heavier."""
    variance = design.var(axis=1)
    return RIDGE * np.where(variance > 1e-12, np.minimum(variance, 1), 1)


def own_fit(
    line: Floats, design: Floats, signs: Floats, weights: Floats | Bools, ridge: float = RIDGE
) -> tuple[Floats, float]:
    """These rows' own line, and the log-likelihood that they lose by taking the given one instead."""
    own = fit_penalised(design, signs, weights, line, ridge).line
    return own, float(weights @ (surprise(signs * (line @ design)) - surprise(signs * (own @ design))))


def chance_gain(freedom: float) -> float:
    """The most log-likelihood that this many idle coefficients gain, 19 times in 20."""
    return freedom / 2 + math.sqrt(2 * freedom)


def leverage(top: Point, design: Floats, signs: Floats, group: Bools) -> float:
    """How many of a fit's coefficients these of its rows decide: about 1 for a tight cluster."""
    theirs = Objective(log_likelihood, design, signs, group, 0).at(top.line)
    return max(float(np.sum(top.covariance() * theirs.information)), 1)


def predicts(design: Floats, signs: Floats, weights: Floats) -> bool:
    """Whether the columns say more about the label than chance would."""
    flat = np.zeros(len(design))
    flat[-1] = np.log(weights[signs > 0].sum() / weights[signs < 0].sum())
    return own_fit(flat, design, signs, weights)[1] > chance_gain(len(design) - 1)


@dataclass(frozen=True)
class OrdinaryFit:
    line: Floats
    covariance: Floats | None  # None where the classes are separated, and the line is a penalised one
    redundant: Bools  # terms that earlier ones determine; they are held at 0

    def std_errors(self, to_own_units: Floats) -> Floats | None:
        if self.covariance is None:
            return None
        unit = np.abs(to_own_units).max(axis=1)  # taken out first, as its square may overflow
        rows = to_own_units / unit[:, None]
        errors = unit * np.sqrt(np.sum(rows @ self.covariance * rows, axis=1))
        return np.where(self.redundant, np.nan, errors)


def fit_ordinary(design: Floats, signs: Floats, hint: Floats) -> OrdinaryFit:
    """The fit with no penalty, if there is one. The search starts from `hint` if that beats a flat line."""
    terms, rows = design.shape
    weights = np.ones(rows)
    redundant = redundant_terms(design, REDUNDANT) if terms < rows else np.zeros(terms, bool)
    if terms < rows:
        needed = ~redundant
        objective = Objective(
            log_likelihood, design[needed] if redundant.any() else design, signs, weights, 0
        )
        start = hint[needed] * (objective.at(hint[needed]).value > rows * np.log(0.5))
        top = objective.climb(start, tolerance=1e-10)
        # Under separation the likelihood levels off, yet each step still widens some margin by about 1.
        step = top.step()
        if np.all(np.abs(step @ objective.design) < 1e-3 * (1 + np.abs(top.line @ objective.design))):
            line, covariance = np.zeros(terms), np.zeros((terms, terms))
            line[needed], covariance[np.ix_(needed, needed)] = top.line + step, top.covariance()
            return OrdinaryFit(line, covariance, redundant)
    ridge = standard_ridge(design)
    return OrdinaryFit(fit_penalised(design, signs, weights, ridge=ridge).line, None, np.zeros(terms, bool))
