"""A table under study: remembers recent fits, so that going back to one costs nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from farout.methods import find_method
from farout.result import Result, analyze
from farout.scoring.method import ColumnMethod, SeriesMethod
from farout.scoring.run import examined
from farout.spec import Spec
from farout.table import Table
from farout.views.ladder import Ladder
from farout.views.overview import ColumnSummary, summarize
from farout.views.plot import first_column


def judges_columns_apart(method: str) -> bool:
    return isinstance(find_method(method), ColumnMethod | SeriesMethod)


def without_threshold(spec: Spec) -> Spec:
    """What a fit depends on. Frozen fences are tied to their threshold."""
    return spec if spec.fences else replace(spec, threshold=None)


@dataclass(frozen=True)
class Overview:
    result: Result
    summaries: Sequence[ColumnSummary]


@dataclass(frozen=True)
class Closeup:
    result: Result
    column: str
    ladder: Ladder


class Study:
    def __init__(self, table: Table) -> None:
        self.table = table
        self.readable = False  # until the table has been read and has something to examine
        self._fit = lru_cache(4)(self._analyze)
        self._ladder = lru_cache(2)(Ladder)

    def _analyze(self, spec: Spec) -> Result:
        if not self.readable and not spec.label:
            examined(self.table, spec)
        self.readable = True
        return analyze(self.table, spec)

    def _undecided(self, spec: Spec) -> Result:
        return self._fit(replace(without_threshold(spec), verdicts=()))

    def result(self, spec: Spec) -> Result:
        result = self._undecided(spec).decided(spec.verdicts)
        return result if spec.threshold is None else result.at(spec.threshold)

    def overview(self, spec: Spec) -> Overview:
        result = self.result(spec)
        return Overview(result, summarize(result))

    def whole_rows(self, spec: Spec) -> tuple[int, str]:
        """How many rows a row-wise method flags, and the top one's reason."""
        result = self.result(spec)
        return result.flagged_rows, "".join(finding.reason for finding in result.top(1))

    def closeup(self, spec: Spec, column: str) -> Closeup:
        """A look at one column: this one if it was examined, else the most troubled."""
        result = self.result(spec)
        column = column if column in result.columns else first_column(result)
        return Closeup(result, column, self._ladder(self._undecided(spec), column).decided(result.verdicts))
