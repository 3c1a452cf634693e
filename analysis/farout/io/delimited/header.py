"""Which of a file's first records are its title, its column names and their units."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, zip_longest
from typing import NamedTuple

from farout.errors import InputError
from farout.io.delimited.first_records import LAST_HEADER_PLACE, FirstRecords, are_names
from farout.spec import ReadOptions
from farout.table.shapes import VALUES, Kind, kinds_of
from farout.table.source import Row
from farout.wording import count

_USUAL_NAME = re.compile(
    r"(.*[_ ])?(id|name|date|time|timestamp|year|month|day|label|group|category|type|item|sample|value|x)",
    re.IGNORECASE,
)
_MOST_HEADER_LINES = 4
_MOST_DETAILS = 30  # lines such as `Latitude,59.9` in a row, above a header
_MOST_UNDER_NAMES = 7  # of those, if the first might be their header


@dataclass(frozen=True)
class Header:
    names: list[str]
    first: int  # places among the records given: the header's first one, the names' and the data's
    main: int | None
    body: int
    value_columns: frozenset[int]  # those of numbers or dates
    row_names: bool = False  # the header has no field above the first column


def find_header(
    rows: Sequence[Row], lines: Sequence[int], options: ReadOptions, file_name: str, notes: list[str]
) -> Header:
    """Find the header among a file's first rows, which stand on these lines."""
    head = FirstRecords(rows, lines)
    if options.header_row == 0:
        return Header([""] * len(rows[0]), 0, None, 0, frozenset(head.value_columns))
    data = head.first_data()
    main = 0 if options.header_row else _names_row(head, data)
    start = _first_without_header(head, data or 0) if main is None else main
    if start and (earlier := _earlier_table(head, start, [] if main is None else head.rows[main])):
        if main is None or earlier.first_row != head.rows[main]:
            raise another_table(lines[start], file_name)
        return find_header(rows[: earlier.stop], lines, options, file_name, notes)
    if main is None:
        return _no_header(head, start, notes)
    names, first = head.aligned(main), main
    if main and not options.header_lines and head.is_group_names(main - 1):
        names, first = _joined(head.aligned(main - 1), names), main - 1
        notes.append(f"Lines {lines[first]} and {lines[main]} make one header (--header-row overrules)")
    if first:
        above = f"{count(first, 'line')} above the header on line {lines[main]}"
        notes.append(f"Skipped {above} (--header-row overrules)")
    if head.tally(main).values and not options.header_row:
        notes.append(f"Read the numbers on line {lines[main]} as column names (--header-row 0 overrules)")
    if row_names := head.lacks_row_names(main):
        notes.append("The header is one name short, so the first column names the rows (--sep overrules)")
    if options.header_lines:
        body = sum(line < lines[main] + options.header_lines for line in lines)
        for lower in range(main + 1, body):
            names = _joined(names, head.aligned(lower)) if len(set(names) - {""}) < len(names) else names
    else:
        names, body = _below_names(head, names, main, len(rows) if data is None else data, notes)
    return Header(
        [names[0].removeprefix("# "), *names[1:]], first, main, body, frozenset(head.value_columns), row_names
    )


def another_table(line: int, file_name: str) -> InputError:
    return InputError(
        f"Line {line:,} of {file_name} starts another table, with other columns or another order of them. "
        f"Split the file there, or skip the lines above it with --header-row {line}."
    )


def split_anyhow(row: Row) -> Row:
    """A record of another export may have another separator."""
    return re.split("[,;|\t]", row[0]) if len(row) == 1 else row


class _Table(NamedTuple):
    first_row: Row
    stop: int


