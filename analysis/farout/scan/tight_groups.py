"""A value far from the others of its group, where groups are tight: one bad replicate among three."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from farout.arrays import Floats, Ints
from farout.findings import Finding
from farout.scan.cells import compressed, texts
from farout.scan.check import Check, needs_no_fit
from farout.scan.dependency import FEWEST_PAIRS, alike_pairs
from farout.scan.scan import LOWEST_KEPT, THRESHOLD, Scan
from farout.scoring.suspects import Suspects
from farout.table import Table
from farout.table.buffers import factorized
from farout.wording import count, number

LONGEST = 1 << 22  # rows, which are sorted in memory
WIDEST = 100  # columns
TIGHT = 0.15  # of the difference between unrelated rows: the most that two rows of a group usually have
FEWEST, MOST = 3, 50  # rows in a group. A larger one shows in the sample from which `context` learns
USUAL = 0.9  # the quantile of the misses that is their usual size
FAR = 6  # times that, or times the group's own next largest miss


def find(scan: Scan) -> Iterator[Suspects]:
    if scan.table.rows > LONGEST:
        return
    with np.errstate(all="ignore"):
        found = [_misses(scan, column, *how) for column, how in _tightest_groups(scan).items()]
    yield from found


def _tightest_groups(scan: Scan) -> dict[str, tuple[str, bool]]:
    """For each measurement that has tight groups: their column, and whether it is compared by ratios."""
    columns, series = scan.columns, scan.timeline.groups.by if scan.timeline else ()
    names = [name for name in columns.measures if name in scan.judged and name not in columns.periods][
        :WIDEST
    ]
    groupings = [name for name in (*scan.categories, *scan.keys, *columns.numbered) if name not in series]
    values = np.array([scan.values(name, scan.sample) for name in names] if groupings else [])
    best: dict[str, tuple[float, str, bool]] = {}
    for grouping in sorted(groupings)[:WIDEST] if names else ():
        firsts, seconds = alike_pairs(scan.values(grouping, scan.sample))
        for name, line in zip(names, values, strict=True):
            known = np.isfinite(line[firsts] + line[seconds])
            if known.sum() < FEWEST_PAIRS:
                continue
            pairs = np.array([line[firsts][known], line[seconds][known]])
            for by_ratio in (False, True) if (pairs > 0).all() else (False,):
                first, second = np.log(pairs) if by_ratio else pairs
                within = np.sort(np.abs(first - second))
                by_chance = np.sort(np.abs(first - np.roll(second, len(second) // 2)))
                median, wide = within[len(within) // 2], within[int(USUAL * len(within))]
                # The better scale is the one on which all groups are about equally tight.
                looseness = wide / by_chance[int(USUAL * len(within))]
                if 0 < median < TIGHT * by_chance[len(within) // 2] and wide < FAR * median:
                    best[name] = min(
                        best.get(name, (np.inf, "", False)), (looseness * wide / median, grouping, by_ratio)
                    )
    return {name: (grouping, by_ratio) for name, (_, grouping, by_ratio) in best.items()}


def _misses(scan: Scan, column: str, grouping: str, by_ratio: bool) -> Suspects:
    every = slice(0, scan.table.rows)
    values, groups = scan.measures[column].all_trusted, scan.values(grouping, every)
    scaled = np.log(values) if by_ratio else values
    rows = np.flatnonzero(np.isfinite(scaled + groups))
    _, codes = factorized(groups[rows])
    sizes = np.bincount(codes)
    if not len(rows := rows[((sizes >= FEWEST) & (sizes <= MOST))[codes]]):
        return Suspects.none(0)
    rows = rows[np.lexsort((scaled[rows], groups[rows]))]
    starts = np.flatnonzero(np.diff(groups[rows], prepend=np.nan) != 0)
    sizes = np.diff(starts, append=len(rows))
    own, size = scaled[rows], sizes.repeat(sizes)
    medians = ((own[starts + (sizes - 1) // 2] + own[starts + sizes // 2]) / 2).repeat(sizes)
    misses = np.abs(own - medians)
    usual = np.quantile(misses[misses > 0], USUAL) if misses.any() else np.inf
    # A group that is wide by itself, as a large country is, is judged by its own width.
    by_miss = np.lexsort((misses, np.arange(len(starts)).repeat(sizes)))
    widths = misses[by_miss][starts + (sizes - 1) * 3 // 4].repeat(sizes)
    scores = compressed(THRESHOLD * misses / (FAR * np.maximum(usual, widths)))
    kept = np.flatnonzero(scores > LOWEST_KEPT)
    kept = kept[np.argsort(rows[kept])]
    expected = np.exp(medians[kept]) if by_ratio else medians[kept]
    describe = partial(_describe, scan.table, column, values, grouping, expected, size[kept])
    return Suspects(column, rows[kept], scores[kept], describe)


def _describe(
    table: Table,
    column: str,
    values: Floats,
    grouping: str,
    expected: Floats,
    sizes: Ints,
    rows: Ints,
    places: Ints,
) -> list[Finding]:
    found = []
    cells = (
        values[rows].tolist(),
        texts(table, rows, grouping),
        expected[places].tolist(),
        sizes[places].tolist(),
    )
    for value, group, usual, size in zip(*cells, strict=True):
        others = f"the other {count(size - 1, 'row')} of {grouping} {group}"
        reason = f"{column} is {number(value, 6)}; {others} have about {number(usual)}"
        found.append(Finding.of(column, value, reason, "context", usual, evidence=(grouping,)))
    return found


CHECK = Check(
    kinds=("context",), seeks="values that their row contradicts", fit=needs_no_fit(find), is_general=True
)
