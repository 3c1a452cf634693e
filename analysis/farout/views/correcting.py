"""The correction of a selection: the one that is offered, or one that the user types."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from farout.clean.plan import meant
from farout.errors import InputError
from farout.findings import Finding, Value
from farout.recipes.verdicts import corrected_number
from farout.result import Result
from farout.scoring.scores import Hits
from farout.table import Role, Table
from farout.table.missing import is_missing
from farout.table.shapes import Kind, kinds_of
from farout.views.selection import MANY, Mend, Selection, joined, require_few
from farout.wording import count

SAMPLE = 20  # findings of a check, which show how its cells are to be mended


class Offer(NamedTuple):
    mends: list[Mend]
    why: str


def offer_for(selection: Selection) -> Offer | None:
    hits = selection.hits
    if selection.kind == "code":
        return Offer(selection.cells, "since the code stands for a gap")
    # The cells of a shift or a second population are real data, which Enter alone must not empty.
    if selection.is_search or not (len(hits) or (selection.is_whole and selection.kind == "unreadable")):
        return None
    mends = list(selection.others)
    for scorer in np.unique(hits.scorers).tolist():
        mends += _suggested(selection, hits[hits.scorers == scorer])
    if suggested := [mend for mend in mends if mend.text or mend.divisor]:
        left = sum(len(mend.rows) for mend in mends if not (mend.text or mend.divisor))
        return Offer(joined(suggested), "as suggested" + f", which leaves {count(left, 'cell')}" * bool(left))
    if len(hits) == 1 and not selection.others:
        (why,) = selection.queue.result.explain(hits)
        if why.kind != "code" and (text := _written(selection, why, why.expected)):
            return Offer([mends[0]._replace(text=text)], "the expected value")
    return Offer(selection.cells, "as no other value is evident")


def examples(selection: Selection, mends: Sequence[Mend], most: int) -> list[tuple[str, str]]:
    """A few different cells, as they are and as they would be."""
    found: dict[str, str] = {}
    for mend in mends[:most]:
        news = selection.new_texts(mend._replace(rows=mend.rows[: math.ceil(most / len(mends))]))
        found |= {old: news[row] for row, old in selection.old_texts(mend.column, list(news)).items()}
    return list(found.items())[:most]


def are_numbers(selection: Selection) -> bool:
    return all(selection.table.role(mend.column) is Role.MEASUREMENT for mend in selection.cells)


def typed_mends(selection: Selection, text: str) -> list[Mend]:
    """A value for every cell; or, for numbers, a factor."""
    if divisor := _divisor_in(text):
        if not are_numbers(selection):
            raise InputError("A factor applies only to numbers.")
        return [mend._replace(divisor=divisor) for mend in selection.cells]
    for mend in selection.cells if text and not is_missing(text) else ():
        _require_fitting(selection.table, mend.column, text)
    return [mend._replace(text=text) for mend in selection.cells]


def _suggested(selection: Selection, hits: Hits) -> list[Mend]:
    """For the findings of one scorer."""
    result = selection.queue.result
    first, *_ = sample = result.explain(hits[:: len(hits) // SAMPLE + 1])
    if all(why.suggested is None for why in sample):
        return selection.blamed(hits)
    if len(hits) > 1 and first.kind == "unit" and (divisor := _common_divisor(result, sample)):
        return [Mend(first.column, hits.rows, divisor=divisor)]
    if len(hits) > MANY and len({why.suggested for why in sample}) == 1:
        return [Mend(first.column, hits.rows, _written(selection, first, first.suggested))]
    require_few(len(hits))
    return [
        Mend(why.column, np.array([why.row - 1]), _written(selection, why, meant(selection.table, why)))
        for why in result.explain(hits)
    ]


def _common_divisor(result: Result, sample: Sequence[Finding]) -> float | None:
    """That of the suggestions. If they are rounded, and so disagree, that of their problem's fix."""
    pairs = {(why.value, why.suggested) for why in sample}
    ratios = {
        float(f"{old / new:.9g}") if isinstance(old, float) and isinstance(new, float) and new else None
        for old, new in pairs
    }
    if len(ratios) == 1 and len(pairs) > 1:
        return ratios.pop()
    problems = (own for own in result.problems if own.kind == "unit")
    fixes = (own.fix for own in problems if sample[0].column in own.columns and sample[0].row in own.rows)
    return _divisor_in((next(fixes, None) or "").replace(",", ""))


def _divisor_in(text: str) -> float | None:
    """Of a factor such as `/1000` or `× 2.54`."""
    found = re.fullmatch(r"([*×/÷])\s*(-?\d+\.?\d*)", text)
    if not found or not (factor := float(found[2])):
        return None
    return factor if found[1] in "/÷" else 1 / factor


def _written(selection: Selection, finding: Finding, value: Value) -> str:
    """As its column writes it; empty if the column can't hold it."""
    role = selection.table.role(finding.column)
    if not isinstance(value, float):
        return value or ""
    if not math.isfinite(value) or role is Role.DATE:
        return ""
    if role is not Role.MEASUREMENT:
        return f"{value:.15g}"
    places = selection.decimals(finding.column)
    value = float(f"{value:.6g}") if places is None else round(value, places)
    return selection.written(finding.column, [finding.row - 1], [value])[0]


def _require_fitting(table: Table, column: str, text: str) -> None:
    """One stray word would make other programs read a column of numbers or dates as text."""
    role, (kind,), kinds = table.role(column), kinds_of([text]), table.survey.cells(table.place(column))
    if role is Role.MEASUREMENT and math.isnan(corrected_number(table, column, text)):
        raise InputError(f"{text!r} is not a number as {column} writes them. A space empties the cell.")
    if role is Role.DATE and kind is not Kind.DATE and kinds[kind] <= kinds[Kind.DATE]:
        raise InputError(f"{text!r} is not a date, such as 2024-05-31. A space empties the cell.")
