"""What each column is for. In doubt it is a measurement: skipping one costs more than examining a code."""

import re
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from farout.arrays import Floats, blocks
from farout.table import shapes
from farout.table.columns import Role
from farout.table.loading import Unreadable
from farout.table.names import Hint, suggests
from farout.table.shapes import Kind
from farout.table.survey import Survey
from farout.table.times import DAY, HOUR

_SERIAL_DAY = re.compile(r"4\d{4}([.,]\d+)?")  # as spreadsheets count, from 2009 to 2036
_NO_MONTH = re.compile(r"(?!1[6-9]|2[01])\d{4}-\d\d")
_ZERO_FRACTION = re.compile(r"[.,]0+$")
_DAWN = 6 * HOUR


class Judgement(NamedTuple):
    role: Role
    why: str
    by_ends: bool = False  # whether it rests only on a lack of numbers in the first and last rows


MEASUREMENT = Judgement(Role.MEASUREMENT, "is left out, as the notes say")
_IS_DATE = Judgement(Role.DATE, "holds dates or times")
_IS_IDENTIFIER = Judgement(Role.IDENTIFIER, "looks like an identifier")
_IS_CODE = Judgement(Role.IDENTIFIER, "looks like a code")
_IS_CONSTANT = Judgement(Role.CONSTANT, "is constant")


def from_sample(survey: Survey, column: int, name: str) -> Judgement | None:
    """The role, if the column's name and its first and last cells settle it."""
    if survey.has_clocks(column):
        return None
    sample, is_alone = survey.cells(column), survey.width == 1
    numbers, texts = sample[Kind.NUMBER], sample[Kind.WORD] + sample[Kind.OTHER]
    if len(sample[Kind.DATE]) > len(numbers) + len(texts) / 2:
        return _IS_CODE if _are_hyphenated_codes(sample[Kind.DATE]) else _IS_DATE._replace(by_ends=True)
    if numbers and not is_alone and (named := _by_name(name, numbers, texts)):
        return named
    if len(numbers) >= len(texts) and len(set(numbers)) > 4:
        return None if any(found.unit for found in survey.numerals(column)) else MEASUREMENT
    if 10 * len(numbers) < len(texts) and len(set(texts)) > 1 and 2 * len(sample[Kind.WORD]) > len(texts):
        return _of_text(name, texts)._replace(by_ends=True)
    return None


def _are_hyphenated_codes(cells: list[str]) -> bool:
    """Whether most have the shape of a year and a month, but no likely year, as 4300-01 has."""
    distinct = set(cells)
    return 2 * sum(bool(_NO_MONTH.fullmatch(cell.strip())) for cell in distinct) > len(distinct)


