"""Mislabelled groups too near to be remote, and too large for any line to ignore.

Such a group tilts even the best squashed line until its labels look possible. It gives itself away when
left out: it lies apart along some direction, the other rows' fit gets nearly all of it wrong, and making
room for it costs them dearly.
"""

from dataclasses import dataclass

import numpy as np

from farout.arrays import Bools, Floats
from farout.labels.binomial import chance_gain, fit_penalised, leverage, own_fit
from farout.labels.scaling import CENTRAL_SHARE

SEEDS = 16  # rows whose directions are tried
WIDE = 100  # with more columns, a row's direction is mostly noise
TURNS, OUTER_SHARE = 4, 0.1  # how often a direction is turned, and toward what share of the rows
SHRINKAGE = 0.05  # keeps the covariance of collinear columns invertible
LEAST_GROUP = 0.02  # the share of the rows that must lie beyond a gap
WRONG_SHARE = 0.7  # the least share of the group that the other rows' fit gets wrong
APART = 2.5  # the least distance of its middle from the other rows, in their standard deviations
IMPOSSIBLE = 8.0  # a group this far on the wrong side needs no more against it
WELL_APART = 3.5  # any other must be this far off,
COST = 0.3  # and each of its rows must cost the others this much log-likelihood


@dataclass(frozen=True)
class Tails:
    """The rows beyond either limit along a direction."""

    direction: Floats
    low: float = -np.inf
    high: float = np.inf

    def holds(self, design: Floats) -> Bools:
        along = self.direction @ design[:-1]
        return (along <= self.low) | (along >= self.high)


def find_mislabelled_group(design: Floats, signs: Floats, squashed: Floats, depth: float) -> Tails | None:
    """The costliest group whose middle lies `depth` on the wrong side."""
    if len(signs) < 2 * len(design):
        return None  # so few rows fit any labels
    whole = fit_penalised(design, signs, np.ones(len(signs)))
    columns = design[:-1]
    between = columns @ (signs - signs.mean())  # from one class's mean to the other's
    normals = np.array([whole.line[:-1], squashed[:-1], between])
    found, highest = None, 0.0
    for direction in _directions(columns, normals):
        if tails := _mislabelled_tails(design, signs, direction, whole.line):
            group = tails.holds(design)
            theirs, cost = own_fit(whole.line, design, signs, ~group)
            margins = (signs * (theirs @ design))[group]
            apart = _apart(direction @ design[:-1], group)
            grave = (apart > APART and np.median(margins) < -IMPOSSIBLE) or (
                apart > WELL_APART and cost > COST * len(margins)
            )
            chance = chance_gain(leverage(whole, design, signs, group))
            wrong = np.mean(margins < 0) > WRONG_SHARE and np.median(margins) < -depth
            if grave and wrong and cost > max(highest, chance):
                found, highest = tails, cost
    return found


def _directions(columns: Floats, normals: Floats) -> Floats:
    """Where to look: across the lines and toward some rows, each turned to face its own outer rows."""
    centred = columns - columns.mean(axis=1, keepdims=True)
    terms, rows = centred.shape
    seeds = np.random.default_rng(0).integers(rows, size=SEEDS if terms <= WIDE else 0)
    starts = np.vstack([normals, -normals, centred[:, seeds].T])
    # Among correlated columns, a group may stand out only once the correlation is taken away.
    whitening = np.linalg.inv(centred @ centred.T / rows + SHRINKAGE * np.eye(terms))
    found = [normals]
    for metric in (np.eye(terms), whitening):
        directions = starts
        for _ in range(TURNS):
            along = directions @ centred
            outer = along >= np.quantile(along, 1 - OUTER_SHARE, axis=1, keepdims=True)
            directions = outer @ centred.T @ metric
        found.append(np.unique(directions, axis=0))
    return np.vstack(found)


def _mislabelled_tails(design: Floats, signs: Floats, direction: Floats, line: Floats) -> Tails | None:
    along = direction @ design[:-1]
    rest = _inner(np.abs(along - np.median(along)))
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


def _inner(out: Floats) -> Bools:
    """The rows inside the most telling gap among the outer ones, or with no gap the inner three quarters."""
    outer = np.sort(out)[int(CENTRAL_SHARE * len(out)) - 1 :]
    gaps = np.diff(outer)
    widest = int(np.argmax(gaps * np.arange(len(gaps), 0, -1)))
    clear = gaps[widest] > outer[widest] / 2 and len(gaps) - widest > LEAST_GROUP * len(out)
    inside: Bools = out <= (outer[widest] if clear else np.quantile(out, 0.75))
    return inside


def _apart(along: Floats, group: Bools) -> float:
    rest = along[~group]
    return float(np.median(np.abs(along[group] - rest.mean())) / (rest.std() + 1e-12))


def _edge(along: Floats, wrong: Bools) -> float:
    """Where the upper tail of mostly wrong rows begins, if there is one."""
    order = np.argsort(-along)
    ranked = along[order]
    excess = np.cumsum(wrong[order] - WRONG_SHARE)[:-1]
    excess[ranked[:-1] == ranked[1:]] = 0  # equal rows stay together
    last = int(np.argmax(excess[: max(int((1 - CENTRAL_SHARE) * len(along)), 1)]))
    return float(ranked[last : last + 2].mean()) if excess[last] > np.sqrt(last + 1) / 2 else np.inf
