"""Scores, a threshold and verdicts: the findings, their reasons and their impact."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from farout.arrays import Bools, Floats, Ints, blocks, scratch
from farout.effects.groups import GroupImpact, group_impacts
from farout.errors import InputError
from farout.findings import Change, Event, Finding, Problem
from farout.messages import Message, Option, Wording, as_flag, worded
from farout.problems import Draft, Problems, gather, of_events, placeholder, remarked, unreadable
from farout.recipes.decisions import DROP_KIND, Decided, Outcome
from farout.recipes.skipping import silenced, whole_kinds
from farout.recipes.verdicts import Verdicts, corrected_number, locate
from farout.scored import ScoredTable
from farout.scoring.scores import EXCUSED, Hits, Placeholder
from farout.spec import METHOD_OPTIONS, Verdict
from farout.stats.moments import Moments
from farout.table import Table
from farout.table.columns import fold_label
from farout.version import VERSION
from farout.wording import count, listing, number
from farout.work import over_columns

if TYPE_CHECKING:
    import pandas as pd

    from farout.effects.comparison import Comparison, Effect


class Impact(NamedTuple):
    """A column's mean and population standard deviation, with and without the flagged rows."""

    column: str
    count: int  # type: ignore[assignment]
    mean: float
    sd: float
    mean_without: float
    sd_without: float


