"""Conditions in SQL for what a user has typed or pointed at: a search, some cells, or a column's fences."""

import math
import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from farout.arrays import Bools, Floats, Ints, blocks
from farout.clean.precision import inward
from farout.errors import InputError
from farout.result import Result
from farout.table import Role, Table, buffers
from farout.table.columns import fold_label

MOST_VALUES = 12  # that a condition lists
SAMPLE = 500  # cells, from which those values are taken
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_RESERVED = (
    "and|or|not|in|is|null|true|false|between|like|ilike|distinct|from|as|case|when|then|else|end|select"
    "|current_date|current_timestamp"
)


def quoted_name(name: str) -> str:
    is_plain = re.fullmatch(r"[A-Za-z_]\w*", name) and not re.fullmatch(_RESERVED, name.lower())
    return name if is_plain else '"' + name.replace('"', '""') + '"'


def literal(value: float | str) -> str:
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return repr(float(value)).removesuffix(".0")


def typed_literal(table: Table, column: str, text: str) -> str:
    """A number as its column writes them, or else text."""
    if table.role(column) is Role.MEASUREMENT:
        value = float(table.style(column).read(buffers.strings([text])).values[0])
        if math.isfinite(value):
            return literal(value)
    return literal(text)


def equal_to(table: Table, column: str, texts: Sequence[str]) -> str:
    name, values = quoted_name(column), [typed_literal(table, column, text) for text in texts if text]
    if not values:
        return f"{name} is null"
    return f"{name} in ({', '.join(values)})" if values[1:] else f"{name} = {values[0]}"


def of_search(table: Table, search: str) -> str | None:
    """None if it is plain text. Names and values need no quotes, as in `unit price > 9 and shop = north`."""
    names = "|".join(map(re.escape, sorted(filter(None, table.names), key=len, reverse=True)))
    start = rf"\(|not\b|\"|(?:{names})(?!\w)"
    has_words = re.match(rf"(?i)(?:{start}).*\s(?:is\s+(?:not\s+)?null|between\s|i?like\s+'|in\s*\()", search)
    if not has_words and not re.match(r"[^<>=']+[<>=]", search):
        return None
    ending = rf"(?=\s+(?:and|or)\s+(?:{start}|\S+\s*[<>!=])|\s*$)"
    comparison = rf"(?i)(?<![\w.\"'])({names})\s*([<>!=]?=|<>|[<>])\s*(.*?){ending}"
    folded = set(map(fold_label, table.names))

    def spelled(found: re.Match[str]) -> str:
        if found[1] is None:  # quoted text
            return found[0]
        column, sign, text = table.find(found[1]), found[2], found[3]
        closing = ")" * max(text.count(")") - text.count("("), 0)
        text = text.removesuffix(closing).strip()
        if not text and sign in ("=", "!="):
            return f"{quoted_name(column)} is {'not ' * (sign == '!=')}null{closing}"
        value = typed_literal(table, column, text)
        is_expression = table.role(column) in (Role.MEASUREMENT, Role.DATE) and re.search(
            rf"(?i)(?<!\w)(?:{names}|current_date)(?!\w)|\s[-+*/]\s", text
        )
        if fold_label(text) in folded:
            value = quoted_name(table.find(text))
        elif value[0] == "'" and (text[:1] in "'\"(" or re.fullmatch(_NUMBER, text) or is_expression):
            value = text
        return f"{quoted_name(column)} {sign} {value}{closing}"

    return re.sub(f"{comparison}|'[^']*'", spelled, search)


def containing(table: Table, columns: Sequence[str], text: str, rows: Ints) -> str | None:
    """For the rows that have some text in these columns."""
    has_wildcards = re.search(r"[%_\\]", text)
    if has_wildcards or not 0 < len(columns) <= MOST_VALUES:
        return None
    condition = " or ".join(f"{quoted_name(column)} ilike {literal(f'%{text}%')}" for column in columns)
    return condition if selects(table, condition, rows, rows[:0]) else None


def within_fences(result: Result, column: str, row: int) -> str | None:
    """If the column has fences: those of this row's group, in that group."""
    if not (fences := result.rough_fences(column)):
        return None
    group = int(result.groups.codes[row])
    ends = inward(result.table, column, *(side[group : group + 1] for side in fences))
    low, high = (float(end[0]) for end in ends)
    if not low <= high or not (within := _between(quoted_name(column), low, high)):
        return None
    return f"not ({_group(result, group)}) or {within}" if result.spec.by else within


def _between(name: str, low: float, high: float) -> str:
    if math.isfinite(low) and math.isfinite(high):
        return f"{name} between {literal(low)} and {literal(high)}"
    if math.isfinite(low):
        return f"{name} >= {literal(low)}"
    return f"{name} <= {literal(high)}" if math.isfinite(high) else ""


