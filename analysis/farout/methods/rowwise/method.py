"""Methods that judge whole rows, in stacks of groups."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass

import numpy as np

from farout.arrays import Bools, Floats, Ints, blocks
from farout.findings import TOP_SCORE, Finding
from farout.methods.rowwise.blame import KIND, ordinary_rows
from farout.methods.rowwise.ellipsoid import MOST_COLUMNS
from farout.methods.rowwise.fit import Learned, Remarks, RowFit, Stack
from farout.methods.rowwise.scaling import Scaling, Spread, between_quartiles, by_pattern, sample
from farout.methods.rowwise.tail import FEWEST
from farout.scoring.block import Block
from farout.scoring.memory import require_room
from farout.scoring.method import Fitted, Method, Param, Settings, examined
from farout.scoring.scores import Scorer, Scores
from farout.spec import Spec
from farout.stats.blas import one_blas_thread
from farout.table import Table
from farout.table.groups import Groups, lay_out
from farout.wording import count, listing
from farout.work import advance

SEED = Param("seed", "the seed of the random draws", int, 0, least=0)
STACKED_ROWS = 1000  # a larger group is fitted alone
STACK = 1 << 15  # values in a stack of smaller ones
CORRELATED_ROWS = 2000  # enough to choose the column to plot another against


def too_few_for_a_tail(rows: int, columns: int) -> str | None:
    return f"it takes at least {FEWEST}" if rows < FEWEST else None


@dataclass(frozen=True, kw_only=True)
class RowMethod(Method):
    looks_at = "whole rows"

    fit: Callable[[Stack, Settings], Learned]
    spread: Spread = between_quartiles
    scaling_rows: int | None = None  # the spread comes from a sample of this many
    too_few: Callable[[int, int], str | None] = too_few_for_a_tail  # why so many rows and columns won't do
    takes_gaps: bool = False

    def run(self, table: Table, spec: Spec) -> Scores:
        scorer = self._fit_rows(table, spec)
        notes = [f"{count(scorer.gaps, 'row')} with gaps not scored"] if scorer.gaps else []
        return Scores(scorer.columns, [scorer], scorer.groups, scorer.columns, notes)

    def fit_sample(self, table: Table, spec: Spec) -> Fitted:
        scorer = self._fit_rows(table, spec)
        if any(fit.model is None for fit, _ in scorer.fits.values()):
            raise self.needs_all_rows()
        return Fitted(scorer.score)

    def _fit_rows(self, table: Table, spec: Spec) -> "FittedRows":
        names = examined(table, spec)
        values = [table.numbers(name).values for name in names]
        return FittedRows(names, values, Groups.of(table, spec.by), self, self.settings(spec.params))


class FittedRows(Scorer):
    column = None

    def __init__(
        self,
        names: Sequence[str],
        values: Sequence[Floats],
        groups: Groups,
        method: RowMethod,
        settings: Settings,
    ) -> None:
        require_room(method.name, len(groups.codes), len(names))
        self.columns, self.groups, self._values = names, groups, values
        self._takes_gaps = method.takes_gaps
        self.fits: dict[int, tuple[RowFit, int]] = {}  # each group's, and its place in that stack
        self._scores = np.full(len(groups.codes), np.nan)
        self._remarks: dict[str, list[int]] = defaultdict(list)
        usable, infinite = _usable_rows(values, method.takes_gaps)
        self.gaps = int(np.count_nonzero(~usable & ~infinite))
        with np.errstate(over="ignore", invalid="ignore"):  # values near the largest float
            for rows in _stacks(groups, usable, len(names)):
                advance("Fitting", len(self.fits) / groups.count)
                self._fit(rows, method, settings)
        self._scores[infinite] = TOP_SCORE
        self.judged = int(np.count_nonzero(~np.isnan(self._scores)))

    def _fit(self, rows: Ints, method: RowMethod, settings: Settings) -> None:
        """Fit the groups whose rows these are, as groups × rows."""
        size = rows.shape[1]
        whole = len(self._scores) == size
        values = np.array([column[None] if whole else column[rows] for column in self._values])
        values = values.transpose(1, 2, 0)
        drawn = sample(size, method.scaling_rows, settings["seed"]) if method.scaling_rows else slice(None)
        scalings = Scaling.of(values, method.spread, drawn)
        for varies, tables in by_pattern(np.isfinite(scalings.step)):
            part = values if len(tables) == len(values) else values[tables]
            stack = Stack(part, self.columns, scalings.part(tables, varies), self.groups.count)
            if why := method.too_few(size, int(varies.sum())):
                self._note(rows[tables], {f"Too few rows to judge: {why}.": True})
            elif not varies.any():
                self._note(rows[tables], {"Can't judge: all the rows are the same.": True})
            elif not varies.all() and (blank := np.isnan(part)[..., varies].all(axis=2)).any():
                for own, unjudged in zip(rows[tables], blank, strict=True):
                    self._fit(own[None, ~unjudged], method, settings)
            else:
                constant = listing([self.columns[column] for column in np.flatnonzero(~varies).tolist()])
                self._note(rows[tables], {f"Left out for not varying: {constant}.": not varies.all()})
                with one_blas_thread(part):
                    self._keep(rows[tables], stack, method.fit(stack, settings))

    def _keep(self, rows: Ints, stack: Stack, learned: Learned) -> None:
        self._scores[rows] = np.minimum(learned.scores, TOP_SCORE)
        self._note(rows, learned.remarks)
        fit = RowFit(self.columns, stack.scaling, learned.model, ordinary_rows(stack.values, learned.scores))
        self.fits |= {
            group: (fit, table) for table, group in enumerate(self.groups.codes[rows[:, 0]].tolist())
        }

    def _note(self, rows: Ints, remarks: Remarks) -> None:
        for remark, holds in remarks.items():
            if np.any(holds):
                self._remarks[remark] += self.groups.codes[rows[:, 0]][holds].ravel().tolist()

    def score(self, block: Block) -> Scores:
        """Of rows that took no part in the fit."""
        other, values = copy(self), [block.numbers(name) for name in self.columns]
        other.groups, other._values, other._scores = block.groups, values, np.full(block.table.rows, np.nan)
        usable, infinite = _usable_rows(values, self._takes_gaps)
        for group, members in block.groups.members():
            if group in self.fits and len(rows := members[usable[members]]):
                fit, table = self.fits[group]
                own = np.array([column[rows] for column in values]).T
                stack = np.broadcast_to(own, (len(fit.ordinary), *own.shape))  # a fit scores all its groups
                other._scores[rows] = np.minimum(fit.scores(stack)[table], TOP_SCORE)
        other._scores[infinite] = TOP_SCORE
        return Scores(self.columns, [other], block.groups, self.columns)

    def scores(self, rows: Ints | slice) -> Floats:
        return self._scores[rows]

    def explain(self, rows: Ints, threshold: float) -> list[Finding]:
        cells = np.array([column[rows] for column in self._values]).T
        infinite = np.isinf(cells)
        reasons = [
            Finding.of(self.columns[column], float(row[column]), "not scored", KIND)
            for row, column in zip(cells, infinite.argmax(axis=1), strict=True)
        ]
        by_group = defaultdict(list)
        for place in np.flatnonzero(~infinite.any(axis=1) & ~np.isnan(self._scores[rows])).tolist():
            by_group[self.groups.codes[rows[place]]].append(place)
        for group, places in by_group.items():
            fit, table = self.fits[group]
            where = f", in {self.groups.title(group)}" if self.groups.by else ""
            for place, why in zip(places, fit.explain(cells[places], table), strict=True):
                reasons[place] = why._replace(reason=why.reason + where)
        return reasons

    def remarks(self, threshold: float) -> Mapping[str, Sequence[int]]:
        return dict(sorted(self._remarks.items(), key=lambda remark: min(remark[1])))

    def partner(self, column: str) -> str | None:
        # An odd combination shows best against the column that moves most closely with this one.
        others = dict(zip(self.columns, self._values, strict=True))
        own = others.pop(column)
        return max(others, key=lambda other: _rank_correlation(own, others[other]), default=None)


def _rank_correlation(first: Floats, second: Floats) -> float:
    """Its absolute value, in evenly spaced rows."""
    pair = np.array([values[:: len(first) // CORRELATED_ROWS + 1] for values in (first, second)])
    pair = pair[:, np.isfinite(pair).all(axis=0)]
    if pair.shape[1] < 3:
        return 0
    ranks = [np.searchsorted(np.sort(values), values) for values in pair]
    with np.errstate(all="ignore"):
        return float(np.nan_to_num(abs(np.corrcoef(ranks)[0, 1])))


def _stacks(groups: Groups, usable: Bools, columns: int) -> Iterator[Ints]:
    """The usable rows of a few groups of one size at a time, as groups × rows."""
    rows = np.flatnonzero(usable)
    layout = lay_out(groups.codes[rows], groups.count)
    ordered = rows if layout.order is None else rows[layout.order]
    for run in layout.runs:
        if run.size:
            tables = ordered[run.span].reshape(-1, run.size)
            alone = run.size > STACKED_ROWS or columns > MOST_COLUMNS
            at_once = 1 if alone else max(STACK // (run.size * columns), 1)
            yield from (tables[part] for part in blocks(len(tables), at_once))


def _usable_rows(values: Sequence[Floats], takes_gaps: bool) -> tuple[Bools, Bools]:
    """The rows that a fit can use, and those that hold an infinity."""
    gaps, infinite = np.zeros(len(values[0]), np.int32), np.zeros(len(values[0]), bool)
    for column in values:
        if not np.isfinite(column).all():
            gaps += np.isnan(column)
            infinite |= np.isinf(column)
    return ~infinite & (gaps < len(values) if takes_gaps else gaps == 0), infinite
