"""Scores and a threshold: the findings, their reasons and their impact."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from farout.arrays import Bools, Floats, blocks
from farout.errors import InputError
from farout.methods import find_method
from farout.scoring.base import Explanation, Hits, Scores
from farout.scoring.cells import CellScores
from farout.scoring.method import LabelMethod, Method, SeriesMethod
from farout.scoring.run import resolve, score
from farout.spec import Fence, Spec, Verdict
from farout.stats.moments import Moments
from farout.table import Table
from farout.table.columns import Role
from farout.wording import count, listing, number
from farout.work import in_parallel

if TYPE_CHECKING:
    import pandas as pd

    from farout.stats.logistic.model import Model


class Finding(NamedTuple):
    row: int  # from 1
    column: str
    value: float | str
    score: float
    reason: str


class Impact(NamedTuple):
    """A column's mean and population standard deviation, with and without the flagged rows."""

    column: str
    count: int  # type: ignore[assignment]
    mean: float
    sd: float
    mean_without: float
    sd_without: float


def analyze(table: Table, spec: Spec) -> "Result":
    spec = resolve(table, spec)
    return Result(table, spec, score(table, spec), {}).decided(spec.verdicts)


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    table: Table
    spec: Spec
    scored: Scores
    verdicts: Mapping[int, Verdict]  # by row, from 0

    def __repr__(self) -> str:
        flagged = f"{self.flagged_rows:,} of {count(self.table.rows, 'row')} flagged"
        return f"<Result: {self.spec.method} at {self.threshold:g}, {flagged}>"

    def at(self, threshold: float) -> "Result":
        """The same scores at another threshold, with no refit."""
        threshold = self.method.threshold.parse(threshold)
        if self.spec.fences and threshold != self.threshold:
            raise InputError("Frozen fences don't move. Run without the recipe to try another threshold.")
        return replace(self, spec=replace(self.spec, threshold=threshold))

    def only(self, column: str) -> "Result":
        """One column's part of the result of a method that judges columns apart, with no refit."""
        if not isinstance(self.scored, CellScores):
            raise InputError(f"{self.spec.method} judges {self.method.looks_at}, not one column at a time.")
        return replace(self, spec=replace(self.spec, columns=(column,)), scored=self.scored.only(column))

    def decided(self, verdicts: Sequence[Verdict]) -> "Result":
        """The same scores, overruled by these verdicts."""
        located = {}
        if verdicts:
            from farout.verdicts import locate

            located = locate(self.table, verdicts)
        return replace(self, spec=replace(self.spec, verdicts=tuple(verdicts)), verdicts=located)

    @property
    def method(self) -> Method:
        return find_method(self.spec.method)

    @property
    def threshold(self) -> float:
        assert self.spec.threshold is not None
        return self.spec.threshold

    @property
    def cut(self) -> float:
        """The score above which a row is flagged."""
        return self.method.threshold.cut(self.threshold)

    @property
    def columns(self) -> Sequence[str]:
        return self.scored.columns

    @property
    def scores(self) -> Floats:
        """One for each row: higher is more unusual, and NaN is not scored."""
        return self.scored.of_rows()

    @cached_property
    def flagged(self) -> Bools:
        flagged = np.zeros(self.table.rows, bool)
        flagged[self._unsorted_hits.rows] = True
        return flagged

    @cached_property
    def flagged_rows(self) -> int:
        return int(np.count_nonzero(self.flagged))

    @cached_property
    def _unsorted_hits(self) -> Hits:
        hits = self.scored.above(self.cut)
        if not self.verdicts:
            return hits
        kept = [row for row, verdict in self.verdicts.items() if verdict.action == "keep"]
        dropped = np.setdiff1d(np.array(list(self.verdicts.keys() - kept), int), hits.rows)
        hits = hits[~np.isin(hits.rows, kept)]
        apart = self.columns if isinstance(self.scored, CellScores) else []
        names = [self.table.find(self.verdicts[row].column) for row in dropped.tolist()]
        columns = np.array([apart.index(name) if name in apart else -1 for name in names], int)
        return Hits(
            np.append(hits.rows, dropped),
            np.append(hits.columns, columns),
            np.append(hits.scores, np.nan_to_num(self.scores[dropped])),
        )

    @cached_property
    def hits(self) -> Hits:
        """Where the findings are, the most unusual first."""
        hits = self._unsorted_hits
        return hits[np.lexsort((hits.rows, -hits.scores))]

    def explain(self, hits: Hits) -> list[Explanation]:
        dropped = [row for row, verdict in self.verdicts.items() if verdict.action == "drop"]
        by_verdict = np.isin(hits.rows, dropped) & ~(hits.scores > self.cut)
        scored = iter(self.scored.explain(hits[~by_verdict], self.cut))
        return [
            self._dropped(row) if overruled else next(scored)
            for row, overruled in zip(hits.rows.tolist(), by_verdict.tolist(), strict=True)
        ]

    def reasons_for(self, rows: Sequence[int]) -> dict[int, list[Explanation]]:
        """Why each of a few rows (from 0) scores above the threshold, whatever its verdict."""
        hits = self.scored.among(np.array(rows, np.intp), self.cut)
        reasons: dict[int, list[Explanation]] = {row: [] for row in rows}
        for row, why in zip(hits.rows.tolist(), self.scored.explain(hits, self.cut), strict=True):
            reasons[row].append(why)
        return reasons

    def _dropped(self, row: int) -> Explanation:
        verdict = self.verdicts[row]
        return Explanation(self.table.find(verdict.column), verdict.value, "marked to drop")

    def top(self, most: int | None = None) -> Iterator[Finding]:
        """The findings, the most unusual first. Reasons are worded only as they are asked for."""
        for block in blocks(len(self.hits[:most])):
            hits = self.hits[block]
            for row, points, why in zip(
                hits.rows.tolist(), hits.scores.tolist(), self.explain(hits), strict=True
            ):
                yield Finding(row + 1, why.column, why.value, points, why.reason)

    @cached_property
    def counts(self) -> dict[str, int]:
        """How many findings each column has, the column with the top finding first."""
        if (self.hits.columns < 0).any():
            return Counter(finding.column for finding in self.top())
        columns, firsts, counts = np.unique(self.hits.columns, return_index=True, return_counts=True)
        return {self.columns[columns[place]]: int(counts[place]) for place in np.argsort(firsts)}

    @cached_property
    def findings(self) -> "pd.DataFrame":
        import pandas as pd

        frame = pd.DataFrame(list(self.top()), columns=Finding._fields)
        return frame.astype({"row": int, "score": float})

    @cached_property
    def fences(self) -> list[Fence]:
        """The fences of each column in each group that was judged. Empty for a method with none."""
        found = self.scored.fences(self.cut)
        labels = [
            self.scored.groups.labels(group) for group in range(self.scored.groups.count if found else 0)
        ]
        return [
            Fence(column, low, high, group)
            for column, (lower, upper) in found.items()
            for group, low, high in zip(labels, lower.tolist(), upper.tolist(), strict=True)
            if low <= high
        ]

    def limits(self, hits: Hits) -> tuple[Floats, Floats]:
        """The fences that apply to each hit; NaN where there are none."""
        lower, upper = np.full((2, len(hits)), np.nan)
        group = self.scored.groups.codes[hits.rows]
        for column, (low, high) in enumerate(self._required_fences("cap to").values()):
            these = hits.columns == column
            lower[these], upper[these] = low[group[these]], high[group[these]]
        return lower, upper

    def frozen(self) -> Spec:
        """The spec with today's fences in it, to judge another table by."""
        self._required_fences("freeze")
        if unjudged := set(self.columns) - {fence.column for fence in self.fences}:
            raise InputError(
                f"{listing(sorted(unjudged))} could not be judged, so there are no fences to freeze."
            )
        return replace(self.spec, fences=tuple(self.fences))

    def _required_fences(self, purpose: str) -> Mapping[str, tuple[Floats, Floats]]:
        if fences := self.scored.fences(self.cut):
            return fences
        raise InputError(
            f"{self.spec.method} has no fences to {purpose}. Use a method that has, such as auto or iqr."
        )

    @cached_property
    def impact(self) -> list[Impact]:
        flagged, rows = self.flagged, np.flatnonzero(self.flagged)

        def measure(name: str) -> Impact:
            values = self.table.numbers(name).values
            rest = Moments.of(values, without=flagged)
            whole = rest + Moments.of(values[rows])
            return Impact(name, whole.count, whole.mean, whole.sd, rest.mean, rest.sd)

        return list(in_parallel(measure, self._numeric, "Measuring", len(self._numeric)))

    @cached_property
    def _numeric(self) -> list[str]:
        """The examined columns, less the categories that squash takes as predictors."""
        is_squash = isinstance(self.method, LabelMethod)
        return [name for name in self.columns if not is_squash or self.table.role(name) is Role.MEASUREMENT]

    @property
    def skipped(self) -> dict[str, str]:
        """The columns that were not examined, and why, unless the columns were chosen."""
        if self.spec.columns:
            return {}
        used = {*self.columns, *self.spec.by, *self._special.values()}
        frozen = "has no frozen fences" if self.spec.fences else ""
        return {name: frozen or self.table.why_skipped(name) for name in self.table.names if name not in used}

    @property
    def _special(self) -> dict[str, str | None]:
        """The options that only this kind of method uses."""
        if isinstance(self.method, SeriesMethod):
            return {"order": self.spec.order}
        return {"label": self.spec.label} if isinstance(self.method, LabelMethod) else {}

    @property
    def unreadable(self) -> list[tuple[int, str, str]]:
        """Row (from 1), column and text of each cell of a numeric column that isn't a number."""
        return sorted(
            (row + 1, name, text)
            for name in self._numeric
            for row, text in self.table.numbers(name).unreadable.items()
        )

    @property
    def notes(self) -> list[str]:
        notes = [*self.table.notes, *self.scored.notes(self.cut)]
        for option in ("label", "order"):
            if getattr(self.spec, option) and option not in self._special:
                notes.append(f"{self.spec.method} makes no use of --{option}")
        if (order := self._special.get("order")) and (timeless := np.isnan(self.table.times(order)).sum()):
            notes.append(f"{count(timeless, 'row')} with no {order} not scored")
        if lost := len(self.spec.verdicts) - len(self.verdicts):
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
        share = self.method.chance(self.threshold, self.method.settings(self.spec.params))
        return share * self.scored.judged()

    @property
    def statement(self) -> str:
        """One sentence that states the method, fit for a paper."""
        from farout import __version__

        settings = self.method.settings(self.spec.params)
        rule = self.method.statement.format(threshold=f"{self.threshold:.12g}", **settings)
        within = f", within each {listing(self.spec.by)}" if self.spec.by else ""
        within += f", in order of {order}" if (order := self._special.get("order")) else ""
        frozen = ", by fences fitted to earlier data" if self.spec.fences else ""
        decided = f", with {count(len(self.verdicts), 'row')} decided on review" if self.verdicts else ""
        return f"Outliers were identified as {rule}{within}{frozen}{decided}, using farout {__version__}."

    @property
    def models(self) -> Mapping[str, "Model"]:
        """For squash, the ordinary, squashed and refitted models."""
        return getattr(self.scored, "models", {})

    @property
    def positive(self) -> str:
        """For squash, the class that the models predict."""
        return getattr(self.scored, "classes", ("", ""))[1]

    @property
    def conclusion(self) -> str:
        """For squash, whether the outliers changed what the model says."""
        return getattr(self.scored, "conclusion", "")
