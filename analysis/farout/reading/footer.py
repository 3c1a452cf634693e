"""Footnotes and totals below the data."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from farout.arrays import Floats, blocks
from farout.reading.shapes import Kind, kinds_of
from farout.reading.source import Row
from farout.wording import count

_SUM = (
    "(grand |sub ?)?totals?|sum|summe|gesamt(summe)?|insgesamt|totale|totaal|totaux|suma|somme"
    "|итого|合計|合计|总计"
)
_LABEL = re.compile(
    rf"\W*({_SUM}|average|avg|mean|overall|all)(\W*| \(.*\)\W*| (all|of|for|général) .*| général)",
    re.IGNORECASE,
)
_NOTE = re.compile(
    r"```|[#*©†]+ ?\D|[-=+_ |]{4,}$|[(\[]?\d[\d,]* (rows?|records?)\b|end of\b"
    r"|(sources?|notes?|quelle|stand)\b ?\d?[:.]|(generated|exported|created|printed|downloaded)\b.* ",
    re.IGNORECASE,
)
MOST_TOTALS = 3


def count_footnotes(rows: Sequence[Row], after_gap: Sequence[bool], width: int) -> int:
    """How many of the last rows are remarks. A short row that could be a cut-off one never counts."""
    found = 0
    for taken, (row, is_apart) in enumerate(zip(reversed(rows), reversed(after_gap), strict=True), 1):
        text = " ".join(row).strip()
        is_lone = not any(cell.strip() for cell in row[1:])
        if text.count('"') % 2 or not (is_lone or len(row) < width) or taken == len(rows):
            break
        is_prose = kinds_of([text]) == [Kind.WORD] and (len(row) < width or text.count(" ") > 2)
        if _NOTE.match(text) or (is_apart and is_prose) or (len(row) < width and _LABEL.fullmatch(row[0])):
            found = taken
        elif not is_prose:
            break
    return found


def possible_totals(rows: Sequence[Row], sample: Sequence[Row]) -> int:
    """How many of the last rows look like totals: by their label, or by their lack of one."""
    found = 0
    while found < min(MOST_TOTALS, len(rows) - 1) and _label(rows[-found - 1]):
        found += 1
    if found:
        labels = {_label(row) for row in rows[-found:]}
        earlier = {_label(row) for row in (*sample[:-MOST_TOTALS], *rows[:-found])}
        return 0 if labels & earlier else found  # a label that recurs is a category
    if len(rows) < 4:
        return 0
    gaps = [column for column, cell in enumerate(rows[-1]) if not cell.strip()]
    above = rows[-20:-1]
    keys = [c for c in gaps if all(c < len(row) and row[c].strip() for row in above)]
    return int(bool(keys) and Kind.NUMBER in kinds_of(rows[-1]))


def _label(row: Row) -> tuple[int, str] | None:
    return next(
        ((c, cell) for c, cell in enumerate(row[:8]) if len(cell) < 40 and _LABEL.fullmatch(cell)), None
    )


def count_totals(
    rows: Sequence[Row], columns: Mapping[int, Floats], sample: Sequence[Row]
) -> tuple[int, list[str]]:
    """How many of these last rows sum up the numeric columns, of which they are still part; and a note."""
    for amount in range(len(rows), 0, -1):
        if all(_is_total(rows[place], place, amount, columns, sample) for place in range(-amount, 0)):
            return amount, [
                f"Left out {count(amount, 'row')} of totals at the end (--footer-rows 0 overrules)"
            ]
    if rows and _label(rows[-1]):
        doubt = "The last row is labelled as a total but is not the sum of the others"
        return 0, [f"{doubt}, so it is data (--footer-rows 1 overrules)"]
    return 0, []


def _is_total(
    row: Row, place: int, footer: int, columns: Mapping[int, Floats], sample: Sequence[Row]
) -> bool:
    label = _label(row)
    sums = means = given = 0
    for column, values in columns.items():
        if not np.isfinite(claimed := values[place]):
            continue
        total, amount = _sum(values[:-footer])
        given += 1
        if amount > 1:
            # The total is rounded as it is shown, and may be the sum of values that were rounded too.
            fraction = re.search(r"[.,](\d+)\D*$", row[column])
            step = 10.0 ** -min(len(fraction[1]), 15) if fraction else 1.0
            slack = abs(total) * 1e-9 + min(step * amount**0.5, abs(total) * (2e-3 if label else 1e-5))
            sums += total != 0 and abs(claimed - total) <= slack
            means += abs(claimed - total / amount) <= step * 0.51
    if not label:
        return sums > 0 and sums == given and (sums > 1 or len(sample) > 5)
    beside = [other[label[0]] for other in sample[:30] if label[0] < len(other)]
    if Kind.WORD not in (kinds := kinds_of(beside)) and {Kind.NUMBER, Kind.DATE} & set(kinds):
        return True  # it stands where the others have a number or a date
    if not re.search(_SUM, label[1], re.IGNORECASE):
        return 0 < given <= sums + means and (given > 1 or footer > 1 or len(sample) > 7)
    return sums > 0 and 2 * (sums + means) >= given


def _sum(values: Floats) -> tuple[float, int]:
    total, amount = 0.0, 0
    with np.errstate(all="ignore"):
        for block in blocks(len(values)):
            finite = values[block][np.isfinite(values[block])]
            total, amount = total + float(finite.sum()), amount + len(finite)
    return total, amount
