"""A code for a missing value, such as -999, and its findings."""

from functools import partial
from typing import NamedTuple

import numpy as np

from farout.arrays import Floats, Ints, rows_between
from farout.findings import Cause, Finding
from farout.scoring.suspects import Suspects

SCORES = (6.0, 25.0)  # of the nearest codes and the farthest, so that a wild value stays above them


class Code(NamedTuple):
    column: str
    low: float  # near-equal values, as single precision gives, are one code
    high: float
    remoteness: float  # its gap from the column's values, in their spreads
    reason: str

    def cells(self, values: Floats, rows: Ints | None = None) -> Suspects:
        """The cells that hold it, unless the `rows` are known."""
        rows = rows_between(values, self.low, self.high) if rows is None else rows
        scores = np.broadcast_to(np.fmin(SCORES[0] + self.remoteness, SCORES[1]), len(rows))
        describe, cause = partial(self._describe, values), Cause(self._reason, "blank")
        return Suspects(self.column, rows, scores, describe, len(rows), kind="code", cause=cause)

    @property
    def _reason(self) -> str:
        return f"{self.reason}: a code for a missing value"

    def _describe(self, values: Floats, rows: Ints, places: Ints) -> list[Finding]:
        return [Finding.of(self.column, value, self._reason, "code") for value in values[rows].tolist()]
