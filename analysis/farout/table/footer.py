"""Footnotes and totals below the data."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from farout.arrays import Floats, blocks
from farout.table.shapes import Kind, kinds_of
from farout.table.source import Row
from farout.wording import count

_SUM = (
    "(grand |sub ?)?totals?|sum|summe|gesamt(summe)?|insgesamt|totale|totaal|totaux|suma|somme"
    "|итого|合計|合计|总计"
)
_MEAN = "average|avg|mean"
_OTHER = "count|median|min|max|minimum|maximum|sd|std|stdev"  # taken only beside a sum or a mean
_LABEL = re.compile(
    rf"\W*(?:(?P<sum>(\w+ )?({_SUM})( [^:]{{1,24}})?|overall|all)|(?P<mean>{_MEAN})|{_OTHER})\W*",
    re.IGNORECASE,
)
_NOTE = re.compile(
    r"```|[#*©†]+(?: |[^\W\d]+ )|[-=+_ |]{4,}$|[(\[]?\d[\d,]* (rows?|records?)\b|end of\b"
    r"|(sources?|notes?|quelle|stand)\b ?\d?[:.]|(generated|exported|created|printed|downloaded)\b.* ",
    re.IGNORECASE,
)
_MOST_TOTALS = 6


class _Label(NamedTuple):
    column: int
    text: str
    claim: str | None  # "sum" or "mean"


def count_footnotes(rows: Sequence[Row], after_gap: Sequence[bool], width: int) -> int:
    """How many of the last rows are remarks. A short row that could be a cut-off one never counts."""
    found = 0
    for taken, (row, is_apart) in enumerate(zip(reversed(rows), reversed(after_gap), strict=True), 1):
        text, is_short = " ".join(row).strip(), len(row) < width
        is_lone = not any(cell.strip() for cell in row[1:])
        if text.count('"') % 2 or not (is_lone or is_short) or taken == len(rows):
            break
        is_prose = kinds_of([text]) == [Kind.WORD] and (is_short or text.count(" ") > 2)
        if _NOTE.match(text) or (is_apart and is_prose) or (is_short and _says_total(row)):
            found = taken
        elif not is_prose:
            break
    return found


def possible_totals(rows: Sequence[Row], sample: Sequence[Row]) -> int:
    """How many of the last rows look like totals: by their label, or by their lack of one."""
    found = 0
    while found < min(_MOST_TOTALS, len(rows) - 1) and _label(rows[-found - 1]):
        found += 1
    if found:
        earlier = {_label(row) for row in (*sample[:-found], *rows[:-found])}
        return 0 if _label(rows[-1]) in earlier else found  # a label that recurs is a category
    if len(rows) < 4 or Kind.NUMBER not in kinds_of(rows[-1]):
        return 0
    for column in (column for column, cell in enumerate(rows[-1]) if not cell.strip()):
        above = set(kinds_of([row[column] for row in rows[-20:-1] if column < len(row)]))
        if Kind.MISSING not in above and (column == 0 or Kind.NUMBER not in above):
            return 1
    return 0


def _label(row: Row) -> _Label | None:
    for column, cell in enumerate(row[:8]):
        if len(cell) < 60 and (found := _LABEL.fullmatch(cell)):
            return _Label(column, cell, "sum" if found["sum"] else found["mean"] and "mean")
    return None


def _says_total(row: Row) -> bool:
    return bool((label := _label(row)) and re.fullmatch(rf"\W*({_SUM})\W*", label.text, re.IGNORECASE))


def count_totals(
    rows: Sequence[Row], columns: Mapping[int, Floats], sample: Sequence[Row]
) -> tuple[int, list[str]]:
    """How many of these last rows sum up the numeric columns, of which they are still part; and a note."""
    for amount in range(len(rows), 0, -1):
        facts = {column: _Facts.of(values[:-amount]) for column, values in columns.items()}
        for place in range(-amount, 0):
            claims = {c: (float(v[place]), facts[c]) for c, v in columns.items() if np.isfinite(v[place])}
            if _is_total(rows[place], claims, sample, is_first=place == -amount):
                totals = f"{count(amount, 'row')} of totals at the end"
                return amount, [f"Left out {totals} (--footer-rows 0 overrules)"]
    if rows and _says_total(rows[-1]):
        doubt = "The last row is labelled as a total but is not the sum of the others"
        return 0, [f"{doubt}, so it is data (--footer-rows 1 overrules)"]
    return 0, []


class _Facts(NamedTuple):
    total: float
    amount: int
    nonzero: int

    @classmethod
    def of(cls, values: Floats) -> "_Facts":
        total, amount, nonzero = 0.0, 0, 0
        for block in blocks(len(values)):
            finite = values[block][np.isfinite(values[block])]
            with np.errstate(all="ignore"):
                total += float(finite.sum())
            amount, nonzero = amount + len(finite), nonzero + int(np.count_nonzero(finite))
        return cls(total, amount, nonzero)


def _is_total(
    row: Row, claims: Mapping[int, tuple[float, _Facts]], sample: Sequence[Row], *, is_first: bool
) -> bool:
    label = _label(row)
    sums = means = 0
    for column, (claimed, (total, amount, nonzero)) in claims.items():
        # The total is rounded as it is shown, and may be the sum of values that were rounded too.
        fraction = re.search(r"[.,](\d+)\D*$", row[column])
        step = 10.0 ** -min(len(fraction[1]), 15) if fraction else 1.0
        slack = abs(total) * 1e-9 + min(step * amount**0.5, abs(total) * (2e-3 if label else 1e-5))
        sums += total != 0 and abs(claimed - total) <= slack and (amount > 1 if label else nonzero > 2)
        means += amount > 1 and abs(claimed - total / amount) <= step * 0.51
    if not label:
        return 0 < sums == len(claims) and (sums > 1 or len(sample) > 5)
    if label.claim == "mean":  # a row named Average may well be near the mean, so it takes more to be sure
        return is_first and 0 < means == len(claims) and (means > 1 or len(sample) > 7)
    if is_first and _says_total(row) and not any(cell.strip() for cell in row[: label.column]):
        beside = set(kinds_of([other[label.column] for other in sample[:30]]))
        if Kind.WORD not in beside and beside & {Kind.NUMBER, Kind.DATE}:
            return True  # it stands where the others have a number or a date
    return label.claim == "sum" and sums > 0 and 2 * (sums + means) >= len(claims)
