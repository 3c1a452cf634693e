"""What a line of text is, by its distance from the body's pattern: a width, and a type for each column.

A row has numbers and dates where the pattern has them. A header has words there. A title or a remark has
neither, or lacks the width. A line's wording counts only where its types leave a doubt.
"""

import re
from collections import Counter
from collections.abc import Sequence
from enum import Enum
from functools import cached_property
from itertools import pairwise

from farout.io.delimited.totals import label_of, says_total
from farout.table.shapes import VALUES, Kind, kind, kinds_of, numeral, shapes_of
from farout.table.source import Row

SAMPLED = 30  # rows that show the pattern
_FULL_WIDTH = 6  # columns, past which a wider line counts for no more

# Few files need these, so they are left for `re` to compile when one does.
_UNIT = r"""(?ix) [(\[].*[)\]] | [^\w\s<>#?.]{1,2} | °\s?\w | deg\w*\ ?\w? | [ymd]{2,4}[-/.][ymd]+.* | hh:mm.*
    | units?|pcs|count|percent|pct|ppm|ppb|usd|eur|gbp|chf
    | (?:1/)? (?: [kmcdhnµμu]?(?:m|g|s|l|w|wh|v|a|pa|hz|bar|mol|j|n|b) | [ctkfh] | min|sec|hrs?|days?|yrs?
        | years?|lbs?|oz|ft|in|mi|mph|kph|kn|knots|psi|rpm|bpm|mmhg|db|kcal|lux ) [23²³]? (?:/\S{1,6})?"""
_TITLE = r"(?i)#\s*\w|```|.*:|(\S+ ){2}|.*\b(report|export\w*|generated|created)\b"
_QUANTITY = (
    r"(?i)(value|amount|price|cost|count|quantity|qty|score|reading|result|rate|sales|revenue|people|age"
    r"|weight|height|length|temp|temperature|date|time|timestamp|year|id)( ?[(\[].*)?"
)
_FOOTNOTE = (
    r"(?i)```|[#*©†]+(?: |[^\W\d]+ )|[-=+_ |]{4,}$|[(\[]?\d[\d,]* (rows?|records?)\b|end of\b"
    r"|(sources?|notes?|quelle|stand)\b ?\d?[:.]"
    r"|(generated|exported|created|printed|downloaded|last updated)\b.* "
)
_DATED = r"[^\W\d]{2}.* \d+([-/.])\d\d?\1\d\d+\b"  # such as: checked 2024-01-05


class NonRow(Enum):
    """The kinds of line that are no row, as the log words them."""

    NAMES = "the header again"
    HEADER = "a further line of the header"
    TITLE = "a title"
    COMMENT = "a comment"
    TOTAL = "a total"
    FOOTNOTE = "a remark below the data"
    SEPARATORS = "a row of bare separators"


