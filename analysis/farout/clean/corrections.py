"""Corrections, as the edits that every action makes."""

from functools import cache

import numpy as np

from farout.io.cleaned import Edits
from farout.io.spreadsheet_text import inert
from farout.recipes.verdicts import corrected_number
from farout.result import Result
from farout.table import Role

REASON = "corrected on review"


def corrections(result: Result, *, for_spreadsheet: bool) -> Edits:
    """`for_spreadsheet` is for a format with no types, where only an apostrophe keeps a formula text."""
    table, cells = result.table, result.verdicts.corrections

    @cache
    def new(column: str, text: str) -> tuple[float, str]:
        value = corrected_number(table, column, text)
        if for_spreadsheet and np.isnan(value) and inert(text) != text:
            is_label = table.role(column) is Role.CATEGORY and text in table.labels(column).names
            return value, text if is_label else inert(text)
        return value, text

    news = [new(column, verdict.text or "") for (_, column), verdict in cells.items()]
    return Edits(
        np.array([row for row, _ in cells], np.intp),
        np.array([table.place(column) for _, column in cells], np.intp),
        np.array([value for value, _ in news], float),
        np.array([text for _, text in news], object),
    )
