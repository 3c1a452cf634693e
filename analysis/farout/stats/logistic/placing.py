"""The squashed fit, and the rows that lie too far out, or too plainly against it, to be learnt from."""

from dataclasses import dataclass

import numpy as np

from farout.arrays import Bools, Floats, Ints
from farout.stats.logistic.many_classes import fit_squashed_lines
from farout.stats.logistic.ordinary import predicts
from farout.stats.logistic.scaling import Scaling, is_remote, nearness
from farout.stats.logistic.squashed import fit_squashed, squashed_objective
from farout.stats.logistic.wrong_groups import find_wrong_group

DEPTH = 6.0  # log-odds; among many pairs of classes, a true second mode often passes for a shallower group
MOST_GROUPS = 3  # for each class but one; and as many pairs of classes are searched in vain


@dataclass(frozen=True)
class Placing:
    squashed: Floats  # a line, or with more than two classes a line for each
    remote: Bools
    misplaced: Bools


def place_rows(scaling: Scaling, design: Floats, labels: Ints, search: Ints) -> Placing:
    distance = scaling.distances(design)
    remote, misplaced = is_remote(distance, len(design) - 1), np.zeros(len(labels), bool)
    some, own, weights = design.take(search, axis=1), labels[search], nearness(distance[search])
    classes = int(own.max()) + 1
    for label in range(classes):
        if _distance_is_the_signal(some, own == label, weights, remote[search]):
            spared = (labels == label) | (classes == 2)
            weights[spared[search]], remote[spared] = 1, False

    def fit() -> Floats:
        say = weights * ~misplaced[search]
        if classes == 2:
            return fit_squashed(some, 2.0 * own - 1, say)
        return fit_squashed_lines(some, own, say, classes)

    squashed, searched = fit(), np.tri(classes, dtype=bool)
    depth = 0 if classes == 2 else DEPTH
    for _ in range(MOST_GROUPS * (classes - 1)):
        if searched.all() or np.triu(searched, 1).sum() == MOST_GROUPS:
            break
        left = ~(remote | misplaced)[search]
        first, second, line = _most_confused(squashed, some[:, left], own[left], searched)
        pair = (labels == first) | (labels == second)
        left &= pair[search]
        signs = np.where(own[left] == second, 1.0, -1.0)
        if tails := find_wrong_group(some.compress(left, axis=1), signs, line, scaling.stride, depth):
            misplaced |= tails.holds(design) & pair
            squashed = fit()
        else:
            searched[first, second] = True

    # Nearness has done its work of finding the right peak; on it, the rows in place count alike.
    placed = ~(remote | misplaced)[search]
    if classes == 2:
        squashed = squashed_objective(some, 2.0 * own - 1, placed.astype(float)).climb(squashed).line
    else:
        squashed = fit_squashed_lines(some, own, placed, classes)
    return Placing(squashed, remote, misplaced)


def _most_confused(
    squashed: Floats, design: Floats, labels: Ints, searched: Bools
) -> tuple[int, int, Floats]:
    """The next two classes to search for a mislabelled group, and the line between them."""
    if len(searched) == 2:
        return 0, 1, squashed
    errors = np.zeros(searched.shape)
    np.add.at(errors, (labels, np.argmax(squashed @ design, axis=0)), 1)
    first, second = divmod(int(np.argmax(np.where(searched, -1, errors + errors.T))), len(errors))
    return first, second, squashed[second] - squashed[first]


def _distance_is_the_signal(design: Floats, members: Bools, weights: Floats, remote: Bools) -> bool:
    """Whether far rows make up this class in their own right, as faults and frauds often do."""
    if remote[members].all():
        return True
    return bool(weights[members].mean() < 0.5) and not predicts(design, 2.0 * members - 1, weights)
