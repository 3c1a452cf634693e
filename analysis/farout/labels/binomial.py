"""Logistic regression of two classes, by Newton's method, which also gives the standard errors."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from farout.arrays import Bools, Floats, in_blocks
from farout.stats.collinearity import redundant_terms

Gain = Callable[[Floats], tuple[Floats, Floats, Floats]]  # margins → gain, its slope, minus its curvature

ROWS_AT_ONCE = 1 << 14
TOLERANCE = 1e-3  # of the objective
MOST_STEPS = 100
MOST_CUTS = 40  # of a step that does not lead uphill
SIGNIFICANT = 1.96  # standard errors: the 5% level
RIDGE = 1.0  # a normal prior of one unit of log-odds for each spread of a column
REDUNDANT = 1e-11  # with less of a term unexplained by the others, its coefficient is mostly rounding


@dataclass(frozen=True)
class Point:
    """The objective at one line."""

    line: Floats
    value: float
    gradient: Floats
    information: Floats  # minus the Hessian

    def covariance(self) -> Floats:
        """The information's inverse, with eigenvalues made positive so that every step leads uphill."""
        unit = np.sqrt(np.abs(np.diag(self.information)) + 1e-30)
        units = np.outer(unit, unit)
        sizes, axes = np.linalg.eigh(self.information / units)
        inverse: Floats = (axes / np.maximum(np.abs(sizes), 1e-14)) @ axes.T / units
        return inverse

    def step(self) -> Floats:
        return self.covariance() @ self.gradient


@dataclass(frozen=True)
class Objective:
    """A weighted sum of gains, one for each margin, less a ridge."""

    gain: Gain
    design: Floats
    signs: Floats
    weights: Floats | Bools
    ridge: Floats | float  # the intercept is spared

    def at(self, line: Floats) -> Point:
        def of_block(rows: slice) -> tuple[Floats, Floats, Floats]:
            design, signs, weights = self.design[:, rows], self.signs[rows], self.weights[rows]
            gain, slope, curvature = self.gain(signs * (line @ design))
            return (
                weights @ gain,
                design @ (weights * signs * slope),
                (design * (weights * curvature)) @ design.T,
            )

        ridge = np.full(len(line), self.ridge, float)
        ridge[-1] = 0
        value, gradient, information = -ridge @ line**2 / 2, -ridge * line, np.diag(ridge)
        for more in in_blocks(of_block, len(self.signs), ROWS_AT_ONCE, "Fitting"):
            value, gradient, information = value + more[0], gradient + more[1], information + more[2]
        return Point(line, float(value), gradient, information)

    def climb(self, start: Floats, tolerance: float = TOLERANCE) -> Point:
        """Go uphill until a step promises less than `tolerance`."""
        point = self.at(start)
        for _ in range(MOST_STEPS):
            step = point.step()
            if step @ point.gradient < tolerance:
                break
            # Where the gains are flat, Newton's step is far too long.
            step *= min(1, (3 + np.linalg.norm(point.line)) / np.linalg.norm(step))
            trials = (self.at(point.line + step / 3**cuts) for cuts in range(MOST_CUTS))
            better = next((trial for trial in trials if trial.value >= point.value), point)
            if better.value == point.value:
                return better
            point = better
        return point


def log_likelihood(margins: Floats) -> tuple[Floats, Floats, Floats]:
    small = np.exp(-np.minimum(np.abs(margins), 200))
    likelier = 1 / (1 + small)
    rarer = small * likelier
    return np.minimum(margins, 0) + np.log(likelier), np.where(margins > 0, rarer, likelier), rarer * likelier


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
