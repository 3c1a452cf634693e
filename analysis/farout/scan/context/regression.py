"""A robust regression of one column, with a spread that follows the prediction."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from farout.arrays import Floats
from farout.scan.context.terms import CAP, Scale

FIT_DF = 4  # the fit is that of Student's t with these degrees of freedom
ROUNDS = 3  # of reweighting, before the spread is let vary and again after
SPREAD_RIDGE = 10  # rows' worth of belief that the spread is constant
ERRORS = 0.01  # the share of wild values allowed for in comparing fits
ONE_SD = 0.7  # about the share of normal residuals within one standard deviation
MOST_LEVERAGE = 0.8  # a row that a fit passes through would else have an infinite residual
SCORING_STEP = 0.8  # near the inverse of the Fisher information of the log of Student's scale
ROUNDED = math.sqrt(12)  # a value rounded to a step has a standard deviation of step / √12


class Tail(NamedTuple):
    """Student's t."""

    df: int
    quantile: float  # of its size, at MATCHED

    def density(self, z: Floats) -> Floats:
        half = (self.df + 1) / 2
        peak = math.exp(math.lgamma(half) - math.lgamma(self.df / 2)) / math.sqrt(self.df * math.pi)
        return peak * (1 + z * z / self.df) ** -half


MATCHED = 0.9
TAILS = (Tail(4, 2.132), Tail(8, 1.860))  # no real residuals are trusted to be lighter


class Prediction(NamedTuple):
    centre: Floats  # both in standard units
    spread: Floats


@dataclass(frozen=True)
class Regression:
    scale: Scale
    step: float
    weights: Floats  # the intercept, then one for each term
    uncertainty: Floats  # their covariance
    term_means: Floats  # these two fill gaps
    term_covariance: Floats
    usual: tuple[float, float]  # the range of predictions over which the spread is known to vary
    least_size: float
    spread_weights: Floats
    tail: Tail = TAILS[0]
    likelihood: float = 0  # the mean log density, in the column's own units

    @classmethod
    def of(cls, values: Floats, terms: Floats, scale: Scale, step: float) -> "Regression":
        """Fit to rows with no gaps."""
        target, design = scale.forward(values), np.vstack([np.ones(len(values)), terms])
        rounding = step * scale.slope(values) / ROUNDED
        # A wrong predictor is a far one, and would pull the fit through its own row.
        nearness = (CAP / np.maximum(np.abs(terms).max(axis=0, initial=0), CAP)) ** 2
        row_weights = nearness * (CAP / np.maximum(np.abs(target), CAP)) ** 2
        for _ in range(ROUNDS):
            weights, uncertainty, centre, residuals = _weighted_fit(design, target, row_weights)
            spread = np.hypot(_quantile(np.abs(residuals), ONE_SD), rounding)
            row_weights = nearness * _student_weights(residuals, spread)
        near = terms.clip(-CAP * 1.5, CAP * 1.5)
        usual = _quantile(centre, ERRORS * 2), _quantile(centre, 1 - ERRORS * 2)
        least = _quantile(np.abs(values[values != 0]), 0.1)
        means = near.mean(axis=1)
        moments = means, (near - means[:, None]) @ (near - means[:, None]).T / len(values)
        fit = cls(scale, step, weights, uncertainty, *moments, usual, least, np.empty(0))
        for _ in range(ROUNDS - 1):
            weights, uncertainty, centre, residuals = _weighted_fit(design, target, row_weights)
            spread_terms = fit._spread_terms(centre)
            spread_weights = _fit_spread(spread_terms, residuals**2 + rounding**2, np.log(spread))
            spread = np.hypot(np.exp(spread_weights @ spread_terms), rounding)
            row_weights = nearness * _student_weights(residuals, spread)

        size = _quantile(np.abs(residuals / spread), MATCHED)
        widths = {tail: max(size / tail.quantile, 0.5) for tail in TAILS}
        wild = ERRORS * TAILS[0].density(target / 2) / 2
        fits = {
            tail: np.log(tail.density(residuals / spread / width) / spread / width + wild).mean()
            for tail, width in widths.items()
        }
        tail = max(TAILS, key=fits.__getitem__)
        spread_weights[0] += math.log(widths[tail])
        likelihood = float(fits[tail] + np.log(scale.slope(values)).mean())
        fit = replace(fit, weights=weights, uncertainty=uncertainty, spread_weights=spread_weights)
        return replace(fit, tail=tail, likelihood=likelihood)

    def predict(self, terms: Floats) -> Prediction:
        gaps, (weights, doubts) = np.isnan(terms), self._by_gaps
        patterns = (1 << np.arange(len(terms))) @ gaps if gaps.any() else np.zeros(1, int)
        offsets = np.where(gaps, 0, terms - self.term_means[:, None])
        centre = (
            self.weights[0] + self.weights[1:] @ self.term_means + (weights[patterns].T * offsets).sum(axis=0)
        )
        design = np.vstack([np.ones(len(centre)), offsets + self.term_means[:, None]])
        own = np.exp(2 * self.spread_weights @ self._spread_terms(centre))
        rounding = self.step * self.scale.slope(self.scale.back(centre)) / ROUNDED
        doubt = doubts[patterns] + np.einsum("ij,ij->j", self.uncertainty @ design, design)
        return Prediction(centre, np.sqrt(own + doubt + rounding**2))

    def _spread_terms(self, centre: Floats) -> Floats:
        centre = centre.clip(*self.usual)
        size = np.log(np.abs(self.scale.back(centre)) / self.least_size + 1)
        return np.array([np.ones(len(centre)), centre, size])

    @cached_property
    def _by_gaps(self) -> tuple[Floats, Floats]:
        """For each pattern of gaps: the weights, once each gap is at its mean given the other terms; and
        the variance that the gaps add."""
        weights, covariance = self.weights[1:], self.term_covariance
        known = (np.arange(1 << len(weights))[:, None] >> np.arange(len(weights))) & 1 == 0
        lost = np.where(known, 0, weights)
        shared = lost @ covariance * known
        among_known = covariance * known[:, :, None] * known[:, None, :] + 1e-6 * np.eye(len(weights))
        regained = np.linalg.solve(among_known, shared[:, :, None])[:, :, 0]
        doubt = (lost @ covariance * lost - regained * shared).sum(axis=1)
        return weights - lost + regained, np.abs(doubt)


