"""Distances that allow for the correlations between columns."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from farout.arrays import Bools, Floats

RIDGE = 1e-12  # keeps the covariance of rows on one plane invertible, and is too small to matter to any other
FLAT = 1e-10  # a column with less of its variance left unexplained by the others is redundant
MOST_COLUMNS = 128  # in one ellipsoid of `joint` or of an explanation; its cost grows as their square
CORE = 2 / 3  # the share of the rows that is taken to be ordinary
ROUNDS, ROUNDS_WITH_GAPS = 2, 20


@dataclass(frozen=True)
class Ellipsoid:
    """The mean and covariance of scaled rows. Leading axes, if any, hold several at once."""

    centre: Floats
    root: Floats  # the covariance's Cholesky factor

    @classmethod
    def around(
        cls,
        rows: Floats,
        added_variance: Floats | float = 0,
        shrink: Floats | float = RIDGE,
        chosen: Bools | None = None,
    ) -> "Ellipsoid":
        """Of the chosen rows, or of all. Each variance is raised by the share `shrink`."""
        weights = np.ones((1, rows.shape[-2])) if chosen is None else chosen[..., None, :].astype(float)
        size = weights.sum(axis=-1, keepdims=True)
        centre = weights @ rows / size
        deviations = rows - centre
        if chosen is not None:
            deviations *= weights.mT
        covariance = deviations.mT @ deviations / (size - 1)
        variances = np.einsum("...ii->...i", covariance)
        variances += shrink * variances + added_variance + RIDGE
        return cls(centre, np.linalg.cholesky(covariance))

    @cached_property
    def whitener(self) -> Floats:
        """Deviations times this matrix are uncorrelated, with unit variance."""
        return np.asarray(np.linalg.inv(self.root).mT, np.float64)

    @property
    def log_determinant(self) -> Floats:
        total: Floats = 2 * np.log(np.einsum("...ii->...i", self.root)).sum(axis=-1)
        return total

    @property
    def variances_given_others(self) -> Floats:
        variances: Floats = 1 / np.square(self.whitener).sum(axis=-1)
        return variances

    @property
    def is_flat(self) -> Bools:
        flat: Bools = self.variances_given_others.min(axis=-1) < FLAT
        return flat

    def squared_distances(self, rows: Floats) -> Floats:
        white = (rows - self.centre) @ self.whitener
        squares: Floats = np.einsum("...i,...i->...", white, white)
        return squares

    def filled(self, rows: Floats) -> Floats:
        """The rows with each gap set to the value that the rest of its row predicts.

        Conjugate gradients solve all the rows at once, whatever their patterns of gaps.
        """
        missing = np.isnan(rows)
        if not missing.any():
            return rows
        gapped = missing.any(axis=-1).reshape(-1, rows.shape[-2]).any(axis=0)
        gaps = missing[..., gapped, :]
        precision = self.whitener @ self.whitener.mT
        deviations = np.where(gaps, 0, rows[..., gapped, :] - self.centre)
        direction = slope = -(deviations @ precision) * gaps
        size, unknowns = _dots(slope, slope), gaps.sum(axis=-1, keepdims=True)
        for done in range(unknowns.max()):
            # Each row stops by itself, so that its answer doesn't depend on the rows beside it.
            if not (going := (size > 1e-6) & (unknowns > done)).any():
                break
            change = direction @ precision * gaps
            length = going * size / (_dots(direction, change) + 1e-100)
            deviations += length * direction
            slope = slope - length * change
            size, before = _dots(slope, slope), size
            direction = slope + size / (before + 1e-100) * direction
        whole = rows.copy()
        whole[..., gapped, :] = np.where(gaps, deviations + self.centre, rows[..., gapped, :])
        return whole


def _dots(first: Floats, second: Floats) -> Floats:
    dots: Floats = np.einsum("...j,...j->...", first, second)
    return dots[..., None]


def robust_ellipsoid(rows: Floats, step: Floats, distances: Floats) -> Ellipsoid:
    """The ellipsoid of the core, for any stack: with gaps, coarse columns or few rows.

    It takes FAST-MCD's concentration steps from one start, the rows with the lowest `distances`.
    """
    gaps, columns = np.isnan(rows), rows.shape[2]
    fit = Ellipsoid(np.zeros((1, columns)), np.eye(columns))
    core = _core(distances)
    # The filled values and the fit depend on each other, so a table with gaps takes longer to settle.
    rounds = np.where(gaps.any(axis=(1, 2)), ROUNDS_WITH_GAPS, ROUNDS)[:, None]
    for done in range(rounds.max()):
        filled = fit.filled(rows)
        if done:
            core = np.where(done < rounds, _core(fit.squared_distances(filled) + gaps.sum(axis=2)), core)
        size = core.sum(axis=1, keepdims=True)
        missing = (gaps & core[..., None]).sum(axis=1) / size
        # Filling hides some of a column's variance, and so does rounding to its step.
        hidden = missing * fit.variances_given_others + step**2 / 12
        # The fewer values there are for each column, the less the correlations are trusted.
        shrink = np.minimum((columns / (2 * size * (1 - missing) + 1)) ** 2 + RIDGE, 1)
        fit = Ellipsoid.around(filled, hidden, shrink, core)
    return fit


def _core(distances: Floats) -> Bools:
    """The rows with the lowest distances, and any that tie with the last of them but for rounding."""
    last = math.ceil(CORE * distances.shape[1]) - 1
    chosen: Bools = distances <= np.partition(distances, last)[:, last, None] * (1 + 1e-6)
    return chosen
