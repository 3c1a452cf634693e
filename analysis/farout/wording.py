"""Numbers and lists as people read them."""

import math
import re
from collections.abc import Sequence

# Control characters, line separators and bidirectional overrides all let data redraw the screen.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
YEARS = (1400, 3000)  # numbers that may be years get no thousands separator


def printable(text: str) -> str:
    """Text that is safe on a terminal: control characters are spelled out, as in `\\x1b`."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def number(value: float, digits: int = 4, *, may_be_year: bool = True) -> str:
    """A number to `digits` significant figures, with its whole part in full: 0.1235, 18.5, 12,346."""
    size = abs(value)
    if value == 0:
        return "0"
    if not 1e-4 <= size < 1e15:
        return f"{value:.{digits}g}"
    decimals = max(digits - 1 - math.floor(math.log10(size)), 0)
    if size > 100 and round(size, decimals) // 100 > size // 100 and digits < 12:  # 99,999.992 is no 100,000
        return number(value, digits + 1, may_be_year=may_be_year)
    text = f"{value:{'' if may_be_year and YEARS[0] <= size < YEARS[1] else ','}.{decimals}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def figure(value: float | None, digits: int = 4) -> str:
    """A statistic, which is never a year. A dash stands for none."""
    return "-" if value is None or math.isnan(value) else number(value, digits, may_be_year=False)


def division(divisor: float) -> str:
    """As a fix is written: ÷ 1,000, or × 12."""
    return f"÷ {number(divisor, 6)}" if abs(divisor) >= 1 else f"× {number(1 / divisor, 6)}"


def numbers_apart(*values: float) -> list[str]:
    """The values with just enough figures that different ones read differently."""
    distinct = len(set(values))
    for digits in range(4, 18):
        texts = [number(value, digits) for value in values]
        if len(set(texts)) >= distinct:
            break
    return texts


def count(amount: int, noun: str, plural: str = "") -> str:
    return f"{amount:,} {noun if amount == 1 else plural or noun + 's'}"


def share(part: float, whole: float) -> str:
    return f"{number(100 * part / whole if whole else 0, 2)}%"


def listing(names: Sequence[str], most: int = 5) -> str:
    """`a, b and c`, or `a, b and 7 more`."""
    items = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most else list(names)
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
