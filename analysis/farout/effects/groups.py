"""What the flagged rows do to the mean and spread of each group."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from farout.arrays import Bools, Floats, blocks
from farout.table.groups import Groups


class GroupImpact(NamedTuple):
    """A column's mean and population standard deviation in one group, with and without the flagged rows."""

    column: str
    group: tuple[str, ...]
    count: int  # type: ignore[assignment]
    flagged: int
    mean: float
    sd: float
    mean_without: float
    sd_without: float


def group_impacts(
    column: str, values: Floats, groups: Groups, flagged: Bools, *, ranked: bool = False
) -> Iterator[GroupImpact]:
    """Of each group that has a value. If `ranked`, those with the most flagged rows come first."""
    counts, means, sds = _moments(values, groups, np.broadcast_to(False, len(values)))
    kept, *without = _moments(values, groups, flagged)
    order = np.argsort(kept - counts, kind="stable") if ranked else np.arange(groups.count)
    for group in order[counts[order] > 0].tolist():
        sizes = int(counts[group]), int(counts[group] - kept[group])
        moments = (float(each[group]) for each in (means, sds, *without))
        yield GroupImpact(column, groups.labels(group), *sizes, *moments)


def _moments(values: Floats, groups: Groups, without: Bools) -> tuple[Floats, Floats, Floats]:
    def sums(power: int, centres: Floats) -> Floats:
        total = np.zeros(groups.count)
        for block in blocks(len(values), 1 << 20):
            wanted = np.isfinite(values[block]) & ~without[block]
            codes = groups.codes[block][wanted]
            total += np.bincount(codes, (values[block][wanted] - centres[codes]) ** power, groups.count)
        return total

    with np.errstate(invalid="ignore", over="ignore"):
        counts = sums(0, zeros := np.zeros(groups.count))
        means = sums(1, zeros) / counts
        return counts, means, np.sqrt(sums(2, means) / counts)
