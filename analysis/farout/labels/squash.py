"""The `squash` method: from a table to its suspect labels, its three models and their conclusion."""

from dataclasses import dataclass

import numpy as np

from farout.errors import InputError
from farout.labels.dataset import Dataset, read_dataset
from farout.labels.display import LabelScores
from farout.labels.models import compare_models
from farout.labels.noise import SUSPECT
from farout.labels.predictors import Classes
from farout.labels.robust import RobustFit, fit_robust
from farout.labels.suspects import Suspects
from farout.messages import Message, Option
from farout.scoring.method import Method, Param
from farout.scoring.scores import Scores
from farout.scoring.threshold import Threshold
from farout.spec import Spec
from farout.stats.blas import one_blas_thread
from farout.table import Role, Table
from farout.table.groups import Groups
from farout.wording import count, listing


@dataclass(frozen=True, kw_only=True)
class Squash(Method):
    looks_at = "rows and a label"
    uses = ("label",)
    near_misses, nearness = 5, (0.5, 0.25, 0.1, 0.02)  # no flag may mean little, so show the most doubtful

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
        data = read_dataset(table, spec, spec.label, positive)
        classes, predicted = data.classes, data.predicted
        with one_blas_thread(data.values):
            fit = _fit(data, classes, with_trees=True)
            suspects = Suspects(data, table.labels(spec.label), fit)
            lines = fit if predicted.names == classes.names else _fit(data, predicted, with_trees=False)
            far = ~fit.kept & ~lines.kept & (fit.scores <= 1)
            comparison = compare_models(data, lines, ~suspects.flagged & ~far)
        notes = [*data.notes, *_unrecognised(classes, fit), *comparison.notes]
        if dropped := int(np.count_nonzero(far & data.modelled)):
            notes.append(f"The refit also leaves out {count(dropped, 'row')} far from the rest")
        return LabelScores(
            data.columns,
            [suspects],
            Groups.of(table, ()),
            [name for name in data.columns if table.role(name) is Role.MEASUREMENT],
            notes,
            {
                "classes": list(classes.names),
                "boundary": "curved" if fit.noise.is_curved else "straight",
                "wrong_share": suspects.wrong_share,
                "confusions": suspects.confusions(),
                "models": comparison.models,
                "positive": predicted.names[1] if len(predicted.names) == 2 else None,
                "conclusion": comparison.conclusion,
            },
            left_out=data.left_out,
            table=table,
            label=spec.label,
            class_names=predicted.names,
            class_codes=np.nan_to_num(data.for_all_rows(predicted.codes)).astype(np.intp),
            suspects=suspects,
            comparison=comparison,
            any_recognised=bool(fit.noise.recognised.any()),
        )


def _fit(data: Dataset, classes: Classes, with_trees: bool) -> RobustFit:
    # Only two classes are sure to be among the complete rows.
    modelled = data.modelled if len(classes.names) == 2 and not data.modelled.all() else None
    return fit_robust(
        data.values, classes.codes, gaps=data.gaps, modelled=modelled, keys=data.keys, with_trees=with_trees
    )


def _unrecognised(classes: Classes, fit: RobustFit) -> list[str]:
    unknown, sizes = np.flatnonzero(~fit.noise.recognised), np.bincount(classes.codes)
    if len(unknown) == len(sizes):
        return ["The other columns can't tell the classes apart, so no label could be checked"]
    names = listing([f"{classes.names[code]} ({count(int(sizes[code]), 'row')})" for code in unknown])
    return [f"Not checked, for being too few or too like other classes: {names}"] if names else []


METHOD = Squash(
    name="squash",
    purpose="suspect labels, by squashed logistic regression",
    source="farout's own: the largest sum of σ(margin), and a likelihood that allows for wrong labels",
    statement=(
        "rows with a label score above {threshold} (the label's out-of-fold negative log-probability, by "
        "stacked classifiers with a mostly {boundary} boundary and a likelihood that allows for wrong "
        f"labels, scaled to be 1 at a {SUSPECT:.0%} chance that the label is wrong)"
    ),
    threshold=Threshold(1.0, f"surprise at a label, where 1 is a {SUSPECT:.0%} chance of error", step=0.1),
    all_clear=Message(
        "No label is flagged, which does not prove them right. A lower ",
        Option("threshold"),
        " lists the least likely.",
    ),
    params=(Param("positive", "the class to set against all the others", str),),
)
