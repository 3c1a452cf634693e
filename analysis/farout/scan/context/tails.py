"""How far out a value lies among others, judged by the gaps on the way there."""

from dataclasses import dataclass

import numpy as np

from farout.arrays import Floats


@dataclass(frozen=True)
class Tails:
    """Both tails of some values in standard units. True values thin out gradually; errors lie past a gap."""

    sizes: tuple[Floats, Floats]  # of the negative values and of the positive ones, rising from 1
    widest: tuple[Floats, Floats]  # the widest gap up to each of those, as a ratio

    @classmethod
    def of(cls, values: Floats) -> "Tails":
        low, high = (np.append(1, np.sort(side[side > 1])) for side in (-values, values))
        return cls((low, high), (_widest(low), _widest(high)))

    def gap(self, values: Floats) -> Floats:
        """The widest gap between 1 and each value, which need not be one of the known ones."""
        found = np.ones(len(values))
        for sign, sizes, widest in zip((-1, 1), self.sizes, self.widest, strict=True):
            own = np.flatnonzero(sign * values > 1)
            before = sizes.searchsorted(sign * values[own]) - 1
            found[own] = np.maximum(widest[before], sign * values[own] / sizes[before])
        return found

    def beyond(self, values: Floats) -> Floats:
        """How many of the known values are at least as far out on the same side."""
        low, high = (len(sizes) - sizes.searchsorted(np.abs(values)) for sizes in self.sizes)
        return np.where(values < 0, low, high).clip(1).astype(float)


def _widest(sizes: Floats) -> Floats:
    return np.maximum.accumulate(np.append(1, sizes[1:] / sizes[:-1]))
