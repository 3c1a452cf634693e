"""Outages: stretches in which a series has no rows, or a column no values."""

from collections.abc import Iterator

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
from farout.stats.windows import centre, median
from farout.table.times import DAY, FRIDAY_NOON, HOUR, SATURDAY, at_weekend, in_clock_change, since_monday
from farout.wording import count

MISSED_SHARE = 0.02  # the share of a series that a gap must miss
FEWEST_MISSED, ENOUGH_MISSED = 3, 20  # rows: fewer never matter, and more always do
PAUSE_RANK = 8  # the eighth longest pause shows how ragged a series' schedule is
BEYOND = 4  # times that pause
USUAL_WEEKEND = 2.5 * DAY  # give or take a day
OPEN_AT_WEEKENDS = 0.1  # a series with this share of its rows there has an outage if it misses one
FEWEST_NIGHTS = 3  # pauses that end at about the same hour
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
        for place, strength in pauses(own, step, timeline.clock.in_seconds):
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
            for place, strength in pauses(filled.astype(float), 1, False):
                blank = rows[filled[place] + 1 : filled[place + 1]]
                what = f"blank in {count(len(blank), 'row')}"
                yield timeline.event("gap", name, blank[0], blank[-1], score_of(strength), what)


def pauses(times: Floats, step: float, in_seconds: bool) -> list[tuple[int, float]]:
    """The places that one series' gaps follow, and each gap as a multiple of the longest that is usual."""
    steps = np.diff(times)
    missed = min(max(MISSED_SHARE * len(times), FEWEST_MISSED), ENOUGH_MISSED) + 1
    places = np.flatnonzero(steps > WEAKEST * missed * step)
    if not len(places):
        return []
    ragged = np.sort(steps)[-min(PAUSE_RANK, len(steps) // 4 + 1)]
    if in_seconds:
        places = places[~_are_scheduled(times, places, step)]
    strengths = steps[places] / max(missed * step, BEYOND * ragged)
    return [each for each in zip(places.tolist(), strengths.tolist(), strict=True) if each[1] > WEAKEST]


def _are_scheduled(times: Floats, places: Ints, step: float) -> Bools:
    """Nights, weekends and clock changes."""
    starts, ends = times[places], times[places + 1]
    lengths, into_week = ends - starts, since_monday(starts)
    is_weekend = (into_week >= FRIDAY_NOON) & (into_week <= SATURDAY) & (since_monday(ends) < DAY / 2)
    is_weekend &= np.abs(lengths - USUAL_WEEKEND) < DAY
    is_weekend &= at_weekend(times).mean() < OPEN_AT_WEEKENDS
    hours = np.round(ends % DAY / HOUR).astype(np.intp) % 24
    alike = np.bincount(hours, minlength=24)
    together = (alike + np.roll(alike, 1) + np.roll(alike, -1))[hours]
    is_common = together >= max(FEWEST_NIGHTS, len(ends) / 2)
    is_nightly = (step < DAY / 4) & is_common & (lengths < LONGEST_CLOSURE)
    is_change = (lengths <= HOUR + 1.5 * step) & in_clock_change(starts + HOUR / 2)
    return np.asarray(is_weekend | is_nightly | is_change)


CHECK = Check(kinds=("gap",), seeks="gaps in time", fit=needs_no_fit(find))
