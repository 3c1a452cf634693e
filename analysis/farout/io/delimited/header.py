"""Which of a file's first lines are its title, its column names and their units."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, zip_longest
from typing import NamedTuple

from farout.errors import InputError
from farout.io.delimited.lines import SAMPLED, BodyPattern, Line, is_wordy, steps, whole_numbers
from farout.messages import Option, overrulable
from farout.spec import ReadOptions
from farout.table.shapes import VALUES, Kind, kinds_of
from farout.table.source import Row
from farout.wording import count

_USUAL_NAME = (
    r"(?i)(.*[_ ])?(id|name|date|time|timestamp|year|month|day|label|group|category|type|item|sample|value|x)"
)
_DETAIL_KEY = r"(?i)(date|time|rows|records|count|version|source|author|user|by|period|from|to)\b"
_YEARS, _NEAR_YEARS = range(1750, 2101), range(1001, 3000)
_LAST_HEADER_PLACE = 20  # for a header that has no values below it, or has numbers for names
_MOST_HEADER_LINES = 4
_MOST_DETAILS = 30  # lines such as `Latitude,59.9` in a row, above a header
_MOST_UNDER_NAMES = 7  # of those, if the first might be their header


class Header(NamedTuple):
    """Its places count among the lines that are not blank."""

    names: list[str]
    first: int  # the place of its first line
    main: int | None  # of its line of names, if there is a header
    body: int  # of the first row
    pattern: BodyPattern
    row_names: bool = False  # the header has no field above the first column


def find_header(
    rows: Sequence[Row], numbers: Sequence[int], options: ReadOptions, file_name: str, notes: list[str]
) -> Header:
    """Find the header among a file's first rows, which have these line numbers."""
    pattern = BodyPattern(rows)
    if options.header_row == 0:
        return Header([""] * len(rows[0]), 0, None, 0, pattern)
    gaps = [place > 0 and number > numbers[place - 1] + 1 for place, number in enumerate(numbers)]
    lines = [
        Line(pattern, row, follows_gap=gap, width_below=len(below))
        for row, gap, below in zip(pattern.rows, gaps, [*pattern.rows[1:], []], strict=True)
    ]
    data = next((place for place in range(len(lines)) if _is_surely_data(lines, place)), None)
    main = 0 if options.header_row else _names_place(lines, data)
    start = _end_of_title(lines, data or 0) if main is None else main
    if start and (earlier := _earlier_table(lines, start, [] if main is None else lines[main].row)):
        if main is None or lines[earlier.start].row != lines[main].row:
            raise another_table(numbers[start], file_name)
        return find_header(rows[: earlier.stop], numbers[: earlier.stop], options, file_name, notes)
    if main is None:
        if start:
            notes.append(overrulable(f"Skipped {count(start, 'line')} above the data", "header_row"))
        number = numbers[start]
        notes.append(overrulable(f"Found no header, so line {number} is data", "header_row", number))
        return Header([""] * len(lines[start].row), start, None, start, pattern)
    line, top = lines[main], numbers[main]
    names, first = line.cells, main
    if main and not options.header_lines and _names_groups(lines[main - 1], line):
        names, first = _joined(lines[main - 1].cells, names), main - 1
        notes.append(overrulable(f"Lines {numbers[first]} and {top} make one header", "header_row"))
    if first:
        notes.append(
            overrulable(f"Skipped {count(first, 'line')} above the header on line {top}", "header_row")
        )
    if line.values and not options.header_row:
        notes.append(overrulable(f"Read the numbers on line {top} as column names", "header_row", 0))
    if line.lacks_row_names:
        notes.append(overrulable("The header is one name short, so the first column names the rows", "sep"))
    if options.header_lines:
        body = sum(number < top + options.header_lines for number in numbers)
        for lower in lines[main + 1 : body]:
            names = _joined(names, lower.cells) if len(set(names) - {""}) < len(names) else names
    else:
        names, taken = _below_names(lines[main:data], numbers[main:data], names, notes)
        body = main + taken
    return Header([names[0].removeprefix("# "), *names[1:]], first, main, body, pattern, line.lacks_row_names)


