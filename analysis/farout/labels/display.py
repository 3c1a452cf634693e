"""What is shown beside the suspect labels: how many are wrong, the three models, and a chart."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from farout.arrays import Ints
from farout.labels.dataset import INTERCEPT
from farout.labels.models import Comparison, Model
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
    any_recognised: bool

    def sections(self, most: int | None) -> Sequence[Section]:
        conclusion = Section(self.comparison.conclusion)
        return [conclusion, self._wrong_labels(most), self._coefficients(most), self._fits()]

    def _wrong_labels(self, most: int | None) -> Section:
        confusions, wrong = self.facts["confusions"], self.facts["wrong_share"]
        if not self.any_recognised and not confusions:
            return Section("No label could be checked: the other columns don't predict the classes.")
        closing = (
            f"Each label was judged by a mostly {self.facts['boundary']} boundary, fitted to the other rows."
        )
        expected = max(round(wrong * self.suspects.judged), 1)
        if expected > self.suspects.flagged.sum():
            closing += " Where classes overlap, a wrong label looks like chance, and is not flagged."
        if not confusions:
            return Section("No label stands out as the wrong class", closing=closing)
        title = f"About {share(wrong, 1)} of the labels look wrong, or {count(expected, 'row')}"
        rows = [[pair["label"], pair["likely"], f"{pair['rows']:,}"] for pair in confusions[:most]]
        if len(rows) < len(confusions):
            title += f"; showing {len(rows)} of {len(confusions)} confusions"
        return Section(title, [["Labelled", "Looks like", "Suspects"], *rows], closing)

    def _distinct_models(self) -> dict[str, Model]:
        models = self.comparison.models
        return {name: m for name, m in models.items() if name != "refit" or m != models["ordinary"]}

    def _coefficients(self, most: int | None) -> Section:
        """The squashed line's are left out, since they are not log-odds."""
        named = {name: model for name, model in self._distinct_models().items() if name != "squashed"}
        models, blanks, clearest = named.values(), [""] * len(named), self.comparison.clearest
        chosen = set(clearest[:most])
        shown = [term for term in named["ordinary"].coefficients if term in chosen]
        if len(self.class_names) == 2:
            title, rows = f"Predicting {self.label} = {self.class_names[1]}", [["Log-odds ± error", *named]]
            rows += [[f"  {term}", *(_coefficient(m, term) for m in models)] for term in [*shown, INTERCEPT]]
            rows.append(["Odds ratio", *blanks])
            rows += [[f"  {term}", *(figure(m.odds_ratios[term], 5) for m in models)] for term in shown]
        else:
            title, rows = f"Predicting {self.label}", [["Log-odds", *named]]
            for name, terms in groupby(shown, self.comparison.classes.get):
                rows.append([f"  {name}", *blanks])  # on its own line, or a long name would crowd the terms
                for term in terms:
                    rows.append(
                        [f"    {term.removeprefix(f'{name}: ')}", *(_coefficient(m, term) for m in models)]
                    )
        if len(shown) < len(clearest):
            title = Message(
                f"{title}; showing {len(shown)} of {len(clearest)} terms (", Option("top", "N"), " shows all)"
            )
        return Section(title, rows)

    def _fits(self) -> Section:
        named = self._distinct_models()
        rows = [
            [name.replace("_", " ").capitalize(), *(_measure(getattr(m, name)) for m in named.values())]
            for name in ("errors", "precision", "recall", "margin_sum", "squashed_sum")
        ]
        return Section("How well each model fits, suspects included", [["", *named], *rows])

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
        return Plane(("squashed score", "ordinary log-odds"), values, *classes, lines)


def _coefficient(model: Model, term: str) -> str:
    error = (model.std_errors or {}).get(term)
    return figure(model.coefficients[term], 3) + (f" ± {figure(error, 2)}" if error else "")


def _measure(value: float | None) -> str:
    """A sum is never a year, so it always gets its comma."""
    return f"{value:,.0f}" if value and abs(value) >= 1000 else figure(value, 3)
