"""Running totals: which columns they are, and where they fall. `spikes` judges their rises."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from farout.arrays import Bools, Floats
from farout.findings import Finding
from farout.scan.check import Check, needs_no_fit
from farout.scan.scan import Scan
from farout.scan.series.reporting import WEAKEST, flag_cells, known_wrong, misdated, score_of, serial_columns
from farout.scan.series.timeline import Batch, Timeline
from farout.scoring.scores import Scorer
from farout.stats.windows import TINY, centre, median, spread
from farout.table.names import Hint, suggests
from farout.wording import numbers_apart

FEWEST = 4  # values in a series
SAMPLE = 1 << 14  # values of a long series, which show how it moves
GLANCE = 1024  # steps
FEWEST_RISES = 20
MOST_FALLS, MOST_IF_UNNAMED = 0.04, 0.01  # as a share of the rises
SLIGHT = 0.1  # of the median step
IDLE = 0.05  # a column whose steps are so often slight, and yet hardly ever negative, is a counter
NEAR_START = 1 / 4  # of the value before, under which a counter has restarted
FREQUENT = 3  # restarts
FALL_SPREADS = 6  # spreads below the usual rise, which set a fall apart from the ups and downs of a trend
LEAST_IF_TOTAL, STRONGEST = 1.2, 8  # strengths of a fall


class Moves(NamedTuple):
    """Counts of steps."""

    steps: int
    rises: int
    idle: int  # that add nothing, or next to nothing
    declines: int
    falls: int  # the declines that are no restarts
    slips: int  # the falls that are gross, and are undone at once

    def only_rise(self, most_falls: float) -> bool:
        is_rising = self.rises >= max(FEWEST_RISES, 2 * self.declines)
        return is_rising and self.falls - self.slips <= max(most_falls * self.rises, 1)


def _moves(scan: Scan, name: str, *, in_full: bool = False) -> Moves:
    """Values that other checks doubt count too, or removing the falls would make a total of any column."""
    assert scan.timeline
    without = np.append(misdated(scan, scan.timeline), scan.flagged(name, ["unit", "code"]))
    counts, most_batches = np.zeros(len(Moves._fields), int), None if in_full or scan.timeline.is_small else 1
    for _, values, _ in islice(
        scan.timeline.batches(scan.measures[name].values, without, FEWEST), most_batches
    ):
        steps = np.diff(values := values if in_full else values[:, :SAMPLE])
        is_idle = (steps >= 0) & (steps <= SLIGHT * centre(steps))
        is_fall = _is_fall(values)
        kinds = steps > 0, is_idle, steps < 0, is_fall, is_fall & _is_undone(steps)
        counts += [steps.size, *map(np.count_nonzero, kinds)]
    return Moves(*counts.tolist())


def is_total(scan: Scan, name: str) -> bool:
    """Whether any fall is wrong. A steady trend seldom comes near to standing still, as a counter does."""
    if not is_rising(scan, name):
        return False
    moves = _moves(scan, name)
    return suggests(name, Hint.RUNNING_TOTAL) or moves.idle >= IDLE * moves.steps


def is_rising(scan: Scan, name: str) -> bool:
    """Whether a column is a total, or rises as steadily as one."""
    is_serial = scan.timeline is not None and name in scan.timeline.serial
    most_falls = MOST_FALLS if suggests(name, Hint.RUNNING_TOTAL) else MOST_IF_UNNAMED
    return is_serial and _mostly_rises(scan, name) and _moves(scan, name).only_rise(most_falls)


def _mostly_rises(scan: Scan, name: str) -> bool:
    """A glance at some steps within series, which rules out nearly every column at little cost."""
    timeline = scan.timeline
    assert timeline
    size, values = int(timeline.bounds[-1]), scan.measures[name].values
    places = np.arange(0, size - 1, size // GLANCE + 1)
    before, after = (values[timeline.rows(places + later)] for later in (0, 1))
    return bool(np.count_nonzero(after < before) <= FEWEST_RISES + np.count_nonzero(after > before) / 2)


def _is_fall(values: Floats) -> Bools:
    """For each step. A counter that goes back to its start, and counts on from there, has not fallen."""
    steps, before, after = np.diff(values), values[:, :-1], values[:, 1:]
    is_restart = (after >= 0) & (after < NEAR_START * before)
    is_restart[:, :-1] &= values[:, 2:] < before[:, :-1]
    is_restart[:, 1:] &= after[:, 1:] < values[:, :-2]  # else it only comes back from a leap
    # Where restarts are the habit, some come before the counter has got far.
    if np.count_nonzero(is_restart & (steps < 0)) >= max(FREQUENT, np.count_nonzero(steps < 0) / 3):
        # A climb from near 0 is left out, as it may be that of a shop after its closed day.
        is_restart |= (after >= 0) & (after <= steps[before >= NEAR_START * after].max(initial=0))
    return np.asarray((steps < 0) & ~is_restart)


def _is_undone(steps: Floats) -> Bools:
    """Whether each step is a gross fall beside a rise of about its size, as a wrong value makes."""
    padded = np.pad(steps, ((0, 0), (1, 1)))
    is_gross = -steps > FALL_SPREADS * centre(np.abs(steps))
    return np.asarray(is_gross & (np.maximum(padded[:, :-2], padded[:, 2:]) > -steps / 2))


def rises(batch: Batch) -> Batch:
    """What each row adds to its total, for each step of time. A fall takes its neighbour's rise."""
    steps, lapses = np.diff(batch.values), np.diff(batch.times)
    steps /= np.maximum(np.round(lapses / (centre(lapses) + TINY)), 1)
    beside = np.minimum(np.roll(steps, 1, axis=1), np.roll(steps, -1, axis=1)).clip(0)
    return Batch(batch.rows[:, 1:], np.where(steps < 0, beside, steps), batch.times[:, 1:])