def another_table(line: int, file_name: str) -> InputError:
    return InputError(
        f"Line {line:,} of {file_name} starts another table, with other columns or another order of them. "
        "Split the file there, or skip the lines above it with ",
        Option("header_row", line),
        ".",
    )


def split_anyhow(row: Row) -> Row:
    """A record of another export may have another separator."""
    return re.split("[,;|\t]", row[0]) if len(row) == 1 else row


def _is_surely_data(lines: Sequence[Line], place: int) -> bool:
    """Lines above the first of these may be data too, with no values."""
    line = lines[place]
    is_like_rows = line.fits and line.values > line.names
    return is_like_rows and not _is_detail(lines, place) and not _has_numbers_for_names(lines, place)


def _is_detail(lines: Sequence[Line], place: int) -> bool:
    """Whether this is an export detail such as `Rows,120`, with the real header still to come."""
    if any(lines[place].row[2:]) or kinds_of(lines[place].row[:1]) != [Kind.WORD]:
        return False
    for later, line in enumerate(lines[place + 1 : -1][: SAMPLED - 1], place + 1):
        is_header = line.names and not line.values and line.fits and line.row[0] != "#"
        if line.filled > 2:
            return bool(is_header)
        if is_header and (
            0 in line.pattern.value_columns or (line.follows_gap and _are_details(lines[:later]))
        ):
            return True
    return False


def _are_details(lines: Sequence[Line]) -> bool:
    is_table = not lines[0].values and all(line.values for line in lines[1:])
    return not is_table or all(
        line.is_worded_as_title or re.match(_DETAIL_KEY, line.row[0]) for line in lines[1:]
    )


def _has_numbers_for_names(lines: Sequence[Line], place: int) -> bool:
    """Whether this is a header such as `country,2019,2020` or `sample,400,410,420`."""
    line, below, pattern = lines[place], lines[place + 1 : place + 6], lines[place].pattern
    if place > _LAST_HEADER_PLACE or not below or (place and _continues_table(line, lines[place - 1])):
        return False
    if pattern.width > 1 and line.row == ["", *map(str, range(pattern.width - 1))]:  # as pandas writes
        return True
    columns = [column for column, usual in pattern.value_columns.items() if usual is Kind.NUMBER]
    rows = (each.row for each in (line, *below))
    numbers, *others = (whole_numbers([row[c] for c in columns if c < len(row)]) for row in rows)
    is_rising = min(steps(numbers), default=0) > 0
    if line.names:
        return is_rising or steps(numbers) == {-1}
    if not numbers or len(numbers) < len(columns):
        return False
    is_labelled = len(pattern.value_columns) < pattern.width
    if all(number in _YEARS for number in numbers) and len(set(numbers)) == len(numbers):
        near = [number in _NEAR_YEARS for other in others for number in other]
        is_usual = 2 * sum(near) >= len(near) > 0
        return not is_usual and (len(numbers) > 1 or is_labelled)
    is_series = len(numbers) > 4 and len(steps(numbers)) == 1 and len(steps(others[0])) != 1
    is_unlike = is_series or (len(numbers) > 2 and not any(others))
    return is_rising and is_unlike and (is_labelled or numbers[:2] == [0, 1])


def _continues_table(line: Line, above: Line) -> bool:
    return (above.names > 0 and above.filled >= line.filled) or (above.values > 0 and not line.follows_gap)


def _names_groups(line: Line, names: Line) -> bool:
    """Whether a line just above the names has names for groups of columns."""
    if names.follows_gap or len(line.row) != len(names.row) or line.values:
        return False
    return any(line.row[1:]) and not line.row[0].startswith("#") and not line.is_rule


