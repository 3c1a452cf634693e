"""What a search finds: rows by their text or by a condition, or the findings of a kind or column."""

from dataclasses import dataclass

import numpy as np

from farout.arrays import Bools
from farout.table import Table, buffers
from farout.table.source import Batch
from farout.views.conditions import containing, of_search
from farout.views.queue import Queue
from farout.work import advance


@dataclass(frozen=True, eq=False)
class Found:
    text: str
    places: Bools  # in the queue
    rows: Bools | None = None  # None if it names a kind or a column, which leaves all the rows
    condition: str = ""  # in SQL, if one finds the same rows
    column: str = ""  # the first that the condition names, or that has the text

    def names(self, kind: str, column: str) -> bool:
        return self.rows is None and self.text.casefold() in (kind, column.casefold())


def find(queue: Queue, search: str) -> Found:
    """It searches the cells as the screen shows them, with the corrections made."""
    table, condition = queue.cleaning.shown, of_search(queue.result.table, search)
    by_name = Found(search, queue.about(search.casefold()))
    if by_name.places.any() or any(by_name.names(own.kind, own.columns[0]) for own in queue.result.unflagged):
        return by_name
    if condition:  # sqlglot and DuckDB are loaded only for a condition
        from farout.recipes.conditions import parse, required_names
        from farout.recipes.evaluation import rows_matching

        rows = np.zeros(table.rows, bool)
        rows[rows_matching(table, condition)] = True
        column = table.find(required_names(parse(condition))[0])
    else:
        is_quoted = len(search) > 2 and search[0] == search[-1] == "'"
        text = (search[1:-1] if is_quoted else search).lower()
        rows, columns = _with_text(table, text)
        condition, column = containing(table, columns, text, np.flatnonzero(rows)), next(iter(columns), "")
    return Found(search, rows[queue.hits.rows], rows, condition or "", column)


def _with_text(table: Table, wanted: str) -> tuple[Bools, list[str]]:
    """Which rows have it, and in which columns."""
    import pyarrow.compute as pc

    def matches(batch: Batch) -> dict[int, Bools]:
        texts = {place: pc.utf8_lower(buffers.as_text(cells)) for place, cells in batch.columns.items()}
        return {
            place: buffers.floats(pc.match_substring(own, wanted).cast("float64")) > 0
            for place, own in texts.items()
        }

    found, places = np.zeros(table.rows, bool), set[int]()
    for rows, columns in table.batches(dict.fromkeys(range(len(table.names)), "raw"), matches):
        advance("Searching", rows.stop / table.rows)
        found[rows] = np.any(list(columns.values()), axis=0)
        places |= {place for place, has in columns.items() if has.any()}
    return found, [table.names[place] for place in sorted(places)]
