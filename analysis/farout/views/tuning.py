"""Choosing thresholds, and asking other methods for a second opinion."""

from collections.abc import Iterator

from farout.errors import InputError
from farout.methods import NAMES, find_method
from farout.result import Result, analyze
from farout.scoring.threshold import Threshold
from farout.spec import Spec
from farout.views.ranking import Ranking

MOST_ROWS_FOR_ROW_METHODS = 50_000  # a second opinion should come within seconds


def next_threshold(scale: Threshold, value: float, ranking: Ranking, direction: int) -> float | None:
    """The roundest threshold that gives the next count above or below `value`; None at the end."""
    raises_cut = scale.cut(scale.moved(scale.default, 1)) > scale.cut(scale.default)
    fewer, start = (direction > 0) == raises_cut, scale.cut(value)
    span = ranking.next_change(start, fewer=fewer)
    while span and ranking.count(span[0]) == ranking.count(start):  # a row with a verdict changes nothing
        span = ranking.next_change(span[0], fewer=fewer)
    if span is None:
        return None
    middle = scale.at_cut((span[0] + span[1]) / 2)
    for digits in range(1, 18):
        rounded = float(f"{middle:.{digits}g}")
        if scale.allows(rounded) and span[0] <= scale.cut(rounded) < span[1]:
            return rounded
    return None


def opinions(result: Result, column: str, row: int) -> Iterator[tuple[str, bool]]:
    """Whether each other method that can judge the row flags it, at its default threshold."""
    table, spec = result.table, result.spec
    for method in map(find_method, NAMES):
        whole_rows = not method.by_column
        if method.name == spec.method or "label" in method.uses:
            continue
        if whole_rows and table.rows > MOST_ROWS_FOR_ROW_METHODS:
            continue
        try:
            other = analyze(
                table, Spec(method.name, () if whole_rows else (column,), spec.by, order=spec.order)
            )
        except InputError:
            continue
        if other.scores[row] >= 0:
            yield method.name, bool(other.flagged[row])
