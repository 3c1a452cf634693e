"""Newton's method for two classes, on a weighted sum of gains, one for each margin, less a ridge."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from farout.arrays import Bools, Floats, in_blocks

Gain = Callable[[Floats], tuple[Floats, Floats, Floats]]  # margins → gain, its slope, minus its curvature

ROWS_AT_ONCE = 1 << 14
TOLERANCE = 1e-3  # of the objective
MOST_STEPS = 100
MOST_CUTS = 40  # of a step that does not lead uphill


@dataclass(frozen=True)
class Point:
    """The objective at one line."""

    line: Floats
    value: float
    gradient: Floats
    information: Floats  # minus the Hessian

    def covariance(self) -> Floats:
        """The information's inverse, with eigenvalues made positive so that every step leads uphill."""
        unit = np.sqrt(np.abs(np.diag(self.information)) + 1e-30)
        units = np.outer(unit, unit)
        sizes, axes = np.linalg.eigh(self.information / units)
        inverse: Floats = (axes / np.maximum(np.abs(sizes), 1e-14)) @ axes.T / units
        return inverse

    def step(self) -> Floats:
        return self.covariance() @ self.gradient


@dataclass(frozen=True)
class Objective:
    gain: Gain
    design: Floats
    signs: Floats
    weights: Floats | Bools
    ridge: Floats | float  # the intercept is spared

    def at(self, line: Floats) -> Point:
        def of_block(rows: slice) -> tuple[Floats, Floats, Floats]:
            design, signs, weights = self.design[:, rows], self.signs[rows], self.weights[rows]
            gain, slope, curvature = self.gain(signs * (line @ design))
            return (
                weights @ gain,
                design @ (weights * signs * slope),
                (design * (weights * curvature)) @ design.T,
            )

        ridge = np.full(len(line), self.ridge, float)
        ridge[-1] = 0
        value, gradient, information = -ridge @ line**2 / 2, -ridge * line, np.diag(ridge)
        for more in in_blocks(of_block, len(self.signs), ROWS_AT_ONCE, "Fitting"):
            value, gradient, information = value + more[0], gradient + more[1], information + more[2]
        return Point(line, float(value), gradient, information)

    def climb(self, start: Floats, tolerance: float = TOLERANCE) -> Point:
        """Go uphill until a step promises less than `tolerance`."""
        point = self.at(start)
        for _ in range(MOST_STEPS):
            step = point.step()
            if step @ point.gradient < tolerance:
                break
            # Where the gains are flat, Newton's step is far too long.
            step *= min(1, (3 + np.linalg.norm(point.line)) / np.linalg.norm(step))
            trials = (self.at(point.line + step / 3**cuts) for cuts in range(MOST_CUTS))
            better = next((trial for trial in trials if trial.value >= point.value), point)
            if better.value == point.value:
                return better
            point = better
        return point
