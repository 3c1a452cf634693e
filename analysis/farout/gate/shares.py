"""The test of two shares: is the rise beyond chance, and is it large?"""

import math
from typing import NamedTuple

from farout.gate import limits


class Share(NamedTuple):
    part: float
    of: float  # how many independent rows it rests on


def rise(before: Share, now: Share) -> float:
    """The size of a rise as Cohen's h, or 0 if chance may explain it by the G-test."""
    if now.part <= before.part or not now.of or not before.of:
        return 0.0
    pooled = (before.part * before.of + now.part * now.of) / (before.of + now.of)
    evidence = 2 * sum(
        share.of * seen * math.log(seen / expected)
        for share in (before, now)
        for seen, expected in ((share.part, pooled), (1 - share.part, 1 - pooled))
        if seen > 0 and expected > 0
    )
    return _angle(now.part) - _angle(before.part) if evidence > limits.SHARE_ERRORS**2 else 0.0


def judge_rise(
    before: Share, now: Share, limit: float | None, breaks: float, says: str
) -> tuple[bool, str] | None:
    """Whether a rise is breaking, and what to say of it. A recipe's limit decides, or else its size."""
    if limit is not None and now.part > limit:
        return True, f"{says}; the limit is {percent(limit)}"
    size = rise(before, now)
    return (limit is None and size >= breaks, says) if size >= limits.NOTED_RISE else None


def percent(part: float) -> str:
    """Never 0% or 100% unless it is."""
    for decimals in range(5):
        if (text := f"{100 * part:.{decimals}f}").strip("0.") and float(text) < 100:
            return f"{text}%"
    return f"{100 * part:.0f}%"


def _angle(part: float) -> float:
    return 2 * math.asin(math.sqrt(min(max(part, 0), 1)))
