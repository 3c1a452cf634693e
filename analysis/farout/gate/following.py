"""Fences that follow a series. One day's say little of the next day's level, but a spike is still a spike."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from farout.methods import find_method
from farout.scoring.scores import Scores
from farout.spec import Fence, Spec
from farout.table import Table
from farout.table.columns import label_folding

REACH = 2  # how far a fence gives way, in multiples of its size, so that a run of wild values is flagged


def followed(table: Table, spec: Spec, scores: Scores, following: Collection[str]) -> tuple[Fence, ...]:
    """The fences, widened to take in the values that are ordinary for this table, within a reach."""
    method, cut = find_method("auto"), find_method(spec.method).threshold.cut(spec.threshold or 0)
    crossed = tuple(name for name in sorted(following) if len(scores.only(name).above(cut)))
    if not crossed:
        return spec.fences
    own = method.run(table, method.resolve(table, Spec(method.name, crossed, spec.by, reading=spec.reading)))
    limits, groups = own.fences(method.threshold.default), own.groups
    fold = label_folding(spec.reading)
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
