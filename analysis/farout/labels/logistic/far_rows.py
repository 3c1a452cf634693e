"""The squashed fit, and the rows to set aside: remote ones, and mislabelled groups."""

from dataclasses import dataclass

import numpy as np

from farout.arrays import Bools, Floats, Ints
from farout.labels.logistic.margins import as_signs
from farout.labels.logistic.mislabelled_groups import find_mislabelled_group
from farout.labels.logistic.ordinary import predicts
from farout.labels.logistic.scaling import distances, is_remote, nearness
from farout.labels.logistic.squashed import fit_squashed, fit_squashed_lines, squashed_objective

LEAST_DEPTH = 6.0  # log-odds; among many classes, a true second mode often passes for a shallower group
MOST_GROUPS = 3  # for each class but one; and as many pairs of classes are searched in vain


@dataclass(frozen=True)
class FarRows:
    squashed: Floats  # a line, or with more than two classes a line for each
    remote: Bools  # far from the centre, whatever their labels
    in_wrong_group: Bools


def find_far_rows(design: Floats, labels: Ints, search: Ints) -> FarRows:
    distance = distances(design)
    remote, in_wrong_group = is_remote(distance, len(design) - 1), np.zeros(len(labels), bool)
    some, own, weights = design.take(search, axis=1), labels[search], nearness(distance[search])
    classes = int(own.max()) + 1
    for label in range(classes):
        if _distance_is_the_signal(some, own == label, weights, remote[search]):
            spared = (labels == label) | (classes == 2)
            weights[spared[search]], remote[spared] = 1, False

    def fit() -> Floats:
        weight = weights * ~in_wrong_group[search]
        if classes == 2:
            return fit_squashed(some, as_signs(own), weight)
        return fit_squashed_lines(some, own, weight, classes)

    squashed, searched = fit(), np.tri(classes, dtype=bool)
    depth = 0 if classes == 2 else LEAST_DEPTH
    for _ in range(MOST_GROUPS * (classes - 1)):
        if searched.all() or np.triu(searched, 1).sum() == MOST_GROUPS:
            break
        left = ~(remote | in_wrong_group)[search]
        first, second, line = _most_confused(squashed, some[:, left], own[left], searched)
        pair = (labels == first) | (labels == second)
        left &= pair[search]
        signs = as_signs(own[left] == second)
        if tails := find_mislabelled_group(some.compress(left, axis=1), signs, line, depth):
            in_wrong_group |= tails.holds(design) & pair
            squashed = fit()
        else:
            searched[first, second] = True

    # Nearness has done its work of finding the right peak; on it, the rows in place count alike.
    in_place = ~(remote | in_wrong_group)[search]
    if classes == 2:
        squashed = squashed_objective(some, as_signs(own), in_place.astype(float)).climb(squashed).line
    else:
        squashed = fit_squashed_lines(some, own, in_place, classes)
    return FarRows(squashed, remote, in_wrong_group)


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
    return bool(weights[members].mean() < 0.5) and not predicts(design, as_signs(members), weights)
