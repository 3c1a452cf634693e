"""The published methods against answers computed in R."""

import json

import numpy as np
import pytest

import farout
from tests.conftest import SHARED

ANSWERS = SHARED / "reference" / "expected.json"
CASES = json.loads(ANSWERS.read_text()) if ANSWERS.exists() else [{"id": "absent", "method": ""}]


@pytest.mark.parametrize("case", [c for c in CASES if "logistic" not in c["method"]], ids=lambda c: c["id"])
def test_matches_r(case, shared):
    path = shared / "reference" / case["file"]
    result = farout.detect(
        path, case["method"], case["columns"], case["by"], case["threshold"], **case["params"]
    )
    if case["rows"] is None:
        assert (np.argsort(-result.scores)[:10] + 1).tolist() == case["top"]
        return
    rows = set(np.flatnonzero(result.flagged) + 1)
    if case["method"] == "hampel":  # R leaves the ends unscored
        k = case["params"]["k"]
        present = np.flatnonzero(~np.isnan(result.scores)) + 1
        rows -= {*present[:k], *present[-k:]}
    assert set(case["rows"]) <= rows <= {*case["rows"], *case.get("maybe", [])}
    if "lower" in case:
        (fence,) = result.fences
        assert (fence.lower, fence.upper) == pytest.approx((case["lower"], case["upper"]), rel=1e-8)