def of_range(column: str, values: Floats, rows: Ints, settled: Ints, *, is_closed: bool) -> str | None:
    """A range on either side of the other values, which ends in the gap beside these, if there is one.

    `settled` rows may fall in it or not. If it `is_closed`, it does not run on for ever on the far side.
    """
    own, is_other = values[rows], np.isfinite(values)
    is_other[rows] = is_other[settled] = False
    if not np.isfinite(own).all() or not is_other.any():
        return None
    centre, ranges = values[is_other.argmax()], []
    for side in (side for side in (own[own < centre], own[own >= centre]) if len(side)):
        low, high = float(side.min()), float(side.max())
        below, above = _neighbours(values, is_other, low)
        if above <= high:
            return None
        start, end = _roundest(below, low), _roundest(high, above)
        if is_closed and math.isinf(start):
            start = _roundest(2 * low - end, low)
        if is_closed and math.isinf(end):
            end = _roundest(high, 2 * high - start)
        ranges.append(_between(quoted_name(column), start, end))
    return " or ".join(ranges)


def _neighbours(values: Floats, is_other: Bools, value: float) -> tuple[float, float]:
    """The nearest of the others below a value, and the nearest at or above it."""
    below, above = -math.inf, math.inf
    for block in blocks(len(values)):
        others = values[block][is_other[block]]
        below = others[others < value].max(initial=below)
        above = others[others >= value].min(initial=above)
    return float(below), float(above)


def _roundest(low: float, high: float) -> float:
    """The number with the fewest figures near the middle, which is geometric across powers of ten."""
    if math.isinf(low) or math.isinf(high):
        return low if math.isinf(low) else high
    if low > 0 and high > 10 * low:
        first, middle, last = np.geomspace(low, high, 5)[1:4]
    else:
        first, middle, last = (low * (1 - share) + high * share for share in (0.25, 0.5, 0.75))
    rounded = (float(f"{middle:.{digits}g}") for digits in range(1, 18))
    return next((value for value in rounded if first <= value <= last), float(middle))


def of_numbers(column: str, values: Floats, rows: Ints, settled: Ints) -> str | None:
    """A list of the few numbers that these cells hold, if no other cell holds one."""
    own = np.unique(values[rows])
    if len(own) > MOST_VALUES or not np.isfinite(own).all():
        return None
    is_same = np.isin(values, own)
    is_same[rows] = is_same[settled] = False
    name, listed = quoted_name(column), ", ".join(map(literal, own.tolist()))
    return None if is_same.any() else f"{name} in ({listed})" if len(own) > 1 else f"{name} = {listed}"


def of_cells(result: Result, kind: str, column: str, rows: Ints, settled: Ints) -> str | None:
    """The first likely condition that turns out to hold in just these rows."""
    likely = _likely(result, kind, column, rows)
    return next((own for own in likely if selects(result.decisions.table, own, rows, settled)), None)


def in_groups(
    result: Result, rows: Ints, settled: Ints, describe: Callable[[Ints, Ints], str | None]
) -> str | None:
    """A condition for each group, if these rows are in few. `describe` takes rows and settled rows."""
    codes, parts = result.groups.codes, []
    if not result.spec.by or len(groups := np.unique(codes[rows]).tolist()) > MOST_VALUES:
        return None
    for group in groups:
        if not (
            where := describe(rows[codes[rows] == group], np.append(settled, np.flatnonzero(codes != group)))
        ):
            return None
        parts.append(f"{_group(result, group)} and {f'({where})' if ' or ' in where else where}")
    condition = " or ".join(parts)
    return condition if selects(result.decisions.table, condition, rows, settled) else None


def _group(result: Result, group: int) -> str:
    labels = zip(result.spec.by, result.groups.labels(group), strict=True)
    return " and ".join(equal_to(result.table, by, [label]) for by, label in labels)


def selects(table: Table, condition: str, rows: Ints, settled: Ints) -> bool:
    """Whether it holds in just these rows, with `settled` ones on either side."""
    from farout.recipes.evaluation import rows_matching

    try:
        differing = np.setxor1d(rows_matching(table, condition), rows, assume_unique=True)
    except InputError:
        return False
    return bool(np.isin(differing, settled).all())


def _likely(result: Result, kind: str, column: str, rows: Ints) -> Iterator[str]:
    table, name = result.table, quoted_name(column)
    if kind == "rule":
        yield from (f"not ({rule})" for rule in result.spec.rules)
    elif kind == "unreadable":
        yield f"{name} is not null and {name} + 0 is null"
    elif kind in ("code", "spelling", "pattern"):
        sample = table.cells(rows[:: len(rows) // SAMPLE + 1].tolist())
        texts = dict.fromkeys(cells[table.place(column)].strip() for cells in sample)
        if len(texts) <= MOST_VALUES:
            yield equal_to(table, column, list(texts))
