"""Round values along an axis, and their labels."""

import math
import re
from datetime import UTC, datetime, timedelta

from farout.table.times import DAY, HOUR, MINUTE
from farout.wording import number, numbers_apart

Tick = tuple[float, str]

SLACK = 0.8  # a round step may be this share of the step asked for
SHORT = 5  # characters of a label such as 1.25M
_SUFFIXES = ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k"))
_CLOCK_STEPS = [1, 5, 15, 60, 300, 900]  # seconds between ticks
_CLOCK_STEPS += [n * HOUR for n in (1, 3, 6, 12)] + [n * DAY for n in (1, 2, 4, 7, 14)]
_FIRST_SECOND, _LAST_SECOND = -62_135_596_800, 253_402_300_799  # of the years 1 and 9999
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def number_ticks(low: float, high: float, most: int, least_step: float = 0) -> list[Tick]:
    step = max(_round_step(high / most - low / most), least_step)
    places = range(math.ceil(low / step), math.floor(high / step) + 1)
    values = [float(f"{place * step:.15g}") for place in places]
    return list(zip(values, _labels(values), strict=True))


def log_ticks(low: float, high: float, most: int) -> list[Tick]:
    """The ends and the ticks' places are powers of ten."""
    if high - low < 1.3:
        values = [value for value, _ in number_ticks(10**low, 10**high, most) if value > 0]
    else:
        first, last = math.floor(low), math.floor(high)
        digits = (1, 3) if 2 * (last - first) <= most else (1,)
        powers = range(max(first, -307), last + 1, max(math.ceil((last - first) / (most + 1)), 1))
        values = [float(f"{digit}e{power}") for power in powers for digit in digits]
    return list(zip(map(math.log10, values), _labels(values), strict=True))


def _labels(values: list[float]) -> list[str]:
    """All in one style: 2,000 beside 1,000, and 500k beside 1M."""
    short = list(map(_shortened, values))
    if 1e5 <= max(map(abs, values), default=0) < 1e15 and max(map(len, short)) <= SHORT:
        return short
    labels = numbers_apart(*values)
    if any("," in label for label in labels):
        return [re.sub(r"^(-?\d)(\d{3})\b", r"\1,\2", label) for label in labels]
    return labels


def brief(value: float) -> str:
    """For the end of an axis, where room is short."""
    short = _shortened(value, 3)
    return short if 1e5 <= abs(value) < 1e15 and len(short) <= SHORT + 1 else number(value)


def _shortened(value: float, digits: int = 15) -> str:
    size, suffix = next((pair for pair in _SUFFIXES if abs(value) >= pair[0]), (1, ""))
    return number(value / size, digits) + suffix


def moment(seconds: float) -> datetime:
    return _EPOCH + timedelta(seconds=min(max(seconds, _FIRST_SECOND), _LAST_SECOND))


def date_ticks(low: float, high: float, most: int) -> list[Tick]:
    least, start, end = SLACK * (high - low) / most, moment(low), moment(high)
    if least <= _CLOCK_STEPS[-1]:
        step = next(step for step in _CLOCK_STEPS if step >= least)
        places = range(math.ceil(start.timestamp() / step), math.floor(end.timestamp() / step) + 1)
        moments = [moment(place * step) for place in places]
        form = "%b %d" if step >= DAY else "%H:%M" if step >= MINUTE else "%H:%M:%S"
    else:
        months = next((n for n in (1, 2, 3, 6) if n * 30.5 * DAY >= least), 0)
        months = months or 12 * math.ceil(_round_step(least / 365 / DAY))
        places = range(math.ceil(start.year * 12 / months) * months, end.year * 12 + 12, months)
        moments = [datetime(place // 12, place % 12 + 1, 1, tzinfo=UTC) for place in places]
        form = "%Y" if months >= 12 else "%b"
    return [(each.timestamp(), _date_label(each, form)) for each in moments]


def _date_label(at: datetime, form: str) -> str:
    """January is labelled with its year, and midnight with its day."""
    if form == "%b" and at.month == 1:
        return str(at.year)
    return at.strftime("%b %d" if form == "%H:%M" and not at.hour + at.minute else form)


def _round_step(least: float) -> float:
    power = math.pow(10, math.floor(math.log10(max(least, 1e-300))))
    return next(digit * power for digit in (1, 2, 4, 5, 10) if digit * power >= least * SLACK)
