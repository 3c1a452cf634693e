"""How far the tails of sorted samples reach, judged from a few values of each."""

from dataclasses import dataclass

import numpy as np

from farout.arrays import BLOCK, Floats, Ints

OUTWARD = np.array([[-1], [1]])  # arrays of both tails have a row for the low one and a row for the high one

LEVEL = 0.002  # chance that a tail of known shape leaves a gap as wide as the allowance
RUNGS = 2 ** np.arange(6)  # the ranks at which a tail is read, from its edge inwards
SHAPE_MARGIN = 0.05
WIDEST = 5.7  # no fence is further from the median than this many times the edge...
WILD_SHAPE = 0.6  # ...unless the tail is heavier than this, when such jumps are common
NARROWEST = 0.3  # nor is any gap remarkable below this share of the edge's distance from the median
STEPS = 3.5  # nor, in counts and rounded values, below this many steps
CLUSTER = 0.7
FLOOR = 0.6


def count_below(matrix: Floats, limits: Floats) -> Ints:
    """How many values of each sorted row lie below that row's limit."""
    if matrix.shape[1] > 256:
        return np.array([row.searchsorted(limit) for row, limit in zip(matrix, limits, strict=True)])
    return np.count_nonzero(matrix < limits[:, None], axis=1)


@dataclass(frozen=True)
class Tails:
    """Both tails of each row of a sorted matrix. Tail `g` is row g's low one, and `g + rows` its high one.

    Values tied with the median belong to neither, so a mostly-zero column is judged by its other values.
    """

    matrix: Floats
    samples: int
    row: Ints
    outward: Ints
    end: Ints  # where in the row the outermost value is
    median: Floats
    length: Ints

    @classmethod
    def of(cls, matrix: Floats, ends: Ints, samples: int) -> "Tails":
        """The tails of the values from `ends[0]` to `ends[1]` in each row."""
        rows = np.arange(len(matrix))
        middle = ends[0] + ends[1]
        median = matrix[rows, middle // 2] / 2 + matrix[rows, (middle + 1) // 2] / 2
        rounding = 16 * np.spacing(np.abs(median))
        below = count_below(matrix, median - rounding) - ends[0]
        above = ends[1] + 1 - count_below(matrix, median + rounding)
        return cls(
            matrix,
            samples,
            row=np.concatenate([rows, rows]),
            outward=OUTWARD.repeat(len(rows)),
            end=ends.ravel(),
            median=np.concatenate([median, median]),
            length=np.concatenate([below, above]),
        )

    def opposite(self, tail: Ints) -> Ints:
        return tail - self.outward[tail] * len(self.matrix)

    def value(self, tail: Ints, depth: Ints | int) -> Floats:
        """The value that has `depth` others outside it. Past the tail's inner end, the median."""
        length = self.length[tail]
        index = self.end[tail] - self.outward[tail] * np.minimum(depth, length)
        return np.where(
            depth < length, self.matrix[self.row[tail], index % self.matrix.shape[1]], self.median[tail]
        )

    def distance(self, tail: Ints, depth: Ints | int) -> Floats:
        return np.abs(self.value(tail, depth) - self.median[tail])

    def depths_to_try(self, deepest: int) -> Ints:
        """A column for each tail: the first few depths, then that of the widest gap in each longer stretch."""
        start = min(deepest, 8)
        depths = [np.full(len(self.row), depth) for depth in range(1, start + 1)]
        tails = np.arange(len(self.row))[:, None]
        while start < deepest:
            stop = min(2 * start, start + BLOCK, deepest)
            gaps = np.diff(self.distance(tails, np.arange(start, stop + 1)))
            depths.append(start + 1 + gaps.argmin(axis=1))
            start = stop
        return np.array(depths)

    def allowance(self, tail: Ints, depth: Ints, together: Ints | int) -> Floats:
        """The widest gap that each tail explains beyond its edge, once `depth` values are set aside."""
        length = self.length[tail] - depth
        top = np.minimum(np.clip(length // 3, 8, RUNGS[-1]), length + 1)
        ranks = np.minimum(RUNGS[: int(2 * top.max(initial=2) - 1).bit_length(), None], top)
        ladder = self.distance(tail, depth + ranks - 1)
        edge, foot = ladder[0], ladder[-1]
        rises = ladder[:-1] - ladder[1:]

        # An exponential tail rises by its scale each time that the rank shrinks by a factor of e.
        weights = np.sqrt(ranks[1:])
        runs = np.diff(np.log(ranks - 0.5), axis=0)
        scale = _ratio((weights * rises).sum(axis=0), (weights * runs).sum(axis=0))
        body = np.log((length + 0.5) / (top - 0.5))
        growth = np.log(np.maximum(_ratio(scale * body, foot), 1e-3)) / (body / 2 + np.log(top) / 2 + 0.1)
        shape = np.clip(growth + SHAPE_MARGIN, 0, 1.5) * length / (length + 20)
        scale = np.maximum(scale * top ** (shape / 2), FLOOR * edge / np.log(2 * length + 2))

        # A short tail says little, so it is taken to be no tighter than the opposite one.
        other = self.opposite(tail)
        borrowed = np.minimum(self.length[other], 4) * np.minimum(self.length[other] / (length + 1), 1)
        known = np.maximum(top - 1 + borrowed, 1)
        typical = self.distance(other, self.length[other] // 2)
        scale = np.maximum(scale, ((top - 1) * scale + borrowed * typical) / known)

        surprise = known * np.expm1(np.log(self.samples / LEVEL) / known) / together**CLUSTER
        gentle = np.maximum(shape, 1e-6)
        gap = scale * np.expm1(np.minimum(gentle * surprise, 50)) / gentle

        span = np.maximum(edge, self.distance(other, self.length[other] // 5) * (borrowed >= 1))
        widest = (
            WIDEST
            * np.exp(6 * np.maximum(shape - WILD_SHAPE, 0))
            * self.samples ** np.maximum(shape, 2 / known)
        )
        step = np.minimum(np.where(rises > 0, rises, np.inf).min(axis=0), np.where(foot > 0, foot, edge))
        gap = np.maximum(gap, np.maximum(STEPS * step, NARROWEST * edge))
        gap = np.minimum(gap, np.where(span > 0, widest * span - edge, np.inf))

        # Equal values have no spread to go by, so they are taken for counts, or for rounded if they are small.
        size = np.abs(self.median[tail])
        return np.where(gap > 0, gap, STEPS * np.where(size > 0, np.minimum(size / 10, 1), 1))


def _ratio(above: Floats, below: Floats) -> Floats:
    return above / np.where(below > 0, below, np.inf)
