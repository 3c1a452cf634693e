"""Differences between columns, which show a break that is lost among the columns' own values."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product

import numpy as np

from farout.arrays import Floats, Ints
from farout.table.times import DAY, HOUR, MINUTE
from farout.views.chart.axis import Dimension

Combine = Callable[[Floats], Floats]  # of a matrix with a line for each column
MOST_SIGNED = 6  # terms
MOSTLY = 0.9  # of the rows obey a relation
CLOSE = 0.01  # of a column's usual size: a formula that misses by less holds, but for rounding
_UNITS = {"years": 365.25 * DAY, "days": DAY, "hours": HOUR, "minutes": MINUTE}


def duration(start: Dimension, end: Dimension, sample: Ints) -> Dimension:
    lengths = np.nan_to_num(end.of(sample) - start.of(sample))
    if np.median(lengths) < 0:
        start, end = end, start
    long = np.quantile(np.abs(lengths), MOSTLY)
    unit = next((unit for unit, size in _UNITS.items() if long > 3 * size), "minutes")
    title = f"{unit} from {start.title} to {end.title}"
    return _combined(title, lambda values: (values[0] - values[1]) / _UNITS[unit], [end, start])


def remainder(own: Dimension, others: Sequence[Dimension], sample: Ints) -> Dimension | None:
    """A column less what the others make it, if they do by a sum or a product."""
    columns = [own, *others]
    values = np.array([column.of(sample) for column in columns])
    values = values[:, np.isfinite(values).all(axis=0)]
    if not values.size:
        return None
    with np.errstate(all="ignore"):
        formulas = _formulas(others)
        misses = {
            name: np.abs(less(values)) / np.maximum(np.abs(values[0]), 1e-300)
            for name, less in formulas.items()
        }
        formula = min(misses, key=lambda name: float(np.mean(np.fmin(misses[name], CLOSE))))
        if np.mean(misses[formula] <= CLOSE) >= MOSTLY:
            return _combined(f"{own.title} less {formula}", formulas[formula], columns)
    return None


def excess(own: Dimension, other: Dimension, sample: Ints, row: int) -> Dimension | None:
    """A column less another, if this row has them in the other order than most."""
    gap = _combined(f"{own.title} less {other.title}", partial(_less_sum, np.ones(1)), [own, other])
    with np.errstate(all="ignore"):
        side = np.sign((gap.before or gap.of)(np.array([row])))
        return gap if np.mean(np.sign(gap.of(sample)) == side) < 1 - MOSTLY else None


def _formulas(terms: Sequence[Dimension]) -> dict[str, Combine]:
    """The sum, with any signs if there are few terms, and the product."""
    names, formulas = [term.title for term in terms], dict[str, Combine]()
    for signs in product("+−" if len(names) <= MOST_SIGNED else "+", repeat=len(names)):
        text = " ".join(f"{sign} {name}" for sign, name in zip(signs, names, strict=True)).removeprefix("+ ")
        formulas[text] = partial(_less_sum, np.where(np.array(signs) == "+", 1.0, -1.0))
    formulas.setdefault(" × ".join(names), lambda values: values[0] - values[1:].prod(axis=0))
    return {f"({text})" if len(names) > 1 else text: less for text, less in formulas.items()}


def _less_sum(signs: Floats, values: Floats) -> Floats:
    """Differences that come only from the rounding of floats are 0."""
    less = values[0] - signs @ values[1:]
    return np.where(np.abs(less) < 1e-12 * np.abs(values[0]), 0, less)


def _combined(title: str, combine: Combine, parts: Sequence[Dimension]) -> Dimension:
    return Dimension(
        title,
        lambda rows: combine(np.array([part.of(rows) for part in parts])),
        before=lambda rows: combine(np.array([(part.before or part.of)(rows) for part in parts])),
    )
