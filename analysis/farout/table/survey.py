"""What the sample of a table shows about how each column is written."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from farout.spec import ReadOptions
from farout.table import shapes
from farout.table.missing import MISSING, codes_for
from farout.table.numerals import AMBIGUOUS, DECIMAL_COMMA, NumberStyle, decimal_votes, usual_unit
from farout.table.shapes import Kind
from farout.table.source import Source, Want


class Survey:
    def __init__(self, source: Source, names: Sequence[str], options: ReadOptions) -> None:
        self._source, self._options = source, options
        self._width = len(source.header)
        self._cells = [cell for row in source.sample for cell in row]
        self._shapes = shapes.shapes_of(self._cells)
        self._codes = [codes_for(options, name) for name in names]
        self._counts = [Counter(self._shapes[column :: self._width]) for column in range(self._width)]

    def cells(self, column: int) -> dict[Kind, list[str]]:
        """The sampled cells of each kind."""
        found: dict[Kind, list[str]] = {kind: [] for kind in Kind}
        codes = {code.strip().casefold() for code in self._codes[column]}
        kinds = {shape: found[shapes.kind(shape)] for shape in self._counts[column]}
        for cell, shape in zip(
            self._cells[column :: self._width], self._shapes[column :: self._width], strict=True
        ):
            if not codes or cell.strip().casefold() not in codes:
                kinds[shape].append(cell.strip())
        return found

    def style(self, column: int) -> NumberStyle:
        options = self._options
        decimal = self._own_decimal(column) or self._others_decimal or self._source.decimal
        return NumberStyle(
            decimal, usual_unit(self._counts[column]), options.plain_numbers, self._codes[column]
        )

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
        # In a file of decimal points, one 19,4 among 18.213 and 18.907 is the slip, not they.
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
        """Floats, unless the sample shows that the parser would only fail on them."""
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
