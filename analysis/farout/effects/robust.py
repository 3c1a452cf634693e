"""Fits in which no row has much say, be it far in the outcome or in a predictor.

The linear one is an MM-estimate (Yohai 1987) that starts as Maronna and Yohai (2000) propose for models with
categories. The logistic one is that of Bianco and Yohai, with the loss of Croux and Haesbroeck (2003). Both
also weight rows by their leverage. Those weights depend on the predictors alone, so they add no bias.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from farout.arrays import Bools, Floats
from farout.effects.design import robust_sd

FULL_SAY = 3.0  # robust standard deviations of a predictor within which a row has its full weight
S_TUNING = 1.548  # of the bisquare, for a scale that half of the rows can't spoil
M_TUNING = 3.883  # of the bisquare, for 90% efficiency with normal errors
LOSS_KNEE = 0.5  # the constant of Croux and Haesbroeck's loss
STARTS, SEARCHED_ROWS = 500, 1000
MOST_STEPS = 200
TOLERANCE = 1e-6


class Fit(NamedTuple):
    coefficients: Floats
    covariance: Floats
    degrees_of_freedom: float = np.inf
    weights: Floats | float = 1.0  # of the rows, from 0 to 1


def leverage_weights(distances: Floats) -> Floats:
    """A row's pull on a slope grows as its distance squared, so the weight falls much faster than that."""
    return (FULL_SAY / np.maximum(distances, FULL_SAY)) ** 8


def inverse_gram(x: Floats, weights: Floats) -> Floats:
    """The inverse of XᵀWX. It is scaled first, so that one huge value can't make a term look like none."""
    gram = x.T @ (x * weights[:, None])
    sizes = np.sqrt(np.outer(gram.diagonal(), gram.diagonal()))
    sizes[sizes == 0] = 1
    inverse: Floats = np.linalg.pinv(gram / sizes, rcond=1e-14, hermitian=True) / sizes
    return inverse


def least_squares(x: Floats, y: Floats, weights: Floats) -> Floats:
    return inverse_gram(x, weights) @ (x.T @ (weights * y))


def linear(x: Floats, y: Floats, leverage: Floats, is_indicator: Bools) -> Fit:
    coefficients = _start(x, y, leverage, is_indicator)
    residuals, (rows, terms) = y - x @ coefficients, x.shape
    scale = float(_m_scales(residuals[None], leverage, terms)[0])
    if scale < TOLERANCE * robust_sd(y - np.median(y)):  # most rows lie exactly on the fit
        return Fit(coefficients, np.full((terms, terms), np.nan))
    for _ in range(MOST_STEPS):
        step = least_squares(x, residuals, leverage * _bisquare(residuals / (M_TUNING * scale)))
        coefficients, residuals = coefficients + step, residuals - x @ step
        if np.abs(step).max() < TOLERANCE * scale:
            break
    # Huber's covariance with his correction for few rows, on the rows as the fit has weighted them.
    squares = np.minimum(np.abs(residuals / (M_TUNING * scale)), 1) ** 2
    weights, slopes = (1 - squares) ** 2, (1 - squares) * (1 - 5 * squares)
    slope = np.average(slopes, weights=leverage)
    correction = 1 + terms / rows * np.average((slopes / slope - 1) ** 2, weights=leverage)
    variance = np.average((weights * residuals / slope) ** 2, weights=leverage) * rows / (rows - terms)
    covariance = _sandwich(x, weights / np.average(weights, weights=leverage), leverage)
    return Fit(coefficients, correction**2 * variance * covariance, rows - terms, weights * leverage)


def logistic(x: Floats, y: Floats, leverage: Floats) -> Fit:
    coefficients = scoring(x, y, leverage, np.zeros(x.shape[1]))
    coefficients = scoring(x, y, leverage, coefficients, is_bounded=True)
    log_odds = x @ coefficients
    variances = expit(log_odds) * expit(-log_odds)
    return Fit(
        coefficients, _sandwich(x, variances, leverage * _bounding_weights(log_odds)), weights=leverage
    )


def scoring(x: Floats, y: Floats, weights: Floats, start: Floats, *, is_bounded: bool = False) -> Floats:
    """The coefficients of a weighted logistic fit, by Fisher scoring."""
    coefficients, last_step, rate = start, np.zeros_like(start), 1.0
    for _ in range(MOST_STEPS):
        log_odds = x @ coefficients
        own = weights * _bounding_weights(log_odds) if is_bounded else weights
        chances = expit(log_odds)
        gradient = x.T @ (own * (y - chances))
        step = inverse_gram(x, own * chances * (1 - chances)) @ gradient
        rate = rate / 2 if gradient @ last_step < -gradient @ step else min(2 * rate, 1)  # it has overshot
        coefficients, last_step = coefficients + rate * step, step
        if gradient @ step < TOLERANCE**1.5:
            break
    return coefficients