class BodyPattern:
    """What the rows of a table are like, by the later half of its first lines."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = [[cell.strip() for cell in row] for row in rows]
        widths = Counter(len(row) for row in rows if not row[0].startswith("#")) or Counter(map(len, rows))
        # Wide rows count for more, so that a short table outweighs the details above it.
        self.width = max(widths, key=lambda width: (widths[width] * min(width, _FULL_WIDTH) ** 2, -width))
        self._pad_short_rows(max((width for width in widths if widths[width] > 1), default=0))
        fitting = [row for row in self.rows if len(row) == self.width]
        self.body = fitting[len(fitting) // 2 :][-SAMPLED:]
        self.value_columns: dict[int, Kind] = {}  # the columns of numbers or dates
        self.unit_columns: set[int] = set()  # those with numbers such as 3 kg
        shapes = shapes_of([cell for row in self.body for cell in row])
        for column in range(self.width):
            kinds = Counter(map(kind, own := shapes[column :: self.width]))
            usual = max((Kind.NUMBER, Kind.DATE), key=kinds.__getitem__)
            if kinds[usual] and kinds[usual] >= kinds[Kind.WORD]:
                self.value_columns[column] = usual
            if any(map(_has_lettered_unit, own)):
                self.unit_columns.add(column)

    def _pad_short_rows(self, longest: int) -> None:
        """Where most rows stop early, the table is as wide as the header and its longest rows."""
        if longest <= self.width:
            return
        top, *_, last = (place for place, row in enumerate(self.rows) if len(row) == longest)
        is_first = all(len(row) < 2 or is_wordy(row) for row in self.rows[:top])
        is_one_table = not any(is_wordy(row) for row in self.rows[top:] if len(row) == self.width)
        if is_first and is_one_table and is_wordy(self.rows[top]) and not is_wordy(self.rows[last]):
            self.width = longest
            self.rows[top:] = [row + [""] * (longest - len(row)) for row in self.rows[top:]]

    def lacks_row_names(self, row: Row, width_below: int) -> bool:
        """Whether this is a header as R writes it, with no field above the rows' names."""
        if len(row) != self.width - 1 or width_below == len(row) or len(self.body) < 2:
            return False
        first = [row[0] for row in self.body]
        counts = len(whole_numbers(first)) == len(first) and steps(whole_numbers(first)) == {1}
        names = 0 not in self.value_columns and len(set(first)) == len(first)
        return (counts or names) and is_wordy(row) and any(row[-1] for row in self.body)


class Line:
    """A line that is not blank, set against the pattern."""

    def __init__(
        self, pattern: BodyPattern, row: Row, *, follows_gap: bool = False, width_below: int = 0
    ) -> None:
        self.pattern, self.row, self.follows_gap = pattern, row, follows_gap
        self.lacks_row_names = pattern.lacks_row_names(row, width_below)
        is_commented = len(row) == pattern.width + 1 and row[0] == "#"
        self.cells = row[1:] if is_commented else ["", *row] if self.lacks_row_names else row  # by column

    @cached_property
    def _distance(self) -> tuple[int, int]:
        values, names, usual = 0, 0, self.pattern.value_columns
        for column, (cell, shape) in enumerate(zip(self.cells, shapes_of(self.cells), strict=True)):
            if column not in usual or cell.lower() == "inf":  # it may stand for inflation
                continue
            is_term = _has_lettered_unit(shape) and column not in self.pattern.unit_columns  # 3M or 1/min
            if kind(shape) is usual[column] and not is_term:
                values += 1
            elif is_term or kind(shape) in (Kind.WORD, Kind.DATE) or cell in ("Na", *"%#$€£"):
                names += 1
        return values, names

    @property
    def values(self) -> int:
        """How many of the pattern's numbers and dates it has."""
        return self._distance[0]

    @property
    def names(self) -> int:
        """How many words it has in their place."""
        return self._distance[1]

    @property
    def fits(self) -> bool:
        """Whether it has the pattern's width, but for empty fields at the end of either."""
        is_short = any(any(row[len(self.cells) :]) for row in self.pattern.body)
        return not is_short and not any(self.cells[self.pattern.width :])

    @property
    def filled(self) -> int:
        return len(set(self.row) - {""})

    @property
    def is_worded_as_title(self) -> bool:
        return bool(re.match(_TITLE, self.row[0]))

    @property
    def is_rule(self) -> bool:
        return bool(re.fullmatch(r"[-=:+_ ]*", "".join(self.row))) and max(map(len, self.row)) > 2

    def holds_units(self, above: "Line") -> bool:
        row, pattern = self.cells, self.pattern
        if self.values or not self.fits:
            return False
        cells = [cell for cell in row if cell not in ("", "-")]
        if not cells:  # dashes stand for "no unit", unless the table has them for gaps
            return not any("-" in other for other in pattern.rows if other is not self.row)
        kinds = dict(zip(cells, kinds_of(cells), strict=True))
        units = {cell for cell in cells if re.fullmatch(_UNIT, cell) and kinds[cell] is not Kind.MISSING}
        labels = [c for c in range(min(len(row), pattern.width)) if c not in pattern.value_columns]
        labelled = {row[column] for column in labels} & kinds.keys()
        # A row such as `Ann,(none)` or `A,m` is data: it has a label like the others.
        is_row = any(cell not in units or len(cell) == 1 for cell in labelled)
        if len(units - labelled) > is_row and 2 * len(units) >= len(kinds):
            return True
        # Unknown units are words over the values, with nothing where the rows have their labels.
        if labelled or Kind.WORD not in kinds.values():
            return False
        lacks_labels = any(lower[column] for lower in pattern.body for column in labels)
        return (lacks_labels or len(kinds) > 1) and not self.completes_names(above)

    def completes_names(self, above: "Line") -> bool:
        """Whether it is a second line of names, under one with gaps or repeats."""
        upper = [cell for column, cell in enumerate(above.cells) if column in self.pattern.value_columns]
        return self.fits and not self.values and self.names > 1 and len(set(upper) - {""}) < len(upper)

    def has_new_names(self, *, is_apart: bool = False) -> bool:
        """Whether it names columns, though it shares no name with the header.

        `bob,refused` and `well 5,ND,BDL` are rows. It takes more words than these in place of values, one in
        place of the row's key, the names of quantities, or an empty line above.
        """
        cells, columns = [cell.strip().casefold() for cell in self.cells], self.pattern.value_columns
        if not columns or len(set(cells)) < max(len(cells), 2) or set(kinds_of(self.cells)) != {Kind.WORD}:
            return False
        are_many = len(columns) > (1 if 0 in columns else 2)
        over_values = (cell for column, cell in enumerate(cells) if column in columns)
        return is_apart or are_many or any(re.fullmatch(_QUANTITY, cell) for cell in over_values)


