"""Which codes for a missing value a column shows by itself."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from farout.arrays import Floats, Ints, blocks, rows_between
from farout.methods.auto.piles import FEWEST, Pile, piles
from farout.scoring.codes import Code
from farout.table.groups import Groups
from farout.wording import count, number

SAMPLE = 1 << 15


def find_codes(column: str, values: Floats, groups: Groups) -> list[Code]:
    found = coded_rows(values, piles_in(values), [groups.codes] if groups.by else [])
    return [
        Code(column, pile.low, pile.high, pile.remoteness, fills(pile.value, len(rows)))
        for pile, rows in found
    ]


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


def fills(code: float, cells: int, columns: int = 1) -> str:
    """How a reason starts. It is the same for each column that shares the code, so a report folds them."""
    return f"{number(code, 9)} fills {count(columns, 'column') if columns > 1 else count(cells, 'cell')}"
