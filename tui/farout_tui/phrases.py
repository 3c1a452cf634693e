"""What the report and the explorer both say about a result."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from farout.result import Impact
from farout.scoring.base import TOP_SCORE
from farout.spec import Spec
from farout.wording import listing, number, numbers_apart, share
from farout_tui.text import columns

if TYPE_CHECKING:
    from farout.logistic.model import Model


def setting(spec: Spec, threshold: float) -> str:
    parts = [spec.method, f"{threshold:.12g}", *["frozen"] * bool(spec.fences)]
    return " ".join(parts + [f"by {listing(spec.by)}"] * bool(spec.by))


def flagged(rows: int, of: int) -> str:
    return f"{rows:,} flagged" + f" ({share(rows, of)})" * bool(rows)


def score(value: float) -> str:
    if math.isnan(value):
        return "-"
    return (
        "∞"
        if value >= TOP_SCORE
        else f"{value:.2f}"
        if value < 1000
        else f"{value:.2g}"
        if value >= 1e5
        else f"{value:.0f}"
    )


def figure(value: float | None, digits: int = 4) -> str:
    return "-" if value is None or math.isnan(value) else number(value, digits)


def change(before: float, after: float) -> str:
    return figure(before) if figure(before) == figure(after) else f"{figure(before)} → {figure(after)}"


def impact(of: Impact) -> str:
    return f"mean {change(of.mean, of.mean_without)}, sd {change(of.sd, of.sd_without)}"


def span(lower: float, upper: float) -> str:
    return " to ".join(numbers_apart(lower, upper))


def model_table(models: Mapping[str, "Model"]) -> list[str]:
    """The models side by side."""
    terms = list(models["ordinary"].coefficients)

    def coefficient(model: "Model", term: str) -> str:
        error = (model.std_errors or {}).get(term)
        return figure(model.coefficients[term], 3) + (f" ± {figure(error, 2)}" if error else "")

    rows: list[Sequence[str]] = [["Coefficient ± error", *models]]
    rows += [[f"  {term}", *(coefficient(model, term) for model in models.values())] for term in terms]
    rows.append(["Odds ratio", "", "", ""])
    rows += [[f"  {term}", *(figure(m.odds_ratios[term], 5) for m in models.values())] for term in terms[:-1]]
    for field in ("errors", "precision", "recall", "margin_sum", "squashed_sum"):
        rows.append(
            [field.replace("_", " ").capitalize(), *(figure(getattr(m, field), 3) for m in models.values())]
        )
    return columns(rows, right=(1, 2, 3))
