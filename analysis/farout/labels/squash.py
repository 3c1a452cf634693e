"""Squashed logistic regression. The fit is in farout.labels.logistic."""

from collections.abc import Sequence

from farout.labels.logistic.label_chances import SUSPECT
from farout.labels.method import LabelMethod
from farout.labels.predictors import MOST_CLASSES
from farout.messages import Message, Option
from farout.scan.scan import THRESHOLD
from farout.scan.spelling import find_slips
from farout.scoring.method import Param
from farout.scoring.threshold import Threshold


def find_misspelt(names: Sequence[str], counts: Sequence[int]) -> dict[int, tuple[float, int]]:
    """The labels that `scan` calls misspelt. As classes they would be too rare to check."""
    slips = find_slips(names, counts) if 1 < len(names) <= MOST_CLASSES else {}
    return {
        code: (slip.score / THRESHOLD, slip.meant) for code, slip in slips.items() if slip.score > THRESHOLD
    }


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
    all_clear=Message(
        "No label is flagged, which does not prove them right. A lower ",
        Option("threshold"),
        " lists the least likely.",
    ),
    find_misspelt=find_misspelt,
    params=(Param("positive", "the class to set against all the others", str),),
)
