"""A column with the fits of its groups, scored on demand."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from farout.arrays import Bools, Floats, Ints, blocks, no_rows, places_among
from farout.findings import TOP_SCORE, Finding
from farout.scoring.scores import EXCUSED, Bounds, Scorer
from farout.scoring.slips import CROWD, LOOKED_AT, explain_most, likely_slip
from farout.table.groups import Groups
from farout.wording import number, numbers_apart


class ColumnFit(ABC):
    """The fits of one column in several groups. Arrays have an entry for each group."""

    is_given = False  # its bounds are the user's limits, and say nothing of what is usual

    @abstractmethod
    def score(self, values: Floats, group: Ints | int) -> Floats:
        """Score finite values, each by its own group's fit: 0 or more, or NaN where it can't judge."""

    @abstractmethod
    def bounds(self, threshold: float) -> tuple[Floats, Floats]:
        """Limits outside which lie all the values that score above `threshold`. A fenced method's fences."""

    def usual(self, threshold: float) -> tuple[Floats, Floats]:
        """The range that reasons call usual."""
        return self.bounds(threshold)

    def is_code(self, values: Floats, group: Ints | int) -> Bools:
        """Which of the values look like codes for a missing value."""
        return np.zeros(len(values), bool)

    def excluding(self, code: float) -> "ColumnFit":
        """The fit with its bounds drawn in, where they can be, so that this code lies outside them."""
        return self

    def remarks(self, threshold: float) -> Mapping[str, Bools]:
        """What the user should know, and the groups of which it is true. Each follows "column: "."""
        return {}


Batch = tuple[Ints, ColumnFit]  # some groups, and their fits


@dataclass(frozen=True)
class GroupFits:
    """The fits of one column in all its groups. It holds none of the values."""

    batches: Sequence[Batch]
    unjudged: Mapping[str, Sequence[int]]  # each reason for having no fit, with its groups
    judged: int  # values
    fenced: bool
    decimals: int | None
    codes: Sequence[float] = ()

    def excluding(self, codes: Sequence[float], errors: Sequence[float] = ()) -> "GroupFits":
        """Fences, which may be frozen, leave out these codes and errors where they can."""
        batches = self.batches
        for code in (*codes, *errors):
            batches = [(members, fit.excluding(code)) for members, fit in batches]
        return replace(self, batches=batches, codes=codes)


