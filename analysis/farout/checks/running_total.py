"""A running total that falls."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from farout.arrays import Ints
from farout.findings import Explanation
from farout.scoring.scanning.check import Check
from farout.scoring.scanning.episodes import LEAST, Episodes, Span, batches, points, serial_columns
from farout.scoring.scanning.scan import Scan
from farout.scoring.scores import Scorer
from farout.stats.series.totals import count_moves, falls, is_counter, only_rises
from farout.wording import numbers_apart

FEWEST = 4  # values in a series
_TOTAL = re.compile(
    r"total|cum|running|odometer|mileage|meter_?reading|counter|to[ _]?date|ytd", re.IGNORECASE
)


def run(scan: Scan) -> Iterable[Scorer]:
    for name in serial_columns(scan):
        moves = np.zeros(3, np.intp)
        for batch in batches(scan, name, FEWEST):
            moves += count_moves(batch.values)
            if moves[2] > moves[0] / 2 + 100:
                break
        is_sure = is_counter(moves) or bool(_TOTAL.search(name))
        if scan.timeline and only_rises(moves, is_sure):
            if is_sure:
                scan.timeline.serial.remove(name)  # its level and its standstills mean nothing
            spans = list(_falls(scan, name, moves, is_sure))
            yield Episodes.of(scan.measures[name], scan.timeline, spans)


def _falls(scan: Scan, name: str, moves: Ints, is_sure: bool) -> Iterator[Span]:
    assert scan.timeline
    rule = f"{name} falls in only {moves[2]:,} of {moves.sum():,} steps"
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
                yield Span(rows, float(points(strength)), Explanation(name, None, reason, "rule"))


CHECK = Check(kinds=("rule",), seeks="running totals that fall", run=run)
