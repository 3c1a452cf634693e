"""Mislabelled groups too near to be remote, and too large for any line to ignore.

Such a group tilts even the best squashed line until its labels look possible. It gives itself away when
left out: it lies apart along some direction, and the other rows' fit gets nearly all of it wrong.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_expit

from farout.arrays import Bools, Floats
from farout.labels.binomial import fit_penalised
from farout.labels.scaling import CENTRAL_SHARE
from farout.stats.spread import MAD_TO_SD

SEEDS = 16  # rows whose directions are tried
TURNS, OUTER_SHARE = 4, 0.1  # how often a direction is turned, and toward what share of the rows
WRONG_SHARE = 0.7  # the least share of the group that the other rows' fit gets wrong
APART = 2.5  # the least distance of its middle from the other rows, in standard deviations of the wider one


@dataclass(frozen=True)
class Tails:
    """The rows beyond either limit along a direction."""

    direction: Floats
    low: float
    high: float

    def holds(self, design: Floats) -> Bools:
        along = self.direction @ design[:-1]
        return (along <= self.low) | (along >= self.high)


def find_mislabelled_group(design: Floats, signs: Floats, squashed: Floats, depth: float) -> Tails | None:
    """The group that costs the other rows most, of those that lie `depth` log-odds on the wrong side."""
    if len(signs) < 2 * len(design):
        return None  # so few rows fit any labels
    whole, columns = fit_penalised(design, signs, np.ones(len(signs))).line, design[:-1]
    between = columns @ (signs - signs.mean())  # from one class's mean to the other's
    found, highest = None, 0.0
    for direction in _directions(columns, np.array([whole[:-1], squashed[:-1], between])):
        if tails := _mislabelled_tails(design, signs, direction, whole):
            group = tails.holds(design)
            margins = signs * (fit_penalised(design, signs, ~group, whole).line @ design)
            cost = np.sum(log_expit(margins) - log_expit(signs * (whole @ design)), where=~group)
            is_wrong = np.mean(margins[group] < -depth) > WRONG_SHARE
            if is_wrong and cost > highest and _is_apart(direction @ columns, group):
                found, highest = tails, cost
    return found


def _directions(columns: Floats, normals: Floats) -> Floats:
    """Where to look: across the lines and toward some rows, each turned to face its own outer rows."""
    centred = columns - columns.mean(axis=1, keepdims=True)
    seeds = np.random.default_rng(0).integers(centred.shape[1], size=SEEDS)
    directions = np.vstack([normals, -normals, centred[:, seeds].T])
    for _ in range(TURNS):
        along = directions @ centred
        directions = (along >= np.quantile(along, 1 - OUTER_SHARE, axis=1, keepdims=True)) @ centred.T
    return np.vstack([normals, np.unique(directions, axis=0)])


def _mislabelled_tails(design: Floats, signs: Floats, direction: Floats, line: Floats) -> Tails | None:
    """The tails along a direction that a fit to the inner rows gets mostly wrong."""
    along = direction @ design[:-1]
    distances = np.abs(along - np.median(along))
    rest = distances <= np.quantile(distances, CENTRAL_SHARE)
    # The first fit may leave out too much, so a second confirms what it finds.
    for _ in range(2):
        if np.ptp(signs[rest]) == 0:
            return None
        line = fit_penalised(design, signs, rest, line, tolerance=0.1).line
        wrong = signs * (line @ design) < 0
        tails = Tails(direction, -_edge(-along, wrong), _edge(along, wrong))
        rest = ~tails.holds(design)
        if rest.all() or not rest.any():
            return None
    return tails if np.ptp(signs[rest]) else None


def _is_apart(along: Floats, group: Bools) -> bool:
    """The group's own spread counts too, or any long tail of one class would pass for a group."""
    rest = along[~group]
    distances = np.abs(along[group] - rest.mean())
    middle = np.median(distances)
    return bool(middle > APART * max(rest.std(), MAD_TO_SD * np.median(np.abs(distances - middle))))


def _edge(along: Floats, wrong: Bools) -> float:
    """Where the upper tail of mostly wrong rows begins, if there is one."""
    order = np.argsort(-along)
    ranked = along[order]
    excess = np.cumsum(wrong[order] - WRONG_SHARE)[:-1]
    excess[ranked[:-1] == ranked[1:]] = 0  # equal rows stay together
    last = int(np.argmax(excess[: max(int((1 - CENTRAL_SHARE) * len(along)), 1)]))
    return float(ranked[last : last + 2].mean()) if excess[last] > np.sqrt(last + 1) / 2 else np.inf
