"""Values that are far from their column because another says so: a product, a currency, a large lake."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

import numpy as np

from farout.arrays import Bools, Floats, Ints, count_codes, no_rows
from farout.methods.auto import method as auto
from farout.scan.check import Check, Finder
from farout.scan.extreme import far_rows
from farout.scan.scan import THRESHOLD, Scan
from farout.scoring.suspects import Suspects
from farout.table.times import DAY

MOSTLY = 0.8  # of a crowd
CHANCE = 0.01  # that a label's rows fall in a crowd together
LOOKED_AT = 2048  # rows
WITNESSES = 30  # columns
OUTER = 0.01  # the share at one end of another column, in which a crowd must lie
VARIED = 30  # different values
TOO_FEW_TO_FIT = 5  # times their median: among under five values, one that is further from it is far
RELATED = 0.5  # the rank correlation of a column that can bear out a value, or contradict it
COPY = 0.3  # a column that is in one ratio to another in this share of the rows is no second witness


def is_subpopulation(scan: Scan, column: str, rows: Ints) -> bool:
    """Whether another column tells these rows from the rest."""
    return len(rows) > 1 and (is_labelled(scan, rows, column) or _by_numbers(scan, column, rows))


def is_labelled(scan: Scan, rows: Ints, column: str = "") -> bool:
    return len(rows) > 1 and bool(_by_labels(scan, column, rows).mean() >= MOSTLY)


def ordinary_range(values: Floats) -> tuple[float, float]:
    """The range of some finite values, without those that are far even among these."""
    if len(values) < 5:
        middle = np.sort(values)[(len(values) - 1) // 2]
        alike = values[np.abs(values / middle - 1) <= TOO_FEW_TO_FIT] if middle else values[values == 0]
        return float(alike.min()), float(alike.max())
    (low,), (high,) = auto.fit(np.sort(values)[None], {"samples": 1}).bounds(THRESHOLD)
    ordinary = values[(values >= low) & (values <= high)]
    return float(ordinary.min(initial=high)), float(ordinary.max(initial=low))


def _by_labels(scan: Scan, column: str, rows: Ints) -> Bools:
    """Which of these rows are in groups that they mostly fill, by the column that accounts for most."""
    best, share = np.zeros(len(rows), bool), len(rows) / scan.table.rows
    for codes in _groupings(scan, column):
        own = codes[rows]
        members = np.bincount(own)[own]
        # The sample shows of most columns that their groups are far too large, which saves a pass.
        sampled = np.bincount(codes[scan.sample], minlength=own.max() + 1)[own]
        if not ((members > 1) & (8 * members * len(scan.sample) > (sampled - 3) * len(codes))).any():
            continue
        has_value = ~np.isnan(scan.measures[column].values) if column in scan.measures else slice(None)
        sizes = count_codes(codes[has_value], int(codes.max()) + 1)[own]
        # This bounds the log of the chance that so many of a member's fellows are members too.
        fellows, others = (members - 1).clip(1), (sizes - 1).clip(1)
        ways = np.minimum(fellows * np.log(np.e * others / fellows), (sizes - members) * np.log(others))
        chance = ways + (members - 1) * math.log(share)
        is_explained = (2 * members >= sizes) & (chance < math.log(CHANCE))
        best = is_explained if is_explained.sum() > best.sum() else best
    return best


def _groupings(scan: Scan, column: str) -> Iterator[Ints]:
    yield from (labels.codes for labels in scan.labels.values())
    if len(scan.groups.by) > 1:
        yield scan.groups.codes
    for name, seconds in list(scan.dates.items())[:1]:  # a shop may be closed on one day of the week
        if name != column and len(seconds) < 1 << 18:
            yield (np.nan_to_num(seconds // DAY, posinf=0, neginf=0) % 7).astype(np.int8)


@np.errstate(all="ignore")
def _by_numbers(scan: Scan, column: str, rows: Ints) -> bool:
    """Whether another measurement sets these rows apart too, and no related one finds them ordinary."""
    share = len(rows) / scan.table.rows
    rest, rows = scan.sample[:LOOKED_AT], rows[:: len(rows) // LOOKED_AT + 1]
    rest = rest[~np.isin(rest, rows)]
    own, is_borne_out = scan.values(column, rest), False
    for measure in islice(scan.measures.values(), WITNESSES):
        other, theirs = measure.measured(rest), measure.measured(rows)
        known, theirs = np.isfinite(own + other), theirs[~np.isnan(theirs)]
        if column in measure.sources or known.sum() < 10 or len(theirs) < MOSTLY * len(rows):
            continue
        if (
            len(theirs) > 4
            and np.isclose(theirs, np.median(theirs)).mean() >= MOSTLY
            and len(np.unique(other)) > VARIED
        ):
            continue  # one value throughout is a code, and bears out nothing
        ordered = np.sort(other[known])
        below = ordered.searchsorted(theirs) / len(ordered)
        above = 1 - ordered.searchsorted(theirs, "right") / len(ordered)
        outer = 1 - share - OUTER - 1 / len(ordered)
        is_apart = max(np.mean(below > outer), np.mean(above > outer)) >= MOSTLY
        is_ordinary = np.median(np.maximum(below, above)) < MOSTLY - share
        is_related = (is_apart or is_ordinary) and abs(_rank_correlation(own[known], other[known])) > RELATED
        if is_apart and (is_related or len(rows) > 4) and not _is_proportional(own[known], other[known]):
            is_borne_out = True
        elif is_related and is_ordinary:
            return False
    return is_borne_out


def _rank_correlation(first: Floats, second: Floats) -> float:
    ranks = np.array([np.unique(values, return_inverse=True)[1] for values in (first, second)], float)
    return float(np.nan_to_num(np.corrcoef(ranks)[0, 1]))


def _is_proportional(first: Floats, second: Floats) -> bool:
    ratios = np.sort((first / second)[(first != 0) & (second != 0)])
    return bool(len(ratios) and np.mean(np.isclose(ratios, ratios[len(ratios) // 2], 1e-3, 0)) > COPY)


def fit(scan: Scan) -> Finder:
    """Learns the ranges in which a label explains the values that `extreme` and `context` have flagged."""
    return partial(
        _find, [(name, *own) for name in scan.columns.measures for own in _true_ranges(scan, name)]
    )


def _odd_rows(scan: Scan, column: str) -> Ints:
    return np.union1d(far_rows(scan, column), scan.flagged(column, ["context"]))


def _true_ranges(scan: Scan, column: str) -> Iterator[tuple[float, float]]:
    values, far = scan.measures[column].values, _odd_rows(scan, column)
    is_high = values[far] > np.nanmedian(values[scan.sample]) if len(far) else far > 0
    for rows in (far[is_high], far[~is_high]):
        if len(rows) and 2 * (is_true := _by_labels(scan, column, rows)).sum() >= len(rows):
            yield ordinary_range(values[rows[is_true]])


def _find(ranges: Sequence[tuple[str, float, float]], scan: Scan) -> Iterator[Suspects]:
    for column, low, high in ranges:
        values = scan.measures[column].values[far := _odd_rows(scan, column)]
        yield Suspects(column, no_rows(), np.empty(0), explained=far[(values >= low) & (values <= high)])


CHECK = Check(kinds=("extreme",), seeks="values far from their column", fit=fit, by_row=True)
