"""The recent analyses of one table, so that going back to one costs nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from farout.methods import find_method
from farout.result import Result, analyze
from farout.scoring.method import examined
from farout.spec import Spec
from farout.table import Table
from farout.views.overview import ColumnSummary, summarize
from farout.views.plot import first_column
from farout.views.ranking import Ranking


def without_threshold(spec: Spec) -> Spec:
    """What a fit depends on. Frozen fences are tied to their threshold."""
    return spec if spec.fences else replace(spec, threshold=None)


@dataclass(frozen=True)
class Overview:
    result: Result
    summaries: Sequence[ColumnSummary]


@dataclass(frozen=True)
class ColumnDetail:
    result: Result
    column: str
    ranking: Ranking


class Analyses:
    def __init__(self, table: Table) -> None:
        self.table = table
        self.readable = False  # until the table has been read and has something to examine
        self._fit = lru_cache(4)(self._analyze)
        self._ranking = lru_cache(2)(Ranking)

    def _analyze(self, spec: Spec) -> Result:
        # A method that needs no numbers finds out for itself whether there is anything to examine.
        if not self.readable and find_method(spec.method).looks_at != "everything":
            if not spec.label:
                examined(self.table, spec)
            self.readable = True
        result = analyze(self.table, spec)
        self.readable = True
        return result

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

    def detail(self, spec: Spec, column: str) -> ColumnDetail:
        """A look at one column: this one if it was examined, else the most troubled."""
        result = self.result(spec)
        column = column if column in result.columns else first_column(result)
        return ColumnDetail(
            result, column, self._ranking(self._undecided(spec), column).decided(result.verdicts)
        )
