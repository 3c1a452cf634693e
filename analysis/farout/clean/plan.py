"""What an action does to each row and cell, whatever the format that it is written in."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from farout.arrays import Bools, Ints, blocks
from farout.clean.precision import decimals, inward
from farout.errors import unknown
from farout.findings import TOP_SCORE, Finding, Value
from farout.io.cleaned import Cleaned, Edits
from farout.io.delimited.records import inert
from farout.messages import Message, Option
from farout.recipes.verdicts import corrected_number, require_verdicts_applied
from farout.result import Result
from farout.scoring.scores import Hits
from farout.table import Role, Table
from farout.table.source import EXACT
from farout.wording import count, listing, share

DONE = {
    "flag": "flagged",
    "drop": "dropped",
    "extract": "extracted",
    "blank": "blanked",
    "cap": "capped",
    "fix": "fixed",
}
ACTIONS = (*DONE, "decided")
_DECLARED = "a declared code for a missing value"
_PLACEHOLDER, _CODE, _CORRECTION, _DECISION = -1, -2, -3, -4  # each further decided cell is one lower
_REASONS = {
    _PLACEHOLDER: "stands for a missing value in much of its column",
    _CODE: _DECLARED,
    _CORRECTION: "corrected on review",
}
LARGE_LOSS = 0.1  # of the rows


@dataclass(frozen=True)
class Changes:
    rows: int  # flagged, dropped or extracted; or with a changed cell
    cells: int  # blanked, capped or fixed
    summary: str
    notes: tuple[str, ...]


def unused_names(wanted: list[str], names: Sequence[str]) -> list[str]:
    """Names for added columns, all with the same number after them if any is taken."""
    added, taken, number = wanted, {name.casefold() for name in names}, 1
    while taken & set(added):
        number += 1
        added = [f"{name}_{number}" for name in wanted]
    return added


def reasons_by_row(findings: Sequence[Finding]) -> dict[int, str]:
    """Rows count from 0."""
    found: dict[int, list[str]] = {}
    for why in findings:
        found.setdefault(why.row - 1, []).append(f"{why.column}: {why.reason}")
    return {row: "; ".join(parts) for row, parts in found.items()}


class Plan:
    def __init__(self, result: Result, action: str, *, explain: bool = False, is_csv: bool = False) -> None:
        if action not in ACTIONS:
            raise unknown("action", action, ACTIONS)
        if action == "decided":  # it drops only the rows that a verdict or a decision drops
            result, action = replace(result, flags_undecided=False), "drop"
        if action in ("drop", "blank", "cap", "fix") or result.spec.decisions:
            require_verdicts_applied(result.original, result.verdicts, result.flagged)
        self.result, self.table, self.action = result, result.original, action
        standing = result.decisions.overruled(result.verdicts)
        self._decided, self._decisions = standing.cells("blank", "set")
        # What `drop` removes, `extract` gives, so it alone writes the rows that decisions drop.
        self.dropped, remaining = (
            ({}, None) if action == "extract" else (standing.dropped, standing.remaining)
        )
        self.changes_cells = action in ("blank", "cap", "fix")
        self._uncapped = self._codes = self._repeats = 0
        self._unfixed: Counter[str] = Counter()  # by column
        self._causes: Ints  # for each edit, the place in `hits` of its finding; or one of the causes above
        edits, self._causes = self._edits(corrections(result), is_csv=is_csv)
        wanted = ["outlier", "outlier_score", "outlier_reason"][: 3 if explain else action == "flag"]
        added = unused_names(wanted, self.table.names)
        self.cleaned = Cleaned(self.table, action, result.flagged, edits, added, remaining=remaining)
        if explain:
            self._scores, numeric = result.scores, result.measured
            decimal = self.table.style(numeric[0]).decimal if numeric else self.table.source.decimal
            self.cleaned = replace(
                self.cleaned, explain=self._explained, blamed=self._blamed, decimal=decimal
            )

    @cached_property
    def hits(self) -> Hits:
        """The findings, in the order of the file."""
        return self.result.hits[np.argsort(self.result.hits.rows, kind="stable")]

    @cached_property
    def are_dropped(self) -> Bools:
        """Which of the hits are in rows that decisions drop."""
        return np.isin(self.hits.rows, list(self.dropped))

    def _edits(self, corrected: Edits, *, is_csv: bool) -> tuple[Edits, Ints]:
        parts = [(corrected, np.full(len(corrected.rows), _CORRECTION))]  # of two edits, the first is made
        if self.changes_cells:
            edits = Edits.blanks(self.hits.rows, self._places(self.hits))
            if self.action == "blank":
                made = np.flatnonzero(~self._are_repeats())
            else:
                made = np.flatnonzero(self._cap(edits) if self.action == "cap" else self._fix(edits))
            self._repeats = len(self.hits) - len(made) - self._uncapped - self._unfixed.total()
            parts.append((edits.where(made), made))
            for first, rows in self.result.placeholders:
                blanks = Edits.blanks(rows, np.full(len(rows), self.table.place(first.column)))
                parts.append((blanks, np.full(len(rows), _PLACEHOLDER)))
            parts += [(coded, np.full(len(coded.rows), _CODE)) for coded in self._declared()]
        parts.append((self._decided, _DECISION - np.arange(len(self._decisions))))
        edits, places = Edits.merged([edits for edits, _ in parts])
        causes, written = (
            np.concatenate([c for _, c in parts])[places],
            ~np.isin(edits.rows, list(self.dropped)),
        )
        edits = edits.where(written)
        return _inert(self.table, edits) if is_csv else edits, causes[written]

    def _are_repeats(self) -> Bools:
        """A repeated row has no wrong cell to blank. A scorer's findings about whole rows are of one kind."""
        _, firsts = np.unique(self.hits.scorers, return_index=True)
        leads = self.hits[firsts]
        kinds = np.array([finding.kind == "duplicate" for finding in self.result.explain(leads)], bool)
        return np.isin(self.hits.scorers, leads.scorers[kinds])

    def _places(self, hits: Hits) -> Ints:
        places = np.array([*map(self.table.place, self.result.columns), -1])[hits.columns]
        whole_rows = np.flatnonzero(places < 0)
        for block in blocks(len(whole_rows)):
            blamed = self.result.explain(hits[whole_rows[block]])
            places[whole_rows[block]] = [self.table.place(why.column) for why in blamed]
        return places

    def _blamed(self) -> tuple[Ints, Ints]:
        return self.hits.rows, self._places(self.hits)

    def _declared(self) -> list[Edits]:
        """Declared codes: in the examined columns, in those named with a code, and in any that they fill."""
        table = self.table
        if not table.options.missing:
            return []
        names = {*self.result.measured, *table.coded_columns}
        if not self.result.spec.columns:
            names |= {name for name in table.names if table.role(name) is Role.CONSTANT}
        table.load(names)
        found = {table.place(name): table.coded(name) for name in names}
        return [Edits.blanks(rows, np.full(len(rows), column)) for column, rows in found.items()]

    def _cap(self, edits: Edits) -> Bools:
        """Give the edits their values, and tell which of them can be made."""
        lower, upper = self.result.limits(self.hits)
        for column in np.unique(edits.columns).tolist():
            these, name = edits.columns == column, self.table.names[column]
            old = self.result.table.numbers(name).values[edits.rows[these]]
            low, high = inward(self.result.table, name, lower[these], upper[these])
            edits.values[these] = np.select([old < low, old > high], [low, high], np.nan)
        # A code stands for no measurement, and the fence would make one up.
        codes = self.result.are_codes(self.hits)
        edits.values[codes], self._codes = np.nan, int(np.count_nonzero(codes))
        capped: Bools = np.isfinite(edits.values) | codes
        self._uncapped = int(np.count_nonzero(~capped & ~self.are_dropped))
        return capped | self.are_dropped

    def _fix(self, edits: Edits) -> Bools:
        """Give the edits their suggested values, and tell which of them can be made. A code stays a blank."""
        fixed, repeats = self.result.are_codes(self.hits), self._are_repeats()
        others = np.flatnonzero(~fixed & ~repeats)
        new_cell = cache(partial(_suggested_cell, self.table, cache(partial(decimals, self.table))))
        for places in (others[block] for block in blocks(len(others))):
            for place, why in zip(places.tolist(), self.result.explain(self.hits[places]), strict=True):
                new = new_cell(self.table.names[edits.columns[place]], meant(self.table, why))
                if new and why.value not in new:
                    (edits.values[place], edits.texts[place]), fixed[place] = new, True
        left = edits.columns[~fixed & ~repeats & ~self.are_dropped]
        self._unfixed.update(self.table.names[column] for column in left.tolist())
        return fixed | self.are_dropped

    def edit_reasons(self, edits: slice) -> list[str]:
        causes = self._causes[edits]
        found = iter(self.result.explain(self.hits[causes[causes >= 0]]))
        return [
            next(found).reason
            if cause >= 0
            else _REASONS.get(cause) or f"a decision to {self._decisions[_DECISION - cause]}"
            for cause in causes.tolist()
        ]

    def _explained(self, rows: slice) -> list[list[Any]]:
        scores = np.round(np.clip(self._scores[rows], -TOP_SCORE, TOP_SCORE), 6)
        return [np.where(np.isnan(scores), np.array(None), scores).tolist(), self._reasons(rows)]

    def _reasons(self, rows: slice) -> list[str]:
        """For each of these rows, why it is flagged; else "not scored", or nothing."""
        reasons = ["not scored" if is_gap else "" for is_gap in np.isnan(self._scores[rows]).tolist()]
        hits = self.hits[slice(*np.searchsorted(self.hits.rows, [rows.start, rows.stop]))]
        for row, reason in reasons_by_row(self.result.explain(hits)).items():
            reasons[row - rows.start] = reason
        return reasons

    def changes(self, *more_notes: str) -> Changes:
        added, done = self.cleaned.added, DONE[self.action]
        edits = self.cleaned.edits.where(self._causes > _CORRECTION)
        total, cells = self.table.rows, len(edits.rows)
        rows = len(np.unique(edits.rows)) if self.changes_cells else self.result.flagged_rows
        rows -= len(self.dropped) if self.action == "flag" else 0
        among = f"{rows:,} of {count(total, 'row')}"
        subject = f"{count(cells, 'cell')} {done}, in {among}" if self.changes_cells else f"{among} {done}"
        notes: list[str] = []
        if self.action == "drop" and self.result.flags_undecided and rows > max(LARGE_LOSS * total, 1):
            loss = f"Dropping loses {share(rows, total)} of the rows"
            notes.append(Message(f"{loss}: ", Option("action", "blank"), " empties only the flagged cells"))
        if declared := int(np.count_nonzero(self._causes == _CODE)):
            notes.append(f"Blanked {count(declared, 'cell')} with {_DECLARED}")
        for first, own in self.result.placeholders if self.action == "drop" else ():
            kept = f"Kept {count(len(own), 'row')} with the usual code for a missing {first.column}: "
            notes.append(Message(kept, Option("action", "blank"), " empties those cells"))
        if self._unfixed:
            where = listing([f"{amount:,} in {name}" for name, amount in self._unfixed.most_common()])
            left = count(self._unfixed.total(), "flagged cell")
            notes.append(f"{left} left unchanged, with no evident correction: {where}")
        if self.changes_cells and (unread := len(self.result.unreadable)):
            notes.append(f"{count(unread, 'unreadable cell')} left unchanged")
        if self._codes:
            notes.append(f"Blanked, not capped: {count(self._codes, 'likely code')} for a missing value")
        if self._uncapped:
            notes.append(f"{count(self._uncapped, 'flagged cell')} left unchanged, with no fence to cap to")
        if self._repeats:
            notes.append(
                Message(
                    f"{count(self._repeats, 'repeated row')} left unchanged: ",
                    Option("action", "drop"),
                    " removes them",
                )
            )
        if added and added[0] != "outlier":
            notes.append(f"There is a column named outlier already, so the new one is {added[0]}")
        summary = f"{subject} ({share(rows, total)})"
        if self.action == "fix" and (
            blanked := int(np.count_nonzero(np.isnan(edits.values) & ~edits.are_words))
        ):
            summary += f", {blanked:,} of them by blanking a code"
        if corrected := int(np.count_nonzero(self._causes == _CORRECTION)):
            summary += f", and {count(corrected, 'cell')} corrected"
        mended = int(np.count_nonzero(self._causes <= _DECISION))
        dropped = len(self.dropped) if self.result.flags_undecided else 0  # or they are told already
        if decided := [f"changed {count(mended, 'cell')}"] * bool(mended) + [
            f"dropped {count(dropped, 'row')}"
        ] * bool(dropped):
            summary += f"; decisions {listing(decided)}"
        return Changes(rows, cells, summary, (*notes, *more_notes))


