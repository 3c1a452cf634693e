"""A column, as the rest of the program sees it."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from farout.arrays import Floats, Ints


class Role(StrEnum):
    MEASUREMENT = "measurement"
    IDENTIFIER = "identifier"
    CATEGORY = "category"
    DATE = "date"
    CONSTANT = "constant"
    TEXT = "text"


@dataclass(frozen=True)
class Numbers:
    values: Floats  # NaN where the cell is missing or unreadable
    unreadable: Mapping[int, str]  # row, from 0 → the cell's text


@dataclass(frozen=True)
class Labels:
    """Spellings that differ only in case, spaces or Unicode form are one label. An empty cell is label ""."""

    codes: Ints  # places in `names`
    names: Sequence[str]  # in order of first appearance, as first spelled


def fold_label(text: str) -> str:
    """What all spellings of a label, or of a column's name, have in common."""
    plain = text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).casefold()
    return " ".join(plain.split())
