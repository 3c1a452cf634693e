"""A table's rows as series in order of time, handed to the checks in matrices of bounded size."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from farout.arrays import BLOCK, Floats, Ints, blocks, count_codes, scratch
from farout.findings import Event
from farout.stats.windows import argsort_present, spanned
from farout.table import Table
from farout.table.groups import Groups
from farout.table.names import Hint
from farout.table.times import DAY

FEWEST = 8  # rows in a series
LONGEST_PIECE = 1 << 17  # rows: a longer series is judged in pieces, each by itself
LARGEST = 1e60  # a larger value is left to `extreme`, as the squares of its products would overflow
PLACE_BITS = 40  # of a sort key; the series takes the rest


class Clock(NamedTuple):
    """What orders the rows."""

    columns: tuple[str, ...]  # a date may be spread over several
    times: Floats
    in_seconds: bool  # since 1970; otherwise plain numbers, such as years
    period: Hint | None = None  # what the last column counts, if it is a part of a date

    @property
    def is_yearly(self) -> bool:
        return self.period is Hint.YEAR


class Batch(NamedTuple):
    """Series of one length, each in a row, with their gaps closed up."""

    rows: Ints
    values: Floats
    times: Floats


@dataclass(eq=False)
class Timeline:
    table: Table
    clock: Clock
    groups: Groups  # each is a series
    order: Ints | None  # the rows by series and time, without `repeats`; None if the table is in that order
    bounds: Ints  # where each series starts in that order, and where the last one stops
    repeats: Ints  # pairs of rows: one that repeats a time of its series, and the one that had it first
    step: float  # the usual time between rows
    is_regular: bool  # whether nearly all rows keep to that step
    measured: list[str] = field(default_factory=list)  # the columns of readings
    serial: list[str] = field(default_factory=list)  # those whose values depend on their order
    _arranged: dict[int, tuple[Floats, Floats]] = field(default_factory=dict)  # by the id of the first

    @property
    def count(self) -> int:
        return len(self.bounds) - 1

    @property
    def column(self) -> str:
        return self.clock.columns[0]

    @property
    def seconds(self) -> float | None:
        """The step, if the times are those of a clock."""
        return self.step if self.clock.in_seconds else None

    @property
    def is_log(self) -> bool:
        """Whether readings come more often than daily."""
        return self.clock.in_seconds and self.step < DAY

    @property
    def is_small(self) -> bool:
        """Whether a column is quick to read in full, so that nothing need be chosen on a sample."""
        return bool(self.bounds[-1] <= LONGEST_PIECE)

    @property
    def cells(self) -> int:
        return int(self.bounds[-1]) * len(self.measured)

    def rows_of(self, group: int) -> Ints:
        """The rows of one series, in order of time."""
        series = self.groups.codes[self.rows(self.bounds[:-1])].searchsorted(group)
        return self.rows(slice(self.bounds[series], self.bounds[series + 1]))

    def rows(self, places: Ints | slice) -> Ints:
        if self.order is not None:
            return self.order[places]
        return np.arange(places.start, places.stop) if isinstance(places, slice) else places

    @cached_property
    def pieces(self) -> tuple[Ints, Ints]:
        """Where each starts and stops."""
        sizes = np.diff(self.bounds)
        parts = -(-sizes // LONGEST_PIECE)
        owner, part = np.repeat(np.arange(self.count), parts), spanned(0 * parts, parts)
        starts = self.bounds[owner] + part * sizes[owner] // parts[owner]
        return starts, np.append(starts[1:], self.bounds[-1])

    def piece_places(self) -> Iterator[tuple[slice, bool]]:
        """The places of each piece with the next row of its series, and whether there is no such row."""
        for start, stop, is_last in zip(*self.pieces, np.isin(self.pieces[1], self.bounds), strict=True):
            yield slice(start, stop + (not is_last)), is_last

    def arranged(self, values: Floats) -> Floats:
        """A column by series and time. Several checks need it, so the copy is kept."""
        if self.order is None:
            return values
        if id(values) not in self._arranged:
            copy = scratch(len(self.order) + 1)
            copy[self._places] = values  # reading in turn is three times as quick as gathering
            self._arranged[id(values)] = values, copy[:-1]
        return self._arranged[id(values)][1]

    @cached_property
    def _places(self) -> Ints:
        """Where each row stands in the order. One that is in no series stands just past the end."""
        places = scratch(self.table.rows, np.intp)
        places[:] = self.bounds[-1]
        for block in blocks(int(self.bounds[-1])):
            places[self.rows(block)] = np.arange(block.start, block.stop)
        return places

    def __getstate__(self) -> dict[str, object]:
        """Without the copies, which are quick to make again."""
        return {name: part for name, part in vars(self).items() if name != "_places"} | {"_arranged": {}}

    def batches(
        self, values: Floats, without: Ints, fewest: int, piece: int | None = None
    ) -> Iterator[Batch]:
        """The finite values of every piece that has enough, or of one."""
        starts, stops = self.pieces
        values, times = self.arranged(values), self.arranged(self.clock.times)
        by_size = np.argsort(stops - starts, kind="stable") if piece is None else np.array([piece])
        loads = np.cumsum((stops - starts)[by_size]) // BLOCK
        for some in np.split(by_size, np.flatnonzero(np.diff(loads)) + 1):
            places = (
                spanned(starts[some], stops[some]) if len(some) > 1 else slice(*starts[some], *stops[some])
            )
            whole, lengths = Batch(self.rows(places), values[places], times[places]), (stops - starts)[some]
            is_kept = np.abs(whole.values) < LARGEST
            if len(without) or not is_kept.all():
                is_kept &= ~np.isin(whole.rows, without)
                lengths = np.add.reduceat(is_kept, np.cumsum(lengths) - lengths, dtype=np.intp)
                whole = Batch._make(part[is_kept] for part in whole)
            for size in np.unique(lengths[lengths >= fewest]).tolist():
                own = slice(None) if (lengths == size).all() else np.repeat(lengths == size, lengths)
                yield Batch._make(part[own].reshape(-1, size) for part in whole)

    def piece_of(self, row: int) -> int:
        """The piece of a row's series in which its time falls."""
        starts = self.pieces[0]
        firsts = self.rows(starts)
        own = np.flatnonzero(self.groups.codes[firsts] == self.groups.codes[row])
        begun = own[self.clock.times[firsts[own]] <= self.clock.times[row]]
        return int(begun[-1] if len(begun) else own[0] if len(own) else 0)

    def event(self, kind: str, column: str, first: int, last: int, score: float, what: str) -> Event:
        """An event between two rows, which count from 0."""
        group = self.groups.labels(int(self.groups.codes[first]))
        return Event(kind, column, group, int(first) + 1, int(last) + 1, score, what)

    def when(self, row: int) -> str:
        """A row's time, as it is typed."""
        cells = self.table.cells([row])[0]
        is_quarterly = self.clock.period is Hint.QUARTER
        joint = " " if self.table.role(self.column) == "date" else " Q" if is_quarterly else "-"
        text = joint.join(cells[self.table.place(name)].strip() for name in self.clock.columns)
        if len(self.clock.columns) == len(("year", "month", "day", "hour")):
            return "{} {}:00".format(*text.rsplit("-", 1))
        if self.clock.in_seconds and text.replace(".", "").isdigit() and len(text) > len("20240131"):
            return str(np.datetime64(int(self.clock.times[row]), "s")).replace("T", " ")  # ticks since 1970
        return text

    def moment(self, row: int) -> str:
        """The same within a sentence, where a plain number needs its column's name."""
        return self.when(row) if self.clock.in_seconds else f"{self.column} {self.when(row)}"

    def between(self, first: int, last: int) -> str:
        day, _, hour = self.when(first).partition(" ")
        end = self.when(last).removeprefix(f"{day} ") if ":" in hour[:3] else self.when(last)
        return f"from {self.moment(first)} to {end}"


