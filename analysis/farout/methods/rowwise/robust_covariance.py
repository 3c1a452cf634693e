"""A robust ellipsoid for any table: with gaps, coarse columns, few rows or many columns."""

import math
from dataclasses import dataclass

import numpy as np

from farout.arrays import Bools, Floats, Ints
from farout.methods.rowwise.calibration import limit
from farout.methods.rowwise.ellipsoid import RIDGE, Ellipsoid
from farout.methods.rowwise.scaling import in_own_order

PANEL = 128  # columns whose correlations are estimated together, so that cost is linear in the columns
CORE = 0.75  # the share of the rows that is taken to be ordinary
GAP_ROUNDS = 7
WIDENINGS = 3


@dataclass(frozen=True)
class RobustCovariance:
    panels: tuple[Ints | slice, ...]
    ellipsoids: tuple[Ellipsoid, ...]  # one for each panel
    step: Floats
    fitted: Bools  # which of the rows it rests on

    @classmethod
    def around_core(cls, rows: Floats, step: Floats, distances: Floats) -> "RobustCovariance":
        """Fit the rows with the lowest `distances`, and then the rows nearest to that fit."""
        panels: tuple[Ints | slice, ...] = (slice(None),)
        if rows.shape[2] > PANEL:  # such a table is alone in its stack
            panels = tuple(np.array_split(in_own_order(rows[0])[0], math.ceil(rows.shape[2] / PANEL)))
        apart = tuple(
            Ellipsoid(np.zeros((1, size)), np.eye(size)) for size in (len(step[0, p]) for p in panels)
        )
        fit = cls(panels, apart, step, core_of(distances))
        fit = fit._refit(rows, fit.fitted)
        fit = fit._refit(rows, core_of(fit.distances(rows)))
        # What fills the gaps and what is fitted to them depend on each other, and take longer to settle.
        gapped = np.isnan(rows).reshape(len(rows), -1).any(axis=1, keepdims=True)
        for _ in range(GAP_ROUNDS if gapped.any() else 0):
            fit = fit._refit(rows, np.where(gapped, core_of(fit.distances(rows)), fit.fitted))
        return fit

    def widened(self, rows: Floats) -> "RobustCovariance":
        """Take in all the rows but the outliers."""
        fit = self
        for _ in range(WIDENINGS):
            distances = fit.distances_left_out(rows)
            ordinary = distances <= limit(distances, fit.grain)
            if np.array_equal(ordinary, fit.fitted) and not np.isnan(rows).any():
                break
            fit = fit._refit(rows, ordinary)
        return fit

    def _refit(self, rows: Floats, chosen: Bools) -> "RobustCovariance":
        ellipsoids, size = [], chosen.sum(axis=1, keepdims=True)
        for panel, before in zip(self.panels, self.ellipsoids, strict=True):
            part = rows[..., panel]
            gaps = np.isnan(part)
            missing = (gaps & chosen[..., None]).sum(axis=1) / size if gaps.any() else 0
            # A filled gap varies less than the value would have, and one step of a coarse column is no news.
            added = missing * before.variances_given_others + self.step[:, panel] ** 2 / 4
            # The fewer values there are for each column, the less the correlations are trusted.
            shrink = (part.shape[2] / (2 * size * (1 - missing) + 1)) ** 2 + RIDGE
            ellipsoids.append(Ellipsoid.around(before.filled(part), added, np.minimum(shrink, 1), chosen))
        return RobustCovariance(self.panels, tuple(ellipsoids), self.step, chosen)

    @property
    def grain(self) -> Floats:
        """The longest distance that one step of a column makes."""
        variances = np.hstack([ellipsoid.variances_given_others for ellipsoid in self.ellipsoids])
        steps = np.hstack([self.step[:, panel] for panel in self.panels])
        longest: Floats = (steps / np.sqrt(variances)).max(axis=1, keepdims=True)
        return longest

    def filled(self, rows: Floats) -> Floats:
        whole = np.empty_like(rows)
        for panel, ellipsoid in zip(self.panels, self.ellipsoids, strict=True):
            whole[..., panel] = ellipsoid.filled(rows[..., panel])
        return whole

    def distances(self, rows: Floats) -> Floats:
        """Mahalanobis distances over the values that a row has. A gap adds what a value usually does."""
        return _total(self._squares(rows), rows)

    def distances_left_out(self, rows: Floats) -> Floats:
        """For the rows given to the fit: how far each would be, had it had no part in it."""
        size = self.fitted.sum(axis=1, keepdims=True)
        leverage = self.fitted * size / (size - 1) ** 2
        parts = [part / np.maximum(1 - leverage * part, 1e-3) for part in self._squares(rows)]
        return _total(parts, rows) * np.where(self.fitted, size / (size - 1), 1)

    def _squares(self, rows: Floats) -> list[Floats]:
        return [
            ellipsoid.squared_distances(ellipsoid.filled(rows[..., panel]))
            for panel, ellipsoid in zip(self.panels, self.ellipsoids, strict=True)
        ]


def _total(squares: list[Floats], rows: Floats) -> Floats:
    gaps = np.isnan(rows)
    total: Floats = np.sqrt(sum(squares, gaps.sum(axis=2) if gaps.any() else 0))
    return total


def core_of(distances: Floats) -> Bools:
    """The rows with the lowest distances, with any that tie with the last of them but for rounding."""
    last = math.ceil(CORE * distances.shape[1]) - 1
    chosen: Bools = distances <= np.partition(distances, last)[:, last, None] * (1 + 1e-6)
    return chosen
