"""What consecutive deliveries show that no one of them does: dates that advance, and steady growth."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta

import numpy as np

from farout.arrays import Floats
from farout.findings import Change
from farout.gate import limits
from farout.gate.measuring import SAMPLE, Column, Measured
from farout.gate.privacy import FEWEST_ROWS
from farout.gate.quantiles import REROUNDED, middles
from farout.scan.dates.calendar import on_calendar
from farout.spec import ColumnProfile, Profile
from farout.stats.windows import uneven_places
from farout.table import Table
from farout.table.columns import fold_label
from farout.table.times import DAY
from farout.wording import count

EPOCH = date(1970, 1, 1)
LONGEST_PAUSE = 4  # usual steps between consecutive deliveries, as over a long weekend
FEWEST_FOR_TREND = 5  # deliveries
STEADY = 5.0  # standard errors of a trend. Chance gives this to seven deliveries once in 250
MANY_GROWING = 1 / 3  # of the columns that vary. If so many grow, the others are taken to move with them


def in_order(deliveries: Sequence[Table], profile: Profile) -> tuple[list[Table], Floats, str | None]:
    """The deliveries in order, the day of each, and the column that tells it. With none, each is a day."""
    for name in (name for name, column in profile.columns.items() if column.holds == "dates"):
        each = [_days(table, name) for table in deliveries]
        if min(map(len, each)) < FEWEST_ROWS:
            continue
        order = np.argsort([np.median(days) for days in each])
        first, middle, last = np.array([np.quantile(each[i], [0.1, 0.5, 0.9]) for i in order]).T
        steps = np.diff(middle)
        # Days that were picked from here and there don't say that the next one comes after them.
        is_regular = np.median(steps) <= 1.2 * steps.min() and steps.max() <= LONGEST_PAUSE * steps.min()
        if (last[:-1] < first[1:]).all() and is_regular:
            return [deliveries[i] for i in order], middle, name
    return list(deliveries), np.arange(len(deliveries), dtype=float), None


def _days(table: Table, name: str) -> Floats:
    """Of some of the rows, counted from 1970."""
    dates = on_calendar(table, table.find(name))
    seconds = dates.values[uneven_places(table.rows, SAMPLE)] if dates else np.empty(0)
    return np.floor(seconds[np.isfinite(seconds)] / DAY)


def _date(day: float) -> date:
    return EPOCH + timedelta(min(max(day, (date.min - EPOCH).days), (date.max - EPOCH).days))


def with_dates(profile: Profile, deliveries: Sequence[Table], clock: str | None) -> Profile:
    if clock is None:
        return profile
    earliest = _date(np.quantile(_days(deliveries[0], clock), 0.1))
    return replace(
        profile, columns={**profile.columns, clock: replace(profile.columns[clock], earliest=earliest)}
    )


def dates_gone_back(was: ColumnProfile, now: Column) -> Iterator[Change]:
    if was.earliest and len(days := _days(now.table, now.name)):
        usual = _date(float(np.median(days)))
        if usual < was.earliest:
            says = f"{usual} is {count((was.earliest - usual).days, 'day')} before the first good delivery"
            yield Change("date", now.name, True, f"{now.name}: the dates have gone back; {says}")


def with_growth(profile: Profile, deliveries: Sequence[Table], days: Floats) -> Profile:
    """A column that grows has no drift limit and no usual labels: its references show only where it began."""
    if len(deliveries) < FEWEST_FOR_TREND:
        return profile
    levels = {
        name: np.array([_level(table, name) for table in deliveries])
        for name, column in profile.columns.items()
        if column.quantiles
    }
    varying = [name for name, own in levels.items() if np.ptp(own) > 1e-9 * own.max()]
    rates = {name: rate for name in varying if (rate := _steady_rate(days, levels[name]))}
    has_keys = any(column.keys for column in profile.columns.values())
    if has_keys and rates and len(rates) >= MANY_GROWING * len(varying):
        rates = dict.fromkeys(varying, max(rates.values()))
    columns = dict(profile.columns)
    for name, rate in rates.items():
        columns[name] = replace(columns[name], growth=rate, limits={}, labels={})
    rows = np.array([table.rows for table in deliveries], float)
    return replace(profile, growth=_steady_rate(days, rows) if rows[-1] > rows[0] else None, columns=columns)


def _level(table: Table, name: str) -> float:
    values = table.numbers(table.find(name)).values[uneven_places(table.rows, SAMPLE)]
    known = np.abs(values[np.isfinite(values)])
    return float((known / len(known)).sum())


def _steady_rate(days: Floats, levels: Floats) -> float | None:
    """The daily growth to allow, if the levels rise or fall along a line."""
    if not levels.all() or not np.ptp(logs := np.log(levels)):
        return None
    fit = float(np.corrcoef(days, logs)[0, 1]) ** 2
    if fit * (len(days) - 2) < STEADY**2 * (1 - fit):
        return None
    slope = math.sqrt(fit) * float(logs.std() / days.std())
    return float(f"{min(limits.GROWTH_MARGIN * slope, 1):.2g}")


def grown(profile: Profile, measured: Measured) -> tuple[Profile, dict[str, float]]:
    """The profile as growth has left it by this table's day, and each column's factor by its folded name."""
    elapsed = math.inf
    for name, was in profile.columns.items():
        if was.earliest and (now := measured.columns.get(name)) and len(days := _days(now.table, now.name)):
            elapsed = max(float(np.median(days)) - (was.earliest - EPOCH).days, 0)

    def reach(growth: float) -> float:
        return math.exp(min(math.log1p(growth) * elapsed, math.log(limits.MOST_GROWTH)))

    columns, factors = dict(profile.columns), {}
    for name, now in measured.columns.items():
        was = columns[name]
        if was.growth and was.quantiles and now.holds == "numbers" and len(now.nonzero):
            if was.decimals is not None and (now.decimals or 0) - max(was.decimals, 0) >= REROUNDED:
                continue  # growth adds no decimal places, and a change of unit often does
            old, new = (
                np.log(np.abs(q)).mean() for q in (was.quantiles, middles(now.nonzero, len(was.quantiles)))
            )
            most = math.log(reach(was.growth))
            factor = factors[fold_label(name)] = math.exp(min(max(new - old, -most), most))
            columns[name] = replace(was, quantiles=tuple(factor * quantile for quantile in was.quantiles))
    profile = replace(profile, columns=columns)
    # The fewest rows stay as they are, since a file that is cut short must not pass for a feed in decline.
    if profile.growth and profile.max_rows:
        profile = replace(profile, max_rows=int(profile.max_rows * reach(profile.growth)))
    return profile, factors
