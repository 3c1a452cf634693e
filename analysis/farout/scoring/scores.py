"""What a method gives: everything about a run that does not depend on the threshold."""

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from farout.arrays import Bools, Floats, Ints, in_blocks, no_rows, places_among, scratch
from farout.findings import Cause, Event, Finding
from farout.messages import Message
from farout.scoring.displays import ExpectedBand, Plane, Section
from farout.scoring.slips import swap_partners
from farout.table.groups import Groups
from farout.wording import listing
from farout.work import over_columns

EXCUSED = 4.0  # the score of a far value that another check has explained
COMMON_CODE = 0.2  # of the rows: a code in more is a placeholder
FEW_CODES = 4  # cells are no habit of a column, however short it is
STATED = ("rule", "decision")  # the kinds of the scorers that the user has stated
INFINITE = "the value is infinite"
Bounds = tuple[Floats, Floats]  # a lower and an upper one for each group


class Scorer(ABC):
    """One check's scores on one column, or on whole rows. It pickles, and offers only what it overrides."""

    column: str | None  # None for whole rows; then `explain` chooses the column to blame
    judged: int  # how many values or rows it scored
    kind = ""  # of its findings, if it says
    cause: Cause | None = None  # if all its findings have one
    series: Groups | None = None  # that each row is in, if it has events
    predicts = False  # whether it always has an expected value, to lend to a scorer that has none

    @abstractmethod
    def scores(self, rows: Ints | slice) -> Floats:
        """NaN where it can't judge."""

    @abstractmethod
    def explain(self, rows: Ints, threshold: float) -> list[Finding]: ...

    def above(self, threshold: float) -> tuple[Ints, Floats]:
        """The rows that score above the threshold, and their scores."""
        scores = self.scores(slice(None))
        rows = np.flatnonzero(scores > threshold)
        return rows, scores[rows]

    def remarks(self, threshold: float) -> Mapping[str, Sequence[int]]:
        """What the user should know, and the groups of which it is true."""
        return {}

    def parts(self, rows: Ints) -> Ints:
        """A number for each of these findings, which is equal for those that are one problem."""
        return np.zeros(len(rows), int)

    def unflagged(self) -> Ints:
        """The rows that its `cause` is true of, though it flags none of them."""
        return no_rows()

    def codes(self, threshold: float) -> Ints:
        """The rows that it flags as standing in for a missing value."""
        return no_rows()

    def excusing(self, rows: Ints) -> "Scorer":
        """A copy in which these rows score too little to be flagged."""
        raise NotImplementedError

    def events(self, threshold: float) -> Sequence[Event]:
        return ()

    def are_codes(self, rows: Ints) -> Bools:
        """Which of these cells stand in for a missing value."""
        return np.zeros(len(rows), bool)

    def usual(self, threshold: float) -> tuple[Floats, Bounds] | None:
        """The column's values and their usual range."""
        return None

    def fences(self, threshold: float, *, rough: bool = False) -> Bounds | None:
        """NaN for a group that was not judged. Rough ones may be off in the last digits, but cost no pass."""
        return None

    def partner(self, column: str) -> str | None:
        """The column against which a chart shows this one's findings best."""
        return None

    def course(self, row: int, threshold: float) -> ExpectedBand | None:
        """The series that this row is in."""
        return None


@dataclass(frozen=True)
class Hits:
    """Where findings are. Wording them is left until they are shown."""

    rows: Ints  # from 0
    columns: Ints  # places in Scores.columns; -1 for a whole row
    scores: Floats
    scorers: Ints  # places in Scores.scorers; -1 for a row that a verdict flags

    @classmethod
    def none(cls) -> "Hits":
        nothing = np.empty(0, np.intp)
        return cls(nothing, nothing, np.empty(0), nothing)

    @classmethod
    def joined(cls, parts: Sequence["Hits"]) -> "Hits":
        fields = zip(*(vars(part).values() for part in (cls.none(), *parts)), strict=True)
        return cls(*map(np.concatenate, fields))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: slice | np.ndarray) -> "Hits":
        return Hits(*(values[which] for values in vars(self).values()))

    def ranked(self) -> "Hits":
        """The most unusual first."""
        return self[np.lexsort((self.rows, -self.scores))]


class Placeholder(NamedTuple):
    """A code so common that it is how its column says "unknown". It flags no row."""

    first: Finding
    rows: Ints  # from 0, in order


