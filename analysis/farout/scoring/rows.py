"""Runs a row-wise method on each group."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from farout.arrays import Bools, Floats, Ints
from farout.memory import require_room
from farout.scoring.base import INFINITE, TOP_SCORE, Explanation, Hits, Scores
from farout.scoring.groups import Groups
from farout.scoring.method import RowFit, RowMethod, Settings
from farout.wording import count
from farout.work import advance


class RowScores(Scores):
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
        self._gaps = int(np.count_nonzero(~usable & ~infinite))
        for done, (group, members) in enumerate(groups.members()):
            advance("Fitting", done / groups.count)
            if len(rows := members[usable[members]]):
                whole = len(rows) == len(usable)
                matrix = np.array([column if whole else column[rows] for column in values]).T
                with np.errstate(over="ignore", invalid="ignore"):  # values near the largest float
                    fit = method.fit(matrix, names, settings)
                self._scores[rows], self._fits[group] = np.minimum(fit.scores, TOP_SCORE), (rows, fit)
        self._scores[infinite] = TOP_SCORE

    def of_rows(self) -> Floats:
        return self._scores

    @np.errstate(over="ignore", invalid="ignore")
    def explain(self, hits: Hits, cut: float) -> list[Explanation]:
        cells = np.array([column[hits.rows] for column in self._values]).T
        infinite = np.isinf(cells)
        blamed = infinite.argmax(axis=1)
        reasons = [INFINITE if any_infinite else "not scored" for any_infinite in infinite.any(axis=1)]
        by_group = defaultdict(list)
        for place in np.flatnonzero(~infinite.any(axis=1) & ~np.isnan(self._scores[hits.rows])).tolist():
            by_group[self.groups.codes[hits.rows[place]]].append(place)
        for group, places in by_group.items():
            rows, fit = self._fits[group]
            where = f", in {self.groups.title(group)}" if self.groups.by else ""
            for place, blame in zip(
                places, fit.explain(np.searchsorted(rows, hits.rows[places])), strict=True
            ):
                blamed[place], reasons[place] = blame.column, blame.reason + where
        values = cells[np.arange(len(hits)), blamed].tolist()
        return list(map(Explanation, [self.columns[column] for column in blamed], values, reasons))

    def notes(self, cut: float) -> list[str]:
        subjects = defaultdict(list)
        for group in sorted(self._fits):
            for remark in self._fits[group][1].remarks:
                subjects[remark].append(group)
        notes = [
            f"Rows{self.groups.mention(groups)}: {remark}" if self.groups.by else remark
            for remark, groups in subjects.items()
        ]
        return notes + [f"{count(self._gaps, 'row')} with gaps not scored"] * bool(self._gaps)


def _usable_rows(values: Sequence[Floats], takes_gaps: bool) -> tuple[Bools, Bools]:
    """The rows that a fit can use, and those that hold an infinity."""
    gaps, infinite = np.zeros(len(values[0]), np.int32), np.zeros(len(values[0]), bool)
    for column in values:
        if not np.isfinite(column).all():
            gaps += np.isnan(column)
            infinite |= np.isinf(column)
    return ~infinite & (gaps < len(values) if takes_gaps else gaps == 0), infinite
