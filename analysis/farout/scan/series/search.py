"""Shifts, bursts and spikes, told apart so that each incident is reported once."""

import numpy as np

from farout.arrays import Floats
from farout.scan.series import bursts, shifts
from farout.scan.series.expectation import Expectation
from farout.scan.series.habits import find_habits
from farout.scan.series.incident import Incident
from farout.scan.series.peaks import margin_for_many
from farout.scan.series.seasons import knows_weekends
from farout.scan.series.spikes import BARE, find_spikes
from farout.table.times import DAY, at_weekend

DWARFS = 3  # times the size of the burst around it


def find_incidents(
    fit: Expectation, times: Floats, step: float, in_seconds: bool, series: int, least: float
) -> dict[int, list[Incident]]:
    """Each series' incidents of more than the least strength, in a table of so many series."""
    allowed, rest = margin_for_many(series), fit.values - fit.season
    # Spikes, and then shifts, are taken out before the next search, which would take them for its own.
    spikes = find_spikes(fit, times, series, least)
    for one, found in spikes.items():
        spikes[one] = _take_out(found, fit.of(one), rest[one], allowed)
    steps = {}
    for one, own in shifts.find_shifts(rest, fit.resolution, least * allowed).items():
        own = [shift._replace(strength=shift.strength / allowed) for shift in own]
        steps[one] = own, shifts.offsets(rest[one], [shift for shift in own if shift.strength > 1])
        rest[one] -= steps[one][1]
    found_bursts, levels = bursts.find_bursts(rest, fit.resolution, least * allowed)
    habits = find_habits(rest - levels, fit.values - rest + levels, fit.resolution, series, least)
    incidents = {}
    for one in sorted({*steps, *found_bursts, *spikes, *habits}):
        own_fit, own_times, (moves, offsets) = fit.of(one), times[one], steps.get(one, ([], 0))
        explained = [move for move in moves if shifts.is_explained(move.place, own_times, step, in_seconds)]
        moves = [move for move in moves if move not in explained]
        level = fit.season[one] + levels[one] + offsets
        distinct = _distinct(
            [bursts.with_margin(each, rest[one]) for each in shifts.as_incidents(moves, own_fit)],
            bursts.as_incidents(found_bursts.get(one, []), own_fit, level, allowed),
            spikes.get(one, []),
            [move.place for move in explained if move.strength > 1],
        )
        distinct = [each for each in distinct if not _is_drift(each, rest[one], levels[one], own_times, step)]
        if one in habits and not _is_within_event(habits[one], distinct):
            distinct.append(habits[one])
        if in_seconds and step < DAY and not knows_weekends(own_times):
            distinct = [each for each in distinct if not _is_day_off(each, own_fit, levels[one], own_times)]
        incidents[one] = [each for each in distinct if each.strength > least]
    return incidents


def _take_out(spikes: list[Incident], fit: Expectation, rest: Floats, allowed: float) -> list[Incident]:
    """Level the bare spikes in `rest`. Each keeps any greater strength that it would have had as a burst."""
    places = [spike.start for spike in spikes if spike.strength > 1 and _is_bare(spike, fit)]
    if not places:
        return spikes
    as_bursts = dict(zip(places, bursts.lone_strengths(rest, fit.resolution)[places] / allowed, strict=True))
    rest[places] = fit.local[places]
    return [each._replace(strength=max(each.strength, as_bursts.get(each.start, 0))) for each in spikes]


def _is_drift(incident: Incident, rest: Floats, level: Floats, times: Floats, step: float) -> bool:
    """Whether a burst is just the step that a trend leaves at a gap, as a battery runs down in an outage."""
    if incident.kind != "burst":
        return False
    span, length = slice(incident.start, incident.stop), incident.stop - incident.start
    missed = np.diff(times[max(span.start - length, 0) : span.stop + length]).max(initial=0) / step - 1
    slope = abs(level[-1] - level[0]) / len(level)
    return bool(missed > shifts.LONG_GAP and abs((rest[span] - level[span]).mean()) < slope * missed)


def _is_day_off(incident: Incident, fit: Expectation, level: Floats, times: Floats) -> bool:
    """Whether a stretch lies in a weekend, at a level that is usual at other times of day."""
    ends = times[[incident.start, incident.stop - 1]]
    is_within = at_weekend(ends).all() and ends[1] - ends[0] < 2 * DAY
    noise = abs(fit.values - fit.expected).mean()
    is_usual = fit.season.min() - noise < incident.seen - level[incident.start] < fit.season.max() + noise
    return bool(incident.kind in ("burst", "shift") and is_within and is_usual)


def _is_within_event(habit: Incident, others: list[Incident]) -> bool:
    """Whether it begins within another event: the noise often grows with the level."""
    events = (other for other in others if other.kind != "spike" and other.strength > 1)
    return any(event.start - shifts.HELD <= habit.start < event.stop for event in events)


def _is_bare(spike: Incident, fit: Expectation) -> bool:
    """Whether the values on both sides are as expected, so that it is not the peak of a burst."""
    beside = [max(spike.start - 1, 0), min(spike.stop, len(fit.values) - 1)]
    away = fit.values[beside] - fit.season[beside] - fit.local[spike.start]
    return bool((away / (spike.seen - spike.expected)).max() < BARE)


def _distinct(
    steps: list[Incident], found_bursts: list[Incident], spikes: list[Incident], explained: list[int]
) -> list[Incident]:
    """Less what a longer account of the same moment covers, or an `explained` step has left at its place."""
    edges = explained + [edge for step in steps if step.strength > 1 for edge in (step.start, step.stop)]
    found_bursts = [
        burst
        for burst in _outside(found_bursts, steps)
        if burst.kind == "spike"
        or not any(burst.start - shifts.HELD <= at <= burst.stop + shifts.HELD for at in edges)
    ]
    return [*steps, *found_bursts, *_outside(spikes, [*steps, *found_bursts])]


def _outside(found: list[Incident], others: list[Incident]) -> list[Incident]:
    """Those that are no part of a burst. A value that dwarfs the burst around it is still a spike."""
    spans = [other for other in others if other.kind in ("burst", "restless") and other.strength > 1]
    return [
        each
        for each in found
        if not any(
            span.start <= each.start < span.stop
            and (span.kind == "restless" or _size(each) < DWARFS * _size(span))
            for span in spans
        )
    ]


def _size(incident: Incident) -> float:
    return abs(incident.seen - incident.expected)
