"""From a key on some cells to what a recipe holds: standing decisions where it can, and else verdicts."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Literal, NamedTuple

import numpy as np

from farout.arrays import Floats, Ints, distinct
from farout.clean.plan import meant
from farout.clean.precision import decimals
from farout.errors import InputError
from farout.findings import Finding, Value
from farout.io.cleaned import Edits
from farout.recipes.decisions import Outcome
from farout.recipes.verdicts import Action, corrected_number, verdicts_on
from farout.scoring.scores import Hits
from farout.spec import Decision, Verdict
from farout.table import Role, Table
from farout.table.missing import is_missing
from farout.table.shapes import Kind, kinds_of
from farout.views import conditions
from farout.views.queue import Queue
from farout.wording import count, number

MOST_VERDICTS = 100_000  # from one key; each is an entry in the recipe
MOST_DECISIONS = 16  # from one key; each is a pass over its column
SAMPLE = 20  # findings of a check, which show how its cells are to be mended
MANY = 1000  # cells of any kind, which are beyond chance if a range holds just them
OF_VALUES = ("extreme", "unit")  # kinds that fault a value for its size, whatever its row


class Mend(NamedTuple):
    """Cells of one column that are treated alike."""

    column: str
    rows: Ints  # in order
    text: str = ""  # what each becomes, unless there is a divisor
    divisor: float | None = None

    def __str__(self) -> str:
        if self.divisor is None:
            return self.text or "blank"
        return (
            f"÷ {number(self.divisor, 6)}" if abs(self.divisor) >= 1 else f"× {number(1 / self.divisor, 6)}"
        )


class Plan(NamedTuple):
    action: Action
    outcomes: list[Outcome]  # of its standing decisions
    left: list[Mend]  # the cells that no condition describes


class Ruling(NamedTuple):
    outcomes: list[Outcome]
    verdicts: list[tuple[int, Verdict]]  # each with its row

    @property
    def rows(self) -> int:
        return len(distinct([row for row, _ in self.verdicts], *(cells.rows for _, cells in self.outcomes)))


@dataclass(frozen=True, eq=False)
class Selection:
    queue: Queue
    kind: str
    column: str  # the cursor's
    hits: Hits  # its findings
    others: Sequence[tuple[str, Ints]] = ()  # its cells that are no findings; for a search, all its cells
    condition: str = ""  # of a search
    is_search: bool = False
    is_whole: bool = True  # whether it is a whole problem or search, which a standing decision may describe

    @property
    def _table(self) -> Table:
        return self.queue.result.table

    def _blamed(self, hits: Hits) -> list[Mend]:
        result = self.queue.result
        found = [(result.columns[n], hits.rows[hits.columns == n]) for n in np.unique(hits.columns) if n >= 0]
        whole_rows = hits[hits.columns < 0]
        if len(whole_rows) > MANY:  # only its wording tells the column that a whole row blames
            return _joined(Mend(*own) for own in [*found, (self.column, whole_rows.rows)])
        found += [(why.column, np.array([why.row - 1])) for why in result.explain(whole_rows)]
        return _joined(Mend(*own) for own in found)

    @cached_property
    def cells(self) -> list[Mend]:
        if self.is_search:
            return [Mend(self.column, self._unsettled(self.column))]
        return _joined([*self._blamed(self.hits), *(Mend(*own) for own in self.others)])

    def _unsettled(self, column: str) -> Ints:
        """The rows of a search that a decision on this column is about."""
        return np.setdiff1d(self.others[0][1], self.queue.cleaning.settled(column))

    # What a correction would be

    def proposal(self) -> tuple[list[Mend], str] | None:
        """The fix, and where it comes from."""
        if self.kind == "code":
            return self.cells, "since the code stands for a gap"
        # The cells of a shift or a second population are real data, which Enter alone must not empty.
        if self.is_search or not (len(self.hits) or (self.is_whole and self.kind == "unreadable")):
            return None
        mends = [Mend(*own) for own in self.others]
        for scorer in np.unique(self.hits.scorers).tolist():
            mends += self._suggested(self.hits[self.hits.scorers == scorer])
        if suggested := [mend for mend in mends if mend.text or mend.divisor]:
            left = sum(len(mend.rows) for mend in mends if not (mend.text or mend.divisor))
            return _joined(suggested), "as suggested" + f", which leaves {count(left, 'cell')}" * bool(left)
        if len(self.hits) == 1 and not self.others:
            (why,) = self.queue.result.explain(self.hits)
            if why.kind != "code" and (text := self._written(why, why.expected)):
                return [mends[0]._replace(text=text)], "the expected value"
        return self.cells, "as no other value is evident"

    def _suggested(self, hits: Hits) -> list[Mend]:
        explain = self.queue.result.explain
        sample = explain(hits[:: len(hits) // SAMPLE + 1])
        if all(why.suggested is None for why in sample):
            return self._blamed(hits)
        if len(hits) > 1 and sample[0].kind == "unit" and (divisor := self._divisor_for(sample)):
            return [Mend(sample[0].column, hits.rows, divisor=divisor)]
        if len(hits) > MANY and len({why.suggested for why in sample}) == 1:
            return [Mend(sample[0].column, hits.rows, self._written(sample[0], sample[0].suggested))]
        _require_few(len(hits))
        return [
            Mend(why.column, np.array([why.row - 1]), self._written(why, meant(self._table, why)))
            for why in explain(hits)
        ]

    def _divisor_for(self, sample: Sequence[Finding]) -> float | None:
        """That of the suggestions. If they are rounded, and so disagree, that of their problem's fix."""
        pairs = [(why.value, why.suggested) for why in sample]
        ratios = {
            float(f"{old / new:.9g}") if isinstance(old, float) and isinstance(new, float) and new else None
            for old, new in pairs
        }
        if len(ratios) == 1 and len(set(pairs)) > 1:
            return ratios.pop()
        problems = (own for own in self.queue.result.problems if own.kind == "unit")
        fixes = (own.fix for own in problems if sample[0].column in own.columns and sample[0].row in own.rows)
        return _divisor_in((next(fixes, None) or "").replace(",", ""))

    def _written(self, finding: Finding, value: Value) -> str:
        """As its column writes it."""
        table = self._table
        if not isinstance(value, float):
            return value or ""
        if not math.isfinite(value) or table.role(finding.column) is Role.DATE:
            return ""
        if table.role(finding.column) is not Role.MEASUREMENT:
            return f"{value:.15g}"
        places = self._decimals(finding.column)
        value = float(f"{value:.6g}") if places is None else round(value, places)
        return self._texts(finding.column, [finding.row - 1], [value])[0]

    @cached_property
    def _decimals(self) -> Callable[[str], int | None]:
        return cache(partial(decimals, self._table))

    def _texts(self, column: str, rows: Sequence[int], values: Iterable[float]) -> list[str]:
        place = self._table.place(column)
        pairs = zip(values, self._table.cells(rows), strict=True)
        return [self._table.writer(place)(value, cells[place].strip()) for value, cells in pairs]

    def examples(self, mends: Sequence[Mend], most: int) -> list[tuple[str, str]]:
        """A few different cells, as they are and as they would be."""
        found: dict[str, str] = {}
        for mend in mends[:most]:
            few = mend._replace(rows=mend.rows[: -(-most // len(mends))])
            news = self._new_texts(few)
            found |= {old: news[row] for row, old in self._as_shown(few.column, list(news)).items()}
        return list(found.items())[:most]

    def _new_texts(self, mend: Mend) -> dict[int, str]:
        """By row. A factor passes over a cell that is no number."""
        if not mend.divisor:
            return dict.fromkeys(mend.rows.tolist(), mend.text)
        values = self._divided(mend)[1]
        rows, values = mend.rows[np.isfinite(values)].tolist(), values[np.isfinite(values)]
        return dict(zip(rows, self._texts(mend.column, rows, values.tolist()), strict=True))

    @property
    def are_numbers(self) -> bool:
        return all(self._table.role(mend.column) is Role.MEASUREMENT for mend in self.cells)

    def typed(self, text: str) -> list[Mend]:
        """A value for every cell; or, for numbers, a factor such as `/1000` or `*2.54`."""
        if divisor := _divisor_in(text):
            if not self.are_numbers:
                raise InputError("A factor applies only to numbers.")
            return [mend._replace(divisor=divisor) for mend in self.cells]
        for mend in self.cells if text and not is_missing(text) else ():
            _require_fitting(self._table, mend.column, text)
        return [mend._replace(text=text) for mend in self.cells]

    # What goes into the recipe

    def plan(self, action: Action, mends: Sequence[Mend] = ()) -> Plan:
        if action == "keep":
            # What flags no row needs no keeping, and a search is for rows that may have many findings.
            is_all = self.kind == "code" or not (self.is_whole or self.kind)
            mends = self.cells if is_all else self._blamed(self.hits)
        mends = mends or (self.cells if action == "drop" else [])
        outcomes, left = [], []
        for mend in mends:
            if where := self.is_whole and len(mends) <= MOST_DECISIONS and self._where(action, mend):
                # No standing decision is about a cell that a verdict has corrected.
                is_corrected = np.isin(mend.rows, self._corrected(mend.column))
                outcomes.append(self._outcome(action, mend._replace(rows=mend.rows[~is_corrected]), where))
                mend = mend._replace(rows=mend.rows[is_corrected])
            left += [mend] if len(mend.rows) else []
        _require_few(sum(len(mend.rows) for mend in left))
        return Plan(action, outcomes, left)

    def ruling(self, plan: Plan) -> Ruling:
        return Ruling(plan.outcomes, list(self._verdicts(plan.action, plan.left)))

    def preview(self, plan: Plan) -> list[Outcome]:
        """What the plan will do, if its verdicts are so many that the screen should not wait for them."""
        if len(plan.left) > MOST_DECISIONS or sum(len(mend.rows) for mend in plan.left) < MANY:
            return []
        left = enumerate(plan.left)
        return [*plan.outcomes, *(self._outcome(plan.action, mend, f"preview {n}") for n, mend in left)]

    def _corrected(self, column: str) -> list[int]:
        return [row for row, name in self.queue.result.verdicts.corrections if name == column]

    def _where(self, action: Action, mend: Mend) -> str | None:
        result, cleaning, (column, rows, text, _) = self.queue.result, self.queue.cleaning, mend
        settled = cleaning.settled(column)
        if self.is_search and self.condition and result.verdicts.corrections:
            # The search saw the corrections, and a standing decision will not.
            settled = np.append(settled, np.array(self._corrected(column), np.intp))
            is_exact = conditions.selects(result.decisions.table, self.condition, rows, settled)
            return self.condition if is_exact else None
        if self.is_search:
            return self.condition
        if self._table.role(column) is not Role.MEASUREMENT or self.kind in ("rule", "unreadable"):
            settled = np.append(settled, cleaning.changed(column))
            return conditions.of_cells(result, self.kind, column, rows, settled)
        if self.kind == "code":
            return conditions.of_numbers(column, cleaning.numbers(column), rows, settled)
        # The right value for one slip is not the right one for the next.
        if (self.kind in OF_VALUES or len(rows) >= MANY) and not (text and len(rows) < SAMPLE):
            in_range = partial(
                conditions.of_range, column, cleaning.numbers(column), is_closed=action == "keep"
            )
            return in_range(rows, settled) or conditions.in_groups(result, rows, settled, in_range)
        return None

    def _outcome(self, action: Action, mend: Mend, where: str) -> Outcome:
        """The decision, with what evaluating it would give."""
        column, rows = mend.column, mend.rows
        if self.is_search and action == "keep":
            rows = self._unsettled(column)
        cells = Edits.blanks(rows, np.full(len(rows), self._table.place(column)))
        does: Literal["keep", "drop", "blank"] = "blank" if action == "correct" else action
        if mend.divisor:
            name, places = conditions.quoted_name(column), self._places(mend)
            sign, factor = ("/", mend.divisor) if abs(mend.divisor) >= 1 else ("*", 1 / mend.divisor)
            to = f"{name} {sign} {conditions.literal(float(f'{factor:.12g}'))}"
            exact, cells.values[:] = self._divided(mend._replace(rows=rows))
            is_rounded = not np.allclose(exact, cells.values, 1e-12, 0, equal_nan=True)
            decision = Decision(column, where, "set", f"round({to}, {places})" if is_rounded else to)
            return Outcome(decision, cells.where(np.isfinite(cells.values)))
        if not mend.text:
            return Outcome(Decision(column, where, does), cells)
        cells.values[:], cells.texts[:] = corrected_number(self._table, column, mend.text), mend.text
        return Outcome(
            Decision(column, where, "set", conditions.typed_literal(self._table, column, mend.text)), cells
        )

    def _places(self, mend: Mend) -> int | None:
        """A few cells get the decimals of the rest. If most change their unit, they lose no digit."""
        numbers = np.count_nonzero(np.isfinite(self.queue.cleaning.numbers(mend.column)))
        return self._decimals(mend.column) if len(mend.rows) <= numbers / 2 else None

    def _divided(self, mend: Mend) -> tuple[Floats, Floats]:
        """Exactly, and rounded."""
        exact = self.queue.cleaning.numbers(mend.column)[mend.rows] / (mend.divisor or 1)
        places = self._places(mend)
        # SQL rounds a half away from zero, and NumPy to the even number.
        return exact, exact if places is None else np.round(exact * (1 + 1e-13), places)

    def _verdicts(self, action: Action, mends: Sequence[Mend]) -> Iterator[tuple[int, Verdict]]:
        texts: defaultdict[str, dict[int, str | None]] = defaultdict(dict)  # None for a whole row's verdict
        for mend in mends:
            is_correction = action == "correct"
            texts[mend.column] |= (
                self._new_texts(mend) if is_correction else dict.fromkeys(mend.rows.tolist())
            )
            if action == "keep" and self.kind:
                texts[mend.column] |= self._as_shown(mend.column, self._with_other_faults(mend.rows))
        for column, own in texts.items():
            made = verdicts_on(self.queue.result.original, list(own), column, action)
            for (row, text), verdict in zip(own.items(), made, strict=True):
                yield row, verdict if text is None else replace(verdict, action="correct", text=text)
        if action == "keep":
            kept = [row for own in texts.values() for row, text in own.items() if text is None]
            yield from self._verdicts("correct", list(self._standing_changes(kept)))

    def _with_other_faults(self, rows: Ints) -> list[int]:
        """Keeping such a row would keep those too, so there the cell is corrected to what it holds."""
        queue = self.queue
        hits = queue.hits[queue.are_open & (queue.hits.scores > queue.result.score_threshold)]
        is_own = np.isin(hits.columns, self.hits.columns) & np.isin(hits.rows, self.hits.rows)
        codes = (own for _, own in queue.result.placeholders)
        is_faulty = np.isin(rows, np.concatenate([hits.rows[~is_own], queue.cleaning.edits.rows, *codes]))
        return list(rows[is_faulty & ~np.isin(rows, queue.cleaning.dropped)].tolist())

    def _as_shown(self, column: str, rows: Sequence[int]) -> dict[int, str]:
        pairs = zip(rows, self.queue.cleaning.cells(rows), strict=True)
        return {row: cells[self._table.place(column)].strip() for row, cells in pairs}

    def _standing_changes(self, rows: Sequence[int]) -> Iterator[Mend]:
        """A kept row is beyond the standing decisions, so what they changed in it has to be corrected."""
        edits = self.queue.cleaning.edits
        edits = edits.where(np.isin(edits.rows, rows))
        for place in np.unique(edits.columns).tolist():
            column = self._table.names[place]
            changed = np.setdiff1d(edits.rows[edits.columns == place], self._corrected(column))
            for row, text in self._as_shown(column, changed.tolist()).items():
                yield Mend(column, np.array([row]), text)


def _joined(mends: Iterable[Mend]) -> list[Mend]:
    alike = defaultdict(list)
    for column, rows, text, divisor in mends:
        alike[column, text, divisor].append(rows)
    return [Mend(column, distinct(*rows), text, divisor) for (column, text, divisor), rows in alike.items()]


def _divisor_in(text: str) -> float | None:
    """Of a factor such as `/1000` or `× 2.54`."""
    found = re.fullmatch(r"([*×/÷])\s*(-?\d+\.?\d*)", text)
    if not found or not (factor := float(found[2])):
        return None
    return factor if found[1] in "/÷" else 1 / factor


def _require_fitting(table: Table, column: str, text: str) -> None:
    """One stray word would make other programs read a column of numbers or dates as text."""
    role, (kind,), kinds = table.role(column), kinds_of([text]), table.survey.cells(table.place(column))
    if role is Role.MEASUREMENT and math.isnan(corrected_number(table, column, text)):
        raise InputError(f"{text!r} is not a number as {column} writes them. A space empties the cell.")
    if role is Role.DATE and kind is not Kind.DATE and kinds[kind] <= kinds[Kind.DATE]:
        raise InputError(f"{text!r} is not a date, such as 2024-05-31. A space empties the cell.")


def _require_few(cells: int) -> None:
    if cells > MOST_VERDICTS:
        raise InputError(
            f"No condition describes these {count(cells, 'cell')}: too many to list in a recipe. "
            "Search with a condition, or export with fix, blank or drop."
        )
