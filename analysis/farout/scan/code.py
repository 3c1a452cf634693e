"""Stand-ins for "unknown": a far pile in one column, the same value in the others, and the place 0, 0."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from farout.arrays import Ints, rows_between
from farout.methods.auto.codes import coded_rows, fills, piles_in
from farout.methods.auto.piles import Pile
from farout.scan.check import Check, Finder
from farout.scan.crowds.subpopulations import is_subpopulation
from farout.scan.measure import Measure
from farout.scan.scan import Scan
from farout.scoring.codes import Code
from farout.scoring.suspects import Suspects
from farout.table.names import Hint, suggests
from farout.work import over_columns

BEYOND_CHANCE = 4  # standard deviations by which two columns' codes must share more rows than chance gives
APART = 0.5  # spreads between a known code and a column's values, which make it a code there too
MOST_ZEROS = 0.6  # of a column that takes 0 for a code from another


def fit(scan: Scan) -> Finder:
    return partial(_find, list(_piled(scan)))


def _find(codes: Sequence[Code], scan: Scan) -> list[Suspects]:
    return [*_null_island(scan.measures), *(code.cells(scan.measures[code.column].values) for code in codes)]


def _piled(scan: Scan) -> Iterator[Code]:
    columns = {name: measure.values for name, measure in scan.measures.items()}
    piled = over_columns(piles_in, columns.values(), "Checking", scan.table.rows)
    found = dict(zip(columns, piled, strict=True))
    shown: defaultdict[float, dict[str, Ints]] = defaultdict(dict)
    for name, values in columns.items():
        for pile, own in coded_rows(values, found[name], []):
            if pile.is_conventional or not is_subpopulation(scan, name, own):
                shown[pile.value][name] = own
    for code, rows in shown.items():
        piles = {name: pile for name in columns for pile in found[name] if pile.low <= code <= pile.high}
        known = np.unique(np.concatenate(list(rows.values())))
        for name in [name for name in columns if name not in rows]:
            own = rows_between(columns[name], code, code)
            if len(own) and _is_shared(code, piles.get(name), own, known, scan.table.rows):
                rows[name] = own
        for name, own in rows.items():
            held, remoteness = columns[name][own], piles[name].remoteness if name in piles else 0
            yield Code(name, held.min(), held.max(), remoteness, fills(code, len(own), len(rows)))


def _is_shared(code: float, pile: Pile | None, rows: Ints, known: Ints, total: int) -> bool:
    """Whether a value that is a code in the `known` rows of other columns is one in these rows too."""
    both, by_chance = np.count_nonzero(np.isin(rows, known)), len(rows) * len(known) / total
    coincides = both - by_chance > BEYOND_CHANCE * np.sqrt(by_chance * (1 - len(rows) / total))
    if pile is None:  # it lies among the column's values, where 0 is most often true
        return bool(code != 0 and coincides and both > max(len(rows) / 2, 2))
    if code == 0:
        return bool(len(rows) < MOST_ZEROS * total and (coincides or pile.remoteness > APART))
    return bool(coincides or code < 0 or pile.remoteness > APART)


def _null_island(measures: Mapping[str, Measure]) -> Iterator[Suspects]:
    """Only the names tell these from a true pair of zeros, such as a change and its percentage."""
    columns = {name: measure.values for name, measure in measures.items()}
    latitudes, longitudes = (
        [n for n in columns if suggests(n, hint)] for hint in (Hint.LATITUDE, Hint.LONGITUDE)
    )
    for latitude, longitude in zip(latitudes, longitudes, strict=False):
        if latitude != longitude:
            rows = rows_between(columns[latitude], 0, 0)
            rows = rows[columns[longitude][rows] == 0]
            for name in (latitude, longitude) if len(rows) else ():
                yield Code(name, 0, 0, 0, f"{latitude} and {longitude} are both 0").cells(columns[name], rows)


CHECK = Check(
    kinds=("code",), seeks="codes for a missing value", fit=fit, by_row=True, is_needed=True, voids=True
)
