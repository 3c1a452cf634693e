"""What a row-wise method is given, and what it learns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from farout.arrays import Bools, Floats, in_blocks
from farout.findings import Finding
from farout.methods.rowwise.blame import OrdinaryRows
from farout.methods.rowwise.scaling import Scaling, by_pattern
from farout.stats.blas import one_blas_thread
from farout.wording import listing

CELLS_AT_ONCE = 1 << 20
FEWEST_AT_ONCE, MOST_AT_ONCE = 64, 8192  # rows

Remarks = dict[str, Bools | bool]  # what the user should know, and of which tables it is true


class Stack(NamedTuple):
    """Groups with as many rows as each other and the same varying columns, to be fitted in one go."""

    values: Floats  # tables × rows × columns
    names: Sequence[str]
    scaling: Scaling  # of the columns that vary
    all_groups: int  # how many groups the whole run has

    def scaled(self) -> Floats:
        return self.scaling(self.values)

    def named(self, chosen: Bools) -> str:
        """The names of the chosen columns, among those that vary."""
        return listing([self.names[column] for column in self.scaling.columns[chosen]])

    def measured(self, measure: Callable[[Floats], Floats]) -> Floats:
        """Apply `measure` to the scaled rows in blocks, and join its answers along their last axis."""
        _, rows, columns = self.values.shape
        size = min(max(CELLS_AT_ONCE // columns, FEWEST_AT_ONCE), MOST_AT_ONCE)
        found = in_blocks(lambda own: measure(self.scaling(self.values[:, own])), rows, size, "Scoring rows")
        return np.concatenate(list(found), axis=-1)


class Model(Protocol):
    def scores(self, scaled: Floats) -> Floats:
        """Tables × rows, for any rows of each table."""


class Learned(NamedTuple):
    model: Model | None  # None if a row's score depends on whether it took part in the fit
    scores: Floats  # tables × rows
    remarks: Remarks


@dataclass(frozen=True)
class RowFit:
    """What is kept of a fit, to score and explain any rows. It is small and pickles, for Spark."""

    names: Sequence[str]
    scaling: Scaling
    model: Model | None
    ordinary: Floats  # a stack of rows with low scores, the lowest first
    _explainers: dict[int, OrdinaryRows] = field(default_factory=dict)

    @np.errstate(over="ignore", invalid="ignore")
    def scores(self, stack: Floats) -> Floats:
        assert self.model is not None
        with one_blas_thread(stack):
            return self.model.scores(self.scaling(stack))

    @np.errstate(over="ignore", invalid="ignore")
    def explain(self, rows: Floats, table: int = 0) -> list[Finding]:
        if table not in self._explainers:
            scaling = self.scaling.part(slice(table, table + 1), slice(None))
            self._explainers[table] = OrdinaryRows(self.ordinary[table], self.names, scaling)
        return self._explainers[table].explain(rows)


def tie_remarks(stack: Stack, scores: Floats) -> Remarks:
    """What `iforest`, `lof` and `knn` say of ties in the columns and in the top scores."""
    remarks: Remarks = {
        "As their quartiles are equal, these were scaled by the median distance of the values that "
        f"differ from the median: {stack.named(tied)}.": (stack.scaling.tied == tied).all(axis=1)
        for tied, _ in by_pattern(stack.scaling.tied)
        if tied.any()
    }
    top = scores == scores.max(axis=1, keepdims=True)
    same = (stack.values == stack.values[np.arange(len(top)), top.argmax(axis=1), None]).all(axis=2)
    tied = (top.sum(axis=1) > 1) & (same | ~top).all(axis=1)
    return {**remarks, "The most unusual rows are tied, so they are flagged together or not at all.": tied}
