"""A running total that falls."""

from collections.abc import Iterable, Iterator

from farout.findings import Finding
from farout.scan.check import Check, needs_no_fit
from farout.scan.scan import Scan
from farout.scan.series.episodes import (
    LEAST,
    Episodes,
    Span,
    batches,
    is_total,
    moves_of,
    points,
    serial_columns,
)
from farout.scan.series.totals import Moves, falls
from farout.scoring.scores import Scorer
from farout.table.names import Hint, suggests
from farout.wording import numbers_apart

FEWEST = 4  # values in a series
MOST_IN_DOUBT = 0.01  # falls, as a share of the rises


def find(scan: Scan) -> Iterable[Scorer]:
    for name in serial_columns(scan):
        moves = moves_of(scan, name)
        is_named = suggests(name, Hint.RUNNING_TOTAL)
        if scan.timeline and (is_total(name, moves) or moves.only_rise(MOST_IN_DOUBT)):
            # A tax or a wage also stands still and rises, but falls more often than a counter.
            is_sure = is_named or (moves.are_a_counter and moves.falls <= MOST_IN_DOUBT * moves.rises)
            yield Episodes.of(scan.measures[name], scan.timeline, list(_falls(scan, name, moves, is_sure)))


def _falls(scan: Scan, name: str, moves: Moves, is_sure: bool) -> Iterator[Span]:
    assert scan.timeline
    rule = f"{name} falls in only {moves.falls:,} of {sum(moves):,} steps"
    for batch in batches(scan, name, FEWEST):
        found = (each.tolist() for each in falls(batch.values, is_sure))
        for series, place, is_high, strength in zip(*found, strict=True):
            if strength > LEAST:
                rows, values = batch.rows[series, place : place + 1], batch.values[series]
                own, other = numbers_apart(values[place], values[place + 1 if is_high else place - 1])
                what = (
                    f"{own} is above the next value, {other}" if is_high else f"falls from {other} to {own}"
                )
                reason = f"{what}{scan.timeline.groups.suffix(int(rows[0]))}; {rule}"
                yield Span(rows, float(points(strength)), Finding.of(name, None, reason, "rule"))


CHECK = Check(kinds=("rule",), seeks="running totals that fall", fit=needs_no_fit(find))
