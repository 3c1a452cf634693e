"""Features for straight and for curved boundaries. All have a unit ridge, so their size sets their prior."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Protocol

import numpy as np

from farout.labels.logistic.softmax import AnyFloats

INTERCEPT_SIZE = 5.0  # the prior's standard deviation, in log-odds
CURVE_SIZE = 4.0  # likewise, of the curve about its trend
TREND_SIZE = 1.0
LANDMARKS = 256
JITTER = 1e-3  # lets landmarks coincide
KNOTS = 65  # quantiles that stand for a column


class Features(Protocol):
    def __call__(self, columns: AnyFloats) -> AnyFloats: ...

    def effects(self, columns: AnyFloats, coefficients: AnyFloats, curvatures: AnyFloats) -> AnyFloats:
        """How much each column moves the scores: their variance by it, where `curvatures` says it matters."""


@dataclass(frozen=True)
class Standardiser:
    """Columns with a mean of 0 and a variance of 1. A flag steps by 2, so a rare one is not blown up."""

    centre: AnyFloats
    spread: AnyFloats

    @classmethod
    def of(cls, columns: AnyFloats) -> "Standardiser":
        low, high = columns.min(axis=1, keepdims=True), columns.max(axis=1, keepdims=True)
        is_flag = ((columns == low) | (columns == high)).all(axis=1, keepdims=True)
        spread = np.where(is_flag, (high - low) / 2, columns.std(axis=1, keepdims=True))
        return cls(columns.mean(axis=1, keepdims=True), np.where(spread > 1e-6, spread, np.inf))

    def __call__(self, columns: AnyFloats) -> AnyFloats:
        return (columns - self.centre) / self.spread


@dataclass(frozen=True)
class LinearFeatures:
    standard: Standardiser
    size: float  # the prior's standard deviation of a score

    def __call__(self, columns: AnyFloats) -> AnyFloats:
        return _with_intercept(self.standard(columns) * self._unit)

    def effects(self, columns: AnyFloats, coefficients: AnyFloats, curvatures: AnyFloats) -> AnyFloats:
        squares: AnyFloats = curvatures.sum(axis=1) @ coefficients[:, :-1] ** 2 / curvatures.sum()
        return squares * self._unit**2

    @property
    def _unit(self) -> float:
        return self.size / math.sqrt(max(len(self.standard.centre), 1))


@dataclass(frozen=True)
class NormalScores:
    """Each column's ranks, spread as normal values are, so that skew and far values don't count."""

    knots: list[tuple[AnyFloats, AnyFloats]]
    standard: Standardiser

    @classmethod
    def of(cls, columns: AnyFloats) -> "NormalScores":
        ordered, normal = np.sort(columns), NormalDist()
        rows = columns.shape[1]
        shares = np.array([normal.cdf(z) for z in np.linspace(-3, 3, KNOTS)])
        knots = []
        for column in ordered:
            values = np.unique(column[(shares * rows).astype(int)])
            ranks = (column.searchsorted(values) + column.searchsorted(values, "right")) / (2 * rows)
            knots.append((values, np.array([normal.inv_cdf(rank) for rank in ranks.tolist()])))
        return cls(knots, Standardiser.of(_interpolate(columns, knots)))

    def __call__(self, columns: AnyFloats) -> AnyFloats:
        return self.standard(_interpolate(columns, self.knots))


@dataclass(frozen=True)
class KernelFeatures:
    """A trend plus a Gaussian process with a Matérn 3/2 kernel, in Nyström's approximation."""

    normal: NormalScores
    stretch: AnyFloats  # each column's weight in the distance between rows
    landmarks: AnyFloats
    whitening: AnyFloats

    @classmethod
    def of(cls, normal: NormalScores, columns: AnyFloats, relevance: AnyFloats) -> "KernelFeatures":
        """Two rows lie a little under one length of the kernel apart, mostly by the more relevant columns."""
        rows = columns.shape[1]
        chosen = normal(columns[:, np.random.default_rng(0).permutation(rows)[:LANDMARKS]])
        stretch = np.sqrt(relevance / (3 * relevance @ chosen.var(axis=1) + 1e-12))[:, None]
        landmarks = chosen * stretch
        among = _kernel(landmarks, landmarks)[0] + JITTER * np.eye(landmarks.shape[1])
        whitening = CURVE_SIZE * np.linalg.inv(np.linalg.cholesky(among))
        return cls(normal, stretch, landmarks, whitening.astype(np.float32))

    def __call__(self, columns: AnyFloats) -> AnyFloats:
        points = self.normal(columns) * self.stretch
        return _with_intercept(self.whitening @ _kernel(self.landmarks, points)[0], TREND_SIZE * points)

    def effects(self, columns: AnyFloats, coefficients: AnyFloats, curvatures: AnyFloats) -> AnyFloats:
        points, count = self.normal(columns) * self.stretch, len(self.whitening)
        fall = _kernel(self.landmarks, points)[1]
        squares = np.zeros(len(points), np.float32)
        for own, curvature in zip(coefficients, curvatures, strict=True):
            heights = own[:count] @ self.whitening
            slopes = 3 * ((self.landmarks * heights) @ fall - points * (heights @ fall))
            squares += (slopes + TREND_SIZE * own[count:-1, None]) ** 2 @ curvature
        effects: AnyFloats = squares * self.stretch[:, 0] ** 2 / curvatures.sum()
        return effects


def _kernel(landmarks: AnyFloats, points: AnyFloats) -> tuple[AnyFloats, AnyFloats]:
    """(1 + r)·exp(-r) with r = √3 × distance, and the exp(-r) that its gradient needs."""
    apart = (-6 * landmarks.T) @ points
    apart += 3 * np.square(points).sum(axis=0)
    apart += 3 * np.square(landmarks).sum(axis=0)[:, None]
    np.sqrt(np.abs(apart, out=apart), out=apart)
    fall = np.negative(apart)
    np.exp(fall, out=fall)
    apart += 1
    apart *= fall
    return apart, fall


def _interpolate(columns: AnyFloats, knots: list[tuple[AnyFloats, AnyFloats]]) -> AnyFloats:
    return np.array([np.interp(own, *pair) for own, pair in zip(columns, knots, strict=True)], np.float32)


def _with_intercept(*parts: AnyFloats) -> AnyFloats:
    return np.vstack([*parts, np.full((1, parts[0].shape[1]), INTERCEPT_SIZE, np.float32)])
