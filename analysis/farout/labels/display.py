"""What is shown beside the suspect labels: how many are wrong, the three models, and a chart."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from farout.arrays import Ints
from farout.labels.logistic.label_chances import LabelChances
from farout.labels.models import Comparison, Model
from farout.labels.problem import INTERCEPT
from farout.labels.suspects import Suspects
from farout.messages import Message, Option
from farout.scoring.displays import Plane, Section
from farout.scoring.scores import Scores
from farout.table import Table
from farout.wording import count, figure, share

DRAWN = ("ordinary", "squashed")


@dataclass(eq=False, kw_only=True)
class LabelScores(Scores):
    table: Table
    label: str
    class_names: Sequence[str]  # that the models predict
    class_codes: Ints
    suspects: Suspects
    comparison: Comparison
    chances: LabelChances

    def sections(self, most: int | None) -> Sequence[Section]:
        return [self._wrong_labels(most), self._three_models(most)]

    def _wrong_labels(self, most: int | None) -> Section:
        confusions, wrong = self.facts["confusions"], self.facts["wrong_share"]
        boundary = f"Each label was judged by a {self.facts['boundary']} boundary, fitted to the other rows."
        if not (expected := round(wrong * self.suspects.judged)) and not confusions:
            return self._no_sign(boundary)
        title = f"About {share(wrong, 1)} of the labels look wrong, or {count(max(expected, 1), 'row')}"
        rows = [[pair["label"], pair["likely"], f"{pair['rows']:,}"] for pair in confusions[:most]]
        if len(rows) < len(confusions):
            title += f"; showing {len(rows)} of {len(confusions)} confusions"
        if expected > self.suspects.flagged.sum():
            boundary += " A wrong label near the boundary can't be told from a true one, and is not flagged."
        return Section(title, [["Labelled", "Looks like", "Suspects"], *rows] if rows else (), boundary)

    def _no_sign(self, boundary: str) -> Section:
        """What silence can and can't mean."""
        if not self.chances.recognised.any():
            return Section(
                "No label could be checked", closing="The other columns don't predict the classes."
            )
        hidden = "Where classes overlap, a wrong label looks like chance, so"
        if (most := self.chances.ruled_out) is None:
            hidden += " here even a large share of them would not show."
        else:
            hidden += (
                f" up to about {share(most, 1)} could be wrong unseen, or more if they follow a pattern."
            )
        misspelt = "spelling" in {fault.why.kind for fault in self.suspects.faults.values()}
        return Section(
            f"No sign of {'other ' if misspelt else ''}wrong labels", closing=f"{boundary} {hidden}"
        )

    def _three_models(self, most: int | None) -> Section:
        named, clearest = dict(self.comparison.models), self.comparison.clearest
        if named["refit"] == named["ordinary"]:  # the conclusion says so
            del named["refit"]
        models, blanks = named.values(), [""] * len(named)
        chosen = set(clearest[:most])
        shown = [term for term in named["ordinary"].coefficients if term in chosen]
        two = len(self.class_names) == 2
        rows = [["Coefficient ± error" if two else "Coefficient", *named]]
        if two:
            rows += [[f"  {term}", *(_coefficient(m, term) for m in models)] for term in shown]
            rows.append([f"  {INTERCEPT}", *(_coefficient(m, INTERCEPT) for m in models)])
            rows.append(["Odds ratio", *blanks])
            rows += [[f"  {term}", *(figure(m.odds_ratios[term], 5) for m in models)] for term in shown]
        else:
            for name, terms in groupby(shown, self.comparison.classes.get):
                rows.append([f"  {name}", *blanks])  # apart, or a long name would crowd out the terms
                for term in terms:
                    rows.append(
                        [f"    {term.removeprefix(f'{name}: ')}", *(_coefficient(m, term) for m in models)]
                    )
        for name in ("errors", "precision", "recall", "margin_sum", "squashed_sum"):
            rows.append([name.replace("_", " ").capitalize(), *(_measure(getattr(m, name)) for m in models)])
        title = f"Predicting {self.label} = {self.class_names[1]}" if two else f"Predicting {self.label}"
        if len(shown) < len(clearest):
            title = Message(
                f"{title}; showing {len(shown)} of {len(clearest)} terms (", Option("top", "N"), " shows all)"
            )
        return Section(title, rows, self.comparison.conclusion)

    def headline(self) -> str:
        models = [self.comparison.models[name] for name in DRAWN]
        fields = {"errors": "errors", "sum": "margin_sum", "squashed sum": "squashed_sum"}
        return "Ordinary → squashed: " + ", ".join(
            f"{name} {' → '.join(figure(getattr(model, field), 3) for model in models)}"
            for name, field in fields.items()
        )

    def plane(self, across: str | None) -> Plane:
        """Two numeric predictors, or else the models' scores; with more than two classes, chances."""
        classes = self.class_codes, self.class_names
        if len(self.class_names) > 2:
            given, likely = self.suspects.given_and_likely()
            titles = "chance of its label", "chance of another class"
            return Plane(titles, (given, likely), *classes, {"equal chances": (0, -1, 1)})
        models, log_odds = self.comparison.models, self.comparison.log_odds
        names = sorted(self.columns, key=lambda name: name != across)
        if len(names) == 2 and set(models["ordinary"].coefficients) == {*names, INTERCEPT}:
            x, y = names
            weights = {model: models[model].coefficients for model in DRAWN}
            lines = {model: (own[INTERCEPT], own[x], own[y]) for model, own in weights.items()}
            values = self.table.numbers(x).values, self.table.numbers(y).values
            return Plane((x, y), values, *classes, lines, self.columns)
        values = log_odds["squashed"], log_odds["ordinary"]
        lines = {"ordinary": (0, 0, 1), "squashed": (0, 1, 0)}
        return Plane(("squashed log-odds", "ordinary log-odds"), values, *classes, lines)


def _coefficient(model: Model, term: str) -> str:
    error = (model.std_errors or {}).get(term)
    return figure(model.coefficients[term], 3) + (f" ± {figure(error, 2)}" if error else "")


def _measure(value: float | None) -> str:
    """A sum is never a year, so it always gets its comma."""
    return f"{value:,.0f}" if value and abs(value) >= 1000 else figure(value, 3)
