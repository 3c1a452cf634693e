"""The search for the half of the rows with the smallest covariance determinant.

FAST-MCD (Rousseeuw and Van Driessen, 1999), with many starts advanced at once as stacked arrays.
"""

import numpy as np

from farout.arrays import Floats, Ints, blocks
from farout.methods.rowwise.ellipsoid import Ellipsoid
from farout.work import advance

STARTS = 500
FINALISTS = 10
SETTLED = 1e-4  # in a large table, a step that gains less for each column is the last
FIRST_ROWS = 300  # every start is tried on this many rows
FINAL_ROWS = 1500  # and the finalists on this many
AT_ONCE = 1 << 17  # values, over all the starts that advance together


def half_size(rows: int, columns: int) -> int:
    return (rows + columns + 1) // 2


def tightest_half(scaled: Floats, seed: int, starts: int = STARTS) -> Ellipsoid:
    _, rows, columns = scaled.shape
    random = np.random.default_rng(seed)
    drawn = scaled[:, random.choice(rows, min(rows, max(FINAL_ROWS, 20 * columns)), replace=False)]
    first = drawn[:, : max(FIRST_ROWS, 5 * columns)]

    # With many columns a random start is seldom free of outliers, and costs more: fewer are worth trying.
    starts = max(starts * 10**2 // max(columns, 10) ** 2, FINALISTS)
    picks = random.random((starts, 1, first.shape[1])).argpartition(columns)[..., : columns + 1]
    picks = picks.repeat(len(scaled), axis=1)
    picks[0] = np.abs(first).sum(axis=2).argpartition(columns)[:, : columns + 1]  # those nearest the median
    tried = []
    for some in blocks(starts, max(AT_ONCE // first.size, 1)):
        advance("Searching for the tightest half", some.start / starts)
        tried.append(_concentrate(_around(first, picks[some]), first, steps=3))
    every = Ellipsoid(
        np.concatenate([fit.centre for fit in tried]), np.concatenate([fit.root for fit in tried])
    )

    finalists = _best(every, min(FINALISTS, starts // 5))
    if rows > drawn.shape[1]:
        best = _best(_concentrate(finalists, drawn, steps=3), 1)
        best = _concentrate(best, scaled, steps=50, enough=SETTLED * columns)
    else:
        best = _best(_concentrate(finalists, drawn, steps=50), 1)
    return Ellipsoid(best.centre[0], best.root[0])


def _around(stack: Floats, picks: Ints) -> Ellipsoid:
    """An ellipsoid for each start and table, from the rows that it picks."""
    tables, rows, columns = stack.shape
    return Ellipsoid.around(
        stack.reshape(-1, columns).take(picks + rows * np.arange(tables)[:, None], axis=0)
    )


def _best(fits: Ellipsoid, how_many: int) -> Ellipsoid:
    order = np.argsort(fits.log_determinant, axis=0, kind="stable")[:how_many]
    tables = np.arange(order.shape[1])
    return Ellipsoid(fits.centre[order, tables], fits.root[order, tables])


def _concentrate(fits: Ellipsoid, stack: Floats, steps: int, enough: float = 1e-9) -> Ellipsoid:
    """Refit each ellipsoid to its nearest half of the rows, which never raises the determinant."""
    half, stack = half_size(*stack.shape[1:]), np.ascontiguousarray(stack)
    for _ in range(steps):
        before = fits.log_determinant
        fits = _around(stack, fits.squared_distances(stack).argpartition(half - 1)[..., :half])
        if np.abs(before - fits.log_determinant).max() < enough:
            break
    return fits
