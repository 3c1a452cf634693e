"""One column's cells, each weighed as a true value and as an error."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from farout.arrays import Bools, Floats, Ints
from farout.scan.context.group_spreads import GroupSpreads
from farout.scan.context.regression import Prediction, Regression
from farout.scan.context.terms import RARE, Term
from farout.scan.error_model import Marginal, error_densities, evident_slip

NOTABLE = 2  # spreads; a smaller residual is no evidence of anything
BANDWIDTH = 0.2  # of the smoothing of the logs of the residuals that other rows have
OPPOSITE = 0.25  # the weight of those of the other sign
GRID = np.arange(np.log(NOTABLE), 25, BANDWIDTH / 4)  # logs of residuals
KERNEL = np.exp(-((np.arange(-12, 13) / 4) ** 2) / 2)  # normal, to 3 bandwidths in steps of the grid
# A tail that has so many rows, and this share of them, at each step out to a residual is the column's own.
CROWD, CROWD_SHARE = 7, 0.002
CROWD_POWER = 4  # how steeply the odds fall beyond that
PILE = 0.1  # a value that this share of the column has is never an error here
USUAL_ZEROS = 10  # nor is 0, if so many rows have it, and more in a long table: it then means "none"
TRIFLE = 1.5  # robust standard deviations of the column; a smaller miss does no harm...
FACTOR = 2  # ...unless it is an amount that is this many times off,
HUGE = 20  # or the miss is this many spreads of the prediction
VISIBLE = 0.1  # and this share of the value, or of the column's spread
VAGUE = 0.25  # of a prediction: with a larger spread, no factor is remarkable
LESSER = 2.0  # log odds that such a miss needs beyond a large one
PRECISE = 0.4  # of the column's own spread: a vaguer prediction suggests no correction
ROUGHNESS = 1.5  # the true miss may be so many times that of a rough prediction
BEYOND = 2  # times as far from the median as the column reaches
NO_EVIDENCE = -10.0


class Weighing(NamedTuple):
    """For each of some cells."""

    odds: Floats  # the log of the ratio of its density as an error to that as a true value
    guilt: Floats  # the same, against its density in the column alone; it tells which cell of a row is wrong
    expected: Floats
    case: Floats  # the odds, less what a slight miss lacks in importance


@dataclass(frozen=True)
class ColumnModel:
    column: int
    terms: Sequence[Term]
    fit: Regression
    marginal: Marginal
    # How many of the surveyed rows have about each residual on the GRID, below and above; and of how many.
    residual_counts: Floats = field(default_factory=lambda: np.zeros((2, len(GRID))))
    surveyed: int = 1
    groups: GroupSpreads | None = None

    def surveying(self, values: Floats, terms: Floats, labels: Ints) -> "ColumnModel":
        """With the residuals that these rows have. Where many are far, the model is wrong, not the data."""
        z = self._residuals(values, self.fit.predict(terms))
        if groups := GroupSpreads.of(z, labels):
            z /= groups.at(labels)
        edges = np.append(GRID, np.inf)
        counts = [np.histogram(np.log(side[side > NOTABLE]), edges)[0] for side in (-z, z)]
        residual_counts = np.array([np.convolve(side, KERNEL, "same") for side in counts])
        return replace(
            self,
            groups=groups,
            residual_counts=residual_counts,
            surveyed=max(int(np.count_nonzero(~np.isnan(z))), 1),
        )

    def judge(self, values: Floats, terms: Floats, labels: Ints, notable: float = NOTABLE) -> Weighing:
        prediction = self._predict(terms, labels)
        z, expected = self._residuals(values, prediction), self.fit.scale.back(prediction.centre)
        odds, guilt = np.full((2, len(values)), NO_EVIDENCE)
        if len(far := np.flatnonzero(np.abs(z) > notable)):
            own, own_prediction = values[far], Prediction(*(part[far] for part in prediction))
            wrong = np.log(self._error_densities(own, own_prediction).sum(axis=0))
            true = self.fit.tail.density(z[far]) + self._observed_density(z[far])
            true *= self.fit.scale.slope(own) / own_prediction.spread
            odds[far] = np.nan_to_num(wrong - np.log(true + 1e-300), nan=NO_EVIDENCE, neginf=NO_EVIDENCE)
            guilt[far] = wrong - np.log(self.marginal.density(own))
        slightness = self._slightness(values, expected)
        is_visible = np.abs(values - expected) > VISIBLE * np.minimum(np.abs(expected), self.marginal.spread)
        slightness[(np.abs(z) > HUGE) & is_visible] = 0
        is_vague = prediction.spread > VAGUE * self.fit.scale.slope(expected) * np.abs(expected)
        case = odds - np.where(is_vague & (slightness > 0), np.inf, slightness)
        case[far] -= self._crowding(z[far])
        case[far[np.isin(values[far], self._piles) | self._is_unheard_of(expected[far])]] = NO_EVIDENCE
        return Weighing(odds, guilt, expected, case)

    def may_matter(self, values: Floats, roughly_expected: Floats) -> Bools:
        is_harmless = np.isinf(self._slightness(values, roughly_expected, ROUGHNESS))
        return np.logical_not(is_harmless | np.isin(values, self._piles))

    def _slightness(self, values: Floats, expected: Floats, leeway: float = 1) -> Floats:
        """In log odds: 0 for a miss that is large for the column, and infinite for one that does no harm."""
        miss = leeway * np.abs(values - expected)
        is_multiple = (miss > (1 - 1 / FACTOR) * np.maximum(values, expected)) & self._is_amount
        return np.where(miss > TRIFLE * self.marginal.spread, 0, np.where(is_multiple, LESSER, np.inf))

    @cached_property
    def _piles(self) -> Floats:
        ordered = self.marginal.ordered
        values = np.append(ordered[:: max(int(PILE * len(ordered)), 1)], 0)  # a pile spans one of these
        least_for_zero = np.clip(USUAL_ZEROS / len(ordered), RARE / 4, PILE)
        return values.compress(self.marginal.share(values) >= np.where(values == 0, least_for_zero, PILE))

    def _is_unheard_of(self, expected: Floats) -> Bools:
        """A prediction far beyond all that the column holds shows that the model fails there."""
        low, median, high = self.marginal.ordered[[0, len(self.marginal.ordered) // 2, -1]]
        reach = np.where(expected > median, high - median, median - low)
        is_beyond: Bools = np.abs(expected - median) > BEYOND * reach
        return is_beyond

    @property
    def _is_amount(self) -> bool:
        return bool(self.marginal.ordered[int(RARE * len(self.marginal.ordered))] > 0)

    def corrections(self, values: Floats, terms: Floats, labels: Ints) -> Floats:
        """The true values, where the prediction is precise and one slip explains the miss; else NaN."""
        prediction = self._predict(terms, labels)
        slips = evident_slip(values, self._error_densities(values, prediction))
        return np.where(prediction.spread < PRECISE, slips, np.nan)

    def _predict(self, terms: Floats, labels: Ints) -> Prediction:
        centre, spread = self.fit.predict(terms)
        return Prediction(centre, spread * self.groups.at(labels) if self.groups else spread)

    def _residuals(self, values: Floats, prediction: Prediction) -> Floats:
        return (self.fit.scale.forward(values) - prediction.centre) / prediction.spread

    def _density(self, prediction: Prediction, values: Floats) -> Floats:
        z = self._residuals(values, prediction)
        return self.fit.tail.density(z) * self.fit.scale.slope(values) / prediction.spread

    def _error_densities(self, values: Floats, prediction: Prediction) -> Floats:
        expected = self.fit.scale.back(prediction.centre)
        return error_densities(values, expected, partial(self._density, prediction), self.marginal)

    def _observed_density(self, z: Floats) -> Floats:
        """The density of these residuals among those of the other rows."""
        side, place = _on_grid(z)
        others = np.maximum(self.residual_counts[side, place] - 1, 0)
        count = (1 - OPPOSITE) * others + OPPOSITE * self.residual_counts[1 - side, place]
        density: Floats = count / (self.surveyed * BANDWIDTH * np.sqrt(2 * np.pi) * np.abs(z))
        return density

    def _crowding(self, z: Floats) -> Floats:
        """The log odds that a residual loses to a crowd that reaches it with no gap. Errors stand apart."""
        thinnest = np.minimum.accumulate(self.residual_counts, axis=1)
        others = np.maximum(thinnest[_on_grid(z)] - 1, 0)
        lost: Floats = np.log1p((others / max(CROWD, CROWD_SHARE * self.surveyed)) ** CROWD_POWER)
        return lost


def _on_grid(z: Floats) -> tuple[Ints, Ints]:
    """Where these residuals are counted in a model's `residual_counts`."""
    steps = (np.log(np.abs(z)) - GRID[0]) / (GRID[1] - GRID[0])
    return (z > 0).astype(int), np.minimum(steps, len(GRID) - 1).astype(int)
