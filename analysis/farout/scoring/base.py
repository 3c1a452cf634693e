"""What scoring gives: everything about a fit that does not depend on the threshold."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from farout.arrays import Bools, Floats, Ints
from farout.scoring.groups import Groups

TOP_SCORE = 1e30  # what an infinite value scores, so that scores stay finite
INFINITE = "the value is infinite"


@dataclass(frozen=True)
class Hits:
    """Cells that score above a cut. A row-wise method has one for each row."""

    rows: Ints  # from 0
    columns: Ints  # places in Scores.columns; -1 until `explain` has chosen the one to blame
    scores: Floats

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: slice | np.ndarray) -> "Hits":
        return Hits(self.rows[which], self.columns[which], self.scores[which])


@dataclass(frozen=True)
class Explanation:
    column: str
    value: float | str
    reason: str


class Scores(ABC):
    columns: Sequence[str]
    groups: Groups

    @abstractmethod
    def of_rows(self) -> Floats:
        """A score for each row, NaN where there is none."""

    @abstractmethod
    def explain(self, hits: Hits, cut: float) -> list[Explanation]: ...

    @abstractmethod
    def notes(self, cut: float) -> list[str]: ...

    def above(self, cut: float) -> Hits:
        scores = self.of_rows()
        rows = np.flatnonzero(scores > cut)
        return Hits(rows, np.full(len(rows), -1), scores[rows])

    def among(self, rows: Ints, cut: float) -> Hits:
        """The hits in a few rows, with no pass over the others."""
        scores = self.of_rows()[rows]
        return Hits(rows, np.full(len(rows), -1), scores)[scores > cut]

    def are_codes(self, hits: Hits) -> Bools:
        """Which hits look like codes for a missing value."""
        return np.zeros(len(hits), bool)

    def judged(self) -> int:
        """How many values or rows were scored."""
        return int(np.count_nonzero(~np.isnan(self.of_rows())))

    def fences(self, cut: float, *, rough: bool = False) -> Mapping[str, tuple[Floats, Floats]]:
        """For each column, each group's two fences (NaN if unjudged). Empty for a method with none.

        Rough fences may be off in the last digits, and cost no pass over the rows.
        """
        return {}
