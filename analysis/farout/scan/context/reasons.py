"""The words for a value that its row contradicts."""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from farout.arrays import Ints, places_among
from farout.findings import Finding
from farout.scan.context.model import Cells, ContextModel
from farout.scan.context.terms import Rows, Term
from farout.scan.context.witnesses import Witnesses
from farout.scoring.slips import CROWD, LOOKED_AT, explain_most
from farout.wording import listing

SECOND_WITNESS = 0.3  # a second column is named if it has this share of the first one's weight


@dataclass(frozen=True)
class Contradictions:
    """Words the findings in one column."""

    place: int  # of the measure in its panel
    witnesses: Witnesses
    model: ContextModel
    wrong: Cells  # the cells of any column that are likely wrong, in order of row
    flagged: Ints  # rows

    def describe(self, rows: Ints, places: Ints) -> list[Finding]:
        return self._findings(rows, with_corrections=self._slips_explain_most)

    @cached_property
    def _slips_explain_most(self) -> bool:
        some = self.flagged[:: len(self.flagged) // LOOKED_AT + 1]
        return len(some) < CROWD or explain_most(
            f.suggested for f in self._findings(some, with_corrections=True)
        )

    def _findings(self, rows: Ints, *, with_corrections: bool) -> list[Finding]:
        own, measure = self.model.columns[self.place], self.witnesses.panel.measures[self.place]
        given = self.witnesses.rows(rows)
        values = given.values[self.place].copy()
        wrong = self.witnesses.panel.flagged(rows)
        for column, line in enumerate(wrong):
            line[places_among(rows, self.wrong.rows[self.wrong.columns == column])] = True
        given.values[wrong] = np.nan
        given.values[self.place] = values
        with np.errstate(all="ignore"):
            terms = self.model.terms.matrix(given, own.terms)
            levels = own.fit.scale.back(own.predict(given, terms).centre)
            corrections = own.corrections(given, terms)
        told = []
        for place, row in enumerate(rows.tolist()):
            witnesses = self._weightiest(~np.isnan(terms[:, place]))
            said = [self._said(term, given, place) for term in witnesses] or ["the other rows"]
            verb = "suggests" if len(said) == 1 and not said[0].startswith("the ") else "suggest"
            expected, meant = _rounded(float(levels[place]), float(values[place])), corrections[place]
            reason = f"{measure.name} is {measure.show(values[place], 6)}; "
            reason += f"{listing(said)} {verb} about {measure.show(expected)}"
            suggested = float(f"{meant:.12g}") if with_corrections and not np.isnan(meant) else None
            if suggested is not None:
                reason += f", so perhaps {measure.show(suggested, 6)}"
            names = tuple(map(self._source, witnesses))
            told.append(measure.finding(row, reason, "context", expected, suggested, names))
        return told

    def partner(self) -> str | None:
        known = np.ones(len(self.model.columns[self.place].terms), bool)
        return next(map(self._source, self._weightiest(known)), None)

    def _weightiest(self, known: np.ndarray) -> list[Term]:
        """A term for each of the one or two sources that carry most of the prediction."""
        own = self.model.columns[self.place]
        sources = defaultdict(list)
        for place in np.flatnonzero(known).tolist():
            sources[self._source(own.terms[place])].append(place)

        def weight(places: list[int]) -> float:
            weights = own.fit.weights[1:][places]
            return math.sqrt(abs(weights @ own.fit.term_covariance[places][:, places] @ weights))

        ranked = sorted(sources.values(), key=weight, reverse=True)
        return [
            own.terms[some[0]] for some in ranked[:2] if weight(some) >= SECOND_WITNESS * weight(ranked[0])
        ]

    def _source(self, term: Term) -> str:
        if term.category >= 0:
            return list(self.witnesses.categories)[term.category]
        return self.witnesses.panel.measures[term.column].column

    def _said(self, term: Term, rows: Rows, place: int) -> str:
        if term.category >= 0:
            name, labels = list(self.witnesses.categories.items())[term.category]
            return f"{name} {labels.names[rows.labels[term.category, place]] or '(blank)'}"
        measure = self.witnesses.panel.measures[term.column]
        return f"{measure.name} {measure.show(rows.values[term.column, place])}"


def _rounded(expected: float, value: float) -> float:
    """To two figures, or to as many as tell it well from the value."""
    size = min(abs(expected), abs(expected - value))
    return round(expected, 1 - math.floor(math.log10(size))) if 0 < size < math.inf else expected