@dataclass(frozen=True, eq=False, repr=False)
class Result(ScoredTable):
    verdicts: Verdicts = field(default_factory=Verdicts)
    changes: Sequence[Change] = ()
    flags_undecided: bool = True  # if not, only the rows that a verdict or decision drops are flagged
    wording: Wording = as_flag  # of the options in `notes`
    _decisions: Decided | None = None

    @cached_property
    def decisions(self) -> Decided:
        """What the spec's standing decisions come to. `table` is the table that they have mended."""
        return self._decisions or Decided(self.table)

    @property
    def original(self) -> Table:
        """The table as it was read, which verdicts and cleaned copies are about."""
        return self.decisions.original

    def __repr__(self) -> str:
        flagged = f"{self.flagged_rows:,} of {count(self.table.rows, 'row')} flagged"
        return f"<Result: {self.spec.method} at {self.threshold:g}, {flagged}>"

    def at(self, threshold: float) -> Self:
        """The same scores at another threshold, with no refit."""
        threshold = self.method.threshold.parse(threshold)
        if self.spec.fences and threshold != self.threshold:
            raise InputError("Frozen fences don't move. Run without the recipe to try another threshold.")
        return replace(self, spec=replace(self.spec, threshold=threshold))

    def only(self, column: str) -> Self:
        """The part that is about one column, with no refit. Findings about whole rows all stay."""
        scores = self._scores.only(column)
        if scores is self._scores:
            return self
        return replace(self, spec=replace(self.spec, columns=(column,)), _scores=scores)

    def decided(self, verdicts: Sequence[Verdict]) -> Self:
        """The same scores, overruled by these verdicts."""
        spec = replace(self.spec, verdicts=tuple(verdicts))
        return replace(self, spec=spec, verdicts=locate(self.original, verdicts))

    def anticipating(self, outcomes: Sequence[Outcome]) -> Self:
        """The same scores and table, under further decisions, for use until the method is fitted again."""
        spec = replace(self.spec, decisions=(*self.spec.decisions, *(own.decision for own in outcomes)))
        return replace(
            self, spec=spec, _decisions=Decided(self.original, [*self.decisions.outcomes, *outcomes])
        )

    @cached_property
    def flagged(self) -> Bools:
        flagged = np.zeros(self.table.rows, bool)
        flagged[self._unranked_hits.rows] = True
        return flagged

    @cached_property
    def flagged_rows(self) -> int:
        return int(np.count_nonzero(self.flagged))

    @property
    def undecided_rows(self) -> int:
        """How many rows are flagged by their scores alone."""
        dropped = {*self.verdicts.rows("drop").tolist(), *self.decisions.overruled(self.verdicts).dropped}
        return self.flagged_rows - len(dropped)

    @cached_property
    def _unranked_hits(self) -> Hits:
        hits = self._unsettled(self._scores.above(self.score_threshold), self.score_threshold)
        if not self.flags_undecided:
            hits = hits[np.isin(hits.rows, self.verdicts.rows("drop")) | self._are_drops(hits)]
        if self.verdicts.corrections:
            hits = hits[~self.are_corrected(hits)]
        if not self.verdicts:
            return hits
        rows = np.setdiff1d(self.verdicts.rows("drop"), hits.rows)
        names = [self.table.find(self.verdicts[row].column) for row in rows.tolist()]
        columns = np.array([self.columns.index(name) if name in self.columns else -1 for name in names], int)
        hits = Hits.joined(
            [hits, Hits(rows, columns, np.nan_to_num(self.scores[rows]), np.full(len(rows), -1))]
        )
        return hits[self.verdicts.flags(hits.rows, hits.scores > self.score_threshold)]

    def _are_drops(self, hits: Hits) -> Bools:
        """Which hits stand for a decision to drop their row."""
        return np.isin(
            hits.scorers, [n for n, own in enumerate(self._scores.scorers) if own.kind == DROP_KIND]
        )

    def _unsettled(self, hits: Hits, threshold: float) -> Hits:
        """Without what decisions keep and `KIND:COLUMN` silences, and with one finding for a dropped row."""
        pairs, decisions = silenced(self.spec.skip), self.decisions
        if not pairs and not decisions.outcomes:
            return hits
        is_drop = self._are_drops(hits)
        is_open = is_drop | (True if decisions.remaining is None else decisions.remaining[hits.rows])
        kept = {name: decisions.kept(name) for name in self.columns} if decisions.outcomes else {}
        # Only its wording tells a finding's kind, or the column that a whole row blames.
        in_doubt = hits.columns < 0
        for place, name in enumerate(self.columns):
            is_open &= is_drop | (hits.columns != place) | ~np.isin(hits.rows, kept.get(name, ()))
            if any(column == fold_label(name) for _, column in pairs):
                in_doubt |= hits.columns == place
        places = np.flatnonzero(is_open & in_doubt)
        sets = {name: set(rows[np.isin(rows, hits.rows[places])].tolist()) for name, rows in kept.items()}
        for some in (places[block] for block in blocks(len(places))):
            found = zip(hits.rows[some].tolist(), self._scores.explain(hits[some], threshold), strict=True)
            is_open[some] = [
                (why.kind, fold_label(why.column)) not in pairs and row not in sets.get(why.column, ())
                for row, why in found
            ]
        return hits[is_open]

    @cached_property
    def events(self) -> list[Event]:
        pairs = silenced(self.spec.skip)
        return [event for event in super().events if (event.kind, fold_label(event.column)) not in pairs]

    def are_corrected(self, hits: Hits) -> Bools:
        """Which hits blame a cell that has been corrected."""
        cells, found = self.verdicts.corrections, np.zeros(len(hits), bool)
        places = np.flatnonzero(np.isin(hits.rows, [row for row, _ in cells]))
        whole_rows = iter(self.explain(hits[places[hits.columns[places] < 0]]))
        for place, row, column in zip(places, hits.rows[places].tolist(), hits.columns[places], strict=True):
            found[place] = (row, self.columns[column] if column >= 0 else next(whole_rows).column) in cells
        return found

    def corrected(self, column: str) -> Floats:
        """A column's numbers, with its corrections made."""
        values = self.table.numbers(column).values
        texts = {row: v.text or "" for (row, name), v in self.verdicts.corrections.items() if name == column}
        if not texts:
            return values
        numbers = {text: corrected_number(self.table, column, text) for text in set(texts.values())}
        changed = scratch(len(values))
        changed[:] = values
        changed[list(texts)] = [numbers[text] for text in texts.values()]
        return changed

    @cached_property
    def hits(self) -> Hits:
        """Where the findings are, the most unusual first."""
        return self._unranked_hits.ranked()

    def explain(self, hits: Hits) -> list[Finding]:
        scored = iter(self._scores.explain(hits[hits.scorers >= 0], self.score_threshold))
        return [
            (next(scored) if scorer >= 0 else self._dropped(row))._replace(row=row + 1, score=score)
            for row, score, scorer in zip(
                *(a.tolist() for a in (hits.rows, hits.scores, hits.scorers)), strict=True
            )
        ]

    def _dropped(self, row: int) -> Finding:
        verdict = self.verdicts[row]
        return Finding.of(self.table.find(verdict.column), verdict.value, "marked to drop", "verdict")

    def hits_in(self, rows: Ints) -> Hits:
        """The hits in a few rows, whatever their verdicts, with no pass over the others."""
        return self._unsettled(self._scores.among(rows, self.score_threshold), self.score_threshold)

    def findings_in(self, rows: Sequence[int]) -> dict[int, list[Finding]]:
        """Why each of a few rows (from 0) scores above the threshold, whatever its verdict."""
        found: dict[int, list[Finding]] = {row: [] for row in rows}
        for finding in self.explain(self.hits_in(np.array(rows, np.intp))):
            found[finding.row - 1].append(finding)
        return found

    def top(self, most: int | None = None) -> Iterator[Finding]:
        """The findings, the most unusual first. Reasons are worded only as they are asked for."""
        for block in blocks(len(self.hits[:most])):
            found = zip(self.explain(self.hits[block]), self.gathered.of_hits[block].tolist(), strict=True)
            yield from (finding._replace(problem=problem) for finding, problem in found)

    @cached_property
    def gathered(self) -> Problems:
        unflagged = [*self.unflagged, *of_events(self.events, self.rows_of)]
        return gather(self._scores, self.hits, self.explain, unflagged)

    def rows_of(self, event: Event) -> Ints:
        return self._scores.rows_of(event)

    @cached_property
    def unflagged(self) -> list[Draft]:
        """What is wrong at any threshold, and flags no row."""
        pairs = silenced(self.spec.skip)
        return [
            *(placeholder(*code) for code in self.placeholders),
            *(
                unreadable(name, cells)
                for name in self.measured
                if (cells := self.table.numbers(name).unreadable)
            ),
            *(
                remarked(scorer.kind, scorer.column or self.table.names[0], rows, cause)
                for scorer, cause, rows in self._scores.unflagged()
                if (scorer.kind, fold_label(scorer.column or "")) not in pairs
            ),
        ]

    @cached_property
    def placeholders(self) -> list[Placeholder]:
        """The codes that are too common to flag their rows, without the cells that the user has settled."""
        pairs, found = silenced(self.spec.skip), []
        for first, rows in self._scores.placeholders if self.flags_undecided else ():
            corrected = [row for row, column in self.verdicts.corrections if column == first.column]
            settled = [*self.decisions.kept(first.column), *self.verdicts.rows("keep"), *corrected]
            rows = rows[~np.isin(rows, settled)]
            if len(rows) and ("code", fold_label(first.column)) not in pairs:
                found.append(Placeholder(first, rows))
        return found

    @property
    def problems(self) -> list[Problem]:
        """The findings by their cause, and the faults that flag no row; the most important first."""
        return self.gathered.listed

    def examples(self, most: int) -> list[Finding]:
        """The top finding of each of the most important problems that have any."""
        _, firsts = np.unique(self.gathered.of_hits, return_index=True)
        return self.explain(self.hits[firsts[:most]])

    @cached_property
    def findings(self) -> "pd.DataFrame":
        import pandas as pd

        frame = pd.DataFrame(list(self.top()), columns=Finding._fields)
        return frame.astype({"row": int, "score": float})

    @cached_property
    def near(self) -> list[Finding]:
        """The few highest scores under the threshold."""
        for nearness in self.method.nearness:
            threshold = nearness * self.score_threshold
            hits = self._unsettled(self._scores.above(threshold), threshold)
            hits = hits[
                ~self.flagged[hits.rows] & (hits.scores <= self.score_threshold) & (hits.scores != EXCUSED)
            ]
            if len(hits) >= self.method.near_misses:
                break
        lowered = replace(
            self, spec=replace(self.spec, threshold=self.method.threshold.from_score(threshold))
        )
        return lowered.explain(hits.ranked()[: self.method.near_misses])

    @cached_property
    def counts(self) -> dict[str, int]:
        """How many findings each column has, the column with the top finding first."""
        if (self.hits.columns < 0).any():
            return Counter(finding.column for finding in self.top())
        columns, firsts, counts = np.unique(self.hits.columns, return_index=True, return_counts=True)
        return {self.columns[columns[place]]: int(counts[place]) for place in np.argsort(firsts)}

    @cached_property
    def impact(self) -> list[Impact]:
        flagged, rows = self.flagged, np.flatnonzero(self.flagged)

        def measure(name: str) -> Impact:
            values = self.corrected(name)
            rest = Moments.of(values, without=flagged)
            whole = rest + Moments.of(values[rows])
            return Impact(name, whole.count, whole.mean, whole.sd, rest.mean, rest.sd)

        return list(over_columns(measure, self.measured, "Measuring", self.table.rows))

    @cached_property
    def group_impact(self) -> list[GroupImpact]:
        names = self.measured if self.spec.by else ()
        return [of for n in names for of in group_impacts(n, self.corrected(n), self.groups, self.flagged)]

    @cached_property
    def comparison(self) -> "Comparison | None":
        """The model's fits with and without the outliers, if there is a model."""
        if self.spec.model is None:
            return None
        from farout.effects.comparison import Comparison
        from farout.effects.regression import regression_of

        return Comparison(regression_of(self.table, self.spec.model, self.verdicts), self.flagged)

    @property
    def effects(self) -> "list[Effect]":
        return self.comparison.effects if self.comparison else []

    @property
    def notes(self) -> list[str]:
        return [worded(note, self.wording) for note in self.messages]

    @property
    def messages(self) -> list[str]:
        """The notes, with their options not yet worded."""
        notes = self.data_notes
        spec = replace(self.spec, skip=whole_kinds(self.spec.skip))
        for option in METHOD_OPTIONS:
            if getattr(spec, option) and not self._used(option):
                notes.append(Message(f"{self.spec.method} makes no use of ", Option(option)))
        for decision, cells in self.decisions.overruled(self.verdicts).outcomes:
            notes += [f"The decision to {decision} applies to {count(len(cells.rows), 'row')}"] * bool(
                len(cells.rows)
            )
        if lost := len(self.verdicts.lapsed):
            notes.append(f"{count(lost, 'verdict')} not applied: the row has changed or is gone")
        if self.flagged_rows and self._by_chance is not None:
            expected = number(self._by_chance, 2)
            notes.append(f"Chance alone would give about {expected} findings in normal data of this size")
        return notes

    @cached_property
    def _by_chance(self) -> float | None:
        """How many findings normal data would give. Cached, since hampel has to simulate it."""
        if not self.method.chance or self.spec.fences:
            return None
        return self.method.chance(self.threshold, self.method.settings(self.spec.params)) * self.judged

    @property
    def statement(self) -> str:
        """One sentence that states the method, fit for a paper."""
        known = {**self.method.settings(self.spec.params), **self._worded_facts}
        rule = self.method.statement.format(threshold=f"{self.threshold:.12g}", **known)
        within = f", within each {listing(self.spec.by)}" if self.spec.by else ""
        within += f", in order of {order}" if (order := self._used("order")) else ""
        frozen = ", by fences fitted to earlier data" if self.spec.fences else ""
        reviewed = self.verdicts.reviewed
        decided = f", with {count(reviewed, 'row')} decided on review" if reviewed else ""
        rules = f", and as breaks of the rules {listing(self.spec.rules, 20)}" if self.spec.rules else ""
        decisions = [f"to {decision}" for decision in self.spec.decisions]
        decided = (
            f"{rules}, after deciding {listing(decisions, 20)}{decided}" if decisions else rules + decided
        )
        return f"Outliers were identified as {rule}{within}{frozen}{decided}, using farout {VERSION}."
