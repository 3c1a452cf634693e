"""How values go wrong: the density of a wrong value, given what the true one was likely to be."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from farout.arrays import Floats

Density = Callable[[Floats], Floats]

# The shares of errors of each kind. Detection changes little with them.
TENFOLD, SWAPPED_DIGITS, WRONG_DIGIT, OTHER_ROW, ZERO, ANYTHING = 0.3, 0.1, 0.2, 0.1, 0.04, 0.26
SLIP_SHARES = np.array([TENFOLD / 2 / 10, TENFOLD / 2 * 10, SWAPPED_DIGITS, *[WRONG_DIGIT / 9] * 9])[:, None]
NORMAL_IQR = 1.349
FEW = 0.1  # the share of fractions that a column of whole numbers may have
EVIDENT = 0.9  # of a value's density as an error, that one slip must explain to be suggested


@dataclass(frozen=True)
class Marginal:
    """A column's values, whatever their rows."""

    ordered: Floats
    spread: float  # a robust standard deviation
    step: float  # the usual gap between neighbouring values, where they are closest
    is_whole: bool  # whether nearly all are whole numbers

    @classmethod
    def of(cls, values: Floats) -> "Marginal":
        """The values must not all be equal."""
        ordered = np.sort(values[~np.isnan(values)])
        low, median, high = ordered[len(ordered) * np.arange(1, 4) // 4]
        gaps = np.sort(np.diff(ordered))
        gaps = gaps[gaps > 0]
        spread = (high - low) / NORMAL_IQR or np.abs(ordered - median).mean()
        fractions = np.count_nonzero(ordered != np.floor(ordered))
        is_whole = bool(fractions < FEW * np.count_nonzero(ordered))  # zeros are whole in any column
        return cls(ordered, float(spread), float(gaps[len(gaps) // 10]), is_whole)

    def density(self, values: Floats) -> Floats:
        """By the distance to the nearest few values on both sides."""
        size, places = len(self.ordered), self.ordered.searchsorted(values)
        reach = max(3, int(size**0.5 / 2))
        low, high = np.maximum(places - reach, 0), np.minimum(places + reach, size - 1)
        radius = np.maximum(np.abs(self.ordered[[low, high]] - values).max(axis=0), self.step)
        density: Floats = (high - low) / size / (2 * radius)
        return density

    def share(self, values: Floats) -> Floats:
        """The share of the other values that equal each of these."""
        equal = self.ordered.searchsorted(values, "right") - self.ordered.searchsorted(values)
        return (equal - 1) / len(self.ordered)

    def piles(self, share: float) -> Floats:
        """The values that have at least this share of the column. Each spans one of a few quantiles."""
        tried = self.ordered[:: max(int(share * len(self.ordered)), 1)]
        return tried.compress(self.share(tried) >= share)


def slip_sources(values: Floats) -> Floats:
    """A row for each true value that a slip could have turned into these: see SLIP_SHARES."""
    size = np.where(values == 0, np.nan, np.abs(values))
    unit = 10.0 ** np.floor(np.log10(size))
    first, second = np.divmod(np.floor(size / unit * 10 + 1e-8), 10)
    changes = np.vstack([0.9 * (second - first), np.arange(1, 10)[:, None] - first])
    return np.vstack([values / 10, values * 10, values + np.copysign(unit, values) * changes])


def error_densities(values: Floats, expected: Floats, true: Density, column: Marginal) -> Floats:
    """The parts of each value's density as an error: a row for each slip source, then one for all else."""
    width = np.maximum(np.abs(expected), column.spread)
    cauchy = 1 / (np.pi * width * (1 + ((values - expected) / width) ** 2))
    slips = np.where(values == 0, 0, SLIP_SHARES * true(slip_sources(values)))
    rest = OTHER_ROW * column.density(values) + ZERO * (values == 0) / column.step + ANYTHING * cauchy
    return np.vstack([slips, rest])


def evident_slip(values: Floats, densities: Floats) -> Floats:
    """The true value, where one slip explains nearly all of a value's density as an error; else NaN."""
    best, each = densities[:-1].argmax(axis=0), np.arange(len(values))
    is_evident = densities[best, each] > EVIDENT * densities.sum(axis=0)
    return np.where(is_evident, slip_sources(values)[best, each], np.nan)
