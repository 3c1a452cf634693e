"""Finds the values that are in another unit, scattered among the rest.

On the log scale, a unit is a shift. So those values form a copy of the bulk, at the distance of the factor.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from farout.arrays import Floats
from farout.scan.crowds.apart import FEWEST, LARGEST
from farout.scan.error_model import NORMAL_IQR
from farout.table.names import Hint, suggests

SCALES = (1e9, 1e6, 1e4, 1000, 100, 60, 10)
CONVERSIONS = {
    25.4: (Hint.LENGTH, "inches", "mm"),
    12.0: (Hint.LENGTH, "feet", "inches"),
    3.28084: (Hint.LENGTH, "metres", "feet"),
    2.54: (Hint.LENGTH, "inches", "cm"),
    2.20462: (Hint.MASS, "kg", "pounds"),
    1.60934: (Hint.TRAVEL, "miles", "km"),
}
# Standard deviations between the bulk and its copy. Conversions lie so close together that one may fit by
# chance, so they need more, unless the column's name suits them.
APART, APART_IF_NAMED, APART_IF_UNNAMED = 4.5, 3.5, 7
EVIDENT = 6  # the log of the likelihood ratio of a copy, against a long tail
STANDARD_ERRORS = 3  # by which the copy's median may miss the factor
VALLEY = 0.35  # the most values before the copy, for each at its middle
MANY = 30  # values, which show their spread well
STRAYS = 0.02  # of a copy, that may lie anywhere
LOGISTIC = 1.63  # the rate that gives a logistic distribution the quartiles of a standard normal one


class Unit(NamedTuple):
    factor: float  # by which its values are too large
    low: float  # the range of their logs
    high: float


def other_units(column: str, logs: Floats) -> Iterator[Unit]:
    ordered = np.sort(logs[np.isfinite(logs)])
    while len(ordered) >= 5 * FEWEST and (unit := _likeliest(column, ordered)):
        yield unit
        ordered = ordered[(ordered < unit.low) | (ordered > unit.high)]


def unit_names(column: str, factor: float) -> tuple[str, str] | None:
    """The usual unit and the other one, if the column's name suggests them."""
    for known, (hint, smaller, larger) in CONVERSIONS.items():
        if suggests(column, hint) and math.isclose(known, max(factor, 1 / factor)):
            return (smaller, larger) if factor > 1 else (larger, smaller)
    return None


def shortest_half(ordered: Floats) -> tuple[Floats, Floats]:
    """The median and the length of the shortest range that holds half of the values, along the last axis."""
    half = ordered.shape[-1] // 2
    lengths = ordered[..., half:] - ordered[..., : ordered.shape[-1] - half]
    starts = np.nan_to_num(lengths, nan=np.inf).argmin(axis=-1)[..., None]
    medians = np.take_along_axis(ordered, starts + half // 2, -1)
    return medians[..., 0], np.take_along_axis(lengths, starts, -1)[..., 0]


def _likeliest(column: str, ordered: Floats) -> Unit | None:
    centre, found = float(shortest_half(ordered)[0]), []
    needed = dict.fromkeys(SCALES, APART)
    for factor, (hint, *_) in CONVERSIONS.items():
        needed[factor] = APART_IF_NAMED if suggests(column, hint) else APART_IF_UNNAMED
    for sign, side in ((1, ordered), (-1, -ordered[::-1])):
        for factor, apart in needed.items():
            if copy := _copy(side, sign * centre, math.log(factor), apart):
                evidence, *ends = copy
                found.append((evidence, Unit(factor**sign, *sorted(sign * end for end in ends))))
    return max(found)[1] if found else None


def _copy(ordered: Floats, centre: float, shift: float, apart: float) -> tuple[float, float, float] | None:
    """If the values have a copy of their bulk `shift` above it: the evidence for that, and its range."""
    halfway = centre + shift / 2
    if ordered[-FEWEST] < halfway:
        return None
    lowest, first, last = ordered.searchsorted([halfway - shift, halfway, halfway + shift])
    bulk, beyond = ordered[lowest:first], ordered[first:last]
    if not FEWEST <= len(beyond) <= LARGEST * (last - lowest) or len(bulk) < LARGEST * len(ordered):
        return None
    (centre, spread), share = _median_and_spread(bulk), len(beyond) / len(bulk)
    if not 0 < apart * spread < shift:
        return None
    of_others = _density(beyond, centre, spread) / share + STRAYS / shift
    of_copy = _density(beyond, centre + shift, spread)
    if len(crowd := beyond[of_copy > of_others]) < FEWEST:
        return None
    as_tail = max(-math.log(np.mean(beyond - halfway) + 1e-9) - 1, -math.log(shift))  # exponential, or flat
    evidence = float(np.log(of_others + of_copy).sum()) - len(beyond) * as_tail
    middle, own_spread = _median_and_spread(crowd)
    error = np.clip(own_spread, spread, 2 * spread) * math.sqrt(2 / len(crowd) + 0.005)
    is_alike = abs(middle - centre - shift) < STANDARD_ERRORS * error
    before = min(crowd[0], centre + shift * 0.6)
    valley, peak = (np.count_nonzero(np.abs(ordered - own) < spread) for own in (before, middle))
    has_valley = valley <= 1 + peak * (1 if apart == APART_IF_NAMED else VALLEY)
    # A factor widens values as it moves them. A sum that was added to them does not.
    is_as_wide = own_spread > spread / (2 if len(crowd) >= MANY else 4)
    if evidence < EVIDENT or not (is_alike and is_as_wide and has_valley):
        return None
    reach = min(6 * spread, shift / 2)
    start = min(crowd[0], max(centre + shift - reach, centre + 6 * spread))
    return evidence, start, centre + shift + reach


def _density(values: Floats, centre: float, spread: float) -> Floats:
    """Logistic, which is like the normal, with the longer tails that real columns have."""
    decay = np.exp(-LOGISTIC * np.abs(values - centre) / spread)
    density: Floats = LOGISTIC / spread * decay / (1 + decay) ** 2
    return density


def _median_and_spread(ordered: Floats) -> tuple[float, float]:
    places = np.array([0.25, 0.5, 0.75]) * len(ordered) - 0.5
    low, middle, high = np.interp(places, np.arange(len(ordered)), ordered)
    return float(middle), float(high - low) / NORMAL_IQR
