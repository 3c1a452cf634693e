"""A column, as the rest of the program sees it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from enum import StrEnum
from typing import NamedTuple

from farout.arrays import Floats, Ints
from farout.spec import ReadOptions

_TIMESTAMP = re.compile(r"(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d)(?:\.(\d+))?(Z|[-+]\d\d(?::?\d\d)?)?")
# A number with a fraction or an exponent. It does not match 01, 003.0 or 12e3, which are codes.
_FRACTION = re.compile(r"-?(?:(?:0|[1-9]\d*)?\.\d+(?:e[-+]?\d{1,3})?|[1-9]e[-+]\d{1,3})")


class Role(StrEnum):
    MEASUREMENT = "measurement"
    IDENTIFIER = "identifier"
    CATEGORY = "category"
    DATE = "date"
    CONSTANT = "constant"
    TEXT = "text"


class Numbers(NamedTuple):
    values: Floats  # NaN where the cell is missing or unreadable
    unreadable: Mapping[int, str]  # row, from 0 → the cell's text


class Labels(NamedTuple):
    """Spellings that differ only as `fold_label` allows are one label. An empty cell is label ""."""

    codes: Ints  # places in `names`
    names: Sequence[str]  # in order of first appearance, as first spelled


def fold_label(text: str) -> str:
    """What all spellings of a label, or of a column's name, have in common.

    Case, spaces and Unicode form don't count, nor how a number is written: 1.0 is 1, and 0.50 is 0.5.
    Timestamps are one label if they are one instant.
    """
    plain = text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).casefold()
    plain = " ".join(plain.split())
    if plain[4:5] == "-" and _TIMESTAMP.fullmatch(plain.upper()):
        return fold_timestamp(plain.upper()).lower()
    if not _FRACTION.fullmatch(plain):
        return plain
    whole, _, fraction = f"{Decimal(plain) or Decimal(0):f}".partition(".")
    return f"{whole}.{fraction.rstrip('0')}".removesuffix(".")


def fold_timestamp(text: str) -> str:
    """One spelling for an ISO timestamp, whatever its zone and unit. Other text stays as it is."""
    if not (found := _TIMESTAMP.fullmatch(text)):
        return text
    day, clock, fraction, zone = found.groups("")
    moment = f"{day} {clock}"
    if zone:
        with suppress(ValueError, OverflowError):  # there is no such date
            moment, zone = datetime.fromisoformat(moment + zone).astimezone(UTC).isoformat(" ")[:19], "Z"
    return f"{moment}.{fraction.rstrip('0')}".removesuffix(".") + zone


def label_folding(options: ReadOptions) -> Callable[[str], str]:
    """`fold_label`, unless case and spaces are to count."""
    return fold_timestamp if options.exact_labels else fold_label


def usable_names(header: Sequence[str]) -> tuple[str, ...]:
    """With a name for each empty one, and a number after each repeated one."""
    given = [name.strip() for name in header]
    taken, seen, names = set(given), Counter[str](), []
    for place, name in enumerate(given, 1):
        base = name or ("value" if len(given) == 1 else f"column_{place}")
        seen[base] += 1
        if not name or seen[base] > 1:
            while (name := base if seen[base] == 1 else f"{base}_{seen[base]}") in taken:
                seen[base] += 1
        taken.add(name)
        names.append(name)
    return tuple(names)
