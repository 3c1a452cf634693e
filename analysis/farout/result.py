"""Scores, a threshold and verdicts: the findings, their reasons and their impact."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from farout.arrays import Bools, Floats, Ints, blocks, scratch
from farout.errors import InputError
from farout.findings import Change, Finding
from farout.messages import Message, Option, Wording, as_flag, worded
from farout.methods import find_method
from farout.recipes.upgrading import upgraded
from farout.recipes.verdicts import Verdicts, corrected_number, locate
from farout.scored import ScoredTable
from farout.scoring.scores import EXCUSED, Hits
from farout.spec import METHOD_OPTIONS, Spec, Verdict
from farout.stats.moments import Moments
from farout.table import Table
from farout.version import VERSION
from farout.wording import count, listing, number
from farout.work import in_parallel

if TYPE_CHECKING:
    import pandas as pd


class Impact(NamedTuple):
    """A column's mean and population standard deviation, with and without the flagged rows."""

    column: str
    count: int  # type: ignore[assignment]
    mean: float
    sd: float
    mean_without: float
    sd_without: float


def analyze(table: Table, spec: Spec) -> "Result":
    spec = upgraded(table, spec)
    if spec.is_frozen:
        from farout.gate.replaying import replay

        spec, scores, changes = replay(table, spec)
        return Result(table, spec, scores, changes=changes).decided(spec.verdicts)
    method = find_method(spec.method)
    spec = method.resolve(table, spec)
    return Result(table, spec, method.run(table, spec)).decided(spec.verdicts)


def analyze_to_freeze(table: Table, spec: Spec) -> "Result":
    """A table with no numbers may give a method nothing to judge, and still has a profile."""
    from farout.gate.replaying import no_scores

    try:
        return analyze(table, spec)
    except InputError:
        if spec.is_frozen or not table.rows or spec.method != Spec().method:
            raise
        spec = find_method(spec.method).resolve(table, spec)
        if any(name in spec.columns or not spec.columns for name in table.measurements()):
            raise
        return Result(table, spec, no_scores(table))


@dataclass(frozen=True, eq=False, repr=False)
class Result(ScoredTable):
    verdicts: Verdicts = field(default_factory=Verdicts)
    changes: Sequence[Change] = ()
    flags_undecided: bool = True  # if not, only the rows with a verdict to drop are flagged
    wording: Wording = as_flag  # of the options in `notes`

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
        return replace(self, spec=spec, verdicts=locate(self.table, verdicts))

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
        return self.flagged_rows - len(self.verdicts.rows("drop"))

    @cached_property
    def _unranked_hits(self) -> Hits:
        hits = self._scores.above(self.score_threshold)
        if not self.flags_undecided:
            hits = hits[np.isin(hits.rows, self.verdicts.rows("drop"))]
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

    def hits_in(self, rows: Ints, threshold: float | None = None) -> Hits:
        """The hits in a few rows, whatever their verdicts, with no pass over the others."""
        return self._scores.among(rows, self.score_threshold if threshold is None else threshold)

    def findings_in(self, rows: Sequence[int]) -> dict[int, list[Finding]]:
        """Why each of a few rows (from 0) scores above the threshold, whatever its verdict."""
        found: dict[int, list[Finding]] = {row: [] for row in rows}
        for finding in self.explain(self.hits_in(np.array(rows, np.intp))):
            found[finding.row - 1].append(finding)
        return found

    def top(self, most: int | None = None) -> Iterator[Finding]:
        """The findings, the most unusual first. Reasons are worded only as they are asked for."""
        for block in blocks(len(self.hits[:most])):
            yield from self.explain(self.hits[block])

    @cached_property
    def findings(self) -> "pd.DataFrame":
        import pandas as pd

        frame = pd.DataFrame(list(self.top()), columns=Finding._fields)
        return frame.astype({"row": int, "score": float})

    @cached_property
    def near(self) -> list[Finding]:
        """The few highest scores under the threshold."""
        for nearness in self.method.nearness:
            hits = self._scores.above(threshold := nearness * self.score_threshold)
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

        return list(in_parallel(measure, self.measured, "Measuring", len(self.measured)))

    @property
    def notes(self) -> list[str]:
        return [worded(note, self.wording) for note in self.messages]

    @property
    def messages(self) -> list[str]:
        """The notes, with their options not yet worded."""
        notes = self.data_notes
        for option in METHOD_OPTIONS:
            if getattr(self.spec, option) and not self._used(option):
                notes.append(Message(f"{self.spec.method} makes no use of ", Option(option)))
        if lost := len(self.verdicts.lapsed):
            notes.append(f"{count(lost, 'verdict')} not applied: the row has changed or is gone")
        if self._by_chance is not None:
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
        return f"Outliers were identified as {rule}{within}{frozen}{decided}, using farout {VERSION}."
