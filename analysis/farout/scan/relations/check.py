"""Breaks of a sum, a product, an order or a sign that nearly all rows obey."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from farout.arrays import Floats, Ints, no_rows
from farout.findings import Cause, Finding
from farout.scan.check import Check, Finder
from farout.scan.crowds.subpopulations import is_labelled
from farout.scan.error_model import Marginal
from farout.scan.measure import Measure
from farout.scan.panels import Panel, panels
from farout.scan.relations.blame import Breaks, blame
from farout.scan.relations.bounds import Bound, find_bounds
from farout.scan.relations.formulas import FEWEST, find_formulas
from farout.scan.relations.rule import Rule
from farout.scan.scan import THRESHOLD, Scan
from farout.scoring.scores import Scorer
from farout.scoring.suspects import Suspects
from farout.wording import count
from farout.work import in_parallel

FEW = 4  # so many breaks are allowed in a short table too
SHORT = 15  # rows for each of those
SMALL = 10  # times less than the median


@dataclass(frozen=True)
class BrokenRule:
    measure: Measure
    relation: Rule
    panel: Panel
    rule: str  # "a = b + c in 197 of 200 rows"
    others: Sequence[Measure]
    expected: Floats  # for each of `rows`; NaN where a bound is broken
    is_evident: np.ndarray  # that this is the wrong cell

    def describe(self, rows: Ints, places: Ints) -> list[Finding]:
        measure, told = self.measure, []
        evidence = tuple(other.column for other in self.others)
        for row, place in zip(rows.tolist(), places.tolist(), strict=True):
            cell, expected = f"{measure.name} is {measure.show(measure.values[row], 8)}", None
            if math.isnan(self.expected[place]):
                cell += "".join(
                    f" and {other.name} {other.show(other.values[row], 8)}" for other in self.others
                )
            else:
                expected = float(self.expected[place])
                cell += f", not {measure.show(expected, 8)}"
            whole = self.relation.told(self.panel.values(np.array([row]))[:, 0])
            cell = whole or cell
            suggested = expected if self.is_evident[place] else None
            told.append(measure.finding(row, f"{cell}: {self.rule}", "rule", expected, suggested, evidence))
        return told


class Relations(NamedTuple):
    panel: Panel
    surveyed: Floats
    rules: Sequence[Rule]  # that the surveyed rows suggest
    holding: Sequence[Breaks]  # those that hold in the whole table but for a few rows, with those rows


def fit(scan: Scan) -> Finder:
    return partial(_find, list(_learn(scan)))


def _find(learned: Sequence[Relations], scan: Scan) -> Iterator[Scorer]:
    for relations in learned:
        panel, found = relations.panel.on(scan), relations.holding
        if scan.by_row:  # otherwise these are the fitted rows, whose breaks the fit has counted already
            found = list(map(_sharp_ones, _breaks(panel, [known.rule for known in found]), found))
        else:
            yield Suspects.none(scan.table.rows)
        yield from _scorers(scan, relations, panel, found)
        for rule in (breaks.rule for breaks in found if not isinstance(breaks.rule, Bound)):
            yield from _vouched_for(scan, panel, rule)


def _vouched_for(scan: Scan, panel: Panel, formula: Rule) -> Iterator[Scorer]:
    """Where a formula holds, a rougher prediction from its own columns is no evidence against them."""
    names = [panel.measures[place].column for place in formula.columns]
    for name in names:
        if len(rows := scan.contradicted(name, by=names)):
            with np.errstate(all="ignore"):
                holds = formula.excess(panel.values(rows)) <= 0
            yield Suspects(name, no_rows(), np.empty(0), explained=rows[holds])


def _sharp_ones(breaks: Breaks, known: Breaks) -> Breaks:
    """Where the sample had no break to tell by, each is weighed as if it had been the one."""
    if len(known.rows):
        return breaks
    is_sharp = np.array([known.rule.is_sharp(one, known.judged) for one in breaks.excess[:, None]], bool)
    return breaks._replace(rows=breaks.rows[is_sharp], excess=breaks.excess[is_sharp])


def _learn(scan: Scan) -> Iterator[Relations]:
    for panel in panels(scan) if scan.table.rows >= FEWEST else ():
        with np.errstate(all="ignore"):
            surveyed = panel.values(panel.surveyed)
            rules: list[Rule] = [*find_formulas(surveyed), *_bounds(panel, surveyed)]
            holding = [
                breaks
                for breaks in _breaks(panel, rules)
                if _holds(breaks) and not _are_slight(panel, surveyed, breaks) and not _are_true(scan, breaks)
            ]
        yield Relations(panel, surveyed, rules, holding)


def _bounds(panel: Panel, surveyed: Floats) -> list[Bound]:
    """Without the signs of durations, which the check of dates judges."""
    is_derived = [len(measure.sources) > 1 for measure in panel.measures]
    return [own for own in find_bounds(surveyed) if len(own.columns) > 1 or not is_derived[own.columns[0]]]


def _are_slight(panel: Panel, surveyed: Floats, breaks: Breaks) -> bool:
    """Whether an order mostly fails by one step, among its smallest values.

    Then one column is merely the larger as a rule, and nothing keeps it so where both are small.
    """
    columns = breaks.rule.columns
    if not isinstance(breaks.rule, Bound) or len(columns) == 1 or not len(breaks.rows):
        return False
    upper, lower = panel.values(breaks.rows)[columns]
    step = max(Marginal.of(surveyed[column]).step for column in columns.tolist())
    is_small = np.abs(lower) < np.nanmedian(np.abs(surveyed[columns[0]])) / SMALL
    return bool(np.mean(is_small & (lower - upper < 1.5 * step)) > 1 / 2)


def _are_true(scan: Scan, breaks: Breaks) -> bool:
    """Whether a label explains the breaks, as `refund` does negative amounts."""
    return len(breaks.rows) > FEW and is_labelled(scan, breaks.rows)


def _holds(breaks: Breaks) -> bool:
    most = max(breaks.rule.most_broken * breaks.judged, min(FEW, breaks.judged / SHORT))
    return not len(breaks.rows) or (
        len(breaks.rows) <= most and breaks.rule.is_sharp(breaks.excess, breaks.judged)
    )


@np.errstate(all="ignore")
def _scorers(scan: Scan, relations: Relations, panel: Panel, found: Sequence[Breaks]) -> list[Scorer]:
    """The panel may have other rows than the relations, whose counts the scores and the reasons give."""
    if not (broken := [breaks for breaks in found if len(breaks.rows)]):
        return []
    known = {id(breaks.rule): breaks for breaks in relations.holding}
    rows = np.unique(np.concatenate([breaks.rows for breaks in broken]))
    blamed = blame(broken, relations.rules, rows, panel.values(rows), panel.flagged(rows), relations.surveyed)
    scorers = []
    for breaks, column, own, expected, is_evident in blamed:
        scorers.append(_scorer(panel, known[id(breaks.rule)], column, own, expected, is_evident))
        # Of cells that contradict each other one is to blame, so the others are no findings of `context`.
        for other in (panel.measures[place].column for place in breaks.rule.columns if place != column):
            cleared = np.setdiff1d(own, scan.flagged(other, but=["context"]))
            scorers.append(Suspects(other, no_rows(), np.empty(0), explained=cleared))
    return scorers


def _breaks(panel: Panel, rules: Sequence[Rule]) -> list[Breaks]:
    @np.errstate(all="ignore")
    def check(block: slice) -> list[tuple[Ints, Floats, int]]:
        values, found = panel.values(block), []
        for rule in rules:
            excess = rule.excess(values)
            rows = np.flatnonzero(excess > 0)
            found.append((block.start + rows, excess[rows], int(np.count_nonzero(~np.isnan(excess)))))
        return found

    spans, broken = panel.blocks() if rules else [], []
    by_block = list(in_parallel(check, spans, "Checking rules", len(spans)))
    for rule, parts in zip(rules, zip(*by_block, strict=True), strict=True):
        rows, excess, judged = zip(*parts, strict=True)
        broken.append(Breaks(rule, np.concatenate(rows), np.concatenate(excess), sum(judged)))
    return broken


def _scorer(
    panel: Panel, breaks: Breaks, column: int, rows: Ints, expected: Floats, evident: np.ndarray
) -> Scorer:
    rule, measure = breaks.rule, panel.measures[column]
    obeying = breaks.judged - len(breaks.rows)
    worded = rule.worded([other.name for other in panel.measures])
    stated = f"{worded} in {obeying:,} of {breaks.judged:,} rows"
    points = np.full(len(rows), THRESHOLD + math.log(obeying / max(len(breaks.rows), 1)))
    others = [panel.measures[other] for other in rule.columns.tolist() if other != column]
    describe = BrokenRule(measure, rule, panel, stated, others, expected, evident).describe
    cause = Cause(
        f"{worded}, but not in {count(len(breaks.rows), 'row')} of {breaks.judged:,}", is_shared=True
    )
    cause_of_many = cause if len(breaks.rows) > 1 else None
    return Suspects(
        measure.column,
        rows,
        points,
        describe,
        cause=cause_of_many,
        against=others[0].column if others else None,
    )


CHECK = Check(kinds=("rule",), seeks="breaks of a sum, order or sign", fit=fit, by_row=True)
