"""Spikes, bursts and shifts: each series is decomposed, its residual is scanned, and the peaks are named.

This check also decides on a series' far values. One that is no spike is right for its moment, or is part of
an event, and so is no finding.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from farout.arrays import Ints, no_rows
from farout.findings import Event
from farout.scan.check import Check, needs_no_fit
from farout.scan.scan import THRESHOLD, Scan
from farout.scan.series.column import SeriesColumn
from farout.scan.series.reporting import (
    MOST_APART,
    OPEN_TO_DOUBT,
    burst_reason,
    flag_cells,
    known_wrong,
    report_events,
    score_of,
)
from farout.scan.series.shapes import Spike
from farout.scan.series.sisters import departures
from farout.scan.series.timeline import Timeline
from farout.scan.series.totals import is_rising
from farout.scoring.scores import Scorer
from farout.work import over_columns


class Judged(NamedTuple):
    column: SeriesColumn
    spikes: list[Spike]
    events: list[Event]
    explained: Ints


def find(scan: Scan) -> Iterator[Scorer]:
    if not (timeline := scan.timeline):
        return
    names = [name for name in scan.judged if name in timeline.measured]
    judged = list(over_columns(partial(_judge, scan, timeline), names, "Checking", scan.table.rows))
    events, shared = [event for own in judged for event in own.events], _shared(timeline, judged)
    is_plain = len(timeline.clock.columns) == 1 and timeline.clock.times is scan.table.times(timeline.column)
    against = timeline.column if is_plain else None
    for column, spikes, _, explained in judged:
        alone = []
        for row, strength, miss in spikes:
            if (column.name, row) in shared:
                what = burst_reason(column.values[row], miss)
                events.append(timeline.event("burst", column.name, row, row, score_of(strength), what))
            elif scan.spec.seeks("spike"):
                alone.append((row, score_of(strength), miss))
        found = flag_cells(column.name, alone, column.finding)
        explained = np.setdiff1d(explained, found.above(THRESHOLD)[0])  # a far spike keeps its higher score
        yield replace(found, explained=explained, against=against, find_course=column.band)
    events += departures(scan, timeline, events)
    yield from report_events(timeline, (event for event in events if scan.spec.seeks(event.kind)))


def _judge(scan: Scan, timeline: Timeline, name: str) -> Judged:
    without = known_wrong(scan, timeline, name)
    column = SeriesColumn(timeline, name, scan.measures[name].values, without, is_rising(scan, name))
    far, contradicted = (scan.flagged(name, [kind]) for kind in OPEN_TO_DOUBT)
    # Values that seem to be in another unit are right if they come at set times, as closed days do.
    if len(crowd := scan.flagged(name, ["unit"])):
        with_crowd = replace(column, without=np.setdiff1d(without, crowd))
        if with_crowd.come_at_set_times(crowd):
            column, far = with_crowd, np.union1d(far, crowd)
    # What its row contradicts is explained only by an event, unless the row has nothing else but the time.
    doubted = np.setdiff1d(far, contradicted) if len(timeline.measured) > 1 else np.append(far, contradicted)
    spikes, events, explained = [], [], [no_rows()]
    for batch in column.batches() if name in timeline.serial or column.come_at_set_times(far) else ():
        explained.append(batch.rows[np.isin(batch.rows, doubted)] if len(doubted) else doubted)
        for shapes in column.shapes(batch):
            spikes += [spike for spike in shapes.spikes if spike.miss > 0 or not column.is_total]
            if not column.is_total:
                events += shapes.events
                explained.append(np.intersect1d(shapes.rows[shapes.in_burst], contradicted))
    return Judged(column, spikes, events, np.unique(np.concatenate(explained)))


def _shared(timeline: Timeline, judged: Sequence[Judged]) -> set[tuple[str, int]]:
    """The spikes that other columns, or many series, have at the same time and in the same direction.

    In daily or slower figures, that is a real event and no error. In a log, a whole device may misread.
    """
    if timeline.is_log:
        return set()
    times = timeline.clock.times
    cells = [(own.column.name, row, miss > 0) for own in judged for row, _, miss in own.spikes]
    in_row = Counter((row, is_up) for _, row, is_up in cells)
    at_time = Counter((name, times[row], is_up) for name, row, is_up in cells)
    many = max(MOST_APART, timeline.count / 4)
    return {
        (name, row) for name, row, up in cells if in_row[row, up] > 1 or at_time[name, times[row], up] > many
    }


CHECK = Check(kinds=("spike", "shift", "burst"), seeks="spikes or shifts", fit=needs_no_fit(find))
