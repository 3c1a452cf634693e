"""A frozen spec, applied to another table."""

from dataclasses import replace

import numpy as np

from farout.baseline.comparing import compare
from farout.baseline.coverage import barely_judged
from farout.findings import Change
from farout.methods import find_method
from farout.scoring.scores import Scores
from farout.spec import Fence, Spec
from farout.table import Table
from farout.table.columns import fold_label
from farout.table.groups import Groups
from farout.wording import listing

REACH = (
    2  # how far a fence gives way, in multiples of its size, so that a run of wild values is still flagged
)


def replay(table: Table, spec: Spec) -> tuple[Spec, Scores, list[Change]]:
    """The spec as the table spells it, the scores by its fences, and how the table has changed."""
    method = find_method(spec.method)
    if not spec.profile:
        spec = method.resolve(table, spec)
        return spec, method.run(table, spec), list(barely_judged(table, spec))
    changes, usable, lost = compare(table, spec)
    usable = method.resolve(table, usable)
    scores = method.run(table, usable) if usable.fences else no_scores(table)
    broken = {fold_label(change.column or "") for change in changes if change.breaking}
    following = {f.column for f in usable.fences if f.follows and fold_label(f.column) not in broken}
    if following and (fences := _followed(table, usable, scores, following)) != usable.fences:
        moved = list(
            dict.fromkeys(new.column for new, old in zip(fences, usable.fences, strict=True) if new != old)
        )
        scores = method.run(table, replace(usable, fences=fences))
        note = f"The fences of {listing(moved)} gave way to drift, as `follows` in the recipe allows"
        scores = replace(scores, run_notes=[*scores.run_notes, note])
    # What this table lacks stays in the spec, which may be saved again.
    by = usable.by or spec.by
    return replace(usable, columns=spec.columns, by=by, fences=(*usable.fences, *lost)), scores, changes


def _followed(table: Table, spec: Spec, scores: Scores, following: set[str]) -> tuple[Fence, ...]:
    """The fences, widened to take in the values that are ordinary for this table, within a reach."""
    method, cut = find_method("auto"), find_method(spec.method).threshold.cut(spec.threshold or 0)
    crossed = tuple(s.column for s in scores.scorers if s.column in following and len(s.above(cut)[0]))
    if not crossed:
        return spec.fences
    own = method.run(table, method.resolve(table, Spec(method.name, crossed, spec.by, reading=spec.reading)))
    limits, groups = own.fences(method.threshold.default), own.groups
    fold = str if spec.reading.exact_labels else fold_label
    places = {tuple(map(fold, groups.labels(group))): group for group in range(groups.count)}
    ordinary = {}
    for name, (lower, upper) in limits.items():
        lowest, highest = np.full(groups.count, np.inf), np.full(groups.count, -np.inf)
        rows = scores.only(name).scorers[0].above(cut)[0]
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
        reach = REACH * max(abs(fence.lower), abs(fence.upper))
        lower, upper = max(lowest, fence.lower - reach), min(highest, fence.upper + reach)
        return replace(fence, lower=min(lower, fence.lower), upper=max(upper, fence.upper))

    return tuple(map(widened, spec.fences))


def no_scores(table: Table) -> Scores:
    return Scores([], [], Groups.of(table, ()), [], facts={"checked": ["changes in the table as a whole"]})
