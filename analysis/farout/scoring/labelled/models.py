"""The three models of a label, side by side: as a table, a line and a chart."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from farout.arrays import Floats
from farout.scoring.exhibits import Plane, Section
from farout.scoring.labelled.predictors import Classes
from farout.scoring.scores import Scores
from farout.stats.logistic.model import INTERCEPT, Model
from farout.table import Table
from farout.wording import figure

DRAWN = ("ordinary", "squashed")


@dataclass(eq=False, kw_only=True)
class LabelScores(Scores):
    table: Table
    label: str
    classes: Classes
    log_odds: Mapping[str, Floats]  # of the positive class, by model

    @property
    def _models(self) -> Mapping[str, Model]:
        return dict(self.facts["models"])

    def sections(self, most: int | None) -> Sequence[Section]:
        models, refit = self._models.values(), self._models["refit"]
        *terms, intercept = refit.coefficients
        errors = refit.std_errors or {}
        clearest = sorted(terms, key=lambda t: -abs(refit.coefficients[t]) / (errors.get(t) or math.inf))
        shown = [term for term in terms if term in clearest[:most]]
        rows = [["Coefficient ± error", *self._models]]
        rows += [[f"  {term}", *(_coefficient(m, term) for m in models)] for term in (*shown, intercept)]
        rows.append(["Odds ratio", "", "", ""])
        rows += [[f"  {term}", *(figure(m.odds_ratios[term], 5) for m in models)] for term in shown]
        for name in ("errors", "precision", "recall", "margin_sum", "squashed_sum"):
            rows.append([name.replace("_", " ").capitalize(), *(figure(getattr(m, name), 3) for m in models)])
        title = f"Predicting {self.label} = {self.classes.names[1]}"
        if len(shown) < len(terms):
            title += f"; showing {len(shown)} of {len(terms)} terms (--top N shows all)"
        return [Section(title, rows, self.facts["conclusion"])]

    def headline(self) -> str:
        fields = {"errors": "errors", "sum": "margin_sum", "squashed sum": "squashed_sum"}
        return "ordinary | squashed: " + ", ".join(
            f"{name} {' | '.join(figure(getattr(self._models[model], field), 3) for model in DRAWN)}"
            for name, field in fields.items()
        )

    def plane(self, across: str | None) -> Plane:
        """The predictors themselves where there are two numeric ones, and else the two models' scores."""
        classes = (self.classes.positive == 1).astype(np.intp), self.classes.names
        names = sorted(self.columns, key=lambda name: name != across)
        if len(names) == 2 and set(self._models["ordinary"].coefficients) == {*names, INTERCEPT}:
            x, y = names
            weights = {model: self._models[model].coefficients for model in DRAWN}
            lines = {model: (own[INTERCEPT], own[x], own[y]) for model, own in weights.items()}
            values = self.table.numbers(x).values, self.table.numbers(y).values
            return Plane((x, y), values, *classes, lines, self.columns)
        values = self.log_odds["squashed"], self.log_odds["ordinary"]
        lines = {"ordinary": (0, 0, 1), "squashed": (0, 1, 0)}
        return Plane(("squashed log-odds", "ordinary log-odds"), values, *classes, lines)


def _coefficient(model: Model, term: str) -> str:
    error = (model.std_errors or {}).get(term)
    return figure(model.coefficients[term], 3) + (f" ± {figure(error, 2)}" if error else "")
