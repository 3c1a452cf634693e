"""A table with its scores: what a run gives before anyone has reviewed it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from farout.arrays import Bools, Floats, Ints
from farout.errors import InputError
from farout.findings import Event
from farout.methods import find_method
from farout.scoring.displays import ExpectedBand, Plane, Section
from farout.scoring.method import Method
from farout.scoring.scores import Bounds, Hits, Scores
from farout.spec import Fence, Spec
from farout.table import Table
from farout.table.groups import Groups
from farout.wording import listing


@dataclass(frozen=True, eq=False, repr=False)
class ScoredTable:
    table: Table
    spec: Spec
    _scores: Scores

    @property
    def method(self) -> Method:
        return find_method(self.spec.method)

    @property
    def threshold(self) -> float:
        assert self.spec.threshold is not None
        return self.spec.threshold

    @property
    def score_threshold(self) -> float:
        """The score above which a row is flagged."""
        return self.method.threshold.as_score(self.threshold)

    @property
    def columns(self) -> Sequence[str]:
        return self._scores.columns

    @property
    def measured(self) -> Sequence[str]:
        """The examined columns that hold numbers."""
        return self._scores.measured

    @property
    def groups(self) -> Groups:
        return self._scores.groups

    @property
    def judged(self) -> int:
        """How many values or rows were scored."""
        return sum(scorer.judged for scorer in self._scores.scorers)

    @property
    def scores(self) -> Floats:
        """One for each row: higher is more unusual, and NaN is not scored."""
        return self._scores.of_rows

    def scores_in(self, rows: Ints) -> dict[int, float]:
        """Of those of a few rows that are scored, with no pass over the others."""
        hits = self._scores.among(rows, -np.inf)
        return dict(zip(hits.rows[::-1].tolist(), hits.scores[::-1].tolist(), strict=True))

    @cached_property
    def events(self) -> list[Event]:
        """Stretches of a series, the most unusual first."""
        found = (event for scorer in self._scores.scorers for event in scorer.events(self.score_threshold))
        return sorted(found, key=lambda event: (-event.score, event.first_row))

    def parts(self, hits: Hits) -> Ints:
        """A number for each hit, which is equal for those that a check takes for one problem."""
        found = hits.scorers.astype(np.int64) << 32
        for place, scorer in enumerate(self._scores.scorers):
            if len(own := np.flatnonzero(hits.scorers == place)):
                found[own] += scorer.parts(hits.rows[own])
        return found

    def are_codes(self, hits: Hits) -> Bools:
        return self._scores.are_codes(hits)

    @cached_property
    def fences(self) -> list[Fence]:
        """The fences of each column in each group that was judged. Empty for a method with none."""
        found = self._scores.fences(self.score_threshold)
        labels = [self.groups.labels(group) for group in range(self.groups.count if found else 0)]
        return [
            Fence(column, low, high, group)
            for column, (lower, upper) in found.items()
            for group, low, high in zip(labels, lower.tolist(), upper.tolist(), strict=True)
            if low <= high
        ]

    def rough_fences(self, column: str) -> Bounds | None:
        """A column's fences in each group, near enough to draw, and with no pass over the rows."""
        return self._scores.only(column).fences(self.score_threshold, rough=True).get(column)

    def limits(self, hits: Hits) -> Bounds:
        """The fences that apply to each hit; NaN where there are none."""
        lower, upper = np.full((2, len(hits)), np.nan)
        group = self.groups.codes[hits.rows]
        for name, (low, high) in self._required_fences("cap to").items():
            these = hits.columns == self.columns.index(name)
            lower[these], upper[these] = low[group[these]], high[group[these]]
        return lower, upper

    def frozen(self) -> Spec:
        """The spec with today's fences and the table's profile in it, to judge another table by."""
        from farout.gate.freezing import frozen

        self._required_fences("freeze")
        return frozen(self.table, self.spec, self.fences, self.measured)

    def _required_fences(self, purpose: str) -> Mapping[str, Bounds]:
        if self.method.fenced:
            return self._scores.fences(self.score_threshold)
        raise InputError(
            f"{self.spec.method} has no fences to {purpose}. Use a method that has, such as auto or iqr."
        )

    @property
    def skipped(self) -> dict[str, str]:
        """The columns that were not examined, and why, unless the columns were chosen."""
        if self.spec.columns:
            return {}
        used = {*self.columns, *self.spec.by, self._used("label"), self._used("order")}
        frozen = "has no frozen fences" if self.spec.fences else ""
        frozen = "is checked only for changes" if self.spec.profile else frozen
        unused = (name for name in self.table.names if name not in used)
        return {
            name: frozen or self._scores.left_out.get(name) or self.table.why_skipped(name) for name in unused
        }

    def _used(self, option: str) -> Any:
        """An option's value, if the method heeds it."""
        return getattr(self.spec, option) if option in self.method.uses else None

    @property
    def unreadable(self) -> list[tuple[int, str, str]]:
        """Row (from 1), column and text of each cell of a numeric column that isn't a number."""
        return sorted(
            (row + 1, name, text)
            for name in self.measured
            for row, text in self.table.numbers(name).unreadable.items()
        )

    @property
    def data_notes(self) -> list[str]:
        """The notes about this table, without those about the options and the method."""
        return [*self.table.notes, *self._scores.notes(self.score_threshold)]

    @property
    def all_clear(self) -> str:
        """What to say if nothing was found."""
        return self.method.all_clear.format(columns=listing(self.columns, 8), **self._worded_facts)

    @property
    def _worded_facts(self) -> dict[str, Any]:
        return {
            name: listing(fact, 20) if isinstance(fact, list) else fact for name, fact in self.facts.items()
        }

    # What a method offers beside its findings; see Scores.

    @property
    def facts(self) -> Mapping[str, Any]:
        return self._scores.facts

    @property
    def models(self) -> Mapping[str, Any]:
        """For squash, the ordinary, squashed and refitted models."""
        return dict(self.facts.get("models", {}))

    @property
    def conclusion(self) -> str:
        """For squash, whether the outliers changed what the model says."""
        return str(self.facts.get("conclusion", ""))

    @property
    def headline(self) -> str:
        return self._scores.headline()

    def sections(self, most: int | None = None) -> Sequence[Section]:
        return self._scores.sections(most)

    def plane(self, across: str | None = None) -> Plane | None:
        return self._scores.plane(across)

    def course(self, column: str, row: int = 0) -> ExpectedBand | None:
        """If the table is a set of series, the one that holds this row (from 0), with its expected band."""
        return self._scores.course(column, row, self.score_threshold)

    def partner(self, column: str) -> str | None:
        """The column against which a chart shows this one's findings best."""
        found = (scorer.partner(column) for scorer in self._scores.only(column).scorers)
        return next(filter(None, found), self._used("order"))
