"""A second row for one time, in a series that keeps to a schedule."""

import re
from collections.abc import Iterable
from functools import partial

import numpy as np

from farout.arrays import count_codes
from farout.findings import Finding
from farout.scan.check import Check, needs_no_fit
from farout.scan.scan import THRESHOLD, Scan
from farout.scan.series.reporting import flag_cells, misdated
from farout.scan.series.timeline import Timeline
from farout.scoring.scores import Scorer
from farout.table.times import in_clock_change

SCORE = 1.2 * THRESHOLD
MOST = 0.05  # of the rows; more, and the times are just coarse
MOST_OF_ONE = 0.25  # of one series' rows
SAMPLE = 2048  # rows
MOST_CLOSE = 0.05  # of the steps are under half the usual one; of random arrivals, 0.29 are
_NANOSECONDS = re.compile(r"\.\d{7}")


def _finding(timeline: Timeline, row: int, original: int) -> Finding:
    when = timeline.when(row)
    reason = f"{when} is also the time of row {original + 1:,}{timeline.groups.suffix(row)}"
    return Finding.of(timeline.column, when, reason, "duplicate")


def find(scan: Scan) -> Iterable[Scorer]:
    timeline = scan.timeline
    if not timeline or not 0 < len(timeline.repeats) <= max(MOST * scan.table.rows, 1):
        return
    if not (timeline.serial or timeline.is_log):  # records that come about once a day may well share one
        return
    pairs = timeline.repeats[np.argsort(timeline.repeats[:, 0])]
    if not timeline.is_regular:  # off a strict schedule, only a reading that was sent twice is surely wrong
        if not _is_spaced(timeline):
            return
        for values in (scan.measures[name].values for name in timeline.measured):
            pairs = pairs[np.isclose(values[pairs[:, 0]], values[pairs[:, 1]], 0, 0, equal_nan=True)]
    if timeline.is_log:
        pairs = pairs[~in_clock_change(timeline.clock.times[pairs[:, 0]])]
    pairs = pairs[~np.isin(pairs[:, 0], scan.flagged(None, ["duplicate"]))]
    groups = timeline.groups  # rows with no device may be those of several
    pairs = pairs[np.array([all(groups.labels(int(code))) for code in groups.codes[pairs[:, 0]]], bool)]
    codes = groups.codes[pairs[:, 0]]  # a series that repeats many of its times is two under one name
    pairs = pairs[np.bincount(codes)[codes] <= MOST_OF_ONE * count_codes(groups.codes, groups.count)[codes]]
    pairs = pairs[~np.isin(pairs, misdated(scan, timeline)).any(axis=1)]
    # Seconds since 1970 are exact only to a microsecond, so finer times are compared as they are typed.
    if any(_NANOSECONDS.search(row[scan.table.place(timeline.column)]) for row in scan.table.source.sample):
        pairs = pairs[
            np.array([timeline.when(row) == timeline.when(first) for row, first in pairs.tolist()], bool)
        ]
    if len(pairs):
        yield flag_cells(timeline.column, [(pairs[:, 0], SCORE, pairs[:, 1])], partial(_finding, timeline))


def _is_spaced(timeline: Timeline) -> bool:
    """Whether readings keep their distance, however they jitter, so that no two meet by chance."""
    steps = np.diff(timeline.arranged(timeline.clock.times)[:SAMPLE])
    is_close = (steps >= 0) & (steps <= timeline.step / 2)
    return timeline.is_log and bool(is_close.mean() < MOST_CLOSE)


CHECK = Check(kinds=("duplicate",), seeks="repeated times", fit=needs_no_fit(find))
