"""Judging a table by fences that were fitted to another."""

from dataclasses import dataclass

import numpy as np

from farout.arrays import Floats, Ints
from farout.scoring.columns import ColumnFit, GroupFits
from farout.scoring.slips import decimals_of
from farout.spec import Spec
from farout.table.columns import label_folding
from farout.table.groups import Groups


@dataclass(frozen=True)
class FrozenFit(ColumnFit):
    """Scores the threshold on a fence, and grows in step with the distance from the middle."""

    lower: Floats
    upper: Floats
    score_threshold: float

    def score(self, values: Floats, group: Ints | int) -> Floats:
        half = (self.upper - self.lower) / 2
        unit = np.where(np.isfinite(half) & (half > 0), half / max(self.score_threshold, 1), 1)
        excess = np.maximum(self.lower[group] - values, values - self.upper[group])
        scores = np.maximum(self.score_threshold + excess / unit[group], 0)
        return np.where(excess > 0, np.maximum(scores, np.nextafter(self.score_threshold, np.inf)), scores)

    def bounds(self, threshold: float) -> tuple[Floats, Floats]:
        return self.lower, self.upper


def frozen_fits(name: str, values: Floats, groups: Groups, spec: Spec, threshold: float) -> GroupFits:
    fold = label_folding(spec.reading)
    stored = {tuple(map(fold, fence.group)): fence for fence in spec.fences if fence.column == name}
    found = [stored.get(tuple(map(fold, groups.labels(group)))) for group in range(groups.count)]
    seen = np.array([fence is not None for fence in found])
    lower, upper = np.array([(fence.lower, fence.upper) for fence in found if fence]).reshape(-1, 2).T
    unseen = {"no frozen fences (unseen group), so not scored": np.flatnonzero(~seen).tolist()}
    judged = int(np.count_nonzero(np.isfinite(values) & seen[groups.codes]))
    unseen["has no values to judge"] = [] if judged else np.flatnonzero(seen).tolist()
    batch = np.flatnonzero(seen), FrozenFit(lower, upper, threshold)
    return GroupFits([batch] if seen.any() else [], unseen, judged, True, decimals_of(values))
