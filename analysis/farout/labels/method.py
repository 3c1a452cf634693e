"""The kind of method that judges each row's label by its other columns."""

from dataclasses import dataclass

import numpy as np

from farout.errors import InputError
from farout.labels.display import LabelScores
from farout.labels.logistic.robust import RobustFit, fit_robust
from farout.labels.models import compare_models
from farout.labels.predictors import Classes
from farout.labels.problem import FindMisspelt, Problem, read_problem
from farout.labels.suspects import Suspects
from farout.messages import Option
from farout.scoring.method import Method
from farout.scoring.scores import Scores
from farout.spec import Spec
from farout.stats.blas import one_blas_thread
from farout.table import Role, Table
from farout.table.groups import Groups
from farout.wording import count, listing


@dataclass(frozen=True, kw_only=True)
class LabelMethod(Method):
    looks_at = "rows and a label"
    uses = ("label",)
    near_misses, nearness = 5, (0.5, 0.25, 0.1, 0.02)  # no flag may mean little, so show the most doubtful

    find_misspelt: FindMisspelt

    def resolve(self, table: Table, spec: Spec) -> Spec:
        if spec.label is None:
            raise InputError(f"{self.name} needs the column of classes: add ", Option("label", "COLUMN"), ".")
        return super().resolve(table, spec)

    def run(self, table: Table, spec: Spec) -> Scores:
        assert spec.label is not None
        if spec.by:
            raise InputError(
                f"{self.name} fits one model to all rows, so it takes no ",
                Option("by"),
                f". To allow for {listing(spec.by)}, make it a predictor with ",
                Option("columns"),
                ".",
            )
        positive = self.settings(spec.params)["positive"]
        problem = read_problem(table, spec, spec.label, positive, self.find_misspelt)
        classes, predicted = problem.classes, problem.predicted
        with one_blas_thread(problem.values):
            fit = _fit(problem, classes, may_curve=True)
            suspects = Suspects(problem, table.labels(spec.label), fit.label_chances, fit.scores)
            lines = fit if predicted.names == classes.names else _fit(problem, predicted, may_curve=False)
            far = ~fit.kept & ~lines.kept & (fit.scores <= 1)
            comparison = compare_models(problem, lines, ~suspects.flagged & ~far)
        notes = [*problem.notes, *_unrecognised(classes, fit), *comparison.notes]
        if dropped := int(np.count_nonzero(far & problem.modelled)):
            notes.append(
                f"The refit also leaves out {count(dropped, 'row')} far from the rest, which would tilt it"
            )
        return LabelScores(
            problem.columns,
            [suspects],
            Groups.of(table, ()),
            [name for name in problem.columns if table.role(name) is Role.MEASUREMENT],
            notes,
            {
                "classes": list(classes.names),
                "boundary": "curved" if fit.label_chances.curved else "straight",
                "wrong_share": fit.label_chances.wrong_share(),
                "confusions": suspects.confusions(),
                "models": comparison.models,
                "positive": predicted.names[1] if len(predicted.names) == 2 else None,
                "conclusion": comparison.conclusion,
            },
            left_out=problem.left_out,
            table=table,
            label=spec.label,
            class_names=predicted.names,
            class_codes=np.nan_to_num(problem.for_all_rows(predicted.codes)).astype(np.intp),
            suspects=suspects,
            comparison=comparison,
            chances=fit.label_chances,
        )


def _fit(problem: Problem, classes: Classes, may_curve: bool) -> RobustFit:
    # Only two classes are sure to be among the complete rows.
    modelled = problem.modelled if len(classes.names) == 2 and not problem.modelled.all() else None
    return fit_robust(
        problem.values, classes.codes, gaps=problem.gaps, modelled=modelled, may_curve=may_curve
    )


def _unrecognised(classes: Classes, fit: RobustFit) -> list[str]:
    unknown, sizes = np.flatnonzero(~fit.label_chances.recognised), np.bincount(classes.codes)
    if len(unknown) == len(sizes):
        return ["The other columns can't tell the classes apart, so no label could be checked"]
    names = listing([f"{classes.names[code]} ({count(int(sizes[code]), 'row')})" for code in unknown])
    return [f"Not checked, for being too few or too like other classes: {names}"] if names else []
