"""One column's model: what it expects of a cell, and what is known about a cell that misses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from farout.arrays import Bools, Floats
from farout.scan.context.evidence import Evidence
from farout.scan.context.group_spreads import GroupSpreads
from farout.scan.context.regression import Prediction, Regression
from farout.scan.context.selection import forward_selection
from farout.scan.context.tails import Tails
from farout.scan.context.terms import Rows, Term, Terms
from farout.scan.error_model import Marginal, error_densities, evident_slip

FEWEST = 20  # rows
FEWEST_VALUES = 8  # a column of fewer different ones is evidence, but is not predicted
PILED = 0.2  # a value with this share of a column, such as a zero, is left out of its fit
WHOLE = 0.3  # the least share of rows that must have all of a model's terms
NARROW = 0.05  # the quantile of a model's spreads by which rows are screened
PRECISE = 0.4  # of the column's own spread: a vaguer prediction suggests no correction
TRUE_ODDS = 10  # that a cell is right as it stands, which the evidence for a correction must outweigh


class RestOfRow(NamedTuple):
    """What the whole table's model knows of some cells. `Evidence` explains each."""

    relief: Callable[[Floats], Floats]  # given their expected values
    is_flagged: Bools
    other_cells: Floats
    columns: int


@dataclass(frozen=True)
class ColumnModel:
    """Its methods take rows, and the matrix of its own terms in those rows."""

    itself: Term  # the column, on the scale of the fit
    terms: Sequence[Term]
    fit: Regression
    marginal: Marginal
    narrowest: float = 0  # its spread where that is small
    groups: GroupSpreads | None = None
    surveyed: Floats = field(default_factory=lambda: np.empty(0))  # residuals
    present: float = 0  # values in the whole column
    tails: Tails | None = None

    @classmethod
    def of(
        cls, column: int, values: Floats, marginal: Marginal, terms: Terms, matrix: Floats, centred: Floats
    ) -> "ColumnModel | None":
        """The likelier of its fits on the plain and the log scale. The matrices have a line for each term."""
        known = ~np.isnan(values) & ~np.isin(values, marginal.piles(PILED))
        if known.sum() < FEWEST or np.count_nonzero(np.diff(marginal.ordered)) + 1 < FEWEST_VALUES:
            return None
        offered, models = terms.all(), []
        allowed = np.array([term.serves(column) for term in offered])
        centred = centred if known.all() else centred[:, known]
        for place, scale in enumerate(terms.scales[column]):
            itself = Term("value", column, place)
            chosen = _mostly_known(matrix, known, forward_selection(centred, offered.index(itself), allowed))
            whole = known & ~np.isnan(matrix[chosen]).any(axis=0)
            fit = Regression.of(values[whole], matrix[chosen][:, whole], scale, marginal.step)
            models.append(cls(itself, [offered[line] for line in chosen], fit, marginal))
        return max(models, key=lambda model: model.fit.likelihood)

    def surveying(self, rows: Rows, terms: Floats, total: int) -> "ColumnModel":
        """With the spreads and the residuals that these rows have, which stand for `total` rows."""
        prediction = self.fit.predict(terms)
        narrowest = float(np.partition(prediction.spread, int(NARROW * len(rows)))[int(NARROW * len(rows))])
        residuals = self._residuals(prediction, rows.values[self.itself.column])
        if groups := GroupSpreads.of(residuals, rows.labels):
            residuals /= groups.at(rows.labels)
        return replace(
            self,
            narrowest=narrowest,
            groups=groups,
            surveyed=residuals,
            present=len(self.marginal.ordered) * total / len(rows),
        )

    def with_tails(self, misses: Floats, notable: float) -> "ColumnModel":
        """Given all of the table's residuals that are over `notable`."""
        return replace(
            self, tails=Tails.of(np.append(self.surveyed[np.abs(self.surveyed) <= notable], misses))
        )

    def predict(self, rows: Rows, terms: Floats) -> Prediction:
        centre, spread = self.fit.predict(terms)
        return Prediction(centre, spread * self.groups.at(rows.labels) if self.groups else spread)

    def residuals(self, rows: Rows, terms: Floats) -> Floats:
        return self._residuals(self.predict(rows, terms), rows.values[self.itself.column])

    def evidence(self, rows: Rows, terms: Floats, row: RestOfRow) -> Evidence:
        assert self.tails
        values, prediction = rows.values[self.itself.column], self.predict(rows, terms)
        residuals, wrong = self._residuals(prediction, values), self._error_densities(prediction, values)
        expected = self.fit.scale.back(prediction.centre)
        return Evidence(
            expected=expected,
            gap=self.tails.gap(residuals),
            fellows=self.tails.beyond(residuals),
            relief=row.relief(expected),
            is_fraction=(values % 1 != 0) & self.marginal.is_whole,
            size=np.abs(values - expected) / self.marginal.spread,
            likelihood_ratio=wrong.sum(axis=0) / self._density(prediction, values),
            guilt=wrong.sum(axis=0) / self.marginal.density(values),
            # A 0 may stand for no value, which is neither more nor less likely than a slip.
            slip=np.where(values == 0, 1, wrong[:-1].sum(axis=0) / wrong[-1]),
            is_flagged=row.is_flagged,
            is_alone=not self.terms,
            copies=1 + self.marginal.share(values).clip(0) * self.present,
            other_cells=row.other_cells,
            leverage=np.abs(np.nan_to_num(terms)).max(axis=0, initial=0),
            missing=np.isnan(terms).sum(axis=0) / max(len(terms), 1),
            columns=row.columns,
        )

    def corrections(self, rows: Rows, terms: Floats) -> Floats:
        """The true values, where the prediction is precise and one slip explains the miss; else NaN."""
        values, prediction = rows.values[self.itself.column], self.predict(rows, terms)
        densities = self._error_densities(prediction, values)
        densities[-1] += TRUE_ODDS * self._density(prediction, values)
        return np.where(prediction.spread < PRECISE, evident_slip(values, densities), np.nan)

    def _residuals(self, prediction: Prediction, values: Floats) -> Floats:
        return (self.fit.scale.forward(values) - prediction.centre) / prediction.spread

    def _density(self, prediction: Prediction, values: Floats) -> Floats:
        residuals = self._residuals(prediction, values)
        return self.fit.tail.density(residuals) * self.fit.scale.slope(values) / prediction.spread

    def _error_densities(self, prediction: Prediction, values: Floats) -> Floats:
        expected = self.fit.scale.back(prediction.centre)
        return error_densities(values, expected, partial(self._density, prediction), self.marginal)


def _mostly_known(matrix: Floats, known: Bools, chosen: list[int]) -> list[int]:
    """The terms, less those whose gaps would leave too few whole rows to fit to."""
    gaps = np.isnan(matrix[chosen][:, known])
    while chosen and np.count_nonzero(~gaps.any(axis=0)) < max(WHOLE * gaps.shape[1], FEWEST):
        worst = int(gaps.sum(axis=1).argmax())
        chosen, gaps = chosen[:worst] + chosen[worst + 1 :], np.delete(gaps, worst, axis=0)
    return chosen
