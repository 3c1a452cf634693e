"""The scales on which thresholds are given. A row is flagged when its score is above the cut."""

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

    allowed = "between 0 and 1"

    def allows(self, value: float) -> bool:
        return 0 < value < 1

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
