"""Scores for a label column, and what each suspect label looks like instead."""

from collections import Counter
from typing import Any

import numpy as np
from scipy.special import expit

from farout.arrays import Floats, Ints
from farout.findings import Finding
from farout.labels.cutoffs import find_exceptions
from farout.labels.dataset import Dataset
from farout.labels.robust import RobustFit
from farout.scoring.scores import Scorer
from farout.table.columns import Labels

UNASKED = 0.01  # the highest score of a label that does not concern the positive class
CERTAIN = 0.999  # the chance from which the likely class is suggested as a correction


class Suspects(Scorer):
    column = None

    def __init__(self, data: Dataset, labels: Labels, fit: RobustFit) -> None:
        self._label, self._labels, self._names = data.label, labels, data.classes.names
        self._odds, self._given, self.faults = fit.odds, data.classes.codes, data.faults
        self._rows = np.flatnonzero(data.judged)
        scores, self._rivals = fit.scores.copy(), fit.odds.rival.copy()
        self._cutoff_reasons: dict[int, str] = {}
        for found in find_exceptions(data, fit.sample):
            missed = found.rows[scores[found.rows] <= 1]
            scores[missed], self._rivals[missed] = scores[missed] + 1, found.likely
            reason = f"{_percent(found.share)} of rows {found.where} are"
            self._cutoff_reasons |= dict.fromkeys(self._rows[missed].tolist(), reason)
        self.wrong_share = fit.odds.wrong_share() + len(self._cutoff_reasons) / len(scores)
        if data.predicted.names != self._names:  # a mix-up among the other classes was not asked about
            positive = self._names.index(data.predicted.names[1])
            concerned = (self._given == positive) | (self._rivals == positive)
            scores = np.where(concerned, scores, UNASKED * scores / (1 + scores))
        scores = scores[data.first_twins()]  # or rounding and sampling would tell equal rows apart
        self.flagged = scores > 1
        self._scores = data.for_all_rows(scores)
        self._scores[list(self.faults)] = [fault.score for fault in self.faults.values()]
        self.judged = len(scores) + len(self.faults)

    def scores(self, rows: Ints | slice) -> Floats:
        return self._scores[rows]

    def explain(self, rows: Ints, threshold: float) -> list[Finding]:
        places = self._rows.searchsorted(rows).clip(max=len(self._rows) - 1)
        margin, _, _, *of_rival = (field[places] for field in self._odds)
        found = zip(
            *(field.tolist() for field in (rows, expit(margin), self._rivals[places], *of_rival)), strict=True
        )
        return [
            self.faults[row].why if row in self.faults else self._explain(row, *more) for row, *more in found
        ]

    def _explain(self, row: int, own: float, rival: int, other: float, posterior: float) -> Finding:
        """The chances of the label and the rival by the other columns, and of the rival given the label."""
        label, likely = self._labels.names[self._labels.codes[row]], self._names[rival]
        if row in self._cutoff_reasons:
            reason = f"labelled {label}, but {self._cutoff_reasons[row]} {likely}"
            return Finding.of(self._label, label, reason, "label", likely)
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
        pairs = zip(self._given[self.flagged].tolist(), self._rivals[self.flagged].tolist(), strict=True)
        return tuple(
            {"label": self._names[label], "likely": self._names[rival], "rows": rows}
            for (label, rival), rows in Counter(sorted(pairs)).most_common()
        )

    def given_and_likely(self) -> Floats:
        """For all rows, the chance of the label and of the likeliest other class, from the other columns."""
        found = np.full((2, len(self._scores)), np.nan)
        found[:, self._rows] = expit(self._odds.margin), self._odds.rival_chance
        return found


def _percent(chance: float) -> str:
    return "under 1%" if chance < 0.01 else "over 99%" if chance > 0.99 else f"{chance:.0%}"
