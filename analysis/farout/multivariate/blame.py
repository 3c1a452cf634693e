"""Which column makes a row unusual, and how to say so."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from farout.arrays import Floats, Ints, blocks
from farout.methods.base import Blame, RowFit
from farout.multivariate.cloud import Cloud
from farout.multivariate.ellipsoid import Ellipsoid
from farout.multivariate.scaling import Scaling, sample
from farout.wording import number, numbers_apart

REFERENCE = 512  # ordinary rows to compare with
ALIKE = 16  # how many of them, the nearest, say what to expect of a row
ALL_ALIKE = "Can't judge: all the rows are the same."


def unjudged(matrix: Floats, why: str) -> RowFit:
    return RowFit(np.full(len(matrix), np.nan), lambda rows: [], [why])


def explainer(
    matrix: Floats, names: Sequence[str], scaling: Scaling, scores: Floats
) -> Callable[[Ints], list[Blame]]:
    """A `RowFit.explain` that costs nothing until it is called."""
    ordinary = cache(lambda: _Ordinary(matrix, names, scaling, scores))
    return lambda rows: [
        blame for block in blocks(len(rows), 2048) for blame in ordinary().blame(matrix[rows[block]])
    ]


class _Ordinary:
    """The rows with lower scores. A row's nearest ones allow for clusters and curves, and the covariance
    of what they leave unexplained allows for correlations."""

    def __init__(self, matrix: Floats, names: Sequence[str], scaling: Scaling, scores: Floats) -> None:
        self.names, self.scaling = names, scaling
        drawn = sample(len(matrix), REFERENCE, seed=0)
        drawn = drawn[np.argsort(scores[drawn], kind="stable")[: max(len(drawn) * 4 // 5, 2)]]
        self.rows = scaling(matrix[drawn])
        if np.isnan(self.rows).any():
            self.rows = Cloud.around_core(self.rows, scaling.step, scores[drawn]).filled(self.rows)
        self.alike = min(ALIKE, len(self.rows))
        values = matrix[drawn][:, scaling.columns]
        ordered = np.sort(np.where(np.isnan(values), scaling.centre, values), axis=0)
        self.low, self.high = ordered[len(ordered) // 20], ordered[-1 - len(ordered) // 20]
        # Few rows a column can't show correlations, so the fewer there are the less they are trusted.
        doubt = 0.01 * self.rows.shape[1] / len(self.rows) + scaling.step**2 / 12
        self.unexplained = Ellipsoid.around(self._residuals(self.rows), doubt)
        self.precision = self.unexplained.whitener @ self.unexplained.whitener.T
        root = Ellipsoid.around(self.rows, doubt).root
        root /= np.linalg.norm(root, axis=1, keepdims=True)
        self.correlation = root @ root.T

    def _residuals(self, scaled: Floats) -> Floats:
        known = ~np.isnan(scaled)
        # Capped, so that a wild value doesn't choose the rows that it is compared with.
        capped = np.clip(np.nan_to_num(scaled), -3, 3)
        distances = known @ np.square(self.rows).T - 2 * capped @ self.rows.T
        nearest = np.argpartition(distances, self.alike - 1, axis=1)[:, : self.alike]
        residuals: Floats = scaled - self.rows[nearest].mean(axis=1)
        return residuals

    def blame(self, rows: Floats) -> list[Blame]:
        scaled = self.scaling(rows)
        gaps = np.isnan(scaled)
        residuals = self.unexplained.filled(self._residuals(scaled))
        given_others = residuals @ self.precision / np.sqrt(self.precision.diagonal())
        # Two columns that disagree are about equally surprising; the one farther out is the likelier slip.
        culprits = np.where(gaps, -1, np.abs(given_others) + np.abs(scaled)).argmax(axis=1)
        each = np.arange(len(rows))
        surprise = given_others[each, culprits]
        # The partner is the column that is most closely related, and points most clearly the other way.
        related = self.correlation[culprits]
        against = -np.sign(surprise)[:, None] * related * np.nan_to_num(scaled)
        merit = np.where(gaps, -np.inf, (np.maximum(against, 0) + 1) * related**2)
        merit[each, culprits] = -np.inf
        partners = merit.argmax(axis=1)

        values = rows[:, self.scaling.columns]
        usual = ((self.low <= values) & (values <= self.high))[each, culprits]
        contradicts = (against[each, partners] > 0.5) | (
            np.abs(surprise) > 3 * np.abs(scaled[each, culprits])
        )
        close = np.abs(related[each, partners]) > 0.5
        paired = np.isfinite(merit[each, partners]) & (usual | (close & contradicts))
        return [
            Blame(
                int(self.scaling.columns[culprit]),
                self._against(row, culprit, partner, high) if pair else self._alone(row[culprit], culprit),
            )
            for row, culprit, partner, pair, high in zip(
                values, culprits, partners, paired, surprise > 0, strict=True
            )
        ]

    def _against(self, row: Floats, culprit: int, partner: int, high: bool) -> str:
        first, second = (f"{self._name(column)} {number(row[column])}" for column in (culprit, partner))
        return f"{first} is {'high' if high else 'low'} for {second}"

    def _alone(self, value: float, column: int) -> str:
        low, high = self.low[column], self.high[column]
        shown, start, end = numbers_apart(value, low, high)
        if low <= value <= high:
            return f"{self._name(column)} {shown} has few values near it"
        usual = f"most are {start}" if low == high else f"most are {start} to {end}"
        return f"{self._name(column)} {shown} is {'high' if value > high else 'low'}; {usual}"

    def _name(self, column: int) -> str:
        return self.names[int(self.scaling.columns[column])]
