"""The rows in order of score, so that the count and the impact at any threshold need no pass over them."""

from copy import copy
from itertools import accumulate

import numpy as np

from farout.arrays import Bools, Floats, Ints, blocks, scratch
from farout.findings import TOP_SCORE
from farout.result import Impact, Result
from farout.stats.moments import Moments
from farout.table.verdicts import Verdicts
from farout.work import advance

SPAN = 4096  # rows between stored moments


def decided_scores(result: Result) -> Floats:
    """The scores, moved by verdicts to where no threshold can overrule them."""
    if not result.verdicts:
        return result.scores
    scores = scratch(len(result.scores))
    scores[:] = result.scores
    rows = np.array(list(result.verdicts))
    scores[rows] = np.where(result.verdicts.flags(rows, scores[rows] > result.cut), np.inf, -np.inf)
    return scores


class Ranking:
    def __init__(self, result: Result, column: str) -> None:
        self._column, self._values = column, result.table.numbers(column).values
        self._scores = result.scores
        self.order, self._falling = _rank(result.scores)
        self._spans = []
        for block in blocks(len(self.order), SPAN):
            advance("Ranking", block.start / len(self.order))
            self._spans.append(Moments.of(self._values[self.order[block]]))
        self._decide(Verdicts())

    def decided(self, verdicts: Verdicts) -> "Ranking":
        """This ranking, overruled by verdicts on some rows."""
        ranking = copy(self)
        ranking._decide(verdicts)
        return ranking

    def _decide(self, verdicts: Verdicts) -> None:
        self._verdicts, self._decided = verdicts, np.array(sorted(verdicts), np.intp)
        spans = list(self._spans)
        for span in {self.place(row) // SPAN for row in verdicts}:
            spans[span] = self._undecided_moments(slice(span * SPAN, (span + 1) * SPAN))
        self._from_span = list(accumulate([Moments(), *reversed(spans)]))[::-1]
        self._whole = self._from_span[0] + Moments.of(self._values[self._decided])

    def _undecided_moments(self, places: slice) -> Moments:
        rows = self.order[places]
        return Moments.of(self._values[rows], np.isin(rows, self._decided) if self._verdicts else None)

    def _above(self, cut: float) -> int:
        return int(np.searchsorted(self._falling, -cut))

    def _flags(self, rows: Ints, cut: float) -> Bools:
        return self._verdicts.flags(rows, self._scores[rows] > cut)

    def is_flagged(self, row: int, cut: float) -> bool:
        return bool(self._flags(np.array([row]), cut)[0])

    def count(self, cut: float) -> int:
        rows = self._decided
        return self._above(cut) + int(self._flags(rows, cut).sum() - (self._scores[rows] > cut).sum())

    def flagged(self, cut: float, *, with_kept: bool = False) -> Ints:
        """The flagged rows, the most unusual first."""
        rows = self.order[: self._above(cut)]
        if not self._verdicts:
            return rows
        rows = np.append(rows, self._decided[~(self._scores[self._decided] > cut)])
        return rows.compress(self._flags(rows, cut) | (with_kept & (self._scores[rows] > cut)))

    def place(self, row: int) -> int:
        """Where a row stands in `order`."""
        key = np.inf if np.isnan(self._scores[row]) else -self._scores[row]
        first, last = np.searchsorted(self._falling, key), np.searchsorted(self._falling, key, "right")
        return int(first + np.searchsorted(self.order[first:last], row))

    def impact(self, cut: float) -> Impact:
        start = self._above(cut)
        span = -(-start // SPAN)
        rest = self._from_span[span] + self._undecided_moments(slice(start, span * SPAN))
        rest += Moments.of(self._values[self._decided[~self._flags(self._decided, cut)]])
        return Impact(self._column, self._whole.count, self._whole.mean, self._whole.sd, rest.mean, rest.sd)

    def next_change(self, cut: float, *, fewer: bool) -> tuple[float, float] | None:
        """The span of cuts, from its low end up to but short of its high end, that gives the next count."""
        place = self._above(cut) - fewer
        if not 0 <= place < len(self._falling) or not 0 < -self._falling[place] < TOP_SCORE:
            return None
        key = self._falling[place]
        if fewer:
            beyond = np.searchsorted(self._falling, key) - 1
            return float(-key), float(min(-self._falling[beyond] if beyond >= 0 else np.inf, -key * 1.1))
        beyond = np.searchsorted(self._falling, key, "right")
        return float(max(-self._falling[beyond], 0) if beyond < len(self._falling) else 0), float(-key)


def _rank(scores: Floats) -> tuple[Ints, Floats]:
    """The rows by falling score, ties in file order and unscored rows last; and their negated scores."""
    falling, order = scratch(len(scores)), scratch(len(scores), np.int64)
    for block in blocks(len(scores)):
        falling[block] = np.where(np.isnan(scores[block]), np.inf, -scores[block])
    advance("Ranking", 0)
    order[:] = np.argsort(falling)
    falling.sort()
    # A stable argsort is five times slower than this second sort, on the run of ties and then the row.
    run = 0
    for block in blocks(len(scores) - 1):
        following = slice(block.start + 1, block.stop + 1)
        runs = run + np.cumsum(falling[following] != falling[block])
        order[following] |= runs << 32
        run = runs[-1]
    order.sort()
    order &= (1 << 32) - 1
    return order, falling
