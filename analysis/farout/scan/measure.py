"""A numeric column as the checks see it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from farout.arrays import Floats, Ints, no_rows, places_among, with_gaps
from farout.findings import Finding
from farout.wording import number


@dataclass(frozen=True, eq=False)
class Measure:
    """A column of numbers. A subclass may stand for numbers derived from columns, such as a duration."""

    name: str
    column: str  # the one that a finding names
    values: Floats
    aside: Ints = field(default_factory=no_rows)  # the rows that a check has flagged, in order
    void: Ints = field(default_factory=no_rows)  # those of them that hold no measurement at all

    @property
    def sources(self) -> tuple[str, ...]:
        """The columns that its values come from."""
        return (self.column,)

    def setting_aside(self, rows: Ints, *, are_void: bool) -> Self:
        void = np.union1d(self.void, rows) if are_void else self.void
        return replace(self, aside=np.union1d(self.aside, rows), void=void)

    @cached_property
    def all_trusted(self) -> Floats:
        """Kept, since it may be a copy of a long column."""
        return self.trusted()

    def trusted(self, rows: Ints | slice = slice(None)) -> Floats:
        """The values of these rows, with a gap for each that is set aside. It may be a view."""
        return self._without(rows, self.aside)

    def measured(self, rows: Ints | slice = slice(None)) -> Floats:
        """The same, with gaps only for the void ones, such as codes."""
        return self._without(rows, self.void)

    def _without(self, rows: Ints | slice, gaps: Ints) -> Floats:
        return with_gaps(self.values[rows], places_among(rows, gaps))

    def show(self, value: float, digits: int = 4) -> str:
        return number(value, digits)

    def finding(
        self,
        row: int,
        reason: str,
        kind: str,
        expected: float | None = None,
        suggested: float | None = None,
        evidence: tuple[str, ...] = (),
    ) -> Finding:
        return Finding.of(self.column, float(self.values[row]), reason, kind, expected, suggested, evidence)
