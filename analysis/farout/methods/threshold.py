"""The scales on which thresholds are given. A row is flagged when its score is above the cut."""

import math
from dataclasses import dataclass

from farout.errors import InputError


@dataclass(frozen=True)
class Threshold:
    """A threshold on the scale of the scores."""

    default: float
    meaning: str
    step: float = 0.25

    def check(self, value: float) -> None:
        if not 0 <= value < math.inf:
            raise InputError(f"The threshold must be a number of 0 or more ({self.meaning}), not {value:g}.")

    def cut(self, value: float) -> float:
        return value

    def at_cut(self, cut: float) -> float:
        return cut

    def moved(self, value: float, steps: int) -> float:
        return max(round(value + steps * self.step, 10), 0.0)


_TAILS = [float(f"{digit}e{power}") for power in range(-15, 0) for digit in (1, 2.5, 5)]


@dataclass(frozen=True)
class Level(Threshold):
    """A significance level, for scores that are -log10 of a tail probability."""

    def check(self, value: float) -> None:
        if not 0 < value < 1:
            raise InputError(
                f"The threshold is a {self.meaning}, so it must lie between 0 and 1, not {value:g}. "
                f"Try {self.default:g}."
            )

    def cut(self, value: float) -> float:
        return -math.log10(value)

    def at_cut(self, cut: float) -> float:
        return math.pow(10, -cut)

    def moved(self, value: float, steps: int) -> float:
        rungs = sorted({*self._rungs(), value})
        return rungs[min(max(rungs.index(value) + steps, 0), len(rungs) - 1)]

    def _rungs(self) -> list[float]:
        return _TAILS


@dataclass(frozen=True)
class Quantile(Level):
    """One minus a significance level."""

    def cut(self, value: float) -> float:
        return super().cut(1 - value)

    def at_cut(self, cut: float) -> float:
        return 1 - super().at_cut(cut)

    def _rungs(self) -> list[float]:
        return [round(1 - tail, 16) for tail in _TAILS]
