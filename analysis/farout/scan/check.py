"""What a check is, and the scores that most checks give."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from farout.arrays import Floats, Ints, among
from farout.findings import Explanation
from farout.scan.scan import Scan
from farout.scoring.block import Block
from farout.scoring.scores import EXCUSED, Scorer


@dataclass(frozen=True, kw_only=True)
class Check:
    kinds: tuple[str, ...]  # of its findings and events, as --only and --skip know them
    seeks: str  # completes "Looked for …"
    run: Callable[[Scan], Iterable[Scorer]]  # gives no scorer where it does not apply
    # If it judges a row alone: fits to a sample, and gives what runs on any further rows. That must pickle.
    learn: Callable[[Scan], Callable[[Block], Iterable[Scorer]]] | None = None
    is_general: bool = False  # where another check flags the same cell, that one, or the later, says why
    is_needed: bool = False  # the checks after it rely on what it sets aside, so it runs even if skipped


def carried(scorers: Iterable[Scorer]) -> Callable[[Block], Iterable[Scorer]]:
    """What a check has learned, where its scorers hold all of that."""
    return partial(_on_block, list(scorers))


def _on_block(scorers: Iterable[Scorer], block: Block) -> Iterable[Scorer]:
    return filter(None, (scorer.on(block) for scorer in scorers))


@dataclass(eq=False)
class Suspects(Scorer):
    """The scores of the few rows that are worth one. A subclass adds `explain`."""

    column: str | None
    rows: Ints  # in order
    points: Floats
    judged: int

    def places(self, rows: Ints) -> Ints:
        """Where some of the suspect rows stand in `rows` and `points`."""
        return self.rows.searchsorted(rows)

    def scores(self, rows: Ints | slice) -> Floats:
        scores = np.full(rows.stop - rows.start if isinstance(rows, slice) else len(rows), np.nan)
        places, own = among(rows, self.rows)
        scores[places] = self.points[own]
        return scores

    def excuse(self, rows: Ints) -> None:
        _, own = among(rows, self.rows)
        self.points[own] = np.minimum(self.points[own], EXCUSED)

    def above(self, cut: float) -> tuple[Ints, Floats]:
        return self.rows[self.points > cut], self.points[self.points > cut]


class NoSuspects(Suspects):
    """For a check that applied, and found nothing to score."""

    def __init__(self, judged: int) -> None:
        super().__init__(None, np.empty(0, np.intp), np.empty(0), judged)

    def explain(self, rows: Ints, cut: float) -> list[Explanation]:
        return []
