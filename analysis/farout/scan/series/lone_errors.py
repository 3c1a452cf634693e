"""Whether a series' far values are scattered errors, or the tail of a series that is bursty by nature."""

import numpy as np

from farout.arrays import Floats, Ints
from farout.scan.series.expectation import Expectation
from farout.scan.series.incident import LONGEST_SPIKE
from farout.scan.series.peaks import PEAK_RANK
from farout.stats.windows import NEIGHBOURS, median

LONE_SHARE = 2 / 3  # of errors have no other beside them
BRINK, BRINK_SHARE = 2 / 3, 0.0001  # so many of normal values come this near the band's edge
WAKE = 0.2  # of the band, by which the neighbours of a burst's peak are raised
CLEAR = 2  # times the usual largest miss among the values that are not far


def are_errors(fit: Expectation, by_band: Floats) -> bool:
    """For the misses of one series, as multiples of its band."""
    far = np.flatnonzero(by_band > 1)
    # Errors stand clear of the noise. A long tail has as many values just inside the band as outside it.
    at_brink = np.count_nonzero(by_band > BRINK) - len(far)
    if at_brink > len(far) / 3 + 2 + len(by_band) * BRINK_SHARE or not _are_alone(far):
        return False
    if len(far) <= LONGEST_SPIKE:
        return True
    away, band = fit.values - fit.expected, fit.misses[far] / by_band[far]
    beside = (away.take(far + side, mode="clip") / band for side in (-1, 1))
    return bool(median(np.maximum(*beside)) <= WAKE * (1 + 2 / len(far)))


def errors_among(fit: Expectation, far: Ints) -> Ints:
    """Of the values that are far from their column, those that are alone and clear of all the rest."""
    sizes = np.abs(fit.misses[far])
    is_lone = 2 * sizes > np.abs(fit.values[far] - median(fit.values))
    others = np.sort(np.abs(np.delete(fit.misses, far)))[-PEAK_RANK:]
    is_clear = sizes > CLEAR * (others[0] if len(others) else 0)
    return np.asarray(far[is_lone & is_clear & _are_alone(far)])


def _are_alone(places: Ints) -> bool:
    if len(places) <= LONGEST_SPIKE + 1:
        return True
    apart = np.concatenate([[True], np.diff(places) > NEIGHBOURS, [True]])
    return bool((apart[1:] & apart[:-1]).mean() >= LONE_SHARE)
