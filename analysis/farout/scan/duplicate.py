"""A row that repeats an earlier one, wholly or in all but a running id, where chance can't explain it."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from farout.arrays import Bools, Floats, Ints, blocks, no_rows, places_among, scratch
from farout.findings import Cause, Finding
from farout.scan.cells import texts
from farout.scan.check import Check, needs_no_fit
from farout.scan.scan import LOWEST_KEPT, THRESHOLD, Scan
from farout.scoring.scores import Scorer
from farout.scoring.suspects import Suspects
from farout.stats.repeats import Column, Keys, as_keys, by_chance, repeats, row_hashes, text_hashes
from farout.table import Role, Table, buffers
from farout.table.columns import fold_label
from farout.table.missing import is_missing
from farout.table.source import Batch, Want
from farout.table.times import DAY, in_clock_change

FEWEST = 10  # distinct rows, to estimate a chance from
UNLIKELY = 0.007  # the equal pairs that chance would give, at the threshold
UNLIKELY_BUT_FOR_ID = 0.001  # another id says that it is another thing, so more is asked
HIGHEST = 9.0  # a repeat is a lesser fault than a wild value
FEW = 0.05  # of the rows; more scattered repeats than this, or than SOME, are how the table is made
FEW_BUT_FOR_ID = 0.02
SOME = 3
MOST = 2_000_000  # repeats that are held in memory
RUN = 4  # rows that repeat others in the same order were pasted, however many they are
FIRST_IDS, NEARLY_UNIQUE = 1000, 0.75  # an id names rows if this share of its first so many differ
SAMPLE_CELLS = 100_000

Columns = Mapping[str, NDArray[Any]]


def _describe(
    table: Table, column: str, firsts: Ints, apart_from: str | None, rows: Ints, places: Ints
) -> list[Finding]:
    """A finding about a whole row still names a column."""
    but = f" in all but {apart_from}" if apart_from else ""
    return [
        Finding.of(column, text, f"repeats row {first + 1}{but}", "duplicate")
        for text, first in zip(texts(table, rows, column), firsts[places], strict=True)
    ]


def find(scan: Scan) -> Iterable[Scorer]:
    table = scan.table
    if table.rows <= FEWEST or (scan.spec.columns and "duplicate" not in scan.spec.only):
        return []  # with -c, whole rows are not what is judged
    read = _already_read(scan)
    counter = next((name for name in read if _counts_up(read[name])), None) if len(read) > 1 else None
    others = [values for name, values in read.items() if name != counter]
    found = []
    # The columns at hand nearly always tell the rows apart, and then ids and text are never read.
    if not any(map(_rises, others)) and (not others or _has_repeats(others, table.rows)):
        columns = {**read, **_hashed(table, [name for name in table.names if name not in read])}
        found = _judged(scan, columns, counter)
    return found or [Suspects.none(table.rows, scan.clear_score)]


def _already_read(scan: Scan) -> Columns:
    table = scan.table
    numbers = {name: table.numbers(name).values for name in table.names if name in scan.measures}
    labels = {name: labels.codes for name, labels in scan.categories.items() if name not in numbers}
    return {**{name: table.times(name) for name in scan.dates}, **numbers, **labels}


def _rises(values: NDArray[Any]) -> bool:
    steps = (values[block] < values[block.start + 1 : block.stop + 1] for block in blocks(len(values) - 1))
    return values.dtype.kind == "f" and all(step.all() for step in steps)


def _counts_up(values: NDArray[Any]) -> bool:
    """Whether it is 1, 2, 3 and so on, under a name that did not say so."""
    return bool(values[0] in (0, 1) and values[-1] - values[0] == len(values) - 1 and _rises(values))


def _has_repeats(columns: Sequence[NDArray[Any]], rows: int) -> bool:
    return repeats(row_hashes(columns, rows), most=0) is None


def _hashed(table: Table, names: Sequence[str]) -> dict[str, Keys]:
    hashes = {name: scratch(table.rows, np.uint64) for name in names if table.why_skipped(name) != "is empty"}
    wanted: dict[int, Want] = {table.place(name): "raw" for name in hashes}

    def convert(batch: Batch) -> list[Keys]:
        return [text_hashes(*buffers.parts(buffers.as_text(batch.columns[place]))) for place in wanted]

    for rows, parts in table.batches(wanted, convert) if wanted else ():
        for column, part in zip(hashes.values(), parts, strict=True):
            column[rows] = part
    return hashes


def _judged(scan: Scan, columns: Columns, counter: str | None) -> list[Scorer]:
    table = scan.table
    ids = [name for name in table.names if name in columns and table.role(name) is Role.IDENTIFIER]
    running = counter or next((name for name in ids if _is_nearly_unique(columns[name])), None)
    named = running or min(scan.judged, key=lambda name: name not in scan.measures)
    found: list[Scorer] = []
    exact: Ints = np.empty(0, np.intp)
    for apart_from in (None, running) if running and len(columns) > 1 else (None,):
        compared = {name: values for name, values in columns.items() if name != apart_from}
        if not compared or not (pairs := repeats(row_hashes([*compared.values()], table.rows), MOST)):
            break
        rows, firsts = pairs
        if not len(rows) or table.rows - len(rows) < FEWEST:
            continue
        is_new = ~np.isin(rows, exact)
        is_few = np.count_nonzero(is_new) <= max((FEW_BUT_FOR_ID if apart_from else FEW) * table.rows, SOME)
        is_suspect = is_new & (is_few or (not apart_from and (running is not None or _in_runs(rows, firsts))))
        points = np.zeros(len(rows))
        if is_suspect.any():
            limit = UNLIKELY_BUT_FOR_ID if apart_from else UNLIKELY
            is_suspect &= ~_by_clock_change(scan, rows)
            is_suspect[is_suspect] = _have_equal_cells(
                table, rows[is_suspect], firsts[is_suspect], apart_from
            )
            points = is_suspect * _points(scan, compared, rows, limit)
            # Repeats that chance does explain show that this table has a way of making them.
            points -= np.log10(1 + np.count_nonzero(is_suspect & (points <= THRESHOLD)))
        many = rows[~is_suspect] if not apart_from and not is_few else no_rows()
        if len(many) and np.mean(_points(scan, compared, rows, UNLIKELY) > THRESHOLD) > 0.5:
            cause = Cause("repeat earlier rows. So many may be how the table is made")
            found.append(
                Suspects(None, no_rows(), np.empty(0), kind="duplicate", cause=cause, explained=many)
            )
        exact, kept = rows, points > LOWEST_KEPT
        describe = partial(_describe, table, named, firsts[kept], apart_from)
        found.append(Suspects(None, rows[kept], points[kept], describe, table.rows, scan.clear_score))
    return found


def _is_nearly_unique(keys: Keys) -> bool:
    """Whether it names rows, though some were entered twice."""
    some = keys[:FIRST_IDS]
    return len(np.unique(some)) > NEARLY_UNIQUE * len(some)


def _have_equal_cells(table: Table, rows: Ints, firsts: Ints, apart_from: str | None) -> Bools:
    """Whether each row is its first but for spelling.

    Equal hashes don't show that. Hashes may collide, unreadable cells are all gaps among the values,
    and a float drops the last digits of a long number or a time.
    """

    def folded(cells: pa.ChunkedArray, pair: int) -> str:
        text = cells[pair].as_py()
        return "" if is_missing(text) else fold_label(text)

    needed, equal = np.union1d(rows, firsts), np.ones(len(rows), bool)
    for cells in _cells_of(table, needed, [name for name in table.names if name != apart_from]):
        copies, originals = (buffers.take(cells, needed.searchsorted(r)) for r in (rows, firsts))
        for pair in buffers.compute(
            "indices_nonzero", buffers.compute("not_equal", copies, originals)
        ).to_pylist():
            equal[pair] &= folded(copies, pair) == folded(originals, pair)
    return equal


def _cells_of(table: Table, rows: Ints, names: Sequence[str]) -> list[pa.ChunkedArray]:
    """Each of these columns as text, in these rows, which are in order."""
    wanted: dict[int, Want] = {table.place(name): "raw" for name in names}
    chunks = []
    for span, columns in table.batches(wanted, lambda batch: batch.columns):
        within = places_among(span, rows)
        chunks.append([buffers.as_text(buffers.take(columns[place], within)) for place in wanted])
    return [buffers.cast(pa.chunked_array(column), pa.large_string()) for column in zip(*chunks, strict=True)]


def _by_clock_change(scan: Scan, rows: Ints) -> Bools:
    """An hour that a series lives twice may read the same twice. Few other repeats fall in such hours."""
    timeline = scan.timeline
    if not timeline or not timeline.seconds or timeline.seconds >= DAY:
        return np.zeros(len(rows), bool)
    at_change = in_clock_change(np.nan_to_num(timeline.clock.times[rows], nan=0))
    return at_change if at_change.mean() > 0.5 else np.zeros(len(rows), bool)


def _in_runs(rows: Ints, firsts: Ints) -> Bools:
    follows = (np.diff(rows) == 1) & (np.diff(firsts) == 1)
    run = np.append(0, np.cumsum(~follows))
    return np.bincount(run).take(run) >= RUN


def _points(scan: Scan, columns: Columns, rows: Ints, limit: float) -> Floats:
    total, size = scan.table.rows, max(SAMPLE_CELLS // len(columns), 1000)
    sample = scan.sample[:size]
    sample = sample[~np.isin(sample, rows)]
    if len(sample) < FEWEST:
        return np.zeros(len(rows))
    distinct = [
        Column(as_keys(part), part if part.dtype.kind == "f" else None, part.dtype == np.uint64)
        for part in (values[sample] for values in columns.values())
    ]
    chances = by_chance(distinct, total - len(rows), [as_keys(values[rows]) for values in columns.values()])
    points: Floats = np.clip(THRESHOLD + np.log10(limit) - np.log10(chances.clip(1e-300)), 0, HIGHEST)
    return points


CHECK = Check(kinds=("duplicate",), seeks="repeated rows", fit=needs_no_fit(find))
