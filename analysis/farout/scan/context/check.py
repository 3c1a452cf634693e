"""Values that the rest of their row or their group contradict."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from farout.arrays import Ints, among, blocks, no_rows
from farout.findings import Finding
from farout.scan.check import Check, Finder
from farout.scan.context.limit import least_odds
from farout.scan.context.model import FEWEST, GROSS, ContextModel, Suspicions
from farout.scan.context.terms import Rows, Term
from farout.scan.panels import FEWEST_AT_ONCE, Panel, panels
from farout.scan.scan import LOWEST_KEPT, THRESHOLD, Scan
from farout.scoring.scores import Scorer
from farout.scoring.slips import CROWD, LOOKED_AT, explain_most
from farout.scoring.suspects import Suspects
from farout.stats.blas import one_blas_thread
from farout.table.columns import Labels
from farout.wording import listing
from farout.work import Item, Outcome, in_parallel

MOST_CATEGORIES = 20
SCREENED, LOOKED_INTO = 1 << 19, 1 << 16  # cells at a time: with fewer, the threads wait for each other
ODDS_A_POINT = 2.0  # log odds, near the threshold; far from it, scores grow more slowly
TELLING = 0.6  # a prediction with a larger spread, in the column's standard units, adds little to `extreme`
SECOND_WITNESS = 0.3  # a second column is named if it has this share of the first one's weight


@dataclass(frozen=True)
class Evidence:
    """The columns that predictions are made from."""

    panel: Panel
    categories: Mapping[str, Labels]

    def on(self, scan: Scan) -> "Evidence":
        labels = scan.labels
        return replace(
            self, panel=self.panel.on(scan), categories={name: labels[name] for name in self.categories}
        )

    def rows(self, rows: Ints | slice) -> Rows:
        values = self.panel.values(rows)
        labels = np.array([own.codes[rows] for own in self.categories.values()], np.int32)
        return Rows(values, labels.reshape(len(self.categories), values.shape[1]))


@dataclass(frozen=True)
class Contradictions:
    """Words the findings in one column."""

    place: int  # of the measure in its panel
    evidence: Evidence
    model: ContextModel
    wrong: Suspicions  # the cells of any column that are likely wrong, in order of row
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
        own, measure = self.model.columns[self.place], self.evidence.panel.measures[self.place]
        given = self.evidence.rows(rows)
        values = given.values[self.place].copy()
        wrong = self.evidence.panel.flagged(rows)
        for column, line in enumerate(wrong):
            line[among(rows, self.wrong.places[self.wrong.columns == column])[0]] = True
        given = given.without(*np.nonzero(wrong))
        given.values[self.place] = values
        with np.errstate(all="ignore"):
            terms = self.model.terms.matrix(given, own.terms)
            levels = own.judge(values, terms, given.labels).expected
            corrections = own.corrections(values, terms, given.labels)
        told = []
        for place, row in enumerate(rows.tolist()):
            witnesses = self._witnesses(~np.isnan(terms[:, place]))
            said = [self._said(term, given, place) for term in witnesses] or ["the other rows"]
            verb = "suggests" if len(said) == 1 and not said[0].startswith("the ") else "suggest"
            expected, meant = _rounded(float(levels[place]), float(values[place])), corrections[place]
            reason = f"{measure.name} is {measure.show(values[place], 6)}; "
            reason += f"{listing(said)} {verb} about {measure.show(expected)}"
            suggested = float(f"{meant:.12g}") if with_corrections and not np.isnan(meant) else None
            if suggested is not None:
                reason += f", so perhaps {measure.show(suggested, 6)}"
            names = tuple(name for term in witnesses if (name := self._source(term)))
            told.append(measure.finding(row, reason, "context", expected, suggested, names))
        return told

    def partner(self) -> str | None:
        known = np.ones(len(self.model.columns[self.place].terms), bool)
        return next(filter(None, map(self._source, self._witnesses(known))), None)

    def _witnesses(self, known: np.ndarray) -> list[Term]:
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

    def _source(self, term: Term) -> str | None:
        if term.category >= 0:
            return list(self.evidence.categories)[term.category]
        return self.evidence.panel.measures[term.column].column if term.kind == "value" else None

    def _said(self, term: Term, rows: Rows, place: int) -> str:
        if term.category >= 0:
            name, labels = list(self.evidence.categories.items())[term.category]
            return f"{name} {labels.names[rows.labels[term.category, place]] or '(blank)'}"
        measure = self.evidence.panel.measures[term.column]
        return f"{measure.name} {measure.show(rows.values[term.column, place])}"


def _rounded(expected: float, value: float) -> float:
    """To two figures, or to as many as tell it well from the value."""
    size = min(abs(expected), abs(expected - value))
    return round(expected, 1 - math.floor(math.log10(size))) if 0 < size < math.inf else expected


class Search(NamedTuple):
    """A panel's model, and the cells that it suspects."""

    evidence: Evidence
    model: ContextModel
    found: Suspicions


