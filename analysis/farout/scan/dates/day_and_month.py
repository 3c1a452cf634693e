"""A date whose day and month have changed places, in a column that is otherwise in order."""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np

from farout.arrays import Bools, Floats, Ints, blocks, no_rows
from farout.findings import Cause, Finding
from farout.scan.cells import texts
from farout.scan.check import Check, needs_no_fit
from farout.scan.dates.calendar import on_calendar
from farout.scan.scan import THRESHOLD, Scan
from farout.scoring.suspects import Suspects
from farout.table import Table
from farout.table.times import DAY

IN_ORDER = 0.8  # of the steps between different dates
LOOKED_AT = 4096  # rows
REACH = 13  # rows on each side, among which a date's neighbours are sought. A month has 12 days that can swap
MOST = 0.6  # of those neighbours, with which the exchanged date must agree
STEPS = 5  # usual steps: an exchanged date that is further from its neighbours may fit there by chance


def find(scan: Scan) -> Iterator[Suspects]:
    for name in scan.dates:
        if not (dates := on_calendar(scan.table, name)):
            continue
        steps = np.diff(dates.values[:LOOKED_AT])
        steps = steps[np.abs(steps) > 0]
        direction = 1 if np.sum(steps > 0) >= len(steps) / 2 else -1
        if len(steps) > REACH and np.mean(direction * steps > 0) >= IN_ORDER:
            rows = _exchanged(dates.values, direction, float(np.clip(np.median(np.abs(steps)), DAY, 7 * DAY)))
            describe = partial(_describe, scan.table, name, dates.values)
            is_in_digits = all(finding.suggested for finding in describe(rows[:1], rows[:1]))
            cause = Cause("day and month have changed places", "exchange them" if is_in_digits else None)
            yield Suspects(
                name, rows, np.full(len(rows), 2 * THRESHOLD), describe, 0, scan.clear_score, cause=cause
            )


def _exchanged(seconds: Floats, direction: int, step: float) -> Ints:
    leaps = [no_rows()]
    for block in blocks(len(seconds) - 1):
        steps = direction * (seconds[block.start + 1 : block.stop + 1] - seconds[block])
        leaps.append(block.start + np.flatnonzero(steps < -DAY))
    near = np.unique(np.concatenate(leaps)[:, None] + np.arange(-REACH, REACH + 1))
    rows = near[(near >= 0) & (near < len(seconds))]
    rows = rows[np.abs(_with_parts_exchanged(seconds[rows]) - seconds[rows]) > 0]
    # A date that other rows have too is no slip for one that none has.
    known, counts = np.unique(seconds[:LOOKED_AT], return_counts=True)
    rows = rows[
        np.isin(_with_parts_exchanged(seconds[rows]), known) | ~np.isin(seconds[rows], known[counts > 2])
    ]
    return np.concatenate(
        [no_rows(), *(rows[b][_fits_better(seconds, rows[b], step)] for b in blocks(len(rows)))]
    )


def _fits_better(seconds: Floats, rows: Ints, step: float) -> Bools:
    """Whether a date lies among many of its neighbours once exchanged, and among few as it stands."""
    places = rows[:, None] + np.delete(np.arange(-REACH, REACH + 1), REACH)
    around = np.where((places >= 0) & (places < len(seconds)), seconds.take(places, mode="clip"), np.nan)
    own, exchanged = seconds[rows, None], _with_parts_exchanged(seconds[rows])[:, None]
    reach = np.abs(places - rows[:, None]) * step + STEPS * step
    as_it_stands, once_exchanged = (
        np.sum(np.abs(around - date) <= reach, axis=1) for date in (own, exchanged)
    )
    before, after = around[:, REACH - 1], around[:, REACH]
    is_off = np.fmin(np.abs(own[:, 0] - before), np.abs(own[:, 0] - after)) > STEPS * step
    agrees = once_exchanged >= MOST * np.sum(~np.isnan(around), axis=1)
    fits: Bools = is_off & agrees & (once_exchanged > 4 * as_it_stands)
    return fits


def _with_parts_exchanged(seconds: Floats) -> Floats:
    """NaN where the day is past the twelfth."""
    days = (np.nan_to_num(seconds) // DAY).astype(np.int64).astype("datetime64[D]")
    years, months = days.astype("datetime64[Y]"), days.astype("datetime64[M]")
    day, month = (days - months).astype(int), (months - years).astype(int)
    exchanged = (years.astype("datetime64[M]") + day).astype("datetime64[D]") + month
    return np.where(day < 12, exchanged.astype(float) * DAY + seconds % DAY, np.nan)


def _describe(table: Table, column: str, seconds: Floats, rows: Ints, places: Ints) -> list[Finding]:
    found = []
    for text, date in zip(
        texts(table, rows, column), seconds[rows].astype("datetime64[s]").tolist(), strict=True
    ):
        meant = _respelled(text, date.day, date.month)
        reason = f"{text} is out of order, but fits with its day and month exchanged" + (
            f": {meant}" if meant else ""
        )
        found.append(Finding.of(column, text, reason, "swap", meant, meant))
    return found


def _respelled(text: str, day: int, month: int) -> str | None:
    """The cell with those two numbers exchanged; None where its month is a word."""
    for first, second in ((month, day), (day, month)):
        if found := re.search(
            rf"(?<!\d)(0?{first})([-/.])(0?{second})(?!\d)|(?<=\d{{4}})({first:02})()({second:02})", text
        ):
            one, mark, other = (part for part in found.groups() if part is not None)
            return f"{text[: found.start()]}{other}{mark}{one}{text[found.end() :]}"
    return None


CHECK = Check(kinds=("swap",), seeks="exchanged cells", fit=needs_no_fit(find), voids=True)
