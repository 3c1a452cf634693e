"""Values far from the rest of their column: `auto`, on what is left once codes are set aside."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from farout.methods.auto import method as auto
from farout.scan.check import Check, Finder
from farout.scan.scan import Scan
from farout.scoring.columns import GroupFits, ScoredColumn


def fit(scan: Scan) -> Finder:
    measures = {name: measure for name, measure in scan.measures.items() if name in scan.judged}
    values = {name: measure.all_trusted for name, measure in measures.items()}
    fits = auto.METHOD.fit_columns(values, scan.groups, replace(scan.spec, method="auto"))
    return partial(_find, {name: own.excluding(_nearest_wrong(scan, name)) for name, own in fits.items()})


def _nearest_wrong(scan: Scan, column: str) -> list[float]:
    """The values that the fences must leave out: each code, and the ends of any crowd."""
    values = scan.measures[column].values
    codes, crowds = (values[scan.flagged(column, [kind])] for kind in ("code", "extreme"))
    if not len(crowds):
        return list(np.unique(codes).tolist())
    is_high = crowds > np.nanmedian(values[scan.sample])
    return [
        *np.unique(codes).tolist(),
        *np.sort(crowds[is_high])[:1].tolist(),
        *np.sort(crowds[~is_high])[-1:].tolist(),
    ]


def _find(fits: Mapping[str, GroupFits], scan: Scan) -> Iterator[ScoredColumn]:
    for name, own in fits.items():
        yield ScoredColumn(name, scan.measures[name].all_trusted, scan.groups, own)


CHECK = Check(kinds=("extreme",), seeks="values far from their column", fit=fit, by_row=True, is_general=True)
