"""Scores of methods that judge each column apart: a row is as unusual as its most unusual cell."""

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from farout.arrays import Bools, Floats, Ints, blocks, scratch
from farout.scoring.base import INFINITE, Explanation, Hits, Scores
from farout.scoring.groups import Groups
from farout.scoring.slips import likely_swap
from farout.wording import listing
from farout.work import in_parallel

Limits = tuple[Floats, Floats]


class JudgedColumn(ABC):
    name: str
    values: Floats
    judged: int  # how many values were scored

    @abstractmethod
    def scores(self, rows: Ints | slice) -> Floats: ...

    @abstractmethod
    def above(self, cut: float) -> tuple[Ints, Floats]:
        """The rows that score above the cut, and their scores."""

    @abstractmethod
    def reasons(self, rows: Ints, cut: float) -> list[str]: ...

    @abstractmethod
    def remarks(self, cut: float) -> Mapping[str, Sequence[int]]:
        """What the user should know, and the groups of which it is true."""

    def are_codes(self, rows: Ints) -> Bools:
        return np.zeros(len(rows), bool)

    def usual(self, cut: float) -> Limits | None:
        """Each group's usual range, where there is one."""
        return None

    def fences(self, cut: float) -> Limits | None:
        return None

    def bounds(self, cut: float) -> Limits | None:
        """The fences but for rounding, without a pass over the rows."""
        return None


def nothing_to_judge(matrix: Floats, fewest: int) -> tuple[str, Bools]:
    """Why no method can find anything in some of these groups of equal size, and in which."""
    if matrix.shape[1] < fewest:
        return f"too few values to judge (under {fewest}), so not scored", np.ones(len(matrix), bool)
    constant = (matrix[:, 0] == matrix[:, -1]) & (fewest > 1)
    if constant.any():
        constant &= matrix.min(axis=1) == matrix.max(axis=1)
    return "every value is the same, so none stands out", constant


@dataclass(eq=False)
class CellScores(Scores):
    parts: Sequence[JudgedColumn]
    groups: Groups

    def __post_init__(self) -> None:
        self.columns = [part.name for part in self.parts]

    def only(self, column: str) -> "CellScores":
        return CellScores([self.parts[self.columns.index(column)]], self.groups)

    def of_rows(self) -> Floats:
        return self._highest

    @cached_property
    def _highest(self) -> Floats:
        highest = scratch(len(self.groups.codes))

        def fill(block: slice) -> None:
            highest[block] = np.nan
            for part in self.parts:
                np.fmax(highest[block], part.scores(block), out=highest[block])

        spans = list(blocks(len(highest), 1 << 18))
        list(in_parallel(fill, spans, "Scoring", len(spans)))
        return highest

    def judged(self) -> int:
        return sum(part.judged for part in self.parts)

    def above(self, cut: float) -> Hits:
        found = in_parallel(lambda part: part.above(cut), self.parts, "Flagging", len(self.parts))
        rows, scores = zip(*found, strict=True)
        columns = np.repeat(np.arange(len(rows), dtype=np.int32), [len(some) for some in rows])
        return Hits(np.concatenate(rows), columns, np.concatenate(scores))

    def among(self, rows: Ints, cut: float) -> Hits:
        scores = np.array([part.scores(rows) for part in self.parts])
        columns, places = np.nonzero(scores > cut)
        hits = Hits(rows[places], columns, scores[columns, places])
        return hits[np.argsort(-hits.scores, kind="stable")]

    def fences(self, cut: float, *, rough: bool = False) -> Mapping[str, Limits]:
        found = {part.name: part.bounds(cut) if rough else part.fences(cut) for part in self.parts}
        return {name: limits for name, limits in found.items() if limits}

    def are_codes(self, hits: Hits) -> Bools:
        found = np.zeros(len(hits), bool)
        for column, part in enumerate(self.parts):
            these = hits.columns == column
            found[these] = part.are_codes(hits.rows[these])
        return found

    def explain(self, hits: Hits, cut: float) -> list[Explanation]:
        explanations: dict[int, Explanation] = {}
        for column in np.unique(hits.columns):
            part, places = self.parts[column], np.flatnonzero(hits.columns == column)
            rows = hits.rows[places]
            found = zip(places.tolist(), part.values[rows].tolist(), part.reasons(rows, cut), strict=True)
            for place, value, reason in found:
                explanations[place] = Explanation(part.name, value, INFINITE if math.isinf(value) else reason)
        for place, swap in self._swaps(hits, cut).items():
            cell = explanations[place]
            explanations[place] = Explanation(
                cell.column, cell.value, f"{cell.reason.split('; ')[0]}; {swap}"
            )
        return [explanations[place] for place in range(len(hits))]

    def _swaps(self, hits: Hits, cut: float) -> dict[int, str]:
        """Hints for the cells whose row has another cell out of its range, with which they may be swapped."""
        usual = {part.name: (part, limits) for part in self.parts if (limits := part.usual(cut))}
        group = self.groups.codes[hits.rows]
        astray = np.zeros(len(hits), int)
        for part, (low, high) in usual.values():
            astray += (part.values[hits.rows] < low[group]) | (part.values[hits.rows] > high[group])
        swaps = {}
        for place in np.flatnonzero(astray == 2).tolist():
            row, own = hits.rows[place], group[place]
            values = {name: float(part.values[row]) for name, (part, _) in usual.items()}
            ranges = {name: (float(low[own]), float(high[own])) for name, (_, (low, high)) in usual.items()}
            if swap := likely_swap(self.columns[hits.columns[place]], values, ranges):
                swaps[place] = swap
        return swaps

    def notes(self, cut: float) -> list[str]:
        subjects = defaultdict(list)
        for part in self.parts:
            for remark, groups in part.remarks(cut).items():
                if groups:
                    subjects[remark, self.groups.mention(sorted(groups))].append(part.name)
        return [f"{listing(names)}{where}: {remark}" for (remark, where), names in subjects.items()]
