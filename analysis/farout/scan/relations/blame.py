"""Which cell of a row is the one that breaks its rules."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from farout.arrays import Bools, Floats, Ints
from farout.scan.error_model import Marginal
from farout.scan.relations.rule import Rule

DECISIVE = 10.0  # log odds that another check's flag, or another rule, is worth
EVIDENT = 3.0  # log odds against the next likeliest cell
DERIVED = 2.0  # log odds that the result of a formula is wrong, and not one of its terms


class Breaks(NamedTuple):
    rule: Rule
    rows: Ints
    excess: Floats
    judged: int


def blame(
    broken: Sequence[Breaks],
    rules: Sequence[Rule],
    rows: Ints,
    values: Floats,
    flagged: Bools,
    surveyed: Floats,
) -> Iterator[tuple[Breaks, int, Ints, Floats, Bools]]:
    """A rule, a column, the rows where that is to blame, its right values, and where the choice is evident.

    `rows` are all that break something; `values` and `flagged` are theirs, with a line for each column.
    """
    marginal = cache(lambda column: Marginal.of(surveyed[column]))
    # A cell is more suspect for each rule that it breaks, and is vouched for by a formula that holds.
    suspicion = np.zeros(values.shape)
    for rule in rules:
        if not np.isnan(rule.implied(values)).all():
            suspicion[rule.columns] -= DECISIVE * (rule.excess(values) <= 0)
    for breaks in broken:
        suspicion[np.ix_(breaks.rule.columns, rows.searchsorted(breaks.rows))] += DECISIVE
    blamed = np.zeros(values.shape, bool)
    for breaks in broken:
        columns, places = breaks.rule.columns, rows.searchsorted(breaks.rows)
        places = places[~blamed[columns][:, places].any(axis=0)]  # one error is one finding
        implied = breaks.rule.implied(values[:, places])
        odds = suspicion[columns][:, places]
        for line, column in enumerate(columns.tolist()):
            odds[line] += _guilt(values[column, places], implied[line], marginal(column))
        # Another check's flag tells which cell is wrong only where the miss is large for that cell's column.
        spreads = np.array([marginal(column).spread for column in columns.tolist()])
        is_slight = np.abs(values[columns][:, places] - implied) < spreads[:, None]
        leaning = DECISIVE * (flagged[columns][:, places] & ~is_slight)
        leaning[-1] += DERIVED
        worst = (odds + leaning).argmax(axis=0)
        is_evident = odds[worst, np.arange(len(places))] - np.sort(odds, axis=0)[-2:][0] > EVIDENT
        for line in np.unique(worst).tolist():
            own, column = worst == line, int(columns[line])
            blamed[column, places[own]] = True
            expected = _tidy(implied[line, own], marginal(column).step)
            yield breaks, column, rows[places[own]], expected, is_evident[own]


def _guilt(values: Floats, implied: Floats, column: Marginal) -> Floats:
    """How much better the implied value suits the column than the one that is there."""
    density = np.where(np.isnan(implied), 1 / column.spread, column.density(implied))
    is_impossible = (implied < -column.step) & (column.ordered[0] >= 0)
    guilt: Floats = np.log(density / column.density(values)) - DECISIVE * is_impossible
    return guilt


def _tidy(values: Floats, step: float) -> Floats:
    return np.round(values, max(-int(np.floor(np.log10(step) + 1e-6)), 0)) + 0.0
