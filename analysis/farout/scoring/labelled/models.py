"""The three models of a label: the ordinary fit, the squashed one, and the refit without the suspects."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from farout.arrays import Bools, Floats
from farout.scoring.labelled.problem import Problem
from farout.stats.logistic.many_classes import fit_plain
from farout.stats.logistic.margins import class_scores
from farout.stats.logistic.model import Model, conclude
from farout.stats.logistic.ordinary import OrdinaryFit, fit_ordinary
from farout.stats.logistic.robust import RobustFit
from farout.wording import count, share

UNEVEN = 0.3  # with a class rarer than this, the squashed line's equal weights need a word


@dataclass(frozen=True)
class Comparison:
    models: Mapping[str, Model]
    clearest: Sequence[str]  # the terms, less the intercepts, by their weight in the refit
    log_odds: Mapping[str, Floats]  # of the positive class, by model, if there are two classes
    conclusion: str
    notes: Sequence[str]


def compare_models(problem: Problem, fit: RobustFit, kept: Bools) -> Comparison:
    names, rows, own = problem.predicted.names, problem.modelled, fit.scaling.to_own_units()
    design = fit.design if rows.all() else fit.design.compress(rows, axis=1)
    labels, kept = problem.predicted.codes[rows], kept[rows]
    lines, errors, notes = {"ordinary": fit.refit, "squashed": fit.squashed, "refit": fit.refit}, {}, []
    if len(names) == 2:
        terms, signs = problem.terms, 2.0 * labels - 1
        ordinary = refit = fit_ordinary(design, signs, fit.refit)
        if not kept.all():
            refit = fit_ordinary(design.compress(kept, axis=1), signs[kept], fit.refit)
        lines |= {"ordinary": ordinary.line, "refit": refit.line}
        errors = {"ordinary": ordinary.std_errors(own), "refit": refit.std_errors(own)}
        notes = [*_fit_notes(terms, len(signs), ordinary, refit), *_balance_notes(names, signs)]
    else:
        terms = [f"{name}: {term}" for name in names for term in problem.terms]
        if not kept.all():
            lines["ordinary"] = fit_plain(design, labels, len(names))

    models, predictions = {}, {}
    for name, line in lines.items():
        scores = class_scores(line @ design)
        models[name] = Model.of(terms, np.ravel(line @ own.T), errors.get(name), scores, labels)
        predictions[name] = scores.argmax(axis=0)
    moved = float(np.mean(predictions["ordinary"] != predictions["refit"]))
    conclusion = conclude(models["ordinary"], models["refit"], int(np.count_nonzero(~kept)), moved)

    sure = errors.get("refit")
    weights = np.abs(np.ravel(lines["refit"]) if sure is None else own @ lines["refit"] / sure)
    clearest = [terms[t] for t in np.argsort(-weights, kind="stable") if (t + 1) % len(problem.terms)]
    log_odds = {n: problem.for_all_rows(line @ fit.design) for n, line in lines.items() if line.ndim == 1}
    return Comparison(models, clearest, log_odds, conclusion, notes)


def _balance_notes(names: Sequence[str], signs: Floats) -> list[str]:
    sizes = [int(np.count_nonzero(signs == sign)) for sign in (-1, 1)]
    if min(sizes) >= UNEVEN * len(signs):
        return []
    return [
        f"Only {share(min(sizes), len(signs))} of rows are {names[sizes.index(min(sizes))]}. "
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