def middle_rows(rows: int) -> list[int]:
    """A few runs of rows from all over a table."""
    return sorted({min(rows * quarter // 4 + row, rows - 1) for quarter in (1, 2, 3) for row in range(10)})


def are_numbers(cells: list[str]) -> bool:
    """Whether enough of these cells are numbers for their column to be worth a pass."""
    kinds = shapes.kinds_of(cells)
    return 4 * kinds.count(Kind.NUMBER) > len(kinds) - kinds.count(Kind.MISSING)


def from_clocks(survey: Survey, column: int, name: str, seconds: Floats) -> Judgement | None:
    """For a column of H:MM:SS, the role of a date if they are times of day, and None if they are durations.

    Its type or its name decides. Failing those, times of day lie in the daytime or are a log of the night.
    """
    if (is_duration := survey.is_duration(column)) is not None:
        return None if is_duration else _IS_DATE
    if suggests(name, Hint.DURATION):
        return None
    present = early = falls = 0
    for block in blocks(len(seconds)):
        part = seconds[block][~np.isnan(seconds[block])]
        if ((part < 0) | (part > DAY)).any():
            return None
        present, early = present + len(part), early + int(np.count_nonzero(part < _DAWN))
        falls += int(np.count_nonzero(np.diff(part) < 0))
    is_log = 10 * falls < present and not any(
        re.match(r"\d:", cell) for cell in survey.cells(column)[Kind.DATE]
    )
    is_short = early > 0.75 * present and not is_log
    return None if is_short and not suggests(name, Hint.TIME_OF_DAY) else _IS_DATE


def from_column(name: str, values: Floats, unreadable: Unreadable, *, has_unit: bool) -> Judgement:
    """The role, by all of a column's cells."""
    amount, distinct = 0, np.empty(0)
    for block in blocks(len(values)):
        present = values[block][~np.isnan(values[block])]
        amount += len(present)
        distinct = np.union1d(distinct, present) if len(distinct) < 3 else distinct
    some = [text for _, text in islice(unreadable.items(), 2000)]
    # Many cells may say "<0.5" or "pending" in a column that still measures something.
    is_censored = len(distinct) > 2 and (
        len(unreadable.texts(4)) < 4 or all(t.lstrip()[:1] in "<>" for t in some)
    )
    is_labels = len(distinct) < 3 <= amount / 2 and amount < 3 * len(unreadable)  # such as 1, 2 and other
    is_labels |= has_unit and len(distinct) < 3 and bool(unreadable)  # such as 1Story, 2Story and 1.5Fin
    if is_labels or (amount < len(unreadable) and not is_censored):
        is_constant = not amount and len(unreadable.texts(2)) == 1
        return _IS_CONSTANT if is_constant else _of_text(name, some)
    if not amount:
        return Judgement(Role.CONSTANT, "is empty")
    if len(distinct) == 1:
        return _IS_CONSTANT
    if distinct.tolist() == [0, 1]:
        return Judgement(Role.CATEGORY, "holds only 0 and 1")
    return MEASUREMENT


def _by_name(name: str, numbers: list[str], texts: list[str]) -> Judgement | None:
    """For a column with numbers in it, any role other than a measurement that its name and digits show."""
    digits = [_ZERO_FRACTION.sub("", cell).removeprefix("+") for cell in numbers[:60]]
    lengths = [len(cell) - len(cell.lstrip("0123456789")) for cell in digits]
    usual = sorted(lengths)[len(lengths) // 2]
    is_epoch = min(lengths) == max(lengths) >= 10
    is_serial = all(map(_SERIAL_DAY.fullmatch, digits)) and digits == sorted(digits)
    if (suggests(name, Hint.DATE) and usual >= 5) or (
        suggests(name, Hint.MOMENT) and (is_epoch or is_serial)
    ):
        return _IS_DATE
    if suggests(name, Hint.DOTTED_CODE):
        return _IS_CODE
    if not all(re.fullmatch(r"-?\d[\d ]*", cell) for cell in digits):
        return None
    if suggests(name, Hint.CODE):
        return _IS_CODE
    if suggests(name, Hint.IDENTIFIER) or (min(lengths) == max(lengths) >= 15 and len(set(digits)) > 2):
        return _IS_IDENTIFIER
    if min(lengths) == max(lengths) >= 5 and any(cell[0] == "0" for cell in digits):
        return Judgement(Role.IDENTIFIER, "looks like a code: it has leading zeros")
    rises = all((len(a), a) < (len(b), b) for a, b in pairwise(digits))
    is_counter = suggests(name, Hint.ROW_NUMBER) and rises and not texts and digits[0] in ("0", "1")
    return _IS_IDENTIFIER if is_counter else None


def _of_text(name: str, texts: list[str]) -> Judgement:
    distinct = len({text.casefold() for text in texts})
    is_coded = distinct == len(texts) and all(re.fullmatch(r"\S*\d\S*", text) for text in texts[:50])
    is_coded &= Kind.NUMBER not in shapes.kinds_of(texts[:50])  # 5A and 24.65N name no one thing
    if suggests(name, Hint.IDENTIFIER) or is_coded:
        return _IS_IDENTIFIER
    if distinct <= 0.6 * len(texts) or distinct <= 2:
        return Judgement(Role.CATEGORY, "holds categories")
    return Judgement(Role.TEXT, "holds text")
