"""Quantiles and robust spreads, of each row of a sorted matrix."""

import math

import numpy as np

from farout.arrays import Floats, Ints, scratch

MAD_TO_SD = 1.4826
MEAN_DEVIATION_TO_SD = math.sqrt(math.pi / 2)
FARTHEST = 1e15  # spreads; scaled values are capped here, so that their squares fit even a float32


def standardise(values: Floats, centre: Floats, spread: Floats, out: Floats) -> Floats:
    """How many spreads each value lies from the centre."""
    with np.errstate(over="ignore"):
        np.subtract(values, centre, out=out)
        out /= spread
    return np.clip(out, -FARTHEST, FARTHEST, out=out)


def quantile(ordered: Floats, share: float) -> Floats:
    """The quantile of each sorted row, by linear interpolation (R's type 7)."""
    place = share * (ordered.shape[-1] - 1)
    below, above = ordered[..., math.floor(place)], ordered[..., math.ceil(place)]
    between: Floats = below + (above - below) * (place % 1)
    return between


def interpolated(ordered: Floats, places: Floats | Ints) -> Floats:
    """As `quantile`, but at a place of each row's own, for rows that end in gaps."""
    lines = ordered.reshape(places.size, -1)
    below, above = (
        lines[np.arange(len(lines)), end(places).astype(np.intp).ravel()].reshape(places.shape)
        for end in (np.floor, np.ceil)
    )
    between: Floats = below + (above - below) * (places % 1)
    return between


def distances(values: Floats, centre: Floats) -> Floats:
    """Each row's distances from its centre, sorted."""
    found: Floats = np.subtract(values, centre[:, None], out=scratch(values.size).reshape(values.shape))
    np.abs(found, out=found).sort()
    return found


def spread_despite_ties(distances: Floats) -> Floats:
    """A stand-in for the standard deviation where most values are equal, from their sorted distances.

    It is the scaled mean distance. Where more than a few values differ, that would flag them all, so it is
    no less than their own scaled median distance.
    """
    size = distances.shape[1]
    differing = np.count_nonzero(distances, axis=1)
    typical = distances[np.arange(len(distances)), size - 1 - differing // 2]
    floor = np.where(differing > max(3, size / 100), MAD_TO_SD * typical, 0)
    spread: Floats = np.maximum(MEAN_DEVIATION_TO_SD * distances.mean(axis=1), floor)
    return spread


def asinh(values: Floats) -> Floats:
    """Like the logarithm far from 0, and straight through it. NumPy's own is slow without AVX-512."""
    sizes = np.abs(values).clip(max=1e150)  # so that their squares don't overflow
    sizes += np.sqrt(sizes * sizes + 1)
    logs: Floats = np.copysign(np.log(sizes), values)
    return logs
