"""Scores for a label column: how surprising each row's label is, given its other columns."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from farout.arrays import Bools, Floats, Ints
from farout.errors import InputError
from farout.findings import TOP_SCORE, Explanation
from farout.scoring.labelled.models import LabelScores
from farout.scoring.labelled.predictors import Classes, Predictor, read_classes, read_predictors
from farout.scoring.memory import require_room
from farout.scoring.method import Method
from farout.scoring.scores import INFINITE, Scorer, Scores
from farout.spec import Spec
from farout.stats.logistic.model import INTERCEPT, Model, conclude
from farout.stats.logistic.ordinary import OrdinaryFit, fit_ordinary
from farout.stats.logistic.robust import fit_robust, require_size
from farout.stats.multivariate.blas import one_blas_thread
from farout.table import Role, Table
from farout.table.groups import Groups
from farout.wording import count, listing, share

UNEVEN = 0.3  # with a class rarer than this, the squashed line's equal weights need a word


@dataclass(frozen=True, kw_only=True)
class LabelMethod(Method):
    """Judges each row's label against its other columns."""

    looks_at = "rows and a label"
    uses = ("label",)

    def resolve(self, table: Table, spec: Spec) -> Spec:
        if spec.label is None:
            raise InputError(f"{self.name} needs the two-class column: add --label COLUMN.")
        return super().resolve(table, spec)

    def run(self, table: Table, spec: Spec) -> Scores:
        fitted = _fit(table, spec, self)
        return LabelScores(
            fitted.columns,
            [fitted],
            Groups.of(table, ()),
            [name for name in fitted.columns if table.role(name) is Role.MEASUREMENT],
            fitted.notes,
            {"models": fitted.models, "positive": fitted.classes[1], "conclusion": fitted.conclusion},
            table=table,
            label=fitted.label,
            classes=Classes(fitted.classes, fitted.positive),
            log_odds=fitted.log_odds,
        )


def _fit(table: Table, spec: Spec, method: Method) -> "FittedLabels":
    assert spec.label is not None
    if spec.by:
        raise InputError(
            f"{method.name} fits one model to all rows, so it takes no --by. "
            f"To allow for {listing(spec.by)}, make it a predictor with -c."
        )
    notes: list[str] = []
    predictors = read_predictors(table, spec, spec.label, notes)
    classes = read_classes(table, spec, spec.label, method.settings(spec.params)["positive"])
    complete = ~np.isnan(classes.positive)
    if not spec.columns:
        predictors = _mostly_present(predictors, classes, notes)
    for predictor in predictors:
        complete &= np.isfinite(predictor.values)
    for flag, name in enumerate(classes.names):
        if not np.any(classes.positive[complete] == flag):
            raise InputError(
                f"Every row labelled {name!r} has a gap in a predictor, which leaves one class. "
                "Choose fuller columns with -c."
            )
    infinities = {
        row: Explanation(predictor.name, float(predictor.values[row]), INFINITE, "extreme")
        for predictor in predictors
        for row in np.flatnonzero(np.isinf(predictor.values)).tolist()
    }
    if gaps := table.rows - int(complete.sum()) - len(infinities):
        notes.append(f"{count(gaps, 'row')} with a gap in the label or a predictor not scored")
    predictors = [predictor.on(complete) for predictor in predictors]
    constant = [p.name for p in predictors if p.values.min() == p.values.max()]
    notes += [f"{name} is left out: it is constant in the complete rows" for name in constant]
    predictors = [predictor for predictor in predictors if predictor.name not in constant]
    if not predictors:
        why = f" ({listing(notes, 2)})" if notes else ""
        raise InputError(f"No column is left to predict {spec.label!r} from{why}. Choose others with -c.")
    return FittedLabels(table, spec.label, classes, predictors, complete, infinities, notes)


def _mostly_present(predictors: Sequence[Predictor], classes: Classes, notes: list[str]) -> list[Predictor]:
    """Leave out a column whose gaps would cost most of a class's rows."""
    members = [classes.positive == flag for flag in (0, 1)]
    sparse = [p.name for p in predictors if any(np.isfinite(p.values[rows]).mean() < 0.5 for rows in members)]
    notes += [f"{name} is left out: it is missing for most rows of a class" for name in sparse]
    return [predictor for predictor in predictors if predictor.name not in sparse]


