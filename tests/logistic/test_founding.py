"""The founding example, as margins, as one column and as the two-lines sample."""

import numpy as np
import pandas as pd
import pytest

import farout
from farout.samples import sample_path

GOOD = [1] * 10 + [-35]
BAD = [35] * 5 + [-35] * 5 + [-1]


def test_the_plain_sum_picks_the_wrong_line_and_the_squashed_sum_the_right_one():
    assert (farout.margin_sum(GOOD), farout.margin_sum(BAD)) == (-25, -1)
    assert (round(farout.squashed_sum(GOOD), 4), round(farout.squashed_sum(BAD), 4)) == (7.3106, 5.2689)


def test_no_margin_overflows_the_squashed_sum():
    assert farout.squashed_sum([1e308, -1e308, np.inf, -np.inf, 0]) == 2.5


@pytest.mark.parametrize(("red", "blue"), [(5, 5), (10, 6), (4, 9)])
def test_one_far_row_misleads_only_the_ordinary_fit(red, blue):
    table = pd.DataFrame(
        {"x": [1] * red + [-1] * blue + [35], "colour": ["red"] * red + ["blue"] * (blue + 1)}
    )
    result = farout.detect(table, method="squash", label="colour")
    assert result.models["squashed"].errors == result.models["refit"].errors == 1
    assert result.models["ordinary"].errors >= 4
    assert list(result.findings.row) == [len(table)]
    assert result.findings.reason[0].startswith("labelled blue, but looks like red (")
    assert result.conclusion.startswith("Outliers changed the conclusion")


def test_the_sample_has_the_founding_sums_on_its_two_axes():
    points = pd.read_csv(sample_path("two-lines"))
    signs = np.where(points.colour == "red", 1, -1)
    for margins, founding in ((signs * points.x, GOOD), (signs * points.y, BAD)):
        assert farout.margin_sum(margins) == farout.margin_sum(founding)
        assert farout.squashed_sum(margins) == pytest.approx(farout.squashed_sum(founding), abs=1e-6)
        assert sum(margins < 0) == sum(np.array(founding) < 0)


def test_on_the_sample_each_sum_prefers_its_own_line():
    result = farout.detect("sample:two-lines", method="squash", label="colour")
    ordinary, squashed = result.models["ordinary"], result.models["squashed"]
    assert (ordinary.errors, squashed.errors) == (6, 1)
    assert ordinary.margin_sum > squashed.margin_sum
    assert ordinary.squashed_sum < squashed.squashed_sum
    assert list(result.findings.row) == [11]
