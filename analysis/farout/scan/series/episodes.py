"""What the series checks share: the values that they judge, and stretches to report as events."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from farout.arrays import Floats, Ints
from farout.findings import Event, Finding
from farout.scan.measure import Measure
from farout.scan.scan import LOWEST_KEPT, THRESHOLD, Scan
from farout.scan.series.timeline import Batch, Timeline
from farout.scan.series.totals import Moves, count_moves
from farout.scoring.suspects import Suspects
from farout.table.names import Hint, suggests
from farout.wording import listing

LEAST = LOWEST_KEPT / THRESHOLD  # the least strength worth keeping, where 1 is the threshold
MOST_FALLS = 0.04  # of a running total, as a share of its rises
STRONGEST = 1024  # a greater strength scores no more
OPEN_TO_DOUBT = ("extreme", "context")  # what these flag may be right for its moment
NO_ROWS: Ints = np.empty(0, np.intp)


def points(strengths: Floats | float) -> Floats:
    """A strength as a score. Past the threshold, each doubling adds the same."""
    return np.asarray(THRESHOLD * (np.minimum(strengths, 1) + np.log2(np.clip(strengths, 1, STRONGEST)) / 2))


def misdated(scan: Scan) -> Ints:
    """The rows whose time is a finding."""
    return scan.flagged(scan.timeline.column, ["date"]) if scan.timeline else NO_ROWS


def known_wrong(scan: Scan, name: str) -> Ints:
    return np.append(misdated(scan), scan.flagged(name, but=OPEN_TO_DOUBT))


def serial_columns(scan: Scan) -> list[str]:
    return [name for name in scan.timeline.serial if name in scan.judged] if scan.timeline else []


def varying_columns(scan: Scan) -> list[str]:
    """Without running totals, whose level and standstills mean nothing."""
    return [name for name in serial_columns(scan) if not is_total(name, moves_of(scan, name))]


def moves_of(scan: Scan, name: str) -> Moves:
    assert scan.timeline
    wrong = np.append(misdated(scan), scan.flagged(name, ["unit", "code"]))
    return count_moves(batch.values for batch in scan.timeline.batches(scan.measures[name].values, wrong, 4))


def is_total(name: str, moves: Moves) -> bool:
    return (suggests(name, Hint.RUNNING_TOTAL) or moves.are_a_counter) and moves.only_rise(MOST_FALLS)


def batches(scan: Scan, name: str, fewest: int) -> Iterator[Batch]:
    assert scan.timeline
    return scan.timeline.batches(scan.measures[name].values, known_wrong(scan, name), fewest)


class Stretch(NamedTuple):
    """An event, less the wording of its times."""

    kind: str
    first: int  # rows, from 0
    last: int
    score: float
    what: str  # the reason, up to its times
    is_shared: bool = False  # by many series

    def along_with(self, columns: Sequence[str]) -> "Stretch":
        """A device that fails does so in several columns, which is one event."""
        return self._replace(what=f"{self.what}, with {listing(columns, 3)}") if columns else self


class Span(NamedTuple):
    """Cells that are flagged for one reason. The explanation lacks each one's value, and may hold {when}."""

    rows: Ints
    score: float
    why: Finding
    meant: Floats | None = None


@dataclass(frozen=True)
class Episodes:
    """Words the stretches that a check found in one column, and the cells that it flags."""

    column: str | None
    timeline: Timeline
    values: Floats
    stretches: Sequence[Stretch]
    reasons: Sequence[Finding]
    owners: Ints  # for each of `rows`, its place in `reasons`
    meant: Floats  # and its correction, or NaN

    @classmethod
    def of(
        cls,
        measure: Measure | None,
        timeline: Timeline,
        spans: Sequence[Span] = (),
        stretches: Sequence[Stretch] = (),
    ) -> Suspects:
        """With no measure, the stretches are about whole rows."""
        rows = np.concatenate([NO_ROWS, *(span.rows for span in spans)])
        meant = [np.full(len(span.rows), np.nan) if span.meant is None else span.meant for span in spans]
        rows, firsts = np.unique(rows, return_index=True)
        owners = np.repeat(np.arange(len(spans)), [len(span.rows) for span in spans])[firsts]
        scores, reasons = np.array([span.score for span in spans])[owners], [span.why for span in spans]
        column, values = (measure.column, measure.values) if measure else (None, timeline.clock.times)
        corrections = np.concatenate([np.empty(0), *meant])[firsts]
        told = cls(column, timeline, values, stretches, reasons, owners, corrections)
        return Suspects(column, rows, scores, told.describe, find_events=told.events)

    def describe(self, rows: Ints, places: Ints) -> list[Finding]:
        found = []
        for row, owner, meant in zip(rows.tolist(), self.owners[places], self.meant[places], strict=True):
            why = self.reasons[owner]._replace(value=float(self.values[row]))
            if why.kind == "spike":  # its time is read from the file, so only when asked
                reason = why.reason.replace("{when}", self.timeline.moment(row))
                why = why._replace(reason=reason + self.timeline.groups.suffix(row))
            if not np.isnan(meant):
                converted = float(f"{meant:.6g}")
                why = why._replace(expected=converted, suggested=converted)
            found.append(why)
        return found

    def events(self, threshold: float) -> list[Event]:
        return [self._event(stretch) for stretch in self.stretches if stretch.score > threshold]

    def _event(self, stretch: Stretch) -> Event:
        kind, first, last, score, what, is_shared = stretch
        timeline, groups = self.timeline, self.timeline.groups
        is_open = kind == "gap" and first == last  # no row comes after it
        when = f"after {timeline.moment(last)}" if is_open else timeline.between(first, last)
        reason = f"{what}, {when}{'' if is_shared else groups.suffix(first)}"
        group = () if is_shared else groups.labels(int(groups.codes[first]))
        return Event(kind, self.column or timeline.column, group, first + 1, last + 1, score, reason)
