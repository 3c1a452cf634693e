"""What every registered method promises."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import farout
from farout.methods import NAMES, find_method

pytestmark = pytest.mark.parametrize("name", NAMES)
PLANTED = 40


def table(seed=0, rows=160):
    rng = np.random.default_rng(seed)
    a = rng.normal(size=rows)
    frame = pd.DataFrame({"a": a, "b": 0.6 * a + rng.normal(size=rows), "c": rng.normal(size=rows)}).round(3)
    frame["label"] = np.where(3 * a + rng.logistic(size=rows) > 0, "yes", "no")
    frame.loc[PLANTED, ["a", "b", "c", "label"]] = 40.0, -30.0, 25.0, "no"
    return frame


def detect(name, frame, columns=("a", "b", "c"), scale=1, offset=0, **options):
    limits = {"min": offset - 5 * scale, "max": offset + 5 * scale}
    needs = {"range": limits, "squash": {"label": "label"}}.get(name, {})
    frame = frame.assign(**{column: frame[column] * scale + offset for column in columns})
    return farout.detect(frame, name, columns, **needs, **options)


def test_finds_a_gross_error_first_and_does_not_flood(name):
    result = detect(name, table())
    assert result.findings.row[0] == PLANTED + 1
    assert result.findings.reason.str.len().min() > 10
    assert result.flagged.mean() < 0.2
    assert result.statement.startswith("Outliers were identified as")


def test_flags_are_the_scores_above_the_cut(name):
    result, scale = detect(name, table()), find_method(name).threshold
    for steps in (-3, 0, 2):
        moved = result.at(scale.moved(scale.default, steps))
        assert np.array_equal(moved.flagged, result.scores > moved.score_threshold)
        assert np.array_equal(moved.flagged, detect(name, table(), threshold=moved.threshold).flagged)


def test_scorers_pickle_and_find_the_same(name):
    result = detect(name, table())
    scores = result._scores
    copy = replace(scores, scorers=pickle.loads(pickle.dumps(scores.scorers)))
    hits, again = scores.above(result.score_threshold), copy.above(result.score_threshold)
    assert PLANTED in again.rows and np.array_equal(hits.scores, again.scores)
    assert copy.explain(again, result.score_threshold) == scores.explain(hits, result.score_threshold)


def test_same_answer_every_time(name):
    assert np.array_equal(detect(name, table()).scores, detect(name, table()).scores)


@pytest.mark.parametrize(
    "change", [{"columns": "cab"}, {"scale": 1e-3}, {"scale": 3048.0}, {"offset": 1e9}], ids=str
)
@pytest.mark.parametrize("seed", range(2))
def test_order_units_and_offset_do_not_matter(name, change, seed):
    change = {key: tuple(value) if key == "columns" else value for key, value in change.items()}
    # A miss that one wrong digit explains counts for more, and another unit has other digits.
    own = {"skip": "context"} if name == "scan" and change == {"scale": 3048.0} else {}
    changed, plain = detect(name, table(seed), **change, **own), detect(name, table(seed), **own)
    assert np.array_equal(changed.flagged, plain.flagged)


def test_equal_rows_get_equal_finite_scores(name):
    frame = table().round(0)
    frame = pd.concat([frame, frame.loc[[PLANTED]], *[frame.loc[[0]]] * 200], ignore_index=True)
    scores = detect(name, frame).scores
    assert not np.isinf(scores).any()
    if name != "hampel":  # there, the neighbours differ
        spread = frame.assign(score=scores).groupby(["a", "b", "c", "label"]).score.agg(np.ptp)
        assert spread.max() == pytest.approx(0, abs=1e-9)


def test_a_gap_costs_only_its_own_cell_or_row(name):
    frame = table()
    frame.loc[7, "b"] = frame.loc[9, ["a", "b", "c"]] = np.nan
    result = detect(name, frame)
    unscored = set(np.flatnonzero(np.isnan(result.scores)))
    by_cell = find_method(name).by_column or name in ("joint", "squash")
    assert unscored == ({9} if by_cell else {7, 9})
    assert result.flagged[PLANTED] and not result.flagged[9]


def test_an_infinity_is_a_finding_and_stays_out_of_the_fit(name):
    frame = table()
    frame.loc[3, "a"] = -np.inf
    result = detect(name, frame)
    assert result.flagged[[3, PLANTED]].all()
    assert not np.isinf(result.scores).any()


def test_groups_are_judged_apart(name):
    if "by" not in find_method(name).uses:
        with pytest.raises(farout.InputError, match="takes no `by`"):
            detect(name, table().assign(g="x"), by="g")
        return
    parts = [table(0), table(1, rows=90), table(2, rows=90)]
    mixed = pd.concat([part.assign(g=f"g{n}") for n, part in enumerate(parts)]).sort_index(kind="stable")
    own = {"skip": "context"} if name == "scan" else {}  # its relations are learned from all groups
    grouped = detect(name, mixed, by="g", **own)
    for n, part in enumerate(parts):
        alone = detect(name, part, **own, **{"among": 9} if name in ("auto", "scan") else {})
        assert grouped.scores[mixed.g == f"g{n}"] == pytest.approx(alone.scores)


@pytest.mark.parametrize(
    "frame", [table()[:2], table().assign(a=0.1, b=0.1, c=0.1)], ids=["tiny", "constant"]
)
def test_never_reports_none_in_silence(name, frame):
    if name == "range":
        assert not detect(name, frame).flagged.any()  # it needs no fit, so "none" is the whole truth
        return
    if name == "squash":  # with nothing to predict from, there is no model to report on
        with pytest.raises(farout.InputError, match=r"has only one class|No column is left"):
            detect(name, frame.assign(label="yes") if len(frame) == 2 else frame)
        return
    result = detect(name, frame)
    assert not result.flagged.any()
    assert [note for note in result.notes if not note.startswith("Chance")]
