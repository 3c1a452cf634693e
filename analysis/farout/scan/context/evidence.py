"""What speaks for and against a cell being wrong, and how much each thing counts."""

from typing import NamedTuple

import numpy as np

from farout.arrays import Bools, Floats
from farout.scan.context.terms import CAP

# A logistic regression on planted errors gave these: `python -m tests.benchmarks context_weights`.
WEIGHTS = {
    "intercept": -0.97,
    "gap": 1.44,
    "relief": 0.76,
    "is_fraction": 4.44,
    "size": 1.33,
    "likelihood_ratio": 0.37,
    "slip": 0.40,
    "is_flagged": 1.56,
    "is_alone": -1.07,
    "copies": -0.81,
    "other_cells": -0.66,
    "leverage": -0.32,
    "missing": -1.91,
    "columns": -0.90,
}
HUGE_GAP = 6  # a residual so many times the next is worth a look, whatever else is known,
VISIBLE = 0.03  # if the miss is this share of the column's spread
FEW = 10  # and no more rows miss as widely


class Evidence(NamedTuple):
    """Each has an entry for each of some cells of one column."""

    expected: Floats
    gap: Floats  # the largest ratio of one of the column's residuals to the next, on the way out to this one
    fellows: Floats  # residuals of the column that are at least as large
    relief: Floats  # how much better the rest of its row is predicted from the expected value
    size: Floats  # of the miss, in spreads of the column
    likelihood_ratio: Floats  # the value's density as an error, over its density as a true value
    guilt: Floats  # the same, over its density in the column alone. It tells which cell of a row is wrong
    is_fraction: Bools  # in a column of whole numbers
    slip: Floats  # its density as one slip, such as a misplaced decimal point, over that as any other error
    is_flagged: Bools  # whether it lies beyond its column's fence
    is_alone: bool  # whether no other column predicts this one
    copies: Floats  # cells of the column with this value. Errors seldom repeat
    other_cells: Floats  # how far out the rest of its row is. A large member is large throughout
    leverage: Floats  # how far out its predictors are, which makes the prediction a guess
    missing: Floats  # the share of its predictors that are gaps
    columns: int  # that are searched. The more there are, the more chance finds

    def features(self) -> dict[str, Floats]:
        """What the weights multiply. Each is capped where more of it would tell no more."""
        ones = np.ones(len(self.expected))
        return {
            "intercept": ones,
            "gap": np.log(np.log(self.gap) + 0.04),
            "relief": np.arcsinh(self.relief).clip(-3, 3),
            "is_fraction": self.is_fraction * ones,
            "size": np.log(self.size).clip(-4, 1),
            "likelihood_ratio": np.log(self.likelihood_ratio).clip(-3, 6),
            "slip": np.log(self.slip).clip(-3, 3),
            "is_flagged": self.is_flagged * ones,
            "is_alone": self.is_alone * ones,
            "copies": np.log(self.copies),
            "other_cells": np.log(self.other_cells.clip(1, 7)),
            "leverage": np.log(self.leverage.clip(2) - 1),
            "missing": self.missing,
            "columns": np.log(self.columns) * ones,
        }

    def log_odds(self) -> Floats:
        """That each cell is wrong, where 0 is the point from which it is worth a person's look."""
        odds: Floats = np.sum([WEIGHTS[name] * feature for name, feature in self.features().items()], axis=0)
        # Real tables have too few relations so tight for the weights to have learned this.
        is_huge = (self.gap > HUGE_GAP) & (self.size > VISIBLE) & (self.fellows <= FEW)
        is_huge &= (self.leverage < CAP) & (not self.is_alone)
        odds[is_huge] = np.maximum(odds, np.log(self.gap))[is_huge]
        return odds
