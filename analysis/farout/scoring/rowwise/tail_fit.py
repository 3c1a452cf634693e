"""What the methods with no distribution of their own share: all but the measure of oddness."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from farout.arrays import Floats
from farout.scoring.method import Param
from farout.scoring.rowwise.blame import ALL_ALIKE, explainer, unjudged
from farout.scoring.rowwise.method import RowFit
from farout.scoring.threshold import Threshold
from farout.stats.multivariate.calibration import FEWEST, limit
from farout.stats.multivariate.scaling import Scaling, fit_scaling

REACH = Threshold(1.0, "multiple of the most that the other rows' tail explains", step=0.05)
SEED = Param("seed", "the seed of the random draws", int, 0, least=0)
TOO_FEW = f"Too few rows to judge: it takes at least {FEWEST}."


@dataclass(frozen=True)
class Oddness:
    measures: Floats  # 0 or more for each row, and higher where it is more unusual
    remarks: Sequence[str] = ()
    grain: float = 0  # the change in a measure that one step of a coarse column can make


def fit_tail(matrix: Floats, names: Sequence[str], oddness: Callable[[Floats, Scaling], Oddness]) -> RowFit:
    if len(matrix) < FEWEST:
        return unjudged(matrix, TOO_FEW)
    scaling = fit_scaling(matrix, names)
    if not len(scaling.columns):
        return unjudged(matrix, ALL_ALIKE)
    found = oddness(scaling(matrix), scaling)
    scores = found.measures / limit(found.measures, found.grain)
    remarks = [*scaling.remarks, *found.remarks]
    top = matrix[scores == scores.max()]
    if len(top) > 1 and (top == top[0]).all():
        remarks.append("The most unusual rows are tied, so they are flagged together or not at all.")
    return RowFit(scores, explainer(matrix, names, scaling, scores), remarks)