def _earlier_table(lines: Sequence[Line], stop: int, names: Row) -> range | None:
    """The places of a table among the lines that would be skipped as a title. Data is never a title."""
    split = [split_anyhow(line.row) for line in lines[:stop]]
    widths = [0 if row[0].startswith("#") else len(row) for row in split]
    for width, group in groupby(range(stop), widths.__getitem__):
        run = list(group)
        kinds = [kinds_of(split[place]) for place in run]
        valued = [own for own in kinds if VALUES.intersection(own)]
        shared = {place: len(set(split[place]) & set(names) - {""}) for place in run}
        header = max(run, key=shared.__getitem__)
        shares_names = header < run[-1] and shared[header] > (0 if len(valued) > 1 else 1)
        # Details come as a key and a value, and rows in other shapes.
        unlike_details = [own for own in valued if own[0] is not Kind.WORD or own[2:].count(Kind.NUMBER)]
        is_long = len(valued) > (_MOST_DETAILS if kinds[0] in valued[:1] else _MOST_UNDER_NAMES)
        is_alike = max(Counter(map(tuple, unlike_details)).values(), default=0) > (2 if width == 1 else 1)
        is_headed = len(run) > 3 and valued == kinds[1:] and valued.count(valued[0]) == len(valued)
        if width and (
            shares_names or is_long or is_alike or (is_headed and not lines[run[-1] + 1].follows_gap)
        ):
            return range(header, run[-1] + 1)
    return None


def _names_place(lines: Sequence[Line], data: int | None) -> int | None:
    """The line above the data that best names the columns."""
    above = {
        p: line
        for p, line in enumerate(lines[: _LAST_HEADER_PLACE if data is None else data])
        if not line.is_rule
    }
    if data is None:
        most = max((line.filled for line in above.values()), default=0)
        return next((place for place, line in above.items() if 2 * line.filled > most), 0)
    named = [p for p, line in above.items() if line.fits and (line.names or _has_numbers_for_names(lines, p))]
    if not named:
        # Then the names cover only some columns, or have the wrong width, which is reported later.
        wordy = (place for place, line in above.items() if line.filled > 1 and is_wordy(line.row))
        return next((place for place in wordy if not lines[place + 1].follows_gap), None)

    def merit(place: int) -> tuple[int, ...]:
        line, upper = lines[place], lines[place - 1]
        is_usual, is_upper_usual = (bool(re.fullmatch(_USUAL_NAME, each.row[0])) for each in (line, upper))
        is_under_names = place - 1 in named and not line.follows_gap
        is_units = (
            is_under_names and upper.filled > 1 and line.holds_units(upper) and is_upper_usual >= is_usual
        )
        pairs = (
            pair
            for lower in lines[place + 1 : place + SAMPLED]
            for pair in zip(line.row, lower.row, strict=False)
        )
        is_row = is_under_names and any(
            cell and cell == lower for cell, lower in pairs
        )  # a name does not recur
        return (
            not (is_units or is_row),
            line.filled - (0 if _has_numbers_for_names(lines, place) else line.values),
            sum(each.follows_gap for each in lines[: place + 1]),  # an empty line ends a title
            not line.is_worded_as_title,
            is_usual,
            -place,
        )

    return max(named, key=merit)


def _end_of_title(lines: Sequence[Line], data: int) -> int:
    """Where the rows start in a file with no header."""
    for place, line in reversed(list(enumerate(lines[:data]))):
        has_words = Kind.WORD in kinds_of(line.row) and not line.values
        if line.is_worded_as_title or (has_words and not (line.fits and line.filled > 1)):
            return place + 1
    return 0


def _below_names(
    lines: Sequence[Line], numbers: Sequence[int], names: Row, notes: list[str]
) -> tuple[Row, int]:
    """The whole names and the header's length, given the lines from the names to the data."""
    for place, line in enumerate(lines[1:_MOST_HEADER_LINES], 1):
        top, number = numbers[0], numbers[place]
        if line.is_rule:
            finding = f"Line {number} is a rule, not data"
        elif line.holds_units(lines[place - 1]):
            finding = f"Line {number} holds units, not data"
        elif place == 1 and line.completes_names(lines[0]):
            finding, names = f"Lines {top} and {number} make one header", _joined(names, line.cells)
        elif line is lines[-1] and line.fits and line.has_new_names():
            finding = f"Line {number} holds more names, not data"
        else:
            return names, place
        notes.append(overrulable(finding, "header_lines", number - top))
    return names, min(max(len(lines), 1), _MOST_HEADER_LINES)


def _joined(upper: Row, lower: Row) -> Row:
    """The lower names, with the group's name in front of those that are missing or repeated."""
    times, group, names = Counter(lower), "", []
    for own, name in zip_longest(upper, lower, fillvalue=""):
        group = own or group
        names.append(own if not name else name if times[name] == 1 else f"{group} {name}".strip())
    return names
