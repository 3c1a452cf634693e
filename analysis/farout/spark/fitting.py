"""A fit to a sample, which judges any further rows. It knows Arrow, and nothing of Spark."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from farout.analyzing import resolved, with_scorers
from farout.clean.plan import reasons_by_row, unused_names
from farout.errors import InputError
from farout.gate.replaying import no_scores
from farout.io.opening import read_table
from farout.methods import find_method
from farout.recipes.decisions import Decided
from farout.recipes.skipping import whole_kinds
from farout.result import Result
from farout.scoring.block import Block, Sample
from farout.scoring.method import Fitted
from farout.scoring.scores import Scores
from farout.spec import Spec
from farout.table.groups import Groups

ADDED = {
    "outlier": pa.bool_(),
    "outlier_score": pa.float64(),
    "outlier_kind": pa.string(),
    "outlier_reason": pa.string(),
}


class Fit:
    """It pickles. A row's flag and reason depend on that row alone, whatever rows come with it."""

    def __init__(self, sample: pa.Table, spec: Spec, rows: int) -> None:
        """The sample was drawn from so many `rows`."""
        if spec.verdicts:
            raise InputError(
                "A recipe's verdicts are about rows of one file. Save it without them for Spark."
            )
        table, method = read_table(sample, spec.reading), find_method(spec.method)
        spec = resolved(table, spec)
        self._conditions = None
        decisions, whole_table_rules = Decided(table), []
        if spec.rules or spec.decisions:
            from farout.spark.conditions import Conditions

            self._conditions = Conditions(table, spec)
            decisions, whole_table_rules = self._conditions.decide(table), self._conditions.left_out
        table = decisions.table
        if any(param.name == "among" for param in method.params) and rows > len(sample) > 0:
            # The longer the table, the farther its honest values reach beyond those of the sample.
            columns = spec.params.get("among") or len(spec.columns or table.measurements(also_labels=spec.by))
            spec = replace(spec, params={**spec.params, "among": max(int(columns) * rows // len(sample), 1)})
        self.spec, self.names = spec, sample.column_names
        self.added = unused_names(list(ADDED), table.names)
        is_ruled_only = self._conditions and spec.method == Spec().method and not table.measurements()
        fitted = (
            Fitted(_no_scores)
            if is_ruled_only
            else method.fit_sample(table, replace(spec, skip=whole_kinds(spec.skip)))
        )
        self._score, self.left_out = fitted.score, [*fitted.left_out, *whole_table_rules]
        self._sample = Sample(table, Groups.of(table, spec.by))
        self.judge(sample[:1])  # what can't be done is refused now, and not on an executor

    def judge(self, rows: pa.Table) -> pa.Table:
        """The rows, with the flag, the score, and the kind and reason of what was found."""
        conditions = self._conditions
        table = read_table(rows, conditions.reading if conditions else self.spec.reading)
        decisions = conditions.decide(table) if conditions else Decided(table)
        block = self._sample.block(decisions.table)
        scores = with_scorers(self._score(block), conditions.scorers(decisions) if conditions else ())
        result = Result(block.table, self.spec, scores, _decisions=decisions)
        findings = list(result.top())
        kinds = {finding.row - 1: finding.kind for finding in reversed(findings)}  # of each row's top one
        columns = [
            pa.array(result.flagged),
            pa.array(result.scores, from_pandas=True),
            *(_sparse(texts, len(rows)) for texts in (kinds, reasons_by_row(findings))),
        ]
        return pa.Table.from_arrays([*rows.columns, *columns], [*rows.column_names, *self.added])


def _no_scores(block: Block) -> Scores:
    return no_scores(block.table)


def _sparse(texts: dict[int, str], rows: int) -> pa.Array:
    places = np.full(rows, len(texts))
    places[list(texts)] = np.arange(len(texts))
    return pa.array([*texts.values(), None], pa.string()).take(places)
