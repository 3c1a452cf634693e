"""Methods that judge each value against the rest of its column, or of its group."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from farout.arrays import Floats
from farout.scan.measure import Measure
from farout.scoring.codes import Codes, coded_rows, fills, piles_in
from farout.scoring.columns import ColumnFit, FittedColumn
from farout.scoring.frozen import frozen_column
from farout.scoring.matrices import nothing_to_judge, padded, sorted_groups
from farout.scoring.method import Method, Settings, examined
from farout.scoring.scores import Scores
from farout.spec import Spec
from farout.table import Table
from farout.table.groups import Groups
from farout.work import in_parallel


@dataclass(frozen=True, kw_only=True)
class ColumnMethod(Method):
    """Judges each value against the rest of its column.

    `fit` gets groups of equal size at once, so that many small groups cost no more than one large one:
    a matrix with a row for each group, finite and sorted. It may be larger than memory, and the fit must
    not keep it. Beside the parameters, the settings hold `samples`: the columns times groups examined.
    """

    looks_at = "each column"
    by_column = True

    fit: Callable[[Floats, Settings], ColumnFit]
    fewest: int = 3  # smaller groups are reported as too small to judge
    fenced: bool = True
    reads: tuple[float, ...] = ()  # if given, only the ends and these quantiles need be in place
    padded: bool = False  # it also takes groups of about one size, filled up with inf, which saves calls

    def run(self, table: Table, spec: Spec) -> Scores:
        names = examined(table, spec)
        groups = Groups.of(table, spec.by)
        values = {name: table.numbers(name).values for name in names}
        return Scores(names, self.scorers(values, groups, spec), groups, names)

    def scorers(self, columns: Mapping[str, Floats], groups: Groups, spec: Spec) -> list[FittedColumn]:
        if spec.fences:
            cut = self.threshold.cut(spec.threshold or 0)
            return [frozen_column(name, values, groups, spec, cut) for name, values in columns.items()]
        settings = dict(self.settings(spec.params))
        settings["samples"] = (settings.get("among") or len(columns)) * groups.count
        _ = groups.layout  # once, before the threads share it

        def fit(name: str) -> FittedColumn:
            return self._fit_column(name, columns[name], groups, settings)

        return list(in_parallel(fit, columns, "Fitting", len(columns)))

    def _fit_column(self, name: str, values: Floats, groups: Groups, settings: Settings) -> FittedColumn:
        judgeable = []
        unjudged: defaultdict[str, list[int]] = defaultdict(list)
        for members, matrix in sorted_groups(values, groups, self.reads):
            remark, applies = nothing_to_judge(matrix, self.fewest)
            unjudged[remark] += members[applies].tolist()
            if matrix.shape[1] >= self.fewest:
                judgeable.append((members, matrix))
        with np.errstate(over="ignore", invalid="ignore"):  # values near the largest float
            alike = padded(judgeable) if self.padded else judgeable
            batches = [(members, self.fit(matrix, settings)) for members, matrix in alike]
        judged = sum(matrix.size for _, matrix in judgeable)
        return FittedColumn(name, values, groups, batches, unjudged, judged, fenced=self.fenced)


class CodeAwareMethod(ColumnMethod):
    """First finds the codes for a missing value that each column shows by itself, and fits the rest."""

    def run(self, table: Table, spec: Spec) -> Scores:
        names, groups = examined(table, spec), Groups.of(table, spec.by)
        measures = {name: Measure(name, name, table.numbers(name).values) for name in names}

        def find(name: str) -> list[Codes]:
            values = measures[name].values
            found = coded_rows(values, piles_in(values), [groups.codes] if groups.by else [])
            return [Codes.of(name, values, rows, pile, fills(pile.value, len(rows))) for pile, rows in found]

        codes = [scorer for found in in_parallel(find, names, "Checking", len(names)) for scorer in found]
        for scorer in codes:
            measures[scorer.column or ""].set_aside(scorer.rows)
        # Frozen fences alone decide what is flagged, though what they flag may be known for a code.
        scorers = [*([] if spec.fences else codes), *self.beside_codes(measures, groups, spec)]
        return Scores(names, scorers, groups, names)

    def beside_codes(self, measures: Mapping[str, Measure], groups: Groups, spec: Spec) -> list[FittedColumn]:
        """The scorers of columns whose codes are set aside."""
        values = {name: own.values if spec.fences else own.trusted() for name, own in measures.items()}
        scorers = self.scorers(values, groups, spec)
        for scorer, measure in zip(scorers, measures.values(), strict=True):
            scorer.exclude(np.unique(measure.values[measure.aside]).tolist())
        return scorers
