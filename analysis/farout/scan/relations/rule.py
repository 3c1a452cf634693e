"""What formulas and bounds have in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from farout.arrays import Floats, Ints


class Rule(ABC):
    """It is small, and judges any block of rows. `values` has a line for each of the table's columns."""

    columns: Ints

    @property
    @abstractmethod
    def most_broken(self) -> float:
        """The share of the rows; with more, it is no rule."""

    @abstractmethod
    def excess(self, values: Floats) -> Floats:
        """Above 0 in each row that breaks it; NaN where it can't tell."""

    @abstractmethod
    def worded(self, names: Sequence[str]) -> str: ...

    def told(self, row: Floats) -> str | None:
        """What is wrong in a row, where that says more than the blamed cell's implied value does."""
        return None

    def implied(self, values: Floats) -> Floats:
        """For each of its columns, the value that would mend each row; NaN if there is no one value."""
        return np.full((len(self.columns), values.shape[1]), np.nan)

    def is_sharp(self, excess: Floats, rows: int) -> bool:
        """Whether breaks of these sizes, among so many rows, are more than the end of a tail."""
        return True
