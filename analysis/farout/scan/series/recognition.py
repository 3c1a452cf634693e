"""Whether a table is a set of series, and by which columns. Samples decide, so that records cost little."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from farout.arrays import Floats, Ints, blocks
from farout.scan.series.clocks import clocks, named_months
from farout.scan.series.timeline import FEWEST, Clock, Timeline, lay_out
from farout.spec import Spec
from farout.stats.windows import has_run, rank_correlation, ranks, sorted_sample
from farout.table import Role, Table
from farout.table.groups import Groups
from farout.table.names import Hint, suggests
from farout.table.periods import date_parts
from farout.table.times import DAY, MINUTE, WEEK, YEAR

SAMPLE = 2048  # rows
LARGEST_SAMPLE = 16 * SAMPLE  # where many rows share a time
ROWS_AT_ONCE = 1 << 18  # rows, in the search for a run
SIGNIFICANT = 3.5  # standard errors of a correlation
UNLIKELY_RUN = 7  # values, beyond the longest run on one side of the median that chance is likely to give
MOST_REPEATS = 0.1  # the share of rows that may repeat a time of their series
REGULAR, STRICT = 0.5, 0.9  # shares of the steps that keep to the usual one
SMOOTH = 0.5  # the correlation of neighbours that makes a series of values at irregular times
BETTER = 0.8  # a further column must leave no more than this share of the roughness
ON_TIME = 1 / 8  # of the usual step, by which one that keeps to it may differ
IN_ORDER = 0.9  # the share of a file's rows that must follow a number, if it is a clock with uneven steps
SEASONS = (WEEK, YEAR)  # one series split by its weekday or month has these steps
MOST_SERIES = 32  # in a sample of long ones
MOST_AT_ONCE = 500  # rows of one time whose labels are read
MOST_PAIRED = 4  # categories that are tried in pairs
MOST_COLUMNS = 8  # that are tried as devices, or read as evidence


class Trial(NamedTuple):
    """How a sample looks as series."""

    by: tuple[str, ...]
    repeats: float  # shares of the steps
    regular: float
    step: float
    pairs: tuple[Ints, Ints]  # rows, and those that follow them
    series: Ints  # of each pair


def recognise(
    table: Table,
    spec: Spec,
    dates: Mapping[str, Floats],
    categories: Sequence[str],
    numbers: Mapping[str, Floats],
) -> Timeline | None:
    if table.rows < FEWEST or not numbers:
        return None
    years = (name for name in table.names if table.role(name) is Role.CONSTANT and suggests(name, Hint.YEAR))
    parts = {**{name: table.numbers(name).values for name in years}, **numbers}  # a file may hold one year
    parts.update(named_months(table, categories))
    periods = date_parts(parts)
    for clock in clocks(table, spec.order, dates, parts, periods):
        measured = {
            name: values
            for name, values in numbers.items()
            if name not in clock.columns and (name in spec.columns or name not in periods)
        }
        if not measured or not (plain := _trial(table, clock, spec.by)):
            continue
        evidence = list(measured.values())[:MOST_COLUMNS]
        best = plain if _is_series(plain, clock, evidence) else None
        if not spec.by:
            best = _by_devices(table, clock, plain, best, categories, measured)
        if chosen := best or (plain if spec.order else None):
            groups, is_strict = Groups.of(table, chosen.by), chosen.regular >= STRICT
            ties = chosen.repeats > MOST_REPEATS or _is_rounded(clock, chosen)
            timeline = lay_out(table, clock, groups, chosen.step, is_strict, ties)
            timeline.measured = [name for name in measured if name not in chosen.by]
            timeline.serial = [name for name in timeline.measured if _is_serial(timeline, measured[name])]
            return timeline
    return None


def _trial(table: Table, clock: Clock, by: Sequence[str]) -> Trial | None:
    """On a few of the series, over a stretch of time."""
    labels = [table.labels(name) for name in by]
    rows = _sample(clock.times, labels[0].codes if labels else None, len(labels[0].names) if labels else 1)
    codes = np.zeros(len(rows), np.int64)
    for column in labels:
        codes = codes * len(column.names) + column.codes[rows]
    order = np.lexsort((clock.times[rows], codes))
    rows, codes = rows[order], codes[order]
    inner = np.flatnonzero(np.diff(codes) == 0)
    steps = np.diff(clock.times[rows])[inner]
    moves = np.sort(steps[steps > 0])
    if len(rows) < FEWEST * (len(rows) - len(inner)) or not len(rows):
        return None
    step = float(moves[len(moves) // 2]) if len(moves) else 1.0
    regular = np.count_nonzero(np.abs(moves - step) <= ON_TIME * step) / max(len(moves), 1)
    series = np.cumsum(np.diff(codes, prepend=codes[0]) != 0)[inner]
    return Trial(
        tuple(by), 1 - len(moves) / len(steps), regular, step, (rows[inner], rows[inner + 1]), series
    )


def _sample(times: Floats, codes: Ints | None, count: int) -> Ints:
    if len(times) <= SAMPLE:
        return np.flatnonzero(np.isfinite(times))
    kept = min(count, max(MOST_SERIES, SAMPLE * count // len(times)))
    if not len(some := sorted_sample(times, SAMPLE)):
        return np.empty(0, np.intp)
    # The middle of the time, where most devices are likely to be running.
    reach = max(len(some) * SAMPLE * count // (kept * len(times)), 2) // 2
    low, high = some[max(len(some) // 2 - reach, 0)], some[min(len(some) // 2 + reach, len(some) - 1)]
    found = []
    for block in blocks(len(times)):
        inside = (times[block] >= low) & (times[block] <= high)
        if inside.any():
            found.append(
                block.start + np.flatnonzero(inside if codes is None else inside & (codes[block] < kept))
            )
    return np.concatenate(found)[:LARGEST_SAMPLE]


def _is_series(trial: Trial, clock: Clock, evidence: Sequence[Floats]) -> bool:
    """Readings come once for each time: on a schedule, or else each much like the last."""
    if trial.repeats > MOST_REPEATS:
        return False
    if trial.regular >= REGULAR:
        return True
    # A race's time is a measurement, though its distance rises smoothly with it. A log is written in order.
    forwards = np.mean(trial.pairs[1] > trial.pairs[0])
    if not clock.in_seconds and not clock.is_yearly and max(forwards, 1 - forwards) < IN_ORDER:
        return False
    lead = 0  # of the smooth columns over the rough ones
    for done, values in enumerate(evidence, 1):
        if (likeness := _likeness(trial, values)) is not None:
            lead += 1 if likeness > SMOOTH else -1
        if lead + len(evidence) - done <= 0:
            break
    return lead > 0


def _likeness(trial: Trial, values: Floats) -> float | None:
    """The correlation of neighbours within their series; None for a column that is the same all along."""
    both = ranks(np.concatenate([values[rows] for rows in trial.pairs])).reshape(2, -1)
    means = np.bincount(trial.series, both.mean(axis=0)) / np.maximum(np.bincount(trial.series), 1)
    first, second = both - means[trial.series]
    return rank_correlation(first, second) if (np.abs(first - second) > 0).any() else None


def _roughness(trial: Trial, evidence: Sequence[Floats]) -> Floats:
    steps = (np.abs(values[trial.pairs[1]] - values[trial.pairs[0]]) for values in evidence)
    kept = (np.sort(step[np.isfinite(step)]) for step in steps)
    return np.array([step[: len(step) * 9 // 10 + 1].mean() if len(step) else 0 for step in kept])


def _by_devices(
    table: Table,
    clock: Clock,
    plain: Trial,
    best: Trial | None,
    categories: Sequence[str],
    measured: Mapping[str, Floats],
) -> Trial | None:
    """The split that makes the smoothest series, with no more columns than it needs."""
    names = [name for name in categories if _is_mostly_filled(table, name)][:MOST_COLUMNS]
    for choices in (
        [(name,) for name in names],
        ((name,) for name in _unread_devices(table, clock, plain, measured, best is None)),
        combinations(names[:MOST_PAIRED], 2),
    ):
        for by in choices:
            evidence = [values for name, values in measured.items() if name not in by][:MOST_COLUMNS]
            trial = _trial(table, clock, by)
            if (
                trial
                and not _is_season(trial, plain, clock)
                and _is_series(trial, clock, evidence)
                and (best is None or _is_better(trial, best, evidence))
            ):
                best = trial
        if best and best.by:
            break
    return best


def _is_mostly_filled(table: Table, name: str) -> bool:
    """A column that is mostly blank holds remarks, and names no device."""
    place, sample = table.place(name), table.source.sample
    return 2 * sum(bool(row[place].strip()) for row in sample) > len(sample)


def _is_season(trial: Trial, plain: Trial, clock: Clock) -> bool:
    """Whether a split merely parts one series by its weekday or month."""
    is_one_series = clock.in_seconds and not plain.repeats and DAY <= plain.step < trial.step / 2
    is_named = any(suggests(name, Hint.CALENDAR) for name in trial.by)
    return is_named or (is_one_series and any(abs(trial.step - season) < DAY for season in SEASONS))


def _is_better(trial: Trial, best: Trial, evidence: Sequence[Floats]) -> bool:
    """Whether it has plainly fewer repeated times or smoother series."""
    if best.repeats > 2 * trial.repeats + 1 / FEWEST**2:
        return True
    new, old = _roughness(trial, evidence), _roughness(best, evidence)
    varies = (new > 0) & (old > 0)
    return bool(varies.any() and np.exp(np.log(new[varies] / old[varies]).mean()) < BETTER)


def _unread_devices(
    table: Table, clock: Clock, plain: Trial, measured: Mapping[str, Floats], is_needed: bool
) -> Iterator[str]:
    """Identifiers, texts and whole numbers that come round again. Reading one as labels costs a pass."""
    first = plain.pairs[0]
    times = clock.times[first]
    middle = times[len(times) // 2]
    later = times[times > middle][:1]
    rows = [first[times == time][:MOST_AT_ONCE].tolist() for time in (middle, *later)]
    for place, name in enumerate(table.names):
        role = table.role(name)
        if role not in (Role.IDENTIFIER, Role.TEXT) and not (is_needed and name in measured):
            continue
        cells = [row[place] for row in table.source.sample]
        if name in measured and not all(cell.strip().isdigit() for cell in cells):
            continue
        if is_needed and plain.repeats > MOST_REPEATS and len(rows) == 2:
            now, then = ([row[place] for row in table.cells(some)] for some in rows)
            expected = min(len(now), len(then)) * len(now) / np.count_nonzero(times == middle)
            if len({*now}) > (1 - MOST_REPEATS) * len(now) and len({*now} & {*then}) >= expected / 2:
                yield name
        elif name not in measured and FEWEST * len({*cells}) <= len(cells):
            yield name


def _is_rounded(clock: Clock, trial: Trial) -> bool:
    """Whether readings come about as often as their stamps can tell, so that two may share a minute."""
    is_a_unit = clock.in_seconds and trial.step in (1, MINUTE)
    return is_a_unit and not (clock.times[trial.pairs[0]] % trial.step).any()


def _is_serial(timeline: Timeline, values: Floats) -> bool:
    """Whether values depend on their order at all. These tests are cheap, so that noise costs no more."""
    size = int(timeline.bounds[-1])
    cycles = [round(period / timeline.step) for period in (DAY, WEEK, YEAR)] if timeline.seconds else []
    for lag in [1, *(lag for lag in cycles if 1 < lag < size / 2)]:
        places = np.arange(0, size - lag, size // SAMPLE + 1)
        first, second = (ranks(values[timeline.rows(places + later)]) for later in (0, lag))
        if abs(rank_correlation(first, second)) * len(places) ** 0.5 > SIGNIFICANT:
            return True
    if not len(sample := sorted_sample(values, SAMPLE)):
        return False
    for block in blocks(size, ROWS_AT_ONCE):
        own = timeline.arranged(values)[block]
        is_above = own > sample[len(sample) // 2]
        if has_run(is_above[1:] == is_above[:-1], size.bit_length() + UNLIKELY_RUN):
            return True
        if has_run(own[1:] == own[:-1], UNLIKELY_RUN - 2) or _has_two_levels(own[:SAMPLE]):
            return True
    return False


def _has_two_levels(values: Floats) -> bool:
    """Whether one step, with two values or more on each side, outweighs all the others together."""
    steps = np.abs(np.diff(values[np.abs(values) < 1e100]))
    return bool(2 * steps[1:-1].max(initial=0) > steps.sum())
