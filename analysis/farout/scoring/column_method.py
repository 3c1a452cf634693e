"""Methods that judge each value against the rest of its column, or of its group."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from farout.arrays import Floats, no_rows, with_gaps
from farout.scoring.block import Block
from farout.scoring.codes import Code
from farout.scoring.columns import ColumnFit, GroupFits, ScoredColumn
from farout.scoring.frozen import frozen_fits
from farout.scoring.matrices import nothing_to_judge, padded, sorted_groups
from farout.scoring.method import Fitted, Method, Settings, examined
from farout.scoring.scores import Scores
from farout.scoring.slips import decimals_of
from farout.scoring.suspects import Suspects
from farout.spec import Spec
from farout.table import Table
from farout.table.groups import Groups
from farout.work import over_columns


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
    # If given, it finds a column's codes for a missing value, which are flagged and left out of the fit.
    find_codes: Callable[[str, Floats, Groups], list[Code]] | None = None

    def run(self, table: Table, spec: Spec) -> Scores:
        names = examined(table, spec)
        block = Block(table, Groups.of(table, spec.by))
        return self._fitted(block, names, spec).score(block)

    def fit_sample(self, table: Table, spec: Spec) -> Fitted:
        names = examined(table, spec)
        return self._fitted(Block(table, Groups.of(table, spec.by)), names, spec)

    def _fitted(self, block: Block, names: Sequence[str], spec: Spec) -> Fitted:
        def find(name: str) -> list[Code]:
            return self.find_codes(name, block.numbers(name), block.groups) if self.find_codes else []

        codes = dict(zip(names, over_columns(find, names, "Checking", len(block.groups.codes)), strict=True))
        if spec.fences:
            return Fitted(
                partial(_score_by_fences, codes, spec, self.threshold.as_score(spec.threshold or 0))
            )
        values = {name: _without_codes(block.numbers(name), codes[name])[0] for name in names}
        fits = self.fit_columns(values, block.groups, spec)
        return Fitted(
            partial(_score, codes, {name: fits[name].excluding(_ends(codes[name])) for name in names})
        )

    def fit_columns(self, columns: Mapping[str, Floats], groups: Groups, spec: Spec) -> dict[str, GroupFits]:
        settings = dict(self.settings(spec.params))
        settings["samples"] = (settings.get("among") or len(columns)) * groups.count
        _ = groups.layout  # once, before the threads share it

        fit = partial(self._fit_column, groups=groups, settings=settings)
        fits = over_columns(fit, columns.values(), "Fitting", len(groups.codes))
        return dict(zip(columns, fits, strict=True))

    def _fit_column(self, values: Floats, groups: Groups, settings: Settings) -> GroupFits:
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
        return GroupFits(batches, unjudged, judged, self.fenced, decimals_of(values))


def _score(codes: Mapping[str, Sequence[Code]], fits: Mapping[str, GroupFits], block: Block) -> Scores:
    coded, columns = [], []
    for name, own in fits.items():
        values, cells = _without_codes(block.numbers(name), codes[name])
        coded += cells
        columns.append(ScoredColumn(name, values, block.groups, own))
    return Scores(list(fits), [*coded, *columns], block.groups, list(fits))


def _score_by_fences(
    codes: Mapping[str, Sequence[Code]], spec: Spec, threshold: float, block: Block
) -> Scores:
    """Frozen fences alone decide what is flagged, though what they flag may be known for a code."""
    columns = []
    for name, own in codes.items():
        fits = frozen_fits(name, block.numbers(name), block.groups, spec, threshold).excluding(_ends(own))
        columns.append(ScoredColumn(name, block.numbers(name), block.groups, fits))
    return Scores(list(codes), columns, block.groups, list(codes))


def _without_codes(values: Floats, codes: Sequence[Code]) -> tuple[Floats, list[Suspects]]:
    cells = [code.cells(values) for code in codes]
    return with_gaps(values, np.concatenate([no_rows(), *(own.rows for own in cells)])), cells


def _ends(codes: Sequence[Code]) -> list[float]:
    return sorted({end for code in codes for end in (code.low, code.high)})
