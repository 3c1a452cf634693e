"""What the methods share whose limit comes from the tail of their own measure."""

from collections.abc import Mapping

import numpy as np

from farout.arrays import Bools, Floats
from farout.methods.rowwise.fit import Remarks, Stack
from farout.methods.rowwise.scaling import alike
from farout.scoring.threshold import Threshold

REACH = Threshold(1.0, "multiple of the most that the other rows' tail explains", step=0.05)


def tail_remarks(stack: Stack, scores: Floats, own: Mapping[str, Bools | bool]) -> Remarks:
    """A method's own remarks, between those on ties in the columns and on ties in the scores."""
    remarks: Remarks = {
        "As their quartiles are equal, these were scaled by the median distance of the values that "
        f"differ from the median: {stack.named(tied)}.": (stack.scaling.tied == tied).all(axis=1)
        for tied, _ in alike(stack.scaling.tied)
        if tied.any()
    }
    top = scores == scores.max(axis=1, keepdims=True)
    same = (stack.values == stack.values[np.arange(len(top)), top.argmax(axis=1), None]).all(axis=2)
    twins = (top.sum(axis=1) > 1) & (same | ~top).all(axis=1)
    return {
        **remarks,
        **own,
        "The most unusual rows are tied, so they are flagged together or not at all.": twins,
    }
