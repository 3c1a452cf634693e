"""The cells that a key is about, and what a mend makes of them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import NamedTuple

import numpy as np

from farout.arrays import Floats, Ints, distinct
from farout.clean.precision import decimals
from farout.errors import InputError
from farout.scoring.scores import Hits
from farout.table import Table
from farout.views.queue import Queue
from farout.wording import count, division

MANY = 1000  # cells, which are too many to word one by one, and beyond chance if a range holds just them
MOST_VERDICTS = 100_000  # from one key; each is an entry in the recipe


class Mend(NamedTuple):
    """Cells of one column that are treated alike."""

    column: str
    rows: Ints  # in order
    text: str = ""  # what each becomes, unless there is a divisor
    divisor: float | None = None

    def __str__(self) -> str:
        return (self.text or "blank") if self.divisor is None else division(self.divisor)


@dataclass(frozen=True, eq=False)
class Selection:
    queue: Queue
    kind: str
    column: str  # the cursor's
    hits: Hits  # its findings
    others: Sequence[Mend] = ()  # its cells that are no findings; for a search, all its cells
    condition: str = ""  # of a search
    is_search: bool = False
    is_whole: bool = True  # whether it is a whole problem or search, which a standing decision may describe

    @property
    def table(self) -> Table:
        return self.queue.result.table

    @cached_property
    def cells(self) -> list[Mend]:
        if self.is_search:
            return [Mend(self.column, self.unsettled(self.column))]
        return joined([*self.blamed(self.hits), *self.others])

    def blamed(self, hits: Hits) -> list[Mend]:
        result = self.queue.result
        places = np.unique(hits.columns[hits.columns >= 0])
        found = [Mend(result.columns[place], hits.rows[hits.columns == place]) for place in places]
        whole_rows = hits[hits.columns < 0]
        if len(whole_rows) > MANY:  # only its wording tells the column that a whole row blames
            return joined([*found, Mend(self.column, whole_rows.rows)])
        return joined(
            found + [Mend(why.column, np.array([why.row - 1])) for why in result.explain(whole_rows)]
        )

    def unsettled(self, column: str) -> Ints:
        """The rows of a search that a decision on this column is about."""
        return np.setdiff1d(self.others[0].rows, self.queue.cleaning.settled(column))

    def old_texts(self, column: str, rows: Sequence[int]) -> dict[int, str]:
        """By row, as the screen shows them."""
        pairs = zip(rows, self.queue.cleaning.cells(rows), strict=True)
        return {row: cells[self.table.place(column)].strip() for row, cells in pairs}

    def new_texts(self, mend: Mend) -> dict[int, str]:
        """By row. A factor passes over a cell that is no number."""
        if not mend.divisor:
            return dict.fromkeys(mend.rows.tolist(), mend.text)
        values = self.divided(mend)[1]
        rows, values = mend.rows[np.isfinite(values)].tolist(), values[np.isfinite(values)]
        return dict(zip(rows, self.written(mend.column, rows, values.tolist()), strict=True))

    def written(self, column: str, rows: Sequence[int], values: Iterable[float]) -> list[str]:
        """New numbers for these cells, as their column writes them."""
        place = self.table.place(column)
        pairs = zip(values, self.table.cells(rows), strict=True)
        return [self.table.writer(place)(value, cells[place].strip()) for value, cells in pairs]

    def divided(self, mend: Mend) -> tuple[Floats, Floats]:
        """Exactly, and rounded."""
        exact, places = (
            self.queue.cleaning.numbers(mend.column)[mend.rows] / (mend.divisor or 1),
            self.places(mend),
        )
        # SQL rounds a half away from zero, and NumPy to the even number.
        return exact, exact if places is None else np.round(exact * (1 + 1e-13), places)

    def places(self, mend: Mend) -> int | None:
        """A few cells get the decimals of the rest. If most change their unit, they lose no digit."""
        numbers = np.count_nonzero(np.isfinite(self.queue.cleaning.numbers(mend.column)))
        return self.decimals(mend.column) if len(mend.rows) <= numbers / 2 else None

    @cached_property
    def decimals(self) -> Callable[[str], int | None]:
        return cache(partial(decimals, self.table))


def joined(mends: Iterable[Mend]) -> list[Mend]:
    alike = defaultdict(list)
    for column, rows, text, divisor in mends:
        alike[column, text, divisor].append(rows)
    return [Mend(column, distinct(*rows), text, divisor) for (column, text, divisor), rows in alike.items()]


def require_few(cells: int) -> None:
    if cells > MOST_VERDICTS:
        raise InputError(
            f"No condition describes these {count(cells, 'cell')}: too many to list in a recipe. "
            "Search with a condition, or export with fix, blank or drop."
        )
