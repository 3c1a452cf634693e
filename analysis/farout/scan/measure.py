"""A numeric column as the checks see it."""

from dataclasses import dataclass, field

import numpy as np

from farout.arrays import Floats, Ints, among, with_gaps
from farout.findings import Explanation
from farout.wording import number


def _no_rows() -> Ints:
    return np.empty(0, np.intp)


@dataclass(eq=False)
class Measure:
    """A column of numbers. A subclass may stand for numbers derived from columns, such as a duration."""

    name: str
    column: str  # the one that a finding names
    values: Floats
    aside: Ints = field(default_factory=_no_rows)  # the rows that a check has flagged, in order
    codes: Ints = field(default_factory=_no_rows)  # those of them that hold no measurement at all

    def set_aside(self, rows: Ints, *, as_codes: bool = False) -> None:
        self.aside = np.union1d(self.aside, rows)
        if as_codes:
            self.codes = np.union1d(self.codes, rows)

    def trusted(self, rows: Ints | slice = slice(None)) -> Floats:
        """The values of these rows, with a gap for each that is set aside. It may be a view."""
        return self._without(rows, self.aside)

    def measured(self, rows: Ints | slice = slice(None)) -> Floats:
        """The same, with gaps only for the codes."""
        return self._without(rows, self.codes)

    def _without(self, rows: Ints | slice, gaps: Ints) -> Floats:
        places, _ = among(rows, gaps)
        return with_gaps(self.values[rows], places)

    def show(self, value: float, digits: int = 4) -> str:
        return number(value, digits)

    def explanation(
        self,
        row: int,
        reason: str,
        kind: str,
        expected: float | None = None,
        suggested: float | None = None,
        evidence: tuple[str, ...] = (),
    ) -> Explanation:
        return Explanation(self.column, float(self.values[row]), reason, kind, expected, suggested, evidence)
