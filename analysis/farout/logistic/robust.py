"""The whole method: the squashed line, the rows that it finds impossible, and the refit without them."""

from dataclasses import dataclass

import numpy as np

from farout.arrays import Bools, Floats
from farout.errors import InputError
from farout.logistic.ordinary import fit_penalised, log_likelihood
from farout.logistic.scaling import Scaling, distances, nearness
from farout.logistic.squashed import fit_squashed

MOST_PREDICTORS = 1000


@dataclass(frozen=True)
class RobustFit:
    scaling: Scaling
    design: Floats
    squashed: Floats
    refit: Floats
    kept: Bools  # the rows of the refit
    surprise: Floats  # minus the log of each label's chance
    limit: float  # the most surprise that chance explains


def require_size(predictors: int) -> None:
    if predictors > MOST_PREDICTORS:
        raise InputError(
            f"{predictors:,} predictors, counting each level of a category, are more than the "
            f"{MOST_PREDICTORS:,} that the squashed fit takes. Choose fewer columns."
        )


def fit_robust(values: Floats, signs: Floats) -> RobustFit:
    require_size(values.shape[1])
    scaling = Scaling.of(values)
    design = scaling.design(values)
    squashed = fit_squashed(design, signs, nearness(distances(design)))
    limit = float(np.log(100 * len(signs)))
    kept = signs * (squashed @ design) > -limit
    refit = fit_penalised(design, signs, kept.astype(float)).line
    surprise = -log_likelihood(signs * (refit @ design))[0]
    return RobustFit(scaling, design, squashed, refit, kept, surprise, limit)
