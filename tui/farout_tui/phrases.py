"""What the report and the explorer both say about a result."""

import math
from typing import TYPE_CHECKING

from farout.result import Impact, Result
from farout.scoring.base import TOP_SCORE
from farout.spec import Spec
from farout.wording import listing, number, numbers_apart, printable, share
from farout_tui.text import columns

if TYPE_CHECKING:
    from farout.stats.logistic.model import Model


def setting(spec: Spec, threshold: float) -> str:
    parts = [spec.method, f"{threshold:.12g}", *["frozen"] * bool(spec.fences)]
    return " ".join(parts + [f"by {listing(spec.by)}"] * bool(spec.by))


def flagged(rows: int, of: int) -> str:
    return f"{rows:,} flagged" + f" ({share(rows, of)})" * bool(rows)


def score(value: float) -> str:
    if math.isnan(value) or value >= TOP_SCORE:
        return "-" if math.isnan(value) else "∞"
    return f"{value:.2f}" if value < 1000 else f"{value:,.0f}" if value < 1e6 else f"{value:.1e}"


def figure(value: float | None, digits: int = 4) -> str:
    return "-" if value is None or math.isnan(value) else number(value, digits)


def change(before: float, after: float) -> str:
    return figure(before) if figure(before) == figure(after) else f"{figure(before)} → {figure(after)}"


def impact(of: Impact) -> str:
    return f"mean {change(of.mean, of.mean_without)}, sd {change(of.sd, of.sd_without)}"


def span(lower: float, upper: float) -> str:
    return " to ".join(numbers_apart(lower, upper))


def model_table(result: Result, most: int | None = None) -> list[str]:
    """The models side by side, with at most so many of their terms."""
    models = result.models
    *terms, intercept = models["refit"].coefficients
    errors = models["refit"].std_errors or {}
    clearest = sorted(
        terms, key=lambda t: -abs(models["refit"].coefficients[t]) / (errors.get(t) or math.inf)
    )
    shown = [term for term in terms if term in clearest[:most]]

    def coefficient(model: "Model", term: str) -> str:
        error = (model.std_errors or {}).get(term)
        return figure(model.coefficients[term], 3) + (f" ± {figure(error, 2)}" if error else "")

    rows = [["Coefficient ± error", *models]]
    rows += [[f"  {term}", *(coefficient(m, term) for m in models.values())] for term in (*shown, intercept)]
    rows.append(["Odds ratio", "", "", ""])
    rows += [[f"  {term}", *(figure(m.odds_ratios[term], 5) for m in models.values())] for term in shown]
    for field in ("errors", "precision", "recall", "margin_sum", "squashed_sum"):
        figures = (figure(getattr(model, field), 3) for model in models.values())
        rows.append([field.replace("_", " ").capitalize(), *figures])
    title = f"Predicting {result.spec.label} = {result.positive}"
    if len(shown) < len(terms):
        title += f"; showing {len(shown)} of {len(terms)} terms (--top N shows all)"
    return [printable(title), *columns(rows, right=(1, 2, 3))]
