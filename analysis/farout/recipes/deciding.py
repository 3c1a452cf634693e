"""Finds the cells that each standing decision is about, and their new values."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta

import numpy as np
from sqlglot import exp

from farout.arrays import Floats
from farout.findings import Change
from farout.io.cleaned import Edits
from farout.recipes.conditions import parse, require_one_row
from farout.recipes.decisions import Decided, Outcome
from farout.recipes.evaluation import Contents, Query, is_true
from farout.recipes.rules import needing_columns
from farout.recipes.translation import Form
from farout.recipes.verdicts import corrected_number
from farout.spec import Decision
from farout.table import Table, buffers
from farout.table.shapes import Kind
from farout.table.times import DAY

_EPOCH = datetime(1970, 1, 1)
_DAY_FORMATS = [
    mark.join(order)
    for order in (("%Y", "%m", "%d"), ("%d", "%m", "%Y"), ("%m", "%d", "%Y"), ("%d", "%b", "%Y"))
    for mark in "-/. "
]
_DATE_FORMATS = [day + clock for day in _DAY_FORMATS for clock in ("", " %H:%M:%S", "T%H:%M:%S", " %H:%M")]


def decide(
    table: Table,
    decisions: Sequence[Decision],
    changes: list[Change] | None = None,
    contents: Contents | None = None,
) -> Decided:
    """Each decision sees the table as those before it left it, and leaves alone what they keep or drop.

    A gate gives its `changes`, to which a column that is gone adds one.
    """
    decided, current = Decided(table), table
    for decision in decisions:
        with needing_columns("decision", str(decision), changes):
            cells = _cells(Query(current, decided.remaining, contents), decision)
            cells = cells.where(~np.isin(cells.rows, decided.kept(decision.column)))
            decided = Decided(table, [*decided.outcomes, Outcome(decision, cells)])
            if decision.action in ("blank", "set") and len(cells.rows):
                current = decided.table
    return decided


def _cells(query: Query, decision: Decision) -> Edits:
    name, translator = query.find(decision.column), query.translator
    place, where = query.table.place(name), translator.sql(require_one_row(parse(decision.where)), "truth")
    if decision.action == "blank":  # a cell that says NA is left as it is, and a declared code is not
        where += "" if query.table.options.missing else f" AND {translator.cell(name, 'filled')} IS NOT NULL"
    if decision.action != "set":
        [rows] = query.rows([where])
        return Edits.blanks(rows, np.full(len(rows), place))
    to = require_one_row(parse(str(decision.to)))
    is_quantity = translator.form_of([to]) == "quantity" and translator.content(to) != "text"
    is_dated = query.holds(name) == "date" and translator.form_of([to, exp.column(name)]) == "quantity"
    form: Form = "quantity" if is_quantity or is_dated else "text"
    new, old = (
        translator.sql(to, form),
        translator.cell(name, form if query.holds(name) != "text" else "text"),
    )
    differs = f"{new} IS DISTINCT FROM {old}" if form == "text" or query.holds(name) != "text" else "TRUE"
    # Where the new value is null, the cell stays: emptying it is for `blank` to do.
    usable = f"ISFINITE({new})" if form == "quantity" else f"{new} IS NOT NULL"
    test, parts = f"COALESCE({where} AND {usable} AND {differs}, FALSE)", []
    for rows, (truths, news) in query.select([test, f"{new}::{'DOUBLE' if form == 'quantity' else 'TEXT'}"]):
        rows, news = rows[is_true(truths)], news.filter(truths)
        edits = Edits.blanks(rows, np.full(len(rows), place))
        if form == "text":
            edits.texts[:] = news.to_pylist()
            numbers = {text: corrected_number(query.table, name, text) for text in set(edits.texts)}
            edits.values[:] = [numbers[text] for text in edits.texts]
        elif is_dated or translator.content(to) == "date":
            edits.texts[:] = _date_texts(query.table, name, buffers.floats(news))
        else:  # 15 figures leave out the noise of binary arithmetic
            edits.values[:] = [float(f"{value:.15g}") for value in news.to_pylist()]
        parts.append(edits)
    return Edits.merged(parts)[0]


def _date_texts(table: Table, name: str, days: Floats) -> list[str]:
    """In the format of the column's own dates if that is a common one and holds them, and else as ISO."""
    seconds = np.rint(np.clip(days, -1e9, 1e9) * DAY).astype("datetime64[s]")
    texts = [str(moment).replace("T", " ").removesuffix(" 00:00:00") for moment in seconds]
    if table.source.schema or not table.survey.cells(table.place(name))[Kind.DATE]:
        return texts
    rows = np.flatnonzero(np.isfinite(times := table.times(name)))
    rows = rows[:: len(rows) // 50 + 1]
    own = [cells[table.place(name)].strip() for cells in table.cells(rows.tolist())]
    with suppress(OverflowError, ValueError):  # a year that Python lacks
        moments = [_EPOCH + timedelta(seconds=value) for value in times[rows].tolist()]
        fits = {
            f: sum(m.strftime(f) == cell for m, cell in zip(moments, own, strict=True)) for f in _DATE_FORMATS
        }
        best, news = max(fits, key=fits.__getitem__), list(map(datetime.fromisoformat, texts))
        if fits[best] and all(datetime.strptime(new.strftime(best), best) == new for new in news):
            return [new.strftime(best) for new in news]
    return texts
