"""Findings, gathered by their cause."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np

from farout.arrays import Ints
from farout.findings import Cause, Finding, Problem
from farout.scoring.scores import Hits, Scores
from farout.wording import count


class Problems(NamedTuple):
    listed: list[Problem]  # the most important first
    of_hits: Ints  # each hit's place among them


def gather(scores: Scores, hits: Hits, explain: Callable[[Hits], Sequence[Finding]]) -> Problems:
    """The hits are ranked. Only the first of each problem is worded."""
    members: dict[Hashable, list[Ints]] = defaultdict(list)
    causes: dict[Hashable, Cause | None] = {}
    for place in np.unique(hits.scorers).tolist():
        own = np.flatnonzero(hits.scorers == place)
        scorer = scores.scorers[place] if place >= 0 else None  # or else a verdict flags them
        cause = scorer.cause if scorer else None
        parts = scorer.parts(hits.rows[own]) if scorer else np.zeros(len(own), int)
        for part in np.unique(parts).tolist():
            key = cause if cause and cause.is_shared else (place, part)
            members[key].append(own[parts == part])
            causes[key] = cause
    groups = {key: np.sort(np.concatenate(parts)) for key, parts in members.items()}
    ranked = sorted(groups, key=lambda key: (-_importance(hits, groups[key]), groups[key][0]))
    leads = explain(hits[np.array([groups[key][0] for key in ranked], np.intp)])
    listed, of_hits = [], np.zeros(len(hits), np.intp)
    for place, (key, lead) in enumerate(zip(ranked, leads, strict=True)):
        of_hits[groups[key]] = place
        listed.append(_problem(lead, np.unique(hits.rows[groups[key]]), causes[key]))
    return Problems(listed + scores.unflagged_problems(), of_hits)


def _importance(hits: Hits, places: Ints) -> float:
    """Ten times the cells count as much as ten times the score."""
    return math.log1p(hits.scores[places[0]]) + math.log(len(places))


def _problem(lead: Finding, rows: Ints, cause: Cause | None) -> Problem:
    if cause:
        reason, fix = cause.reason, cause.fix
    elif len(rows) == 1:
        reason, fix = lead.reason, None if lead.suggested is None else _shown(lead.suggested)
    else:
        reason, fix = (
            f"{lead.reason} (row {lead.row:,}), and {count(len(rows) - 1, 'more row')} like it",
            None,
        )
    return Problem(lead.kind, lead.column, len(rows), (rows + 1).tolist(), reason, fix)


def _shown(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:.12g}"
