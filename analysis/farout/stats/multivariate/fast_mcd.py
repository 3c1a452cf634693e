"""The search for the half of the rows with the smallest covariance determinant.

FAST-MCD (Rousseeuw and Van Driessen, 1999), with many starts advanced at once as stacked arrays.
"""

import numpy as np

from farout.arrays import Floats, blocks
from farout.stats.multivariate.ellipsoid import Ellipsoid
from farout.work import advance

STARTS = 500
FINALISTS = 10
SETTLED = 1e-4  # in a large table, a step that gains less for each column is the last
FIRST_ROWS = 300  # every start is tried on this many rows
FINAL_ROWS = 1500  # and the finalists on this many
STACK = 1 << 17  # values in one stack of starts


def half_size(rows: int, columns: int) -> int:
    return (rows + columns + 1) // 2


def tightest_half(scaled: Floats, seed: int) -> Ellipsoid:
    rows, columns = scaled.shape
    random = np.random.default_rng(seed)
    drawn = scaled[random.choice(rows, min(rows, max(FINAL_ROWS, 20 * columns)), replace=False)]
    first = drawn[: max(FIRST_ROWS, 5 * columns)]

    # With many columns a random start is seldom free of outliers, and costs more: fewer are worth trying.
    starts = max(STARTS * 10**2 // max(columns, 10) ** 2, FINALISTS)
    picks = random.random((starts, len(first))).argpartition(columns, axis=1)[:, : columns + 1]
    picks[0] = np.abs(first).sum(axis=1).argpartition(columns)[: columns + 1]  # the rows nearest the median
    tried = []
    for stack in blocks(starts, max(STACK // first.size, 1)):
        advance("Searching for the tightest half", stack.start / starts)
        tried.append(_concentrate(Ellipsoid.around(first[picks[stack]]), first, steps=3))
    every = Ellipsoid(
        np.concatenate([fit.centre for fit in tried]), np.concatenate([fit.root for fit in tried])
    )

    finalists = _best(every, min(FINALISTS, starts // 5))
    if rows > len(drawn):
        best = _best(_concentrate(finalists, drawn, steps=3), 1)
        best = _concentrate(best, scaled, steps=50, enough=SETTLED * columns)
    else:
        best = _best(_concentrate(finalists, drawn, steps=50), 1)
    return Ellipsoid(best.centre[0], best.root[0])


def _best(stack: Ellipsoid, how_many: int) -> Ellipsoid:
    order = np.argsort(stack.log_determinant, kind="stable")[:how_many]
    return Ellipsoid(stack.centre[order], stack.root[order])


def _concentrate(stack: Ellipsoid, rows: Floats, steps: int, enough: float = 1e-9) -> Ellipsoid:
    """Refit each ellipsoid to its nearest half of the rows, which never raises the determinant."""
    half = half_size(*rows.shape)
    for _ in range(steps):
        before = stack.log_determinant
        nearest = stack.squared_distances(rows).argpartition(half - 1, axis=1)[:, :half]
        stack = Ellipsoid.around(rows.take(nearest, axis=0))
        if np.abs(before - stack.log_determinant).max() < enough:
            break
    return stack
