"""What each of a file's first records looks like, set against what the columns mostly hold."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

from farout.table.shapes import Kind, kind, kinds_of, numeral, shapes_of
from farout.table.source import Row

_SAMPLED = 30  # records that show what the columns hold; and how far below a record its like is sought
LAST_HEADER_PLACE = 20  # for a header that has no values below it, or has numbers for names
_FULL_WIDTH = 6  # columns, past which a wider record counts for no more
_YEARS, _NEAR_YEARS = range(1750, 2101), range(1001, 3000)

# Few files need these, so they are left for `re` to compile when one does.
_UNIT = r"""(?ix) [(\[].*[)\]] | [^\w\s<>#?.]{1,2} | °\s?\w | deg\w*\ ?\w? | [ymd]{2,4}[-/.][ymd]+.* | hh:mm.*
    | units?|pcs|count|percent|pct|ppm|ppb|usd|eur|gbp|chf
    | (?: [kmcdhnµμu]?(?:m|g|s|l|w|wh|v|a|pa|hz|bar|mol|j|n|b) | [ctkfh] | min|sec|hrs?|days?|years?|yrs?
        | lbs?|oz|ft|in|mi|mph|kph|kn|knots|psi|rpm|bpm|mmhg|db|kcal|lux ) [23²³]? (?:/\S{1,6})?"""
_RULE = r"[-=:+_ ]*"
_TITLE = r"(?i)#\s*\w|```|.*:|(\S+ ){2}|.*\b(report|export\w*|generated|created)\b"
_DETAIL = r"(?i)(date|time|rows|records|count|version|source|author|user|by|period|from|to)\b"
_QUANTITY = (
    r"(?i)(value|amount|price|cost|count|quantity|qty|score|reading|result|rate|sales|revenue|people|age"
    r"|weight|height|length|temp|temperature|date|time|timestamp|year|id)( ?[(\[].*)?"
)


class Tally(NamedTuple):
    """What a record has in the columns where the others have numbers or dates."""

    values: int
    names: int


class FirstRecords:
    """The first records that are not blank. A `place` counts among these, and `lines` in the file."""

    def __init__(self, rows: Sequence[Row], lines: Sequence[int]) -> None:
        self.rows, self.lines = [[cell.strip() for cell in row] for row in rows], lines
        widths = Counter(len(row) for row in rows if not row[0].startswith("#")) or Counter(map(len, rows))
        # Wide rows count for more, so that a short table outweighs the details above it.
        self.width = max(widths, key=lambda width: (widths[width] * min(width, _FULL_WIDTH) ** 2, -width))
        self._pad_short_rows()
        fitting = [row for row in self.rows if len(row) == self.width]
        self._body = fitting[len(fitting) // 2 :][-_SAMPLED:]
        self.value_columns: dict[int, Kind] = {}  # the columns of numbers or dates
        self._with_units: set[int] = set()
        shapes = shapes_of([cell for row in self._body for cell in row])
        for column in range(self.width):
            kinds = Counter(map(kind, own := shapes[column :: self.width]))
            usual = max((Kind.NUMBER, Kind.DATE), key=kinds.__getitem__)
            if kinds[usual] and kinds[usual] >= kinds[Kind.WORD]:
                self.value_columns[column] = usual
            if any(map(_has_lettered_unit, own)):
                self._with_units.add(column)
        self._tallies: dict[int, Tally] = {}

    def _pad_short_rows(self) -> None:
        """Where most rows stop early, the table is as wide as the header and its longest rows."""
        times = Counter(len(row) for row in self.rows if not row[0].startswith("#"))
        longest = max((width for width in times if times[width] > 1), default=0)
        if longest <= self.width:
            return
        top = next(place for place, row in enumerate(self.rows) if len(row) == longest)
        last = max(place for place, row in enumerate(self.rows) if len(row) == longest)
        is_first = all(len(row) < 2 or self.is_wordy(place) for place, row in enumerate(self.rows[:top]))
        short = (place for place in range(top, len(self.rows)) if len(self.rows[place]) == self.width)
        is_one_table = not any(map(self.is_wordy, short))
        if is_first and is_one_table and self.is_wordy(top) and not self.is_wordy(last):
            self.width = longest
            self.rows[top:] = [row + [""] * (longest - len(row)) for row in self.rows[top:]]

    def tally(self, place: int) -> Tally:
        if place not in self._tallies:
            row, values, names = self.aligned(place), 0, 0
            for column, (cell, shape) in enumerate(zip(row, shapes_of(row), strict=True)):
                if column not in self.value_columns or cell.lower() == "inf":  # it may be for inflation
                    continue
                is_term = _has_lettered_unit(shape) and column not in self._with_units  # such as 3M or 5min
                if kind(shape) is self.value_columns[column] and not is_term:
                    values += 1
                elif is_term or kind(shape) in (Kind.WORD, Kind.DATE) or cell in ("Na", *"%#$€£"):
                    names += 1
            self._tallies[place] = Tally(values, names)
        return self._tallies[place]

    def aligned(self, place: int) -> Row:
        """The record's cells, each above its own column."""
        row = self.rows[place]
        if len(row) == self.width + 1 and row[0] == "#":
            return row[1:]
        return ["", *row] if self.lacks_row_names(place) else row

    def lacks_row_names(self, place: int) -> bool:
        """Whether this is a header as R writes it, with no field above the rows' names."""
        if len(self.rows[place]) != self.width - 1 or len(self._body) < 2:
            return False
        if any(len(row) == self.width - 1 for row in self.rows[place + 1 : place + 2]):
            return False
        first = [row[0] for row in self._body]
        counts = len(_whole_numbers(first)) == len(first) and _steps(_whole_numbers(first)) == {1}
        names = 0 not in self.value_columns and len(set(first)) == len(first)
        return (counts or names) and self.is_wordy(place) and any(row[-1] for row in self._body)

    def fits(self, place: int) -> bool:
        """Whether the record has the table's width, but for empty fields at the end of either."""
        row = self.aligned(place)
        return not any(row[self.width :]) and not any(any(other[len(row) :]) for other in self._body)

    def filled(self, place: int) -> int:
        return len(set(self.rows[place]) - {""})

    def follows_gap(self, place: int) -> bool:
        return 0 < place < len(self.lines) and self.lines[place] > self.lines[place - 1] + 1

    def is_wordy(self, place: int) -> bool:
        return set(kinds_of(self.rows[place])) - {Kind.MISSING} == {Kind.WORD}

    def is_title(self, place: int) -> bool:
        return bool(re.match(_TITLE, self.rows[place][0]))

    def is_rule(self, place: int) -> bool:
        return bool(re.fullmatch(_RULE, "".join(self.rows[place]))) and max(map(len, self.rows[place])) > 2

    def repeats_below(self, place: int) -> bool:
        """Whether one of the record's cells comes again in its column, as a name does not."""
        row, below = self.rows[place], self.rows[place + 1 : place + _SAMPLED]
        return any(cell and cell == other for lower in below for cell, other in zip(row, lower, strict=False))

    def first_data(self) -> int | None:
        """The first record that is surely data. Some above it may be data too, with no values."""
        for place in filter(self.fits, range(len(self.rows))):
            values, names = self.tally(place)
            if values > names and not self._is_detail(place) and not self.has_numbers_for_names(place):
                return place
        return None

    def _is_detail(self, place: int) -> bool:
        """Whether this is an export detail such as `Rows,120`, with the real header still to come."""
        if any(self.rows[place][2:]) or kinds_of(self.rows[place][:1]) != [Kind.WORD]:
            return False
        for later in range(place + 1, min(place + _SAMPLED, len(self.rows) - 1)):
            values, names = self.tally(later)
            is_wider = self.filled(later) > 2
            is_header = names and not values and self.fits(later) and self.rows[later][0] != "#"
            if is_header and (is_wider or 0 in self.value_columns or self._ends_details(later)):
                return True
            if is_wider:
                break
        return False

    def _ends_details(self, place: int) -> bool:
        """Whether an empty line sets this record apart from some that are no table."""
        above = range(1, place)
        is_table = not self.tally(0).values and all(self.tally(other).values for other in above)
        has_keys = all(self.is_title(other) or re.match(_DETAIL, self.rows[other][0]) for other in above)
        return self.follows_gap(place) and (has_keys or not is_table)

    def has_numbers_for_names(self, place: int) -> bool:
        """Whether this is a header such as `country,2019,2020` or `sample,400,410,420`."""
        row, below = self.rows[place], self.rows[place + 1 : place + 6]
        if place > LAST_HEADER_PLACE or not below or (place and self._continues_table(place)):
            return False
        if self.width > 1 and row == ["", *map(str, range(self.width - 1))]:  # as pandas writes
            return True
        columns = [column for column, usual in self.value_columns.items() if usual is Kind.NUMBER]
        numbers, *others = (_whole_numbers([r[c] for c in columns if c < len(r)]) for r in (row, *below))
        is_rising = min(_steps(numbers), default=0) > 0
        if self.tally(place).names:
            return is_rising or (len(numbers) > 1 and _steps(numbers) == {-1})
        if not numbers or len(numbers) < len(columns):
            return False
        is_labelled = len(self.value_columns) < self.width
        if all(number in _YEARS for number in numbers) and len(set(numbers)) == len(numbers):
            near = [number in _NEAR_YEARS for other in others for number in other]
            is_usual = 2 * sum(near) >= len(near) > 0
            return not is_usual and (len(numbers) > 1 or is_labelled)
        is_series = len(numbers) > 4 and len(_steps(numbers)) == 1 and len(_steps(others[0])) != 1
        is_unlike = is_series or (len(numbers) > 2 and not any(others))
        return is_rising and is_unlike and (is_labelled or numbers[:2] == [0, 1])

    def _continues_table(self, place: int) -> bool:
        values, names = self.tally(place - 1)
        is_under_header = names > 0 and self.filled(place - 1) >= self.filled(place)
        return is_under_header or (values > 0 and not self.follows_gap(place))

    def is_units(self, place: int) -> bool:
        row = self.aligned(place)
        if self.tally(place).values or not self.fits(place):
            return False
        cells = [cell for cell in row if cell not in ("", "-")]
        if not cells:  # dashes for "no unit", unless the table has them for gaps
            return not any("-" in lower for lower in self.rows[place + 1 :])
        kinds = dict(zip(cells, kinds_of(cells), strict=True))
        units = {cell for cell in cells if re.fullmatch(_UNIT, cell) and kinds[cell] is not Kind.MISSING}
        labels = [column for column in range(min(len(row), self.width)) if column not in self.value_columns]
        labelled = {row[column] for column in labels} & kinds.keys()
        # A row such as `Ann,(none)` or `A,m` is data: it has a label like the others.
        is_row = any(cell not in units or len(cell) == 1 for cell in labelled)
        if len(units - labelled) > is_row and 2 * len(units) >= len(kinds):
            return True
        # Units that we don't know: words over the values, and nothing where the rows have their labels.
        if labelled or Kind.WORD not in kinds.values():
            return False
        lacks_labels = any(lower[column] for lower in self._body for column in labels)
        return (lacks_labels or len(kinds) > 1) and not self.is_second_names(place)

    def is_second_names(self, place: int) -> bool:
        """Whether this record completes the names above it, which have gaps or repeats."""
        upper = [cell for column, cell in enumerate(self.aligned(place - 1)) if column in self.value_columns]
        values, names = self.tally(place)
        return self.fits(place) and not values and names > 1 and len(set(upper) - {""}) < len(upper)

    def is_group_names(self, place: int) -> bool:
        """Whether this record, just above the names, has names for groups of columns."""
        row = self.rows[place]
        if self.follows_gap(place + 1) or len(row) != len(self.rows[place + 1]) or self.tally(place).values:
            return False
        return any(row[1:]) and not row[0].startswith("#") and not self.is_rule(place)


def are_names(row: Row, value_columns: Collection[int], *, is_apart: bool = False) -> bool:
    """Whether a record of the table's width names columns, though it shares no name with the header.

    `bob,refused` and `well 5,ND,BDL` are rows. It takes more words than these in place of values, one in
    place of the row's key, the names of quantities, or an empty line above.
    """
    cells = [cell.strip().casefold() for cell in row]
    if not value_columns or len(set(cells)) < max(len(cells), 2) or set(kinds_of(row)) != {Kind.WORD}:
        return False
    are_many = len(value_columns) > (1 if 0 in value_columns else 2)
    over_values = (cell for column, cell in enumerate(cells) if column in value_columns)
    return is_apart or are_many or any(re.fullmatch(_QUANTITY, cell) for cell in over_values)


def _has_lettered_unit(shape: str) -> bool:
    found = numeral(shape)
    return found is not None and found.unit.isalpha()


def _whole_numbers(cells: Sequence[str]) -> list[int]:
    return [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 10]


def _steps(numbers: Sequence[int]) -> set[int]:
    return {after - before for before, after in pairwise(numbers)}
