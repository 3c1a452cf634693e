"""The scales on which thresholds are given. A row is flagged when its score is above the threshold."""

import math
from dataclasses import dataclass
from typing import ClassVar

from farout.errors import InputError


@dataclass(frozen=True)
class Threshold:
    """A threshold on the scale of the scores."""

    default: float
    meaning: str
    step: float = 0.25
    allowed: ClassVar[str] = "of 0 or more"

    def parse(self, given: float | str) -> float:
        try:
            value = float(given)
        except (TypeError, ValueError):
            value = math.nan
        if not self.allows(value):
            raise InputError(
                f"The threshold ({self.meaning}) must be a number {self.allowed}, not {given!r}. "
                f"Try {self.default:g}."
            )
        return value

    def allows(self, value: float) -> bool:
        return 0 <= value < math.inf

    def as_score(self, value: float) -> float:
        return value

    def from_score(self, score: float) -> float:
        return score

    def moved(self, value: float, steps: int) -> float:
        return max(round(value + steps * self.step, 10), 0.0)


_TAILS = [float(f"{digit}e{power}") for power in range(-15, 0) for digit in (1, 2.5, 5)]


@dataclass(frozen=True)
class Level(Threshold):
    """A significance level, for scores that are -log10 of a tail probability."""

    allowed = "between 0 and 1"

    def allows(self, value: float) -> bool:
        return 0 < value < 1

    def as_score(self, value: float) -> float:
        return -math.log10(value)

    def from_score(self, score: float) -> float:
        return math.pow(10, -score)

    def moved(self, value: float, steps: int) -> float:
        rungs = sorted({*self._rungs(), value})
        return rungs[min(max(rungs.index(value) + steps, 0), len(rungs) - 1)]

    def _rungs(self) -> list[float]:
        return _TAILS


@dataclass(frozen=True)
class Quantile(Level):
    """One minus a significance level."""

    def as_score(self, value: float) -> float:
        return super().as_score(1 - value)

    def from_score(self, score: float) -> float:
        return 1 - super().from_score(score)

    def _rungs(self) -> list[float]:
        return [round(1 - tail, 16) for tail in _TAILS]
