"""The models of all of a table's columns, and the search for the cells that they contradict."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from farout.arrays import Bools, Floats, Ints
from farout.scan.context.column import ColumnModel, RestOfRow
from farout.scan.context.evidence import Evidence
from farout.scan.context.regression import FIT_DF
from farout.scan.context.selection import Relative, capped, closest_relatives
from farout.scan.context.terms import Rows, Term, Terms
from farout.scan.error_model import Marginal

FITTED = 2048  # rows
NOTABLE = 3.5  # spreads: a cell with a smaller residual is not weighed
LONG = 10_000  # rows, beyond which that rises, as chance gives larger residuals
UNEXPLAINED = 0.25  # of a far value's distance: the most that its prediction may fall short by
ABSURD = 12  # standard units on both scales. No row can vouch for a value so far out
MOST_IN_A_ROW = 3  # errors
SUSPECT = -0.5  # log odds from which a row's cells are tried as the wrong one


class Cells(NamedTuple):
    """Some cells, with a number for each."""

    rows: Ints
    columns: Ints
    values: Floats

    def where(self, which: Ints | Bools) -> "Cells":
        return Cells(self.rows[which], self.columns[which], self.values[which])

    def among(self, rows: Ints) -> "Cells":
        """With rows of the table in place of their places among these."""
        return self._replace(rows=rows[self.rows])

    @classmethod
    def joined(cls, parts: Sequence["Cells"]) -> "Cells":
        nothing = cls(np.empty(0, int), np.empty(0, int), np.empty(0))
        return cls(*map(np.concatenate, zip(nothing, *parts, strict=True)))


class Weighed(NamedTuple):
    """Each has a line for each column, with -inf for a cell that was not weighed."""

    odds: Floats  # this and the next two are logs
    guilt: Floats
    ratio: Floats  # of the likelihoods
    expected: Floats


@dataclass(frozen=True)
class ContextModel:
    """A model for each column with enough different values. It pickles, and scores any block of rows."""

    terms: Terms
    columns: dict[int, ColumnModel]
    notable: float
    relatives: dict[int, Relative]

    @classmethod
    def of(cls, rows: Rows, total: int) -> "ContextModel":
        """Fit to rows drawn at random from a table of `total` rows. Each column must vary in them."""
        marginals = [Marginal.of(values) for values in rows.values]
        terms = Terms.of(rows, marginals)
        offered = terms.all()
        matrix = terms.matrix(rows[:FITTED], offered)
        centred, models = capped(matrix), {}
        for column, marginal in enumerate(marginals):
            if own := ColumnModel.of(column, rows.values[column, :FITTED], marginal, terms, matrix, centred):
                models[column] = own.surveying(rows, terms.matrix(rows, own.terms), total)
        notable = NOTABLE * max(math.log(total) / math.log(LONG), 1)
        return cls(terms, models, notable, closest_relatives(centred, offered))

    def _roughly_missed(self, rows: Rows) -> Bools:
        """For each model, the cells that it may miss notably. That is all that most rows cost."""
        matrix = self.terms.matrix(rows, self._needed)
        np.copyto(matrix, 0, where=np.isnan(matrix))
        misses = self._weights[:, 1:] @ matrix
        misses = np.abs(np.add(misses, self._weights[:, :1], out=misses), out=misses)
        narrowest = np.array([own.narrowest for own in self.columns.values()])
        missed: Bools = misses > self.notable * narrowest[:, None]
        return missed

    def misses(self, rows: Rows) -> Cells:
        """The notable residuals."""
        found = []
        for (column, own), missed in zip(self.columns.items(), self._roughly_missed(rows), strict=True):
            if len(places := np.flatnonzero(missed)):
                some = rows[places]
                residuals = own.residuals(some, self.terms.matrix(some, own.terms))
                cells = Cells(places, np.full(len(places), column), residuals)
                found.append(cells.where(np.abs(residuals) > self.notable))
        return Cells.joined(found)

    def with_tails(self, misses: Cells) -> "ContextModel":
        """With the notable residuals of the whole table, which a sample would leave gaps between."""
        columns = {
            column: own.with_tails(misses.values[misses.columns == column], self.notable)
            for column, own in self.columns.items()
        }
        return replace(self, columns=columns)

    def expects(self, column: int, rows: Rows) -> Bools:
        """Which of some far values their prediction comes near, or at least goes most of the way to."""
        own, values = self.columns[column], rows.values[column]
        centre, spread = own.predict(rows, self.terms.matrix(rows, own.terms))
        miss, distance = np.abs(own.fit.scale.forward(values) - centre), self.terms.distance(column, values)
        is_expected = miss < np.maximum(self.notable * spread, UNEXPLAINED * distance)
        # A fit of several terms goes astray so far out, where one close relative still shows the way.
        if relative := self.relatives.get(column):
            itself, other = self.terms.matrix(rows, [Term("value", column, 1), relative.term])
            is_expected |= np.abs(itself - relative.correlation * other) < UNEXPLAINED * distance
        return is_expected & (distance < ABSURD)

    def suspects(self, rows: Rows, flagged: Bools) -> Cells:
        """The log odds of each cell that is the likeliest error of its row.

        The likeliest error in a row is blamed first. The rest of the row is then weighed again without it.
        """
        places, found = np.arange(len(rows)), []
        is_open = ~np.isnan(rows.values)
        for _ in range(MOST_IN_A_ROW):
            weighed = self._weighed(rows, flagged, is_open)
            worst = self._worst(rows, flagged, weighed), np.arange(len(places))
            highest = weighed.odds.max(axis=0)
            found.append(Cells(places, worst[0], highest).where(np.isfinite(highest)))
            # A cell that suits its whole row is not made odd by leaving out a part of it.
            is_open = np.isfinite(weighed.odds)
            is_open[worst] = False
            again = np.flatnonzero((highest > SUSPECT) & is_open.any(axis=0))
            if not len(again):
                break
            rows = rows[again].replacing(worst[0][again], np.arange(len(again)))
            places, flagged, is_open = places[again], flagged[:, again], is_open[:, again]
        return Cells.joined(found)

    def _worst(self, rows: Rows, flagged: Bools, weighed: Weighed) -> Ints:
        """Each odd cell is mended in turn. The right choice leaves the rest of its row ordinary."""
        is_odd, merit = np.isfinite(weighed.odds), weighed.odds.copy()
        cells = np.nonzero(is_odd & (merit.max(axis=0) > SUSPECT) & (is_odd.sum(axis=0) > 1))
        columns, places = cells
        if len(places):
            mended = rows[places].replacing(columns, np.arange(len(places)), weighed.expected[cells])
            unexplained = self._weighed(mended, flagged[:, places], ~np.isnan(mended.values)).ratio.clip(0)
            merit[cells] += weighed.guilt[cells] - unexplained.sum(axis=0)
        worst: Ints = merit.argmax(axis=0)
        return worst

    def _weighed(self, rows: Rows, flagged: Bools, wanted: Bools) -> Weighed:
        weighed = np.full((4, *rows.values.shape), -np.inf)
        for column, places, known in self.evidence(rows, flagged, wanted):
            found = known.log_odds(), np.log(known.guilt), np.log(known.likelihood_ratio), known.expected
            weighed[:, column, places] = np.fmax(found, -np.inf)
        return Weighed(*weighed)

    def evidence(self, rows: Rows, flagged: Bools, wanted: Bools) -> Iterator[tuple[int, Ints, Evidence]]:
        """Each column, the places of its wanted cells that are notable, and their evidence."""
        distances = np.array([self.terms.distance(*line) for line in enumerate(rows.values)])
        notable = self.misses(rows)
        notable = notable.where(wanted[notable.columns, notable.rows])
        for column, own in self.columns.items():
            if len(places := notable.rows[notable.columns == column]):
                some, others = rows[places], np.delete(distances[:, places], column, 0).max(axis=0, initial=0)
                relief = partial(self._relief, column, some)
                row = RestOfRow(relief, flagged[column, places], others, len(self.columns))
                yield column, places, own.evidence(some, self.terms.matrix(some, own.terms), row)

    def _relief(self, column: int, rows: Rows, mended: Floats) -> Floats:
        """How much the loss of the other columns' predictions falls, once these cells are mended."""
        places, relief = np.arange(len(rows)), np.zeros(len(rows))
        both = rows[np.tile(places, 2)].replacing(np.full(len(rows), column), len(rows) + places, mended)
        for other, own in self.columns.items():
            if other != column and any(term.column == column for term in own.terms):
                residuals = np.nan_to_num(own.residuals(both, self.terms.matrix(both, own.terms)))
                before, after = np.log1p(residuals**2 / FIT_DF).reshape(2, -1)
                relief += before - after
        return relief

    @cached_property
    def _needed(self) -> list[Term]:
        return list(dict.fromkeys(term for own in self.columns.values() for term in (own.itself, *own.terms)))

    @cached_property
    def _weights(self) -> Floats:
        """A line for each model, which gives its miss from a 1 and the needed terms."""
        weights = np.zeros((len(self.columns), 1 + len(self._needed)))
        places = {term: 1 + place for place, term in enumerate(self._needed)}
        for line, own in zip(weights, self.columns.values(), strict=True):
            line[[0, *map(places.__getitem__, own.terms)]] = own.fit.weights
            line[places[own.itself]] = -1
        return weights