class FittedLabels(Scorer):
    column = None

    def __init__(
        self,
        table: Table,
        label: str,
        classes: Classes,
        predictors: Sequence[Predictor],
        complete: Bools,
        infinities: Mapping[int, Explanation],
        notes: Sequence[str],
    ) -> None:
        """Fit the three models. The predictors hold the complete rows only."""
        self.columns = [predictor.name for predictor in predictors]
        self.classes, self.positive = classes.names, classes.positive
        self.label, self._labels, self._complete = label, table.labels(label), complete
        terms = _distinct([term for predictor in predictors for term in predictor.terms()])
        signs = 2 * classes.positive[complete] - 1
        require_size(len(terms) - 1)
        require_room("squash", len(signs), len(terms))

        values = np.vstack([predictor.matrix() for predictor in predictors]).T
        with one_blas_thread(values):
            fit = fit_robust(values, signs)
            ordinary = refit = fit_ordinary(fit.design, signs, fit.refit)
            if not fit.kept.all():
                refit = fit_ordinary(fit.design.compress(fit.kept, axis=1), signs[fit.kept], fit.refit)
        self._surprise, self._infinities = self._for_all_rows(fit.surprise), infinities
        self._scores = self._surprise / fit.limit
        self._scores[list(infinities)] = TOP_SCORE
        self.judged = len(signs) + len(infinities)

        own = fit.scaling.to_own_units()
        self.models: dict[str, Model] = {}
        self.log_odds: dict[str, Floats] = {}
        for name, line, errors in (
            ("ordinary", ordinary.line, ordinary.std_errors(own)),
            ("squashed", fit.squashed, None),
            ("refit", refit.line, refit.std_errors(own)),
        ):
            log_odds = line @ fit.design
            self.models[name] = Model.of(terms, own @ line, errors, log_odds, signs)
            self.log_odds[name] = self._for_all_rows(log_odds)

        aside = int(np.count_nonzero(~fit.kept))
        moved = np.count_nonzero((self.log_odds["ordinary"] > 0) != (self.log_odds["refit"] > 0))
        self.conclusion = conclude(self.models["ordinary"], self.models["refit"], aside, moved / len(signs))
        self.notes = [*notes, *_fit_notes(terms, len(signs), ordinary, refit)]
        if far := int(np.count_nonzero(~fit.kept & (fit.surprise <= fit.limit))):
            self.notes.append(
                f"The refit also leaves out {count(far, 'row')} far from the rest, which would tilt it"
            )
        if fit.flipped:
            self.notes.append(
                "Labels of both classes look flipped at random. Flips near the boundary can't be told "
                "from true labels, so more may be wrong than are flagged"
            )
        sizes = [int(np.count_nonzero(signs == sign)) for sign in (-1, 1)]
        if min(sizes) < UNEVEN * len(signs):
            self.notes.append(
                f"Only {share(min(sizes), len(signs))} of rows are {self.classes[sizes.index(min(sizes))]}. "
                "The squashed line weighs both classes equally, so judge it by recall and precision"
            )

    def scores(self, rows: Ints | slice) -> Floats:
        return self._scores[rows]

    def explain(self, rows: Ints, cut: float) -> list[Explanation]:
        return [self._infinities.get(row) or self._explain(row) for row in rows.tolist()]

    def _explain(self, row: int) -> Explanation:
        label, surprise = self._labels.names[self._labels.codes[row]], self._surprise[row]
        if surprise <= math.log(2):
            return Explanation(self.label, label, f"labelled {label}, and looks it", "label", label)
        other = self.classes[1 - int(self.positive[row])]
        return Explanation(
            self.label,
            label,
            f"labelled {label}, but looks like {other}: {_rarity(surprise)}",
            "label",
            other,
        )

    def _for_all_rows(self, values: Floats) -> Floats:
        spread = np.full(len(self._complete), np.nan)
        spread[self._complete] = values
        return spread


def _distinct(terms: Sequence[str]) -> list[str]:
    """The terms and then the intercept, with a column that has another's name told apart from it."""
    names = {INTERCEPT: None}
    for term in terms:
        while term in names:
            term += " (column)"
        names[term] = None
    return [*list(names)[1:], INTERCEPT]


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


def _rarity(surprise: float) -> str:
    if surprise > math.log(1e9):
        return "under 1 in a billion"
    return f"1 in {float(f'{math.exp(surprise):.2g}'):,.0f}"
