from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import farout
from farout import arrays
from farout.scoring import memory
from farout.work import watched

VALUES = [20, 21, 19, 22, 20, 21, None, 19, 20, 22, 21, 20, 95]


@pytest.mark.parametrize("make", [list, pd.Series, pd.DataFrame, lambda values: np.array(values, float)])
def test_takes_any_container_and_keeps_gaps(make):
    result = farout.detect(make(VALUES))
    assert np.flatnonzero(result.flagged).tolist() == [12]
    assert np.flatnonzero(np.isnan(result.scores)).tolist() == [6]
    assert result.findings.columns.tolist()[:6] == ["row", "column", "value", "score", "reason", "kind"]


def test_no_findings_is_an_empty_frame():
    assert farout.detect(list(range(41, 61))).findings.shape == (0, 10)


def test_another_threshold_fits_nothing():
    result, doing = farout.detect("sample:sensor", "iqr"), set()
    with watched(lambda what, _: doing.add(what)):
        assert result.at(0.25).flagged_rows > result.flagged_rows > result.at(1000).flagged_rows
    assert doing == {"Flagging"}


def test_among_scores_one_column_as_the_whole_table_would():
    part = farout.detect("sample:sensor", "auto").only("co2")
    assert np.array_equal(
        part.scores, farout.detect("sample:sensor", "auto", columns="co2", among=4).scores, equal_nan=True
    )


def test_a_lone_row_in_a_group_is_not_scored():
    result = farout.detect(pd.DataFrame({"g": list("AAAAB"), "v": [10, 11, 9, 400, 12]}), "mad", by="g")
    assert result.findings.value.tolist() == [400] and np.isnan(result.scores[4])
    assert result.notes[0].startswith("v in B: too few")


def test_swapped_columns_are_hinted_at(shared):
    first = next(farout.detect(shared / "real" / "Davis.csv").top())
    assert first.row == 12 and (first.kind, first.evidence) == ("swap", ("weight",))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "zcore"}, "Did you mean 'zscore'"),
        ({"columns": "valeu"}, "Did you mean 'value'"),
        ({"method": "esd", "kk": 2}, "Did you mean 'k'"),
        ({"method": "esd", "k": 1.5}, "whole number"),
        ({"method": "esd", "threshold": 3}, "between 0 and 1"),
        ({"threshold": float("nan")}, "must be a number"),
        ({"threshold": "high"}, "must be a number"),
        ({"method": "squash"}, "label=COLUMN"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(farout.InputError, match=message):
        farout.detect(VALUES, **options)


@pytest.mark.parametrize("method", ["auto", "mad", "adjbox", "hampel"])
def test_arrays_spilled_to_disk_give_the_same_answer(method, monkeypatch, tmp_path):
    in_memory = farout.detect("sample:sales", method, by="product").findings
    monkeypatch.setattr(arrays, "SPILL_BYTES", 1)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert farout.detect("sample:sales", method, by="product").findings.equals(in_memory)
    assert not list(tmp_path.iterdir())


def test_a_row_method_that_cannot_fit_says_what_would(monkeypatch):
    monkeypatch.setattr(memory, "memory", lambda: 9600)
    with pytest.raises(farout.InputError, match=r"enough for 75 rows.*column method"):
        farout.detect("sample:sensor", "joint")


def test_groups_of_many_sizes_score_as_each_would_alone():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"g": np.repeat(np.arange(40), np.arange(40) * 4 + 5)})
    frame["v"] = np.where(rng.random(len(frame)) < 0.02, 300, 1) * rng.standard_cauchy(len(frame)).round(1)
    alone = [farout.detect(values, "auto", among=40).scores for _, values in frame.groupby("g").v]
    assert farout.detect(frame, "auto", "v", "g").scores == pytest.approx(np.concatenate(alone))


def test_notes_and_errors_name_arguments():
    Path("x.csv").write_text("a;b\n1;2\n3;4\n5;6\n7;8\n9;1\n")
    assert "Columns are separated by semicolons (`sep` overrules)" in farout.detect("x.csv").notes
    with pytest.raises(farout.InputError, match=r"^`header_row` must be"):
        farout.detect("x.csv", header_row=-1)


def test_limits_that_were_given_are_not_called_usual():
    reasons = farout.detect([5, -1, 150], "range", min=0, max=100).findings.reason
    assert list(reasons) == ["150 is above the limit of 100", "-1 is below the limit of 0"]
