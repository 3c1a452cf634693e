"""From a key on some cells to what a recipe holds: standing decisions where it can, and else verdicts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from farout.arrays import Ints, distinct
from farout.io.cleaned import Edits
from farout.recipes.decisions import Outcome
from farout.recipes.verdicts import Action, corrected_number, verdicts_on
from farout.spec import Decision, Verdict
from farout.table import Role
from farout.views import conditions
from farout.views.selection import MANY, Mend, Selection, require_few

MOST_DECISIONS = 16  # from one key; each is a pass over its column
SLIPS = 20  # fewer cells than this are slips, and the right value for one is not the right one for the next
OF_VALUES = ("extreme", "unit")  # kinds that fault a value for its size, whatever its row


class Ruling(NamedTuple):
    outcomes: list[Outcome]
    verdicts: list[tuple[int, Verdict]]  # each with its row

    @property
    def rows(self) -> int:
        return len(distinct([row for row, _ in self.verdicts], *(cells.rows for _, cells in self.outcomes)))


class Plan:
    """The standing decisions for an action on a selection, and the cells that they leave to verdicts."""

    def __init__(self, selection: Selection, action: Action, mends: Sequence[Mend] = ()) -> None:
        self._selection, self._action = selection, action
        self._result, self._cleaning = selection.queue.result, selection.queue.cleaning
        if action == "keep":
            # What flags no row needs no keeping, and a search is for rows that may have many findings.
            is_all = selection.kind == "code" or not (selection.is_whole or selection.kind)
            mends = selection.cells if is_all else selection.blamed(selection.hits)
        elif action == "drop":
            mends = selection.cells
        self._outcomes: list[Outcome] = []
        self._left: list[Mend] = []
        for mend in mends:
            if where := selection.is_whole and len(mends) <= MOST_DECISIONS and self._where(mend):
                # No standing decision is about a cell that a verdict has corrected.
                is_corrected = np.isin(mend.rows, self._corrected(mend.column))
                self._outcomes.append(self._outcome(mend._replace(rows=mend.rows[~is_corrected]), where))
                mend = mend._replace(rows=mend.rows[is_corrected])
            self._left += [mend] if len(mend.rows) else []
        require_few(sum(len(mend.rows) for mend in self._left))

    def ruling(self) -> Ruling:
        return Ruling(self._outcomes, list(self._verdicts(self._action, self._left)))

    def preview(self) -> list[Outcome]:
        """What it will do, if its verdicts are so many that the screen should not wait for them."""
        if len(self._left) > MOST_DECISIONS or sum(len(mend.rows) for mend in self._left) < MANY:
            return []
        return [*self._outcomes, *(self._outcome(mend, f"preview {n}") for n, mend in enumerate(self._left))]

    def _corrected(self, column: str) -> Ints:
        return np.array([row for row, name in self._result.verdicts.corrections if name == column], np.intp)

    # Standing decisions

    def _where(self, mend: Mend) -> str | None:
        result, cleaning, kind = self._result, self._cleaning, self._selection.kind
        (column, rows, text, _), settled = mend, cleaning.settled(mend.column)
        if self._selection.is_search:
            condition = self._selection.condition
            if not condition or not result.verdicts.corrections:
                return condition
            # The search saw the corrections, and a standing decision will not.
            settled = np.append(settled, self._corrected(column))
            return condition if conditions.selects(result.decisions.table, condition, rows, settled) else None
        if result.table.role(column) is not Role.MEASUREMENT or kind in ("rule", "unreadable"):
            return conditions.of_cells(
                result, kind, column, rows, np.append(settled, cleaning.changed(column))
            )
        values = cleaning.numbers(column)
        if kind == "code":
            return conditions.of_numbers(column, values, rows, settled)
        if (kind in OF_VALUES or len(rows) >= MANY) and not (text and len(rows) < SLIPS):
            in_range = partial(conditions.of_range, column, values, is_closed=self._action == "keep")
            return in_range(rows, settled) or conditions.in_groups(result, rows, settled, in_range)
        return None

    def _outcome(self, mend: Mend, where: str) -> Outcome:
        """The decision, with what evaluating it would give."""
        selection, table, column, action = self._selection, self._result.table, mend.column, self._action
        rows = selection.unsettled(column) if selection.is_search and action == "keep" else mend.rows
        cells = Edits.blanks(rows, np.full(len(rows), table.place(column)))
        if mend.divisor:
            sign, factor = ("/", mend.divisor) if abs(mend.divisor) >= 1 else ("*", 1 / mend.divisor)
            to = f"{conditions.quoted_name(column)} {sign} {conditions.literal(float(f'{factor:.12g}'))}"
            exact, cells.values[:] = selection.divided(mend)
            if not np.allclose(exact, cells.values, 1e-12, 0, equal_nan=True):
                to = f"round({to}, {selection.places(mend)})"
            return Outcome(Decision(column, where, "set", to), cells.where(np.isfinite(cells.values)))
        if mend.text:
            cells.values[:], cells.texts[:] = corrected_number(table, column, mend.text), mend.text
            to = conditions.typed_literal(table, column, mend.text)
            return Outcome(Decision(column, where, "set", to), cells)
        does: Literal["keep", "drop", "blank"] = "blank" if action == "correct" else action
        return Outcome(Decision(column, where, does), cells)

    # Verdicts

    def _verdicts(self, action: Action, mends: Sequence[Mend]) -> Iterator[tuple[int, Verdict]]:
        selection = self._selection
        texts: defaultdict[str, dict[int, str | None]] = defaultdict(dict)  # None for a whole row's verdict
        for mend in mends:
            own = texts[mend.column]
            own |= selection.new_texts(mend) if action == "correct" else dict.fromkeys(mend.rows.tolist())
            if action == "keep" and selection.kind:
                own |= selection.old_texts(mend.column, self._with_other_faults(mend.rows))
        for column, own in texts.items():
            made = verdicts_on(self._result.original, list(own), column, action)
            for (row, text), verdict in zip(own.items(), made, strict=True):
                yield row, verdict if text is None else replace(verdict, action="correct", text=text)
        if action == "keep":
            kept = [row for own in texts.values() for row, text in own.items() if text is None]
            yield from self._verdicts("correct", list(self._standing_changes(kept)))

    def _with_other_faults(self, rows: Ints) -> list[int]:
        """Keeping such a row would keep those too, so there the cell is corrected to what it holds."""
        queue, own = self._selection.queue, self._selection.hits
        hits = queue.hits[queue.are_open & (queue.hits.scores > self._result.score_threshold)]
        is_own = np.isin(hits.columns, own.columns) & np.isin(hits.rows, own.rows)
        codes = (coded for _, coded in self._result.placeholders)
        is_faulty = np.isin(rows, np.concatenate([hits.rows[~is_own], self._cleaning.edits.rows, *codes]))
        return list(rows[is_faulty & ~np.isin(rows, self._cleaning.dropped)].tolist())

    def _standing_changes(self, rows: Sequence[int]) -> Iterator[Mend]:
        """A kept row is beyond the standing decisions, so what they changed in it has to be corrected."""
        edits = self._cleaning.edits.where(np.isin(self._cleaning.edits.rows, rows))
        for place in np.unique(edits.columns).tolist():
            column = self._result.table.names[place]
            changed = np.setdiff1d(edits.rows[edits.columns == place], self._corrected(column))
            for row, text in self._selection.old_texts(column, changed.tolist()).items():
                yield Mend(column, np.array([row]), text)
