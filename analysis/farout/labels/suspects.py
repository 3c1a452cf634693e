"""Scores for a label column, and what each suspect label looks like instead."""

from collections import Counter
from typing import Any

import numpy as np

from farout.arrays import Floats, Ints, blocks
from farout.findings import Finding
from farout.labels.logistic.label_chances import LabelChances, demoted
from farout.labels.problem import Problem
from farout.scoring.scores import Scorer
from farout.table.columns import Labels

CERTAIN = 0.999  # the chance from which the likely class is suggested as a correction


class Suspects(Scorer):
    column = None

    def __init__(self, problem: Problem, labels: Labels, label_chances: LabelChances, scores: Floats) -> None:
        self._label, self._labels, self._names = problem.label, labels, problem.classes.names
        self._chances, self.faults = label_chances, problem.faults
        self._rows = np.flatnonzero(problem.judged)
        self._rivals = np.concatenate([label_chances.rivals(some) for some in blocks(len(scores))])
        if problem.predicted.names != self._names:  # a mix-up within the rest is none of this run's business
            positive = self._names.index(problem.predicted.names[1])
            concerned = (label_chances.labels == positive) | (self._rivals == positive)
            scores = np.where(concerned, scores, demoted(scores))
        scores = scores[problem.first_twins()]  # or rounding and sampling would tell equal rows apart
        self.flagged = scores > 1
        self._scores = problem.for_all_rows(scores)
        self._scores[list(self.faults)] = [fault.score for fault in self.faults.values()]
        self.judged = len(scores) + len(self.faults)

    def scores(self, rows: Ints | slice) -> Floats:
        return self._scores[rows]

    def explain(self, rows: Ints, threshold: float) -> list[Finding]:
        places = self._rows.searchsorted(rows).clip(max=len(self._rows) - 1)
        each, rivals = np.arange(len(rows)), self._rivals[places]
        chances = self._chances.chances(places)
        own = chances[self._chances.labels[places], each]
        posterior = self._chances.posterior(places)[rivals, each]
        found = zip(*(a.tolist() for a in (rows, rivals, own, chances[rivals, each], posterior)), strict=True)
        return [
            self.faults[row].why if row in self.faults else self._explain(row, *more) for row, *more in found
        ]

    def _explain(self, row: int, rival: int, own: float, other: float, posterior: float) -> Finding:
        """The chances of the label and the rival by the other columns, and of the rival given the label."""
        label, likely = self._labels.names[self._labels.codes[row]], self._names[rival]
        usual = f"{_percent(own)} of such rows have this label"
        if own >= other:
            return Finding.of(self._label, label, f"labelled {label}, and looks it ({usual})", "label", label)
        is_suspect = self._scores[row] > 1
        # Where wrong labels are rare the posterior trusts nearly any label, and would tell no rows apart.
        why = f"{_percent(posterior)} likely" if is_suspect else usual
        suggested = likely if is_suspect and posterior > CERTAIN else None
        reason = f"labelled {label}, but looks like {likely} ({why})"
        return Finding.of(self._label, label, reason, "label", likely, suggested)

    def confusions(self) -> tuple[dict[str, Any], ...]:
        """How many suspects with each label look like each other class, the commonest first."""
        pairs = zip(
            self._chances.labels[self.flagged].tolist(), self._rivals[self.flagged].tolist(), strict=True
        )
        return tuple(
            {"label": self._names[label], "likely": self._names[rival], "rows": rows}
            for (label, rival), rows in Counter(sorted(pairs)).most_common()
        )

    def given_and_likely(self) -> Floats:
        """For all rows, the chance of the label and of the likeliest other class, from the other columns."""
        found = np.full((2, len(self._scores)), np.nan)
        for some in blocks(len(self._rows)):
            classes = np.array([self._chances.labels[some], self._rivals[some]])
            found[:, self._rows[some]] = np.take_along_axis(self._chances.chances(some), classes, axis=0)
        return found


def _percent(chance: float) -> str:
    return "under 1%" if chance < 0.01 else "over 99%" if chance > 0.99 else f"{chance:.0%}"
