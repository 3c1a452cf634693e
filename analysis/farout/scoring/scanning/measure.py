"""A numeric column as the checks see it."""

from dataclasses import dataclass, field

import numpy as np

from farout.arrays import Floats, Ints, scratch
from farout.findings import Explanation
from farout.wording import number


@dataclass(eq=False)
class Measure:
    """A column of numbers. A subclass may stand for numbers derived from columns, such as a duration."""

    name: str
    column: str  # the one that a finding names
    values: Floats
    aside: Ints = field(default_factory=lambda: np.empty(0, np.intp))  # rows that a check flagged, in order

    def set_aside(self, rows: Ints) -> None:
        self.aside = np.union1d(self.aside, rows)

    def trusted(self, rows: Ints | slice = slice(None)) -> Floats:
        """The values of these rows, with a gap for each that is set aside. It may be a view."""
        values = self.values[rows]
        if isinstance(rows, slice):
            start, stop, _ = rows.indices(len(self.values))
            places = self.aside[slice(*self.aside.searchsorted([start, stop]))] - start
        else:
            places = np.flatnonzero(np.isin(rows, self.aside))
        if not len(places):
            return values
        trusted = scratch(len(values))
        trusted[:] = values
        trusted[places] = np.nan
        return trusted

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
