"""The squashed fit, and the rows that must be set aside for it: remote ones, and mislabelled groups."""

from dataclasses import dataclass

import numpy as np

from farout.arrays import Bools, Floats, Ints
from farout.labels.binomial import SIGNIFICANT
from farout.labels.margins import as_signs
from farout.labels.mislabelled_groups import find_mislabelled_group
from farout.labels.multinomial import class_logits
from farout.labels.scaling import distances, is_remote, nearness
from farout.labels.squashed import fit_squashed

LEAST_DEPTH = 6.0  # log-odds; among many classes, a true second mode often passes for a shallower group
LARGEST_GROUP = 1 / 3  # of a class; where the boundary may curve, a larger group is a part of the class
MOST_SEARCHES = 3  # for a group, for each class. As many in vain end the search


@dataclass(frozen=True)
class FarRows:
    squashed: Floats  # a line, or with more than two classes a line for each
    remote: Bools  # far from the centre, whatever their labels
    contradicted: Bools  # remote or in a group apart, with a label that goes against the other rows' trend


def find_far_rows(design: Floats, labels: Ints, search: Ints, *, may_curve: bool) -> FarRows:
    """The lines are fitted to the `search` rows, and judge all of them."""
    distance = distances(design)
    remote = is_remote(distance, len(design) - 1)
    rows = np.flatnonzero(remote)
    some, own, weights = design.take(search, axis=1), labels[search], nearness(distance[search])
    classes, squashed = int(own.max()) + 1, fit_squashed(some, own, weights)
    if len(far_classes := _far_classes(some, own, weights > 0.5, squashed)):
        spared = np.isin(labels, far_classes) | (classes == 2)
        weights[spared[search]], remote[spared] = 1, False
        squashed = fit_squashed(some, own, weights)

    contradicted, searched = np.zeros(len(labels), bool), np.tri(classes, dtype=bool)
    for _ in range(MOST_SEARCHES * (classes - 1)):
        if searched.all() or np.triu(searched, 1).sum() == MOST_SEARCHES:
            break
        left = ~(remote | contradicted)[search]
        first, second, line = _most_confused(squashed, some[:, left], own[left], searched)
        pair = (labels == first) | (labels == second)
        left &= pair[search]
        depth = 0 if classes == 2 else LEAST_DEPTH
        searched[first, second] = True
        if not (tails := find_mislabelled_group(some[:, left], as_signs(own[left] == second), line, depth)):
            continue
        group = tails.holds(design) & pair
        inside, rest = left & group[search], left & ~group[search]
        if (
            may_curve
            and np.max(np.bincount(own[inside], minlength=classes) / np.bincount(own)) > LARGEST_GROUP
        ):
            continue
        others = first + second - own[inside]
        if _go_against(some[:, inside], own[inside], others, some[:, rest], own[rest]).mean() > 0.5:
            contradicted |= group
            squashed = fit_squashed(some, own, weights * ~contradicted[search])
            searched[first, second] = False

    # The weights served to find the right peak. On it, all the rows in place count alike.
    in_place = ~(remote | contradicted)[search]
    squashed = fit_squashed(some, own, in_place, squashed)
    likely = class_logits(squashed @ design[:, rows]).argmax(axis=0)
    contradicted[rows] |= _go_against(design[:, rows], labels[rows], likely, some[:, in_place], own[in_place])
    return FarRows(squashed, remote, contradicted)


def _far_classes(design: Floats, labels: Ints, near: Bools, squashed: Floats) -> Ints:
    """The classes that mostly lie far out, as faults and frauds do, unless the near rows' trend denies it."""
    sizes = np.bincount(labels)
    far = ~near & (2 * np.bincount(labels, ~near) > sizes)[labels]
    likely = class_logits(squashed @ design[:, far]).argmax(axis=0)
    against = _go_against(design[:, far], labels[far], likely, design[:, near], labels[near])
    return np.flatnonzero(np.bincount(labels[far], 1 - 2 * against, len(sizes)) > 0)


def _go_against(points: Floats, given: Ints, likely: Ints, design: Floats, labels: Ints) -> Bools:
    """Whether the other rows' trend leads from each point's `given` class to its `likely` one."""
    against = np.zeros(len(given), bool)
    for label, rival in np.unique(np.array([given, likely])[:, given != likely], axis=1).T:
        pair, theirs = (labels == label) | (labels == rival), (given == label) & (likely == rival)
        trend = _trend(design[:, pair], labels[pair] == label, points[:, theirs])
        against[theirs] = trend < -SIGNIFICANT
    return against


def _trend(design: Floats, members: Bools, points: Floats) -> Floats:
    """How much membership grows along the way from these rows' mean to each point, in standard errors.

    It is the test of a correlation, since a fitted slope has no useful error where the classes are separated.
    """
    if members.all() or not members.any():
        return np.zeros(points.shape[1])
    centre = design.mean(axis=1, keepdims=True)
    columns, steps = design - centre, points - centre
    variances = np.sum(steps * (columns @ columns.T @ steps), axis=0) * members.var()
    trend: Floats = columns @ members @ steps / np.sqrt(np.abs(variances) + 1e-100)
    return trend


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