def _bounding_weights(log_odds: Floats) -> Floats:
    """They fall as the fit grows surer of a row, whichever its class, which keeps the fit consistent."""
    slopes = [np.exp(-np.sqrt(np.maximum(np.logaddexp(0, t), LOSS_KNEE))) for t in (log_odds, -log_odds)]
    chances: Floats = expit(log_odds)
    weights: Floats = slopes[0] * chances + slopes[1] * (1 - chances)
    return weights


def _sandwich(x: Floats, precisions: Floats, weights: Floats) -> Floats:
    bread = inverse_gram(x, precisions * weights)
    return bread @ (x.T @ (x * (precisions * weights**2)[:, None])) @ bread


def _start(x: Floats, y: Floats, leverage: Floats, is_indicator: Bools) -> Floats:
    """Slopes by a search, and the levels of categories by least absolute deviations.

    A search among all terms would seldom draw a clean subset, and could give up a small group altogether.
    """
    coefficients = np.zeros(x.shape[1])
    if not is_indicator.all():
        rows = np.random.default_rng(0).permutation(len(y))[:SEARCHED_ROWS]
        levels, numbers = x[rows][:, is_indicator], np.column_stack([y[rows], x[rows][:, ~is_indicator]])
        centred = [c - levels @ _least_deviations(levels, c, leverage[rows]) for c in numbers.T]
        constant = [np.ones(len(rows))] if is_indicator.any() else []
        slopes = _s_estimate(np.column_stack([*constant, *centred[1:]]), centred[0], leverage[rows])
        coefficients[~is_indicator] = slopes[len(constant) :]
    coefficients[is_indicator] = _least_deviations(x[:, is_indicator], y - x @ coefficients, leverage)
    return coefficients


def _least_deviations(x: Floats, y: Floats, weights: Floats) -> Floats:
    """By reweighting, until the coefficients move little beside the typical residual."""
    coefficients, residuals = np.zeros(x.shape[1]), y - np.median(y)
    least = TOLERANCE * robust_sd(residuals) / 100
    for _ in range(MOST_STEPS if x.shape[1] else 0):
        smoothing = max(np.median(np.abs(residuals)) / 10, least)
        last, coefficients = coefficients, least_squares(x, y, weights / np.hypot(residuals, smoothing))
        residuals = y - x @ coefficients
        if np.abs(coefficients - last).max() < smoothing / 10:
            break
    return coefficients


def _s_estimate(x: Floats, y: Floats, weights: Floats) -> Floats:
    """The fit whose residuals have the least robust scale, from exact fits to random subsets."""
    terms = x.shape[1]
    subsets = np.random.default_rng(0).choice(len(y), (STARTS, terms), p=weights / weights.sum())
    fits = (np.linalg.pinv(x[subsets]) @ y[subsets, None])[..., 0]
    for kept, steps in ((10, 2), (1, 30)):
        for _ in range(steps):
            residuals = y - fits @ x.T
            scaled = residuals / (S_TUNING * _m_scales(residuals, weights, terms)[:, None])
            weighted = x.T * (weights * _bisquare(scaled))[:, None]
            fits = fits + (np.linalg.pinv(weighted @ x) @ (weighted @ residuals[..., None]))[..., 0]
        fits = fits[np.argsort(_m_scales(y - fits @ x.T, weights, terms))[:kept]]
    best: Floats = fits[0]
    return best


def _m_scales(residuals: Floats, weights: Floats, terms: int) -> Floats:
    """For each row of residuals, the scale at which their mean bisquare loss is a half."""
    sizes = np.abs(residuals)
    target = weights.sum() * (1 - terms / len(weights)) / 2
    scales: Floats = np.median(sizes, axis=1) + 1e-150
    for _ in range(MOST_STEPS):
        inside = 1 - np.minimum(sizes / (S_TUNING * scales[:, None]), 1) ** 2
        ratios = np.sqrt((1 - inside * inside * inside) @ weights / target)
        scales = np.maximum(scales * ratios, 1e-150)
        if np.median(np.abs(ratios - 1)) < 1e-3:
            break
    return scales


def _bisquare(scaled: Floats) -> Floats:
    weights: Floats = (1 - np.minimum(np.abs(scaled), 1) ** 2) ** 2
    return weights