def _earlier_table(head: FirstRecords, stop: int, names: Row) -> _Table | None:
    """A table among the records that would be skipped as a title. Data is never a title."""
    rows = head.rows[:stop]
    split = list(map(split_anyhow, rows))
    widths = [0 if row[0].startswith("#") else len(row) for row in split]
    for width, group in groupby(range(len(rows)), widths.__getitem__):
        run = list(group)
        kinds = [kinds_of(split[place]) for place in run]
        valued = [own for own in kinds if VALUES.intersection(own)]
        shared, first = max((len(set(split[place]) & set(names) - {""}), -place) for place in run)
        below = run[-1] + first
        shares_names = below > 0 and (shared > 1 or (shared == 1 and len(valued) > 1))
        # Details come as a key and a value, and rows in other shapes.
        unlike_details = [own for own in valued if own[0] is not Kind.WORD or own[2:].count(Kind.NUMBER)]
        is_long = len(valued) > (_MOST_DETAILS if kinds[0] in valued[:1] else _MOST_UNDER_NAMES)
        is_alike = max(Counter(map(tuple, unlike_details)).values(), default=0) > (2 if width == 1 else 1)
        is_headed = len(run) > 3 and valued == kinds[1:] and valued.count(valued[0]) == len(valued)
        is_joined = is_headed and not head.follows_gap(run[-1] + 1)
        if width and (shares_names or is_long or is_alike or is_joined):
            return _Table(rows[-first], run[-1] + 1)
    return None


def _names_row(head: FirstRecords, data: int | None) -> int | None:
    """The record above the data that best names the columns."""
    stop = min(len(head.rows), LAST_HEADER_PLACE) if data is None else data
    above = [place for place in range(stop) if not head.is_rule(place)]
    if data is None:
        most = max(map(head.filled, above), default=0)
        return next((place for place in above if 2 * head.filled(place) > most), 0)
    named = [p for p in above if head.fits(p) and (head.tally(p).names or head.has_numbers_for_names(p))]
    if not named:
        # Names over only some columns, or a header of the wrong width, which is then reported as ragged.
        wordy = (place for place in above if head.filled(place) > 1 and head.is_wordy(place))
        return next((place for place in wordy if not head.follows_gap(place + 1)), None)

    def merit(place: int) -> tuple[int, ...]:
        is_under_names = place - 1 in named and not head.follows_gap(place)
        is_units = is_under_names and head.filled(place - 1) > 1 and head.is_units(place)
        is_usual = bool(_USUAL_NAME.fullmatch(head.rows[place][0]))
        is_units &= not is_usual or bool(_USUAL_NAME.fullmatch(head.rows[place - 1][0]))
        values = 0 if head.has_numbers_for_names(place) else head.tally(place).values
        return (
            not is_units and not (is_under_names and head.repeats_below(place)),
            head.filled(place) - values,
            sum(map(head.follows_gap, range(place + 1))),  # an empty line ends a title
            not head.is_title(place),
            is_usual,
            -place,
        )

    return max(named, key=merit)


def _first_without_header(head: FirstRecords, first: int) -> int:
    def is_title(place: int) -> bool:
        has_words = Kind.WORD in kinds_of(head.rows[place]) and not head.tally(place).values
        return head.is_title(place) or (has_words and not (head.fits(place) and head.filled(place) > 1))

    while first and not is_title(first - 1):
        first -= 1
    return first


def _no_header(head: FirstRecords, first: int, notes: list[str]) -> Header:
    if first:
        notes.append(f"Skipped {count(first, 'line')} above the data (--header-row overrules)")
    line = head.lines[first]
    notes.append(f"Found no header, so line {line} is data (--header-row {line} overrules)")
    return Header([""] * len(head.rows[first]), first, None, first, frozenset(head.value_columns))


def _below_names(head: FirstRecords, names: Row, main: int, data: int, notes: list[str]) -> tuple[Row, int]:
    """The names, completed by any second row of them, and where the data starts."""
    body, top = main + 1, head.lines[main]
    while body < min(data, main + _MOST_HEADER_LINES):
        line = head.lines[body]
        if head.is_rule(body):
            finding = f"Line {line} is a rule, not data"
        elif head.is_units(body):
            finding = f"Line {line} holds units, not data"
        elif body == main + 1 and head.is_second_names(body):
            finding, names = f"Lines {top} and {line} make one header", _joined(names, head.aligned(body))
        elif body + 1 == data and head.fits(body) and are_names(head.aligned(body), head.value_columns):
            finding = f"Line {line} holds more names, not data"
        else:
            break
        notes.append(f"{finding} (--header-lines {line - top} overrules)")
        body += 1
    return names, body


def _joined(upper: Row, lower: Row) -> Row:
    """The lower names, with the group's name in front of those that are missing or repeated."""
    times, group, names = Counter(lower), "", []
    for own, name in zip_longest(upper, lower, fillvalue=""):
        group = own or group
        names.append(own if not name else name if times[name] == 1 else f"{group} {name}".strip())
    return names
