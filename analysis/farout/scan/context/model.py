"""The models of all of a table's columns, and the search for the cells that they contradict."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from farout.arrays import Bools, Floats, Ints
from farout.scan.context.judging import HUGE, NO_EVIDENCE, ColumnModel, Weighing
from farout.scan.context.regression import Regression
from farout.scan.context.selection import capped, forward_selection
from farout.scan.context.terms import Rows, Term, Terms
from farout.scan.error_model import Marginal

FITTED = 2048  # rows
FEWEST = 30
FEWEST_VALUES = 8  # a column of fewer different ones is evidence, but is not predicted
PILED = 0.2  # a value with this share of a column, such as a zero, is left out of its fit
SCREENED = 3  # spreads; a row with no larger residual is not looked into
NARROW = 0.05  # the quantile of a model's spreads by which rows are screened
WHOLE = 0.3  # the least share of rows that must have all of a model's terms
LONG = 10_000  # rows
SUSPECT = 2.0  # log odds; a row with no higher ones is not looked into
MOST_IN_A_ROW = 3  # errors
GROSS = 3.0  # log odds from which a cell is kept out of the second fit


class Suspicions(NamedTuple):
    places: Ints  # among the rows
    columns: Ints
    odds: Floats

    def where(self, which: Ints | Bools) -> "Suspicions":
        return Suspicions(self.places[which], self.columns[which], self.odds[which])

    @classmethod
    def joined(cls, parts: Sequence["Suspicions"]) -> "Suspicions":
        nothing = cls(np.empty(0, int), np.empty(0, int), np.empty(0))
        return cls(*map(np.concatenate, zip(nothing, *parts, strict=True)))


@dataclass(frozen=True)
class ContextModel:
    """A model for each column that the others predict. It pickles, and scores any block of rows."""

    terms: Terms
    columns: dict[int, ColumnModel]
    narrowest: Floats  # each one's spread where it is small, for the screening
    least_residual: float = SCREENED

    @classmethod
    def of(cls, rows: Rows) -> "ContextModel":
        """Fit to rows drawn at random, in which each column varies; then again without the errors found."""
        marginals = [Marginal.of(values) for values in rows.values]
        terms, fitted = Terms.of(rows, marginals), rows[:FITTED]
        model = cls._fitted(terms, marginals, fitted, dict.fromkeys(range(len(marginals)), (0, 1)))
        model = model._surveying(fitted)
        places = model.screened(fitted)
        found = model.suspicions(fitted[places])
        found = found.where(found.odds > GROSS)
        if not len(found.odds):
            return model if len(fitted) == len(rows) else model._surveying(rows)
        scales = {column: [itself.scale] for column, (itself, *_) in model._terms_of.items()}
        mended = fitted.without(found.columns, places[found.places])
        return cls._fitted(terms, marginals, mended, scales)._surveying(rows)

    @classmethod
    def _fitted(
        cls,
        terms: Terms,
        marginals: Sequence[Marginal],
        fitted: Rows,
        scales: Mapping[int, Sequence[int]],
    ) -> "ContextModel":
        offered = terms.all()
        matrix = terms.matrix(fitted, offered)
        gaps, centred, models, narrowest = np.isnan(matrix), capped(matrix), {}, []
        for column, tried in scales.items():
            values, marginal = fitted.values[column], marginals[column]
            known = ~np.isnan(values) & (marginal.share(values) < PILED)
            if known.sum() < FEWEST or np.count_nonzero(np.diff(marginal.ordered)) + 1 < FEWEST_VALUES:
                continue
            allowed = np.array([term.serves(column) for term in offered])
            own, fits = centred if known.all() else centred[:, known], []
            for scale in tried:
                chosen = _mostly_known(gaps, known, forward_selection(own, 2 * column + scale, allowed))
                whole = known & ~gaps[chosen].any(axis=0)
                if chosen:
                    fit = Regression.of(
                        values[whole], matrix[chosen][:, whole], terms.scales[column][scale], marginal.step
                    )
                    fits.append((fit, chosen))
            if fits:
                fit, chosen = max(fits, key=lambda pair: pair[0].likelihood)
                models[column] = ColumnModel(column, [offered[place] for place in chosen], fit, marginal)
                narrowest.append(np.sort(fit.predict(matrix[chosen]).spread)[int(NARROW * len(values))])
        return cls(terms, models, np.array(narrowest))

    def for_table_of(self, rows: int) -> "ContextModel":
        """In a long table, chance gives larger residuals, and no smaller one could pass the threshold."""
        return replace(self, least_residual=SCREENED * max(math.log(rows) / math.log(LONG), 1))

    def _surveying(self, rows: Rows) -> "ContextModel":
        matrix = self.terms.matrix(rows, self._needed)
        columns = {
            n: own.surveying(rows.values[n], matrix[self._lines[n][1:]], rows.labels)
            for n, own in self.columns.items()
        }
        return replace(self, columns=columns)

    @cached_property
    def _terms_of(self) -> dict[int, list[Term]]:
        """Each column itself, on its model's scale, and then its terms."""
        return {
            n: [Term("value", n, self.terms.scales[n].index(own.fit.scale)), *own.terms]
            for n, own in self.columns.items()
        }

    @cached_property
    def _needed(self) -> list[Term]:
        return list(dict.fromkeys(term for terms in self._terms_of.values() for term in terms))

    @cached_property
    def _lines(self) -> dict[int, Ints]:
        places = {term: place for place, term in enumerate(self._needed)}
        return {
            column: np.array([places[term] for term in terms]) for column, terms in self._terms_of.items()
        }

    @cached_property
    def _weights(self) -> Floats:
        """A line for each model: its intercept, and a weight for each needed term."""
        weights = np.zeros((len(self.columns), 1 + len(self._needed)))
        for line, (column, own) in zip(weights, self.columns.items(), strict=True):
            line[np.append(0, 1 + self._lines[column][1:])] = own.fit.weights
        return weights

    def suspicions(self, rows: Rows, doubted: Bools | None = None) -> Suspicions:
        """In each row, the cell that best explains what is odd in it; then the same again without that cell.

        Cells that are `doubted` already, in columns with no model to weigh them by, are no evidence.
        """
        places, found = np.arange(len(rows)), []
        weighed = self._weighed(rows)
        # A cell that suits its whole row is not made odd by leaving out a part of it.
        is_odd = weighed.odds > SUSPECT / 2
        gaps: tuple[Ints, ...] = np.nonzero(np.zeros((0, 0)) if doubted is None else doubted)
        for _ in range(MOST_IN_A_ROW):
            if len(gaps[0]):
                rows = rows.without(*gaps)
                weighed = self._weighed(rows)
            blamed = self._blamed(rows, weighed, is_odd)
            found.append(blamed._replace(places=places[blamed.places]))
            rows, places, is_odd = rows[blamed.places], places[blamed.places], is_odd[:, blamed.places]
            if not len(places):
                break
            gaps = blamed.columns, np.arange(len(places))
        return Suspicions.joined(found)

    def missed(self, rows: Rows) -> Ints:
        """The rows with a cell that a rough prediction misses. That is all that most rows cost."""
        return np.flatnonzero(self._missed(rows, self.terms.matrix(rows, self._needed)).any(axis=0))

    def screened(self, rows: Rows) -> Ints:
        """The rows with a suspect cell."""
        matrix, suspect = self.terms.matrix(rows, self._needed), np.zeros(len(rows), bool)
        for (column, own), missed in zip(self.columns.items(), self._missed(rows, matrix), strict=True):
            some = np.flatnonzero(missed & ~suspect)
            terms = matrix[np.ix_(self._lines[column][1:], some)]
            weighed = own.judge(rows.values[column, some], terms, rows.labels[:, some], self.least_residual)
            suspect[some[weighed.case > SUSPECT]] = True
        return np.flatnonzero(suspect)

    def _missed(self, rows: Rows, matrix: Floats) -> Bools:
        """For each model, the cells that it misses by enough to matter, if it takes gaps for 0."""
        gaps = np.isnan(matrix)
        rough = self._weights[:, 1:] @ (np.where(gaps, 0, matrix) if gaps.any() else matrix)
        rough += self._weights[:, :1]
        misses = matrix[[lines[0] for lines in self._lines.values()]] - rough
        missed: Bools = np.abs(misses, out=misses) > self.least_residual * self.narrowest[:, None]
        is_slight = misses < HUGE / 2 * self.narrowest[:, None]
        for (column, own), line, centre, slight in zip(
            self.columns.items(), missed, rough, is_slight, strict=True
        ):
            some = np.flatnonzero(line & slight)
            line[some] = own.may_matter(rows.values[column, some], own.fit.scale.back(centre[some]))
        return missed

    def _blamed(self, rows: Rows, weighed: Weighing, is_odd: Bools) -> Suspicions:
        odds = np.where(is_odd, weighed.case, NO_EVIDENCE)
        # Try each odd cell as the wrong one: the right choice leaves the rest of its row unremarkable.
        columns, places = np.nonzero((odds > 0) & (odds.max(axis=0) > SUSPECT))
        tried = rows[places].without(columns, np.arange(len(places)))
        unexplained = self._weighed(tried, (weighed.odds > 0)[:, places]).odds.clip(0).sum(axis=0)
        order = np.lexsort((unexplained - weighed.guilt[columns, places], places))
        best = order[np.diff(places[order], prepend=-1) > 0]
        # A row that stays odd without its worst cell may only be a row of another kind.
        doubt = np.minimum(unexplained[best], GROSS)
        return Suspicions(places[best], columns[best], odds[columns[best], places[best]] - doubt)

    def _weighed(self, rows: Rows, wanted: np.ndarray | None = None) -> Weighing:
        """Of all cells, or of the wanted ones, with a line for each column."""
        matrix, shape = self.terms.matrix(rows, self._needed), rows.values.shape
        weighed = Weighing(*np.full((4, *shape), NO_EVIDENCE))
        known = ~np.isnan(rows.values) if wanted is None else ~np.isnan(rows.values) & wanted
        for column, own in self.columns.items():
            if len(some := np.flatnonzero(known[column])):
                found = own.judge(
                    rows.values[column, some],
                    matrix[np.ix_(self._lines[column][1:], some)],
                    rows.labels[:, some],
                )
                for whole, part in zip(weighed, found, strict=True):
                    whole[column, some] = part
        return weighed


def _mostly_known(gaps: Bools, known: Bools, chosen: list[int]) -> list[int]:
    """The terms, less those whose gaps would leave too few whole rows to fit to."""
    gaps = gaps[chosen][:, known]
    while chosen and np.count_nonzero(~gaps.any(axis=0)) < max(WHOLE * gaps.shape[1], FEWEST):
        worst = int(gaps.sum(axis=1).argmax())
        chosen, gaps = chosen[:worst] + chosen[worst + 1 :], np.delete(gaps, worst, axis=0)
    return chosen
