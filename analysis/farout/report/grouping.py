"""Many findings in a few lines, with every check and column that found something among them."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from farout.findings import Finding
from farout.result import Result

MOST_ALIKE = 3  # lines for one check in one column, if others found something too
MOST_WORDED = 300  # findings, among which those with one reason are folded
SPARE = 4  # findings that are worded for each line, since some will share one
AS_EVENT = "stuck"  # findings of this kind are told by their event, and so use up no line


class LikeFindings(NamedTuple):
    first: Finding  # the most unusual
    findings: int
    rows: int
    columns: int

    @classmethod
    def of(cls, finding: Finding) -> "LikeFindings":
        return cls(finding, 1, 1, 1)


def like_findings(result: Result, lines: int) -> list[LikeFindings]:
    """The top finding of each check in each column, then the next highest while there are lines.

    Findings with one reason share a line, and those that get none are counted in the last line of their like.
    """
    if not len(result.hits) or not lines:
        return []
    hits = result.hits[np.argsort(result.hits.scorers, kind="stable")]
    leads = np.diff(hits.scorers, prepend=-2) != 0  # each scorer's top hit; a verdict's scorer is -1
    starts = np.flatnonzero(leads | (np.diff(hits.scores, prepend=np.inf) != 0))  # of runs of equal findings
    if leads.sum() > 1:
        firsts = np.flatnonzero(leads[starts])
        ranks = np.arange(len(starts)) - firsts[np.cumsum(leads[starts]) - 1]
        starts = starts[ranks < MOST_ALIKE]
    offered = starts[np.lexsort((hits.rows[starts], -hits.scores[starts], ~leads[starts]))]
    offered = offered[: min(int(leads.sum()), MOST_WORDED) + SPARE * lines]
    shown: dict[tuple[str, ...], dict[int, Finding]] = defaultdict(dict)
    for start, finding in zip(offered.tolist(), result.explain(hits[offered]), strict=True):
        likeness = finding.kind, finding.reason, "" if finding.kind == "code" else finding.column
        if likeness in shown or finding.kind == AS_EVENT or sum(k != AS_EVENT for k, *_ in shown) < lines:
            shown[likeness][start] = finding
    # A run goes on to the next one that is shown, unless its findings are about any columns.
    is_end = leads.copy()
    is_end[[start for runs in shown.values() for start in runs]] = True
    is_end[starts[hits.columns[starts] < 0]] = True
    ends = np.append(np.flatnonzero(is_end), len(hits))
    found = []
    for runs in shown.values():
        rows = np.concatenate([hits.rows[start : ends[ends.searchsorted(start) + 1]] for start in runs])
        first = max(runs.values(), key=lambda finding: (finding.score, -finding.row))
        columns = len({finding.column for finding in runs.values()})
        found.append(LikeFindings(first, len(rows), len(np.unique(rows)), columns))
    return sorted(found, key=lambda like: (-like.first.score, like.first.row))
