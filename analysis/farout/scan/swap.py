"""Two numbers of a row that have changed places."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from farout.arrays import Floats, Ints, blocks
from farout.findings import Cause, Finding
from farout.scan.check import Check, Finder
from farout.scan.scan import THRESHOLD, Scan
from farout.scoring.suspects import Suspects
from farout.wording import number

FEWEST = 20  # different values in a column
LOOKED_AT = 2048  # rows
WIDEST = 100  # columns
OUTER = 0.1  # of a column, at each end. The distance from the median to there is the unit of the rest
FAR, ODD = 4, 1.8  # as one of the two cells must be, and the other
PER_TENFOLD = 2  # of the rows, is added to FAR, as a longer table has rarer true values
ORDINARY = 1.8  # as both must be, once exchanged


class Spreads(NamedTuple):
    """For each column, on a scale that is logarithmic for amounts."""

    names: Sequence[str]
    far: float
    knees: Floats  # of asinh, under which the scale is plain
    low: Floats
    middle: Floats
    high: Floats

    def distance(self, values: Floats, columns: Ints) -> Floats:
        """Of each value from the median of a column, signed."""
        offset = np.arcsinh(values / self.knees[columns]) - self.middle[columns]
        ends = np.where(offset > 0, self.high[columns], 2 * self.middle[columns] - self.low[columns])
        distance: Floats = offset / (ends - self.middle[columns])
        return distance

    def value_at(self, distance: float) -> Floats:
        unit = self.high - self.middle if distance > 0 else self.middle - self.low
        return self.knees * np.sinh(self.middle + distance * unit)


@np.errstate(all="ignore")
def fit(scan: Scan) -> Finder:
    names, quantiles = [], []
    # In a series, two readings may be odd at one moment for one cause.
    serial = scan.timeline.serial if not scan.by_row and scan.timeline else ()
    for name in sorted({*scan.columns.measures} - {*serial})[:WIDEST]:
        values = scan.measures[name].trusted(scan.sample[:LOOKED_AT])
        values = np.sort(values[np.isfinite(values)])
        if np.count_nonzero(np.diff(values)) >= FEWEST:
            own = values[(np.array([OUTER, 0.5, 1 - OUTER]) * len(values)).astype(int)]
            if own[0] < own[1] < own[2]:
                names.append(name)
                quantiles.append(own)
    low, middle, high = np.reshape(quantiles, (-1, 3)).T
    far = FAR + PER_TENFOLD * max(np.log10(scan.table.rows / LOOKED_AT), 0)
    knees = np.where(low > 0, low / 10, (high - low) / 4)
    return partial(
        _find, Spreads(names, far, knees, *(np.arcsinh(own / knees) for own in (low, middle, high)))
    )


def _find(spreads: Spreads, scan: Scan) -> Iterator[Suspects]:
    if len(spreads.names) < 2:
        return
    with np.errstate(all="ignore"):
        rows, firsts, seconds = np.hstack([_swaps(spreads, scan, block) for block in blocks(scan.table.rows)])
    yield Suspects.none(0)
    for pair in sorted({*zip(firsts.tolist(), seconds.tolist(), strict=True)}):
        own, names = (
            rows[(firsts == pair[0]) & (seconds == pair[1])],
            [spreads.names[place] for place in pair],
        )
        cause = Cause(f"{names[0]} and {names[1]} have changed places", "exchange them", is_shared=True)
        for name, other in (names, names[::-1]):
            describe = partial(
                _describe, name, scan.measures[name].values, other, scan.measures[other].values
            )
            yield Suspects(name, own, np.full(len(own), 2 * THRESHOLD), describe, against=other, cause=cause)


def _swaps(spreads: Spreads, scan: Scan, block: slice) -> Ints:
    """Three lines: the rows, and the two columns of each."""
    columns = [scan.measures[name].trusted(block) for name in spreads.names]
    is_far = np.zeros(block.stop - block.start, bool)
    for values, low, high in zip(
        columns, spreads.value_at(-spreads.far), spreads.value_at(spreads.far), strict=True
    ):
        is_far |= (values < low) | (values > high)
    rows = np.flatnonzero(is_far)
    cells, each = np.array([values[rows] for values in columns]), np.arange(len(columns))[:, None]
    distances = np.nan_to_num(spreads.distance(cells, each), posinf=0, neginf=0)
    worst, places = np.abs(distances).argmax(axis=0), np.arange(len(rows))
    here, there = spreads.distance(cells, worst), spreads.distance(cells[worst, places], each)
    fits = (np.abs(here) < ORDINARY) & (np.abs(there) < ORDINARY) & (np.abs(distances) > ODD)
    other = np.where(fits, np.abs(distances), 0).argmax(axis=0)
    found: Ints = np.array([block.start + rows, np.minimum(worst, other), np.maximum(worst, other)])
    return found[:, fits.any(axis=0)]


def _describe(
    column: str, values: Floats, other: str, others: Floats, rows: Ints, places: Ints
) -> list[Finding]:
    found = []
    for value, meant in zip(values[rows].tolist(), others[rows].tolist(), strict=True):
        reason = (
            f"{column} is {number(value, 6)} and {other} {number(meant, 6)}: each suits the other's column"
        )
        found.append(Finding.of(column, value, reason, "swap", meant, meant, (other,)))
    return found


CHECK = Check(kinds=("swap",), seeks="exchanged cells", fit=fit, by_row=True, voids=True)
