"""Rows that look like totals, by their label or their lack of one. `totals` checks whether they add up."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from farout.arrays import Ints, blocks
from farout.table.shapes import Kind, kinds_of
from farout.table.source import Row

_SUM_WORDS = (
    *("total", "totals", "totale", "totaal", "totaux", "sum", "suma", "somme"),
    *("summe", "zwischensumme", "gesamt", "gesamtsumme", "insgesamt", "ergebnis", "gesamtergebnis"),
    *("итого", "итог", "всего", "合計", "合计", "总计", "小計", "小计", "합계", "소계"),
)
_SUM = f"(?:grand |sub ?)?(?:{'|'.join(_SUM_WORDS)})"
_LABEL = re.compile(
    rf"\W*(?:(?:.*\W)?(?P<sum>{_SUM})(?:\W.*)?|(?P<all>overall|all)|(?P<mean>average|avg|mean)"
    r"|(?P<other>count|median|min|max|minimum|maximum|sd|std|stdev))\W*",
    re.IGNORECASE,
)
_BARE_SUM = rf"(?i)\W*{_SUM}\W*"
_MOST_LAST_TOTALS = 6
_LABEL_COLUMNS, _LONGEST_LABEL = 8, 60
_ROWS_ABOVE = 20  # that show whether a column is usually filled


class Label(NamedTuple):
    column: int
    text: str
    claim: str  # "sum", "mean", or "other", which is taken only beside one of those
    word: str


class TotalSigns(NamedTuple):
    """What marks a total in one file."""

    words: frozenset[str]
    last_rows: int  # how many at the end look like totals
    empty_column: int | None  # which the last row without a label leaves empty, and most others fill


def total_signs(first_rows: Sequence[Row], last_rows: Sequence[Row]) -> TotalSigns:
    """A search for every word would slow every file, so "total" is joined by those that the ends have."""
    last: list[Label] = []
    while len(last) < min(_MOST_LAST_TOTALS, len(last_rows) - 1) and (
        label := label_of(last_rows[-len(last) - 1])
    ):
        last.append(label)
    if all(label.claim == "other" for label in last):
        last = []
    labels = [*last, *filter(None, sum_labels([*first_rows, *last_rows]))]
    words = frozenset({"total", *(label.word for label in labels if "total" not in label.word.lower())})
    column = _empty_column(last_rows[: len(last_rows) - len(last)])
    return TotalSigns(words, len(last) + (column is not None), column)


def _empty_column(rows: Sequence[Row]) -> int | None:
    if len(rows) < 4 or Kind.NUMBER not in kinds_of(rows[-1]):
        return None
    for column in (column for column, cell in enumerate(rows[-1]) if not cell.strip()):
        above = kinds_of([row[column] for row in rows[-_ROWS_ABOVE:-1] if column < len(row)])
        if 3 * above.count(Kind.MISSING) < len(above) and (column == 0 or Kind.NUMBER not in above):
            return column
    return None


def label_of(row: Row) -> Label | None:
    for column, cell in enumerate(row[:_LABEL_COLUMNS]):
        if len(cell) < _LONGEST_LABEL and (found := _LABEL.fullmatch(cell)) and (claim := found.lastgroup):
            return Label(column, cell, "sum" if claim == "all" else claim, found[claim])
    return None


def sum_labels(rows: Sequence[Row]) -> list[Label | None]:
    """Each row's label, if that has a word for a sum."""
    text = " ".join(cell for row in rows for cell in row[:_LABEL_COLUMNS]).lower()
    if not any(word in text for word in _SUM_WORDS):
        return [None] * len(rows)
    return [label if label and re.fullmatch(_BARE_SUM, label.word) else None for label in map(label_of, rows)]


def says_total(row: Row) -> bool:
    """Whether the label is a word for a sum and no more."""
    return bool((label := label_of(row)) and re.fullmatch(_BARE_SUM, label.text))


def places_of(word: bytes, data: bytes) -> Ints:
    """Where the word starts, in either case. Several times as quick as `re`, and other threads can run."""
    if word[1:2].lower() not in data and word[1:2].upper() not in data:
        return np.empty(0, int)
    letters, text = np.frombuffer(word, np.uint8) | 32, np.frombuffer(data, np.uint8)
    reach, found = min(len(word) - 1, 2), [np.empty(0, int)]
    for block in blocks(len(text), 1 << 18):  # which stay in the cache
        lowered = text[block.start : block.stop + reach] | 32
        if (hits := (lowered[:-reach] == letters[0]) & (lowered[reach:] == letters[reach])).any():
            found.append(block.start + np.flatnonzero(hits))
    places = np.concatenate(found)
    for step, letter in enumerate(letters):
        places = places[text.take(places + step, mode="clip") | 32 == letter]
    return places
