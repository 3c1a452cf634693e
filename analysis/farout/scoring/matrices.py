"""A column's values as the matrices that column methods take: a sorted row for each group."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from farout.arrays import BLOCK, Bools, Floats, Ints
from farout.table.groups import Groups

Part = tuple[Ints, Floats]  # some groups, and their values
LONG = 4096  # values; fewer are sorted as quickly as they are partitioned


def sorted_groups(values: Floats, groups: Groups, only: Sequence[float] = ()) -> Iterator[Part]:
    """For each number of finite values, the groups that have so many, and those values sorted.

    With `only`, no more than the ends and those quantiles are sure to be in place.
    """
    arranged = groups.layout.arranged(values)
    by_count = defaultdict(list)
    for run in groups.layout.runs:
        matrix = arranged[run.span].reshape(len(run.groups), run.size)
        if only and run.size > LONG and np.isfinite([matrix.min(), matrix.max()]).all():
            _put_in_place(matrix, only)
        else:
            matrix.sort()  # gaps go last
        counts = np.full(len(matrix), run.size)
        if not np.isfinite(matrix[:, [0, -1]]).all():
            if np.isneginf(matrix[:, 0]).any():
                matrix[np.isinf(matrix)] = np.nan
                matrix.sort()
            counts = count_below(matrix, np.full(len(matrix), np.inf))
        distinct = set(counts.tolist())
        for count in distinct - {0}:
            these = slice(None) if len(distinct) == 1 else counts == count
            by_count[count].append((run.groups[these], matrix[these, :count]))
    for parts in by_count.values():
        members, matrices = zip(*parts, strict=True)
        yield parts[0] if len(parts) == 1 else (np.concatenate(members), np.concatenate(matrices))


def count_below(matrix: Floats, limits: Floats) -> Ints:
    """How many values of each sorted row lie below that row's limit."""
    if matrix.shape[1] > 1024:
        return np.array([row.searchsorted(limit) for row, limit in zip(matrix, limits, strict=True)])
    return np.asarray(np.count_nonzero(matrix < limits[:, None], axis=1))


def _put_in_place(matrix: Floats, quantiles: Sequence[float]) -> None:
    # One rank at a time, since NumPy's fast selection takes no more.
    start, each = 0, np.arange(len(matrix))
    for stop in (*(int(share * (matrix.shape[1] - 1)) + 1 for share in quantiles), matrix.shape[1]):
        rest = matrix[:, start:]
        if stop < matrix.shape[1]:
            rest.partition(stop - 1 - start)
        else:
            highest = rest.argmax(axis=1)
            rest[:, -1], rest[each, highest] = rest[each, highest], rest[:, -1].copy()
        lowest = rest[:, : stop - 1 - start].argmin(axis=1)
        rest[:, 0], rest[each, lowest] = rest[each, lowest], rest[:, 0].copy()
        start = stop


def padded(parts: Iterable[Part]) -> Iterator[Part]:
    """Small matrices whose widths are within a factor of two, as one."""
    by_width = defaultdict(list)
    for members, matrix in parts:
        if matrix.size > BLOCK // 4:
            yield members, matrix
        else:
            by_width[matrix.shape[1].bit_length()].append((members, matrix))
    for similar in by_width.values():
        members = np.concatenate([some for some, _ in similar])
        filled, start = np.full((len(members), max(matrix.shape[1] for _, matrix in similar)), np.inf), 0
        for _, matrix in similar:
            filled[start : start + len(matrix), : matrix.shape[1]] = matrix
            start += len(matrix)
        yield members, filled


def nothing_to_judge(matrix: Floats, fewest: int) -> tuple[str, Bools]:
    """Why no method can find anything in some of these groups of equal size, and in which."""
    if matrix.shape[1] < fewest:
        return f"too few values to judge (under {fewest}), so not scored", np.ones(len(matrix), bool)
    constant = (matrix[:, 0] == matrix[:, -1]) & (fewest > 1)
    if constant.any():
        constant &= matrix.min(axis=1) == matrix.max(axis=1)
    return "every value is the same, so none stands out", constant
