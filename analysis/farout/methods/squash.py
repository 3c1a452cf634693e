"""Squashed logistic regression. The fit is in farout.stats.logistic, and farout.scoring.labels runs it."""

from farout.scoring.method import LabelMethod, Param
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
    params=(Param("positive", "the class to set against all the others", str),),
)
