"""Which rows the table lists, and where in them the user is."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from farout.arrays import Ints
from farout.views.ranking import Ranking


@dataclass
class Cursor:
    row: int | None = None  # None is the most unusual row
    by_score: bool = True
    flagged_only: bool = False
    top: int = 0  # the place of the first line on screen
    left: int = 0  # columns scrolled past
    _place: int = 0

    def listed(self, ranking: Ranking, cut: float) -> Ints | range:
        if self.flagged_only:
            rows = ranking.flagged(cut, with_kept=True)
            return rows if self.by_score else np.sort(rows)
        return ranking.order if self.by_score else range(len(ranking.order))

    def place(self, ranking: Ranking, cut: float) -> int:
        """The selected row's place in the list. If it has left the list, a neighbour is selected."""
        listed = self.listed(ranking, cut)
        row = int(ranking.order[0]) if self.row is None else self.row
        if not self.flagged_only:
            self._place = ranking.place(row) if self.by_score else row
        elif len(found := np.flatnonzero(np.equal(listed, row))):
            self._place = int(found[0])
        self._place = max(min(self._place, len(listed) - 1), 0)
        self.row = int(listed[self._place]) if len(listed) else None
        return self._place

    def move(self, ranking: Ranking, cut: float, lines: int) -> None:
        if len(listed := self.listed(ranking, cut)):
            self.row = int(listed[max(min(self.place(ranking, cut) + lines, len(listed) - 1), 0)])

    def select(self, ranking: Ranking, cut: float, row: int) -> None:
        self.row, self.flagged_only = row, self.flagged_only and ranking.is_flagged(row, cut)

    def next_finding(self, ranking: Ranking, cut: float, step: int) -> bool:
        """Go to the next or previous flagged row, round the end, if there is one."""
        flagged = ranking.flagged(cut) if self.by_score else np.sort(ranking.flagged(cut))
        if not len(flagged):
            return False
        self.place(ranking, cut)
        row = self.row or 0
        if len(here := np.flatnonzero(flagged == row)):
            place = int(here[0]) + step
        elif self.by_score:
            place = bisect(flagged, ranking.place(row), key=ranking.place) - (step < 0)
        else:
            place = int(np.searchsorted(flagged, row)) - (step < 0)
        self.row = int(flagged[place % len(flagged)])
        return True

    def window(self, ranking: Ranking, cut: float, lines: int) -> Sequence[int]:
        """The rows on screen, scrolled as little as will show the selected one."""
        listed, place = self.listed(ranking, cut), self.place(ranking, cut)
        self.top = scrolled(self.top, place, lines, len(listed))
        return [int(row) for row in listed[self.top : self.top + lines]]


def scrolled(top: int, place: int, lines: int, length: int) -> int:
    if not top - lines <= place < top + 2 * lines:
        top = place - lines // 2
    return max(min(top, place, length - lines), place - lines + 1, 0)
