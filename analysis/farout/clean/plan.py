"""What an action does to each row and cell, whatever the format that it is written in."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

from farout.arrays import Bools, Floats, Ints, blocks
from farout.errors import unknown
from farout.findings import TOP_SCORE
from farout.formats.arrow.reader import Columnar
from farout.scoring.scores import Hits
from farout.wording import count, share

if TYPE_CHECKING:
    from farout.result import Result

ACTIONS = ("flag", "drop", "extract", "blank", "cap")
LARGE_LOSS = 0.1  # of the rows


@dataclass(frozen=True)
class Changes:
    rows: int  # flagged, dropped or extracted; or with a changed cell
    cells: int  # blanked or capped
    summary: str
    notes: tuple[str, ...]


class Edits(NamedTuple):
    """Changed cells, in the order of the file."""

    hits: Hits
    columns: Ints  # places in the table
    values: Floats  # NaN for a blank

    def where(self, which: slice | Ints | Bools) -> "Edits":
        return Edits(self.hits[which], self.columns[which], self.values[which])

    def each(self, first: int) -> Iterator[tuple[int, int, float]]:
        """Row (counted from `first`), column and new value."""
        return zip(
            (self.hits.rows - first).tolist(), self.columns.tolist(), self.values.tolist(), strict=True
        )


class Plan:
    def __init__(self, result: "Result", action: str, *, explain: bool = False) -> None:
        if action not in ACTIONS:
            raise unknown("action", action, ACTIONS)
        self.result, self.table, self.action, self.explain = result, result.table, action, explain
        self.flagged = result.flagged
        self._uncapped = self._codes = 0
        self._writers: dict[int, Callable[[float, str], str]] = {}
        nothing = np.empty(0, int)
        self.edits = Edits(Hits.none(), nothing, np.empty(0))
        if action in ("blank", "cap"):
            edits = self._blanks() if action == "blank" else self._caps()
            self.edits = edits.where(np.lexsort((edits.columns, edits.hits.rows)))
        wanted = ["outlier", "outlier_score", "outlier_reason"][: 3 if explain else action == "flag"]
        taken, number = {name.casefold() for name in self.table.names}, 1
        self.added = wanted  # the names of the columns to append
        while taken & set(self.added):
            number += 1
            self.added = [f"{name}_{number}" for name in wanted]
        if explain:
            self._scores = result.scores

    def _places(self, hits: Hits) -> Ints:
        places = np.array([*map(self.table.place, self.result.columns), -1])[hits.columns]
        whole_rows = np.flatnonzero(places < 0)
        for block in blocks(len(whole_rows)):
            blamed = self.result.explain(hits[whole_rows[block]])
            places[whole_rows[block]] = [self.table.place(why.column) for why in blamed]
        return places

    def _blanks(self) -> Edits:
        hits = self.result.hits
        return Edits(hits, self._places(hits), np.full(len(hits), np.nan))

    def _caps(self) -> Edits:
        hits = self.result.hits
        lower, upper = self.result.limits(hits)
        edits = Edits(hits, self._places(hits), np.full(len(hits), np.nan))
        for column in np.unique(edits.columns).tolist():
            these = edits.columns == column
            old = self.table.numbers(self.table.names[column]).values[hits.rows[these]]
            low, high = lower[these], upper[these]
            if isinstance(self.table.source, Columnar):
                low, high = _inward(low, high, self.table.source.schema.field(column).type)
            edits.values[these] = np.select([old < low, old > high], [low, high], np.nan)
        # A code stands for no measurement, and the fence would make one up.
        codes = self.result.are_codes(hits)
        edits.values[codes], self._codes = np.nan, int(np.count_nonzero(codes))
        capped = np.isfinite(edits.values) | codes
        self._uncapped = int(np.count_nonzero(~capped))
        return edits.where(capped)

    def kept(self, rows: slice) -> Bools | None:
        """Which of these rows are written; None for all."""
        if self.action in ("drop", "extract"):
            return self.flagged[rows] if self.action == "extract" else ~self.flagged[rows]
        return None

    def edits_in(self, rows: slice) -> Edits:
        return self.edits.where(slice(*np.searchsorted(self.edits.hits.rows, [rows.start, rows.stop])))

    def text(self, column: int, value: float, old: str) -> str:
        """A changed cell, in the style of the old one and its column."""
        if math.isnan(value):
            return ""
        if column not in self._writers:
            style, seen = self.table.style(self.table.names[column]), self.table.survey.numerals(column)
            thousands = max(
                (found.thousands(style.decimal) for found in seen if style.accepts(found)), default=""
            )
            minus = next((found.minus for found in seen if found.minus), "-")
            self._writers[column] = partial(style.write, thousands=thousands, minus=minus)
        return self._writers[column](value, old)

    @cached_property
    def hits(self) -> Hits:
        """The findings, in the order of the file."""
        return self.result.hits[np.argsort(self.result.hits.rows, kind="stable")]

    def added_values(self, rows: slice) -> list[list[Any]]:
        """The appended columns for these rows: the flag, and with `explain` the score and the reason."""
        columns: list[list[Any]] = [self.flagged[rows].tolist()] if self.added else []
        if self.explain:
            scores = np.round(np.clip(self._scores[rows], -TOP_SCORE, TOP_SCORE), 6)
            columns += [np.where(np.isnan(scores), np.array(None), scores).tolist(), self._reasons(rows)]
        return columns

    def _reasons(self, rows: slice) -> list[str]:
        """For each of these rows, why it is flagged; else "not scored", or nothing."""
        reasons = ["not scored" if is_gap else "" for is_gap in np.isnan(self._scores[rows]).tolist()]
        hits = self.hits[slice(*np.searchsorted(self.hits.rows, [rows.start, rows.stop]))]
        found: dict[int, list[str]] = {}
        for row, why in zip(hits.rows.tolist(), self.result.explain(hits), strict=True):
            found.setdefault(row - rows.start, []).append(f"{why.column}: {why.reason}")
        for row, parts in found.items():
            reasons[row] = "; ".join(parts)
        return reasons

    def changes(self, *more_notes: str) -> Changes:
        total, cells = self.table.rows, len(self.edits.columns)
        is_cells = self.action in ("blank", "cap")
        rows = len(np.unique(self.edits.hits.rows)) if is_cells else self.result.flagged_rows
        done = {
            "flag": "flagged",
            "drop": "dropped",
            "extract": "extracted",
            "blank": "blanked",
            "cap": "capped",
        }
        among = f"{rows:,} of {count(total, 'row')}"
        subject = (
            f"{count(cells, 'cell')} {done[self.action]}, in {among}"
            if is_cells
            else f"{among} {done[self.action]}"
        )
        notes = []
        if self.action == "drop" and rows > max(LARGE_LOSS * total, 1):
            loss = f"Dropping loses {share(rows, total)} of the rows"
            notes.append(f"{loss}: --action blank empties only the flagged cells")
        if self._codes:
            notes.append(f"Blanked, not capped: {count(self._codes, 'likely code')} for a missing value")
        if self._uncapped:
            notes.append(f"{count(self._uncapped, 'flagged cell')} left unchanged, with no fence to cap to")
        if self.added and self.added[0] != "outlier":
            notes.append(f"There is a column named outlier already, so the new one is {self.added[0]}")
        return Changes(rows, cells, f"{subject} ({share(rows, total)})", (*notes, *more_notes))


def _inward(lower: Floats, upper: Floats, kind: pa.DataType) -> tuple[Floats, Floats]:
    """The nearest values within the fences that a column of this type can hold."""
    if pa.types.is_integer(kind) or pa.types.is_decimal(kind):
        steps = 10.0 ** getattr(kind, "scale", 0)
        return np.ceil(np.round(lower * steps, 6)) / steps, np.floor(np.round(upper * steps, 6)) / steps
    if kind in (pa.float32(), pa.float16()):
        with np.errstate(over="ignore"):
            low, high = (fence.astype(f"float{kind.bit_width}") for fence in (lower, upper))
            low = np.where(low < lower, np.nextafter(low, low.dtype.type(np.inf)), low)
            high = np.where(high > upper, np.nextafter(high, high.dtype.type(-np.inf)), high)
        return low.astype(float), high.astype(float)
    return lower, upper
