"""Codes for a missing value: which a column holds, and their findings."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from farout.arrays import Bools, Floats, Ints, blocks
from farout.findings import Explanation
from farout.methods.auto.piles import FEWEST, Pile, piles
from farout.scan.check import Suspects
from farout.scoring.block import Block
from farout.wording import count, number

SAMPLE = 1 << 15
SCORES = (6.0, 25.0)  # of the nearest codes and the farthest, so that a wild value stays above them
MEANING = "a code for a missing value"


@dataclass(eq=False)
class Codes(Suspects):
    """The cells of a column that hold one code."""

    values: Floats
    reason: str

    @classmethod
    def of(cls, column: str, values: Floats, rows: Ints, pile: Pile | None, reason: str) -> "Codes":
        points = np.broadcast_to(np.fmin(SCORES[0] + (pile.remoteness if pile else 0), SCORES[1]), len(rows))
        return cls(column, rows, points, len(rows), values, f"{reason}: {MEANING}")

    def explain(self, rows: Ints, cut: float) -> list[Explanation]:
        column = self.column or ""
        return [Explanation(column, value, self.reason, "code") for value in self.values[rows].tolist()]

    def are_codes(self, rows: Ints) -> Bools:
        return np.ones(len(rows), bool)

    def on(self, block: Block) -> "Codes":
        measure, known = block.measures[self.column or ""], self.values[self.rows]
        rows = rows_between(measure.values, known.min(), known.max())
        measure.set_aside(rows, as_codes=True)
        return Codes(
            self.column, rows, self.points[:1].repeat(len(rows)), len(rows), measure.values, self.reason
        )


def piles_in(values: Floats) -> Sequence[Pile]:
    """The piles at a column's ends. A long column is known by a sample, and by all that lies beyond that."""
    if len(values) > 2 * SAMPLE:
        sample = values[np.sort(np.random.default_rng(0).integers(len(values), size=SAMPLE))]
        sample = np.sort(sample[np.isfinite(sample)])
        low, high = sample[[FEWEST, -1 - FEWEST]] if len(sample) > 2 * FEWEST else (np.inf, -np.inf)
        parts = (values[block] for block in blocks(len(values)))
        beyond = [part[(part < low) | (part > high)] for part in parts]
        values = np.concatenate([sample[(sample >= low) & (sample <= high)], *beyond])
    return piles(values[np.isfinite(values)])


def coded_rows(values: Floats, found: Iterable[Pile], labels: Sequence[Ints]) -> Iterator[tuple[Pile, Ints]]:
    """The piles that are codes, with their rows. A label may show one to be true, such as a plan's price."""
    for pile in found:
        if pile.is_code:
            rows = rows_between(values, pile.low, pile.high)
            if pile.is_conventional or not any(_fill_their_groups(rows, groups) for groups in labels):
                yield pile, rows


def _fill_their_groups(rows: Ints, groups: Ints) -> bool:
    own = np.unique(groups[rows])
    members = sum(int(np.isin(groups[block], own).sum()) for block in blocks(len(groups)))
    return members == len(rows) >= FEWEST * len(own)


def rows_between(values: Floats, low: float, high: float) -> Ints:
    found = [b.start + np.flatnonzero((values[b] >= low) & (values[b] <= high)) for b in blocks(len(values))]
    return np.concatenate(found)


def fills(code: float, cells: int, columns: int = 1) -> str:
    """How a reason starts. It is the same for each column that shares the code, so a report folds them."""
    return f"{number(code, 9)} fills {count(columns, 'column') if columns > 1 else count(cells, 'cell')}"
