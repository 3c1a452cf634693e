"""Outages: stretches in which a series has no rows, or a column no values."""

from collections.abc import Iterator

import numpy as np

from farout.arrays import Bools, Floats, Ints
from farout.findings import Event
from farout.scan.check import Check, needs_no_fit
from farout.scan.dates.duration import length_of_time
from farout.scan.scan import Scan
from farout.scan.series.reporting import WEAKEST, misdated, report_events, score_of, serial_columns
from farout.scan.series.seasons import recurring
from farout.scan.series.timeline import Timeline
from farout.scoring.scores import Scorer
from farout.scoring.suspects import Suspects
from farout.stats.windows import centre, median, standing_clear
from farout.table.times import DAY, FRIDAY_NOON, HOUR, SATURDAY, at_weekend, in_clock_change, since_monday
from farout.wording import count

MISSED_SHARE = 0.02  # the share of a series that a gap must miss
FEWEST_MISSED, ENOUGH_MISSED = 3, 20  # rows: fewer never matter, and more always do
PAUSE_RANK = 8  # the eighth longest pause shows how ragged a series' schedule is
BEYOND = 4  # times that pause
USUAL_WEEKEND = 2.5 * DAY  # give or take a day
OPEN_AT_WEEKENDS = 0.1  # a series with this share of its rows there has an outage if it misses one
LONGEST_CLOSURE = 4.5 * DAY  # a night, or a weekend with its holidays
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
        step = max(centre(np.diff(own)[None])[0, 0], timeline.step)  # a device may keep a slower schedule
        spare = np.count_nonzero(codes[wrong] == codes[rows[0]])
        for place, strength in pauses(np.diff(own) / step, own, step if timeline.seconds else None):
            length, ends = own[place + 1] - own[place], rows[place : place + 2]
            if round(length / step) - 1 > spare:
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
    if not (is_long := lengths > WEAKEST * missed).any():
        return []
    longest = np.sort(lengths)[::-1]
    # Pauses that stand clear of the schedule are not usual, however many they are.
    ragged = longest[max(min(PAUSE_RANK - 1, len(longest) // 4), standing_clear(longest, BEYOND, missed))]
    strengths = lengths / max(missed, BEYOND * ragged)
    places = np.flatnonzero(strengths > WEAKEST)
    if step and len(places):
        places = places[~_are_scheduled(times, is_long, step)[places]]
    return list(zip(places.tolist(), strengths[places].tolist(), strict=True))


def _are_scheduled(times: Floats, is_long: Bools, step: float) -> Bools:
    """Pauses that end when the calendar predicts, as nights do; a log's only weekend; and clock changes."""
    places, found = np.flatnonzero(is_long), np.zeros(len(is_long), bool)
    starts, ends = times[places], times[places + 1]
    lengths, into_week = ends - starts, since_monday(starts)
    is_weekend = (into_week >= FRIDAY_NOON) & (into_week <= SATURDAY) & (since_monday(ends) < DAY / 2)
    is_weekend &= np.abs(lengths - USUAL_WEEKEND) < DAY
    is_weekend &= at_weekend(times).mean() < OPEN_AT_WEEKENDS
    found[places] = is_weekend | ((lengths <= HOUR + 1.5 * step) & in_clock_change(starts + HOUR / 2))
    # Short closures count as alike, so that a night is a precedent for a long weekend.
    sizes = np.maximum(np.diff(times), LONGEST_CLOSURE / 2) * is_long
    return found | recurring(sizes, 0, times[1:], step)


CHECK = Check(kinds=("gap",), seeks="gaps in time", fit=needs_no_fit(find))
