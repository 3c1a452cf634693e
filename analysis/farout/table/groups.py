"""Which rows belong together, and how to lay them out so that many groups are fitted at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from farout.arrays import Floats, Ints, blocks, count_codes, scratch
from farout.wording import count, listing

if TYPE_CHECKING:
    from farout.table import Table


class Run(NamedTuple):
    """Groups of one size, which lie side by side in a layout and so form a matrix."""

    groups: Ints
    size: int
    span: slice


@dataclass(frozen=True)
class GroupLayout:
    """An order of the rows in which groups of one size lie side by side."""

    order: Ints | None  # places sorted by group, each group in its first order; None if there is one group
    runs: Sequence[Run]

    def arranged(self, values: Floats) -> Floats:
        """A copy of the values, in this order."""
        arranged = scratch(len(values))
        if self.order is None:
            arranged[:] = values
        else:  # reading in turn and writing to each group's place is up to three times as quick as gathering
            arranged[self._destinations] = values
        return arranged

    @cached_property
    def _destinations(self) -> Ints:
        assert self.order is not None
        destinations = scratch(len(self.order), np.intp)
        for block in blocks(len(destinations)):
            destinations[self.order[block]] = np.arange(block.start, block.stop)
        return destinations


def lay_out(codes: Ints, groups: int) -> GroupLayout:
    if groups == 1:
        return GroupLayout(None, [Run(np.zeros(1, np.intp), len(codes), slice(0, len(codes)))])
    sizes = count_codes(codes, groups)
    by_size = np.argsort(sizes, kind="stable")
    # With the place in the low bits, one plain sort does a stable argsort, several times faster.
    keys, order = np.argsort(by_size).astype(np.int64) << 40, scratch(len(codes), np.int64)
    for block in blocks(len(codes)):
        order[block] = keys[codes[block]] | np.arange(block.start, block.stop)
    order.sort()
    order &= (1 << 40) - 1
    runs, start = [], 0
    for members in np.split(by_size, np.flatnonzero(np.diff(sizes[by_size])) + 1):
        size = int(sizes[members[0]])
        runs.append(Run(members, size, slice(start, start + size * len(members))))
        start = runs[-1].span.stop
    return GroupLayout(order, runs)


@dataclass(frozen=True)
class Groups:
    by: tuple[str, ...]
    codes: Ints  # each row's group
    count: int
    _names: Sequence[Sequence[str]]  # the labels of each `by` column
    _members: Sequence[Ints]  # for each `by` column, each group's label

    @classmethod
    def of(cls, table: "Table", by: Sequence[str]) -> "Groups":
        if not by:
            return cls((), np.broadcast_to(np.int32(0), table.rows), 1, [], [])
        columns = [table.labels(name) for name in by]
        codes = columns[0].codes
        members: list[Ints] = [np.arange(len(columns[0].names))]
        for column in columns[1:]:
            codes, earlier, label = _pair_up(codes, column.codes, len(column.names))
            members = [*(labels[earlier] for labels in members), label]
        return cls(tuple(by), codes, len(members[0]), [column.names for column in columns], members)

    @cached_property
    def layout(self) -> GroupLayout:
        return lay_out(self.codes, self.count)

    def labels(self, group: int) -> tuple[str, ...]:
        return tuple(names[labels[group]] for names, labels in zip(self._names, self._members, strict=True))

    def title(self, group: int) -> str:
        return " / ".join(label or "(blank)" for label in self.labels(group))

    def suffix(self, row: int) -> str:
        """The end of a reason, which names the row's group, as in "for North"."""
        return f" for {self.title(self.codes[row])}" if self.by else ""

    def mention(self, groups: Sequence[int]) -> str:
        """The part of a note that names its groups, as in "in North and South"."""
        if not self.by:
            return ""
        if len(groups) > 3:
            return f" in {count(len(groups), 'group')}, such as {self.title(groups[0])}"
        return f" in {listing([self.title(group) for group in groups])}"

    def members(self) -> Iterator[tuple[int, Ints]]:
        """Each group with its rows."""
        order = np.arange(len(self.codes)) if self.layout.order is None else self.layout.order
        for run in self.layout.runs:
            yield from zip(run.groups.tolist(), order[run.span].reshape(len(run.groups), -1), strict=True)


def _pair_up(first: Ints, second: Ints, seconds: int) -> tuple[Ints, Ints, Ints]:
    """Number the pairs of codes that occur: each row's number, and each number's two codes."""

    def keys(block: slice) -> Ints:
        return first[block].astype(np.int64) * seconds + second[block]

    spans = list(blocks(len(first), 1 << 20))
    pairs = np.unique(np.concatenate([np.unique(keys(block)) for block in spans]))
    codes = scratch(len(first), np.int32)
    for block in spans:
        codes[block] = np.searchsorted(pairs, keys(block))
    return codes, pairs // seconds, pairs % seconds
