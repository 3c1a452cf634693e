"""A table's rows as series in order of time, handed to the checks in matrices of bounded size."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from farout.arrays import Floats, Ints, blocks, scratch
from farout.stats.windows import argsort_present, spanned
from farout.table import Table
from farout.table.groups import Groups
from farout.table.names import Hint
from farout.table.times import DAY

LONGEST_PIECE = 1 << 17  # rows: a longer series is judged in pieces, each by itself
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

    def extent(self, row: int) -> tuple[float, float]:
        """The first and last time of a row's series."""
        series = self._owners.searchsorted(self.groups.codes[row])
        ends = self.rows(np.array([self.bounds[series], self.bounds[series + 1] - 1]))
        first, last = self.clock.times[ends].tolist()
        return first, last

    @cached_property
    def _owners(self) -> Ints:
        return self.groups.codes[self.rows(self.bounds[:-1])]

    def rows(self, places: Ints) -> Ints:
        return places if self.order is None else self.order[places]

    def along(self, values: Floats, places: slice) -> Floats:
        return values[places] if self.order is None else values[self.order[places]]

    @cached_property
    def pieces(self) -> tuple[Ints, Ints]:
        """Where each starts and stops."""
        sizes = np.diff(self.bounds)
        parts = -(-sizes // LONGEST_PIECE)
        owner, part = np.repeat(np.arange(self.count), parts), spanned(0 * parts, parts)
        starts = self.bounds[owner] + part * sizes[owner] // parts[owner]
        return starts, np.append(starts[1:], self.bounds[-1])

    def batches(
        self, values: Floats, without: Ints, fewest: int, piece: int | None = None
    ) -> Iterator[Batch]:
        """The finite values of every piece that has enough, or of one."""
        starts, stops = self.pieces
        by_size = np.argsort(stops - starts, kind="stable") if piece is None else np.array([piece])
        loads = np.cumsum((stops - starts)[by_size]) // LONGEST_PIECE
        for some in np.split(by_size, np.flatnonzero(np.diff(loads)) + 1):
            rows = self.rows(spanned(starts[some], stops[some]))
            is_kept = np.isfinite(values[rows])
            if len(without):
                is_kept &= ~np.isin(rows, without)
            lengths = (stops - starts)[some]
            sizes = np.add.reduceat(is_kept, np.cumsum(lengths) - lengths, dtype=np.intp)
            rows, firsts = rows[is_kept], np.cumsum(sizes) - sizes
            for size in sorted({*sizes[sizes >= fewest].tolist()}):
                own = rows[firsts[sizes == size, None] + np.arange(size)]
                yield Batch(own, values[own], self.clock.times[own])

    def piece_of(self, row: int) -> int:
        """The piece of a row's series in which its time falls."""
        starts = self.pieces[0]
        firsts = self.rows(starts)
        own = np.flatnonzero(self.groups.codes[firsts] == self.groups.codes[row])
        begun = own[self.clock.times[firsts[own]] <= self.clock.times[row]]
        return int(begun[-1] if len(begun) else own[0] if len(own) else 0)

    def when(self, row: int) -> str:
        """A row's time, as it is typed."""
        cells = self.table.cells([row])[0]
        is_quarterly = self.clock.period is Hint.QUARTER
        joint = " " if self.table.role(self.column) == "date" else " Q" if is_quarterly else "-"
        text = joint.join(cells[self.table.place(name)].strip() for name in self.clock.columns)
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
    codes = groups.codes if groups.count > 1 else None
    order = _in_order(clock.times, codes)
    size = table.rows if order is None else len(order)
    firsts, again = [np.zeros(1, np.intp)], [np.empty(0, np.intp)]
    for block in blocks(size - 1):
        span = slice(block.start, block.stop + 1)
        rows = span if order is None else order[span]
        is_same = clock.times[rows][1:] == clock.times[rows][:-1]
        if codes is not None:
            is_first = np.diff(codes[rows]) != 0
            firsts.append(block.start + 1 + np.flatnonzero(is_first))
            is_same &= ~is_first
        if not ties:
            again.append(block.start + 1 + np.flatnonzero(is_same))
    places, bounds = np.concatenate(again), np.concatenate([*firsts, [size]])
    repeats = np.empty((0, 2), np.intp)
    if len(places):
        order = np.arange(size) if order is None else order
        originals = np.maximum.accumulate(np.where(np.diff(places, prepend=-1) > 1, places - 1, 0))
        repeats = np.column_stack([order[places], order[originals]])
        order, bounds = np.delete(order, places), bounds - places.searchsorted(bounds)
    return Timeline(table, clock, groups, order, bounds, repeats, step, is_regular)
