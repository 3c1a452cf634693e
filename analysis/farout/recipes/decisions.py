"""What standing decisions come to in one table: the cells to mend or keep, and the rows to drop."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from farout.arrays import Bools, Ints, no_rows
from farout.findings import TOP_SCORE, Finding, Value
from farout.io.cleaned import Edits
from farout.recipes.mending import mended
from farout.recipes.verdicts import Verdicts
from farout.scoring.suspects import Suspects
from farout.spec import Decision
from farout.table import Role, Table

DROP_KIND = "decision"  # of the finding on a dropped row


class Outcome(NamedTuple):
    decision: Decision
    cells: Edits  # those that it is about, in order, with their new values if it sets them


@dataclass(frozen=True, eq=False)
class Decided:
    original: Table
    outcomes: Sequence[Outcome] = ()

    def overruled(self, verdicts: Verdicts) -> "Decided":
        """A row that a verdict keeps stays as it is, and no decision is about a corrected cell."""
        if not verdicts and not verdicts.corrections:
            return self
        outcomes = []
        for decision, cells in self.outcomes:
            column = self.original.find(decision.column)
            corrected = np.array([row for row, name in verdicts.corrections if name == column], np.intp)
            is_open = ~np.isin(cells.rows, np.append(verdicts.rows("keep"), corrected))
            outcomes.append(Outcome(decision, cells.where(is_open)))
        return Decided(self.original, outcomes)

    def cells(self, *actions: str) -> tuple[Edits, list[Decision]]:
        """The cells of the decisions with these actions, in the order of the file, and the last on each."""
        own = [outcome for outcome in reversed(self.outcomes) if outcome.decision.action in actions]
        cells, places = Edits.merged([outcome.cells for outcome in own])
        causes = np.repeat(np.arange(len(own)), [len(outcome.cells.rows) for outcome in own])[places]
        return cells, [own[cause].decision for cause in causes.tolist()]

    @cached_property
    def table(self) -> Table:
        """As the checks see it. The number or date for which a row is dropped is no evidence about others."""
        table, dropped = self.original, self.cells("drop")[0]
        columns = np.unique(dropped.columns).tolist()
        hidden = [c for c in columns if table.role(table.names[c]) in (Role.MEASUREMENT, Role.DATE)]
        return mended(table, self.cells("blank", "set")[0], dropped.where(np.isin(dropped.columns, hidden)))

    @cached_property
    def dropped(self) -> dict[int, Decision]:
        cells, decisions = self.cells("drop")
        return dict(zip(cells.rows.tolist(), decisions, strict=True))

    @cached_property
    def remaining(self) -> Bools | None:
        """Which rows are not dropped; None for all."""
        drops = [cells.rows for decision, cells in self.outcomes if decision.action == "drop"]
        if not any(map(len, drops)):
            return None
        remaining = np.ones(self.original.rows, bool)
        remaining[np.concatenate(drops)] = False
        return remaining

    def scorers(self) -> list[Suspects]:
        """A dropped row is flagged at any threshold, with its decision for a reason."""
        found = []
        for decision, cells in (own for own in self.outcomes if own.decision.action == "drop"):
            column = self.original.find(decision.column)
            describe = partial(
                _describe, self.original, column, f"a decision drops the rows where {decision.where}"
            )
            found.append(
                Suspects(column, cells.rows, np.full(len(cells.rows), TOP_SCORE), describe, kind=DROP_KIND)
            )
        return found

    def kept(self, column: str) -> Ints:
        place = self.original.place(column)
        own = (cells for decision, cells in self.outcomes if decision.action == "keep")
        return np.concatenate([no_rows(), *(cells.rows[cells.columns == place] for cells in own)])


def _describe(table: Table, column: str, reason: str, rows: Ints, places: Ints) -> list[Finding]:
    return [Finding.of(column, value, reason, DROP_KIND) for value in shown_values(table, rows, column)]


def shown_values(table: Table, rows: Ints, column: str) -> list[Value]:
    """Each cell's number if it is a measurement, and else its text."""
    is_measured = table.role(column) is Role.MEASUREMENT
    numbers = table.numbers(column).values[rows] if is_measured else np.full(len(rows), np.nan)
    values: list[Value] = numbers.tolist()
    gaps = np.flatnonzero(np.isnan(numbers))
    for gap, cells in zip(gaps.tolist(), table.cells(rows[gaps].tolist()), strict=True):
        values[gap] = cells[table.place(column)].strip()
    return values
