"""Guesses at the slip behind an outlier. A wrong guess is worse than none, so each must be the only fit."""

from collections.abc import Mapping

from farout.wording import number

FACTORS = (10, 100, 1000)


def likely_slip(value: float, low: float, high: float) -> str:
    """A misplaced decimal point or lost sign that would put the value in its usual range, or ""."""
    if low <= value <= high or value == 0:
        return ""
    if low <= -value <= high and not low < 0 < high:
        return f"perhaps {number(-value, 6)}, with the sign changed"
    if not _is_narrow(low, high):
        return ""
    for factor in FACTORS:
        for meant in (value / factor, value * factor):
            if low <= meant <= high:
                return f"perhaps {number(meant, 6)}, a factor of {factor:,}"
    return ""


def likely_swap(column: str, row: Mapping[str, float], usual: Mapping[str, tuple[float, float]]) -> str:
    """The one other column that is out of its range too, and with which an exchange mends both, or ""."""

    def fits(source: str, target: str) -> bool:
        low, high = usual[target]
        return low <= row[source] <= high

    if column not in row or column not in usual or fits(column, column):
        return ""
    partners = [
        other
        for other in usual
        if other in row and not fits(other, other) and fits(other, column) and fits(column, other)
    ]
    return f"perhaps swapped with {partners[0]}" if len(partners) == 1 else ""


def _is_narrow(low: float, high: float) -> bool:
    """Whether the range is so narrow that a value which lands in it is unlikely to do so by chance."""
    near, far = sorted((abs(low), abs(high)))
    return not low < 0 < high and far < 5 * near
