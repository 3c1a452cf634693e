"""Scores for a label column, and what each suspect label looks like instead."""

from collections import Counter
from typing import Any

import numpy as np

from farout.arrays import Floats, Ints, blocks
from farout.findings import TOP_SCORE, Explanation
from farout.scoring.labelled.problem import Problem
from farout.scoring.scores import Scorer
from farout.stats.logistic.judge import Judgement, held_under
from farout.table.columns import Labels

CERTAIN = 0.999  # the chance from which the likely class is suggested as a correction


class Suspects(Scorer):
    column = None

    def __init__(self, problem: Problem, labels: Labels, judgement: Judgement, scores: Floats) -> None:
        self._label, self._labels, self._names = problem.label, labels, problem.classes.names
        self._judgement, self._infinities = judgement, problem.infinities
        self._rows = np.flatnonzero(problem.judged)
        self._rivals = np.concatenate([judgement.rivals(some) for some in blocks(len(scores))])
        if problem.predicted.names != self._names:  # a mix-up within the rest is none of this run's business
            positive = self._names.index(problem.predicted.names[1])
            concerned = (judgement.labels == positive) | (self._rivals == positive)
            scores = np.where(concerned, scores, held_under(scores))
        scores = scores[problem.first_twins()]  # or rounding and sampling would tell equal rows apart
        self.flagged = scores > 1
        self._scores = problem.for_all_rows(scores)
        self._scores[list(self._infinities)] = TOP_SCORE
        self.judged = len(scores) + len(self._infinities)

    def scores(self, rows: Ints | slice) -> Floats:
        return self._scores[rows]

    def explain(self, rows: Ints, cut: float) -> list[Explanation]:
        places = self._rows.searchsorted(rows).clip(max=len(self._rows) - 1)
        each, rivals = np.arange(len(rows)), self._rivals[places]
        chances = self._judgement.chances(places)
        looks_right = chances[self._judgement.labels[places], each] >= chances[rivals, each]
        posterior = self._judgement.posterior(places)[rivals, each]
        return [
            self._infinities.get(row) or self._explain(row, *more)
            for row, *more in zip(*(a.tolist() for a in (rows, rivals, posterior, looks_right)), strict=True)
        ]

    def _explain(self, row: int, rival: int, chance: float, looks_right: bool) -> Explanation:
        label, likely = self._labels.names[self._labels.codes[row]], self._names[rival]
        if looks_right:
            return Explanation(self._label, label, f"labelled {label}, and looks it", "label", label)
        reason = f"labelled {label}, but looks like {likely}: {_worded(chance)} that it is"
        certain = chance > CERTAIN and self._scores[row] > 1
        return Explanation(self._label, label, reason, "label", likely, likely if certain else None)

    def confusions(self) -> tuple[dict[str, Any], ...]:
        """How many suspects with each label look like each other class, the commonest first."""
        pairs = zip(
            self._judgement.labels[self.flagged].tolist(), self._rivals[self.flagged].tolist(), strict=True
        )
        return tuple(
            {"label": self._names[label], "likely": self._names[rival], "rows": rows}
            for (label, rival), rows in Counter(sorted(pairs)).most_common()
        )

    def given_and_likely(self) -> Floats:
        """For all rows, the chance of the label and of the likeliest other class, from the other columns."""
        found = np.full((2, len(self._scores)), np.nan)
        for some in blocks(len(self._rows)):
            classes = np.array([self._judgement.labels[some], self._rivals[some]])
            found[:, self._rows[some]] = np.take_along_axis(self._judgement.chances(some), classes, axis=0)
        return found


def _worded(chance: float) -> str:
    if not 0.01 <= chance <= 0.99:
        return "under a 1% chance" if chance < 0.01 else "over a 99% chance"
    percent = f"{chance:.0%}"
    return f"{'an' if percent.startswith(('8', '11', '18')) else 'a'} {percent} chance"