def meant(table: Table, finding: Finding) -> Value:
    """Its suggestion. An exchanged cell moves as it was typed, if its new column would round it."""
    if finding.kind != "swap" or not finding.evidence:
        return finding.suggested
    typed = table.cells([finding.row - 1])[0][table.place(finding.evidence[0])].strip()
    value, places = corrected_number(table, finding.evidence[0], typed), decimals(table, finding.column)
    return value if places is not None and abs(value) < EXACT and round(value, places) == value else typed


def _suggested_cell(
    table: Table, decimals_of: Callable[[str], int | None], column: str, suggested: Value
) -> tuple[float, str] | None:
    """A suggestion as an edit's value and text; None if the column can't hold it."""
    if isinstance(suggested, str):
        return corrected_number(table, column, suggested), suggested
    if suggested is None or not np.isfinite(suggested) or table.role(column) is Role.DATE:
        return None
    if table.role(column) is not Role.MEASUREMENT:
        return np.nan, f"{suggested:.15g}"
    places = decimals_of(column)
    return suggested if places is None else round(suggested, places), ""


def _inert(table: Table, edits: Edits) -> Edits:
    """For a format with no types, where only an apostrophe keeps a formula text."""

    @cache
    def safe(column: str, text: str) -> str:
        if inert(text) == text or (
            table.role(column) is Role.CATEGORY and text in table.labels(column).names
        ):
            return text
        return inert(text)

    texts = edits.texts.copy()
    for place in np.flatnonzero(edits.are_words).tolist():
        texts[place] = safe(table.names[edits.columns[place]], texts[place])
    return edits._replace(texts=texts)


def corrections(result: Result) -> Edits:
    table, verdicts = result.original, result.verdicts
    cells = {cell: own for cell, own in verdicts.corrections.items() if cell not in verdicts.confirmed}

    @cache
    def new(column: str, text: str) -> tuple[float, str]:
        return corrected_number(table, column, text), text

    news = [new(column, verdict.text or "") for (_, column), verdict in cells.items()]
    return Edits(
        np.array([row for row, _ in cells], np.intp),
        np.array([table.place(column) for _, column in cells], np.intp),
        np.array([value for value, _ in news], float),
        np.array([text for _, text in news], object),
    )