@dataclass(eq=False)
class Scores:
    """The scorers of a run, merged. A row is as unusual as its most unusual cell."""

    columns: Sequence[str]
    scorers: Sequence[Scorer]  # where several flag one cell, the first explains it
    groups: Groups
    measured: Sequence[str]  # the columns that were read as numbers
    run_notes: Sequence[str] = ()
    facts: Mapping[str, Any] = field(default_factory=dict)  # further keys of the JSON report
    left_out: Mapping[str, str] = field(default_factory=dict)  # columns that the method passed over, and why
    placeholders: Sequence[Placeholder] = field(default=(), kw_only=True)

    def with_placeholders(self, threshold: float) -> "Scores":
        """A code that fills much of a column is set aside, whichever checks flag its cells."""
        found, most = [], max(COMMON_CODE * len(self.groups.codes), FEW_CODES)
        for scorer in self.scorers:
            if len(rows := scorer.codes(threshold)) > most:
                parts = scorer.parts(rows)
                for part in np.flatnonzero(np.bincount(parts) > most):
                    own = rows[parts == part]
                    (first,) = scorer.explain(own[:1], threshold)
                    found.append(Placeholder(first._replace(score=float(scorer.scores(own[:1])[0])), own))
        return replace(self, placeholders=found) if found else self

    def _set_aside(self, scorer: Scorer) -> list[Ints]:
        """The rows of the placeholders in its column. The user's own rules and decisions still flag them."""
        if scorer.kind in STATED:
            return []
        return [rows for first, rows in self.placeholders if first.column == scorer.column]

    def _scores_of(self, scorer: Scorer, rows: Ints | slice) -> Floats:
        scores = scorer.scores(rows)
        for own in self._set_aside(scorer):
            scores = scores.copy()
            scores[places_among(rows, own)] = 0
        return scores

    def _above(self, scorer: Scorer, threshold: float) -> tuple[Ints, Floats]:
        rows, scores = scorer.above(threshold)
        for own in self._set_aside(scorer):
            is_other = ~np.isin(rows, own)
            rows, scores = rows[is_other], scores[is_other]
        return rows, scores

    @cached_property
    def of_rows(self) -> Floats:
        highest = scratch(len(self.groups.codes))

        def fill(block: slice) -> None:
            highest[block] = np.nan
            for scorer in self.scorers:
                np.fmax(highest[block], self._scores_of(scorer, block), out=highest[block])

        list(in_blocks(fill, len(highest), 1 << 18, "Scoring"))
        return highest

    def above(self, threshold: float) -> Hits:
        found = over_columns(
            lambda scorer: self._above(scorer, threshold), self.scorers, "Flagging", len(self.groups.codes)
        )
        return self._merged(list(found))

    def among(self, rows: Ints, threshold: float) -> Hits:
        """The hits in a few rows, with no pass over the others."""
        found = [self._scores_of(scorer, rows) for scorer in self.scorers]
        return self._merged(
            [(rows[scores > threshold], scores[scores > threshold]) for scores in found]
        ).ranked()

    def _merged(self, found: Sequence[tuple[Ints, Floats]]) -> Hits:
        """One hit for each cell, with the highest score that it got."""
        places = {name: place for place, name in enumerate(self.columns)}
        columns = np.array([places.get(scorer.column or "", -1) for scorer in self.scorers], np.int32)
        scorers = np.repeat(np.arange(len(found), dtype=np.int32), [len(rows) for rows, _ in found])
        rows, scores = map(np.concatenate, zip((np.empty(0, np.intp), np.empty(0)), *found, strict=True))
        hits = Hits(rows, columns[scorers], scores, scorers)
        if len(set(columns.tolist())) == len(columns):
            return hits
        cells = rows * (len(places) + 1) + hits.columns
        _, firsts, cell = np.unique(cells, return_index=True, return_inverse=True)
        np.maximum.at(scores, firsts[cell], scores.copy())
        return hits[np.sort(firsts)]

    def explain(self, hits: Hits, threshold: float) -> list[Finding]:
        found: dict[int, Finding] = {}
        for scorer, places in self._by_scorer(hits):
            found.update(zip(places.tolist(), scorer.explain(hits.rows[places], threshold), strict=True))
        told = [found[place] for place in range(len(hits))]
        self._lend(told, hits, threshold)
        usual = {scorer.column or "": known for scorer in self.scorers if (known := scorer.usual(threshold))}
        swaps = swap_partners(np.unique(hits.rows), self.groups.codes, usual)
        partners = {(row, column): other for row, column, other in swaps}
        for place, (row, why) in enumerate(zip(hits.rows.tolist(), told, strict=True) if partners else ()):
            if other := partners.get((row, why.column)):
                reason = f"{why.reason.split('; ')[0]}; perhaps swapped with {other}"
                told[place] = why._replace(reason=reason, suggested=None)
        return [why._replace(reason=INFINITE) if why.value in (math.inf, -math.inf) else why for why in told]

    def _lend(self, told: list[Finding], hits: Hits, threshold: float) -> None:
        """Give findings the expected value and the correction that another scorer has for their cell.

        A user's rule knows neither, so any check lends to it. Else a rule would take a fix away.
        """
        is_ruled = np.isin(hits.scorers, [n for n, own in enumerate(self.scorers) if own.kind == "rule"])
        ruled = {told[place].column for place in np.flatnonzero(is_ruled).tolist()}
        for scorer in self.scorers:
            if scorer.kind in STATED or not (scorer.predicts or scorer.column in ruled):
                continue
            lacking = [why.column == scorer.column and why.expected is why.suggested is None for why in told]
            are_open = np.array(lacking, bool) & (is_ruled | scorer.predicts)
            places = np.flatnonzero(are_open & (scorer.scores(hits.rows) > threshold)).tolist()
            lent = scorer.explain(hits.rows[places], threshold) if places else []
            for place, why in zip(places, lent, strict=True):
                told[place] = told[place]._replace(expected=why.expected, suggested=why.suggested)

    def unflagged(self) -> list[tuple[Scorer, Cause, Ints]]:
        return [(s, s.cause, rows) for s in self.scorers if s.cause and len(rows := s.unflagged())]

    def are_codes(self, hits: Hits) -> Bools:
        found = np.zeros(len(hits), bool)
        for scorer, places in self._by_scorer(hits):
            found[places] = scorer.are_codes(hits.rows[places])
            if scorer.kind in STATED:  # it words the cell, which a check may know for a code
                for other in (other for other in self.scorers if other.column == scorer.column):
                    found[places] |= np.isin(hits.rows[places], other.codes(EXCUSED))
        return found

    def _by_scorer(self, hits: Hits) -> list[tuple[Scorer, Ints]]:
        present = [place for place in np.unique(hits.scorers).tolist() if place >= 0]
        return [(self.scorers[place], np.flatnonzero(hits.scorers == place)) for place in present]

    def only(self, column: str) -> "Scores":
        """The part that is about one column. Scores of whole rows can't be parted, and stay."""
        own = [scorer for scorer in self.scorers if scorer.column == column]
        if not own:
            return self
        measured = [name for name in self.measured if name == column]
        common = [code for code in self.placeholders if code.first.column == column]
        return replace(self, columns=[column], scorers=own, measured=measured, placeholders=common)

    def rows_of(self, event: Event) -> Ints:
        """Without the rows of other series, which may lie between its first and its last."""
        first, last = sorted((event.first_row - 1, event.last_row - 1))
        if not event.group or not self._by_series:
            return np.arange(first, last + 1)
        order, places = self._by_series
        start, end = sorted((places[first], places[last]))
        return order[start : end + 1]

    @cached_property
    def _by_series(self) -> tuple[Ints, Ints] | None:
        """The rows, one series after another, and each row's place among them."""
        series = next((scorer.series for scorer in self.scorers if scorer.series), None)
        if series is None:
            return None
        order = np.argsort(series.codes, kind="stable")
        return order, np.argsort(order)

    def course(self, column: str, row: int, threshold: float) -> ExpectedBand | None:
        found = (scorer.course(row, threshold) for scorer in self.scorers if scorer.column == column)
        return next(filter(None, found), None)

    def fences(self, threshold: float, *, rough: bool = False) -> dict[str, Bounds]:
        found = ((scorer.column, scorer.fences(threshold, rough=rough)) for scorer in self.scorers)
        return {column: limits for column, limits in found if column and limits}

    def notes(self, threshold: float) -> list[str]:
        subjects = defaultdict(list)
        for scorer in self.scorers:
            for remark, groups in scorer.remarks(threshold).items():
                if groups:
                    subjects[remark, self.groups.mention(sorted(groups))].append(scorer.column)
        notes = []
        for (remark, where), columns in subjects.items():
            subject = listing([column for column in dict.fromkeys(columns) if column])
            notes.append(Message(f"{subject or 'Rows'}{where}: ", remark) if subject or where else remark)
        return [*notes, *self.run_notes]

    def sections(self, most: int | None) -> Sequence[Section]:
        """What a report shows beside the findings, in tables of about `most` entries."""
        return ()

    def headline(self) -> str:
        """A line to keep in view in place of the impact."""
        return ""

    def plane(self, across: str | None) -> Plane | None:
        """A chart of the method's own, with this column across if it can be."""
        return None