def _in_order(times: Floats, codes: Ints | None) -> Ints | None:
    """The rows that have a time, by series and then time; None if that is all of them, as they stand."""
    if _is_sorted(times, codes):
        return None
    by_time = None if _is_sorted(times, None) else argsort_present(times)
    if codes is None:
        return by_time
    # With the place in the low bits, one plain sort keeps each series in order of time.
    order = scratch(len(times if by_time is None else by_time), np.int64)
    for block in blocks(len(order)):
        own = codes[block if by_time is None else by_time[block]]
        order[block] = own.astype(np.int64) << PLACE_BITS | np.arange(block.start, block.stop)
    order.sort()
    for block in blocks(len(order)):
        places = order[block] & (1 << PLACE_BITS) - 1
        order[block] = places if by_time is None else by_time[places]
    return order


def _is_sorted(times: Floats, codes: Ints | None) -> bool:
    for block in blocks(len(times) - 1):
        span = slice(block.start, block.stop + 1)
        is_later = times[span][1:] >= times[span][:-1]
        if codes is not None:
            moves = np.diff(codes[span])
            is_later = np.where(moves == 0, is_later, (moves > 0) & ~np.isnan(np.diff(times[span])))
        if not is_later.all():
            return False
    return True


def lay_out(
    table: Table, clock: Clock, groups: Groups, step: float, is_regular: bool, ties: bool
) -> Timeline:
    """With `ties`, rows may share a time."""
    order = _in_order(clock.times, groups.codes if groups.count > 1 else None)
    has_all = order is None or len(order) == table.rows
    sizes = count_codes(groups.codes if has_all else groups.codes[order], groups.count)
    bounds = np.append(0, np.cumsum(sizes[sizes > 0]))
    timeline = Timeline(table, clock, groups, order, bounds, np.empty((0, 2), np.intp), step, is_regular)
    return timeline if ties else _without_repeats(timeline)


def _without_repeats(timeline: Timeline) -> Timeline:
    times, bounds = timeline.arranged(timeline.clock.times), timeline.bounds
    again = [b.start + 1 + np.flatnonzero(times[1:][b] == times[:-1][b]) for b in blocks(len(times) - 1)]
    if not len(places := np.setdiff1d(np.concatenate(again), bounds)):
        return timeline
    order = timeline.rows(slice(0, len(times)))
    originals = np.maximum.accumulate(np.where(np.diff(places, prepend=-1) > 1, places - 1, 0))
    repeats = np.column_stack([order[places], order[originals]])
    order, bounds = np.delete(order, places), bounds - places.searchsorted(bounds)
    return replace(timeline, order=order, bounds=bounds, repeats=repeats, _arranged={})
