"""The three models of a label: the ordinary fit, the squashed one, and the refit without the suspects."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from farout.arrays import Bools, Floats, Ints
from farout.labels.binomial import SIGNIFICANT, OrdinaryFit, fit_ordinary
from farout.labels.dataset import INTERCEPT, Dataset
from farout.labels.margins import as_signs, margin_sum, squashed_sum
from farout.labels.multinomial import class_logits, fit_multinomial, label_margins
from farout.labels.robust import RobustFit
from farout.labels.scaling import REACH
from farout.wording import count, listing, number, share

LARGEST_EXPONENT = 700  # e to a larger power overflows
MANY_PREDICTIONS = 0.05  # the share that must change to change the conclusion,
LARGE_CHANGE = 1.5  # or the factor by which an effect must
UNEVEN = 0.3  # with a class rarer than this, the squashed line's equal weights need a word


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
        cls, terms: Sequence[str], line: Floats, std_errors: Floats | None, logits: Floats, labels: Ints
    ) -> "Model":
        def named(values: Floats) -> dict[str, float | None]:
            return {t: float(v) if np.isfinite(v) else None for t, v in zip(terms, values, strict=True)}

        predicted, margins = logits.argmax(axis=0), label_margins(logits, labels)
        found, called, sizes = (
            np.bincount(some, minlength=len(logits))[1 if len(logits) == 2 else 0 :]
            for some in (labels[predicted == labels], predicted, labels)
        )
        return cls(
            coefficients=dict(zip(terms, line.tolist(), strict=True)),
            odds_ratios=named(np.exp(np.where(line < LARGEST_EXPONENT, line, np.nan))),
            std_errors=None if std_errors is None else named(std_errors),
            errors=int(np.count_nonzero(predicted != labels)),
            precision=float(np.mean(found[called > 0] / called[called > 0])) if called.any() else None,
            recall=float(np.mean(found / sizes)),
            margin_sum=margin_sum(margins),
            squashed_sum=squashed_sum(margins),
        )


@dataclass(frozen=True)
class Comparison:
    models: Mapping[str, Model]
    clearest: Sequence[str]  # the terms, less the intercepts, by their weight in the refit
    classes: Mapping[str, str]  # of each term, if there are more than two
    log_odds: Mapping[str, Floats]  # of the positive class, by model, if there are two classes
    conclusion: str
    notes: Sequence[str]


def compare_models(data: Dataset, fit: RobustFit, kept: Bools) -> Comparison:
    names, rows, own = data.predicted.names, data.modelled, fit.scaling.to_own_units()
    design = fit.design if rows.all() else fit.design.compress(rows, axis=1)
    labels, kept = data.predicted.codes[rows], kept[rows]
    lines, errors, notes = {"ordinary": fit.refit, "squashed": fit.squashed, "refit": fit.refit}, {}, []
    if len(names) == 2:
        classes: dict[str, str] = {}
        terms, signs = data.terms, as_signs(labels)
        ordinary = refit = fit_ordinary(design, signs, fit.refit)
        if not kept.all():
            refit = fit_ordinary(design.compress(kept, axis=1), signs[kept], fit.refit)
        lines |= {"ordinary": ordinary.line, "refit": refit.line}
        errors = {"ordinary": ordinary.std_errors(own), "refit": refit.std_errors(own)}
        notes = [*_fit_notes(terms, len(signs), ordinary, refit), *_balance_notes(names, signs)]
    else:
        classes = {f"{name}: {term}": name for name in names for term in data.terms}
        terms = [f"{name}: {term}" for name in names for term in data.terms]
        if not kept.all():
            lines["ordinary"] = fit_multinomial(design, labels, fit.refit)

    models, predictions = {}, {}
    for name, line in lines.items():
        logits = class_logits(line @ design)
        models[name] = Model.of(terms, np.ravel(line @ own.T), errors.get(name), logits, labels)
        predictions[name] = logits.argmax(axis=0)
    moved = float(np.mean(predictions["ordinary"] != predictions["refit"]))
    conclusion = _conclude(models["ordinary"], models["refit"], int(np.count_nonzero(~kept)), moved)

    if (sure := errors.get("refit")) is not None:
        weights = np.abs(own @ lines["refit"] / sure)
    else:  # a standard error falls with the term's spread and with the root of the class's size
        sizes = np.bincount(labels)[:, None] if len(names) > 2 else 1
        weights = np.abs(lines["refit"] * design.clip(-REACH, REACH).std(axis=1) * np.sqrt(sizes)).ravel()
    clearest = [terms[t] for t in np.argsort(-weights, kind="stable") if (t + 1) % len(data.terms)]
    log_odds = {n: data.for_all_rows(line @ fit.design) for n, line in lines.items() if line.ndim == 1}
    return Comparison(models, clearest, classes, log_odds, conclusion, notes)


def _conclude(ordinary: Model, refit: Model, aside: int, moved: float) -> str:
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
    if was and now and not 1 / LARGE_CHANGE < after / before < LARGE_CHANGE:
        return f"has {number(after / before, 2)} times the effect"
    return ""


def _balance_notes(names: Sequence[str], signs: Floats) -> list[str]:
    sizes = [int(np.count_nonzero(signs == sign)) for sign in (-1, 1)]
    if min(sizes) >= UNEVEN * len(signs):
        return []
    return [
        f"Only {share(min(sizes), len(signs))} of rows are labelled {names[sizes.index(min(sizes))]}. "
        "The squashed line weighs both classes equally, so judge it by recall and precision"
    ]


def _fit_notes(terms: Sequence[str], rows: int, ordinary: OrdinaryFit, refit: OrdinaryFit) -> list[str]:
    penalised = "penalised to stay finite, with no standard errors"
    if len(terms) >= rows:
        return [
            f"{count(rows, 'row')} are too few for {len(terms):,} coefficients, so every fit is {penalised}"
        ]
    notes = [
        f"{terms[term]} is collinear with earlier columns, so the ordinary fit and the refit hold it at 0"
        for term in np.flatnonzero(ordinary.redundant).tolist()
    ]
    if ordinary.covariance is None:
        notes.append(
            f"Separation: a line splits the classes perfectly, in whole or part, so every fit is {penalised}"
        )
    elif refit.covariance is None:
        notes.append(
            f"Separation: without the rows set aside a line splits the classes, so the refit is {penalised}"
        )
    return notes
