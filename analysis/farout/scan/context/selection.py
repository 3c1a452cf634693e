"""Choosing the few terms that predict a column."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from farout.arrays import Bools, Floats
from farout.scan.context.terms import CAP, Term

MOST_TERMS = 4
DEPENDENT = 1e-7  # a term with no more of its variance left adds nothing to those before it
CLOSE = 0.9  # a correlation


class Relative(NamedTuple):
    term: Term
    correlation: float


def closest_relatives(centred: Floats, terms: Sequence[Term]) -> dict[int, Relative]:
    """For each column that has a close one: the column that it follows best, on the log scale."""
    lines = [line for line, term in enumerate(terms) if (term.kind, term.scale) == ("value", 1)]
    correlations = np.nan_to_num(np.atleast_2d(np.corrcoef(centred[lines])))
    np.fill_diagonal(correlations, 0)
    return {
        column: Relative(terms[lines[other]], float(correlations[column, other]))
        for column, other in enumerate(np.abs(correlations).argmax(axis=1).tolist())
        if abs(correlations[column, other]) > CLOSE
    }


def capped(matrix: Floats) -> Floats:
    """Terms as `forward_selection` takes them: centred, with far values capped and gaps at the mean."""
    matrix = matrix.clip(-CAP, CAP)
    known = ~np.isnan(matrix)
    means = np.sum(matrix, axis=1, where=known) / np.maximum(known.sum(axis=1), 1)
    return np.where(known, matrix - means[:, None], 0)


def forward_selection(terms: Floats, target: int, allowed: Bools) -> list[int]:
    """Add the term that explains most of what is left, while it pays by the extended BIC."""
    count, rows = terms.shape
    price = 2 * math.log(count) + math.log(rows)
    factor = terms.sum(axis=1)[None] / math.sqrt(rows)  # rows of a Cholesky factor; this is the intercept's
    whole = np.einsum("ij,ij->i", terms, terms) - factor[0] ** 2
    left, shared = whole.copy(), terms @ terms[target] - factor[0] * factor[0, target]
    chosen: list[int] = []
    while len(chosen) < MOST_TERMS and left[target] > DEPENDENT * whole[target]:
        gains = np.where(allowed & (left > DEPENDENT * (whole + 1)), shared**2 / left, 0)
        best = int(gains.argmax())
        if -rows * math.log(max(1 - gains[best] / left[target], DEPENDENT)) < price:
            break
        line = (terms @ terms[best] - factor[:, best] @ factor) / math.sqrt(left[best])
        factor, left, shared = np.vstack([factor, line]), left - line**2, shared - line * line[target]
        chosen.append(best)
    return chosen
