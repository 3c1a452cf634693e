"""The whole method: the squashed line, the rows that it finds impossible, and the refit without them."""

from dataclasses import dataclass

import numpy as np

from farout.arrays import Bools, Floats, Ints
from farout.errors import InputError
from farout.stats.logistic.flips import Judge, unsquash
from farout.stats.logistic.ordinary import (
    chance_gain,
    fit_penalised,
    leverage,
    predicts,
    rival,
    standard_ridge,
    surprise,
)
from farout.stats.logistic.scaling import Scaling, is_remote, nearness
from farout.stats.logistic.squashed import fit_squashed, squashed_objective
from farout.stats.logistic.suspects import judging_ridge
from farout.stats.logistic.wrong_groups import find_wrong_group

MOST_PREDICTORS = 1000
MOST_GROUPS = 3  # mislabelled groups that are set aside
SLIGHT = 0.05  # a ridge that shrinks no coefficient by more than this share is not needed
SEARCH_ROWS = 5000  # enough to find the right peak
POLISH_ROWS = 50_000  # enough to place it well
RARE_ROWS = 100  # of the rarer class, about, in each sample


@dataclass(frozen=True)
class RobustFit:
    scaling: Scaling
    design: Floats
    squashed: Floats
    refit: Floats
    kept: Bools  # the rows of the refit
    surprise: Floats  # minus the log of each label's chance
    limit: float  # the most surprise that chance explains
    flipped: bool  # whether labels look flipped at random


def require_size(predictors: int) -> None:
    if predictors > MOST_PREDICTORS:
        raise InputError(
            f"{predictors:,} predictors, counting each level of a category, are more than the "
            f"{MOST_PREDICTORS:,} that the squashed fit takes. Choose fewer columns."
        )


def fit_robust(values: Floats, signs: Floats) -> RobustFit:
    """Fit finite values, rows × columns, to signs of both classes."""
    require_size(values.shape[1])
    search, polish = _samples(signs)
    scaling = Scaling.of(values[search])
    design = scaling.design(values)
    distance = scaling.distances(design)
    remote, misplaced = is_remote(distance, values.shape[1]), np.zeros(len(signs), bool)

    some, labels, weights = design.take(search, axis=1), signs[search], nearness(distance[search])
    if _distance_is_the_signal(some, labels, weights, remote[search]):
        weights[:], remote[:] = 1, False
    squashed = fit_squashed(some, labels, weights)
    for _ in range(MOST_GROUPS):
        left = ~(remote | misplaced)[search]
        if not (
            tails := find_wrong_group(some.compress(left, axis=1), labels[left], squashed, scaling.stride)
        ):
            break
        misplaced |= tails.holds(design)
        squashed = fit_squashed(some, labels, weights * ~misplaced[search])
    placed = ~(remote | misplaced)[search]
    judge = unsquash(some.compress(placed, axis=1), labels[placed], squashed)
    # The search has more than its share of a rare class.
    judge.line[-1] += _log_odds(signs) - _log_odds(labels)
    # Nearness has done its work of finding the right peak; on it, the rows in place count alike.
    squashed = squashed_objective(some, labels, placed.astype(float)).climb(squashed).line

    more = design.take(polish, axis=1)
    line, harmless = _confirm(more, signs[polish], judge, remote[polish], misplaced[polish])
    margins = signs * (line @ design)
    limit = judge.limit(margins)
    kept = (margins > -limit) & ~misplaced & (harmless | ~remote)
    refit = _refit(design, signs, kept, polish)
    most = float(np.logaddexp(0, limit))
    return RobustFit(scaling, design, squashed, refit, kept, surprise(margins), most, judge.flip_rate > 0)


def _samples(signs: Floats) -> tuple[Ints, Ints]:
    """The rows to search on and the rows to polish on; all the rows, of a small table."""
    rows = len(signs)
    positives = int(np.count_nonzero(signs > 0))
    least = RARE_ROWS * rows // min(positives, rows - positives)
    drawn = np.random.default_rng(0).choice(rows, min(max(POLISH_ROWS, least), rows), replace=False)
    rare = drawn[(signs[drawn] > 0) == (2 * positives < rows)]
    return np.union1d(drawn[:SEARCH_ROWS], rare[:RARE_ROWS]), np.sort(drawn)


def _log_odds(signs: Floats) -> float:
    return float(np.log(np.count_nonzero(signs > 0) / np.count_nonzero(signs < 0)))


def _distance_is_the_signal(design: Floats, signs: Floats, weights: Floats, remote: Bools) -> bool:
    """Whether the far rows are a class in their own right, as faults and frauds often are."""
    classes = (signs > 0, signs < 0)
    if any(remote[rows].all() for rows in classes):
        return True
    return any(weights[rows].mean() < 0.5 for rows in classes) and not predicts(design, signs, weights)


def _confirm(
    design: Floats, signs: Floats, judge: Judge, remote: Bools, misplaced: Bools
) -> tuple[Floats, bool]:
    """The likelihood line without the judge's suspects, and whether the remote rows are harmless.

    They are harmless, and so part of that line, if the others lose no more by them than by chance. A line
    that has never seen rows so far out is no judge of them.
    """
    margins, ridge = signs * (judge.line @ design), judging_ridge(design)
    sound = ~remote & ~misplaced & (margins > -judge.limit(margins))
    if remote.any():
        wider = fit_penalised(design, signs, sound | remote, ridge=ridge)
        _, cost = rival(wider.line, design, signs, sound, ridge)
        if cost < chance_gain(leverage(wider, design, signs, remote)):
            return wider.line, True
    return fit_penalised(design, signs, sound, judge.line, ridge).line, False


def _refit(design: Floats, signs: Floats, kept: Bools, sample: Ints) -> Floats:
    """The likelihood fit, with the usual ridge only where the rows leave a coefficient in doubt."""
    rows = sample[kept[sample]]
    some = design.take(rows, axis=1)
    ridge = standard_ridge(some)
    top = fit_penalised(some, signs[rows], np.ones(len(rows)), ridge=ridge)
    if np.max((np.diag(top.covariance()) * ridge)[:-1]) < SLIGHT:
        ridge[:] = 0
    # From this near, the last step needs no pass over the rows to check it.
    top = fit_penalised(design, signs, kept, top.line, ridge, tolerance=0.5)
    return top.line + top.step()
