"""A model's fits. Those that don't depend on the flags are made once."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple
from warnings import catch_warnings
from weakref import WeakKeyDictionary

import numpy as np
from scipy.special import expit, stdtrit
from statsmodels.genmod.families import Binomial
from statsmodels.genmod.generalized_linear_model import GLM
from statsmodels.regression.linear_model import OLS

from farout.arrays import Bools, Floats, Ints
from farout.effects import robust
from farout.effects.design import INTERCEPT, Corrections, Design, build, independent_terms
from farout.effects.formula import parse
from farout.effects.robust import Fit
from farout.recipes.verdicts import Verdicts
from farout.table import Table

NEGLIGIBLE = 1e-6  # a row with less weight, or so close a fit to its class, says nothing of an effect
MOST_NAMED = 5  # influential rows
WEAKER = 5  # times, by which the pull of one of them may fall short of the strongest
_LAST: WeakKeyDictionary[Table, tuple[str, Corrections, "Regression"]] = WeakKeyDictionary()


class Estimate(NamedTuple):
    """With its 95% interval. NaN is what the rows don't determine."""

    estimate: float = np.nan
    low: float = np.nan
    high: float = np.nan


def regression_of(table: Table, model: str, verdicts: Verdicts) -> "Regression":
    """A table's last regression is kept, so that a new threshold or a keep fits none of it again."""
    corrections = {cell: verdict.text or "" for cell, verdict in verdicts.corrections.items()}
    known = _LAST.get(table)
    if not known or known[:2] != (model, corrections):
        regression = Regression(build(table, parse(model, table), corrections))
        known = _LAST[table] = model, corrections, regression
    return known[2]


class Regression:
    def __init__(self, design: Design) -> None:
        self.design = design
        # The first effect is the first term after the intercept, if there is one.
        self.first = int(design.terms[0].name == INTERCEPT and len(design.terms) > 1)
        self._every_row = np.ones(len(design.rows), bool)

    @cached_property
    def all(self) -> list[Estimate]:
        return self.on(self._every_row)

    @cached_property
    def robust(self) -> list[Estimate]:
        return self._estimates(self._robust_fit, self._every_row)

    def on(self, kept: Bools) -> list[Estimate]:
        """The ordinary fit to some of the design's rows."""
        return self._estimates(self._fit(kept, self._ordinary), kept)

    def first_effect(self, flagged: Bools) -> float:
        """Its estimate without these rows of the table. It has no interval, and so is quick."""
        kept = ~flagged[self.design.rows]
        return self._estimates(self._fit(kept, self._quick), kept)[self.first].estimate

    def influential(self, term: int) -> Ints:
        """The few rows of the design whose removal moves a term's ordinary estimate most.

        DFBETA finds rows that pull alone. With the robust fit's residuals it finds those that hide each
        other, but also some whose pulls cancel, so a refit chooses between the two.
        """
        ordinary = self._fit(self._every_row, self._quick)

        def move(rows: Ints) -> float:
            change = self._fit(self.all_but(rows), self._quick).coefficients - ordinary.coefficients
            return float(np.nan_to_num(abs(self.design.to_units[term] @ change)))

        return max((self._pulling(term, fit) for fit in (self._robust_fit, ordinary)), key=move)

    def all_but(self, rows: Ints) -> Bools:
        kept = self._every_row.copy()
        kept[rows] = False
        return kept

    def _pulling(self, term: int, fit: Fit) -> Ints:
        """The row with the largest DFBETA, and those that pull the same way nearly as hard."""
        x, fitted = self.design.matrix, self.design.matrix @ fit.coefficients
        weights = np.ones(len(x))
        if self.design.classes:
            fitted = expit(fitted)
            weights = fitted * (1 - fitted)
        direction = robust.inverse_gram(x, weights) @ self.design.to_units[term]
        pulls = (x @ direction) * (self.design.outcome - fitted)
        pulls *= np.sign(pulls[np.abs(pulls).argmax()])
        rows: Ints = np.argsort(-pulls, kind="stable")[:MOST_NAMED]
        return np.compress(pulls[rows] > pulls[rows[0]] / WEAKER, rows)

    @cached_property
    def _robust_fit(self) -> Fit:
        x, y = self.design.matrix, self.design.outcome
        leverage = robust.leverage_weights(self.design.distances)
        if self.design.classes:
            return robust.logistic(x, y, leverage)
        return robust.linear(x, y, leverage, self.design.is_indicator)

    def _ordinary(self, x: Floats, y: Floats) -> Fit:
        if not self.design.classes:
            fit = OLS(y, x).fit()
            return Fit(fit.params, fit.cov_params(), fit.df_resid)
        start = self._quick(x, y).coefficients  # each of the library's steps keeps a copy of the rows
        with catch_warnings(action="ignore"):  # of separation, which `_determined` tells term by term
            fit = GLM(y, x, Binomial()).fit(start)
        return Fit(fit.params, fit.cov_params())

    def _quick(self, x: Floats, y: Floats) -> Fit:
        even, unknown = np.ones(len(y)), np.full((x.shape[1], x.shape[1]), np.nan)
        if self.design.classes:
            return Fit(robust.scoring(x, y, even, np.zeros(x.shape[1])), unknown)
        return Fit(robust.least_squares(x, y, even), unknown)

    def _fit(self, kept: Bools, fitter: Callable[[Floats, Floats], Fit]) -> Fit:
        """Terms that these rows make collinear are left out of the fit, and get zeros."""
        x, terms = self.design.matrix[kept], len(self.design.terms)
        own, coefficients, covariance = independent_terms(x), np.zeros(terms), np.zeros((terms, terms))
        if len(x) <= own.sum() or not own.any():
            return Fit(coefficients + np.nan, covariance)
        x = x[:, own]
        x /= (sizes := np.abs(x).max(axis=0))  # or one huge value would make the other terms look like none
        fit = fitter(x, self.design.outcome[kept])
        coefficients[own] = fit.coefficients / sizes
        covariance[np.ix_(own, own)] = fit.covariance / np.outer(sizes, sizes)
        return Fit(coefficients, covariance, fit.degrees_of_freedom)

    def _estimates(self, fit: Fit, kept: Bools) -> list[Estimate]:
        to_units = self.design.to_units
        estimates = np.where(self._determined(fit, kept), to_units @ fit.coefficients, np.nan)
        errors = np.sqrt(np.abs(np.diag(to_units @ fit.covariance @ to_units.T)))
        margins = stdtrit(fit.degrees_of_freedom, 0.975) * errors
        return [Estimate(e, e - m, e + m) for e, m in zip(estimates.tolist(), margins.tolist(), strict=True)]

    def _determined(self, fit: Fit, kept: Bools) -> Bools:
        """Which effects the rows determine. A group may have lost all its rows, or have only one class."""
        x, to_units = self.design.matrix, self.design.to_units
        kept = kept & (fit.weights > NEGLIGIBLE)
        if self.design.classes:
            kept &= np.abs(self.design.outcome - expit(x @ fit.coefficients)) > NEGLIGIBLE
        if (own := independent_terms(x := x[kept])).all():
            return own
        # Each column is a change of the coefficients that would leave the fit to these rows as it is.
        free = np.eye(len(own))[:, ~own]
        free[own] = -np.linalg.lstsq(x[:, own], x[:, ~own])[0]
        determined: Bools = np.abs(to_units @ free).max(axis=1) < 1e-6 * np.abs(to_units).max(axis=1)
        return determined
