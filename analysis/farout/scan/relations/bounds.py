"""Signs and orders: a column that is never negative, or never less than another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from farout.arrays import Floats, Ints
from farout.scan.relations.rule import Rule

FEWEST = 40  # rows
TRIED = 512
MOSTLY = 0.95  # a bound that so many of the tried rows obey is worth checking in all
CROWDED = 0.1  # the share of rows that would cross the bound if nothing stopped them
OUTERMOST = 0.02  # the share of rows nearest to the bound, from which their tail is followed
SLIGHT = 0.02  # of their sum: columns that differ by less may be in either order
ARITHMETIC = 1e-11  # of the usual room: a smaller break is the rounding of a calculation
MOST_ORDERS = 40  # with more, the columns are of one kind, and merely differ in size
RARE = 0.005  # of the rows: the most breaks of an order
MANY, VARIED = 10, 30  # negative values, and the factor that their sizes span
REMOTE = 0.05  # rows that may cross a bound by chance
MIRRORED = 20  # rows as near to the bound as a usual break is, for each break


@dataclass(frozen=True)
class Bound(Rule):
    columns: Ints  # one that is not below 0; or one that is not below the next
    rooms: Floats  # the tried rows' distances from the bound

    @property
    def most_broken(self) -> float:
        """Many a true order has its exceptions. A sign has none, unless a label explains them."""
        return RARE if len(self.columns) > 1 else 1 - MOSTLY

    def excess(self, values: Floats) -> Floats:
        room = _room(values[self.columns])
        return np.where(np.abs(room) < ARITHMETIC * self._room_at(1 - CROWDED), 0, -room)

    def worded(self, names: Sequence[str]) -> str:
        upper, *lower = (names[column] for column in self.columns.tolist())
        return f"{lower[0]} ≤ {upper}" if lower else f"{upper} ≥ 0"

    def is_sharp(self, excess: Floats, rows: int) -> bool:
        """Either the rows crowd up to the bound and stop, or their tail ends far short of it."""
        usual = float(np.median(excess))
        if len(self.columns) == 1 and _is_signed(excess, rows):
            return False
        # A short table can't show where a tail ends, so there it is allowed no extra breaks.
        is_rare = len(excess) <= RARE * rows
        return self.is_crowded(usual, len(excess), rows) or (
            is_rare and usual > SLIGHT and self.is_remote(rows)
        )

    def is_crowded(self, excess: float, breaks: int, rows: int) -> bool:
        """Whether far more rows lie just within the bound than just beyond it."""
        near = np.count_nonzero(self.rooms <= excess) / len(self.rooms)
        # Rows that spread as far toward the bound as they do away from it would often cross it.
        would_cross = self._room_at(1 - CROWDED) > 2 * self._room_at(0.5)
        return bool(would_cross and near >= CROWDED / 2 and near * rows >= MIRRORED * breaks)

    def is_remote(self, rows: int) -> bool:
        """Whether an exponential tail of the log of two columns' ratio would end short of the bound."""
        if len(self.columns) == 1:
            return False
        # A relative room can't pass 1, which would make any wide gap look tight.
        outer, inner = np.arctanh([self._room_at(OUTERMOST), self._room_at(CROWDED)])
        return bool(rows * OUTERMOST * (OUTERMOST / CROWDED) ** (outer / (inner - outer)) < REMOTE)

    def _room_at(self, share: float) -> float:
        return float(self.rooms[int(share * len(self.rooms))])


def find_bounds(values: Floats) -> list[Bound]:
    """From rows drawn at random, which have a line for each column."""
    values = values[:, :TRIED]
    shuffled = np.roll(values, 1, axis=1)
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


def _is_signed(sizes: Floats, rows: int) -> bool:
    """Whether the negatives are many, and of all sizes, as a ledger's credits are."""
    small, large = np.quantile(sizes, [CROWDED, 1 - CROWDED])
    return len(sizes) > max(MANY, 2 * RARE * rows) and bool(large > VARIED * small)


def _room(lines: Floats) -> Floats:
    """Between columns it is relative, since those that grow together are close wherever they are small."""
    room: Floats = lines[0] if len(lines) == 1 else (lines[0] - lines[1]) / np.abs(lines).sum(axis=0)
    return room


def _if_obeyed(columns: Ints, values: Floats) -> Iterator[Bound]:
    rooms = _room(values[columns])
    rooms = np.sort(rooms[~np.isnan(rooms)])
    if len(rooms) >= FEWEST and rooms[int((1 - MOSTLY) * len(rooms))] >= 0:
        bound = Bound(columns, rooms[rooms >= 0])
        if bound.is_crowded(np.inf, 1, len(rooms)) or bound.is_remote(len(rooms)):  # else no break counts
            yield bound