def fit(scan: Scan) -> Finder:
    fits = _fits(scan)
    return partial(_find, fits, _least_odds(fits) if fits else 0)


def _find(fits: Sequence[Search], least: float, scan: Scan) -> Iterator[Scorer]:
    if scan.by_row:  # otherwise these are the fitted rows, which the fit has searched already
        fits = [_search(evidence.on(scan), model) for evidence, model, _ in fits]
    # A wrong label is one error, and makes none of its row's numbers wrong.
    mislabelled = np.concatenate([no_rows(), *map(scan.flagged, scan.labels)])
    fits = [fit._replace(found=fit.found.where(~np.isin(fit.found.places, mislabelled))) for fit in fits]
    yield from _scorers(fits, least)
    if (
        not fits
        and scan.table.rows >= FEWEST
        and scan.measures
        and len({*scan.measures, *scan.categories, *scan.keys}) > 1
    ):
        yield Suspects.none(scan.table.rows)


def _fits(scan: Scan) -> list[Search]:
    categories, fits = dict(sorted(list(scan.labels.items())[:MOST_CATEGORIES])), []
    for panel in panels(scan) if scan.table.rows >= FEWEST else ():
        # Ties between columns go by their names, so that their order in the file plays no part.
        panel = replace(panel, measures=sorted(panel.measures, key=lambda measure: measure.name))
        surveyed = (evidence := Evidence(panel, categories)).rows(panel.surveyed)
        with one_blas_thread(surveyed.values), np.errstate(all="ignore"):
            if (model := ContextModel.of(surveyed)).columns:
                fits.append(_search(evidence, model.for_table_of(panel.rows)))
    return fits


def _least_odds(fits: Sequence[Search]) -> float:
    cells = sum(evidence.panel.rows * len(model.columns) for evidence, model, _ in fits)
    return least_odds(np.concatenate([fit.found.odds for fit in fits]), cells)


def _scorers(fits: Sequence[Search], least: float) -> Iterator[Scorer]:
    for evidence, model, found in fits:
        found = found.where(np.argsort(found.places, kind="stable"))
        points = THRESHOLD + 2 * np.arcsinh((found.odds - least) / ODDS_A_POINT / 2)
        wrong = found.where(found.odds > 0)
        for place, narrowest in zip(model.columns, model.narrowest, strict=True):
            measure, own = evidence.panel.measures[place], found.columns == place
            rows, scores = found.places[own], points[own]
            # A value that is flagged already gets its reason here, but only from a telling prediction.
            flagged, _ = among(rows, measure.aside)
            is_told = (found.odds[own][flagged] > GROSS) & (narrowest < TELLING)
            scores[flagged] = np.where(
                is_told, np.maximum(scores[flagged], np.nextafter(THRESHOLD, np.inf)), 0
            )
            kept = scores > LOWEST_KEPT
            told = Contradictions(place, evidence, model, wrong, rows[scores > THRESHOLD])
            found_here = measure.column, rows[kept], scores[kept], told.describe, evidence.panel.rows
            yield Suspects(*found_here, predicts=True, against=told.partner())


def _search(evidence: Evidence, model: ContextModel) -> Search:
    panel = evidence.panel
    has_model = np.isin(np.arange(len(panel.measures)), list(model.columns))

    def predict(block: slice) -> Ints:
        return np.arange(block.start, block.stop)[model.missed(evidence.rows(block))]

    def screen(rows: Ints) -> Ints:
        return rows[model.screened(evidence.rows(rows))]

    def look_into(rows: Ints) -> Suspicions:
        some = model.suspicions(evidence.rows(rows), panel.flagged(rows) & ~has_model[:, None])
        return some._replace(places=rows[some.places])

    def each(step: Callable[[Item], Outcome], parts: Sequence[Item], doing: str) -> list[Outcome]:
        return list(in_parallel(np.errstate(all="ignore")(step), parts, doing, len(parts)))

    def regrouped(parts: Sequence[Ints], cells: int) -> list[Ints]:
        rows = np.concatenate([panel.surveyed[:0], *parts])
        return [rows[block] for block in blocks(len(rows), max(cells // len(panel.measures), FEWEST_AT_ONCE))]

    spans = panel.blocks()
    with one_blas_thread(panel.values(spans[0])):
        missed = each(predict, spans, "Predicting")
        suspect = each(screen, regrouped(missed, SCREENED), "Screening")
        found = each(look_into, regrouped(suspect, LOOKED_INTO), "Weighing")
    return Search(evidence, model, Suspicions.joined(found))


CHECK = Check(
    kinds=("context",), seeks="values that their row contradicts", fit=fit, by_row=True, is_general=True
)
