"""A frozen spec, applied to another table."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from farout.findings import Change
from farout.gate.changes import changes_from_profile, changes_without_profile
from farout.gate.checking import checked
from farout.gate.feeds import grown
from farout.gate.limits import FENCE_REACH
from farout.gate.measuring import Measured, measure
from farout.methods import find_method
from farout.recipes.masking import has_masks, unmasked
from farout.scoring.scores import Scores
from farout.scoring.suspects import Suspects
from farout.spec import Fence, Profile, Spec
from farout.table import Table
from farout.table.columns import fold_label, label_folding
from farout.table.groups import Groups
from farout.wording import listing


def replay(table: Table, spec: Spec) -> tuple[Spec, Scores, list[Change]]:
    """The spec as the table spells it, the scores by its fences, and how the table has changed."""
    method = find_method(spec.method)
    if not spec.profile:
        spec = method.resolve(table, spec)
        return spec, method.run(table, spec), list(changes_without_profile(table, spec))
    changes, usable, lost, factors, suspects = _compared(table, spec)
    stored = method.resolve(table, usable)
    usable = replace(stored, fences=tuple(_stretched(fence, factors) for fence in stored.fences))
    scores = method.run(table, usable) if usable.fences else no_scores(table)
    broken = {fold_label(change.column or "") for change in changes if change.breaking}
    following = {f.column for f in usable.fences if f.follows and fold_label(f.column) not in broken}
    if following and (fences := _followed(table, usable, scores, following)) != usable.fences:
        moved = sorted({fence.column for fence in set(fences) - set(usable.fences)})
        scores = method.run(table, replace(usable, fences=fences))
        note = f"The fences of {listing(moved)} gave way to drift, as `follows` in the recipe allows"
        scores = replace(scores, run_notes=[*scores.run_notes, note])
    if suspects:  # they come first, so that they word a cell that is beyond a fence too
        columns = list(dict.fromkeys([*scores.columns, *(own.column or "" for own in suspects)]))
        scores = replace(scores, columns=columns, scorers=[*suspects, *scores.scorers])
    # What this table lacks stays in the spec, which may be saved again.
    by = usable.by or spec.by
    return replace(usable, columns=spec.columns, by=by, fences=(*stored.fences, *lost)), scores, changes


def _stretched(fence: Fence, factors: Mapping[str, float]) -> Fence:
    """The fence, wide enough for its column both as it was and as it has grown."""
    if not fence.follows or not (factor := factors.get(fold_label(fence.column))):
        return fence
    lower, upper = min(fence.lower, fence.lower * factor), max(fence.upper, fence.upper * factor)
    return replace(fence, lower=lower, upper=upper)


def no_scores(table: Table) -> Scores:
    return Scores([], [], Groups.of(table, ()), [], facts={"checked": ["changes in the table as a whole"]})


class Compared(NamedTuple):
    changes: list[Change]
    usable: Spec  # of what can still be judged
    lost: list[Fence]  # that can not be applied
    factors: dict[str, float]  # by which columns have grown, under their folded names
    suspects: list[Suspects]  # of the checks that need no reference


def _compared(table: Table, spec: Spec) -> Compared:
    profile = spec.profile
    assert profile
    chosen = set(map(fold_label, (*spec.columns, *spec.by))) if spec.columns else None
    expected = {n: was for n, was in profile.columns.items() if chosen is None or fold_label(n) in chosen}
    fences = [fence for fence in spec.fences if chosen is None or fold_label(fence.column) in chosen]
    present = set(map(fold_label, table.names))
    found = {name: table.find(name) for name in expected if fold_label(name) in present}
    lost = {fold_label(name) for name in expected if name not in found}
    by = () if lost & set(map(fold_label, spec.by)) else tuple(map(table.find, spec.by))
    fenced = [name for name in dict.fromkeys(f.column for f in fences) if fold_label(name) not in lost]
    read = measure(table, {found[name]: expected[name].holds for name in found}, fenced, by).columns
    measured = Measured(table.rows, {name: read[own] for name, own in found.items()})
    today, factors = grown(_unmasked(profile, measured), measured)
    expected = {name: today.columns[name] for name in expected}
    suspects, placeholders = checked(table, profile, list(found), spec.skip)
    changes = changes_from_profile(
        table, replace(spec, by=by, profile=today), expected, measured, placeholders
    )

    can_judge = table.rows and len(by) == len(spec.by)
    kept = {name for name in fenced if can_judge and not (name in found and _has_only_text(table, name))}
    usable = replace(
        spec,
        columns=tuple(name for name in fenced if name in kept and spec.columns),
        by=by if kept else (),
        fences=tuple(fence for fence in fences if fence.column in kept),
        label=None,
        order=None,
    )
    return Compared(changes, usable, [f for f in fences if f.column not in kept], factors, suspects)


def _unmasked(profile: Profile, measured: Measured) -> Profile:
    """The profile with the labels that this table has in place of their digests."""
    columns = dict(profile.columns)
    for name, now in measured.columns.items():
        if has_masks(columns[name]):
            columns[name] = unmasked(columns[name], now.table.labels(now.name).names)
    return replace(profile, columns=columns)


def _has_only_text(table: Table, name: str) -> bool:
    numbers = table.numbers(name)
    return bool(numbers.unreadable) and bool(np.isnan(numbers.values).all())


def _followed(table: Table, spec: Spec, scores: Scores, following: Collection[str]) -> tuple[Fence, ...]:
    """The fences, widened to take in the values that are ordinary for this table, within a reach.

    One day of a series says little of the next day's level, but a spike is still a spike.
    """
    method, threshold = find_method("auto"), find_method(spec.method).threshold.as_score(spec.threshold or 0)
    crossed = tuple(name for name in sorted(following) if len(scores.only(name).above(threshold)))
    if not crossed:
        return spec.fences
    own = method.run(table, method.resolve(table, Spec(method.name, crossed, spec.by, reading=spec.reading)))
    limits, groups = own.fences(method.threshold.default), own.groups
    fold = label_folding(spec.reading)
    places = {tuple(map(fold, groups.labels(group))): group for group in range(groups.count)}
    ordinary = {}
    for name, (lower, upper) in limits.items():
        lowest, highest = np.full(groups.count, np.inf), np.full(groups.count, -np.inf)
        rows = scores.only(name).scorers[0].above(threshold)[0]
        values, group = table.numbers(name).values[rows], groups.codes[rows]
        is_ordinary = (lower[group] <= values) & (values <= upper[group])
        np.minimum.at(lowest, group[is_ordinary], values[is_ordinary])
        np.maximum.at(highest, group[is_ordinary], values[is_ordinary])
        ordinary[name] = lowest, highest

    def widened(fence: Fence) -> Fence:
        group = places.get(tuple(map(fold, fence.group)))
        if not fence.follows or fence.column not in ordinary or group is None:
            return fence
        lowest, highest = (float(ends[group]) for ends in ordinary[fence.column])
        reach = FENCE_REACH * max(abs(fence.lower), abs(fence.upper))
        lower, upper = max(lowest, fence.lower - reach), min(highest, fence.upper + reach)
        return replace(fence, lower=min(lower, fence.lower), upper=max(upper, fence.upper))

    return tuple(map(widened, spec.fences))
