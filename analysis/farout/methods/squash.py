"""Squashed logistic regression. The fit is in farout.stats.logistic."""

from farout.scoring.labelled.method import LabelMethod
from farout.scoring.method import Param
from farout.scoring.threshold import Threshold

METHOD = LabelMethod(
    name="squash",
    purpose="suspect labels, by squashed logistic regression",
    source="farout's own: the largest sum of σ(margin), then a likelihood refit",
    statement=(
        "rows with a label score above {threshold} in a logistic regression made robust by squashing the "
        "margins (the score is the label's negative log-probability, scaled so that chance explains up to 1)"
    ),
    threshold=Threshold(1.0, "surprise at a label, where 1 is the most that chance explains", step=0.1),
    all_clear="No label is less likely than chance explains. A lower -t lists the least likely ones.",
    params=(Param("positive", "the class to set against all the others", str),),
)