def find(scan: Scan) -> Iterator[Scorer]:
    for name in serial_columns(scan):
        if (timeline := scan.timeline) and is_rising(scan, name):
            is_sure = is_total(scan, name)
            values, moves = scan.measures[name].values, _moves(scan, name, in_full=True)
            batches = timeline.batches(values, known_wrong(scan, timeline, name), FEWEST)
            cells = [cell for batch in batches for cell in _falls(batch, is_sure)]
            rule = f"{name} falls in only {moves.falls:,} of {moves.steps:,} steps"
            yield flag_cells(name, cells, partial(_finding, timeline, name, values, rule))


def _falls(batch: Batch, is_sure: bool) -> Iterator[tuple[int, float, float]]:
    """The row to blame for each fall, its score, and the value on the other side of the fall."""
    for one in np.flatnonzero((is_fall := _is_fall(batch.values)).any(axis=1)):
        values, steps = batch.values[one], np.diff(batch.values[one])
        usual, noise = centre(steps[None])[0, 0], spread(steps) + TINY
        is_undone = _is_undone(steps[None])[0]
        for place in np.flatnonzero(is_fall[one]):
            high, low = values[place : place + 2]
            strength = (usual + high - low) / (FALL_SPREADS * noise)
            if is_sure:
                strength = max(strength, LEAST_IF_TOTAL)
            elif not is_undone[place]:
                # A slight fall is a price's own move.
                strength = min(strength, (high - low) / (steps.clip(0).mean() + noise))
            # The value before the fall is the wrong one if it leapt, and the rest run on without it.
            near = median(values.take(place + np.arange(-3, 5), mode="clip"))
            is_high = high - near > 2 * abs(low - near) + usual
            if strength > WEAKEST:
                row, other = batch.rows[one, place + (not is_high)], low if is_high else high
                yield row, score_of(min(strength, STRONGEST)), other


def _finding(timeline: Timeline, name: str, values: Floats, rule: str, row: int, beside: float) -> Finding:
    own, other = numbers_apart(values[row], beside)
    what = (
        f"{own} is above the next value, {other}" if values[row] > beside else f"falls from {other} to {own}"
    )
    return Finding.of(name, float(values[row]), f"{what}{timeline.groups.suffix(row)}; {rule}", "rule")


CHECK = Check(kinds=("rule",), seeks="running totals that fall", fit=needs_no_fit(find))
