"""Signs and orders: a column that is never negative, or never less than another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from farout.arrays import Floats, Ints
from farout.stats.rules.rule import Rule

FEWEST = 40  # rows
TRIED = 512
MOSTLY = 0.95  # a bound that so many of the tried rows obey is worth checking in all
CROWDED = 0.1  # the share of rows that would cross the bound if nothing stopped them
SLIGHT = 0.02  # of their sum: columns that differ by less may be in either order
MOST_ORDERS = 40  # with more, the columns are of one kind, and merely differ in size
GOLDEN = 0.6180339887  # its multiples shuffle rows, with no wait for numpy.random to load
REMOTE = 0.05  # rows that may cross a bound by chance
MIRRORED = 20  # rows as near to the bound as a usual break is, for each break


@dataclass(frozen=True)
class Bound(Rule):
    most_broken = 0.005  # many a true order has its exceptions

    columns: Ints  # one that is not below 0; or one that is not below the next
    rooms: Floats  # the tried rows' distances from the bound

    def excess(self, values: Floats) -> Floats:
        return -_room(values[self.columns])

    def worded(self, names: Sequence[str]) -> str:
        upper, *lower = (names[column] for column in self.columns.tolist())
        return f"{lower[0]} ≤ {upper}" if lower else f"{upper} ≥ 0"

    def is_sharp(self, excess: Floats, rows: int) -> bool:
        """Either the rows crowd up to the bound and stop, or their tail ends far short of it."""
        rooms = self.rooms
        least, low, middle, high = rooms[
            (len(rooms) * np.array([CROWDED / 5, CROWDED, 0.5, 1 - CROWDED])).astype(int)
        ]
        near = np.count_nonzero(rooms <= np.median(excess)) / len(rooms)
        # Rows that spread as far toward the bound as they do away from it would often cross it.
        if high > 2 * middle and near >= CROWDED / 2 and near * rows >= MIRRORED * len(excess):
            return True
        by_chance = rows * CROWDED / 5 * 5 ** (-least / (low - least))  # if the tail is exponential
        return bool(len(self.columns) > 1 and by_chance < REMOTE and np.median(excess) > SLIGHT)


def find_bounds(values: Floats) -> list[Bound]:
    """From rows drawn at random, which have a line for each column."""
    values = values[:, :: -(-values.shape[1] // TRIED)]
    shuffled = values[:, np.argsort(np.arange(values.shape[1]) * GOLDEN % 1)]
    signs = [bound for column in range(len(values)) for bound in _if_obeyed(np.array([column]), values)]
    orders: list[Bound] = []
    for upper, line in enumerate(values):
        known = np.count_nonzero(~np.isnan(line + values), axis=1)
        # Columns that would be in this order in any pairing of their rows tell nothing by being so.
        is_ordered = np.count_nonzero(line < values, axis=1) <= (1 - MOSTLY) * known
        is_ordered &= np.count_nonzero(line < shuffled, axis=1) > CROWDED * known
        for lower in np.flatnonzero(is_ordered).tolist():
            if lower != upper:
                orders += _if_obeyed(np.array([upper, lower]), values)
        if len(orders) > MOST_ORDERS:
            return signs
    return signs + orders


def _room(lines: Floats) -> Floats:
    """Between columns it is relative, since those that grow together are close wherever they are small."""
    room: Floats = lines[0] if len(lines) == 1 else (lines[0] - lines[1]) / np.abs(lines).sum(axis=0)
    return room


def _if_obeyed(columns: Ints, values: Floats) -> Iterator[Bound]:
    rooms = _room(values[columns])
    rooms = np.sort(rooms[~np.isnan(rooms)])
    if len(rooms) >= FEWEST and rooms[int((1 - MOSTLY) * len(rooms))] >= 0:
        bound = Bound(columns, rooms[rooms >= 0])
        if bound.is_sharp(rooms[-1:] + 1, len(rooms)):  # else no break could count
            yield bound
