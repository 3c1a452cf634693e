"""The scores of the few cells that are worth one, as most checks give them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from farout.arrays import Bools, Floats, Ints, among, no_rows
from farout.findings import Cause, Event, Finding
from farout.scoring.displays import ExpectedBand
from farout.scoring.scores import EXCUSED, Scorer
from farout.table.groups import Groups


@dataclass(eq=False)
class Suspects(Scorer):
    """Its functions must pickle, so they are a module's functions, bound with `functools.partial`."""

    column: str | None
    rows: Ints  # in order
    row_scores: Floats
    # Words the findings of some of `rows`, given with their places among them. It is called only when needed.
    describe: Callable[[Ints, Ints], list[Finding]] | None = None
    judged: int = 0
    clear_score: float = np.nan  # of every other row
    kind: str = ""  # needed for codes, and where a check gives several kinds
    predicts: bool = False
    cause: Cause | None = None  # of its findings or, if it has none, of the `explained` cells
    # Cells that are far from their column, but that this check shows to be right for their row or moment.
    explained: Ints = field(default_factory=no_rows)
    against: str | None = None  # the column against which a chart shows these best
    find_events: Callable[[float], Sequence[Event]] | None = None
    series: Groups | None = None
    find_course: Callable[[int, float], ExpectedBand | None] | None = None

    @classmethod
    def none(cls, judged: int, clear_score: float = np.nan) -> "Suspects":
        """For a check that applied, and found nothing to score."""
        return cls(None, no_rows(), np.empty(0), judged=judged, clear_score=clear_score)

    def scores(self, rows: Ints | slice) -> Floats:
        size = rows.stop - rows.start if isinstance(rows, slice) else len(rows)
        scores = np.full(size, self.clear_score)
        places, own = among(rows, self.rows)
        scores[places] = self.row_scores[own]
        return scores

    def above(self, threshold: float) -> tuple[Ints, Floats]:
        return self.rows[self.row_scores > threshold], self.row_scores[self.row_scores > threshold]

    def explain(self, rows: Ints, threshold: float) -> list[Finding]:
        return self.describe(rows, self.rows.searchsorted(rows)) if self.describe else []

    def excusing(self, rows: Ints) -> "Suspects":
        return replace(
            self, row_scores=np.minimum(self.row_scores, np.where(np.isin(self.rows, rows), EXCUSED, np.inf))
        )

    def unflagged(self) -> Ints:
        return self.explained

    def parts(self, rows: Ints) -> Ints:
        """Each code is a problem. A check gives all the cells of one code one score."""
        if self.kind != "code":
            return super().parts(rows)
        return np.unique(self.scores(rows), return_inverse=True)[1]

    def codes(self, threshold: float) -> Ints:
        return self.above(threshold)[0] if self.kind == "code" else no_rows()

    def are_codes(self, rows: Ints) -> Bools:
        return np.full(len(rows), self.kind == "code")

    def events(self, threshold: float) -> Sequence[Event]:
        return self.find_events(threshold) if self.find_events else ()

    def partner(self, column: str) -> str | None:
        return self.against

    def course(self, row: int, threshold: float) -> ExpectedBand | None:
        return self.find_course(row, threshold) if self.find_course else None