def is_wordy(row: Row) -> bool:
    return set(kinds_of(row)) - {Kind.MISSING} == {Kind.WORD}


def is_footnote(text: str) -> bool:
    return bool(re.match(_FOOTNOTE, text))


def count_footnotes(rows: Sequence[Row], after_gap: Sequence[bool], width: int) -> int:
    """How many of the last rows are remarks. A short row that could be a cut-off one never counts."""
    found = 0
    for taken, (row, is_apart) in enumerate(zip(reversed(rows), reversed(after_gap), strict=True), 1):
        text, is_short = " ".join(row).strip(), len(row) < width
        is_lone = not any(cell.strip() for cell in row[1:])
        if text.count('"') % 2 or not (is_lone or is_short) or taken == len(rows):
            break
        has_values = not VALUES.isdisjoint(kinds_of(row))
        if has_values and not is_lone and _has_like(row, rows[:-taken]):
            break
        is_prose = kinds_of([text]) == [Kind.WORD] and not has_values and (is_short or text.count(" ") > 2)
        is_dated = is_lone and width > 1 and re.match(_DATED, text) and not _has_dated_labels(rows, width)
        if is_footnote(text) or is_dated or (is_apart and is_prose) or (is_short and says_total(row)):
            found = taken
        elif not is_prose:
            break
    return found


def _has_like(row: Row, above: Sequence[Row]) -> bool:
    """Whether a row of data has the same length and types, so that this one's words don't matter."""
    like = (other for other in above if len(other) == len(row) and kinds_of(other) == kinds_of(row))
    return any(not is_footnote(" ".join(other)) and not label_of(other) for other in like)


def _has_dated_labels(rows: Sequence[Row], width: int) -> bool:
    return any(re.match(_DATED, row[0]) and "".join(row[1:width]).strip() for row in rows if row)


def _has_lettered_unit(shape: str) -> bool:
    found = numeral(shape)
    return found is not None and found.unit.removeprefix("/").isalpha()


def whole_numbers(cells: Sequence[str]) -> list[int]:
    return [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 10]


def steps(numbers: Sequence[int]) -> set[int]:
    return {after - before for before, after in pairwise(numbers)}
