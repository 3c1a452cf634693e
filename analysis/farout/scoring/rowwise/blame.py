"""Which column makes a row unusual, and how to say so."""

from collections.abc import Callable, Sequence
from functools import cache
from operator import itemgetter

import numpy as np

from farout.arrays import Bools, Floats, Ints, blocks
from farout.scoring.rowwise.method import Blame, RowFit
from farout.stats.multivariate.cloud import PANEL, Cloud
from farout.stats.multivariate.ellipsoid import Ellipsoid
from farout.stats.multivariate.scaling import Scaling, sample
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

    @cache
    def panels() -> list[_Ordinary]:
        scored = np.flatnonzero(~np.isnan(scores))
        drawn = scored[sample(len(scored), REFERENCE, seed=0)]
        lower = matrix[drawn[np.argsort(scores[drawn], kind="stable")[: max(len(drawn) * 4 // 5, 2)]]]
        return [_Ordinary(lower, names, scaling.part(part)) for part in blocks(len(scaling.columns), PANEL)]

    def explain(rows: Ints) -> list[Blame]:
        blames = []
        for block in blocks(len(rows), 2048):
            cells = matrix[rows[block]]
            for candidates in zip(*(panel.blame(cells) for panel in panels()), strict=True):
                blames.append(max(candidates, key=itemgetter(0))[1])
        return blames

    return explain


class _Ordinary:
    """The rows with lower scores. A row's nearest ones allow for clusters and curves, and the covariance
    of what they leave unexplained allows for correlations."""

    def __init__(self, ordinary: Floats, names: Sequence[str], scaling: Scaling) -> None:
        """`ordinary` has the lowest score first."""
        self.names, self.scaling = names, scaling
        self.rows = scaling(ordinary)
        self.alike = min(ALIKE, len(self.rows))
        known = (~np.isnan(self.rows)).sum(axis=0)
        if known.min() < len(self.rows):
            places = np.arange(len(self.rows), dtype=np.float64)
            self.rows = Cloud.around_core(self.rows, scaling.step, places).filled(self.rows)
        ordered = np.sort(ordinary[:, scaling.columns], axis=0)  # gaps come last
        ends = np.take_along_axis(ordered, np.array([known // 20, known - 1 - known // 20]), axis=0)
        self.low, self.high = np.where(known > 0, ends, scaling.centre)
        # Few rows a column can't show correlations, so the fewer there are the less they are trusted.
        doubt = 0.01 * self.rows.shape[1] / len(self.rows) + scaling.step**2 / 12
        self.unexplained = Ellipsoid.around(self._residuals(self.rows), doubt)
        self.precision = self.unexplained.whitener @ self.unexplained.whitener.T
        overall = Ellipsoid.around(self.rows, doubt)
        self.mean, self.sd = overall.centre, np.linalg.norm(overall.root, axis=1)
        self.correlation = overall.root @ overall.root.T / np.outer(self.sd, self.sd)

    def _residuals(self, scaled: Floats) -> Floats:
        known = ~np.isnan(scaled)
        # Capped, so that a wild value doesn't choose the rows that it is compared with.
        capped = np.clip(np.nan_to_num(scaled), -3, 3)
        distances = known @ np.square(self.rows).T - 2 * capped @ self.rows.T
        nearest = np.argpartition(distances, self.alike - 1, axis=1)[:, : self.alike]
        residuals: Floats = scaled - self.rows[nearest].mean(axis=1)
        return residuals

    def blame(self, rows: Floats) -> list[tuple[float, Blame]]:
        """For each row, how strong the case against its culprit is, and that case."""
        scaled = self.scaling(rows)
        gaps = np.isnan(scaled)
        residuals = self.unexplained.filled(self._residuals(scaled))
        given_others = residuals @ self.precision / np.sqrt(self.precision.diagonal())
        # Two columns that disagree are about equally surprising; the one farther out is the likelier slip.
        guilt = np.where(gaps, -1, np.abs(given_others) + np.abs(scaled))
        culprits = guilt.argmax(axis=1)
        each = np.arange(len(rows))
        direction = np.sign(given_others[each, culprits])
        partners, disagree = self._partners(scaled, culprits, direction)

        values = rows[:, self.scaling.columns]
        usual = ((self.low <= values) & (values <= self.high))[each, culprits]
        paired = (partners != culprits) & (usual | disagree)
        blames = [
            Blame(
                int(self.scaling.columns[culprit]),
                self._against(row, culprit, partner, high) if pair else self._alone(row[culprit], culprit),
            )
            for row, culprit, partner, pair, high in zip(
                values, culprits, partners, paired, direction > 0, strict=True
            )
        ]
        return list(zip(guilt[each, culprits].tolist(), blames, strict=True))

    def _partners(self, scaled: Floats, culprits: Ints, direction: Floats) -> tuple[Ints, Bools]:
        """The column most closely related to each culprit that points most clearly the other way (itself,
        if the row has no other), and whether it makes the culprit more surprising than it is alone."""
        each = np.arange(len(scaled))
        standard = (scaled - self.mean) / self.sd
        related = self.correlation[culprits]
        against = -direction[:, None] * related * standard
        merit = np.nan_to_num((np.maximum(against, 0) + 1) * related**2, nan=-2)
        merit[each, culprits] = -1
        partners = merit.argmax(axis=1)
        alone, closeness = direction * standard[each, culprits], related[each, partners] ** 2
        beside = (alone + against[each, partners]) / np.sqrt(np.maximum(1 - closeness, 1e-12))
        return partners, (closeness > 0.25) & (beside > np.abs(alone))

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
