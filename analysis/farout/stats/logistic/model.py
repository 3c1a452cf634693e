"""A fitted line as the report shows it, and what the ordinary fit and the refit say between them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from farout.arrays import Floats, Ints
from farout.stats.logistic.margins import label_margins, margin_sum, squashed_sum
from farout.wording import count, listing, number, share

INTERCEPT = "intercept"
SIGNIFICANT = 1.96  # standard errors: the 5% level
MANY_PREDICTIONS = 0.05


@dataclass(frozen=True)
class Model:
    """Every field is ready for JSON. The errors, rates and sums are over all the rows modelled.

    With more than two classes, precision and recall are means over the classes.
    """

    coefficients: Mapping[str, float]  # in the columns' own units
    odds_ratios: Mapping[str, float | None]  # None where too large for a number
    std_errors: Mapping[str, float | None] | None  # None for a penalised fit, or for a redundant column
    errors: int
    precision: float | None  # None if no row is predicted positive
    recall: float
    margin_sum: float
    squashed_sum: float

    @classmethod
    def of(
        cls, terms: Sequence[str], line: Floats, std_errors: Floats | None, scores: Floats, labels: Ints
    ) -> "Model":
        def named(values: Floats) -> dict[str, float | None]:
            return {t: float(v) if np.isfinite(v) else None for t, v in zip(terms, values, strict=True)}

        predicted, margins = scores.argmax(axis=0), label_margins(scores, labels)
        found, called, sizes = (
            np.bincount(some, minlength=len(scores))[1 if len(scores) == 2 else 0 :]
            for some in (labels[predicted == labels], predicted, labels)
        )
        return cls(
            coefficients=dict(zip(terms, line.tolist(), strict=True)),
            odds_ratios=named(np.exp(np.where(line < 700, line, np.nan))),
            std_errors=None if std_errors is None else named(std_errors),
            errors=int(np.count_nonzero(predicted != labels)),
            precision=float(np.mean(found[called > 0] / called[called > 0])) if called.any() else None,
            recall=float(np.mean(found / sizes)),
            margin_sum=margin_sum(margins),
            squashed_sum=squashed_sum(margins),
        )


def conclude(ordinary: Model, refit: Model, aside: int, moved: float) -> str:
    """Whether outliers mattered, given the rows `aside` and the share of predictions `moved`."""
    if not aside:
        return (
            "Outliers did not change the conclusion: no row was set aside, so the refit is the ordinary fit."
        )
    changes = [
        f"{term} {change}"
        for term in ordinary.coefficients
        if term != INTERCEPT and (change := _change(term, ordinary, refit))
    ]
    predictions = f"{share(moved, 1)} of predictions change" if moved else "no prediction changes"
    if changes or moved >= MANY_PREDICTIONS:
        effects = listing([predictions, *changes], 4)
        return f"Outliers changed the conclusion: without {count(aside, 'row')}, {effects}."
    effects = f"the effects stand and {predictions}" if ordinary.std_errors else predictions
    return f"Outliers did not change the conclusion: without {count(aside, 'row')}, {effects}."


def _change(term: str, ordinary: Model, refit: Model) -> str:
    before, after = ordinary.coefficients[term], refit.coefficients[term]
    old_error, new_error = ((model.std_errors or {}).get(term) for model in (ordinary, refit))
    if not (old_error and new_error):
        return ""
    was, now = abs(before) > SIGNIFICANT * old_error, abs(after) > SIGNIFICANT * new_error
    if (was or now) and (before > 0) != (after > 0):
        return "changes sign"
    # A p-value that merely slips across 5% is no change of conclusion.
    if was != now and abs(after - before) > min(old_error, new_error):
        return "becomes significant" if now else "is no longer significant"
    if was and now and not 2 / 3 < after / before < 3 / 2:
        return f"has {number(after / before, 2)} times the effect"
    return ""
