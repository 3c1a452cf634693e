"""Which of a file's first records are its title, its column names and their units."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from farout.reading.shapes import Kind, kinds_of
from farout.reading.source import Row
from farout.spec import ReadOptions
from farout.wording import count

_VALUES = (Kind.NUMBER, Kind.DATE)
_UNIT = re.compile(
    r"""[(\[].*[)\]]|[^\w\s<>#?.]{1,2}|°\s?\w|deg\w*\ ?\w?|units?|pcs|count|percent|pct|ppm|ppb|usd|eur|gbp|chf
    |(?:[kmcdhnµμu]?(?:m|g|s|l|w|wh|v|a|pa|hz|bar|mol|j|n|b)|[ctkfh]|min|sec|hrs?|days?|years?|yrs?|lbs?|oz|ft
      |in|mi|mph|kph|kn|knots|psi|rpm|bpm|mmhg|db|kcal|lux)[23²³]?(?:/\S{1,6})?|[ymd]{2,4}[-/.][ymd]+.*|hh:mm.*""",
    re.VERBOSE | re.IGNORECASE,
)
_RULE = re.compile(r"[-=:+_ ]*[-=_]{2}[-=:+_ ]*")
_TITLE = re.compile(r"#\s*\w|.*:|(\S+ ){2}|.*\b(report|export\w*|generated|created)\b", re.IGNORECASE)
_KEY = re.compile(
    r"(date|time|rows|records|count|version|source|author|user|by|period|from|to)\b", re.IGNORECASE
)


@dataclass(frozen=True)
class Header:
    names: list[str]
    first: int  # places among the records given: the header's first one, the names' and the data's
    main: int | None
    body: int
    row_names: bool = False  # the header has no field above the first column, as R writes


class _Head:
    """The first records that are not blank, and what their columns mostly hold."""

    def __init__(self, rows: Sequence[Row], lines: Sequence[int]) -> None:
        self.rows, self.lines = [[cell.strip() for cell in row] for row in rows], lines
        widths = Counter(len(row) for row in rows if not row[0].startswith("#")) or Counter(map(len, rows))
        self.width = max(widths, key=lambda width: (widths[width] * min(width, 6) ** 2, -width))
        fitting = [row for row in self.rows if len(row) == self.width]
        self.body = fitting[len(fitting) // 2 :][-30:]
        self.valued: dict[int, Kind] = {}
        for column, cells in enumerate(zip(*self.body, strict=True)):
            kinds = Counter(kinds_of(cells))
            kind = max(_VALUES, key=kinds.__getitem__)
            if kinds[kind] and kinds[kind] >= kinds[Kind.WORD]:
                self.valued[column] = kind
        self._tallies: dict[int, tuple[int, int]] = {}

    def tally(self, place: int) -> tuple[int, int]:
        """How many values, and how many names, a record has where the others have values."""
        if place not in self._tallies:
            row = self.aligned(place)
            kinds = kinds_of(row)
            pairs = [
                (kinds[column], kind, row[column])
                for column, kind in self.valued.items()
                if column < len(row)
            ]
            values = sum(found is kind for found, kind, _ in pairs)
            names = sum(found is not kind and _can_name(found, cell) for found, kind, cell in pairs)
            self._tallies[place] = values, names
        return self._tallies[place]

    def aligned(self, place: int) -> Row:
        row = self.rows[place]
        if len(row) == self.width + 1 and row[0] == "#":
            return row[1:]
        return ["", *row] if self.lacks_row_names(place) else row

    def lacks_row_names(self, place: int) -> bool:
        if len(self.rows[place]) != self.width - 1 or self.width < 2 or len(self.body) < 2:
            return False
        first = [row[0] for row in self.body]
        counts = all(map(str.isdecimal, first)) and all(
            int(a[:18]) + 1 == int(b[:18]) for a, b in pairwise(first)
        )
        names = 0 not in self.valued and len(set(first)) == len(first)
        is_wordy = not set(kinds_of(self.rows[place])) & set(_VALUES)
        return is_wordy and (counts or names) and any(row[-1] for row in self.body)

    def fits(self, place: int) -> bool:
        row = self.aligned(place)
        return not any(row[self.width :]) and not any(
            cell for other in self.body for cell in other[len(row) :]
        )

    def filled(self, place: int) -> int:
        return len(set(self.rows[place]) - {""})

    def follows_gap(self, place: int) -> bool:
        return place > 0 and self.lines[place] > self.lines[place - 1] + 1

    def first_data(self) -> int | None:
        for place in range(len(self.rows)):
            values, names = self.tally(place) if self.fits(place) else (0, 0)
            if values > names and not self._is_detail(place) and not self.has_numbers_for_names(place):
                return place
        return None

    def _is_detail(self, place: int) -> bool:
        """Whether this is an export detail such as `Rows,120`, with the real header still to come."""
        if any(self.rows[place][2:]) or kinds_of(self.rows[place][:1]) != [Kind.WORD]:
            return False
        for later in range(place + 1, min(place + 30, len(self.rows) - 1)):
            values, names = self.tally(later)
            is_wider = self.filled(later) > 2
            is_header = names and not values and self.fits(later)
            if is_header and (is_wider or 0 in self.valued or self._ends_details(later)):
                return True
            if is_wider:
                break
        return False

    def _ends_details(self, place: int) -> bool:
        """Whether an empty line sets this record apart from some that are no table."""
        is_table = not self.tally(0)[0] and all(self.tally(above)[0] for above in range(1, place))
        has_keys = all(_TITLE.match(row[0]) or _KEY.match(row[0]) for row in self.rows[1:place])
        return self.follows_gap(place) and (has_keys or not is_table)

    def has_numbers_for_names(self, place: int) -> bool:
        """Whether this is a header such as `country,2019,2020`, or `sample,400,410,420`."""
        if (
            place and self.tally(place - 1)[1] and self.filled(place - 1) >= self.filled(place)
        ) or place > 20:
            return False
        below = self.rows[place + 1 : place + 6]
        if not below or (place and self.tally(place - 1)[0] and not self.follows_gap(place)):
            return False
        if self.rows[place] == ["", *map(str, range(self.width - 1))]:  # as pandas writes
            return True
        cells = [
            cell for column, cell in enumerate(self.rows[place]) if self.valued.get(column) is Kind.NUMBER
        ]
        numbers = _whole_numbers(cells)
        if self.tally(place)[1] and len(numbers) > 1:
            return _is_series(numbers, 2)
        others = [_whole_numbers([row[c] for c in self.valued if c < len(row)]) for row in below]
        if len(numbers) < len(cells) or not numbers or any(_is_series(other, 3) for other in others):
            return False
        if all(1900 <= number <= 2100 for number in numbers) and len(set(numbers)) == len(numbers):
            is_named = len(numbers) > 1 or len(self.valued) < self.width
            return is_named and not any(1500 <= number <= 2500 for other in others for number in other)
        is_unlike = len(numbers) > 4 or not any(others)
        return (
            _is_series(numbers, 3) and is_unlike and (len(self.valued) < self.width or numbers[:2] == [0, 1])
        )

    def is_rule(self, place: int) -> bool:
        return bool(_RULE.fullmatch("".join(self.rows[place]))) and max(map(len, self.rows[place])) > 2

    def is_units(self, place: int) -> bool:
        row = self.aligned(place)
        cells = [cell for cell in row if cell not in ("", "-")]
        if self.tally(place)[0] or not self.fits(place) or not cells:
            return False
        kinds = kinds_of(cells)
        is_unit = [
            bool(_UNIT.fullmatch(c)) and k is not Kind.MISSING for c, k in zip(cells, kinds, strict=True)
        ]
        if (
            len(units := {cell for cell, fits in zip(cells, is_unit, strict=True) if fits})
            and 2 * sum(is_unit) >= len(cells)
            and any(cell in units for column, cell in enumerate(row) if column in self.valued)
        ):
            return True
        labels = [column for column in range(len(row)) if column not in self.valued]
        unlabelled = not any(row[column] not in ("", "-") for column in labels)
        return (
            unlabelled
            and Kind.WORD in kinds
            and not self.is_second_names(place)
            and (len(set(cells)) > 1 or any(r[c] for r in self.body for c in labels))
        )

    def is_second_names(self, place: int) -> bool:
        """Whether this record completes the one above, which has gaps or repeats."""
        upper, (values, names) = self.aligned(place - 1), self.tally(place)
        over_values = [upper[column] for column in self.valued if column < len(upper)]
        return (
            self.fits(place) and not values and names > 1 and len(set(over_values) - {""}) < len(over_values)
        )


def _can_name(kind: Kind, cell: str) -> bool:
    return kind is Kind.WORD or kind is Kind.DATE or cell in ("Na", "%", "#", "$", "€", "£")


def _whole_numbers(cells: Sequence[str]) -> list[int]:
    return [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 10]


def _is_series(numbers: Sequence[int], fewest: int) -> bool:
    steps = {after - before for before, after in pairwise(numbers)}
    return len(numbers) >= fewest and len(steps) == 1 and 0 not in steps


def find_header(rows: Sequence[Row], lines: Sequence[int], options: ReadOptions, notes: list[str]) -> Header:
    """Find the header among a file's first rows, which stand on these lines."""
    if options.header_row == 0:
        return Header([""] * len(rows[0]), 0, None, 0)
    head = _Head(rows, lines)
    data = head.first_data()
    main = 0 if options.header_row else _names_row(head, data)
    if main is None:
        first = _first_of_values(head, data or 0)
        _note_title(lines[:first], notes)
        notes.append(
            f"Found no header, so line {lines[first]} is data (--header-row {lines[first]} overrules)"
        )
        return Header([""] * len(rows[first]), first, None, first)
    names, first, body = head.aligned(main), main, main + 1
    if options.header_lines:
        body = sum(line < lines[main] + options.header_lines for line in lines)
        for lower in range(main + 1, body):
            names = _joined(names, head.aligned(lower)) if len(set(names) - {""}) < len(names) else names
    elif not options.header_row and main and _is_group_names(head, main):
        names, first = _joined(head.aligned(main - 1), names), main - 1
        notes.append(f"Lines {lines[first]} and {lines[main]} make one header (--header-row overrules)")
    while not options.header_lines and body < min(len(rows) if data is None else data, main + 4):
        overrule = f"(--header-lines {lines[body] - lines[main]} overrules)"
        if head.is_rule(body) or head.is_units(body):
            notes.append(
                f"Line {lines[body]} holds {'a rule' if head.is_rule(body) else 'units'}, not data {overrule}"
            )
        elif body == main + 1 and head.is_second_names(body):
            names = _joined(names, head.aligned(body))
            notes.append(f"Lines {lines[main]} and {lines[body]} make one header {overrule}")
        else:
            break
        body += 1
    if not options.header_row:
        _note_title(lines[:first], notes, f"the header on line {lines[main]}")
    if row_names := head.lacks_row_names(main):
        notes.append(
            "The header is one name short, so the first column holds the rows' names (--header-row 0 overrules)"
        )
    return Header([names[0].removeprefix("# "), *names[1:]], first, main, body, row_names)


def _names_row(head: _Head, data: int | None) -> int | None:
    """The record above the data that names the most columns."""
    above = [
        place for place in range(min(len(head.rows), 20) if data is None else data) if not head.is_rule(place)
    ]
    if data is None or not head.valued:
        most = max(map(head.filled, above), default=0)
        return next((place for place in above if 2 * head.filled(place) > most), 0)
    named = [p for p in above if head.fits(p) and (head.tally(p)[1] or head.has_numbers_for_names(p))]
    if not named:
        # Names over only some columns, or a header of the wrong width, which is then reported as ragged.
        wordy = [
            p
            for p in above
            if head.filled(p) > 1 and set(kinds_of(head.rows[p])) <= {Kind.WORD, Kind.MISSING}
        ]
        return next(
            (p for p in wordy if Kind.WORD in kinds_of(head.rows[p]) and not head.follows_gap(p + 1)), None
        )
    blocks = [sum(map(head.follows_gap, range(place + 1))) for place in named]

    def merit(place: int, block: int) -> tuple[object, ...]:
        is_title = bool(_TITLE.match(head.rows[place][0]))
        is_data = head.tally(place)[0] > 0 and not head.has_numbers_for_names(place)
        units = (
            place > named[0]
            and not head.follows_gap(place)
            and head.is_units(place)
            and head.filled(place - 1) > 1
        )
        in_data = place - 1 in named and not head.follows_gap(place) and _repeats_below(head, place)
        return (
            not (units or in_data),
            head.filled(place) - is_data * head.tally(place)[0],
            block,
            not is_title,
            -place,
        )

    return max(zip(named, blocks, strict=True), key=lambda pair: merit(*pair))[0]


def _repeats_below(head: _Head, place: int) -> bool:
    """Whether one of the record's cells comes again in its column, as a name does not."""
    row, below = head.rows[place], head.rows[place + 1 : place + 30]
    return any(cell and cell == other for lower in below for cell, other in zip(row, lower, strict=False))


def _first_of_values(head: _Head, data: int) -> int:
    """In a file with no header, where the rows start: only words above them are a title."""
    while data and (
        head.tally(data - 1)[0]
        or Kind.WORD not in kinds_of(head.rows[data - 1])
        or (head.fits(data - 1) and head.filled(data - 1) > 1)
    ):
        if head.rows[data - 1][0].startswith("```"):
            break
        data -= 1
    return data


def _is_group_names(head: _Head, main: int) -> bool:
    upper = head.rows[main - 1]
    is_above = (
        not head.follows_gap(main) and len(upper) == len(head.rows[main]) and not head.tally(main - 1)[0]
    )
    return is_above and any(upper[1:]) and not upper[0].startswith("#") and not head.is_rule(main - 1)


def _joined(upper: Row, lower: Row) -> list[str]:
    """The lower names, with the group's name in front of those that are missing or repeated."""
    times, group, names = Counter(lower), "", []
    for place in range(max(len(upper), len(lower))):
        own, name = "".join(upper[place : place + 1]), "".join(lower[place : place + 1])
        group = own or group
        names.append(own if not name else name if times[name] == 1 else f"{group} {name}".strip())
    return names


def _note_title(lines: Sequence[int], notes: list[str], below: str = "the data") -> None:
    if lines:
        notes.append(f"Skipped {count(len(lines), 'line')} above {below} (--header-row overrules)")
