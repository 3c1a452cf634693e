"""Methods that judge whole rows, a group at a time."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from farout.arrays import Bools, Floats, Ints
from farout.findings import TOP_SCORE, Explanation
from farout.scoring.memory import require_room
from farout.scoring.method import Method, Settings, examined
from farout.scoring.scores import Scorer, Scores
from farout.spec import Spec
from farout.stats.association import association
from farout.table import Table
from farout.table.groups import Groups
from farout.wording import count
from farout.work import advance


@dataclass(frozen=True)
class Blame:
    column: int  # the one most to blame
    reason: str


@dataclass(frozen=True)
class RowFit:
    scores: Floats  # NaN where a row can't be judged
    explain: Callable[[Ints], Sequence[Blame]]  # called only for the rows that are shown
    remarks: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class RowMethod(Method):
    """Judges whole rows. `fit` gets one group's rows × columns, with NaN for gaps only if `takes_gaps`."""

    looks_at = "whole rows"

    fit: Callable[[Floats, Sequence[str], Settings], RowFit]
    takes_gaps: bool = False

    def run(self, table: Table, spec: Spec) -> Scores:
        names = examined(table, spec)
        groups, values = Groups.of(table, spec.by), [table.numbers(name).values for name in names]
        scorer = FittedRows(names, values, groups, self, self.settings(spec.params))
        notes = [f"{count(scorer.gaps, 'row')} with gaps not scored"] if scorer.gaps else []
        return Scores(names, [scorer], groups, names, notes)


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
        self._scores = np.full(len(groups.codes), np.nan)
        self._fits: dict[int, tuple[Ints, RowFit]] = {}
        usable, infinite = _usable_rows(values, method.takes_gaps)
        self.gaps = int(np.count_nonzero(~usable & ~infinite))
        for done, (group, members) in enumerate(groups.members()):
            advance("Fitting", done / groups.count)
            if len(rows := members[usable[members]]):
                whole = len(rows) == len(usable)
                matrix = np.array([column if whole else column[rows] for column in values]).T
                with np.errstate(over="ignore", invalid="ignore"):  # values near the largest float
                    fit = method.fit(matrix, names, settings)
                self._scores[rows], self._fits[group] = np.minimum(fit.scores, TOP_SCORE), (rows, fit)
        self._scores[infinite] = TOP_SCORE
        self.judged = int(np.count_nonzero(~np.isnan(self._scores)))

    def scores(self, rows: Ints | slice) -> Floats:
        return self._scores[rows]

    @np.errstate(over="ignore", invalid="ignore")
    def explain(self, rows: Ints, cut: float) -> list[Explanation]:
        cells = np.array([column[rows] for column in self._values]).T
        infinite = np.isinf(cells)
        blames = [Blame(column, "not scored") for column in infinite.argmax(axis=1).tolist()]
        by_group = defaultdict(list)
        for place in np.flatnonzero(~infinite.any(axis=1) & ~np.isnan(self._scores[rows])).tolist():
            by_group[self.groups.codes[rows[place]]].append(place)
        for group, places in by_group.items():
            members, fit = self._fits[group]
            where = f", in {self.groups.title(group)}" if self.groups.by else ""
            for place, blame in zip(places, fit.explain(np.searchsorted(members, rows[places])), strict=True):
                blames[place] = Blame(blame.column, blame.reason + where)
        return [
            Explanation(self.columns[blame.column], float(row[blame.column]), blame.reason, "row")
            for row, blame in zip(cells, blames, strict=True)
        ]

    def remarks(self, cut: float) -> Mapping[str, Sequence[int]]:
        subjects = defaultdict(list)
        for group in sorted(self._fits):
            for remark in self._fits[group][1].remarks:
                subjects[remark].append(group)
        return subjects

    def partner(self, column: str) -> str | None:
        # An odd combination shows best against the column that moves most closely with this one.
        others = dict(zip(self.columns, self._values, strict=True))
        own = others.pop(column)
        return max(others, key=lambda other: association(own, others[other]), default=None)


def _usable_rows(values: Sequence[Floats], takes_gaps: bool) -> tuple[Bools, Bools]:
    """The rows that a fit can use, and those that hold an infinity."""
    gaps, infinite = np.zeros(len(values[0]), np.int32), np.zeros(len(values[0]), bool)
    for column in values:
        if not np.isfinite(column).all():
            gaps += np.isnan(column)
            infinite |= np.isinf(column)
    return ~infinite & (gaps < len(values) if takes_gaps else gaps == 0), infinite
