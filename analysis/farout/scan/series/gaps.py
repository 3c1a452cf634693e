"""Outages: stretches in which a series has no rows, or a column no values."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from farout.arrays import Bools, Floats, Ints
from farout.findings import Event
from farout.scan.check import Check, needs_no_fit
from farout.scan.dates.duration import length_of_time
from farout.scan.scan import Scan
from farout.scan.series.reporting import WEAKEST, misdated, report_events, score_of, serial_columns
from farout.scan.series.timeline import Timeline
from farout.scoring.scores import Scorer
from farout.scoring.suspects import Suspects
from farout.stats.windows import median, standing_clear
from farout.table.times import DAY, HOUR, MONTH, WEEK, in_clock_change
from farout.wording import count

MISSED_SHARE = 0.02  # the share of a series that a gap must miss
FEWEST_MISSED, ENOUGH_MISSED = 3, 20  # rows: fewer never matter, and more always do
PAUSE_RANK = 8  # the eighth longest pause shows how ragged a series' schedule is
BEYOND = 4  # times that pause
CYCLES = np.arange(-8, 9)  # those around a pause, which show whether it keeps to the calendar
MOSTLY = 3 / 4  # of those cycles
FILLED = 0.5  # a column that has values in fewer of a series' rows is no steady reading


def find(scan: Scan) -> Iterator[Scorer]:
    timeline = scan.timeline
    # Pauses in a count of steps, or between loosely timed noise, are no outages: two of these must hold.
    if not timeline or sum([timeline.is_regular, timeline.clock.in_seconds, bool(timeline.serial)]) < 2:
        return
    events = list(_missing_rows(timeline, misdated(scan, timeline)))
    for name in serial_columns(scan):
        if np.isnan(scan.measures[name].values.min()):
            events += _blanks(timeline, name, scan.measures[name].values)
    yield Suspects.none(0)
    yield from report_events(timeline, events)


def _missing_rows(timeline: Timeline, wrong: Ints) -> Iterator[Event]:
    """The rows with a wrong time belong somewhere, so a pause that they would fill is no outage."""
    times, codes, (begun, end) = timeline.clock.times, timeline.groups.codes, _usual_extent(timeline)
    for places, is_last in timeline.piece_places():
        rows, own = timeline.rows(places), timeline.arranged(times)[places]
        if len(wrong):
            rows, own = rows[is_right := ~np.isin(rows, wrong)], own[is_right]
        if is_last and len(own) and begun < own[-1] < end - ENOUGH_MISSED * timeline.step:
            own = np.append(own, end)
        if len(own) < 2 or (timeline.is_regular and own[-1] - own[0] < len(own) * timeline.step):
            continue
        spare = np.count_nonzero(codes[wrong] == codes[rows[0]])
        for place, strength in pauses(np.diff(own) / timeline.step, own, timeline.seconds):
            length, ends = own[place + 1] - own[place], rows[place : place + 2]
            if round(length / timeline.step) - 1 > spare:
                lasting = f" for {'the last ' * (len(ends) == 1)}{length_of_time(length)}"
                what = f"no rows{lasting if timeline.seconds else ''}"
                yield timeline.event("gap", timeline.column, ends[0], ends[-1], score_of(strength), what)


def _usual_extent(timeline: Timeline) -> tuple[float, float]:
    """When most devices of a log start and stop. Firms and patients may leave a panel, so it has no end."""
    firsts, lasts = (
        timeline.clock.times[timeline.rows(own)] for own in (timeline.bounds[:-1], timeline.bounds[1:] - 1)
    )
    end = np.sort(lasts)[timeline.count // 2]
    is_shared = np.mean(np.abs(lasts - end) <= ENOUGH_MISSED * timeline.step) >= 0.5
    return float(median(firsts)), end if timeline.is_log and is_shared else -np.inf


def _blanks(timeline: Timeline, name: str, values: Floats) -> Iterator[Event]:
    for places, _ in timeline.piece_places():
        rows, filled = timeline.rows(places), np.flatnonzero(np.isfinite(timeline.arranged(values)[places]))
        if 2 <= len(filled) <= len(rows) - FEWEST_MISSED and len(filled) >= FILLED * (np.ptp(filled) + 1):
            filled = np.append(filled, len(rows)) if timeline.is_log else filled  # blanks may run to the end
            times = timeline.clock.times[rows.take(filled, mode="clip")]
            for place, strength in pauses(np.diff(filled).astype(float), times, timeline.seconds):
                blank = rows[filled[place] + 1 : filled[place + 1]]
                what = f"blank in {count(len(blank), 'row')}"
                yield timeline.event("gap", name, blank[0], blank[-1], score_of(strength), what)


def pauses(lengths: Floats, times: Floats, step: float | None) -> list[tuple[int, float]]:
    """The places that one series' gaps follow, and each gap as a multiple of the longest that is usual.

    `lengths` are those between its times, in steps. `step` is in seconds, or None if there is no clock.
    """
    missed = min(max(MISSED_SHARE * len(times), FEWEST_MISSED), ENOUGH_MISSED) + 1
    if lengths.max() <= WEAKEST * missed:
        return []
    longest = np.sort(lengths)[::-1]
    # Pauses that stand clear of the schedule are not usual, however many they are.
    ragged = longest[max(min(PAUSE_RANK - 1, len(longest) // 4), standing_clear(longest, BEYOND, missed))]
    strengths = lengths / max(missed, BEYOND * ragged)
    places = np.flatnonzero(strengths > WEAKEST)
    if step and len(places):
        is_change = (lengths[places] * step <= HOUR + 1.5 * step) & in_clock_change(times[places] + HOUR / 2)
        places = places[~(is_change | _are_closures(times, places))]
    return list(zip(places.tolist(), strengths[places].tolist(), strict=True))


def _are_closures(times: Floats, places: Ints) -> Bools:
    """Whether, at some moment of each pause, most days (or weeks, or so) around it have a pause to match."""
    found, own, lengths = np.zeros(len(places), bool), places[:, None], np.diff(times)
    for period, share in product((HOUR, DAY, WEEK, MONTH), (1 / 4, 1 / 2, 3 / 4)):
        others = times.searchsorted(times[own] + share * lengths[own] + period * CYCLES) - 1
        theirs = lengths.take(others, mode="clip")
        is_known = (others >= 0) & (others < len(lengths)) & (others != own) & (theirs < period)
        is_match = is_known & (lengths[own] < BEYOND * theirs)
        found |= is_match.sum(axis=1) > MOSTLY * is_known.sum(axis=1)
    return found


CHECK = Check(kinds=("gap",), seeks="gaps in time", fit=needs_no_fit(find))