class ScoredColumn(Scorer):
    def __init__(
        self,
        name: str,
        values: Floats,
        groups: Groups,
        fits: GroupFits,
        excused: Ints | None = None,
        kind: str = "",
    ) -> None:
        self.column: str = name
        self.values, self.judged, self.kind = values, fits.judged, kind
        self._groups, self._fits, self._batches = groups, fits, fits.batches
        self._batch = np.full(groups.count, len(fits.batches), np.min_scalar_type(len(fits.batches)))
        self._slot = np.zeros(groups.count, np.intp)
        for batch, (members, _) in enumerate(fits.batches):
            self._batch[members], self._slot[members] = batch, np.arange(len(members))
        self._excused = no_rows() if excused is None else excused
        self._latest: tuple[float, tuple[Ints, Floats, Bounds]] | None = None  # a threshold, and its flags

    def scores(self, rows: Ints | slice) -> Floats:
        values = self.values[rows]
        scores = np.full(len(values), np.nan)
        with np.errstate(over="ignore", invalid="ignore"):
            for fit, places, slots in self._route(rows):
                scores[places] = fit.score(values[places], slots)
        scores[np.isinf(values)] = TOP_SCORE
        np.minimum(scores, TOP_SCORE, out=scores)
        excused = places_among(rows, self._excused)
        scores[excused] = np.minimum(scores[excused], EXCUSED)
        return scores

    def excusing(self, rows: Ints) -> "ScoredColumn":
        return ScoredColumn(
            self.column, self.values, self._groups, self._fits, np.union1d(self._excused, rows), self.kind
        )

    def _route(self, rows: Ints | slice) -> Iterator[tuple[ColumnFit, Ints | slice, Ints | int]]:
        """Each fit, with the places among `rows` of the finite values that it judges, and their slots."""
        finite = np.isfinite(self.values[rows])
        if self._groups.count == 1:
            for _, fit in self._batches:
                yield fit, slice(None) if finite.all() else np.flatnonzero(finite), 0
            return
        group = self._groups.codes[rows]
        batch = self._batch[group]
        batch[~finite] = len(self._batches)
        order = np.argsort(batch, kind="stable")
        pieces = np.split(order, np.cumsum(np.bincount(batch, minlength=len(self._batches) + 1))[:-1])
        for (_, fit), places in zip(self._batches, pieces, strict=False):
            if len(places):
                yield fit, places, self._slot[group[places]]

    def _limits(self, threshold: float, *, usual: bool) -> Bounds:
        lower, upper = np.full((2, self._groups.count), np.nan)
        with np.errstate(over="ignore", invalid="ignore"):
            for members, fit in self._batches:
                lower[members], upper[members] = fit.usual(threshold) if usual else fit.bounds(threshold)
        return lower, upper

    def _flags(self, threshold: float) -> tuple[Ints, Floats, Bounds]:
        latest = self._latest
        if not latest or latest[0] != threshold:
            latest = self._latest = threshold, self._find_flags(threshold)
        return latest[1]

    def _find_flags(self, threshold: float) -> tuple[Ints, Floats, Bounds]:
        # Two comparisons find the few values that are worth scoring: first with the narrowest fences of any
        # group, then with each value's own.
        lower, upper = self._limits(threshold, usual=False)
        largest = np.finfo(float).max
        low, high = np.fmax(lower, -largest), np.fmin(upper, largest)
        found, (highest_low, lowest_high) = [], (low.max(), high.min())
        for block in blocks(len(self.values)):
            values = self.values[block]
            places = np.flatnonzero((values < highest_low) | (values > lowest_high))
            values, group = values[places], self._groups.codes[block][places].astype(np.intp)
            found.append(block.start + places[(values < low[group]) | (values > high[group])])
        rows = np.concatenate(found)
        scores = self.scores(rows)
        flagged = scores > threshold
        # A value that is past a fence by rounding alone is kept, so the fence gives way to it.
        kept = rows[scores <= threshold]
        np.minimum.at(lower, self._groups.codes[kept], self.values[kept])
        np.maximum.at(upper, self._groups.codes[kept], self.values[kept])
        return rows[flagged], scores[flagged], (lower, upper)

    def above(self, threshold: float) -> tuple[Ints, Floats]:
        return self._flags(threshold)[:2]

    def fences(self, threshold: float, *, rough: bool = False) -> Bounds | None:
        if not self._fits.fenced:
            return None
        return self._limits(threshold, usual=False) if rough else self._flags(threshold)[2]

    def usual(self, threshold: float) -> tuple[Floats, Bounds]:
        return self.values, self._limits(threshold, usual=True)

    def parts(self, rows: Ints) -> Ints:
        """Low values are one problem, high ones another, and each code its own."""
        lower, _ = self._limits(0, usual=True)
        values, is_code = self.values[rows], self.are_codes(rows)
        parts: Ints = (values < lower[self._groups.codes[rows]]).astype(int)
        parts[is_code] = 2 + np.unique(values[is_code], return_inverse=True)[1]
        return parts

    def codes(self, threshold: float) -> Ints:
        rows = self.above(threshold)[0]
        return rows[self.are_codes(rows)]

    def are_codes(self, rows: Ints) -> Bools:
        found = np.isin(self.values[rows], self._fits.codes)
        for fit, places, slots in self._route(rows):
            found[places] |= fit.is_code(self.values[rows[places]], slots)
        return found

    def explain(self, rows: Ints, threshold: float) -> list[Finding]:
        found = self._findings(rows, threshold, with_slips=True)
        if any(finding.suggested is not None for finding in found):
            flagged = self.above(threshold)[0]
            some = self._findings(flagged[:: len(flagged) // LOOKED_AT + 1], threshold, with_slips=True)
            if len(some) >= CROWD and not explain_most(finding.suggested for finding in some):
                return self._findings(rows, threshold, with_slips=False)
        return found

    def _findings(self, rows: Ints, threshold: float, *, with_slips: bool) -> list[Finding]:
        values, group, is_code = self.values[rows], self._groups.codes[rows], self.are_codes(rows)
        lower, upper = self._limits(threshold, usual=True)
        cells = zip(
            values.tolist(), lower[group].tolist(), upper[group].tolist(), is_code.tolist(), strict=True
        )
        is_given = any(fit.is_given for _, fit in self._batches)
        explain = cache(partial(_explain, self.column, self._fits.decimals, is_given, with_slips))
        return [
            explain(*cell, self._groups.suffix(row)) for cell, row in zip(cells, rows.tolist(), strict=True)
        ]

    def remarks(self, threshold: float) -> Mapping[str, Sequence[int]]:
        found: defaultdict[str, list[int]] = defaultdict(list)
        # Where most far values are right for their row or moment, the column's shape needs no remark.
        excused, flagged = (
            np.bincount(self._groups.codes[rows], minlength=self._groups.count)
            for rows in (self._excused, self.above(threshold)[0] if len(self._excused) else self._excused)
        )
        for members, fit in self._batches:
            for remark, applies in fit.remarks(threshold).items():
                found[remark] += members[applies & (excused <= flagged)[members]].tolist()
        return {**found, **self._fits.unjudged}


def _explain(
    column: str,
    decimals: int | None,
    is_given: bool,
    with_slips: bool,
    value: float,
    low: float,
    high: float,
    is_code: bool,
    group: str,
) -> Finding:
    if not (low <= high):
        return Finding.of(column, value, f"{number(value)} was not judged{group}", "extreme")
    shown, lowest, highest = numbers_apart(value, low, high)
    side = "above" if value > high else "below" if value < low else "within"
    if (is_given or high - low == np.inf) and side != "within":
        limit = highest if value > high else lowest
        return Finding.of(column, value, f"{shown} is {side} the limit of {limit}{group}", "extreme")
    if max(value - high, low - value) > (high - low) / 2:
        side = f"far {side}"
    reason = f"{shown} is {side} the usual {lowest if low == high else f'{lowest} to {highest}'}{group}"
    if is_code:
        return Finding.of(column, value, f"{reason}; likely a code for a missing value", "code")
    if with_slips and (slip := likely_slip(value, low, high, decimals)):
        return Finding.of(column, value, f"{reason}; {slip.hint}", "extreme", suggested=slip.meant)
    return Finding.of(column, value, reason, "extreme")
