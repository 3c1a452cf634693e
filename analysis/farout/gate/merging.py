"""One frozen spec from several, which show how much a table usually varies."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from statistics import fmean, median
from typing import TypeVar

import numpy as np

from farout.arrays import Floats
from farout.gate import limits, quantiles
from farout.gate.profile import rounded, row_limits
from farout.spec import ColumnLimit, ColumnProfile, Fence, Profile, Spec
from farout.table.columns import fold_label, label_folding

Shape = TypeVar("Shape")


def merged(specs: Sequence[Spec]) -> Spec:
    """The widest fences, and a profile of the columns that all the tables have."""
    if len(specs) == 1:
        return specs[0]
    profiles = [spec.profile for spec in specs if spec.profile]
    profile = merged_profile(profiles, rows=[own.rows for own in profiles])
    names, fold = {fold_label(name): name for name in profile.columns}, label_folding(specs[0].reading)
    fences: dict[tuple[str, ...], Fence] = {}
    for fence in (fence for spec in specs for fence in spec.fences):
        if name := names.get(fold_label(fence.column)):
            known = fences.get(key := (name, *map(fold, fence.group)), fence)
            lower, upper = min(known.lower, fence.lower), max(known.upper, fence.upper)
            fences[key] = Fence(name, lower, upper, known.group, known.follows or fence.follows)
    return replace(specs[0], fences=tuple(fences.values()), profile=profile)


def _margin(tables: int) -> float:
    """How many times the most that was seen to allow. Few tables show little of what is usual."""
    return limits.MARGIN + limits.MARGIN_IF_FEW / tables


def merged_profile(profiles: Sequence[Profile], rows: Sequence[int]) -> Profile:
    """The widest shares of these profiles. `rows` are the sizes of a usual table."""
    factor = min(
        max((max(rows) / min(rows)) ** _margin(len(rows)), limits.LEAST_ROWS_FACTOR), limits.ROWS_FACTOR
    )
    by_name = [{fold_label(name): column for name, column in p.columns.items()} for p in profiles]
    return Profile(
        round(median(rows)),
        *row_limits(min(rows), max(rows), factor),
        per_file=all(profile.per_file for profile in profiles),
        repeated=_highest(profile.repeated for profile in profiles),
        needs_masking=True,
        groups=_highest(profile.groups for profile in profiles),
        columns={
            name: _column([columns[fold_label(name)] for columns in by_name])
            for name in profiles[0].columns
            if all(fold_label(name) in columns for columns in by_name)
        },
    )


def _highest(shares: Iterable[float | None]) -> float | None:
    """None if any table had nothing to show."""
    found = list(shares)
    return None if None in found else max(share or 0.0 for share in found)


def _column(every: Sequence[ColumnProfile]) -> ColumnProfile:
    filled = [column for column in every if column.holds]
    kinds = {column.holds for column in filled}
    if len(kinds) != 1 and kinds != {"labels", "text"}:
        return ColumnProfile(role=every[0].role, blank=_highest(column.blank for column in every))
    units = {column.unit for column in filled}
    column = ColumnProfile(
        role=filled[0].role,
        holds=filled[0].holds if len(kinds) == 1 else "text",
        unit=filled[0].unit if len(units) == 1 else None,
        blank=_highest(column.blank for column in every),
        unreadable=_highest(column.unreadable for column in filled),
        commonest=_highest(column.commonest for column in filled),
        repeated=_highest(column.repeated for column in filled),
        zero=_highest(column.zero for column in filled),
        wanders=any(column.wanders for column in filled),
    )
    if len(sized := [own for own in filled if own.quantiles]) > 1:
        column = _with_quantiles(column, sized)
    elif sized:
        column = replace(column, quantiles=sized[0].quantiles, decimals=sized[0].decimals, wanders=True)
    return _with_labels(column, filled) if len(filled) > 1 else column


def _with_quantiles(column: ColumnProfile, every: Sequence[ColumnProfile]) -> ColumnProfile:
    def pooled(sets: Sequence[Floats]) -> Floats:
        return quantiles.middles(np.sort(np.concatenate(sets)), max(map(len, sets)))

    sets = [np.array(own.quantiles) for own in every]
    sizes = [float(np.log(np.abs(own)).mean()) for own in sets]
    decimals = [own.decimals for own in every if own.decimals is not None]
    is_rounded_alike = decimals and max(decimals) - min(decimals) < quantiles.REROUNDED
    return replace(
        column,
        quantiles=tuple(pooled(sets).tolist()),
        decimals=round(median(decimals), 1) if is_rounded_alike else None,
        wanders=column.wanders or max(sizes) - min(sizes) > math.log(limits.SCALE_FACTOR),
        limits=_drift_limit(sets, pooled, quantiles.distance),
    )


def _with_labels(column: ColumnProfile, every: Sequence[ColumnProfile]) -> ColumnProfile:
    folded = [{fold_label(label): share for label, share in own.labels.items()} for own in every]
    always = [label for label in every[0].labels if all(fold_label(label) in own for own in folded)]
    if not always:
        return column

    def pooled(sets: Sequence[dict[str, float]]) -> dict[str, float]:
        return {label: rounded(fmean(own[label] for own in sets)) for label in always}

    sets = [{label: own[fold_label(label)] for label in always} for own in folded]
    return replace(column, labels=pooled(sets), limits=_drift_limit(sets, pooled, quantiles.label_distance))


def _drift_limit(
    sets: Sequence[Shape],
    pooled: Callable[[Sequence[Shape]], Shape],
    distance: Callable[[Shape, Shape], float],
) -> dict[ColumnLimit, float]:
    """The furthest that one table lies from the others, with a margin."""
    usual = max(distance(pooled([*sets[:i], *sets[i + 1 :]]), own) for i, own in enumerate(sets))
    return {"drift": round(min(max(usual * _margin(len(sets)), limits.LEAST_DRIFT_LIMIT), 1), 2)}
