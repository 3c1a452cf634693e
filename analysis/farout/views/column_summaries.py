"""Each column at a glance, the most troubled first."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from farout.arrays import Floats, blocks
from farout.findings import Finding
from farout.result import Result
from farout.table import Role, Table
from farout.views.chart.axis import LARGEST
from farout.wording import count, listing, number, numbers_apart

SAMPLE = 5000
BINS = 12
MOST_COLUMNS = 2000  # that the overview lists
MOST_ROW_FINDINGS = 20_000  # findings about whole rows, whose columns are known only once they are worded


class Sparkline(NamedTuple):
    """A histogram of a column's usual values, from a sample."""

    heights: Floats  # from 0 to 1
    low: float
    high: float

    @classmethod
    def of(cls, values: Floats) -> "Sparkline | None":
        sample = values[:: len(values) // SAMPLE + 1]
        if not len(sample := np.sort(sample[np.abs(sample) < LARGEST])):
            return None
        low, high = sample[[len(sample) // 10, -1 - len(sample) // 10]]
        if high > low:  # leave out what lies beyond the first and last deciles by more than their distance
            sample = sample[(sample >= 2 * low - high) & (sample <= 2 * high - low)]
        sparkline = cls(np.zeros(BINS), float(sample[0]), float(sample[-1]))
        counts = np.bincount(sparkline.bins(sample).astype(int), minlength=BINS)
        return sparkline._replace(heights=counts / counts.max())

    def bins(self, values: Floats) -> Floats:
        """Each value's bin: -1 below the first, and one past the last above it."""
        inside = values.clip(self.low, self.high)
        shares = (inside - self.low) / (self.high - self.low) if self.high > self.low else inside * 0 + 0.5
        return np.select(
            [values < self.low, values > self.high], [-1, BINS], np.minimum(shares * BINS // 1, BINS - 1)
        )


class ColumnSummary(NamedTuple):
    name: str
    role: Role
    is_judged: bool
    findings: int
    top: Finding | None
    gaps: int | None  # None where they were not counted
    sparkline: Sparkline | None


def summarize(result: Result) -> list[ColumnSummary]:
    table, hits, judged = result.table, result.hits, set(result.columns)
    columns, firsts, amounts = np.unique(hits.columns, return_index=True, return_counts=True)
    counts = Counter({result.columns[c]: int(n) for c, n in zip(columns, amounts, strict=True) if c >= 0})
    blamed = result.explain(hits[hits.columns < 0][:MOST_ROW_FINDINGS])
    counts.update(finding.column for finding in blamed)
    found = [*result.explain(hits[firsts[columns >= 0]]), *blamed]
    tops = {top.column: top for top in sorted(found, key=lambda finding: (finding.score, -finding.row))}
    names = sorted(
        table.names, key=lambda name: (-tops[name].score if name in tops else 1, name not in judged)
    )[:MOST_COLUMNS]
    table.load(numbers=[name for name in names if table.likely_role(name) is Role.MEASUREMENT])
    return [
        ColumnSummary(
            name, table.role(name), name in judged, counts[name], tops.get(name), *_numbers(table, name)
        )
        for name in names
    ]


def _numbers(table: Table, name: str) -> tuple[int | None, Sparkline | None]:
    if table.role(name) is not Role.MEASUREMENT:
        return None, None
    values = table.numbers(name).values
    gaps = sum(int(np.count_nonzero(np.isnan(values[block]))) for block in blocks(len(values)))
    return gaps, Sparkline.of(values)


def figures(table: Table, name: str) -> str:
    """A column in a few words."""
    if table.likely_role(name) is Role.MEASUREMENT and table.has_numbers(name):
        values, step = table.numbers(name).values, table.rows // SAMPLE + 1
        if np.isfinite(sample := values[::step]).any():
            span = " to ".join(numbers_apart(np.fmin.reduce(values), np.fmax.reduce(values)))
            median = f"median {'about ' * (step > 1)}{number(np.nanmedian(sample))}"
            gaps = int(np.count_nonzero(np.isnan(values)))
            return f"{span}, {median}" + (f", {count(gaps, 'gap')}" if gaps else "")
    if name in table.labelled and table.likely_role(name) is Role.CATEGORY:
        labels = table.labels(name)
        codes = labels.codes[:: table.rows // SAMPLE + 1]
        commonest = [
            labels.names[code] or "(empty)" for code in np.argsort(-np.bincount(codes), kind="stable")[:3]
        ]
        such_as = ", such as" if len(labels.names) > len(commonest) else ":"
        return f"{count(len(labels.names), 'label')}{such_as} {listing(commonest)}"
    ends = (cells[table.place(name)].strip() or "(empty)" for cells in table.cells([0, table.rows - 1]))
    return f"{table.likely_role(name).value}: {' … '.join(dict.fromkeys(ends))}"
