"""Each column at a glance, the most troubled first."""

from dataclasses import dataclass

import numpy as np

from farout.arrays import Floats, blocks
from farout.findings import Value
from farout.result import Result
from farout.work import in_parallel

BINS = 48


@dataclass(frozen=True)
class ColumnSummary:
    name: str
    findings: int
    worst: Value  # the value of the top finding
    reason: str
    gaps: int
    histogram: Floats  # of the usual values, from a sample


def summarize(result: Result) -> list[ColumnSummary]:
    hits = result.hits
    columns, firsts, amounts = np.unique(hits.columns, return_index=True, return_counts=True)
    counts = dict(zip(columns.tolist(), amounts.tolist(), strict=True))
    worst = dict(zip(columns.tolist(), result.explain(hits[firsts]), strict=True))
    place = dict(zip(columns.tolist(), firsts.tolist(), strict=True))
    flagged = result.flagged

    def summary(column: int) -> ColumnSummary:
        name, top = result.columns[column], worst.get(column)
        values = result.table.numbers(name).values
        gaps = sum(int(np.count_nonzero(np.isnan(values[block]))) for block in blocks(len(values)))
        every = slice(None, None, len(values) // 20_000 + 1)
        usual = np.sort(values[every][np.isfinite(values[every]) & ~flagged[every]])
        histogram = np.zeros(BINS)
        if len(usual):
            with np.errstate(all="ignore"):
                shares = np.nan_to_num((usual - usual[0]) / (usual[-1] - usual[0]), nan=0.5)
            histogram += np.bincount(np.minimum(shares * BINS, BINS - 1).astype(int), minlength=BINS)
        value = top.value if top else None
        return ColumnSummary(name, counts.get(column, 0), value, top.reason if top else "", gaps, histogram)

    ranked = sorted(range(len(result.columns)), key=lambda column: place.get(column, len(hits)))
    return list(in_parallel(summary, ranked, "Summing up", len(ranked)))
