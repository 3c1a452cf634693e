"""Remarks below the data."""

import re
from collections.abc import Sequence

from farout.io.delimited.total_labels import label_of, says_total
from farout.table.shapes import VALUES, Kind, kinds_of
from farout.table.source import Row

_FOOTNOTE = (
    r"(?i)```|[#*©†]+(?: |[^\W\d]+ )|[-=+_ |]{4,}$|[(\[]?\d[\d,]* (rows?|records?)\b|end of\b"
    r"|(sources?|notes?|quelle|stand)\b ?\d?[:.]"
    r"|(generated|exported|created|printed|downloaded|last updated)\b.* "
)
_DATED = r"[^\W\d]{2}.* \d+([-/.])\d\d?\1\d\d+\b"  # such as: checked 2024-01-05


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
        has_values = not VALUES.isdisjoint(kinds_of(row))  # then it is a short row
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
