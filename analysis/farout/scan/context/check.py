"""Values that the rest of their row contradicts, and a second opinion on those far from their column."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from farout.arrays import Floats, Ints, blocks, no_rows
from farout.scan import extreme
from farout.scan.check import Check, Finder
from farout.scan.context.column import FEWEST
from farout.scan.context.model import Cells, ContextModel
from farout.scan.context.reasons import Contradictions
from farout.scan.context.witnesses import Witnesses
from farout.scan.panels import FEWEST_AT_ONCE, panels
from farout.scan.scan import LOWEST_KEPT, THRESHOLD, Scan
from farout.scoring.columns import GroupFits
from farout.scoring.scores import Scorer
from farout.scoring.slips import CROWD
from farout.scoring.suspects import Suspects
from farout.stats.blas import one_blas_thread
from farout.work import Item, over_columns

MOST_CATEGORIES = 20
WEIGHED = 1 << 17  # cells at a time: with fewer, the threads wait for each other
TELLING = 0.6  # a prediction with a larger spread, in the column's standard units, adds little to `extreme`


class Search(NamedTuple):
    """A panel's model, and the log odds of the cells that it has weighed, in order of row."""

    witnesses: Witnesses
    model: ContextModel
    found: Cells

    def in_column(self, place: int) -> tuple[Ints, Floats]:
        own = self.found.where(self.found.columns == place)
        return own.rows, own.values


def fit(scan: Scan) -> Finder:
    searches = list(_fitted(scan))
    return partial(_find, searches, extreme.refitted(scan, _strays(searches)))


def _fitted(scan: Scan) -> Iterator[Search]:
    categories = dict(sorted(list(scan.labels.items())[:MOST_CATEGORIES]))
    for panel in panels(scan) if scan.table.rows >= FEWEST else ():
        # Ties between columns go by their names, so that their order in the file plays no part.
        panel = replace(panel, measures=sorted(panel.measures, key=lambda measure: measure.name))
        surveyed = (witnesses := Witnesses(panel, categories)).rows(panel.surveyed)
        with one_blas_thread(surveyed.values), np.errstate(all="ignore"):
            if not (model := ContextModel.of(surveyed, panel.rows)).columns:
                continue
            misses = _misses(witnesses, model)
        yield _search(scan, witnesses, model.with_tails(misses), misses)


def _misses(witnesses: Witnesses, model: ContextModel) -> Cells:
    def find(block: slice) -> Cells:
        return model.misses(witnesses.rows(block)).among(np.arange(block.start, block.stop))

    return _in_parts(find, witnesses.panel.blocks(), "Predicting", witnesses.panel.rows)


def _search(scan: Scan, witnesses: Witnesses, model: ContextModel, misses: Cells) -> Search:
    def weigh(rows: Ints) -> Cells:
        return model.suspects(witnesses.rows(rows), panel.flagged(rows)).among(rows)

    panel = witnesses.panel
    rows = np.unique(misses.rows)
    parts = [rows[block] for block in blocks(len(rows), max(WEIGHED // len(panel.measures), FEWEST_AT_ONCE))]
    found = _in_parts(weigh, parts, "Weighing", len(rows))
    return Search(witnesses, model, found.where(np.argsort(found.rows, kind="stable")))


def _in_parts(step: Callable[[Item], Cells], parts: Sequence[Item], doing: str, rows: int) -> Cells:
    return Cells.joined(list(over_columns(np.errstate(all="ignore")(step), parts, doing, rows)))


def _strays(searches: Sequence[Search]) -> dict[str, Ints]:
    """By column: the errors that its fences let through, if they are many or no other column tells much."""
    found = {}
    for search in searches:
        for place, own in search.model.columns.items():
            measure, (rows, odds) = search.witnesses.panel.measures[place], search.in_column(place)
            if own.narrowest >= TELLING or not own.terms or np.count_nonzero(odds > 0) >= CROWD:
                found[measure.name] = np.setdiff1d(rows[odds > 0], measure.aside)
    return found


def _find(searches: Sequence[Search], fences: Mapping[str, GroupFits], scan: Scan) -> Iterator[Scorer]:
    # A wrong label is one error, and makes none of its row's numbers wrong.
    mislabelled = np.concatenate([no_rows(), *map(scan.flagged, scan.labels)])
    for search in searches:
        if scan.by_row:  # otherwise these are the fitted rows, which the fit has searched already
            witnesses = search.witnesses.on(scan)
            search = _search(scan, witnesses, search.model, _misses(witnesses, search.model))
        search = search._replace(found=search.found.where(~np.isin(search.found.rows, mislabelled)))
        for place in search.model.columns:
            yield _contradicted(scan, search, place)
    yield from extreme.scorers(fences, scan)


def _contradicted(scan: Scan, search: Search, place: int) -> Suspects:
    witnesses, model, found = search
    measure, own = witnesses.panel.measures[place], model.columns[place]
    rows, odds = search.in_column(place)
    is_flagged = np.isin(rows, measure.aside)
    # The odds level off once an error is certain, so the worst is told by how far out it lies.
    distance = np.abs(model.terms.scales[place][0].forward(measure.values[rows])).clip(1)
    scores = THRESHOLD + 2 * np.arcsinh(odds / 2) * np.where(odds > 0, np.sqrt(distance), 1)
    # A value that is flagged already gets its reason here, but only from a telling prediction.
    kept = (scores > LOWEST_KEPT) & bool(own.terms) & (~is_flagged | (own.narrowest < TELLING))
    rows, scores = rows[kept], scores[kept]
    told = Contradictions(place, witnesses, model, found.where(found.values > 0), rows[scores > THRESHOLD])
    return Suspects(
        measure.column,
        rows,
        scores,
        told.describe,
        witnesses.panel.rows,
        kind="context",
        predicts=True,
        explained=_borne_out(scan, search, place),
        against=told.partner(),
    )


def _borne_out(scan: Scan, search: Search, place: int) -> Ints:
    """The values beyond a column's fences that its model expects, as a long shore does a large lake."""
    name = search.witnesses.panel.measures[place].name
    if scan.spec.by or not len(far := extreme.far_rows(scan, name)):
        return no_rows()
    suspects, odds = search.in_column(place)
    with np.errstate(all="ignore"):
        return np.setdiff1d(far[search.model.expects(place, search.witnesses.rows(far))], suspects[odds > 0])


CHECK = Check(
    kinds=("context", "extreme"),
    seeks="values that their row contradicts",
    fit=fit,
    by_row=True,
    is_general=True,
)
