"""Crowds of values that lie apart from their column's bulk, and what explains each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from farout.arrays import Bools, Floats, Ints, blocks, no_rows
from farout.findings import Cause, Finding
from farout.scan.check import Check, Finder
from farout.scan.crowds.apart import FEWEST, apart
from farout.scan.crowds.subpopulations import is_subpopulation, ordinary_range
from farout.scan.crowds.units import SCALES, other_units, shortest_half, unit_names
from farout.scan.scan import THRESHOLD, Scan
from farout.scoring.slips import CROWD, decimals_of
from farout.scoring.suspects import Suspects
from farout.table.times import DAY
from farout.wording import count, division, number, numbers_apart

FEW = 0.11  # of a column: a tenth, and what chance adds. A larger crowd may be a second population
SCORE = 2 * THRESHOLD
IN_DOUBT = 0.01  # of the bulk, at each end
LEEWAY = 3  # times beyond that, within which a mended value is ordinary
TRIED = 256  # rows in which baselines are compared
WIDEST = 100  # columns that are tried as baselines
TIGHTER = 0.5  # of a column's own spread: the most that a baseline may leave


@dataclass(frozen=True)
class Crowd:
    column: str
    low: float  # the range of its values or, for a unit, of their log ratios to the baseline
    high: float
    factor: float | None = None  # by which they are too large
    baseline: str | None = None  # a column that this one keeps in proportion to
    sizes: tuple[float, float] = (0, np.inf)  # the range of the other values, without their signs
    is_error: bool = True
    usual: tuple[float, float] = (np.nan, np.nan)  # the range of the bulk
    decimals: int | None = None  # of the bulk

    def holds(self, scan: Scan, rows: Ints | slice) -> Bools:
        measure = scan.measures[self.column]
        own = _log_ratios(scan, self.column, self.baseline, rows) if self.factor else measure.trusted(rows)
        is_member: Bools = (own >= self.low) & (own <= self.high) & np.isfinite(own)
        if self.baseline and self.factor:  # it may be the baseline that is wrong, if the mended value is odd
            mended = np.abs(measure.trusted(rows) / self.factor)
            is_member &= (mended > self.sizes[0] / LEEWAY) & (mended < self.sizes[1] * LEEWAY)
        return is_member

    def rows(self, scan: Scan) -> Ints:
        return np.concatenate(
            [b.start + np.flatnonzero(self.holds(scan, b)) for b in blocks(scan.table.rows)]
        )


@np.errstate(all="ignore")
def fit(scan: Scan) -> Finder:
    names = [name for name in scan.columns.measures if name not in scan.columns.periods]
    logs = {name: _log_ratios(scan, name, None, scan.sample[:TRIED]) for name in sorted(names)[:WIDEST]}
    found = (_crowds(scan, name, _baseline(scan, name, logs)) for name in names if name in scan.judged)
    return partial(_find, [crowd for own in found for crowd in own])


def _baseline(scan: Scan, column: str, logs: Mapping[str, Floats]) -> str | None:
    """The column in the steadiest ratio to this one. It shows a unit that this one's own spread hides."""
    others = [name for name in logs if name != column]
    if column not in logs or not others or not (known := np.isfinite(logs[column])).any():
        return None
    ratios = logs[column][known] - np.array([np.zeros(known.sum()), *(logs[name][known] for name in others)])
    alone, *beside = np.nan_to_num(shortest_half(np.sort(ratios))[1], nan=np.inf)
    return others[int(np.argmin(beside))] if min(beside) < TIGHTER * alone else None


@np.errstate(all="ignore")
def _log_ratios(scan: Scan, column: str, baseline: str | None, rows: Ints | slice) -> Floats:
    values = scan.measures[column].trusted(rows)
    logs: Floats = np.log(np.abs(values / scan.measures[baseline].trusted(rows) if baseline else values))
    return logs


def _crowds(scan: Scan, column: str, baseline: str | None) -> list[Crowd]:
    """Units first, and then whatever else lies apart. Each crowd is taken out of the bulk in turn."""
    sample = scan.sample
    values = scan.measures[column].trusted(sample)
    in_bulk, found = np.isfinite(values), []
    most = FEW * in_bulk.sum() + 0.5

    is_series = _is_series(scan, column)

    def consider(crowd: Crowd) -> None:
        # In a series, only scattered slips of scale are no part of its course, such as a holiday or a burst.
        if is_series and not _is_scale(crowd.factor):
            return
        rows = crowd.rows(scan)
        if is_series and not np.mean(np.diff(rows) > 1) > 0.5:
            return
        if not is_subpopulation(scan, column, rows):
            found.append(crowd)
            in_bulk[crowd.holds(scan, sample)] = False

    for base in dict.fromkeys([baseline, None]):
        ratios = _log_ratios(scan, column, base, sample)
        # An exact proportion has no spread to measure a shift by, so it is lent a little.
        ratios += 1e-3 * np.sin(np.arange(len(ratios))) if base else 0
        for factor, low, high in other_units(column, ratios[in_bulk]):
            others = np.abs(values[in_bulk & ~((ratios >= low) & (ratios <= high))])
            least, greatest = np.quantile(others, [IN_DOUBT, 1 - IN_DOUBT])
            crowd = Crowd(column, low, high, factor, base, (least, greatest))
            if _is_shifted(values[in_bulk], crowd.holds(scan, sample)[in_bulk], factor):
                consider(crowd)
    # With groups, each has its own bulk, and `extreme` judges by that.
    for low, high in apart(np.sort(values[in_bulk])) if in_bulk.any() and not scan.spec.by else ():
        members = values[in_bulk & (values >= low) & (values <= high)]
        is_few = len(members) <= most
        consider(
            Crowd(column, low, high) if is_few else Crowd(column, *ordinary_range(members), is_error=False)
        )
    bulk = values[in_bulk]
    if not found or not len(bulk):
        return []
    # A unit may overlap the bulk, whose outermost values are then in doubt.
    low, high = np.quantile(bulk, [IN_DOUBT, 1 - IN_DOUBT], method="nearest")
    usual = ordinary_range(bulk[(bulk >= low) & (bulk <= high)] if found[0].factor else bulk)
    return [replace(crowd, usual=usual, decimals=decimals_of(bulk)) for crowd in found]


