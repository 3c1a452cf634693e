"""The rows in order of score, so that the count and the impact at any threshold need no pass over them."""

from collections.abc import Mapping
from copy import copy
from itertools import accumulate

import numpy as np

from farout.arrays import Floats, Ints, blocks, scratch
from farout.result import Impact, Result
from farout.scoring.base import TOP_SCORE
from farout.spec import Verdict
from farout.stats.moments import Moments
from farout.work import advance

RUNG = 4096  # rows between stored moments


def decided_scores(result: Result) -> Floats:
    """The scores, moved by verdicts to where no threshold can overrule them."""
    if not result.verdicts:
        return result.scores
    scores = scratch(len(result.scores))
    scores[:] = result.scores
    for row, verdict in result.verdicts.items():
        scores[row] = np.inf if verdict.action == "drop" else -np.inf
    return scores


class Ladder:
    def __init__(self, result: Result, column: str) -> None:
        self._column, self._values = column, result.table.numbers(column).values
        self._scores = result.scores
        self.order, self._falling = _rank(result.scores)
        self._rungs = []
        for block in blocks(len(self.order), RUNG):
            advance("Ranking", block.start / len(self.order))
            self._rungs.append(Moments.of(self._values[self.order[block]]))
        self._decide({})

    def decided(self, verdicts: Mapping[int, Verdict]) -> "Ladder":
        """This ladder, overruled by verdicts on some rows."""
        ladder = copy(self)
        ladder._decide({row: verdict.action for row, verdict in verdicts.items()})
        return ladder

    def _decide(self, actions: Mapping[int, str]) -> None:
        self._verdicts = actions
        self._decided = np.array(sorted(actions), np.intp)
        self._dropped = np.array([row for row in sorted(actions) if actions[row] == "drop"], np.intp)
        self._kept = np.setdiff1d(self._decided, self._dropped)
        rungs = list(self._rungs)
        for rung in {self.place(row) // RUNG for row in actions}:
            rungs[rung] = self._undecided_moments(slice(rung * RUNG, (rung + 1) * RUNG))
        self._from_rung = list(accumulate([Moments(), *reversed(rungs)]))[::-1]
        self._whole = self._from_rung[0] + Moments.of(self._values[self._decided])

    def _undecided_moments(self, span: slice) -> Moments:
        rows = self.order[span]
        return Moments.of(self._values[rows], np.isin(rows, self._decided) if self._verdicts else None)

    def _above(self, cut: float) -> int:
        return int(np.searchsorted(self._falling, -cut))

    def is_flagged(self, row: int, cut: float) -> bool:
        return self._verdicts[row] == "drop" if row in self._verdicts else bool(self._scores[row] > cut)

    def count(self, cut: float) -> int:
        return (
            self._above(cut) - int(np.count_nonzero(self._scores[self._decided] > cut)) + len(self._dropped)
        )

    def flagged(self, cut: float, *, with_kept: bool = False) -> Ints:
        """The flagged rows, the most unusual first."""
        rows = self.order[: self._above(cut)]
        if not self._verdicts:
            return rows
        rows = rows if with_kept else rows[~np.isin(rows, self._kept)]
        return np.append(rows, self._dropped[~(self._scores[self._dropped] > cut)])

    def place(self, row: int) -> int:
        """Where a row stands in `order`."""
        key = np.inf if np.isnan(self._scores[row]) else -self._scores[row]
        first, last = np.searchsorted(self._falling, key), np.searchsorted(self._falling, key, "right")
        return int(first + np.searchsorted(self.order[first:last], row))

    def impact(self, cut: float) -> Impact:
        start = self._above(cut)
        rung = -(-start // RUNG)
        rest = self._from_rung[rung] + self._undecided_moments(slice(start, rung * RUNG))
        rest += Moments.of(self._values[self._kept])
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
