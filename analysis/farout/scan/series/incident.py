"""What is found in one series."""

from typing import NamedTuple

from farout.stats.windows import NEIGHBOURS

LONGEST_SPIKE = NEIGHBOURS  # values


class Incident(NamedTuple):
    kind: str  # spike, shift, burst, restless or habit
    start: int
    stop: int
    strength: float  # 1 is the least that counts
    seen: float
    expected: float