def _is_series(scan: Scan, column: str) -> bool:
    """Daily figures may have holidays, even if nothing else in them depends on the time."""
    if scan.by_row or not (timeline := scan.timeline):
        return False
    return column in (timeline.measured if timeline.seconds == DAY else timeline.serial)


def _is_scale(factor: float | None) -> bool:
    return factor is not None and round(max(factor, 1 / factor)) in SCALES


def _is_shifted(values: Floats, is_member: Bools, factor: float) -> bool:
    """Of two columns that are out of proportion in some rows, the wrong one differs from its other rows."""
    members, rest = (np.abs(values[own & (values != 0)]) for own in (is_member, ~is_member))
    # Counts of 1, 2 and 3 form a crowd on the log scale, whatever their unit.
    if len(members) < FEWEST or ((members < 10) & (members % 1 == 0)).all():
        return False
    return bool(np.log(np.median(members) / np.median(rest)) / np.log(factor) > 0.5)


def _find(crowds: Sequence[Crowd], scan: Scan) -> Iterator[Suspects]:
    taken: dict[str, Ints] = {}  # the ranges of a column's crowds may overlap
    for crowd in crowds:
        earlier = taken.get(crowd.column, no_rows())
        if not len(rows := np.setdiff1d(crowd.rows(scan), earlier)):
            continue
        taken[crowd.column] = np.append(earlier, rows)
        values, kind = scan.measures[crowd.column].values, "unit" if crowd.factor else "extreme"
        mended = values[rows] / (crowd.factor or 1)
        # A few values may fit the wrong factor by chance, so each of them must become quite ordinary.
        is_mended = len(rows) >= CROWD or bool(
            ((mended >= crowd.usual[0]) & (mended <= crowd.usual[1])).all()
        )
        cause = _cause(crowd, values[rows])
        cause = cause if is_mended else cause._replace(fix=None)
        if crowd.is_error:
            describe = partial(_describe, crowd, values, is_mended)
            yield Suspects(crowd.column, rows, np.full(len(rows), SCORE), describe, kind=kind, cause=cause)
        else:
            yield Suspects(crowd.column, no_rows(), np.empty(0), kind=kind, cause=cause, explained=rows)


def _cause(crowd: Crowd, values: Floats) -> Cause:
    own = " to ".join(dict.fromkeys(numbers_apart(values.min(), values.max())))
    if crowd.factor:
        return Cause(f"{own}: {_in_other_unit(crowd)}", division(crowd.factor))
    if crowd.is_error:
        return Cause(f"{own}, {_far_from_usual(crowd)}")
    apart = f"{count(len(values), 'value')} of {own} lie {_far_from_usual(crowd)}"
    return Cause(f"{apart}. So many may be a second population")


def _describe(crowd: Crowd, values: Floats, is_mended: bool, rows: Ints, places: Ints) -> list[Finding]:
    found = []
    for value in values[rows].tolist():
        if crowd.factor:
            meant = float(f"{value / crowd.factor:.12g}")
            meant = meant if crowd.decimals is None else round(meant, crowd.decimals)
            low, high = crowd.usual
            is_ordinary = (
                is_mended
                and low - (high - low) / 2 <= meant <= high + LEEWAY * (high - low)
                and (meant > 0 or low < 0)
            )
            reason = f"{number(value, 6)} is {_in_other_unit(crowd)}"
            reason += f"; perhaps {number(meant, 6)}" if is_ordinary else ""
            evidence = (crowd.baseline,) if crowd.baseline else ()
            found.append(
                Finding.of(
                    crowd.column, value, reason, "unit", meant, meant if is_ordinary else None, evidence
                )
            )
        else:
            found.append(
                Finding.of(crowd.column, value, f"{number(value)} is {_far_from_usual(crowd)}", "extreme")
            )
    return found


def _far_from_usual(crowd: Crowd) -> str:
    return f"far {'above' if crowd.high > crowd.usual[1] else 'below'} the usual {_usual(crowd)}"


def _usual(crowd: Crowd) -> str:
    return " to ".join(numbers_apart(*crowd.usual))


def _in_other_unit(crowd: Crowd) -> str:
    assert crowd.factor
    if names := unit_names(crowd.column, crowd.factor):
        return f"in {names[1]}, where the rest are in {names[0]} ({_usual(crowd)})"
    size = (
        f"{number(max(crowd.factor, 1 / crowd.factor))} times too {'large' if crowd.factor > 1 else 'small'}"
    )
    return f"in another unit, {size} beside the usual {_usual(crowd)}"


CHECK = Check(
    kinds=("unit", "extreme"),
    seeks="values in another unit",
    fit=fit,
    by_row=True,
    is_general=True,
    voids=True,
)
