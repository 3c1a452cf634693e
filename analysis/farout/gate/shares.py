"""The one comparison of two shares: is the rise beyond chance, and is it large?"""

import math
from typing import NamedTuple

SURE = 4.5  # standard errors. Chance gives this once in 300,000 comparisons, and a table has a hundred or so

# Sizes of a rise, as Cohen's h. It counts a step near 0% or 100% for more than one near the middle.
SLIGHT = 0.2  # 0% to 1%, or 50% to 60%: worth a mention
CLEAR = 0.45  # 0% to 5%, or 50% to 72%
MARKED = 0.64  # 0% to 10%, or 50% to 80%
LARGE = 1.0  # 0% to 23%, or 50% to 92%
SWEEPING = 2.0  # 0% to 71%, or 29% to 100%


class Share(NamedTuple):
    part: float
    of: float  # how many independent rows it rests on


def rise(before: Share, now: Share) -> float:
    """The size of a rise, or 0 if chance may explain it (by the likelihood ratio)."""
    if now.part <= before.part or not now.of or not before.of:
        return 0.0
    pooled = (before.part * before.of + now.part * now.of) / (before.of + now.of)
    evidence = 2 * sum(
        share.of * seen * math.log(seen / expected)
        for share in (before, now)
        for seen, expected in ((share.part, pooled), (1 - share.part, 1 - pooled))
        if seen > 0 and expected > 0
    )
    return _angle(now.part) - _angle(before.part) if evidence > SURE**2 else 0.0


def judge_rise(
    before: Share, now: Share, limit: float | None, breaks: float, says: str
) -> tuple[bool, str] | None:
    """Whether a rise is breaking, and what to say of it. A recipe's limit decides, or else its size."""
    if limit is not None and now.part > limit:
        return True, f"{says}; the limit is {percent(limit)}"
    size = rise(before, now)
    return (limit is None and size >= breaks, says) if size >= SLIGHT else None


def percent(part: float) -> str:
    """Never 0% or 100% unless it is."""
    for decimals in range(5):
        if (text := f"{100 * part:.{decimals}f}").strip("0.") and float(text) < 100:
            return f"{text}%"
    return f"{100 * part:.0f}%"


def _angle(part: float) -> float:
    return 2 * math.asin(math.sqrt(min(max(part, 0), 1)))
