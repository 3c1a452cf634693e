"""Some groups are noisier than others."""

from typing import NamedTuple

import numpy as np

from farout.arrays import Floats, Ints

SOFTENING = 0.3  # added to a residual's size before its log is taken, for those that are 0
SLOPE = 0.65  # of the mean of that log, against the log of the spread
FEWEST = 10  # rows. In a smaller group, a few errors would pass for noise
NARROWEST = 0.8  # a quiet group may only be short of rows


class GroupSpreads(NamedTuple):
    category: int
    factors: Floats  # on the spread, for each level, and a last for those not seen

    @classmethod
    def of(cls, residuals: Floats, labels: Ints) -> "GroupSpreads | None":
        """For the category whose levels differ most, each shrunk toward 1 by empirical Bayes."""
        if not (known := ~np.isnan(residuals)).any():
            return None
        sizes = np.log(np.abs(residuals[known]) + SOFTENING)
        sizes -= sizes.mean()
        noise, best, found = sizes.var() + 1e-9, 0.0, None
        for category, levels in enumerate(labels[:, known]):
            rows, sums = np.bincount(levels), np.bincount(levels, sizes)
            sums[rows < FEWEST] = 0
            groups = np.count_nonzero(rows >= FEWEST)
            excess = float((sums**2 / np.maximum(rows, 1)).sum() / noise - groups)
            if excess > best:
                best, prior_rows = excess, len(sizes) / excess
                found = cls(
                    category, np.append(np.exp(sums / (rows + prior_rows) / SLOPE).clip(NARROWEST), 1)
                )
        return found

    def at(self, labels: Ints) -> Floats:
        factors: Floats = self.factors.take(labels[self.category], mode="clip")
        return factors
