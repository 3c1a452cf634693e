"""What the sample of a table shows about how each column is written."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import time, timedelta
from functools import cached_property, partial

import pyarrow as pa

from farout.spec import ReadOptions
from farout.table import shapes
from farout.table.durations import DurationStyle
from farout.table.missing import MISSING, codes_for
from farout.table.numerals import AMBIGUOUS, DECIMAL_COMMA, NumberStyle, Unit, decimal_votes, usual_unit
from farout.table.shapes import Kind
from farout.table.source import Source, Want


class Survey:
    def __init__(self, source: Source, names: Sequence[str], options: ReadOptions) -> None:
        self._source, self._options = source, options
        self.width = len(source.header)
        self._cells = [cell for row in source.sample for cell in row]
        self._shapes = shapes.shapes_of(self._cells)
        self.codes = [codes_for(options, name) for name in names]
        self._counts = [Counter(self._shapes[column :: self.width]) for column in range(self.width)]

    def cells(self, column: int) -> dict[Kind, list[str]]:
        """The sampled cells of each kind."""
        found: dict[Kind, list[str]] = {kind: [] for kind in Kind}
        codes = {code.strip().casefold() for code in self.codes[column]}
        kinds = {shape: found[shapes.kind(shape)] for shape in self._counts[column]}
        for cell, shape in zip(
            self._cells[column :: self.width], self._shapes[column :: self.width], strict=True
        ):
            if not codes or cell.strip().casefold() not in codes:
                kinds[shape].append(cell.strip())
        # Among dates, an infinity is no number: a database gives it as the end of what is still valid.
        if found[Kind.DATE] and all(map(shapes.infinity, found[Kind.NUMBER])):
            found[Kind.NUMBER] = []
        return found

    def style(self, column: int) -> NumberStyle:
        if self.has_clocks(column):
            return DurationStyle(missing=self.codes[column])
        units: Counter[Unit] = Counter()
        for shape, amount in self._counts[column].items():
            if found := shapes.numeral(shape):
                units[Unit(found.unit, found.is_glued)] += amount
        decimal = self._own_decimal(column) or self._others_decimal or self._source.decimal
        return NumberStyle(decimal, usual_unit(units), self._options.plain_numbers, self.codes[column])

    def has_clocks(self, column: int) -> bool:
        """Whether the cells are written H:MM:SS, as both durations and times of day are."""
        if (schema := self._source.schema) and pa.types.is_duration(schema.field(column).type):
            return True
        filled = {s: n for s, n in self._counts[column].items() if shapes.kind(s) is not Kind.MISSING}
        clocks = sum(n for shape, n in filled.items() if shapes.DURATION.fullmatch(shape))
        return clocks > sum(n for s, n in filled.items() if shapes.kind(s) is not Kind.WORD) / 2

    def is_duration(self, column: int) -> bool | None:
        """For a column of clocks, whether the format types them as durations or as times; None if neither."""
        if schema := self._source.schema:
            kind = schema.field(column).type
            return pa.types.is_duration(kind) if pa.types.is_temporal(kind) else None
        kinds = {type(row[column]) for row in self._source.typed_cells(slice(len(self._source.sample)))}
        return timedelta in kinds if kinds & {timedelta, time} else None

    def writer(self, column: int, style: NumberStyle) -> Callable[[float, str], str]:
        seen = self.numerals(column)
        thousands = max(
            (found.thousands(style.decimal) for found in seen if style.accepts(found)), default=""
        )
        minus = next((found.minus for found in seen if found.minus), "-")
        return partial(style.write, thousands=thousands, minus=minus)

    def is_settled(self, column: int) -> bool:
        """Whether the column's decimal mark is known, whatever the rest of it holds."""
        return self._own_decimal(column) is not None

    def is_guess(self, column: int) -> bool:
        """Whether no number in the sample shows the decimal mark."""
        return not self.is_settled(column) and not self._others_decimal

    def _own_decimal(self, column: int) -> str | None:
        if self._source.is_typed(column):
            return "."
        counts = self._counts[column]
        votes = decimal_votes(counts)
        points = sum(
            n for shape, n in counts.items() if (f := shapes.numeral(shape)) and f.ambiguous and "." in shape
        )
        # In a file of decimal points, one 19,4 among 18.213 and 18.907 is a typo, and decides nothing.
        if self._source.decimal == "." and points > 2 * votes[","] and self._others_decimal != ",":
            votes["."] += points
        return self._options.decimal or _winner(votes)

    @cached_property
    def _others_decimal(self) -> str | None:
        votes: Counter[str] = Counter()
        for counts in self._counts:
            own = decimal_votes(counts)
            filled = sum(n for shape, n in counts.items() if shapes.kind(shape) is not Kind.MISSING)
            if 3 * own.total() >= filled:  # a stray 18,19 among other cells says nothing of the file
                votes += own
        return _winner(votes)

    def want(self, column: int, style: NumberStyle) -> Want:
        """How to ask the source for a column: as floats, unless the sample has cells that it can't parse."""
        if isinstance(style, DurationStyle) or style.unit:
            return "raw"
        for shape in self._counts[column]:
            found = shapes.numeral(shape)
            is_plain = found and style.accepts(found) and style.forms(found) <= {DECIMAL_COMMA, AMBIGUOUS}
            if not (is_plain or shape.casefold() in MISSING):
                return "raw"
        return "," if style.decimal == "," else "."

    def forms(self, column: int, style: NumberStyle) -> set[str]:
        return {
            form for found in self.numerals(column) if style.accepts(found) for form in style.forms(found)
        }

    def numerals(self, column: int) -> list[shapes.Numeral]:
        return [found for shape in self._counts[column] if (found := shapes.numeral(shape))]


def _winner(votes: Counter[str]) -> str | None:
    return None if votes["."] == votes[","] else max(".,", key=votes.__getitem__)
