"""Findings, gathered by their cause, and what else is wrong with a table without flagging a row."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from farout.arrays import Ints, distinct, no_rows
from farout.findings import TOP_SCORE, Cause, Event, Finding, Problem, Value
from farout.scoring.scores import STATED, Hits, Scores
from farout.wording import count, listing, number

MOST = 12  # problems; beyond that, the least important of a kind are told together
SAME_ROWS = 0.5  # of the rows of two problems together: if both have so many, they are one
COMPARED = 50  # the most important problems, with whose rows the others are compared
WORDED = 10  # findings of a problem, which show whether it has a fix
PLAIN_SCORE = 5.0  # ranks a fault that has no score
LONGEST_EXAMPLE = 30  # characters
OTHERS = "; and others of this kind"

Explain = Callable[[Hits], Sequence[Finding]]


class Problems(NamedTuple):
    listed: list[Problem]  # the most important first
    of_hits: Ints  # each hit's place among them


@dataclass(frozen=True)
class Draft:
    """A problem that may still be joined by others."""

    kind: str
    columns: tuple[str, ...]
    rows: Ints  # from 0, in order
    importance: float
    cause: Cause
    places: Ints  # of its findings among the hits
    example: int | None = None  # the row (from 1) that the reason speaks of, if not of all
    identity: Hashable = None  # drafts that have one are joined only if it is equal

    def joined(self, other: "Draft") -> "Draft":
        """It keeps its own reason."""
        fix = self.cause.fix if self.cause.fix == other.cause.fix else None
        rows = distinct(np.append(self.rows, other.rows))
        return replace(
            self,
            columns=tuple(dict.fromkeys(self.columns + other.columns)),
            rows=rows,
            example=None if self.cause.is_shared and len(rows) > 1 else self.example,
            importance=max(self.importance, other.importance),
            cause=self.cause._replace(fix=fix),
            places=np.append(self.places, other.places),
        )

    def problem(self) -> Problem:
        reason, rows = self.cause.reason, (self.rows + 1).tolist()
        if self.example and rows[1:]:
            reason += f"; and {count(len(rows) - 1, 'more row')}"
        flags = bool(len(self.places))
        return Problem(
            self.kind,
            self.columns[0],
            len(rows),
            rows,
            reason,
            self.cause.fix,
            self.columns,
            self.example,
            flags,
        )


def gather(scores: Scores, hits: Hits, explain: Explain, unflagged: Iterable[Draft]) -> Problems:
    """The hits are ranked. Only the first few of each problem are worded."""
    flagged = list(_of_findings(scores, hits, explain))
    drafts = _ranked(_with_events(flagged, (draft for draft in unflagged if not _is_told(draft, flagged))))
    drafts = _fewer(_ranked(_by_rows(_by_identity(drafts))))
    of_hits = np.zeros(len(hits), np.intp)
    for place, draft in enumerate(drafts):
        of_hits[draft.places] = place
    return Problems([draft.problem() for draft in drafts], of_hits)


def _of_findings(scores: Scores, hits: Hits, explain: Explain) -> Iterator[Draft]:
    groups: list[tuple[Ints, Cause | None]] = []
    order = np.argsort(hits.scorers, kind="stable")
    for own in np.split(order, np.flatnonzero(np.diff(hits.scorers[order])) + 1) if len(hits) else ():
        place = int(hits.scorers[own[0]])
        if place < 0:  # verdicts flag these
            groups.append((own, None))
            continue
        scorer = scores.scorers[place]
        parts = scorer.parts(hits.rows[own])
        groups += [(own[parts == part], scorer.cause) for part in distinct(parts)]
    found = iter(explain(hits[np.concatenate([no_rows(), *(places[:WORDED] for places, _ in groups)])]))
    for places, cause in groups:
        identity: Hashable
        some = list(islice(found, min(len(places), WORDED)))
        lead, rows = some[0], distinct(hits.rows[places])
        columns = tuple(dict.fromkeys(finding.column for finding in some))
        importance = _importance(lead.score, len(rows))
        if lead.kind == "code":
            yield placeholder(lead, rows, places)
        elif cause:
            identity = cause if cause.is_shared else None
            example = lead.row if len(rows) == 1 else None
            yield Draft(lead.kind, columns, rows, importance, cause, places, example, identity)
        else:
            is_stated = lead.kind in STATED and lead.score >= TOP_SCORE
            identity = int(places[0]) if is_stated else None  # each of the user's own is a problem
            own_cause = Cause(lead.reason, _suggestions(some, len(places)))
            yield Draft(lead.kind, columns, rows, importance, own_cause, places, lead.row, identity)


def _suggestions(some: Sequence[Finding], total: int) -> str | None:
    if any(finding.suggested is None for finding in some):
        return None
    values = dict.fromkeys(_shown(finding.suggested) for finding in some)
    return listing(list(values)) if total == len(some) and len(values) <= 2 else "a value for each"


def placeholder(lead: Finding, rows: Ints, places: Ints | None = None) -> Draft:
    """One code is one problem, in however many columns."""
    cause = Cause(f"{_shown(lead.value)} stands for a missing value", "blank")
    places = no_rows() if places is None else places
    return Draft(
        "code", (lead.column,), rows, _importance(lead.score, len(rows)), cause, places, identity=cause
    )


def unreadable(column: str, cells: Mapping[int, str]) -> Draft:
    texts = dict.fromkeys(repr(text[:LONGEST_EXAMPLE]) for _, text in islice(cells.items(), 1000))
    rows = np.sort(np.fromiter(cells, np.intp, len(cells)))
    if len(rows) == 1:
        cause, example = Cause(f"{next(iter(texts))} is not a number"), int(rows[0]) + 1
    else:
        cause, example = Cause(f"text among the numbers, such as {listing(list(texts)[:3])}"), None
    return Draft(
        "unreadable", (column,), rows, _importance(PLAIN_SCORE, len(rows)), cause, no_rows(), example
    )


def remarked(kind: str, column: str, rows: Ints, cause: Cause) -> Draft:
    """Rows that a check tells of and leaves unflagged, such as a second population."""
    return Draft(kind, (column,), rows, 0, cause, no_rows(), identity=(column, cause))


def of_events(events: Sequence[Event], rows_of: Callable[[Event], Ints]) -> Iterator[Draft]:
    """The events are ranked. Those of one kind in one column are a problem."""
    alike: defaultdict[tuple[str, str], list[Event]] = defaultdict(list)
    for event in events:
        alike[event.kind, event.column].append(event)
    for (kind, column), (lead, *rest) in alike.items():
        more = f"; and {count(len(rest), 'more stretch', 'more stretches')}" if rest else ""
        first, last = lead.first_row, lead.last_row  # in order of time, which need not be the file's
        cause = Cause(f"{f'rows {first}-{last}' if first < last else f'row {first}'}: {lead.reason}{more}")
        rows = distinct(np.concatenate([rows_of(event) for event in (lead, *rest)]))
        yield Draft(kind, (column,), rows, _importance(lead.score, 1 + len(rest)), cause, no_rows())


def _is_told(draft: Draft, flagged: Sequence[Draft]) -> bool:
    """Unreadable cells need no line of their own if each is flagged as a typing slip."""
    alike = (own for own in flagged if own.kind == "pattern" and own.columns == draft.columns)
    return draft.kind == "unreadable" and any(np.isin(draft.rows, own.rows).all() for own in alike)


def _with_events(flagged: Iterable[Draft], unflagged: Iterable[Draft]) -> Iterator[Draft]:
    """Stuck readings are both findings and an event, which tells them better."""
    stuck: dict[tuple[str, ...], Draft] = {}
    for draft in unflagged:
        if draft.kind == "stuck":
            stuck[draft.columns] = draft
        else:
            yield draft
    for draft in flagged:
        event = stuck.pop(draft.columns, None) if draft.kind == "stuck" else None
        yield replace(draft, cause=event.cause, example=None) if event else draft
    yield from stuck.values()


def _importance(score: float, amount: int) -> float:
    """Ten times as many count as much as ten times the score."""
    return math.log1p(max(score, 0)) + math.log(amount)


def _ranked(drafts: Iterable[Draft]) -> list[Draft]:
    return sorted(drafts, key=lambda draft: (-draft.importance, draft.rows[0]))


def _by_identity(drafts: Sequence[Draft]) -> list[Draft]:
    joined: dict[Hashable, Draft] = {}
    for place, draft in enumerate(drafts):
        key = place if draft.identity is None else (draft.kind, draft.identity)
        joined[key] = joined[key].joined(draft) if key in joined else draft
    return list(joined.values())


def _by_rows(drafts: Sequence[Draft]) -> list[Draft]:
    """Faults of one kind in much the same rows have one cause, as in a column and those made from it."""
    kept: list[Draft] = []
    for draft in drafts:
        for place, other in enumerate(kept[:COMPARED]):
            if _may_join(draft, other) and _share_rows(draft.rows, other.rows):
                kept[place] = other.joined(draft)
                break
        else:
            kept.append(draft)
    return kept


def _may_join(one: Draft, other: Draft) -> bool:
    return one.kind == other.kind and one.identity is None and other.identity is None


def _share_rows(one: Ints, other: Ints) -> bool:
    if min(len(one), len(other)) < SAME_ROWS * max(len(one), len(other)):
        return False
    both = len(np.intersect1d(one, other, assume_unique=True))
    return both >= SAME_ROWS * (len(one) + len(other) - both)


def _fewer(drafts: Sequence[Draft]) -> list[Draft]:
    """While there are too many, the two least important of a kind become one; last, those with a fix."""
    kept: dict[int, Draft] = dict(enumerate(drafts))
    for has_fix in (False, True):
        lesser: dict[str, int] = {}
        for place, draft in reversed(list(kept.items())):
            if len(kept) <= MOST:
                break
            if draft.identity is None and (has_fix or draft.example or not draft.cause.fix):
                if draft.kind in lesser:
                    kept[place] = _with_others(draft, kept.pop(lesser[draft.kind]))
                lesser[draft.kind] = place
    return list(kept.values())


def _with_others(draft: Draft, others: Draft) -> Draft:
    """Its reason is now only an example, and names its column."""
    reason = draft.cause.reason
    if draft.columns[0] not in reason and draft.columns != others.columns:
        reason = f"{draft.columns[0]}: {reason}"
    if not draft.example and not reason.endswith(OTHERS):
        reason += OTHERS
    joined = draft.joined(others)
    return replace(joined, cause=joined.cause._replace(reason=reason))


def _shown(value: Value) -> str:
    return number(value, 12) if isinstance(value, float) else str(value)
