"""Values far from the rest of their column: `auto`, on what is left once codes are set aside."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from farout.arrays import Floats, Ints, distinct, no_rows, with_gaps
from farout.methods.auto import method as auto
from farout.scan.check import Check, Finder
from farout.scan.scan import Scan
from farout.scoring.columns import GroupFits, ScoredColumn

CLEAR, CLEAR_RATIO = 0.15, 2.5  # of the range of some values; and times below the least of some amounts
FEWEST, MOSTLY = 3, 2 / 3  # errors, and their share of the outermost values, that condemn the rest of those


def fit(scan: Scan) -> Finder:
    return partial(scorers, _fences(scan, {name: no_rows() for name in _judged(scan)}))


def refitted(scan: Scan, strays: Mapping[str, Ints]) -> dict[str, GroupFits]:
    """New fences for the columns in which errors that a later check has found lie beyond all other values."""
    outermost = {
        name: _outermost(scan.measures[name].all_trusted, rows)
        for name, rows in strays.items()
        if len(rows) and name in _judged(scan)
    }
    wrong = {
        name: np.append(rows, scan.flagged(name, ["extreme"]))
        for name, rows in outermost.items()
        if len(rows)
    }
    return _fences(scan, wrong) if wrong and not scan.spec.by else {}


def scorers(fits: Mapping[str, GroupFits], scan: Scan) -> Iterator[ScoredColumn]:
    for name, own in fits.items():
        yield ScoredColumn(name, _unexplained(scan, name), scan.groups, own, kind="extreme")


def far_rows(scan: Scan, column: str) -> Ints:
    """Those that are flagged for lying beyond the column's fences, with a finite value."""
    rows = scan.flagged(column, ["extreme"])
    return rows[np.isfinite(scan.measures[column].measured(rows))]


def _judged(scan: Scan) -> list[str]:
    return [name for name in scan.measures if name in scan.judged]


def _unexplained(scan: Scan, column: str) -> Floats:
    """The column without the cells that another check has a reason for."""
    measure = scan.measures[column]
    if not len(far := far_rows(scan, column)):
        return measure.all_trusted
    return with_gaps(measure.values, np.setdiff1d(measure.aside, far))


def _outermost(values: Floats, rows: Ints) -> Ints:
    """Those of the rows, and of any amid them, whose values lie clearly beyond all the others."""
    if len(rows) >= FEWEST:
        rows = distinct(rows, _lowest_if_mostly(values, rows), _lowest_if_mostly(-values, rows))
    others = with_gaps(values, rows)
    low, high = np.fmin.reduce(others), np.fmax.reduce(others)
    margin, own = CLEAR * (high - low), values[rows]
    return rows.compress(
        (own < (max(low - margin, low / CLEAR_RATIO) if low > 0 else low - margin)) | (own > high + margin)
    )


def _lowest_if_mostly(values: Floats, rows: Ints) -> Ints:
    """The rows of the lowest values, as far up as most are among these. The rest can be no better."""
    lowest = np.argpartition(values, min(2 * len(rows), len(values) - 1))[: 2 * len(rows)]
    lowest = lowest[np.argsort(values[lowest])]
    is_known = np.isin(lowest, rows)
    ends = np.flatnonzero(is_known & (is_known.cumsum() >= MOSTLY * np.arange(1, len(lowest) + 1)))
    return lowest[: ends.max(initial=-1) + 1]


def _fences(scan: Scan, wrong: Mapping[str, Ints]) -> dict[str, GroupFits]:
    """Fitted without these rows, and drawn in to leave out them, each code and each crowd."""
    spec = replace(scan.spec, method="auto", params={"among": len(_judged(scan)) or 1, **scan.spec.params})
    columns = {name: with_gaps(scan.measures[name].all_trusted, rows) for name, rows in wrong.items()}
    fits = auto.METHOD.fit_columns(columns, scan.groups, spec)
    for name, rows in wrong.items():
        values = scan.measures[name].values
        far = values[np.append(rows, scan.flagged(name, ["extreme"]))]
        is_high = far > np.nanmedian(values[scan.sample]) if len(far) else far > 0
        nearest = [*np.sort(far[is_high])[:1].tolist(), *np.sort(far[~is_high])[-1:].tolist()]
        fits[name] = fits[name].excluding(np.unique(values[scan.flagged(name, ["code"])]).tolist(), nearest)
    return fits


CHECK = Check(kinds=("extreme",), seeks="values far from their column", fit=fit, by_row=True, is_general=True)
