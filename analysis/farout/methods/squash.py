"""Squashed logistic regression. The fit is in farout.stats.logistic."""

from farout.scoring.labelled.method import LabelMethod
from farout.scoring.method import Param
from farout.scoring.threshold import Threshold
from farout.stats.logistic.judge import SUSPECT

METHOD = LabelMethod(
    name="squash",
    purpose="suspect labels, by squashed logistic regression",
    source="farout's own: the largest sum of σ(margin), and a likelihood that allows for wrong labels",
    statement=(
        "rows with a label score above {threshold} in a logistic regression with a {boundary} boundary, made "
        "robust by squashing the margins (the score is the label's out-of-fold negative log-probability, "
        f"scaled to be 1 at a {SUSPECT:.0%} chance that the label is wrong)"
    ),
    threshold=Threshold(1.0, f"surprise at a label, where 1 is a {SUSPECT:.0%} chance of error", step=0.1),
    all_clear="No label is less likely than chance explains. A lower -t lists the least likely ones.",
    params=(Param("positive", "the class to set against all the others", str),),
)