def _weighted_fit(
    design: Floats, target: Floats, row_weights: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """Weights, their covariance, the predictions, and each row's residual had it been left out."""
    weighted = design * row_weights
    inverse = np.linalg.inv(weighted @ design.T + 1e-7 * row_weights.sum() * np.eye(len(design)))
    weights = inverse @ (weighted @ target)
    leverage = np.minimum(np.einsum("ij,ij->j", inverse @ design, weighted), MOST_LEVERAGE)
    centre = weights @ design
    return weights, inverse, centre, (target - centre) / (1 - leverage)


def _student_weights(residuals: Floats, spread: Floats) -> Floats:
    """Capped, or a few rows that fit exactly would have all the say."""
    weights = (FIT_DF + 1) / (FIT_DF * spread**2 + residuals**2)
    return np.minimum(weights, _quantile(weights, MATCHED))


def _fit_spread(spread_terms: Floats, squares: Floats, start: Floats) -> Floats:
    """The log of Student's scale as a linear function of the terms, by Fisher scoring."""
    ridge = SPREAD_RIDGE * np.diag(spread_terms.var(axis=1) + np.array([0, 1e-9, 1e-9]))
    inverse = np.linalg.inv(spread_terms @ spread_terms.T + ridge)
    weights: Floats = inverse @ (spread_terms @ start)
    for _ in range(ROUNDS + 1):
        ratio = squares * np.exp(-2 * weights @ spread_terms)
        weights += (
            SCORING_STEP
            * inverse
            @ (spread_terms @ ((FIT_DF + 1) * ratio / (FIT_DF + ratio) - 1) - ridge @ weights)
        )
    return weights


def _quantile(values: Floats, share: float) -> float:
    # np.quantile costs more a call than all the arithmetic around it.
    place = int(share * (len(values) - 1))
    return float(np.partition(values, place)[place])
